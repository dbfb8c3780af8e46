//! Actions. Each waits until it can be done, checks that it was, lets the page react, and reports what changed.

mod actionability;
mod changes;
mod choose;
mod clock;
mod download;
mod drag;
mod fill;
mod fill_secret;
mod finish;
mod form;
mod geometry;
mod hand_over;
mod keys;
mod pdf_download;
mod pointer;
mod reading;
mod scroll;
mod settle;

mod typing;
mod upload;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

pub use changes::unreported;
pub(crate) use changes::{Checkpoint, changes_since};
pub use choose::options;
pub use clock::change_clock;
pub(crate) use finish::REACTION;
pub use finish::Reporting;
use firn_core::target::Target;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result, redact};
use firn_protocol::changes::Acted;
pub use reading::{await_content, scroll_to_bottom};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
pub use settle::wait_for_idle_network;
pub(crate) use settle::{Settling, await_open_requests, settle};

use crate::dialogs::DialogAnswer;
use crate::locators::{Element, MatchMode, resolved_targets};
use crate::page::{Document, ElementSummary, Tab};
use crate::snapshot::Report;
use crate::tree::{Capture, Row, SMALL_DOCUMENT};
use crate::{dialogs, downloads, input, locators, probe, prompts, tree};

/// The script's answer when it readies an element for an action.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prepared<T> {
    target: ElementSummary,
    former_name: Option<String>,
    value: T,
}

/// One command's work on a tab.
pub struct Action<'a> {
    tab: &'a Rc<Tab>,
    progress: &'a Progress,
    /// The page before the action, unless the caller does not care what changed.
    before: Option<Rc<Vec<Row>>>,
    /// The page since the latest input, if that has been read already.
    after: RefCell<Option<Rc<Vec<Row>>>>,
    mark: RefCell<Checkpoint>,
    /// What can truthfully be said so far. `None` until input has reached the page.
    summary: RefCell<Option<String>>,
    remark: RefCell<Option<String>>,
    notes: RefCell<Vec<String>>,
    /// The document that last got input.
    document: RefCell<Option<Rc<Document>>>,
    /// Elements whose new state the summary already reports.
    reported: RefCell<Vec<Element>>,
    /// Whether the page has been given time to react to the latest input.
    settled: Cell<bool>,
    /// Whether it is worth reporting if nothing changed, as after a click.
    expects_change: Cell<bool>,
    /// Whether a click is made with a finger.
    by_touch: Cell<bool>,
    /// Whether the input was keys or text, after which pages often wait for a pause.
    has_typed: Cell<bool>,
    /// When the next timer that the input started is due.
    timer: Cell<Option<Duration>>,
}

impl<'a> Action<'a> {
    async fn resolve(&self, target: &Target) -> Result<Element> {
        locators::resolve(self.tab, target, MatchMode::IgnoringCase, self.progress).await
    }
    fn new(tab: &'a Rc<Tab>, before: Option<Rc<Vec<Row>>>, progress: &'a Progress) -> Self {
        Self {
            tab,
            progress,
            before,
            after: RefCell::default(),
            mark: RefCell::new(Checkpoint::now(tab)),
            summary: RefCell::default(),
            remark: RefCell::default(),
            notes: RefCell::default(),
            document: RefCell::default(),
            reported: RefCell::default(),
            settled: Cell::new(false),
            expects_change: Cell::new(false),
            by_touch: Cell::new(false),
            has_typed: Cell::new(false),
            timer: Cell::new(None),
        }
    }

    /// Readies the element with the page script's function `name`. Returns the element's summary and the result.
    async fn prepare<T: DeserializeOwned>(
        &self,
        element: &Element,
        name: &str,
        args: &[Value],
    ) -> Result<(ElementSummary, T)> {
        self.after.take();
        let Prepared { target, former_name, value } = {
            // What the page did while we waited for the target is not this action's doing.
            if self.summary.borrow().is_none() {
                self.mark.replace(Checkpoint::now(self.tab));
            }
            locators::ask(self.tab, element, name, args, self.progress).await?
        };
        self.notes
            .borrow_mut()
            .extend(former_name.map(|name| format!("was {}", quote_short(&redact::text(&name)))));
        self.document.replace(Some(element.document.clone()));
        Ok((target, value))
    }

    /// The script must know the document's frames and closed roots, which capturing the page has already told it.
    async fn probe_unless_captured(&self, document: &Rc<Document>) -> Result<()> {
        if self.before.is_none() {
            probe::probe(self.tab, document, self.progress).await?;
        }
        Ok(())
    }

    /// Fails if a frame around the element is behind a modal dialog or an overlay, which the element cannot see.
    async fn require_frames_in_reach(&self, element: &Element) -> Result<()> {
        let mut document = element.document.clone();
        while let Some(parent) = self.tab.parent_of(&document) {
            let owner = probe::frame_owner(self.tab, &parent, &document.frame_id, self.progress).await?;
            self.tab.script::<()>(&parent, "requireFrameInReach", json!([owner]), self.progress).await?;
            document = parent;
        }
        Ok(())
    }

    /// Records that input has reached the page, with the summary for the reply.
    pub(crate) fn did(&self, summary: String) {
        self.remark.take();
        self.summary.replace(Some(summary));
        resolved_targets(self.tab).borrow_mut().seal();
        self.tab.owner().inspect(|owner| downloads::pass_delivered_downloads(owner));
        self.settled.set(false);
        self.after.take();
    }

    /// Sends input that targets no element, and so has no hit-target guard. Fails if nothing arrives.
    async fn deliver(&self, send: impl AsyncFn() -> Result<()>) -> Result<()> {
        if !prompts::deliver(self.tab, send, self.progress).await? {
            self.notes
                .borrow_mut()
                .push("a picker or a PDF has the input, and does not tell whether it came".into());
        }
        Ok(())
    }

    /// Fails an action that still had input to send. Without a summary, even a dialog counts as a failure.
    fn cut_short(&self, error: Error, place: String) -> Error {
        self.summary.take();
        error.within(place)
    }

    fn reword(&self, summary: String) {
        self.summary.replace(Some(summary));
    }

    /// Adds to the summary that the target did something unusual with the input.
    fn remark(&self, done: String, remark: &str) {
        self.reword(format!("{done}, which {remark}"));
        self.remark.replace(Some(remark.into()));
    }

    fn summary(&self) -> String {
        self.summary.borrow().clone().unwrap_or_default()
    }

    async fn settle(&self) -> Result<()> {
        if self.settled.replace(true) {
            return Ok(());
        }
        let (mark, document) = (self.mark.borrow().clone(), self.document.borrow().clone());
        let settling = Settling::AfterAction { expects_change: self.expects_change.get() };
        settle(self.tab, &mark, document, settling, self.progress)
            .await
            .map(|timer| self.timer.set(timer))
            .map_err(|error| match error.code {
                code if code.is_hold() || code == Code::TabNotFound => error,
                _ => error.within(format!("{}, but then", self.summary())),
            })
    }

    /// Asks the script about the element once the page has reacted. `None` if it is gone.
    async fn ask_afterwards<T: DeserializeOwned>(
        &self,
        target: &Target,
        element: &Element,
        name: &str,
        argument: Value,
    ) -> Result<Option<T>> {
        self.settle().await?;
        let arguments = [argument];
        let read = async |element: &Element| {
            locators::ask::<Option<T>>(self.tab, element, name, &arguments, self.progress).await
        };
        let found = match read(element).await {
            // A page that rebuilds the element on each input has replaced it, so resolve the target again.
            Ok(None) => async { read(&self.resolve(target).await?).await }.await,
            found => found,
        };
        unless_departed(found).map(Option::flatten)
    }

    /// Lets refs follow what the action has changed so far, before it goes on to another element.
    async fn checkpoint(&self) -> Result<()> {
        self.settle().await?;
        self.page_after().await.map(drop)
    }

    /// The page's rows after the latest input. `None` if the caller does not care what changed.
    async fn page_after(&self) -> Result<Option<Rc<Vec<Row>>>> {
        match self.after.take() {
            None if self.before.is_some() => {
                tree::capture(self.tab, Capture::AfterAction, self.progress).await.map(Some)
            }
            known => Ok(known),
        }
    }

    /// Captures a small, settled page early, alongside another call. A large page is captured after the last input.
    async fn read_page_ahead(&self) {
        if self.before.as_ref().is_some_and(|rows| rows.len() < SMALL_DOCUMENT) {
            let after = self.page_after().await;
            self.after.replace(after.ok().flatten());
        }
    }
}

/// The page as it was before an action that a dialog has interrupted.
pub(crate) fn interrupted(tab: &Tab) -> &RefCell<Option<Rc<Vec<Row>>>> {
    tab.slots.get()
}

/// Runs `steps`, then waits for the page and reports.
pub async fn act(
    tab: &Rc<Tab>,
    reporting: &Reporting,
    progress: &Progress,
    steps: impl AsyncFnOnce(&Action) -> Result<()>,
) -> Result<Acted> {
    tab.main_document(progress).await?;
    let before = if reporting.report != Report::Unobserved {
        Some(tree::capture(tab, Capture::BeforeAction, progress).await?)
    } else {
        None
    };
    input::received(tab).chooser.take();
    let action = Action::new(tab, before, progress);
    let outcome = steps(&action).await;
    action.finish(outcome, reporting).await
}

/// Answers the open dialog, and reports what the page did with the answer.
pub async fn answer_dialog(
    tab: &Rc<Tab>,
    answer: &DialogAnswer,
    reporting: &Reporting,
    progress: &Progress,
) -> Result<Acted> {
    let mut action = Action::new(tab, None, progress);
    let dialog = dialogs::close_dialog(tab, answer).await?;
    action.before = interrupted(tab).take();
    action.did(format!("{} {dialog}", answer.verb()));
    action.finish(Ok(()), reporting).await
}

/// Turns "the element is gone" errors into `None`, since the action itself may well have removed it.
fn unless_departed<T>(outcome: Result<T>) -> Result<Option<T>> {
    let departed = [Code::PageChanged, Code::StaleSnapshot, Code::ElementNotFound, Code::AmbiguousRef];
    outcome.map(Some).or_else(|error| if departed.contains(&error.code) { Ok(None) } else { Err(error) })
}
