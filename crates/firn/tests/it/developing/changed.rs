use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::{configure_shop, edit, sees, shop, vite_project};
use crate::support::project::{evidence, page, shell};
use crate::support::{Firn, assert_has, system};

/// Why each test of the run ran.
#[track_caller]
fn reasons(firn: &Firn, flags: &str) -> Value {
    firn.run(&format!("run --changed {flags}"));
    evidence(firn).1["changed"]["reasons"].take()
}

/// Each test that a run would begin with, after the edit. The edit is then undone.
#[track_caller]
fn chosen_after(firn: &Firn, file: &str, from: &str, to: &str) -> Vec<String> {
    let former = firn.read(file);
    edit(firn, file, from, to);
    let listed = firn.data("run --changed --list");
    firn.write(file, former);
    Vec::from_iter(
        listed["tests"].as_array().unwrap().iter().map(|test| test["name"].as_str().unwrap().to_owned()),
    )
}

fn commit(firn: &Firn) {
    let script = "git init -q && printf 'home\\n.env\\n' >.gitignore && git add -A && git -c user.name=a -c user.email=a@a.test commit -qm a";
    assert!(firn.program("sh").args(["-c", script]).status().unwrap().success());
}

#[test]
fn only_the_tests_that_a_change_can_reach_run_and_each_says_why() {
    let firn = shop();
    firn.write(".env", "A=1");
    commit(&firn);
    firn.ok("run --test help");
    assert!(!firn.folder().join(".firn/coverage.json").exists());
    assert_has(&firn.ok("run --changed"), "s): it has no record");
    let idle = firn.ok("run --changed");
    assert!(idle.starts_with("run passed: 3 skipped as unaffected"), "{idle}");

    let all = ["cart", "help", "price"];
    assert_eq!(chosen_after(&firn, "cart.js", "'Cart'", "'Bag'"), ["cart"]);
    assert_eq!(
        chosen_after(&firn, "cart.js", "export function unused", "go();\nexport function unused"),
        all
    );
    assert_eq!(chosen_after(&firn, "cart.js", "'never'", "('never'"), all);
    assert_eq!(chosen_after(&firn, "server.js", "Sorry", "Oops"), all);
    assert_eq!(chosen_after(&firn, ".env", "1", "2"), all);
    assert_eq!(chosen_after(&firn, "firn.config.json", "1500", "1600"), all);
    // No page calls this function, and the server does.
    assert_eq!(chosen_after(&firn, "shared.js", "return 5", "return 6"), all);

    edit(&firn, "cart.js", "'never'", "'not ever'");
    let printed = firn.ok("run --changed");
    assert_has(
        &printed,
        "s): it executed cart.js\nchanged, and run by no check: cart.js:6\nrun passed: 1 passed, 2 skipped as unaffected",
    );
    assert_eq!(
        [reasons(&firn, ""), reasons(&firn, "HEAD")],
        [json!({}), json!({"cart": "it executed cart.js"})]
    );
    firn.refuses("run --changed nowhere", "INVALID_INPUT");

    // The parser takes this, and the browser refuses the whole module.
    edit(&firn, "cart.js", "return 'not ever'", "let a; let a");
    let unloaded = "no passing test had loaded the changed cart.js";
    assert_eq!(
        reasons(&firn, ""),
        json!({"cart": "it executed cart.js", "help": unloaded, "price": unloaded})
    );
    assert_eq!(reasons(&firn, "--test help"), json!({"help": "it did not pass last time"}));

    firn.write(".firn/coverage.json", "{\"version\": 1, \"tests");
    assert_eq!(firn.data("run --changed --list")["tests"].as_array().unwrap().len(), 3);
}

#[test]
fn what_ran_on_an_earlier_page_in_a_popup_or_in_a_program_is_not_lost() {
    let firn = shop();
    edit(&firn, "index.html", "<h1>", "<a href=/cart target=_blank>Pop</a><h1>");
    let (cart, help) = (sees("cart", "Cart")["steps"].take(), sees("help", "Help")["steps"].take());
    let popup = json!([help[0], {"action": "click", "locator": {"text": "Pop"}}, {"action": "switchTab", "url": "/cart"}, cart[1]]);
    let tests = json!([
        page("two", json!([cart[0], cart[1], help[0], help[1]])),
        page("popup", popup),
        sees("help", "Help"),
        shell("lint", "true")
    ]);
    configure_shop(&firn, tests);
    firn.ok("run --changed");
    assert_eq!(chosen_after(&firn, "cart.js", "'Cart'", "'Bag'"), ["two", "popup", "lint"]);
}

#[test]
fn a_pass_against_services_with_older_code_does_not_outlast_them() {
    let firn = shop();
    configure_shop(&firn, json!([sees("price", "5")]));
    firn.ok("up");
    edit(&firn, "shared.js", "return 5", "return 6");
    firn.ok("run --changed");
    assert_eq!(firn.ok("run --changed --list"), "0 tests");
    firn.ok("up --restart");
    assert_has(&firn.run("run --changed").out, "failed price");
}

#[test]
fn a_side_effect_that_can_reach_other_tests_makes_them_run() {
    let firn = shop();
    let send = "fetch('/api/pid', {method: 'POST', body: 'lamp ' + Date.now()});";
    edit(
        &firn,
        "cart.js",
        "debugger;",
        &format!(
            "{send} document.head.appendChild(document.createElement('style')).append('p {{ order: 1 }}');"
        ),
    );
    firn.write("extra.js", "");
    firn.ok("run --changed");
    for (from, to, reason) in [
        ("return 'Cart'", "return `Cart`", json!(null)),
        ("lamp", "desk", json!("\"cart\" now sends other data to the server")),
        ("order: 1", "order: 2", json!("\"cart\" now has other style sheets")),
        ("`Cart`", "import('./extra.js').then(() => 'Cart')", json!("\"cart\" now loads other modules")),
    ] {
        edit(&firn, "cart.js", from, to);
        // A test that is left out of the run is made up for in the next.
        firn.ok("run --changed --test cart --test help");
        assert_eq!(evidence(&firn).1["changed"]["reasons"]["help"], reason);
        assert_eq!(reasons(&firn, "--test price")["price"] == reason, !reason.is_null());
    }
}

#[test]
fn a_variable_an_alias_a_failure_and_an_edit_during_the_run_are_changes_too() {
    let mut firn = shop();
    firn.write("package.json", r##"{"type": "module", "imports": {"#texts": "./help.js"}}"##);
    edit(
        &firn,
        "server.js",
        "function order",
        "import '#texts';\nconst mode = env.SHOP_MODE;\nfunction order",
    );
    let chosen = |firn: &Firn| firn.ok("run --changed --list");
    firn.ok("run --changed");
    assert_eq!(chosen_after(&firn, "help.js", "'Help'", "'Hilfe'").len(), 3);
    firn.set_env("UNRELATED", "1");
    assert_eq!(chosen(&firn), "0 tests");

    edit(&firn, "cart.js", "'Cart'", "'Bag'");
    firn.refuses("run --test cart", "TEST_FAILED");
    edit(&firn, "cart.js", "'Bag'", "'Cart'");
    assert!(chosen(&firn).ends_with(": it did not pass last time\n1 test"));
    firn.set_env("SHOP_MODE", "1");
    assert_has(&chosen(&firn), "the config, a variable or an option changed\n3 tests");

    configure_shop(
        &firn,
        json!([shell("undo", "cp server.js home/then; echo >>server.js"), sees("help", "Help")]),
    );
    firn.ok("run --changed");
    firn.write("server.js", firn.read("home/then"));
    assert_has(&chosen(&firn), "server.js changed");
}

#[test]
fn code_that_is_used_as_a_text_counts_as_executed() {
    let test = |name: &str| {
        page(
            name,
            json!([{"action": "navigate", "url": format!("/{name}.html")}, {"action": "assert", "text": "Sum", "timeoutMs": 30_000}]),
        )
    };
    let firn = vite_project(json!(["raw", "blob", "worker", "idle"].map(test)));
    firn.write("sum.js", "export function sum() {\n  postMessage('Sum');\n}\n");
    let in_worker =
        "new Worker(URL.createObjectURL(new Blob([`(${sum})()`]))).onmessage = ({data}) => show(data)";
    for (name, script) in [
        ("raw", "import text from './sum.js?raw'; show(text)"),
        ("blob", in_worker),
        ("worker", "import Unused from './sum.js?worker'; show('Sum')"),
        ("idle", "show('Sum')"),
    ] {
        firn.write(&format!("{name}.html"), format!("<script type=module src=/{name}.js></script>"));
        firn.write(&format!("{name}.js"), format!("import {{ sum }} from './sum.js'; const show = (text) => document.body.append(text);\n{script}"));
    }
    firn.ok("run --changed");
    assert_eq!(firn.ok("run --changed --list"), "0 tests");
    assert_eq!(chosen_after(&firn, "sum.js", "'Sum'", "'Total'"), ["raw", "blob", "worker"]);
}

#[test]
fn a_component_s_change_runs_its_tests_alone_in_each_framework() {
    let test = |name: &str| {
        let steps = json!([{"action": "navigate", "url": format!("/{name}.html")}, {"action": "assert", "text": "Add one", "timeoutMs": 30_000}]);
        page(name, steps)
    };
    let firn = vite_project(json!(["react", "vue", "svelte"].map(test)));
    firn.ok("run --changed");
    for (name, file) in
        [("react", "react/LineItem.jsx"), ("vue", "vue/LineItem.vue"), ("svelte", "svelte/LineItem.svelte")]
    {
        assert_eq!(chosen_after(&firn, file, "Add one", "More"), [name]);
    }
}

#[test]
fn a_watch_runs_again_after_each_save_and_outlives_a_broken_config() {
    let firn = shop();
    let mut watch = firn.spawn("run --watch");
    let (mut out, mut err) = (
        BufReader::new(watch.stdout.take().unwrap()).lines(),
        BufReader::new(watch.stderr.take().unwrap()).lines(),
    );
    let mut verdict = || out.by_ref().map(Result::unwrap).find(|line| line.starts_with("run ")).unwrap();
    assert_has(&verdict(), "3 passed");
    edit(&firn, "help.js", "'Help'", "'Hilfe'");
    assert_has(&verdict(), "1 passed, 1 failed, 1 skipped as unaffected");
    edit(&firn, "firn.config.json", "\"tests\"", "\"tsets\"");
    assert!(err.any(|line| line.unwrap().starts_with("CONFIG_INVALID")));
    edit(&firn, "help.js", "'Hilfe'", "'Help'");
    edit(&firn, "firn.config.json", "\"tsets\"", "\"tests\"");
    assert_has(&verdict(), "run passed");
    system::interrupt_or_kill(watch.id());
    watch.wait().unwrap();
}
