//! The commands that are not about a page, and that the command line carries out itself.

mod doctor;
mod login;
mod packs;
mod run;
mod setup;
mod upkeep;

use clap::{Arg, ArgAction, ArgMatches, Command};
use firn_core::Result;
use firn_core::wire::{Caller, Reply};
use firn_daemon::client::Endpoint;
use serde_json::Value;

use crate::arguments::Globals;

pub struct Local {
    pub endpoint: Endpoint,
    pub caller: Caller,
    pub globals: Globals,
    pub matches: ArgMatches,
}

struct Entry {
    name: &'static str,
    /// Empty for a command that only firn itself runs.
    about: &'static str,
    arguments: fn() -> Vec<Arg>,
    execute: fn(&Local) -> Result<Reply>,
}

const ENTRIES: &[Entry] = &[
    Entry {
        name: "run",
        about: "Start the project's services, run its tests, and keep the evidence.",
        arguments: run::arguments,
        execute: run::execute,
    },
    Entry {
        name: "login",
        about: "Open a plain window on the profile, with no debugging connection, to sign in by hand.",
        arguments: login::arguments,
        execute: login::execute,
    },
    Entry {
        name: "setup",
        about: "Get a browser if there is none, or the packs that are named. No other command downloads anything.",
        arguments: setup::arguments,
        execute: setup::execute,
    },
    Entry {
        name: "doctor",
        about: "Check that firn can work here, without starting a browser. Exits 1 if not.",
        arguments: Vec::new,
        execute: doctor::execute,
    },
    Entry {
        name: "status",
        about: "Show the daemon, its browsers, and who has tabs in them.",
        arguments: Vec::new,
        execute: upkeep::status,
    },
    Entry {
        name: "paths",
        about: "Show where firn keeps its files.",
        arguments: Vec::new,
        execute: upkeep::paths,
    },
    Entry {
        name: "restart",
        about: "End the daemon with every agent's tabs, and start a new one. Logins are kept.",
        arguments: Vec::new,
        execute: upkeep::restart,
    },
    Entry {
        name: "stop",
        about: "End the daemon with every agent's tabs. Logins are kept.",
        arguments: Vec::new,
        execute: upkeep::stop,
    },
    Entry {
        name: "daemon",
        about: "",
        arguments: || vec![switch("for-run", "Exit when the runs are over.")],
        execute: upkeep::daemon,
    },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    ENTRIES.iter().filter(|entry| !entry.about.is_empty()).map(|entry| entry.name)
}

pub fn command(name: &str) -> Option<(&'static str, Command)> {
    let entry = ENTRIES.iter().find(|entry| entry.name == name)?;
    Some((entry.name, Command::new(entry.name).about(entry.about).args((entry.arguments)())))
}

pub fn execute(name: &str, local: &Local) -> Result<Reply> {
    let entry = ENTRIES.iter().find(|entry| entry.name == name);
    (entry.ok_or_else(|| firn_commands::unknown_command(name, &[]))?.execute)(local)
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn reply(text: impl Into<String>, data: Value) -> Result<Reply> {
    Ok(Reply { text: firn_core::text::inert(&text.into()).into_owned(), data, ..Reply::default() })
}
