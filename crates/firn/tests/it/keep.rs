//! `firn keep`: a flow that was driven once replays on a page that has since changed.

use serde_json::{Value, json};

use crate::support::task::as_utf16;
#[cfg(target_os = "linux")]
use crate::support::{Display, Outcome};
use crate::support::{Firn, Mcp, Response, assert_has, assert_lacks, reference, run_playwright};

const PASSWORD: &str = "correct-horse-7";
const LAMPS: [&str; 10] =
    ["Lamp 1", "Lamp 10", "Lamp 11", "Brass", "Brass lamp", "Paper", "Desk", "Floor", "Wall", "Oil"];

/// A login, then ten rows with a Delete button each, and a cross-site frame with a Save button like the page's own.
fn serve_shop(firn: &Firn, lamps: &[&str], ids: usize, button: &str) -> String {
    let row = |(at, lamp): (usize, &&str)| {
        let id = ids + at;
        format!(
            "<tr id=r{id}><td>{id}<td>{lamp}<td><button id=b{id} data-testid=delete-{id} onclick=\"remove1(this, '{lamp}')\">{button}</button>"
        )
    };
    let rows: String = lamps.iter().enumerate().map(row).collect();
    firn.site.page("/note", &format!(
        "<label>Note <input id=n{ids}></label><button onclick=\"fetch('/did?note=' + n{ids}.value).then(() => document.body.append('Noted'))\">Save</button>"
    ));
    firn.site.page("/orders", &format!(
        "<table>{rows}</table><button>Save</button><p role=status></p><iframe id=f{ids} title=Notes src={{{{AWAY}}}}/note></iframe><script>
        async function remove1(button, lamp) {{
          if (!confirm('Sure?')) return;
          await fetch('/did?deleted=' + lamp);
          button.closest('tr').remove();
          document.querySelector('p').textContent = 'Deleted ' + lamp;
        }}</script>"
    ));
    firn.site.page("/did", "");
    firn.site.route("/login", move |request| match request.body.contains(PASSWORD) || request.cookie.contains("user") {
        true => Response::html(303, "").with("Location", "/orders").with("Set-Cookie", "user=ada"),
        false => Response::html(200, &format!(
            "<form method=post><label>User <input id=u{ids} name=u></label><label>Password <input type=password id=p{ids} name=p></label><button>Sign in</button></form>"
        )),
    })
}

fn drive_shop(firn: &Firn) {
    firn.ok(&format!("open {}", serve_shop(firn, &LAMPS, 100, "Delete")));
    let page = firn.ok("snapshot");
    firn.ok(&format!("fill {} ada", reference(&page, "User")));
    firn.ok(&format!("fill {} {PASSWORD} --submit", reference(&page, "Password")));
    let page = firn.ok("snapshot --all");
    firn.refuses("click text=Nothing --timeout 1ms", "ELEMENT_NOT_FOUND");
    let delete = reference(&page[page.find("Lamp 1").unwrap()..], "button \"Delete\"");
    let framed = &page[page.find("iframe").unwrap()..];
    firn.ok(&format!(
        "batch 'click {delete}' 'dialog accept' 'verify-text \"Deleted Lamp 1\" --exact' 'verify-state {delete} hidden' text 'fill {} soon' 'click {}' 'verify-text Noted'",
        reference(framed, "Note\""),
        reference(framed, "Save"),
    ));
}

fn reorder_shop(firn: &Firn) {
    serve_shop(firn, &LAMPS.into_iter().rev().collect::<Vec<_>>(), 700, "Delete");
}

fn deeds(firn: &Firn) -> Vec<String> {
    firn.site
        .requests()
        .iter()
        .filter(|request| request.path == "/did")
        .flat_map(|request| request.query.values().cloned())
        .collect()
}

fn kept_steps(firn: &Firn, line: &str) -> Vec<Value> {
    serde_json::from_value(firn.data(line)["steps"].take()).unwrap()
}

#[test]
fn a_flow_by_refs_replays_after_ids_and_order_change_and_is_never_healed() {
    let mut firn = Firn::new();
    drive_shop(&firn);
    let said = firn.ok("keep tidy");
    assert_has(&said, "kept 11 steps as \"tidy\"");
    assert_has(&said, "it needs PASSWORD");
    assert_eq!(deeds(&firn), ["Lamp 1", "soon"]);
    let config = firn.read("firn.config.json");
    assert_has(
        &config,
        r#"{"action": "click", "locator": {"role": "button", "name": "Delete", "within": {"role": "row", "has": "Lamp 1"}}}"#,
    );
    assert_lacks(&config, PASSWORD);
    firn.ok("keep --start");
    firn.refuses("keep again", "NOTHING_TO_KEEP");

    reorder_shop(&firn);
    assert_has(&firn.refuses("run", "CONFIG_INVALID"), "\"PASSWORD\" is not set");
    firn.store_secret("PASSWORD", &firn.site.url(""), PASSWORD);
    firn.ok("run");
    assert_eq!(deeds(&firn)[2..], ["Lamp 1", "soon"]);

    firn.set_env("PASSWORD", PASSWORD);
    firn.write(
        "firn.config.json",
        config.replacen("\"action\": \"click\",", "\"action\": \"click\", \"timeoutMs\": 500,", 1),
    );
    serve_shop(&firn, &LAMPS[1..], 100, "Delete");
    assert_has(&firn.run("run").out, r#"the nearest: role=row >> has="Lamp 1"#);
    serve_shop(&firn, &LAMPS, 100, "Remove");
    let failure = firn.run("run").out;
    assert_eq!(deeds(&firn).len(), 4);
    let edit = r#"{"role": "button", "name": "Remove", "within": {"role": "row", "has": "Lamp 1"}}"#;
    assert_has(
        &failure,
        &format!("set \"locator\" in step 5 of the scenario \"tidy\" in firn.config.json to {edit}"),
    );
}

#[test]
fn the_same_flow_runs_as_a_task_and_under_playwright() {
    let mut firn = Firn::new();
    drive_shop(&firn);
    firn.ok("keep tidy --as playwright");
    reorder_shop(&firn);
    assert_has(&firn.ok("keep tidy --as task --verify"), "the task passed");
    firn.ok("task validate tasks/tidy");
    assert_lacks(&(firn.read("tasks/tidy/task.py") + &firn.read("tests/tidy.spec.js")), PASSWORD);

    firn.set_env("PASSWORD", PASSWORD);
    run_playwright(&firn);
    assert_eq!(deeds(&firn), ["Lamp 1", "soon"].repeat(3));
}

#[test]
fn every_kind_of_step_is_kept_and_what_is_left_out_is_said() {
    let firn = Firn::new();
    firn.site.page("/help", "<title>Help</title><button onclick=\"this.textContent = 'Read'\">Mark</button>");
    firn.site.serve("/list.csv", Response::new(200, "text/csv", "a,b"));
    firn.write("note.txt", "hi");
    firn.show("<select aria-label=Size><option>S<option>M</select><label><input type=checkbox> Gift</label><input placeholder=Code>
        <input type=file aria-label=File><div><div><b>Ada</b><i onclick=\"title = 'x'; document.title = 'Ada'\">Pick</i></div><div><b>Bob</b><i onclick=\"document.title = 'Bob'\">Pick</i></div></div>
        <a href=/help target=_blank>Help</a><a href=/list.csv download>List</a><p><button>Same</button><button>Same</button></p>
        <button onclick=\"this.textContent = prompt('Who?')\">Ask</button><div style=height:3000px></div>");
    firn.ok("batch 'click role=button[name=Ask]' 'dialog dismiss' reload");
    firn.ok("keep --start");
    let page = firn.ok("snapshot --all");
    let at = |text| reference(&page, text);
    let last = |text| reference(page.lines().rfind(|line| line.contains(text)).unwrap(), text);
    firn.ok(&format!(
        "fill-form --fields '{}'",
        json!([{"ref": at("Size"), "text": "M"}, {"ref": at("Gift"), "text": true}])
    ));
    let lines = [
        format!("focus {}", at("Code")),
        "type A7".into(),
        format!("verify-value {} A7", at("Code")),
        format!("upload {} note.txt", at("File")),
        format!("click {}", last("Pick")),
        "verify-title Bob".into(),
        format!("hover {}", last("Same")),
        "dialog-setup --text Cy".into(),
        format!("click {}", at("Ask")),
        "verify-visible button Cy".into(),
        format!("download {}", at("List")),
        "key-up Shift".into(),
        "eval 1".into(),
        format!("click {}", at("Help")),
        "switch-tab t2".into(),
        "click text=Mark".into(),
        "wait --text Read".into(),
        "close-tab".into(),
        "scroll".into(),
        "verify-count role=checkbox 1".into(),
        format!("verify-state {} checked", at("Gift")),
    ];
    firn.run_with_input("batch", lines.join("\n").as_bytes()).ok();
    firn.ok("--agent other open about:blank");

    let kept = firn.data("keep all --verify");
    let actions: Vec<_> =
        kept["steps"].as_array().unwrap().iter().map(|step| step["action"].as_str().unwrap()).collect();
    assert_eq!(
        actions.join(" "),
        "navigate select check focus type assert upload click assert hover click dialog assert waitDownload click switchTab click assert closeTab switchTab scroll assert assert"
    );
    assert_eq!(kept["steps"][6]["files"], "note.txt");
    assert_eq!(kept["steps"][7]["locator"]["within"]["has"], "Bob");
    assert_eq!(
        kept["notes"],
        json!([
            "step 10 has a weak locator, which a small change to the page may break: css=p >> has=\"Same\" >> css=button:nth-child(2)",
            "left out key-up: no step does that",
            "left out eval: no step runs a script",
        ])
    );
    firn.ok("keep all --as task --verify");
    firn.ok("keep all --as playwright");
    run_playwright(&firn);
}

#[test]
fn a_row_is_known_by_what_names_it_and_never_by_what_is_asserted() {
    let firn = Firn::new();
    let table = |rows: &[&str]| {
        rows.iter()
            .map(|row| format!("<tr><td>{}<td><button>Go</button>", row.replace('|', "<td>")))
            .collect::<String>()
    };
    let card = |badge, title| {
        format!("<div class=card><span>{badge}</span><h3>{title}</h3><button>Go</button></div>")
    };
    let icons = |name| format!("<div><span>{name}</span><button></button><button title=''></button></div>");
    for (html, expected) in [
        (format!("<table>{}", table(&["1001|Pending", "1002|Done"])), json!("1001")),
        (format!("<table>{}", table(&["1.|Ada|Pending", "2.|Bob|Done"])), json!(["Ada", "Pending"])),
        (format!("<table>{}", table(&["2026-12-25|Ada"])), json!("Ada")),
        (card("Sale", "Lamp") + &card("New", "Chair"), json!("Lamp")),
        (icons("Ada") + &icons("Bob"), json!("Ada")),
    ] {
        firn.show(&html);
        firn.ok(&format!("click {}", reference(&firn.ok("snapshot"), "button")));
        assert_eq!(
            kept_steps(&firn, "keep row --overwrite")[1]["locator"]["within"]["has"],
            expected,
            "{html}"
        );
    }

    let orders = |first, second| {
        format!(
            "<table><tr><td>Ada<td>{first}<td><button onclick=\"hidden = true; parentNode.previousSibling.textContent = 'Sent'\">Ship</button><tr><td>Bob<td>{second}<td><button>Ship</button>"
        )
    };
    firn.show(&orders("Paid", "Due"));
    let page = firn.ok("snapshot --every-ref");
    let ship = reference(&page, "button");
    firn.ok(&format!(
        "batch 'verify-text Paid --in {}' 'click {ship}' 'verify-state {ship} hidden'",
        reference(&page, "row")
    ));
    let steps = kept_steps(&firn, "keep row --overwrite");
    assert_eq!(
        (&steps[1]["locator"], &steps[3]["locator"]),
        (&json!({"role": "row", "has": "Ada"}), &steps[2]["locator"])
    );
}

#[test]
fn a_password_is_written_nowhere_that_it_turns_up() {
    let firn = Firn::showing("<form><input aria-label=Name><input aria-label=Senha name=s type=password></form>
        <button onclick=\"document.forms[0].s.type = 'text'\">Show</button><button onclick=\"prompt('Your password?')\">Ask</button>");
    firn.refuses(
        r#"fill-form --fields '[{"ref": "label=Name", "text": "Ada"}, {"ref": "css=button", "text": "x"}]'"#,
        "AMBIGUOUS_REF",
    );
    firn.ok("batch 'click text=Ask' 'dialog accept hunter-one' 'click text=Show' 'fill label=Senha \"hunter two!\"'");
    firn.eval("document.forms[0].submit()");
    firn.ok("verify-url s=hunter+two%21");
    let steps = kept_steps(&firn, "keep first");
    assert_eq!((&steps[1]["value"], steps.len()), (&json!("Ada"), 6));
    firn.ok("reload");
    assert_has(&firn.ok("keep second"), "PAGE_URL");
    assert_has(&firn.ok("keep third"), "these are its steps again");
    assert_lacks(&firn.read("firn.config.json"), "hunter");
}

#[test]
fn a_config_keeps_its_own_bytes_and_a_refusal_loses_nothing() {
    let firn = Firn::showing("<h1>Shop</h1>");
    firn.ok("verify-text Shop");
    let start = "// Ours.\n{\n\t\"version\": 2, \"project\": {\"name\": \"Ü\"}, \"baseUrl\": \"http://shop.test\",\n\t\"tests\": [\n\t\t{\"name\": \"unit\", \"type\": \"command\", \"command\": [\"true\"]}, // Quick.\n";
    let config = format!("{start}\t],\n}}\n");
    for (broken, name, code) in [
        (config.replace("2,", "1,"), "shop", "CONFIG_INVALID"),
        (config.replace("],\n}", "}"), "shop", "CONFIG_INVALID"),
        (config.clone(), "unit --overwrite", "FILE_EXISTS"),
    ] {
        firn.write("firn.config.json", &broken);
        firn.refuses(&format!("keep {name}"), code);
        assert_eq!(firn.read("firn.config.json"), broken);
    }
    let path = firn.write("firn.config.json", as_utf16(&config));
    firn.ok("keep shop");
    let saved = std::fs::read(&path).unwrap();
    assert!(saved.starts_with(&as_utf16(start)));
    assert_eq!(saved, as_utf16(&firn_core::text::decode(&saved).unwrap()));

    firn.ok("verify-url /page");
    assert_eq!(kept_steps(&firn, "keep shop --overwrite")[1], json!({"action": "assert", "url": "/page"}));
    assert_has(&firn.ok("run"), "2 passed");
    firn.refuses("keep shop", "FILE_EXISTS");
}

#[test]
fn a_client_of_the_mcp_server_keeps_its_own_steps_inside_its_folder() {
    let firn = Firn::new();
    let mut client = Mcp::start(&firn, "");
    client.ok(
        "open",
        json!({"url": firn.site.page("/page?token=abcdefghijklmnop0123", "").replace("/page", "/shop")}),
    );
    firn.site.page("/shop", "<h1>Shop</h1>");
    client.ok("batch", json!({"commands": ["reload", "verify-text Shop"]}));
    client.refuses("keep", json!({"name": "shop", "root": "/"}), "PATH_REFUSED");
    let said = client.ok("keep", json!({"name": "shop", "verify": true}));
    assert_has(&said, "it needs PAGE_URL");
    assert_has(&said, "run passed");
    assert_lacks(&firn.read("firn.config.json"), "abcdefgh");
}

#[cfg(target_os = "linux")] // It needs Xvfb.
#[test]
fn what_a_person_does_in_the_window_is_kept() {
    let (mut firn, display) = (Firn::new(), Display::start());
    firn.set_env("DISPLAY", &display.name);
    firn.ok(&format!("open --headful {}", serve_shop(&firn, &LAMPS, 100, "Delete")));
    let person =
        |words: &str| Outcome::from(firn.program("xdotool").args(words.split(' ')).output().unwrap()).ok();
    // Input that arrives during an eval counts as the agent's, so all places are measured before the first click.
    let click = |selectors: &[&str]| {
        let places = firn.eval(&format!(
            "{selectors:?}.map((selector) => document.querySelector(selector).getBoundingClientRect()).map((box) => [screenX + (outerWidth - innerWidth) / 2 + box.x + 5, screenY + outerHeight - innerHeight + box.y + box.height / 2].map(Math.round))"
        ));
        for place in places.as_array().unwrap() {
            person(&format!("mousemove {} {} click 1", place[0], place[1]));
        }
    };
    firn.ok("fill label=User ada");
    click(&["[type=password]"]);
    person(&format!("type {PASSWORD}"));
    person("key Return");
    firn.ok("wait --text 'Lamp 1'");
    firn.ok("dialog-setup");
    click(&["#b103"]);
    firn.ok("wait --text 'Deleted Brass'");

    reorder_shop(&firn);
    let steps = kept_steps(&firn, "keep byhand --verify");
    let actions: Vec<_> = steps.iter().map(|step| step["action"].as_str().unwrap()).collect();
    assert_eq!(actions.join(" "), "navigate fill fill press assert click dialog assert");
    assert_eq!(
        steps[2],
        json!({"action": "fill", "locator": {"label": "Password"}, "value": {"fromEnv": "PASSWORD"}})
    );
    assert_eq!(deeds(&firn), ["Brass", "Brass"]);

    // The page has a backlog of timers at the first comma, and the keys that follow overtake it.
    firn.show("<input aria-label=Tags onkeydown=\"if (event.key === ',') { event.preventDefault(); document.body.append(value + '!'); value = '' } else if (event.key === 'd') for (let i = 0; i < 50; i++) setTimeout(() => { for (const end = Date.now() + 20; Date.now() < end; ); })\"><canvas></canvas>");
    click(&["canvas", "input"]);
    person("type --delay 100 red,blue,");
    firn.ok("wait --text red!blue!");
    assert_has(&firn.ok("keep tags --verify"), "left out the mouse on a canvas");
    let steps = kept_steps(&firn, "keep tags --overwrite");
    let typed: Vec<_> =
        steps.iter().filter_map(|step| step["value"].as_str().or(step["key"].as_str())).collect();
    assert_eq!(typed, ["red", ",", "blue", ","]);
}

#[test]
fn a_ref_becomes_the_simplest_steady_locator_and_a_weak_one_is_named() {
    let firn = Firn::new();
    let square = "style='cursor:pointer;width:20px;height:20px'";
    for (page, expected, is_weak) in [
        (
            "<ul><li><button>notes.txt</button> <span>now</span></ul>".into(),
            json!({"role": "button", "name": "notes.txt"}),
            false,
        ),
        (
            "<ul><li><button>notes.txt</button> <span>Today</span> <span>2 KB</span></ul>".into(),
            json!({"role": "button", "name": "notes.txt"}),
            false,
        ),
        (
            "<table><tr><td><a href=#>28</a><td><a href=#>29</a></table>".into(),
            json!({"role": "link", "name": "29"}),
            false,
        ),
        (
            "<p>Day <input name=start_0> Hour <input name=start_1>".into(),
            json!({"css": "input[name=\"start_1\"]"}),
            false,
        ),
        (
            "<div class=card><h3>Bo</h3></div><div class=card><h3>Ada</h3><button>Remove</button></div>"
                .into(),
            json!({"role": "button", "name": "Remove", "within": {"css": "div.card", "has": "Ada"}}),
            false,
        ),
        (
            "<h2>Test</h2><button>Reset</button><h2>Prod</h2><button>Reset</button>".into(),
            json!({"role": "button", "name": "Reset", "near": "Prod"}),
            false,
        ),
        (
            "<button>Inbox <span class=badge>3</span></button>".into(),
            json!({"css": "button", "has": "Inbox"}),
            false,
        ),
        (format!("<div data-cy=sync {square}></div>"), json!({"testId": "sync"}), false),
        (format!("<div {square}></div>"), json!({"css": "div"}), true),
        ("<button>Cart (3)</button>".into(), json!({"role": "button", "name": "Cart (3)"}), true),
    ] {
        let page: String = page;
        firn.ok("keep --start");
        firn.show(&page);
        firn.ok(&format!(
            "click {}",
            reference(firn.ok("snapshot").lines().rfind(|line| line.contains("@e")).unwrap(), "@e")
        ));
        let kept = firn.data("keep flow --overwrite");
        assert_eq!(kept["steps"][1]["locator"], expected, "{page}");
        assert_eq!(kept["notes"].to_string().contains("step 2 has a weak locator"), is_weak, "{page}");
    }
}

#[test]
fn waits_positions_and_narrowed_locators_replay_in_every_form() {
    let firn = Firn::new();
    let page = |margin: u32| {
        format!(
            "<div style=height:{margin}px></div><canvas id=map onclick='this.after(`At ${{event.offsetX}},${{event.offsetY}}.`)'></canvas>
            <input type=range aria-label=Size value=0 oninput='document.title = value'>
            <ul><li>Ada <button>Export</button><li>Bo <button data-cy=bo onclick='setTimeout(() => this.after(`File is ready`), 1200)'>Export</button></ul>
            <p><button>Go</button><button onclick='this.after(`Went`)'>Go</button><body style=margin:0>"
        )
    };
    firn.show(&page(0));
    let steps = [
        "mouse-click 30 40",
        "verify-text 'At 30,40.'",
        "click 'text=Export >> near=Bo'",
        "wait 2",
        "click 'text=Go >> nth=1' --expect Went",
        "hover testid=bo",
        "drag label=Size --dx 100",
        "verify-title 100",
    ];
    steps.into_iter().for_each(|step| _ = firn.ok(step));
    firn.site.page("/page", &page(150));
    let kept = firn.data("keep flow --verify");
    assert_eq!(
        kept["steps"][1],
        json!({"action": "click", "locator": {"css": "#map"}, "position": {"x": 30, "y": 40}})
    );
    assert_eq!(kept["steps"][4], json!({"action": "assert", "text": "File is ready", "timeoutMs": 30000}));
    assert_has(&kept["notes"].to_string(), "step 6 has a weak locator");
    firn.ok("keep flow --as task --verify");
    firn.ok("keep flow --as playwright");
    run_playwright(&firn);
}

#[test]
fn a_lost_locator_gets_no_unrelated_control_for_a_hint() {
    let firn = Firn::showing("<button>Publish</button><button>Log out</button>");
    firn.ok("click 'role=button[name=Publish]' --timeout 300ms");
    firn.ok("keep flow");
    firn.site.page("/page", "<button>Log out</button>");
    assert_lacks(&format!("{:?}", firn.run("run")), "is meant");
    firn.site.page("/page", "<button>Publish now</button><button>Log out</button>");
    assert_has(&format!("{:?}", firn.run("run")), "Publish now\\\" is meant");
}
