//! A person's hold on a tab, during which commands wait.

use std::rc::Rc;
use std::time::Duration;

use firn_core::{Code, Error, Hint, Progress, Result};
use firn_protocol::Notice;
use tokio::time::{Instant, timeout_at};

use super::{State, Tab};

/// A takeover expires after this, in case firn's console was killed. An open console prolongs it sooner.
const TAKEOVER_LIFE: Duration = Duration::from_secs(5 * 60);

impl Tab {
    pub fn is_taken(&self) -> bool {
        self.taken_until.get().is_some_and(|until| Instant::now() < until)
    }

    /// Whether it is taken over, and has not closed.
    pub fn is_with_person(&self) -> bool {
        self.is_taken() && self.state().ending.is_none()
    }

    /// The tab's opener and popups, and theirs in turn, with the tab itself.
    pub(crate) fn family(&self) -> Vec<Rc<Tab>> {
        let all = self.owner().map(|owner| owner.all()).unwrap_or_default();
        all.into_iter().filter(|tab| tab.first_opener == self.first_opener).collect()
    }

    /// Hands the tab to a person, and makes commands wait. Its family comes along, since a login often spans popups.
    pub fn take_over(&self) {
        let until = Some(Instant::now() + TAKEOVER_LIFE);
        self.family().iter().for_each(|tab| tab.taken_until.set(until));
        self.taken_until.set(until);
    }

    /// Returns whether a person had the tab.
    pub(crate) fn end_takeover(&self) -> bool {
        self.taken_until.take().inspect(|_| self.wake()).is_some()
    }

    pub fn hand_back(&self) {
        if self.end_takeover() {
            self.notify(Notice::HandedBack { tab: self.id() });
        }
    }

    pub fn prolong_takeover(&self) {
        self.taken_until.set(self.is_taken().then(|| Instant::now() + TAKEOVER_LIFE));
    }

    pub async fn await_hand_back(&self, progress: &Progress) -> Result<()> {
        let is_free = |state: &State| (!self.is_taken() || state.ending.is_some()).then_some(());
        timeout_at(progress.deadline(), self.until(is_free))
            .await
            .ok()
            .or_else(|| is_free(&self.state()))
            .ok_or_else(|| {
                Error::new(
                    Code::AgentActiveTabBusy,
                    format!("a person has taken over {} in the console, so nothing was done", self.id()),
                    Hint::WaitForHandBack,
                )
            })
    }
}
