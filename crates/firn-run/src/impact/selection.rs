//! Whether a test must run, given its record and the files that have changed since.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Impact;
use super::imports::Imports;
use super::records::TestRecord;
use super::top_level::top_level_hash;
use crate::plan::{StepOperation, Test};
use crate::report::TestKind;

pub(super) enum Verdict {
    Runs(String),
    /// It ran no function of these files. It is safe to skip once a passing test has shown that they still load.
    Unaffected {
        changed: BTreeSet<String>,
        loads_them: bool,
    },
}

/// What a change to one file can reach.
enum Reach {
    Everything(String),
    /// The tests that executed the file with this number, or that loaded one of its importers without it.
    Users {
        number: usize,
        importers: Vec<usize>,
    },
}

/// How a file was before.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Before {
    Missing,
    /// With the hash of its top level, if that is known.
    Present(Option<String>),
}

pub(super) struct Selector<'a> {
    impact: &'a Impact,
    loaded: BTreeSet<&'a str>,
    since_revision: Vec<(String, Before)>,
    imports: OnceCell<Imports>,
    reaches: RefCell<BTreeMap<(String, Before), Rc<Reach>>>,
}

/// Why no record can tell what the test depends on.
pub(super) fn why_unrecordable(test: &Test) -> Option<&'static str> {
    let is_program =
        |work: &StepOperation| matches!(work, StepOperation::Command(_) | StepOperation::Task(_));
    match test.kind {
        TestKind::Page if test.procedure.all_steps().any(|step| step.works.iter().any(is_program)) => {
            Some("it runs a program, which leaves no record")
        }
        TestKind::Page => None,
        _ => Some("only page tests leave a record"),
    }
}

impl<'a> Selector<'a> {
    pub fn new(impact: &'a Impact) -> Self {
        let (tree, loaded) = (&impact.tree, impact.records.loaded());
        let changes = impact
            .revision
            .iter()
            .flat_map(|commit| tree.changed_since(commit).into_iter().map(move |name| (commit, name)));
        let before = |(commit, name): (&String, String)| match loaded
            .contains(name.as_str())
            .then(|| tree.text_at(commit, &name))
        {
            Some(None) => (name, Before::Missing),
            text => {
                (name.clone(), Before::Present(text.flatten().and_then(|text| top_level_hash(&name, &text))))
            }
        };
        Self {
            since_revision: changes.map(before).collect(),
            impact,
            loaded,
            imports: OnceCell::new(),
            reaches: RefCell::default(),
        }
    }

    fn imports(&self) -> &Imports {
        self.imports.get_or_init(|| Imports::read(&self.impact.tree, &self.impact.files))
    }

    fn reach_of(&self, name: &str, before: &Before) -> Reach {
        let Impact { tree, records, files, .. } = self.impact;
        let wide = |cause: &str| Reach::Everything(format!("{} {cause}", tree.shown(name)));
        let number = records.number_of(name).filter(|_| self.loaded.contains(name));
        let (number, former) = match (before, number) {
            _ if !files.contains_key(name) => return wide("is gone"),
            (Before::Missing, _) => return wide("is new"),
            (_, None) => return wide("changed, and no test's page has loaded it"),
            (Before::Present(former), Some(number)) => (number, former),
        };
        match tree.text(name).and_then(|text| top_level_hash(name, &text)) {
            None => return wide("changed, and does not parse as a module"),
            now if now != *former => return wide("changed at its top level"),
            _ => {}
        }
        match self.imports().unseen_importer(name, |file| self.loaded.contains(file)) {
            Some(importer) => {
                wide(&format!("changed, and {} uses it outside any recorded page", tree.shown(importer)))
            }
            None => Reach::Users {
                number,
                importers: self
                    .imports()
                    .static_importers(name)
                    .into_iter()
                    .filter_map(|file| records.number_of(file))
                    .collect(),
            },
        }
    }

    fn changes_since(&self, record: &TestRecord) -> Option<Vec<(String, Before)>> {
        let Impact { records, files, .. } = self.impact;
        let then = records.trees.get(&record.tree)?;
        let names = files.keys().chain(then.keys().filter(|name| !files.contains_key(*name)));
        let before = |name: &String| {
            let top_level = |hash| records.sources.get(hash).and_then(|source| source.top_level.clone());
            (name.clone(), then.get(name).map_or(Before::Missing, |hash| Before::Present(top_level(hash))))
        };
        Some(
            names
                .filter(|name| files.get(*name) != then.get(*name))
                .map(before)
                .chain(self.since_revision.clone())
                .collect(),
        )
    }

    pub fn verdict(&self, test: &Test) -> Verdict {
        let (impact, runs) = (self.impact, |reason: &str| Verdict::Runs(reason.to_owned()));
        if let Some(reason) = why_unrecordable(test) {
            return runs(reason);
        }
        let record = impact.records.tests.get(&test.name);
        let Some((record, changes)) = record.and_then(|record| Some((record, self.changes_since(record)?)))
        else {
            return runs("it has no record");
        };
        match &record.doubt {
            Some(doubt) => return runs(doubt),
            None if record.setting != impact.setting => {
                return runs("the config, a variable or an option changed");
            }
            None if record
                .services_started_ms
                .is_some_and(|time| Some(time) != impact.services_started_ms) =>
            {
                return runs("it passed with services that may have run older code");
            }
            None => {}
        }
        let mut loads_them = false;
        for change in &changes {
            let reach = self
                .reaches
                .borrow_mut()
                .entry(change.clone())
                .or_insert_with(|| self.reach_of(&change.0, &change.1).into())
                .clone();
            let how = match &*reach {
                Reach::Everything(reason) => return runs(reason),
                Reach::Users { number, .. } if record.executed.contains(number) => "it executed",
                Reach::Users { number, .. }
                    if record.loaded.contains(number) && self.imports().renders_on_server =>
                {
                    "it loaded"
                }
                Reach::Users { number, importers }
                    if !record.loaded.contains(number)
                        && importers.iter().any(|one| record.loaded.contains(one)) =>
                {
                    "its page imports"
                }
                Reach::Users { number, .. } => {
                    loads_them |= record.loaded.contains(number);
                    continue;
                }
            };
            return runs(&format!("{how} {}", impact.tree.shown(&change.0)));
        }
        Verdict::Unaffected { changed: changes.into_iter().map(|(name, _)| name).collect(), loads_them }
    }
}
