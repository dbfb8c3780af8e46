//! Finding the locator that makes a test pass again, by replaying the test with each candidate. Nothing is written here.

use firn_core::detail::LINES;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};

use super::lost_locator::{LostLocator, lost_locator};
use super::{Repair, Replacement};
use crate::config::one_line;
use crate::plan::Test;
use crate::report::Status;
use crate::{Choices, Plan, Project, Report, RunHost, Selection};

const MOST_REPLAYS: usize = 40;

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
