//! Python tasks. The SDK has tests of its own, which the first of these runs.

use serde_json::json;

use crate::support::task::{as_utf16, manifest, write_manifest, write_task};
use crate::support::{Firn, Outcome, assert_has, await_exit, eventually, repository, signal, system};

#[test]
fn the_sdk_passes_its_own_tests() {
    let (firn, package) = (Firn::new(), repository().join("target/browser-cli"));
    assert!(package.is_dir(), "the tests need browser-cli's package: run them with cargo xtask test");
    let mut python = firn.program("python3");
    python.args(["-B", "-m", "unittest", "discover", "-s"]).arg(repository().join("sdk/python/tests"));
    python
        .env("FIRN_BINARY", env!("CARGO_BIN_EXE_firn"))
        .env("BROWSER_CLI_PACKAGE", package)
        .env("PYTHONDONTWRITEBYTECODE", "1");
    Outcome::from(python.output().unwrap()).ok();
}

#[test]
fn a_task_has_tabs_of_its_own_and_its_result_alone_on_standard_output() {
    let firn = Firn::showing("<title>Mine</title>");
    let url = firn.site.page("/other", "<title>Theirs</title>");
    write_task(
        &firn,
        "look",
        "print('hello')\nreturn {'title': flow.browser.open(inputs['url'])['page']['title'], 'n': inputs['n']}",
    );
    let outcome =
        firn.run(&format!(r#"task run look --inputs-json '{{"n": 2, "url": "x"}}' --set url={url}"#));
    assert_eq!((&*outcome.out, &*outcome.err), (r#"{"title":"Theirs","n":2}"#, "hello"));
    assert_eq!(firn.data("status")["browsers"][0]["tabs"], json!({"public": 1}));
    assert_eq!(firn.eval("document.title"), "Mine");
    assert_has(&firn.refuses("task run look", "TASK_FAILED"), &system::native("look/task.py:3: KeyError"));
    firn.refuses("task run look --inputs-json [1]", "INVALID_INPUT");
    firn.refuses(r#"task run look --inputs-json '{"n": 12345678901234567890123}'"#, "INVALID_INPUT");
    write_task(&firn, "large", "return {'n': 2**70}");
    assert_has(&firn.refuses("task run large", "TASK_FAILED"), "more than 64 bits");
    firn.refuses(
        &format!("task run look --set url={url} --set n=1 --deny-private --profile other"),
        "REQUEST_BLOCKED",
    );
}

#[test]
fn a_task_ends_with_its_processes_however_it_is_stopped() {
    let firn = Firn::new();
    write_task(
        &firn,
        "hang",
        "import os, subprocess, sys\nchild = subprocess.Popen(['sleep', '600'], start_new_session=sys.platform == 'linux')\nopen('pid.new', 'w').write(str(child.pid))\nos.rename('pid.new', 'pid')\nchild.wait()",
    );
    let child = || {
        let pid = eventually("the task's child", || {
            std::fs::read_to_string(firn.folder().join("pid")).ok()?.parse().ok()
        });
        std::fs::remove_file(firn.folder().join("pid")).map(|()| pid).unwrap()
    };
    for name in ["KILL", "INT"].into_iter().filter(|name| system::has_signal(name)) {
        let (task, pid) = (firn.spawn("task run hang"), child());
        signal(name, task.id());
        await_exit(pid);
        assert_ne!(Outcome::of(task).status, 0);
    }
    firn.refuses("task run hang --timeout 300ms", "RUN_TIMED_OUT");
}

#[test]
fn what_is_broken_is_refused_with_its_file_and_field() {
    let firn = Firn::new();
    firn.ok("task template --output t");
    firn.refuses("task template --output t", "FILE_EXISTS");
    firn.ok("task validate t");
    write_task(&firn, "t", "return {}");
    let meta = firn.read("t/task.meta.json");
    for (file, content, expected) in [
        ("task.py", "def run(flow, inputs)\n".to_owned(), "task.py:1: "),
        ("task.py", "async def run(flow, inputs): pass".into(), "async"),
        (
            "task.meta.json",
            meta.replace("\"goal\"", "\"gaol\""),
            "task.meta.json: \"task.goal\" must be text",
        ),
        ("task.meta.json", meta.replace("[]", "["), "task.meta.json:"),
        ("task.meta.json", "[".repeat(200_000), "task.meta.json:1: "),
        ("task.meta.json", " ".repeat(1_000_001), "larger than 1 MB"),
        (
            "automation.toml",
            manifest("t", "[schedule]\ntimezone = 'Europe/Berln'"),
            ":8: schedule.timezone is \"Europe/Berln\", which is no time zone. Next: did you mean Europe/Berlin?",
        ),
        ("automation.toml", manifest("../t", ""), ":2: automation.id is"),
    ] {
        write_task(&firn, "t", "return {}");
        write_manifest(&firn, "t", "");
        firn.write(&format!("t/{file}"), content);
        assert_has(&firn.refuses("task validate t", "CONFIG_INVALID"), expected);
    }
    firn.write("t/task.meta.json", as_utf16(&meta));
    firn.write("t/automation.toml", as_utf16(&manifest("t", "[input]")));
    assert_has(&firn.run("task validate t").err, "\"input\" has no effect; did you mean inputs?");
    firn.ok("task validate t");
}
