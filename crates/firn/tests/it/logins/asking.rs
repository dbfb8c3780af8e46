//! Asking a person to take a tab over. The person is another agent, who uses the console.

use crate::support::{Firn, Outcome, assert_has, assert_lacks, eventually, write_script};

const PAGE: &str = "<button style='position: fixed; inset: 0; width: 100%' onclick='this.outerHTML = `<h1>Human`'>I am no robot</button>";

/// A desktop whose programs write their arguments to a file, and end with `status`.
fn with_desktop(status: u8) -> Firn {
    let mut firn = Firn::showing(PAGE);
    let tools = firn.write("tools/none", "").parent().unwrap().to_owned();
    for name in ["notify-send", "xdg-open"] {
        let file = firn.folder().join(name);
        write_script(
            &tools.join(name),
            &format!("echo \"$@\" > {0}.part; mv {0}.part {0}; exit {status}", file.display()),
        );
    }
    firn.put_on_path(&tools);
    firn.set_env("DISPLAY", ":999");
    firn
}

fn as_person(firn: &Firn, line: &str) -> String {
    Outcome::from(
        firn.command(&format!("--profile person --agent person --timeout 30 {line}"))
            .env_remove("DISPLAY")
            .output()
            .unwrap(),
    )
    .ok()
}

#[test]
fn a_person_is_called_by_the_desktop_and_hands_the_tab_back_or_declines() {
    let firn = with_desktop(0);
    let asking = firn.spawn("ask 'Pass the <captcha>'");
    let link = eventually("the link", || std::fs::read_to_string(firn.folder().join("xdg-open")).ok());
    assert_has(&firn.read("notify-send"), "public needs you Pass the &lt;captcha&gt;\nhttp://127.0.0.1:");
    as_person(&firn, &format!("open {link}"));
    as_person(&firn, "wait --text 'public asks: Pass the <captcha>'");
    eventually("the picture", || {
        (as_person(&firn, "eval 'document.querySelector(`#screen img`)?.naturalWidth > 0'") == "true")
            .then_some(())
    });
    as_person(&firn, "click 'css=#screen img'");
    as_person(&firn, "click 'role=button[name=\"Hand back\"]'");
    let reply = Outcome::of(asking).ok();
    assert_has(&reply, "handed it back");
    assert_has(&reply, "Human");
    assert_lacks(&reply, "127.0.0.1");

    // Whether or not the first console has ended by now, the person gets one that outlasts its lingering.
    std::fs::remove_file(firn.folder().join("xdg-open")).unwrap();
    assert_has(&firn.refuses("ask Again --timeout 5s", "TIMEOUT"), "yours again");
    assert!(firn.folder().join("xdg-open").exists() || !as_person(&firn, "text").contains("does not answer"));
    firn.ok("reload");
}

#[test]
fn an_open_console_shows_the_request_on_any_view() {
    let firn = Firn::showing(PAGE);
    let mut console = firn.spawn("ui --no-open");
    let mut link = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(console.stdout.as_mut().unwrap()), &mut link)
        .unwrap();
    as_person(&firn, &format!("open {link}"));
    eventually("the console's sign", || firn.home.join("channels/console-open").exists().then_some(()));
    let asking = firn.spawn("ask 'Enter the code'");
    as_person(&firn, "wait --text 'public asks: Enter the code'");
    as_person(&firn, "click 'css=.requests a'");
    as_person(&firn, "click text=Decline");
    assert_has(&Outcome::of(asking).refused("CONFIRMATION_DECLINED"), "the person declined");
    firn.ok("click role=button");

    let asking = firn.spawn("ask Again");
    as_person(&firn, "wait --text 'public asks: Again'");
    console.kill().and_then(|()| console.wait()).unwrap();
    Outcome::of(asking).refused("NO_DISPLAY");
}

#[test]
fn with_nobody_to_ask_it_fails_at_once() {
    for firn in [Firn::showing(PAGE), with_desktop(1)] {
        assert_has(&firn.refuses("ask Help", "NO_DISPLAY"), "there is nobody to ask");
        firn.ok("click role=button");
    }
}
