//! The run's browser: which one, when it starts, and what takes its place if it fails.

mod browser;
mod login;
mod pool;
mod starting_state;

use std::sync::{Arc, Mutex};

pub(crate) use browser::{RunBrowser, Tabs};
use firn_core::caller::BrowserSource;
use firn_core::detail::ENTERPRISE_POLICY;
use firn_core::remote::{Backend, place_of};
use firn_core::runtime::{Defence, Feature, Runtime};
use firn_core::{Code, Error, Result, locked};
pub(crate) use starting_state::StartingState;

use crate::events::Event;
use crate::plan::Test;
use crate::report::{Decision, Remedy, RuntimeChoice, Substitution};
use crate::runner::Run;
use crate::{Installed, Launch, RemoteBrowser};

#[derive(Default)]
pub(crate) struct Browsers {
    chosen: Mutex<Option<(Installed, Option<Substitution>)>>,
    /// A launch failure is cached too, so that the launch is not retried for each test.
    current: Mutex<Option<Result<Arc<RunBrowser>>>>,
    /// Used instead of `current` on a Grid.
    pool: pool::Pool,
}

/// A browser for one attempt. Dropping it returns a Grid's browser to the pool.
pub(crate) struct BrowserCheckout<'a> {
    run: &'a Run<'a>,
    pub session: Arc<RunBrowser>,
}

impl Drop for BrowserCheckout<'_> {
    fn drop(&mut self) {
        if let Some(RemoteBrowser::Grid(grid)) = &self.run.plan.remote_browser {
            self.run.browsers.pool.give_back(self.run, grid, self.session.clone());
        }
    }
}

/// Describes an attached or Grid browser as an `Installed`, or refuses what the plan cannot do there.
fn remote(run: &Run, remote_browser: &RemoteBrowser) -> Result<Installed> {
    let (plan, backend) = (run.plan, run.plan.backend());
    let source = match remote_browser {
        _ if plan.runtime.runtime() == Some(Runtime::HeadlessShell) => {
            return Err(backend.unsupported("choosing the headless shell"));
        }
        RemoteBrowser::Attached(_) if plan.isolated => return Err(backend.unsupported("an isolated profile")),
        RemoteBrowser::Attached(running) => BrowserSource::Attached(running.clone()),
        RemoteBrowser::Grid(grid) => BrowserSource::on(grid.clone()),
    };
    if !plan.destinations.is_empty() {
        backend.require(firn_core::remote::Capability::HostRules)?;
    }
    if !plan.browser_options.is_empty() {
        backend.require(firn_core::remote::Capability::BrowserOptions)?;
    }
    Ok(Installed {
        runtime: plan.runtime.runtime().unwrap_or(Runtime::Chrome),
        executable: None,
        is_pinned: true,
        source,
    })
}

/// Whether the runtime has every feature that the plan requires.
fn suffices(run: &Run, runtime: Runtime) -> bool {
    let required = run.plan.capabilities.iter().filter(|one| !one.may_degrade).map(|one| one.feature);
    required.chain(run.plan.headful.then_some(Feature::Headful)).all(|feature| runtime.has(feature))
}

fn open_for_tests(run: &Run, launch: Launch) -> Result<Arc<RunBrowser>> {
    if !run.plan.has_browser_beside_profile() {
        return RunBrowser::open(run, launch);
    }
    let mut beside = launch.clone();
    beside.browser.source = BrowserSource::throw_away(Vec::new());
    let session = RunBrowser::open(run, beside)?;
    if run.plan.tests.iter().any(Test::needs_profile) {
        let plain = RunBrowser::open(run, Launch { options: Default::default(), ..launch });
        _ = session.with_profile.set(plain.inspect_err(|_| session.close(run))?);
    }
    Ok(session)
}

impl Browsers {
    /// Picks the runtime, and refuses what it cannot give, before anything starts.
    pub fn choose(&self, run: &Run) -> Result<()> {
        let plan = run.plan;
        let found = match &plan.remote_browser {
            Some(remote_browser) => remote(run, remote_browser),
            None => run.run_host.find_browser(plan.runtime.runtime(), &plan.profile),
        };
        match found {
            Ok(found) => self.settle_on(run, found, None),
            Err(error) if self.substitute(run, Runtime::Chromium, &error) => {}
            Err(error) => return Err(error),
        }
        let runtime = self.launch(run)?.browser.runtime;
        if plan.headful && !runtime.has(Feature::Headful) {
            return Err(Error::new(
                Code::Unsupported,
                format!("the runtime {runtime} cannot show a window"),
                "choose chromium or chrome",
            ));
        }
        if plan.headful && plan.remote_browser.is_none() {
            run.run_host.require_display()?;
        }
        let mut refusal = None;
        for (index, capability) in plan.capabilities.iter().enumerate() {
            let Some(lack) = browser::lack(run, capability, runtime) else { continue };
            browser::decide(
                run,
                index,
                if capability.may_degrade { Decision::Degraded } else { Decision::Unsupported },
                Some(&lack.message),
            );
            let other_way = if capability.unknown.is_none() {
                r#"; or give its request "allowDegraded": true"#
            } else {
                ""
            };
            let hint = format!("{}{other_way}", lack.hint);
            refusal =
                refusal.or((!capability.may_degrade).then(|| lack.within(&capability.label).with_hint(hint)));
        }
        refusal.map_or(Ok(()), Err)
    }

    fn settle_on(&self, run: &Run, mut browser: Installed, substitution: Option<Substitution>) {
        if run.plan.isolated && run.plan.remote_browser.is_none() {
            browser.source = BrowserSource::throw_away(Vec::new());
        }
        *locked(&self.chosen) = Some((browser, substitution));
        self.announce(run, None);
    }

    fn announce(&self, run: &Run, session: Option<&RunBrowser>) {
        if let Some((browser, substitution)) = locked(&self.chosen).clone() {
            let (requested, version) = (run.plan.runtime, session.map(|session| session.version.clone()));
            let attached = session.filter(|_| run.plan.backend() == Backend::Attached);
            let headful = attached.map_or(run.plan.headful, |session| session.headful);
            run.emit(Event::RuntimeChosen(RuntimeChoice {
                requested,
                selected: browser.runtime,
                version,
                headful,
                substitution,
                endpoint: run.plan.remote_browser.as_ref().map(|remote_browser| match remote_browser {
                    RemoteBrowser::Attached(running) => running.place(),
                    RemoteBrowser::Grid(grid) => place_of(&grid.url),
                }),
            }));
        }
    }

    /// Falls back to another runtime, if `auto` allows that and one is installed. Returns whether it did.
    fn substitute(&self, run: &Run, failed: Runtime, error: &Error) -> bool {
        let plan = run.plan;
        let is_pinned = locked(&self.chosen).as_ref().is_some_and(|(browser, _)| browser.is_pinned);
        // Another browser would be a way around the administrator's decision.
        let is_forbidden = error.detail(ENTERPRISE_POLICY).is_some();
        if plan.runtime.runtime().is_some()
            || !plan.may_substitute
            || is_pinned
            || is_forbidden
            || !matches!(error.code, Code::BrowserNotFound | Code::LaunchFailed)
        {
            return false;
        }
        let mut others =
            Runtime::ALL.into_iter().filter(|runtime| *runtime != failed && suffices(run, *runtime));
        let found = others.find_map(|runtime| run.run_host.find_browser(Some(runtime), &plan.profile).ok());
        let Some(found) = found.filter(|_| run.take_remedy(Remedy::AnotherRuntime, &error.message)) else {
            return false;
        };
        self.settle_on(run, found, Some(Substitution { from: failed, reason: error.message.clone() }));
        true
    }

    pub fn is_substitute(&self) -> bool {
        locked(&self.chosen).as_ref().is_some_and(|(_, substitution)| substitution.is_some())
    }

    fn launch(&self, run: &Run) -> Result<Launch> {
        let none = || {
            Error::new(Code::NoActiveTab, "this run has no browser", "give it a page test or an extension")
        };
        Ok(Launch {
            browser: locked(&self.chosen).clone().ok_or_else(none)?.0,
            headful: run.plan.headful,
            test_id_attributes: run.plan.test_id_attributes.clone(),
            options: run.plan.browser_options.clone(),
        })
    }

    fn start(&self, run: &Run) -> Result<Arc<RunBrowser>> {
        let launch = self.launch(run)?;
        let what = match run.plan.remote_browser {
            Some(_) => "attaching to the browser".into(),
            None => format!("starting {}", launch.browser.runtime),
        };
        run.emit(Event::Waiting { what });
        let session = match open_for_tests(run, launch.clone()) {
            Err(error) if self.substitute(run, launch.browser.runtime, &error) => {
                open_for_tests(run, self.launch(run)?)?
            }
            opened => opened?,
        };
        self.announce(run, Some(&session));
        session.with_capabilities(
            run,
            run.plan.has_tests_in(crate::plan::State::Shared) || !run.plan.has_browser_per_test(),
        )
    }

    /// Checks out a browser, launched on first use so that services and earlier tests can prepare for it.
    pub fn check_out<'a>(&self, run: &'a Run) -> Result<BrowserCheckout<'a>> {
        let session = match &run.plan.remote_browser {
            Some(RemoteBrowser::Grid(grid)) => self.pool.take(run, grid),
            _ => locked(&self.current).get_or_insert_with(|| self.start(run)).clone(),
        };
        session.map(|session| BrowserCheckout { run, session })
    }

    /// The run's browser without a checkout. Call this only while no test is running.
    pub fn session(&self, run: &Run) -> Result<Arc<RunBrowser>> {
        self.check_out(run).map(|checkout| checkout.session.clone())
    }

    /// Replaces a lost browser, unless another test already has. Returns whether there is a new one.
    pub fn renew(&self, run: &Run, lost: &Arc<RunBrowser>, cause: &Error) -> bool {
        if run.plan.backend() == Backend::Grid {
            run.take_remedy(Remedy::NewBrowser, &cause.message);
            return true;
        }
        let mut current = locked(&self.current);
        if matches!(&*current, Some(Ok(session)) if Arc::ptr_eq(session, lost)) {
            lost.close(run);
            *current = Some(match run.take_remedy(Remedy::NewBrowser, &cause.message) {
                true => self.start(run),
                false => Err(Error::new(
                    Code::BrowserLost,
                    "the browser ended a second time",
                    "check the machine's memory, and run firn doctor",
                )),
            });
        }
        matches!(&*current, Some(Ok(_)))
    }

    /// A second browser with `defences` off. It gets a throw-away copy of the login, never the real profile.
    pub fn relaxed(&self, run: &Run, defences: Vec<Defence>) -> Result<Arc<RunBrowser>> {
        if run.plan.remote_browser.is_some() {
            return Err(run.plan.backend().unsupported("the retry with relaxed web"));
        }
        let (normal, mut launch) = (self.session(run)?, self.launch(run)?);
        launch.browser.source = BrowserSource::throw_away(defences);
        let relaxed = RunBrowser::open(run, launch)?;
        normal
            .whole_login()
            .and_then(|login| relaxed.take_login(login))
            .inspect_err(|_| relaxed.close(run))?;
        relaxed.with_capabilities(run, true)
    }

    pub fn close(&self, run: &Run) {
        if let Some(Ok(session)) = locked(&self.current).replace(Err(Error::cancelled())) {
            session.close(run);
        }
        self.pool.close(run);
        let undecided = |index: &usize| {
            run.evidence.look(|report| report.capabilities.iter().all(|decided| decided.index != *index))
        };
        for index in (0..run.plan.capabilities.len()).filter(undecided) {
            browser::decide(run, index, Decision::Failed, Some("the run ended before it was applied"));
        }
    }
}
