//! The logins of the everyday Chrome: copied into a profile, or used by tasks where they are.

use crate::support::task::write_task;
use crate::support::{Chrome, Firn, Outcome, Response, assert_has, assert_lacks, eventually};

/// Signs the user in at two sites. Returns a page of the first that shows its login.
fn sign_in(firn: &Firn, chrome: &Chrome) -> String {
    let stores = "<script>localStorage.name = 'Ada'; indexedDB.open('auth').onsuccess = () => fetch('/stored')</script>";
    let response = Response::html(200, stores)
        .with("Set-Cookie", "login=yes; HttpOnly")
        .with("Set-Cookie", "deep=1; Path=/account");
    let at = firn.site.serve("/in", response);
    for url in [at, firn.site.away("/in")] {
        chrome.open(&url);
    }
    eventually("both logins", || {
        (firn.site.requests().iter().filter(|request| request.path == "/stored").count() == 2).then_some(())
    });
    firn.site.route("/account", |request| {
        Response::html(200, &format!("{} <script>document.write(localStorage.name)</script>", request.cookie))
    })
}

#[test]
fn one_site_s_login_is_copied_only_once_the_user_agrees() {
    let firn = Firn::new();
    let line = format!("login {} --from-chrome --profile work", firn.site.url("/"));
    firn.refuses(&line, "ENDPOINT_UNREACHABLE");
    let chrome = Chrome::paired_with(&firn);
    let account = sign_in(&firn, &chrome);

    assert_has(&firn.refuses(&format!("{line} --timeout 100ms"), "CONFIRMATION_DECLINED"), "in time");
    eventually("the question's end", || (!chrome.user.ok("text").contains("Copy")).then_some(()));
    let asking = firn.spawn(&line);
    chrome.press("Do not copy");
    assert_has(&Outcome::of(asking).refused("CONFIRMATION_DECLINED"), "you declined");
    assert_eq!(firn.ok("cookies --profile work"), "no cookies");

    let asking = firn.spawn(&line);
    chrome
        .user
        .until("text", &format!("Copy your login at {} into firn's profile “work”?", firn.site.url("")));
    chrome.press("Copy this login");
    assert_eq!(
        Outcome::of(asking).ok(),
        "loaded 2 cookies, local storage of 1 origin, 1 IndexedDB database; the cookies are of 127.0.0.1"
    );
    firn.ok(&format!("open {account} --profile work"));
    assert_eq!(firn.ok("text --profile work"), "deep=1; login=yes Ada");
}

#[test]
fn tasks_and_automations_use_it_when_told_to_and_no_other_browser_stands_in() {
    let firn = Firn::new();
    let chrome = Chrome::paired_with(&firn);
    let account = sign_in(&firn, &chrome);
    write_task(
        &firn,
        "who",
        &format!("flow.open('{account}')\nreturn {{'text': flow.eval('document.body.innerText')}}"),
    );
    assert_lacks(&firn.ok("task run who"), "Ada");
    assert_has(&firn.ok("task run who --everyday-chrome"), "login=yes Ada");
    firn.ok("automation publish who --everyday-chrome");
    assert_has(&firn.ok("automation run who"), "login=yes Ada");
    assert_has(&firn.ok(&format!("watch {account} --everyday-chrome --hook true")), "login=yes Ada");

    chrome.press("Disconnect");
    firn.until("status", "disconnected");
    for line in ["task run who --everyday-chrome", "automation run who"] {
        assert_has(&firn.run(line).err, "your everyday Chrome is not connected");
    }
}
