//! A browser's login: establishing it with the auth scenarios, and copying it to another browser.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use firn_core::cookies::Cookie;
use firn_core::text::quote_short;
use firn_core::{Result, locked};
use firn_protocol::lease::{Login, Stored};
use firn_protocol::operations::{ExportLogin, ImportLogin};
use firn_protocol::wire::Ask;

use super::RunBrowser;
use crate::checks::{self, is_about_the_page, login_failure};
use crate::plan::{Auth, State};
use crate::report::Remedy;
use crate::runner::Run;

#[derive(Default)]
pub(super) struct Logins {
    /// The cached outcome of logging in: `shared` for the profile itself, `clean` for a clean state.
    shared: OnceLock<Result<()>>,
    clean: OnceLock<Result<()>>,
    has_recovered: AtomicBool,
    /// What the auth scenarios have stored in a clean state.
    pub stored: Mutex<Stored>,
    /// The project's own cookies as the auth scenarios left them. Another checkout's run may replace the profile's.
    pub own_cookies: Mutex<Vec<Cookie>>,
    /// The origins that the run has used in the profile, whose storage is part of its login.
    pub origins: Mutex<BTreeSet<String>>,
}

/// All that another browser needs to stand in for this one.
#[derive(Clone)]
pub(super) struct WholeLogin {
    of_profile: Login,
    of_auth: Stored,
}

impl RunBrowser {
    pub(super) fn ask_profile<A: Ask>(&self, question: A) -> Result<A::Answer> {
        self.with_profile.get().map_or(self, Arc::as_ref).with_leader(|leader| leader.ask(question))
    }

    /// The profile's cookies, and the storage of these origins.
    pub fn export(&self, origins: &[String]) -> Result<Login> {
        let mut login = self.ask_profile(ExportLogin { origins: origins.to_vec() })?;
        locked(&self.logins.own_cookies)
            .iter()
            .for_each(|cookie| cookie.clone().put_into(&mut login.cookies));
        Ok(login)
    }

    pub(super) fn import(&self, login: &Login) -> Result<()> {
        self.ask_profile(ImportLogin { login: login.clone() })
    }

    pub(super) fn whole_login(&self) -> Result<WholeLogin> {
        let origins = Vec::from_iter(locked(&self.logins.origins).clone());
        Ok(WholeLogin { of_profile: self.export(&origins)?, of_auth: locked(&self.logins.stored).clone() })
    }

    pub(super) fn established_login(self: &Arc<Self>, run: &Run) -> Result<WholeLogin> {
        let has_clean = run.plan.has_tests_in(State::Clean);
        if has_clean {
            self.require_login(run, State::Clean)?;
        }
        if !has_clean || run.plan.has_tests_in(State::Shared) {
            self.require_login(run, State::Shared)?;
        }
        self.whole_login()
    }

    /// Imports the login, unless this browser has logged in already, as the login's source has.
    pub(super) fn take_login(&self, WholeLogin { of_profile, of_auth }: WholeLogin) -> Result<()> {
        let were_open = [&self.logins.shared, &self.logins.clean].map(|outcome| outcome.set(Ok(())).is_ok());
        if were_open.contains(&false) {
            return Ok(());
        }
        *locked(&self.logins.stored) = of_auth;
        self.import(&of_profile)
    }

    /// Logs in once for the tests that start from this state. Concurrent callers wait for the outcome.
    pub fn require_login(self: &Arc<Self>, run: &Run, state: State) -> Result<()> {
        let (auth, outcome) = match (&run.plan.auth, state) {
            (Some(auth), State::Shared) => (auth, &self.logins.shared),
            (Some(auth), State::Clean) => (auth, &self.logins.clean),
            _ => return Ok(()),
        };
        outcome.get_or_init(|| self.log_in(run, auth, state)).clone()
    }

    /// Runs the `check` scenario. If that fails, runs `recover` once and checks again.
    fn log_in(self: &Arc<Self>, run: &Run, auth: &Auth, state: State) -> Result<()> {
        let check = |is_last| checks::log_in(run, self, &auth.check, state, is_last);
        let Err(error) = check(auth.recover.is_none()) else { return Ok(()) };
        // A login that lives in storage is needed once for each state.
        let may_recover = || {
            self.logins.has_recovered.load(Ordering::Relaxed)
                || run.take_remedy(Remedy::LogInAgain, &error.message)
        };
        let Some(recover) = auth.recover.as_ref().filter(|_| is_about_the_page(&error) && may_recover())
        else {
            let hint = format!(
                "sign in with firn login URL --profile {}, or give auth.recover a scenario",
                run.plan.profile
            );
            return Err(login_failure(error, "the profile is not logged in".into(), &hint));
        };
        let (name, hint) = (quote_short(&recover.0), checks::CREDENTIALS_HINT);
        checks::log_in(run, self, recover, state, true)
            .map_err(|error| login_failure(error, format!("scenario {name} did not log in"), hint))?;
        check(true).map_err(|error| {
            login_failure(error, format!("the profile is not logged in, even after {name}"), hint)
        })?;
        self.logins.has_recovered.store(true, Ordering::Relaxed);
        Ok(())
    }
}
