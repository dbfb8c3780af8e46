//! Cookies, local and session storage, and files of both in Playwright's format.

mod cookies;
mod login;
mod origins;
mod state_file;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

pub use cookies::{clear_cookies, cookies, set_cookies};
use firn_chromium::Session;
use firn_chromium::events::Event;
use firn_core::address::Origin;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::Notice;
pub use login::{export_login, import_login, storage_held};
pub(crate) use login::{jar, reset_jar};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use state_file::StorageState;

use self::state_file::OriginState;
use crate::conditions::Mock;
use crate::hidden_tab::HiddenTab;
use crate::navigation;
use crate::page::{Browser, Document, Feature, Tab, TabSet};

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
        if let Event::FrameNavigated(navigated) = event {
            tab.owner().inspect(|owner| note_visit(owner, &navigated.frame.url));
        }
    }
}

/// A hidden tab that serves an empty page for any origin, to reach its storage without asking its server.
pub(crate) async fn stand_in(tabs: &Rc<TabSet>, browser: &Rc<Browser>) -> Result<HiddenTab> {
    navigation::serving(tabs, browser, |_| {
        Mock::new(200, "text/html", b"<!doctype html><link rel=icon href=data:,>".into())
    })
    .await
}

/// The origins that may have local storage in the profile.
async fn origins_of_profile(tabs: &TabSet, browser: &Browser) -> Result<Vec<String>> {
    let Some(folder) = browser.data_folder() else {
        tabs.notify(Notice::OriginsUnlisted);
        return Ok(Vec::new());
    };
    let listing = tokio::task::spawn_blocking(move || origins::with_local_storage(&folder));
    let mut origins = listing.await.map_err(Error::internal)??;
    // The browser writes to disk some time after a page has stored something.
    for owner in browser.tabs().iter().filter_map(|tab| tab.owner()) {
        origins.extend(visited(&owner).borrow().iter().cloned());
    }
    Ok(origins)
}

/// Every cookie, and the local storage of the profile's origins, the origins these tabs have shown, and `others`.
pub async fn storage_state(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    others: &[Origin],
    progress: &Progress,
) -> Result<StorageState> {
    let mut origins = visited(tabs).borrow().clone();
    origins.extend(others.iter().map(|origin| origin.0.clone()));
    if tabs.context_id().is_none() {
        origins.extend(origins_of_profile(tabs, browser).await?);
    }
    let mut state = StorageState { cookies: cookies(tabs, browser).await?, origins: Vec::new() };
    if !origins.is_empty() {
        let hidden = stand_in(tabs, browser).await?;
        for origin in origins {
            progress.renew();
            match navigation::visit(&hidden.tab, &origin, progress).await {
                Err(error) if error.code == Code::RequestBlocked => {
                    tabs.notify(Notice::OriginBlocked { origin });
                    continue;
                }
                outcome => outcome?,
            }
            let area = storage(&hidden.tab, None, false, progress).await?;
            // The browser upgrades some hosts to HTTPS, which is another origin with other storage.
            let local_storage = if area.origin == origin { area.items(progress).await? } else { Vec::new() };
            state.origins.extend((!local_storage.is_empty()).then(|| OriginState {
                origin,
                local_storage,
                indexed_db: Vec::new(),
            }));
        }
    }
    Ok(state)
}

/// Adds the state to the existing cookies and storage. Returns how many cookies were set; expired ones are skipped.
pub async fn load_state(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    state: &StorageState,
    path: &Path,
    progress: &Progress,
) -> Result<usize> {
    let live: Vec<_> = state.cookies.iter().filter(|cookie| !cookie.has_expired()).cloned().collect();
    set_cookies(tabs, browser, &live).await.map_err(|error| error.within(path.display()))?;
    let filled: Vec<_> = state.origins.iter().filter(|origin| !origin.local_storage.is_empty()).collect();
    if !filled.is_empty() {
        let hidden = stand_in(tabs, browser).await?;
        for OriginState { origin, local_storage, .. } in filled {
            navigation::visit(&hidden.tab, origin, progress).await?;
            let area = storage(&hidden.tab, None, false, progress).await?;
            for item in local_storage {
                area.change(Some(&item.name), Some(&item.value), progress)
                    .await
                    .map_err(|error| error.within(origin))?;
            }
            note_visit(tabs, origin);
        }
    }
    Ok(live.len())
}

const KEPT_ORIGINS: usize = 500;

pub(crate) fn note_visit(tabs: &TabSet, url: &str) {
    let visited = &mut *visited(tabs).borrow_mut();
    if visited.len() < KEPT_ORIGINS {
        visited.extend(Origin::of(url).map(|origin| origin.0));
    }
}
