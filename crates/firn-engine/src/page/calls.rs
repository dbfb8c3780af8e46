//! Calls that a page must answer. Each ends with a reply or with the reason why none will come.

use std::time::Duration;

use firn_chromium::{Command, Failure, Reason, Refusal, Session, cdp};
use firn_core::duration::Span;
use firn_core::{Code, Error, Hint, Progress, Result};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::tab::Tab;

/// A reply that takes longer than this makes us ask whether the page is alive.
const LIVENESS_CHECK_AFTER: Duration = Duration::from_millis(500);
const UNRESPONSIVE: Duration = Duration::from_secs(7);
/// Allows a call that began just before the deadline to finish.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) enum CallTimeout {
    Normal,
    /// Our own work on a very large page keeps its thread busy, which is no hang.
    HeavyWork,
    /// The normal timeout, keeping only this many bytes of each string in the reply.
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
    /// Sends at once. Awaiting the result fails if the page hangs, ends, pauses or opens a dialog.
    pub(crate) fn call<'a, R: DeserializeOwned + 'a>(
        &'a self,
        session: &'a Session,
        command: Command<R>,
        progress: &'a Progress,
    ) -> impl Future<Output = Result<R>> + 'a {
        self.call_with(CallTimeout::Normal, session, command, progress)
    }

    pub(crate) fn call_with<'a, R: DeserializeOwned + 'a>(
        &'a self,
        time_limit: CallTimeout,
        session: &'a Session,
        command: Command<R>,
        progress: &'a Progress,
    ) -> impl Future<Output = Result<R>> + 'a {
        let (method, sent) = (command.method(), self.try_call(time_limit, session, command, progress));
        async move { sent.await?.map_err(|refusal| self.browser.refusal(method, &refusal)) }
    }

    /// Like `call_with`, but returns the browser's refusal, unless its cause is that the page has changed or ended.
    pub(crate) fn try_call<'a, R: DeserializeOwned + 'a>(
        &'a self,
        time_limit: CallTimeout,
        session: &'a Session,
        command: Command<R>,
        progress: &'a Progress,
    ) -> impl Future<Output = Result<Result<R, Refusal>>> + 'a {
        // Behind a dialog a call would wait, and then run when nobody expects it.
        let string_limit = if let CallTimeout::Clipped(limit) = time_limit { Some(limit) } else { None };
        let pending = self.require_usable().map(|()| session.call_clipped(command, string_limit));
        async move {
            let pending = pending?;
            tokio::select! {
                biased;
                outcome = pending => match outcome {
                    Ok(reply) => Ok(Ok(reply)),
                    Err(failure) => self.explain(failure).await.map(Err),
                },
                error = self.until(|state| self.interruption(state)) => Err(error),
                error = self.watch(session, time_limit, progress) => Err(error),
            }
        }
    }

    async fn explain(&self, failure: Failure) -> Result<Refusal> {
        let refusal = match failure {
            Failure::Refused(refusal) if refusal.reason != Reason::Vanished => Some(refusal),
            _ => None,
        };
        // The crash event may arrive just after the failure that the crash caused.
        if !self.browser.is_alive()
            || refusal.as_ref().is_some_and(|refusal| refusal.reason == Reason::Crashed)
        {
            _ = timeout(LIVENESS_CHECK_AFTER, self.until(|state| state.ending)).await;
        }
        let ending = self.state().ending;
        ending.map_or_else(|| refusal.ok_or_else(page_changed), |ending| Err(self.ending_error(ending)))
    }

    /// The watchdog for a call: completes with an error once there is no point in waiting further.
    async fn watch(&self, session: &Session, time_limit: CallTimeout, progress: &Progress) -> Error {
        let limit = progress.navigation_timeout();
        let started = Instant::now();
        let silence = match time_limit {
            CallTimeout::Normal | CallTimeout::Clipped(_) => {
                progress.chosen_timeout().unwrap_or(UNRESPONSIVE).max(GRACE)
            }
            CallTimeout::HeavyWork => limit.max(GRACE),
        };
        // The browser holds back every call while it waits for the next page's server.
        let awaited_url = || self.state().frames.awaited_url();
        loop {
            sleep(LIVENESS_CHECK_AFTER).await;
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
                    Hint::ReloadOrWait,
                );
            } else if started.elapsed() >= limit + GRACE {
                return Error::new(
                    Code::Timeout,
                    format!("the page gave no result in {}", Span(limit)),
                    Hint::RaiseTimeout,
                );
            }
        }
    }

    pub(crate) async fn answers_within(&self, session: &Session, limit: Duration) -> bool {
        timeout(limit, session.call(cdp::runtime::ping())).await.is_ok()
    }

    /// Stops a navigation whose server does not answer.
    pub(crate) fn give_up_on(&self, url: &str, waited: Duration) -> Error {
        self.session.send(cdp::page::stop_loading());
        self.update(|state| state.frames.abandon_navigation());
        Error::new(
            Code::Timeout,
            format!(
                "{} did not answer in {}, so loading was stopped",
                firn_core::redact::text(url),
                Span(waited)
            ),
            Hint::CheckServer,
        )
    }
}
