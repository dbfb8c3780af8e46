//! Stopping, stepping and going on.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::debugger::Paused;
use firn_chromium::{Session, cdp};
use firn_core::text::inert_line;
use firn_core::{Code, Error, Result};
use serde::Serialize;
use tokio::time::timeout;

use crate::conditions::Part;
use crate::records::Place;
use crate::{Tab, TabSet};

const KEPT_FRAMES: usize = 20;
/// How long running code is given to reach the next stop, before it is said to run.
const NEXT_STOP: Duration = Duration::from_millis(200);
const STEP_LIMIT: Duration = Duration::from_secs(1);

#[derive(Serialize)]
pub struct Pause {
    pub target: String,
    /// A breakpoint's id, `step` or `debugger statement`.
    pub cause: String,
    pub stack: Vec<Place>,
    pub more_frames: usize,
    /// The protocol's frames, in the order of the stack.
    #[serde(skip)]
    pub(super) frames: Vec<cdp::debugger::Frame>,
    #[serde(skip)]
    pub(super) session: Session,
    /// Whether a reply has mentioned it.
    #[serde(skip)]
    pub told: Cell<bool>,
}

impl fmt::Display for Pause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let top = self.stack.first().cloned().unwrap_or_default();
        let function = if top.function.is_empty() {
            String::new()
        } else {
            format!(" in {}", inert_line(&top.function))
        };
        write!(out, "{} paused at {top}{function} ({})", self.target, self.cause)
    }
}

impl Pause {
    pub(crate) fn blocking(&self) -> Error {
        Error::new(
            Code::DebuggerPaused,
            self.to_string(),
            "look with firn debug --action paused, and go on with --action resume",
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stepping {
    Resume,
    Over,
    Into,
    Out,
}

impl TabSet {
    /// The pauses that no reply has mentioned.
    pub(crate) fn untold_pauses(&self) -> Vec<Rc<Pause>> {
        self.all()
            .iter()
            .chain(&self.workers())
            .filter_map(|tab| tab.pause())
            .filter(|pause| !pause.told.get())
            .collect()
    }

    pub(crate) fn tell_pauses(&self) -> Vec<String> {
        self.untold_pauses().iter().inspect(|pause| pause.told.set(true)).map(ToString::to_string).collect()
    }
}

impl Tab {
    pub fn pause(&self) -> Option<Rc<Pause>> {
        self.state().pause.clone()
    }

    pub fn require_pause(&self) -> Result<Rc<Pause>> {
        self.pause().ok_or_else(|| {
            Error::new(
                Code::NotPaused,
                format!("{} is not paused", self.id()),
                "set a breakpoint and make it run, or use --action pause",
            )
        })
    }

    /// Gives what an action has set off, in this tab or in a worker, a moment to reach a breakpoint.
    pub(crate) async fn await_breakpoints(&self) {
        if let Some(owner) = self.owner().filter(|owner| owner.is_debugged()) {
            _ = timeout(NEXT_STOP, self.until(|_| (!owner.untold_pauses().is_empty()).then_some(()))).await;
        }
    }

    pub(crate) fn on_paused(&self, session: &Session, event: Paused) {
        let (Some(tab), Some(part)) = (self.itself.upgrade(), self.part(session)) else { return };
        let turn = part.attachment.turn();
        tokio::task::spawn_local(async move {
            let _turn = turn.await;
            match tab.judge_stop(&part, event).await {
                Some(pause) => {
                    let url =
                        pause.frames.first().and_then(|top| part.attachment.script(&top.location.script_id));
                    let text = pause.to_string();
                    tab.journal(
                        "paused",
                        url.as_ref().map_or(&tab.url(), |script| &script.about.url),
                        text.split_once(" paused ").map_or("", |(_, rest)| rest),
                    );
                    tab.update(|state| state.pause = Some(Rc::new(pause)));
                    tab.browser.wake_tabs();
                }
                None => part.session.send(cdp::debugger::resume()),
            }
        });
    }

    /// `None` for a stop that is only firn's own business, or that is in nobody's code who is being debugged.
    async fn judge_stop(&self, part: &Part, event: Paused) -> Option<Pause> {
        let attachment = &part.attachment;
        if event.reason == "instrumentation" {
            self.place_all_by_map(part, &*attachment.script(&event.data.script_id)?).await;
            return None;
        }
        let (mut frames, hit) = (event.call_frames, event.hit_breakpoints);
        let url =
            attachment.script(&frames.first()?.location.script_id).map(|script| script.about.url.clone());

        let mut cause = None;
        for breakpoint in hit
            .iter()
            .filter_map(|id| attachment.breakpoint(id))
            .filter(|one| one.wanted.target.as_deref().is_none_or(|target| self.answers_to(target)))
        {
            breakpoint.hits.set(breakpoint.hits.get() + 1);
            match &breakpoint.wanted.log {
                Some(template) => {
                    self.log_point(&part.session, &frames[0], template, url.as_deref().unwrap_or_default())
                        .await
                }
                None => cause = Some(breakpoint.id.clone()),
            }
        }
        let is_debugged = url.is_some_and(|url| {
            self.debuggers().iter().any(|debugger| debugger.is_on.get() && debugger.covers(&url))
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
                Some(script) => script.place(self, &frame.location).await,
                None => Place::default(),
            };
            place.function.clone_from(&frame.function_name);
            stack.push(place);
        }
        let is_still_there =
            attachment.parsed().is_some() && !self.state().asleep && self.state().ending.is_none();
        is_still_there.then(|| Pause {
            target: self.id(),
            cause,
            stack,
            more_frames,
            frames,
            session: part.session.clone(),
            told: Cell::new(false),
        })
    }

    pub(crate) fn on_resumed(&self, session: &Session) {
        if self.pause().is_some_and(|pause| pause.session.id() == session.id()) {
            self.update(|state| state.pause = None);
            self.journal("resumed", &self.url(), "");
        }
    }

    async fn next_stop(&self, limit: Duration) -> Option<Rc<Pause>> {
        timeout(limit, self.until(|state| state.pause.clone())).await.ok()
    }

    /// Returns the next stop, if one comes at once.
    pub async fn step(&self, stepping: Stepping) -> Result<Option<Rc<Pause>>> {
        let session = self.require_pause()?.session.clone();
        let (command, limit) = match stepping {
            Stepping::Resume => (cdp::debugger::resume(), NEXT_STOP),
            Stepping::Over => (cdp::debugger::step_over(), STEP_LIMIT),
            Stepping::Into => (cdp::debugger::step_into(), STEP_LIMIT),
            Stepping::Out => (cdp::debugger::step_out(), STEP_LIMIT),
        };
        self.part(&session).inspect(|part| part.attachment.expects_stop.set(stepping != Stepping::Resume));
        self.on_resumed(&session);
        session.send(command);
        Ok(self.next_stop(limit).await)
    }

    /// `None` if it runs no code now, and so stops at the next that it does.
    pub async fn interrupt(&self) -> Option<Rc<Pause>> {
        if !self.is_paused() {
            self.part(&self.session).inspect(|part| part.attachment.expects_stop.set(true));
            self.session.send(cdp::debugger::pause());
        }
        self.next_stop(STEP_LIMIT).await
    }

    /// Lets it run past every breakpoint, for code that is about to be replaced. A paused page or worker cannot end.
    pub(crate) fn run_free(&self) {
        if let Some(part) = self.pause().and_then(|pause| self.part(&pause.session)) {
            part.attachment.start_over(&part.session);
            self.on_resumed(&part.session);
        }
    }
}
