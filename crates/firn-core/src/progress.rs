//! One budget and one log per command. Cancellation is dropping the command's future.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use tokio::time::Instant;

use crate::Error;

/// How long a page may take to load, unless the caller chose a timeout.
const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(30);
const LOG_LINES: usize = 20;

pub struct Progress {
    started: Cell<Instant>,
    timeout: Duration,
    chosen: bool,
    log: RefCell<Vec<String>>,
}

impl Progress {
    pub fn new(chosen: Option<Duration>, default: Duration) -> Self {
        let timeout = chosen.unwrap_or(default);
        Self { started: Instant::now().into(), timeout, chosen: chosen.is_some(), log: RefCell::default() }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn chosen_timeout(&self) -> Option<Duration> {
        self.chosen.then_some(self.timeout)
    }

    /// When waiting for a condition ends.
    pub fn deadline(&self) -> Instant {
        self.started.get() + self.timeout
    }

    pub fn elapsed(&self) -> Duration {
        self.started.get().elapsed()
    }

    /// Restarts the timeout, for the next of several targets.
    pub fn renew(&self) {
        self.started.set(Instant::now());
    }

    pub fn expired(&self) -> bool {
        Instant::now() >= self.deadline()
    }

    /// How long to wait for a server. A click gives up on its target soon, but not on the page it opens.
    pub fn navigation_timeout(&self) -> Duration {
        if self.chosen { self.timeout } else { NAVIGATION_TIMEOUT.max(self.timeout) }
    }

    /// Records what the command is waiting for. Repeats are folded.
    pub fn note(&self, line: &str) {
        let mut log = self.log.borrow_mut();
        if log.len() < LOG_LINES && log.last().is_none_or(|last| last != line) {
            log.push(line.to_owned());
        }
    }

    /// Adds the log to a failure, if it says more than the failure does.
    pub fn explain(&self, mut error: Error) -> Error {
        let log = self.log.borrow();
        if log.len() > 1 {
            error.details.get_or_insert_with(|| Box::new(serde_json::json!({})))["log"] = log.clone().into();
        }
        error
    }
}
