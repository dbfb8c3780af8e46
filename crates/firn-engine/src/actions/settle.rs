//! Waits, briefly, for what an action or a navigation started. When nothing was started it returns at once.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::{Code, Error, Hint, Progress, Result};
use firn_protocol::Notice;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::changes::Checkpoint;
use crate::page::{Document, State, Tab};
use crate::{downloads, logs, probe, prompts};

/// The longest wait for an action's requests. Whatever takes longer is reported as pending.
const REQUEST_WAIT: Duration = Duration::from_secs(2);
/// The longest wait for requests after a page load, when long polls are more common.
const LOAD_REQUEST_WAIT: Duration = Duration::from_secs(1);
/// The longest wait for requests before a page is said to have had no errors.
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

/// How long the page script waits for the page to settle.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
enum Pause {
    /// Until the tasks that the page has queued have run.
    Tasks,
    /// Also until the next animation frame, since some pages draw only then.
    Frame,
    /// Until a new page has done what it does right after its load event.
    StartUp,
}

#[derive(Default, Deserialize)]
struct Quiet {
    /// Whether the page asked for a download.
    download: bool,
    /// Whether the page is known not to have changed.
    unchanged: bool,
    /// Whether the document is new, and so large that it is not ready for use until it has been probed.
    large: bool,
    /// In how many milliseconds a timer that the input started is due.
    timer: Option<u64>,
}

/// Waits for the page to settle. Returns when the next timer that the input started is due.
pub(crate) async fn settle(
    tab: &Tab,
    mark: &Checkpoint,
    acted_in: Option<Rc<Document>>,
    settling: Settling,
    progress: &Progress,
) -> Result<Option<Duration>> {
    let mut expects_change = settling == Settling::AfterAction { expects_change: true };
    let (mut deadline, mut download_asked, mut awaited) = (None, false, HashSet::new());
    let (mut pause, mut large, mut timer) = (Pause::Tasks, None, None);
    for _ in 0..ROUNDS {
        let commits = tab.state().frames.commits;
        let is_new_page = settling == Settling::AfterLoad || commits != mark.commits;
        let document = acted_in.clone().filter(|document| !document.gone.get());
        let document = document.or_else(|| tab.state().frames.main_document());
        if let Some(document) = document.filter(|_| tab.state().frames.awaited_url().is_none()) {
            let pause =
                if is_new_page { Pause::StartUp } else { std::mem::replace(&mut pause, Pause::Tasks) };
            if is_new_page && !probe::has_begun(&document) {
                probe::probe_ahead(tab, document.clone());
            }
            let quiet = quiesce(tab, &document, pause, progress).await?;
            large = quiet.large.then_some(document);
            download_asked |= quiet.download;
            timer = quiet.timer.map(Duration::from_millis);
            expects_change &= quiet.unchanged;
        }
        tab.await_load(progress).await?;
        if tab.state().frames.commits != commits {
            continue;
        }
        let deadline = *deadline
            .get_or_insert(Instant::now() + if is_new_page { LOAD_REQUEST_WAIT } else { REQUEST_WAIT });
        let had_requests = await_requests(tab, mark, deadline, &mut awaited).await?;
        if std::mem::take(&mut expects_change) && !had_requests && Instant::now() < deadline {
            pause = Pause::Frame;
        } else if !had_requests {
            break;
        }
    }
    if let Some(document) = large.filter(|document| !document.gone.get()) {
        probe::probe_for_next_turn(tab, &document).await;
    }
    prompts::look_for_prompt(tab, progress).await?;
    await_popups(tab).await?;
    await_downloads(tab, mark, download_asked).await.map(|()| timer)
}

/// Lets the page run what it has queued. Its events reach us before the reply.
async fn quiesce(tab: &Tab, document: &Document, pause: Pause, progress: &Progress) -> Result<Quiet> {
    // A page can keep timers from firing, as by pausing in a frame of its own.
    let overdue = async {
        sleep(Duration::from_millis(1000)).await;
        tab.call(&document.session, cdp::runtime::ping(), progress).await.map(|_| Quiet::default())
    };
    let outcome = tokio::select! {
        outcome = tab.script(document, "quiesce", json!([pause]), progress) => outcome,
        outcome = overdue => outcome,
        () = tab.until(|state| state.frames.awaited_url().map(drop)) => Ok(Quiet::default()),
    };
    outcome.or_else(|error| if error.code == Code::PageChanged { Ok(Quiet::default()) } else { Err(error) })
}

/// Waits for the requests and frames that are loading now. Returns whether there were any, and they ended.
async fn await_requests(
    tab: &Tab,
    mark: &Checkpoint,
    deadline: Instant,
    awaited: &mut HashSet<String>,
) -> Result<bool> {
    // Going back to an endpoint that was already waited for is polling, which never ends.
    let (open, endpoints): (HashSet<u64>, Vec<String>) = {
        let state = tab.state();
        let fresh =
            state.network.open_since(mark.requests).filter(|(_, endpoint)| !awaited.contains(*endpoint));
        fresh.map(|(number, endpoint)| (number, endpoint.to_owned())).unzip()
    };
    awaited.extend(endpoints);
    let busy = |state: &State| {
        state.frames.child_is_loading(mark.time)
            || state.network.open_since(mark.requests).any(|(number, _)| open.contains(&number))
    };
    if !busy(&tab.state()) {
        return Ok(false);
    }
    tab.poll_for(deadline, |state| !busy(state)).await
}

/// Waits for open requests, which could still refute an assertion. Returns one that has not ended in time.
pub(crate) async fn await_open_requests(tab: &Tab, progress: &Progress) -> Result<Option<String>> {
    let (mark, deadline) = (Checkpoint { requests: 0, ..Checkpoint::now(tab) }, progress.deadline());
    if await_requests(tab, &mark, deadline.min(Instant::now() + VERDICT_WAIT), &mut HashSet::new()).await? {
        settle(tab, &Checkpoint::now(tab), None, Settling::AfterAction { expects_change: false }, progress)
            .await?;
    }
    Ok(tab.state().network.describe_open_since(0).next())
}

async fn await_popups(tab: &Tab) -> Result<()> {
    let due = tab.state().window_due;
    if let Some(due) = due {
        tab.wait_for(due, |state| state.window_due.is_none()).await?;
    }
    // In a shared browser a popup runs before it is attached, so only its opener knows that it is loading something.
    let has_url = tab.update(|state| std::mem::take(&mut state.window_has_url));
    let is_loading =
        |state: &State| state.frames.is_navigating() || (has_url && !state.network.has_diverted_document(0));
    let deadline = Instant::now() + POPUP_LOAD;
    for popup in tab.owner().iter().flat_map(|owner| owner.all()).filter(|tab| !tab.announced.get()) {
        // Waits only for the popup's URL. An error in the popup does not fail this action.
        _ = popup.poll_for(deadline, |state| state.frames.commits > 0 || !is_loading(state)).await;
    }
    Ok(())
}

async fn await_downloads(tab: &Tab, mark: &Checkpoint, asked: bool) -> Result<()> {
    let Some(owner) = tab.owner() else { return Ok(()) };
    // A navigation that was answered but brought no page has become a download.
    let diverted = tab.state().network.has_diverted_document(mark.requests);
    if asked || diverted {
        tab.wait_for(Instant::now() + DOWNLOAD_START, |_| {
            downloads::downloads_started(&owner) > mark.downloads
        })
        .await?;
    }
    let all_ended = |_: &State| {
        !downloads::downloads_since(&owner, mark.downloads).iter().any(|download| download.is_running())
    };
    tab.wait_for(Instant::now() + DOWNLOAD_END, all_ended).await.map(drop)
}

/// Describes a request whose body has stalled. The browser reports no end for a body that the page leaves unread,
/// but can return it whole, so such a body does not count.
pub(crate) async fn paused_body(tab: &Tab) -> Option<String> {
    let open = tab.state().network.open_bodies();
    for body in open.iter().filter(|body| !body.seems_unread) {
        let recorded = logs::logs_of(tab).request_with_id(&body.request_id).cloned();
        let session = recorded.as_ref().map_or(&tab.session, |request| request.session());
        let asking = session.call(cdp::network::response_body(&body.request_id));
        match tokio::time::timeout(crate::logs::BODY_PATIENCE, asking).await {
            Ok(Ok(_)) => tab.update(|state| state.network.end_unread(&body.request_id)),
            _ => return Some(body.description.clone()),
        }
    }
    None
}

/// Waits until no request has begun, ended or brought data for half a second, and no body is on its way.
pub async fn wait_for_idle_network(tab: &Tab, progress: &Progress) -> Result<()> {
    const QUIET: Duration = Duration::from_millis(500);
    let started = Instant::now();
    let idle = |state: &State| {
        let last = state.network.last_activity.map_or(started, |last| last.max(started));
        state.network.open_since(0).next().is_none() && last.elapsed() >= QUIET
    };
    let (deadline, mut paused) = (progress.deadline().max(started + QUIET), None);
    while tab.poll_for(deadline, idle).await? {
        paused = paused_body(tab).await;
        if paused.is_none() && idle(&tab.state()) {
            for body in tab.state().network.open_bodies() {
                tab.notify(Notice::BodyUnread { request: body.description });
            }
            return Ok(());
        }
        let activity = tab.state().network.last_activity;
        tab.wait_for(deadline.min(Instant::now() + QUIET), |state| state.network.last_activity != activity)
            .await?;
        if Instant::now() >= deadline {
            break;
        }
    }
    let open = tab.state().network.describe_open_since(0).next();
    let cause = open
        .or(paused)
        .map_or("requests keep coming".to_owned(), |request| format!("{request} is still open"));
    Err(Error::new(Code::Timeout, format!("the network did not go idle: {cause}"), Hint::WaitForText))
}
