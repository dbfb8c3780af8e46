//! One browser that a run holds: its capabilities, and the tabs that it gives to tests.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use firn_core::caller::BrowserSource;
use firn_core::runtime::{Feature, Runtime};
use firn_core::{Code, Error, Result, locked};
use firn_protocol::lease::{LeaseInfo, LeaseOptions, Start};
use firn_protocol::operations::{BeginLease, CheckLease};
use firn_protocol::wire::Dispatch;

use crate::Launch;
use crate::events::Event;
use crate::plan::{Capability, Test};
use crate::report::{CapabilityDecision, Decision};
use crate::runner::Run;

const FREEING_LIMIT: Duration = Duration::from_secs(10);

pub(crate) struct RunBrowser {
    pub launch: Launch,
    id: u64,
    pub version: String,
    pub headful: bool,
    /// The URL of its WebDriver session.
    grid_session: Option<String>,
    /// Daemon connection that keeps the browser open between tests. `None` once closed.
    leader: Mutex<Option<Box<dyn Dispatch>>>,
    pub(super) logins: super::login::Logins,
    /// The browser with the profile, if this one only stands beside it.
    pub(super) with_profile: OnceLock<Arc<RunBrowser>>,
}

/// A test's tabs, which last as long as their connection to the daemon.
pub(crate) struct Tabs {
    pub line: Box<dyn Dispatch>,
    pub lease: u64,
}

/// The error to report if the runtime cannot provide the capability.
pub(super) fn lack(run: &Run, capability: &Capability, runtime: Runtime) -> Option<Error> {
    let lacking = || {
        Error::new(
            Code::Unsupported,
            format!("the runtime {runtime} has no {}", capability.feature),
            "choose chromium or chrome",
        )
    };
    let remote_browser = || {
        run.plan
            .backend()
            .require(firn_core::remote::Capability::Extensions)
            .err()
            .filter(|_| capability.feature == Feature::Extensions)
    };
    capability
        .unknown
        .clone()
        .or_else(remote_browser)
        .or_else(|| (!runtime.has(capability.feature)).then(lacking))
}

pub(super) fn decide(run: &Run, index: usize, status: Decision, reason: Option<&str>) {
    let Capability { feature, label, .. } = &run.plan.capabilities[index];
    let former = run
        .evidence
        .look(|report| report.capabilities.iter().find(|one| one.index == index).map(|one| one.status));
    // One failure outweighs any number of successes.
    if former.is_none()
        || (former != Some(status) && matches!(former, Some(Decision::Applied | Decision::Substituted)))
    {
        run.emit(Event::CapabilityDecided(CapabilityDecision {
            index,
            kind: *feature,
            label: label.clone(),
            status,
            reason: reason.map(str::to_owned),
        }));
    }
}

fn begin(
    run: &Run,
    launch: &Launch,
    beside: Option<u64>,
    (start, may_write): (Start, bool),
) -> Result<(Box<dyn Dispatch>, LeaseInfo)> {
    let mut tabs = run.run_host.connect(launch, &run.plan.profile, &run.plan.destinations)?;
    let secrets = if beside.is_none() { run.plan.secrets.clone() } else { Vec::new() };
    let granted = tabs.ask(BeginLease {
        terms: LeaseOptions {
            beside,
            start,
            secrets,
            bound_secrets: run.plan.bound_secrets.clone(),
            named_origins: run.plan.named_origins.clone(),
            writes: run.plan.write_policy.clone(),
            is_guarded: !may_write,
            records_coverage: beside.is_some() && run.plan.impact.is_some(),
        },
    })?;
    Ok((tabs, granted))
}

impl RunBrowser {
    pub(super) fn open(run: &Run, launch: Launch) -> Result<Arc<Self>> {
        let (leader, LeaseInfo { id, version, headful, started, grid_session }) =
            begin(run, &launch, None, (Start::NewProfile, !run.plan.writes.is_empty()))?;
        started
            .into_iter()
            .for_each(|pid| run.evidence.own("browser", &launch.browser.runtime.to_string(), pid));
        Ok(Arc::new(Self {
            launch,
            id,
            version,
            headful,
            grid_session,
            leader: Some(leader).into(),
            logins: Default::default(),
            with_profile: OnceLock::new(),
        }))
    }

    /// Applies the browser-wide capabilities. Routes are included so that they reach extension workers.
    pub(super) fn with_capabilities(self: Arc<Self>, run: &Run, with_extensions: bool) -> Result<Arc<Self>> {
        let is_for_all = |one: &Capability| {
            one.tests.is_none()
                && one.feature != Feature::Device
                && (with_extensions || one.feature != Feature::Extensions)
        };
        self.with_leader(|leader| self.apply(run, leader, &is_for_all)).inspect_err(|_| self.close(run))?;
        Ok(self)
    }

    pub fn with_leader<T>(&self, work: impl FnOnce(&mut dyn Dispatch) -> Result<T>) -> Result<T> {
        let closed = || Error::new(Code::BrowserLost, "the run's browser has ended", "run it again");
        work(&mut **locked(&self.leader).as_mut().ok_or_else(closed)?)
    }

    fn apply(
        &self,
        run: &Run,
        tabs: &mut dyn Dispatch,
        is_wanted: &dyn Fn(&Capability) -> bool,
    ) -> Result<()> {
        for (index, capability) in run.plan.capabilities.iter().enumerate().filter(|(_, one)| is_wanted(one))
        {
            let outcome = lack(run, capability, self.launch.browser.runtime)
                .map_or_else(|| tabs.ask(capability.call.clone()), Err);
            match outcome {
                Ok(_) if run.browsers.is_substitute() => {
                    decide(run, index, Decision::Substituted, Some("given by the substitute runtime"))
                }
                Ok(_) => decide(run, index, Decision::Applied, None),
                Err(error) if matches!(error.code, Code::Cancelled | Code::BrowserLost) => return Err(error),
                Err(error) if error.code == Code::Unsupported && capability.may_degrade => {
                    decide(run, index, Decision::Degraded, Some(&error.message))
                }
                Err(error) => {
                    decide(
                        run,
                        index,
                        if error.code == Code::Unsupported {
                            Decision::Unsupported
                        } else {
                            Decision::Failed
                        },
                        Some(&error.message),
                    );
                    let code =
                        if error.code == Code::InvalidInput { Code::ConfigInvalid } else { error.code };
                    return Err(Error { code, ..error.within(&capability.label) });
                }
            }
        }
        Ok(())
    }

    /// Opens tabs for a test, or with `None` for a login or a hook.
    pub(super) fn tabs(
        &self,
        run: &Run,
        (test, may_write): (Option<&Test>, bool),
        start: Start,
    ) -> Result<Tabs> {
        let has_context = matches!(start, Start::Empty | Start::Copy(_));
        let (mut line, LeaseInfo { id: lease, .. }) =
            begin(run, &self.launch, Some(self.id), (start, may_write))?;
        let is_its = |one: &Capability| match one.feature {
            Feature::Extensions => false,
            Feature::Permissions => has_context,
            _ => one.tests.as_ref().is_none_or(|names| test.is_some_and(|test| test.is_among(names))),
        };
        self.apply(run, &mut *line, &is_its)?;
        test.and_then(|test| test.device.clone())
            .into_iter()
            .try_for_each(|device| line.ask(device).map(drop))?;
        Ok(Tabs { line, lease })
    }

    /// An interrupted run cannot query the daemon, so its browser counts as alive.
    pub(super) fn is_alive(&self) -> bool {
        let answer = self.with_leader(|leader| leader.ask(CheckLease));
        answer.err().is_none_or(|error| error.code == Code::Cancelled)
    }

    /// Deletes the WebDriver session, for when the daemon has exited without deleting it.
    fn free_grid_session(&self, run: &Run) {
        let Some(url) =
            self.grid_session.as_ref().and_then(|grid_session| url::Url::parse(grid_session).ok())
        else {
            return;
        };
        let is_freed = firn_os::http::direct(FREEING_LIMIT).delete(url.as_str()).call().is_ok();
        run.may_remain((!is_freed).then(|| "a session on the Grid, until that times out".into()));
    }

    pub fn close(&self, run: &Run) {
        std::thread::scope(|scope| {
            self.with_profile.get().inspect(|other| _ = scope.spawn(|| other.close(run)));
            self.end_lease(run);
        });
    }

    fn end_lease(&self, run: &Run) {
        let Some(leader) = locked(&self.leader).take() else { return };
        match leader.end() {
            _ if matches!(self.launch.browser.source, BrowserSource::Attached(_)) => {
                run.leaves_alone("the attached browser".into())
            }
            Some(released) if released.shared => {
                run.leaves_alone(format!("the browser of profile {}, which others use", run.plan.profile))
            }
            Some(released) => run.may_remain(released.remaining),
            None if self.grid_session.is_some() => self.free_grid_session(run),
            // The daemon has gone, and takes its browsers with it.
            None => run.may_remain(
                matches!(self.launch.browser.source, BrowserSource::ThrowAway { .. })
                    .then(|| "a throw-away profile, until firn's daemon next starts".into()),
            ),
        }
    }
}
