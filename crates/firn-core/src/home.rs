//! Where firn keeps its state.

use std::path::{Path, PathBuf};

use crate::text::quote_short;
use crate::{Code, Error, Result};

pub const DEFAULT_PROFILE: &str = "general";

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Home(PathBuf);

impl Home {
    /// `FIRN_HOME`, or the platform's data folder.
    pub fn from_env() -> Result<Self> {
        let chosen = std::env::var_os("FIRN_HOME").filter(|path| !path.is_empty());
        chosen.map_or_else(Self::usual, |root| Self::at(root.as_ref()))
    }

    pub fn usual() -> Result<Self> {
        let homeless = || Error::new(Code::FileNotFound, "this user has no home folder", "set FIRN_HOME");
        Self::at(&dirs::data_local_dir().ok_or_else(homeless)?.join("firn"))
    }

    pub fn at(root: &Path) -> Result<Self> {
        std::path::absolute(root).map(Self).map_err(|cause| Error::file("find", root, &cause))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join("daemon.sock")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.0.join("daemon.lock")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    /// Which agents have tabs, so that the next daemon can tell them what was lost.
    pub fn open_tabs(&self) -> PathBuf {
        self.0.join("open-tabs.json")
    }

    pub fn profiles(&self) -> PathBuf {
        self.0.join("profiles")
    }

    pub fn browsers(&self) -> PathBuf {
        self.0.join("browsers")
    }

    /// Names the browser that `firn setup` has found to work.
    pub fn proven_browser(&self) -> PathBuf {
        self.0.join("proven-browser.json")
    }

    pub fn downloads(&self) -> PathBuf {
        self.0.join("downloads")
    }

    pub fn screenshots(&self) -> PathBuf {
        self.0.join("screenshots")
    }

    /// Videos, traces and reports that were given no path.
    pub fn artifacts(&self) -> PathBuf {
        self.0.join("artifacts")
    }

    /// Lists the downloads, screenshots and artifacts that firn named itself, and so may prune.
    pub fn unnamed_files(&self) -> PathBuf {
        self.0.join("unnamed-files.jsonl")
    }

    /// The kept flows of sites that belong to no project, each in a config of its own.
    pub fn flows(&self) -> PathBuf {
        self.0.join("flows")
    }

    pub fn packs(&self) -> PathBuf {
        self.0.join("packs")
    }

    /// The channels of the runs that are active.
    pub fn channels(&self) -> PathBuf {
        self.0.join("channels")
    }

    /// Has a file for each tab in which an agent waits for a person.
    pub fn ask_signs(&self) -> PathBuf {
        self.channels().join("asking")
    }

    /// The console's process id, written again and again while a page of the console is open.
    pub fn console_sign(&self) -> PathBuf {
        self.channels().join("console-open")
    }

    pub fn profile_resets(&self) -> PathBuf {
        self.0.join("profile-resets.jsonl")
    }

    /// A profile's host rules. They are outside its folder, so they apply to every runtime and survive a reset.
    pub fn saved_policy(&self, profile: &str) -> PathBuf {
        self.0.join("policies").join(format!("{profile}.json"))
    }

    pub fn projects(&self) -> PathBuf {
        self.0.join("projects.json")
    }

    /// The port and the token of the everyday Chrome that is paired.
    pub fn chrome_pairing(&self) -> PathBuf {
        self.0.join("chrome-pairing.json")
    }

    pub fn chrome_extension(&self) -> PathBuf {
        self.0.join("chrome-extension")
    }

    pub fn secrets(&self) -> PathBuf {
        self.0.join("secrets.json")
    }

    /// Each automation's published versions and runs.
    pub fn automations(&self) -> PathBuf {
        self.0.join("automations")
    }

    pub fn automation_database(&self) -> PathBuf {
        self.0.join("automations.sqlite")
    }

    /// The automation service's `sock`, `lock` or `log`.
    pub fn automation_service(&self, extension: &str) -> PathBuf {
        self.0.join("automation-service").with_extension(extension)
    }

    /// The Python SDK of each build that has run a task.
    pub fn sdks(&self) -> PathBuf {
        self.0.join("sdks")
    }

    /// The daemon's temporary files. Emptied whenever a daemon starts or ends.
    pub fn scratch(&self) -> PathBuf {
        self.0.join("daemon-scratch")
    }
}

/// A profile's name is also its folder's, so it is lower-cased and kept plain.
pub fn profile_name(name: &str) -> Result<String> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    if plain && name.len() <= 64 && name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        return Ok(name.to_ascii_lowercase());
    }
    Err(Error::invalid(
        format!("{} is not a profile name", quote_short(name)),
        "use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit",
    ))
}
