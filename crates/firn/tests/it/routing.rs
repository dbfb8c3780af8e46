//! Routes, headers, HTTP authentication and proxies.

use serde_json::json;

use crate::support::{Firn, Response, Site, assert_has, assert_lacks};

/// A page on which `everywhere(code)` gives the code's result in the page, a cross-site frame and each kind of worker.
pub fn page_with_workers(firn: &Firn) {
    let answer = "const answer = async (event) => event.ports[0].postMessage(await (async () => eval(event.data))().catch(String));
        onmessage = answer; self.onconnect = (event) => (event.ports[0].onmessage = answer);";
    firn.site.script("/answer.js", answer);
    firn.site.page("/frame", "<script src=/answer.js></script>");
    firn.show(
        "<script src=/answer.js></script><iframe src={{AWAY}}/frame></iframe><script>
        navigator.serviceWorker.register('/answer.js');
        const workers = [new Worker('/answer.js'), new SharedWorker('/answer.js').port];
        async function everywhere(code) {
          const all = [window, frames[0], ...workers, (await navigator.serviceWorker.ready).active];
          return Promise.all(all.map((other, at) => new Promise((done) => {
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = (event) => done(event.data);
            other.postMessage(code, { transfer: [port2], targetOrigin: '*' });
          })));
        }</script>",
    );
}

#[track_caller]
pub fn assert_everywhere(firn: &Firn, code: &str, expected: &str) {
    assert_eq!(firn.eval(&format!("everywhere({})", json!(code))), json!(vec![expected; 5]), "{code}");
}

const FETCH: &str = "fetch('/api').then((response) => response.text())";
const TALK: &str = "new Promise((done) => { const socket = new WebSocket('/chat'), heard = [];
    socket.onopen = () => socket.send('ping'); socket.onerror = () => done('failed');
    socket.onmessage = ({ data }) => heard.push(data) && data !== 'hello' && done(heard.join()) })";

#[test]
fn routes_and_headers_hold_in_frames_and_workers() {
    let firn = Firn::new();
    firn.site.route("/api", |request| {
        Response::new(200, "text/plain", format!("real{}", request.header("x-team")))
    });
    firn.ok("route /api --body before");
    page_with_workers(&firn);
    assert_everywhere(&firn, FETCH, "before");
    firn.ok("route '**/api' --block");
    assert_everywhere(&firn, FETCH, "TypeError: Failed to fetch");
    assert_has(&firn.ok("routes"), "route 2 **/api: block [used=5]");
    assert_has(&firn.ok("network --url-contains api"), "\"blocked\" [route 2]");
    assert!(!firn.site.requests().iter().any(|request| request.path == "/api"));
    firn.ok("unroute");
    firn.ok("headers 'X-Team: red'");
    assert_everywhere(&firn, FETCH, "realred");
    firn.ok("headers --clear");
    firn.ok("emulate --network offline");
    assert_everywhere(&firn, FETCH, "TypeError: Failed to fetch");
    firn.ok("emulate --network off");
    assert_everywhere(&firn, FETCH, "real");
}

#[test]
fn sockets_are_played_or_blocked_in_frames_and_workers() {
    let firn = Firn::new();
    firn.ok("route-socket /chat --send hello --reply 'ping=>pong'");
    page_with_workers(&firn);
    assert_everywhere(&firn, TALK, "hello,pong");
    firn.ok("route-socket 'ws://*/chat' --block");
    assert_everywhere(&firn, TALK, "failed");
    assert!(!firn.site.requests().iter().any(|request| request.path == "/chat"));
    firn.ok("unroute");
    assert_everywhere(&firn, TALK, "ping");
}

#[test]
fn a_route_mocks_changes_and_delays_only_what_it_chooses() {
    let firn = Firn::showing("<a href=/popup target=_blank>Open</a>");
    firn.site.serve("/api", Response::new(200, "text/plain", "real"));
    firn.write("user.json", "\u{feff}{\"name\":\"Ada\"}");
    firn.ok("route /api --method PUT --status 418 --body-file user.json --times 1");
    let put = format!(
        "fetch('{}', {{method: 'PUT'}}).then(async (r) => [r.status, r.headers.get('content-type'), await r.json()], String)",
        firn.site.away("/api")
    );
    assert_eq!(firn.eval(FETCH), "real");
    assert_eq!(firn.eval(&put), json!([418, "application/json", {"name": "Ada"}]));
    assert_eq!(firn.eval(&put), "TypeError: Failed to fetch");

    firn.ok(&format!(
        "route /api --set-url {} --set-method POST --set-header 'X-Team: red' --set-body hi",
        firn.site.url("/other")
    ));
    firn.eval(FETCH);
    let changed = firn.site.await_request("/other");
    assert_eq!(
        (changed.method.as_str(), changed.header("x-team"), changed.body.as_str()),
        ("POST", "red", "hi")
    );

    firn.ok("route /api --delay 1h");
    firn.eval("void fetch('/api?late')");
    firn.refuses("network-wait --url-contains late --timeout 500ms", "TIMEOUT");
    assert!(!firn.site.requests().iter().any(|request| request.query.contains_key("late")));

    firn.ok("route /popup --body '<p>Mocked'");
    firn.ok("click text=Open");
    firn.ok("--tab t2 verify-text Mocked");
    assert_has(&firn.run("reload").err, "in effect: 3 routes");
    assert_has(&firn.ok(&format!("--agent other open {}", firn.site.url("/popup"))), " 404");

    for (line, cause) in [
        ("route '{a' --block", "braces"),
        ("route re:( --block", "regular expression"),
        ("route /a", "would do nothing"),
        ("route /a --block --status 200", "only one"),
        ("route /a --header 'A: b\nC: d'", "one line"),
        ("route ws://a/ --block", "route-socket"),
    ] {
        assert_has(&firn.refuses(line, "INVALID_INPUT"), cause);
    }
    firn.refuses("route /a --body-file none.json", "FILE_NOT_FOUND");
    firn.refuses("unroute 99", "RECORD_NOT_FOUND");
}

#[test]
fn a_mock_behind_a_redirect_is_marked_on_its_own_hop() {
    let firn = Firn::showing("<p>Hi");
    firn.site.serve("/old", Response::html(302, "").with("Location", "/new"));
    firn.ok("route /new --body mocked");
    firn.eval("for (let n = 0; n < 20; n++) await (await fetch('/old')).text()");
    let listing = firn.ok("network --resource-type fetch");
    assert_eq!(listing.matches("[route 1]").count(), 20, "{listing}");
    assert!(listing.lines().all(|line| line.contains("/new") == line.contains("[route 1]")), "{listing}");
    firn.refuses("headers 'Cookie: a=1'", "INVALID_INPUT");
}

#[test]
fn credentials_and_scoped_headers_go_only_to_their_origin() {
    let firn = Firn::new();
    let url = firn.site.route("/private", |request| match request.header("authorization") {
        "Basic YWRhOnJpZ2h0" => Response::html(200, "Welcome"),
        _ => Response::html(401, "Who?").with("WWW-Authenticate", "Basic realm=x"),
    });
    firn.site.serve("/leave", Response::html(302, "").with("Location", &firn.site.away("/private")));
    firn.ok(&format!("headers 'X-Token: mine' --origin {url}"));
    assert_has(&firn.ok("headers 'X-Api-Key: mine'"), "[to the sites that you open by name]");
    firn.ok(&format!("http-auth ada wrong --origin {url}"));
    let refused = firn.run(&format!("open {url}"));
    assert!(
        refused.out.contains(" 401") && refused.err.contains("refused the user and password"),
        "{refused:?}"
    );
    firn.ok("http-auth ada right");
    assert_has(&firn.ok("reload"), " 200");
    assert_has(&firn.ok(&format!("open {}", firn.site.url("/leave"))), " 401");
    for request in firn.site.requests() {
        let is_own = request.header("host").starts_with("127.");
        assert_eq!(
            ["x-token", "x-api-key"].map(|name| request.header(name) == "mine"),
            [is_own; 2],
            "{request:?}"
        );
        assert!(is_own || request.header("authorization").is_empty());
    }
}

#[test]
fn a_proxy_gets_its_credentials_and_takes_the_profile() {
    // It passes nothing on, so the browser's own requests end here.
    let (firn, proxy) = (Firn::new(), Site::start());
    let url = firn.site.page("/page", "Direct");
    proxy.route(&url, |request| match request.header("proxy-authorization") {
        "Basic YWRhOnBAc3M=" => Response::html(200, "Through the proxy"),
        _ => Response::html(407, "Who?").with("Proxy-Authenticate", "Basic realm=x"),
    });
    let flag = format!("--proxy http://ada:p%40ss@127.0.0.1:{}", proxy.port);
    firn.ok(&format!("open {url} {flag}"));
    firn.ok("reload");
    assert_eq!(firn.ok("text"), "Through the proxy");
    assert!(firn.site.requests().is_empty());
    let busy = firn.refuses(&format!("--agent other open {url}"), "PROFILE_BUSY");
    assert_has(&busy, "through the proxy");
    assert_lacks(&busy, "ada");
    assert!(!firn.browser_processes().iter().any(|(_, line)| line.contains("ada:")));
    firn.refuses(&format!("open {url} --proxy off"), "PROFILE_BUSY");
    firn.ok("close-tab");
    firn.ok(&format!("open {url} --proxy off"));
    assert_eq!(firn.ok("text"), "Direct");
}
