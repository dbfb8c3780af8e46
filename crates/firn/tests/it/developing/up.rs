use serde_json::json;

use super::{edit, shop};
use crate::support::project::evidence;
use crate::support::{Firn, Mcp, Outcome, assert_has, assert_lacks, await_exit, signal};

fn server_pid(firn: &Firn) -> u32 {
    firn.ok("open /api/pid");
    firn.ok("text").trim_matches('"').parse().unwrap()
}

#[test]
fn services_stay_up_for_pages_and_runs_and_each_folder_has_its_own() {
    let (firn, other) = (shop(), shop());
    assert_has(&firn.refuses("open /cart", "INVALID_INPUT"), "run firn up first");
    let base = firn.data("up")["baseUrl"].as_str().unwrap().to_owned();
    assert_has(&firn.ok("open /cart?a=1"), &format!("{base}cart?a=1 200"));
    let pid = server_pid(&firn);
    firn.write("inner/file", "");
    for (words, expected) in [("up", "already up"), ("open /help", "/help 200"), ("logs", "GET /help")] {
        let output = firn.command(words).current_dir(firn.folder().join("inner")).output().unwrap();
        assert_has(&Outcome::from(output).ok(), expected);
    }
    std::fs::remove_dir_all(firn.folder().join("inner")).unwrap();
    let beside = format!("--root {}", other.folder().display());
    assert_ne!(firn.data(&format!("up {beside}"))["baseUrl"], base);
    firn.ok(&format!("down {beside}"));

    let cursor = firn.data("logs")["nextCursor"].clone();
    assert_has(&firn.ok("run --test help"), "reused web");
    let log = firn.read(evidence(&firn).0.join("logs/services/1-web.log"));
    assert!(log.starts_with("GET /help\n") && !log.contains("/api/pid"), "{log}");
    let first = firn.ok(&format!("logs web --cursor {cursor} --limit 1"));
    assert_eq!(first, format!("| GET /help\n… 4 more lines: --cursor {}", cursor.as_u64().unwrap() + 1));
    assert_has(&firn.refuses("logs wbe", "INVALID_INPUT"), "web");
    firn.refuses("logs --cursor 999", "INVALID_INPUT");
    assert_eq!(server_pid(&firn), pid);

    edit(&firn, "shared.js", "return 5", "return 6");
    for command in ["up", "run --test price"] {
        assert_has(&firn.ok(command), "shared.js changed after firn up");
    }
    edit(&firn, "firn.config.json", "\"server.js\"", "\"./server.js\"");
    assert_has(
        &firn.ok("run --test help"),
        "firn up are not used, as their commands or variables have changed",
    );
    assert_has(&firn.ok("up"), &format!("restarted, as their commands or variables have changed: {base}"));
    await_exit(pid);

    let pid = server_pid(&firn);
    firn.write("firn.config.json", "{");
    firn.refuses("up --restart", "CONFIG_INVALID");
    assert_eq!(server_pid(&firn), pid);
    assert_eq!([firn.ok("down"), firn.ok("down")], ["down", "no services were up"]);
    await_exit(pid);
}

#[test]
fn services_end_with_a_kill_with_idleness_and_with_a_failed_start() {
    let firn = shop();
    let holder = firn.data("up")["pid"].as_u64().unwrap() as u32;
    let pid = server_pid(&firn);
    signal("KILL", holder);
    await_exit(pid);
    firn.refuses("logs", "SERVICE_FAILED");

    await_exit(firn.data("up --idle 2s")["pid"].as_u64().unwrap() as u32);
    edit(&firn, "shared.js", "export function price", "export function cost");
    assert_has(&firn.refuses("up", "SERVICE_FAILED"), "does not provide an export named 'price'");
    let left = std::fs::read_dir(firn.home.join("channels")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(left), ["lock"]);
}

#[test]
fn an_mcp_client_has_the_same_loop() {
    let (firn, project) = (Firn::new(), shop());
    let mut mcp = Mcp::start(&firn, &format!("--root {}", project.folder().display()));
    assert_has(&mcp.ok("services", json!({"action": "up"})), "up: http://localhost:");
    assert_has(&mcp.ok("open", json!({"url": "/cart"})), "/cart 200");
    assert_has(&mcp.ok("click", json!({"target": "text=Order"})), "at order server.js:10");
    assert_has(&mcp.ok("services", json!({"action": "logs", "service": "web"})), "| POST /api/order");
    assert_has(&mcp.ok("batch", json!({"commands": ["open /help", "source text=Order"]})), "/help:1:");
    assert_has(&mcp.ok("repair", json!({"test": "help"})), "passes as it is");
    assert_lacks(&mcp.ok("run", json!({"tests": ["help"], "changed": true})), "1 skipped");
    assert_has(&mcp.ok("run", json!({"tests": ["help"], "changed": true})), "1 skipped as unaffected");
    assert_eq!(mcp.ok("services", json!({"action": "down"})), "down");
}
