//! `--changed`: which tests a change can affect, from what each loaded and executed when it last ran.
//!
//! A test is skipped only if it passed last time, and every file that differs from then is a module that pages load,
//! that is unchanged outside its functions, that no server imports, of which it ran no function, and that a passing
//! test has loaded since, with the same side effects as before.

mod environment;
mod imports;
mod learning;
mod lines_not_run;
mod records;
mod selection;
mod top_level;
mod work_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use environment::NamedVariables;
use firn_core::Result;
pub(crate) use learning::Learning;
use records::Records;
use selection::{Selector, Verdict};
use work_tree::Hashes;
pub use work_tree::{Stamps, WorkTree};

use crate::Project;
use crate::plan::Test;
use crate::report::ChangeSelection;

/// What counts as a change, beside all that differs from when a test last passed.
#[derive(Clone, Default)]
pub struct Changed {
    pub since_revision: Option<String>,
}

/// What a run is given, beside the files.
pub(crate) struct Circumstances<'a> {
    /// A hash of the config and of the choices that can decide a test.
    pub setting: String,
    /// The environment that the services inherit, without the config's secrets.
    pub environment: BTreeMap<String, String>,
    pub runs: &'a Path,
    /// When `firn up` started the services, if the run uses those.
    pub services_started_ms: Option<u64>,
    /// The names of the config's tests, chosen or not.
    pub all_tests: Vec<String>,
}

pub(crate) struct Impact {
    tree: WorkTree,
    /// The files as they were before the run began.
    files: Hashes,
    stamps: Stamps,
    /// The commit of `Changed::since_revision`.
    revision: Option<String>,
    records: Records,
    setting: String,
    services_started_ms: Option<u64>,
    all_tests: Vec<String>,
    reasons: BTreeMap<String, String>,
    /// The other tests, each with the changed files that must be shown to load.
    unaffected: BTreeMap<String, BTreeSet<String>>,
}

impl Impact {
    /// Leaves in `tests` those that must run, and after them those that may have to.
    pub fn select(
        project: &Project,
        home: &Path,
        changed: &Changed,
        given: Circumstances<'_>,
        tests: &mut Vec<Test>,
    ) -> Result<Self> {
        let tree = WorkTree::of(project, home);
        let (stamps, mut records) = (tree.stamps(), Records::read(project));
        records.add_failures(project, given.runs);
        let mut variables = NamedVariables::among(&given.environment);
        let mut impact = Self {
            files: tree.hashes(&stamps, |name, text| variables.search(name, text))?,
            stamps,
            revision: changed.since_revision.as_ref().map(|revision| tree.commit(revision)).transpose()?,
            tree,
            records,
            setting: given.setting + &variables.hash(),
            services_started_ms: given.services_started_ms,
            all_tests: given.all_tests,
            reasons: BTreeMap::new(),
            unaffected: BTreeMap::new(),
        };
        let selector = Selector::new(&impact);
        let mut judged = Vec::from_iter(tests.drain(..).map(|test| (selector.verdict(&test), test)));
        drop(selector);
        judged.sort_by_key(|(verdict, _)| match verdict {
            Verdict::Runs(_) => 0,
            Verdict::Unaffected { loads_them, .. } => 2 - u8::from(*loads_them),
        });
        for (verdict, test) in judged {
            let name = test.name.clone();
            match verdict {
                Verdict::Runs(reason) => _ = impact.reasons.insert(name, reason),
                Verdict::Unaffected { changed, .. } if changed.is_empty() => {
                    impact.unaffected.insert(name, changed);
                    continue;
                }
                Verdict::Unaffected { changed, .. } => _ = impact.unaffected.insert(name, changed),
            }
            tests.push(test);
        }
        Ok(impact)
    }

    pub fn selection(&self) -> ChangeSelection {
        ChangeSelection {
            reasons: self.reasons.clone(),
            skipped: self.unaffected.keys().cloned().collect(),
            not_run: Vec::new(),
        }
    }

    /// For a test that runs only if no other shows that the changed files still load: those files.
    pub fn in_reserve_for(&self, test: &Test) -> Option<&BTreeSet<String>> {
        self.unaffected.get(&test.name)
    }

    pub fn reason_for(&self, test: &Test) -> Option<String> {
        self.reasons.get(&test.name).cloned()
    }
}
