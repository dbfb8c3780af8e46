//! The other tools that the tests compare with, which run under Node.

use std::path::{Path, PathBuf};

use super::browser::words_for_node;
use super::{Firn, Outcome, system};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a script of `tests/peers` with the test's browser as its first argument. `BROWSER_WORDS` has
/// the program and flags by which Node can start that browser, as JSON.
#[track_caller]
pub fn run_peer(firn: &Firn, script: &str, arguments: &[&str]) -> String {
    let mut command = firn.program("node");
    command.arg(repository().join("crates/firn/tests/peers").join(script)).arg(firn.browser());
    command.env("BROWSER_WORDS", serde_json::json!(words_for_node(&firn.browser())).to_string());
    Outcome::from(command.args(arguments).output().unwrap()).ok()
}

/// Runs the Playwright tests of the working folder, and returns what they print.
pub fn run_playwright(firn: &Firn) -> String {
    let words = words_for_node(&firn.browser());
    let (program, flags) = words.split_first().unwrap();
    let options = serde_json::json!({"use": {"launchOptions": {"executablePath": program, "args": flags}}});
    firn.write("playwright.config.js", format!("module.exports = {options}"));
    system::link(repository().join("node_modules"), firn.folder().join("node_modules"));
    super::Outcome::from(
        firn.program("node").args(["node_modules/@playwright/test/cli.js", "test"]).output().unwrap(),
    )
    .ok()
}

/// Each `NAME.html` of a folder in `crates/firn/tests`, with its name and the `NAME.json` beside it.
pub fn cases_in(folder: &str) -> Vec<(String, String, serde_json::Value)> {
    let paths = std::fs::read_dir(repository().join("crates/firn/tests").join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let case = |path: PathBuf| {
        let [html, json] =
            ["html", "json"].map(|ending| std::fs::read_to_string(path.with_extension(ending)).unwrap());
        (path.file_stem().unwrap().to_string_lossy().into_owned(), html, json.parse().unwrap())
    };
    let cases = Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "json").map(case));
    assert!(!cases.is_empty());
    cases
}
