//! What takes a person's yes, and profiles.

use serde_json::json;

#[cfg(target_os = "linux")]
use crate::support::Display;
use crate::support::project::*;
use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks, system};

fn writing(firn: &Firn, policy: &str) {
    let test = json!({"name": "pay", "type": "api", "url": firn.site.page("/pay", "ok"), "method": "POST", "externalWrite": true});
    configure(firn, json!({"policy": {"externalWrites": policy}, "tests": [test, shell("local", "true")]}));
}

#[cfg(target_os = "linux")] // Elsewhere there is always a desktop to ask at.
#[test]
fn with_nobody_to_ask_the_run_is_blocked_whatever_is_piped_in() {
    let firn = Firn::new();
    writing(&firn, "confirm");
    for flags in ["", "--test local --external-write", "--test local --isolated"] {
        let error =
            firn.run_with_input(&format!("run {flags}"), b"yes\nyes\n").refused("CONFIRMATION_REQUIRED");
        let (folder, report) = evidence(&firn);
        assert_has(&error, folder.to_str().unwrap());
        assert_eq!(
            (&statuses(&report)[..2], &report["diagnostics"][0]["needsConfirmation"]),
            (&["blocked", "skipped"][..], &json!(true))
        );
    }
    firn.ok("run --test local");
    // Its method and host make it a write, and it is stopped before any name is looked up.
    configure(
        &firn,
        json!({"tests": [{"name": "a", "type": "api", "url": "https://shop.test/", "method": "DELETE"}]}),
    );
    assert_has(
        &firn.refuses("run", "CONFIRMATION_REQUIRED"),
        "sends DELETE https://shop.test/, and policy.externalWrites is \"deny\"",
    );
    assert!(firn.site.requests().is_empty());
}

#[test]
fn only_a_yes_typed_after_the_question_counts_and_only_for_that_run() {
    let firn = Firn::new();
    writing(&firn, "deny");
    let denied = Outcome::of(in_terminal(&firn, "run", "", &[]));
    assert_eq!((denied.status, denied.out.contains("[yes/no]")), (16, false));
    writing(&firn, "confirm");
    let declined = Outcome::of(in_terminal(&firn, "run", "yes\n", &[""]));
    assert_eq!((declined.status, firn.site.requests().len()), (16, 0));
    assert_has(&declined.out, "CONFIRMATION_DECLINED");
    assert_has(&Outcome::of(in_terminal(&firn, "run", "", &["yes"])).ok(), "[0/2] pay");
    assert_eq!(
        (firn.site.requests().len(), column(&evidence(&firn).1["confirmations"], "place")),
        (1, vec!["terminal"])
    );
    if system::HAS_NO_DESKTOP {
        firn.refuses("run", "CONFIRMATION_REQUIRED");
    }
}

#[cfg(target_os = "linux")] // It needs Xvfb.
#[test]
fn a_desktop_dialog_asks_when_there_is_no_terminal() {
    let (display, mut firn) = (Display::start(), Firn::new());
    firn.set_env("DISPLAY", &display.name);
    writing(&firn, "confirm");
    // Each kind of dialog has "No" as its default.
    for (says_yes, status) in [(false, 16), (true, 0)] {
        let mut run = firn.spawn("run");
        let answer = match (says_yes, std::path::Path::new("/usr/bin/zenity").exists()) {
            (false, _) => "30 30 key Return",
            (true, true) => "30 30 key alt+y",
            (true, false) => "55 $((HEIGHT - 12)) click 1",
        };
        let script = format!(
            "eval $(xdotool search --onlyvisible --name '^firn$' getwindowgeometry --shell) && xdotool mousemove --window $WINDOW {answer}"
        );
        crate::support::eventually("the dialog to be answered", || {
            firn.program("sh").args(["-c", &script]).output().unwrap();
            run.try_wait().unwrap()
        });
        assert_eq!((Outcome::of(run).status, firn.site.requests().len()), (status, usize::from(says_yes)));
    }
    assert_eq!(column(&evidence(&firn).1["confirmations"], "place"), ["desktop"]);
}

#[test]
fn an_isolated_profile_has_no_login_and_is_gone_afterwards() {
    let firn = Firn::showing("<script>document.cookie = 'user=ada'</script>");
    let url = firn.site.route("/who", |request| {
        Response::html(200, &format!("[{}]", request.cookie)).with("Set-Cookie", "user=eve")
    });
    configure(
        &firn,
        json!({"browser": {"profile": {"mode": "isolated"}}, "tests": [{"name": "a", "type": "page", "url": url, "text": "[]"}]}),
    );
    let profiles = || {
        std::fs::read_dir(firn.home.join("daemon-scratch"))
            .into_iter()
            .flatten()
            .flatten()
            .filter(|one| one.file_name().to_string_lossy().contains('@'))
            .count()
    };
    let mut run = in_terminal(&firn, "run", "", &[""]);
    assert_eq!((run.wait().unwrap().code(), profiles()), (Some(16), 0));
    Outcome::of(in_terminal(&firn, "run", "", &["y"])).ok();
    assert_eq!((profiles(), &evidence(&firn).1["profile"]), (0, &json!({"mode": "isolated", "name": null})));
    assert_eq!(firn.eval("document.cookie"), "user=ada");
    firn.refuses("run --profile general", "INVALID_INPUT");
}

#[test]
fn a_profile_is_listed_without_its_path_and_reset_only_by_a_person() {
    let firn = Firn::new();
    let url = firn.site.serve("/page", Response::html(200, "Hi").with("Set-Cookie", "user=ada; Max-Age=999"));
    firn.ok(&format!("open {url} --profile Work --agent other"));
    for command in ["profile list", "profile inspect --name WORK"] {
        assert_has(&firn.ok(command), "work (chromium) in-use");
        assert_lacks(&firn.ok(&format!("{command} --json")), firn.home.to_str().unwrap());
    }
    firn.refuses("profile inspect --name work --runtime chrome", "PROFILE_NOT_FOUND");
    let reset = "profile reset --name work --reason 'left the firm'";
    assert_has(&firn.refuses(reset, "PROFILE_BUSY"), "in use by agent other");
    firn.ok("close-tab --profile work --agent other");
    if system::HAS_NO_DESKTOP {
        firn.run_with_input(reset, b"yes\n").refused("CONFIRMATION_REQUIRED");
    }
    Outcome::of(in_terminal(&firn, reset, "", &["yes"])).ok();
    assert_eq!(firn.ok("profile list"), "no profiles");
    firn.ok(&format!("open {url} --profile work"));
    assert_eq!(firn.site.await_request("/page").cookie, "");
    assert_has(&firn.ok("profile inspect --name work"), "\"left the firm\"");
}
