use serde_json::json;

use super::{Console, is_accessible, steps};
use crate::support::project::{column, configure, evidence, scenarios, shell};
use crate::support::{Firn, assert_has, assert_lacks};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
fn a_project_is_registered_run_read_and_forgotten() {
    let firn = Firn::with_packs();
    let url = firn.site.page("/", "<h1>Shop</h1>");
    let mut config =
        scenarios(&url, json!({"looks": [{"action": "assert", "screenshot": "home.png", "timeoutMs": 1}]}));
    config["tests"].as_array_mut().unwrap().extend([shell(MARKUP, "seq 250"), shell("left out", "false")]);
    configure(&firn, config.clone());
    firn.ok("run --update-baselines --test looks");
    firn.site.page("/", "<h1>Shop, changed</h1>");
    // There is no display, so a run that obeyed this would be refused.
    config["browser"] = json!({"headful": true, "profile": {"name": "other"}});
    configure(&firn, config);

    let console = Console::start(&firn, "");
    steps(
        &firn,
        &format!(
            "open {}\nverify-text 'No project is registered'\nfill label=Folder /nowhere --submit\nverify-text 'is not a folder'",
            console.link
        ),
    );
    steps(
        &firn,
        &format!("fill label=Folder '{}' --submit\nverify-visible link Shop", firn.folder().display()),
    );
    assert_lacks(&steps(&firn, "info"), console.link.split('#').nth(1).unwrap());
    is_accessible(&firn);
    steps(&firn, "click 'text=New run'\nuncheck 'label=left out command'");
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Start run'\nverify-text Diagnostics\nverify-count text=Stop 0\nverify-count 'css=main img' 0",
    );
    let (folder, report) = evidence(&firn);
    assert_eq!(
        (column(&report["tests"], "status"), &report["profile"]["name"]),
        (vec!["failed", "passed"], &json!("general"))
    );

    steps(
        &firn,
        "click 'role=button[name=\"Reveal baseline\"]'\nclick 'role=button[name=\"Reveal difference\"]'\nverify-count 'css=main img' 2",
    );
    assert_has(
        &steps(
            &firn,
            "eval 'Promise.all([...document.querySelectorAll(\"main img\")].map(async (one) => (await one.decode(), one.naturalWidth)))'",
        ),
        "[1280,1280]",
    );
    assert_has(&steps(&firn, "click 'css=#files summary'\ndownload 'text=Save report.html'"), "report.html");
    is_accessible(&firn);
    steps(&firn, &format!("click text=Requests\nverify-visible cell {url}"));
    is_accessible(&firn);
    steps(
        &firn,
        &format!(
            "back\nclick 'text={MARKUP}'\nclick 'css=#test-1 a'\nverify-text '99 100'\nclick text=Last\nverify-text '249 250'\nclick role=link[name=Runs]"
        ),
    );
    steps(&firn, "verify-visible img 'Oldest first: passed, failed'");
    is_accessible(&firn);

    firn.write(folder.join("summary.md").to_str().unwrap(), "All passed.");
    steps(
        &firn,
        "verify-text altered\nclick 'css=tbody tr:first-child a'\nverify-text 'summary.md is changed'\nverify-text altered --in role=status",
    );
    firn.write("firn.config.json", "{");
    steps(&firn, "click role=link[name=Runs]\nverify-text 'firn.config.json:1'\nverify-text 'Runs of Shop'");
    steps(
        &firn,
        "click role=link[name=Projects]\nclick text=Forget\nverify-text 'No project is registered'\nreload\nverify-text 'Not logged in'",
    );
    assert!(folder.join("run.json").exists());
}

#[test]
fn each_risk_gets_its_own_question_and_an_active_run_can_be_stopped() {
    let firn = Firn::with_packs();
    let mut config = scenarios(
        &firn.site.page("/", ""),
        json!({"waits": [{"action": "assert", "text": "Never", "timeoutMs": 600_000}]}),
    );
    (config["tests"][0]["externalWrite"], config["policy"]) =
        (true.into(), json!({"externalWrites": "confirm"}));
    configure(&firn, config);
    let console = Console::start(&firn, "--root .");
    let start = "select label=Profile 'isolated (empty, for this run)'\nclick 'text=Start run'\nverify-text 'use an isolated profile'";
    steps(&firn, &format!("open {}\n{start}", console.link));
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Yes, go ahead'\nverify-text 'make real external writes'\npress Enter\nverify-text CONFIRMATION_DECLINED",
    );
    assert!(firn.site.requests().is_empty());

    steps(
        &firn,
        &format!("back\n{start}\nclick 'text=Yes, go ahead'\nverify-text 'make real external writes'"),
    );
    // The second half of a double click, however late it comes.
    let second_click = "(yes) => { yes.disabled = false; for (const type of ['pointerdown', 'click']) yes.dispatchEvent(new PointerEvent(type, {detail: 2})) }";
    steps(
        &firn,
        &format!(
            "eval-on 'text=Yes, go ahead' \"{second_click}\"\nverify-text 'make real external writes'\nclick 'text=Yes, go ahead'"
        ),
    );
    steps(
        &firn,
        "verify-text 'step 2: assert'\nclick text=Stop\nverify-text cancelled --in role=status\nverify-count text=Stop 0",
    );
    assert_eq!(column(&evidence(&firn).1["confirmations"], "place"), ["console", "console"]);

    firn.ok("batch 'open about:blank' close-tab");
    let reset = "click 'role=button[name=\"Reset general\"]'\nverify-text 'would be deleted'";
    steps(
        &firn,
        &format!(
            "click role=link[name=Profiles]\n{reset}\npress Escape\nverify-text 'would be deleted' --gone"
        ),
    );
    assert_has(&firn.ok("profile list"), "general");
    is_accessible(&firn);
    steps(
        &firn,
        &format!("{reset}\nclick 'text=Yes, go ahead'\nverify-count 'role=button[name=\"Reset general\"]' 0"),
    );
    assert_lacks(&firn.ok("profile list"), "general");
    steps(&firn, "click role=link[name=Doctor]\nverify-text available --exact");
    is_accessible(&firn);
}
