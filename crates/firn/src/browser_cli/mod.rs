//! The drop-in for browser-cli's command line: its spellings, envelopes and exit codes.

mod grammar;
mod upkeep;
mod workflows;

use std::cell::Cell;
use std::process::ExitCode;

use clap::ArgMatches;
use firn_browser_cli::errors::codes;
use firn_core::home::Home;
use firn_core::remote::Backend;
use firn_core::text::{inert, inert_line};
use firn_core::wire::Call;
use firn_core::{Error, Result};
use firn_daemon::client::Endpoint;
use serde_json::{Value, json};

use crate::arguments::Globals;
use crate::local::Local;
use crate::output::{print, print_aside};

pub const NAME: &str = "browser-cli";
const USAGE_EXIT: u8 = 2;

enum Output {
    /// `data` and `meta`.
    Envelope(Value, Value),
    Text(String),
}

fn envelope(action: &str, data: Value) -> Result<Output> {
    Ok(Output::Envelope(data, json!({"action": action})))
}

/// Its words, if this program was called by that name or with it as its first word.
pub fn invocation(words: Option<&[String]>) -> Option<&[String]> {
    let called = std::path::PathBuf::from(std::env::args_os().next()?);
    if called.file_stem().is_some_and(|name| name == NAME) {
        words
    } else {
        words?.strip_prefix(&[NAME.to_owned()][..])
    }
}

struct Session {
    local: Local,
    matches: ArgMatches,
    /// What the daemon's last reply said of the browser: whether it is the everyday Chrome, and whether that is news.
    steered: Cell<(bool, bool)>,
}

impl Session {
    fn new(matches: ArgMatches) -> Result<Self> {
        let home = crate::variable("BROWSER_CLI_HOME")
            .map_or_else(Home::from_env, |root| Home::at(root.as_ref()))?;
        let globals = Globals { agent: crate::variable("X_AGENT_ID"), ..Globals::default() };
        let mut caller = crate::caller(&globals, &home)?;
        let is_headless = crate::variable("BROWSER_CLI_HEADLESS")
            .is_some_and(|word| ["1", "true", "yes", "on"].contains(&&*word.to_lowercase()));
        caller.headful = !is_headless && firn_os::system::has_display(&caller.env);
        Ok(Self {
            local: Local {
                endpoint: Endpoint { home, build: crate::BUILD, patience: None },
                caller,
                is_caller_decided: false,
                globals,
                matches: ArgMatches::default(),
            },
            matches,
            steered: Cell::default(),
        })
    }

    fn value(&self, name: &str) -> Option<String> {
        self.matches.try_get_one::<String>(name).ok()?.cloned()
    }

    fn flag(&self, name: &str) -> bool {
        self.matches.try_get_one::<bool>(name).is_ok_and(|flag| flag == Some(&true))
    }

    /// One of firn's own commands.
    fn firn(&self, words: &[&str]) -> Result<firn_core::wire::Reply> {
        self.local.execute(&words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>())
    }

    fn send(&self, action: &str, args: Value) -> Result<Value> {
        let call = Call::new(firn_browser_cli::COMMAND, json!({"action": action, "args": args}));
        let reply = self.local.endpoint.connect_or_start(true)?.request(
            &self.local.interactive_caller()?,
            call,
            true,
        )?;
        self.steered.set((reply.backend == Some(Backend::Everyday), reply.state_reset));
        Ok(reply.data)
    }

    fn page_envelope(&self, action: &str, data: Value) -> Result<Output> {
        let (is_everyday, state_reset) = self.steered.get();
        let (driver, source) =
            if is_everyday { ("extension", "extension") } else { ("playwright", "managed") };
        let mut meta = json!({"action": action, "agent_id": self.local.caller.agent, "driver": driver, "command": action, "profile_source": source});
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
                let mut data = self.send("run-start-read", args)?;
                data["poll"] =
                    format!("{NAME} run-status {} --json", data["run_id"].as_str().unwrap_or_default())
                        .into();
                envelope("read-async", data)
            }
            (false, true) => envelope("read", self.send("read", args)?),
            (false, false) => {
                Ok(Output::Text(self.send("read", args)?["body"].as_str().unwrap_or_default().to_owned()))
            }
        }
    }

    fn about_run(&self, action: &str) -> Result<Output> {
        let tail = self.matches.try_get_one::<u32>("tail").ok().flatten();
        let data = self.send(action, json!({"run_id": self.value("run_id"), "tail": tail}))?;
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

pub fn execute(words: &[String]) -> ExitCode {
    let mut matches = match grammar::command().try_get_matches_from(words) {
        Ok(matches) => matches,
        Err(error) => {
            let (text, is_fault) = (error.to_string(), error.use_stderr());
            (if is_fault { print_aside } else { print })(&inert(text.trim_end()));
            return ExitCode::from(if is_fault { USAGE_EXIT } else { 0 });
        }
    };
    let mut names = Vec::new();
    while let Some((name, inner)) = matches.remove_subcommand() {
        names.push(name);
        matches = inner;
    }
    let (command, wants_json) =
        (names.join("-"), matches.try_get_one::<bool>("json").is_ok_and(|flag| flag == Some(&true)));
    let show = |value: Value| print(&inert(&format!("{value:#}")));
    firn_os::system::exit_on_interrupt(75);
    match Session::new(matches).and_then(|session| session.carry_out(&command)) {
        Ok(Output::Envelope(data, meta)) => show(json!({"ok": true, "data": data, "meta": meta})),
        Ok(Output::Text(text)) => print(&inert(text.trim_end_matches('\n'))),
        Err(error) => {
            let ((code, status), hint) =
                (codes(&error), error.hint.replace("firn automation", "browser-cli automation"));
            match wants_json {
                true => show(
                    json!({"ok": false, "error_code": code, "message": error.message, "meta": {"action": command}, "next_action": hint}),
                ),
                false => print_aside(&format!(
                    "Error: {}\nNext: {}",
                    inert_line(&error.message),
                    inert_line(&hint)
                )),
            }
            return ExitCode::from(status);
        }
    }
    ExitCode::SUCCESS
}
