//! The set that stands in for chrome-devtools-mcp.

use serde_json::{Value, json};

use crate::support::project::{extension, with_worker};
use crate::support::{Firn, Mcp, assert_has, assert_lacks};

fn showing(firn: &Firn, flags: &str, html: &str) -> (Mcp, String) {
    let mut client = Mcp::start(firn, &format!("--tools chrome-devtools --headless {flags}"));
    client.ok("navigate_page", json!({"url": firn.site.page("/page", html)}));
    let snapshot = client.ok("take_snapshot", json!({}));
    (client, snapshot)
}

fn uid<'a>(snapshot: &'a str, part: &str) -> &'a str {
    let line = snapshot.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("{snapshot}"));
    line.trim().trim_start_matches("uid=").split(' ').next().unwrap()
}

fn evaluate(client: &mut Mcp, arguments: Value) -> Value {
    serde_json::from_str(client.ok("evaluate_script", arguments).lines().nth(2).unwrap()).unwrap()
}

#[test]
fn snapshots_are_complete_and_the_engine_s_rules_hold() {
    let firn = Firn::new();
    let rows: String = (0..2000).map(|row| format!("<p>Row {row}</p>")).collect();
    let html = format!(
        "<title>Shop</title><div id=box><button onclick=\"document.title = 'Saved'\">Save</button></div>
        <select multiple aria-label=Extras><option>Bulb<option>Shade<option>Cord</select>{rows}"
    );
    let (mut client, snapshot) = showing(&firn, "--viewport=640x480", &html);
    assert_has(&snapshot, "\nuid=1_0 RootWebArea \"Shop\"");
    assert_eq!(snapshot.matches("\"Row ").count(), 2000);
    let (save, extras) = (uid(&snapshot, "\"Save\""), uid(&snapshot, "\"Extras\""));
    for value in ["Bulb", "Cord"] {
        client.ok("fill", json!({"uid": extras, "value": value}));
    }
    let chosen = json!({"function": "(list) => [innerWidth, ...[...list.selectedOptions].map((one) => one.text)]", "args": [extras]});
    assert_eq!(evaluate(&mut client, chosen), json!([640, "Bulb", "Cord"]));

    evaluate(&mut client, json!({"function": "() => (box.innerHTML += '', 1)"}));
    client.ok("click", json!({"uid": save, "pageId": 1}));
    assert_has(&client.ok("list_pages", json!({})), "1: Saved (");
    evaluate(
        &mut client,
        json!({"function": "() => (box.insertAdjacentHTML('afterend', '<div style=\"position: fixed; inset: 0\">Wall</div>'), 1)"}),
    );
    client.refuses("click", json!({"uid": save}), "TARGET_COVERED");
    client.refuses("click", json!({"uid": "9_9"}), "9_9");
    client.refuses("take_snapshot", json!({"pageId": 7}), "list_pages");
}

#[test]
fn a_click_chooses_an_option_and_a_uid_belongs_to_one_page() {
    let firn = Firn::new();
    let (mut client, snapshot) =
        showing(&firn, "", "<select aria-label=Size><option>S<optgroup label=More><option>M</select>");
    assert_has(&snapshot, "combobox \"Size\" expandable haspopup=\"menu\" value=\"S\"");
    assert_has(&snapshot, "option \"S\" selected");
    let option = uid(&snapshot, "option \"M\"");
    client.ok("click", json!({"uid": option}));
    assert_eq!(
        evaluate(&mut client, json!({"function": "() => document.querySelector('select').value"})),
        "M"
    );

    client.ok("new_page", json!({"url": firn.site.url("/page")}));
    assert_has(&client.ok("take_snapshot", json!({})), "uid=2_0 RootWebArea");
    client.refuses("click", json!({"uid": option}), "not found on page 2");
    assert_has(&client.ok("emulate", json!({"viewport": "400x700,landscape"})), "all pages");
    assert_eq!(evaluate(&mut client, json!({"function": "() => innerWidth"})), 400);
}

#[test]
fn credentials_are_shown_only_when_the_flag_says_so() {
    let firn = Firn::new();
    for (flags, is_shown) in [("", false), ("--redactNetworkHeaders=false", true)] {
        let (mut client, _) = showing(&firn, flags, "<link rel=icon href=data:,>");
        evaluate(
            &mut client,
            json!({"function": "() => fetch('/page', {headers: {Authorization: 'Bearer marmot'}}).then((reply) => reply.text())"}),
        );
        assert_eq!(client.ok("get_network_request", json!({"reqid": 2})).contains("marmot"), is_shown);
    }
}

#[test]
fn records_dialogs_and_extensions_answer_in_its_words() {
    let firn = Firn::new();
    firn.site.page("/data", "the body");
    let html = "<button onclick=\"console.warn('careful'); fetch('/data').then(() => document.title = prompt('Name?'))\">Go</button>";
    let (mut client, snapshot) = showing(&firn, "", html);
    assert_has(&client.ok("click", json!({"uid": uid(&snapshot, "\"Go\"")})), "prompt: Name?");
    client.ok("handle_dialog", json!({"action": "accept", "promptText": "Ada"}));
    assert_eq!(evaluate(&mut client, json!({"function": "() => document.title"})), "Ada");
    assert_has(&client.ok("list_console_messages", json!({"types": ["warn"]})), "[warn] careful");
    let requests = client.ok("list_network_requests", json!({"resourceTypes": ["fetch"]}));
    assert_lacks(&requests, "/page");
    let id = requests.split("reqid=").nth(1).unwrap().split(' ').next().unwrap();
    assert_has(&client.ok("get_network_request", json!({"reqid": id})), "the body");

    let folder = extension(&firn, "helper", with_worker(), &[("worker.js", "self.answer = 42")]);
    client.ok("install_extension", json!({"path": folder}));
    let pages = client.ok("list_pages", json!({}));
    let (worker, url) = pages.lines().last().unwrap().split_once(": ").unwrap();
    assert_eq!(
        evaluate(&mut client, json!({"function": "() => self.answer", "serviceWorkerId": worker})),
        42
    );
    client.ok("uninstall_extension", json!({"id": url.split('/').nth(2)}));
    assert_has(&client.ok("list_extensions", json!({})), "No extensions");
}

#[test]
fn a_user_data_dir_keeps_its_login_and_a_missing_browser_is_never_replaced() {
    let firn = Firn::new();
    drop(showing(&firn, "--userDataDir data", "<script>localStorage.user = 'ada'</script>"));
    firn.ok("stop");
    let user = json!({"function": "() => localStorage.user ?? null"});
    assert_eq!(evaluate(&mut showing(&firn, "--user-data-dir=data", "").0, user.clone()), "ada");
    assert_eq!(evaluate(&mut showing(&firn, "", "").0, user), Value::Null);
    for flag in ["--channel canary", "--executable-path /no/browser"] {
        Mcp::start(&firn, &format!("--tools chrome-devtools --isolated {flag}")).refuses(
            "list_pages",
            json!({}),
            flag.rsplit(' ').next().unwrap(),
        );
    }
    firn.refuses("mcp --browserUrl http://127.0.0.1:1 --isolated", "INVALID_INPUT");
}

#[test]
fn a_secret_that_equals_a_word_or_a_number_of_a_result_does_not_fail_the_tool() {
    let firn = Firn::new();
    for (name, value) in [("WORD", "confirm"), ("PIN", "123456")] {
        firn.store_secret(name, &firn.site.away(""), value);
    }
    let html = r#"<button onclick="confirm('Please confirm 123456')">Go</button>"#;
    let (mut client, snapshot) = showing(&firn, "", html);
    let clicked = client.ok("click", json!({"uid": uid(&snapshot, "\"Go\"")}));
    assert_has(&clicked, "Please [redacted] [redacted]");
    client.ok("handle_dialog", json!({"action": "accept"}));

    let post = "async () => [(await fetch('/page', {method: 'POST', body: 'x'.repeat(123456)})).ok, 123456, 'confirm']";
    assert_has(&client.ok("evaluate_script", json!({"function": post})), r#"[true,[redacted],"[redacted]"]"#);
    let listed = client.ok("list_network_requests", json!({"resourceTypes": ["fetch"]}));
    let id: u64 = listed.split("reqid=").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert_has(&client.ok("get_network_request", json!({"reqid": id})), "xxxx");
}
