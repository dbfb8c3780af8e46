//! The registered projects.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use firn_core::{Error, Result, locked};
use firn_run::registry::{self, Registered};
use firn_run::{CONFIG_FILE, Project, evidence};
use serde_json::{Value, json};

use crate::Shared;

const UNDO_TIME: Duration = Duration::from_secs(10 * 60);

/// The projects whose forgetting can still be undone.
#[derive(Default)]
pub(crate) struct Forgotten(Mutex<Vec<(Registered, Instant)>>);

/// A registered project as its config is now, or else as it was when it could last be read.
pub(crate) struct KnownProject {
    pub registered: Registered,
    /// Its name, with as much of its path as tells it from the others of that name.
    pub label: String,
    /// Why its config cannot be read.
    pub fault: Option<String>,
}

impl KnownProject {
    /// The project to run, if its config is still inside its root.
    pub fn checked(&self) -> Result<Project> {
        Ok(self.registered.clone().require_contained()?.project())
    }

    /// The folders of its runs, the newest first.
    pub fn runs(&self) -> Vec<PathBuf> {
        evidence::of_project(&self.registered.last_known_runs(), &self.registered.project())
    }

    pub fn link(&self) -> Value {
        json!({"id": self.registered.id, "label": self.label, "fault": self.fault})
    }
}

/// The last `length` parts of the config's path, without the usual file name.
fn ending(config: &Path, length: usize) -> String {
    let place = config.parent().filter(|_| config.ends_with(CONFIG_FILE)).unwrap_or(config);
    let parts = Vec::from_iter(place.iter());
    PathBuf::from_iter(&parts[parts.len().saturating_sub(length)..]).display().to_string()
}

fn order(project: &Registered) -> (String, PathBuf) {
    (project.name.to_lowercase(), project.config.clone())
}

fn label(project: &Registered, all: &[&Registered]) -> String {
    let namesakes = Vec::from_iter(
        all.iter().filter(|other| other.name == project.name && other.config != project.config),
    );
    if namesakes.is_empty() {
        return project.name.clone();
    }
    let is_distinct = |length: &usize| {
        namesakes.iter().all(|other| ending(&other.config, *length) != ending(&project.config, *length))
    };
    let length = (1..project.config.iter().count()).find(is_distinct).unwrap_or(usize::MAX);
    format!("{} ({})", project.name, ending(&project.config, length))
}

/// A path as a person types or pastes it: perhaps in quotes, and perhaps from `~`.
fn typed_path(text: &str) -> PathBuf {
    let path = Path::new(text.trim().trim_matches('"'));
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    in_home.map_or(path.to_owned(), |(rest, home)| home.join(rest))
}

impl Shared {
    /// By name. It stores what has changed in a config, so that a later fault in it hides no runs.
    pub fn projects(&self) -> Result<Vec<KnownProject>> {
        let refreshed = |stored: Registered| match stored.as_configured() {
            Ok(now) => {
                _ = (now != stored).then(|| registry::update(self.host.home(), &now));
                (now, None)
            }
            Err(error) => (stored, Some(error.message)),
        };
        let mut all = Vec::from_iter(registry::list(self.host.home())?.into_iter().map(refreshed));
        all.sort_by_key(|(project, _)| order(project));
        let others = Vec::from_iter(all.iter().map(|(project, _)| project));
        let known = |(project, fault): &(Registered, Option<String>)| KnownProject {
            label: label(project, &others),
            registered: project.clone(),
            fault: fault.clone(),
        };
        Ok(all.iter().map(known).collect())
    }

    pub fn project(&self, id: &str) -> Result<KnownProject> {
        let found = self.projects()?.into_iter().find(|project| project.registered.id == id);
        found.ok_or_else(|| registry::not_found(id, "choose one under Projects"))
    }

    /// A forgotten project keeps its place in the list, so that no other moves under the pointer.
    pub fn project_list(&self) -> Result<Value> {
        let forgotten = &mut *locked(&self.forgotten.0);
        let projects = self.projects()?;
        let is_back =
            |gone: &Registered| projects.iter().any(|project| project.registered.config == gone.config);
        forgotten.retain(|(gone, since)| since.elapsed() < UNDO_TIME && !is_back(gone));
        let mut all = Vec::from_iter(
            projects.iter().map(|one| &one.registered).chain(forgotten.iter().map(|(gone, _)| gone)),
        );
        all.sort_by_key(|project| order(project));
        let row = |project: &Registered| {
            let known = projects.iter().find(|known| known.registered.config == project.config);
            let runs = known.map(KnownProject::runs).unwrap_or_default();
            let latest = runs.first().map(|folder| self.summary(folder));
            json!({
                "id": project.id, "name": project.name, "label": label(project, &all), "config": project.config, "latest": latest,
                "fault": known.and_then(|known| known.fault.as_ref()), "forgotten": known.is_none(), "stillFailing": self.still_failing(&runs),
            })
        };
        Ok(all.iter().copied().map(row).collect())
    }

    /// Returns its id. `root` may also be the config itself.
    pub fn register(&self, root: &str, config: &str) -> Result<String> {
        let (mut root, mut config) = (typed_path(root), typed_path(config));
        if !root.is_absolute() {
            return Err(Error::in_field(
                "root",
                "is not a whole path",
                "give it from the top, such as /srv/shop or ~/shop",
            ));
        }
        if root.is_file() && config.as_os_str().is_empty() {
            config = root.clone();
            root.pop();
        }
        if !root.is_dir() {
            return Err(Error::in_field(
                "root",
                &format!("is {}, which is not a folder", root.display()),
                "give the folder that has the config",
            ));
        }
        let named = config.to_str().filter(|name| !name.is_empty());
        let project = Project { root: root.clone(), ..Project::find(&root, Some(""), named) };
        let registered = match (project.config.is_file(), named) {
            (true, _) => Registered::of(&project).map_err(|error| {
                Error::in_field(
                    "config",
                    &format!("cannot be used: {}", error.message),
                    &error.hint.to_string(),
                )
            }),
            (false, Some(_)) => Err(Error::in_field(
                "config",
                &format!("is {}, which is no file", project.config.display()),
                "give its path from the folder",
            )),
            (false, None) => Err(Error::in_field(
                "root",
                &format!("has no {CONFIG_FILE}"),
                "give its config's name under Config file",
            )),
        };
        Ok(registry::add(self.host.home(), registered?)?.id)
    }

    pub fn forget(&self, id: &str) -> Result<()> {
        let forgotten = &mut *locked(&self.forgotten.0);
        forgotten.push((registry::remove(self.host.home(), id)?, Instant::now()));
        Ok(())
    }

    pub fn restore(&self, id: &str) -> Result<()> {
        let gone =
            locked(&self.forgotten.0).iter().rfind(|(gone, _)| gone.id == id).map(|(gone, _)| gone.clone());
        registry::add(self.host.home(), gone.ok_or_else(|| registry::not_found(id, "register it again"))?)
            .map(drop)
    }
}
