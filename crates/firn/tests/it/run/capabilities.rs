//! Runtimes, and what is asked of them.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, assert_has};
#[cfg(unix)]
use crate::support::{real_browser, real_headless_shell, write_script};

/// Puts a browser on the `PATH` of later commands, which no longer name one.
#[cfg(unix)]
fn install(firn: &mut Firn, name: &str, script: &str) {
    let folder = firn.write("bin/.keep", "").parent().unwrap().to_owned();
    write_script(&folder.join(name), script);
    firn.put_on_path(&folder);
    firn.set_env("FIRN_BROWSER", "");
}

#[cfg(unix)]
fn branded() -> String {
    format!("[ \"$1\" = --version ] && echo Google Chrome 999.0.1.2 && exit\n{}", real_browser())
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn auto_turns_to_another_runtime_once_and_an_explicit_choice_never() {
    let mut firn = Firn::new();
    install(&mut firn, "chromium", "echo broken >&2; exit 1");
    install(&mut firn, "google-chrome", &branded());
    let config = |runtime| {
        let browser = json!({"runtime": runtime, "capabilities": {"requests": [{"type": "device", "name": "pixel-7"}]}});
        configure(
            &firn,
            json!({"browser": browser, "tests": [{"name": "a", "type": "page", "url": firn.site.page("/", "Hi")}]}),
        );
    };
    config(json!({}));
    assert_has(&firn.ok("run"), "remedy another-runtime");
    let report = evidence(&firn).1;
    assert_eq!(
        [
            &report["runtime"]["selected"],
            &report["runtime"]["substitution"]["from"],
            &report["capabilities"][0]["status"]
        ],
        ["chrome", "chromium", "substituted"]
    );
    assert_eq!(firn.data("run --runtime puppeteer-chrome")["runtime"]["substitution"], json!(null));
    firn.refuses("run --runtime playwright-cft", "LAUNCH_FAILED");
    config(json!({"allowEquivalentSubstitution": false}));
    firn.refuses("run", "LAUNCH_FAILED");
    assert_eq!(column(&evidence(&firn).1["capabilities"], "status"), ["failed"]);
    config(json!({}));
    install(
        &mut firn,
        "chromium",
        "echo DevTools remote debugging is disallowed by the system admin. >&2; exit 1",
    );
    assert_has(&firn.refuses("run", "LAUNCH_FAILED"), "administrator");
    assert_eq!(evidence(&firn).1["remedies"], json!([]));
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn each_runtime_has_its_own_profile_and_says_what_it_lacks() {
    let mut firn = Firn::showing("<script>document.cookie = 'user=ada'</script>");
    install(&mut firn, "chromium-headless-shell", &real_headless_shell());
    firn.set_env("FIRN_BROWSER", firn.browser());
    let url = firn.site.page("/who", "<script>document.write(`[${document.cookie}]`)</script>");
    let config = |request| {
        let browser = json!({"runtime": {"prefer": "headless-shell"}, "extensions": [{"name": "x", "path": "x"}], "capabilities": {"requests": [request]}});
        configure(
            &firn,
            json!({"browser": browser, "tests": [{"name": "a", "type": "page", "url": url, "text": "[]"}]}),
        );
    };
    config(json!({"type": "extension", "name": "x"}));
    assert_has(&firn.refuses("run", "UNSUPPORTED"), "headless-shell has no extensions");
    assert_eq!(column(&evidence(&firn).1["capabilities"], "status"), ["unsupported"]);
    config(json!({"type": "extension", "name": "x", "allowDegraded": true}));
    assert_has(&firn.ok("run"), "degraded extension \"x\"");
    firn.refuses("run --headful", "UNSUPPORTED");
    assert_eq!(column(&firn.data("profile list")["profiles"], "runtime"), ["chromium", "headless-shell"]);
    assert_eq!(firn.eval("document.cookie"), "user=ada");
    let shell = firn.data("doctor --root .")["runtimes"][2].take();
    assert_eq!(
        [&shell["available"], &shell["capabilities"]["http"], &shell["capabilities"]["extensions"]],
        [true, true, false]
    );
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn doctor_fails_for_a_project_whose_runtime_is_missing() {
    let mut firn = Firn::new();
    // Whichever shell this machine has, the one on the path comes first.
    install(&mut firn, "chromium-headless-shell", "echo Chromium 99.0.1.2");
    firn.set_env("FIRN_BROWSER", firn.browser());
    configure(
        &firn,
        json!({"browser": {"runtime": {"prefer": "headless-shell"}}, "tests": [shell("a", "true")]}),
    );
    assert_has(&firn.ok("doctor"), "note runtime headless-shell: unusable");
    let outcome = firn.run("doctor --root .");
    assert_has(&outcome.out, "FAIL project: UNSUPPORTED");
    outcome.refused("UNHEALTHY");
}

#[test]
fn a_request_ends_as_what_really_became_of_it() {
    let firn = Firn::new();
    let script = "const socket = new WebSocket('/echo'), start = performance.now(); socket.onopen = () => socket.send('ping');
        socket.onmessage = async ({data}) => document.write(data, performance.now() - start >= 400, (await navigator.permissions.query({name: 'camera'})).state)";
    let url = firn.site.page("/socket", &format!("<script>{script}</script>"));
    let config = |request: serde_json::Value| {
        let requests = json!([{"type": "websocket", "url": "/echo", "delayMs": 200}, {"type": "permission", "origin": url, "permissions": "camera"}, request]);
        let test = |name, fresh| json!({"name": name, "type": "page", "url": url, "text": "pingtruegranted", "freshContext": fresh});
        configure(
            &firn,
            json!({"browser": {"capabilities": {"requests": requests}}, "tests": [test("shared", false), test("fresh", true)]}),
        );
    };
    let decisions = || column(&evidence(&firn).1["capabilities"], "status").join(" ");
    config(json!({"type": "device", "name": "pager", "allowDegraded": true}));
    assert_has(&firn.refuses("run", "UNSUPPORTED"), "pixel-7");
    assert_eq!(decisions(), "failed failed unsupported");
    config(json!({"type": "device", "name": "pixel-7"}));
    firn.ok("run");
    assert_eq!(decisions(), "applied applied applied");
    config(json!({"type": "device", "timezone": "Mars/Olympus"}));
    firn.refuses("run", "CONFIG_INVALID");
    assert_eq!(decisions(), "applied applied failed");

    // Permissions take the whole profile, and end with the run.
    config(json!({"type": "device", "name": "pixel-7"}));
    firn.show("<p>Hi");
    assert_has(&firn.refuses("run", "PROFILE_BUSY"), "agent public");
    firn.ok("close-tab");
    firn.ok("run");
    firn.show("<p>Hi");
    assert_ne!(
        firn.eval("navigator.permissions.query({name: 'camera'}).then(({state}) => state)"),
        "granted"
    );
}
