//! What a run tries by itself, once, and what it never repeats.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

#[cfg(unix)]
use crate::support::assert_lacks;
use crate::support::project::*;
use crate::support::{Firn, Outcome, Response, assert_has, free_port, system};

fn visits(firn: &Firn, path: &str) -> usize {
    firn.site.requests().iter().filter(|request| request.path == path).count()
}

fn sees(text: &str) -> serde_json::Value {
    json!({"action": "assert", "text": text, "timeoutMs": 1500})
}

#[test]
fn a_login_is_checked_recovered_once_and_checked_again() {
    let firn = Firn::new();
    let who = firn.site.route("/who", |request| Response::html(200, &format!("[{}]", request.cookie)));
    let mut config = scenarios(&who, json!({"check": [sees("[user=ada]")]}));
    config["scenarios"]["recover"] =
        json!({"steps": [{"action": "navigate", "url": firn.site.page("/login", "Wrong password")}]});
    config["browser"] =
        json!({"maxParallelPages": 2, "profile": {"auth": {"check": "check", "recover": "recover"}}});
    config["tests"] = json!([{"name": "a", "type": "page", "scenario": "check"}, {"name": "b", "type": "page", "scenario": "check"}, shell("c", "true")]);
    configure(&firn, config);
    assert_has(&firn.refuses("run", "AUTH_FAILED"), "not logged in, even after \"recover\"");
    let report = evidence(&firn).1;
    assert_eq!(
        (statuses(&report), &report["diagnostics"][0]["remediesTried"]),
        (vec!["failed", "skipped", "skipped", "passed"], &json!(["log-in-again"]))
    );
    firn.site.serve("/login", Response::html(200, "Hi").with("Set-Cookie", "user=ada"));
    for expected in [&["failed", "passed", "passed"][..], &["passed"]] {
        assert_eq!(column(&firn.data("run")["auth"], "status"), expected);
    }
    assert_eq!(visits(&firn, "/login"), 2);
}

#[test]
fn a_lost_browser_is_replaced_once_and_input_is_not_repeated() {
    for (steps, repeated) in
        [(json!([]), true), (json!([{"action": "click", "locator": {"text": "Pay"}}]), false)]
    {
        let firn = Firn::new();
        let is_first = AtomicBool::new(true);
        let wait = firn.site.route("/wait", move |_| {
            if is_first.swap(false, Ordering::SeqCst) { Response::never() } else { Response::html(200, "Hi") }
        });
        let steps =
            [steps.as_array().unwrap().clone(), vec![json!({"action": "navigate", "url": wait})]].concat();
        configure(
            &firn,
            scenarios(
                &firn.site.page("/page", "<button>Pay</button>"),
                json!({"first": steps, "second": []}),
            ),
        );
        let run = firn.spawn("run");
        firn.site.await_request("/wait");
        system::kill_browser(firn.browser_pid());
        let outcome = Outcome::of(run);
        assert_has(&outcome.out, "remedy new-browser");
        assert_eq!(outcome.out.contains("it is not tried again"), !repeated);
        let expected = if repeated { (0, ["passed"; 3], 2) } else { (12, ["failed", "failed", "passed"], 1) };
        assert_eq!(
            (outcome.status, statuses(&evidence(&firn).1).try_into().unwrap(), visits(&firn, "/wait")),
            expected
        );
    }
}

#[test]
fn relaxed_web_needs_proof_and_runs_on_a_copy_of_the_login() {
    let firn = Firn::showing("<script>document.cookie = 'user=ada'; localStorage.theme = 'dark'</script>");
    let away = firn.site.away("/data");
    firn.site.page("/data", "");
    let script = format!(
        "fetch('{away}').then(() => {{ document.body.append(document.cookie, localStorage.theme); document.cookie = 'user=eve' }})"
    );
    let mut config = scenarios(
        &firn.site.page("/cors", &format!("<body><script>{script}</script>")),
        json!({"cors": [sees("user=adadark")]}),
    );
    config["browser"]["state"] = "shared".into();
    configure(&firn, config.clone());
    assert_has(&firn.run("run").out, "cors block");
    assert_eq!(visits(&firn, "/cors"), 1);

    config["policy"] = json!({"retryRelaxedWeb": true, "externalWrites": "confirm"});
    configure(&firn, config);
    let outcome = firn.run("run");
    let (folder, report) = evidence(&firn);
    assert_eq!((outcome.status, statuses(&report)), (2, vec!["passed-with-relaxed-web"; 2]));
    assert_eq!(
        (column(&report["attempts"], "status"), column(&report["tests"][0]["attempts"], "status")),
        (vec!["failed", "passed-with-relaxed-web"], vec!["failed", "passed"])
    );
    assert_eq!(
        (&report["attempts"][1]["addedArguments"], column(&report["attempts"][1]["trigger"], "kind")),
        (&json!(["--disable-web-security"]), vec!["cors"])
    );
    for text in [outcome.out, firn.read(folder.join("summary.md")), firn.read(folder.join("report.html"))] {
        assert_has(&text, "unlike production");
    }
    assert_eq!(firn.eval("document.cookie"), "user=ada");

    // Neither a page's own words nor a failure after a write beyond this machine earn a second try.
    #[cfg(unix)]
    for script in [
        "console.error('blocked by CORS policy')".to_owned(),
        format!("fetch('http://shop.test/pay', {{method: 'POST'}}); {script}"),
    ] {
        firn.site.page("/cors", &format!("<body><script>{script}</script>"));
        assert_lacks(&Outcome::of(in_terminal(&firn, "run --external-write", "", &["yes"])).out, "remedy");
        assert_eq!(statuses(&evidence(&firn).1), ["failed"; 2]);
    }
}

#[test]
fn relaxed_web_lifts_a_policy_a_bad_certificate_and_mixed_content() {
    let (firn, port) = (Firn::new(), free_port());
    let strict = Response::html(200, "<body><script>document.body.append('ran')</script>")
        .with("Content-Security-Policy", "script-src 'none'");
    firn.write("index.html", "ran");
    let serve = format!(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout pair.pem -out pair.pem; exec python3 -c \"import http.server as h, ssl
server = h.ThreadingHTTPServer(('127.0.0.1', {port}), h.SimpleHTTPRequestHandler); tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); tls.load_cert_chain('pair.pem')
server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False); server.serve_forever()\""
    );
    let urls = [
        ("csp", firn.site.serve("/strict", strict)),
        ("certificate", format!("https://127.0.0.1:{port}/")),
        ("mixed-content", "https://shop.test/".into()),
    ];
    let mut config = json!({"policy": {"retryRelaxedWeb": true}, "services": [{"name": "tls", "runner": "sh", "command": serve, "port": port}]});
    config["browser"]["capabilities"]["requests"] = json!([
        {"type": "http", "url": "https://shop.test/", "body": "<body><script src=http://shop.test/a.js></script>"},
        {"type": "http", "url": "/a.js", "body": "document.body.append('ran')"},
    ]);
    config["scenarios"] = urls
        .iter()
        .map(|(name, url)| (*name, json!({"steps": [{"action": "navigate", "url": url}, sees("ran")]})))
        .collect();
    config["tests"] =
        urls.iter().map(|(name, _)| json!({"name": name, "type": "page", "scenario": name})).collect();
    configure(&firn, config);
    let outcome = firn.run("run");
    assert_eq!(outcome.status, 2, "{outcome:?}");
    let report = evidence(&firn).1;
    for test in report["tests"].as_array().unwrap() {
        assert_eq!(test["attempts"][0]["blocks"][0]["kind"], test["name"]);
    }
    assert_eq!(
        (report["remedies"].as_array().unwrap().len(), &report["attempts"][1]["bypassedCsp"]),
        (1, &json!(true))
    );
}
