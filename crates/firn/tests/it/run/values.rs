//! Addresses, variables and captured values.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has, assert_lacks};

#[test]
fn a_value_stays_text_in_a_shell_a_url_a_selector_a_pattern_and_json() {
    let firn = Firn::new();
    let odd = "a&b=c/#'\"] $(touch owned) ${{ other }} (.*";
    firn.site.route("/page", |request| {
        let text = request.query["q"].replace('&', "&amp;").replace('"', "&quot;");
        Response::html(200, &format!("<p title=\"{text}\">{text}</p><p title=x>other"))
    });
    firn.site.serve("/api", Response::html(200, ""));
    let steps = json!([
        {"action": "navigate", "url": "/page?q=${{ odd }}"},
        {"action": "assert", "locator": {"css": "[title='${{ odd }}']"}, "matches": "^${{ odd }}$"},
        {"action": "capture", "locator": {"css": "p", "nth": 0}, "attribute": "title", "as": "seen"},
        {"action": "command", "runner": "sh", "command": "printf %s \"${{ seen }}\" '${{ seen }}' ${{ seen }} \"$(printf %s ${{ seen }})\" > said"},
        {"action": "request", "method": "POST", "url": "/api", "body": {"text": "${{ seen }}", "n": "${{ n }}", "literal": "${{ '${{' }}"}},
    ]);
    configure(
        &firn,
        json!({"baseUrl": "http://localhost:1", "variables": {"odd": "", "n": 3}, "tests": [page("a", steps)]}),
    );
    firn.run_words(&["run", "--base-url", &firn.site.url(""), "--set", &format!("odd={odd}")]).ok();
    assert_eq!(firn.read("said"), odd.repeat(4));
    let sent: Value = serde_json::from_str(&firn.site.await_request("/api").body).unwrap();
    assert_eq!(sent, json!({"text": odd, "n": 3, "literal": "${{"}));
    assert_has(&firn.refuses("run --set od=1", "INVALID_INPUT"), "did you mean \"odd\"?");
}

#[test]
fn values_are_captured_from_a_page_and_a_response_and_a_missing_one_fails() {
    let firn = Firn::new();
    let html = "<title>Shop</title><input value=Ada><p></p><script>localStorage.auth = 'st0red-s3' + 'cr3t'; setTimeout(() => document.querySelector('p').append('Order 17'), 200)</script>";
    firn.site.page("/page", html);
    let answer =
        Response::new(200, "application/json", r#"{"items": [{"id": 7}], "token": "t0ps3cr3t-value"}"#);
    firn.site.serve("/api", answer.with("Location", "/orders/9").with("Set-Cookie", "seen=yes"));
    firn.site.serve("/sink", Response::html(200, ""));
    let request = |capture| json!({"action": "request", "url": "/api", "capture": capture});
    let tests = [
        page(
            "all",
            json!([
                {"action": "navigate", "url": "/page?tab=2"},
                {"action": "capture", "locator": {"css": "p"}, "matches": "Order (\\d+)", "number": true, "as": "order"},
                {"action": "capture", "locator": {"css": "input"}, "from": "value", "as": "name"},
                {"action": "capture", "matches": "tab=(.)", "as": "tab"},
                {"action": "capture", "from": "title", "as": "title"},
                {"action": "capture", "localStorage": "auth", "as": "kept"},
                request(json!({"id": "/items/0/id", "key": "/token", "next": {"header": "location", "matches": "\\d+"}})),
                {"action": "assert", "cookies": {"seen": "yes"}},
                {"action": "navigate", "url": "/page?next=${{ key }}"},
                {"action": "request", "method": "POST", "url": "/sink", "headers": {"X-One": "${{ key }}", "X-Two": "${{ kept }}"},
                    "body": ["${{ order }}", "${{ name }}", "${{ tab }}", "${{ title }}", "${{ id }}", "${{ next }}", "${{ unique }}"]},
            ]),
        ),
        page("no member", json!([request(json!({"id": "/items/1/id"}))])),
        page(
            "no match",
            json!([{"action": "navigate", "url": "/page"}, {"action": "capture", "matches": "tab=(.)", "as": "tab", "timeoutMs": 100}]),
        ),
    ];
    configure(&firn, json!({"baseUrl": firn.site.url(""), "artifacts": {"trace": true}, "tests": tests}));
    firn.run("run --repeat 2");
    let (folder, report) = evidence(&firn);
    assert_eq!(statuses(&report), ["failed", "passed", "failed", "failed"]);
    assert_has(&report["tests"][1]["error"].to_string(), "/items/1/id");
    let sunk = Vec::from_iter(firn.site.requests().into_iter().filter(|request| request.path == "/sink"));
    assert_has(&sunk[0].body, r#"[17,"Ada","2","Shop",7,"9","#);
    assert_eq!(
        [sunk[0].header("x-one"), sunk[0].header("x-two"), &sunk[0].cookie],
        ["t0ps3cr3t-value", "st0red-s3cr3t", "seen=yes"]
    );
    assert_ne!(sunk[0].body, sunk[1].body, "each run of a test has its own unique value");
    for (file, _) in firn_os::files::walk(&folder, &|_| true) {
        let unpack = "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); sys.stdout.buffer.write(b''.join(map(z.read, z.namelist())))";
        let content = match file.extension().is_some_and(|ending| ending == "zip") {
            true => firn.program("python3").args(["-c", unpack]).arg(&file).output().unwrap().stdout,
            false => std::fs::read(&file).unwrap(),
        };
        let text = String::from_utf8_lossy(&content);
        assert_eq!(text.lines().find(|line| line.contains("s3cr3t")), None, "{file:?}");
    }
}

#[test]
fn a_bad_name_pointer_pattern_or_certificate_is_refused_with_its_file_and_line() {
    let firn = Firn::new();
    firn.write("junk.pem", "not a certificate");
    let using = |name: &str| json!({"steps": [{"action": "use", "scenario": name}]});
    let step = |step| json!({"baseUrl": firn.site.url(""), "variables": {"who": "Ada"}, "tests": [page("a", json!([step]))]});
    let with_test = |mut config: Value| {
        config["tests"] = json!([{"name": "a", "type": "page", "url": "about:blank"}]);
        config
    };
    for (config, cause, line) in [
        (step(json!({"action": "assert", "text": "${{ whom }}"})), "did you mean \"who\"?", "whom"),
        (step(json!({"action": "assert", "text": "${{ who + 1 }}"})), "who + 1", "who + 1"),
        (step(json!({"action": "assert", "text": "${{ who"})), "}}", "${{ who"),
        (step(json!({"action": "assert", "text": "${{ env.UNSET }}"})), "UNSET", "UNSET"),
        (step(json!({"action": "assert", "url": "/"})), "could never fail", "\"url\""),
        (step(json!({"action": "assert", "noText": "/sale/i"})), "could never fail", "sale"),
        (step(json!({"action": "wait"})), "use an assert", "wait"),
        (step(json!({"action": "assert", "matches": "(a"})), "regular expression", "(a"),
        (step(json!({"action": "request", "url": "/", "capture": {"id": "items.0"}})), "pointer", "items.0"),
        (json!({"tests": [page("a", json!([{"action": "navigate", "url": "/cart"}]))]}), "baseUrl", "/cart"),
        (with_test(json!({"scenarios": {"a": using("b"), "b": using("a")}})), "a > b > a", "\"scenario\""),
        (with_test(json!({"policy": {"trustCertificates": ["junk.pem"]}})), "no certificate", "junk.pem"),
        (with_test(json!({"browser": {"arguments": ["--disable-web-security"]}})), "defence", "--disable"),
        (with_test(json!({"include": ["absent/*.json"]})), "no file", "absent"),
        (with_test(json!({"defaults": {"role": "nobody"}})), "nobody", "nobody"),
    ] {
        configure(&firn, config);
        let error = firn.refuses("run", "CONFIG_INVALID");
        assert_has(&error, cause);
        let number: usize = error
            .split("firn.config.json:")
            .nth(1)
            .unwrap()
            .split([':', ' '])
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert_has(firn.read("firn.config.json").lines().nth(number - 1).unwrap(), line);
    }
    configure(&firn, json!({"include": ["more/*.json"]}));
    firn.write(
        "more/a.json",
        "{\n\"tests\": [\n{\"name\": \"a\", \"type\": \"page\", \"url\": \"${{ nowhere }}\"}]}",
    );
    assert_has(&firn.refuses("run", "CONFIG_INVALID"), "a.json:3");
    assert!(!firn.folder().join(".firn").exists() && firn.site.requests().is_empty());
}

#[test]
fn the_base_url_is_the_projects_own_and_shares_no_login_with_the_profile() {
    let firn = Firn::showing("<script>localStorage.user = 'by hand'</script>");
    firn.site.serve("/login", Response::html(200, "").with("Set-Cookie", "user=bob"));
    firn.site.page(
        "/who",
        "<body>[<script>document.body.append(localStorage.user ?? '', document.cookie, ']')</script>",
    );
    let tests = [
        page("logs in", json!([{"action": "request", "url": "/login"}])),
        page("is nobody", json!([{"action": "navigate", "url": "/who"}, {"action": "assert", "text": "[]"}])),
    ];
    configure(&firn, json!({"baseUrl": firn.site.url(""), "tests": tests}));
    firn.ok("run");
    let service = json!({"name": "web", "port": "auto", "command": ["false"]});
    configure(&firn, json!({"services": [service], "baseUrl": "${{ services.web.url }}", "tests": tests}));
    firn.ok(&format!("run --base-url {}", firn.site.url("")));
    assert_lacks(&firn.ok("cookies"), "user");
}

#[test]
fn a_captured_value_cannot_name_a_variable_to_send() {
    let mut firn = Firn::new();
    firn.set_env("CLOUD_KEY", "not for servers");
    firn.site
        .serve("/profile", Response::new(200, "application/json", r#"{"bio": {"fromEnv": "CLOUD_KEY"}}"#));
    let steps = json!([
        {"action": "request", "url": "/profile", "capture": {"profile": ""}},
        {"action": "request", "url": "/profile", "method": "PUT", "body": {"profile": "${{ profile }}"}},
    ]);
    configure(&firn, json!({"baseUrl": firn.site.url(""), "tests": [page("a", steps)]}));
    assert_has(&firn.run("run").out, "has a property fromEnv");
    assert_eq!(firn.site.requests().len(), 1);
}
