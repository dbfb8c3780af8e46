//! Every call that a page can make once it has logged in.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use firn_automation::Edit;
use firn_core::{Code, Error, Result, locked};
use firn_protocol::operations::{LiveInput, LivePicture, TakeOver};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::files::TextRequest;
use crate::history::HistoryRequest;
use crate::run::RunId;
use crate::starting::RunOptions;
use crate::{Shared, automations, hints};

#[derive(Deserialize)]
#[serde(tag = "call", content = "args", rename_all = "kebab-case")]
pub(crate) enum Call {
    Projects {},
    Project {
        project: String,
    },
    Runs(HistoryRequest),
    Run {
        #[serde(flatten)]
        id: RunId,
        #[serde(default)]
        reveal: bool,
    },
    RunText(TextRequest),
    Agents {},
    TabPicture(LivePicture),
    Automations {},
    Automation {
        id: String,
        page: Option<u32>,
    },
    Flows {},
    Profiles {},
    Doctor {},

    Answer {
        id: String,
        yes: bool,
    },
    ProjectAdd {
        root: String,
        #[serde(default)]
        config: String,
    },
    ProjectRemove {
        project: String,
    },
    ProjectRestore {
        project: String,
    },
    RunStart(RunOptions),
    RunStop(RunId),
    TabTake(TakeOver),
    TabInput(LiveInput),
    AutomationEnable {
        id: String,
        enabled: bool,
    },
    AutomationEdit {
        id: String,
        edit: Edit,
    },
    AutomationRollback {
        id: String,
        version: u32,
        keeps_schedule: bool,
        revision: String,
    },
    AutomationStart {
        id: String,
    },
    /// Runs the live version with the inputs that the run had. `tests` are for a monitor.
    AutomationRetry {
        run: String,
        tests: Option<Vec<String>>,
    },
    ServiceStart {},
    ProfileReset {
        name: String,
        runtime: Option<String>,
    },
}

/// How a page may subscribe to a call.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Updates {
    /// It is made again and again, and sent whenever its answer differs.
    Continuous,
    /// It takes too long for that, and is made again only while it fails.
    Once,
    /// It changes something, or the page asks for it at its own pace.
    Never,
}

impl Call {
    pub fn parse(name: &str, args: &Value) -> Result<Self> {
        serde_json::from_value(json!({"call": name, "args": args})).map_err(|cause| {
            Error::invalid(format!("the request is not understood: {cause}"), "check the page's address")
        })
    }

    pub fn updates(&self) -> Updates {
        use Call::*;
        match self {
            Project { .. } | Doctor {} => Updates::Once,
            Projects {}
            | Runs(_)
            | Run { .. }
            | RunText(_)
            | Agents {}
            | Automations {}
            | Automation { .. }
            | Flows {}
            | Profiles {} => Updates::Continuous,
            _ => Updates::Never,
        }
    }
}

impl Shared {
    fn doctor(&self) -> Value {
        let row = |runtime: &Value| {
            let capabilities = runtime["capabilities"].as_object().into_iter().flatten();
            let capabilities =
                Vec::from_iter(capabilities.filter(|(_, has)| **has == true).map(|(name, _)| name));
            json!({
                "runtime": runtime["runtime"], "available": runtime["available"], "version": runtime["version"], "capabilities": capabilities,
                "error_code": runtime["error_code"],
            })
        };
        self.host.runtimes().as_array().into_iter().flatten().map(row).collect()
    }

    fn reset_profile(&self, name: &str, runtime: Option<&str>) -> Result<()> {
        let confirm = |what: &str| self.questions.ask(what, &AtomicBool::new(false));
        self.host.reset_profile(name, runtime, &confirm).or_else(|error| match error.code {
            Code::ConfirmationDeclined => Ok(()),
            Code::ProfileBusy => Err(error.with_hint("press Reset again once that has ended")),
            _ => Err(error),
        })
    }

    fn carry_out(self: &Arc<Self>, call: Call) -> Result<Value> {
        let host = &*self.host;
        match call {
            Call::Projects {} => self.project_list(),
            Call::Project { project } => self.contract(&project),
            Call::Runs(request) => self.history(&request),
            Call::Run { id, reveal } => self.run(&id, reveal),
            Call::RunText(request) => self.text(&request),
            Call::Agents {} => self.agents().map(|agents| json!(agents)),
            Call::TabPicture(request) => self.on_tab(request),
            Call::Automations {} => automations::list(host),
            Call::Automation { id, page } => automations::one(host, &id, page.unwrap_or(1)),
            Call::Flows {} => self.flows(),
            Call::Profiles {} => Ok(host.profiles()),
            Call::Doctor {} => Ok(self.doctor()),
            Call::Answer { id, yes } => self.questions.answer(&id, yes).map(Value::from),
            Call::ProjectAdd { root, config } => self.register(&root, &config).map(Value::from),
            Call::ProjectRemove { project } => self.forget(&project).map(Value::from),
            Call::ProjectRestore { project } => self.restore(&project).map(Value::from),
            Call::RunStart(options) => self.start_run(options).map(Value::from),
            Call::RunStop(id) => self.stop_run(&id).map(Value::from),
            Call::TabTake(request) => self.take_over(request),
            Call::TabInput(request) => self.on_tab(request),
            Call::AutomationEnable { id, enabled } => {
                automations::change(host, &id, |store, now| store.set_enabled(&id, enabled, now))
            }
            Call::AutomationEdit { id, edit } => {
                automations::change(host, &id, |store, now| store.edit(&id, edit, now))
            }
            Call::AutomationRollback { id, version, keeps_schedule, revision } => {
                let rollback = firn_automation::Rollback {
                    version: Some(version),
                    keeps_schedule,
                    revision: Some(revision),
                };
                automations::change(host, &id, |store, now| store.roll_back(&id, rollback, now).map(drop))
            }
            Call::AutomationStart { id } => automations::start(host, &id),
            Call::AutomationRetry { run, tests } => automations::retry(host, &run, tests),
            Call::ServiceStart {} => host.wake_automation_service().map(Value::from),
            Call::ProfileReset { name, runtime } => {
                self.reset_profile(&name, runtime.as_deref()).map(Value::from)
            }
        }
    }

    /// Makes the call off the server's thread, since most read files or wait for another process.
    pub async fn answer(self: &Arc<Self>, call: Call) -> Result<Value> {
        *locked(&self.last_call) = Instant::now();
        let (shared, is_of_tab) = (self.clone(), matches!(call, Call::TabPicture(_) | Call::TabInput(_)));
        let is_change = call.updates() == Updates::Never && !is_of_tab;
        let outcome = tokio::task::spawn_blocking(move || shared.carry_out(call)).await;
        if is_change {
            self.changed.notify_waiters();
        }
        outcome.map_err(Error::internal).flatten()
    }

    /// The JSON that a page gets. It hides firn's private folders, which errors and evidence may name.
    pub fn envelope(&self, outcome: Result<Value>) -> String {
        let envelope = match outcome {
            Ok(data) => json!({"ok": true, "data": data}),
            Err(error) => json!({"ok": false, "error": hints::for_page(error).to_json()}),
        };
        let home = self.host.home();
        [home.profiles(), home.scratch(), home.channels()].iter().fold(
            envelope.to_string(),
            |json, folder| {
                let spelled = json!(folder.to_string_lossy()).to_string();
                json.replace(&spelled[1..spelled.len() - 1], "…")
            },
        )
    }
}
