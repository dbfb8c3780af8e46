//! The reference of all commands, as `docs/reference/commands.md` and as a man page.

use std::fmt::Write;

use firn_core::Result;
use firn_core::duration::Span;
use firn_protocol::spec::Needs;
use roff::{Roff, bold, roman};

use super::{action_flags, example, groups, own_arguments, spelling, usage};
use crate::arguments::{self, FOR_ACTIONS, GLOBAL_FLAGS};

const INTRODUCTION: &str = "# Commands

Every command with its flags, as `firn help reference` writes them. `firn help COMMAND` prints one command:

```console
$ firn help mouse-move
Move the pointer to a point.
…
```";

/// Each argument's spelling and help.
type Arguments = Vec<(String, String)>;

fn global_flags() -> Arguments {
    let describe = |(flag, value, help): &(&str, &str, &str)| {
        (format!("--{flag} {value}").trim_end().into(), format!("{help}."))
    };
    GLOBAL_FLAGS.iter().map(describe).collect()
}

fn describe(name: &str) -> Result<(String, Arguments)> {
    let command = arguments::command(name)?.1;
    let mut about = command.get_about().unwrap_or_default().to_string();
    if let Some(spec) = firn_commands::spec(name)
        && spec.needs != Needs::Nothing
    {
        _ = write!(about, " Timeout: {}.", Span(spec.timeout));
    }
    let own = own_arguments(&command).into_iter();
    Ok((about, own.map(|one| (spelling(one), one.get_help().unwrap_or_default().to_string())).collect()))
}

pub fn markdown() -> Result<String> {
    let list = |arguments: Arguments| -> String {
        let items: String =
            arguments.iter().map(|(spelling, help)| format!("\n- `{spelling}`: {help}")).collect();
        if items.is_empty() { items } else { format!("\n{items}") }
    };
    let mut out = format!("{INTRODUCTION}\n\n## For every command");
    out += &list(global_flags());
    _ = write!(
        out,
        "\n\n## {FOR_ACTIONS}\n\nThese are the commands for elements, the keyboard and the mouse, `dialog` and `batch`.{}",
        list(action_flags())
    );
    for (title, names) in groups() {
        _ = write!(out, "\n\n## {title}");
        for name in names {
            let (about, arguments) = describe(name)?;
            _ = write!(
                out,
                "\n\n### `{}`\n\n{about}\n\n    {}{}",
                usage(name),
                example(name),
                list(arguments)
            );
        }
    }
    Ok(out)
}

const ENVIRONMENT: &[(&str, &str)] = &[
    ("FIRN_HOME", "The folder for all that firn stores. firn paths shows it."),
    ("FIRN_BROWSER", "The browser's executable, if not the one that firn finds."),
];

const EXIT_STATUS: &str = "0 success, 1 an internal error, 2 passed only with relaxed web, 10 the environment or a config, \
    11 a process, 12 the browser, 13 an extension, 14 the target, 15 a failed test, 16 a policy, 64 usage.";

pub fn man_page() -> Result<String> {
    fn list(page: &mut Roff, arguments: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) {
        for (spelling, help) in arguments {
            page.control("TP", []).text([bold(spelling)]).text([roman(help)]);
        }
    }
    let mut page = Roff::new();
    page.control("TH", ["FIRN", "1", "\"\"", concat!("firn ", env!("CARGO_PKG_VERSION"))]);
    // No hyphenation, because readers copy flags and examples from the page.
    page.control("nh", []).control("ad", ["l"]);
    page.control("SH", ["NAME"]).text([roman(concat!("firn - ", env!("CARGO_PKG_DESCRIPTION")))]);
    page.control("SH", ["SYNOPSIS"]).text([bold("firn"), roman(" COMMAND [ARGUMENTS]")]);
    page.control("SH", ["DESCRIPTION"]).text([roman(super::overview::INTRODUCTION.trim_end())]);
    list(page.control("SH", ["FOR EVERY COMMAND"]), global_flags());
    list(page.control("SH", ["FOR EVERY ACTION"]), action_flags());
    for (title, names) in groups() {
        page.control("SH", [title.to_uppercase().as_str()]);
        for name in names {
            let (about, arguments) = describe(name)?;
            page.control("PP", []).text([bold(usage(name))]).control("RS", []).text([roman(about)]);
            page.control("br", []).text([roman(format!("Example: {}", example(name)))]);
            list(&mut page, arguments);
            page.control("RE", []);
        }
    }
    list(page.control("SH", ["ENVIRONMENT"]), ENVIRONMENT.iter().copied());
    page.control("SH", ["EXIT STATUS"]).text([roman(EXIT_STATUS)]);
    let escaped = |letter: char| match letter {
        // A long list of choices may break here.
        '|' => "|\\:".into(),
        // Not every `man` reads its input as UTF-8.
        _ if !letter.is_ascii() => format!("\\[u{:04X}]", letter as u32),
        _ => letter.to_string(),
    };
    Ok(page.render().trim_end().chars().map(escaped).collect())
}
