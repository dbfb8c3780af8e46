//! `firn run` and the commands around it.

mod api;
mod capabilities;
mod causes;
mod choosing;
mod claims;
mod config;
#[cfg(unix)] // It needs a pseudo-terminal.
mod confirmations;
mod evidence;
mod remedies;
mod reuse;
mod scenarios;
mod services;
mod state;
mod values;

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has, assert_lacks, system};

#[test]
fn each_kind_of_test_can_fail_and_says_why() {
    let firn = Firn::new();
    let page = firn.site.page("/page", "<p role=status>Welcome Eve");
    let assertion = json!({"action": "assert", "locator": {"css": "p"}, "text": "Welcome Ada"});
    configure(
        &firn,
        json!({
            "scenarios": {
                "greets": {"steps": [{"action": "navigate", "url": page}, assertion]},
                "lost": {"steps": [{"action": "navigate", "url": firn.site.url("/missing")}]},
            },
            "tests": [
                shell("a | <b>", "echo password=hunter2; exit 3"),
                {"name": "slow", "type": "command", "command": ["sleep", "600"], "timeoutMs": 100},
                {"name": "api", "type": "api", "url": firn.site.url("/missing")},
                {"name": "greets", "type": "page", "scenario": "greets"},
                {"name": "lost", "type": "page", "scenario": "lost"},
                shell("fine", "true"),
            ],
        }),
    );
    let outcome = firn.run("run");
    let status = system::exit_status(3);
    for cause in
        [status.as_str(), "did not end in 100ms", "found 404", "found \"Welcome Eve\"", "answered 404"]
    {
        assert_has(&outcome.out, cause);
    }
    assert_has(&outcome.refused("TEST_FAILED"), "5 of 6 tests failed");
    let (folder, report) = evidence(&firn);
    assert_eq!(statuses(&report), [vec!["failed"; 6], vec!["passed"]].concat());
    assert!(folder.join(report["tests"][3]["screenshot"].as_str().unwrap()).is_file());
    assert_has(&firn.read(folder.join("summary.md")), r"| a \| \<b\> | command | failed |");
    for file in ["run.json", "summary.md", report["tests"][0]["log"].as_str().unwrap()] {
        assert_lacks(&firn.read(folder.join(file)), "hunter2");
    }
    assert_has(&firn.ok("run --test fine"), "1 passed");
}

#[test]
fn a_run_shares_the_login_unless_fresh_and_leaves_an_agent_its_tabs() {
    let firn = Firn::showing("<script>document.cookie = 'user=ada'</script>");
    let url = firn.site.route("/who", |request| Response::html(200, &format!("[{}]", request.cookie)));
    let sees =
        |text| json!({"steps": [{"action": "navigate", "url": url}, {"action": "assert", "text": text}]});
    configure(
        &firn,
        json!({
            "browser": {"maxParallelPages": 2},
            "scenarios": {"known": sees("[user=ada]"), "unknown": sees("[]")},
            "tests": [
                {"name": "known", "type": "page", "scenario": "known"},
                {"name": "unknown", "type": "page", "scenario": "unknown", "freshContext": true},
            ],
        }),
    );
    assert_has(&firn.ok("run"), "2 passed");
    assert_eq!(firn.ok("tabs"), format!("t1 {} [current]", firn.site.url("/page")));
}

#[test]
fn chosen_tests_run_in_the_order_given_and_a_late_pass_is_flaky() {
    let firn = Firn::new();
    let mut shaky = shell("shaky", "echo shaky >> order; [ -e second ] || { touch second; exit 1; }");
    shaky["retries"] = 2.into();
    configure(
        &firn,
        json!({"tests": [shaky, shell("unchosen", "false"), shell("last", "echo last >> order")]}),
    );
    assert_has(&firn.ok("run --test last --test shaky"), "passed (flaky) shaky");
    let (folder, report) = evidence(&firn);
    assert_eq!(firn.read("order"), "last\nshaky\nshaky\n");
    assert_eq!(
        (&report["tests"][1]["flaky"], column(&report["tests"][1]["attempts"], "status")),
        (&json!(true), vec!["failed", "passed"])
    );
    assert_has(&firn.read(folder.join("junit.xml")), "<flakyFailure");
    assert_has(&firn.refuses("run --test shakey", "INVALID_INPUT"), "did you mean \"shaky\"?");
}

#[test]
fn page_tests_run_side_by_side_only_when_asked() {
    let firn = Firn::new();
    let site = firn.site.clone();
    firn.site.route("/meet", move |_| {
        let met =
            site.await_requests(|all| all.iter().filter(|request| request.path == "/meet").count() >= 3);
        Response::html(200, if met { "met" } else { "alone" })
    });
    let test = |name: &str| json!({"name": name, "type": "page", "url": firn.site.url(&format!("/meet?{name}")), "text": "met"});
    configure(&firn, json!({"tests": [test("a"), test("b"), test("c")]}));
    assert_has(&firn.ok("run --parallel-pages 3"), "3 passed");
    for flags in [
        "--parallel-pages 0",
        "--parallel-pages 33",
        "--parallel-pages 2 --external-write",
        "--profile a --isolated",
        "--runtime firefox",
    ] {
        firn.refuses(&format!("run {flags}"), "INVALID_INPUT");
    }
}
