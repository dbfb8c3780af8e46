//! The examples do what the manual says of them.

use serde_json::Value;

use crate::support::project::{column, statuses};
use crate::support::{Firn, Outcome, assert_has, free_port, repository};

/// Runs a copy, with ports that no other test has. Returns each run's exit status and report.
fn run_example(name: &str, times: usize) -> Vec<(i32, Value)> {
    let (firn, examples) = (Firn::new(), repository().join("examples"));
    let ports = ["4020", "4030", "4031"].map(|port| (port, free_port()));
    for (path, _) in firn_os::files::walk(&examples, &|folder| {
        [".firn", "__pycache__", "tasks"].iter().all(|name| !folder.ends_with(name))
    }) {
        let marked =
            ports.iter().fold(firn.read(&path), |text, (port, _)| text.replace(port, &format!("\0{port}")));
        let text = ports
            .iter()
            .fold(marked, |text, (port, free)| text.replace(&format!("\0{port}"), &free.to_string()));
        firn.write(path.strip_prefix(&examples).unwrap().to_str().unwrap(), text);
    }
    let run = |_| {
        let outcome = firn.run(&format!("run --root {name} --json"));
        let report = serde_json::from_str::<Value>(&outcome.out).unwrap()["data"].take();
        assert!(
            report["profile"]["name"].as_str().is_some_and(|profile| profile != "general"),
            "{}",
            outcome.out
        );
        firn.ok(&format!("inspect --run {}", report["directory"]));
        assert_eq!(firn.ok("status"), "stopped");
        assert!(ports.iter().all(|(_, port)| std::net::TcpStream::connect(("127.0.0.1", *port)).is_err()));
        (outcome.status, report)
    };
    (0..times).map(run).collect()
}

#[test]
fn full_stack_passes_with_every_kind_of_test() {
    let (status, report) = run_example("full-stack", 1).remove(0);
    assert_eq!((status, statuses(&report)), (0, vec!["passed"; 5]));
    assert_eq!(column(&report["tests"], "type"), ["command", "api", "page", "extension"]);
}

#[test]
fn the_capability_lab_logs_in_once_and_passes() {
    for ((status, report), logins) in run_example("capability-lab", 2).into_iter().zip([3, 1]) {
        assert_eq!((status, statuses(&report)), (0, vec!["passed"; 8]));
        assert_eq!(
            (column(&report["capabilities"], "status"), column(&report["auth"], "scenario").len()),
            (vec!["applied"; 8], logins)
        );
    }
}

#[test]
fn relaxed_web_passes_only_relaxed() {
    let (status, report) = run_example("relaxed-web", 1).remove(0);
    assert_eq!((status, statuses(&report)), (2, vec!["passed-with-relaxed-web"; 2]));
}

#[test]
fn the_minimal_extension_passes() {
    let (status, report) = run_example("minimal-mv3-extension", 1).remove(0);
    assert_eq!((status, &report["tests"][0]["attempts"][0]["extension"]["worker"]), (0, &"running".into()));
}

#[test]
fn the_binary_carries_the_full_stack_example_whole() {
    let (firn, source) = (Firn::new(), repository().join("examples/full-stack"));
    firn.ok("init --example --root shop");
    let is_kept = |folder: &std::path::Path| !folder.ends_with(".firn") && !folder.ends_with("__pycache__");
    for (path, _) in firn_os::files::walk(&source, &is_kept) {
        let copy = std::path::Path::new("shop").join(path.strip_prefix(&source).unwrap());
        assert_eq!(firn.read(copy), firn.read(path));
    }
    firn.write("shop/shop.js", "mine");
    firn.refuses("init --example --root shop", "FILE_EXISTS");
    assert_eq!(firn.read("shop/shop.js"), "mine");
}

#[test]
fn the_help_desk_passes_twice_at_once_from_two_checkouts() {
    let (firn, source) = (Firn::new(), repository().join("examples/help-desk"));
    let is_kept = |folder: &std::path::Path| {
        [".firn", "__pycache__", "certificates"].iter().all(|name| !folder.ends_with(name))
    };
    let runs = ["one", "two"].map(|checkout| {
        for (path, _) in firn_os::files::walk(&source, &is_kept) {
            firn.write(
                &format!("{checkout}/{}", path.strip_prefix(&source).unwrap().display()),
                firn.read(&path),
            );
        }
        Outcome::of(firn.program("sh").arg(format!("{checkout}/make-certificates.sh")).spawn().unwrap()).ok();
        firn.spawn(&format!("run --root {checkout}"))
    });
    runs.into_iter().for_each(|run| assert_has(&Outcome::of(run).ok(), "10 passed"));
}
