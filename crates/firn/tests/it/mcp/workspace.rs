//! Projects, jobs and evidence through the workspace set.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::{Firn, Mcp, assert_has, assert_lacks, eventually, system};

/// `hold` lasts until there is a file `go`.
fn project() -> Firn {
    let firn = Firn::new();
    let pay = json!({"name": "pay", "type": "api", "url": firn.site.page("/pay", "ok"), "method": "POST", "externalWrite": true});
    let page = json!({"name": "page", "type": "page", "url": firn.site.page("/page", "Hi")});
    let hold = shell("hold", "touch held; until [ -e go ]; do sleep 0.05; done");
    configure(
        &firn,
        json!({"policy": {"externalWrites": "confirm"}, "tests": [hold, shell("good", "pwd"), shell("bad", "false"), pay, page]}),
    );
    firn
}

fn of_tests(tests: &[&str]) -> Value {
    tests.iter().map(|names| json!({"tests": names.split(' ').collect::<Vec<_>>()})).collect()
}

fn ended(client: &mut Mcp, batch: &Value) -> Value {
    let asking = json!({"batchId": batch["batchId"], "waitSeconds": 50});
    eventually("the batch's end", || {
        Some(client.data("inspect_batch", asking.clone())).filter(|batch| batch["status"] != "running")
    })
}

#[test]
fn jobs_on_one_profile_take_turns_and_cancelling_leaves_evidence() {
    let firn = project();
    let mut client = Mcp::start(&firn, "--root . --max-concurrent-jobs 3");
    let batch =
        client.data("start_runs", json!({"runs": of_tests(&["hold page"; 4]), "profilePool": ["a", "b"]}));
    assert_eq!(column(&batch["jobs"], "profile"), ["a", "b", "a", "b"]);
    assert_eq!(column(&batch["jobs"], "status"), ["running", "running", "queued", "queued"]);
    let more = client.data("start_runs", json!({"runs": of_tests(&["hold"; 2]), "profilePool": ["c", "d"]}));
    assert_eq!(column(&more["jobs"], "status"), ["running", "queued"]);
    assert_eq!(client.data("cancel_job", json!({"jobId": "j4"}))["status"], "cancelled");
    eventually("the run's start", || {
        client.data("inspect_job", json!({"jobId": "j5"})).get("runId").cloned()
    });
    let cancelled = client.data("cancel_batch", json!({"batchId": more["batchId"]}));
    assert_eq!(column(&cancelled["jobs"], "status"), ["cancelled"; 2]);
    let run = client.data("inspect_run", json!({"runId": cancelled["jobs"][0]["runId"]}));
    assert_eq!((&run["status"], &run["verification"]["intact"]), (&json!("cancelled"), &json!(true)));
    firn.write("go", "");
    let jobs = ended(&mut client, &batch)["jobs"].take();
    let runs = [0, 1, 2].map(|at| client.data("inspect_run", json!({"runId": jobs[at]["runId"]})));
    assert_eq!(column(&jobs, "status"), ["passed", "passed", "passed", "cancelled"], "{jobs:#} {runs:#?}");
    client.refuses("start_runs", json!({"runs": of_tests(&["good"; 33])}), "1 to 32");
    client.refuses("start_runs", json!({"runs": of_tests(&["good", "none"])}), "run 2");
    assert_eq!(client.data("list_jobs", json!({}))["total"], 6);
}

#[test]
fn an_unattended_job_is_blocked_a_batch_can_fail_fast_and_a_client_s_leaving_finalizes() {
    let firn = project();
    let mut client = Mcp::start(&firn, "--root . --max-concurrent-jobs 1");
    for (policy, expected) in
        [("continue", ["failed", "blocked", "passed"]), ("fail-fast", ["failed", "cancelled", "cancelled"])]
    {
        let batch = client
            .data("start_runs", json!({"runs": of_tests(&["bad", "pay", "good"]), "failurePolicy": policy}));
        assert_eq!(column(&ended(&mut client, &batch)["jobs"], "status"), expected);
    }
    client.refuses("run", json!({"tests": ["bad"]}), "\"failed\"");
    if system::HAS_NO_DESKTOP {
        client.refuses(
            "run",
            json!({"tests": ["pay"], "interactionPolicy": "prompt"}),
            "CONFIRMATION_REQUIRED",
        );
        client.refuses("reset_profile", json!({"name": "general"}), "CONFIRMATION_REQUIRED");
    }
    assert!(firn.site.requests().is_empty());

    client.ok("start_runs", json!({"runs": of_tests(&["hold"])}));
    eventually("the test's start", || firn.folder().join("held").exists().then_some(()));
    drop(client);
    let (folder, report) = evidence(&firn);
    assert_eq!(report["status"], "cancelled");
    firn.ok(&format!("inspect --run {}", folder.display()));
}

#[test]
fn registered_projects_go_by_ids_and_only_verified_files_are_read() {
    let firn = project();
    let mut client = Mcp::start(&firn, "--registry");
    client.refuses("run", json!({}), "PROJECT_NOT_FOUND");
    let id = firn.data("project add .")["project"]["id"].take();
    assert_eq!(firn.data("project add")["project"]["id"], id);
    assert_eq!(
        client.data("list_projects", json!({})),
        json!({"projects": [{"projectId": id, "name": "Shop"}]})
    );
    let run = client.data("run", json!({"projectId": id, "tests": ["good", "page"]}))["runId"].take();
    let file = |path: &str| json!({"runId": run, "path": path});
    for (tool, arguments) in [
        ("describe_project", json!({})),
        ("doctor", json!({})),
        ("list_profiles", json!({})),
        ("inspect_profile", json!({"name": "general"})),
        ("list_runs", json!({})),
        ("inspect_run", json!({"runId": run})),
        ("read_artifact", file("summary.md")),
    ] {
        assert_lacks(&client.ok(tool, arguments), firn.folder().to_str().unwrap());
    }
    for path in ["../../../firn.config.json", "/etc/passwd", "extra.txt"] {
        std::fs::write(last_run(&firn).join("extra.txt"), "x").unwrap();
        client.call("read_artifact", file(path)).unwrap_err();
    }
    client.refuses("inspect_run", json!({"runId": ".."}), "RUN_NOT_FOUND");
    std::fs::write(last_run(&firn).join("summary.md"), "All is well").unwrap();
    assert_lacks(&client.call("read_artifact", file("summary.md")).unwrap_err(), "All is well");
    client.refuses("inspect_run", json!({"runId": run}), "summary.md");

    firn.ok(&format!("project remove {id}"));
    client.refuses("describe_project", json!({"projectId": id}), "PROJECT_NOT_FOUND");
    std::fs::create_dir(firn.folder().join("inner")).unwrap();
    firn.refuses("mcp --root inner --config ../firn.config.json", "CONFIG_INVALID");
}

#[test]
fn a_debug_run_starts_no_test_and_stops_at_a_breakpoint() {
    let firn = Firn::new();
    extension(&firn, "shop", with_worker(), &[("worker.js", "const total = 6 * 7;\nconsole.log(total);")]);
    configure(
        &firn,
        json!({"browser": {"extensions": [{"name": "shop", "path": "shop"}]}, "tests": [shell("a", "touch ran")]}),
    );
    let mut client = Mcp::start(&firn, "--root .");
    let job = client.data("start_debug", json!({"profile": "debugging"}));
    assert_eq!(job["status"], "kept-open");
    let mut debug = |mut arguments: Value| {
        (arguments["runId"], arguments["extensionName"]) = (job["runId"].clone(), "shop".into());
        client.call("extension_debug", arguments)
    };
    debug(json!({"action": "setBreakpoint", "source": "worker.js", "line": 2})).unwrap();
    assert_has(&debug(json!({"action": "reload"})).unwrap(), "paused at worker.js:2");
    assert_eq!(debug(json!({"action": "evaluate", "expression": "total"})).unwrap(), "42");
    assert_has(
        &debug(json!({"action": "evaluate", "expression": "1", "sideEffects": true})).unwrap_err(),
        "CONFIRMATION_REQUIRED",
    );
    let waiting = client.data("run", json!({"profile": "debugging"}));
    assert_has(waiting["next"].as_str().unwrap(), "call stop");
    client.ok("cancel_job", json!({"jobId": waiting["jobId"]}));
    assert_eq!(client.data("stop", json!({"runId": job["runId"]}))["status"], "stopped");
    assert!(!firn.folder().join("ran").exists());
}
