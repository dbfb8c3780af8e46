//! Help, written from the catalog.

pub mod completions;
mod config;
mod overview;
mod reference;

use std::fmt::Write;

use firn_core::Result;

use crate::arguments::{self, FOR_ACTIONS, GLOBAL_FLAGS};
use crate::local;

const LOCATORS: &str = include_str!("locators.txt");

/// The spelling and help of each flag that all actions take.
fn action_flags() -> Vec<(String, String)> {
    let describe = |(name, kind, help): (&str, &str, &str)| {
        (
            format!("--{}{}", name.replace('_', "-"), if kind == "string" { " TEXT" } else { "" }),
            help.to_owned(),
        )
    };
    firn_protocol::spec::REPORT_ARGUMENTS.map(describe).into()
}

fn example(name: &str) -> String {
    let example =
        firn_commands::spec(name).map(|spec| spec.example).or(local::entry(name).map(|entry| entry.example));
    format!("firn {name} {}", example.unwrap_or_default()).trim_end().to_owned()
}

/// Each group's title and commands.
fn groups() -> Vec<(&'static str, Vec<&'static str>)> {
    let families = firn_commands::CATALOG
        .iter()
        .map(|family| (family.title, family.specs().map(|spec| spec.name).collect()));
    families.chain(local::families()).collect()
}

/// The command's own arguments, the positional ones first.
fn own_arguments(command: &clap::Command) -> Vec<&clap::Arg> {
    let mut own: Vec<_> = command
        .get_arguments()
        .filter(|argument| argument.get_help_heading().is_none() && !argument.is_hide_set())
        .collect();
    own.sort_by_key(|argument| !argument.is_positional());
    own
}

fn spelling(argument: &clap::Arg) -> String {
    let is_switch = !argument.get_action().takes_values();
    let choices: Vec<_> =
        argument.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    let name = argument.get_value_names().and_then(<[_]>::first).map_or(String::new(), ToString::to_string);
    let value = if choices.is_empty() { name } else { choices.join("|") };
    let repeats = if matches!(argument.get_action(), clap::ArgAction::Append) { "…" } else { "" };
    match (argument.get_long(), argument.get_short()) {
        (Some(long), Some(short)) => format!("-{short}|--{long}"),
        (Some(long), None) if is_switch => format!("--{long}"),
        (Some(long), None) => format!("--{long} {value}{repeats}"),
        (None, _) => format!("{value}{repeats}"),
    }
}

/// The usage line, such as `firn fill TARGET TEXT [--submit]`.
pub fn usage(name: &str) -> String {
    let Ok((_, command)) = arguments::command(name) else { return "firn help".into() };
    let words = own_arguments(&command)
        .into_iter()
        .map(|one| if one.is_required_set() { spelling(one) } else { format!("[{}]", spelling(one)) });
    [format!("firn {name}")].into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

pub fn for_topic(topic: Option<&str>) -> Result<String> {
    match topic.filter(|topic| !topic.starts_with('-')) {
        None => Ok(overview::text()),
        Some("commands") => Ok(listing()),
        Some("locators" | "locator" | "targets" | "selectors") => Ok(LOCATORS.trim_end().into()),
        Some("reference") => reference::markdown(),
        Some("manual") => reference::man_page(),
        Some("config") => Ok(config::text()),
        Some("config-reference") => Ok(config::markdown()),
        Some(first) if !arguments::group(first).is_empty() => {
            Ok(arguments::group(first).into_iter().map(usage).collect::<Vec<_>>().join("\n"))
        }
        Some(name) => for_command(name),
    }
}

pub fn for_command(name: &str) -> Result<String> {
    let (name, command) = arguments::command(name)?;
    let own = command.mut_args(|argument| {
        let is_global = argument.get_help_heading().is_some_and(|heading| heading != FOR_ACTIONS);
        if is_global { argument.hide(true) } else { argument }
    });
    let mut own = own.override_usage(format!("{}\nExample: {}", usage(name), example(name))).after_help(
        "firn help commands ends with the flags for every command, such as --json and --timeout.",
    );
    Ok(own.render_help().to_string().trim_end().to_owned())
}

/// Help limited to the commands that can be steps of a batch.
pub fn for_a_batch(command: Option<&str>) -> Result<String> {
    let specs = || {
        firn_commands::CATALOG
            .iter()
            .flat_map(|family| family.specs())
            .filter(|spec| spec.effect != firn_protocol::spec::Effect::Batch)
    };
    let Some(wanted) =
        command.map(|name| name.trim().trim_start_matches("firn ")).filter(|name| !name.is_empty())
    else {
        let line = |family: &firn_commands::Family| {
            format!(
                "{}: {}",
                family.title,
                family.specs().map(|spec| spec.name).collect::<Vec<_>>().join(", ")
            )
        };
        return Ok(firn_commands::CATALOG.iter().map(line).collect::<Vec<_>>().join("\n"));
    };
    if wanted == "locators" {
        return Ok(LOCATORS.trim_end().into());
    }
    let mut lines = Vec::new();
    for spec in specs().filter(|spec| spec.name == wanted || spec.name.split(' ').next() == Some(wanted)) {
        let command = arguments::command(spec.name)?.1;
        lines.extend([
            usage(spec.name).replacen("firn ", "", 1),
            format!(" {}", command.get_about().unwrap_or_default()),
        ]);
        lines.extend(
            own_arguments(&command)
                .iter()
                .map(|one| format!(" {}: {}", spelling(one), one.get_help().unwrap_or_default())),
        );
    }
    if lines.is_empty() { Err(firn_commands::unknown_command(wanted, &[])) } else { Ok(lines.join("\n")) }
}

/// Every command's usage, and the flags that all of them take.
fn listing() -> String {
    let mut out = String::new();
    for (title, names) in groups() {
        _ = writeln!(out, "{title}");
        names.iter().for_each(|name| _ = writeln!(out, "  {}", usage(name).trim_start_matches("firn ")));
        out.push('\n');
    }
    out += FOR_ACTIONS;
    action_flags()
        .iter()
        .for_each(|(flag, help)| _ = write!(out, "\n  {flag:26}{}", help.trim_end_matches('.')));
    out += "\n\nFor every command";
    for (flag, value, help) in GLOBAL_FLAGS {
        _ = write!(out, "\n  {:26}{help}", format!("--{flag} {value}"));
    }
    out
}
