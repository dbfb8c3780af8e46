//! Waiting for the document that a tab is loading, and reporting the outcome.

use std::time::Duration;

use firn_core::load_failure::LoadFailure;
use firn_core::{Progress, Result, redact};
use firn_protocol::changes::PageLoad;
use tokio::time::Instant;

use super::frames::Phase;
use super::tab::Tab;

/// A document that takes longer to arrive in full is used as far as it has come.
const PARSE_WAIT: Duration = Duration::from_secs(10);

/// How long a parsed document's images and frames are waited for. One of them may never come.
pub(crate) const RESOURCE_WAIT: Duration = Duration::from_secs(3);

impl Tab {
    /// Waits until a navigation that is under way has brought a parsed document.
    pub(crate) async fn await_document(&self, progress: &Progress) -> Result<()> {
        self.follow_phases(Duration::ZERO, progress).await
    }

    /// Like `await_document`, and then waits a while for the load event.
    pub(crate) async fn await_load(&self, progress: &Progress) -> Result<()> {
        self.follow_phases(RESOURCE_WAIT, progress).await
    }

    async fn follow_phases(&self, resource_wait: Duration, progress: &Progress) -> Result<()> {
        let limit = progress.navigation_timeout();
        let deadline = Instant::now() + limit;
        loop {
            let phase = self.state().frames.main_phase().clone();
            let until = match phase {
                Phase::Idle => return Ok(()),
                Phase::Requested(due) => due,
                Phase::Started(_) => deadline,
                Phase::Committed(at) => at + PARSE_WAIT,
                Phase::Parsed(at) => at + resource_wait,
            };
            let until = until.min(deadline);
            if Instant::now() >= until
                || !self.wait_for(until, |state| *state.frames.main_phase() != phase).await?
            {
                return if let Phase::Started(url) = phase {
                    Err(self.give_up_on(&url, limit))
                } else {
                    Ok(())
                };
            }
        }
    }

    /// The HTTP status of the tab's document, or why it failed to load.
    pub(crate) fn load_outcome(&self) -> (Option<u16>, Option<LoadFailure>) {
        let state = self.state();
        let outcome = state.network.document_outcome(&state.frames.loader_id);
        let status = outcome.clone().and_then(Result::ok);
        let error = (state.frames.failed && status.is_none())
            .then(|| outcome.and_then(Result::err).unwrap_or(LoadFailure::network("the browser refused it")));
        (status, error)
    }

    pub(crate) async fn arrival(&self) -> PageLoad {
        let title = redact::text(&self.title().await).into_owned();
        let ((status, error), state) = (self.load_outcome(), self.state());
        let loading =
            matches!(state.frames.main_phase(), Phase::Committed(_) | Phase::Parsed(_)) && !self.is_held();
        PageLoad {
            url: self.url(),
            status,
            title: Some(if state.frames.failed { String::new() } else { title }),
            blocked: error.as_ref().is_some_and(LoadFailure::is_by_policy),
            error: error.map(|failure| failure.text),
            loading,
        }
    }
}
