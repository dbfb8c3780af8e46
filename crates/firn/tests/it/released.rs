//! What commit 59950c6 has stored opens whole. `tests/released/README.md` says how it was made.

use std::fs::{self, File};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::project::{column, statuses};
use crate::support::{Firn, assert_has, free_port, repository};

/// The folder, the site and the everyday Chrome's port, as the stored files name them.
const STORED_ROOT: &str = "/tmp/firn-released";
const STORED_SITE: &str = "http://127.0.0.1:19410";
const STORED_PAIRING_PORT: &str = "35619";

const RUN: &str = "20261230-064159-120-10974";
const AUTOMATION_RUN: &str = "8e91353be899a457df49617e2e811145";

struct Released {
    /// First, so that its daemon and service end before their home goes.
    firn: Firn,
    root: String,
    pairing_port: u16,
    _folder: TempDir,
}

/// Only files that no hash covers are told of the new folder and ports. Runs and published versions keep every byte.
fn unpack() -> Released {
    // A path of the same length can take the stored one's place in the database, which SQLite then need not write.
    let folder = tempfile::Builder::new().prefix("firn-").rand_bytes(8).tempdir_in("/tmp").unwrap();
    let root = folder.path().to_str().unwrap().to_owned();
    assert_eq!(root.len(), STORED_ROOT.len());
    let archive = File::open(repository().join("crates/firn/tests/released/59950c6.tar.gz")).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(folder.path()).unwrap();

    let mut firn = Firn::new();
    firn.home = folder.path().join("home");
    firn.site.page("/", "<title>Lamp shop</title><h1>Brass lamp</h1><input type=password>");
    std::os::unix::fs::symlink(firn.folder().join("browser"), folder.path().join("browser")).unwrap();
    for name in [
        "automations.sqlite",
        "projects.json",
        "profiles/general/firn-profile.json",
        "profiles/work/firn-profile.json",
    ] {
        replace(&firn.home.join(name), STORED_ROOT, &root);
    }
    for name in
        ["home/secrets.json", "home/open-tabs.json", "shop/firn.config.json", "legacy/firn.config.json"]
    {
        replace(&folder.path().join(name), STORED_SITE, &firn.site.url(""));
    }
    let pairing_port = free_port();
    replace(&firn.home.join("chrome-pairing.json"), STORED_PAIRING_PORT, &pairing_port.to_string());
    Released { firn, root, pairing_port, _folder: folder }
}

fn replace(path: &Path, from: &str, to: &str) {
    let stored = fs::read(path).unwrap();
    let mut changed: Vec<u8> = Vec::new();
    let mut at = 0;
    while at < stored.len() {
        if stored[at..].starts_with(from.as_bytes()) {
            changed.extend_from_slice(to.as_bytes());
            at += from.len();
        } else {
            changed.push(stored[at]);
            at += 1;
        }
    }
    fs::write(path, changed).unwrap();
}

/// As `assert_eq`, except that objects may have gained properties.
#[track_caller]
fn assert_holds(shown: &Value, expected: &Value) {
    match expected {
        Value::Object(all) => {
            for (name, value) in all {
                assert!(shown.get(name).is_some(), "{name} is not in {shown:#}");
                assert_holds(&shown[name], value);
            }
        }
        Value::Array(all) => {
            assert_eq!(shown.as_array().map(Vec::len), Some(all.len()), "{shown:#} is not {expected:#}");
            for (index, value) in all.iter().enumerate() {
                assert_holds(&shown[index], value);
            }
        }
        _ => assert_eq!(shown, expected),
    }
}

#[test]
fn the_home_keeps_its_projects_profiles_policy_and_secret() {
    let released = unpack();
    let (firn, root) = (&released.firn, &released.root);
    assert_has(&firn.ok("doctor"), "state files: readable");
    assert_holds(
        &firn.data("project list")["projects"],
        &json!([
            {"id": "lamp-shop-78c7a4", "name": "Lamp shop", "root": format!("{root}/shop"), "config": format!("{root}/shop/firn.config.json")},
            {"id": "old-shop-52b327", "name": "Old shop", "root": format!("{root}/legacy"), "config": format!("{root}/legacy/firn.config.json")},
        ]),
    );
    assert_holds(
        &firn.data("profile list")["profiles"],
        &json!([{"name": "general", "runtime": "chromium", "lock": "free"}, {"name": "work", "runtime": "chromium", "lock": "free"}]),
    );
    assert_holds(
        &firn.data("profile inspect --name work")["profile"]["last_reset"],
        &json!({"at": "2026-12-30T06:42:03Z", "reason": "left the firm"}),
    );
    assert_holds(
        &firn.data("profile policy --name work")["policy"],
        &json!({"allowHosts": ["127.0.0.1", "*.shop.test"], "denyHosts": ["ads.shop.test"], "denyPrivate": true}),
    );
    assert_holds(
        &firn.data("secret list")["secrets"],
        &json!([{"name": "SHOP_PASSWORD", "origins": [firn.site.url(""), "https://shop.test"], "store": "file"}]),
    );
}

#[test]
fn the_daemon_takes_up_the_lost_tab_login_secret_rules_and_pairing() {
    let released = unpack();
    let firn = &released.firn;
    // That release promised never to delete such a file, however old.
    let picture = firn.home.join("screenshots/1798612925089-t1.png");
    File::open(&picture).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();

    assert_has(
        &firn.refuses("snapshot --profile work --agent ada", "BROWSER_LOST"),
        &format!("idle and exited, and your tabs are gone; the last was at {}", firn.site.url("/?cart")),
    );
    firn.ok(&format!("open {} --profile work", firn.site.url("/account")));
    assert_eq!(firn.site.await_request("/account").cookie, "user=ada");
    firn.ok("fill css=input --secret SHOP_PASSWORD --profile work");
    firn.ok("verify-value css=input made-up-password --profile work");
    assert_has(
        &firn.refuses(&format!("open {} --profile work", firn.site.away("/")), "REQUEST_BLOCKED"),
        "blocked by allow-host 127.0.0.1, *.shop.test",
    );

    let installed = firn.data("install chrome");
    assert_eq!(installed["paired"], true);
    assert_has(installed["code"].as_str().unwrap(), &format!("{}-", released.pairing_port));
    assert!(picture.is_file());
}

#[test]
fn automations_keep_their_schedules_versions_and_runs_and_still_run() {
    let released = unpack();
    let firn = &released.firn;
    assert_holds(
        &firn.data("automation list")["automations"],
        &json!([
            {
                "id": "lamp-shop-checks", "live_version": 1, "enabled": false, "definition_status": "valid",
                "schedule": "every 12h", "next_run_at": null, "latest_run": null,
                "checks": {"config": format!("{}/shop/firn.config.json", released.root), "tests": ["unit"]},
            },
            {
                "id": "prices", "name": "Weekly prices", "live_version": 2, "enabled": true, "definition_status": "valid",
                "schedule": "monday 09:30 Europe/Berlin", "next_run_at": "2027-01-04T08:30:00.000Z",
                "input_overrides": {"lamp": "brass"}, "after_success_hooks": ["echo priced"],
                "retry_attempts": 2, "timeout_seconds": 300.0, "keep_runs": 200,
            },
        ]),
    );
    assert_holds(
        &firn.data("automation versions prices")["versions"],
        &json!([
            {"version": 2, "snapshot_config_error": null, "publish": {"manifest_source": "task_dir", "published_at": "2026-12-30T06:42:01.532Z"}},
            {"version": 1, "snapshot_config_error": null, "publish": {"manifest_source": "generated_defaults", "published_at": "2026-12-30T06:42:01.216Z"}},
        ]),
    );
    let runs = firn.data("automation runs prices")["runs"].take();
    assert_holds(
        &runs,
        &json!([{
            "run_id": AUTOMATION_RUN, "version": 2, "trigger_type": "manual", "status": "success", "effective_inputs": {"lamp": "brass"},
            "started_at": "2026-12-30T06:42:01.695Z", "finished_at": "2026-12-30T06:42:01.912Z",
        }]),
    );
    assert_has(&firn.read(runs[0]["result_json_path"].as_str().unwrap()), "\"price\": 45");
    assert_eq!(firn.data("automation logs prices")["log_text"], "pricing\npriced\n");

    // Otherwise the service would make up for the stored slot, once its day has passed.
    firn.ok("automation disable prices");
    // Each run checks its version's hashes first.
    assert_eq!(firn.ok("automation run prices"), r#"{"price":45,"lamp":"brass"}"#);
    assert_has(&firn.ok("automation rollback prices"), "version 1, manual");
    assert_eq!(firn.ok("automation run prices"), r#"{"price":40}"#);
    assert_holds(
        &firn.data("automation runs prices")["runs"],
        &json!([{"version": 1}, {"version": 2}, {"run_id": AUTOMATION_RUN}]),
    );
    assert_holds(
        &firn.data("automation run lamp-shop-checks")["result"],
        &json!({"status": "passed", "tests": [{"name": "unit", "status": "passed"}]}),
    );
}

#[test]
fn the_run_is_shown_whole_and_its_evidence_verifies() {
    let released = unpack();
    let (firn, root) = (&released.firn, &released.root);
    assert_holds(
        &firn.data(&format!("runs --root {root}/shop"))["runs"],
        &json!([{"id": RUN, "status": "failed", "startedAt": "2026-12-30T06:41:59.120Z", "durationMs": 2051, "tally": "3 passed, 1 failed"}]),
    );
    let folder = format!("{root}/shop/.firn/runs/{RUN}");
    let inspect = format!("inspect --run {folder}");
    let stored: Value = serde_json::from_str(&firn.read(format!("{folder}/run.json"))).unwrap();
    let shown = firn.data(&inspect);
    assert_holds(&shown, &stored);
    assert_eq!(statuses(&shown), ["failed", "passed", "passed", "passed", "failed"]);
    assert_holds(
        &shown["verification"],
        &json!({"intact": true, "verified": 15, "faults": [], "unlisted": []}),
    );
    assert_has(&firn.ok(&inspect), "failed sale (485ms)\n  ASSERTION_FAILED: step 2 (assert css=h1)");

    fs::write(format!("{folder}/logs/tests/1-unit.log"), "fake\n").unwrap();
    assert_has(&firn.refuses(&inspect, "EVIDENCE_ALTERED"), "logs/tests/1-unit.log is changed");
}

#[test]
fn both_versions_of_the_config_run_as_they_did() {
    let released = unpack();
    let (firn, root) = (&released.firn, &released.root);
    let first = firn.data(&format!("run --root {root}/legacy"));
    assert_eq!(column(&first["tests"], "name"), ["unit", "front"]);
    assert_eq!(statuses(&first), ["passed", "passed", "passed"]);
    assert_eq!(column(&first["capabilities"], "status"), ["applied", "applied"]);

    let second = firn.run(&format!("run --root {root}/shop"));
    for line in ["ready  worker", "passed unit", "passed health", "passed front", "failed sale"] {
        assert_has(&second.out, line);
    }
    assert_has(&second.refused("TEST_FAILED"), "1 of 4 tests failed");
    assert_eq!(firn.data(&format!("runs --root {root}/shop"))["total"], 2);
    assert_has(&firn.ok(&format!("inspect --run {root}/shop/.firn/runs/{RUN}")), "verified 15 files");
}
