//! Host rules. Every browser here has an allow-list, since its own traffic would otherwise pass the gate.

use std::net::UdpSocket;

use serde_json::json;

use super::paths_at;
use crate::support::project::*;
use crate::support::{Firn, Response, Site, assert_has, assert_lacks, free_port, system};

const CHANNELS: &str = "beacon blob data events extension-fetch extension-socket fetch frame image inner-frame page-socket popup \
    prefetch redirect service-fetch service-socket shared-fetch shared-socket speculated prerendered worker-fetch worker-socket";

fn only(site: &Site) -> String {
    format!("--allow-host localhost:{0} --allow-host 127.0.0.1:{0}", site.port)
}

/// Has a page, its frames, its workers and an extension try every way to `target`, and returns when each try has ended.
fn try_every_channel(firn: &Firn, flags: &str, target: &Site, udp: &UdpSocket) {
    let tries = format!(
        "const T = '{}', get = (name) => fetch(T + name, {{mode: 'no-cors'}}).catch(() => {{}});
        const ended = (thing, ...events) => new Promise((go) => events.forEach((event) => thing.addEventListener(event, go)));
        const both = (who) => Promise.all([get(who + '-fetch'), ended(new WebSocket(T.replace('http', 'ws') + who + '-socket'), 'open', 'close')]);",
        target.url("/")
    );
    let site = &firn.site;
    site.script("/worker.js", &format!("{tries} both('worker').then(() => postMessage(1))"));
    site.script(
        "/shared.js",
        &format!("{tries} onconnect = (event) => both('shared').then(() => event.ports[0].postMessage(1))"),
    );
    site.script("/service.js", &format!("{tries} oninstall = (event) => event.waitUntil(both('service'))"));
    site.serve("/hop", Response::html(302, "").with("Location", &target.url("/redirect")));
    site.page(
        "/inner",
        &format!("<script>{tries} get('inner-frame').then(() => parent.postMessage('inner', '*'))</script>"),
    );
    let script = format!(
        r#"{tries}
        const add = (tag, properties) => document.body.appendChild(Object.assign(document.createElement(tag), properties));
        const loads = (tag, properties) => ended(add(tag, properties), 'load', 'error');
        const told = (word) => new Promise((go) => addEventListener('message', (event) => event.data === word && go()));
        const within = (name) => `<script>fetch('${{T}}${{name}}', {{mode: 'no-cors'}}).finally(() => parent.postMessage('${{name}}', '*'))<\/script>`;
        add('script', {{type: 'speculationrules', text: JSON.stringify({{prefetch: [{{urls: [T + 'speculated']}}], prerender: [{{urls: [T + 'prerendered']}}]}})}});
        async function go() {{
          const shared = new SharedWorker('/shared.js').port, events = new EventSource(T + 'events');
          const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{udp}'}}]}});
          shared.start(), peer.createDataChannel('x'), peer.setLocalDescription();
          new WebTransport('https://{udp}/').ready.catch(() => {{}});
          open(T + 'popup'), navigator.sendBeacon(T + 'beacon');
          add('iframe', {{src: '{inner}'}}), add('iframe', {{src: 'data:text/html,' + encodeURIComponent(within('data'))}});
          add('iframe', {{src: URL.createObjectURL(new Blob([within('blob')], {{type: 'text/html'}}))}});
          await Promise.all([
            get('fetch'), ended(new WebSocket(T.replace('http', 'ws') + 'page-socket'), 'open', 'close'), ended(events, 'error'),
            fetch('/hop', {{mode: 'no-cors'}}).catch(() => {{}}), loads('img', {{src: T + 'image'}}), loads('iframe', {{src: T + 'frame'}}),
            loads('link', {{rel: 'prefetch', href: T + 'prefetch'}}), told('inner'), told('data'), told('blob'),
            ended(new Worker('/worker.js'), 'message'), ended(shared, 'message'), ended(peer, 'icecandidate'),
            navigator.serviceWorker.register('/service.js').then(() => navigator.serviceWorker.ready),
          ]);
          events.close();
          add('p', {{textContent: 'All tried'}});
        }}"#,
        udp = udp.local_addr().unwrap(),
        inner = site.away("/inner"),
    );
    site.script("/page.js", &script);
    let page = site.page("/page", "<button onclick=go()>Go</button><script src=/page.js></script>");
    extension(
        firn,
        "x",
        with_worker(),
        &[("worker.js", &format!("{tries} both('extension').then(() => console.log('tried'))"))],
    );
    firn.ok(&format!("open {page} {flags}"));
    // A page that a popup has covered speculates no more.
    ["/speculated", "/prerendered"].iter().for_each(|path| _ = firn.until("network --all", path));
    firn.ok("extension load x");
    firn.ok("click text=Go");
    firn.ok("wait --text 'All tried'");
    firn.until("console --all", "\"tried\"");
}

#[test]
fn nothing_reaches_a_forbidden_host_by_any_channel_that_reaches_an_allowed_one() {
    let (target, udp) = (Site::start(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (free, firn) = (Firn::new(), Firn::new());
    try_every_channel(&free, "", &target, &udp);
    CHANNELS.split_whitespace().for_each(|channel| _ = target.await_request(&format!("/{channel}")));
    udp.set_read_timeout(Some(crate::support::PATIENCE)).unwrap();
    udp.recv(&mut [0; 100]).unwrap();
    drop(free);

    let (forbidden, udp) = (Site::start(), UdpSocket::bind("127.0.0.1:0").unwrap());
    try_every_channel(&firn, &only(&firn.site), &forbidden, &udp);
    let listed = firn.ok("network --all --limit 100");
    for path in ["/fetch", "/page-socket", "/redirect", "/worker-fetch", "/image"] {
        assert_has(listed.lines().find(|line| line.contains(path)).expect(path), "blocked by allow-host");
    }
    firn.ok("stop");
    udp.set_nonblocking(true).unwrap();
    assert_eq!((forbidden.connections(), udp.recv(&mut [0; 100]).is_ok()), (0, false));
}

#[test]
fn a_block_names_its_rule_and_leaves_the_page_and_an_allowed_host_works_as_ever() {
    let (firn, other) = (Firn::new(), Site::start());
    let (site, closed) = (&firn.site, free_port());
    let hop = site.serve("/hop", Response::html(302, "").with("Location", &other.url("/")));
    site.route("/say", |request| {
        Response::html(200, &format!("{}{}", request.body, request.header("proxy-connection")))
    });
    let page = site.page(
        "/page",
        &format!(
            "<button onclick=\"fetch('{0}', {{method: 'PUT'}})\">Send</button><a href={0}>Leave</a>",
            other.url("/x")
        ),
    );
    let rules = format!(
        "--allow-host 127.0.0.1:{0},127.0.0.1:{closed},*.localhost --deny-host ads.localhost",
        site.port
    );
    assert_has(
        &firn.refuses(&format!("open {hop} {rules}"), "REQUEST_BLOCKED"),
        &format!("127.0.0.1:{} is not on it", other.port),
    );
    firn.ok(&format!("open {page}"));
    for command in ["open", "new-tab", "read"] {
        assert_has(&firn.refuses(&format!("{command} {hop}"), "REQUEST_BLOCKED"), "blocked by allow-host");
    }
    assert_has(
        &firn.refuses(&format!("open ads.localhost:{}", other.port), "REQUEST_BLOCKED"),
        "deny-host ads.localhost",
    );
    assert_has(&firn.refuses(&format!("open 127.0.0.1:{closed}"), "NAVIGATION_FAILED"), "CONNECTION_REFUSED");
    assert_eq!(firn.eval("fetch('/say', {method: 'POST', body: 'é'.repeat(500000)}).then((reply) => reply.text()).then((text) => text.length)"), 500000);
    assert_eq!(firn.eval("new Promise((go) => Object.assign(new WebSocket('/echo'), {onopen() { this.send('hi') }, onmessage: (event) => go(event.data)}))"), "hi");
    assert_has(&firn.ok("click text=Send"), "failed blocked by allow-host");
    assert_has(&firn.ok("click text=Leave"), "[failed: blocked by allow-host");
    let reading = firn.run(&format!(
        "read {}",
        site.page("/shell", &format!("Hi<script src={}></script>", other.url("/app.js")))
    ));
    assert_has(&format!("{}{}", reading.err, reading.out), "blocked");
    assert_has(&firn.ok("status"), "deny-host ads.localhost");
    assert_eq!(other.connections(), 0);
}

#[test]
fn rules_are_refused_where_they_could_not_hold_and_outlast_a_crash() {
    let (firn, other) = (Firn::showing("<p>Free"), Site::start());
    let (open, rules) = (format!("open {}", firn.site.url("/page")), only(&firn.site));
    assert!(firn.browser_processes().iter().all(|(_, line)| !line.contains("--proxy-server")));
    assert_has(&firn.refuses(&format!("{open} {rules}"), "PROFILE_BUSY"), "without host rules");
    firn.refuses(&format!("batch '{open} --deny-private'"), "INVALID_INPUT");
    firn.refuses(&format!("{open} --allow-host https://a.test/"), "INVALID_INPUT");
    firn.refuses(&format!("login {} {rules}", other.url("/")), "UNSUPPORTED");
    firn.ok("close-tab");
    firn.ok(&format!("{open} {rules}"));
    assert_has(
        &firn.refuses(&format!("{open} --allow-host localhost"), "PROFILE_BUSY"),
        "under other host rules",
    );
    firn.refuses(&format!("{open} --agent other"), "PROFILE_BUSY");
    extension(&firn, "x", json!({"permissions": ["proxy"]}), &[]);
    firn.refuses("extension load x", "UNSUPPORTED");

    let browser = firn.browser_pid();
    system::kill_browser(browser);
    crate::support::eventually("the loss", || firn.run("text").err.contains("BROWSER_LOST").then_some(()));
    firn.refuses(&format!("open {}", other.url("/")), "REQUEST_BLOCKED");
    firn.ok("stop");
    #[cfg(unix)]
    {
        let mut firn = firn;
        firn.use_browser(r#"set -- "$@" --no-proxy-server"#);
        assert_has(
            &firn.refuses(&format!("open {} {rules}", other.url("/")), "UNSUPPORTED"),
            "does not use the proxy",
        );
    }
    assert_eq!(other.connections(), 0);
}

#[test]
fn a_profile_s_rules_hold_for_every_agent_and_no_flag_loosens_them() {
    let (firn, other) = (Firn::showing("<p>Mine"), Site::start());
    let (page, away) = (firn.site.url("/page"), other.url("/"));
    assert_has(
        &firn.ok(&format!("profile policy {}", only(&firn.site))),
        "profile general: allow-host localhost",
    );
    firn.refuses(&format!("read {away} --allow-host '*'"), "REQUEST_BLOCKED");
    for agent in ["one", "two"] {
        firn.ok(&format!("open {page} --agent {agent}"));
        firn.refuses(&format!("open {away} --agent {agent}"), "REQUEST_BLOCKED");
    }
    firn.refuses("profile policy --clear", "PROFILE_BUSY");
    firn.ok("stop");
    configure(&firn, json!({"tests": [{"name": "api", "type": "api", "url": away}]}));
    assert_has(&firn.run("run").out, "REQUEST_BLOCKED");
    firn.write("home/policies/general.json", r#"{"version": 1, "allowHost": []}"#);
    firn.refuses(&format!("open {away}"), "FILE_UNUSABLE");
    assert_eq!(other.connections(), 0);
    assert_eq!(firn.ok("profile policy --clear"), "profile general: no host rules");
    firn.ok(&format!("open {away}"));
}

#[test]
fn the_gate_goes_through_the_user_s_proxy_with_its_password_and_the_address_that_it_judged() {
    let (firn, proxy) = (Firn::new(), Site::start());
    let demand = |request: &crate::support::Request| match request.header("proxy-authorization") {
        "Basic YWRhOnB3" => Response::html(if request.method == "CONNECT" { 403 } else { 200 }, "<p>Proxied"),
        _ => Response::html(407, "").with("Proxy-Authenticate", "Basic realm=x"),
    };
    proxy.route("", demand);
    let through = format!("--proxy http://ada:pw@127.0.0.1:{} --allow-host shop.localhost", proxy.port);
    assert_eq!(firn.ok(&format!("read http://shop.localhost/a {through}")), "Proxied");
    firn.refuses("read http://other.localhost/", "REQUEST_BLOCKED");
    firn.run(&format!("read http://shop.localhost:81/ {through} --deny-host 127.0.0.9"));
    let hosts: std::collections::BTreeSet<_> =
        proxy.requests().iter().map(|request| request.header("host").to_owned()).collect();
    assert_eq!(Vec::from_iter(hosts), ["127.0.0.1:81", "shop.localhost"]);
}

#[test]
fn a_run_keeps_to_its_config_s_hosts_and_cites_what_it_blocked() {
    let (firn, other) = (Firn::new(), Site::start());
    let page = firn.site.page("/page", &format!("<img src={}><p>Shop", other.away("/pixel")));
    let mut config = scenarios(
        &page,
        json!({"quiet": [{"action": "assert", "consoleErrors": 0}], "leaves": [{"action": "navigate", "url": other.away("/")}]}),
    );
    let api = |name, url| json!({"name": name, "type": "api", "url": url});
    config["tests"].as_array_mut().unwrap().extend([api("own", page), api("other", other.away("/"))]);
    config["policy"] = json!({"allowHosts": ["127.0.0.1", "localhost"], "denyHosts": [format!("127.0.0.0/8:{}", other.port)]});
    configure(&firn, config);
    let said = firn.run("run").out;
    assert_has(&said, &format!("note: GET {} blocked by deny-host", other.away("/pixel")));
    assert_lacks(&said, "ERR_");
    assert_eq!(statuses(&evidence(&firn).1), ["failed", "passed", "failed", "passed", "failed"]);
    assert_eq!(paths_at(&other, &[]), [""; 0]);
}
