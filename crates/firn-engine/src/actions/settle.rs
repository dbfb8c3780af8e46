//! Waits, briefly, for what an action or a navigation started. When nothing was started it returns at once.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::{Code, Error, Progress, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::Mark;
use crate::Tab;
use crate::tab::{Document, READ_DELAY, State};

/// The longest wait for an action's requests. Whatever takes longer is reported as pending.
const REQUEST_WAIT: Duration = Duration::from_secs(2);
/// The same after a page loads, when long polls are more common.
const LOAD_REQUEST_WAIT: Duration = Duration::from_secs(1);
/// The same before the page is said to have had no errors.
const VERDICT_WAIT: Duration = Duration::from_secs(4);
const DOWNLOAD_START: Duration = Duration::from_secs(2);
const DOWNLOAD_END: Duration = Duration::from_secs(3);
const POPUP_LOAD: Duration = Duration::from_secs(2);
const ROUNDS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Settling {
    AfterAction { expects_change: bool },
    AfterLoad,
}

/// How long the page is given.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
enum Pause {
    /// For the tasks that it has queued.
    Tasks,
    /// Also for a frame, since some pages draw only then.
    Frame,
    /// For what a new page does right after its load event.
    StartUp,
}

#[derive(Default, Deserialize)]
struct Quiet {
    /// Whether the page asked for a download.
    download: bool,
    /// Whether it is known not to have changed.
    unchanged: bool,
    /// Whether it is new, and so large that it is not ready for use until it has been probed.
    large: bool,
    /// In how many milliseconds a timer that the input started is due.
    timer: Option<u64>,
}

impl Tab {
    /// Returns when the next timer that the input started is due.
    pub(crate) async fn settle(
        &self,
        mark: &Mark,
        acted_in: Option<Rc<Document>>,
        settling: Settling,
        progress: &Progress,
    ) -> Result<Option<Duration>> {
        let mut expects_change = settling == Settling::AfterAction { expects_change: true };
        let (mut deadline, mut download_asked, mut awaited) = (None, false, HashSet::new());
        let (mut pause, mut large, mut timer) = (Pause::Tasks, None, None);
        for _ in 0..ROUNDS {
            let commits = self.state().frames.commits;
            let is_new_page = settling == Settling::AfterLoad || commits != mark.commits;
            let document = acted_in.clone().filter(|document| !document.gone.get());
            let document = document.or_else(|| self.state().frames.main_document());
            if let Some(document) = document.filter(|_| self.state().frames.awaited_url().is_none()) {
                let pause =
                    if is_new_page { Pause::StartUp } else { std::mem::replace(&mut pause, Pause::Tasks) };
                if is_new_page && !document.findings.borrow().has_begun() {
                    self.probe_ahead(document.clone());
                }
                let quiet = self.quiesce(&document, pause, progress).await?;
                large = quiet.large.then_some(document);
                download_asked |= quiet.download;
                timer = quiet.timer.map(Duration::from_millis);
                expects_change &= quiet.unchanged;
            }
            self.await_load(progress).await?;
            if self.state().frames.commits != commits {
                continue;
            }
            let deadline = *deadline
                .get_or_insert(Instant::now() + if is_new_page { LOAD_REQUEST_WAIT } else { REQUEST_WAIT });
            let had_requests = self.await_requests(mark, deadline, &mut awaited).await?;
            if std::mem::take(&mut expects_change) && !had_requests && Instant::now() < deadline {
                pause = Pause::Frame;
            } else if !had_requests {
                break;
            }
        }
        if let Some(document) = large.filter(|document| !document.gone.get()) {
            self.probe_for_next_turn(&document).await;
        }
        self.look_for_prompt(progress).await?;
        self.await_popups().await?;
        self.await_downloads(mark, download_asked).await.map(|()| timer)
    }

    /// Lets the page run what it has queued. Its events reach us before the reply.
    async fn quiesce(&self, document: &Document, pause: Pause, progress: &Progress) -> Result<Quiet> {
        // A page can keep timers from firing, as by pausing in a frame of its own.
        let overdue = async {
            sleep(Duration::from_millis(1000)).await;
            self.call(&document.session, cdp::runtime::ping(), progress).await.map(|_| Quiet::default())
        };
        let outcome = tokio::select! {
            outcome = self.script(document, "quiesce", json!([pause]), progress) => outcome,
            outcome = overdue => outcome,
            () = self.until(|state| state.frames.awaited_url().map(drop)) => Ok(Quiet::default()),
        };
        outcome
            .or_else(|error| if error.code == Code::PageChanged { Ok(Quiet::default()) } else { Err(error) })
    }

    /// Waits for the requests and frames that are loading now. Returns whether there were any, and they ended.
    async fn await_requests(
        &self,
        mark: &Mark,
        deadline: Instant,
        awaited: &mut HashSet<String>,
    ) -> Result<bool> {
        // Going back to an endpoint that was already waited for is polling, which never ends.
        let (open, endpoints): (HashSet<u64>, Vec<String>) = {
            let state = self.state();
            let fresh =
                state.network.open_since(mark.requests).filter(|(_, endpoint)| !awaited.contains(*endpoint));
            fresh.map(|(number, endpoint)| (number, endpoint.to_owned())).unzip()
        };
        awaited.extend(endpoints);
        let busy = |state: &State| {
            state.frames.child_is_loading(mark.time)
                || state.network.open_since(mark.requests).any(|(number, _)| open.contains(&number))
        };
        if !busy(&self.state()) {
            return Ok(false);
        }
        self.poll_for(deadline, |state| !busy(state)).await
    }

    /// For a claim that what is loading now could still refute. Returns a request that has not ended in time.
    pub(crate) async fn await_open_requests(&self, progress: &Progress) -> Result<Option<String>> {
        let (mark, deadline) = (Mark { requests: 0, ..Mark::now(self) }, progress.deadline());
        if self
            .await_requests(&mark, deadline.min(Instant::now() + VERDICT_WAIT), &mut HashSet::new())
            .await?
        {
            self.settle(&Mark::now(self), None, Settling::AfterAction { expects_change: false }, progress)
                .await?;
        }
        Ok(self.state().network.describe_open_since(0).into_iter().next())
    }

    /// Like `wait_for`, for a condition that time alone can also bring about.
    pub(super) async fn poll_for(
        &self,
        deadline: Instant,
        condition: impl Fn(&State) -> bool,
    ) -> Result<bool> {
        while !self.wait_for(deadline.min(Instant::now() + READ_DELAY / 3), &condition).await? {
            if Instant::now() >= deadline {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn await_popups(&self) -> Result<()> {
        let due = self.state().window_due;
        if let Some(due) = due {
            self.wait_for(due, |state| state.window_due.is_none()).await?;
        }
        let deadline = Instant::now() + POPUP_LOAD;
        for popup in self.owner().iter().flat_map(|owner| owner.all()).filter(|tab| !tab.announced.get()) {
            // Its URL is worth waiting for. Whatever goes wrong in it is that tab's matter.
            _ = popup
                .poll_for(deadline, |state| state.frames.commits > 0 || !state.frames.is_navigating())
                .await;
        }
        Ok(())
    }

    async fn await_downloads(&self, mark: &Mark, asked: bool) -> Result<()> {
        let Some(owner) = self.owner() else { return Ok(()) };
        // A navigation that was answered but brought no page has become a download.
        let diverted = self.state().network.has_diverted_document(mark.requests);
        if asked || diverted {
            self.wait_for(Instant::now() + DOWNLOAD_START, |_| owner.downloads_started() > mark.downloads)
                .await?;
        }
        let all_ended =
            |_: &State| !owner.downloads_since(mark.downloads).iter().any(|download| download.is_running());
        self.wait_for(Instant::now() + DOWNLOAD_END, all_ended).await.map(drop)
    }

    /// Lets the page draw twice, so that it has heard of a new size or setting. One that hangs is not waited for.
    pub async fn await_redrawing(&self, progress: &Progress) {
        let Some(document) = self.state().frames.main_document() else { return };
        self.await_redrawing_of(&document, progress).await;
    }

    pub(crate) async fn await_redrawing_of(&self, document: &Document, progress: &Progress) {
        let draw =
            async || self.script::<serde::de::IgnoredAny>(document, "nextFrame", json!([]), progress).await;
        _ = tokio::time::timeout(Duration::from_secs(1), async { draw().await.and(draw().await) }).await;
    }

    /// Names a body that has paused before its end. The browser does not report the end of one that the page leaves
    /// unread, but has that one whole.
    pub(crate) async fn paused_body(&self) -> Option<String> {
        let open = self.state().network.open_bodies();
        for body in open.iter().filter(|body| !body.seems_unread) {
            let recorded = self.records().request_with_id(&body.request_id).cloned();
            let session = recorded.as_ref().map_or(&self.session, |request| request.session());
            let asking = session.call(cdp::network::response_body(&body.request_id));
            match tokio::time::timeout(crate::records::BODY_PATIENCE, asking).await {
                Ok(Ok(_)) => self.update(|state| state.network.end_unread(&body.request_id)),
                _ => return Some(body.description.clone()),
            }
        }
        None
    }

    /// Waits until no request has begun, ended or brought data for half a second, and no body is on its way.
    pub async fn wait_for_idle_network(&self, progress: &Progress) -> Result<()> {
        const QUIET: Duration = Duration::from_millis(500);
        let started = Instant::now();
        let idle = |state: &State| {
            let last = state.network.last_activity.map_or(started, |last| last.max(started));
            state.network.open_since(0).next().is_none() && last.elapsed() >= QUIET
        };
        let (deadline, mut paused) = (progress.deadline().max(started + QUIET), None);
        while self.poll_for(deadline, idle).await? {
            paused = self.paused_body().await;
            if paused.is_none() && idle(&self.state()) {
                for body in self.state().network.open_bodies() {
                    self.owner().inspect(|owner| {
                        owner.notify(format!(
                            "none of the body of {} has come, as when the page does not read it",
                            body.description
                        ))
                    });
                }
                return Ok(());
            }
            let activity = self.state().network.last_activity;
            self.wait_for(deadline.min(Instant::now() + QUIET), |state| {
                state.network.last_activity != activity
            })
            .await?;
            if Instant::now() >= deadline {
                break;
            }
        }
        let open = self.state().network.describe_open_since(0).into_iter().next();
        let cause = open
            .or(paused)
            .map_or("requests keep coming".to_owned(), |request| format!("{request} is still open"));
        Err(Error::new(
            Code::Timeout,
            format!("the network did not go idle: {cause}"),
            "wait for the text you expect instead: firn wait --text",
        ))
    }
}
