//! Actions. Each waits until it can be done, checks that it was, lets the page react, and reports what changed.

mod aim;
mod changes;
mod choose;
mod download;
mod drag;
mod fill;
mod finish;
mod form;
mod geometry;
mod keys;
mod pointer;
mod scroll;
mod settle;
mod told;
mod typing;
mod upload;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use firn_core::target::Target;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result, redact};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::element::{Element, Fit};
use crate::script::Mention;
use crate::snapshot::{Capture, Row, SMALL_DOCUMENT};
use crate::tab::Document;
use crate::{DialogAnswer, Tab};
pub use changes::Changes;
pub(crate) use changes::Mark;
pub use choose::OptionListing;
pub use finish::{Report, Reporting};
pub(crate) use settle::Settling;
pub(crate) use told::Told;

/// What an action did, and what followed.
#[derive(Debug, Serialize)]
pub struct Acted {
    pub summary: String,
    /// Ways in which the target differed from the snapshot.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub changes: Changes,
}

impl fmt::Display for Acted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.summary)?;
        self.notes.iter().try_for_each(|note| write!(out, " ({note})"))?;
        write!(out, "{}", self.changes)
    }
}

/// The script's answer when it readies an element for an action.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prepared<T> {
    target: Mention,
    former_name: Option<String>,
    value: T,
}

/// One command's work on a tab.
pub struct Action<'a> {
    tab: &'a Rc<Tab>,
    progress: &'a Progress,
    /// The page before the action, unless the caller does not care what changed.
    before: Option<Vec<Row>>,
    /// The page since the latest input, if that has been read already.
    after: RefCell<Option<Vec<Row>>>,
    mark: RefCell<Mark>,
    /// What can truthfully be said so far. `None` until input has reached the page.
    summary: RefCell<Option<String>>,
    notes: RefCell<Vec<String>>,
    /// The document that last got input.
    document: RefCell<Option<Rc<Document>>>,
    /// Elements whose new state the summary already tells.
    told: RefCell<Vec<Element>>,
    /// Whether the page has been given time to react to the latest input.
    settled: Cell<bool>,
    /// Whether it would be news if nothing changed, as after a click.
    expects_change: Cell<bool>,
    hovered: Cell<bool>,
    /// Whether a click is made with a finger.
    by_touch: Cell<bool>,
    /// Whether the input was keys or text, after which pages often wait for a pause.
    has_typed: Cell<bool>,
    /// When the next timer that the input started is due.
    timer: Cell<Option<Duration>>,
}

impl<'a> Action<'a> {
    fn new(tab: &'a Rc<Tab>, before: Option<Vec<Row>>, progress: &'a Progress) -> Self {
        Self {
            tab,
            progress,
            before,
            after: RefCell::default(),
            mark: RefCell::new(Mark::now(tab)),
            summary: RefCell::default(),
            notes: RefCell::default(),
            document: RefCell::default(),
            told: RefCell::default(),
            settled: Cell::new(false),
            expects_change: Cell::new(false),
            hovered: Cell::new(false),
            by_touch: Cell::new(false),
            has_typed: Cell::new(false),
            timer: Cell::new(None),
        }
    }

    /// Readies the element by the script function `name`. Returns how to call the element, and the answer.
    async fn prepare<T: DeserializeOwned>(
        &self,
        element: &Element,
        name: &str,
        args: &[Value],
    ) -> Result<(Mention, T)> {
        self.after.take();
        let Prepared { target, former_name, value } = {
            // What the page did while we waited for the target is not this action's doing.
            if self.summary.borrow().is_none() {
                self.mark.replace(Mark::now(self.tab));
            }
            self.tab.ask(element, name, args, self.progress).await?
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
            self.tab.probe(document, self.progress).await?;
        }
        Ok(())
    }

    /// Refuses if a frame around the element is behind a modal dialog or a wall, which the element cannot see.
    async fn require_frames_in_reach(&self, element: &Element) -> Result<()> {
        let mut document = element.document.clone();
        while let Some(parent) = self.tab.parent_of(&document) {
            let owner = self.tab.frame_owner(&parent, &document.frame_id, self.progress).await?;
            self.tab.script::<()>(&parent, "requireFrameInReach", json!([owner]), self.progress).await?;
            document = parent;
        }
        Ok(())
    }

    /// Records that input has reached the page, and what to call it.
    pub(crate) fn did(&self, summary: String) {
        self.summary.replace(Some(summary));
        self.tab.sightings.borrow_mut().seal();
        self.tab.owner().inspect(|owner| owner.pass_delivered_downloads());
        self.settled.set(false);
        self.after.take();
    }

    /// For input that is aimed at no element, and so has no guard. It fails if nothing arrives.
    async fn deliver(&self, send: impl AsyncFn() -> Result<()>) -> Result<()> {
        if !self.tab.deliver(send, self.progress).await? {
            self.notes
                .borrow_mut()
                .push("a picker or a PDF has the input, and does not tell whether it came".into());
        }
        Ok(())
    }

    /// With input still to come, even a dialog is a failure.
    fn cut_short(&self, error: Error, place: String) -> Error {
        self.summary.take();
        error.within(place)
    }

    fn reword(&self, summary: String) {
        self.summary.replace(Some(summary));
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
        self.tab
            .settle(&mark, document, settling, self.progress)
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
            self.tab.ask::<Option<T>>(element, name, &arguments, self.progress).await
        };
        let found = match read(element).await {
            // A page that rebuilds it on each input has put another in its place.
            Ok(None) => {
                async { read(&self.tab.resolve(target, Fit::ButForCase, self.progress).await?).await }.await
            }
            found => found,
        };
        unless_departed(found).map(Option::flatten)
    }

    /// Lets refs follow what the action has changed so far, before it goes on to another element.
    async fn checkpoint(&self) -> Result<()> {
        self.settle().await?;
        self.page_after().await.map(drop)
    }

    /// `None` if the caller does not care what changed.
    async fn page_after(&self) -> Result<Option<Vec<Row>>> {
        match self.after.take() {
            None if self.before.is_some() => self
                .tab
                .capture(Capture::AfterAction { hovered: self.hovered.get() }, self.progress)
                .await
                .map(Some),
            known => Ok(known),
        }
    }

    /// For a page that has settled, beside another question. A large one is read only when no more input can follow.
    async fn read_page_ahead(&self) {
        if self.before.as_ref().is_some_and(|rows| rows.len() < SMALL_DOCUMENT) {
            let after = self.page_after().await;
            self.after.replace(after.ok().flatten());
        }
    }
}

impl Tab {
    /// Runs `steps`, then waits for the page and reports.
    pub async fn act(
        self: &Rc<Self>,
        reporting: &Reporting,
        progress: &Progress,
        steps: impl AsyncFnOnce(&Action) -> Result<()>,
    ) -> Result<Acted> {
        self.main_document(progress).await?;
        let before = if reporting.report != Report::Unobserved {
            Some(self.capture(Capture::BeforeAction, progress).await?)
        } else {
            None
        };
        self.update(|state| state.chooser = None);
        let action = Action::new(self, before, progress);
        let outcome = steps(&action).await;
        action.finish(outcome, reporting).await
    }

    /// Answers the open dialog, and reports what the page did with the answer.
    pub async fn answer_dialog(
        self: &Rc<Self>,
        answer: &DialogAnswer,
        reporting: &Reporting,
        progress: &Progress,
    ) -> Result<Acted> {
        let mut action = Action::new(self, None, progress);
        let dialog = self.close_dialog(answer).await?;
        action.before = self.interrupted.take();
        action.did(format!("{} {dialog}", answer.verb()));
        action.finish(Ok(()), reporting).await
    }

    pub(crate) fn parent_of(&self, document: &Document) -> Option<Rc<Document>> {
        self.state().frames.parent_of(document)
    }
}

/// For reading an element after acting on it: its departure may well be the action's result.
fn unless_departed<T>(outcome: Result<T>) -> Result<Option<T>> {
    let departed = [Code::PageChanged, Code::StaleSnapshot, Code::ElementNotFound, Code::AmbiguousRef];
    outcome.map(Some).or_else(|error| if departed.contains(&error.code) { Ok(None) } else { Err(error) })
}
