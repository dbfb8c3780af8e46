//! Each claim about attributes, lists, storage, requests and snapshots holds once the page gets there, and fails when it should.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has};

const PAGE: &str = "<title>Cart 2</title><input value=A17><ul><li>Tea</ul><a class='link on-sale'>Go</a><script>
    setTimeout(() => {
        document.querySelector('ul').innerHTML = '<li>Milk<li>Tea<li hidden>Old';
        Object.assign(document.querySelector('a'), {href: '/cart', className: 'link on'});
        document.querySelector('input').focus();
        localStorage.cart = JSON.stringify({items: [{id: 1, size: 'L'}]}); sessionStorage.step = 'two'; document.cookie = 'theme=dark';
        fetch('/api', {method: 'POST', body: JSON.stringify({id: 1, note: 'hi'})}).then(() => document.body.append('Done'));
    }, 200)</script>";

fn project() -> (Firn, String) {
    let firn = Firn::new();
    firn.site.serve("/api", Response::html(201, ""));
    let url = firn.site.page("/page", PAGE);
    (firn, url)
}

fn assert(mut claim: Value) -> Value {
    claim["action"] = "assert".into();
    claim
}

#[test]
fn each_claim_waits_for_the_page_and_fails_when_it_should() {
    let (firn, url) = project();
    let (link, items, input) = (json!({"css": "a"}), json!({"css": "li"}), json!({"css": "input"}));
    let holding = [
        json!({"locator": link, "attributes": {"href": "/cart", "target": false, "class": {"matches": "^link"}}}),
        json!({"locator": link, "class": "on link", "noClass": "on-sale"}),
        json!({"locator": input, "state": "focused", "valueMatches": "^A\\d+$"}),
        json!({"locator": items, "texts": ["Milk", "Tea"], "exact": true}),
        json!({"matches": "Milk\\s+Tea", "urlMatches": "/page$", "titleMatches": "\\d"}),
        json!({"localStorage": {"cart": {"json": {"items": [{"id": 1}]}}, "other": false}, "sessionStorage": {"step": "two"}, "cookies": {"theme": "dark"}}),
        json!({"request": {"url": "/api", "method": "POST", "json": {"id": 1}, "body": "hi", "status": 201, "count": 1}, "noRequest": {"url": "/api", "method": "GET"}}),
    ];
    let failing = [
        ("found \"/cart\"", json!({"locator": link, "attributes": {"href": "/car"}})),
        ("the attribute \"href\"", json!({"locator": link, "attributes": {"href": false}})),
        ("the class \"li\"", json!({"locator": link, "class": "li"})),
        ("found \"link on\"", json!({"locator": link, "noClass": "on"})),
        ("nothing matches css=h1", json!({"locator": {"css": "h1"}, "noClass": "on"})),
        ("focused", json!({"locator": link, "state": "focused"})),
        ("Milk", json!({"locator": items, "texts": ["Tea", "Milk"]})),
        ("Tea", json!({"locator": items, "texts": ["Milk"]})),
        ("^Tea", json!({"matches": "^Tea"})),
        ("found \"A17\"", json!({"locator": input, "valueMatches": "^\\d"})),
        ("/cart$", json!({"urlMatches": "/cart$"})),
        ("found \"Cart 2\"", json!({"titleMatches": "3"})),
        ("size", json!({"localStorage": {"cart": {"json": {"items": [{"size": "S"}]}}}})),
        ("found \"two\"", json!({"sessionStorage": {"step": "tw"}})),
        ("\"cart\"", json!({"sessionStorage": {"cart": true}})),
        ("\"theme\"", json!({"cookies": {"theme": false}})),
        ("/other", json!({"request": {"url": "/other"}})),
        ("note", json!({"request": {"url": "/api", "json": {"note": "ho"}}})),
        ("201", json!({"request": {"url": "/api", "status": 200}})),
        ("2 requests", json!({"request": {"url": "/api", "count": 2}})),
        ("0 requests", json!({"noRequest": {"url": "/api", "body": "hi"}})),
    ];
    let mut all = json!({});
    holding
        .iter()
        .enumerate()
        .for_each(|(index, claim)| all[format!("holds {index}")] = json!([assert(claim.clone())]));
    for (cause, mut claim) in failing {
        claim["timeoutMs"] = 100.into();
        all[cause] = json!([assert(json!({"text": "Done"})), assert(claim)]);
    }
    let mut config = scenarios(&url, all);
    config["artifacts"] = json!({"screenshots": "never"});
    configure(&firn, config);
    firn.run("run --parallel-pages 2");
    for test in evidence(&firn).1["tests"].as_array().unwrap() {
        match (test["name"].as_str().unwrap(), test["error"]["message"].as_str()) {
            (name, message) if name.starts_with("holds") => {
                assert_eq!((test["status"].as_str(), message), (Some("passed"), None))
            }
            (cause, message) => {
                assert_has(message.unwrap_or_default(), "step 3");
                assert_has(message.unwrap_or_default(), cause);
            }
        }
    }
}

#[test]
fn a_snapshot_is_stored_on_request_and_a_change_is_shown_as_a_diff() {
    let (firn, url) = project();
    let steps = json!([
        assert(json!({"text": "Done"})),
        assert(json!({"locator": {"css": "ul"}, "snapshot": "list.txt", "timeoutMs": 300}))
    ]);
    configure(&firn, scenarios(&url, json!({"a": steps})));
    let missing = firn.run("run");
    assert_has(&(missing.out + &missing.err), "--update-baselines");
    firn.ok("run --update-baselines");
    let stored = firn.read("list.txt");
    firn.write("list.txt", format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    firn.ok("run");
    firn.write("list.txt", stored.replace("Milk", "Cream"));
    let printed = firn.run("run").out;
    let marked = |mark: &str, text: &str| {
        printed.lines().any(|line| line.trim_start().starts_with(mark) && line.contains(text))
    };
    assert!(marked("| -", "Cream") && marked("| +", "Milk"), "{printed}");
}
