//! `firn run`: services, the three kinds of test, and the evidence.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks, await_exit, free_port, signal};

fn configure(firn: &Firn, mut config: Value) {
    (config["version"], config["project"]) = (json!(2), json!({"name": "Shop"}));
    firn.write("firn.config.json", serde_json::to_string_pretty(&config).unwrap());
}

fn shell(name: &str, script: &str) -> Value {
    json!({"name": name, "type": "command", "command": ["sh", "-c", script]})
}

/// The latest run's folder and its `run.json`.
fn evidence(firn: &Firn) -> (PathBuf, Value) {
    let runs = std::fs::read_dir(firn.folder().join(".firn/runs")).unwrap();
    let folder = runs.map(|run| run.unwrap().path()).max().unwrap();
    let report = serde_json::from_str(&firn.read(folder.join("run.json"))).unwrap();
    (folder, report)
}

fn statuses(report: &Value) -> Vec<&str> {
    let tests = report["tests"].as_array().unwrap();
    [report].into_iter().chain(tests).map(|one| one["status"].as_str().unwrap()).collect()
}

#[test]
fn the_example_shop_passes_and_nothing_is_left_running() {
    let (firn, port) = (Firn::new(), free_port());
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop");
    for file in std::fs::read_dir(example).unwrap().flatten().filter(|file| file.path().is_file()) {
        firn.write(
            file.file_name().to_str().unwrap(),
            firn.read(file.path()).replace("4010", &port.to_string()),
        );
    }
    let printed = firn.ok("run");
    let (folder, report) = evidence(&firn);
    assert_has(&printed, &format!("evidence {}", folder.display()));
    assert_eq!((statuses(&report), &report["formatVersion"]), (vec!["passed"; 4], &json!(1)));
    assert_has(&firn.read(folder.join("summary.md")), "| order | page | passed |");
    assert!(folder.join(report["tests"][2]["screenshot"].as_str().unwrap()).is_file());
    assert_eq!(firn.ok("status"), "stopped");
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
}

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
    for cause in
        ["exit status: 3", "did not end in 100ms", "found 404", "found \"Welcome Eve\"", "answered 404"]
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
fn a_service_is_ended_with_children_that_left_its_group_or_hold_its_output() {
    let firn = Firn::new();
    let script = "(setsid sh -c 'trap \"\" TERM; echo $$ > stray; exec sleep 600' &); exec sleep 600";
    configure(
        &firn,
        json!({
            "services": [{"name": "api", "command": ["sh", "-c", script]}],
            "tests": [shell("started", "until [ -s stray ]; do sleep 0.05; done")],
        }),
    );
    firn.ok("run");
    assert!(!firn_os::process::is_running(firn.read("stray").trim().parse().unwrap()));
}

#[test]
fn a_port_that_is_taken_or_a_service_that_fails_runs_no_test() {
    let firn = Firn::new();
    for (service, code, cause) in [
        (json!({"command": ["sleep", "600"], "port": firn.site.port}), "PORT_IN_USE", "already in use"),
        (
            json!({"command": ["sh", "-c", "echo no database; exit 1"], "port": free_port()}),
            "SERVICE_FAILED",
            "no database",
        ),
        (
            json!({"command": ["sleep", "600"], "port": free_port(), "ready": {"timeoutMs": 100}}),
            "SERVICE_FAILED",
            "nothing listens",
        ),
        (json!({"command": ["npm start"]}), "SPAWN_FAILED", "its own string"),
    ] {
        let mut config = json!({"services": [service], "tests": [shell("never", "true")]});
        config["services"][0]["name"] = "api".into();
        configure(&firn, config);
        assert_has(&firn.refuses("run", code), cause);
        assert_eq!(statuses(&evidence(&firn).1), ["failed", "skipped"]);
    }
}

#[test]
fn localhost_is_ready_whichever_address_the_service_took() {
    let firn = Firn::new();
    let has = |address: &&str| std::net::TcpListener::bind((*address, 0)).is_ok();
    for address in ["127.0.0.1", "::1"].into_iter().filter(has) {
        let port = free_port();
        let url = format!("http://localhost:{port}/");
        let command = ["python3", "-m", "http.server", "--bind", address, &port.to_string()];
        configure(
            &firn,
            json!({
                "services": [{"name": "files", "command": command, "ready": {"url": url}}],
                "tests": [{"name": "answers", "type": "api", "url": url}],
            }),
        );
        assert_has(&firn.ok("run"), "1 passed");
    }
}

#[test]
fn an_interrupted_run_cleans_up_and_keeps_its_evidence() {
    let firn = Firn::new();
    let never = firn.site.serve("/never", Response::never());
    configure(
        &firn,
        json!({
            "services": [{"name": "api", "command": ["sh", "-c", "echo $$ > service; exec sleep 600"]}],
            "scenarios": {"waits": {"steps": [{"action": "navigate", "url": never}]}},
            "tests": [{"name": "waits", "type": "page", "scenario": "waits"}, shell("later", "true")],
        }),
    );
    let running = firn.spawn("run");
    firn.site.await_request("/never");
    let browser = firn.browser_pid();
    signal("INT", running.id());
    Outcome::of(running).refused("CANCELLED");
    assert_eq!(statuses(&evidence(&firn).1), ["cancelled", "cancelled", "skipped"]);
    [browser, firn.read("service").trim().parse().unwrap()].into_iter().for_each(await_exit);
}

#[test]
fn a_faulty_config_starts_nothing() {
    let firn = Firn::new();
    assert_has(&firn.refuses("run", "CONFIG_INVALID"), "cannot read");
    let page = |scenario| json!([{"name": "a", "type": "page", "scenario": scenario}]);
    let start = json!({"action": "navigate", "url": firn.site.url("/")});
    for (config, code, cause) in [
        (json!({}), "CONFIG_INVALID", "no tests"),
        (json!({"tests": [shell("a", "true"), shell("a", "true")]}), "CONFIG_INVALID", "empty or taken"),
        (
            json!({"scenarios": {"signup": {"steps": [start]}}, "tests": page("singup")}),
            "CONFIG_INVALID",
            "did you mean \"signup\"?",
        ),
        (
            json!({"scenarios": {"a": {"steps": [start, {"action": "assert"}]}}, "tests": page("a")}),
            "CONFIG_INVALID",
            "could never fail",
        ),
        (
            json!({"artifacts": {"trace": true}, "tests": [shell("a", "true")]}),
            "UNSUPPORTED",
            "artifacts.trace",
        ),
    ] {
        configure(&firn, config);
        assert_has(&firn.refuses("run", code), cause);
    }
    assert!(!firn.folder().join(".firn").exists());

    let writer = json!({"name": "a", "type": "page", "scenario": "a", "externalWrite": true});
    configure(&firn, json!({"scenarios": {"a": {"steps": [start]}}, "tests": [writer]}));
    firn.refuses("run", "CONFIRMATION_REQUIRED");
    assert_eq!(statuses(&evidence(&firn).1), ["blocked", "skipped"]);
    assert!(firn.site.requests().is_empty());
}
