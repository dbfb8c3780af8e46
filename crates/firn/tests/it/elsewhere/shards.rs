use serde_json::{Value, json};

use crate::support::project::{column, configure, evidence, last_run, scenarios, shell};
use crate::support::{Firn, assert_has};

/// What a run found, apart from when and where.
fn findings(report: &Value) -> Value {
    let tests = report["tests"].as_array().unwrap().iter().map(|test| {
        let roles = column(&test["attempts"][0]["files"], "role");
        json!([test["name"], test["type"], test["status"], test["error"]["code"], roles])
    });
    json!([
        report["status"],
        report["attempts"],
        column(&report["diagnostics"], "test"),
        Value::from_iter(tests)
    ])
}

/// Runs a shard, and moves its folder as a CI system would.
fn shard(firn: &Firn, flags: &str, folder: &str) {
    firn.run(&format!("run --shard {flags}"));
    let (run, destination) = (last_run(firn), firn.folder().join(folder));
    std::fs::create_dir_all(&destination).unwrap();
    std::fs::rename(&run, destination.join("run")).unwrap();
}

#[test]
fn three_shards_merged_are_the_same_as_one_run() {
    let firn = Firn::new();
    let wrong = json!([{"action": "assert", "locator": {"css": "p"}, "text": "Bye", "timeoutMs": 100}]);
    let mut config = scenarios(&firn.site.page("/page", "<p>Hi"), json!({"right": [], "wrong": wrong}));
    let others = [shell("one", "echo first"), shell("two", "exit 3"), shell("three", "true")];
    config["tests"].as_array_mut().unwrap().extend(others);
    config["services"] = json!([{"name": "idle", "runner": "sh", "command": "echo up; exec sleep 600", "ready": {"log": "up"}}]);
    configure(&firn, config);
    firn.refuses("run", "TEST_FAILED");
    let whole = evidence(&firn).1;
    (1..=3).for_each(|index| shard(&firn, &format!("{index}/3"), &format!("ci/{index}")));
    assert_has(&firn.ok("inspect --run ci/2/run"), "shard: 2/3, with 2 of 5 tests");

    assert_has(&firn.refuses("merge ci", "TEST_FAILED"), "2 of 5 tests failed");
    let (folder, merged) = evidence(&firn);
    assert_eq!(findings(&merged), findings(&whole));
    assert_eq!(firn.read(folder.join(merged["tests"][2]["log"].as_str().unwrap())).trim(), "first");
    let picture = merged["manifest"]
        .as_array()
        .unwrap()
        .iter()
        .find(|file| file["path"] == merged["tests"][1]["screenshot"]);
    assert_eq!(picture.unwrap()["sensitive"], true);
    assert_has(&firn.read(folder.join("junit.xml")), "tests=\"5\"");
    assert_has(&firn.ok(&format!("inspect --run {}", folder.display())), "merged: ");
}

#[test]
fn a_missing_doubled_foreign_or_altered_shard_is_never_merged() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("one", "true"), shell("two", "echo ran")]}));
    (1..=3).for_each(|index| shard(&firn, &format!("{index}/3"), &index.to_string()));
    // A checkout on another system has other line ends.
    firn.write("firn.config.json", firn.read("firn.config.json").replace('\n', "\r\n"));
    shard(&firn, "1/3", "again");
    assert_has(&firn.ok("merge again 2 3 --output joined"), "run passed: 2 passed");
    shard(&firn, "3/4", "of-four");
    shard(&firn, "3/3 --test two", "chosen");
    firn.ok("run");
    let whole = last_run(&firn).display().to_string();
    configure(&firn, json!({"tests": [shell("one", "true"), shell("two", "false")]}));
    shard(&firn, "3/3", "edited");
    for (folders, cause) in [
        ("1 3", "no run of shard 2/3"),
        ("1 2 3 again", "both shard 1"),
        ("1 2 of-four", "different numbers"),
        ("1 2 chosen", "different tests"),
        ("1 2 edited", "different configs"),
        (&whole, "not a shard's run"),
    ] {
        assert_has(&firn.refuses(&format!("merge {folders}"), "SHARDS_MISMATCH"), cause);
    }
    firn.write("2/run/logs/tests/1-two.log", "forged");
    assert_has(&firn.refuses("merge 1 2 3", "EVIDENCE_ALTERED"), "1-two.log is changed");
    assert_eq!(last_run(&firn).display().to_string(), whole);
    firn.refuses("merge nowhere", "RUN_NOT_FOUND");
    firn.refuses("run --shard 0/3", "INVALID_INPUT");
}
