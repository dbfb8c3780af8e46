//! Profiles keep their logins, and are never opened in a way that would lose them.

#[cfg(unix)]
use crate::support::system;
#[cfg(target_os = "linux")]
use crate::support::{Display, Outcome, assert_lacks, eventually, signal};
use crate::support::{Firn, Response, assert_has};

fn sign_in_page(firn: &Firn) -> String {
    let page = Response::html(200, "<script>localStorage.note = 'kept'; fetch('/signed-in')</script>");
    firn.site.serve(
        "/sign-in",
        page.with("Set-Cookie", "session=1; HttpOnly").with("Set-Cookie", "lasting=2; Max-Age=9999"),
    )
}

#[track_caller]
fn assert_signed_in(firn: &Firn) {
    firn.show("<p>Hi");
    let cookie = firn.site.await_request("/page").cookie;
    assert_has(&cookie, "session=1");
    assert_has(&cookie, "lasting=2");
    assert_eq!(firn.eval("localStorage.note"), "kept");
}

#[test]
fn cookies_set_just_before_stop_are_there_at_every_later_start() {
    let firn = Firn::new();
    firn.ok(&format!("open {}", sign_in_page(&firn)));
    for _ in 0..2 {
        firn.ok("stop");
        assert_signed_in(&firn);
    }
    let visits = firn.site.requests().iter().filter(|request| request.path == "/sign-in").count();
    assert_eq!(visits, 1, "no former tab is opened again");
}

#[cfg(unix)] // The browser is a shell script.
#[test]
fn another_brand_or_an_older_build_is_refused_and_the_login_stays() {
    let mut firn = Firn::new();
    firn.ok(&format!("open {}", sign_in_page(&firn)));
    let (own, about) = (firn.browser(), firn.data("setup"));
    firn.ok("stop");
    let (brand, version) = (about["brand"].as_str().unwrap(), about["version"].as_str().unwrap());
    for build in [format!("{brand} 120.0.1.2"), format!("Other Browser {version}")] {
        firn.use_browser(&format!("[ \"$1\" = --version ] && echo '{build}' && exit"));
        let error = firn.refuses("open about:blank", "PROFILE_INCOMPATIBLE");
        assert_has(&error, &format!("belongs to {brand} {version}, and {build} could lose its logins"));
    }
    firn.set_env("FIRN_BROWSER", own);
    assert_signed_in(&firn);
}

#[cfg(unix)] // On Windows the browser's lock is no link, and cannot be stale.
#[test]
fn only_a_lock_that_is_proven_stale_is_reclaimed() {
    let firn = Firn::showing("<p>Hi");
    let (lock, dead) = (firn.home.join("profiles/general/SingletonLock"), firn.browser_pid());
    firn.ok("stop");
    system::link("elsewhere-1234", &lock);
    let error = firn.refuses("open about:blank", "PROFILE_BUSY");
    assert_has(&error, "on the host elsewhere");
    assert_has(&error, &format!("delete {}", lock.display()));

    std::fs::remove_file(&lock).unwrap();
    system::link(format!("{}-{dead}", firn_os::system::host_name()), &lock);
    firn.show("<p>Hi");
}

#[cfg(target_os = "linux")] // It needs Xvfb.
#[test]
fn headful_is_done_or_refused() {
    let display = Display::start();
    let mut firn = Firn::new();
    let url = firn.site.page("/page", "<button onclick='this.textContent = `Done`'>Go</button>");
    firn.refuses(&format!("open {url} --headful"), "NO_DISPLAY");
    firn.set_env("DISPLAY", &display.name);
    firn.ok(&format!("open {url}"));
    for command in [format!("open {url} --agent other"), "snapshot".into()] {
        assert_has(
            &firn.refuses(&format!("{command} --headful"), "PROFILE_BUSY"),
            "headless for agent public",
        );
    }
    firn.ok("close-tab");
    firn.ok(&format!("open {url} --headful"));
    assert_lacks(firn.eval("navigator.userAgent").as_str().unwrap(), "Headless");
    assert_has(&firn.ok("click text=Go"), "Done");
}

#[cfg(target_os = "linux")] // It needs Xvfb.
#[test]
fn a_login_by_hand_has_no_debugging_connection_and_serves_later_commands() {
    let display = Display::start();
    let mut firn = Firn::new();
    firn.use_browser(&format!("echo \"$$ $*\" > {}/launch", firn.folder().display()));
    let url = sign_in_page(&firn);
    firn.refuses(&format!("login {url}"), "NO_DISPLAY");
    firn.set_env("DISPLAY", &display.name);
    firn.ok("open about:blank --agent other");
    assert_has(&firn.refuses(&format!("login {url}"), "PROFILE_BUSY"), "agent other");
    firn.ok("close-tab --agent other");

    let login = firn.spawn(&format!("login {url}"));
    firn.site.await_request("/signed-in");
    assert_lacks(&firn.read("launch"), "remote-debugging");
    assert_has(&firn.refuses("open about:blank", "PROFILE_BUSY"), "firn login window");
    // The browser takes this as it takes the closing of its last window.
    signal("INT", eventually("its id", || firn.read("launch").split(' ').next()?.parse().ok()));
    assert_eq!(Outcome::of(login).ok(), "profile general is ready");
    assert_signed_in(&firn);
}

#[test]
fn closing_the_last_tab_keeps_session_cookies_and_reopens_nothing() {
    let firn = Firn::showing("<script>document.cookie = 'login=yes'</script>");
    firn.ok("close-tab");
    let next = firn.site.page("/next", "<p>Next");
    firn.ok(&format!("read {next}"));
    firn.ok(&format!("open {next}"));
    assert_eq!(firn.site.await_request("/next").cookie, "login=yes");
    assert_eq!(firn.site.requests().iter().filter(|request| request.path == "/page").count(), 1);
}
