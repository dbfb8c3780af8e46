//! Whether a test has failed at a locator that may be repaired.

use firn_core::detail::{LINES, NEAREST, NEAREST_FOR};
use firn_core::{Code, Error, Result};
use serde_json::Value;

use crate::Plan;
use crate::config::ConfigPath;
use crate::plan::{Purpose, Step};
use crate::report::{Status, TestResult};

/// The locator of an action at which a test has stopped.
pub(super) struct LostLocator {
    pub step: String,
    pub step_place: ConfigPath,
    pub place: ConfigPath,
    pub written: Value,
    pub candidates: Vec<Value>,
}

fn refusal(cause: &str, failure: &Error, hint: &str) -> Error {
    Error::new(Code::TestFailed, format!("nothing was repaired, as {cause}: {}", failure.message), hint)
}

pub(super) fn lost_locator(plan: &Plan, result: &TestResult, failure: &Error) -> Result<LostLocator> {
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
