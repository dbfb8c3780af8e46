//! Many commands in one call.

use crate::support::{Firn, assert_has};

const FORM: &str = "<input aria-label=Name><input type=color aria-label=Ink>";

#[test]
fn steps_come_as_arguments_lines_or_json() {
    let firn = Firn::showing(FORM);
    let expected = "filled textbox \"Name\"\n\"Zoë #1\"";
    let lines = "# a comment\nfirn fill label=Name 'Zoë #1'\n\neval-on label=Name el.value\n";
    assert_eq!(firn.ok("batch \"fill label=Name 'Zoë #1'\" 'eval-on label=Name el.value'"), expected);
    for input in [
        lines.into(),
        format!("\u{feff}{}", lines.replace('\n', "\r\n")).into_bytes(),
        format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        r#"[["fill", "label=Name", "Zoë #1"], {"command": "eval-on", "args": {"target": "label=Name", "code": "el.value"}}]"#.into(),
    ] {
        firn.ok("fill label=Name ''");
        assert_eq!(firn.run_with_input("batch", &input).ok(), expected);
    }
    assert_eq!(
        firn.data("batch 'fill label=Ink #3366ff' 'eval-on label=Ink el.value'")["results"][1]["result"],
        "#3366ff"
    );
}

#[test]
fn it_stops_at_the_first_failure_and_shows_what_was_done() {
    let firn = Firn::showing(FORM);
    let outcome =
        firn.run("batch 'fill label=Name Ada' 'click text=Missing --timeout 0' 'fill label=Name Eve'");
    assert_eq!(outcome.out, "filled textbox \"Name\"");
    assert_has(&outcome.refused("ELEMENT_NOT_FOUND"), "step 2 of 3 (click)");
    firn.ok("verify-value label=Name Ada");
}

#[test]
fn nothing_runs_if_a_step_is_malformed_or_there_are_too_many() {
    let firn = Firn::showing(FORM);
    for (rest, cause) in [
        ("clik @e1".to_owned(), "line 2"),
        ("fill @e1 'open".into(), "quote is not closed"),
        ("stop".into(), "only page commands"),
        ("info\n".repeat(1000), "1001 steps"),
        (" ".repeat(9 << 20), "larger than 8 MB"),
    ] {
        let outcome = firn.run_with_input("batch", format!("fill label=Name Ada\n{rest}").as_bytes());
        assert_has(&outcome.refused("INVALID_INPUT"), cause);
    }
    firn.ok("verify-value label=Name ''");
}
