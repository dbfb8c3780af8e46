use serde_json::{Value, json};

use crate::support::project::{configure, page, scenarios};
use crate::support::{Firn, assert_has};

const PAGE: &str = r#"<button onclick="out.append('Draft')">Save draft</button><button onclick="out.append('Saved')">Save changes</button><p id=out>Ready"#;

fn click(name: &str) -> Value {
    json!({"action": "click", "locator": {"role": "button", "name": name}, "timeoutMs": 300})
}

fn sees(text: &str) -> Value {
    json!({"action": "assert", "text": text, "timeoutMs": 300})
}

#[test]
fn the_one_candidate_that_passes_is_shown_and_written_only_on_request() {
    let firn = Firn::new();
    configure(&firn, json!({"include": ["checks/*.json"]}));
    let steps = json!([{"action": "navigate", "url": firn.site.page("/", PAGE)}, click("Save it"), click("Save it"), sees("SavedSaved")]);
    let written = format!("\u{feff}// Orders\r\n{:#}", json!({"tests": [page("save", steps)]}))
        .replace(",\n", ", // Why\r\n");
    firn.write("checks/save.json", &written);

    let shown = firn.ok("repair --test save");
    assert_has(&shown, "--- checks/save.json\n");
    assert_eq!(shown.matches(r#"+            "name": "Save changes""#).count(), 2, "{shown}");
    assert_eq!(firn.read("checks/save.json"), written);
    assert!(!firn.folder().join(".firn/runs").exists());
    firn.refuses("run", "TEST_FAILED");
    assert_eq!(firn.read("checks/save.json"), written);

    assert_eq!(firn.data("repair --test save --write")["written"], true);
    assert_eq!(firn.read("checks/save.json"), written.replace("Save it", "Save changes"));
    firn.ok("run");
}

#[test]
fn nothing_is_repaired_that_the_test_cannot_prove_or_that_writes_outside() {
    let firn = Firn::new();
    let lost_assertion =
        json!({"action": "assert", "locator": {"role": "button", "name": "Save it"}, "timeoutMs": 300});
    let mut config = scenarios(
        &firn.site.page("/", PAGE),
        json!({
            "writes": [click("Save it"), sees("Saved")], "weak": [click("Save it"), sees("Ready")],
            "either": [click("Save it"), {"action": "assert", "locator": {"css": "#out"}, "matches": "Ready.", "timeoutMs": 300}], "bare": [click("Save it")],
            "assertion": [lost_assertion], "broken": [click("Save it"), sees("Thanks")],
        }),
    );
    (config["tests"][0]["externalWrite"], config["policy"]) =
        (true.into(), json!({"externalWrites": "confirm"}));
    configure(&firn, config);
    let before = firn.read("firn.config.json");
    assert_has(&firn.refuses("repair --test writes --write", "CONFIRMATION_REQUIRED"), "nothing was tried");
    assert!(firn.site.requests().is_empty());
    for (test, cause) in [
        ("weak", "also passes without step 2"),
        ("either", "cannot tell which is meant"),
        ("bare", "no assertion follows"),
        ("assertion", "those are never changed"),
        ("broken", "fails with each candidate"),
    ] {
        assert_has(&firn.refuses(&format!("repair --test {test} --write"), "TEST_FAILED"), cause);
    }
    assert_eq!(firn.read("firn.config.json"), before);
}

#[test]
fn a_shared_step_is_not_repaired_at_another_test_s_cost() {
    let firn = Firn::new();
    let test = |name: &str, html: &str| {
        let opening = json!({"action": "navigate", "url": firn.site.page(&format!("/{name}"), html)});
        page(name, json!([opening, {"action": "use", "scenario": "save"}]))
    };
    let with = |other: Value| json!({"scenarios": {"save": {"steps": [click("Save it"), sees("Saved")]}}, "tests": [test("new", PAGE), other]});
    configure(&firn, with(test("old", &PAGE.replace("Save changes", "Save it"))));
    assert_has(&firn.refuses("repair --test new --write", "TEST_FAILED"), "\"old\" has the same step");
    configure(&firn, with(test("twin", PAGE)));
    assert_has(&firn.ok("repair --test new --write"), "the change is also part of \"twin\"");
    firn.ok("run");
}
