use std::io::{Read, Write};

use serde_json::{Value, json};

use super::{Console, evaluate};
use crate::support::project::{configure, evidence, scenarios, shell};
use crate::support::{Firn, assert_has, assert_lacks};

/// Returns the status, the head and the body.
fn exchange(host: &str, start: &str, headers: &[&str], body: &Value) -> (u16, String, Value) {
    let (mut stream, mut reply, body) =
        (std::net::TcpStream::connect(host).unwrap(), String::new(), body.to_string());
    let request = format!(
        "{start} HTTP/1.1\r\n{}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        headers.join("\r\n"),
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    _ = stream.read_to_string(&mut reply);
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), head.to_owned(), serde_json::from_str(body).unwrap_or_default())
}

#[test]
fn only_its_own_page_is_answered_and_that_cannot_choose_a_path_or_a_program() {
    let firn = Firn::new();
    let mut config = scenarios(&firn.site.page("/", ""), json!({"home": []}));
    config["artifacts"] = json!({"screenshots": "always"});
    configure(&firn, config);
    firn.ok("run");
    let console = Console::start(&firn, "--root .");
    let (host, token) = console.link.trim_start_matches("http://").split_once("/#").unwrap();
    let post = |call: &str, headers: &[&str], body: Value| {
        exchange(host, &format!("POST /api/{call}"), headers, &body)
    };
    let (own_host, origin, log_in) =
        (&*format!("Host: {host}"), &*format!("Origin: http://{host}"), json!({"token": token}));
    assert_has(
        &exchange(host, "GET /", &[own_host], &Value::Null).1,
        "content-security-policy: default-src 'none'; script-src 'self';",
    );
    assert_eq!(exchange(host, "GET /", &["Host: other.test"], &Value::Null).0, 403);
    assert_eq!(post("login", &[own_host, "Origin: http://localhost"], log_in.clone()).0, 403);
    let granted = post("login", &[own_host, origin], log_in.clone()).2["data"].take();
    assert_eq!(post("login", &[own_host, origin], log_in).0, 401);
    let login = &*format!("Authorization: Bearer {}", granted["login"].as_str().unwrap());
    let csrf = &*format!("X-CSRF-Token: {}", granted["csrf"].as_str().unwrap());
    for (headers, status) in [
        (&[own_host, origin, csrf][..], 401),
        (&[own_host, origin, login], 403),
        (&[own_host, origin, login, "X-CSRF-Token: guess"], 403),
        (&[own_host, login, csrf], 403),
        (&[own_host, "Origin: null", login, csrf], 403),
        (&["Host: other.test", origin, login, csrf], 403),
    ] {
        assert_eq!(post("projects", headers, json!({})).0, status, "{headers:?}");
    }

    let call = |name: &str, args: Value| post(name, &[own_host, origin, login, csrf], args).2;
    let (project, (folder, report)) = (call("projects", json!({}))["data"][0]["id"].take(), evidence(&firn));
    let (run, manifest) = (report["id"].as_str().unwrap(), report["manifest"].as_array().unwrap());
    let picture =
        manifest.iter().filter_map(|file| file["path"].as_str()).find(|path| path.ends_with(".png")).unwrap();
    let outside = firn.write("private.txt", "not the run's");
    crate::support::system::link(&outside, folder.join("logs").join("link.log"));
    let file = |path: &str| json!({"project": project, "run": run, "file": path, "reveal": true});
    for (name, args, code) in [
        ("run", json!({"project": project, "run": format!("../runs/{run}")}), "RUN_NOT_FOUND"),
        ("run-text", file("../../../private.txt"), "FILE_NOT_FOUND"),
        ("run-bytes", file(outside.to_str().unwrap()), "FILE_NOT_FOUND"),
        ("run-bytes", file("logs/link.log"), "FILE_NOT_FOUND"),
        (
            "run-bytes",
            json!({"project": project, "run": run, "file": format!("./{picture}")}),
            "FILE_NOT_FOUND",
        ),
        ("run-text", json!({"project": project, "run": run, "file": picture}), "CONFIRMATION_REQUIRED"),
        ("run-bytes", json!({"project": project, "run": run, "file": picture}), "CONFIRMATION_REQUIRED"),
        ("run-start", json!({"project": project, "env": {"A": "1"}}), "INVALID_INPUT"),
        ("run-start", json!({"project": project, "runtime": "/bin/true"}), "INVALID_INPUT"),
        ("run-start", json!({"project": project, "profile": "../up"}), "INVALID_INPUT"),
        (
            "automation-edit",
            json!({"id": "a", "edit": {"revision": "", "before_run_hooks": ["true"]}}),
            "INVALID_INPUT",
        ),
        ("answer", json!({"id": "", "yes": true}), "INVALID_INPUT"),
    ] {
        assert_eq!(call(name, args.clone())["error"]["code"], code, "{args}");
    }
    assert_eq!(exchange(host, &format!("GET /.firn/runs/{run}/run.json"), &[own_host], &Value::Null).0, 401);
    assert_lacks(&json!([call("profiles", json!({})), call("doctor", json!({}))]).to_string(), "/");
}

#[test]
fn events_go_only_to_a_page_that_is_logged_in_and_change_nothing() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("unit", "true")]}));
    let console = Console::open(&firn, "--root .", "projects");
    let host = console.link.trim_start_matches("http://").split('/').next().unwrap();
    let handshake =
        [&format!("Host: {host}"), "Upgrade: websocket", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="];
    for origin in [&["Origin: http://localhost"][..], &[]] {
        assert_eq!(exchange(host, "GET /events", &[&handshake, origin].concat(), &Value::Null).0, 403);
    }
    let first_answer = |login: &str, subscription: Value| {
        let script = format!(
            "new Promise((resolve) => {{
                const socket = new WebSocket(`ws://${{location.host}}/events`);
                socket.onopen = () => [{login}, JSON.stringify({subscription})].forEach((text) => socket.send(text));
                socket.onmessage = ({{ data }}) => /^.\"(view|refused)/.test(data) && resolve(JSON.parse(data));
            }})"
        );
        evaluate(&firn, &script)
    };
    let listing = json!({"id": 1, "call": "projects", "args": {}});
    assert_eq!(
        first_answer("JSON.stringify({login: 'guess', csrf: 'guess'})", listing.clone()),
        r#"{"refused":true}"#
    );
    assert_has(&first_answer("localStorage.login", listing), "Shop");
    let project = firn.data("project list")["projects"][0]["id"].take();
    let change = json!({"id": 1, "call": "project-remove", "args": {"project": project}});
    assert_has(&first_answer("localStorage.login", change), "that call is no view");
    assert_has(&firn.ok("project list"), "firn.config.json");
    assert_eq!(evaluate(&firn, "document.cookie"), "\"\"");
}
