//! The projects that the user has registered. Tools know them by ids that hold no path.

use std::path::PathBuf;

use firn_core::home::Home;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_os::stored;
use serde::{Deserialize, Serialize};

use crate::Project;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Registered {
    pub id: String,
    pub name: String,
    pub root: PathBuf,
    pub config: PathBuf,
    /// Where its runs were when its config could last be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Registry {
    projects: Vec<Registered>,
}

impl Registered {
    /// The project's config must be readable, and inside its root.
    pub fn of(project: &Project) -> Result<Self> {
        let name = project.name()?;
        let real = |path: &PathBuf| {
            firn_os::files::canonicalize(path).map_err(|cause| Error::file("read", path, &cause))
        };
        let (root, config) = (real(&project.root)?, real(&project.config)?);
        if !config.starts_with(&root) {
            let message = format!("{} is outside {}", config.display(), root.display());
            return Err(Error::new(Code::ConfigInvalid, message, "give a config inside the root"));
        }
        let words: Vec<_> = name
            .split(|sign: char| !sign.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(4)
            .collect();
        let slug = if words.is_empty() { "project".into() } else { words.join("-").to_ascii_lowercase() };
        let (_, hash) =
            crate::evidence::sha256(config.as_os_str().as_encoded_bytes()).map_err(Error::internal)?;
        Self { id: format!("{}-{}", &slug[..slug.len().min(30)], &hash[..6]), name, root, config, runs: None }
            .as_configured()
    }

    /// With the name and the runs' folder that its config has now.
    pub fn as_configured(&self) -> Result<Self> {
        let project = self.clone().require_contained()?.project();
        Ok(Self { name: project.name()?, runs: Some(project.runs()?), ..self.clone() })
    }

    pub fn last_known_runs(&self) -> PathBuf {
        self.runs.clone().unwrap_or_else(|| self.project().runs_of(None))
    }

    /// Checks again that the config is inside the root, since a symlink may have replaced it.
    pub fn require_contained(self) -> Result<Self> {
        match firn_os::files::is_inside(&self.root, &self.config) {
            true => Ok(self),
            false => Err(Error::new(
                Code::PathRefused,
                "the project's config leads outside its root",
                "make it a file inside the root",
            )),
        }
    }

    pub fn project(&self) -> Project {
        Project {
            root: self.root.clone(),
            config: self.config.clone(),
            content: None,
            copies: None,
            edits: Default::default(),
        }
    }
}

pub fn list(home: &Home) -> Result<Vec<Registered>> {
    stored::read(&home.projects()).map(|registry: Registry| registry.projects)
}

/// Registers a project. One that is registered already keeps its id.
pub fn add(home: &Home, new: Registered) -> Result<Registered> {
    stored::change(home, &home.projects(), |Registry { projects }| {
        let former = projects.extract_if(.., |other| other.config == new.config).next();
        let new = Registered { id: former.map_or(new.id, |former| former.id), ..new };
        projects.push(new.clone());
        Ok(new)
    })
}

/// Stores what has changed about a project, if it is still registered.
pub fn update(home: &Home, project: &Registered) -> Result<()> {
    stored::change(home, &home.projects(), |Registry { projects }| {
        projects
            .iter_mut()
            .filter(|other| other.id == project.id)
            .for_each(|other| other.clone_from(project));
        Ok(())
    })
}

/// Unregisters a project, without touching its files.
pub fn remove(home: &Home, id: &str) -> Result<Registered> {
    stored::change(home, &home.projects(), |Registry { projects }| {
        projects
            .extract_if(.., |other| other.id == id)
            .next()
            .ok_or_else(|| not_found(id, "see firn project list"))
    })
}

pub fn not_found(id: &str, hint: &str) -> Error {
    Error::new(Code::ProjectNotFound, format!("there is no project {}", quote_short(id)), hint)
}
