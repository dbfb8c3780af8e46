//! Services: ready when they say so, and gone however the run ends.

use serde_json::json;

use crate::support::project::*;
#[cfg(unix)]
use crate::support::signal;
use crate::support::system::{SETSID, SHELL_PID};
use crate::support::{Firn, Outcome, Response, assert_has, await_exit, eventually, free_port, system};

#[test]
fn a_service_is_ended_with_children_that_left_its_group_or_hold_its_output() {
    let firn = Firn::new();
    let script = format!(
        "({SETSID} sh -c 'trap \"\" TERM; echo {SHELL_PID} > stray; exec sleep 600' &); exec sleep 600"
    );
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
fn a_server_that_first_tries_whether_its_port_is_free_is_ready_once_it_stays() {
    let firn = Firn::new();
    // The first socket takes a single connection, as its queue is never emptied.
    let script = "import http.server as h, os, select, socket, time
address = ('127.0.0.1', int(os.environ['PORT']))
with socket.create_server(address, backlog=0) as first: select.select([first], [], [])
time.sleep(0.3)
h.HTTPServer(address, h.SimpleHTTPRequestHandler).serve_forever()";
    let service = json!({"name": "web", "port": "auto", "command": ["python3", "-c", script]});
    let test = json!({"name": "answers", "type": "api", "url": "${{ services.web.url }}"});
    configure(&firn, json!({"services": [service], "tests": [test]}));
    assert_has(&firn.ok("run"), "1 passed");
}

#[cfg(unix)] // It sends SIGINT.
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
fn a_killed_run_leaves_no_service_not_even_a_child_that_hid_itself() {
    let firn = Firn::new();
    let script = format!(
        "(env -i {SETSID} /bin/sh -c 'echo {SHELL_PID} > stray; exec /bin/sleep 600' &); echo {SHELL_PID} > service; exec sleep 600"
    );
    let never = firn.site.serve("/never", Response::never());
    configure(
        &firn,
        json!({"services": [{"name": "api", "runner": "sh", "command": script}], "tests": [{"name": "waits", "type": "page", "url": never}]}),
    );
    let mut running = firn.spawn("run");
    firn.site.await_request("/never");
    let pid = |file| {
        eventually(file, || std::fs::read_to_string(firn.folder().join(file)).ok()?.trim().parse().ok())
    };
    let (owned, folder) =
        ([pid("service"), pid("stray"), firn.browser_pid(), firn.daemon_pid()], last_run(&firn));
    let inspect = format!("inspect --run {}", folder.display());
    assert_eq!(firn.data(&inspect)["status"], "active");
    assert_has(&firn.read(folder.join("owned-pids.json")), &format!("\"pid\": {}", owned[0]));
    running.kill().and_then(|()| running.wait()).unwrap();
    owned.into_iter().for_each(await_exit);
    assert_eq!(firn.data(&inspect)["status"], "abandoned");
    assert_has(&firn.ok("doctor --root ."), "it was killed before it ended");
    assert_has(&firn.ok("doctor"), "run residue: scope-required");
}

#[test]
fn readiness_by_a_log_line_is_seen_through_colours_and_without_a_line_end() {
    let firn = Firn::new();
    let service = |text| {
        let script = r"mkdir -p inner; touch early; printf '\033[1mup\033[0m on %s' $PLACE; exec sleep 600";
        json!([{"name": "api", "runner": "sh", "command": script, "env": {"PLACE": "Oslo"}, "ready": {"log": text, "timeoutMs": if text == "up on Oslo" { 60_000 } else { 300 }}}])
    };
    let test =
        json!([{"name": "a", "type": "command", "command": ["test", "-e", "../early"], "cwd": "inner"}]);
    configure(&firn, json!({"services": service("up on Oslo"), "tests": test}));
    firn.ok("run");
    let (folder, report) = evidence(&firn);
    assert_eq!(firn.read(folder.join(report["services"][0]["log"].as_str().unwrap())), "up on Oslo");
    configure(&firn, json!({"services": service("up on Rome"), "tests": test}));
    assert_has(&firn.refuses("run", "SERVICE_FAILED"), "it has not printed \"up on Rome\"");
}

#[test]
fn a_server_that_is_there_is_tested_only_if_reuse_is_asked_for_and_is_left_running() {
    let firn = Firn::new();
    let url = firn.site.page("/health", "ok");
    let service =
        json!({"name": "api", "command": ["touch", "started"], "reuseExisting": true, "ready": {"url": url}});
    configure(
        &firn,
        json!({"services": [service], "tests": [{"name": "health", "type": "api", "url": url}]}),
    );
    assert_has(&firn.ok("run"), "reused api");
    let cleanup = evidence(&firn).1["cleanup"].take();
    assert_has(&cleanup["notOwned"].to_string(), &format!("port {}", firn.site.port));
    assert!(cleanup["complete"] == true && !firn.folder().join("started").exists());
}

#[test]
fn a_run_that_is_kept_open_ends_by_its_own_channel_only() {
    let firn = Firn::new();
    let script = format!("echo {SHELL_PID} > service; echo up; exec sleep 600");
    let service = json!({"name": "api", "runner": "sh", "command": script, "ready": {"log": "up"}});
    configure(
        &firn,
        json!({"services": [service], "tests": [{"name": "home", "type": "page", "url": firn.site.page("/", "Hi")}]}),
    );
    let (run, folder) = keep_open(&firn, "");
    let owned = [firn.read("service").trim().parse().unwrap(), firn.browser_pid()];
    assert_has(&firn.ok(&format!("inspect --run {folder}")), "kept open");
    assert_has(&firn.ok("runs"), "active: 1 passed");

    let token = firn
        .home
        .join("channels")
        .join(format!("{}.token", folder.rsplit(std::path::is_separator).next().unwrap()));
    let right = firn.read(&token);
    std::fs::write(&token, "wrong").unwrap();
    assert_has(&firn.refuses(&format!("stop --run {folder}"), "RUN_NOT_FOUND"), "did not accept the token");
    assert!(owned.into_iter().all(firn_os::process::is_running));
    std::fs::write(&token, &right).unwrap();
    assert_has(&firn.ok(&format!("stop --run {folder}")), "stopped; run passed");
    assert!(!firn_os::process::is_running(owned[0]), "the service outlived the stop");
    assert!(!token.exists(), "the token outlived the stop");
    Outcome::of(run).ok();
    await_exit(owned[1]);
    assert_has(&firn.ok(&format!("stop --run {folder}")), "already ended");
    assert_eq!(evidence(&firn).1["status"], "passed");
}

#[test]
fn a_daemon_that_a_command_test_starts_is_not_ended_with_it() {
    let firn = Firn::new();
    configure(
        &firn,
        json!({"tests": [{"name": "opens", "type": "command", "command": [env!("CARGO_BIN_EXE_firn"), "open", "about:blank"]}]}),
    );
    firn.ok("run");
    assert_has(&firn.ok("tabs"), "about:blank");
}

#[test]
fn a_service_that_ends_is_told_of_at_once_and_a_run_is_found_by_its_id() {
    let firn = Firn::new();
    let brief = json!({"name": "brief", "runner": "sh", "command": "echo up; until [ -e go ]; do sleep .02; done", "ready": {"log": "up"}});
    let waiting =
        shell("waits", "touch go; until grep -q serviceEnded .firn/runs/*/events.jsonl; do sleep .02; done");
    configure(&firn, json!({"services": [brief], "tests": [waiting]}));
    assert_has(&firn.ok("run"), &format!("ended  brief ({})\npassed waits", system::exit_status(0)));
    let (folder, report) = evidence(&firn);
    assert_has(&firn.read(folder.join("summary.md")), "ended during the run");
    assert_has(&firn.ok(&format!("inspect --run {}", report["id"])), "verified");
}

#[test]
fn a_failed_service_is_quoted_by_its_error_and_not_only_by_the_stack_below() {
    let firn = Firn::new();
    let script = "echo starting; echo 'Error: no such plugin'; for n in 1 2 3 4; do echo \"  at frame$n\"; done; exit 1";
    configure(
        &firn,
        json!({"services": [{"name": "web", "runner": "sh", "command": script, "ready": {"log": "up"}}], "tests": [shell("unit", "true")]}),
    );
    assert_has(&firn.refuses("run", "SERVICE_FAILED"), "| Error: no such plugin\n  |   at frame1");
}
