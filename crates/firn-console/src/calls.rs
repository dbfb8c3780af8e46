//! Every call that a page can make once it has logged in.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use firn_core::{Code, Error, Result, locked};
use firn_protocol::operations::{LiveAgents, LiveInput, LivePicture, TakeOver};
use firn_protocol::wire::Ask;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Shared, text};

impl Shared {
    /// Sends the daemon a request about a tab, and returns the reply's data unchanged.
    fn on_tab(&self, question: impl Ask) -> Result<Value> {
        self.host
            .send(question.operation())?
            .map(|reply| reply.data)
            .ok_or_else(|| Error::new(Code::TabNotFound, "that tab has been closed", "choose another"))
    }

    pub fn take(&self, tab: &str, taken: bool) -> Result<Value> {
        locked(&self.taken).retain(|other| other != tab);
        locked(&self.taken).extend(taken.then(|| tab.to_owned()));
        self.on_tab(TakeOver { tab: tab.into(), taken })
    }

    fn agents(&self) -> Result<Value> {
        Ok(self.host.send(LiveAgents.operation())?.map_or(json!([]), |reply| reply.data))
    }

    /// What every open console page polls: the pending confirmation, and the agents if one may be waiting for a person.
    fn pulse(&self) -> Value {
        // Listing the agents keeps a takeover alive while the user is on another view.
        let home = self.host.home();
        let is_asked = home.ask_signs().read_dir().is_ok_and(|mut signs| signs.next().is_some());
        let agents = (is_asked || !locked(&self.taken).is_empty()).then(|| self.agents().ok());
        if [home.root(), &home.channels()].into_iter().try_for_each(firn_os::files::private_dir).is_ok() {
            // It is not emptied first, since it may be read at any moment.
            let sign =
                std::fs::File::options().write(true).create(true).truncate(false).open(home.console_sign());
            _ = sign.and_then(|mut sign| {
                std::io::Write::write_all(&mut sign, format!("{:<10}", std::process::id()).as_bytes())
            });
        }
        json!({"question": self.questions.first(), "agents": agents})
    }

    fn doctor(&self) -> Value {
        let row = |runtime: &Value| {
            let capabilities = runtime["capabilities"]
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, has)| **has == true)
                .count();
            json!({
                "runtime": runtime["runtime"], "available": runtime["available"], "version": runtime["version"], "capabilities": capabilities,
                "error_code": runtime["error_code"],
            })
        };
        self.host.runtimes().as_array().into_iter().flatten().map(row).collect()
    }

    pub fn answer(self: &Arc<Self>, call: &str, args: &Value) -> Result<Value> {
        *locked(&self.last_call) = Instant::now();
        match call {
            "pulse" => Ok(self.pulse()),
            "answer" => self.questions.answer(text(&args["id"]), args["yes"] == true).map(Value::from),
            "projects" => self.projects(),
            "project" => self.contract(args),
            "project-add" => self.register(args),
            "project-remove" => {
                firn_run::registry::remove(self.host.home(), text(&args["project"])).map(|_| Value::Null)
            }
            "run-start" => self.start_run(args),
            "runs" => self.history(args),
            "run" => self.run(args),
            "run-stop" => self.stop_run(args),
            "run-text" => self.text_page(args),
            "run-bytes" => self.bytes(args),
            "agents" => self.agents(),
            "tab-picture" => self.on_tab(LivePicture { tab: text(&args["tab"]).into() }),
            "tab-take" => self.take(text(&args["tab"]), args["taken"] == true),
            "tab-input" => self.on_tab(
                LiveInput::deserialize(args)
                    .map_err(|_| Error::invalid("that is no input", "reload the console"))?,
            ),
            "profiles" => Ok(self.host.profiles()),
            "profile-reset" => {
                let confirm = |what: &str| self.questions.ask(what, &AtomicBool::new(false));
                self.host
                    .reset_profile(text(&args["name"]), args["runtime"].as_str(), &confirm)
                    .or_else(|error| match error.code {
                        Code::ConfirmationDeclined => Ok(()),
                        Code::ProfileBusy => {
                            Err(error.with_hint("reset it once nothing uses it, or run firn stop"))
                        }
                        _ => Err(error),
                    })
                    .map(Value::from)
            }
            "doctor" => Ok(self.doctor()),
            _ if call.starts_with("automation") => crate::automations::answer(&*self.host, call, args),
            _ => Err(Error::invalid("there is no such call", "open a new link")),
        }
    }

    /// Hides firn's private folders in a response, since errors and evidence may name them.
    pub fn without_private_paths(&self, json: String) -> String {
        let home = self.host.home();
        [home.profiles(), home.scratch(), home.channels()].iter().fold(json, |json, folder| {
            let spelled = json!(folder.to_string_lossy()).to_string();
            json.replace(&spelled[1..spelled.len() - 1], "…")
        })
    }
}
