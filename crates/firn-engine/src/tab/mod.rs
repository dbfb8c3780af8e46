//! A tab: its state as events report it, and the queue of commands that use it.

mod calls;
mod console;
mod dialog;
mod events;
mod frames;
mod network;

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub(crate) use calls::{Patience, page_changed};
pub(crate) use console::Console;
pub use dialog::{Dialog, DialogAnswer};
use firn_chromium::cdp::input::DragData;
use firn_chromium::events::{FileChooser, TargetInfo};
use firn_chromium::{Session, cdp};
use firn_core::duration::Span;
use firn_core::load_failure::LoadFailure;
use firn_core::remote::Backend;
use firn_core::{Code, Error, Progress, Result, redact};
pub(crate) use frames::{Document, Frames, Phase, Staleness};
pub(crate) use network::{Network, READ_DELAY};
use tokio::sync::{Mutex, MutexGuard, Notify};
use tokio::time::{Instant, timeout_at};

use crate::conditions::Part;
use crate::debugger::Pause;
use crate::input::Devices;
use crate::journal::Sightings;
use crate::recording::Recordings;
use crate::records::Records;
use crate::snapshot::Row;
use crate::{Browser, TabSet};

/// How long after a page asks for a window we still expect it. A blocked one never comes.
const WINDOW_DELAY: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Closed,
    Crashed,
    BrowserLost,
}

#[derive(Default)]
pub(crate) struct State {
    pub url: String,
    pub ending: Option<Ending>,
    pub frames: Frames,
    pub network: Network,
    pub console: Console,
    pub records: Records,
    /// The challenges that were last answered.
    pub challenges: std::collections::VecDeque<String>,
    pub dialog: Option<Dialog>,
    /// How many times a standing answer has kept the page from being left.
    pub stays: u64,
    pub chooser: Option<FileChooser>,
    /// The payload of an HTML drag that is under way.
    pub drag: Option<DragData>,
    /// How many presses the page script has seen reach their target.
    pub hits: u64,
    /// How many key and pointer events its documents have had.
    pub inputs: u64,
    pub prompts: crate::prompts::Prompts,
    /// Until when a window that the page asked for is expected.
    pub window_due: Option<Instant>,
    /// Why the navigation that we are watching could not reach its server.
    pub unreachable: Option<LoadFailure>,
    /// Of a worker: whether it is stopped, and whether its script has come since it last started.
    pub asleep: bool,
    pub script_loaded: bool,
    pub pause: Option<Rc<Pause>>,
    /// By an extension's origin, the context of its content scripts in the top frame.
    pub worlds: std::collections::HashMap<String, String>,
}

impl State {
    pub fn expects_window(&self) -> bool {
        self.window_due.is_some_and(|due| Instant::now() < due)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Page,
    /// An extension's popup or side panel, which has a size of its own and no tab in a window.
    Panel,
    /// An extension's service worker. It has records, conditions and a debugger as a page has, but no document.
    Worker,
}

pub struct Tab {
    pub(crate) form: Form,
    /// For work that goes on after a command has returned.
    pub(crate) itself: Weak<Tab>,
    /// Orders and tells apart all tabs, also those that no agent sees.
    pub(crate) number: u64,
    /// Given out when it is first needed, so that firn's own tabs leave no gaps.
    id: OnceCell<String>,
    pub(crate) target_id: String,
    pub(crate) session: Session,
    pub(crate) context_id: String,
    /// Its own session first, then those of its out-of-process frames and its workers.
    pub(crate) parts: RefCell<Vec<Rc<Part>>>,
    /// What `resize` chose, which goes before an emulated viewport.
    pub(crate) size: Cell<Option<(u32, u32)>>,
    /// Whether a navigation's response is intercepted, to learn of a failure before it costs the page.
    pub(crate) watching: Cell<bool>,
    pub(crate) recordings: Recordings,
    pub(crate) browser: Rc<Browser>,
    pub(crate) owner: RefCell<Weak<TabSet>>,
    /// Whether the agent knows of this tab.
    pub(crate) announced: Cell<bool>,
    /// Whether it has ever been made the current tab.
    pub(crate) chosen: Cell<bool>,
    /// Whether it was open before we came, and so stays when we go.
    pub(crate) is_borrowed: Cell<bool>,
    /// How many commands have had their turn on it.
    pub(crate) turns: Cell<u64>,
    pub(crate) leash: crate::boundary::Leash,
    /// Whether another tab may be in front of this one, in the same window.
    pub(crate) shares_window: Cell<bool>,
    pub(crate) devices: RefCell<Devices>,
    /// The ref numbers that this tab has given out.
    pub(crate) issued_refs: RefCell<Vec<Range<u64>>>,
    /// What `snapshot --diff` compares with.
    pub(crate) last_snapshot: RefCell<Option<Rc<Vec<Row>>>>,
    pub(crate) ref_history: RefCell<crate::refs::RefHistory>,
    pub(crate) test_id_attributes: RefCell<Vec<String>>,
    pub(crate) told: RefCell<crate::actions::Told>,
    /// The page as it was before an action that a dialog interrupted.
    pub(crate) interrupted: RefCell<Option<Vec<Row>>>,
    /// What the journal wants to know of the targets of the command that has its turn.
    pub(crate) sightings: RefCell<Sightings>,
    /// The latest locators with a scope that have found their element.
    pub(crate) resolved_locators: RefCell<std::collections::VecDeque<firn_core::target::Locator>>,
    /// Until when a person has it, unless they are heard of again.
    pub(crate) taken_until: Cell<Option<Instant>>,
    state: RefCell<State>,
    changed: Notify,
    queue: Mutex<()>,
}

pub(crate) fn next_tab_id() -> String {
    static LAST: AtomicU64 = AtomicU64::new(0);
    format!("t{}", LAST.fetch_add(1, Ordering::Relaxed) + 1)
}

impl Tab {
    pub(crate) fn new(browser: &Rc<Browser>, session: Session, target: &TargetInfo) -> Rc<Self> {
        Self::build(browser, session, target, if target.r#type == "page" { Form::Page } else { Form::Panel })
    }

    /// It goes on with the id and the records of the worker that it replaces.
    pub(crate) fn for_worker(
        browser: &Rc<Browser>,
        session: Session,
        target: &TargetInfo,
        former: Option<&Self>,
    ) -> Rc<Self> {
        let worker = Self::build(browser, session, target, Form::Worker);
        former.inspect(|former| _ = worker.id.set(former.id()));
        worker.update(|state| {
            state.url.clone_from(&target.url);
            if let Some(former) = former {
                state.frames.commits = former.page_number() + 1;
                state.records = former.update(|former| std::mem::take(&mut former.records));
            }
        });
        worker
    }

    /// A new tab on the same target and its empty document, with none of this one's records.
    pub(crate) fn successor(&self) -> Rc<Self> {
        let target = TargetInfo {
            target_id: self.target_id.clone(),
            browser_context_id: self.context_id.clone(),
            ..TargetInfo::default()
        };
        let next = Self::build(&self.browser, self.session.clone(), &target, self.form);
        let frames = self.update(|state| std::mem::take(&mut state.frames));
        next.update(|state| state.frames = frames.counted_anew());
        next.parts.swap(&self.parts);
        next.leash.replace(self.leash.borrow().clone());
        self.browser.hand_over(&next);
        next
    }

    fn build(browser: &Rc<Browser>, session: Session, target: &TargetInfo, form: Form) -> Rc<Self> {
        static LAST_NUMBER: AtomicU64 = AtomicU64::new(0);
        let target_id = &target.target_id;
        Rc::new_cyclic(|itself| Self {
            itself: itself.clone(),
            form,
            number: LAST_NUMBER.fetch_add(1, Ordering::Relaxed),
            id: OnceCell::new(),
            target_id: target_id.to_owned(),
            session,
            context_id: target.browser_context_id.clone(),
            parts: RefCell::default(),
            size: Cell::default(),
            watching: Cell::default(),
            recordings: Recordings::default(),
            browser: browser.clone(),
            owner: RefCell::default(),
            announced: Cell::new(false),
            chosen: Cell::new(false),
            is_borrowed: Cell::new(false),
            turns: Cell::new(0),
            leash: Rc::default(),
            shares_window: Cell::new(false),
            devices: RefCell::default(),
            issued_refs: RefCell::default(),
            last_snapshot: RefCell::default(),
            ref_history: RefCell::default(),
            told: RefCell::default(),
            test_id_attributes: RefCell::default(),
            interrupted: RefCell::default(),
            sightings: RefCell::default(),
            resolved_locators: RefCell::default(),
            taken_until: Cell::default(),
            state: RefCell::new(State {
                url: "about:blank".into(),
                frames: Frames::new(target_id),
                ..State::default()
            }),
            changed: Notify::new(),
            queue: Mutex::new(()),
        })
    }

    pub fn id(&self) -> String {
        static LAST_WORKER: AtomicU64 = AtomicU64::new(0);
        let next_worker_id = || format!("w{}", LAST_WORKER.fetch_add(1, Ordering::Relaxed) + 1);
        self.id.get_or_init(|| if self.is_worker() { next_worker_id() } else { next_tab_id() }).clone()
    }

    pub(crate) fn borrow_as(&self, id: &str, url: &str) {
        _ = self.id.set(id.to_owned());
        self.is_borrowed.set(true);
        self.update(|state| url.clone_into(&mut state.url));
    }

    pub fn is_worker(&self) -> bool {
        self.form == Form::Worker
    }

    pub fn is_panel(&self) -> bool {
        self.form == Form::Panel
    }

    /// Whether a dialog or a breakpoint keeps it from answering.
    pub fn is_held(&self) -> bool {
        self.is_paused() || self.state().dialog.is_some()
    }

    pub fn is_paused(&self) -> bool {
        self.state().pause.is_some()
    }

    pub fn require_page(&self) -> Result<()> {
        if self.is_worker() {
            return Err(Error::new(
                Code::WrongElement,
                format!("{} is a worker, which has no page", self.id()),
                "use console, network, diagnostics or debug on it",
            ));
        }
        Ok(())
    }

    /// Without credentials.
    pub fn url(&self) -> String {
        redact::text(&self.state().url).into_owned()
    }

    /// Asks the browser process, not the page. Empty if the page has none.
    pub(crate) async fn title(&self) -> String {
        let history = self.session.call(cdp::page::history());
        let Ok(Ok(history)) = tokio::time::timeout(Duration::from_millis(500), history).await else {
            return String::new();
        };
        history.entries.get(history.current_index).map(|entry| entry.title.clone()).unwrap_or_default()
    }

    pub(crate) fn owner(&self) -> Option<Rc<TabSet>> {
        self.owner.borrow().upgrade()
    }

    pub(crate) fn state(&self) -> Ref<'_, State> {
        self.state.borrow()
    }

    pub fn browser(&self) -> Rc<Browser> {
        self.browser.clone()
    }

    pub fn records(&self) -> Ref<'_, Records> {
        Ref::map(self.state(), |state| &state.records)
    }

    /// How many documents it has shown. A record with a lower number is from an earlier page.
    pub fn page_number(&self) -> u64 {
        self.state().frames.commits
    }

    /// Waits until `check` finds something in the records, or the deadline.
    pub async fn await_records<T>(
        &self,
        progress: &Progress,
        check: impl Fn(&Records) -> Option<T>,
    ) -> Result<Option<T>> {
        self.wait_for(progress.deadline(), |state| check(&state.records).is_some()).await?;
        Ok(check(&self.records()))
    }

    /// Changes the state, and wakes whatever waits on it.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.borrow_mut());
        self.changed.notify_waiters();
        result
    }

    pub(crate) async fn until<T>(&self, check: impl Fn(&State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = check(&self.state()) {
                return found;
            }
            changed.await;
        }
    }

    /// Waits for a condition until `deadline`, and says whether it came. A dialog or the tab's end is an error.
    pub(crate) async fn wait_for(
        &self,
        deadline: Instant,
        condition: impl Fn(&State) -> bool,
    ) -> Result<bool> {
        let outcome = self.until(|state| match self.interruption(state) {
            _ if condition(state) => Some(Ok(true)),
            interruption => interruption.map(Err),
        });
        timeout_at(deadline, outcome).await.unwrap_or(Ok(false))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.queue.try_lock().is_err()
    }

    /// Waits for the commands ahead of this one.
    pub async fn turn(&self, progress: &Progress) -> Result<MutexGuard<'_, ()>> {
        let turn = timeout_at(progress.deadline(), self.queue.lock()).await.map_err(|_| {
            Error::new(
                Code::AgentActiveTabBusy,
                format!("{} was busy with another command for {}", self.id(), Span(progress.timeout())),
                "wait for that command, raise --timeout, or work in a new tab",
            )
        })?;
        self.turns.set(self.turns.get() + 1);
        // That would raise the window over a person's work. The extension only selects the tab.
        let would_steal_focus = self.browser.backend == Backend::Attached && self.browser.is_headful();
        if self.shares_window.get() && !would_steal_focus {
            self.session.send(cdp::page::bring_to_front());
        }
        Ok(turn)
    }

    /// Takes in a tab that this one's page opened.
    pub(crate) fn opened(&self, popup: &Rc<Tab>) {
        if let Some(owner) = self.owner() {
            owner.adopt(popup);
        }
        popup.taken_until.set(self.taken_until.get());
        self.shares_window.set(true);
        popup.shares_window.set(true);
        popup.update(|state| state.frames.expect_first_navigation());
        self.update(|state| state.window_due = None);
    }

    pub(crate) fn expect_window(&self) {
        self.update(|state| state.window_due = Some(Instant::now() + WINDOW_DELAY));
    }

    /// Closes the tab without asking its page.
    pub async fn close(&self) {
        self.announced.set(false);
        self.end(Ending::Closed);
        _ = self.browser.call(cdp::target::close(&self.target_id)).await;
    }

    pub(crate) fn end(&self, ending: Ending) {
        let former = self.update(|state| {
            state.frames.end_all();
            (state.dialog, state.pause) = (None, None);
            state.ending.replace(ending)
        });
        self.last_snapshot.take();
        self.told.take();
        self.recordings.abandon();
        // A crashed tab stays listed, so that the next command on it is told why it fails.
        if let Some(owner) = self
            .owner()
            .filter(|_| !self.is_worker() && ending != Ending::Crashed && former != Some(Ending::Closed))
        {
            owner.remove(self, ending);
        }
    }

    pub(crate) fn ending_error(&self, ending: Ending) -> Error {
        let (id, url) = (self.id(), self.url());
        let reopen = "run firn open URL";
        match ending {
            Ending::Closed => Error::new(
                Code::TabNotFound,
                format!("{id} was closed at {url}"),
                "list your tabs with firn tabs",
            ),
            Ending::Crashed => Error::new(Code::TabCrashed, format!("{id} crashed at {url}"), reopen),
            Ending::BrowserLost => Error::new(
                Code::BrowserLost,
                format!("{} and your tabs are gone; {id} was at {url}", self.browser.loss()),
                reopen,
            ),
        }
    }

    /// Why the page cannot answer now.
    fn interruption(&self, state: &State) -> Option<Error> {
        state
            .ending
            .map(|ending| self.ending_error(ending))
            .or_else(|| state.dialog.as_ref().map(Dialog::blocking))
            .or_else(|| state.pause.as_deref().map(Pause::blocking))
    }

    pub(crate) fn require_usable(&self) -> Result<()> {
        self.interruption(&self.state()).map_or(Ok(()), Err)
    }
}
