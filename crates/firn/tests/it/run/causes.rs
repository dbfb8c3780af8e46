//! A failure leads to its cause.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, assert_has, assert_lacks};

#[test]
fn an_error_is_blamed_on_its_source_and_a_step_has_its_scenarios_number() {
    let firn = Firn::new();
    let map = json!({"version": 3, "sources": ["src/cart.ts"], "names": [], "mappings": ";;;AAMA"});
    firn.site.script("/app.js.map", &map.to_string());
    firn.site.script("/app.js", "\n\n\nthrow new Error('no cart')\n//# sourceMappingURL=app.js.map");
    let url = firn.site.page("/page", "<script src=/app.js></script>");
    let inner = json!([{"action": "navigate", "url": url}, {"action": "assert", "consoleErrors": 0, "timeoutMs": 100}]);
    let mut test = page("a", json!([{"action": "use", "scenario": "inner"}]));
    test["setup"] = json!([{"action": "navigate", "url": "about:blank"}]);
    configure(
        &firn,
        json!({"scenarios": {"inner": {"steps": inner}}, "tests": [test, shell("b", "echo one; echo two; false")]}),
    );
    let printed = firn.run("run").out;
    for part in ["src/cart.ts:7", "step 2 of \"inner\"", "| one\n  | two"] {
        assert_has(&printed, part);
    }
    assert_lacks(&printed, "app.js:4");
}

#[test]
fn a_page_that_throws_during_a_login_is_not_blamed_on_the_credentials() {
    let firn = Firn::new();
    let url = firn.site.page("/login", "<button onclick=signIn()>Sign in</button>");
    let (go, welcome) = (
        json!({"action": "navigate", "url": url}),
        json!({"action": "assert", "text": "Welcome", "timeoutMs": 200}),
    );
    let scenarios = json!({"check": {"steps": [go, welcome]}, "login": {"steps": [go, {"action": "click", "locator": {"role": "button"}}, welcome]}});
    let test = json!({"name": "a", "type": "page", "url": url});
    for config in [
        json!({"browser": {"profile": {"auth": {"check": "check", "recover": "login"}}}, "scenarios": scenarios, "tests": [test]}),
        json!({"roles": {"buyer": {"scenario": "login"}}, "defaults": {"role": "buyer"}, "scenarios": scenarios, "tests": [test]}),
    ] {
        configure(&firn, config);
        let outcome = firn.run("run");
        let said = outcome.out + &outcome.err;
        assert_has(&said, "signIn is not defined");
        assert_lacks(&said, "credentials");
    }
}
