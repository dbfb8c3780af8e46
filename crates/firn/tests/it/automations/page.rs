use std::io::{Read, Write};

use serde_json::Value;

use crate::support::task::{manifest, write_task};
use crate::support::{Firn, assert_has};

#[test]
fn the_page_runs_edits_and_rolls_back_and_shows_markup_as_text() {
    let firn = Firn::with_packs();
    write_task(&firn, "greet", "print('<img src=x onerror=alert(1)>')\nreturn {'to': inputs.get('who')}");
    firn.write(
        "greet/automation.toml",
        manifest("greet", "").replace("name = 'greet'", "name = '<b>Greet</b>'"),
    );
    (0..2).for_each(|_| drop(firn.ok("automation publish greet")));
    firn.ok(&format!("open {}", firn.ok("automation ui")));
    let steps = |lines: &str| firn.run_with_input("batch --timeout 60", lines.as_bytes()).ok();
    let is_accessible = || assert_eq!(firn.data("a11y")["violations"], 0);
    steps("verify-text '<b>Greet</b>'\nverify-url '#/automations'");
    is_accessible();
    steps(
        "click 'text=<b>Greet</b>'\nclick text=Edit\nselect label=Schedule cron\nfill 'label=Cron pattern' nonsense\nclick text=Save\nverify-text 'Schedule.cron is'",
    );
    is_accessible();
    steps(
        "fill 'label=Cron pattern' '0 9 1 1 *'\nfill 'label=Inputs, as JSON' '{\"who\": \"Ada\"}'\nclick text=Save\nclick 'text=Run now'\nverify-text success",
    );
    is_accessible();
    let seen = firn.data("automation inspect greet --version 2");
    assert_eq!(
        [&seen["live_config"]["schedule_kind"], &seen["snapshot_config"]["schedule_kind"]],
        ["cron", "manual"]
    );
    steps(
        "click 'css=td a'\nverify-text '<img src=x onerror=alert(1)>'\nverify-text '\"to\": \"Ada\"'\nclick text=Retry\nverify-text retry --exact\nclick role=link[name=greet]",
    );
    steps(
        "click 'text=Make version 1 live'\nverify-text 'Make version 2 live'\nclick text=Disable\nverify-text disabled",
    );
    assert_has(&firn.ok("automation list"), "version 1, manual, disabled");
}

#[test]
fn the_page_answers_only_its_own_login() {
    let firn = Firn::new();
    let link = firn.ok("automation ui");
    let (host, token) = link.trim_start_matches("http://").split_once("/#").unwrap();
    let post = |call: &str, headers: &[&str], body: &str| {
        let (mut stream, mut reply) = (std::net::TcpStream::connect(host).unwrap(), String::new());
        let head = headers.join("\r\n");
        write!(
            stream,
            "POST /api/{call} HTTP/1.1\r\n{head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        _ = stream.read_to_string(&mut reply);
        (
            reply[9..12].to_owned(),
            serde_json::from_str::<Value>(reply.split_once("\r\n\r\n").unwrap().1).unwrap()["data"].take(),
        )
    };
    let (own_host, origin, log_in) = (
        &*format!("Host: {host}"),
        &*format!("Origin: http://{host}"),
        &*format!(r#"{{"token": "{token}"}}"#),
    );
    assert_eq!(post("login", &[own_host, "Origin: http://localhost"], log_in).0, "403");
    let granted = post("login", &[own_host, origin], log_in).1;
    assert_eq!(post("login", &[own_host, origin], log_in).0, "401");
    let login = &*format!("Authorization: Bearer {}", granted["login"].as_str().unwrap());
    let csrf = &*format!("X-CSRF-Token: {}", granted["csrf"].as_str().unwrap());
    for (headers, status) in [
        (&[own_host, origin, login, csrf][..], "200"),
        (&[own_host, origin, csrf], "401"),
        (&[own_host, origin, login], "403"),
        (&[own_host, login, csrf], "403"),
        (&["Host: other.test", origin, login, csrf], "403"),
    ] {
        assert_eq!(post("automations", headers, "{}").0, status, "{headers:?}");
    }
}
