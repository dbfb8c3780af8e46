use super::{Console, is_accessible, steps};
use crate::support::task::{manifest, write_manifest, write_task};
use crate::support::{Firn, assert_has};

#[test]
fn the_page_runs_edits_and_rolls_back_and_shows_markup_as_text() {
    let firn = Firn::with_packs();
    write_task(
        &firn,
        "greet",
        "print('<img src=x onerror=alert(1)>')\n(flow.artifacts_dir / 'rows #1.csv').write_text('Lamp,49')
return {'to': inputs.get('who'), 'kept': inputs['password'] == 'not-shown', 'pass': 12, 'tokens': 512, 'session': 'abcd-1234'}",
    );
    firn.write(
        "greet/automation.toml",
        manifest("greet", "[inputs]\npassword = 'not-shown'")
            .replace("name = 'greet'", "name = '<b>Greet</b>'"),
    );
    (0..2).for_each(|_| drop(firn.ok("automation publish greet")));
    steps(&firn, &format!("open {}", firn.ok("automation ui")));
    steps(&firn, "verify-text '<b>Greet</b>'\nverify-url '#/automations'");
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=<b>Greet</b>'\nclick text=Edit\nselect label=Schedule cron\nfill 'label=Cron pattern' nonsense\nclick text=Save
        verify-text 'Cron pattern is \"nonsense\"'",
    );
    is_accessible(&firn);
    steps(
        &firn,
        "fill 'label=Cron pattern' '0 9 1 1 *'\nfill label=Inputs '{\"who\": \"Ada\", \"password\": \"[redacted]\"}'\nclick text=Save
        verify-text 'It has not run yet'",
    );
    is_accessible(&firn);
    let seen = firn.data("automation inspect greet --version 2");
    assert_eq!(
        [&seen["live_config"]["schedule_kind"], &seen["snapshot_config"]["schedule_kind"]],
        ["cron", "manual"]
    );
    steps(
        &firn,
        "click 'text=Run now'\nverify-text success\nverify-text '<img src=x onerror=alert(1)>'\nverify-text not-shown --gone
        verify-text '\"to\": \"Ada\", \"kept\": true, \"pass\": 12, \"tokens\": 512, \"session\": \"[redacted]\"'
        click 'text=Show hidden values'\nverify-text abcd-1234",
    );
    is_accessible(&firn);
    steps(
        &firn,
        "click 'role=link[name=\"rows #1.csv\"]'\nverify-text Lamp,49\nback\nclick 'text=Its task'\nclick 'text=Make version 1 live'
        verify-text 'cron \"0 9 1 1 *\"' --in css=dialog",
    );
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Make it live, and keep the schedule'\nverify-text 'Make version 2 live'\nclick text=Disable\nverify-text disabled",
    );
    assert_has(&firn.ok("automation list"), "version 1, cron \"0 9 1 1 *\" UTC, disabled");

    // The rollback has dropped the input `who`.
    for (answer, result) in [("this run's inputs", "\"Ada\""), ("its inputs now", "null")] {
        steps(
            &firn,
            &format!(
                "click 'css=tbody:has(.status) tr:last-child a'\nclick 'text=Run again as version 1'\nclick \"text=Use {answer}\"
                verify-text 'Run again' --exact\nverify-text '\"to\": {result}'\nclick 'text=Its task'"
            ),
        );
    }
    assert_has(&firn.run("automation rollback greet --version 2").err, "lacks the last one's schedule");
}

#[test]
fn an_edit_changes_only_what_was_edited_and_never_a_newer_publish() {
    let firn = Firn::new();
    write_task(&firn, "sum", "return inputs");
    write_manifest(&firn, "sum", "[inputs]\nid = 1234567890123456789\nratio = 2.0");
    firn.ok("automation publish sum");
    let _console = Console::open(&firn, "", "automation-edit?id=sum");
    let timeout = || firn.data("automation inspect sum")["live_config"]["timeout_seconds"].take();
    steps(
        &firn,
        "select label=Schedule interval\nfill 'label=Interval in seconds' 7200\nfill 'label=Timeout in seconds' -5\nclick text=Save
        verify-text 'Timeout in seconds is \"-5\"'",
    );
    assert_eq!(timeout(), 3600.0);
    steps(
        &firn,
        "fill 'label=Timeout in seconds' 90\nclick text=Save\nverify-text 'every 2h'\nclick text=Edit",
    );
    assert_eq!(firn.ok("automation run sum"), r#"{"id":1234567890123456789,"ratio":2.0}"#);
    steps(
        &firn,
        "fill label=Inputs '{\"id\": 1234567890123456788, \"ratio\": 3.0}'\nclick text=Save\nclick text=Edit\nfill 'label=Timeout in seconds' 5",
    );
    assert_eq!(firn.ok("automation run sum"), r#"{"id":1234567890123456788,"ratio":3.0}"#);

    firn.ok("automation publish sum --every 3h");
    steps(
        &firn,
        "verify-text 'since you opened this form'\nclick text=Save\nverify-text 'nothing was saved'",
    );
    assert_eq!(timeout(), 3600.0);
    steps(
        &firn,
        "click 'text=Start again from its new settings'\nverify-value 'label=Interval in seconds' 10800\nclick role=link[name=Automations]",
    );

    firn.ok("automation stop");
    steps(
        &firn,
        "verify-text 'none while the service is stopped'\nclick 'text=Start the service'\nverify-text 'service is stopped' --gone",
    );
    assert_eq!(firn.data("automation status")["running"], true);
}

#[test]
fn a_queued_run_says_what_it_waits_for_and_a_hung_one_is_stopped() {
    let firn = Firn::new();
    write_task(&firn, "hang", "import time\nprint('begun')\ntime.sleep(600)");
    firn.ok("automation publish hang");
    let _console = Console::open(&firn, "", "automation?id=hang");
    steps(
        &firn,
        "click 'text=Run now'\nverify-text begun\nclick 'text=Its task'\nclick 'text=Run now'\nverify-text 'one run at a time'",
    );
    steps(
        &firn,
        "click text=Stop\nverify-text 'it was stopped before it began'\nclick role=link[name=Automations]\nclick text=running
        click text=Stop\nverify-text interrupted --in role=status\nverify-text begun",
    );
}

#[test]
fn a_failed_task_shows_the_page_that_it_failed_on() {
    let firn = Firn::new();
    write_task(
        &firn,
        "lost",
        &format!("flow.open('{}')\nraise ValueError('no table')", firn.site.page("/", "<h1>Moved")),
    );
    firn.ok("automation publish lost");
    firn.refuses("automation run lost", "TASK_FAILED");
    let _console = Console::open(&firn, "", "runs");
    steps(
        &firn,
        "click 'css=tbody a'\nverify-text 'no table' --in css=.beside\nclick text=Reveal\nverify-visible img Screenshot",
    );
}
