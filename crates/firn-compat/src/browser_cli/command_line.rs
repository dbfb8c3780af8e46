//! The drop-in for browser-cli's command line: its spellings, envelopes and exit codes.

use std::cell::{Cell, RefCell};

use clap::ArgMatches;
use firn_compat_names::browser_cli::{AGENT_VARIABLE, PROGRAM};
use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::remote::Backend;
use firn_core::text::{inert, inert_line};
use firn_core::{Error, Result};
use firn_daemon::client::Endpoint;
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

use super::background::{Reads, WORKER};
use super::errors::codes;
use super::grammar;

const USAGE_EXIT: u8 = 2;

/// What browser-cli's variables choose.
pub struct Settings {
    pub home: Home,
    pub agent: Option<String>,
    pub is_headless: bool,
}

/// What the drop-in needs from the `firn` binary.
pub trait Host {
    fn endpoint(&self) -> &Endpoint;
    fn caller(&self) -> Result<Caller>;
    /// Carries out one of the command line's own commands, such as `doctor`.
    fn execute(&self, words: &[String]) -> Result<Reply>;
}

/// What to print, and the exit status.
#[derive(Default)]
pub struct Outcome {
    pub output: String,
    pub errors: Vec<String>,
    pub status: u8,
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) enum Output {
    /// The `data` and `meta` of browser-cli's JSON envelope.
    Envelope(Value, Value),
    Text(String),
}

pub(super) fn envelope(action: &str, data: Value) -> Result<Output> {
    Ok(Output::Envelope(data, json!({"action": action})))
}

/// The drop-in's arguments, if firn was invoked as `browser-cli` or as `firn browser-cli`.
pub fn invocation(words: Option<&[String]>) -> Option<&[String]> {
    let called = std::path::PathBuf::from(std::env::args_os().next()?);
    if called.file_stem().is_some_and(|name| name == PROGRAM) {
        words
    } else {
        words?.strip_prefix(&[PROGRAM.to_owned()][..])
    }
}

pub(super) struct CommandLine<'a> {
    pub host: Box<dyn Host>,
    pub caller: Caller,
    pub matches: ArgMatches,
    /// Lines for standard error.
    pub notes: &'a RefCell<Vec<String>>,
    /// From the daemon's last reply: whether it selected the everyday Chrome, and whether it set `state_reset`.
    last_selection: Cell<(bool, bool)>,
}

impl Settings {
    fn from_env() -> Result<Self> {
        Ok(Self {
            home: variable("BROWSER_CLI_HOME").map_or_else(Home::from_env, |root| Home::at(root.as_ref()))?,
            agent: variable(AGENT_VARIABLE),
            is_headless: variable("BROWSER_CLI_HEADLESS")
                .is_some_and(|word| ["1", "true", "yes", "on"].contains(&&*word.to_lowercase())),
        })
    }
}

impl CommandLine<'_> {
    pub fn value(&self, name: &str) -> Option<String> {
        self.matches.try_get_one::<String>(name).ok()?.cloned()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.matches.try_get_one::<bool>(name).is_ok_and(|flag| flag == Some(&true))
    }

    /// Runs one of firn's own commands, such as `status`.
    pub fn firn(&self, words: &[&str]) -> Result<Reply> {
        self.host.execute(&words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>())
    }

    fn send(&self, action: &str, args: Value) -> Result<Value> {
        let reply = super::perform(self.host.endpoint(), &self.caller, action, args)?;
        self.last_selection.set((reply.backend == Some(Backend::Everyday), reply.state_reset));
        Ok(reply.data)
    }

    fn page_envelope(&self, action: &str, data: Value) -> Result<Output> {
        let (is_everyday, state_reset) = self.last_selection.get();
        let (driver, source) =
            if is_everyday { ("extension", "extension") } else { ("playwright", "managed") };
        let mut meta = json!({"action": action, "agent_id": self.caller.agent, "driver": driver, "command": action, "profile_source": source});
        if state_reset {
            meta["state_reset"] = true.into();
        }
        Ok(Output::Envelope(data, meta))
    }

    fn read(&self) -> Result<Output> {
        let args = grammar::args_of("read", &self.matches);
        match (self.flag("async"), self.flag("json")) {
            (true, false) => Err(Error::invalid("read --async needs --json", "add --json")),
            (true, true) => {
                // Start the daemon first, since its start empties the scratch folder that holds the reads.
                self.host.endpoint().connect_or_start(true)?;
                let id = Reads::start(&args)?;
                envelope(
                    "read-async",
                    json!({"run_id": id, "status": "queued", "poll": format!("{PROGRAM} run-status {id} --json")}),
                )
            }
            (false, true) => envelope("read", self.send("read", args)?),
            (false, false) => {
                Ok(Output::Text(self.send("read", args)?["body"].as_str().unwrap_or_default().to_owned()))
            }
        }
    }

    fn about_run(&self, action: &str) -> Result<Output> {
        let tail = self.matches.try_get_one::<u32>("tail").ok().flatten().map_or(200, |tail| *tail as usize);
        let data = Reads::open(&self.host.endpoint().home)?.about(
            action,
            &self.value("run_id").unwrap_or_default(),
            tail,
        )?;
        if self.flag("json") {
            return self.page_envelope(action, data);
        }
        let word = |value: &Value| inert_line(value.as_str().unwrap_or_default());
        let mut lines =
            vec![format!("Run: {}", word(&data["run_id"])), format!("Status: {}", word(&data["status"]))];
        lines.extend(
            data["events"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|event| format!("- {}: {}", word(&event["event"]), word(&event["message"]))),
        );
        lines.extend((action == "run-cancel").then(|| {
            format!("Cancel requested: {}", if data["cancel_requested"] == true { "yes" } else { "no" })
        }));
        Ok(Output::Text(lines.join("\n")))
    }

    fn carry_out(&self, command: &str) -> Result<Output> {
        match command {
            "read" => self.read(),
            WORKER => {
                let (endpoint, args) = (self.host.endpoint(), self.value("args").unwrap_or_default());
                Reads::open(&endpoint.home)?.work(
                    endpoint,
                    &self.caller,
                    args.parse().map_err(Error::internal)?,
                )?;
                Ok(Output::Text(String::new()))
            }
            "run-status" | "run-logs" | "run-cancel" => self.about_run(command),
            "stop" => {
                let mut data = self.firn(&["stop"])?.data;
                data["stopped"] = data["already_stopped"].is_null().into();
                self.page_envelope("stop", data)
            }
            "status" | "reload" | "recover" | "workspace-rebuild" | "doctor" | "paths" | "install-skills" => {
                self.upkeep(command)
            }
            _ if let Some(name) = command.strip_prefix("task-") => self.task(name),
            _ if let Some(name) = command.strip_prefix("automation-") => self.automation(name),
            _ => {
                let action = command.trim_start_matches("page-");
                self.page_envelope(action, self.send(action, grammar::args_of(action, &self.matches))?)
            }
        }
    }
}

pub fn execute(words: &[String], host_for: impl FnOnce(Settings) -> Result<Box<dyn Host>>) -> Outcome {
    let mut matches = match grammar::command().try_get_matches_from(words) {
        Ok(matches) => matches,
        Err(error) => {
            let text = inert(error.to_string().trim_end()).into_owned();
            return match error.use_stderr() {
                true => Outcome { errors: vec![text], status: USAGE_EXIT, ..Outcome::default() },
                false => Outcome { output: text, ..Outcome::default() },
            };
        }
    };
    let mut names = Vec::new();
    while let Some((name, inner)) = matches.remove_subcommand() {
        names.push(name);
        matches = inner;
    }
    let (command, wants_json) =
        (names.join("-"), matches.try_get_one::<bool>("json").is_ok_and(|flag| flag == Some(&true)));
    firn_os::system::exit_on_interrupt(75);
    let notes = RefCell::default();
    let outcome = Settings::from_env().and_then(host_for).and_then(|host| {
        CommandLine { caller: host.caller()?, host, matches, notes: &notes, last_selection: Cell::default() }
            .carry_out(&command)
    });
    let mut errors = notes.take();
    let (output, status) = match outcome {
        Ok(Output::Envelope(data, meta)) => {
            (format!("{:#}", json!({"ok": true, "data": data, "meta": meta})), 0)
        }
        Ok(Output::Text(text)) => (text.trim_end_matches('\n').to_owned(), 0),
        Err(error) => {
            let ((code, status), hint) =
                (codes(&error), error.hint.to_string().replace("firn automation", "browser-cli automation"));
            let envelope = json!({"ok": false, "error_code": code, "message": error.message, "meta": {"action": command}, "next_action": hint});
            errors.extend(
                (!wants_json)
                    .then(|| format!("Error: {}\nNext: {}", inert_line(&error.message), inert_line(&hint))),
            );
            (if wants_json { format!("{envelope:#}") } else { String::new() }, status)
        }
    };
    Outcome { output: inert(&output).into_owned(), errors, status }
}
