//! A Grid's browsers: each runs one test at a time, and there are as many as the plan and the Grid allow.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use firn_core::caller::BrowserSource;
use firn_core::remote::Grid;
use firn_core::text::count;
use firn_core::{Code, Error, Result, locked};

use super::RunBrowser;
use super::login::WholeLogin;
use crate::Launch;
use crate::config::CopyLogin;
use crate::events::Event;
use crate::runner::Run;

const STATUS_LIMIT: Duration = Duration::from_secs(10);
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Pool {
    state: Mutex<State>,
    returned: Condvar,
    /// The login that each browser gets, once it has been established.
    login: Mutex<Option<Result<WholeLogin>>>,
}

#[derive(Default)]
struct State {
    idle: Vec<Arc<RunBrowser>>,
    /// How many browsers are idle, checked out or being opened.
    count: usize,
    /// The limit on `count`. `None` until the Grid has been asked for its free slots.
    allowed: Option<usize>,
    /// Set once no browser can be had at all. Every later `take` fails with it.
    failure: Option<Error>,
}

/// `None` for an endpoint that does not count its slots.
fn free_slots(grid: &Grid) -> Option<usize> {
    let url = grid.url_of("status").ok()?;
    let status = firn_os::http::direct(STATUS_LIMIT).get(url.as_str()).call().ok()?.into_body().into_reader();
    Some(grid.slots(&serde_json::from_reader(status).ok()?)?.free)
}

impl Pool {
    pub fn take(&self, run: &Run, grid: &Grid) -> Result<Arc<RunBrowser>> {
        loop {
            run.require_uninterrupted()?;
            let mut state = locked(&self.state);
            state.failure.clone().map_or(Ok(()), Err)?;
            let allowed = *state.allowed.get_or_insert_with(|| allowance(run, grid));
            if let Some(session) = state.idle.pop() {
                drop(state);
                if session.is_alive() {
                    return Ok(session);
                }
                self.give_back(run, grid, session);
            } else if state.count < allowed {
                state.count += 1;
                drop(state);
                match self.open(run, grid) {
                    Ok(session) => return Ok(session),
                    Err(error) => self.do_without(run, error),
                }
            } else {
                drop(
                    self.returned
                        .wait_timeout(state, INTERRUPT_CHECK)
                        .unwrap_or_else(PoisonError::into_inner),
                );
            }
        }
    }

    fn do_without(&self, run: &Run, error: Error) {
        let mut state = locked(&self.state);
        state.count -= 1;
        state.allowed = Some(state.count);
        match state.count {
            0 => state.failure = Some(error),
            _ => run.emit(Event::Noted { what: format!("going on with fewer browsers: {}", error.message) }),
        }
    }

    pub fn give_back(&self, run: &Run, grid: &Grid, session: Arc<RunBrowser>) {
        if session.is_alive() {
            locked(&self.state).idle.push(session);
        } else {
            session.close(run);
            // A hub takes a while to see that a node has gone, and would keep a request for its slots waiting.
            let is_hub = free_slots(grid).is_some();
            let mut state = locked(&self.state);
            state.count -= 1;
            state.allowed = if is_hub { Some(state.count.max(1)) } else { state.allowed };
        }
        self.returned.notify_one();
    }

    fn open(&self, run: &Run, grid: &Grid) -> Result<Arc<RunBrowser>> {
        let mut launch = run.browsers.launch(run)?;
        launch.browser.source = BrowserSource::on(grid.clone());
        run.emit(Event::Waiting { what: "asking the Grid for a browser".into() });
        let session = RunBrowser::open(run, launch)?;
        run.browsers.announce(run, Some(&session));
        let session = session.with_capabilities(run, true)?;
        self.log_in(run, &session).inspect_err(|_| session.close(run)).map(|()| session)
    }

    fn log_in(&self, run: &Run, session: &Arc<RunBrowser>) -> Result<()> {
        let mut known = locked(&self.login);
        let login = match (known.clone(), run.plan.copy_login) {
            (_, CopyLogin::Never) => return Ok(()),
            (Some(login), _) => login,
            (None, CopyLogin::FromGrid) => session.established_login(run),
            (None, CopyLogin::FromProfile) => of_the_profile(run),
        };
        // A lost browser says nothing about the login, so that error is not cached.
        *known = Some(login.clone())
            .filter(|login| !matches!(login, Err(error) if error.code == Code::BrowserLost));
        drop(known);
        session.take_login(login?)
    }

    pub fn close(&self, run: &Run) {
        let mut state = locked(&self.state);
        state.failure = Some(Error::cancelled());
        let idle = std::mem::take(&mut state.idle);
        std::thread::scope(|scope| idle.iter().for_each(|session| _ = scope.spawn(|| session.close(run))));
    }
}

/// How many browsers to open. At least one even on a full Grid, since that request joins the Grid's queue.
fn allowance(run: &Run, grid: &Grid) -> usize {
    let plan = run.plan;
    if plan.parallel_pages > 1 && plan.auth.is_some() && plan.copy_login == CopyLogin::Never {
        let what = "using one browser, since it logs in and browser.grid.copyLogin is not set".into();
        run.emit(Event::Noted { what });
        return 1;
    }
    let allowed = free_slots(grid).unwrap_or(usize::MAX).clamp(1, plan.parallel_pages);
    if allowed < plan.parallel_pages {
        run.emit(Event::Noted {
            what: format!("using {}, as the Grid has no more free slots", count(allowed, "browser")),
        });
    }
    allowed
}

fn of_the_profile(run: &Run) -> Result<WholeLogin> {
    let browser = run.run_host.find_browser(run.plan.runtime.runtime(), &run.plan.profile)?;
    let local = RunBrowser::open(
        run,
        Launch { browser, headful: false, test_id_attributes: Vec::new(), options: Default::default() },
    )?;
    let login = local.established_login(run);
    local.close(run);
    login
}
