use super::{is_accessible, steps};
use crate::support::task::{manifest, write_task};
use crate::support::{Firn, assert_has};

#[test]
fn the_page_runs_edits_and_rolls_back_and_shows_markup_as_text() {
    let firn = Firn::with_packs();
    write_task(
        &firn,
        "greet",
        "print('<img src=x onerror=alert(1)>')\nreturn {'to': inputs.get('who'), 'kept': inputs['password'] == 'not-shown'}",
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
        "click 'text=<b>Greet</b>'\nclick text=Edit\nselect label=Schedule cron\nfill 'label=Cron pattern' nonsense\nclick text=Save\nverify-text 'Schedule.cron is'",
    );
    is_accessible(&firn);
    steps(
        &firn,
        "fill 'label=Cron pattern' '0 9 1 1 *'\nfill 'label=Inputs, as JSON' '{\"who\": \"Ada\", \"password\": \"[redacted]\"}'\nclick text=Save\nclick 'text=Run now'\nverify-text success",
    );
    is_accessible(&firn);
    let seen = firn.data("automation inspect greet --version 2");
    assert_eq!(
        [&seen["live_config"]["schedule_kind"], &seen["snapshot_config"]["schedule_kind"]],
        ["cron", "manual"]
    );
    steps(
        &firn,
        "click 'css=td a'\nverify-text '<img src=x onerror=alert(1)>'\nverify-text '\"to\": \"Ada\"'\nverify-text '\"kept\": true'\nverify-text not-shown --gone\nclick text=Retry\nverify-text retry --exact\nclick role=link[name=greet]",
    );
    steps(
        &firn,
        "click 'text=Make version 1 live'\nverify-text 'Make version 2 live'\nclick text=Disable\nverify-text disabled",
    );
    assert_has(&firn.ok("automation list"), "version 1, manual, disabled");
}
