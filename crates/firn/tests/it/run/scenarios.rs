//! Steps and assertions. The capability lab shows each of them passing; here each fails when it should.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has};

#[test]
fn every_assertion_can_fail_and_shows_the_step_both_values_and_the_picture() {
    let firn = Firn::with_packs();
    firn.site.serve("/file", Response::new(200, "text/csv", "a,b"));
    let html =
        "<title>Shop</title><p>One<p>Two<input value=Ada disabled><a href=/file download=sold.csv>Get</a>
        <button onclick=alert('Sure?')>Ask</button><script>console.error('broken')</script>";
    let (get, input) = (json!({"text": "Get"}), json!({"css": "input"}));
    let assert = |mut claim: serde_json::Value| {
        (claim["action"], claim["timeoutMs"]) =
            ("assert".into(), if claim["accessibility"] == true { 60_000 } else { 200 }.into());
        json!([claim])
    };
    let failing = json!({
        "found \"One Two Get Ask\"": assert(json!({"text": "Three"})),
        "expected no text \"Two\"": assert(json!({"noText": "Two"})),
        "nothing matches css=h1": assert(json!({"locator": {"css": "h1"}, "noText": "Two"})),
        "found \"Ada\"": assert(json!({"locator": input, "value": "Eve"})),
        "found \"disabled\"": assert(json!({"locator": input, "state": "enabled"})),
        "3 elements to match css=p, found \"2\"": assert(json!({"locator": {"css": "p"}, "count": 3})),
        "the URL to contain": assert(json!({"url": "/cart"})),
        "the title to be": assert(json!({"title": "Sho", "exact": true})),
        "1 error: broken": assert(json!({"consoleErrors": 0})),
        "label at input": assert(json!({"accessibility": true})),
        "nothing matches css=p:first-of-type >> text": assert(json!({"locator": {"text": "Two", "within": {"css": "p:first-of-type"}}})),
        "found sold.csv": [{"action": "waitDownload", "locator": get, "name": "bought.csv"}],
        "found a,b": [{"action": "waitDownload", "locator": get, "text": "c"}],
        "no download began": [{"action": "waitDownload", "timeoutMs": 100}],
        "found \"Sure?\"": [{"action": "click", "locator": {"text": "Ask"}}, {"action": "dialog", "message": "Really?"}],
        "found \"no dialog\"": [{"action": "dialog", "timeoutMs": 100}],
        "a tab that fits": [{"action": "switchTab", "timeoutMs": 100}],
    });
    configure(&firn, scenarios(&firn.site.page("/page", html), failing.clone()));
    let printed = firn.run("run").out;
    let (folder, report) = evidence(&firn);
    for test in report["tests"].as_array().unwrap() {
        assert_has(test["error"]["message"].as_str().unwrap_or_default(), test["name"].as_str().unwrap());
    }
    let picture = folder.join(report["tests"][3]["screenshot"].as_str().unwrap());
    assert_has(&printed, "step 2 (assert css=input)");
    assert_has(
        &printed,
        &format!("  expected \"Eve\"\n  actual \"Ada\"\n  screenshot {}", picture.display()),
    );
    assert_eq!(
        [firn.read(folder.join("downloads/sold.csv")), firn.read(folder.join("downloads/sold-2.csv"))],
        ["a,b", "a,b"]
    );
    assert!(!firn.home.join("downloads").exists());
}

#[test]
fn a_tests_timeout_ends_whatever_it_waits_for() {
    let firn = Firn::new();
    firn.site.serve("/never", Response::never());
    let mut config = scenarios(
        &firn.site.page("/page", "<a href=/never>Go</a>"),
        json!({"a": [{"action": "click", "locator": {"text": "Go"}, "timeoutMs": 600_000}]}),
    );
    (config["tests"][0]["timeoutMs"], config["artifacts"]) = (2000.into(), json!({"screenshots": "never"}));
    configure(&firn, config);
    assert_has(&firn.run("run").out, "the test did not end in 2s");
}

#[test]
fn a_baseline_is_written_only_on_request_and_a_restless_page_equals_it_twenty_times() {
    let firn = Firn::new();
    let page = |colour: &str| {
        let html = format!(
            "<style>@keyframes spin {{ to {{ rotate: 1turn }} }}</style><h1 style='animation: spin 1s infinite; color: {colour}'>Hi</h1><input autofocus>"
        );
        firn.site.page("/page", &html)
    };
    let claim = json!({"action": "assert", "screenshot": "baselines/home.png"});
    configure(&firn, scenarios(&page("red"), json!({"looks": [claim]})));
    assert_has(&firn.run("run").out, "there is no baseline");
    assert!(!firn.folder().join("baselines").exists());
    assert_has(&firn.ok("run --update-baselines"), "note: wrote the baseline");
    configure(&firn, scenarios(&page("red"), json!({"looks": vec![claim; 20]})));
    firn.ok("run");
    page("blue");
    assert_has(&firn.run("run").out, "BASELINE_DIFFERS");
    let roles = evidence(&firn).1["tests"][0]["attempts"][0]["files"].take();
    assert_eq!(column(&roles, "role")[..3], ["baseline", "actual", "diff"]);
}

#[test]
fn a_broken_page_fails_however_it_is_reached_unless_its_content_is_asserted() {
    let firn = Firn::new();
    firn.site.serve("/500", crate::support::Response::html(500, "<h1>Sorry</h1>"));
    firn.site.page("/blank", "<script src=/missing.js></script>");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let links = format!(
        "<a href=http://{closed}/>Dead</a> <a href=/500>Same</a> <a href=/500 target=_blank>New</a> <a href=/blank>Blank</a>
        <button onclick=\"confirm('Sure?')\">Ask</button> <button onclick=alert(1)>Tell</button>"
    );
    let click = |text| json!({"action": "click", "locator": {"text": text}});
    let (switch, sorry) =
        (json!({"action": "switchTab"}), json!({"action": "assert", "locator": {"css": "h1"}}));
    let config = scenarios(
        &firn.site.page("/page", &links),
        json!({
            "dead": [click("Dead"), {"action": "assert", "noText": "Oops"}],
            "tab": [click("New"), switch],
            "absence": [click("Same"), {"action": "assert", "locator": {"css": ".error"}, "count": 0}],
            "body": [click("Same"), {"action": "assert", "locator": {"css": "body"}}],
            "script": [click("Blank"), {"action": "assert", "consoleErrors": 0}],
            "dialog": [click("Ask")],
            "meant": [click("New"), switch, sorry, switch, switch],
            "answered": [click("Ask"), {"action": "dialog"}, click("Tell")],
        }),
    );
    configure(&firn, config);
    firn.run("run --parallel-pages 4");
    let report = evidence(&firn).1;
    let causes =
        ["cannot load", "answered 500", "answered 500", "answered 500", "missing.js", "a dialog asks"];
    for (index, cause) in causes.into_iter().enumerate() {
        assert_has(&report["tests"][index]["error"].to_string(), cause);
    }
    assert_eq!(column(&report["tests"], "status")[6..], ["passed", "passed"], "{report:#}");
}

#[test]
fn two_pages_cannot_update_one_baseline() {
    let firn = Firn::new();
    let picture = json!({"action": "assert", "screenshot": "home.png"});
    let other = json!({"action": "navigate", "url": firn.site.page("/other", "<h1>Other")});
    let steps = json!({"first": [picture], "second": [other, picture]});
    configure(&firn, scenarios(&firn.site.page("/page", "<h1>Home"), steps));
    assert_has(&firn.run("run --update-baselines").out, "step 2 of \"first\" has just written");
    firn.ok("run --test first");
}

#[test]
fn a_test_in_a_used_tab_finds_it_as_a_new_one_is() {
    let mut firn = Firn::new();
    let html = "<style>button:hover { color: red }</style><button onclick=soil()>Soil</button><p></p><script>
        let moves = 0;
        onmouseover = onmousemove = () => moves++;
        const facts = () => [sessionStorage.length, name, history.length, document.referrer, navigator.userActivation.hasBeenActive,
          document.querySelectorAll(':hover').length + moves, innerWidth, scrollY, document.hasFocus()];
        requestAnimationFrame(() => requestAnimationFrame(() => {
          console.log('facts ' + JSON.stringify(facts()));
          document.querySelector('p').textContent = 'Ready';
        }));
        function soil() {
          sessionStorage.cart = name = 'used';
          history.pushState(null, '', '?soiled');
          onpagehide = () => { sessionStorage.late = 1; console.error('leaving') };
        }</script>";
    let url = firn.site.page("/page", html);
    let steps = json!([
        {"action": "assert", "text": "Ready", "consoleErrors": 0}, {"action": "click", "locator": {"text": "Soil"}},
    ]);
    let asking = firn.site.page(
        "/asking",
        "<button onclick='onbeforeunload = (event) => event.preventDefault()'>Edit</button>",
    );
    let asks =
        json!([{"action": "navigate", "url": asking}, {"action": "click", "locator": {"text": "Edit"}}]);
    configure(
        &firn,
        scenarios(
            &url,
            json!({"first": steps, "second": steps, "third": steps, "asks": asks, "last": steps}),
        ),
    );
    firn.set_env("FIRN_TRACE", "1");
    firn.ok("run");
    let (folder, report) = evidence(&firn);
    let facts: Vec<_> = (report["tests"].as_array().unwrap().iter().filter(|test| test["name"] != "asks"))
        .map(|test| {
            firn.read(folder.join(test["log"].as_str().unwrap())).split_once("facts ").unwrap().1.to_owned()
        })
        .collect();
    assert_eq!(facts, ["[0,\"\",2,\"\",false,0,1280,0,true]\n"; 4]);
    assert_eq!(firn.read(firn.home.join("daemon.log")).matches("Target.createTarget").count(), 2);
}

#[test]
fn a_late_failure_is_waited_for_and_a_failed_step_shows_what_broke_the_page() {
    let firn = Firn::new();
    // Slower than a load waits for.
    firn.site.route("/data", |_| {
        std::thread::sleep(std::time::Duration::from_millis(1500));
        Response::new(500, "text/plain", "down")
    });
    let url =
        firn.site.page("/page", "Loading<script>if (location.search) crash(); else fetch('/data')</script>");
    let tests = json!({
        "late": [{"action": "assert", "consoleErrors": 0}],
        "crashed": [{"action": "navigate", "url": format!("{url}?1")}, {"action": "click", "locator": {"text": "Go"}, "timeoutMs": 100}],
    });
    configure(&firn, scenarios(&url, tests));
    let printed = firn.run("run").out;
    assert_eq!(statuses(&evidence(&firn).1), ["failed"; 3]);
    assert_has(&printed, "note: the page had an error: Uncaught ReferenceError: crash is not defined");
    assert_eq!(printed.matches("the page had an error").count(), 1, "{printed}");

    firn.site.serve("/never", Response::never());
    let url = firn.site.page("/endless", "Loading<script>fetch('/never')</script>");
    configure(&firn, scenarios(&url, json!({"open": [{"action": "assert", "consoleErrors": 0}]})));
    assert_has(&firn.ok("run"), "/never was still open, and may yet fail");
}
