//! Starting a project's run.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use firn_compat_names::seer::Preference;
use firn_core::{Error, Result, locked};
use firn_run::events::Event;
use firn_run::{Choices, Plan, Selection};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Shared;

/// The runs of this console, each with the flag that ends it.
#[derive(Default)]
pub(crate) struct Started(pub Mutex<Vec<(Arc<AtomicBool>, JoinHandle<()>)>>);

/// All that a page may choose about a run.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunOptions {
    project: String,
    tests: Vec<String>,
    runtime: Preference,
    profile: Option<String>,
    isolated: bool,
    headful: bool,
    external_write: bool,
}

impl Shared {
    /// What the form for a new run offers.
    pub fn contract(&self, id: &str) -> Result<Value> {
        let project = self.project(id)?;
        let nobody = |_: &str| Err(Error::cancelled());
        let plan = Plan::examine(
            &project.checked()?,
            &Choices::default(),
            &*self.host.run_host(Arc::default(), &nobody),
        )?;
        Ok(json!({"project": project.link(), "contract": plan.contract(), "profiles": self.host.profiles()}))
    }

    /// Starts a run in the background, and returns its id as soon as it has one.
    pub fn start_run(self: &Arc<Self>, options: RunOptions) -> Result<String> {
        let project = self.project(&options.project)?.checked()?;
        let choices = Choices {
            selection: Selection::of(options.tests),
            runtime: Some(options.runtime),
            profile: (!options.isolated)
                .then(|| options.profile.unwrap_or(firn_core::home::DEFAULT_PROFILE.into())),
            isolated: options.isolated,
            headful: Some(options.headful),
            external_write: options.external_write,
            parallel_pages: options.external_write.then_some(1),
            ..Choices::default()
        };
        let (shared, interrupted, (begun, outcome)) =
            (self.clone(), Arc::<AtomicBool>::default(), mpsc::channel());
        let flag = interrupted.clone();
        let thread = std::thread::spawn(move || {
            let confirm = |what: &str| shared.questions.ask(what, &flag);
            let run_host = shared.host.run_host(flag.clone(), &confirm);
            let watch = |event: &Event, _: &_| {
                if let Event::RunStarted { id, .. } = event {
                    _ = begun.send(Ok(id.clone()));
                }
            };
            let ran = Plan::load(&project, &choices, &*run_host)
                .and_then(|plan| firn_run::run(&plan, &*run_host, &watch));
            _ = begun.send(ran.map(|report| report.id));
        });
        locked(&self.started.0).retain(|(_, thread)| !thread.is_finished());
        locked(&self.started.0).push((interrupted, thread));
        outcome.recv().map_err(Error::internal)?
    }
}
