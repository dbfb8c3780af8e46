use serde_json::json;

use super::{Console, evaluate, is_accessible, steps};
use crate::support::project::{column, configure, evidence, last_run, page, scenarios, shell};
use crate::support::{Firn, assert_has, assert_lacks, eventually};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
fn a_project_is_registered_run_read_and_forgotten() {
    let firn = Firn::with_packs();
    let url = firn.site.page("/", "<h1>Shop</h1>");
    let mut config =
        scenarios(&url, json!({"looks": [{"action": "assert", "screenshot": "home.png", "timeoutMs": 1}]}));
    config["tests"].as_array_mut().unwrap().extend([shell(MARKUP, "seq 700"), shell("left out", "false")]);
    configure(&firn, config.clone());
    firn.ok("run --update-baselines --test looks");
    firn.site.page("/", "<h1>Shop, changed</h1>");
    // There is no display, so a run that obeyed this would be refused.
    config["browser"] = json!({"headful": true, "profile": {"name": "other"}});
    configure(&firn, config);

    let console = Console::start(&firn, "");
    steps(
        &firn,
        &format!(
            "open {}\nverify-text 'No project is registered'\nfill label=Folder /nowhere --submit\nverify-text 'Folder is /nowhere, which is not a folder'",
            console.link
        ),
    );
    steps(
        &firn,
        &format!("fill label=Folder '{}' --submit\nverify-visible link Shop", firn.folder().display()),
    );
    assert_lacks(&steps(&firn, "info"), console.link.split('#').nth(1).unwrap());
    is_accessible(&firn);
    steps(&firn, "click 'text=New run'\nuncheck 'label=left out command'");
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Start run'\nverify-text 'Run failed tests again'\nverify-state text=Stop disabled\nverify-count 'css=main img' 0",
    );
    let (folder, report) = evidence(&firn);
    assert_eq!(
        (column(&report["tests"], "status"), &report["profile"]["name"]),
        (vec!["failed", "passed"], &json!("general"))
    );

    steps(
        &firn,
        "click 'role=button[name=\"Reveal baseline\"]'\nclick 'role=button[name=\"Reveal difference\"]'\nverify-count 'css=main img' 2",
    );
    assert_has(
        &steps(
            &firn,
            "eval 'Promise.all([...document.querySelectorAll(\"main img\")].map(async (one) => (await one.decode(), one.naturalWidth)))'",
        ),
        "[1280,1280]",
    );
    assert_has(
        &steps(
            &firn,
            "click 'css=section > details > summary'\ndownload 'role=button[name=\"Save report.html\"]'",
        ),
        "report.html",
    );
    is_accessible(&firn);
    steps(&firn, &format!("click 'css=main >> text=Requests'\nverify-visible cell {url}"));
    is_accessible(&firn);
    steps(
        &firn,
        &format!(
            "back\nclick 'text={MARKUP}'\nclick 'css=.test:last-child a'\nverify-text '201 to 700 of 700 lines'\nclick text=First\nverify-text '1 to 500 of 700 lines'\nclick role=link[name=Runs]"
        ),
    );
    steps(&firn, "verify-visible img 'Oldest first: passed, failed'");
    is_accessible(&firn);

    firn.write(folder.join("summary.md").to_str().unwrap(), "All passed.");
    steps(
        &firn,
        "verify-text altered\nclick 'css=tbody tr:first-child a'\nverify-text 'summary.md is changed'\nverify-text altered --in css=.headline",
    );
    firn.write("firn.config.json", "{");
    steps(&firn, "click 'text=All its runs'\nverify-text 'firn.config.json:1'\nverify-text 'Runs of Shop'");
    steps(&firn, "click role=link[name=Projects]\nclick text=Forget\nverify-text Forgotten");
    assert_eq!(firn.ok("project list"), "no projects");
    assert!(folder.join("run.json").exists());
}

#[test]
fn each_risk_gets_its_own_question_and_an_active_run_can_be_stopped() {
    let firn = Firn::with_packs();
    let mut config = scenarios(
        &firn.site.page("/", ""),
        json!({"waits": [{"action": "assert", "text": "Never", "timeoutMs": 600_000}]}),
    );
    (config["tests"][0]["externalWrite"], config["policy"]) =
        (true.into(), json!({"externalWrites": "confirm"}));
    configure(&firn, config);
    let console = Console::start(&firn, "--root .");
    let start = "select label=Profile 'isolated (empty, for this run)'\nclick 'text=Start run'\nverify-text 'use an isolated profile'";
    steps(&firn, &format!("open {}\n{start}", console.link));
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Yes, go ahead'\nverify-text 'make real external writes'\npress Enter\nverify-text CONFIRMATION_DECLINED",
    );
    assert!(firn.site.requests().is_empty());

    steps(
        &firn,
        &format!("back\n{start}\nclick 'text=Yes, go ahead'\nverify-text 'make real external writes'"),
    );
    // The second half of a double click, however late it comes.
    let second_click = "(yes) => { yes.disabled = false; for (const type of ['pointerdown', 'click']) yes.dispatchEvent(new PointerEvent(type, {detail: 2})) }";
    steps(
        &firn,
        &format!(
            "eval-on 'text=Yes, go ahead' \"{second_click}\"\nverify-text 'make real external writes'\nclick 'text=Yes, go ahead'"
        ),
    );
    steps(
        &firn,
        "verify-text 'step 2: assert'\nclick text=Stop\nverify-text cancelled --in role=status\nverify-state text=Stop disabled",
    );
    assert_eq!(column(&evidence(&firn).1["confirmations"], "place"), ["console", "console"]);

    firn.ok("open about:blank --agent billing");
    steps(
        &firn,
        "click role=link[name=Profiles]\nverify-text 'in use by agent billing'\nclick 'role=button[name=\"Reset general\"]'
        verify-text 'Profile general is in use by agent billing. Next: press Reset again'\nverify-count css=dialog 0",
    );
    assert_has(&firn.refuses("profile reset --name general", "PROFILE_BUSY"), "agent billing");
    firn.ok("close-tab --agent billing");
    firn.ok("open about:blank");
    let reset =
        "click 'role=button[name=\"Reset general\"]'\nverify-text 'That closes 1 open tab of agent public'";
    steps(
        &firn,
        &format!(
            "click role=link[name=Profiles]\n{reset}\npress Escape\nverify-text 'would be deleted' --gone"
        ),
    );
    assert_has(&firn.ok("profile list"), "general");
    is_accessible(&firn);
    steps(
        &firn,
        &format!("{reset}\nclick 'text=Yes, go ahead'\nverify-count 'role=button[name=\"Reset general\"]' 0"),
    );
    assert_lacks(&firn.ok("profile list"), "general");
    steps(&firn, "click role=link[name=Doctor]\nverify-text available --exact");
    is_accessible(&firn);
}

#[test]
fn each_config_has_its_own_runs_even_while_it_cannot_be_read() {
    let firn = Firn::new();
    let write = |path: &str, name: &str, command: &str| {
        let config = json!({"version": 2, "project": {"name": name}, "artifacts": {"directory": "out"}, "tests": [shell("unit", command)]});
        firn.write(path, config.to_string());
    };
    write("main/firn.config.json", "Shop", "false");
    write("main/staging.json", "Shop", "true");
    write("fix/firn.config.json", "Shop", "true");
    firn.refuses("run --root main", "TEST_FAILED");
    firn.ok("run --root main --config staging.json");
    assert_eq!(column(&firn.data("runs --root main")["runs"], "status"), ["failed"]);
    firn.refuses("run --root main --last-failed", "TEST_FAILED");
    ["main", "main --config staging.json", "fix"]
        .iter()
        .for_each(|place| drop(firn.ok(&format!("project add {place}"))));

    let _console = Console::open(&firn, "", "");
    let row = |label: &str, text: &str| {
        format!("verify-text '{text}' --in 'css=tr:has([aria-label=\"Forget {label}\"])'\n")
    };
    let rows = [
        row("Shop (main)", "failed"),
        row("Shop (staging.json)", "passed"),
        row("Shop (fix)", "No runs yet"),
    ]
    .concat();
    steps(&firn, &rows);
    firn.write("main/firn.config.json", "{\"version\": 2,, }");
    steps(&firn, &(row("Shop (main)", "firn.config.json:1") + &rows));
    steps(
        &firn,
        "click 'role=link[name=\"Shop (main)\"]'\nverify-text 'History (2)'\nclick 'css=tbody a >> nth=0'\nverify-text TEST_FAILED",
    );
}

#[test]
fn a_log_is_read_searched_and_saved_while_it_grows_and_after_its_run_is_killed() {
    let firn = Firn::with_packs();
    let service = json!({"name": "queue", "command": ["sh", "-c", "echo serving; sleep 600"], "ready": {"log": "serving"}});
    let gated = |name: &str| {
        format!("echo '{name} began'; until [ -f {name} ]; do sleep 0.05; done; echo '{name} ENDED'")
    };
    configure(
        &firn,
        json!({"services": [service], "tests": [shell("first", &gated("first")), shell("second", &gated("second"))]}),
    );
    let _console = Console::open(&firn, "--root .", "runs");
    let mut run = firn.spawn("run");
    steps(
        &firn,
        "click 'css=tbody a >> nth=0'\nverify-match '\\b([3-9]|\\d\\d) s' --in css=.headline
        click 'role=link[name=\"Output of first\"]'\nverify-text 'first began'\nverify-text 'not verified'",
    );
    assert!(firn.data("runs")["runs"][0]["durationMs"].as_u64() > Some(2000));
    firn.write("first", "");
    steps(
        &firn,
        "verify-text 'first ENDED'\nverify-text 'matches its hash'\nfill label=Search ended\nverify-text '1 line found'\nverify-text 'first began' --gone",
    );
    is_accessible(&firn);

    steps(&firn, "click 'text=Back to the run'\nverify-visible link 'Output of second'");
    let log = last_run(&firn).join("logs/tests/2-second.log");
    eventually("its output", || firn.read(&log).contains("began").then_some(()));
    run.kill().and_then(|()| run.wait()).unwrap();
    steps(
        &firn,
        "verify-text abandoned --in role=status\nclick 'role=link[name=\"Log of queue\"]'\nverify-text serving\nback
        click 'role=link[name=\"Output of second\"]'\ndownload text=Save saved.log",
    );
    assert_eq!(firn.read("saved.log"), "second began\n");
}

#[test]
fn a_failed_step_stands_beside_its_picture_and_the_server_s_error_and_can_be_run_again() {
    let firn = Firn::with_packs();
    firn.write(
        "app.py",
        "import http.server, os
class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.send_header('content-type', 'text/html'); self.end_headers()
        self.wfile.write(b'<button onclick=\"fetch(`/order`, {method: `POST`})\">Order</button>')
    def do_POST(self):
        {}['total']
http.server.ThreadingHTTPServer(('127.0.0.1', int(os.environ['PORT'])), Shop).serve_forever()",
    );
    let order = json!([
        {"action": "navigate", "url": "/"}, {"action": "click", "locator": {"text": "Order"}},
        {"action": "assert", "text": "Thanks", "timeoutMs": 300},
    ]);
    let service = json!({"name": "web", "port": "auto", "command": ["python3", "app.py"]});
    let tests = [shell("unit", "true"), page("order", order)];
    configure(
        &firn,
        json!({"services": [service], "baseUrl": "${{ services.web.url }}", "variables": {"who": "Ada"}, "tests": tests}),
    );
    firn.refuses("run --set who=Bo", "TEST_FAILED");
    let _console = Console::open(&firn, "--root .", "projects");
    steps(
        &firn,
        "click text=failed\nverify-text 'Failed at step 3: assert text' --in css=.beside\nverify-text \"KeyError: 'total'\" --in css=.beside
        verify-text /order --in 'css=.beside table'\nverify-text --gone --in css=main -- --headful\ncheck 'label=Always reveal'\nverify-visible img Screenshot",
    );
    let layout = "(([cause, picture]) => picture.left >= cause.right && picture.top < cause.bottom && picture.width > 700)
        (['.beside .cause', '.beside img'].map((one) => document.querySelector(one).getBoundingClientRect()))";
    assert_eq!(evaluate(&firn, layout), "true");
    is_accessible(&firn);
    steps(&firn, "click 'text=Run failed tests again'\nverify-text 'This run had --set'");
    is_accessible(&firn);
    steps(
        &firn,
        "click 'text=Run by the config'\nverify-text '1 failed, 1 left out'\nverify-text 'Run again'\nverify-visible img Screenshot",
    );
    assert_eq!(column(&evidence(&firn).1["tests"], "name"), ["order"]);
}

#[test]
fn a_run_of_some_tests_is_not_taken_for_one_of_all() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("a", "false"), shell("b", "test -f fixed")]}));
    firn.refuses("run", "TEST_FAILED");
    firn.write("fixed", "");
    firn.ok("run --test b");
    let _console = Console::open(&firn, "--root .", "projects");
    steps(
        &firn,
        "verify-text '1 passed, 1 left out'\nclick 'text=1 other test failed earlier'\nverify-text '2 failed'",
    );
    configure(&firn, json!({"tests": [shell("a", "true"), shell("b", "true"), shell("new", "true")]}));
    steps(
        &firn,
        "click 'text=Run again'\nverify-text '3 passed'\nclick role=link[name=Projects]\nverify-text passed\nverify-text 'failed earlier' --gone",
    );
}
