//! Logging in through a tab that has been taken over.

use super::{Console, evaluate, is_accessible, steps};
use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks};

/// Takes the tab over in a new console.
fn take_over(firn: &Firn, tab: &str) -> Console {
    let console = Console::open(firn, "", &format!("tab?tab={tab}"));
    steps(
        firn,
        &format!(
            "click 'text=Take over'\nverify-state css=#keyboard focused\nverify-visible img 'What {tab} shows'"
        ),
    );
    console
}

/// The pages here put what has happened to them into their title, since the agent can read nothing else meanwhile.
/// A page that is about to get keys has its title last, so that the title also says that it is ready for them.
#[track_caller]
fn await_title(firn: &Firn, title: &str) {
    firn.until("tabs", &format!("\"{title}\""));
}

fn paste(firn: &Firn, text: &str) {
    evaluate(firn, &format!("navigator.clipboard.writeText('{text}')"));
    steps(firn, "press ControlOrMeta+v");
}

#[test]
fn an_option_is_chosen_and_what_lies_beneath_it_is_not_pressed() {
    let firn = Firn::with_packs();
    let form = firn.site.page(
        "/form",
        "<select style='position: fixed; top: 0; left: 0; width: 300px; height: 40px' onchange='parent.postMessage(value, `*`)'>
        <option>Text message<optgroup label=Safer><option disabled>Key<option>App</optgroup></select>
        <button style='position: fixed; inset: 40px 0 0' onclick='parent.postMessage(`Deleted`, `*`)'>Delete</button>",
    );
    let form = form.replace(&firn.site.url(""), &firn.site.away(""));
    firn.show(&format!(
        "<title>Saw</title><iframe src={form} style='position: fixed; inset: 0; width: 100%; height: 100%; border: 0'></iframe>
        <script>onmessage = ({{ data }}) => document.title += ` ${{data}}`</script>"
    ));
    let _console = take_over(&firn, "t1");
    let open = "mouse-click 30 15 --in 'css=#screen img'\nverify-visible option App";
    steps(&firn, open);
    is_accessible(&firn);
    steps(&firn, "click role=option[name=App]\nverify-count role=option 0");
    await_title(&firn, "Saw App");
    steps(
        &firn,
        &format!(
            "{open}\nclick 'css=#screen img'\nverify-count role=option 0\npress Space\nverify-visible option App\npress Home\npress Enter"
        ),
    );
    await_title(&firn, "Saw App Text message");
}

#[test]
fn a_paste_fills_six_boxes_and_composed_text_arrives_once() {
    let firn = Firn::new();
    let boxes = format!(
        "{}<script>const all = [...document.querySelectorAll('input')]; all[0].focus();
        document.onpaste = (event) => {{
            event.preventDefault();
            [...event.clipboardData.getData('text')].forEach((digit, at) => all[at].value = digit);
            document.title = `${{all.map((box) => box.value).join(' ')}} ${{event.isTrusted}}`.trim();
        }}</script>",
        "<input type=password maxlength=1>".repeat(6)
    );
    firn.show(&boxes);
    let _console = take_over(&firn, "t1");
    paste(&firn, "492817");
    await_title(&firn, "4 9 2 8 1 7 true");

    // A page on plain HTTP may not use the clipboard.
    firn.site.page("/boxes", &format!("{boxes}<title>Bank</title>"));
    steps(&firn, &format!("fill label=Address {} --submit", firn.site.remote("bank", "/boxes")));
    await_title(&firn, "Bank");
    steps(&firn, "verify-state css=#keyboard focused");
    paste(&firn, "135790");
    await_title(&firn, "1 3 5 7 9 0 false");

    let name = firn.site.page("/name", "<input oninput='document.title = value'><script>document.querySelector('input').focus()</script><title>Name</title>");
    steps(&firn, &format!("fill label=Address {name} --submit"));
    await_title(&firn, "Name");
    evaluate(
        &firn,
        "for (const text of ['や', '山', '山田']) {
            keyboard.dispatchEvent(new KeyboardEvent('keydown', { key: 'y', isComposing: true }));
            keyboard.value = text;
            keyboard.dispatchEvent(new InputEvent('input', { isComposing: true }));
        }
        keyboard.dispatchEvent(new CompositionEvent('compositionend'))",
    );
    steps(&firn, "type !");
    await_title(&firn, "山田!");
    steps(&firn, "click 'text=Hand back'\nverify-text 'Take over'");
    firn.ok("press ControlOrMeta+v");
    assert_eq!(firn.eval("document.title"), "山田!");
}

#[test]
fn an_http_sign_in_a_prompt_and_the_toolbar_work() {
    let firn = Firn::with_packs();
    firn.show("<title>First</title>");
    let guarded = firn.site.route("/guarded", |request| match request.header("authorization") {
        "Basic YWRhOnJpZ2h0" => Response::html(
            200,
            "<body onkeydown='document.title = prompt(`City?`, `Oslo`)'><title>Inside</title>",
        ),
        _ => Response::html(401, "No").with("WWW-Authenticate", "Basic realm=shop"),
    });
    firn.run(&format!("open {guarded}"));
    let _console = take_over_at_prompt(&firn);
    is_accessible(&firn);
    steps(
        &firn,
        "fill label=User ada\nfill label=Password wrong --submit\nverify-text 'It has refused the last ones'\nfill label=User ada\nfill label=Password right --submit",
    );
    await_title(&firn, "Inside");
    steps(&firn, "verify-count role=dialog 0\npress x\nverify-value label=Answer Oslo\npress Enter");
    await_title(&firn, "Oslo");
    steps(&firn, "click text=Reload");
    await_title(&firn, "Inside");
    steps(&firn, "click text=Back");
    await_title(&firn, "First");
    steps(&firn, &format!("click text=Forward\nverify-value label=Address {guarded}"));
    let file = url::Url::from_file_path(firn.write("own.html", "")).unwrap();
    steps(
        &firn,
        &format!(
            "fill label=Address {file} --submit\nverify-text 'is not that of a web page'\nclick 'text=Hand back'"
        ),
    );
    assert_has(&firn.ok("reload"), "Inside");
}

fn take_over_at_prompt(firn: &Firn) -> Console {
    let console = Console::open(firn, "", "tab?tab=t1");
    steps(
        firn,
        "click 'text=Take over'\nverify-text 'asks for a user and password'\nverify-state label=User focused",
    );
    console
}

#[test]
fn nothing_reaches_a_taken_tab_from_outside_and_each_tab_is_handed_back_alone() {
    let firn = Firn::showing("<title>One</title><script>document.cookie = 'half=done'</script>");
    let other = firn.site.page("/other", "<title>Other</title>");
    firn.ok(&format!("new-tab {other}"));
    firn.ok(&format!("new-tab {other}"));
    firn.ok(&format!("open {other} --agent neighbour"));
    let console = take_over(&firn, "t1");
    for command in [
        "cookies-clear",
        "storage-clear",
        "route ** --block",
        "headers 'X-Debug: 1'",
        "emulate --network offline",
        "cookies-clear --agent neighbour",
    ] {
        assert_has(
            &firn.refuses(&format!("{command} --timeout 50ms"), "AGENT_ACTIVE_TAB_BUSY"),
            "taken over t1",
        );
    }
    assert_has(&firn.ok("cookies"), "half");
    firn.ok("route ** --block --agent neighbour");
    firn.ok("snapshot");

    let clearing = firn.spawn("cookies-clear --timeout 60");
    steps(
        &firn,
        &format!(
            "open '{}'\nclick 'text=Take over'\nverify-text 'You also have'\nclick 'text=Hand back'\nverify-text 'Take over'",
            console.address("tab?tab=t2")
        ),
    );
    assert_eq!(
        Vec::from_iter(firn.ok("tabs").lines().map(|line| line.contains("[taken-over]"))),
        [true, false, false]
    );
    steps(&firn, "click role=link[name=Projects]\nclick 'role=button[name=\"Hand back t1\"]'");
    Outcome::of(clearing).ok();
    assert_lacks(&firn.ok("cookies"), "half");
}

#[test]
fn requests_for_a_person_have_a_view_of_their_own() {
    let firn = Firn::with_packs();
    firn.show("<title>Gate</title>");
    firn.ok("open about:blank --agent designer");
    let _console = Console::open(&firn, "", "requests");
    steps(&firn, "verify-text 'No agent waits'");
    let (asking, picking) = (firn.spawn("ask 'Enter the code'"), firn.spawn("pick --agent designer"));
    steps(
        &firn,
        "verify-text 'public asks: Enter the code'\nverify-text 'designer asks you to point'\nverify-text 2 --in css=.badge",
    );
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Decline >> near=designer asks'\nverify-count text=Decline 1\nclick 'text=Go to the tab'\nclick 'role=button[name=\"Hand back\"]'",
    );
    assert_has(&Outcome::of(asking).ok(), "handed it back");
    Outcome::of(picking).refused("CANCELLED");
}

#[test]
fn a_request_s_sign_in_a_repeated_prompt_and_a_popup_each_get_the_keyboard() {
    let firn = Firn::new();
    firn.site.route("/api", |request| match request.header("authorization") {
        "Basic YWRhOnJpZ2h0" => Response::html(200, ""),
        _ => Response::html(401, "").with("WWW-Authenticate", "Basic realm=api"),
    });
    firn.site.page(
        "/popup",
        "<body onkeydown='opener.document.title = event.key; window.close()'><title>Popup</title>",
    );
    firn.show(
        "<script>const act = { f: async () => (await fetch('/api')).status, p: () => prompt('Code?') + prompt('Code?'), o: () => open('/popup') && 'Opened' };
        onkeydown = async ({ key }) => document.title = await act[key]()</script>",
    );
    firn.ok("batch 'dialog-setup --action dismiss' 'key-down Shift'");
    let _console = take_over(&firn, "t1");
    steps(&firn, "press f\nverify-state label=User focused\npress Escape");
    await_title(&firn, "401");
    steps(&firn, "verify-count role=dialog 0\npress f\nverify-state label=User focused");
    for password in ["wrong", "worse", "right"] {
        steps(
            &firn,
            &format!(
                "verify-state label=User focused\nverify-value label=Password ''\nfill label=User ada\nfill label=Password {password} --submit"
            ),
        );
    }
    await_title(&firn, "200");
    steps(&firn, "verify-count role=dialog 0\npress p");
    for code in ["11", "22"] {
        steps(&firn, &format!("verify-state label=Answer focused\ntype {code} --submit"));
    }
    await_title(&firn, "1122");
    steps(&firn, "verify-count role=dialog 0\npress o\nverify-visible img 'What t3 shows'");
    await_title(&firn, "Popup");
    steps(&firn, "press z\nverify-visible img 'What t1 shows'");
    await_title(&firn, "z");
}

#[test]
fn what_a_person_shows_or_cuts_is_not_left_for_the_agent() {
    let firn = Firn::showing(
        "<button style='position: fixed; inset: 0 0 50%; width: 100%' onclick='pin.type = `text`; pin.focus()'>Show</button>
        <input id=pin type=password style='position: fixed; bottom: 0' oninput='document.title = `Has ${value.length}`; fetch(`/keys`, {method: `POST`, body: value})'>",
    );
    let _console = take_over(&firn, "t1");
    steps(&firn, "mouse-click 50 50 --in 'css=#screen img'\ntype Visible3");
    await_title(&firn, "Has 8");
    steps(&firn, "press ControlOrMeta+a\npress ControlOrMeta+x");
    await_title(&firn, "Has 0");
    firn.ok(&format!("open {} --agent other", firn.site.page("/other", "<input>")));
    firn.ok("batch --agent other 'focus css=input' 'press ControlOrMeta+v' \"verify-value css=input ''\"");
    steps(&firn, "press ControlOrMeta+v");
    await_title(&firn, "Has 8");
    steps(&firn, "click 'text=Hand back'\nverify-text 'Take over'");
    assert_lacks(&firn.ok("snapshot"), "Visible3");
    firn.ok("har requests.har");
    assert_has(&firn.read("requests.har"), "/keys");
    assert_lacks(&firn.read("requests.har"), "Visib");
    firn.ok("verify-value css=#pin Visible3");
}
