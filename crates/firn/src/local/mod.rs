//! The commands that are not about a page, and that the command line carries out itself.

use automation::{publishing, running, service, showing, watch};
use clap::{Arg, ArgMatches, Args, Command};
mod annotations;
mod automation;
mod console;
mod doctor;
pub mod flow;
mod health;
mod init;
mod install;
mod keep;
mod link_socket;
mod login;
mod mcp;
mod merge;
mod page_tools;
mod probe;
mod profiles;
mod progress;
mod projects;
mod repair;
mod run;
mod run_watch;
mod runs;
mod sdk;
mod secrets;
mod services;
mod setup;
mod shortcut;
mod summon;
mod task;
mod upkeep;

use std::path::PathBuf;

use firn_core::caller::Caller;
use firn_core::{Error, Result};
use firn_daemon::client::Endpoint;
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

use crate::arguments::Globals;
use crate::help::completions;

#[derive(Clone)]
pub struct Local {
    pub endpoint: Endpoint,
    pub caller: Caller,
    /// Whether an MCP client supplied `caller`, so that this command's flags must not select its browser.
    pub is_caller_decided: bool,
    pub globals: Globals,
    /// Set when an MCP client cancels its call.
    pub cancelled: std::sync::Arc<std::sync::atomic::AtomicBool>,
}

pub struct LocalCommand {
    family: &'static str,
    name: &'static str,
    /// Empty for a command that only firn itself runs.
    about: &'static str,
    /// Arguments for the help to show after its name.
    pub example: &'static str,
    /// Whether it takes the flags that name a running browser.
    pub attaches: bool,
    arguments: fn(Command) -> Command,
    execute: fn(&Local, &ArgMatches) -> Result<Reply>,
}

type Handler<A> = fn(&Local, A) -> Result<Reply>;

/// `"name" "example" [attaches] => handler;` under each family's title. The handler's second parameter is its flags.
macro_rules! entries {
    ($($family:literal { $($(#[doc = $about:literal])* $name:literal $example:literal $([$attaches:ident])? => $handler:expr;)* })*) => {
        const ENTRIES: &[LocalCommand] = &[$($(LocalCommand {
            family: $family,
            name: $name,
            about: concat!($($about),*).trim_ascii(),
            example: $example,
            attaches: !stringify!($($attaches)?).is_empty(),
            arguments: |command| arguments_of($handler, command),
            execute: |local, matches| carry_out($handler, local, matches),
        },)*)*];
    };
}

entries! {
    "Checks" {
        /// Save what you have done since the last keep, or a person in your window, as a flow and a page test.
        "keep" "order" [attaches] => keep::execute;
        /// Start the project's services, run its tests, and keep the evidence.
        "run" "--test order" [attaches] => run::execute;
        /// Write a first config, from what the project's files show, or a whole example.
        "init" "" => init::execute;
        /// List the project's runs, the newest first.
        "runs" "--limit 5" => runs::list;
        /// Show a run, active or finished, and verify its files. Fails only if one was altered.
        "inspect" "--run .firn/runs/20261225-150218-776-21581" => runs::inspect;
        /// Verify the runs of all shards, and join them into one run. It ends as that run would have.
        "merge" "shard-1 shard-2 shard-3" => merge::execute;
        /// Print the JSON Schema of a config, or of run.json.
        "schema" "config.v2" => init::schema;
        /// Prove that an extension starts and its page opens, in a throw-away browser. Exits 13 if not.
        "probe" "--extension dist" => probe::execute;
    }
    "The development loop" {
        /// Start the project's services and keep them running, so that open takes a path and a run reuses them.
        "up" "" => services::up;
        /// End the services that up has started.
        "down" "" => services::down;
        /// Print the last lines of those services, or the lines after a cursor.
        "logs" "api --cursor 12" => services::logs;
        /// Try the nearest locators for a test whose locator no longer matches, and show the config's diff. No assertion is changed.
        "repair" "--test order" => repair::execute;
        "services serve" "" => services::serve;
    }
    "Flows" {
        /// List the kept flows of the project and of your home, and the tools that the page offers.
        "flow list" "" [attaches] => flow::list;
        /// Replay a flow in your current tab, and print its outputs as JSON. If a step fails, the tab stays there.
        "flow run" "order --set name=Bo" [attaches] => flow::run;
    }
    "Tasks" {
        /// Print a first task, or write it to a folder.
        "task template" "--output tasks/report" => task::template;
        /// List the example tasks, or print or write one.
        "task examples" "download --output tasks/download" => task::examples;
        /// Check a task's metadata and manifest, import it, and check its entry point.
        "task validate" "tasks/report" => task::validate;
        /// Run a task in tabs of its own, or with --agent in that agent's, and print what it returns. --timeout is for all of it.
        "task run" "tasks/report --set limit=5" [attaches] => task::run;
    }
    "Automations" {
        /// Copy a task, or a project's config as a monitor, into a new version. Makes that live, and enables it.
        "automation publish" ". --every 15m" => publishing::publish;
        /// Read a page, an element, rows or a flow's outputs on a schedule, and tell you when that changes.
        "watch" "shop.example --desktop" => watch::execute;
        /// List the automations.
        "automation list" "" => showing::list;
        /// List an automation's versions, the newest first.
        "automation versions" "report" => showing::versions;
        /// Show an automation's live config and latest run.
        "automation inspect" "report" => showing::inspect;
        /// Run an automation now, wait for it and its retries, and print its result.
        "automation run" "report" => running::run;
        /// List an automation's runs, the newest first.
        "automation runs" "report --limit 5" => showing::runs;
        /// Print the end of a run's log.
        "automation logs" "report" => showing::logs;
        /// Let an automation's schedule run it.
        "automation enable" "report" => |local, id| publishing::set_enabled(local, id, true);
        /// Keep its schedule from running it.
        "automation disable" "report" => |local, id| publishing::set_enabled(local, id, false);
        /// Make an earlier version the live one.
        "automation rollback" "report" => publishing::roll_back;
        /// Delete an automation with its versions and runs.
        "automation remove" "report" => publishing::remove;
        /// Make a manifest live as it is, with no copy of its task.
        "automation import" "automation.toml --enable" => publishing::import;
        /// Write an automation's live config as a manifest.
        "automation export" "report --output automation.toml" => publishing::export;
        /// Show whether the service runs, how much it has to do, and the messages that it has not delivered.
        "automation status" "" => |local, ()| service::status(local);
        /// Start the service. Publishing, enabling and running do too.
        "automation start" "" => service::start;
        /// Stop a run or the runs of an automation. With no ID, stop the service and all its runs.
        "automation stop" "" => service::stop;
        /// Have the system start the service whenever you log in.
        "automation install" "" => service::install;
        /// Have the service serve the console, and open it on the automations. Prints a link that works once.
        "automation ui" "" => service::ui;
        "automation serve" "" => service::serve;
        "automation deliver" "" => running::deliver;
        "automation work" "" => running::work;
    }
    "The console" {
        /// Serve the console, a local web page of projects, runs, live agents and automations, until Ctrl-C. Prints a link that
        /// works once. firn console --open and --no-open do the same.
        "ui" "--root ." => console::execute;
        "summon" "" => summon::execute;
        /// Put a launcher for the console on the desktop.
        "shortcut" "" => shortcut::execute;
    }
    "Set-up and upkeep" {
        /// List the profiles.
        "profile list" "" => |local, ()| profiles::list(local);
        /// Show one profile.
        "profile inspect" "--name general" => profiles::inspect;
        /// Delete a profile with all its logins, after a person's confirmation.
        "profile reset" "--name work" => profiles::reset;
        /// Show a profile's saved host rules, or replace them with --allow-host, --deny-host and --deny-private.
        "profile policy" "--name work --allow-host shop.example" => profiles::policy;
        /// Store a secret for fill --secret. Its value is asked for, or read from standard input.
        "secret set" "PASS --origin https://shop.example" => secrets::set;
        /// List the stored secrets, without their values.
        "secret list" "" => |local, ()| secrets::list(local);
        /// Delete a stored secret.
        "secret remove" "PASS" => secrets::remove;
        /// Serve firn's tools to an MCP client, on standard input and output.
        "mcp" "--root ." [attaches] => mcp::execute;
        /// Set firn up in an agent host or in your own Chrome, or write its skill. The host's other settings stay.
        "install" "claude-code" => install::execute;
        /// Print the script that completes firn's commands and flags in a shell.
        "completions" "bash" => |_, shell| completions::script(shell).and_then(|script| reply(&script, json!({"script": script})));
        /// Register a project for the console and for firn mcp --registry.
        "project add" "." => projects::add;
        /// List the registered projects.
        "project list" "" => |local, ()| projects::list(local);
        /// Forget a registered project.
        "project remove" "shop" => projects::remove;
        /// Open a plain window on the profile, with no debugging connection, to sign in by hand.
        "login" "shop.example" => login::execute;
        /// Get a browser if none starts, or the packs that are named. No other command downloads anything.
        "setup" "axe" => setup::execute;
        /// Check that firn can work here, and that its browser starts. Exits 1 if not.
        "doctor" "" => doctor::execute;
        /// Show the daemon, its browsers, and who has tabs in them.
        "status" "" [attaches] => |local, ()| upkeep::status(local);
        /// Show where firn keeps its files, and which browser it would start.
        "paths" "" => |local, ()| upkeep::paths(local);
        /// End the daemon with every agent's tabs, and start a new one. Logins are kept.
        "restart" "" [attaches] => |local, ()| upkeep::restart(local);
        /// End the daemon with every agent's tabs. Logins are kept.
        "stop" "" [attaches] => runs::stop;
        "daemon" "" => upkeep::daemon;
        "sdk connect" "" [attaches] => |local, ()| sdk::connect(local);
        "sdk call" "" [attaches] => |local, ()| sdk::call(local);
        "sdk browser-cli" "" => |local, ()| sdk::browser_cli(local);
        "sdk catalog" "" => |_, ()| sdk::catalog();
    }
}

fn arguments_of<A: Args>(_: Handler<A>, command: Command) -> Command {
    // clap drops the final full stop of a doc comment, so put it back.
    let with_full_stop = |argument: Arg| match argument.get_help().map(|help| format!("{help}.")) {
        Some(help) => argument.help(help),
        None => argument,
    };
    A::augment_args(command).mut_args(with_full_stop)
}

fn carry_out<A: Args>(handler: Handler<A>, local: &Local, matches: &ArgMatches) -> Result<Reply> {
    handler(local, A::from_arg_matches(matches).map_err(Error::internal)?)
}

pub fn entry(name: &str) -> Option<&'static LocalCommand> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ENTRIES.iter().filter(|entry| !entry.about.is_empty()).map(|entry| entry.name)
}

/// Whether `word` starts a two-word command name, hidden commands included.
pub fn is_group(word: &str) -> bool {
    ENTRIES.iter().any(|entry| entry.name.split_once(' ').is_some_and(|(first, _)| first == word))
}

/// Each family's title and its visible commands.
pub fn families() -> Vec<(&'static str, Vec<&'static str>)> {
    let family = |entries: &'static [LocalCommand]| {
        (
            entries[0].family,
            entries.iter().filter(|entry| !entry.about.is_empty()).map(|entry| entry.name).collect(),
        )
    };
    ENTRIES.chunk_by(|one, other| one.family == other.family).map(family).collect()
}

pub fn command(name: &str) -> Option<(&'static str, Command)> {
    entry(name).map(|entry| {
        (entry.name, (entry.arguments)(Command::new(entry.name)).about(entry.about).long_about(None))
    })
}

pub fn execute(name: &str, local: &Local, matches: &ArgMatches) -> Result<Reply> {
    (entry(name).ok_or_else(|| firn_commands::unknown_command(name, &[]))?.execute)(local, matches)
}

impl Local {
    /// Carries out another of these commands as the same caller.
    pub fn execute(&self, words: &[String]) -> Result<Reply> {
        match crate::arguments::parse(words)? {
            crate::arguments::Invocation::Command { name, globals, matches } => {
                execute(name, &Self { globals: *globals, ..self.clone() }, &matches)
            }
            crate::arguments::Invocation::Text(_) => Err(Error::invalid("that is no value", "give another")),
        }
    }

    /// The caller, with the browser source of the runtime that `--runtime` asks for.
    pub fn browsing_caller(&self) -> Result<Caller> {
        crate::runtimes::with_runtime(&self.endpoint.home, self.caller.clone(), self.globals.runtime)
    }

    /// Like `browsing_caller`, but attached to a running browser if a flag or `FIRN_BROWSER_URL` names one.
    fn attached_caller(&self) -> Result<Caller> {
        crate::attaching::attached(self.browsing_caller()?, &self.globals, None)
    }

    /// Like `attached_caller`, but the daemon may select the agent's browser.
    pub fn interactive_caller(&self) -> Result<Caller> {
        match self.is_caller_decided {
            true => self.browsing_caller(),
            false => crate::attaching::interactive(self.browsing_caller()?, &self.globals, None),
        }
    }

    /// Resolves a path against the caller's working folder.
    fn path(&self, given: &str) -> PathBuf {
        self.caller.folder.join(given).components().collect()
    }
}

fn reply(text: impl Into<String>, data: Value) -> Result<Reply> {
    Ok(Reply { text: firn_core::text::inert(&text.into()).into_owned(), data, ..Reply::default() })
}
