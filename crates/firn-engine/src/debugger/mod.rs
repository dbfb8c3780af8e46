//! A debugger for one extension, or for an agent's ordinary pages.
//!
//! Its breakpoints are logical: they name a source and a line, and each session that comes is given them before it runs.

mod breakpoints;
mod journal;
mod pauses;
mod scripts;
mod sessions;
mod values;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

pub use breakpoints::{Breakpoint, Wanted};
use firn_chromium::EXTENSION_SCHEME;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result};
pub use journal::{Entry, Journal};
pub use pauses::{Pause, Stepping};
pub use scripts::ScriptListing;
pub(crate) use sessions::Attachment;
pub use values::{Scope, UNDEFINED};

use crate::extensions::Extension;
use crate::{Destination, Tab, TabSet};

pub const WORKER: &str = "service-worker";

#[derive(Default)]
pub struct Debugger {
    /// The extension's, or empty for pages.
    origin: String,
    folder: Option<PathBuf>,
    /// Until it is, no session has its debugger on, and `debugger` statements stop nothing.
    is_on: Cell<bool>,
    breakpoints: RefCell<Vec<Rc<Breakpoint>>>,
    last_number: Cell<u32>,
    pub journal: Journal,
}

impl Debugger {
    pub(crate) fn for_extension(origin: String, folder: PathBuf) -> Self {
        Self { origin, folder: Some(folder), ..Self::default() }
    }

    /// Whether the script, page or worker at this URL is its subject's.
    fn covers(&self, url: &str) -> bool {
        if self.origin.is_empty() {
            !url.starts_with(EXTENSION_SCHEME)
        } else {
            url.starts_with(&self.origin)
        }
    }
}

/// An extension's own files go by their paths.
fn short_name(url: &str) -> String {
    let inside = url.strip_prefix(EXTENSION_SCHEME).and_then(|rest| rest.split_once('/'));
    let name = firn_core::redact::text(inside.map_or(url, |(_, path)| path));
    percent_encoding::percent_decode_str(&name).decode_utf8_lossy().into_owned()
}

/// A debugger, with the tabs and the worker that it reaches.
pub struct Subject {
    pub debugger: Rc<Debugger>,
    pub extension: Option<Rc<Extension>>,
    tabs: Rc<TabSet>,
}

impl TabSet {
    pub fn subject(self: &Rc<Self>, extension: Option<Rc<Extension>>) -> Subject {
        let debugger = extension.as_ref().map_or(&self.debugger, |extension| &extension.debugger).clone();
        Subject { debugger, extension, tabs: self.clone() }
    }

    pub(crate) fn is_debugged(&self) -> bool {
        self.debugger.is_on.get() || self.extensions().iter().any(|extension| extension.debugger.is_on.get())
    }
}

impl Subject {
    pub fn is_on(&self) -> bool {
        self.debugger.is_on.get()
    }

    /// The worker first. A content script may be in any web page.
    pub fn targets(&self) -> Vec<Rc<Tab>> {
        let all =
            self.extension.as_ref().map_or_else(|| self.tabs.all(), |extension| extension.browser_tabs());
        let is_reached =
            |tab: &Rc<Tab>| !tab.url().starts_with(EXTENSION_SCHEME) || self.debugger.covers(&tab.url());
        let worker = self.extension.as_ref().and_then(|extension| extension.worker());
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

    /// `wanted` is `service-worker`, a tab's id, or a part of its URL. A page of the extension is opened if need be.
    /// Without it, the target is the one that is paused, else the worker, else the current tab.
    pub async fn target(&self, wanted: Option<&str>, progress: &Progress) -> Result<Rc<Tab>> {
        let page = self.extension.as_ref().zip(wanted).and_then(|(one, page)| one.page_url(page).ok());
        let (all, wanted) = (self.targets(), page.as_ref().map(url::Url::as_str).or(wanted));
        let mut fitting: Vec<_> = all
            .iter()
            .filter(|tab| wanted.map_or(tab.is_paused(), |wanted| tab.answers_to(wanted)))
            .collect();
        if fitting.len() > 1 && fitting.iter().any(|tab| tab.is_paused()) {
            fitting.retain(|tab| tab.is_paused());
        }
        let names = |tabs: &[&Rc<Tab>]| {
            tabs.iter()
                .map(|tab| format!("{} {}", tab.id(), short_name(&tab.url())))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let missing =
            |what: String| Error::new(Code::TabNotFound, what, "list the targets with --action targets");
        match (&fitting[..], wanted, &self.extension) {
            ([one], ..) => Ok((*one).clone()),
            ([_, _, ..], ..) => Err(Error::new(
                Code::AmbiguousRef,
                format!("several targets fit: {}", names(&fitting)),
                "give one's id as --target",
            )),
            ([], None, _) => {
                all.iter().find(|tab| tab.is_worker()).cloned().map_or_else(|| self.tabs.get(None), Ok)
            }
            ([], _, Some(extension)) if let Some(url) = &page => {
                let tab = self.tabs.open_tab(&extension.browser).await?;
                self.tabs.notify(format!(
                    "opened {} in {}, which is now the current tab",
                    short_name(url.as_str()),
                    tab.id()
                ));
                tab.navigate(Destination::Url(url), progress).await.map(|_| tab.clone())
            }
            ([], Some(wanted), _) => Err(missing(format!("there is no target {}", quote_short(wanted)))),
        }
    }

    /// Returns once every session has, or no longer has, the debugger and its breakpoints.
    pub async fn switch(&self, is_on: bool) {
        self.debugger.is_on.set(is_on);
        if !is_on {
            self.debugger.breakpoints.take();
        }
        let targets = self.targets();
        targets.iter().for_each(|tab| tab.arm_debuggers());
        futures_util::future::join_all(targets.iter().map(|tab| tab.await_arming())).await;
    }
}

impl Tab {
    pub fn answers_to(&self, name: &str) -> bool {
        if self.is_worker() {
            name == WORKER || name == self.id()
        } else {
            let is_an_id = name.strip_prefix(['t', 'w']).is_some_and(|number| number.parse::<u64>().is_ok());
            if is_an_id { name == self.id() } else { name != WORKER && self.url().contains(name) }
        }
    }

    /// Those whose code may run in it, whether or not they are on.
    fn debuggers(&self) -> Vec<Rc<Debugger>> {
        let Some(owner) = self.owner() else { return Vec::new() };
        let of_extensions = owner.extensions().into_iter().map(|extension| extension.debugger.clone());
        of_extensions
            .chain([owner.debugger.clone()])
            .filter(|debugger| !self.is_worker() || debugger.covers(&self.state().url))
            .collect()
    }
}
