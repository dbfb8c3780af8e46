//! The manual and the help agree with the program.

use crate::support::{Firn, assert_has};

#[test]
fn the_references_are_current() {
    let stored = [
        ("reference", "commands", include_str!("../../../../docs/reference/commands.md")),
        ("config-reference", "config", include_str!("../../../../docs/reference/config.md")),
    ];
    for (topic, page, stored) in stored {
        let written = Firn::new().ok(&format!("help {topic}"));
        assert!(
            stored.trim_end() == written,
            "docs/reference/{page}.md is outdated: run cargo xtask generate"
        );
    }
}

#[test]
fn the_help_on_the_config_is_text_for_a_terminal() {
    let help = Firn::new().ok("help config");
    assert_has(&help, "\n  project: About (required)\n");
    assert_has(&help, "\nTest with \"type\": \"page\"\n");
    let is_markdown = |line: &str| line.starts_with(['#', '|']) || line.contains('`') || line.contains("](");
    assert_eq!(help.lines().find(|line| is_markdown(line) || line.chars().count() > 100), None);
}

#[cfg(unix)]
#[test]
fn the_examples_of_the_manual_work_and_its_links_lead_somewhere() {
    let firn = Firn::new();
    let mut runner = firn.program("python3");
    runner.arg("-B").arg(crate::support::repository().join("tests/manual/examples.py"));
    let output = runner.args(["--firn", env!("CARGO_BIN_EXE_firn")]).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    assert_has(&said, "docs/guides/checking.md");
}

#[test]
fn the_architecture_quotes_real_code() {
    let sources = [
        include_str!("../../../firn-protocol/src/commands/seeing.rs"),
        include_str!("../../../firn-commands/src/lib.rs"),
        include_str!("../../../firn-commands/src/seeing.rs"),
        include_str!("seeing.rs"),
    ]
    .concat();
    let quotes: Vec<_> = include_str!("../../../../docs/architecture.md").split("```rust").skip(1).collect();
    assert!(!quotes.is_empty());
    for line in quotes.iter().flat_map(|quote| quote.split("```").next().unwrap().lines()) {
        assert!(sources.contains(line.trim()), "docs/architecture.md quotes a line that is gone: {line}");
    }
}

#[test]
fn every_error_code_is_explained() {
    for code in firn_core::Code::ALL {
        assert_has(include_str!("../../../../docs/reference/errors.md"), &format!("`{code}`"));
    }
}

#[test]
fn every_command_has_an_example_that_parses_and_a_place_in_the_short_help() {
    let firn = Firn::new();
    let (reference, overview) = (firn.ok("help reference"), firn.ok("--help"));
    assert!(
        overview.lines().count() <= 72 && overview.lines().all(|line| line.chars().count() <= 100),
        "{overview}"
    );
    let examples: Vec<_> = reference.lines().filter_map(|line| line.strip_prefix("    firn ")).collect();
    assert_eq!(examples.len(), reference.matches("\n### ").count());
    let listed: Vec<_> = overview.split([' ', ',', '|', '\n']).collect();
    for (example, usage) in examples.iter().zip(reference.split("\n### `firn ").skip(1)) {
        let mut name = usage.split([' ', '`']).take_while(|word| {
            word.chars().all(|one| one.is_ascii_lowercase() || one == '-' || one.is_ascii_digit())
        });
        assert!(
            name.all(|word| word.is_empty() || word.starts_with('-') || listed.contains(&word)),
            "{example}"
        );
        // A duration is read after all else has parsed, and before anything is done.
        assert_has(&firn.refuses(&format!("{example} --timeout never"), "INVALID_INPUT"), "never");
    }
    assert_has(&firn.ok("click --help"), "Example: firn click @e7");
}

#[test]
fn bash_completes_commands_groups_and_flags() {
    let firn = Firn::new();
    firn.write("firn.bash", firn.ok("completions bash"));
    let complete = |line: &str| {
        let script = r#". ./firn.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _firn firn "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
        let output =
            firn.program("bash").args(["-c", script, "bash"]).args(line.split(' ')).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    assert_eq!(complete("firn snap"), "snapshot");
    assert_eq!(complete("firn secret r"), "remove");
    assert_eq!(complete("firn verify-text --ig"), "--ignore-case");
    assert_eq!(complete("firn automation publish --cr"), "--cron");
}
