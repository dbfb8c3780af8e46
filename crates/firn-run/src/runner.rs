//! Carries out a plan.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use firn_core::runtime::Defence;
use firn_core::secrets::SecretGuard;
use firn_core::text::count;
use firn_core::{Code, Error, Result, locked};
use firn_protocol::wire::Dispatch;

use crate::browsers::{Browsers, RunBrowser};
use crate::channel::Channel;
use crate::checks::Roles;
use crate::events::Event;
use crate::evidence::{Evidence, Watcher};
use crate::impact::Learning;
use crate::logged::ProgramOwner;
use crate::plan::{LateValues, Test};
use crate::report::{Cleanup, Confirmation, Pass, Remedy, RemedyTried, Status, TestResult};
use crate::services::Services;
use crate::{Plan, Report, RunHost, checks};

const POLL: Duration = Duration::from_millis(25);
const KEPT_TESTS: usize = 8;

pub(crate) struct Run<'a> {
    pub plan: &'a Plan,
    pub run_host: &'a dyn RunHost,
    pub evidence: Evidence<'a>,
    pub browsers: Browsers,
    pub roles: Roles,
    pub services: Services,
    pub learning: Learning,
    /// What the run's set-up has captured.
    values: Mutex<LateValues>,
    secrets: Mutex<Vec<SecretGuard>>,
    /// The credentials that the run has come by, which the daemon does not know.
    pub late_secrets: Mutex<Vec<String>>,
    remedies: Mutex<Vec<Remedy>>,
    cleanup: Mutex<Cleanup>,
    /// Each baseline that the run updates, and the step that writes it.
    baselines: Mutex<HashMap<PathBuf, String>>,
    /// The tests' tabs that stay in a run that is kept open.
    kept: Mutex<Vec<Used>>,
}

/// A test's tabs, and the browser that it had to itself.
struct Used {
    tabs: Box<dyn Dispatch>,
    browser: Option<Arc<RunBrowser>>,
    has_failed: bool,
}

impl Used {
    fn close(self, run: &Run) {
        drop(self.tabs);
        self.browser.inspect(|browser| browser.close(run));
    }
}

/// Runs the plan and writes its evidence. `watch` gets each event, in order, with the report so far.
pub fn run(plan: &Plan, run_host: &dyn RunHost, watch: Watcher) -> Result<Report> {
    let secrets = vec![SecretGuard::hold(&plan.secrets)].into();
    let run = Run {
        plan,
        run_host,
        evidence: Evidence::begin(plan, watch)?,
        browsers: Browsers::default(),
        roles: Roles::of(plan),
        services: Services::default(),
        learning: Learning::default(),
        values: Mutex::default(),
        secrets,
        late_secrets: Mutex::default(),
        remedies: Mutex::default(),
        cleanup: Mutex::default(),
        baselines: Mutex::default(),
        kept: Mutex::default(),
    };
    let channel = Channel::open(&run_host.home().channels(), &run.evidence.id);
    std::thread::scope(|scope| {
        let _serving = channel.as_ref().map(|channel| channel.serve(scope, &run));
        let (watching, ended) = std::sync::mpsc::channel::<()>();
        let run = &run;
        scope.spawn(move || {
            while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                run.services.notice_endings(run.owner());
            }
        });
        match channel.as_ref().map_err(Error::clone).and_then(|_| run.prepare()) {
            Ok(()) => {
                match run.carry_out() {
                    Ok(()) if plan.keep_open => run.stay_open(),
                    Ok(()) => {}
                    Err(error) => run.abort(error),
                }
                run.tear_down();
                run.record_coverage();
            }
            Err(error) => run.abort(error),
        }
        drop(watching);
        run.clean_up();
        run.evidence.finish()
    })
}

impl Run<'_> {
    pub fn emit(&self, event: Event) {
        self.evidence.emit(event);
    }

    pub fn owner(&self) -> ProgramOwner<'_> {
        ProgramOwner {
            plan: self.plan,
            run_host: self.run_host,
            evidence: Some(&self.evidence),
            cleanup: &self.cleanup,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.run_host.interrupted().load(Ordering::Relaxed)
    }

    pub fn abort(&self, error: Error) {
        self.emit(Event::Aborted { error: if self.is_interrupted() { Error::cancelled() } else { error } });
    }

    /// Whether the remedy may be tried, which each may be once in a run.
    pub fn take_remedy(&self, remedy: Remedy, reason: &str) -> bool {
        let mut tried = locked(&self.remedies);
        let is_new = !tried.contains(&remedy);
        if is_new {
            tried.push(remedy);
            self.emit(Event::RemedyTried(RemedyTried { remedy, reason: reason.to_owned() }));
        }
        is_new
    }

    /// Only the first step to ask may write a baseline. `Err` names that step.
    pub fn baseline_author(&self, path: &Path, step: String) -> Result<(), String> {
        let first = locked(&self.baselines).entry(path.to_owned()).or_insert(step.clone()).clone();
        if first == step { Ok(()) } else { Err(first) }
    }

    pub fn may_remain(&self, what: impl IntoIterator<Item = String>) {
        locked(&self.cleanup).may_remain.extend(what);
    }

    pub fn leaves_alone(&self, what: String) {
        locked(&self.cleanup).not_owned.push(what);
    }

    /// Closes a test's tabs. A run that is kept open keeps the last test's, and those of the latest that failed.
    pub fn finish_with(
        &self,
        tabs: Box<dyn Dispatch>,
        browser: Option<Arc<RunBrowser>>,
        may_keep: bool,
        has_failed: bool,
    ) {
        let used = Used { tabs, browser, has_failed };
        if !(may_keep && self.plan.keep_open) {
            return used.close(self);
        }
        let mut kept = locked(&self.kept);
        kept.extract_if(.., |used| !used.has_failed).for_each(|used| used.close(self));
        kept.push(used);
        let excess = kept.len().saturating_sub(KEPT_TESTS);
        kept.drain(..excess).for_each(|used| used.close(self));
    }

    /// Runs `work` on the last test's tabs, or else on the run's own.
    pub fn with_open_tabs<T>(&self, work: impl FnOnce(&mut dyn Dispatch) -> Result<T>) -> Result<T> {
        match locked(&self.kept).last_mut() {
            Some(used) => work(&mut *used.tabs),
            None => self.browsers.session(self)?.with_leader(work),
        }
    }

    fn prepare(&self) -> Result<()> {
        let plan = self.plan;
        // First, so that nobody is asked to confirm what cannot be done.
        let chosen = if plan.needs_browser() { self.browsers.choose(self) } else { Ok(()) };
        self.require_writes_allowed().and(chosen).and_then(|()| self.confirm())?;
        self.services.start_all(self.owner())
    }

    fn carry_out(&self) -> Result<()> {
        let plan = self.plan;
        plan.setup.iter().try_for_each(|setup| checks::hook(self, "setup", setup))?;
        self.emit(Event::PassStarted(Pass {
            number: 1,
            tests: plan.chosen_tests().map(|test| test.name.clone()).collect(),
            ..Pass::default()
        }));
        let numbered: Vec<_> = plan.tests.iter().enumerate().collect();
        let (chosen, in_reserve) = numbered.split_at(plan.chosen_tests().count());
        self.run_tests(chosen)?;
        self.run_reserve(in_reserve)?;
        if plan.retry_relaxed_web {
            self.retry_relaxed(&numbered)?;
            self.services.require_running(self.owner())?;
        }
        let [flaky, skipped] = self.evidence.look(|report| {
            [|test: &&TestResult| test.flaky, |test: &&TestResult| test.status == Status::Skipped]
                .map(|is| report.tests.iter().filter(is).count())
        });
        if self.has_failed_enough() && skipped > 0 {
            self.emit(Event::Noted {
                what: format!("--max-failures was reached, with {} to go", count(skipped, "test")),
            });
        }
        if plan.choices.fail_on_flaky && flaky > 0 && self.evidence.look(Report::verdict) != Status::Failed {
            let message =
                format!("{} passed only at a later attempt (--fail-on-flaky)", count(flaky, "test"));
            self.abort(Error::new(Code::TestFailed, message, "see the first attempts in report.html"));
        }
        self.require_uninterrupted()
    }

    fn run_tests(&self, tests: &[(usize, &Test)]) -> Result<()> {
        for group in
            tests.chunk_by(|one, next| one.1.may_share_the_browser() && next.1.may_share_the_browser())
        {
            self.side_by_side(group, &|index, test| checks::run(self, index, test));
            self.require_uninterrupted()?;
            self.services.require_running(self.owner())?;
        }
        Ok(())
    }

    /// Under `--changed`, runs the tests that were to be skipped, until passing ones have loaded each changed file. A fault
    /// in a function that nobody calls can still keep its module from being built. After a new side effect, all run.
    fn run_reserve(&self, tests: &[(usize, &Test)]) -> Result<()> {
        let Some(impact) = &self.plan.impact else { return Ok(()) };
        let add = |test: &Test, reason| {
            self.emit(Event::TestAdded { test: test.name.clone(), kind: test.kind, reason })
        };
        let new_side_effect = || self.evidence.look(|report| self.learning.new_side_effect(impact, report));
        let mut rest = Vec::new();
        for &(index, test) in tests {
            let lack =
                |report: &Report| self.learning.lack_of_proof(impact, impact.in_reserve_for(test)?, report);
            match self
                .evidence
                .look(lack)
                .filter(|_| !self.has_failed_enough() && new_side_effect().is_none())
            {
                Some(reason) => {
                    add(test, reason);
                    self.run_tests(&[(index, test)])?;
                }
                None => rest.push((index, test)),
            }
        }
        let Some(reason) = new_side_effect() else { return Ok(()) };
        rest.iter().for_each(|(_, test)| add(test, reason.clone()));
        self.run_tests(&rest)
    }

    fn record_coverage(&self) {
        let Some(impact) = &self.plan.impact else { return };
        self.emit(match self.learning.conclude(impact, self.plan, &self.evidence.look(Report::clone)) {
            Ok(not_run) => Event::ChangesCovered { not_run },
            Err(error) => {
                Event::Noted { what: format!("the records for --changed were not kept: {}", error.message) }
            }
        });
    }

    fn has_failed_enough(&self) -> bool {
        let failures = || {
            self.evidence
                .look(|report| report.tests.iter().filter(|test| test.status == Status::Failed).count())
        };
        self.plan.choices.max_failures.is_some_and(|most| failures() >= most)
    }

    /// The tear-down also runs after an interrupt, and a further one ends it.
    fn tear_down(&self) {
        let Some(teardown) = &self.plan.teardown else { return };
        let interrupted = self.run_host.interrupted();
        let was_interrupted = interrupted.swap(false, Ordering::Relaxed);
        match checks::hook(self, "teardown", teardown) {
            Err(error) if self.evidence.look(|report| report.error.is_some()) => {
                self.emit(Event::Noted { what: error.message })
            }
            Err(error) => self.abort(error),
            Ok(()) => {}
        }
        interrupted.fetch_or(was_interrupted, Ordering::Relaxed);
    }

    pub fn values(&self) -> LateValues {
        locked(&self.values).clone()
    }

    pub fn keep_values(&self, more: &LateValues) {
        locked(&self.values).extend(more.clone());
    }

    pub fn hold_secret(&self, value: &str) {
        locked(&self.late_secrets).push(value.to_owned());
        locked(&self.secrets).push(SecretGuard::hold(&[value.to_owned()]));
    }

    pub fn require_uninterrupted(&self) -> Result<()> {
        if self.is_interrupted() { Err(Error::cancelled()) } else { Ok(()) }
    }

    fn require_writes_allowed(&self) -> Result<()> {
        match self.plan.writes.first().filter(|_| !self.plan.may_ask_for_writes) {
            Some(write) => Err(Error::new(
                Code::ConfirmationRequired,
                format!("{write}, and policy.externalWrites is \"deny\" or the run is --read-only"),
                "leave the write out, or set that to \"confirm\" and have a person say yes",
            )),
            None => Ok(()),
        }
    }

    /// Asks separately about an isolated profile and about external writes. No answer is reused.
    fn confirm(&self) -> Result<()> {
        let plan = self.plan;
        let isolation = plan
            .isolated
            .then(|| "use an isolated profile, which has no logins and is deleted afterwards".to_owned());
        let writes = (!plan.writes.is_empty())
            .then(|| format!("make real external writes:\n  {}", plan.writes.join("\n  ")));
        for (what, kind) in [(isolation, "an isolated profile"), (writes, "an external write")] {
            let Some(what) = what else { continue };
            let project = firn_core::text::quote_short(&plan.name);
            let place = self.run_host.confirm(&format!("Run {} of {project} would {what}", self.evidence.id));
            let place =
                place.map_err(|error| error.within(format!("{kind} needs a person's confirmation")))?;
            self.emit(Event::Confirmed(Confirmation { what: what.replace("\n ", ""), place: place.into() }));
        }
        Ok(())
    }

    fn side_by_side(&self, tests: &[(usize, &Test)], run: &(dyn Fn(usize, &Test) + Sync)) {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some((index, test)) = tests
                .get(next.fetch_add(1, Ordering::Relaxed))
                .filter(|_| !self.is_interrupted() && !self.has_failed_enough())
            {
                run(*index, test);
            }
        };
        std::thread::scope(|scope| {
            (0..self.plan.parallel_pages.min(tests.len())).for_each(|_| _ = scope.spawn(work))
        });
    }

    /// Retries the tests that browser security provably blocked, in a browser with those defences off.
    fn retry_relaxed(&self, tests: &[(usize, &Test)]) -> Result<()> {
        let blocks_of = |test: &Test| {
            let last = self.evidence.look(|report| report.test(&test.name)?.attempts.last().cloned());
            last.filter(|last| last.status == Status::Failed && last.outside.is_none())
                .map(|last| last.blocks)
                .unwrap_or_default()
        };
        let blocked: Vec<_> = tests.iter().copied().filter(|(_, test)| !blocks_of(test).is_empty()).collect();
        let trigger: Vec<_> = blocked.iter().flat_map(|(_, test)| blocks_of(test)).collect();
        let Some(first) = trigger.first() else { return Ok(()) };
        self.take_remedy(Remedy::RelaxedWeb, &format!("{} block: {}", first.kind, first.proof));
        let defences =
            Vec::from_iter(trigger.iter().map(|block| block.kind).collect::<std::collections::BTreeSet<_>>());
        self.emit(Event::PassStarted(Pass {
            number: 2,
            relaxed_web: true,
            tests: blocked.iter().map(|(_, test)| test.name.clone()).collect(),
            added_arguments: defences
                .iter()
                .filter_map(|defence| defence.argument())
                .map(str::to_owned)
                .collect(),
            bypassed_csp: defences.contains(&Defence::Csp),
            trigger,
            ..Pass::default()
        }));
        let relaxed = self.browsers.relaxed(self, defences)?;
        for group in
            blocked.chunk_by(|one, next| one.1.may_share_the_browser() && next.1.may_share_the_browser())
        {
            self.side_by_side(group, &|index, test| checks::run_relaxed(self, &relaxed, index, test));
        }
        relaxed.close(self);
        Ok(())
    }

    fn stay_open(&self) {
        if self.plan.needs_browser()
            && let Err(error) = self.browsers.session(self)
        {
            return self.abort(error);
        }
        self.emit(Event::KeptOpen);
        while !self.is_interrupted() {
            if let Err(error) = self.services.require_running(self.owner()) {
                return self.abort(error);
            }
            std::thread::sleep(POLL);
        }
    }

    fn clean_up(&self) {
        self.emit(Event::Waiting { what: "cleaning up".into() });
        locked(&self.kept).drain(..).for_each(|used| used.close(self));
        self.browsers.close(self);
        self.services.stop(self.owner());
        let cleanup = std::mem::take(&mut *locked(&self.cleanup));
        if !cleanup.may_remain.is_empty() {
            let message =
                format!("the clean-up failed, and this may remain: {}", cleanup.may_remain.join("; "));
            self.emit(Event::Aborted {
                error: Error::new(Code::CleanupFailed, message, "look for it, and end or delete it yourself"),
            });
        }
        self.emit(Event::CleanedUp(Cleanup { complete: cleanup.may_remain.is_empty(), ..cleanup }));
    }
}
