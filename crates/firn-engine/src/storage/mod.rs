//! Cookies, local and session storage and IndexedDB, and the files that hold them.

mod cookie_files;
mod cookies;
mod everyday;
mod login;
mod origins;
mod session;
mod state;
mod state_file;
mod surrogates;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

pub use cookies::{clear_cookies, cookies, set_cookies};
pub use everyday::login_in_everyday_chrome;
use firn_chromium::Session;
use firn_chromium::events::Event;
use firn_core::address::Origin;
use firn_core::{Code, Error, Progress, Result};
pub use login::{export_login, import_login, storage_held};
pub(crate) use login::{jar, reset_jar};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use state::{load_state, storage_state};
pub use state_file::StorageState;

use crate::conditions::Mock;
use crate::hidden_tab::HiddenTab;
use crate::navigation;
use crate::page::{Browser, Document, Feature, HookFuture, Tab, TabSet, TargetSession};

#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

/// One storage area of one of a tab's frames.
pub struct Area<'a> {
    tab: &'a Tab,
    document: Rc<Document>,
    is_session: bool,
    pub origin: String,
}

impl Area<'_> {
    pub async fn items(&self, progress: &Progress) -> Result<Vec<Item>> {
        self.tab.inspector(&self.document, "readStorage", json!([self.is_session]), progress).await
    }

    /// Sets an item. Without a value removes it, and without a name clears all. Returns how many were affected.
    pub async fn change(
        &self,
        name: Option<&str>,
        value: Option<&str>,
        progress: &Progress,
    ) -> Result<usize> {
        self.tab
            .inspector(&self.document, "changeStorage", json!([self.is_session, name, value]), progress)
            .await
    }
}

/// The local or session storage of the page, or of a frame with the `wanted` origin.
pub async fn storage<'a>(
    tab: &'a Tab,
    wanted: Option<&Origin>,
    is_session: bool,
    progress: &Progress,
) -> Result<Area<'a>> {
    let (top, frames) = (tab.main_document(progress).await?, tab.state().frames.documents());
    let mut seen = BTreeSet::new();
    for document in [top].into_iter().chain(frames) {
        let origin: String = tab.script(&document, "origin", json!([]), progress).await?;
        if wanted.is_none_or(|wanted| wanted.0 == origin) {
            return Ok(Area { tab, document, is_session, origin });
        }
        seen.insert(origin);
    }
    let message =
        format!("no frame of the tab has that origin; they have {}", Vec::from_iter(seen).join(", "));
    Err(Error::new(Code::RecordNotFound, message, "open a page of that origin first"))
}

/// The origins that a set's frames have shown, whose storage is worth saving.
#[derive(Default)]
struct Visited(RefCell<BTreeSet<String>>);

pub(crate) fn visited(tabs: &TabSet) -> &RefCell<BTreeSet<String>> {
    &tabs.slots.get::<Visited>().0
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        if let (Event::FrameNavigated(navigated), Some(owner)) = (event, tab.owner()) {
            note_visit(&owner, &navigated.frame.url);
            if navigated.frame.id == tab.target_id {
                session::note_arrival(&owner, &navigated.frame.url);
            }
        }
    }

    fn on_adopted<'a>(&self, tab: &'a Rc<Tab>) -> HookFuture<'a> {
        session::prepare(tab);
        None
    }

    fn before_resume(&self, tab: &Rc<Tab>, _: &Rc<TargetSession>) -> HookFuture<'static> {
        session::prepare(tab);
        None
    }
}

/// A hidden tab that serves an empty page for any origin, to reach its storage without asking its server.
pub(crate) async fn stand_in(tabs: &Rc<TabSet>, browser: &Rc<Browser>) -> Result<HiddenTab> {
    navigation::serving(tabs, browser, |_| {
        Mock::new(200, "text/html", b"<!doctype html><link rel=icon href=data:,>".into())
    })
    .await
}

const KEPT_ORIGINS: usize = 500;

pub(crate) fn note_visit(tabs: &TabSet, url: &str) {
    let visited = &mut *visited(tabs).borrow_mut();
    if visited.len() < KEPT_ORIGINS {
        visited.extend(Origin::of(url).map(|origin| origin.0));
    }
}
