use crate::support::{Display, Firn, Outcome, assert_has, eventually};

#[test]
fn a_person_points_in_the_window_and_writes_where_the_page_cannot() {
    let (mut firn, display) = (Firn::new(), Display::start());
    firn.set_env("DISPLAY", &display.name);
    let html = "<title>Cart</title><button style='position: fixed; inset: 0; width: 100%' onpointerup='document.title = `Pressed`'>Save</button>
        <script>onkeydown = () => document.title = 'Typed'; setInterval(() => globalThis.firnPick?.('{\"type\": \"cancel\"}'), 20)</script>";
    firn.ok(&format!("open --headful {}", firn.site.page("/", html)));
    let attempt = |words: &str| {
        firn.program("timeout").args(["60", "xdotool"]).args(words.split(' ')).output().unwrap()
    };
    let xdotool = |words: &str| Outcome::from(attempt(words)).ok();
    let picking = firn.spawn("pick");
    let list = xdotool("search --sync --onlyvisible --name point.at.elements");
    let page = xdotool("search --sync --onlyvisible --name ^Cart");
    xdotool(&format!("mousemove --sync 880 500 windowfocus {page} key Escape a"));
    // The list may still be on its way to the page's side. Its title counts the picks.
    let point = format!(
        "windowmove {list} 0 0 mousemove 890 505 mousemove 900 510 click --repeat 4 --delay 30 1 search --name point.at.elements..1"
    );
    eventually("the pick", || attempt(&point).status.success().then_some(()));
    xdotool(&format!("mousemove --sync 300 300 windowfocus --sync {list}"));
    xdotool("type Bigger");
    xdotool("key Tab Return");
    let picked = Outcome::of(picking).ok();
    assert_has(&picked, "button \"Save\" @e1\n listener pointerup ");
    assert_has(&picked, "\n note \"Bigger\"\n picture ");
    assert_eq!(firn.eval("document.title"), "Cart");

    // A caller that hangs up leaves the page usable.
    let mut picking = firn.spawn("pick");
    xdotool("search --sync --onlyvisible --name point.at.elements");
    picking.kill().and_then(|()| picking.wait()).unwrap();
    firn.ok("click text=Save");
    eventually("the press", || (firn.eval("document.title") == "Pressed").then_some(()));
}
