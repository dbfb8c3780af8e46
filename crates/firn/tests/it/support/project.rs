//! Configs for `firn run`, and reading what it leaves.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Child;

use serde_json::{Value, json};

use super::{Firn, Outcome};

pub fn configure(firn: &Firn, mut config: Value) {
    config["project"] = json!({"name": "Shop"});
    config["version"] = config.get("version").cloned().unwrap_or(json!(2));
    firn.write("firn.config.json", serde_json::to_string_pretty(&config).unwrap());
}

pub fn shell(name: &str, script: &str) -> Value {
    json!({"name": name, "type": "command", "runner": "sh", "command": script})
}

pub fn page(name: &str, steps: Value) -> Value {
    json!({"name": name, "type": "page", "steps": steps})
}

/// A config with a page test for each list of steps, which begins by going to `url`.
pub fn scenarios(url: &str, all: Value) -> Value {
    let (mut scenarios, mut tests) = (json!({}), Vec::new());
    for (name, steps) in all.as_object().unwrap() {
        let steps = [&[json!({"action": "navigate", "url": url})], &steps.as_array().unwrap()[..]].concat();
        scenarios[name] = json!({"steps": steps});
        tests.push(json!({"name": name, "type": "page", "scenario": name}));
    }
    json!({"scenarios": scenarios, "tests": tests})
}

pub fn last_run(firn: &Firn) -> PathBuf {
    let runs = std::fs::read_dir(firn.folder().join(".firn").join("runs")).unwrap();
    runs.map(|run| run.unwrap().path()).max().unwrap()
}

/// The latest run's folder and its `run.json`.
pub fn evidence(firn: &Firn) -> (PathBuf, Value) {
    let folder = last_run(firn);
    let report = serde_json::from_str(&firn.read(folder.join("run.json"))).unwrap();
    (folder, report)
}

/// One property of each object in a list.
pub fn column<'a>(list: &'a Value, name: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|one| one[name].as_str().unwrap_or_default()).collect()
}

/// The run's, then each test's.
pub fn statuses(report: &Value) -> Vec<&str> {
    [vec![report["status"].as_str().unwrap()], column(&report["tests"], "status")].concat()
}

/// Returns once the run says that it is kept open.
pub fn keep_open(firn: &Firn, flags: &str) -> (Child, String) {
    let mut run = firn.spawn(&format!("run --keep-open {flags}"));
    let is_open = BufReader::new(run.stdout.as_mut().unwrap())
        .lines()
        .any(|line| line.unwrap().starts_with("kept open"));
    assert!(is_open, "{:?}", Outcome::of(run));
    (run, last_run(firn).to_str().unwrap().to_owned())
}

/// Runs the command in a terminal, types `early` at once, and gives the answers to its questions.
#[cfg(unix)]
pub fn in_terminal(firn: &Firn, line: &str, early: &str, answers: &[&str]) -> Child {
    use std::io::{Read, Write};
    use std::process::Stdio;

    let script = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    // What is typed early must be there before the question is.
    let first = if early.is_empty() { "" } else { "python3 -c 'import select; select.select([0], [], [])';" };
    let shell = format!("{first} exec {} {line}", env!("CARGO_BIN_EXE_firn"));
    let mut child = firn
        .program("python3")
        .args(["-c", script, "sh", "-c", &shell])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.as_mut().unwrap().write_all(early.as_bytes()).unwrap();
    for answer in answers {
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(b"[yes/no] ") {
            child
                .stdout
                .as_mut()
                .unwrap()
                .read_exact(&mut byte)
                .unwrap_or_else(|_| panic!("no question in {}", String::from_utf8_lossy(&shown)));
            shown.extend(byte);
        }
        writeln!(child.stdin.as_mut().unwrap(), "{answer}").unwrap();
    }
    child
}

/// Writes an extension whose manifest has these members too, and returns its folder.
pub fn extension(firn: &Firn, folder: &str, mut manifest: Value, files: &[(&str, &str)]) -> PathBuf {
    for (name, value) in [("manifest_version", json!(3)), ("name", json!(folder)), ("version", json!("1"))] {
        manifest[name] = manifest.get(name).cloned().unwrap_or(value);
    }
    files.iter().for_each(|(name, content)| _ = firn.write(&format!("{folder}/{name}"), content));
    firn.write(&format!("{folder}/manifest.json"), manifest.to_string()).parent().unwrap().to_owned()
}

pub fn with_worker() -> Value {
    json!({"background": {"service_worker": "worker.js"}, "permissions": ["storage"]})
}
