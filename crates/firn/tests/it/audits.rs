//! Accessibility, styles, Lighthouse, and the packs that they need.

use firn_core::system::System;
use serde_json::json;

use crate::support::{Firn, Mcp, Response, assert_has, assert_lacks, reference};

const UNLABELLED: &str = "<html lang=en><title>Shop</title><main><h1>Shop</h1><input id=city></main>";

#[test]
fn a_missing_label_is_named_with_a_ref_in_any_frame() {
    let firn = Firn::with_packs();
    firn.site.page("/frame", "<input id=framed>");
    firn.show(&format!(
        "{UNLABELLED}<iframe title=A src={{{{AWAY}}}}/frame></iframe><iframe hidden src=/frame></iframe><p id=axe>Text</p>
        <iframe title=B sandbox src=/frame></iframe>"
    ));
    let report = firn.ok("a11y");
    assert!(report.starts_with("2 violations of WCAG 2.2 AA\ncritical label: "), "{report}");
    assert_has(&report, "1 frames could not be checked");
    firn.ok(&format!("fill {} Oslo", reference(&report, "#framed")));
    assert_eq!(firn.ok("eval-on css=#city el.value"), "\"\"");
    assert_eq!(firn.data("a11y --in css=main")["violations"], 1);
    assert_has(&firn.ok("a11y --limit 1"), "1 more: --page 2");
    assert_has(&firn.ok("a11y --best-practice"), " region: ");
    assert_eq!(firn.eval("typeof axe.run"), "undefined");
    firn.show("<html lang=en><title>Shop</title><label>City <input></label>");
    assert_eq!(firn.ok("a11y"), "0 violations of WCAG 2.2 AA");
}

#[test]
fn styles_follow_the_cascade() {
    let firn = Firn::new();
    let sheet = "body { color: green; font-size: 14px; padding: 1px; --unused: 1; --ink: blue }
        @layer base { a { top: 1px !important } }
        a { color: red; margin: 1px; colr: red; top: 2px !important }
        @media (width > 10px) { a.big { color: var(--ink); margin-top: 4px } }";
    let url = firn.site.serve("/app.css", Response::new(200, "text/css", sheet));
    firn.show("<link rel=stylesheet href=/app.css><a class=big href=# style='top: 3px'>Go</a>");
    let expected = "link \"Go\" @e1: 5 rules\nstyle attribute\n top: 3px [overridden]
a.big [@media (width > 10px)] URL:4\n color: var(--ink)\n margin-top: 4px
a URL:3\n color: red [overridden]\n margin: 1px\n colr: red [invalid]\n top: 2px !important [overridden]
a [@layer base] URL:2\n top: 1px !important
body [inherited from 1 up] URL:1\n color: green [overridden]\n font-size: 14px\n --ink: blue";
    assert_eq!(firn.ok("styles text=Go"), expected.replace("URL", &url));
    assert_has(&firn.ok("styles text=Go --property top"), "computed top: 1px");
    firn.show(
        "<style>b { color: red } .plain { all: unset } body { color: green }</style><b class=plain>Go</b>",
    );
    let reset = firn.ok("styles text=Go --property color");
    assert!(reset.contains("color: red [overridden]") && reset.ends_with("color: green"), "{reset}");
    firn.show("<a href=#>Go</a>");
    firn.refuses("styles text=Go --property colour", "INVALID_INPUT");
}

#[test]
fn lighthouse_audits_the_tab_and_leaves_its_login_and_size() {
    let firn = Firn::with_packs();
    firn.ok(&format!("open {}?token=planted", firn.site.page("/page", UNLABELLED)));
    firn.ok("cookie-set login yes");
    firn.ok("resize 900 500");
    let report = firn.ok("lighthouse out --device mobile");
    assert!(
        report.starts_with("performance ")
            && report.contains("failed label: ")
            && report.contains("input#city"),
        "{report}"
    );
    assert_lacks(&(report + &firn.read("out/report.json") + &firn.read("out/report.html")), "planted");
    assert!(serde_json::from_str::<serde_json::Value>(&firn.read("out/report.json")).unwrap()["lighthouseVersion"].is_string());
    assert_eq!(firn.site.await_request("/page").cookie, "login=yes");
    firn.until("eval '[innerWidth, document.cookie]'", "[900,\"login=yes\"]");
    firn.refuses("lighthouse out", "FILE_EXISTS");
}

#[test]
fn a_missing_pack_names_its_remedy_and_a_forged_one_is_not_installed() {
    let mut firn = Firn::showing("<p>Hi");
    for (command, pack) in [("a11y", "axe"), ("perf", "trace-engine"), ("lighthouse", "lighthouse")] {
        assert_has(&firn.refuses(command, "PACK_MISSING"), &format!(" setup {pack}"));
    }
    let program = firn_os::files::real(env!("CARGO_BIN_EXE_firn").as_ref());
    let exact = System::OWN.shell_line(
        firn.home.to_str().map(|home| ("FIRN_HOME", home)),
        program.to_str().unwrap(),
        "setup",
    );
    for (flags, open, tool, arguments) in [
        ("", "open", "inspect", json!({"what": "a11y"})),
        ("--tools chrome-devtools --headless", "new_page", "lighthouse_audit", json!({})),
    ] {
        let mut client = Mcp::start(&firn, flags);
        client.ok(open, json!({"url": firn.site.url("/page")}));
        client.refuses(tool, arguments, &exact);
    }
    let registry = firn.site.serve("/registry", Response::new(200, "application/gzip", "forged"));
    firn.set_env("NPM_CONFIG_REGISTRY", registry);
    assert_has(&firn.refuses("setup axe", "SETUP_FAILED"), "does not have the pinned hash");
    assert_eq!(std::fs::read_dir(firn.home.join("packs")).unwrap().count(), 0);
}

#[test]
fn a_pack_comes_from_the_registry_of_the_npmrc_with_its_token_and_a_busy_one_is_asked_again() {
    let mut firn = Firn::new();
    let registry = firn.site.serve("/npm", Response::html(503, "Busy"));
    let npmrc = format!(
        "registry={registry}/\r\n{}/:_authToken=${{TOKEN}}\r\n",
        registry.trim_start_matches("http:")
    );
    firn.set_env("NPM_CONFIG_USERCONFIG", firn.write("npmrc", npmrc));
    firn.set_env("TOKEN", "planted");
    assert_lacks(&firn.refuses("setup axe", "SETUP_FAILED"), "planted");
    let sent =
        Vec::from_iter(firn.site.requests().iter().map(|request| request.header("authorization").to_owned()));
    assert_eq!(sent, ["Bearer planted"; 3]);
}
