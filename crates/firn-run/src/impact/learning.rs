//! What a run's pages have loaded and executed, as the project's files, and the records that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use firn_core::text::{hash, hash_without_imports, quote_short, source_hash};
use firn_core::{Result, locked};
use firn_protocol::lease::Coverage;

use super::Impact;
use super::lines_not_run::lines_not_run;
use super::records::{DID_NOT_PASS, Records, SideEffects, SourceRecord, TestRecord};
use super::selection::why_unrecordable;
use super::top_level::top_level_hash;
use super::work_tree::base_name;
use crate::plan::{State, Test};
use crate::report::{LinesNotRun, Status};
use crate::{Plan, Report};

/// With these in its query, Vite serves a file as a text, an address or a worker.
const INDIRECT_USES: [&str; 5] = ["raw", "url", "inline", "worker", "sharedworker"];

#[derive(Clone, Default)]
struct Footprint {
    /// Each file, and whether it was executed.
    files: BTreeMap<String, bool>,
    /// The files that a source was named like, while its text was another.
    mismatched: BTreeSet<String>,
    gap: Option<String>,
    packages: BTreeSet<String>,
    styles: BTreeSet<String>,
    writes: BTreeSet<String>,
}

impl Footprint {
    fn add(&mut self, other: &Self) {
        other
            .files
            .iter()
            .for_each(|(name, is_executed)| *self.files.entry(name.clone()).or_default() |= is_executed);
        self.mismatched.extend(other.mismatched.iter().cloned());
        self.gap = self.gap.take().or(other.gap.clone());
        self.packages.extend(other.packages.iter().cloned());
        self.styles.extend(other.styles.iter().cloned());
        self.writes.extend(other.writes.iter().cloned());
    }

    fn side_effects(&self) -> SideEffects {
        let digest = |parts: &dyn std::fmt::Debug| hash(format!("{parts:?}").as_bytes());
        SideEffects {
            modules: digest(&(self.files.keys(), &self.mismatched, &self.packages)),
            styles: digest(&self.styles),
            writes: digest(&self.writes),
        }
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
        let Coverage { sources, gap, packages, styles, writes } = coverage;
        let (mut seen, mut footprint) =
            (locked(&self.0), Footprint { gap, packages, styles, writes, ..Footprint::default() });
        for source in sources {
            let alike = impact.files.iter().filter(|(_, hash)| **hash == source.hash).map(|(name, _)| name);
            let named = best_named(&source.name, impact.files.keys());
            let is_indirect = source.name.split(['?', '&']).skip(1).any(|part| INDIRECT_USES.contains(&part));
            if let Some(file) = named.filter(|_| is_indirect) {
                footprint.files.insert(file.clone(), true);
                seen.lines.entry(file.clone()).or_default();
                continue;
            }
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

    /// Why a test in reserve for these files must run: no passing test has loaded one of them in this run.
    pub fn lack_of_proof(
        &self,
        impact: &Impact,
        files: &BTreeSet<String>,
        report: &Report,
    ) -> Option<String> {
        let file = Self::first_unproven(&locked(&self.0), files, report)?;
        Some(format!("no passing test had loaded the changed {}", impact.tree.shown(file)))
    }

    /// Why no test can be skipped: one has passed with other side effects than before.
    pub fn new_side_effect(&self, impact: &Impact, report: &Report) -> Option<String> {
        let seen = locked(&self.0);
        report.tests.iter().filter(|test| test.status == Status::Passed).find_map(|test| {
            let now = seen.footprints.get(&Some(test.name.clone()))?.side_effects();
            let what = match &impact.records.tests.get(&test.name)?.side_effects {
                None => "had not passed before, and may affect others",
                Some(then) if then.modules != now.modules => "now loads other modules",
                Some(then) if then.styles != now.styles => "now has other style sheets",
                Some(then) if then.writes != now.writes => "now sends other data to the server",
                Some(_) => return None,
            };
            Some(format!("{} {what}", quote_short(&test.name)))
        })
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
        let new_side_effect = self.new_side_effect(impact, report);
        let (seen, mut records) = (locked(&self.0), impact.records.clone());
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
        let tree = enter_tree(impact, &mut records);
        for test in plan.tests.iter().filter(|test| why_unrecordable(test).is_none()) {
            let Some(result) = report.test(&test.name).filter(|result| result.status != Status::Skipped)
            else {
                continue;
            };
            let Footprint { files, mismatched, gap, .. } = Self::footprint_of(&seen, plan, test);
            let stale =
                mismatched.iter().find(|file| known.contains(file.as_str()) && !files.contains_key(*file));
            let doubt = match (gap, stale) {
                _ if result.status != Status::Passed || result.flaky || report.error.is_some() => {
                    Some(DID_NOT_PASS.into())
                }
                (Some(gap), _) => Some(format!("it has no record, as {gap}")),
                (None, stale) => {
                    stale.map(|file| format!("its page was served an outdated {}", impact.tree.shown(file)))
                }
            };
            let mut former = records.tests.remove(&test.name).unwrap_or_default();
            let own =
                seen.footprints.get(&Some(test.name.clone())).filter(|_| result.status == Status::Passed);
            let side_effects = own.map(Footprint::side_effects).or(former.side_effects.take());
            // A test that broke off has not seen all its files, which stay known.
            let former = if doubt.is_some() { former } else { TestRecord::default() };
            let mut record = TestRecord {
                tree: tree.clone(),
                setting: impact.setting.clone(),
                doubt,
                services_started_ms: impact.services_started_ms,
                side_effects,
                ..former
            };
            for (file, is_executed) in files {
                let number = records.enter(&file);
                record.loaded.insert(number);
                record.executed.extend(is_executed.then_some(number));
            }
            records.tests.insert(test.name.clone(), record);
        }
        for record in records.tests.values_mut().filter(|record| record.tree != tree) {
            record.doubt = record.doubt.take().or(new_side_effect.clone());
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

/// Enters the state of the files that the run has tested, and returns its id. A file that was written meanwhile gets a
/// hash that no text has, since the tests may have seen either text.
fn enter_tree(impact: &Impact, records: &mut Records) -> String {
    let (mut files, stamps) = (impact.files.clone(), impact.tree.stamps());
    for (_, file_hash) in files.iter_mut().filter(|(name, _)| stamps.get(*name) != impact.stamps.get(*name)) {
        let source = records.sources.get(file_hash).cloned();
        file_hash.push('~');
        records.sources.extend(source.map(|source| (file_hash.clone(), source)));
    }
    let id = hash(format!("{files:?}").as_bytes());
    records.trees.insert(id.clone(), files);
    id
}
