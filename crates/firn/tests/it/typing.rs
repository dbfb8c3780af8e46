//! Text whose field loses the focus, or whose page opens a dialog, before all of it is in.

use serde_json::json;

use crate::support::{Firn, assert_has};

#[test]
fn keys_that_no_field_would_get_are_held_back_and_reported() {
    let firn = Firn::showing(
        "<input aria-label=Search oninput=erase.focus()><button id=erase onclick='document.title = `Erased`'>Erase</button>",
    );
    firn.ok("focus label=Search");
    assert_has(&firn.refuses("type 'a lamp' --submit", "VALUE_REJECTED"), "5 characters went nowhere");
    assert_eq!(firn.eval("document.title"), "");
    firn.ok("press Enter");
    assert_eq!(firn.eval("document.title"), "Erased");
}

#[test]
fn a_code_is_followed_through_its_boxes() {
    let boxes = format!(
        "<p oninput=event.target.nextSibling?.focus()><input id=first maxlength=1>{}</p>",
        "<input maxlength=1>".repeat(3)
    );
    let firn = Firn::showing(&boxes);
    firn.ok("focus css=#first");
    assert_has(&firn.ok("type 1234"), "they went into 4 fields");
    firn.show(&boxes);
    firn.ok("focus css=#first");
    assert_has(&firn.refuses("type 123456", "VALUE_REJECTED"), "did not take all of the text");
}

#[test]
fn a_dialog_that_keeps_a_field_from_being_filled_or_submitted_is_a_failure() {
    let page =
        "<input aria-label=City onchange=alert(`Changed`)><input aria-label=Name oninput=alert(`Typed`)>";
    let firn = Firn::showing(page);
    let fields = json!([{"ref": "label=City", "text": "Paris"}, {"ref": "label=Name", "text": "Ada"}]);
    let error = firn.run_words(&["fill-form", "--fields", &fields.to_string()]).refused("DIALOG_OPEN");
    assert_has(&error, "field 2 of 2");
    firn.show(page);
    assert_has(&firn.refuses("fill label=Name Ada --submit", "DIALOG_OPEN"), "did not press Enter");
}
