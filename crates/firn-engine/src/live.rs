//! Watching an agent's tab, and a person's taking it over.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result, redact};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use crate::input::{Button, Point};
use crate::records::{iso_time, now_ms};
use crate::{DialogAnswer, Tab, TabSet};

const RECENT_COMMANDS: usize = 12;
/// A console that was killed must not keep a tab for ever. One that is open is heard of more often.
const TAKEOVER_LIFE: Duration = Duration::from_secs(5 * 60);
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Serialize)]
pub struct RecentCommand {
    at: String,
    /// Its name and where it acts, but not what it enters.
    line: String,
    /// `running`, `ok`, or an error's code.
    outcome: String,
}

#[derive(Default)]
pub struct Recent(RefCell<VecDeque<Rc<RefCell<RecentCommand>>>>);

/// Unless it is given another outcome, its command was cancelled.
pub struct Underway(Rc<RefCell<RecentCommand>>, Option<Code>);

impl Recent {
    pub fn begin(&self, name: &str, args: &Value) -> Underway {
        let place = ["target", "url"].iter().find_map(|name| args[name].as_str()).unwrap_or_default();
        let line = format!("{name} {}", shorten(&redact::text(place), 200)).trim_end().to_owned();
        let command =
            Rc::new(RefCell::new(RecentCommand { at: iso_time(now_ms()), line, outcome: "running".into() }));
        let recent = &mut *self.0.borrow_mut();
        recent.push_front(command.clone());
        recent.truncate(RECENT_COMMANDS);
        Underway(command, Some(Code::Cancelled))
    }

    /// The newest first.
    pub fn list(&self) -> Vec<RecentCommand> {
        self.0.borrow().iter().map(|command| command.borrow().clone()).collect()
    }
}

impl Underway {
    pub fn end(mut self, failure: Option<Code>) {
        self.1 = failure;
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        self.0.borrow_mut().outcome = self.1.map_or("ok".into(), |code| code.to_string());
    }
}

/// Points are in the page's CSS pixels.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Input {
    Move { at: Point },
    Button { at: Point, button: Button, down: bool, clicks: u32 },
    Wheel { at: Point, by: Point },
    Key { chord: String },
    Text { text: String },
    Dialog { accept: bool, text: Option<String> },
}

impl TabSet {
    pub fn hand_back(&self) {
        for tab in self.all().iter().filter(|tab| tab.taken_until.take().is_some()) {
            self.notify(format!("a person has used {} and handed it back: take a new snapshot", tab.id()));
            tab.update(|_| ());
        }
    }
}

impl Tab {
    pub fn is_taken(&self) -> bool {
        self.taken_until.get().is_some_and(|until| Instant::now() < until)
    }

    /// An action that is under way gets a moment to end.
    pub async fn take_over(&self) {
        self.taken_until.set(Some(Instant::now() + TAKEOVER_LIFE));
        // A login often spans a page and its popup.
        let others =
            self.owner().filter(|_| self.shares_window.get()).map(|owner| owner.all()).unwrap_or_default();
        others
            .iter()
            .filter(|tab| tab.shares_window.get())
            .for_each(|tab| tab.taken_until.set(self.taken_until.get()));
        if self.owner().is_some_and(|owner| owner.journal.is_acting()) {
            _ = self.turn(&Progress::new(None, PATIENCE)).await;
        }
        self.note_takeover();
    }

    pub fn prolong_takeover(&self) {
        self.taken_until.set(self.is_taken().then(|| Instant::now() + TAKEOVER_LIFE));
    }

    pub async fn await_hand_back(&self, progress: &Progress) -> Result<()> {
        let is_free = |state: &crate::tab::State| (!self.is_taken() || state.ending.is_some()).then_some(());
        timeout_at(progress.deadline(), self.until(is_free))
            .await
            .ok()
            .or_else(|| is_free(&self.state()))
            .ok_or_else(|| {
                Error::new(
                    Code::AgentActiveTabBusy,
                    format!("a person has taken over {} in the console, so nothing was done", self.id()),
                    "wait, and try again; with --timeout 5m a command waits until it is handed back",
                )
            })
    }

    /// It takes no turn, so the agent is not held up. A page that cannot draw gives no picture.
    pub async fn live_picture(&self) -> Value {
        let picture = async {
            let metrics = self.session.call(cdp::page::metrics()).await?;
            let shot = self.session.call(cdp::page::screenshot(Some(("jpeg", 70)), None, false)).await;
            shot.map(|shot| (Some(shot.data), metrics))
        };
        let taken =
            if self.is_held() { None } else { timeout(PATIENCE, picture).await.ok().and_then(Result::ok) };
        let (jpeg, metrics) = taken.unwrap_or_default();
        let scale = self.owner().and_then(|owner| owner.conditions().emulation.pixel_ratio());
        let own_scale = Some(metrics.layout_viewport.client_width / metrics.css_layout_viewport.client_width)
            .filter(|scale| scale.is_finite());
        let zoom = metrics.css_visual_viewport.scale.unwrap_or(1.0);
        json!({
            "jpeg": jpeg, "scale": scale.or(own_scale).unwrap_or(1.0) * zoom, "url": self.url(), "dialog": self.dialog(),
            "taken_over": self.is_taken(),
        })
    }

    pub async fn take_input(self: &Rc<Self>, input: Input) -> Result<()> {
        if !self.is_taken() {
            return Err(Error::invalid("the tab is the agent's", "take it over first"));
        }
        let progress = &Progress::new(None, PATIENCE);
        let outcome = match input {
            Input::Move { at } => self.send_move(at, progress).await,
            Input::Button { at, button, down, clicks } => {
                self.dispatch(vec![self.move_event(at), self.button_event(button, down, clicks)], progress)
                    .await
            }
            Input::Wheel { at, by } => {
                self.dispatch(vec![cdp::input::wheel(at.into(), by.into())], progress).await
            }
            Input::Key { chord } => self.send_chord(&chord.parse()?, progress).await,
            Input::Text { text } if text.chars().count() == 1 => self.send_keystrokes(&text, progress).await,
            Input::Text { text } => self.insert_text(&text, progress).await,
            Input::Dialog { accept, text } => {
                self.close_dialog(&DialogAnswer { accept, text }).await.map(drop)
            }
        };
        // A dialog, another page or the tab's end is the input's effect, which the next picture shows.
        outcome.or_else(|error| {
            if error.code.is_hold() || matches!(error.code, Code::PageChanged | Code::TabNotFound) {
                Ok(())
            } else {
                Err(error)
            }
        })
    }
}
