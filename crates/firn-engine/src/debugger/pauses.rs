//! Pausing, stepping and resuming.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::debugger::Paused;
use firn_chromium::{Session, cdp};
use firn_core::{Code, Error, Hint, Result};
use firn_protocol::debugging::{Pause, SourceLocation};
use tokio::time::timeout;

use super::event_log::event_log;
use super::sessions::{attachment_of, place_all_by_map};
use super::values::log_point;
use super::{answers_to, debuggers, is_debugged};
use crate::page::{Tab, TabSet, TargetSession};

const KEPT_FRAMES: usize = 20;
/// How long running code is given to reach the next stop, before it is said to run.
const NEXT_STOP: Duration = Duration::from_millis(200);
const STEP_LIMIT: Duration = Duration::from_secs(1);

pub struct PausedTarget {
    pause: Pause,
    /// The protocol's frames, in the order of the stack.
    pub(super) frames: Vec<cdp::debugger::Frame>,
    pub(super) session: Session,
    /// Whether a reply has mentioned the pause.
    pub(super) reported: Cell<bool>,
}

impl PausedTarget {
    /// The pause for a reply. Marks it as reported.
    pub fn report(&self) -> Pause {
        self.reported.set(true);
        self.pause.clone()
    }
    pub(crate) fn blocking(&self) -> Error {
        Error::new(Code::DebuggerPaused, self.pause.to_string(), Hint::InspectPause)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stepping {
    Resume,
    Over,
    Into,
    Out,
}

pub(super) fn current(tab: &Tab) -> &RefCell<Option<Rc<PausedTarget>>> {
    tab.slots.get()
}

fn set_current(tab: &Tab, stop: Option<PausedTarget>) {
    tab.update(|state| state.paused = stop.as_ref().map(PausedTarget::blocking));
    current(tab).replace(stop.map(Rc::new));
}

/// The pauses that no reply has mentioned.
pub(crate) fn unreported_pauses(tabs: &TabSet) -> Vec<Rc<PausedTarget>> {
    tabs.all()
        .iter()
        .chain(&tabs.workers())
        .filter_map(|tab| pause(tab))
        .filter(|pause| !pause.reported.get())
        .collect()
}

pub(crate) fn tell_pauses(tabs: &TabSet) -> Vec<Pause> {
    unreported_pauses(tabs).iter().map(|stop| stop.report()).collect()
}

pub fn pause(tab: &Tab) -> Option<Rc<PausedTarget>> {
    current(tab).borrow().clone()
}

pub fn require_pause(tab: &Tab) -> Result<Rc<PausedTarget>> {
    pause(tab)
        .ok_or_else(|| Error::new(Code::NotPaused, format!("{} is not paused", tab.id()), Hint::PauseFirst))
}

/// Gives what an action has set off, in this tab or in a worker, a moment to reach a breakpoint.
pub(crate) async fn await_breakpoints(tab: &Tab) {
    if let Some(owner) = tab.owner().filter(|owner| is_debugged(owner)) {
        _ = timeout(NEXT_STOP, tab.until(|_| (!unreported_pauses(&owner).is_empty()).then_some(()))).await;
    }
}

pub(crate) fn on_paused(tab: &Tab, session: &Session, event: Paused) {
    let (Some(tab), Some(part)) = (tab.itself.upgrade(), tab.part(session)) else { return };
    let turn = attachment_of(&part).turn();
    tokio::task::spawn_local(async move {
        let _turn = turn.await;
        match judge_stop(&tab, &part, event).await {
            Some(pause) => {
                let url =
                    pause.frames.first().and_then(|top| attachment_of(&part).script(&top.location.script_id));

                event_log(
                    &tab,
                    "paused",
                    url.as_ref().map_or(&tab.url(), |script| &script.about.url),
                    &pause.pause.place(),
                );
                set_current(&tab, Some(pause));
                tab.browser.wake_tabs();
            }
            None => part.session.send(cdp::debugger::resume()),
        }
    });
}

/// `None` for a pause that firn caused for its own purposes, or that is in code that is not being debugged.
async fn judge_stop(tab: &Tab, part: &TargetSession, event: Paused) -> Option<PausedTarget> {
    let attachment = attachment_of(part);
    if event.reason == "instrumentation" {
        place_all_by_map(tab, part, &*attachment.script(&event.data.script_id)?).await;
        return None;
    }
    let (mut frames, hit) = (event.call_frames, event.hit_breakpoints);
    let url = attachment.script(&frames.first()?.location.script_id).map(|script| script.about.url.clone());

    let mut cause = None;
    for id in &hit {
        let breakpoint = attachment.breakpoint_at(tab, id, &frames[0].location).await;
        let Some(breakpoint) = breakpoint
            .filter(|one| one.wanted.target.as_deref().is_none_or(|target| answers_to(tab, target)))
        else {
            continue;
        };
        breakpoint.hits.set(breakpoint.hits.get() + 1);
        match &breakpoint.wanted.log {
            Some(template) => {
                log_point(tab, &part.session, &frames[0], template, url.as_deref().unwrap_or_default()).await
            }
            None => cause = Some(breakpoint.id.clone()),
        }
    }
    let is_debugged = url.is_some_and(|url| {
        debuggers(tab).iter().any(|debugger| debugger.is_on.get() && debugger.owns(tab, &url))
    });
    let cause = match (cause, attachment.expects_stop.replace(false)) {
        (Some(breakpoint), _) => breakpoint,
        (None, true) => "step".into(),
        (None, false) if hit.is_empty() && is_debugged => "debugger statement".into(),
        (None, false) => return None,
    };
    let more_frames = frames.drain(KEPT_FRAMES.min(frames.len())..).count();
    let mut stack = Vec::new();
    for frame in &frames {
        let mut place = match attachment.script(&frame.location.script_id) {
            Some(script) => script.place(tab, &frame.location).await,
            None => SourceLocation::default(),
        };
        place.function.clone_from(&frame.function_name);
        stack.push(place);
    }
    let is_still_there = attachment.parsed().is_some() && !tab.state().asleep && tab.state().ending.is_none();
    is_still_there.then(|| PausedTarget {
        pause: Pause { target: tab.id(), cause, stack, more_frames, scopes: None },
        frames,
        session: part.session.clone(),
        reported: Cell::new(false),
    })
}

pub(crate) fn on_resumed(tab: &Tab, session: &Session) {
    if pause(tab).is_some_and(|pause| pause.session.id() == session.id()) {
        set_current(tab, None);
        event_log(tab, "resumed", &tab.url(), "");
    }
}

async fn next_stop(tab: &Tab, limit: Duration) -> Option<Rc<PausedTarget>> {
    timeout(limit, tab.until(|_| pause(tab))).await.ok()
}

/// Returns the next stop, if one comes at once.
pub async fn step(tab: &Tab, stepping: Stepping) -> Result<Option<Rc<PausedTarget>>> {
    let session = require_pause(tab)?.session.clone();
    let (command, limit) = match stepping {
        Stepping::Resume => (cdp::debugger::resume(), NEXT_STOP),
        Stepping::Over => (cdp::debugger::step_over(), STEP_LIMIT),
        Stepping::Into => (cdp::debugger::step_into(), STEP_LIMIT),
        Stepping::Out => (cdp::debugger::step_out(), STEP_LIMIT),
    };
    tab.part(&session).inspect(|part| attachment_of(part).expects_stop.set(stepping != Stepping::Resume));
    on_resumed(tab, &session);
    session.send(command);
    Ok(next_stop(tab, limit).await)
}

/// Pauses the target. `None` if it runs no code now, in which case it pauses when it next does.
pub async fn interrupt(tab: &Tab) -> Option<Rc<PausedTarget>> {
    if !tab.is_paused() {
        tab.part(&tab.session).inspect(|part| attachment_of(part).expects_stop.set(true));
        tab.session.send(cdp::debugger::pause());
    }
    next_stop(tab, STEP_LIMIT).await
}

/// Resumes the target without its breakpoints, before its code is replaced. A paused page or worker cannot end.
pub(crate) fn run_free(tab: &Tab) {
    if let Some(part) = pause(tab).and_then(|pause| tab.part(&pause.session)) {
        attachment_of(&part).start_over(&part.session);
        on_resumed(tab, &part.session);
    }
}
