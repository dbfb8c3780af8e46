//! Browsers that die, pages that hang, and servers that never answer.

use crate::support::{
    Firn, Outcome, Response, assert_has, await_exit, eventually, free_port, signal, system,
};

const HANGS: &str = r#"<button onclick="navigator.sendBeacon('/hung'); for (;;);">Hang</button>"#;

fn kill_renderers(firn: &Firn) {
    let processes = firn.browser_processes();
    let renderers: Vec<_> = processes.iter().filter(|(_, line)| line.contains("--type=renderer")).collect();
    assert!(!renderers.is_empty());
    renderers.iter().for_each(|(pid, _)| signal("KILL", *pid));
    renderers.iter().for_each(|(pid, _)| await_exit(*pid));
}

#[test]
fn a_killed_browser_is_reported_with_the_last_url_and_open_then_works() {
    let firn = Firn::showing("<button>Go</button>");
    let waiting = firn.spawn("eval \"fetch('/waiting'), new Promise(() => {})\"");
    firn.site.await_request("/waiting");
    system::kill_browser(firn.browser_pid());
    Outcome::of(waiting).refused("BROWSER_LOST");
    for command in ["snapshot", "click text=Go", "reload", "screenshot"] {
        assert_has(&firn.refuses(command, "BROWSER_LOST"), &firn.site.url("/page"));
    }
    firn.show("<p>Again");
    assert_eq!(firn.ok("text"), "Again");
}

#[test]
fn a_killed_renderer_is_reported_with_the_last_url_and_open_then_works() {
    let firn = Firn::showing("<button>Go</button>");
    kill_renderers(&firn);
    for command in ["snapshot", "click text=Go", "eval 1", "screenshot", "verify-url /page"] {
        assert_has(&firn.refuses(command, "TAB_CRASHED"), &firn.site.url("/page"));
    }
    assert_has(&firn.ok("tabs"), "[crashed]");
    firn.show("<p>Again");
    assert_eq!(firn.ok("text"), "Again");
}

#[test]
fn an_endless_loop_holds_up_only_its_own_tab() {
    let firn = Firn::new();
    firn.ok(&format!("open {}", firn.site.page("/other", "<p>Other")));
    firn.ok(&format!("new-tab {}", firn.site.page("/page", HANGS)));
    let clicking = firn.spawn("click text=Hang");
    firn.site.await_request("/hung");
    assert_eq!(firn.ok("text --tab t1"), "Other");
    assert_has(&firn.ok("tabs"), "/page");
    assert_has(&Outcome::of(clicking).refused("PAGE_UNRESPONSIVE"), "/page");
    assert_has(&firn.ok("close-tab"), "closed t2; now on t1");
    assert_eq!(firn.ok("text"), "Other");
}

#[test]
fn a_page_that_hangs_can_be_reloaded() {
    let firn = Firn::showing(HANGS);
    firn.refuses("click text=Hang --timeout 2s", "PAGE_UNRESPONSIVE");
    firn.ok("reload");
    assert_eq!(firn.ok("text"), "Hang");
}

#[test]
fn a_frame_that_hangs_leaves_the_rest_of_the_page_usable() {
    let firn = Firn::new();
    firn.site
        .page("/frame", "<script>onmessage = () => { navigator.sendBeacon('/hung'); for (;;); }</script>");
    firn.show("<p>Outside</p><iframe src={{AWAY}}/frame></iframe>");
    firn.eval("frames[0].postMessage(0, '*')");
    firn.site.await_request("/hung");
    let snapshot = firn.ok("snapshot");
    assert_has(&snapshot, "Outside");
    assert_has(&snapshot, "[unresponsive]");
}

#[test]
fn a_command_still_queued_at_its_deadline_is_never_carried_out() {
    let firn = Firn::showing("<button onclick='this.remove()'>Go</button>");
    let mut holding = firn.spawn("eval \"fetch('/holding'), new Promise(() => {})\" --timeout 600s");
    firn.site.await_request("/holding");
    assert_has(&firn.ok("tabs"), "[busy]");
    firn.refuses("click text=Go --timeout 300ms", "AGENT_ACTIVE_TAB_BUSY");
    holding.kill().unwrap();
    holding.wait().unwrap();
    assert_eq!(firn.ok("text"), "Go");
}

#[test]
fn a_server_that_never_answers_costs_a_timeout_and_not_the_page() {
    let firn = Firn::showing("<a href=/never>Leave</a><script>window.kept = 7</script>");
    let never = firn.site.serve("/never", Response::never());
    for command in [format!("open {never}"), "click text=Leave".into()] {
        assert_has(&firn.refuses(&format!("{command} --timeout 2s"), "TIMEOUT"), "loading was stopped");
        assert_eq!(firn.eval("kept"), 7);
    }
    eventually("the browser to hang up", || (firn.site.unanswered() == 0).then_some(()));
}

#[test]
fn a_server_that_is_not_there_costs_an_error_and_not_the_page() {
    let firn = Firn::showing("<script>window.kept = 7</script>");
    let url = format!("http://127.0.0.1:{}/", free_port());
    assert_has(&firn.refuses(&format!("open {url}"), "NAVIGATION_FAILED"), "connection refused");
    firn.refuses(&format!("new-tab {url}"), "NAVIGATION_FAILED");
    firn.refuses("open http://nowhere.test/", "NAVIGATION_FAILED");
    assert_eq!(firn.eval("kept"), 7);
    assert_eq!(firn.ok("tabs").lines().count(), 1);
}

#[test]
fn an_http_error_is_a_page_with_its_status() {
    let firn = Firn::new();
    let url = firn.site.serve("/broken", Response::html(500, "<title>Oops</title>Sorry"));
    assert_eq!(firn.ok(&format!("open {url}")), format!("t1 {url} 500 \"Oops\""));
    assert_has(&firn.ok(&format!("open {}", firn.site.serve("/empty", Response::html(503, "")))), " 503");
    firn.show("<a href=/broken>Go</a>");
    assert_has(&firn.ok("click text=Go"), &format!("url {url} 500"));
}

#[test]
fn half_a_surrogate_pair_is_replaced_wherever_it_stands() {
    let firn = Firn::showing(
        r#"<button onclick="console.error('log \ud83d'); alert('ask \udc00')"></button>
        <script>document.querySelector("button").textContent = document.title = "half \ud83d"</script>"#,
    );
    for command in ["snapshot", "text", "html", "info", "tabs", "eval document.title"] {
        assert_has(&firn.ok(command), "half \u{fffd}");
    }
    let reply = firn.ok("click css=button");
    assert_has(&reply, "log \u{fffd}");
    assert_has(&reply, "ask \u{fffd}");
}
