//! What any web app is expected to do.

use serde_json::json;

use super::{Console, evaluate, is_accessible, steps};
use crate::support::Firn;
use crate::support::project::{configure, evidence, shell};
#[cfg(unix)]
use crate::support::{assert_has, assert_lacks, task::write_task};

#[test]
fn a_view_outlasts_a_reload_a_second_tab_and_the_loss_of_its_login() {
    let firn = Firn::with_packs();
    configure(&firn, json!({"tests": [shell("unit", "true")]}));
    firn.ok("run");
    let console = Console::open(&firn, "--root .", "projects");
    steps(&firn, "click text=passed\nverify-text '1 passed'\nreload\nverify-text '1 passed'");
    let address = evaluate(&firn, "location.href");
    steps(
        &firn,
        &format!(
            "new-tab {address}\nverify-text '1 passed'\neval localStorage.clear()\nreload\nverify-text 'Not logged in'"
        ),
    );
    is_accessible(&firn);
    steps(&firn, &format!("new-tab {}\nverify-text 'This link has been used'", console.link));

    let again = firn.ok("ui --no-open");
    assert_eq!(again.split('#').next(), console.link.split('#').next());
    steps(
        &firn,
        &format!("open {again}\nverify-text 'Register a project'\nswitch-tab t2\nverify-text '1 passed'"),
    );
}

#[test]
fn an_update_leaves_a_press_a_selection_a_fold_and_the_scroll_position_alone() {
    let firn = Firn::new();
    let gated = |name: &str| shell(name, &format!("until [ -f {name} ]; do sleep 0.05; done"));
    let tests = Vec::from_iter(
        [shell("early", "true"), gated("one"), gated("two"), gated("last")]
            .into_iter()
            .chain((0..30).map(|at| shell(&format!("later {at}"), "true"))),
    );
    configure(&firn, json!({"tests": tests}));
    let _console = Console::open(&firn, "--root .", "");
    steps(&firn, "click 'text=Start run'\nverify-text '1 passed'\nclick text=early");
    evaluate(
        &firn,
        "getSelection().selectAllChildren(document.querySelector('.test:nth-of-type(2) strong')), scrollTo(0, 150)",
    );
    firn.write("one", "");
    steps(&firn, "verify-text '2 passed'");
    assert_eq!(
        evaluate(&firn, "[String(getSelection()), scrollY, document.querySelector('details').open]"),
        r#"["one",150,true]"#
    );

    steps(&firn, "hover text=Stop\nmouse-down");
    firn.write("two", "");
    steps(&firn, "verify-text '3 passed'\nmouse-up\nverify-text cancelled --in role=status");
    assert_eq!(evidence(&firn).1["status"], "cancelled");
    steps(
        &firn,
        "click 'css=details[open] a'\nverify-text 'It is empty'\nback\nverify-count 'css=details[open]' 1",
    );
}

#[cfg(unix)] // Windows does not take the home folder from a variable.
#[test]
fn a_double_click_acts_once_and_forgetting_can_be_undone() {
    let firn = Firn::at_home();
    for name in ["a", "b"] {
        firn.write(
            &format!("{name}/firn.config.json"),
            json!({"version": 2, "project": {"name": name}, "tests": []}).to_string(),
        );
    }
    write_task(&firn, "greet", "return {}");
    firn.ok("automation publish greet");
    firn.show("<title>Gate</title>");
    let _console = Console::open(&firn, "", "");
    steps(
        &firn,
        "fill label=Folder '~/a' --submit\nverify-visible link a\nfill label=Folder '~/b'\nfill 'label=Config file' typo.json --submit
        verify-text 'typo.json, which is no file'\nverify-attribute 'label=Config file' aria-invalid true\nverify-state 'label=Config file' focused
        fill 'label=Config file' '' --submit\nverify-visible link b",
    );
    let before = firn.data("project list")["projects"].take();
    // The second half comes only once the page shows what the first has done, as it may on a fast machine.
    let twice = |target: &str, effect: &str| {
        steps(&firn, &format!("click '{target}'\n{effect}"));
        evaluate(
            &firn,
            "[...document.querySelectorAll(':hover')].pop().dispatchEvent(new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true}))",
        );
        assert_eq!(evaluate(&firn, "document.querySelectorAll('.busy').length"), "0");
    };
    twice("role=button[name=\"Forget a\"]", "verify-text Forgotten");
    assert_eq!(firn.data("project list")["projects"], json!([before[1]]));
    steps(&firn, "click text=Undo\nverify-visible link a\nclick role=link[name=Automations]");
    assert_eq!(firn.data("project list")["projects"][1], before[0]);

    steps(&firn, "double-click 'text=Run now'\nverify-text success");
    twice("text=Disable", "verify-text disabled");
    assert_has(&firn.ok("automation list"), "disabled");
    assert_eq!(firn.ok("automation runs greet").lines().count(), 1);
    steps(&firn, "click role=link[name=Live]\nclick text=Gate");
    twice("text=Take over", "verify-text 'Hand back'");
    assert_has(&firn.ok("tabs"), "[taken-over]");
}

#[cfg(unix)] // It freezes the console by a signal.
#[test]
fn a_lost_connection_is_told_and_made_again() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("unit", "true")]}));
    let console = Console::open(&firn, "--root .", "projects");
    crate::support::signal("STOP", console.process.id());
    let told = firn.run("verify-text 'does not answer' --profile person --agent person --timeout 30");
    crate::support::signal("CONT", console.process.id());
    told.ok();
    firn.ok("run");
    assert_lacks(&steps(&firn, "verify-text passed\ntext"), "does not answer");
}
