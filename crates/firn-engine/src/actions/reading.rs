//! Loading all of a page's content before it is read.

use std::rc::Rc;
use std::time::Duration;

use firn_core::{Progress, Result};
use serde_json::json;
use tokio::time::Instant;

use super::act;
use super::settle::{paused_body, wait_for_idle_network};
use crate::locators;
use crate::locators::retry;
use crate::page::{Phase, Tab};
use crate::snapshot::Report;

const SCROLL_ROUNDS: usize = 30;

/// How long a page may take, after a scroll, to start loading more.
const LAZY_DELAY: Duration = Duration::from_millis(500);

/// Waits until the deadline for a document that is still arriving, and for `time_limit` for its frames and requests.
/// Returns a description of a request that is still open.
pub async fn await_content(tab: &Tab, time_limit: Duration, progress: &Progress) -> Result<Option<String>> {
    tab.wait_for(progress.deadline(), |state| !matches!(state.frames.main_phase(), Phase::Committed(_)))
        .await?;
    let waiting = Progress::new(None, time_limit);
    _ = retry(&waiting, async |_| locators::require_loaded(tab, &waiting).await).await;
    let is_busy = tab.state().network.open_since(0).next().is_some() || paused_body(tab).await.is_some();
    if !is_busy || wait_for_idle_network(tab, &waiting).await.is_ok() {
        return Ok(None);
    }
    let open = tab.state().network.describe_open_since(0).next();
    Ok(open.or(paused_body(tab).await).map(|request| format!("{request} is still open")))
}

/// Scrolls down until the page stops growing. Returns false if it never did.
pub async fn scroll_to_bottom(tab: &Rc<Tab>, progress: &Progress) -> Result<bool> {
    let mut still_since = None;
    let mut rounds = 0;
    while rounds < SCROLL_ROUNDS && !progress.expired() {
        let mut moved = false;
        act(tab, &Report::Unobserved.into(), progress, async |action| {
            moved = retry(progress, async |_| {
                let document = tab.main_document(progress).await?;
                tab.script(&document, "scrollPageToEnd", json!([]), progress).await
            })
            .await?;
            action.scroll(None, 0.0, 1e9).await.map(|did| moved |= did)
        })
        .await?;
        if moved {
            (still_since, rounds) = (None, rounds + 1);
        } else if still_since.get_or_insert_with(Instant::now).elapsed() >= LAZY_DELAY {
            return Ok(true);
        }
    }
    Ok(false)
}
