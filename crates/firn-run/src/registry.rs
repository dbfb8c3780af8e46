//! The projects that the user has registered. Tools know them by ids that hold no path.

use std::path::PathBuf;

use firn_core::home::Home;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_os::stored;
use serde::{Deserialize, Serialize};

use crate::Project;

#[derive(Clone, Serialize, Deserialize)]
pub struct Registered {
    pub id: String,
    pub name: String,
    pub root: PathBuf,
    pub config: PathBuf,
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
        Ok(Self { id: format!("{}-{}", &slug[..slug.len().min(30)], &hash[..6]), name, root, config })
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
