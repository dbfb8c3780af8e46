//! The drop-in for browser-cli, against the facts of its release 0.1.5.

use serde_json::{Value, json};

use crate::support::task::write_task;
use crate::support::{Firn, Outcome, Response, assert_has, assert_lacks, eventually, system};

#[track_caller]
fn data(firn: &Firn, line: &str) -> Value {
    let mut reply: Value = serde_json::from_str(&firn.ok(&format!("browser-cli {line}"))).unwrap();
    assert_eq!(reply["ok"], true);
    reply["data"].take()
}

#[track_caller]
fn fails(firn: &Firn, line: &str, status: i32) -> String {
    let outcome = firn.run(&format!("browser-cli {line}"));
    assert!(outcome.status == status && outcome.out.is_empty(), "{outcome:#?}");
    outcome.err
}

#[test]
fn its_tree_refs_and_envelope_are_the_original_s() {
    let firn = Firn::new();
    firn.site.page("/b.html", "<title>B</title><a href=/a>Next</a>");
    let url = firn.site.page("/a", "<title>A</title><main><h1>Hello</h1><a href=/b.html>Next</a><input aria-label=Name value=Al>
        <button onclick=\"document.title = 'first'\">Go</button><button onclick=\"document.title = 'second'\">Go</button></main>");
    firn.ok("install browser-cli --dir bin");
    let linked = |line: &str| {
        Outcome::from(
            firn.program(firn.folder().join("bin").join("browser-cli").to_str().unwrap())
                .args(line.split(' '))
                .env("X_AGENT_ID", " public ")
                .output()
                .unwrap(),
        )
    };
    assert_eq!(linked("--version").ok(), "browser-cli 0.1.5");
    assert_has(&fails(&firn, "click 800784ed", 75), "Error: you have no tab open\nNext: ");
    assert_eq!(
        serde_json::from_str::<Value>(&linked(&format!("open {url}")).ok()).unwrap(),
        json!({
            "ok": true, "data": {"page": {"page_id": "page_0001", "url": url, "title": "A"}},
            "meta": {"action": "open", "agent_id": "public", "driver": "playwright", "command": "open", "profile_source": "managed"},
        })
    );
    assert_has(&fails(&firn, "click 800784ed", 75), "no snapshot");
    let snapshot = data(&firn, "snapshot");
    assert_eq!(
        snapshot["tree"],
        r#"- main:
  - heading "Hello" [ref=2d76184c] [level=1]
  - link "Next" [ref=3d0ad55e] [cursor=pointer]:
    - /url: /b.html
  - textbox "Name" [ref=3de00fed]: Al
  - button "Go" [ref=800784ed]
  - button "Go" [ref=7f38ec56] [nth=1]"#
    );
    assert_eq!(
        json!([snapshot["refs_summary"][2]["nth"], snapshot["refs_summary"][3]["nth"]]),
        json!([null, 0])
    );
    for (line, status) in [
        ("click e12", 2),
        ("click 00000000", 75),
        ("click", 2),
        ("", 2),
        ("resize 0 5", 2),
        ("switch-tab page_0009", 75),
    ] {
        fails(&firn, line, status);
    }
    assert_eq!(
        data(&firn, "click @7F38EC56"),
        json!({"page_id": "page_0001", "ref": "7f38ec56", "action": "click"})
    );
    assert_eq!(
        data(&firn, "verify-title first"),
        json!({"page_id": "page_0001", "passed": false, "expected": "first", "actual": "second"})
    );
    data(&firn, "fill ref=3de00fed ' Bo '");
    assert_eq!(data(&firn, "verify-value 3de00fed Al")["actual"], " Bo ");
    assert_eq!(data(&firn, "verify-state 2d76184c visible")["passed"], true);
    // A ref that was alone of its kind outlives its page, and one of twins does not.
    data(&firn, "click 3d0ad55e");
    data(&firn, "click 3d0ad55e");
    assert_eq!(data(&firn, "info")["page"]["title"], "A");
    fails(&firn, "click 7f38ec56", 75);
    assert_eq!(data(&firn, "forward")["page"]["title"], "A");

    assert_eq!(data(&firn, "new-tab")["page"]["page_id"], "page_0002");
    assert_eq!(data(&firn, "info")["page"]["viewport_width"], 1440);
    assert_eq!(
        data(&firn, "tabs")["tabs"][0],
        json!({"page_id": "page_0002", "url": "about:blank", "title": "", "active": true, "busy": false})
    );
    assert_eq!(data(&firn, "close"), json!({"page_id": "page_0002", "closed": true}));
    assert_eq!(data(&firn, "stop"), json!({"stopped": true}));
    assert_eq!(data(&firn, "stop")["already_stopped"], true);
}

#[test]
fn every_page_command_answers_with_its_documented_fields() {
    let mut firn = Firn::at_home();
    firn.site.serve("/api", Response::new(200, "application/json", r#"{"token": "abcdefghijklmnop0123"}"#));
    let url = firn.site.page("/all", "<select aria-label=Size><option>S<option value=m>M</select><input type=checkbox aria-label=Gift><input aria-label=Name>
        <input type=file aria-label=File><button draggable=true>Ask</button><button ondragover=event.preventDefault() ondrop=this.append('!')>Bin</button>
        <p style=height:3000px>Tall</p><script>console.log('early')</script>");
    firn.set_env("BROWSER_CLI_SEARCH_URL_TEMPLATE", format!("{url}?q={{query}}&e={{engine}}"));
    firn.set_env("BROWSER_CLI_LOCALE", "de-CH");
    firn.write("note.txt", "hi");
    assert_eq!(data(&firn, "search 'a b' --engine bing")["page"]["url"], format!("{url}?q=a+b&e=bing"));
    let refs = data(&firn, "snapshot -i")["refs_summary"].take();
    let script = [
        ("select {Size} M", "ref selected"),
        ("options {Size}", "ref options"),
        ("verify-value {Size} m", "passed ref expected actual"),
        ("check {Gift}", "ref checked"),
        ("uncheck {Gift}", "ref checked"),
        ("double-click {Ask}", "ref action"),
        ("hover {Ask}", "ref action"),
        ("drag {Ask} {Bin}", "start_ref end_ref dragged"),
        ("upload {File} note.txt", "ref file_path"),
        (r#"fill-form --fields '[{"ref": "{Name}", "text": "A"}]'"#, "filled_fields submitted"),
        ("focus {Name}", "ref action"),
        ("type b", "typed submitted"),
        ("press Control+A", "key"),
        ("key-down Shift", "key"),
        ("key-up Shift", "key"),
        ("scroll --dy 100", "dx dy scroll_x scroll_y"),
        ("scroll-to {Ask}", "ref scrolled"),
        ("mouse-click 600 300 --count 2", "x y button count"),
        ("mouse-move 5 300", "x y"),
        ("mouse-drag 5 300 50 300", "from to"),
        ("mouse-down", "button"),
        ("mouse-up", "button"),
        ("eval-on {Name} '(el) => el.value'", "ref result"),
        ("wait 0.01", "seconds"),
        ("wait 5 --text Tall", "text state"),
        ("wait-network", "network_idle"),
        ("html", "html"),
        ("screenshot a.png", "path full_page"),
        ("screenshot a.png", "path full_page"),
        (if cfg!(windows) { "pdf a.pdf" } else { "pdf ~/a.pdf" }, "path"),
        ("resize 800 600", "width height"),
        ("cookie-set a 1", "cookie"),
        ("storage-save s.json", "path"),
        ("cookies-clear --name a", "cleared filters"),
        ("storage-load s.json", "path cookies_loaded"),
        ("verify-text tall", "passed text"),
        ("verify-visible button as", "passed role name"),
        ("verify-url /all", "passed expected actual"),
        ("trace-start", "tracing screenshots snapshots sources"),
        ("trace-chunk one", "chunk_started title"),
        ("trace-stop t.trace", "path"),
        ("video-start", "recording width height"),
        ("video-stop v.webm", "recording path deferred"),
        ("dialog-setup --action dismiss", "action text configured"),
        ("dialog-remove", "removed"),
        ("console-start", "capturing"),
        ("network-start", "capturing"),
    ];
    for (line, fields) in script {
        let with_ref = |line: String, one: &Value| {
            line.replace(
                &format!("{{{}}}", one["name"].as_str().unwrap_or_default()),
                one["ref"].as_str().unwrap(),
            )
        };
        let answer = data(&firn, &refs.as_array().unwrap().iter().fold(line.to_owned(), with_ref));
        assert_eq!(
            answer.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" "),
            format!("page_id {fields}"),
            "{line}"
        );
        assert_ne!(answer["passed"], false);
    }
    assert!(["a.png", "a.pdf", "t.zip", "v.mp4"].iter().all(|name| firn.folder().join(name).is_file()));
    assert_eq!(data(&firn, "cookies --name a")["cookies"][0]["value"], "1");

    let eval = |code: &str| data(&firn, &format!("eval \"{code}\""))["result"].take();
    data(&firn, "dialog --text Cy");
    assert_eq!(eval("() => [prompt('?'), confirm('?'), navigator.language]"), json!(["Cy", false, "de-CH"]));
    eval("() => fetch('/api').then(reply => reply.text()).then(() => console.warn('late'))");
    assert_eq!(
        data(&firn, "network-wait --url-contains /api --reveal")["record"]["body"],
        json!({"kind": "text", "bytes": 33, "truncated": false, "text": r#"{"token": "abcdefghijklmnop0123"}"#})
    );
    ["console-stop", "network-stop", "eval console.log(1)"].iter().for_each(|line| drop(data(&firn, line)));
    let (messages, records) =
        (data(&firn, "console")["messages"].take(), data(&firn, "network")["records"].take());
    assert_eq!(
        json!([messages[0]["type"], messages[0]["text"], messages[1], records[0]["status"], records[1]]),
        json!(["warning", "late", null, 200, null])
    );
    assert_lacks(&records.to_string(), "abcdefgh");
    assert_eq!(data(&firn, "console")["messages"], json!([]));

    let busy = firn.spawn("browser-cli wait --text Never");
    eventually("the tab to be busy", || (data(&firn, "tabs")["tabs"][0]["busy"] == true).then_some(()));
    assert_has(&fails(&firn, "html", 75), "busy");
    system::interrupt_or_kill(busy.id());
    let ended = Outcome::of(busy);
    if system::has_signal("INT") {
        assert_eq!(ended.status, 75);
    }
}

#[test]
fn read_waits_for_late_content_and_can_go_on_in_the_background() {
    let firn = Firn::new();
    let url = firn
        .site
        .page("/late", "<body><script>setTimeout(() => document.body.append('Now' + 'here'), 900)</script>");
    assert_has(&firn.ok(&format!("browser-cli read {url}")), "Nowhere");
    let blank = firn.run(&format!("browser-cli read {} --snapshot --json", firn.site.page("/blank", "")));
    assert_eq!(
        (blank.status, serde_json::from_str::<Value>(&blank.out).unwrap()["error_code"].take()),
        (66, json!("EMPTY_CONTENT"))
    );
    fails(&firn, &format!("read {url} --async"), 2);

    assert_eq!(data(&firn, &format!("read {url} --snapshot --async --json"))["run_id"], "run_000001");
    data(&firn, &format!("read {} --async --json", firn.site.serve("/never", Response::never())));
    firn.site.await_request("/never");
    assert_eq!(data(&firn, "run-cancel run_000002 --json")["cancel_requested"], true);
    eventually("its tab to close", || (firn.site.unanswered() == 0).then_some(()));
    assert_has(&firn.ok("browser-cli run-logs run_000002"), "Status: canceled");
    firn.until("browser-cli run-status run_000001", "Status: succeeded");
    assert_eq!(data(&firn, "run-status run_000001 --json")["result"]["body"], "- text: Nowhere");
    assert_eq!(data(&firn, "run-status run_000009 --json")["status"], "not_found");
    assert_eq!(data(&firn, "tabs")["tabs"], json!([]));
}

#[test]
fn tasks_automations_and_upkeep_have_its_envelopes() {
    let mut firn = Firn::at_home();
    firn.set_env("BROWSER_CLI_HOME", firn.home.clone());
    firn.write("home/automations/echo/versions/1/task.py", "theirs");
    write_task(&firn, "echo", "return {'said': inputs['word']}");
    assert_eq!(data(&firn, "task validate echo")["task"]["id"], "echo");
    assert_eq!(data(&firn, "task run echo --set word=-hi"), json!({"said": "-hi"}));
    fails(&firn, "task run echo", 1);
    fails(&firn, "task validate nowhere", 2);
    assert_eq!(data(&firn, "automation status"), json!({"running": false}));
    assert_eq!(data(&firn, "automation publish echo")["published"]["version"], 2);
    firn.refuses("automation run echo", "TASK_FAILED");
    assert_eq!(data(&firn, "automation inspect echo")["latest_run"]["error_code"], "AUTOMATION_RUN_FAILED");
    assert_eq!(data(&firn, "automation list")["automations"][0]["enabled"], true);
    fails(&firn, "automation versions other", 75);
    assert_eq!(data(&firn, "automation stop"), json!({"stopped": true}));
    firn.ok("automation remove echo");
    assert_eq!(firn.read("home/automations/echo/versions/1/task.py"), "theirs");

    assert_eq!(data(&firn, "paths --json")["home"], json!(firn.home));
    assert_eq!(data(&firn, "recover --json")["after_status"]["status"], "healthy");
    assert_has(&firn.ok("browser-cli reload"), "Status: healthy");
    assert_eq!(data(&firn, "doctor --json")["overall_status"], "pass");
    assert_has(&firn.run("browser-cli workspace rebuild --json").out, "EXTENSION_UNAVAILABLE");
    // On Windows these would go to the real home folder.
    if cfg!(unix) {
        firn.ok("browser-cli install-skills");
        assert_has(&firn.read(".agents/skills/browser-cli-explore/SKILL.md"), "name: browser-cli-explore");
    }
}
