//! Input goes where it was meant or is refused: the browser's own prompts, and tabs that close.

use serde_json::json;

#[cfg(target_os = "linux")]
use crate::support::Display;
use crate::support::project::*;
use crate::support::{Firn, Response, assert_has, assert_lacks, eventually};

const PAGE: &str = r#"<a href="tel:+15550100">Call us</a> <a href=/launch>Launch</a>
    <button onclick="document.body.append(Object.assign(document.createElement('iframe'), {src: 'firntest-noapp://join'}))">Join</button>
    <button onclick="navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}}).catch((error) => (o.textContent = error.name))">Passkey</button>
    <button onclick="navigator.geolocation.getCurrentPosition(() => {}, () => {})">Locate</button>
    <button onclick=print()>Print</button> <button onclick="fetch('/private').catch(() => {})">Private</button>
    <button onclick="navigator.mediaDevices.getDisplayMedia().catch(() => {})">Share</button>
    <button onclick="o.textContent = 'Continued ' + ++clicks">Continue</button><p id=o></p>
    <script>clicks = keys = 0; onkeydown = onkeyup = () => keys++</script>"#;

fn with_prompts(firn: &Firn, flags: &str) {
    firn.site.serve("/launch", Response::html(302, "").with("Location", "firntest-noapp://launch"));
    firn.site.serve("/private", Response::html(401, "no").with("WWW-Authenticate", "Basic realm=shop"));
    firn.site.page("/page", PAGE);
    firn.ok(&format!("open {} {flags}", firn.site.away("/page")));
}

#[test]
fn each_prompt_is_named_and_leaves_the_tab_working() {
    let firn = Firn::new();
    with_prompts(&firn, "");
    let cases = [
        ("Call us", "\"tel:+15550100\" in another application"),
        ("Launch", "\"firntest-noapp://launch\" in another application"),
        ("Join", "\"firntest-noapp://join\" in another application"),
        ("Passkey", "asked for a passkey"),
        ("Locate", "firn permissions grant geolocation"),
        ("Print", "firn pdf"),
        ("Private", "/private asks for a user and password: run firn http-auth"),
        ("Share", "share a screen"),
    ];
    // Only on Linux can firn keep the browser's prompt away from a link that the page script cannot cancel.
    let is_cancelled =
        |(name, _): &(&str, _)| cfg!(target_os = "linux") || !["Launch", "Join"].contains(name);
    let cases = Vec::from_iter(cases.into_iter().filter(is_cancelled));
    for (index, (name, told)) in cases.iter().enumerate() {
        assert_has(&firn.ok(&format!("click 'text={name}'")), told);
        firn.ok("press a");
        assert_has(&firn.ok("click text=Continue"), &format!("Continued {}", index + 1));
    }
    assert_eq!(firn.eval("keys"), 2 * cases.len());
    firn.ok("permissions grant geolocation");
    assert_lacks(&firn.ok("click text=Locate"), "permission");

    assert_has(&firn.ok(&format!("open {}", firn.site.away("/private"))), "firn http-auth");
    for input in ["press a", "mouse-click 5 5", "mouse-move 9 9"] {
        assert_has(&firn.refuses(input, "ACTION_UNCONFIRMED"), "firn http-auth");
    }
    with_prompts(&firn, "");
    firn.ok("click text=Continue");
}

#[cfg(target_os = "linux")] // It needs Xvfb.
#[test]
fn in_a_window_a_prompt_that_shows_refuses_input_until_a_reload() {
    let (display, mut firn) = (Display::start(), Firn::new());
    firn.set_env("DISPLAY", &display.name);
    with_prompts(&firn, "--headful");
    assert_has(&firn.ok("click 'text=Call us'"), "another application");
    assert_has(&firn.ok("click text=Print"), "cancelled");
    firn.ok("click text=Continue");
    assert_has(&firn.ok("click text=Launch"), "another application");
    let refusal =
        eventually("the prompt", || Some(firn.run("press a")).filter(|outcome| outcome.status != 0));
    assert_has(&refusal.refused("ACTION_UNCONFIRMED"), "firn reload");
    assert_has(&firn.refuses("click text=Continue", "ACTION_UNCONFIRMED"), "another application");
    firn.ok("reload");
    assert_has(&firn.ok("click text=Continue"), "Continued 1");
}

#[test]
fn input_is_heard_in_frames_pickers_and_rewritten_documents() {
    let firn = Firn::showing(
        "<iframe style='position:fixed;left:0;top:100px'></iframe><select aria-label=Size><option>S<option>M</select>
        <script>onload = () => { frames[0].document.write('<p>Written'); frames[0].document.close() }</script>",
    );
    for line in [
        "mouse-move 50 150",
        "mouse-move 50 150",
        "mouse-click 50 150",
        "press a",
        "click label=Size",
        "press ArrowDown",
        "press Enter",
        "verify-value label=Size M",
    ] {
        firn.ok(line);
    }
}

#[test]
fn after_the_current_tab_has_closed_the_next_action_is_refused() {
    let firn = Firn::showing(
        "<button onclick=\"popup = window.open('/popup')\">Sign in</button><button onclick=\"o.textContent = 'DELETED'\">Confirm</button><p id=o>",
    );
    firn.site.page("/popup", "<button onclick=window.close()>Confirm</button>");
    let enter_popup = || {
        let reply = firn.data("click 'text=Sign in'");
        let popup = &reply["changes"]["tabs"][0]["page_id"];
        firn.ok(&format!("switch-tab {}", popup.as_str().unwrap_or_else(|| panic!("{reply}"))));
    };
    let await_close = || {
        eventually("the popup's end", || {
            (firn.data("tabs")["tabs"].as_array().unwrap().len() == 1).then_some(())
        })
    };
    for next in [
        "click text=Confirm",
        "press Enter",
        "batch 'wait 1ms' 'click text=Confirm'",
        "verify-text Error --gone",
    ] {
        enter_popup();
        firn.run("eval popup.close() --tab t1");
        await_close();
        assert_has(&firn.refuses(next, "TAB_NOT_FOUND"), "closed itself; now on t1");
    }
    enter_popup();
    firn.ok("click text=Confirm");
    await_close();
    firn.refuses("click text=Confirm", "TAB_NOT_FOUND");
    assert_eq!(firn.eval("o.textContent"), "");
    enter_popup();
    firn.ok("click text=Confirm");
    await_close();
    firn.ok("snapshot");
    assert_has(&firn.ok("click text=Confirm"), "DELETED");
}

#[test]
fn firn_causes_no_console_errors() {
    let firn = Firn::with_packs();
    let page = "<!doctype html><html lang=en><title>Strict</title><iframe title=Notes sandbox srcdoc='<label>Note <input></label><a href=#a download>Get</a><button>Go</button>'></iframe>
        <label>Name <input></label><select aria-label=Size><option>S<option>M</select>";
    let policy = "default-src 'none'; require-trusted-types-for 'script'";
    firn.ok(&format!(
        "open {}",
        firn.site.serve("/", Response::html(200, page).with("Content-Security-Policy", policy))
    ));
    for line in [
        "trace-start",
        "snapshot",
        "fill label=Note hi",
        "type more",
        "click text=Go",
        "hover text=Get",
        "press Tab",
        "fill label=Name Ada",
        "select label=Size M",
        "screenshot --annotate --full-page --mask label=Name",
        "html",
        "a11y",
        "verify-text Lost --gone",
        "trace-stop",
        "verify-errors",
    ] {
        firn.ok(line);
    }
}

#[test]
fn diagnostics_has_the_errors_of_an_extension_s_worker() {
    let firn = Firn::new();
    let files = [
        (
            "worker.js",
            "chrome.runtime.onMessage.addListener(() => { Promise.reject(new Error('worker broke')) })",
        ),
        ("page.html", "<button id=b>Break</button><script src=page.js></script>"),
        ("page.js", "b.onclick = () => { console.error('page broke'); chrome.runtime.sendMessage(1) }"),
    ];
    firn.ok(&format!("extension load {}", extension(&firn, "tally", with_worker(), &files).display()));
    firn.ok("extension open page.html");
    firn.ok("click text=Break");
    assert_has(&firn.until("diagnostics", "worker broke"), "page broke");
    let cursor = firn.data("diagnostics")["next_cursor"].take();
    assert_eq!(firn.data(&format!("diagnostics --cursor {cursor}"))["records"], json!([]));
    firn.ok("click text=Break");
    assert_eq!(
        firn.until(&format!("diagnostics --cursor {cursor}"), "worker broke").matches(" broke").count(),
        2
    );
}
