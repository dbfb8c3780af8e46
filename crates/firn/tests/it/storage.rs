//! Cookies, web storage, and state files.

use serde_json::json;

use crate::support::{Firn, Response, assert_has, assert_lacks, run_peer, system};

#[test]
fn cookies_are_set_listed_and_cleared_by_filter() {
    let firn = Firn::showing("<p>Hi");
    assert_eq!(firn.ok("cookie-set a 1 --http-only"), "set a=[redacted] 127.0.0.1/ [http-only]");
    firn.ok("cookie-set b 2");
    firn.ok("cookie-set a 3 --domain .shop.test --secure --same-site None --expires 4000000000");
    firn.ok("reload");
    assert_eq!(firn.site.await_request("/page").cookie, "a=1; b=2");
    assert_eq!(firn.data("cookies --domain shop.test --reveal")["cookies"][0]["value"], "3");
    assert_eq!(firn.ok("cookies --domain hop.test"), "no cookies");
    firn.refuses("cookie-set c 4 --same-site None", "VALUE_REJECTED");
    firn.refuses("cookie-set 'c;d' 4", "VALUE_REJECTED");
    assert_eq!(firn.ok("cookies-clear --name a"), "removed 2 cookies");
    assert_eq!(firn.ok("cookies --reveal"), "b=\"2\" 127.0.0.1/");
    assert_eq!(firn.ok("cookies-clear"), "removed 1 cookie");
}

#[test]
fn storage_is_read_and_changed_in_the_page_and_its_frames() {
    let firn = Firn::new();
    firn.site.page("/frame", "<script>localStorage.inner = 'framed'</script>");
    firn.show("<iframe src={{AWAY}}/frame></iframe>");
    firn.ok("storage-set theme dark");
    firn.ok("storage-set step 2 --session");
    assert_eq!(firn.eval("[localStorage.theme, sessionStorage.step]"), json!(["dark", "2"]));
    assert_eq!(firn.ok("storage"), "\"theme\" \"dark\"");
    assert_eq!(firn.ok(&format!("storage --origin {}", firn.site.away(""))), "\"inner\" \"framed\"");
    firn.refuses("storage-clear step", "RECORD_NOT_FOUND");
    firn.refuses("storage --origin https://other.test", "RECORD_NOT_FOUND");
    firn.ok("storage-clear --session");
    assert_eq!(firn.eval("[localStorage.length, sessionStorage.length]"), json!([1, 0]));
}

#[test]
fn state_files_go_both_ways_between_firn_and_playwright() {
    let firn = Firn::new();
    let signs_in = Response::html(200, "<script>localStorage.cart = 'två \"lamps\"'</script>In")
        .with("Set-Cookie", "login=yes; HttpOnly");
    let sign_in =
        firn.site.serve("/in", signs_in.with("Set-Cookie", "kept=1; Max-Age=1000; SameSite=Strict"));
    let show = firn.site.route("/show", |request| {
        let mut cookies: Vec<_> = request.cookie.split("; ").collect();
        cookies.sort_unstable();
        Response::html(
            200,
            &format!(
                "{} <script>document.write(localStorage.cart, document.cookie)</script>",
                cookies.join(" ")
            ),
        )
    });
    let expected = "kept=1 login=yes två \"lamps\"kept=1";

    run_peer(&firn, "playwright-state.js", &[&sign_in, "theirs.json"]);
    let asked = firn.site.requests().len();
    assert_eq!(firn.ok("storage-load theirs.json"), "loaded 2 cookies, local storage of 1 origin");
    assert_eq!((firn.site.requests().len(), firn.ok("tabs")), (asked, "no tabs".into()));
    firn.ok(&format!("open {show}"));
    assert_eq!(firn.ok("text"), expected);

    firn.ok("open about:blank");
    firn.ok("storage-save ours.json");
    firn.refuses("storage-save ours.json", "FILE_EXISTS");
    system::assert_private(&firn.folder().join("ours.json"));
    assert_eq!(run_peer(&firn, "playwright-state.js", &[&show, "again.json", "ours.json"]), expected);
}

#[test]
fn a_state_file_is_read_as_people_save_it_and_a_bad_one_changes_nothing() {
    let firn = Firn::new();
    let good = r#"{"name": "a", "value": "planted", "url": "http://shop.test/"}"#;
    for (content, cause) in [
        (format!(r#"{{"cookies": [{good}, {{"name": "b", "value": "planted"}}]}}"#), "needs a domain"),
        (format!(r#"{{"cookies": [{good}], "origins": [{{"origin": "file:///"}}]}}"#), "no web origin"),
        (r#"{"cookies": "planted"}"#.into(), "at cookies"),
        (format!(r#"{{"cookies": [{good}"#), "line 1"),
        ("{}".into(), "neither"),
    ] {
        firn.write("state.json", content);
        let error = firn.refuses("storage-load state.json", "FILE_UNUSABLE");
        assert_has(&error, cause);
        assert_lacks(&error, "planted");
    }
    firn.refuses("storage-load none.json", "FILE_NOT_FOUND");
    assert_eq!(firn.ok("cookies"), "no cookies");
    let old = r#"{"name": "b", "value": "", "domain": "shop.test", "path": "/", "expires": 5}"#;
    let edited = format!("\u{feff}// mine\r\n{{\"cookies\": [{good}, {old},],}}\r\n");
    firn.write("state.json", edited.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_has(&firn.ok("storage-load state.json"), "loaded 1 cookie; left out 1 expired cookie");
}
