//! Listing, showing, awaiting and exporting requests.

use serde_json::Value;

use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks};

#[test]
fn requests_are_listed_by_filter_and_shown_whole_after_their_page_is_gone() {
    let firn = Firn::new();
    firn.site.serve("/old", Response::html(307, "").with("Location", "/new"));
    firn.site.serve("/new", Response::new(201, "application/json", r#"{"id":7}"#).with("X-Trace", "t1"));
    firn.site.serve("/bytes", Response::new(200, "application/octet-stream", [0, 255, 1]));
    firn.site.script("/app.js", "");
    firn.show("<script src=/app.js></script>");
    firn.eval("await (await fetch('/old', {method: 'POST', body: 'name=Ada'})).text(); await (await fetch('/bytes')).blob(); 0");
    firn.ok(&format!("open {}", firn.site.away("/elsewhere")));
    let urls = |filters: &str| {
        let records = firn.data(&format!("network --all {filters}"))["records"].take();
        let paths = records
            .as_array()
            .unwrap()
            .iter()
            .map(|record| record["url"].as_str().unwrap().rsplit('/').next().unwrap().to_owned());
        paths.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(urls(""), "page old new bytes elsewhere");
    assert_eq!(urls("--method post"), "old new");
    assert_eq!(urls("--status 201"), "new");
    assert_eq!(urls("--mime-contains json"), "new");
    assert_eq!(urls("--resource-type script"), "app.js");
    assert_eq!(urls("--url-regex 'js$' --include-static"), "app.js");
    assert_has(&firn.refuses("network --url-regex '('", "INVALID_INPUT"), "no regular expression");

    let id = |filter: &str| {
        firn.data(&format!("network --all --url-contains {filter}"))["records"][0]["request_id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let detail = firn.ok(&format!("network {}", id("/new")));
    for part in [
        "redirected from r",
        "\ntiming ",
        "\n> body 8B\n| name=Ada",
        "\n< x-trace: t1",
        "\n< body 8B\n| {\"id\":7}",
        "[earlier page]",
    ] {
        assert_has(&detail, part);
    }
    firn.ok(&format!("network {} --save body.bin", id("/bytes")));
    assert_eq!(std::fs::read(firn.folder().join("body.bin")).unwrap(), [0, 255, 1]);
    firn.ok("network");
    assert!(firn.ok("network").starts_with("no requests\n… 5 listed before"));
}

#[test]
fn a_wait_returns_each_answer_once_and_names_one_that_never_comes() {
    let firn = Firn::showing("<p>Hi");
    firn.site
        .route("/api", |request| Response::new(200, "text/plain", format!("answer {}", request.query["n"])));
    firn.site.serve("/never", Response::never());
    firn.eval("await fetch('/api?n=1'); 0");
    assert_has(&firn.ok("network-wait --url-contains /api"), "| answer 1");
    assert_has(
        &firn.refuses("network-wait --url-contains /api --timeout 200ms", "TIMEOUT"),
        "no new request",
    );
    let waiting = firn.spawn("network-wait --url-contains /api");
    firn.eval("void fetch('/api?n=2'), void fetch('/never')");
    assert_has(&Outcome::of(waiting).ok(), "| answer 2");
    firn.site.await_request("/never");
    assert_has(&firn.refuses("network-wait --url-contains /never --timeout 1s", "TIMEOUT"), "got no answer");
}

#[test]
fn a_socket_is_shown_with_its_messages() {
    let firn = Firn::showing("<p>Hi");
    firn.eval("await new Promise((done) => { s = new WebSocket('/socket'); s.onopen = () => s.send('hello'); s.onmessage = () => done(0) })");
    let id = firn.data("network --resource-type websocket")["records"][0]["request_id"].take();
    assert!(
        firn.ok(&format!("network {}", id.as_str().unwrap())).ends_with("sent \"hello\"\nreceived \"hello\"")
    );
}

#[test]
fn an_event_stream_is_shown_with_its_messages() {
    let firn = Firn::showing("<p>Hi");
    firn.site.serve("/events", Response::new(200, "text/event-stream", "data: hello\n\n"));
    firn.eval("await new Promise((done) => { s = new EventSource('/events'); s.onmessage = () => done(s.close()) })");
    assert_eq!(firn.data("network-wait --url-contains events")["record"]["messages"][0]["text"], "hello");
}

#[test]
fn credentials_are_in_no_listing_or_file_unless_revealed() {
    let firn = Firn::new();
    let answer = Response::new(200, "application/json", r#"{"access_token":"planted-1","name":"Ada"}"#);
    firn.site.serve("/login", answer.with("Set-Cookie", "anything=planted-2").with("X-Api-Key", "planted-3"));
    firn.show("<p>Hi");
    firn.eval(
        "for (const body of ['password=planted-4&user=ada', JSON.stringify({user: {password: 'planted-5'}})])
           await (await fetch('/login?token=planted-6', {method: 'POST', body, headers: {Authorization: 'Basic planted-7'}})).text();
         console.error('failed', {password: 'planted-8 too'}, 'Bearer planted-9-long'); localStorage.authToken = 'planted-0'",
    );
    let ids = firn.data("network --all --url-contains login")["records"].take();
    let details = [0, 1].map(|at| format!("network {}", ids[at]["request_id"].as_str().unwrap()));
    let mut revealed = String::new();
    for line in [
        "network --all",
        "console --all",
        "console m1",
        "diagnostics",
        "cookies",
        "storage",
        &details[0],
        &details[1],
    ] {
        assert_lacks(&firn.ok(line), "planted");
        assert_lacks(&firn.data(line).to_string(), "planted");
        revealed += &firn.ok(&format!("{line} --reveal"));
    }
    (0..10).for_each(|number| assert_has(&revealed, &format!("planted-{number}")));

    firn.ok("har all.har --url-contains login");
    assert_lacks(&firn.read("all.har"), "planted");
    firn.refuses("har all.har", "FILE_EXISTS");
    firn.ok("har all.har --url-contains login --reveal --overwrite");
    let har: Value = serde_json::from_str(&firn.read("all.har")).unwrap();
    let entry = &har["log"]["entries"][1];
    assert_eq!((&har["log"]["version"], &entry["response"]["status"]), (&"1.2".into(), &200.into()));
    assert_eq!(entry["request"]["cookies"][0]["value"], "planted-2");
    assert_has(entry["request"]["postData"]["text"].as_str().unwrap(), "planted-5");
    assert_has(entry["response"]["content"]["text"].as_str().unwrap(), "planted-1");
}
