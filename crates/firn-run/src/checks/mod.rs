//! The kinds of test.

mod page;

use std::time::{Duration, Instant};

use firn_core::duration::Span;
use firn_core::{Code, Error, Result, redact};
use serde_json::json;
use url::Url;

use crate::events::{Status, TestResult};
use crate::logged::Logged;
use crate::plan::{Check, Program, Test};
use crate::runner::Run;
use crate::{evidence, http};

const POLL: Duration = Duration::from_millis(5);

pub(crate) fn not_started(test: &Test) -> TestResult {
    let kind = match test.check {
        Check::Command { .. } => "command",
        Check::Api { .. } => "api",
        Check::Page { .. } => "page",
    };
    TestResult { name: test.name.clone(), kind, ..TestResult::default() }
}

pub(crate) fn run(run: &Run, index: usize, test: &Test) -> TestResult {
    let (started, mut result) = (Instant::now(), not_started(test));
    let outcome = match &test.check {
        Check::Command { program, timeout } => {
            let log = result.log.insert(evidence::file_name("logs/tests", index, &test.name, "log"));
            command(run, program, *timeout, log)
        }
        Check::Api { url, status, timeout } => api(url, *status, *timeout),
        Check::Page { steps, fresh_context, .. } => page::run(run, index, steps, *fresh_context, &mut result),
    };
    result.duration_ms = started.elapsed().as_millis() as u64;
    result.status = match &outcome {
        Ok(()) => Status::Passed,
        Err(error) if error.code == Code::Cancelled => Status::Cancelled,
        Err(_) => Status::Failed,
    };
    TestResult { error: outcome.err(), ..result }
}

fn command(run: &Run, program: &Program, timeout: Duration, log: &str) -> Result<()> {
    let process = Logged::start(program, &run.plan.root, evidence::create(run.folder, log)?)?;
    let deadline = Instant::now() + timeout;
    while process.status().is_none() && Instant::now() < deadline && !run.is_interrupted() {
        std::thread::sleep(POLL);
    }
    let (status, said) = (process.status(), process.stop());
    let cause = match status {
        Some(status) if status.success() => return Ok(()),
        Some(status) => format!("the command ended with {status}"),
        None if run.is_interrupted() => return Err(Error::cancelled()),
        None => format!("the command did not end in {}", Span(timeout)),
    };
    Err(Error::new(
        Code::TestFailed,
        format!("{cause}{said}"),
        format!("read {}", run.folder.join(log).display()),
    ))
}

fn api(url: &Url, expected: Option<u16>, timeout: Duration) -> Result<()> {
    let (shown, hint) = (redact::text(url.as_str()), "check the URL, and the service's log");
    let actual = http::status_of(url, timeout)
        .map_err(|cause| Error::new(Code::TestFailed, format!("{shown} did not answer: {cause}"), hint))?;
    if expected.map_or((200..300).contains(&actual), |expected| expected == actual) {
        return Ok(());
    }
    let expected = expected.map_or("2xx".to_owned(), |status| status.to_string());
    let error = Error::new(
        Code::AssertionFailed,
        format!("expected status {expected} from {shown}, found {actual}"),
        hint,
    );
    Err(error.with_details(json!({"expected": expected, "actual": actual.to_string()})))
}
