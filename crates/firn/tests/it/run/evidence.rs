//! A run's folder, and verifying it.

use std::io::Read;

use serde_json::json;

use crate::support::project::*;
use crate::support::{Firn, Response, assert_has, assert_lacks, system};

#[test]
fn inspect_passes_a_failed_run_and_fails_only_on_a_changed_missing_or_escaping_file() {
    let firn = Firn::new();
    configure(&firn, json!({"tests": [shell("fails", "echo no; false")]}));
    firn.refuses("run", "TEST_FAILED");
    let (folder, report) = evidence(&firn);
    let (inspect, log) = (format!("inspect --run {}", folder.display()), "logs/tests/1-fails.log");
    assert_eq!(
        column(&report["manifest"], "path"),
        [".gitignore", "events.jsonl", "junit.xml", log, "owned-pids.json", "report.html", "summary.md"]
    );
    assert_eq!(
        report["manifest"][3],
        json!({"path": log, "size": 3, "sha256": "564739ea8fa5926d4fa5c9734fed462061960a22e6b8d5c06e94969d97891bf2", "sensitive": false})
    );
    assert_eq!(
        (column(&report["diagnostics"], "category"), &report["diagnostics"][0]["needsConfirmation"]),
        (vec!["TEST"], &json!(false))
    );
    std::fs::write(folder.join("notes.txt"), "mine").unwrap();
    assert_has(&firn.ok(&inspect), "verified 8 files\nnot in the manifest: 1 file, such as notes.txt");

    let (outside, stored) = (firn.write("outside.log", "no\n"), firn.read(folder.join("run.json")));
    let put = |name: &str, content: &str| std::fs::write(folder.join(name), content).unwrap();
    let remove = |name: &str| _ = std::fs::remove_file(folder.join(name));
    let alterations: [(&dyn Fn(), String); 7] = [
        (&|| put(log, "ok\n"), format!("{log} is changed")),
        (&|| remove(log), format!("{log} is missing")),
        (&|| (remove(log), system::link(&outside, folder.join(log))).1, format!("{log} is escaping")),
        (
            &|| put("run.json", &stored.replace(log, "../../../outside.log")),
            "../../../outside.log is escaping".into(),
        ),
        (&|| put("run.json", &stored.replace("\"failed\"", "\"passed\"")), "run.json is changed".into()),
        (&|| put("run.json", &stored[..100]), "run.json is changed".into()),
        (&|| remove("run.json"), "run.json is missing".into()),
    ];
    for (alter, fault) in alterations {
        alter();
        assert_has(&firn.refuses(&inspect, "EVIDENCE_ALTERED"), &fault);
        remove(log);
        put(log, "no\n");
        put("run.json", &stored);
        firn.ok(&inspect);
    }
    firn.refuses("inspect --run .", "RUN_NOT_FOUND");
}

#[test]
fn a_run_from_before_manifests_opens_and_is_not_called_verified() {
    let firn = Firn::new();
    let error = json!({"code": "TEST_FAILED", "category": "TEST", "message": "the command ended with exit status: 1", "hint": "read its log"});
    let stored = json!({
        "formatVersion": 1, "id": "20261225-102848-999-1", "project": "Shop", "status": "failed", "startedAt": "2026-12-25T10:28:48.999Z", "durationMs": 12,
        "services": [{"name": "api", "readyMs": 5, "log": "logs/services/1-api.log"}],
        "tests": [{"name": "unit", "type": "command", "status": "failed", "durationMs": 7, "error": error, "log": "logs/tests/1-unit.log"}],
    });
    firn.write(".firn/runs/20261225-102848-999-1/run.json", stored.to_string());
    let shown = firn.ok("inspect --run .firn/runs/20261225-102848-999-1");
    assert_has(&shown, "failed unit (7ms)\n  TEST_FAILED: the command ended");
    assert_has(&shown, "nothing was verified");
    assert_has(&firn.ok("runs"), "failed: 1 failed in 12ms");
}

#[test]
fn a_secret_reaches_the_page_and_no_output_or_file() {
    let (mut firn, secret) = (Firn::new(), "Tr0ub4dor & 3 horses");
    firn.set_env("WORD", secret);
    let send = "fetch('/echo?q=' + encodeURIComponent(word.value), {method: 'POST', body: word.value}); console.log(word.value); out.textContent = word.value";
    firn.site.route("/echo", |request| Response::html(200, &request.body));
    let url =
        firn.site.page("/page", &format!("<input id=word><button onclick=\"{send}\">Go</button><p id=out>"));
    let word = json!({"fromEnv": "WORD"});
    let mut config = scenarios(
        &url,
        json!({"a": [
            {"action": "fill", "locator": {"css": "input"}, "value": word}, {"action": "click", "locator": {"text": "Go"}},
            {"action": "assert", "locator": {"css": "#out"}, "text": "other", "timeoutMs": 200},
        ]}),
    );
    let others = [
        json!({"name": "b", "type": "command", "runner": "sh", "command": "echo $SAID; false", "env": {"SAID": word}}),
        json!({"name": "c", "type": "api", "url": firn.site.url("/echo"), "method": "POST", "body": word, "expect": {"text": "other"}}),
    ];
    config["tests"].as_array_mut().unwrap().extend(others);
    config["artifacts"] = json!({"trace": true});
    configure(&firn, config);
    let outcome = firn.run("run");
    assert_eq!(firn.site.requests().iter().filter(|request| request.body == secret).count(), 2);
    let (folder, report) = evidence(&firn);
    let mut texts = vec![outcome.out, outcome.err, report.to_string()];
    for entry in report["manifest"].as_array().unwrap() {
        let path = entry["path"].as_str().unwrap();
        assert_eq!(
            entry["sensitive"],
            path.ends_with(".png") || path.ends_with(".zip") || path == "report.html",
            "{path}"
        );
        texts.push(String::from_utf8_lossy(&std::fs::read(folder.join(path)).unwrap()).into_owned());
    }
    let mut trace = zip::ZipArchive::new(std::fs::File::open(folder.join("trace/1-a.zip")).unwrap()).unwrap();
    for index in 0..trace.len() {
        let mut bytes = Vec::new();
        trace.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
        texts.push(String::from_utf8_lossy(&bytes).into_owned());
    }
    texts.iter().for_each(|text| assert_lacks(text, "Tr0ub4dor"));
    assert_has(&texts[0], "actual \"[redacted]\"");
}

#[test]
fn the_reports_keep_markup_as_text_and_the_page_stands_alone() {
    let (firn, name) = (Firn::with_packs(), "<img src=/x onerror=alert(1)> & \"]]>\u{1b}");
    let mut config = scenarios(
        &firn.site.page("/page", "&lt;script>alert(2)&lt;/script>"),
        json!({name: [{"action": "assert", "text": "other", "timeoutMs": 100}]}),
    );
    config["services"] = json!([{"name": name, "runner": "sh", "command": "echo '</pre><h1>up'; exec sleep 600", "ready": {"log": "up"}}]);
    configure(&firn, config);
    firn.refuses("run", "TEST_FAILED");
    let folder = last_run(&firn);
    let parse = "import sys, xml.etree.ElementTree as T; case = T.parse(sys.argv[1]).find('.//testcase'); print(case.get('name'), case[0].tag)";
    let parsed = firn.program("python3").args(["-c", parse]).arg(folder.join("junit.xml")).output().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&parsed.stdout),
        format!("<img src=/x onerror=alert(1)> & \"]]>\\u001b failure{}", system::LINE_END)
    );

    firn.ok(&format!(
        "open {}",
        firn.site.serve("/report", Response::html(200, &firn.read(folder.join("report.html"))))
    ));
    firn.ok("click 'text=Pictures (may be sensitive)'");
    assert_has(&firn.ok("text"), "<img src=/x onerror=alert(1)>");
    assert_eq!(firn.eval("[[...document.images].map((image) => image.naturalWidth), document.querySelectorAll('h1, script').length]"), json!([[1280], 1]));
    assert_eq!(firn.data("network --include-static")["total"], 1);
    assert_has(&firn.ok("a11y"), "0 violations");
}
