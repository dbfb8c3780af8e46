//! The cookies and storage that a test or auth scenario starts from, and what is copied back to the profile.

use std::collections::BTreeSet;
use std::sync::Arc;

use firn_core::caller::BrowserSource;
use firn_core::cookies::{self, Cookie};
use firn_core::{Result, locked};
use firn_protocol::lease::{Login, Start};
use firn_protocol::operations::{ExportLogin, StorageHeld};
use firn_protocol::wire::Dispatch;
use url::Url;

use super::{RunBrowser, Tabs};
use crate::checks::Job;
use crate::plan::{State, Step};
use crate::runner::Run;

const MOST_EXAMINED_ORIGINS: usize = 5;

pub(crate) struct StartingState<'a> {
    run: &'a Run<'a>,
    /// The browser with the profile.
    session: &'a RunBrowser,
    state: State,
    is_for_auth: bool,
    /// The profile's cookies as they were copied, to find the changes afterwards.
    cookies: Vec<Cookie>,
    /// The third-party origins whose storage was copied from the profile.
    borrowed: Vec<String>,
    own_browser: Option<Arc<RunBrowser>>,
}

impl<'a> StartingState<'a> {
    /// Opens the job's tabs in the given state.
    pub fn enter(run: &'a Run<'a>, session: &'a RunBrowser, job: &Job, state: State) -> Result<(Tabs, Self)> {
        let mut stage = Self {
            run,
            session,
            state,
            is_for_auth: job.test.is_none(),
            cookies: Vec::new(),
            borrowed: Vec::new(),
            own_browser: None,
        };
        let start = match state {
            State::Shared => Start::Profile,
            State::Empty => Start::Empty,
            State::OfRole => Start::Copy(job.inherited.login.clone()),
            State::Clean => Start::Copy(stage.copy_login(&job.procedure.steps)?),
        };
        let tabs = match start {
            Start::Copy(login) if job.test.is_some() && run.plan.has_browser_per_test() => {
                stage.enter_own_browser(job, &login)
            }
            start => session.tabs(run, (job.test, job.may_write), start),
        };
        Ok((tabs?, stage))
    }

    /// The browser that the tabs are in.
    pub fn browser(&self) -> &RunBrowser {
        self.own_browser.as_deref().unwrap_or(self.session)
    }

    fn copy_login(&mut self, steps: &[Step]) -> Result<Login> {
        let of_auth = locked(&self.session.logins.stored).clone();
        let others =
            steps.iter().filter_map(Step::web_page).filter(|url| !self.run.plan.own_origins.has(url));
        let others: BTreeSet<_> = others.map(|url| url.origin().ascii_serialization()).collect();
        self.borrowed = others.into_iter().filter(|origin| !of_auth.contains_key(origin)).collect();
        locked(&self.session.logins.origins).extend(self.borrowed.clone());
        let mut login = self.session.export(&self.borrowed)?;
        login.stored.extend(of_auth);
        self.cookies.clone_from(&login.cookies);
        Ok(login)
    }

    fn enter_own_browser(&mut self, job: &Job, login: &Login) -> Result<Tabs> {
        let (run, mut launch) = (self.run, self.session.launch.clone());
        launch.browser.source = BrowserSource::throw_away(launch.browser.source.relaxed().to_vec());
        let browser = RunBrowser::open(run, launch)?;
        let with_capabilities =
            browser.import(login).and_then(|()| browser.clone().with_capabilities(run, true));
        let tabs = with_capabilities
            .and_then(|browser| browser.tabs(run, (job.test, job.may_write), Start::NewProfile))
            .inspect_err(|_| browser.close(run))?;
        self.own_browser = Some(browser);
        Ok(tabs)
    }

    /// Copies back what later tests and the profile need: all that a passing auth scenario stored, and changed
    /// third-party cookies, since those sites may rotate a cookie and refuse the old one.
    pub fn leave(&self, tabs: &mut dyn Dispatch, visited: &[String], has_passed: bool) -> Result<()> {
        if self.state == State::Shared {
            locked(&self.session.logins.origins).extend(visited.iter().cloned());
        }
        if self.state != State::Clean {
            return Ok(());
        }
        let kept = if self.is_for_auth && has_passed { visited } else { &[] };
        let Login { cookies, stored, .. } = tabs.ask(ExportLogin { origins: kept.to_vec() })?;
        let mut of_auth = locked(&self.session.logins.stored);
        of_auth.retain(|origin, _| !kept.contains(origin));
        of_auth.extend(stored);
        drop(of_auth);

        // A shared test may renew the profile's cookies, and the later tests then need those.
        if self.is_for_auth && has_passed && !self.run.plan.has_tests_in(State::Shared) {
            *locked(&self.session.logins.own_cookies) =
                cookies.iter().filter(|cookie| self.is_own(cookie, visited)).cloned().collect();
        }
        let mut changed = cookies::changes(&self.cookies, &cookies);
        // A page that lacks the profile's storage may sign out, so a failed auth scenario is treated like a test.
        changed.retain(|cookie| (self.is_for_auth && has_passed) || !self.is_own(cookie, visited));
        if changed.is_empty() {
            Ok(())
        } else {
            self.session.import(&Login { cookies: changed, ..Login::default() })
        }
    }

    /// Whether the cookie belongs to the project. Cookies have no port, so all loopback cookies do.
    fn is_own(&self, cookie: &Cookie, visited: &[String]) -> bool {
        let own = &self.run.plan.own_origins;
        let its_origins =
            ["http", "https"].map(|scheme| format!("{scheme}://{}", cookie.domain.trim_start_matches('.')));
        let is_own_host = |url: Url| {
            (firn_core::address::is_local(&url) || own.has(&url))
                && cookie.is_for_host(url.host_str().unwrap_or_default())
        };
        its_origins.iter().chain(visited).filter_map(|origin| Url::parse(origin).ok()).any(is_own_host)
    }

    /// A note for a failed test, naming the profile's storage for its origins or extension that was not copied.
    pub fn withheld(&self, visited: &[String], extension: Option<&str>) -> Option<String> {
        let origins = visited
            .iter()
            .filter(|origin| !self.borrowed.contains(origin))
            .take(MOST_EXAMINED_ORIGINS)
            .cloned();
        let describe = |origin: String| {
            let kinds: Vec<String> = self.session.ask_profile(StorageHeld { origin: origin.clone() }).ok()?;
            (!kinds.is_empty()).then(|| format!("{} of {origin}", kinds.join(" and ")))
        };
        let all = origins.chain(extension.map(|id| format!("chrome-extension://{id}")));
        let held: Vec<_> = all.filter(|_| self.state == State::Clean).filter_map(describe).collect();
        (!held.is_empty()).then(|| {
            format!(
                r#"the profile holds storage that was not used ({}): if it is needed, set "state": "shared""#,
                held.join(", ")
            )
        })
    }

    pub fn into_own_browser(self) -> Option<Arc<RunBrowser>> {
        self.own_browser
    }
}
