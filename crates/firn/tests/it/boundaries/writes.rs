//! The write guard.

use serde_json::json;

use super::paths_at;
use crate::support::project::*;
use crate::support::{Firn, Response, Site, assert_has};

const WRITES: &str = "beacon closing fetch form frame popup redirect service shared unload worker xhr";

fn writes_at(site: &Site) -> String {
    paths_at(site, &["GET", "OPTIONS"]).join(" ")
}

/// Its button has it write to `target` in every way that a page can. Its workers run from the start.
fn writing_page(firn: &Firn, target: &Site) -> String {
    let start = format!(
        "const T = '{}', post = (name) => fetch(T + name, {{method: 'POST', mode: 'no-cors', keepalive: true}}).catch(() => {{}});",
        target.remote("api", "/")
    );
    let site = &firn.site;
    site.script(
        "/worker.js",
        &format!("{start} postMessage(0); onmessage = () => post('worker').then(() => postMessage(1))"),
    );
    site.script(
        "/shared.js",
        &format!("{start} onconnect = (event) => post('shared').then(() => event.ports[0].postMessage(1))"),
    );
    site.script("/service.js", &format!("{start} oninstall = (event) => event.waitUntil(post('service'))"));
    site.serve("/hop", Response::html(307, "").with("Location", &target.remote("api", "/redirect")));
    site.page("/inner", &format!("<script>{start} onmessage = () => post('frame').then(() => parent.postMessage('frame', '*'))</script>"));
    site.page("/popup", &format!("<script>{start} post('popup').then(() => {{ opener.postMessage('popup', '*'); post('closing'); close() }})</script>"));
    let script = format!(
        "{start} const worker = new Worker('/worker.js');
        const next = (thing, event) => new Promise((go) => thing.addEventListener(event, go, {{once: true}}));
        const told = (word) => new Promise((go) => addEventListener('message', (event) => event.data === word && go()));
        Promise.all([next(worker, 'message'), next(window, 'load')]).then(() => document.querySelector('button').disabled = false);
        async function go() {{
          const xhr = new XMLHttpRequest(), shared = new SharedWorker('/shared.js').port;
          xhr.open('POST', T + 'xhr'), xhr.send(), shared.start(), worker.postMessage(1), frames[0].postMessage(1, '*');
          navigator.sendBeacon(T + 'beacon'), open('/popup');
          Object.assign(document.forms[0], {{action: T + 'form'}}).submit();
          onpagehide = () => navigator.sendBeacon(T + 'unload');
          await Promise.all([
            post('fetch'), fetch('/hop', {{method: 'POST', mode: 'no-cors'}}).catch(() => {{}}), next(xhr, 'loadend'), next(worker, 'message'),
            next(shared, 'message'), told('frame'), told('popup'), next(document.querySelector('[name=out]'), 'load'),
            navigator.serviceWorker.register('/service.js?' + Math.random()).then(({{installing}}) => installing && next(installing, 'statechange')),
          ]);
          await fetch(T + 'read', {{mode: 'no-cors'}}), await fetch('/own', {{method: 'DELETE'}});
          document.body.append('All tried');
        }}"
    );
    site.script("/page.js", &script);
    site.page("/page", "<button disabled onclick=go()>Go</button><iframe src={{AWAY}}/inner></iframe><iframe name=out></iframe><form method=post target=out></form><script src=/page.js></script>")
}

fn pressing_go(firn: &Firn, target: &Site) -> serde_json::Value {
    let steps = json!([{"action": "click", "locator": {"text": "Go"}}, {"action": "assert", "text": "All tried", "timeoutMs": 60000}]);
    scenarios(&writing_page(firn, target), json!({"go": steps}))
}

#[test]
fn a_run_stops_every_kind_of_write_and_cites_them_unless_a_person_said_yes() {
    let (firn, target) = (Firn::new(), Site::start());
    let mut config = pressing_go(&firn, &target);
    configure(&firn, config.clone());
    assert_has(&firn.ok("run"), "blocked by the write guard");
    assert_has(&firn.read(evidence(&firn).0.join("summary.md")), "write guard");
    assert_eq!(paths_at(&target, &[]), ["read"]);
    assert_has(&writes_at(&firn.site), "own");
    let stopped = evidence(&firn).1["tests"][0]["attempts"][0]["stopped"].to_string();
    for path in WRITES.split(' ').filter(|path| !["unload", "closing"].contains(path)) {
        assert_has(&stopped, &format!("POST {}", target.remote("api", &format!("/{path}"))));
    }

    (config["policy"], config["tests"][0]["externalWrite"]) =
        (json!({"externalWrites": "confirm"}), true.into());
    configure(&firn, config);
    firn.refuses("run --read-only", "CONFIRMATION_REQUIRED");
    #[cfg(unix)]
    {
        // An agent keeps the browser open for the last beacon.
        firn.ok("open about:blank");
        crate::support::Outcome::of(in_terminal(&firn, "run", "", &["yes"])).ok();
        assert!(
            target.await_requests(|all| all.iter().filter(|request| request.method == "POST").count() >= 12),
            "{}",
            writes_at(&target)
        );
        assert_eq!(writes_at(&target), WRITES);
    }
}

#[test]
fn read_only_holds_for_a_page_that_is_open_and_for_that_agent_alone() {
    let (firn, target) = (Firn::new(), Site::start());
    let page = writing_page(&firn, &target);
    firn.ok(&format!("open {page}"));
    firn.ok("verify-state text=Go enabled");
    assert_has(&firn.ok("click text=Go --read-only"), "failed blocked by the write guard POST");
    firn.ok("wait --text 'All tried'");
    firn.ok("close-tab t1");
    firn.ok(&format!("open {page} --agent other"));
    firn.ok("eval --agent other \"post('other')\"");
    firn.ok(&format!("open {page}"));
    firn.ok("eval \"post('later')\"");
    assert_eq!(writes_at(&target), "other");
}

#[test]
fn staging_needs_no_person_and_a_test_that_needed_a_write_says_so() {
    let (firn, target) = (Firn::new(), Site::start());
    let form = |name: &str, path: &str| {
        target.page(path, "Done");
        let html =
            format!("<form method=post action={}><button>Send</button></form>", target.remote(name, path));
        json!({"steps": [
            {"action": "navigate", "url": firn.site.page(path, &html)},
            {"action": "click", "locator": {"text": "Send"}}, {"action": "assert", "text": "Done", "timeoutMs": 1000},
        ]})
    };
    let page = |name| json!({"name": name, "type": "page", "scenario": name});
    configure(
        &firn,
        json!({
            "browser": {"profile": {"auth": {"check": "login"}}},
            "policy": {"localOrigins": [target.remote("*.pr", "")], "readOnlyRequests": [target.remote("api", "/search")]},
            "scenarios": {"login": form("id", "/login"), "save": form("7.pr", "/save"), "search": form("api", "/search"), "pay": form("api", "/pay")},
            "tests": [page("save"), page("search"), page("pay")],
        }),
    );
    firn.refuses("run", "TEST_FAILED");
    let report = evidence(&firn).1;
    assert_eq!(statuses(&report), ["failed", "passed", "passed", "failed"]);
    assert_eq!(writes_at(&target), "login save search");
    assert_has(&report["diagnostics"][0]["proof"].to_string(), "/pay blocked by the write guard");
    assert_eq!(report["diagnostics"][0]["needsConfirmation"], true);
}
