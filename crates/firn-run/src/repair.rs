//! Finding the locator that makes a test pass again, by replaying the test with each candidate. Nothing is written here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firn_core::detail::{LINES, NEAREST, NEAREST_FOR};
use firn_core::text::{decode_lossy, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::files;
use serde::Serialize;
use serde_json::{Value, json};

use crate::config::{ConfigPath, LARGEST_FILE, one_line, with_object};
use crate::plan::{Purpose, Step, Test};
use crate::report::{Location, Status, TestResult};
use crate::{Choices, Plan, Project, Report, RunHost, Selection};

const MOST_REPLAYS: usize = 40;

#[derive(Clone, Serialize)]
pub struct Replacement {
    /// Such as `step 2 (click text=Save)`.
    pub step: String,
    pub location: Location,
    pub from: Value,
    pub to: Value,
}

#[derive(Clone, Default)]
pub struct Repair {
    /// Empty if the test passes as it is.
    pub replacements: Vec<Replacement>,
    /// The other tests that use a changed step.
    pub shared_with: Vec<String>,
    changed_steps: Vec<ConfigPath>,
    /// The step that is left out, to see whether the test needs it at all.
    left_out: Option<String>,
    /// Each edited file as it was read, and as it is to be.
    files: BTreeMap<PathBuf, (Vec<u8>, Vec<u8>)>,
}

impl std::fmt::Display for Replacement {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", self.step, one_line(&self.to))
    }
}

fn changed_meanwhile(path: &Path) -> Error {
    Error::new(
        Code::FileUnusable,
        format!("{} has changed during the repair", path.display()),
        "run it again",
    )
}

impl Repair {
    fn summary(&self) -> String {
        Vec::from_iter(self.replacements.iter().map(ToString::to_string)).join("; ")
    }

    /// A unified diff, with the files named from `folder`.
    pub fn diff(&self, folder: &Path) -> String {
        let of_file = |(path, (before, after)): (&PathBuf, &(Vec<u8>, Vec<u8>))| {
            let (name, before, after) =
                (files::shown_from(folder, path), decode_lossy(before), decode_lossy(after));
            similar::udiff::unified_diff(similar::Algorithm::Myers, &before, &after, 1, Some((&name, &name)))
        };
        self.files.iter().map(of_file).collect()
    }

    pub fn write(&self) -> Result<()> {
        for (path, (before, _)) in &self.files {
            if files::read_bounded(path, LARGEST_FILE)? != *before {
                return Err(changed_meanwhile(path));
            }
        }
        self.files.iter().try_for_each(|(path, (_, after))| files::rewrite(path, after))
    }

    fn edited(&self, plan: &Plan, place: &ConfigPath, value: &Value) -> Result<Self> {
        let (source, mut next) = (plan.files.source(place), self.clone());
        let (before, current) = match next.files.remove(&source.path) {
            Some(edited) => edited,
            None => files::read_bounded(&source.path, LARGEST_FILE).map(|bytes| (bytes.clone(), bytes))?,
        };
        if !source.is_read_from(&current) {
            return Err(changed_meanwhile(&source.path));
        }
        let after = with_object(&current, place, value)
            .ok_or_else(|| source.error(place, "this cannot be rewritten", "edit it yourself"))?;
        next.files.insert(source.path.clone(), (before, after));
        Ok(next)
    }

    fn without(&self, plan: &Plan, lost: &LostLocator) -> Result<Self> {
        let nothing = json!({"action": "assert", "locator": {"css": "html"}, "count": 1});
        Ok(Self { left_out: Some(lost.step.clone()), ..self.edited(plan, &lost.step_place, &nothing)? })
    }

    fn with(&self, plan: &Plan, lost: &LostLocator, to: &Value) -> Result<Self> {
        let mut next = self.edited(plan, &lost.place, to)?;
        next.changed_steps.push(lost.step_place.clone());
        let location = plan.files.locate(&lost.place);
        next.replacements.push(Replacement {
            step: lost.step.clone(),
            location,
            from: lost.written.clone(),
            to: to.clone(),
        });
        Ok(next)
    }
}

/// The locator of an action at which a test has stopped.
struct LostLocator {
    step: String,
    step_place: ConfigPath,
    place: ConfigPath,
    written: Value,
    candidates: Vec<Value>,
}

fn refusal(cause: &str, failure: &Error, hint: &str) -> Error {
    Error::new(Code::TestFailed, format!("nothing was repaired, as {cause}: {}", failure.message), hint)
}

fn lost_locator(plan: &Plan, result: &TestResult, failure: &Error) -> Result<LostLocator> {
    let refuse = |cause, hint| Err(refusal(cause, failure, hint));
    let attempt = result.deciding_attempt().cloned().unwrap_or_default();
    if attempt.outside.is_some() || attempt.blocked_write {
        return refuse("the test may write beyond this machine", "edit its locator yourself");
    }
    if !attempt.server_side().is_empty() {
        return Err(
            refusal("the app has an error", failure, "mend that first").with(LINES, attempt.server_side())
        );
    }
    let failed_at =
        attempt.steps.iter().find(|step| step.status == Status::Failed).and_then(|step| step.place.as_ref());
    let steps =
        plan.tests.iter().find(|test| test.name == result.name).map_or(&[][..], |test| &test.procedure.steps);
    let mut rest = steps.iter().skip_while(|step| failed_at.is_none() || step.place.as_ref() != failed_at);
    let step = match rest.next() {
        Some(step)
            if step.purpose == Purpose::Acts
                && matches!(failure.code, Code::ElementNotFound | Code::AmbiguousRef) =>
        {
            step
        }
        Some(step) if matches!(step.purpose, Purpose::Asserts | Purpose::Audits) => {
            return refuse(
                "an assertion fails, and those are never changed",
                "mend the app, or edit the assertion yourself",
            );
        }
        _ => return refuse("no action's locator is at fault", "see why with firn run"),
    };
    let Some((candidates, property)) = failure.detail(NEAREST).zip(failure.detail(NEAREST_FOR)) else {
        return refuse(
            "nothing on the page is like the lost element",
            "look at the page with firn run --keep-open",
        );
    };
    let place = step.source.at(property);
    let written = plan
        .files
        .json(&place)
        .cloned()
        .ok_or_else(|| refusal("the locator is not written as a step's", failure, "edit it yourself"))?;
    let can_fail = |step: &Step| !matches!(step.purpose, Purpose::Acts | Purpose::Navigates);
    if written.to_string().contains("${{") {
        return refuse("the locator names a value, which a replacement would lose", "edit it yourself");
    } else if !rest.any(can_fail) {
        return refuse(
            "no assertion follows that could tell a wrong element from the right one",
            "add one, and repair again",
        );
    }
    Ok(LostLocator { step: step.title(), step_place: step.source.clone(), place, written, candidates })
}

struct Search<'a> {
    project: &'a Project,
    choices: &'a Choices,
    run_host: &'a dyn RunHost,
    on_try: &'a dyn Fn(&Replacement),
    replays: usize,
    /// Each candidate that led nowhere, and how the test then failed.
    dead_ends: Vec<String>,
}

impl Search<'_> {
    fn plan(&self, repair: &Repair, choices: &Choices) -> Result<Plan> {
        let edits = repair.files.iter().map(|(path, (_, after))| (path.clone(), after.clone())).collect();
        Plan::load(&Project { edits, ..self.project.clone() }, choices, self.run_host)
    }

    fn replay(&self, plan: &Plan) -> Result<Report> {
        let report = crate::run(plan, self.run_host, &|_, _| {})?;
        report.error.clone().map_or(Ok(report), Err)
    }

    /// Those of the tests that have this status with the repair. None is replayed if one may write outside.
    fn with_status(&self, status: Status, names: Vec<String>, repair: &Repair) -> Result<Vec<String>> {
        if names.is_empty() {
            return Ok(names);
        }
        let choices = Choices { selection: Selection::of(names), max_failures: None, ..self.choices.clone() };
        let plan = self.plan(repair, &choices)?;
        let results = if plan.writes.is_empty() { self.replay(&plan)?.tests } else { Vec::new() };
        Ok(results.into_iter().filter(|test| test.status == status).map(|test| test.name).collect())
    }

    /// Names the other tests that use a changed step, and refuses a repair that breaks one of them.
    fn spare_the_others(&self, mut repair: Repair) -> Result<Repair> {
        let examine = |choices: &Choices| Plan::examine(self.project, choices, self.run_host);
        let (own, all) =
            (examine(self.choices)?, Choices { selection: Selection::default(), ..self.choices.clone() });
        let is_other_user = |test: &Test| {
            own.tests.iter().all(|one| one.name != test.name)
                && test.procedure.all_steps().any(|step| repair.changed_steps.contains(&step.source))
        };
        repair.shared_with = examine(&all)?
            .tests
            .iter()
            .filter(|test| is_other_user(test))
            .map(|test| test.name.clone())
            .collect();
        let failing = self.with_status(Status::Failed, repair.shared_with.clone(), &repair)?;
        match self.with_status(Status::Passed, failing, &Repair::default())?.first() {
            None => Ok(repair),
            Some(broken) => Err(Error::new(
                Code::TestFailed,
                format!(
                    "nothing was repaired, as {} has the same step, and passes only without this change",
                    quote_short(broken)
                ),
                "give the tests steps of their own, or a locator that fits both",
            )
            .with(LINES, vec![repair.summary()])),
        }
    }

    /// Every way on from this repair with which the test passes.
    fn solutions(&mut self, repair: Repair) -> Result<Vec<Repair>> {
        self.replays += 1;
        if self.replays > MOST_REPLAYS {
            return Err(Error::new(
                Code::TestFailed,
                format!("nothing was repaired in {MOST_REPLAYS} replays"),
                "record the test anew with firn keep",
            ));
        }
        let plan = self.plan(&repair, self.choices)?;
        if let Some(write) = plan.writes.first() {
            return Err(Error::new(
                Code::ConfirmationRequired,
                format!("nothing was tried, as {write}"),
                "edit its locator yourself",
            ));
        }
        let tried = repair.replacements.last().filter(|_| repair.left_out.is_none());
        tried.into_iter().for_each(self.on_try);
        let report = self.replay(&plan)?;
        let Some(result) = report.tests.iter().find(|test| test.status != Status::Passed) else {
            let Some(step) = repair.left_out else { return Ok(vec![repair]) };
            return Err(Error::new(
                Code::TestFailed,
                format!(
                    "nothing was repaired, as the test also passes without {step}, and so proves no element right"
                ),
                "assert what that step brings about, or remove it",
            ));
        };
        let failure = result
            .error
            .clone()
            .unwrap_or_else(|| Error::new(Code::TestFailed, format!("it {}", result.status), ""));
        let is_new = |lost: &LostLocator| {
            repair
                .replacements
                .iter()
                .all(|done| done.to != lost.written || done.location != plan.files.locate(&lost.place))
        };
        let lost = match lost_locator(&plan, result, &failure) {
            Ok(lost) if is_new(&lost) => lost,
            Err(refusal) if repair.files.is_empty() => return Err(refusal),
            _ => {
                self.dead_ends
                    .extend(tried.map(|tried| format!("with {}, {}", one_line(&tried.to), failure.message)));
                return Ok(Vec::new());
            }
        };
        // The same locator in a later step has lost the same element.
        let earlier = repair
            .replacements
            .iter()
            .find(|done| done.from == lost.written && lost.candidates.contains(&done.to));
        // This comes first, since a candidate's effect on the server may outlast its replay.
        if earlier.is_none() && repair.left_out.is_none() {
            self.solutions(repair.without(&plan, &lost)?)?;
        }
        let mut found = Vec::new();
        for candidate in earlier.map_or(lost.candidates.clone(), |done| vec![done.to.clone()]) {
            found.extend(self.solutions(repair.with(&plan, &lost, &candidate)?)?);
        }
        Ok(found)
    }
}

/// The one repair with which the chosen test passes. `on_try` is called before each replay.
pub fn search(
    project: &Project,
    choices: &Choices,
    run_host: &dyn RunHost,
    on_try: &dyn Fn(&Replacement),
) -> Result<Repair> {
    let mut search = Search { project, choices, run_host, on_try, replays: 0, dead_ends: Vec::new() };
    let mut found = search.solutions(Repair::default())?;
    let name = quote_short(&choices.selection.names.join(", "));
    match found.len() {
        1 => search.spare_the_others(found.remove(0)),
        0 => Err(Error::new(
            Code::TestFailed,
            format!("nothing was repaired, as {name} fails with each candidate"),
            "the app may be broken; look at it with firn run --keep-open",
        )
        .with(LINES, search.dead_ends)),
        _ => Err(Error::new(
            Code::TestFailed,
            format!(
                "nothing was repaired, as {name} passes with each of these, and so cannot tell which is meant"
            ),
            "write the right one into the config, and add an assertion that tells them apart",
        )
        .with(LINES, Vec::from_iter(found.iter().map(Repair::summary)))),
    }
}
