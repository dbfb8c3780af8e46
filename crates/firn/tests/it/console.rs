//! The console, and diagnostics.

use serde_json::json;

use crate::support::{Firn, Response, assert_has, assert_lacks, free_port};

#[test]
fn messages_are_formatted_filtered_paged_and_listed_once() {
    let firn = Firn::showing(
        r"<script>console.log('%s has %c%d', 'Ada', 'color:red', 3, {a: {b: [1]}}, ['x']);
        for (const n of [1, 1, 1]) console.warn('same'); console.info('a\nm9 error \x1b[2J')</script>",
    );
    let lines = firn.ok("console --no-clear");
    assert_has(&lines, r#"m1 log "Ada has 3 {a: Object} [\"x\"]""#);
    assert_has(&lines, "[3 times]");
    assert_has(&lines, r#"m3 info "a\nm9 error \u001b[2J""#);
    assert_has(&firn.ok("console m1"), r#"object {"a":{"b":[1]}}"#);
    assert!(firn.ok("console --all --limit 1 --page 2").starts_with("m2 warning"));
    assert_eq!(firn.data("console --type warn")["messages"][0]["count"], 3);
    assert_lacks(&firn.ok("console"), "same");
    assert_eq!(firn.ok("console"), "no messages\n… 3 listed before: --all");
    assert_has(&firn.refuses("console --type eror", "INVALID_INPUT"), "did you mean error?");
    firn.refuses("console m99", "RECORD_NOT_FOUND");
}

#[test]
fn frames_and_every_kind_of_worker_are_heard() {
    let firn = Firn::new();
    firn.site.script("/worker", "console.log('from' + location.search); fetch('/missing' + location.search)");
    firn.site.serve(
        "/frame",
        Response::html(200, "<script>console.log('from?frame'); fetch('/missing?frame')</script>"),
    );
    firn.show(
        "<iframe src={{AWAY}}/frame></iframe><script>kept = [new Worker('/worker?own'), new SharedWorker('/worker?shared')];
        navigator.serviceWorker.register('/worker?service')</script>",
    );
    for (name, mark) in [
        ("frame", ""),
        ("own", " [worker]"),
        ("shared", " [shared worker]"),
        ("service", " [service worker]"),
    ] {
        firn.until("console --all", &format!("\"from?{name}\"{mark}"));
        assert_has(&firn.ok(&format!("network-wait --url-contains missing?{name}")), "404 GET");
    }
    firn.until("console --all --type issue", "QuirksMode");
}

#[test]
fn stacks_lead_to_the_sources() {
    let firn = Firn::new();
    let map = |source: &str| {
        json!({"version": 3, "sources": [source], "names": [], "mappings": "AAAA,gBAIE"}).to_string()
    };
    firn.site.script("/a.js", "function fail(){throw new Error('thrown')}\n//# sourceMappingURL=maps/a");
    firn.site.serve("/maps/a", Response::new(200, "application/json", map("../src/cart.ts")));
    let inline =
        base64::Engine::encode(&base64::prelude::BASE64_STANDARD, map("webpack://shop/./src/pay.ts"));
    firn.site.script("/b.js", &format!("function make(){{return new Error('logged')}}\n//# sourceMappingURL=data:application/json;base64,{inline}"));
    firn.show("<script src=/a.js></script><script src=/b.js></script><button onclick='console.error(make()); fail()'>Go</button>");
    firn.ok("click text=Go");
    let problems = firn.ok("diagnostics");
    assert_has(&problems, "\"Error: logged\" src/pay.ts:5:3");
    assert_has(&problems, &format!("\"Uncaught Error: thrown\" {}:5:3", firn.site.url("/src/cart.ts")));
    assert_has(
        &firn.ok("console m2"),
        &format!("\n at fail {}:5:3\n at onclick ", firn.site.url("/src/cart.ts")),
    );
}

#[test]
fn diagnostics_give_only_what_went_wrong_and_go_on_from_a_cursor() {
    let firn = Firn::showing("<script>console.log('fine'); console.warn('fine')</script>");
    assert_eq!(firn.ok("diagnostics"), "no problems\ncursor 0");
    firn.eval(&format!(
        "console.error('one'); await fetch('/two'); await fetch('http://127.0.0.1:{}/three').catch(() => 0)",
        free_port()
    ));
    firn.eval("await new Promise((done) => { onerror = () => done(0); setTimeout(() => null.four) })");
    firn.until("diagnostics", "cursor 4");
    let all = firn.data("diagnostics");
    let kinds: Vec<_> = all["records"]
        .as_array()
        .unwrap()
        .iter()
        .map(|record| record["category"].as_str().unwrap())
        .collect();
    assert_eq!(kinds, ["console", "http", "requestfailed", "pageerror"]);
    assert!(firn.ok("diagnostics --limit 1").ends_with("… 3 more: --cursor 1"));
    assert_eq!(firn.data("diagnostics --cursor 1 --category http")["records"][0]["status"], 404);
    firn.ok("reload");
    assert_eq!(firn.ok("diagnostics"), "no problems\n… 4 on earlier pages: --cursor 0\ncursor 4");
    assert_has(&firn.ok("diagnostics --cursor 3"), "[earlier page]");
    firn.refuses("diagnostics --cursor 5", "INVALID_INPUT");
}

#[test]
fn the_console_can_be_read_behind_a_dialog() {
    let firn = Firn::showing("<script>console.error('before'); alert('stop')</script>");
    assert_has(&firn.ok("console"), "before");
    assert_has(&firn.ok("diagnostics"), "before");
}
