//! What a run's pages have loaded and executed, as the project's files, and the records that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use firn_core::text::{hash, hash_without_imports, source_hash};
use firn_core::{Result, locked};
use firn_protocol::lease::Coverage;

use super::Impact;
use super::records::{Records, SourceRecord, TestRecord};
use super::selection::why_unrecordable;
use super::top_level::top_level_hash;
use super::work_tree::base_name;
use crate::plan::{State, Test};
use crate::report::{LinesNotRun, Status};
use crate::{Plan, Report};

/// A changed file of these kinds is front-end code even if no page has loaded it.
const COMPONENT_FILES: [&str; 4] = [".jsx", ".tsx", ".vue", ".svelte"];

#[derive(Clone, Default)]
struct Footprint {
    /// Each file, and whether it was executed.
    files: BTreeMap<String, bool>,
    /// The files that a source was named like, while its text was another.
    mismatched: BTreeSet<String>,
    gap: Option<String>,
}

impl Footprint {
    fn add(&mut self, other: &Self) {
        other
            .files
            .iter()
            .for_each(|(name, is_executed)| *self.files.entry(name.clone()).or_default() |= is_executed);
        self.mismatched.extend(other.mismatched.iter().cloned());
        self.gap = self.gap.take().or(other.gap.clone());
    }
}

#[derive(Default)]
struct Seen {
    /// By test. Logins and the run's set-up are under `None`, and count for every test.
    footprints: BTreeMap<Option<String>, Footprint>,
    lines: BTreeMap<String, BTreeMap<u32, bool>>,
}

#[derive(Default)]
pub(crate) struct Learning(Mutex<Seen>);

/// Of the files, the one whose path ends most like the source's name. `None` if two are as good.
fn best_named<'a>(source: &str, files: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let path = percent_encoding::percent_decode_str(source.split('?').next()?).decode_utf8_lossy();
    let likeness = |file: &String| {
        file.rsplit('/').zip(path.rsplit(['/', '\\'])).take_while(|(one, other)| one == other).count()
    };
    let mut ranked = Vec::from_iter(
        files.filter(|file| path.ends_with(base_name(file))).map(|file| (likeness(file), file)),
    );
    ranked.sort();
    ranked.pop().filter(|(best, _)| *best > ranked.last().map_or(0, |(next, _)| *next)).map(|(_, file)| file)
}

impl Learning {
    /// A source counts as a file only if it has that file's text, so a stale build teaches nothing wrong.
    pub fn add(&self, impact: &Impact, test: Option<&Test>, coverage: Coverage) {
        let (mut seen, mut footprint) =
            (locked(&self.0), Footprint { gap: coverage.gap, ..Footprint::default() });
        for source in coverage.sources {
            let alike = impact.files.iter().filter(|(_, hash)| **hash == source.hash).map(|(name, _)| name);
            let named = best_named(&source.name, impact.files.keys());
            let is_rewritten = |file: &&String| {
                let text = impact.tree.text(file).filter(|text| source_hash(text) == impact.files[*file]);
                text.is_some_and(|text| hash_without_imports(&text) == source.hash_without_imports)
            };
            let Some(file) = best_named(&source.name, alike).or_else(|| named.filter(is_rewritten)) else {
                footprint.mismatched.extend(named.cloned());
                continue;
            };
            *footprint.files.entry(file.clone()).or_default() |= source.is_executed;
            let lines = seen.lines.entry(file.clone()).or_default();
            source.lines.into_iter().for_each(|(line, has_run)| *lines.entry(line).or_default() |= has_run);
        }
        seen.footprints.entry(test.map(|test| test.name.clone())).or_default().add(&footprint);
    }

    /// One of the files that no passing test has loaded in this run.
    pub fn unproven<'a>(&self, files: &'a BTreeSet<String>, report: &Report) -> Option<&'a String> {
        Self::first_unproven(&locked(&self.0), files, report)
    }

    fn first_unproven<'a>(seen: &Seen, files: &'a BTreeSet<String>, report: &Report) -> Option<&'a String> {
        let passed = report.tests.iter().filter(|test| test.status == Status::Passed);
        let footprints =
            Vec::from_iter(passed.filter_map(|test| seen.footprints.get(&Some(test.name.clone()))));
        files.iter().find(|file| !footprints.iter().any(|footprint| footprint.files.contains_key(*file)))
    }

    /// A test's own footprint with those of all that prepared its state.
    fn footprint_of(seen: &Seen, plan: &Plan, test: &Test) -> Footprint {
        let is_shared = |test: &Test| test.procedure.state == Some(State::Shared);
        let kin = plan
            .tests
            .iter()
            .filter(|other| other.name == test.name || (is_shared(test) && is_shared(other)));
        let mut whole = Footprint::default();
        let owners = kin.map(|test| Some(test.name.clone())).chain([None]);
        owners.filter_map(|owner| seen.footprints.get(&owner)).for_each(|part| whole.add(part));
        whole
    }

    /// Writes the records, and returns the changed lines that no test has run.
    pub fn conclude(&self, impact: &Impact, plan: &Plan, report: &Report) -> Result<Vec<LinesNotRun>> {
        let (seen, mut records) = (locked(&self.0), impact.records.clone());
        let tree = hash(format!("{:?}", impact.files).as_bytes());
        records.trees.insert(tree.clone(), impact.files.clone());
        for (file, lines) in &seen.lines {
            let source = records.sources.entry(impact.files[file].clone()).or_insert_with(|| {
                let text = impact.tree.text(file).filter(|text| source_hash(text) == impact.files[file]);
                SourceRecord {
                    top_level: text.and_then(|text| top_level_hash(file, &text)),
                    lines: BTreeMap::new(),
                }
            });
            lines.iter().for_each(|(line, has_run)| *source.lines.entry(*line).or_default() |= has_run);
        }
        let mut known = impact.records.loaded();
        known.extend(seen.lines.keys().map(String::as_str));
        let services_started_ms = impact.services_started_ms.filter(|time| {
            impact.tree.written_after(*time as f64).iter().any(|file| !known.contains(file.as_str()))
        });
        for test in plan.tests.iter().filter(|test| why_unrecordable(test).is_none()) {
            let Some(result) = report.test(&test.name).filter(|result| result.status != Status::Skipped)
            else {
                continue;
            };
            let Footprint { files, mismatched, gap } = Self::footprint_of(&seen, plan, test);
            let stale =
                mismatched.iter().find(|file| known.contains(file.as_str()) && !files.contains_key(*file));
            let doubt = match (gap, stale) {
                _ if result.status != Status::Passed || result.flaky || report.error.is_some() => {
                    Some("it did not pass last time".into())
                }
                (Some(gap), _) => Some(format!("it has no record, as {gap}")),
                (None, stale) => {
                    stale.map(|file| format!("its page had another text of {}", impact.tree.shown(file)))
                }
            };
            // A test that broke off has not seen all its files, which stay known.
            let former = records.tests.remove(&test.name).filter(|_| doubt.is_some()).unwrap_or_default();
            let mut record = TestRecord {
                tree: tree.clone(),
                setting: impact.setting.clone(),
                doubt,
                services_started_ms,
                ..former
            };
            for (file, is_executed) in files {
                let number = records.enter(&file);
                record.loaded.insert(number);
                record.executed.extend(is_executed.then_some(number));
            }
            records.tests.insert(test.name.clone(), record);
        }
        for (name, changed) in impact.unaffected.iter().filter(|(name, _)| report.test(name).is_none()) {
            let is_sound = Self::first_unproven(&seen, changed, report).is_none() && report.error.is_none();
            records
                .tests
                .get_mut(name)
                .filter(|_| is_sound)
                .into_iter()
                .for_each(|record| record.tree.clone_from(&tree));
        }
        records.tests.retain(|name, _| impact.all_tests.contains(name));
        records.write(&plan.project).map(|()| lines_not_run(impact, &records))
    }
}

/// Changed means since the revision, or else since the last commit.
fn lines_not_run(impact: &Impact, records: &Records) -> Vec<LinesNotRun> {
    let (tree, loaded) = (&impact.tree, records.loaded());
    let Some(commit) = impact.revision.clone().or_else(|| tree.commit("HEAD").ok()) else {
        return Vec::new();
    };
    let in_file = |file: String| {
        let Some(source) = records.sources.get(impact.files.get(&file)?) else {
            let is_component = COMPONENT_FILES.iter().any(|ending| file.ends_with(ending))
                && !super::imports::is_test_code(&file);
            return (is_component && !loaded.contains(file.as_str()))
                .then(|| LinesNotRun { file: tree.shown(&file), lines: Vec::new() });
        };
        let (before, now) = (tree.text_at(&commit, &file).unwrap_or_default(), tree.text(&file)?);
        let (before, now) = (Vec::from_iter(before.lines()), Vec::from_iter(now.lines()));
        let hunks = similar::capture_diff_slices(similar::Algorithm::Patience, &before, &now);
        let changed = hunks
            .iter()
            .filter(|hunk| hunk.tag() != similar::DiffTag::Equal)
            .flat_map(|hunk| hunk.new_range());
        let with_code =
            changed.filter(|index| now[*index].contains(char::is_alphanumeric)).map(|index| index as u32 + 1);
        let lines = Vec::from_iter(with_code.filter(|line| source.lines.get(line) == Some(&false)));
        (!lines.is_empty()).then(|| LinesNotRun { file: tree.shown(&file), lines })
    };
    tree.changed_since(&commit).into_iter().filter_map(in_file).collect()
}
