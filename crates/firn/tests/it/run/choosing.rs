//! Which tests run, how often, and when a run gives up.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, assert_has};

#[test]
fn tags_patterns_and_the_last_failures_choose_the_tests() {
    let firn = Firn::new();
    let test = |name: &str, tags: &[&str], script: &str| {
        let mut test = shell(name, script);
        test["tags"] = json!(tags);
        test
    };
    let tests = [
        test("cart adds", &["smoke"], "true"),
        test("cart empties", &["smoke", "slow"], "[ -e mended ]"),
        test("login", &[], "[ -e mended ]"),
    ];
    configure(&firn, json!({"tests": tests}));
    let listed = |flags: &str| column(&firn.data(&format!("run --list {flags}"))["tests"], "name").join(", ");
    assert_eq!(listed("--tag smoke --skip-tag slow"), "cart adds");
    assert_eq!(listed("--test 'cart *'"), "cart adds, cart empties");
    assert_eq!(listed("--grep 'EMPT|^log'"), "cart empties, login");
    assert!(!firn.folder().join(".firn").exists());
    for flags in ["--tag smok", "--grep '('", "--grep nothing", "--repeat 0", "--max-failures 0"] {
        firn.refuses(&format!("run {flags}"), "INVALID_INPUT");
    }

    firn.run("run --max-failures 1").refused("TEST_FAILED");
    assert_eq!(statuses(&evidence(&firn).1), ["failed", "passed", "failed", "skipped"]);
    firn.write("mended", "");
    assert_has(&firn.ok("run --last-failed"), "2 passed");
    assert_has(&firn.refuses("run --last-failed", "INVALID_INPUT"), "passed");
}

#[test]
fn repeats_give_a_flake_rate_and_a_flaky_test_can_fail_the_run() {
    let mut firn = Firn::new();
    let mut test =
        shell("every, other", "if [ -e odd ]; then rm odd; else touch odd; echo '100% wrong'; exit 1; fi");
    configure(&firn, json!({"tests": [test]}));
    let outcome = firn.run("run --repeat 4");
    assert_has(&outcome.out, "2 of 4");
    assert_has(&outcome.out, "50%");
    outcome.refused("TEST_FAILED");

    test["retries"] = 1.into();
    configure(&firn, json!({"tests": [test]}));
    firn.ok("run");
    firn.run("run --fail-on-flaky").refused("TEST_FAILED");

    firn.set_env("GITHUB_ACTIONS", "true");
    let workspace = firn.folder().to_owned();
    firn.set_env("GITHUB_WORKSPACE", workspace);
    let printed = firn.ok("run");
    assert_has(&printed, "::warning file=firn.config.json,line=");
    assert_has(&printed, "title=every%2C other is flaky::");
    assert_has(&printed, "100%25 wrong");
}
