//! A run judges the app as it is now: not from a cache, on leftover storage, or against another's server.

use serde_json::{Value, json};

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has, assert_lacks};
#[cfg(unix)]
use crate::support::{Outcome, eventually, free_port, system};

/// Shows all that its origin holds, and then leaves something in each kind of storage.
const HOARDER: &str = "<p id=o></p><script type=module>
    const files = await navigator.storage.getDirectory();
    const held = [...Object.keys(localStorage).sort(), ...(await indexedDB.databases()).map((one) => one.name),
        ...(await caches.keys()), ...(await Array.fromAsync(files.keys())), ...document.cookie.split('; ').filter(Boolean).sort()];
    const name = location.search.slice(1);
    localStorage[name] = 1; document.cookie = `${name}=1; max-age=999`;
    await caches.open(name); await files.getFileHandle(name, {create: true});
    await new Promise((resolve) => (indexedDB.open(name).onsuccess = resolve));
    o.textContent = `held [${held.join(' ')}]`;
    </script>";

fn sees(name: &str, url: &str, text: &str) -> Value {
    json!({"name": name, "type": "page", "url": url, "text": text})
}

fn drive(firn: &Firn, url: &str) {
    firn.ok(&format!("batch 'open {url}' 'verify-text held' close-tab"));
}

#[test]
fn nothing_comes_from_the_http_cache_or_an_old_service_worker() {
    let firn = Firn::new();
    let serve = |text: &str| {
        let script = Response::new(200, "text/javascript", format!("o.textContent = '{text}'"));
        firn.site.serve("/app.js", script.with("Cache-Control", "max-age=9999"))
    };
    let worker = "oninstall = (event) => event.waitUntil(caches.open('a').then((cache) => cache.addAll(['/pwa', '/app.js'])));
        onfetch = (event) => event.respondWith(caches.match(event.request).then((hit) => hit ?? fetch(event.request)))";
    firn.site.script("/sw.js", worker);
    let plain = firn.site.page("/plain", "<p id=o></p><script src=/app.js></script>");
    firn.site.page("/pwa", "<p id=o></p><script src=/app.js></script><script>navigator.serviceWorker.register('/sw.js')</script>");
    let pwa = firn.site.away("/pwa");
    serve("Works");
    firn.ok(&format!("batch 'open {plain}' 'open {pwa}' 'eval navigator.serviceWorker.ready' close-tab"));
    let tests = json!([sees("plain", &plain, "Works"), sees("pwa", &pwa, "Works")]);
    for state in ["clean", "shared"] {
        configure(&firn, json!({"browser": {"state": state, "maxParallelPages": 2}, "tests": tests}));
        serve("Works");
        firn.ok("run");
        serve("Broken");
        assert_has(&firn.refuses("run", "TEST_FAILED"), "2 of 2");
    }
}

#[test]
fn a_test_starts_with_the_profile_s_cookies_and_nothing_else() {
    let firn = Firn::new();
    let url = firn.site.page("/app", HOARDER);
    drive(&firn, &format!("{url}?mine"));
    let tests = ["a", "b", "c"].map(|name| sees(name, &format!("{url}?{name}"), "held [mine=1]"));
    configure(&firn, json!({"tests": tests}));
    firn.ok("run");
    firn.ok("run --parallel-pages 2");

    let whole = "held [mine mine mine mine mine=1]";
    let mut test = sees("needy", &format!("{url}?mine"), whole);
    configure(&firn, json!({"tests": [test]}));
    assert_has(
        &firn.run("run").out,
        &format!("(localStorage and IndexedDB of {}): if it is needed, set \"state\"", firn.site.url("")),
    );
    std::fs::rename(
        firn.folder().join("firn.config.json"),
        firn.folder().join("seer-snowbrowser.config.json"),
    )
    .unwrap();
    firn.ok("run");
    test["state"] = "shared".into();
    configure(&firn, json!({"tests": [test]}));
    firn.ok("run");
}

#[test]
fn a_kept_flow_is_verified_without_what_driving_it_stored() {
    let firn = Firn::showing(
        "<button onclick=\"localStorage.item = 'Lamp'; o.textContent = 'Lamp'\">Add</button><p id=o></p><script>o.textContent = localStorage.item ?? ''</script>",
    );
    firn.ok("batch 'click text=Add' 'verify-text Lamp'");
    firn.site.page(
        "/page",
        "<button>Add</button><p id=o></p><script>o.textContent = localStorage.item ?? ''</script>",
    );
    firn.refuses("keep add --verify", "TEST_FAILED");
}

#[test]
fn every_test_gets_what_the_auth_scenarios_stored() {
    let firn = Firn::new();
    let database = "const database = await new Promise((resolve) => {
        const opening = indexedDB.open('auth', 3);
        opening.onupgradeneeded = () => opening.result.createObjectStore('users', {keyPath: 'id'}).createIndex('name', 'name');
        opening.onsuccess = () => resolve(opening.result);
    });
    const users = () => database.transaction('users', 'readwrite').objectStore('users');
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));";
    let login = format!(
        "<p id=o></p><script type=module>{database} localStorage.token = 't'; document.cookie = 'user=ada';
        await result(users().put({{id: 1, name: 'Ada', since: new Date(5), key: new Uint8Array([7]), roles: new Map([['a', [undefined, 2n]]])}}));
        await result(users().count()); o.textContent = 'Signed in'</script>"
    );
    let app = format!(
        "<p id=o></p><script type=module>{database} const user = await result(users().index('name').get('Ada'));
        const text = `[${{localStorage.token}} ${{document.cookie}} ${{user?.since.getTime()}} ${{user?.key[0]}} ${{user?.roles.get('a')}}]`;
        if (location.search) {{ localStorage.clear(); document.cookie = 'user=; max-age=0'; await result(users().clear()); await result(users().count()) }}
        o.textContent = text</script>"
    );
    let (login, app, known) =
        (firn.site.page("/login", &login), firn.site.page("/app", &app), "[t user=ada 5 7 ,2]");
    let steps = |url: &str, text| json!({"steps": [{"action": "navigate", "url": url}, {"action": "assert", "text": text, "timeoutMs": 3000}]});
    let mut tests = ["a", "b", "c", "shared"].map(|name| sees(name, &format!("{app}?sign-out"), known));
    tests[3]["state"] = "shared".into();
    let scenarios = json!({"check": steps(&app, known), "login": steps(&login, "Signed in")});
    configure(
        &firn,
        json!({"browser": {"profile": {"auth": {"check": "check", "recover": "login"}}}, "scenarios": scenarios, "tests": tests}),
    );
    assert_has(&firn.ok("run"), "4 passed");
}

#[test]
fn another_s_site_keeps_its_storage_and_the_cookies_that_it_renews() {
    let firn = Firn::new();
    firn.site.page("/app", "<script>document.write(`held [${[...Object.keys(localStorage), document.cookie]}]`); localStorage[location.search] = 1; document.cookie = `${location.search.slice(1)}=1`</script>");
    let (own, other) = (firn.site.remote("shop", "/app"), firn.site.remote("mail", "/app"));
    firn.site.page("/token", "<script>document.write(`held ${localStorage.token} ${document.cookie}.`); localStorage.token = 1; document.cookie = `n=${location.search.slice(1)}`</script>");
    drive(&firn, &format!("{own}?mine"));
    let token = other.replace("/app", "/token");
    drive(&firn, &format!("{token}?1"));
    let tests = [
        sees("own", &format!("{own}?a"), "held [mine=1]"),
        sees("other", &format!("{token}?2"), "held 1 n=1."),
        sees("renewed", &format!("{token}?3"), "held 1 n=2."),
    ];
    configure(&firn, json!({"policy": {"localOrigins": [firn.site.remote("shop", "")]}, "tests": tests}));
    firn.ok("run");
    assert_has(&firn.ok(&format!("read {token}")), "n=3");
    assert_lacks(&firn.ok("cookies"), "a=");
}

#[test]
fn an_extension_test_starts_from_empty_storage_or_its_seed() {
    let firn = Firn::new();
    let manifest = json!({"action": {"default_popup": "popup.html"}, "background": {"service_worker": "worker.js"}, "permissions": ["storage"]});
    let files = [
        ("worker.js", "const start = chrome.storage.local.get({count: 0}); let added = 0;
            chrome.runtime.onMessage.addListener((_, __, reply) => { start.then(async ({count}) => { count += ++added; await chrome.storage.local.set({count}); reply(count) }); return true })"),
        ("popup.html", "<button id=b>Add</button><p id=o></p><script src=popup.js></script>"),
        ("popup.js", "b.onclick = async () => (o.textContent = `Count ${await chrome.runtime.sendMessage(1)}`)"),
    ];
    let folder = extension(&firn, "tally", manifest, &files);
    let counts = |text| json!({"steps": [{"action": "click", "locator": {"text": "Add"}}, {"action": "assert", "text": text, "timeoutMs": 3000}]});
    let test = |name, scenario| json!({"name": name, "type": "extension", "scenario": scenario});
    let mut tests = [
        test("shared", "one"),
        test("first", "one"),
        test("second", "one"),
        test("seeded", "eight"),
        test("needy", "eight"),
    ];
    tests[0]["state"] = "shared".into();
    tests[3]["seed"] = json!({"local": {"count": 7}});
    configure(
        &firn,
        json!({"browser": {"extensions": [{"name": "tally", "path": folder}]}, "scenarios": {"one": counts("Count 1"), "eight": counts("Count 8")}, "tests": tests}),
    );
    let out = firn.run("run").out;
    assert_eq!(
        statuses(&evidence(&firn).1),
        ["failed", "passed", "passed", "passed", "passed", "failed"],
        "{out}"
    );
    assert_has(&out, "step 2 (assert");
    assert_has(&out, "local storage of chrome-extension://");
}

#[cfg(unix)] // Its services are shell scripts that go by their file names.
#[test]
fn the_listener_on_a_service_s_port_must_be_that_service() {
    let firn = Firn::new();
    let run_while_taken = |program: &str| {
        let (port, started) = (free_port(), firn.folder().join("started"));
        _ = std::fs::remove_file(&started);
        let command = json!([firn.folder().join(program)]);
        crate::support::write_script(&firn.folder().join(program), "touch started; sleep 600");
        configure(
            &firn,
            json!({"services": [{"name": "web", "command": command, "port": port}], "tests": [shell("any", "true")]}),
        );
        let run = firn.spawn("run");
        eventually("the service's start", || started.exists().then_some(()));
        let _other = std::net::TcpListener::bind(("127.0.0.1", port)).unwrap();
        Outcome::of(run)
    };
    assert_has(
        &run_while_taken("vite").refused("PORT_IN_USE"),
        &format!("by process {}", std::process::id()),
    );
    assert_eq!(statuses(&evidence(&firn).1), ["failed", "skipped"]);
    let forwarded = run_while_taken("docker");
    assert_has(&format!("{}{}", forwarded.out, forwarded.err), "a container runtime forwards port");
    forwarded.ok();

    let port = free_port();
    let detached =
        format!("({} python3 -m http.server {port} --bind 127.0.0.1 &); sleep 600", system::SETSID);
    configure(
        &firn,
        json!({"services": [{"name": "web", "runner": "sh", "command": detached, "port": port}], "tests": [shell("any", "true")]}),
    );
    firn.ok("run");
}

#[test]
fn a_monitor_fails_once_its_server_does_although_the_page_is_cached() {
    let firn = Firn::new();
    let url = firn.site.serve("/shop", Response::html(200, "Open").with("Cache-Control", "max-age=9999"));
    let mut tests = ["clean", "shared"].map(|name| sees(name, &url, "Open"));
    tests[1]["state"] = "shared".into();
    configure(&firn, json!({"browser": {"maxParallelPages": 2}, "tests": tests}));
    firn.ok(&format!("batch 'open {url}' close-tab"));
    firn.ok("automation publish . --every 12h");
    firn.ok("automation run shop-checks");
    firn.site.serve("/shop", Response::html(503, "Down"));
    assert_has(&firn.refuses("automation run shop-checks", "TEST_FAILED"), "2 of 2");
}
