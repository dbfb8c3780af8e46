//! Carries out a plan.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use firn_core::wire::Dispatch;
use firn_core::{Error, Result};

use crate::events::Event;
use crate::plan::{Check, Test};
use crate::services::Services;
use crate::{Plan, Report, checks};

/// Where a run gets its tabs.
pub trait Browsers: Sync {
    /// `fresh` tabs have an empty cookie jar and storage, instead of the profile's.
    fn lease(&self, fresh: bool) -> Result<Box<dyn Dispatch>>;
}

pub(crate) struct Run<'a> {
    pub plan: &'a Plan,
    pub folder: &'a Path,
    pub browsers: &'a dyn Browsers,
    interrupted: &'a AtomicBool,
    sink: &'a (dyn Fn(Event) + Sync),
}

/// Runs the plan and writes its evidence. `watch` gets each event, in order, with the run's folder.
pub fn run(
    plan: &Plan,
    browsers: &dyn Browsers,
    interrupted: &AtomicBool,
    watch: &(dyn Fn(&Event, &Path) + Sync),
) -> Result<Report> {
    let report = Report::begin(plan)?;
    let folder = report.folder.clone();
    let report = Mutex::new(report);
    let sink = |event: Event| {
        if let Ok(mut report) = report.lock() {
            report.record(&event);
            watch(&event, &folder);
        }
    };
    let run = Run { plan, folder: &folder, browsers, interrupted, sink: &sink };
    if let Err(error) = run.carry_out() {
        run.emit(Event::Aborted(if run.is_interrupted() { Error::cancelled() } else { error }));
    }
    let mut report = report.into_inner().map_err(Error::internal)?;
    report.finish()?;
    Ok(report)
}

fn is_page(test: &Test) -> bool {
    matches!(test.check, Check::Page { .. })
}

impl Run<'_> {
    pub fn emit(&self, event: Event) {
        (self.sink)(event);
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn carry_out(&self) -> Result<()> {
        let plan = self.plan;
        plan.blocked.clone().map_or(Ok(()), Err)?;
        let mut services = Services::default();
        for (index, service) in plan.services.iter().enumerate() {
            services.start(self, index, service)?;
        }
        // Keeps the browser open between tests. It closes with this, unless someone else has joined it.
        let _browser = plan.tests.iter().any(is_page).then(|| self.browsers.lease(false)).transpose()?;
        let mut first = 0;
        for group in plan.tests.chunk_by(|one, next| is_page(one) && is_page(next)) {
            self.run_side_by_side(first, group);
            first += group.len();
            if self.is_interrupted() {
                return Err(Error::cancelled());
            }
            services.require_running()?;
        }
        Ok(())
    }

    fn run_side_by_side(&self, first: usize, tests: &[Test]) {
        let next = AtomicUsize::new(0);
        let work = || {
            while !self.is_interrupted() {
                let offset = next.fetch_add(1, Ordering::Relaxed);
                let Some(test) = tests.get(offset) else { break };
                self.emit(Event::TestFinished(checks::run(self, first + offset, test)));
            }
        };
        std::thread::scope(|scope| {
            (0..self.plan.parallel_pages.min(tests.len())).for_each(|_| _ = scope.spawn(work))
        });
    }
}
