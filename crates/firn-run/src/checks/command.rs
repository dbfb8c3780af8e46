//! A command test: a program that must exit with 0.

use std::time::Duration;

use firn_core::duration::Span;
use firn_core::{Code, Error, Result};

use super::RunningAttempt;
use crate::logged::Logged;
use crate::plan::Program;
use crate::report::FileRole;

const POLL: Duration = Duration::from_millis(2);

pub(super) fn run(running: &mut RunningAttempt, program: &Program) -> Result<()> {
    let (run, log) = (running.run, running.log_name());
    let process = Logged::start(run, ("test", running.name), program, &log, None)?;
    while process.status().is_none() && !running.time_left().is_zero() && !run.is_interrupted() {
        std::thread::sleep(POLL);
    }
    let (status, said) = (process.status(), process.stop(run));
    running.attach(FileRole::Log, log.clone());
    let cause = match status {
        Some(status) if status.success() => return Ok(()),
        Some(status) => format!("the command ended with {status}"),
        None if run.is_interrupted() => return Err(Error::cancelled()),
        None => format!("the command did not end in {}", Span(running.timeout)),
    };
    Err(Error::new(
        Code::TestFailed,
        format!("{cause}{said}"),
        format!("read {}", run.evidence.folder.join(log).display()),
    ))
}
