//! Which box `scroll` moves.

use serde_json::json;

use crate::support::{Firn, assert_has};

const TALL: &str = "<div style='height: 5000px'>Content</div>";

#[test]
fn a_dialog_scrolls_and_the_page_behind_it_does_not() {
    let firn = Firn::showing(&format!(
        "{TALL}<dialog id=terms style='height: 300px'>{TALL}</dialog><script>terms.showModal()</script>"
    ));
    firn.ok("scroll");
    assert_eq!(firn.eval("[scrollY, terms.scrollTop]"), json!([0, 700]));
}

#[test]
fn the_main_panel_goes_on_where_the_page_ends() {
    let firn = Firn::showing(&format!(
        "<!doctype html><body style='margin: 0'><header style='height: 60px'></header><main id=panel style='height: 100vh; overflow: auto'>{TALL}</main>"
    ));
    firn.ok("batch scroll scroll");
    assert_eq!(firn.eval("[scrollY, panel.scrollTop]"), json!([60, 700]));
}

#[test]
fn a_frame_scrolls_if_it_can_and_else_the_page_around_it() {
    let firn = Firn::new();
    firn.site.page("/long", TALL);
    let long = firn.site.away("/long");
    firn.show(&format!("<!doctype html><body style='margin: 0'><iframe src={long} style='display: block; border: 0; width: 100%; height: 100vh'></iframe>"));
    assert_has(&firn.ok("scroll"), "scrolled to y=700");

    firn.show(&format!("<iframe id=long src={long}></iframe><iframe id=short srcdoc=Short></iframe>{TALL}"));
    assert_has(&firn.ok("scroll --in css=#long"), "scrolled to y=700");
    assert_eq!(firn.eval("scrollY"), 0);
    firn.ok("scroll --in css=#short");
    assert_eq!(firn.eval("scrollY"), 700);
}

#[test]
fn a_list_that_only_hears_the_wheel_is_given_one() {
    let firn = Firn::showing(&format!(
        "<div id=list style='height: 200px; overflow: hidden' onwheel='event.preventDefault(); this.scrollTop += event.deltaY'>{TALL}</div>{TALL}"
    ));
    assert_has(&firn.ok("scroll --in css=#list --dy 300"), "turned the wheel");
    assert_eq!(firn.eval("[scrollY, list.scrollTop]"), json!([0, 300]));
}
