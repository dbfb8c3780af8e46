//! `.firn/coverage.json`: what each page test loaded and executed when it last ran, and what the files were then.
//!
//! It only saves time. One that is missing, damaged or of another version is the same as no records.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use firn_core::{Error, Result};
use firn_os::files;
use serde::{Deserialize, Serialize};

use super::work_tree::Hashes;
use crate::report::Status;
use crate::{CONFIG_FILE, Project, evidence};

pub(super) const DID_NOT_PASS: &str = "it did not pass last time";
const VERSION: u32 = 1;
const LARGEST: u64 = 200_000_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Records {
    version: u32,
    /// The files that pages have loaded. Tests name them by their places in this list.
    files: Vec<String>,
    /// The states of all files that tests have passed in, by a hash of each state.
    pub trees: BTreeMap<String, Hashes>,
    pub tests: BTreeMap<String, TestRecord>,
    /// By the hash of a loaded file's text.
    pub sources: BTreeMap<String, SourceRecord>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TestRecord {
    pub tree: String,
    /// A hash of the config and the choices that it ran with.
    pub setting: String,
    /// Why the test must run next time whatever has changed.
    pub doubt: Option<String>,
    /// When the services of `firn up` were started, if it used those. They may have run older code than the files had.
    pub services_started_ms: Option<u64>,
    pub loaded: BTreeSet<usize>,
    pub executed: BTreeSet<usize>,
    /// As they were when it last passed.
    pub side_effects: Option<SideEffects>,
}

/// Hashes of the ways in which a change inside a function can reach tests that never call it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SideEffects {
    /// A compiler drops an import that is no longer used, and hoists one from a function.
    pub modules: String,
    /// A tool such as Tailwind makes the style sheet from the sources' text.
    pub styles: String,
    /// A later test may read that data.
    pub writes: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SourceRecord {
    pub top_level: Option<String>,
    /// Each line that has code, and whether any test has run it.
    pub lines: BTreeMap<u32, bool>,
}

fn path_of(project: &Project) -> PathBuf {
    let own = project.config.file_stem().filter(|_| !project.config.ends_with(CONFIG_FILE));
    project
        .folder()
        .join(".firn")
        .join(format!("coverage{}.json", firn_core::text::around("-", own.map(|stem| stem.display()), "")))
}

impl Records {
    pub fn read(project: &Project) -> Self {
        let read = files::read_bounded(&path_of(project), LARGEST)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        read.filter(|records| records.version == VERSION).unwrap_or_default()
    }

    /// Marks each test that has failed in a run since the records were written, as an ordinary run leaves no record.
    pub fn add_failures(&mut self, project: &Project, runs: &Path) {
        let written = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
        let Some(since) = written(&path_of(project)) else { return };
        let later =
            evidence::of_project(runs, project).into_iter().filter(|folder| written(folder) > Some(since));
        let results = later.filter_map(|folder| evidence::read(&folder).ok()).flat_map(|report| report.tests);
        for result in results.filter(|result| result.status == Status::Failed || result.flaky) {
            self.tests.entry(result.name).and_modify(|record| record.doubt = Some(DID_NOT_PASS.into()));
        }
    }

    pub fn number_of(&self, file: &str) -> Option<usize> {
        self.files.iter().position(|known| known == file)
    }

    pub fn enter(&mut self, file: &str) -> usize {
        self.number_of(file).unwrap_or_else(|| {
            self.files.push(file.to_owned());
            self.files.len() - 1
        })
    }

    /// The files that any test has loaded.
    pub fn loaded(&self) -> BTreeSet<&str> {
        let numbers = BTreeSet::from_iter(self.tests.values().flat_map(|test| &test.loaded));
        numbers.into_iter().filter_map(|number| Some(self.files.get(*number)?.as_str())).collect()
    }

    pub fn write(&mut self, project: &Project) -> Result<()> {
        self.version = VERSION;
        self.trees.retain(|id, _| self.tests.values().any(|test| test.tree == *id));
        let hashes = BTreeSet::from_iter(self.trees.values().flat_map(Hashes::values));
        self.sources.retain(|hash, _| hashes.contains(hash));
        let path = path_of(project);
        files::write(&path, &serde_json::to_vec(self).map_err(Error::internal)?, true)?;
        _ = files::write(&path.with_file_name(".gitignore"), b"/.gitignore\n/coverage*.json\n", false);
        Ok(())
    }
}
