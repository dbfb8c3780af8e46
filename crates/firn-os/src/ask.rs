//! Asking a person for a yes: at the terminal, or else in a dialog on the desktop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use firn_core::text::inert;
use firn_core::{Code, Error, Result};

use crate::platform::prompt::{at_terminal, on_desktop};

const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// Returns where the yes was given. `what` says what would be done, a line for each thing.
pub fn confirm(what: &str, interrupted: &AtomicBool) -> Result<&'static str> {
    let deadline = Instant::now() + PATIENCE;
    let waits = || Instant::now() < deadline && !interrupted.load(Ordering::Relaxed);
    let question = format!("firn needs your confirmation.\n{}", inert(what));
    let asked = at_terminal(&question, &waits).map(|answer| ("terminal", answer));
    match asked.or_else(|| Some(("desktop", on_desktop(&question, &waits)?))) {
        Some((place, Some(true))) => Ok(place),
        Some(_) if interrupted.load(Ordering::Relaxed) => Err(Error::cancelled()),
        Some((place, Some(false))) => Err(Error::new(
            Code::ConfirmationDeclined,
            format!("no yes was given at the {place}"),
            "if it is wanted after all, run it again and answer yes",
        )),
        asked => Err(Error::new(
            Code::ConfirmationRequired,
            if asked.is_some() {
                "nobody answered in two minutes"
            } else {
                "there is no terminal or desktop to ask a person at"
            },
            "have a person run it in a terminal; no flag, variable or file can confirm",
        )),
    }
}

pub(crate) fn is_yes(answer: &[u8]) -> bool {
    matches!(&answer.trim_ascii().to_ascii_lowercase()[..], b"y" | b"yes")
}
