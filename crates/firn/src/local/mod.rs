//! The commands that are not about a page, and that the command line carries out itself.

mod automation;
mod console;
mod doctor;
mod health;
mod init;
mod install;
mod keep;
mod login;
mod mcp;
mod merge;
mod packs;
mod probe;
mod profiles;
mod progress;
mod projects;
mod run;
mod runs;
mod sdk;
mod secrets;
mod setup;
mod shortcut;
mod task;
mod upkeep;

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};
use firn_core::text::quote_short;
use firn_core::wire::{Caller, Reply};
use firn_core::{Error, Result};
use firn_daemon::client::Endpoint;
use firn_run::Project;
use serde_json::{Value, json};

use crate::arguments::Globals;
use crate::help::completions;

#[derive(Clone)]
pub struct Local {
    pub endpoint: Endpoint,
    pub caller: Caller,
    /// Whether the caller is an MCP client's, which the flags of this command say nothing about.
    pub is_caller_decided: bool,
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

/// Each with its title in the help.
const FAMILIES: &[(&str, &[Entry])] = &[
    ("Checks", &[keep::ENTRY]),
    ("Checks", CHECKS),
    ("Tasks", task::ENTRIES),
    ("Automations", automation::ENTRIES),
    ("The console", &[console::ENTRY, shortcut::ENTRY]),
    ("Set-up and upkeep", UPKEEP),
    ("Set-up and upkeep", sdk::ENTRIES),
];

const CHECKS: &[Entry] = &[
    Entry {
        name: "run",
        about: "Start the project's services, run its tests, and keep the evidence.",
        arguments: run::arguments,
        execute: run::execute,
    },
    Entry {
        name: "init",
        about: "Write a first config, from what the project's files show, or a whole example.",
        arguments: init::arguments,
        execute: init::execute,
    },
    Entry {
        name: "runs",
        about: "List the project's runs, the newest first.",
        arguments: runs::list_arguments,
        execute: runs::list,
    },
    Entry {
        name: "inspect",
        about: "Show a run, active or finished, and verify its files. Fails only if one was altered.",
        arguments: || vec![runs::folder_argument("The run's folder.").required(true)],
        execute: runs::inspect,
    },
    Entry {
        name: "merge",
        about: "Verify the runs of all shards, and join them into one run. It ends as that run would have.",
        arguments: merge::arguments,
        execute: merge::execute,
    },
    Entry {
        name: "schema",
        about: "Print the JSON Schema of a config, or of run.json.",
        arguments: init::schema_arguments,
        execute: init::schema,
    },
    Entry {
        name: "probe",
        about: "Prove that an extension starts and its page opens, in a throw-away browser. Exits 13 if not.",
        arguments: probe::arguments,
        execute: probe::execute,
    },
];

const UPKEEP: &[Entry] = &[
    Entry { name: "profile list", about: "List the profiles.", arguments: Vec::new, execute: profiles::list },
    Entry {
        name: "profile inspect",
        about: "Show one profile.",
        arguments: profiles::arguments,
        execute: profiles::inspect,
    },
    Entry {
        name: "profile reset",
        about: "Delete a profile with all its logins, after a person's confirmation.",
        arguments: profiles::reset_arguments,
        execute: profiles::reset,
    },
    Entry {
        name: "profile policy",
        about: "Show a profile's saved host rules, or replace them with --allow-host, --deny-host and --deny-private.",
        arguments: profiles::policy_arguments,
        execute: profiles::policy,
    },
    Entry {
        name: "secret set",
        about: "Store a secret for fill --secret. Its value is asked for, or read from standard input.",
        arguments: secrets::set_arguments,
        execute: secrets::set,
    },
    Entry {
        name: "secret list",
        about: "List the stored secrets, without their values.",
        arguments: Vec::new,
        execute: secrets::list,
    },
    Entry {
        name: "secret remove",
        about: "Delete a stored secret.",
        arguments: secrets::name_argument,
        execute: secrets::remove,
    },
    Entry {
        name: "mcp",
        about: "Serve firn's tools to an MCP client, on standard input and output.",
        arguments: mcp::arguments,
        execute: mcp::execute,
    },
    Entry {
        name: "install",
        about: "Set firn up in an agent host or in your own Chrome, or write its skill. The host's other settings stay.",
        arguments: install::arguments,
        execute: install::execute,
    },
    Entry {
        name: "completions",
        about: "Print the script that completes firn's commands and flags in a shell.",
        arguments: || vec![positional("shell", "SHELL", "The shell.").value_parser(completions::SHELLS)],
        execute: |local| {
            let shell = local.value("shell").unwrap_or_default().parse().map_err(Error::internal)?;
            completions::script(shell).and_then(|script| reply(&script, json!({"script": script})))
        },
    },
    Entry {
        name: "project add",
        about: "Register a project for the console and for firn mcp --registry.",
        arguments: projects::add_arguments,
        execute: projects::add,
    },
    Entry {
        name: "project list",
        about: "List the registered projects.",
        arguments: Vec::new,
        execute: projects::list,
    },
    Entry {
        name: "project remove",
        about: "Forget a registered project.",
        arguments: projects::remove_arguments,
        execute: projects::remove,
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
        arguments: run::project_arguments,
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
        about: "Show where firn keeps its files, and which browser it would start.",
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
        arguments: || {
            vec![runs::folder_argument("End only this run instead, and wait until its evidence is written.")]
        },
        execute: |local| {
            if local.matches.contains_id("run") { runs::stop(local) } else { upkeep::stop(local) }
        },
    },
    Entry {
        name: "daemon",
        about: "",
        arguments: || vec![switch("for-run", "Exit when the runs are over.")],
        execute: upkeep::daemon,
    },
];

fn entries() -> impl Iterator<Item = &'static Entry> {
    FAMILIES.iter().flat_map(|(_, entries)| *entries)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    entries().filter(|entry| !entry.about.is_empty()).map(|entry| entry.name)
}

/// Whether it is the first of two words that name a command, a hidden one included.
pub fn is_group(word: &str) -> bool {
    entries().any(|entry| entry.name.split_once(' ').is_some_and(|(first, _)| first == word))
}

/// Each title, and the commands under it.
pub fn families() -> Vec<(&'static str, Vec<&'static str>)> {
    let family = |parts: &[(&'static str, &'static [Entry])]| {
        let listed = parts.iter().flat_map(|(_, entries)| *entries).filter(|entry| !entry.about.is_empty());
        (parts[0].0, listed.map(|entry| entry.name).collect())
    };
    FAMILIES.chunk_by(|one, other| one.0 == other.0).map(family).collect()
}

pub fn command(name: &str) -> Option<(&'static str, Command)> {
    let entry = entries().find(|entry| entry.name == name)?;
    Some((entry.name, Command::new(entry.name).about(entry.about).args((entry.arguments)())))
}

pub fn execute(name: &str, local: &Local) -> Result<Reply> {
    let entry = entries().find(|entry| entry.name == name);
    (entry.ok_or_else(|| firn_commands::unknown_command(name, &[]))?.execute)(local)
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn positional(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value).required(true).help(help)
}

impl Local {
    /// Carries out another of these commands as the same caller.
    pub fn execute(&self, words: &[String]) -> Result<Reply> {
        match crate::arguments::parse(words)? {
            crate::arguments::Invocation::Command { name, globals, matches } => {
                execute(name, &Self { globals: *globals, matches, ..self.clone() })
            }
            crate::arguments::Invocation::Text(_) => Err(Error::invalid("that is no value", "give another")),
        }
    }

    fn flag(&self, name: &str) -> bool {
        self.matches.get_flag(name)
    }

    /// The caller, in the store of the runtime that it asks for.
    pub fn browsing_caller(&self) -> Result<Caller> {
        crate::runtimes::with_runtime(&self.endpoint.home, self.caller.clone(), self.globals.runtime)
    }

    /// That, or else in the running browser that it names.
    fn attached_caller(&self) -> Result<Caller> {
        crate::attaching::attached(self.browsing_caller()?, &self.globals, None)
    }

    /// That, or wherever the daemon steers its agent.
    pub fn interactive_caller(&self) -> Result<Caller> {
        match self.is_caller_decided {
            true => self.browsing_caller(),
            false => crate::attaching::interactive(self.browsing_caller()?, &self.globals, None),
        }
    }

    fn value(&self, name: &str) -> Option<String> {
        crate::arguments::value(&self.matches, name)
    }

    fn number(&self, name: &str) -> Result<Option<usize>> {
        let parse = |text: String| {
            text.parse().map_err(|_| {
                Error::invalid(format!("--{name} is {}", quote_short(&text)), "give a whole number")
            })
        };
        self.value(name).map(parse).transpose()
    }

    /// From the caller's folder.
    fn path(&self, name: &str) -> PathBuf {
        self.caller.folder.join(self.value(name).unwrap_or_default()).components().collect()
    }

    /// What `--run` names: a folder, or else the id of one of the project's runs.
    fn run_folder(&self) -> PathBuf {
        let by_id = || {
            Some(Project::find(&self.caller.folder, None, None).runs().ok()?.join(self.value("run")?))
                .filter(|folder| folder.is_dir())
        };
        Some(self.path("run")).filter(|folder| folder.exists()).or_else(by_id).unwrap_or(self.path("run"))
    }

    fn project(&self) -> Project {
        Project::find(&self.caller.folder, self.value("root").as_deref(), self.value("config").as_deref())
    }
}

fn reply(text: impl Into<String>, data: Value) -> Result<Reply> {
    Ok(Reply { text: firn_core::text::inert(&text.into()).into_owned(), data, ..Reply::default() })
}
