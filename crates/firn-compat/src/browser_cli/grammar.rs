//! browser-cli's commands and their arguments.

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use firn_compat_names::browser_cli::PROGRAM;
use serde_json::Value;

use super::syntax::{self, ACTIONS, Argument, Kind};

/// The browser-cli release whose interface this copies.
const VERSION: &str = "0.1.5";

fn switch(name: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue)
}

fn option(name: &'static str) -> Arg {
    Arg::new(name).long(name)
}

fn required(name: &'static str) -> Arg {
    Arg::new(name).required(true)
}

fn page_command(action: &'static str) -> Command {
    let argument = |Argument { name, flag, kind, is_required, default }| {
        let short = flag.and_then(|flag| {
            [("interactive", 'i'), ("no-full-page", 'F')].into_iter().find(|(long, _)| *long == flag)
        });
        let argument = Arg::new(name)
            .long(flag)
            .short(short.map(|(_, letter)| letter))
            .required(is_required)
            .default_value(default);
        if kind == Kind::Switch {
            argument.action(ArgAction::SetTrue)
        } else {
            argument.allow_negative_numbers(true)
        }
    };
    let about = firn_commands::spec(action).filter(|_| {
        !["open", "read", "dialog"].contains(&action)
            && !action.ends_with("-start")
            && !action.ends_with("-stop")
    });
    let about = about
        .and_then(|spec| Some((spec.schema)()["description"].as_str()?.replace('\n', " ")))
        .unwrap_or_default();
    let command = Command::new(if action == "reload" { "page-reload" } else { action });
    command
        .about(about.split_inclusive(". ").next().unwrap_or_default().to_owned())
        .args(syntax::arguments(action).into_iter().flatten().map(argument))
}

fn group(name: &'static str, commands: impl IntoIterator<Item = Command>) -> Command {
    Command::new(name).subcommand_required(true).disable_help_subcommand(true).subcommands(commands)
}

pub fn command() -> Command {
    let (json, id) =
        (|name| Command::new(name).arg(switch("json")), |name| Command::new(name).arg(required("id")));
    let tasks = [
        Command::new("validate").arg(required("path")),
        Command::new("run").args([
            required("path"),
            option("set").action(ArgAction::Append),
            option("inputs-json"),
        ]),
        Command::new("template").args([switch("print"), option("output")]),
        Command::new("examples"),
    ];
    let automations = [
        Command::new("publish").arg(required("path")),
        Command::new("import").args([required("path"), switch("enable")]),
        id("versions"),
        id("inspect").arg(option("version")),
        id("export").arg(option("output").required(true)),
    ];
    let others = [
        json("run-status").arg(required("run_id")),
        json("run-logs").args([required("run_id"), option("tail").value_parser(value_parser!(u32))]),
        json("run-cancel").arg(required("run_id")),
        Command::new(super::background::WORKER).hide(true).arg(required("args")),
        group("task", tasks),
        group(
            "automation",
            automations.into_iter().chain(["list", "ui", "status", "stop"].map(Command::new)),
        ),
        group("workspace", [json("rebuild")]),
        Command::new("install-skills").args([switch("dry-run"), option("target")]),
    ];
    group(PROGRAM, ACTIONS.iter().map(|(action, _)| page_command(action)))
        .mut_subcommand("read", |read| read.args([switch("json"), switch("async")]))
        .subcommands(["status", "recover", "doctor", "paths"].map(json))
        .subcommands(["stop", "reload"].map(Command::new))
        .subcommands(others)
        .about("firn, as a drop-in for browser-cli. Times are in seconds, and refs come from snapshot.")
        .version(VERSION)
        .bin_name(PROGRAM)
        .no_binary_name(true)
        .args_override_self(true)
}

/// The action's arguments as JSON. Numbers stay text until `syntax::complete` parses them.
pub fn args_of(action: &str, matches: &ArgMatches) -> Value {
    let given = |Argument { name, kind, .. }| {
        let value = if kind == Kind::Switch {
            matches.get_flag(&name).into()
        } else {
            Value::from(matches.get_one::<String>(&name).cloned())
        };
        (name, value)
    };
    syntax::arguments(action).into_iter().flatten().map(given).collect()
}
