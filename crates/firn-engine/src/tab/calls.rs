//! Calls that a page must answer. Each ends with a reply or with the reason why none will come.

use std::time::Duration;

use firn_cdp::{Failure, Session};
use firn_core::duration::Span;
use firn_core::{Code, Error, Progress, Result};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::Tab;

/// A reply that takes longer than this makes us ask whether the page is alive.
const SUSPICION: Duration = Duration::from_millis(500);
const UNRESPONSIVE: Duration = Duration::from_secs(7);
/// Allows a call that began just before the deadline to finish.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) enum Patience {
    Normal,
    /// Our own work on a very large page keeps its thread busy, which is no hang.
    HeavyWork,
    /// The normal patience, for a reply of which only so many bytes of each string are kept.
    Clipped(usize),
}

pub(crate) fn page_changed() -> Error {
    Error::new(
        Code::PageChanged,
        "the page changed while it was being used",
        "take a new snapshot and try again",
    )
}

impl Tab {
    /// Sends at once; awaiting the result watches over the reply.
    pub(crate) fn call<'a>(
        &'a self,
        session: &'a Session,
        method: &'a str,
        params: Value,
        progress: &'a Progress,
    ) -> impl Future<Output = Result<Value>> + 'a {
        self.call_with(Patience::Normal, session, method, params, progress)
    }

    pub(crate) fn call_with<'a>(
        &'a self,
        patience: Patience,
        session: &'a Session,
        method: &'a str,
        params: Value,
        progress: &'a Progress,
    ) -> impl Future<Output = Result<Value>> + 'a {
        // Behind a dialog a call would wait, and then run when nobody expects it.
        let string_limit = if let Patience::Clipped(limit) = patience { Some(limit) } else { None };
        let pending = self.require_usable().map(|()| session.call_clipped(method, params, string_limit));
        async move {
            let pending = pending?;
            tokio::select! {
                biased;
                outcome = pending => match outcome {
                    Ok(reply) => Ok(reply),
                    Err(failure) => Err(self.explain(method, failure).await),
                },
                error = self.until(|state| self.interruption(state)) => Err(error),
                error = self.watch(session, patience, progress) => Err(error),
            }
        }
    }

    async fn explain(&self, method: &str, failure: Failure) -> Error {
        let vanished = [
            "context",
            "navigated or closed",
            "Could not find",
            "No node",
            "No frame",
            "not found",
            "box model",
            "Not attached",
        ];
        let cause = match failure {
            Failure::Refused(cause) if vanished.iter().any(|sign| cause.contains(sign)) => None,
            Failure::Refused(cause) => Some(cause),
            Failure::Gone => None,
        };
        // The news of a crash may be just behind the failure that it caused.
        if !self.browser.is_alive() || cause.as_ref().is_some_and(|cause| cause.contains("crashed")) {
            _ = timeout(SUSPICION, self.until(|state| state.ending)).await;
        }
        let ending = self.state().ending;
        match (ending, cause) {
            (Some(ending), _) => self.ending_error(ending),
            (None, Some(cause)) => self.browser.refusal(method, &cause),
            (None, None) => page_changed(),
        }
    }

    /// Ends only when there is no point in waiting further.
    async fn watch(&self, session: &Session, patience: Patience, progress: &Progress) -> Error {
        let limit = progress.navigation_timeout();
        let started = Instant::now();
        let silence = match patience {
            Patience::Normal | Patience::Clipped(_) => {
                progress.chosen_timeout().unwrap_or(UNRESPONSIVE).max(GRACE)
            }
            Patience::HeavyWork => limit.max(GRACE),
        };
        // The browser holds back every call while it waits for the next page's server.
        let awaited_url = || self.state().frames.awaited_url();
        loop {
            sleep(SUSPICION).await;
            if let Some(url) = awaited_url() {
                if started.elapsed() >= limit {
                    return self.give_up_on(&url, limit);
                }
            } else if !self.answers_within(session, silence).await && awaited_url().is_none() {
                return Error::new(
                    Code::PageUnresponsive,
                    format!(
                        "{} has not responded for {} at {}",
                        self.id(),
                        Span(started.elapsed()),
                        self.url()
                    ),
                    "run firn reload or close the tab; if it is only busy, raise --timeout",
                );
            } else if started.elapsed() >= limit + GRACE {
                return Error::new(
                    Code::Timeout,
                    format!("the page gave no result in {}", Span(limit)),
                    "raise --timeout",
                );
            }
        }
    }

    pub(crate) async fn answers_within(&self, session: &Session, limit: Duration) -> bool {
        timeout(limit, session.call("Runtime.evaluate", json!({"expression": "0"}))).await.is_ok()
    }

    /// Stops a navigation whose server does not answer.
    pub(crate) fn give_up_on(&self, url: &str, waited: Duration) -> Error {
        self.session.send("Page.stopLoading", json!({}));
        self.update(|state| state.frames.abandon_navigation());
        Error::new(
            Code::Timeout,
            format!(
                "{} did not answer in {}, so loading was stopped",
                firn_core::redact::text(url),
                Span(waited)
            ),
            "check the server, or raise --timeout",
        )
    }
}
