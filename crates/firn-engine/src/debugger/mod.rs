//! A debugger for one extension, or for an agent's ordinary pages.
//!
//! Its breakpoints are logical: they name a source and a line, and each new session is given them before it runs.

mod breakpoints;
mod coverage;
mod event_log;
mod pauses;
mod scripts;
mod sessions;
mod side_effects;
mod source_maps;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

pub use breakpoints::Breakpoint;
pub use coverage::{record_coverage, take_coverage};
use event_log::{event_log, log_last_message};
use firn_chromium::events::{ContextCreated, Event};
use firn_chromium::{EXTENSION_SCHEME, Session};
pub use pauses::{PausedTarget, Stepping, interrupt, pause, step};
pub(crate) use pauses::{await_breakpoints, run_free, tell_pauses};
use pauses::{on_paused, on_resumed};
use sessions::on_breakpoint_bound;
pub(crate) use sessions::{arm_debuggers, await_arming};
pub use source_maps::map_sources;
pub(crate) use source_maps::{Origin, origins_of};
use url::Url;
pub use values::scopes;

use self::event_log::EventLog;
use self::sessions::attachment_of;
use crate::page::{Browser, Feature, HookFuture, Tab, TabSet, TargetSession};

pub const WORKER: &str = "service-worker";

#[derive(Default)]
pub struct Debugger {
    /// The extension's origin, or empty for ordinary pages.
    origin: String,
    folder: Option<PathBuf>,
    /// Whether the extension's pages may run scripts that are not in its folder.
    pub(crate) has_dev_server: Cell<bool>,
    /// The extension's browser.
    browser: Weak<Browser>,
    /// While off, no session has its debugger enabled, and `debugger` statements stop nothing.
    is_on: Cell<bool>,
    breakpoints: RefCell<Vec<Rc<Breakpoint>>>,
    last_number: Cell<u32>,
    pub event_log: EventLog,
}

impl Debugger {
    pub(crate) fn for_extension(origin: String, folder: PathBuf, browser: &Rc<Browser>) -> Self {
        Self { origin, browser: Rc::downgrade(browser), folder: Some(folder), ..Self::default() }
    }

    /// Whether this debugger is responsible for the script, page or worker at the URL.
    fn covers(&self, url: &str) -> bool {
        if self.origin.is_empty() {
            !url.starts_with(EXTENSION_SCHEME)
        } else {
            url.starts_with(&self.origin)
        }
    }

    /// Whether a script in the tab is this debugger's. An extension's page may get its scripts from a development server.
    fn owns(&self, tab: &Tab, script: &str) -> bool {
        let page = tab.url();
        self.covers(if page.starts_with(EXTENSION_SCHEME) && script.starts_with("http") {
            &page
        } else {
            script
        })
    }
}

/// A script's URL for display. An extension's file is shown by its path within the extension.
pub(crate) fn short_name(url: &str) -> String {
    let inside = url.strip_prefix(EXTENSION_SCHEME).and_then(|rest| rest.split_once('/'));
    let name = firn_core::redact::text(inside.map_or(url, |(_, path)| path));
    percent_encoding::percent_decode_str(&name).decode_utf8_lossy().into_owned()
}

/// A debugger, with the tabs and the worker that it reaches.
pub struct DebugScope {
    pub debugger: Rc<Debugger>,
    pub(crate) tabs: Rc<TabSet>,
}

/// The debugger for the set's pages that belong to no extension.
pub(crate) fn for_pages(tabs: &TabSet) -> &Rc<Debugger> {
    tabs.slots.get()
}

/// The debuggers of a set's extensions.
#[derive(Default)]
pub(crate) struct ExtensionDebuggers(pub RefCell<Vec<Rc<Debugger>>>);

fn for_extensions(tabs: &TabSet) -> Vec<Rc<Debugger>> {
    let is_loaded =
        |debugger: &&Rc<Debugger>| debugger.browser.upgrade().is_some_and(|browser| browser.is_alive());
    tabs.shared.get::<ExtensionDebuggers>().0.borrow().iter().filter(is_loaded).cloned().collect()
}

/// The tabs in which an extension's code may run.
pub(crate) fn tabs_with_extensions(browser: &Browser) -> Vec<Rc<Tab>> {
    let is_seen = |tab: &Rc<Tab>| {
        !tab.is_worker() && tab.owner().is_some_and(|owner| !for_extensions(&owner).is_empty())
    };
    browser.tabs().into_iter().filter(is_seen).collect()
}

/// By extension origin, the execution context of its content scripts in a tab's top frame.
#[derive(Default)]
struct Worlds(RefCell<HashMap<String, String>>);

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        let (Some(part), worlds) = (tab.part(session), &tab.slots.get::<Worlds>().0) else { return };
        match event {
            Event::ScriptParsed(script) => {
                coverage::on_script(tab, session, script);
                attachment_of(&part).on_script(std::mem::take(script));
            }
            Event::BreakpointBound(resolved) => on_breakpoint_bound(tab, session, resolved),
            Event::Paused(stop) => on_paused(tab, session, std::mem::take(stop)),
            Event::Resumed(_) => on_resumed(tab, session),
            Event::ContextsCleared(_) | Event::Crashed(_) => {
                attachment_of(&part).forget_scripts();
                on_resumed(tab, session);
                if tab.is_worker() && matches!(event, Event::Crashed(_)) {
                    event_log(tab, "worker-stopped", &tab.url(), "");
                }
            }
            Event::Restarted(_) => attachment_of(&part).start_over(session),
            Event::WorkerLoaded(_) if tab.is_worker() => event_log(tab, "worker-started", &tab.url(), ""),
            Event::ConsoleCalled(_) | Event::ExceptionThrown(_) => log_last_message(tab),
            Event::FrameNavigated(navigated) if navigated.frame.id == tab.target_id => {
                worlds.borrow_mut().clear()
            }
            Event::ContextCreated(ContextCreated { context })
                if context.aux_data.frame_id == tab.target_id
                    && !context.aux_data.is_default
                    && context.origin.starts_with(EXTENSION_SCHEME) =>
            {
                worlds.borrow_mut().insert(context.origin.clone(), context.unique_id.clone());
            }
            _ => {}
        }
    }

    fn on_adopted<'a>(&self, tab: &'a Rc<Tab>) -> HookFuture<'a> {
        tab.parts.borrow().iter().for_each(|part| coverage::begin(tab, part));
        arm_debuggers(tab);
        Some(Box::pin(await_arming(tab)))
    }

    fn before_resume(&self, tab: &Rc<Tab>, part: &Rc<TargetSession>) -> HookFuture<'static> {
        coverage::begin(tab, part);
        arm_debuggers(tab);
        sessions::attachment_of(part).until_armed()
    }

    fn on_tab_ended(&self, tab: &Tab) {
        pauses::current(tab).take();
    }
}

pub(crate) fn is_debugged(tabs: &TabSet) -> bool {
    coverage::is_recording(tabs)
        || for_pages(tabs).is_on.get()
        || for_extensions(tabs).iter().any(|debugger| debugger.is_on.get())
}

impl DebugScope {
    pub fn is_on(&self) -> bool {
        self.debugger.is_on.get()
    }

    /// The worker, then the tabs that can be debugged. A content script may be in any web page.
    pub fn targets(&self) -> Vec<Rc<Tab>> {
        let all = self
            .debugger
            .browser
            .upgrade()
            .map_or_else(|| self.tabs.all(), |browser| tabs_with_extensions(&browser));
        let is_reached =
            |tab: &Rc<Tab>| !tab.url().starts_with(EXTENSION_SCHEME) || self.debugger.covers(&tab.url());
        let worker = self.tabs.workers().into_iter().find(|worker| self.debugger.covers(&worker.url()));
        worker.into_iter().chain(all.into_iter().filter(is_reached)).collect()
    }

    /// Such as `service-worker`, `page` or `content-script`.
    pub fn kind_of(&self, tab: &Tab) -> &'static str {
        match self.debugger.covers(&tab.url()) {
            _ if tab.is_worker() => WORKER,
            true => "page",
            false => "content-script",
        }
    }

    /// Returns once every session has, or no longer has, the debugger and its breakpoints.
    pub async fn switch(&self, is_on: bool) {
        self.debugger.is_on.set(is_on);
        if !is_on {
            self.debugger.breakpoints.take();
        }
        let targets = self.targets();
        targets.iter().for_each(|tab| arm_debuggers(tab));
        futures_util::future::join_all(targets.iter().map(|tab| await_arming(tab))).await;
    }
}

pub fn answers_to(tab: &Tab, name: &str) -> bool {
    if tab.is_worker() {
        name == WORKER || name == tab.id()
    } else {
        let is_an_id = name.strip_prefix(['t', 'w']).is_some_and(|number| number.parse::<u64>().is_ok());
        if is_an_id { name == tab.id() } else { name != WORKER && tab.url().contains(name) }
    }
}

/// The debuggers whose code may run in the tab, whether or not they are on.
pub(crate) fn debuggers(tab: &Tab) -> Vec<Rc<Debugger>> {
    let Some(owner) = tab.owner() else { return Vec::new() };
    let of_extensions = for_extensions(&owner).into_iter();
    of_extensions
        .chain([for_pages(&owner).clone()])
        .filter(|debugger| !tab.is_worker() || debugger.covers(&tab.state().url))
        .collect()
}

/// The file of an unpacked extension at this URL. A percent-encoded `..` is ignored.
pub(crate) fn file_in(folder: &Path, url: &Url) -> PathBuf {
    let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
    path.split('/').filter(|part| *part != "..").fold(folder.to_owned(), |folder, part| folder.join(part))
}
