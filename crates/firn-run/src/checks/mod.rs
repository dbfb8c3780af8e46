//! A test's attempts: the first, its retries, and one in a new browser.

mod api;
mod command;
mod operations;
mod page;

use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::detail::{ACTUAL, EXPECTED};
use firn_core::{Category, Code, Error, Result};
use serde_json::Value;

use crate::browsers::{BrowserCheckout, RunBrowser};
use crate::events::Event;
use crate::evidence;
use crate::plan::{Check, State, Step, Test};
use crate::report::{Attempt, AttemptFile, AuthResult, FileRole, Reason, Status};
use crate::runner::Run;

const LOGIN_TIMEOUT: Duration = Duration::from_secs(600);

/// One attempt while it is under way.
struct RunningAttempt<'a> {
    run: &'a Run<'a>,
    name: &'a str,
    /// The prefix of the attempt's file names.
    stem: String,
    started: Instant,
    timeout: Duration,
    attempt: Attempt,
    /// A note that the attempt may have failed because the profile's storage was not copied.
    withheld: Option<String>,
}

impl<'a> RunningAttempt<'a> {
    fn new(run: &'a Run<'a>, name: &'a str, stem: String, timeout: Duration, reason: Reason) -> Self {
        Self {
            run,
            name,
            stem,
            started: Instant::now(),
            timeout,
            attempt: Attempt { reason, ..Attempt::default() },
            withheld: None,
        }
    }

    fn time_left(&self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    fn log_name(&self) -> String {
        format!("logs/tests/{}.log", self.stem)
    }

    fn attach(&mut self, role: FileRole, path: String) {
        self.attempt.files.push(AttemptFile { role, path });
    }

    /// Adds a file that the daemon wrote to the evidence, if the file exists.
    fn seal(&mut self, role: FileRole, path: String) {
        if self.run.evidence.seal(&path) {
            self.attach(role, path);
        }
    }

    fn keep(&mut self, role: FileRole, path: String, content: &str) -> Result<()> {
        self.run.evidence.keep(&path, content.as_bytes()).map(|()| self.attach(role, path))
    }

    fn end(self, outcome: Result<()>) -> Attempt {
        Attempt {
            status: Status::of(&outcome),
            duration_ms: self.started.elapsed().as_millis() as u64,
            error: outcome.err(),
            ..self.attempt
        }
    }
}

fn attempt(
    run: &Run,
    session: Option<&Arc<RunBrowser>>,
    index: usize,
    test: &Test,
    reason: Reason,
) -> Attempt {
    let number =
        run.evidence.look(|report| report.test(&test.name).map_or(0, |test| test.attempts.len())) + 1;
    let stem = evidence::stem(index + 1, &test.name)
        + &if number > 1 { format!(".{number}") } else { String::new() };
    run.emit(Event::TestStarted { test: test.name.clone() });
    let mut running = RunningAttempt::new(run, &test.name, stem, test.timeout, reason);
    running.attempt.outside = test.writes_outside.then(|| "it makes an external write".to_owned());
    running.attempt.declared_write = test.writes_outside;
    let outcome = match (&test.check, session) {
        (Check::Command(program), _) => command::run(&mut running, program),
        (Check::Api(exchange), _) => api::run(&mut running, session.map(Arc::as_ref), exchange),
        (Check::Steps { steps, state }, Some(session)) => {
            let retention = page::Retention {
                tabs: reason != Reason::RelaxedWeb,
                trace: run.plan.trace,
                screenshot: run.plan.screenshots,
            };
            page::run(&mut running, session, (Some(test), *state), steps, retention)
        }
        (Check::Steps { .. }, None) => Err(Error::internal("a page test has no browser")),
    };
    let mut attempt = running.end(outcome);
    let would_repeat =
        test.retries > 0 || (run.plan.retry_relaxed_web && !attempt.blocks.is_empty()) || is_lost(&attempt);
    let why = attempt.outside.as_ref().filter(|_| attempt.status == Status::Failed && would_repeat);
    attempt.notes.extend(why.map(|why| format!("it is not tried again, since {why}")));
    run.emit(Event::AttemptFinished { test: test.name.clone(), attempt: attempt.clone() });
    attempt
}

fn is_lost(attempt: &Attempt) -> bool {
    attempt.error.as_ref().is_some_and(|error| error.code == Code::BrowserLost)
}

/// The browser, logged in if the test needs that.
fn session_for<'a>(run: &'a Run, test: &Test) -> Result<BrowserCheckout<'a>> {
    loop {
        let checkout = run.browsers.check_out(run)?;
        let session = &checkout.session;
        // An API test needs only cookies, which either kind of login leaves in the profile.
        let of_others = if run.plan.has_tests_in(State::Clean) { State::Clean } else { State::Shared };
        match session.require_login(run, test.state().unwrap_or(of_others)) {
            Err(error) => {
                // Do not restart the login once `recover` has run, since it may be half done.
                let has_recovered = run.evidence.look(|report| report.auth.len() > 1);
                if error.code != Code::BrowserLost
                    || has_recovered
                    || !run.browsers.renew(run, session, &error)
                {
                    return Err(error);
                }
            }
            Ok(()) => return Ok(checkout),
        }
    }
}

/// Runs a test with its retries. If no browser can be had, the test stays skipped and the run reports why.
pub(crate) fn run(run: &Run, index: usize, test: &Test) {
    let (mut reason, mut retries) = (Reason::First, test.retries);
    loop {
        let checkout = match test.needs_browser().then(|| session_for(run, test)).transpose() {
            Ok(checkout) => checkout,
            Err(error) if reason == Reason::First => return run.abort(error),
            Err(_) => break,
        };
        let attempt = attempt(run, checkout.as_ref().map(|checkout| &checkout.session), index, test, reason);
        let Some(error) = attempt.error.as_ref().filter(|_| !run.is_interrupted()) else { break };
        let has_new_browser = is_lost(&attempt)
            && checkout.is_some_and(|lost| run.browsers.renew(run, &lost.session, error))
            && reason != Reason::NewBrowser;
        // These errors, such as a missing setting or file, would recur on a retry.
        let may_pass_later =
            !matches!(error.code.category(), Category::Env | Category::Usage | Category::Policy);
        (reason, retries) = match attempt.outside {
            None if has_new_browser => (Reason::NewBrowser, retries),
            None if retries > 0 && may_pass_later => (Reason::Retry, retries - 1),
            _ => break,
        };
    }
    run.emit(Event::TestFinished { test: test.name.clone() });
}

pub(crate) fn run_relaxed(run: &Run, session: &Arc<RunBrowser>, index: usize, test: &Test) {
    attempt(run, Some(session), index, test, Reason::RelaxedWeb);
    run.emit(Event::TestFinished { test: test.name.clone() });
}

/// Runs an auth scenario. It is never traced, and gets a screenshot only if its failure is final.
pub(crate) fn log_in(
    run: &Run,
    session: &Arc<RunBrowser>,
    (name, steps): &(String, Vec<Step>),
    state: State,
    is_last: bool,
) -> Result<()> {
    use crate::config::Screenshots::{Never, OnFailure};
    let number = run.evidence.look(|report| report.auth.len()) + 1;
    let mut running = RunningAttempt::new(
        run,
        name,
        evidence::stem(format_args!("auth{number}"), name),
        LOGIN_TIMEOUT,
        Reason::First,
    );
    let retention = page::Retention {
        tabs: false,
        trace: false,
        screenshot: if is_last && run.plan.screenshots != Never { OnFailure } else { Never },
    };
    let outcome = page::run(&mut running, session, (None, state), steps, retention);
    let withheld = running.withheld.take();
    run.emit(Event::AuthTried(AuthResult { scenario: name.clone(), attempt: running.end(outcome.clone()) }));
    outcome.map_err(|mut error| {
        error.message.extend(withheld.map(|note| format!("; {note}")));
        error
    })
}

/// A failed assertion, with both values for reports to show.
fn mismatch(what: &str, expected: &str, actual: &str, hint: &str) -> Error {
    let [expected, actual] = [expected, actual]
        .map(|text| firn_core::text::shorten(&firn_core::redact::text(text), 300).into_owned());

    Error::new(Code::AssertionFailed, format!("expected {what}, found {actual}"), hint)
        .with(EXPECTED, expected)
        .with(ACTUAL, actual)
}

/// Objects may have more members than are expected. `path` names the place, as in `$.items[0]`.
fn require_json(path: &str, expected: &Value, actual: Option<&Value>, hint: &str) -> Result<()> {
    match (expected, actual) {
        (Value::Object(members), Some(Value::Object(found))) => {
            members.iter().try_for_each(|(name, inner)| {
                require_json(&format!("{path}.{name}"), inner, found.get(name), hint)
            })
        }
        (Value::Array(items), Some(Value::Array(found))) if items.len() == found.len() => {
            items.iter().enumerate().try_for_each(|(index, inner)| {
                require_json(&format!("{path}[{index}]"), inner, found.get(index), hint)
            })
        }
        (Value::Number(one), Some(Value::Number(other)))
            if (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64() =>
        {
            Ok(())
        }
        (_, Some(found)) if found == expected => Ok(()),
        _ => {
            let is_secret = firn_core::redact::is_secret_name(path.rsplit('.').next().unwrap_or_default());
            let shown = |value: &Value| {
                if is_secret {
                    firn_core::redact::MARK.into()
                } else {
                    firn_core::redact::body(&value.to_string())
                }
            };
            let wanted = shown(expected);
            Err(mismatch(
                &format!("{path} to be {}", firn_core::text::shorten(&wanted, 300)),
                &wanted,
                &actual.map_or("nothing".into(), shown),
                hint,
            ))
        }
    }
}
