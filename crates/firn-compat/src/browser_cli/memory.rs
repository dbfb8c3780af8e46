//! The drop-in's state for each of an agent's tabs. It is kept in the scratch folder, which ends with the daemon.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::{Error, Result};
use firn_os::files;
use firn_protocol::commands::TabListing;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::refs::{Refs, hash};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct TabMemory {
    pub refs: Option<Refs>,
    /// For `console` and `network`: the numbers of the log entries that count as captured.
    pub captured: HashMap<String, Range<u64>>,
    pub video: Option<PathBuf>,
}

/// A folder with a file for each tab.
pub(super) struct Memory(PathBuf);

pub(super) fn folder(home: &Home, name: &str) -> Result<PathBuf> {
    let folder = home.scratch().join("browser-cli").join(name);
    files::private_dir(&folder).map_err(|cause| Error::file("make", &folder, &cause)).map(|()| folder)
}

impl Memory {
    /// Opens the agent's folder, and deletes the files of tabs that are not in `tabs`.
    pub fn open(home: &Home, caller: &Caller, tabs: &[TabListing]) -> Result<Self> {
        let folder = folder(home, &hash(&caller.agent, &caller.profile_key(), &[], 0))?;
        let files = folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        let is_closed = |file: &PathBuf| {
            file.extension().is_some_and(|ending| ending == "json")
                && tabs.iter().all(|tab| file.file_stem() != Some(tab.page_id.as_ref()))
        };
        files.filter(is_closed).for_each(|file| _ = std::fs::remove_file(file));
        Ok(Self(folder))
    }

    pub fn read(&self, tab: &str) -> TabMemory {
        let bytes = std::fs::read(self.0.join(format!("{tab}.json")));
        bytes.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn change(&self, tab: &str, change: impl FnOnce(&mut TabMemory)) -> Result<()> {
        let mut memory = self.read(tab);
        change(&mut memory);
        files::write(&self.0.join(format!("{tab}.json")), json!(memory).to_string().as_bytes(), true)
    }
}
