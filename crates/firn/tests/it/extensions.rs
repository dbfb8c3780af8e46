//! Unpacked extensions: probing them, using them, and testing them in a run.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, assert_has, assert_lacks, repository};

fn load_counter(firn: &Firn) -> String {
    firn.ok(&format!("extension load {}", repository().join("examples/minimal-mv3-extension").display()))
}

#[test]
fn probe_passes_every_usual_shape_and_leaves_nothing() {
    let firn = Firn::new();
    let module = json!({"name": "__MSG_name__", "default_locale": "en", "background": {"service_worker": "js/main.js", "type": "module"}, "options_page": "å b.html"});
    let files = [
        ("js/main.js", "import './more.js'"),
        ("js/more.js", "console.log(1)"),
        ("å b.html", "<title>Options</title>"),
        ("_locales/en/messages.json", r#"{"Name": {"message": "Snø"}}"#),
    ];
    extension(&firn, "my ëxtension 雪", module, &files);
    let probed = firn.ok("probe --extension 'my ëxtension 雪' --title Options");
    for part in ["loaded \"Snø\" 1", "worker started", "page opened"] {
        assert_has(&probed, part);
    }
    firn.write("bare/manifest.json", "\u{feff}// Ours\r\n{\"manifest_version\": 3, \"name\": \"Bare\", \"version\": \"1\", \"permissions\": [\"bogus\"]}");
    assert_has(
        &firn.ok("probe --extension bare"),
        "it has no service worker\nwarning: Permission 'bogus' is unknown",
    );
    assert_eq!((firn.ok("status"), firn.ok("profile list")), ("stopped".into(), "no profiles".into()));
}

#[test]
fn probe_names_what_is_wrong_and_exits_13() {
    let firn = Firn::new();
    extension(&firn, "old", json!({"manifest_version": 2}), &[]);
    extension(&firn, "syntax", with_worker(), &[("worker.js", "\nlet x = ;")]);
    extension(&firn, "throws", with_worker(), &[("worker.js", "chrome.tabz.query({})")]);
    extension(&firn, "fileless", with_worker(), &[]);
    extension(&firn, "version", json!({"version": "one"}), &[]);
    extension(&firn, "fine", json!({}), &[("page.html", "<title>Page</title>")]);
    firn.write("broken/manifest.json", "{\"name\": ");
    for (arguments, code, cause) in [
        ("absent", "EXTENSION_INVALID", "does not exist"),
        ("old", "EXTENSION_INVALID", "has manifest_version 2"),
        ("broken", "EXTENSION_INVALID", "line 1"),
        ("version", "EXTENSION_INVALID", "'version'"),
        ("fileless", "EXTENSION_INVALID", "worker.js"),
        ("syntax", "EXTENSION_FAILED", "SyntaxError: Unexpected token ';' at worker.js:2:9"),
        ("throws", "EXTENSION_FAILED", "Cannot read properties of undefined"),
        ("fine --page other.html", "EXTENSION_FAILED", "has no page \"other.html\""),
        ("fine --page page.html --title Other --timeout 3s", "EXTENSION_FAILED", "found \"Page\""),
    ] {
        assert_has(&firn.refuses(&format!("probe --extension {arguments}"), code), cause);
    }
}

#[test]
fn the_real_popup_is_a_tab_and_storage_outlasts_worker_reload_unload_and_browser() {
    let firn = Firn::new();
    assert_has(&load_counter(&firn), "worker w1 running");
    firn.show("<p>Shop");
    firn.ok("verify-text 'Counter is on'");
    let console = firn.ok("console");
    assert_has(&console, "w1m1 log \"worker started\" [service worker]");
    assert_has(&console, "log \"content script ran\" [content script]");
    assert_has(&firn.ok("console w1m1"), "worker.js:1:9");
    assert_has(&firn.refuses("open about:blank --agent other", "PROFILE_BUSY"), "agent public");

    assert_has(&firn.ok("extension action"), "now on t2");
    assert_eq!(firn.eval("chrome.tabs.query({active: true, currentWindow: true}).then(([tab]) => [tab.url, innerWidth < 400])")[1], true);
    firn.ok("verify-text 'Count: 0'");
    assert_has(&firn.ok("extension worker stop"), "w1 stopped");
    assert_eq!(
        firn.ok("extension storage --set '{\"count\": 4, \"token\": \"abc\"}'"),
        r#"{"count":4,"token":"[redacted]"}"#
    );
    assert_has(&firn.ok("extension list"), "w1 stopped");
    firn.ok(&format!("click {}", crate::support::reference(&firn.ok("snapshot"), "Add one")));
    firn.ok("verify-text 'Count: 5'");
    assert_has(&firn.ok("console --tab w1"), "w1m2 log \"worker started\"");

    for (command, loads_again) in [
        ("extension worker stop", false),
        ("extension worker start", false),
        ("extension reload", false),
        ("extension unload", true),
        ("stop", true),
    ] {
        firn.ok(command);
        if loads_again {
            firn.show("<p>Shop");
            assert_eq!((firn.ok("text"), firn.ok("extension list")), ("Shop".into(), "no extensions".into()));
            load_counter(&firn);
        }
        assert_eq!(firn.ok("extension storage --key count"), r#"{"count":5}"#, "after {command}");
    }
    firn.ok("extension unload --erase");
    load_counter(&firn);
    assert_eq!(firn.ok("extension storage"), "{}");
}

#[test]
fn an_action_without_a_popup_grants_the_tab_and_pages_that_it_opens_are_tabs() {
    let firn = Firn::new();
    let mut manifest = with_worker();
    (manifest["action"], manifest["permissions"]) =
        (json!({}), json!(["activeTab", "scripting", "sidePanel"]));
    (manifest["options_page"], manifest["side_panel"]) =
        (json!("options.html"), json!({"default_path": "panel.html"}));
    // Chrome tells a page's process of the grant apart from the script, and a busy one may see the script first.
    let worker = "const mark = (tab) => chrome.scripting.executeScript({target: {tabId: tab.id}, func: () => document.body.append('marked')}).catch(() => mark(tab));
        chrome.action.onClicked.addListener(mark)";
    extension(
        &firn,
        "marker",
        manifest,
        &[
            ("worker.js", worker),
            ("options.html", "<button>Save</button>"),
            ("panel.html", "<button onclick=''>Aside</button>"),
        ],
    );
    let id = firn.data("extension load marker")["extension"]["id"].take();
    firn.show("<p>One");
    firn.ok(&format!("new-tab {}", firn.site.url("/page")));
    firn.ok("switch-tab t1");
    firn.ok("extension action");
    firn.ok("verify-text marked");
    assert_lacks(&firn.ok("text --tab t2"), "marked");

    let evaluate = |code: &str| {
        firn.ok(&format!("debug --extension marker --action evaluate --side-effects --expression '{code}'"))
    };
    evaluate("chrome.sidePanel.setPanelBehavior({openPanelOnActionClick: true})");
    firn.ok("extension action");
    assert_has(&firn.ok("snapshot"), "button \"Aside\" @e");
    firn.ok("click text=Aside");
    evaluate("chrome.runtime.openOptionsPage()");
    firn.until("tabs", "options.html");
    assert_has(&firn.ok("extension open options"), "options.html");
    firn.ok(&format!("open chrome-extension://{}/panel.html", id.as_str().unwrap()));
    firn.refuses(&format!("open chrome-extension://{}/a.html", "a".repeat(32)), "URL_REFUSED");
    firn.write("marker/panel.html", "Edited");
    firn.ok("extension reload");
    assert_eq!(firn.ok("text"), "Edited");
    firn.refuses("snapshot --tab w1", "WRONG_ELEMENT");
}

#[test]
fn a_watched_extension_reloads_on_save_and_recovers_from_a_fault() {
    let firn = Firn::new();
    extension(&firn, "watched", with_worker(), &[("worker.js", "console.log('first')")]);
    firn.ok("extension load watched --watch");
    firn.write("watched/worker.js", "console.log('second'");
    crate::support::eventually("the fault", || {
        firn.run("extension list").err.contains("SyntaxError").then_some(())
    });
    firn.write("watched/worker.js", "console.log('third')");
    firn.until("console --all", "third");
}

#[test]
fn thirty_loads_under_load_never_miss_the_workers_first_line() {
    let (firn, is_done) = (Firn::new(), AtomicBool::new(false));
    let load_all = || {
        for number in 0..30 {
            extension(
                &firn,
                "eager",
                with_worker(),
                &[("worker.js", &format!("console.log('first line {number}.')"))],
            );
            // The first load in a browser, a load after an unload, and a load over a running one all occur.
            match number % 10 {
                0 => _ = firn.ok("stop"),
                5 => _ = firn.ok("extension unload"),
                _ => {}
            }
            firn.ok("extension load eager");
            assert_has(&firn.ok("console"), &format!("first line {number}."));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = scope.spawn(load_all).join();
        is_done.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn a_run_tests_the_named_extension_keeps_its_storage_and_leaves_it_off() {
    let firn = Firn::showing("<p>Shop");
    firn.ok("close-tab");
    let counting =
        "chrome.storage.local.get({runs: 0}).then(({runs}) => chrome.storage.local.set({runs: runs + 1}))";
    let mut manifest = with_worker();
    manifest["content_scripts"] = json!([{"matches": ["http://127.0.0.1/*"], "js": ["content.js"]}]);
    extension(
        &firn,
        "good",
        manifest.clone(),
        &[("worker.js", counting), ("content.js", "document.body.append('good')")],
    );
    extension(
        &firn,
        "bad",
        manifest,
        &[("worker.js", ""), ("content.js", "document.body.append('bad'); missing()")],
    );
    let url = firn.site.page("/noisy", "<p>Shop<script>console.error('the page is at fault')</script>");
    for runs in [1, 2] {
        let test = |name| json!({"name": name, "type": "extension", "extensionName": name, "url": url, "contentScript": {"text": name}});
        let mut tests = [test("good"), test("bad")];
        tests[0]["storage"] = json!({"local": {"runs": runs}});
        configure(
            &firn,
            json!({"browser": {"state": "shared", "extensions": [{"name": "good", "path": "good"}, {"name": "bad", "path": "bad"}]}, "tests": tests}),
        );
        assert_has(&firn.run("run").out, "1 error: Uncaught ReferenceError: missing is not defined");
        let report = evidence(&firn).1;
        assert_eq!(statuses(&report), ["failed", "passed", "failed"]);
        assert_eq!(report["tests"][0]["attempts"][0]["extension"]["path"], json!(firn.folder().join("good")));
    }
    firn.show("<p>Shop");
    assert_eq!(firn.ok("text"), "Shop");
    firn.ok("close-tab");
    firn.write("bad/worker.js", "let x = ;");
    assert_has(&firn.refuses("run", "EXTENSION_FAILED"), "extension \"bad\": the service worker");
    assert_eq!(column(&evidence(&firn).1["capabilities"], "status"), ["applied", "failed"]);
}

#[test]
fn an_error_fails_a_test_wherever_in_the_extension_it_is() {
    let firn = Firn::new();
    let offscreen =
        json!({"background": {"service_worker": "worker.js"}, "permissions": ["offscreen", "storage"]});
    let opening =
        "chrome.offscreen.createDocument({url: 'a.html', reasons: ['DOM_PARSER'], justification: 'x'})";
    let welcoming = "chrome.runtime.onInstalled.addListener(() => chrome.tabs.create({url: 'a.html'}))";
    let page = ("a.html", "<script src=a.js></script>");
    let throwing = ("a.js", "reportError(new Error('boom')); chrome.runtime.sendMessage({done: true})");
    let worker = format!(
        "chrome.runtime.onMessage.addListener((news) => void chrome.storage.session.set(news)); {opening}"
    );
    extension(&firn, "offscreen", offscreen, &[("worker.js", &worker), page, throwing]);
    extension(&firn, "script", json!({}), &[page]);
    let injected = json!({"content_scripts": [{"matches": ["<all_urls>"], "js": ["a.js"]}]});
    let rejecting = "const sent = chrome.runtime.sendMessage('x'); onunhandledrejection = () => setTimeout(() => document.title = 'Sent')";
    extension(&firn, "content", injected, &[("a.js", rejecting)]);
    extension(
        &firn,
        "welcome",
        with_worker(),
        &[("worker.js", welcoming), ("a.html", "<title>Welcome</title>")],
    );
    let listed = ["offscreen", "script", "content"].map(|name| json!({"name": name, "path": name}));
    let tests = json!([
        {"name": "a", "type": "extension", "extensionName": "offscreen", "storage": {"session": {"done": true}}},
        {"name": "b", "type": "extension", "extensionName": "script", "page": "a.html"},
        {"name": "c", "type": "extension", "extensionName": "content", "url": firn.site.page("/page", "<p>Hi"), "contentScript": {"title": "Sent"}},
    ]);
    configure(&firn, json!({"browser": {"extensions": listed}, "tests": tests}));
    firn.run("run");
    for (index, cause) in ["boom", "ERR_FILE_NOT_FOUND", "Receiving end"].into_iter().enumerate() {
        assert_has(&evidence(&firn).1["tests"][index]["error"].to_string(), cause);
    }

    // It finds a window in a browser that has no tab.
    firn.ok("extension load welcome");
    crate::support::eventually("its welcome page", || firn.ok("tabs").contains("Welcome").then_some(()));
}

#[test]
fn an_offscreen_document_is_no_popup_and_a_failed_worker_is_not_running() {
    let firn = Firn::showing("<p>Mine");
    let manifest = json!({"background": {"service_worker": "worker.js", "type": "module"}, "permissions": ["offscreen"], "action": {}});
    let worker = "chrome.action.onClicked.addListener(() => chrome.offscreen.createDocument({url: 'a.html', reasons: ['DOM_PARSER'], justification: 'x'}))";
    extension(
        &firn,
        "x",
        manifest,
        &[("worker.js", worker), ("a.html", "<p>Hidden"), ("lib.js", "export * from './gone.js'")],
    );
    firn.ok("extension load x");
    assert_lacks(&firn.ok("extension action"), "now on");
    crate::support::eventually("the document", || firn.ok("tabs").contains("a.html").then_some(()));
    firn.ok("close-tab");
    firn.refuses("text", "NO_ACTIVE_TAB");

    firn.write("x/worker.js", "import './lib.js'");
    assert_has(&firn.refuses("extension reload", "EXTENSION_FAILED"), "lib.js imports \"./gone.js\"");
    assert_has(&firn.ok("extension list"), " failed ");
    firn.refuses("extension worker start", "EXTENSION_FAILED");
    firn.write("x/worker.js", "missing()");
    assert_lacks(&firn.refuses("extension reload", "EXTENSION_FAILED"), "fetching");
    firn.write("x/worker.js", "");
    firn.ok("extension reload");
    firn.ok("verify-errors --extension x");
}
