//! An agent's request that a person take its tab over, which the console shows and answers.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::time::Duration;

use firn_core::duration::Span;
use firn_core::home::Home;
use firn_core::{Code, Error, Hint, Progress, Result};
use tokio::time::{Instant, timeout_at};

use crate::page::Tab;

/// A console in a background tab is heard from only once a minute.
const CONSOLE_SILENCE: Duration = Duration::from_secs(90);
/// A takeover ends by itself unless it is prolonged.
const RENEWAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    HandedBack,
    Declined,
}

#[derive(Default)]
struct Request {
    message: RefCell<Option<String>>,
    answer: Cell<Option<Answer>>,
}

fn request(tab: &Tab) -> &Request {
    tab.slots.get()
}

pub fn is_console_open(home: &Home) -> bool {
    let sign = home.console_sign();
    let written = sign.metadata().and_then(|about| about.modified());
    let pid = std::fs::read_to_string(&sign).ok().and_then(|text| text.trim().parse().ok());
    written.is_ok_and(|time| time.elapsed().unwrap_or_default() < CONSOLE_SILENCE)
        && pid.is_some_and(firn_os::process::is_running)
}

pub fn nobody(cause: &str) -> Error {
    Error::new(Code::NoDisplay, format!("there is nobody to ask: {cause}"), Hint::OpenConsole)
}

/// What the tab's agent is waiting for a person to do.
pub fn message(tab: &Tab) -> Option<String> {
    request(tab).message.borrow().clone()
}

/// Returns whether the tab's agent was waiting. Its command then ends the takeover, and tells of it.
pub fn answer(tab: &Tab, answer: Answer) -> bool {
    let was_asked = request(tab).message.take().is_some();
    if was_asked {
        request(tab).answer.set(Some(answer));
        tab.end_takeover();
    }
    was_asked
}

/// The file that tells every open console to look for an agent's request. Dropping it removes the file.
pub(crate) struct Sign(PathBuf);

impl Sign {
    pub fn put_up(tab: &Tab) -> Result<Self> {
        let path = tab.browser.home.ask_signs().join(tab.id());
        firn_os::files::write(&path, b"", true).map(|()| Self(path))
    }
}

impl Drop for Sign {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}

/// An open request. The tab and its popups are the person's until it is answered or dropped.
pub(crate) struct Asking<'a> {
    tab: &'a Tab,
    _sign: Sign,
}

impl<'a> Asking<'a> {
    pub fn begin(tab: &'a Tab, message: &str) -> Result<Self> {
        let sign = Sign::put_up(tab)?;
        request(tab).answer.take();
        request(tab).message.replace(Some(message.to_owned()));
        tab.take_over();
        Ok(Self { tab, _sign: sign })
    }

    /// A login's popup ends by closing itself, which counts as done.
    /// `is_summoned` is whether a link has reached the desktop. Otherwise only an open console can answer.
    pub async fn await_answer(&self, is_summoned: bool, progress: &Progress) -> Result<()> {
        let (tab, started) = (self.tab, Instant::now());
        while request(tab).answer.get().is_none() && tab.state().ending.is_none() {
            if Instant::now() >= progress.deadline() {
                let waited = Span(Duration::from_secs(started.elapsed().as_secs_f64().round() as u64));
                let message = format!("nobody handed the tab back in {waited}, and it is yours again");
                return Err(Error::new(Code::Timeout, message, "look at the page, and ask again if need be"));
            }
            if !is_summoned && !is_console_open(&tab.browser.home) {
                return Err(nobody("no console is open, and no desktop has shown the request"));
            }
            tab.family().iter().for_each(|tab| tab.prolong_takeover());
            let answered = tab.until(|_| request(tab).answer.get());
            _ = timeout_at(progress.deadline().min(Instant::now() + RENEWAL), answered).await;
        }
        if request(tab).answer.get() == Some(Answer::Declined) {
            return Err(Error::new(
                Code::ConfirmationDeclined,
                "the person declined",
                "go on without it, or stop",
            ));
        }
        Ok(())
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        request(self.tab).message.take();
        self.tab.family().iter().for_each(|tab| _ = tab.end_takeover());
    }
}
