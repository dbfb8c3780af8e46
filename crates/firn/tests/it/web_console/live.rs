use super::{Console, is_accessible, steps};
use crate::support::{Firn, Outcome, assert_has, assert_lacks, eventually};

/// Logs the real presses that it gets, and keeps sending false ones.
const SPY: &str = "<script>for (const type of ['pointerdown', 'mousedown', 'mouseup', 'click'])
    addEventListener(type, (event) => event.isTrusted && console.log('got ' + type), true);
    setInterval(() => ['mousemove', 'mousedown', 'click'].forEach((type) => document.body.dispatchEvent(new MouseEvent(type, {bubbles: true}))), 50)</script>";

#[test]
fn a_person_takes_a_tab_over_while_its_agent_waits() {
    let firn = Firn::with_packs();
    firn.show("<title>Gate</title><input aria-label=User><form onsubmit=\"document.title = confirm('Sure?') && code.value; return false\">
        <input id=code aria-label=Code style='position: fixed; left: 620px; top: 345px; width: 40px; height: 24px'></form>");
    firn.ok("fill label=User not-listed");
    let console = Console::start(&firn, "");
    let seen = steps(
        &firn,
        &format!(
            "open {}\nclick role=link[name=Live]\nverify-visible img 'What t1 shows'\nverify-text 'fill label=User'\ntext",
            console.link
        ),
    );
    assert_lacks(&seen, "not-listed");
    is_accessible(&firn);
    steps(
        &firn,
        "click text=Gate\nclick 'text=Take over'\nverify-text 'is told to wait'\nverify-visible img 'What t1 shows'",
    );
    is_accessible(&firn);

    assert_has(&firn.ok("tabs"), "[taken-over]");
    for command in ["snapshot", "close-tab", "open about:blank"] {
        assert_has(
            &firn.refuses(&format!("{command} --timeout 50ms"), "AGENT_ACTIVE_TAB_BUSY"),
            "a person has taken over t1",
        );
    }
    let waiting = firn.spawn("info --timeout 60");
    steps(
        &firn,
        "click 'css=#screen img'\npress 4\npress x\npress Backspace\npress 2\npress Enter\nverify-text 'The page asks: Sure?'\nclick text=Accept",
    );
    steps(&firn, "verify-state css=#keyboard focused\npress F2\npress Enter\nverify-text 'Take over'");
    let resumed = Outcome::of(waiting);
    assert_has(&resumed.out, "\"42\"");
    assert_has(&resumed.err, "a person has used t1 and handed it back");
    assert_has(&firn.ok("keep flow"), "left out a person's input in the console");

    firn.ok("eval 'void open()'");
    firn.until("tabs", "about:blank");
    steps(&firn, "click 'text=Take over'\nverify-text 'You also have'");
    assert_eq!(firn.ok("tabs").matches("[taken-over]").count(), 2);
    drop(console);
    eventually("the tab to be free", || (!firn.ok("tabs").contains("[taken-over]")).then_some(()));
}

#[test]
fn a_click_lands_in_its_place_while_the_next_picture_loads() {
    let firn = Firn::showing(
        "<title>Clock</title><p id=time></p><script>setInterval(() => time.textContent = Date.now(), 100);
        onmousedown = (event) => document.title = `At ${Math.round(event.x / innerWidth * 10)} ${Math.round(event.y / innerHeight * 10)}`</script>",
    );
    let console = Console::start(&firn, "");
    steps(
        &firn,
        &format!(
            "open {}\nclick role=link[name=Live]\nclick text=Clock\nclick 'text=Take over'\nverify-text 'is told to wait'\nverify-visible img 'What t1 shows'",
            console.link
        ),
    );
    let click_while_loading = "new Promise((resolve) => {
        const image = document.querySelector('#screen img');
        new MutationObserver(async (_, observer) => {
            await null;
            if (image.complete) return;
            observer.disconnect();
            const { x, y, width, height } = image.getBoundingClientRect();
            resolve(image.dispatchEvent(new MouseEvent('mousedown', { bubbles: true, clientX: x + width / 2, clientY: y + height / 2, detail: 1 })));
        }).observe(image, { attributeFilter: ['src'] });
    })";
    firn.run_words(&["eval", "--profile", "person", "--agent", "person", click_while_loading]).ok();
    assert_has(&firn.until("tabs", "At "), "At 5 5");
}

#[test]
fn a_person_points_in_the_live_view_and_the_page_gets_none_of_it() {
    let firn = Firn::with_packs();
    let frame = firn.site.page("/frame", &format!("<style>button::before {{ content: ''; position: fixed; inset: 0 }}</style><button>Pay</button>{SPY}"));
    let frame = frame.replace(&firn.site.url(""), &firn.site.away(""));
    firn.show(&format!(
        "<title>Cart</title><button style='position: fixed; inset: 0 auto 0 0; width: 30%'><b style='position: absolute; inset: 0'>Save</b></button>
        <iframe src={frame} style='position: fixed; top: 0; left: 40%; width: 60%; height: 100%'></iframe>{SPY}"
    ));
    assert_has(&firn.refuses("pick", "NO_DISPLAY"), "nobody can point");
    let console = Console::start(&firn, "");
    steps(
        &firn,
        &format!("open {}\nclick role=link[name=Live]\nverify-visible img 'What t1 shows'", console.link),
    );
    eventually("the console to be heard", || firn.home.join("channels/console-open").exists().then_some(()));
    firn.refuses("pick --timeout 100ms", "TIMEOUT");

    let picking = firn.spawn("pick 'What <b>looks</b> wrong?' --json");
    steps(
        &firn,
        "verify-text 'asks you to point'\nclick 'role=link[name=\"t1 Cart\"] >> nth=0'\nverify-text 'What <b>looks</b> wrong?'",
    );
    steps(
        &firn,
        "verify-visible img 'What t1 shows'\nmouse-click 20 100 --in 'css=#screen img'\nfill css=textarea:focus 'Too wide'",
    );
    steps(&firn, "click 'css=#screen img'\nverify-text 'button \"Pay\"'");
    is_accessible(&firn);
    steps(&firn, "click 'text=Send to the agent'");
    let picked: serde_json::Value = Outcome::of(picking).ok().parse().unwrap();
    let [save, pay] = &picked["data"]["picks"].as_array().unwrap()[..] else { panic!("{picked:#}") };
    assert_eq!([&save["note"], &pay["note"]], ["Too wide", ""]);
    assert!(std::fs::read(pay["picture"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(firn.ok("console"), "no messages");
    for (one, label) in [(save, "Save"), (pay, "Pay")] {
        assert_has(
            &firn.ok(&format!("click {}", one["ref"].as_str().unwrap())),
            &format!("clicked button \"{label}\""),
        );
    }
    assert_eq!(firn.ok("console").matches("got click").count(), 2);
    drop(console);
    firn.refuses("pick", "NO_DISPLAY");
}
