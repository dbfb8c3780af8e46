//! Monitors, watches and flows in the console.

use serde_json::json;

use super::{Console, is_accessible, steps};
use crate::support::project::{configure, scenarios, shell};
use crate::support::{Firn, assert_lacks};

#[test]
fn a_monitor_s_run_is_listed_and_read_like_any_other() {
    let firn = Firn::with_packs();
    let url = firn.site.page("/", "<input aria-label=Name>");
    let steps_of_test = json!([
        {"action": "fill", "locator": {"label": "Name"}, "value": "not-listed"}, {"action": "assert", "text": "Sale", "timeoutMs": 1},
    ]);
    let mut config = scenarios(&url, json!({"sale": steps_of_test}));
    config["tests"].as_array_mut().unwrap().push(shell("unit", "true"));
    configure(&firn, config);
    firn.ok("automation publish .");
    firn.refuses("automation run shop-checks", "TEST_FAILED");
    let _console = Console::open(&firn, "--root .", "");
    steps(
        &firn,
        &format!(
            "click 'text=Its runs'\nverify-text '1 passed, 1 failed'\nclick 'css=tbody a >> nth=0'\nverify-text 'Failed at step 3: assert text'
            click text=Reveal\nverify-visible img Screenshot\nclick 'css=main >> text=Requests'\nverify-visible cell {url}\nback
            click 'text=Run failed tests again'\nverify-text '1 failed, 1 left out'\nverify-text retry --exact"
        ),
    );
    let flows = steps(
        &firn,
        "click role=link[name=Flows]\nclick 'text=sale()'\nverify-text 'fill label=\"Name\"'\nverify-text 'firn flow run sale'\ntext",
    );
    assert_lacks(&flows, "not-listed");
    is_accessible(&firn);
}

#[test]
fn a_watch_has_its_changes_and_each_reading_its_evidence() {
    let firn = Firn::with_packs();
    let show = |price: &str| firn.site.page("/lamp", &format!("<p id=price>{price}</p>"));
    let (url, hook) = (show("$49"), firn.site.page("/hook", ""));
    firn.ok(&format!("watch {url} css=#price --id lamp --every 24h --below 10 --webhook {hook}"));
    show("$45");
    firn.ok("automation run lamp");
    show("sold out");
    assert_ne!(firn.run("automation run lamp").status, 0);
    let _console = Console::open(&firn, "", "watches");
    steps(&firn, "verify-text '$45'");
    is_accessible(&firn);
    steps(
        &firn,
        "click 'css=tbody a >> nth=0'\nverify-text '- $49 + $45'\nverify-count 'text=began to fail' 1",
    );
    is_accessible(&firn);
    steps(&firn, "click 'css=.changes a >> nth=0'\nverify-text 'Failed at take it as a number'\nback");
    steps(
        &firn,
        &format!(
            "click 'css=.changes a >> nth=1'\nverify-text 'read css=#price'\nclick text=Reveal\nverify-visible img Screenshot
            click 'css=main >> text=Requests'\nverify-visible cell {url}\nclick role=link[name=Runs]\nverify-text 'History (3)'"
        ),
    );
}
