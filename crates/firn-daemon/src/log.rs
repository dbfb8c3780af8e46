//! `daemon.log`: failed commands with what led up to them, and whatever else no reply tells. It is redacted.

use std::io::{self, Write};

use firn_core::redact;
use tracing::Level;

/// Standard error, which the client that starts the daemon has pointed at the log. It gets one whole entry in each write.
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
