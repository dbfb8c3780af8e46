//! What the tests share: the built binary in a home of its own, and a loopback site.

mod browser;
mod cli;
#[cfg(target_os = "linux")]
mod display;
mod mcp;
mod node;
pub mod project;
mod running;
mod site;
pub mod system;
pub mod task;

use std::time::{Duration, Instant};

#[cfg(unix)]
pub use browser::{real_browser, real_headless_shell, write_script};
pub use cli::{Firn, Outcome, reference};
#[cfg(target_os = "linux")]
pub use display::Display;
pub use mcp::Mcp;
pub use node::{cases_in, repository, run_peer, run_playwright};
pub use running::{Chrome, Server, ask};
pub use site::{Request, Response, Site, free_port};
pub use system::signal;

/// Far beyond anything that a passing test needs, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls for a condition that announces itself to nobody, such as the end of another's child process.
#[track_caller]
pub fn eventually<T>(what: &str, check: impl FnMut() -> Option<T>) -> T {
    let Some(found) = poll(check) else { panic!("gave up waiting for {what}") };
    found
}

fn poll<T>(mut check: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let found = check();
        if found.is_some() || Instant::now() >= deadline {
            return found;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn await_exit(pid: u32) {
    eventually(&format!("the end of process {pid}"), || (!firn_os::process::is_running(pid)).then_some(()));
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{}", firn_core::text::shorten(text, 4000));
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{}", firn_core::text::shorten(text, 4000));
}
