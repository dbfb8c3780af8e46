use crate::support::{Display, Firn, Outcome, assert_has, eventually};

#[test]
fn a_person_points_in_the_window_and_writes_where_the_page_cannot() {
    let (mut firn, display) = (Firn::new(), Display::start());
    firn.set_env("DISPLAY", &display.name);
    let html = "<title>Cart</title><button style='position: fixed; inset: 0; width: 100%' onpointerup='document.title = `Pressed`'>Save</button>
        <script>onkeydown = () => document.title = 'Typed'; setInterval(() => globalThis.firnPick?.('{\"type\": \"cancel\"}'), 20)</script>";
    firn.ok(&format!("open --headful {}", firn.site.page("/", html)));
    // A search also fails when any window closes meanwhile, so each line is repeated until it succeeds.
    let xdotool = |words: &str| {
        let attempt = || firn.program("xdotool").args(words.split(' ')).output().unwrap();
        eventually(words, || {
            Some(attempt()).filter(|output| output.status.success()).map(|output| Outcome::from(output).ok())
        })
    };
    let picking = firn.spawn("pick");
    let list = xdotool("search --onlyvisible --name point.at.elements");
    let page = xdotool("search --onlyvisible --name ^Cart");
    xdotool(&format!("mousemove 880 500 windowfocus {page} key Escape a"));
    // The list may still be on its way to the page's side. Its title counts the picks.
    xdotool(&format!(
        "windowmove {list} 0 0 mousemove 890 505 mousemove 900 510 click --repeat 4 --delay 30 1 search --name point.at.elements..1"
    ));
    xdotool(&format!("mousemove 300 300 windowfocus {list}"));
    xdotool("type Bigger");
    xdotool("key Tab Return");
    let picked = Outcome::of(picking).ok();
    assert_has(&picked, "button \"Save\" @e1\n listener pointerup ");
    assert_has(&picked, "\n note \"Bigger\"\n picture ");
    assert_eq!(firn.eval("document.title"), "Cart");

    // A caller that hangs up leaves the page usable.
    let mut picking = firn.spawn("pick");
    xdotool("search --onlyvisible --name point.at.elements");
    picking.kill().and_then(|()| picking.wait()).unwrap();
    firn.ok("click text=Save");
    eventually("the press", || (firn.eval("document.title") == "Pressed").then_some(()));
}
