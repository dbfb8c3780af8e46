//! Sets and advances the clock of an agent's pages.

use std::rc::Rc;

use firn_core::duration::{iso_time, now_ms};
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::{Clock, ClockState};
use serde_json::json;

use super::{Reporting, act, await_open_requests};
use crate::conditions::{self, FakeClock};
use crate::locators::retry;
use crate::page::{Tab, TabSet};

/// Whether `page/clock.js` says yes in one of the tab's documents.
async fn ask(tab: &Tab, question: &str, progress: &Progress) -> Result<bool> {
    let documents = tab.state().frames.documents();
    for document in documents {
        if tab.inspector(&document, "askClock", json!([question]), progress).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn changed(former: Option<FakeClock>, change: &Clock) -> Result<Option<FakeClock>> {
    match (change.time, change.advance, former) {
        _ if change.off => Ok(None),
        (Some(time), ..) => Ok(Some(FakeClock {
            time_ms: time.0.as_millisecond() as f64,
            since_ms: change.running.then(now_ms),
            advanced_ms: former.map_or(0, |former| former.advanced_ms),
        })),
        (None, Some(by), Some(clock)) => Ok(Some(FakeClock {
            time_ms: clock.time_ms + by.0 as f64,
            advanced_ms: clock.advanced_ms + by.0,
            ..clock
        })),
        (None, Some(_), None) => {
            Err(Error::invalid("the clock is not set", "give it a time, before the page loads"))
        }
        (None, None, _) => Ok(former),
    }
}

pub async fn change_clock(
    tabs: &TabSet,
    tab: &Rc<Tab>,
    change: &Clock,
    reporting: &Reporting,
    progress: &Progress,
) -> Result<ClockState> {
    if change.advance.is_none() {
        return apply(tabs, tab, change, progress).await;
    }
    let mut state = None;
    let acted = act(tab, reporting, progress, async |_| {
        state = Some(apply(tabs, tab, change, progress).await?);
        await_open_requests(tab, progress).await.map(drop)
    });
    let changes = acted.await?.changes;
    Ok(ClockState { changes, ..state.ok_or_else(|| Error::internal("the clock did not move"))? })
}

async fn apply(tabs: &TabSet, tab: &Tab, change: &Clock, progress: &Progress) -> Result<ClockState> {
    let changing = conditions::change_conditions(tabs, |conditions| {
        conditions.clock = changed(conditions.clock, change)?;
        Ok(conditions.clock)
    });
    let clock = changing.await?;
    let waiting = retry(progress, async |_| match ask(tab, "busy", progress).await? {
        true => Err(Error::new(
            Code::PageChanged,
            "the page is still running the timers that fell due",
            "advance it less far, or give it the new time, which runs no timer",
        )),
        false => ask(tab, "late", progress).await,
    });
    let is_late = waiting.await?;
    Ok(ClockState {
        time: clock.map(|clock| iso_time(clock.now_ms())),
        running: clock.is_none_or(|clock| clock.since_ms.is_some()),
        misses_timers: is_late && clock.is_some(),
        changes: Default::default(),
    })
}
