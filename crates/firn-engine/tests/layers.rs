//! The engine's rules of dependence, checked against its source.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

fn sources_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => sources_in(&path),
        false => vec![(path.clone(), String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned())],
    };
    entries.flat_map(read).filter(|(path, _)| path.extension().is_some_and(|ending| ending == "rs")).collect()
}

/// Each file of the engine: its layer, its path, and its code without comments and tests.
fn engine() -> Vec<(String, String, String)> {
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let file = |(path, source): (PathBuf, String)| {
        let layer =
            Path::new(path.iter().nth(1).unwrap()).file_stem().unwrap().to_string_lossy().into_owned();
        let code = comment.replace_all(source.split("#[cfg(test)]").next().unwrap(), "").into_owned();
        (layer, path.display().to_string(), code)
    };
    sources_in("src".as_ref()).into_iter().map(file).filter(|(layer, ..)| layer != "lib").collect()
}

fn first_groups(pattern: &str, code: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(code).map(|found| found[1].to_owned()).collect()
}

/// The layers that the code names, in `crate::layer` and in `crate::{one, other}`.
fn layers_used_by(code: &str) -> Vec<String> {
    let grouped = first_groups(r"\bcrate::\{([^;]*)\};", code).join(",");
    [first_groups(r"\bcrate::(\w+)", code), first_groups(r"(?:^|,)\s*(\w+)", &grouped)].concat()
}

#[test]
fn both_forms_of_an_import_are_seen() {
    assert_eq!(
        layers_used_by("use crate::page::Tab;\nuse crate::{logs, tree::Row};"),
        ["page", "logs", "tree"]
    );
}

#[test]
fn a_layer_uses_only_those_listed_before_it() {
    let layers = first_groups(r"(?m)^(?:pub )?mod (\w+);", include_str!("../src/lib.rs"));
    let height = |name: &String| layers.iter().position(|layer| layer == name).unwrap_or(usize::MAX);
    assert!(layers.len() > 20);
    for (layer, path, code) in engine() {
        let upward: Vec<_> =
            layers_used_by(&code).into_iter().filter(|used| height(used) > height(&layer)).collect();
        assert!(upward.is_empty(), "{path} uses {upward:?}, which lib.rs lists after {layer}");
        let is_top = path.ends_with("mod.rs") || path.ends_with(&format!("{layer}.rs"));
        assert!(
            !code.contains(if is_top { "super::" } else { "super::super::" }),
            "{path} leaves its layer by super"
        );
    }
}

#[test]
fn only_the_page_layer_gives_a_tab_methods() {
    for (_, path, code) in engine().iter().filter(|(layer, ..)| layer != "page") {
        assert_eq!(first_groups(r"(?m)^impl (Tab|TabSet|Browser) \{", code), [""; 0], "in {path}");
    }
}

#[test]
fn no_cdp_method_is_named_outside_firn_chromium() {
    let method = r#""((?:Browser|CSS|DOM|Debugger|Emulation|Fetch|Input|Network|Page|Runtime|Storage|Target|Tracing)\.[a-z]\w+)""#;
    assert!(!first_groups(method, include_str!("../../firn-chromium/src/cdp/page.rs")).is_empty());
    for name in ["firn-engine", "firn-commands", "firn-daemon"] {
        for (path, code) in sources_in(&Path::new("..").join(name).join("src")) {
            assert_eq!(
                first_groups(method, code.split("#[cfg(test)]").next().unwrap()),
                [""; 0],
                "in {}",
                path.display()
            );
        }
    }
}

#[test]
fn the_engine_holds_no_wording_of_the_command_line() {
    let wording = r#"((?:run|use|with|add|give|raise) (?:firn (?:open|snapshot|dialog|find|reload|tabs|setup)|--[a-z])[^"\n]*)"#;
    assert!(!first_groups(wording, include_str!("../../firn-core/src/hint.rs")).is_empty());
    for (_, path, code) in engine() {
        assert_eq!(first_groups(wording, &code), [""; 0], "in {path}; make it a Hint");
    }
}
