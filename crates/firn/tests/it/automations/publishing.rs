use serde_json::json;

use super::runs;
#[cfg(unix)]
use crate::support::await_exit;
use crate::support::project::{column, configure};
use crate::support::task::{write_manifest, write_task};
use crate::support::{Firn, assert_has, assert_lacks, system};

#[test]
fn a_version_is_a_copy_that_outlasts_its_source_and_a_bad_one_changes_nothing() {
    let firn = Firn::new();
    write_task(&firn, "count", "from parts import words\nreturn {'said': words.WORD, **inputs}");
    firn.write("count/parts/words.py", "WORD = 'one'");
    firn.write("count/.env", "KEY=1");
    let first = firn.data("automation publish count")["published"].take();
    assert_eq!((&first["version"], &first["manifest_source"]), (&json!(1), &json!("generated_defaults")));
    let snapshot = std::path::Path::new(first["snapshot_dir"].as_str().unwrap());
    assert!(!snapshot.join(".env").exists());

    firn.write("count/parts/words.py", "WORD = 'two'");
    assert_eq!(firn.ok("automation run count"), r#"{"said":"one"}"#);
    write_manifest(
        &firn,
        "count",
        "[inputs]\nn = 2\n[schedule]\nmode = 'weekly'\nweekday = 'Monday'\nhour = 9\nminute = 5\ntimezone = 'Asia/Tokyo'",
    );
    let said = firn.ok("automation publish count");
    assert_has(&said, "published count version 2, monday 09:05 Asia/Tokyo, next ");
    assert_has(&said, "T00:05:00Z, last run success\nmanifest_source task_dir");

    firn.refuses("automation publish count --cron '61 * * * *'", "INVALID_INPUT");
    firn.write("count/task.py", "import missing");
    assert_has(
        &firn.refuses("automation publish count", "CONFIG_INVALID"),
        &format!("{}:1: ", firn.folder().join("count").join("task.py").display()),
    );
    std::fs::remove_dir_all(firn.folder().join("count")).unwrap();
    assert_eq!(firn.ok("automation run count --set m=3"), r#"{"said":"two","n":2,"m":"3"}"#);
    let seen = firn.data("automation inspect count --version 1");
    assert_eq!(
        json!([
            seen["snapshot_config"]["schedule_kind"],
            seen["live_config"]["schedule_kind"],
            seen["latest_run"]["version"],
            seen["summary"]["available_versions"]
        ]),
        json!(["manual", "weekly", 2, [2, 1]])
    );

    firn.ok("automation export count --output copy/automation.toml");
    assert_has(&firn.ok("automation rollback count"), "version 1, manual");
    assert_eq!(firn.ok("automation run count"), r#"{"said":"one"}"#);
    firn.refuses("automation rollback count", "INVALID_INPUT");
    std::fs::remove_file(snapshot.join("parts/words.py")).unwrap();
    firn.refuses("automation run count", "EVIDENCE_ALTERED");
    assert_has(
        &firn.ok("automation import copy/automation.toml"),
        "imported, monday 09:05 Asia/Tokyo, disabled",
    );
    assert_has(&firn.ok("automation enable count"), "next ");

    firn.ok("automation remove count");
    assert_eq!(firn.home.join("automations").read_dir().unwrap().count(), 0);
    firn.refuses("automation runs count", "AUTOMATION_NOT_FOUND");
}

#[test]
fn hooks_surround_each_attempt_and_a_failure_is_tried_again() {
    let mut firn = Firn::new();
    let trail = firn.write("trail", "");
    firn.set_env("TRAIL", &trail);
    write_task(
        &firn,
        "shy",
        "import os\nprint('Authorization: Bearer abcdefghijklmnop0123', 'stored-value', sep='\\n')\nassert 'failure' in open(os.environ['TRAIL']).read()\nreturn {'ok': True}",
    );
    let (note, failing) = if cfg!(windows) {
        ("'>>\"%TRAIL%\" echo %BROWSER_CLI_AUTOMATION_ID% %FIRN_AUTOMATION_STATUS%'", "echo no mail& exit 3")
    } else {
        ("'echo $BROWSER_CLI_AUTOMATION_ID $FIRN_AUTOMATION_STATUS >> $TRAIL'", "echo no mail; exit 3")
    };
    let rest = format!(
        "[outputs]\nresult_json_path = 'artifacts/last.json'\n[runtime]\nretry_attempts = 2\n[hooks]\nbefore_run = {note}\nafter_failure = ['false', {note}]\nafter_success = "
    );
    write_manifest(&firn, "shy", &format!("{rest}{note}"));
    firn.store_secret("KEY", "https://a.test", "stored-value");
    firn.ok("automation publish shy");
    assert_eq!(firn.ok("automation run shy"), r#"{"ok":true}"#);
    assert_eq!(
        firn.read(&trail),
        "shy running\nshy failure\nshy running\nshy success\n".replace('\n', system::LINE_END)
    );
    let all = json!(runs(&firn, "shy"));
    assert_eq!(
        (column(&all, "status"), column(&all, "trigger_type")),
        (vec!["failed", "success"], vec!["manual", "retry"])
    );
    assert_has(&firn.read("home/automations/shy/last.json"), "true");
    let log = firn.ok(&format!("automation logs {}", &column(&all, "run_id")[0][..12]));
    assert!(
        log.contains("AssertionError") && log.contains("Bearer [redacted]") && !log.contains("stored-value"),
        "{log}"
    );

    write_manifest(&firn, "shy", &format!("{rest}'{failing}'").replace("= 2", "= 0"));
    firn.ok("automation publish shy");
    assert_has(
        &firn.refuses("automation run shy", "TASK_FAILED"),
        &format!(
            "the after_success hook \"{failing}\" ended with {}; its last output was \"no mail\"",
            system::exit_status(3)
        ),
    );
}

#[cfg(unix)] // Its hook is written for sh.
#[test]
fn the_timeout_is_for_the_whole_run_and_ends_its_processes() {
    let firn = Firn::new();
    write_task(&firn, "slow", "return {}");
    let hook = format!("{} sleep 600 & echo $! > {}/pid; wait", system::SETSID, firn.folder().display());
    write_manifest(
        &firn,
        "slow",
        &format!("[hooks]\nbefore_run = '{hook}'\n[runtime]\ntimeout_seconds = 2\nretry_attempts = 1"),
    );
    firn.ok("automation publish slow");
    firn.refuses("automation run slow", "RUN_TIMED_OUT");
    await_exit(firn.read("pid").trim().parse().unwrap());
    assert_eq!(runs(&firn, "slow").len(), 1);
}

#[test]
fn a_monitor_runs_the_published_config_in_the_project() {
    let firn = Firn::new();
    let url = firn.site.page("/", "<h1>Open</h1>");
    firn.write("check.sh", "true");
    let tests = |text| json!({"tests": [{"name": "script", "type": "command", "command": ["sh", "check.sh"]}, {"name": "home", "type": "page", "url": url, "text": text}]});
    configure(&firn, tests("Open"));
    firn.refuses("automation publish . --test hom", "INVALID_INPUT");
    assert_has(&firn.ok("automation publish . --every 12h"), "published shop-checks version 1, every 12h");
    configure(&firn, tests("Closed"));
    let result = firn.data("automation run shop-checks")["result"].take();
    assert_eq!(column(&result["tests"], "status"), ["passed", "passed"]);
    firn.ok(&format!("inspect --run {}", result["evidence"].as_str().unwrap()));
    firn.write("check.sh", "false");
    let failure = firn.refuses("automation run shop-checks", "TEST_FAILED");
    assert_has(&failure, "script");
    assert_has(&failure, "the config has changed since this version");
    configure(&firn, tests("Open"));
    assert_lacks(&firn.refuses("automation run shop-checks", "TEST_FAILED"), "has changed");
    assert_has(
        &firn.run("automation publish .").err,
        "this version lacks the last one's schedule: every 12h",
    );
}

#[test]
fn a_second_checkout_does_not_replace_the_first_one_s_monitor_unasked() {
    let firn = Firn::new();
    let config = r#"{"version": 2, "project": {"name": "Shop"}, "tests": [{"name": "unit", "type": "command", "runner": "sh", "command": "true"}]}"#;
    ["one", "two"].iter().for_each(|folder| drop(firn.write(&format!("{folder}/firn.config.json"), config)));
    (0..2).for_each(|_| drop(firn.ok("automation publish one")));
    assert_has(&firn.refuses("automation publish two", "FILE_EXISTS"), "--id shop-checks to replace");
    assert_has(&firn.ok("automation publish two --id shop-checks"), "version 3");
}
