//! `alert`, `confirm`, `prompt` and `beforeunload`.

use crate::support::{Firn, assert_has};

#[test]
fn an_alert_on_load_is_named_and_blocks_until_answered() {
    let firn = Firn::new();
    assert_has(&firn.show("<script>alert('Hello')</script><p>After"), "dialog alert \"Hello\" is open");
    assert_has(&firn.refuses("snapshot", "DIALOG_OPEN"), "alert \"Hello\"");
    assert_has(&firn.ok("dialog accept"), "accepted dialog alert");
    assert_eq!(firn.ok("text"), "After");
    firn.refuses("dialog accept", "NO_DIALOG");
}

#[test]
fn a_confirm_from_a_timer_ends_the_command_that_waits() {
    let firn = Firn::showing("<p>Before");
    firn.eval("void setTimeout(() => (document.body.textContent = confirm('Sure?')), 500)");
    assert_has(&firn.refuses("wait --text never 600s", "DIALOG_OPEN"), "confirm \"Sure?\"");
    firn.ok("dialog dismiss");
    assert_eq!(firn.ok("text"), "false");
}

#[test]
fn beforeunload_is_named_and_either_answer_holds() {
    let firn = Firn::new();
    let next = firn.site.page("/next", "<p>Next");
    firn.show("<input aria-label=Note><a href=/next>Leave</a><script>onbeforeunload = (e) => e.preventDefault()</script>");
    assert_has(&firn.ok("click text=Leave"), "dialog beforeunload is open");
    firn.ok("dialog dismiss");
    firn.ok("verify-url /page");
    assert_has(&firn.refuses(&format!("open {next}"), "DIALOG_OPEN"), "beforeunload");
    firn.ok("dialog accept");
    firn.ok("verify-text Next");
}

#[test]
fn a_standing_answer_serves_until_it_is_removed() {
    let firn =
        Firn::showing("<button onclick='out.value = prompt(`Name?`)'>Ask</button><output id=out></output>");
    firn.ok("dialog-setup --text Ada");
    let outcome = firn.run("click text=Ask");
    assert_has(&outcome.err, "accepted dialog prompt \"Name?\"");
    assert_has(&outcome.ok(), "\"Ada\"");
    firn.ok("dialog-remove");
    assert_has(&firn.ok("click text=Ask"), "dialog prompt \"Name?\" is open");
    assert_has(&firn.ok("tabs"), "[dialog]");
    assert_has(&firn.ok("dialog accept Grace"), "\"Grace\"");
}

#[test]
fn a_standing_answer_that_keeps_the_page_is_named_as_the_cause() {
    let firn = Firn::showing(
        "<input aria-label=Note><script>onbeforeunload = (event) => event.preventDefault()</script>",
    );
    firn.ok("batch 'click label=Note' 'dialog-setup --action dismiss'");
    assert_has(&firn.refuses("reload", "NAVIGATION_FAILED"), "standing answer");
    firn.ok("fill label=Note Kept");
}
