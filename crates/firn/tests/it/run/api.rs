//! API tests.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has};

#[test]
fn it_sends_what_is_written_and_each_expectation_can_fail() {
    let mut firn = Firn::showing("<script>document.cookie = 'user=ada'</script>");
    firn.set_env("KEY", "open sesame");
    let url = firn.site.serve(
        "/orders",
        Response::new(
            201,
            "application/json",
            r#"{"id": 7.0, "items": [{"name": "lamp", "left": 2}], "note": null}"#,
        ),
    );
    let test = |name: &str, expect| json!({"name": name, "type": "api", "url": url, "expect": expect});
    let whole = json!({
        "name": "whole", "type": "api", "url": format!("{url}/new"), "method": "put", "useProfileCookies": true,
        "headers": {"X-Key": {"fromEnv": "KEY", "prefix": "Key "}}, "body": {"word": {"fromEnv": "KEY"}},
        "expect": {"status": 201, "headers": {"Content-Type": "json"}, "text": "lamp", "json": {"id": 7, "items": [{"name": "lamp"}], "note": null}},
    });
    let failing = [
        (json!({"status": 200}), "expected status 200"),
        (json!({"headers": {"ETag": ""}}), "no such header"),
        (json!({"text": "fan"}), "the body to hold \"fan\""),
        (json!({"json": {"items": [{"left": 3}]}}), "expected $.items[0].left to be 3, found 2"),
        (json!({"json": {"items": []}}), "expected $.items to be []"),
        (json!({"json": {"absent": null}}), "found nothing"),
        (json!({"json": null}), "expected $ to be null"),
    ];
    let mut tests = vec![
        whole,
        json!({"name": "silent", "type": "api", "url": firn.site.serve("/never", Response::never()), "timeoutMs": 100}),
    ];
    tests.extend(failing.iter().map(|(expect, cause)| test(cause, expect.clone())));
    configure(&firn, json!({"tests": tests}));
    firn.refuses("run", "TEST_FAILED");
    let report = evidence(&firn).1;
    assert_eq!(statuses(&report)[1..3], ["passed", "failed"]);
    for (result, (_, cause)) in report["tests"].as_array().unwrap()[2..].iter().zip(failing) {
        assert_has(result["error"]["message"].as_str().unwrap(), cause);
    }
    let sent = firn.site.await_request("/orders/new");
    assert_eq!(
        [&sent.method, sent.header("x-key"), sent.header("content-type"), &sent.cookie, &sent.body],
        ["PUT", "Key open sesame", "application/json", "user=ada", r#"{"word":"open sesame"}"#]
    );
    assert_eq!(firn.site.await_request("/orders").cookie, "");
}

#[test]
fn a_compressed_body_is_read_or_refused_by_name() {
    let firn = Firn::new();
    let packed = firn.program("sh").args(["-c", "printf '[1]' | gzip"]).output().unwrap().stdout;
    let test = |encoding| {
        let response =
            Response::new(200, "application/json", packed.clone()).with("Content-Encoding", encoding);
        json!({"name": encoding, "type": "api", "url": firn.site.serve(&format!("/{encoding}"), response), "expect": {"json": [1]}})
    };
    configure(&firn, json!({"tests": [test("gzip"), test("br")]}));
    assert_has(&firn.run("run").out, "compressed with \"br\"");
    assert_eq!(statuses(&evidence(&firn).1), ["failed", "passed", "failed"]);
}
