//! A program that cannot outlive whoever started it. A Job Object ensures that, with no supervisor process.

use std::io;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::Duration;

use super::programs::startable;
use super::tree::ProcessTree;

/// Dropping it ends the program too.
pub struct Supervised(ProcessTree);

impl Supervised {
    /// Runs the program, arguments, folder and added variables of `command`, with no input.
    pub fn spawn(command: &Command, output: io::PipeWriter) -> io::Result<Self> {
        ProcessTree::spawn(startable(command).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output))
            .map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.0.status()
    }

    /// Whether the process is the program, or one that it started.
    pub fn has(&self, pid: u32) -> bool {
        self.0.has(pid)
    }

    /// Ends the program and all that it started. Returns the processes that may still run.
    pub fn stop(self) -> Vec<u32> {
        self.0.terminate(Duration::ZERO)
    }
}

pub fn supervise_if_asked() -> Option<ExitCode> {
    None
}
