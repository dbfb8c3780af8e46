//! The registered projects, and starting their runs.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use firn_compat_names::seer::Preference;
use firn_core::{Error, Result, locked};
use firn_run::events::Event;
use firn_run::registry::{self, Registered};
use firn_run::{Choices, Plan, Project, Selection, evidence};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Shared, text};

/// The runs of this console, each with the flag that ends it.
#[derive(Default)]
pub(crate) struct Started(pub Mutex<Vec<(Arc<AtomicBool>, JoinHandle<()>)>>);

/// All that a page may choose about a run.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RunOptions {
    project: String,
    tests: Vec<String>,
    runtime: Preference,
    profile: Option<String>,
    isolated: bool,
    headful: bool,
    external_write: bool,
}

impl Shared {
    pub fn project(&self, id: &str) -> Result<Registered> {
        let found = registry::list(self.host.home())?.into_iter().find(|project| project.id == id);
        found.ok_or_else(|| registry::not_found(id, "choose one under Projects"))?.require_contained()
    }

    pub fn projects(&self) -> Result<Value> {
        let listed = |project: Registered| {
            let runs = project.project().name().and_then(|_| project.project().runs());
            let latest =
                runs.as_ref().ok().and_then(|runs| Some(self.summaries.of(evidence::list(runs).first()?)));
            json!({"id": project.id, "name": project.name, "config": project.config, "latest": latest, "fault": runs.err().map(|error| error.message)})
        };
        Ok(registry::list(self.host.home())?.into_iter().map(listed).collect())
    }

    pub fn register(&self, args: &Value) -> Result<Value> {
        let (root, config) = (
            text(&args["root"]).trim(),
            Some(text(&args["config"]).trim()).filter(|config| !config.is_empty()),
        );
        if !Path::new(root).is_absolute() {
            return Err(Error::invalid(
                "the folder is not a whole path",
                "give it from the top, such as /srv/shop",
            ));
        }
        if !Path::new(root).is_dir() {
            return Err(Error::invalid(
                format!("{root} is not a folder"),
                "give the folder that has the config",
            ));
        }
        let project = Project { root: root.into(), ..Project::find(root.as_ref(), Some(""), config) };
        Ok(registry::add(self.host.home(), Registered::of(&project)?)?.id.into())
    }

    pub fn contract(&self, args: &Value) -> Result<Value> {
        let project = self.project(text(&args["project"]))?;
        let nobody = |_: &str| Err(Error::cancelled());
        let plan = Plan::examine(
            &project.project(),
            &Choices::default(),
            &*self.host.run_host(Arc::default(), &nobody),
        )?;
        Ok(json!({"id": project.id, "contract": plan.contract(), "profiles": self.host.profiles()}))
    }

    /// Starts a run in the background, and returns its id as soon as it has one.
    pub fn start_run(self: &Arc<Self>, args: &Value) -> Result<Value> {
        let options = RunOptions::deserialize(args)
            .map_err(|cause| Error::invalid(cause.to_string(), "choose from the form"))?;
        let project = self.project(&options.project)?.project();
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
        outcome.recv().map_err(Error::internal)?.map(Value::from)
    }
}
