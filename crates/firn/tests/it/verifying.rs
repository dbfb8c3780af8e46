//! Every assertion can pass and can fail; every wait can end and can time out.

use crate::support::{Firn, Outcome, Response, assert_has, reference};

#[test]
fn each_assertion_passes_and_fails() {
    let firn = Firn::showing(
        "<title>My shop</title><p id=note>Saved  two <b>lamps</b><p hidden>Secret</p><button disabled>Pay</button>
        <input aria-label=Name value=Ada><input type=checkbox aria-label=News checked><button hidden>Ghost</button>
        <select aria-label=Count><option value=0>1<option value=1 selected>2</select>",
    );
    for (passes, fails) in [
        ("verify-text 'Saved two lamps'", "verify-text Secret"),
        ("verify-text 'Saved two lamps' --exact", "verify-text 'Saved two' --exact"),
        ("verify-text lamps --in css=p[id]", "verify-text Pay --in css=p[id]"),
        ("verify-visible button Pay", "verify-visible button Ghost"),
        ("verify-url /page", "verify-url /page --exact"),
        ("verify-title shop", "verify-title shop --exact"),
        ("verify-state text=Pay disabled", "verify-state text=Pay enabled"),
        ("verify-state label=News checked", "verify-state label=News unchecked"),
        ("verify-state label=Name editable", "verify-state text=Pay editable"),
        ("verify-state text=Nothing hidden", "verify-state text=Nothing visible"),
        ("verify-state label=Name visible", "verify-state label=Name hidden"),
        ("verify-value label=Name Ada", "verify-value label=Name Ad"),
        ("verify-value label=Count 2", "verify-value label=Count 1"),
    ] {
        assert_has(&firn.ok(passes), "verified ");
        firn.refuses(&format!("{fails} --timeout 0"), "ASSERTION_FAILED");
    }
    assert_has(&firn.run("verify-value label=Name Eve --timeout 0").err, "to hold \"Eve\", found \"Ada\"");
    firn.refuses("verify-text ' '", "INVALID_INPUT");
}

#[test]
fn an_element_is_hidden_with_its_frame() {
    let firn = Firn::showing("<iframe srcdoc='<button>Pay</button>'></iframe>");
    let button = reference(&firn.ok("snapshot"), "Pay");
    firn.eval("document.querySelector('iframe').style.visibility = 'hidden'");
    firn.refuses(&format!("verify-state {button} visible --timeout 0"), "ASSERTION_FAILED");
}

#[test]
fn a_wait_for_text_outlasts_a_navigation() {
    let firn = Firn::showing("<p>Loading");
    firn.site.page("/done", "<p>Done");
    firn.refuses("wait --text Done 200ms", "TIMEOUT");
    firn.refuses("wait --text Loading --gone 200ms", "TIMEOUT");
    firn.eval("void setTimeout(() => (location = '/done'), 300)");
    firn.ok("wait --text Done");
    firn.ok("wait --text Loading --gone");
    assert_eq!(firn.ok("wait 10ms"), "waited 10ms");
}

#[test]
fn wait_network_names_an_open_request_and_ends_with_it() {
    let firn = Firn::showing("<p>Hi");
    let site = firn.site.clone();
    firn.site.route("/slow", move |_| {
        site.await_request("/release");
        Response::html(200, "done")
    });
    firn.eval("void fetch('/slow').then((reply) => reply.text()).then((text) => (window.got = text))");
    assert_has(&firn.refuses("wait-network --timeout 1s", "TIMEOUT"), "/slow is still open");
    let waiting = firn.spawn("wait-network");
    firn.ok(&format!("open {} --agent other", firn.site.url("/release")));
    Outcome::of(waiting).ok();
    assert_eq!(firn.eval("got"), "done");
}

#[test]
fn the_network_is_busy_while_a_body_is_due_but_not_for_one_that_nobody_reads() {
    let firn = Firn::showing("");
    let bytes = |length| Response::new(200, "application/octet-stream", vec![0; length]);
    firn.site.serve("/small", bytes(100));
    firn.site.serve("/large", bytes(20_000_000));
    firn.site.serve("/half", bytes(5000).stalling());
    firn.eval("Promise.all(['/small', '/large'].map((path) => fetch(path))).then((all) => (window.unread = all).length)");
    firn.ok("wait-network --timeout 20");
    firn.eval("fetch('/half').then((response) => response.body.getReader().read()).then(() => 0)");
    assert_has(&firn.refuses("wait-network --timeout 1", "TIMEOUT"), "/half is still open");
}
