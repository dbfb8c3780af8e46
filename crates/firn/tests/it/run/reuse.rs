//! Set-up and tear-down, roles, tables and task tests.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has};
#[cfg(unix)]
use crate::support::{Outcome, signal};

fn note(text: &str) -> Value {
    json!({"action": "command", "runner": "sh", "command": format!("echo {text} >> notes")})
}

#[test]
fn tear_down_runs_after_a_failure_and_its_own_failure_fails_the_test() {
    let firn = Firn::new();
    let fails = json!({"action": "command", "command": ["false"]});
    let mut tests = [
        page("body", json!([fails, note("never")])),
        page("before", json!([note("never")])),
        page("after", json!([note("body")])),
    ];
    (tests[1]["setup"], tests[2]["teardown"]) = (json!([fails]), json!([fails, note("still")]));
    let mut config = json!({
        "setup": [note("first")], "teardown": [note("last")], "defaults": {"setup": [note("up")], "teardown": [note("down")]}, "tests": tests,
    });
    configure(&firn, config.clone());
    assert_has(&firn.run("run").out, "teardown step 1");
    assert_eq!(statuses(&evidence(&firn).1), ["failed"; 4]);
    assert_eq!(firn.read("notes").replace('\n', " "), "first up down down up body still last ");

    firn.write("notes", "");
    config["setup"] = json!([fails]);
    configure(&firn, config);
    assert_ne!(firn.run("run").status, 0);
    assert_eq!(
        (statuses(&evidence(&firn).1), firn.read("notes")),
        (vec!["failed", "skipped", "skipped", "skipped"], "last\n".into())
    );
}

#[cfg(unix)] // It sends SIGINT.
#[test]
fn tear_down_runs_after_an_interrupt() {
    let firn = Firn::new();
    let mut test =
        page("waits", json!([{"action": "navigate", "url": firn.site.serve("/never", Response::never())}]));
    let login = firn.site.serve("/login", Response::html(200, "Hello").with("Set-Cookie", "user=ada"));
    test["setup"] = json!([{"action": "navigate", "url": login}]);
    test["teardown"] = json!([{"action": "request", "url": firn.site.page("/reset", "")}, note("down")]);
    configure(&firn, json!({"teardown": [note("last")], "tests": [test]}));
    let running = firn.spawn("run");
    firn.site.await_request("/never");
    signal("INT", running.id());
    Outcome::of(running).refused("CANCELLED");
    assert_eq!(firn.read("notes"), "down\nlast\n");
    assert_eq!(firn.site.await_request("/reset").cookie, "user=ada");
}

#[test]
fn a_role_logs_in_once_and_its_tests_share_nothing_else() {
    let firn = Firn::new();
    firn.site.route("/login", |request| {
        let user = &request.query["user"];
        Response::html(200, &format!("<script>localStorage.user = '{user}'</script>Hello"))
            .with("Set-Cookie", &format!("user={user}"))
    });
    firn.site.route("/who", |request| {
        Response::html(200, &format!("<body>[{}]<script>document.body.append(Object.keys(localStorage)); localStorage.stain = 1; document.cookie = 'stain=1'</script>", request.cookie))
    });
    let role = |user: &str| json!({"scenario": "login", "with": {"user": user}});
    let sees = |name: &str, role: Value, text: &str| {
        json!({"name": name, "type": "page", "role": role, "each": [{"n": 1}, {"n": 2}], "steps": [
            {"action": "navigate", "url": "/who"}, {"action": "assert", "text": text, "exact": true, "locator": {"css": "body"}},
        ]})
    };
    let steps = json!([{"action": "navigate", "url": "/login?user=${{ user }}"}, {"action": "assert", "text": "Hello"}]);
    configure(
        &firn,
        json!({
            "baseUrl": firn.site.url(""), "browser": {"maxParallelPages": 2}, "defaults": {"role": "buyer"},
            "scenarios": {"login": {"parameters": {"user": {}}, "steps": steps}},
            "roles": {"buyer": role("ada"), "admin": role("eve"), "unused": role("bob")},
            "tests": [sees("a", "buyer".into(), "[user=ada]user"), sees("b", "admin".into(), "[user=eve]user"), sees("c", Value::Null, "[]")],
        }),
    );
    assert_has(&firn.ok("run"), "6 passed");
    assert_eq!(firn.site.requests().iter().filter(|request| request.path == "/login").count(), 2);
    assert_eq!(column(&evidence(&firn).1["tests"], "name")[..2], ["a (1)", "a (2)"]);
}

#[test]
fn a_task_tests_steps_pictures_and_requests_are_evidence_and_its_exception_fails_it() {
    let firn = Firn::new();
    let source = "def run(flow, inputs):\n    flow.browser.open(inputs['url'])\n    for text in inputs['texts']:\n        flow.browser.verify_text(text, timeout=0.2)\n    flow.browser.screenshot('seen.png')\n    return {}\n";
    firn.write("loop/task.py", source);
    let url = firn.site.page("/page", "<p>One Two");
    let task = |name: &str, texts: Value| json!({"name": name, "type": "task", "path": "loop", "inputs": {"url": url, "texts": texts}});
    configure(
        &firn,
        json!({"tests": [task("finds", json!(["One", "Two"])), task("misses", json!(["Three"]))]}),
    );
    assert_has(&firn.run("run").out, "Three");
    let (folder, report) = evidence(&firn);
    assert_eq!(statuses(&report), ["failed", "passed", "failed"]);
    let attempt = report["tests"][0]["attempts"][0].to_string();
    ["verify-text", "seen.png"].iter().for_each(|part| assert_has(&attempt, part));
    assert_has(&firn.ok(&format!("inspect --run {}", folder.display())), "failed");
    let holds_request = |(file, _): (std::path::PathBuf, _)| {
        file.to_string_lossy().contains("network") && firn.read(file).contains("/page")
    };
    assert!(firn_os::files::walk(&folder, &|_| true).into_iter().any(holds_request));
}

#[test]
fn a_kept_task_follows_the_runs_base_url() {
    let (firn, other) = (Firn::showing("<p>Old shop"), crate::support::Site::start());
    firn.ok("verify-text 'Old shop'");
    assert_has(
        &firn.ok("keep shop --as task"),
        "unless FIRN_BASE_URL is set, and does not start that server",
    );
    firn.write("relative/task.py", "def run(flow, inputs):\n    flow.browser.open('/page')\n    flow.browser.verify_text('New')\n    return {}\n");
    other.page("/page", "<p>New shop");
    let tests = ["tasks/shop", "relative"].map(|path| json!({"name": path, "type": "task", "path": path}));
    configure(&firn, json!({"baseUrl": other.url(""), "tests": tests}));
    assert_has(&firn.run("run").out, "found \"New shop\"");
    assert_eq!(statuses(&evidence(&firn).1), ["failed", "failed", "passed"]);
    firn.ok("task run tasks/shop");
}
