use serde_json::json;

use super::{configure_shop, edit, shop, vite_project};
use crate::support::project::{evidence, page};
use crate::support::{assert_has, assert_lacks, system};

const HEADING: &str = "server error in web (matched by time): Error: no stock";

#[test]
fn the_reply_of_an_action_has_what_the_server_printed_for_its_request() {
    let firn = shop();
    firn.ok("up");
    firn.ok("open /cart");
    let reply = firn.ok("click text=Order");
    assert_has(&reply, HEADING);
    assert_has(&reply, "\n  at order server.js:10:9\n  at answer server.js:16:");
    for hidden in ["node:", "0123456789abcdef"] {
        assert_lacks(&reply, hidden);
    }
    assert_lacks(&firn.ok("logs"), "0123456789abcdef");
    assert_eq!(firn.data("click text=Order")["changes"]["server_errors"][0]["frames"][0]["line"], 10);
    assert_eq!(firn.ok("diagnostics").matches(HEADING).count(), 2);
    assert_has(&firn.ok("open /api/order"), HEADING);

    // Another server's failure has nothing to do with this one's output.
    firn.site.serve("/broken", crate::support::Response::html(500, "Sorry"));
    assert_lacks(&firn.ok(&format!("open {}", firn.site.url("/broken"))), "server error");

    firn.ok("open /cart");
    assert_has(&firn.ok("click text=Crash"), HEADING);
    firn.until("logs", &format!("web has ended ({})", system::exit_status(1)));
    assert_has(&firn.ok("up"), "restarted, as service \"web\" has ended");
}

#[test]
fn a_failed_test_has_the_server_s_error_in_every_report() {
    let firn = shop();
    let steps = json!([
        {"action": "navigate", "url": "/cart"},
        {"action": "click", "locator": {"text": "Order"}},
        {"action": "assert", "text": "Thanks", "timeoutMs": 300},
    ]);
    configure_shop(&firn, json!([page("order", steps), {"name": "api", "type": "api", "url": "/api/order"}]));
    for before in ["down", "up"] {
        firn.ok(before);
        let (printed, (folder, report)) = (firn.run("run").out, evidence(&firn));
        for text in [printed, firn.read(folder.join("junit.xml")), firn.read(folder.join("summary.md"))] {
            assert_eq!(text.matches("at order server.js:10:9").count(), 2, "{text}");
        }
        let html = firn.read(folder.join("report.html"));
        assert_has(&html, HEADING);
        assert_has(
            &html,
            "<details class=\"row\" open><summary><span class=\"badge failed\">errors</span> <b>web</b>",
        );
        assert_lacks(&html, "0123456789abcdef");
        assert_eq!(report["services"][0]["errors"], 2);
    }
}

#[test]
fn a_dev_server_s_overlay_is_reported_as_a_build_error_until_it_is_mended() {
    let steps = json!([{"action": "navigate", "url": "/vue.html"}, {"action": "click", "locator": {"text": "Add one"}, "timeoutMs": 500}]);
    let firn = vite_project(json!([page("add", steps)]));
    firn.ok("up");
    firn.ok("open /react.html");
    firn.ok("wait --text 'Add one' --timeout 30");
    edit(&firn, "react/LineItem.jsx", "<button", "<button <");
    firn.until("diagnostics", "build error at react/LineItem.jsx:8:");
    let refusal = firn.run("click 'text=Add one' --timeout 200ms").err;
    assert_has(&refusal, "; build error at react/LineItem.jsx:8:");
    assert_has(&refusal, "Next: mend the build error first");
    edit(&firn, "react/LineItem.jsx", "<button <", "<button");
    assert_eq!(firn.run("click 'text=Add one' --timeout 30").err, "");

    // Vue counts a script's lines from its tag.
    edit(
        &firn,
        "vue/LineItem.vue",
        "<script setup>\n",
        "<script>\nconst plain = 1;</script>\n<script setup>\nbroken(;\n",
    );
    let opened = firn.run("open /vue.html");
    assert_has(&opened.err, "build error at vue/LineItem.vue:4:8: Unexpected token");
    assert_lacks(&opened.out, "server error");
    edit(&firn, "vue/LineItem.vue", "broken(;", ")");
    assert_has(&firn.run("run").out, "\n  build error at vue/LineItem.vue:4:1: ");
}
