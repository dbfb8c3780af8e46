//! What runs around the tests: the auth scenarios, each role's login, and the run's set-up and tear-down.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firn_core::detail::Detail;
use firn_core::redact::is_secret_name;
use firn_core::text::quote_short;
use firn_core::{Category, Code, Error, Result};
use serde_json::Value;

use super::{Handover, Job, RunningAttempt, steps};
use crate::browsers::RunBrowser;
use crate::config::When;
use crate::events::Event;
use crate::evidence;
use crate::plan::{Plan, Procedure, State, Test};
use crate::report::{Attempt, AuthResult, HookResult, Reason};
use crate::runner::Run;

pub(crate) const CREDENTIALS_HINT: &str =
    "check the credentials, and the scenario's steps against its screenshot";
/// A shorter value of a cookie or of storage is likelier a user's name, which the evidence should show.
const SHORTEST_CREDENTIAL: usize = 16;
const TIMEOUT: Duration = Duration::from_secs(600);
/// The error that a page threw while a login or a hook failed.
const THROWN: Detail<String> = Detail::named("thrown");

pub(crate) fn is_about_the_page(error: &Error) -> bool {
    matches!(error.code.category(), Category::Test | Category::Target)
}

/// Says why there is no login. If the page threw an error, that is the likelier cause, and not the credentials.
pub(crate) fn login_failure(error: Error, what: String, hint: &str) -> Error {
    match error.detail(THROWN) {
        Some(thrown) => Error {
            code: Code::TestFailed,
            ..error.within(format!("the page threw {thrown}, and then {what}"))
        }
        .with_hint("fix that error; only then can the login be judged"),
        None if error.code == Code::NavigationFailed => {
            Error { code: Code::AuthFailed, ..error.within(what) }
        }
        None if is_about_the_page(&error) => {
            Error { code: Code::AuthFailed, ..error.within(what).with_hint(hint) }
        }
        None => error,
    }
}

/// The values of an origin's storage whose names say that they are credentials. Each item is a pair.
fn stored_credentials(stored: &Value) -> Vec<&str> {
    match stored {
        Value::Array(pair) if let [Value::String(name), Value::String(value)] = &pair[..] => {
            Vec::from_iter(is_secret_name(name).then_some(&**value))
        }
        Value::Array(items) => items.iter().flat_map(stored_credentials).collect(),
        Value::Object(members) => members.values().flat_map(stored_credentials).collect(),
        _ => Vec::new(),
    }
}

fn job<'a>(run: &Run, procedure: &'a Procedure, wants_picture: bool) -> Job<'a> {
    Job {
        procedure,
        test: None,
        state: procedure.state,
        // Logging in may always write.
        may_write: true,
        screenshot: if wants_picture && run.plan.screenshots != When::Never {
            When::OnFailure
        } else {
            When::Never
        },
        inherited: Handover { values: run.values(), ..Handover::default() },
        hands_on_login: false,
    }
}

/// Carries the job out, and reports its attempt as `event`.
fn perform(
    run: &Run,
    session: Option<&Arc<RunBrowser>>,
    (name, stem): (&str, String),
    job: &Job,
    event: impl FnOnce(Attempt) -> Event,
) -> Result<Handover> {
    let mut running = RunningAttempt::new(run, name, stem, TIMEOUT, Reason::First);
    let outcome = steps::carry_out(&mut running, session, job);
    let (withheld, thrown) = (running.withheld.take(), running.thrown.take());
    run.emit(event(running.end(outcome.as_ref().map(drop).map_err(Error::clone))));
    outcome.map_err(|mut error| {
        error.message.extend(withheld.map(|note| format!("; {note}")));
        let thrown = thrown.filter(|_| is_about_the_page(&error));
        thrown.into_iter().fold(error, |error, thrown| error.with(THROWN, thrown))
    })
}

/// Runs an auth scenario. It gets a screenshot only if its failure is final.
pub(crate) fn log_in(
    run: &Run,
    session: &Arc<RunBrowser>,
    (name, procedure): &(String, Procedure),
    state: State,
    is_last: bool,
) -> Result<()> {
    let stem =
        evidence::stem(format_args!("auth{}", run.evidence.look(|report| report.auth.len()) + 1), name);
    let job = Job { state: Some(state), ..job(run, procedure, is_last) };
    perform(run, Some(session), (name, stem), &job, |attempt| {
        Event::AuthTried(AuthResult { scenario: name.clone(), attempt })
    })
    .map(drop)
}

/// Runs the run's `setup` or `teardown`, and keeps what it has captured, also if it then failed.
pub(crate) fn hook(run: &Run, name: &str, procedure: &Procedure) -> Result<()> {
    let checkout = procedure.state.map(|_| run.browsers.check_out(run)).transpose()?;
    let job = Job { may_write: run.plan.may_write_in(procedure), ..job(run, procedure, true) };
    let event = |attempt| Event::HookFinished(HookResult { name: name.into(), attempt });
    let outcome =
        perform(run, checkout.as_ref().map(|checkout| &checkout.session), (name, name.into()), &job, event);
    outcome.map(drop).map_err(|mut error| {
        error.message.extend(error.detail(THROWN).map(|thrown| format!("; the page threw {thrown}")));
        error.within(format!("the run's {name}"))
    })
}

/// The outcome of each role's login, which is made when a test first needs it.
pub(crate) struct Roles(BTreeMap<String, OnceLock<Result<Handover>>>);

impl Roles {
    pub fn of(plan: &Plan) -> Self {
        Self(plan.roles.keys().map(|name| (name.clone(), OnceLock::new())).collect())
    }

    /// What the test starts with. Concurrent tests of one role wait for its login.
    pub(super) fn handover(&self, run: &Run, test: &Test) -> Result<Handover> {
        match &test.role {
            Some(role) => self.0[role].get_or_init(|| self.log_in(run, role)).clone(),
            None => Ok(Handover { values: run.values(), ..Handover::default() }),
        }
    }

    fn log_in(&self, run: &Run, role: &str) -> Result<Handover> {
        let (procedure, name) = (&run.plan.roles[role], format!("role {role}"));
        let checkout = procedure.state.map(|_| run.browsers.check_out(run)).transpose()?;
        let job = Job { hands_on_login: true, ..job(run, procedure, true) };
        let stem = evidence::stem(
            format_args!("role{}", self.0.keys().take_while(|other| *other != role).count() + 1),
            role,
        );
        let event = |attempt| Event::AuthTried(AuthResult { scenario: name.clone(), attempt });
        let what = || format!("the role {} did not log in", quote_short(role));
        let left =
            perform(run, checkout.as_ref().map(|checkout| &checkout.session), (&name, stem), &job, event);
        let left = left.map_err(|error| login_failure(error, what(), CREDENTIALS_HINT))?;
        let cookies =
            left.login.cookies.iter().filter(|cookie| cookie.http_only || is_secret_name(&cookie.name));
        let credentials = cookies
            .map(|cookie| cookie.value.as_str())
            .chain(left.login.stored.values().flat_map(stored_credentials));
        credentials
            .filter(|value| value.len() >= SHORTEST_CREDENTIAL)
            .for_each(|value| run.hold_secret(value));
        if left.login.cookies.is_empty()
            && left.login.stored.is_empty()
            && left.values.len() == job.inherited.values.len()
        {
            let hint = "a login that lives in session storage or in memory must be a setup of each test";
            return Err(Error::new(
                Code::AuthFailed,
                format!("{}: it left no cookie, local storage, IndexedDB or value", what()),
                hint,
            ));
        }
        Ok(left)
    }
}
