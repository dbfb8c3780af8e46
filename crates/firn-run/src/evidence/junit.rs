//! `junit.xml`, in the dialect that CI servers share.

use std::time::Duration;

use firn_core::Error;
use firn_core::text::{inert, inert_line};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::UNLIKE_PRODUCTION;
use crate::Report;
use crate::report::{Attempt, Status, TestResult};

fn description(error: &Error, attempt: Option<&Attempt>) -> String {
    inert(
        &[
            vec![error.to_string()],
            crate::comparison(error),
            attempt.map(Attempt::server_side).unwrap_or_default(),
        ]
        .concat()
        .join("\n"),
    )
    .into_owned()
}

fn problem(kind: NonSuccessKind, error: &Error, attempt: Option<&Attempt>) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_type(error.code.to_string())
        .set_message(inert_line(&error.message))
        .set_description(description(error, attempt));
    status
}

fn test_case(test: &TestResult) -> TestCase {
    let mut status = TestCaseStatus::success();
    match (test.status, &test.error) {
        (Status::Failed, Some(error)) => {
            status = problem(NonSuccessKind::Failure, error, test.deciding_attempt())
        }
        (Status::Passed | Status::PassedWithRelaxedWeb, _) => {
            for (attempt, error) in
                test.attempts.iter().filter_map(|attempt| Some((attempt, attempt.error.as_ref()?)))
            {
                let mut flake = TestRerun::new(NonSuccessKind::Failure);
                flake
                    .set_type(error.code.to_string())
                    .set_message(inert_line(&error.message))
                    .set_description(description(error, Some(attempt)));
                status.add_rerun(flake);
            }
        }
        (other, _) => {
            status = TestCaseStatus::skipped();
            status.set_message(other.to_string());
        }
    }
    let mut said: Vec<_> = test.notes().map(|note| inert_line(note)).collect();
    if test.status == Status::PassedWithRelaxedWeb {
        let blocks = test.attempts.iter().flat_map(|attempt| &attempt.blocks);
        said.push(UNLIKE_PRODUCTION.into());
        said.extend(blocks.map(|block| format!("{} block: {}", block.kind, inert_line(&block.proof))));
    }
    let mut case = TestCase::new(inert_line(&test.name), status);
    case.set_time(Duration::from_millis(test.duration_ms)).system_out =
        (!said.is_empty()).then(|| said.join("\n").into());
    case
}

pub(super) fn xml(report: &Report) -> String {
    let (project, time) = (inert_line(&report.project), Duration::from_millis(report.duration_ms));
    // Otherwise a run whose tests never started would look clean.
    let of_run = report
        .error
        .iter()
        .map(|error| TestCase::new("firn run", problem(NonSuccessKind::Error, error, report.cause())));
    let mut suite = TestSuite::new(&project);
    for mut case in report.tests.iter().map(test_case).chain(of_run) {
        case.set_classname(&project);
        suite.add_test_case(case);
    }
    suite.set_time(time).timestamp = report.started_at.parse().ok();
    let mut junit = quick_junit::Report::new(&project);
    junit.set_time(time).add_test_suite(suite);
    // XML forbids these two characters, which quick-junit lets through.
    junit.to_string().unwrap_or_default().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
