use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::project::{column, configure, evidence, extension, scenarios, statuses};
use crate::support::*;

fn chromedriver(firn: &Firn) -> Server {
    let port = free_port();
    // Only on Linux do the driver and the browser come from one release.
    let any_version = (!system::IS_LINUX).then_some("--disable-build-check");
    Server::start(firn.program("chromedriver").arg(format!("--port={port}")).args(any_version), port)
}

fn sessions(driver: &Server) -> Vec<Value> {
    ask("GET", &format!("{}/sessions", driver.url)).unwrap()["value"].as_array().unwrap().clone()
}

fn on(firn: &Firn, grid: &str) -> String {
    let arguments = Vec::from_iter(firn_os::system::is_root().then_some("--no-sandbox"));
    let capabilities = json!({"goog:chromeOptions": {"binary": firn.browser(), "args": arguments}});
    format!("run --grid {grid} --grid-capabilities '{capabilities}'")
}

fn sees(text: &str) -> Value {
    json!({"action": "assert", "locator": {"css": "body"}, "text": text})
}

/// A page that is served only once `count` requests for it are waiting at the same time.
fn meeting(firn: &Firn, count: usize) -> String {
    let site = firn.site.clone();
    firn.site.route("/meet", move |request| {
        site.await_requests(|all| all.iter().filter(|one| one.path == "/meet").count() >= count);
        Response::html(
            200,
            &format!("[{}] <script>document.write(localStorage.token)</script>", request.cookie),
        )
    })
}

#[test]
fn each_test_gets_a_browser_with_the_one_login_and_files_cross_the_wire() {
    let firn = Firn::new();
    let (driver, site) = (chromedriver(&firn), &firn.site);
    let who = site.route("/who", |request| Response::html(200, &format!("[{}]", request.cookie)));
    site.serve(
        "/login",
        Response::html(200, "<script>localStorage.token = 'kept'</script>").with("Set-Cookie", "user=ada"),
    );
    site.serve("/file", Response::new(200, "text/csv", "a,b"));
    site.page("/files", "<input type=file onchange='files[0].text().then((text) => document.body.append(text))'><a href=/file download=sold.csv>Get</a>");
    firn.write("note.txt", "uploaded");
    let files = json!([
        sees("[user=ada] kept"),
        {"action": "navigate", "url": site.url("/files")},
        {"action": "upload", "locator": {"css": "input"}, "files": ["note.txt"]},
        sees("uploaded"),
        {"action": "waitDownload", "locator": {"text": "Get"}, "text": "a,b"},
    ]);
    let mut config = scenarios(
        &meeting(&firn, 2),
        json!({"files": files, "wrong": [sees("[user=ada] kept"), {"action": "assert", "locator": {"css": "h1"}, "text": "No", "timeoutMs": 100}]}),
    );
    config["scenarios"]["check"] = json!({"steps": [{"action": "navigate", "url": who}, {"action": "assert", "locator": {"css": "body"}, "text": "ada", "timeoutMs": 500}]});
    config["scenarios"]["recover"] = json!({"steps": [{"action": "navigate", "url": site.url("/login")}]});
    config["browser"] = json!({"profile": {"auth": {"check": "check", "recover": "recover"}}, "grid": {"copyLogin": "from-grid"}});
    configure(&firn, config.clone());
    firn.refuses(&format!("{} --parallel-pages 2", on(&firn, &driver.url)), "TEST_FAILED");
    let (folder, report) = evidence(&firn);
    assert_eq!(statuses(&report), ["failed", "passed", "failed"], "{report:#}");
    assert_has(report["tests"][1]["error"]["message"].as_str().unwrap(), "step 3");
    assert_eq!(site.requests().iter().filter(|one| one.path == "/login").count(), 1);
    assert_eq!(firn.read(folder.join("downloads/sold.csv")), "a,b");
    assert!(folder.join(report["tests"][1]["screenshot"].as_str().unwrap()).is_file());
    assert_eq!(report["runtime"]["endpoint"], driver.url);
    firn.ok(&format!("inspect --run {}", folder.display()));
    assert!(sessions(&driver).is_empty() && !firn.home.join("profiles").exists());

    // The profile's own login leaves this machine only when the config says so.
    firn.ok(&format!(
        "open {}",
        site.serve("/other", Response::html(200, "Hi").with("Set-Cookie", "user=bob"))
    ));
    for (copy, seen) in [("never", "[]"), ("from-profile", "[user=bob]")] {
        config = scenarios(&who, json!({"who": [sees(seen)]}));
        config["browser"] = json!({"grid": {"copyLogin": copy}});
        configure(&firn, config);
        firn.ok(&on(&firn, &driver.url));
    }
}

#[test]
fn the_slot_is_freed_when_the_run_is_interrupted_or_killed_and_when_its_daemon_is() {
    let firn = Firn::new();
    let driver = chromedriver(&firn);
    configure(&firn, scenarios(&firn.site.serve("/wait", Response::never()), json!({"waits": []})));
    let endings = [("INT", false), ("KILL", false), ("KILL", true)];
    for (round, (name, is_daemon)) in
        endings.into_iter().filter(|(name, _)| system::has_signal(name)).enumerate()
    {
        let run = firn.spawn(&on(&firn, &driver.url));
        assert!(firn.site.await_requests(|all| all.iter().filter(|one| one.path == "/wait").count() > round));
        assert_eq!(sessions(&driver).len(), 1);
        if is_daemon {
            // The test is tried once more, and that attempt may pass.
            firn.site.page("/wait", "Hi");
        }
        signal(name, if is_daemon { firn.daemon_pid() } else { run.id() });
        Outcome::of(run);
        eventually("a free slot", || sessions(&driver).is_empty().then_some(()));
    }
}

/// A page whose first visit hangs.
fn hanging_once(firn: &Firn) -> String {
    let is_first = AtomicBool::new(true);
    firn.site.route("/wait", move |_| {
        if is_first.swap(false, Ordering::SeqCst) { Response::never() } else { Response::html(200, "Hi") }
    })
}

#[test]
fn a_lost_browser_costs_only_its_test_which_is_repeated_unless_it_may_have_written() {
    let firn = Firn::new();
    let driver = chromedriver(&firn);
    let pay = json!([{"action": "click", "locator": {"text": "Pay"}}, {"action": "navigate", "url": firn.site.serve("/paid", Response::never())}]);
    let look = json!([{"action": "navigate", "url": hanging_once(&firn)}]);
    configure(
        &firn,
        scenarios(
            &firn.site.page("/page", "<button>Pay</button>"),
            json!({"look": look, "pay": pay, "last": []}),
        ),
    );
    let run = firn.spawn(&on(&firn, &driver.url));
    for path in ["/wait", "/paid"] {
        firn.site.await_request(path);
        system::kill_browser(sessions(&driver)[0]["capabilities"]["goog:processID"].as_u64().unwrap() as u32);
    }
    Outcome::of(run).refused("BROWSER_LOST");
    let report = evidence(&firn).1;
    assert_eq!(statuses(&report), ["failed", "passed", "failed", "passed"]);
    assert_eq!(column(&report["tests"][0]["attempts"], "kind"), ["first", "new-browser"]);
    assert_has(&report["tests"][1]["attempts"].to_string(), "it is not tried again");
    assert!(sessions(&driver).is_empty());
}

#[test]
fn each_fault_of_a_grid_has_its_cause_and_no_local_browser_stands_in() {
    let (firn, hub) = (Firn::new(), Site::start());
    let mut config = scenarios(&firn.site.page("/page", "Hi"), json!({"one": []}));
    configure(&firn, config.clone());
    let json_of =
        |status, value: Value| Response::new(status, "application/json", json!({"value": value}).to_string());
    let run = format!("run --grid {}", hub.url("/wd").replace("//", "//ada:marmot@"));
    firn.refuses(&format!("run --grid http://127.0.0.1:{}", free_port()), "ENDPOINT_UNREACHABLE");
    hub.serve("/wd/session", Response::html(401, ""));
    assert_has(&firn.refuses(&run, "ENDPOINT_REFUSED"), "check its token");
    assert_eq!(hub.await_request("/wd/session").header("authorization"), "Basic YWRhOm1hcm1vdA==");
    hub.serve(
        "/wd/session",
        json_of(500, json!({"error": "session not created", "message": "no such browser"})),
    );
    assert_has(&firn.refuses(&run, "ENDPOINT_REFUSED"), "no such browser");

    let node = json!({"availability": "UP", "maxSessions": 1, "slots": [{"session": {}, "stereotype": {"browserName": "chrome"}}]});
    hub.serve("/wd/status", json_of(200, json!({"nodes": [node]})));
    let is_free = Arc::new(AtomicBool::new(false));
    let freed = is_free.clone();
    hub.route("/wd/session", move |_| {
        eventually("a slot", || freed.load(Ordering::SeqCst).then_some(()));
        json_of(200, json!({"sessionId": "late", "capabilities": {}}))
    });
    assert_has(
        &firn.refuses(&format!("{run} --grid-timeout 300ms"), "GRID_FULL"),
        "1 slot for chrome, none free",
    );
    assert_lacks(&evidence(&firn).1.to_string(), "marmot");
    // The Grid serves the request after the run has given up.
    is_free.store(true, Ordering::SeqCst);
    assert_eq!(hub.await_request("/wd/session/late").method, "DELETE");
    assert_has(&firn.refuses(&run, "UNSUPPORTED"), "neither se:cdp nor a debugger address");

    assert_has(&firn.refuses(&format!("{run} --allow-host 127.0.0.1"), "UNSUPPORTED"), "host rules");
    config["browser"] =
        json!({"extensions": [{"name": "one", "path": extension(&firn, "one", json!({}), &[])}]});
    configure(&firn, config);
    firn.refuses(&run, "UNSUPPORTED");
    assert_eq!(column(&evidence(&firn).1["capabilities"], "status"), ["unsupported"]);
    firn.refuses(&format!("{run} --grid-capabilities []"), "INVALID_INPUT");
    assert!(firn.site.requests().is_empty());
}

/// A part of Selenium that listens on loopback only, and fetches nothing.
fn selenium(firn: &Firn, role: &str, bus: [u16; 2], settings: &str) -> Server {
    let (jar, port) =
        (std::env::var("SELENIUM_JAR").expect("set SELENIUM_JAR to selenium-server's jar"), free_port());
    let [publish, subscribe] = bus;
    let common = format!(
        "[server]\nhost = \"127.0.0.1\"\nbind-host = true\nport = {port}\n\
         [events]\npublish = \"tcp://127.0.0.1:{publish}\"\nsubscribe = \"tcp://127.0.0.1:{subscribe}\"\n"
    );
    let config = firn.write(&format!("{role}-{port}.toml"), common + settings);
    let mut java = firn.program("java");
    java.args(["-jar", &jar, role, "--config"])
        .arg(config)
        .env("SE_OFFLINE", "true")
        .env("SE_AVOID_STATS", "true");
    Server::start(&mut java, port)
}

#[test]
#[ignore = "needs Java and SELENIUM_JAR"]
fn a_real_hub_loses_one_of_two_nodes_during_a_run() {
    let (firn, bus) = (Firn::new(), [free_port(), free_port()]);
    let hub = selenium(&firn, "hub", bus, "");
    let driver =
        Outcome::from(firn.program("sh").args(["-c", "command -v chromedriver"]).output().unwrap()).ok();
    let settings = format!(
        "[node]\ndetect-drivers = false\nselenium-manager = false\nmax-sessions = 1\n[[node.driver-configuration]]\n\
         display-name = \"chrome\"\nwebdriver-executable = \"{driver}\"\nstereotype = '{{\"browserName\": \"chrome\"}}'\n"
    );
    let [first, second] = [(); 2].map(|()| selenium(&firn, "node", bus, &settings));
    let grid = firn_core::remote::Grid::new(&hub.url, None, 0).unwrap();
    let free = || grid.slots(&ask("GET", &format!("{}/status", hub.url))?).map(|slots| slots.free);
    eventually("two nodes", || free().filter(|free| *free == 2));

    let held = Arc::new(AtomicBool::new(true));
    let is_held = held.clone();
    let page = firn.site.route("/page", move |_| {
        eventually("the release", || (!is_held.load(Ordering::SeqCst)).then_some(()));
        Response::html(200, "<a href=/page download=page.html>Get</a>")
    });
    let download = json!([{"action": "waitDownload", "locator": {"text": "Get"}, "text": "Get"}]);
    configure(
        &firn,
        scenarios(&page, json!({"a": [sees("Get")], "b": [sees("Get")], "c": [sees("Get")], "d": download})),
    );
    let run = firn
        .spawn(&format!("{} --parallel-pages 3 --test a --test b --test c --test d", on(&firn, &hub.url)));
    assert!(firn.site.await_requests(|all| all.len() == 2));
    assert_has(
        &firn.refuses(&format!("{} --grid-timeout 2s", on(&firn, &hub.url)), "GRID_FULL"),
        "2 slots for chrome, none free",
    );
    drop(first);
    held.store(false, Ordering::SeqCst);
    let said = Outcome::of(run).ok();
    println!("{said}");
    assert_has(&said, "using 2 browsers");
    assert_has(&said, "4 passed (1 flaky)");
    let on_second = |status: Value| status["value"]["node"]["slots"][0]["session"].is_null().then_some(());
    eventually("the other node's slot", || on_second(ask("GET", &format!("{}/status", second.url))?));
}
