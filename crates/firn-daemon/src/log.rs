//! `daemon.log`: failed commands with what led up to them, and whatever else no reply tells. It is redacted.

use std::io::{self, Write};
use std::time::Duration;

use firn_core::caller::Caller;
use firn_core::{Error, redact};
use tracing::Level;

/// Redacts and writes to standard error, which the client has pointed at the log. Each write is one whole entry.
struct Redacted;

impl Write for Redacted {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(redact::log(&String::from_utf8_lossy(entry)).as_bytes()).map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn start() {
    let level = if std::env::var_os("FIRN_TRACE").is_some() { Level::TRACE } else { Level::INFO };
    tracing_subscriber::fmt().with_writer(|| Redacted).with_target(false).with_max_level(level).init();
}

/// Logs a failed command. Its arguments are left out, since they may hold a password.
pub(crate) fn failure(caller: &Caller, command: &str, took: Duration, error: &Error) {
    let (agent, profile, tab) = (&caller.agent, &caller.profile, &caller.tab);
    tracing::warn!(agent, profile, tab, command, took_ms = took.as_millis(), code = %error.code, cause = error.message, "a command failed");
}
