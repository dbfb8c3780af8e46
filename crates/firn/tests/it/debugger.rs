//! The debugger, on workers, extension pages, content scripts and ordinary pages.

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks};

const WORKER: &str = "const rate = 2;
function price(count) {
  const total = count * rate;
  return { total, password: 'hunter2' };
}
console.log(price(21).total);
chrome.runtime.onMessage.addListener((count, _, respond) => respond(price(count).total));
";
/// `src/sum.ts` has three more lines at its top, and is bundled into one line.
const BUNDLE: &str = "function sum(a){const b=a+1;return b}sum(1);\n//# sourceMappingURL=bundle.js.map";
const MAP: &str = r#"{"version":3,"sources":["src/sum.ts"],"names":[],"mappings":"AAGA,gBACE,YACA,SAEF"}"#;

fn shop(firn: &Firn) {
    let mut manifest = with_worker();
    manifest["content_scripts"] =
        json!([{"matches": ["http://127.0.0.1/*"], "js": ["content.js"], "run_at": "document_start"}]);
    let page = "document.querySelector('button').onclick = async (event) => {\n  event.target.textContent = await chrome.runtime.sendMessage(5);\n};";
    let files = [
        ("worker.js", WORKER),
        ("page.html", "<button>Ask</button><script src=page.js></script>"),
        ("page.js", page),
        ("content.js", "var mine = 7;\nmine += 1;"),
    ];
    extension(firn, "shop", manifest, &files);
}

#[test]
fn a_breakpoint_is_hit_read_and_hit_again_after_an_edit_and_a_restart() {
    let firn = Firn::new();
    shop(&firn);
    let debug = |rest: &str| firn.ok(&format!("debug --extension shop --action {rest}"));
    let id = firn.data("extension load shop")["extension"]["id"].take();
    assert_eq!(debug("setBreakpoint --source worker.js --line 4"), "b1 worker.js:4");
    assert_has(&debug("reload"), "w1 paused at worker.js:4:3 in price (b1)");
    let paused = debug("paused");
    assert_has(&paused, "#1 (anonymous) worker.js:6:13\nlocal\n count = 21\n total = 42\nscript\n rate = 2");
    assert_eq!(debug("evaluate --expression 'total + 1'"), "43");
    firn.refuses("debug --action evaluate --expression 'count = 0'", "SIDE_EFFECT_REFUSED");
    assert_eq!(
        debug("evaluate --expression '({count, token: \"abc\"})'"),
        r#"{"count":21,"token":"[redacted]"}"#
    );
    assert_eq!(
        debug("evaluate --side-effects --expression '({get x() { throw 1 }})'"),
        r#"{"x":"[getter]"}"#
    );
    assert_has(&debug("stepOut"), "paused at worker.js:6");

    firn.write("shop/worker.js", WORKER.replace("rate = 2", "rate = 3"));
    let reloaded = firn.data("extension reload");
    assert_eq!((&reloaded["extension"]["id"], &reloaded["paused"]["cause"]), (&id, &json!("b1")));
    assert_eq!(debug("evaluate --expression total"), "63");
    assert_eq!(debug("resume"), "w1 is running");
    firn.refuses("debug --extension shop --action resume", "NOT_PAUSED");

    debug("setBreakpoint --source worker.js --line 1");
    firn.ok("extension worker stop");
    assert_has(&firn.ok("extension worker start"), "paused at worker.js:1:14 (b2)");
    assert_has(&debug("stepOver"), "worker.js:6");
    assert_has(&debug("stepInto"), "worker.js:3:17 in price (step)");
    assert_has(&debug("breakpoints"), "b1 worker.js:4 [hits=2]\nb2 worker.js:1 [hits=1]");
    debug("removeBreakpoint --id b1");
    assert_eq!(debug("resume"), "w1 is running");
    let events = firn.data("debug --extension shop --action events");
    for kind in ["worker-started", "worker-stopped", "paused", "resumed", "console"] {
        assert!(column(&events["events"], "type").contains(&kind), "{kind} in {events}");
    }
    assert_eq!(debug(&format!("events --cursor {}", events["next_cursor"])), "no events");
    assert_has(
        &firn.refuses(
            "debug --extension shop --action setBreakpoint --source wroker.js --line 1",
            "RECORD_NOT_FOUND",
        ),
        "did you mean worker.js?",
    );
    assert_has(
        &firn.refuses(
            "debug --extension shop --action setBreakpoint --source worker.js --line 99",
            "INVALID_INPUT",
        ),
        "only 7 lines",
    );
}

#[test]
fn a_command_that_hits_a_breakpoint_returns_and_no_other_target_is_held() {
    let firn = Firn::new();
    shop(&firn);
    let debug = |rest: &str| firn.ok(&format!("debug --extension shop --action {rest}"));
    firn.ok("extension load shop");
    firn.ok("extension open page.html");
    debug("setBreakpoint --source page.js --line 2");
    firn.refuses(
        "debug --extension shop --action setBreakpoint --source worker.js --line 3 --condition 'count == 5'",
        "SIDE_EFFECT_REFUSED",
    );
    debug("setBreakpoint --source worker.js --line 3 --condition 'count == 5' --side-effects");
    assert_eq!(debug("evaluate --target service-worker --side-effects --expression 'price(1).total'"), "2");
    assert_has(&firn.ok("click text=Ask"), "t1 paused at page.js:2");
    assert_has(&firn.refuses("snapshot", "DEBUGGER_PAUSED"), "page.js:2");
    assert_has(&firn.ok("tabs"), "[paused]");
    debug("resume --target page.html");
    firn.until("debug --extension shop --action targets", "worker.js paused");
    assert_has(&firn.ok("snapshot"), "Ask");

    debug("setBreakpoint --source content.js --line 2");
    assert_has(
        &firn.ok(&format!("new-tab {}", firn.site.page("/page", "<p>Hi<script>debugger</script>"))),
        "paused at content.js:2:1",
    );
    firn.refuses("debug --extension shop --action resume", "AMBIGUOUS_REF");
    assert_eq!(debug(&format!("evaluate --target {} --expression mine", firn.site.url("/"))), "7");
    debug("resume --target service-worker");
    firn.ok("verify-text 10 --tab t1");
    assert_has(&debug("resume"), "is running");
    firn.ok("verify-text Hi");
    assert_eq!(debug(&format!("evaluate --target {} --expression mine", firn.site.url("/"))), "8");
}

#[test]
fn breakpoints_follow_source_maps_in_a_worker_and_a_page_with_logpoints() {
    let firn = Firn::new();
    extension(
        &firn,
        "built",
        json!({"background": {"service_worker": "bundle.js"}}),
        &[("bundle.js", BUNDLE), ("bundle.js.map", MAP)],
    );
    firn.ok("extension load built");
    assert_has(
        &firn.ok("debug --extension built --action scripts"),
        "w1 bundle.js (2 lines) from src/sum.ts",
    );
    assert_eq!(
        firn.ok("debug --extension built --action setBreakpoint --source sum.ts --line 6"),
        "b1 sum.ts:6"
    );
    assert_has(&firn.ok("extension reload"), "paused at src/sum.ts:6:3 in sum (b1)");
    assert_has(&firn.ok("debug --action paused"), "b = 2");
    firn.ok("extension unload");

    firn.site.script("/bundle.js", BUNDLE);
    firn.site.serve("/bundle.js.map", Response::new(200, "application/json", MAP));
    assert_has(
        &firn.ok("debug --action setBreakpoint --source src/sum.ts --line 6 --log 'b is {b}, {b++}'"),
        "[pending",
    );
    assert_lacks(&firn.show("<script src=/bundle.js></script><button onclick=sum(40)>Go</button>"), "paused");
    assert_has(&firn.ok("console"), "log \"b is 2, EvalError: Possible side-effect");
    assert_eq!(firn.ok("debug --action setBreakpoint --source src/sum.ts --line 6"), "b1 src/sum.ts:6");
    assert_has(&firn.ok("click text=Go"), "/src/sum.ts:6:3 in sum (b1)");
    assert_eq!(firn.ok("debug --action evaluate --expression b"), "41");
    assert_has(&firn.ok("reload"), "paused at");
    assert_eq!(firn.ok("debug --action evaluate --expression b"), "2");
    firn.ok("debug --action resume");
    assert_has(&firn.refuses("eval sum(3)", "DEBUGGER_PAUSED"), "sum.ts:6");
    firn.ok("debug --action detach");
    assert_eq!(firn.eval("sum(3)"), 4);

    firn.show("<script>let ticks = 0; setInterval(function tick() { ticks += 1 }, 20)</script>");
    firn.ok("debug --action pause");
    firn.until("debug --action paused", "in tick");
}

#[test]
fn a_kept_open_run_is_debugged_through_its_channel_and_side_effects_need_its_confirmation() {
    let firn = Firn::new();
    shop(&firn);
    configure(
        &firn,
        json!({"browser": {"extensions": [{"name": "shop", "path": "shop"}]}, "policy": {"externalWrites": "confirm"}, "tests": [{"name": "a", "type": "extension"}]}),
    );
    let (run, folder) = keep_open(&firn, "");
    let line = |folder: &str, rest: &str| format!("debug --run {folder} --extension shop --action {rest}");
    firn.ok(&line(&folder, "setBreakpoint --source worker.js --line 4"));
    assert_has(&firn.ok(&line(&folder, "reload")), "paused at worker.js:4");
    assert_eq!(firn.data(&line(&folder, "evaluate --expression total"))["result"], 42);
    assert_eq!(
        firn.ok(&line(&folder, "evaluate --target page.html --expression location.pathname")),
        "\"/page.html\""
    );
    for rest in [
        "evaluate --side-effects --expression count=1",
        "setBreakpoint --source worker.js --line 3 --condition true",
    ] {
        firn.refuses(&line(&folder, rest), "CONFIRMATION_REQUIRED");
    }
    firn.ok(&format!("stop --run {folder}"));
    Outcome::of(run).ok();
    firn.refuses(&line(&folder, "targets"), "RUN_NOT_FOUND");

    #[cfg(unix)]
    {
        let run = in_terminal(&firn, "run --keep-open --external-write", "", &["yes"]);
        let folder = last_run(&firn).to_str().unwrap().to_owned();
        firn.until(&format!("inspect --run {folder}"), "kept open");
        firn.ok(&line(&folder, "setBreakpoint --source worker.js --line 3 --condition false"));
        assert_eq!(firn.ok(&line(&folder, "evaluate --side-effects --expression 'price(2).total'")), "4");
        firn.ok(&format!("stop --run {folder}"));
        Outcome::of(run).ok();
    }
}

#[test]
fn a_breakpoint_does_not_hold_up_a_link_that_opens_a_new_tab() {
    let firn = Firn::new();
    firn.site.script("/app.js", "var count = 1;\ncount++;");
    let next = firn.site.page("/next", "Next");
    firn.show("<script src=/app.js></script><a href=/next target=_blank>Open</a>");
    firn.ok("debug --action setBreakpoint --source app.js --line 2");
    assert_has(&firn.ok("click text=Open"), &format!("new tab t2 {next}"));
}
