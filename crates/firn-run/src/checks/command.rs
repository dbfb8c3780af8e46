//! A program that must exit with 0.

use std::time::{Duration, Instant};

use firn_core::detail::LINES;
use firn_core::duration::Span;
use firn_core::{Code, Error, Result};

use super::steps::StepRunner;
use crate::logged::Logged;
use crate::plan::{Program, Step};
use crate::report::FileRole;

const POLL: Duration = Duration::from_millis(2);

impl StepRunner<'_, '_> {
    /// The log for a step's own output, which is the main one if the step is the whole of its test.
    pub(super) fn output_log(&self, step: &Step) -> String {
        let part = step.place.as_ref().map(|_| format!("step{}", self.running.attempt.steps.len() + 1));
        self.running.log_name(part.as_deref())
    }

    /// The limit that a step without a page has, as an error states it, and the time that is left of it.
    pub(super) fn time_for(&self, timeout_ms: Option<u64>) -> (Span, Duration) {
        match (timeout_ms.map(Duration::from_millis), self.running.time_left()) {
            (Some(own), left) if own < left => (Span(own), own),
            (_, left) => (Span(self.running.timeout), left),
        }
    }

    pub(super) fn command(&mut self, program: &Program, step: &Step) -> Result<()> {
        let (run, log, (limit, left)) =
            (self.running.run, self.output_log(step), self.time_for(step.timeout_ms));
        let (process, deadline) = (
            Logged::start(run.owner(), ("test", self.running.name), program, &log, None, None)?,
            Instant::now() + left,
        );
        while process.status().is_none() && Instant::now() < deadline && self.require_uninterrupted().is_ok()
        {
            std::thread::sleep(POLL);
        }
        let (status, said) = (process.status(), process.stop(run.owner()));
        self.running.attach(FileRole::Log, log.clone());
        let cause = match status {
            Some(status) if status.success() => return Ok(()),
            Some(status) => format!("the command ended with {status}"),
            None => self.require_uninterrupted().map(|()| format!("the command did not end in {limit}"))?,
        };
        Err(Error::new(Code::TestFailed, cause, format!("read {}", run.evidence.folder.join(log).display()))
            .with(LINES, said))
    }
}
