//! "Not seen" is not "absent", and what nobody can see is not there.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks, reference};

#[track_caller]
fn judge(firn: &Firn, passing: &[&str], failing: &[&str]) {
    let verdict = |line: &&&str| firn.run(&format!("{line} --timeout 0"));
    let wrongly_failed: Vec<_> = passing
        .iter()
        .map(|line| (line, verdict(&line)))
        .filter(|(_, outcome)| outcome.status != 0)
        .collect();
    let wrongly_passed: Vec<_> =
        failing.iter().filter(|line| !verdict(line).err.contains("ASSERTION_FAILED")).collect();
    assert!(
        wrongly_failed.is_empty() && wrongly_passed.is_empty(),
        "{wrongly_failed:#?}\n{wrongly_passed:#?}"
    );
}

#[test]
fn a_claim_of_absence_matches_as_a_person_reads() {
    let firn = Firn::showing(
        r#"<style>#made::before { content: "Out of " } #made::after { content: "!" / "alert" }</style>
        <p>Payment failed: card declined</p><button>Delete account</button><p style=text-transform:uppercase>fatal error</p>
        <p id=made>stock</p><p>Order &#x200e;#55&#x200e; lost<p>Cafe&#x301; shut<p>The &#xfb01;le broke</p>
        <div aria-hidden=true><button>Behind</button></div><p hidden>Twin<p>Twin</p><p hidden class=off>a<p hidden class=off>b</p>
        <div id=closed></div><script>closed_ = document.getElementById('closed'); closed_.attachShadow({mode: 'closed'}).append('Sealed warning')</script>
        <div style="height:0;overflow:hidden"><p style="position:fixed;top:0">Escaped toast</p><p>Folded</div>
        <button style=opacity:0>Ghost</button><select size=3><option>One<option>Second choice</select>"#,
    );
    judge(
        &firn,
        &[
            "verify-text 'FATAL ERROR'",
            "verify-text 'fatal error'",
            "verify-text 'FATAL ERROR' --exact",
            "verify-text 'Out of stock!'",
            "verify-text 'Order #55 lost'",
            "verify-text 'Café shut'",
            "verify-text Refunded --gone",
            "verify-text Folded --gone",
            "verify-state css=.off hidden",
            "verify-count text=Refunded 0",
            "verify-state 'css=#made >> text=Payment' hidden",
            "verify-text 'Escaped toast'",
        ],
        &[
            "verify-text 'Sealed warning' --gone",
            "verify-state 'text=Payment failed' hidden",
            "verify-state 'role=button[name=Delete]' hidden",
            "verify-text 'FATAL ERROR' --gone",
            "verify-text 'FATAL ERROR' --gone --exact",
            "verify-text 'Out of stock!' --gone",
            "verify-count 'text=Out of stock' 0",
            "verify-text 'Order #55 lost' --gone",
            "verify-text 'Café shut' --gone",
            "verify-text 'file broke' --gone",
            "verify-state 'role=button[name=Behind]' hidden",
            "verify-count 'role=button[name=Behind]' 0",
            "verify-state text=Twin hidden",
            "verify-text Payment --gone --in css=#nosuch",
            "verify-state 'css=#nosuch >> text=Payment' hidden",
            "verify-count 'css=#nosuch >> text=Payment' 0",
            "verify-text 'Escaped toast' --gone",
            "verify-state text=Ghost hidden",
            "verify-text 'Second choice' --gone",
        ],
    );
}

#[test]
fn a_ref_whose_element_only_changed_its_name_is_not_hidden() {
    let firn = Firn::showing("<button id=b>Saving</button>");
    let line = format!("verify-state {} hidden", reference(&firn.ok("snapshot"), "Saving"));
    firn.eval("b.textContent = 'Could not save'");
    judge(&firn, &[], &[&line]);
    firn.eval("b.remove()");
    judge(&firn, &[&line], &[]);
}

#[test]
fn locators_see_through_invisible_marks_and_normal_forms() {
    let firn = Firn::showing(
        "<button>Send to &#x2068;Ada&#x2069;</button><button>Cafe&#x301;</button><label>Nam&shy;e&#xfe0f; <input></label>",
    );
    for line in [
        "click 'text=Send to Ada'",
        "click text=Café",
        "click 'role=button[name=Café]'",
        "fill label=Name Ada",
    ] {
        firn.ok(line);
    }
}

#[test]
fn text_that_is_clipped_or_filtered_away_is_not_accepted() {
    let firn = Firn::showing(
        r#"<style>.box { height: 20px; line-height: 20px; overflow: hidden }</style>
        <div class=box>Header<br><br>Order saved</div><div class=box style=white-space:pre-line>First&#10;Second line</div>
        <div class=box><p style=margin-top:40px>Lower slide</div><p style=filter:opacity(0)>Filtered text<p style=filter:blur(9px)>Blurred text</p>
        <p><span style="color:#000;background:#000">Spoiler</span><p style="transform:rotateY(180deg);backface-visibility:hidden">Back face</p>
        <div style="height:60px;overflow:hidden"><div class=box style=overflow:auto>Top<br><br><br><br><br>Scrolled to</div></div>
        <div class=box id=wheel>Top<br><br>Wheeled to</div><script>wheel.onwheel = () => {}</script>
        <div class=box><p style="position:absolute;right:0;top:300px">Placed outside</div>"#,
    );
    judge(
        &firn,
        &[
            "verify-text Header",
            "verify-text First",
            "verify-text 'Scrolled to'",
            "verify-text 'Wheeled to'",
            "verify-text 'Placed outside'",
            "verify-state 'text=Placed outside' visible",
            "verify-text 'Order saved' --gone",
            "verify-text 'Filtered text' --gone",
            "verify-state 'text=Lower slide' hidden",
        ],
        &[
            "verify-text 'Order saved'",
            "verify-text 'Second line'",
            "verify-text 'Filtered text'",
            "verify-text 'Blurred text'",
            "verify-text Spoiler",
            "verify-text 'Back face'",
            "verify-state 'text=Lower slide' visible",
            "verify-text 'Lower slide' --in 'text=Lower slide'",
            "verify-state 'css=[style*=filter]:not([style*=blur])' visible",
            "verify-text 'Wheeled to' --gone",
            "verify-text 'Second line' --gone",
        ],
    );
    assert_lacks(&firn.ok("snapshot"), "Filtered");
}

#[test]
fn assertions_and_actions_agree_on_what_is_inert() {
    let firn = Firn::showing(
        "<div inert><label>Dead <input></label></div><div style=interactivity:inert><button>Third</button><label>Styled <input></label></div>
        <iframe inert srcdoc='<button>Framed</button>'></iframe><label>Live <input></label><dialog id=d><button>Inside</button></dialog>",
    );
    judge(
        &firn,
        &["verify-state label=Live editable", "verify-state text=Third disabled"],
        &[
            "verify-state label=Dead editable",
            "verify-state label=Styled editable",
            "verify-state text=Third enabled",
            "verify-state text=Framed enabled",
        ],
    );
    for action in ["fill label=Dead a", "fill label=Styled a", "click text=Third"] {
        assert_has(&firn.refuses(&format!("{action} --timeout 0"), "TARGET_DISABLED"), "is inert");
    }
    let snapshot = firn.ok("snapshot");
    let marked = |name: &str| snapshot.lines().any(|line| line.contains(name) && line.contains("[inert]"));
    assert_eq!(["Dead", "Third", "Live"].map(marked), [true, true, false], "{snapshot}");
    firn.eval("d.showModal()");
    judge(&firn, &["verify-state text=Inside enabled"], &["verify-state label=Live editable"]);
}

#[test]
fn a_claim_of_absence_waits_for_a_frame_or_names_it() {
    let firn = Firn::showing("<h1>Checkout</h1>");
    let site = firn.site.clone();
    firn.site.route("/slow", move |_| {
        site.await_request("/release");
        Response::html(200, "Payment failed")
    });
    firn.eval("void document.body.append(Object.assign(document.createElement('iframe'), {src: '/slow'}))");
    firn.site.await_request("/slow");
    for claim in [
        "verify-text Payment --gone",
        "verify-count text=Payment 0",
        "verify-state text=Payment hidden",
        "verify-errors",
        "baseline save a.png",
    ] {
        assert_has(
            &firn.refuses(&format!("{claim} --timeout 200ms"), "ASSERTION_FAILED"),
            "/slow is still loading",
        );
    }
    assert_has(&firn.refuses("wait --text Payment --gone 200ms", "TIMEOUT"), "/slow is still loading");
    assert_has(&firn.run("text").err, "/slow is still loading");
    firn.ok("verify-text Payment --gone --in css=h1");
    let waiting = firn.spawn("verify-text Refunded --gone --timeout 60");
    firn.ok(&format!("open {} --agent other", firn.site.url("/release")));
    Outcome::of(waiting).ok();
    assert_has(&firn.refuses("verify-text Payment --gone --timeout 0", "ASSERTION_FAILED"), "Payment failed");

    firn.site.page("/far", "Card declined");
    firn.show("<iframe loading=lazy style=margin-top:20000px src=/far></iframe>");
    firn.refuses("verify-text declined --gone --timeout 1", "ASSERTION_FAILED");
    let dead = format!("http://127.0.0.1:{}/pay", crate::support::free_port());
    firn.show(&format!("<iframe src={dead}></iframe><iframe hidden src=/never></iframe>"));
    assert_has(
        &firn.refuses("verify-text declined --gone --timeout 0", "ASSERTION_FAILED"),
        "/pay did not load",
    );
    firn.ok("route /pay --block");
    firn.ok("reload");
    firn.ok("verify-text declined --gone");
}

#[test]
fn a_frame_that_needed_no_request_is_not_taken_for_loading() {
    let firn = Firn::showing("<h1>Notes</h1>");
    firn.site.page("/inner", "Draft saved");
    for source in [
        "sandbox srcdoc='Draft saved'",
        "sandbox=allow-scripts srcdoc='Draft saved'",
        "sandbox srcdoc='<iframe srcdoc=Draft></iframe>'",
        "sandbox src='data:text/html,Draft saved'",
        "sandbox src=/inner",
        "src='data:text/html,Draft saved'",
    ] {
        firn.show(&format!("<iframe sandbox></iframe><iframe {source}></iframe>"));
        firn.ok("verify-text Refunded --gone");
        firn.ok("verify-errors");
        assert_lacks(&firn.refuses("verify-text Draft --gone --timeout 0", "ASSERTION_FAILED"), "loading");
    }
}

#[test]
fn a_pdf_is_not_taken_for_an_empty_page() {
    let firn = Firn::showing("<a href=/invoice.pdf>Invoice</a>");
    let pdf = firn.data("pdf")["path"].as_str().map(std::fs::read).unwrap().unwrap();
    firn.site.serve("/invoice.pdf", Response::new(200, "application/pdf", pdf));
    firn.ok("click text=Invoice");
    assert_has(&firn.refuses("verify-text Invoice --gone --timeout 0", "ASSERTION_FAILED"), "is a PDF");
    firn.show("<embed src=/invoice.pdf>");
    assert_has(&firn.refuses("verify-text Invoice --gone --timeout 1", "ASSERTION_FAILED"), "is a PDF");
}

#[test]
fn a_run_s_claims_of_absence_are_as_strict() {
    let firn = Firn::new();
    let url = firn.site.page("/", "<p>Payment failed: card declined</p><button>Delete account</button>");
    let hidden =
        |locator| json!([{"action": "assert", "locator": locator, "state": "hidden", "timeoutMs": 50}]);
    let all = json!({"text": hidden(json!({"text": "Payment failed"})), "role": hidden(json!({"role": "button", "name": "Delete"}))});
    configure(&firn, scenarios(&url, all));
    assert_has(&firn.refuses("run", "TEST_FAILED"), "2 of 2");
}

#[test]
fn pictures_show_skipped_content_and_pages_that_run_right_to_left() {
    let part = "<section style='content-visibility:auto;contain-intrinsic-size:auto 200px'><div style='height:200px;background:#8cf'></div></section>";
    let firn = Firn::new();
    firn.ok("emulate --viewport 320x240");
    firn.show(&part.repeat(8));
    let differs_after = |framing: &str, change: &str| {
        firn.ok(&format!("baseline save b.png --overwrite {framing}"));
        firn.ok(&format!("baseline compare b.png {framing}"));
        firn.eval(change);
        firn.refuses(&format!("baseline compare b.png {framing}"), "BASELINE_DIFFERS");
    };
    differs_after("--full-page", "document.querySelectorAll('div')[6].style.background = 'red'");
    assert_eq!(firn.eval("getComputedStyle(document.querySelector('section')).contentVisibility"), "auto");
    firn.show(
        "<html dir=rtl><body style=margin:0><div style='width:800px;height:320px;position:relative'>
        <p id=s style='position:absolute;right:10px;width:90px;height:90px;background:red'><p id=e style='position:absolute;left:10px;width:90px;height:90px;background:lime'>",
    );
    differs_after("--element css=#s", "s.style.background = 'blue'");
    differs_after("--element css=#e", "e.style.background = 'blue'");
    differs_after("--full-page", "s.style.background = 'red'");
    differs_after("--full-page", "e.style.background = 'red'");
    differs_after("--element css=div", "s.style.background = 'black'");
    differs_after("", "s.style.background = 'red'");
    firn.ok("baseline save m.png --full-page --mask css=#s");
    firn.eval("s.style.background = 'blue'");
    firn.ok("baseline compare m.png --full-page --mask css=#s");
    firn.show("<div style=width:9000px>Wide</div>");
    firn.refuses("baseline save w.png --full-page", "UNSUPPORTED");
}

#[test]
fn a_route_is_not_gone_round_by_a_service_worker() {
    let firn = Firn::new();
    firn.site.serve("/api/price", Response::html(200, "real"));
    firn.site.script(
        "/worker.js",
        "oninstall = (event) => event.waitUntil(caches.open('v').then((cache) => cache.add('/api/price')).then(() => skipWaiting()));
        onactivate = (event) => event.waitUntil(clients.claim());
        onfetch = (event) => event.respondWith(caches.match(event.request).then((kept) => kept || fetch(event.request)));",
    );
    firn.show("<script>navigator.serviceWorker.register('/worker.js'); navigator.serviceWorker.oncontrollerchange = () => document.body.append('controlled')</script><body>");
    firn.ok("wait --text controlled");
    firn.ok("route /api/price --body mock");
    assert_eq!(firn.eval("fetch('/api/price').then((reply) => reply.text())"), "mock");
}

#[test]
fn a_body_that_has_paused_is_not_complete() {
    let firn = Firn::showing("");
    firn.site.serve("/whole", Response::html(200, "all").chunked());
    let stream =
        firn.site.serve("/stream", Response::html(200, &"<p>Beginning".repeat(200)).chunked().stalling());
    firn.eval("fetch('/whole').then((reply) => (window.unread = reply).status)");
    firn.ok("wait-network --timeout 20");
    firn.eval("fetch('/stream').then((reply) => void reply.text())");
    assert_has(&firn.refuses("wait-network --timeout 2", "TIMEOUT"), "/stream is still open");
    let read = firn.ok(&format!("read {stream} --timeout 1"));
    assert_has(&read, "Beginning");
    assert_has(read.lines().last().unwrap(), "may not be all of it: the page");
    assert_lacks(&firn.ok(&format!("read {}", firn.site.url("/whole"))), "may not");
}

#[test]
fn a_page_that_has_arrived_in_part_is_not_shown_as_whole() {
    let firn = Firn::showing("<p>Beginning");
    assert_eq!(firn.run("snapshot").err, "");
    let stream = Response::html(200, &"<p>Beginning".repeat(200)).chunked().stalling();
    assert_has(&firn.ok(&format!("open {}", firn.site.serve("/stream", stream))), "[loading]");
    for line in ["snapshot", "find Beginning"] {
        let seen = firn.run(line);
        assert_has(&seen.out, "Beginning");
        assert_has(&seen.err, "this is not all of it: the page");
    }
}

#[test]
fn an_error_is_not_lost_in_a_flood_of_messages() {
    let firn = Firn::showing("<img src=/missing.png>");
    firn.eval("for (let line = 0; line < 1500; line++) console.log(line)");
    firn.refuses("verify-errors", "ASSERTION_FAILED");
}

#[test]
fn only_an_element_that_was_found_may_go_with_its_scope() {
    let firn = Firn::showing(
        "<table><tr><td>Lamp<td><button onclick=\"this.closest('tr').remove()\">Delete</button>
        <tr><td>Desk<td><button>Delete</button></table>",
    );
    let lamp = "role=row >> has=Lamp >>";
    firn.ok(&format!("click '{lamp} text=Delete'"));
    firn.ok(&format!("verify-state '{lamp} text=Delete' hidden"));
    firn.refuses(&format!("verify-state '{lamp} text=Failed' hidden --timeout 200ms"), "ASSERTION_FAILED");
}
