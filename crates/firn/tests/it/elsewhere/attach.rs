use std::process::Command;

use serde_json::json;

use super::tab_id;
use crate::support::project::{configure, evidence, extension, scenarios};
use crate::support::*;

#[test]
fn a_running_browser_is_used_without_touching_the_tabs_that_are_not_ours() {
    let (chrome, firn) = (Chrome::start(&[]), Firn::new());
    let site = &firn.site;
    site.page("/inner", "<button onclick='textContent = `Pressed`'>Far</button>");
    chrome.open(&site.page(
        "/theirs",
        "<title>Mail</title><iframe srcdoc='<p>Near'></iframe><iframe src={{AWAY}}/inner></iframe>",
    ));
    site.await_request("/inner");

    firn.ok(&format!(
        "open {} --browser-url {}",
        site.page("/ours", "<a href=/popup target=_blank>More</a>"),
        chrome.url
    ));
    // The agent stays there without the flag, and no other agent goes there.
    site.page("/popup", "<p>Popup");
    assert_has(&firn.ok("click text=More"), "/popup");
    assert_eq!(firn.ok("tabs --agent other"), "no tabs");
    let status = firn.ok("status");
    assert_has(&status, &format!("backend attached: {}", chrome.url));
    assert_has(&status, "unsupported: extensions, host rules, certificates and browser arguments, a proxy");
    let attached: Vec<_> = chrome.tabs().into_iter().filter(|(_, is_attached)| *is_attached).collect();
    assert!(
        attached.len() == 2
            && attached.iter().all(|(url, _)| url.ends_with("/ours") || url.ends_with("/popup")),
        "{attached:?}"
    );

    let listing = firn.until("tabs", "/theirs \"Mail\" [foreign]");
    assert_lacks(&firn.ok(&format!("tabs --agent other --browser-url {}", chrome.url)), "/ours");
    firn.ok(&format!("switch-tab {}", tab_id(&listing, "/theirs")));
    let snapshot = firn.until("snapshot", "Far");
    assert_has(&snapshot, "Near");
    assert_has(&firn.ok(&format!("click {}", reference(&snapshot, "Far"))), "Pressed");

    for line in ["open about:blank --allow-host example.com", "open about:blank --proxy http://127.0.0.1:9"] {
        assert_has(&firn.refuses(line, "UNSUPPORTED"), "in an attached browser");
    }
    firn.refuses(
        &format!("extension load {}", extension(&firn, "one", json!({}), &[]).display()),
        "UNSUPPORTED",
    );
    assert_eq!(firn.ok("tabs --browser-url off"), "no tabs");
    firn.ok("stop");
    eventually("the end of our tabs", || {
        (!chrome.has_tab("/ours") && !chrome.has_tab("/popup")).then_some(())
    });
    assert!(chrome.has_tab("/theirs"));
}

#[test]
fn a_frozen_tab_stalls_only_the_command_that_asks_for_it() {
    let (chrome, firn) = (Chrome::start(&[]), Firn::new());
    firn.site.serve("/never", Response::never());
    firn.site.page(
        "/frozen",
        "<script>const call = new XMLHttpRequest(); call.open('GET', '/never', false); call.send()</script>",
    );
    chrome.open(&firn.site.away("/frozen"));
    firn.site.await_request("/never");
    firn.ok(&format!("open {} --ws-endpoint {}", firn.site.page("/page", "<p>Ours"), chrome.ws));
    let frozen = tab_id(&firn.ok("tabs"), "/frozen");
    assert_eq!(firn.run(&format!("text --tab {frozen} --timeout 1s")).status, 14);
    assert_eq!(firn.ok("text"), "Ours");
    assert_has(&firn.run("restart").err, "note: no agent is attached now");
    assert_lacks(&firn.run("restart").err, "attached");
    firn.ok("stop");
    assert!(chrome.has_tab("/frozen"));
}

#[cfg(target_os = "linux")] // It needs Xvfb.
#[test]
fn a_new_window_leaves_the_keyboard_with_the_user() {
    let (display, mut user, firn) = (Display::start(), Firn::new(), Firn::new());
    user.set_env("DISPLAY", &display.name);
    let chrome = Chrome::start_for(user, &[]);
    // Each report waits for the one before, or an early `false` could arrive after a later `true`.
    let page = "<script>let sent = Promise.resolve();
        const tell = () => { const has = document.hasFocus(); sent = sent.then(() => fetch('/focus?has=' + has)) };
        onfocus = onblur = tell; tell()</script>";
    chrome.open(&firn.site.page("/theirs", page));
    let has_focus = |all: &[Request]| {
        all.iter().rfind(|one| one.path == "/focus").is_some_and(|last| last.query["has"] == "true")
    };
    assert!(firn.site.await_requests(has_focus));
    let before = firn.site.requests().len();
    firn.ok(&format!("open {} --browser-url {}", firn.site.page("/ours", "<input>"), chrome.url));
    firn.ok("fill css=input Ada");
    firn.ok("screenshot");
    assert!(
        firn.site.requests()[before..].iter().all(|one| one.path != "/focus" || one.query["has"] == "true")
    );
}

/// TLS in front of the browser, for those who bring the token.
const FRONT: &str = "const [port, inner] = process.argv.slice(1), pem = require('fs').readFileSync('pair.pem');
require('tls').createServer({key: pem, cert: pem}, (client) => client.on('error', () => {}).once('data', (head) => {
  if (!/authorization: Bearer marmot/i.test(head)) return client.end('HTTP/1.1 401 No\\r\\nContent-Length: 9\\r\\n\\r\\nbad token');
  const browser = require('net').connect(inner, '127.0.0.1').on('error', () => client.destroy());
  browser.write(head); client.pipe(browser).pipe(client);
})).listen(port, '127.0.0.1')";

#[test]
fn a_hosted_browser_takes_tls_and_a_token_and_each_fault_has_its_cause() {
    let (mut chrome, mut firn, port) = (Chrome::start(&[]), Firn::new(), free_port());
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=front -keyout pair.pem -out pair.pem \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(firn.program("openssl").args(certify.split_whitespace()).output().unwrap().status.success());
    let inner = chrome.url.rsplit(':').next().unwrap();
    let _front = Server::start(
        Command::new("node").args(["-e", FRONT, &port.to_string(), inner]).current_dir(firn.folder()),
        port,
    );
    let page = firn.site.page("/page", "<input type=file onchange='files[0].text().then((text) => document.body.append(files[0].type + text))'><a href=/file download>Get</a>");
    let open = |token: &str| {
        format!(
            r#"open {page} --browser-url https://127.0.0.1:{port}/?key=walrus --ws-headers '{{"Authorization": "Bearer {token}"}}'"#
        )
    };

    assert_has(&firn.refuses(&open("marmot"), "ENDPOINT_UNREACHABLE"), "certificate");
    firn.set_env("SSL_CERT_FILE", firn.folder().join("pair.pem"));
    assert_has(&firn.refuses(&open("wrong"), "ENDPOINT_REFUSED"), "answered 401: \"bad token\"");
    assert_has(
        &firn
            .refuses(&format!("open {page} --browser-url 127.0.0.1:{}", free_port()), "ENDPOINT_UNREACHABLE"),
        "refused",
    );
    assert_has(
        &firn.refuses(&format!("open {page} --browser-url {}", firn.site.url("")), "ENDPOINT_REFUSED"),
        "404",
    );
    let of_page = ask("GET", &format!("{}/json/list", chrome.url)).unwrap()[0]["webSocketDebuggerUrl"].take();
    assert_has(&firn.refuses(&format!("open {page} --ws-endpoint {of_page}"), "INVALID_INPUT"), "one page");

    firn.ok(&open("marmot"));
    firn.write("note.txt", "héllo");
    firn.ok("upload css=input note.txt");
    firn.until("text", "text/plainhéllo");
    let bytes: Vec<u8> = (0..=255).cycle().take(3_000_000).collect();
    firn.site.serve("/file", Response::new(200, "text/plain", bytes.clone()));
    firn.ok("download text=Get got.txt --timeout 60s");
    assert!(std::fs::read(firn.folder().join("got.txt")).unwrap() == bytes);
    for said in [firn.ok("status --json"), firn.read("home/open-tabs.json"), firn.read("home/daemon.log")] {
        assert!(!said.contains("marmot") && !said.contains("walrus"), "{said}");
    }

    chrome.kill();
    assert_has(
        &firn.refuses("snapshot", "BROWSER_LOST"),
        &format!("the browser at https://127.0.0.1:{port} was lost"),
    );
    firn.refuses(&format!("open {page}"), "ENDPOINT_UNREACHABLE");
    assert_eq!(firn.data("status")["browsers"], json!([]));
}

#[cfg(unix)] // It sends SIGSTOP.
#[test]
fn a_connection_that_goes_silent_is_lost_and_not_blamed_on_the_page() {
    let (chrome, firn) = (Chrome::start(&[]), Firn::new());
    firn.ok(&format!("open {} --browser-url {}", firn.site.page("/page", "Hi"), chrome.url));
    signal("STOP", chrome.pid());
    assert_has(&firn.refuses("text --timeout 1s", "BROWSER_LOST"), "was lost");
}

#[test]
fn the_mcp_flags_attach_and_a_run_leaves_the_users_writes_alone() {
    let (chrome, firn) = (Chrome::start(&[]), Firn::new());
    let post = "<script>setInterval(() => fetch('/theirs-wrote', {method: 'POST'}).catch(() => fetch('/stopped')), 50)</script>";
    firn.site.page("/theirs", post);
    chrome.open(&firn.site.remote("mail", "/theirs"));
    firn.site.await_request("/theirs-wrote");
    let profile = chrome.profile.display();
    for flags in [
        format!("--browserUrl {}", chrome.url),
        format!("-w {}", chrome.ws),
        format!("--autoConnect --userDataDir {profile}"),
    ] {
        let mut client = Mcp::start(&firn, &format!("--tools chrome-devtools {flags}"));
        assert_has(&client.ok("list_pages", json!({})), "/theirs");
        client.ok("new_page", json!({"url": firn.site.page("/ours", "<button>Ours</button>")}));
        assert_has(&client.ok("take_snapshot", json!({})), "Ours");
        drop(client);
        eventually("the end of its tab", || (!chrome.has_tab("/ours")).then_some(()));
    }
    chrome.open(url::Url::from_file_path(firn.write("private.html", "Diary")).unwrap().as_str());
    let mut client = Mcp::start(&firn, &format!("--browser-url {}", chrome.url));
    let listing = eventually("the file's tab", || {
        Some(client.ok("inspect", json!({"what": "tabs"}))).filter(|all| all.contains("private.html"))
    });
    client.refuses("snapshot", json!({"tab": tab_id(&listing, "private.html")}), "URL_REFUSED");
    drop(client);
    // On Windows this would look for the Chrome of whoever runs the tests.
    if cfg!(unix) {
        Mcp::start(&firn, "--autoConnect=true").refuses(
            "open",
            json!({"url": "about:blank"}),
            "chrome://inspect",
        );
    }

    firn.site.page("/shop", "<script>fetch('/we-wrote', {method: 'POST'}).catch(() => document.body.append('stopped'))</script><body>");
    configure(
        &firn,
        scenarios(
            &firn.site.remote("shop", "/shop"),
            json!({"guarded": [{"action": "assert", "locator": {"css": "body"}, "text": "stopped"}]}),
        ),
    );
    firn.ok(&format!("run --ws-endpoint {}", chrome.ws));
    assert_eq!(evidence(&firn).1["runtime"]["endpoint"], chrome.url.replace("http", "ws"));
    assert!(firn.site.requests().iter().all(|one| one.path != "/stopped" && one.path != "/we-wrote"));
    assert!(chrome.has_tab("/theirs"));
}
