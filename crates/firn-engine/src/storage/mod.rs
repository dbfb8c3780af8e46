//! Cookies, local and session storage, and files of both in Playwright's format.

mod cookies;
mod login;
mod origins;
mod state_file;

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

pub use cookies::Cookie;
use firn_core::address::Origin;
use firn_core::{Code, Error, Progress, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use state_file::{OriginState, StorageState};

use crate::conditions::Mock;
use crate::tab::Document;
use crate::workbench::Workbench;
use crate::{Browser, Tab, TabSet};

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

    /// No value removes the item, and no name all of them. Returns how many that touched.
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

impl Tab {
    /// That of the page, or of a frame with this origin.
    pub async fn storage(
        &self,
        wanted: Option<&Origin>,
        is_session: bool,
        progress: &Progress,
    ) -> Result<Area<'_>> {
        let (top, frames) = (self.main_document(progress).await?, self.state().frames.documents());
        let mut seen = BTreeSet::new();
        for document in [top].into_iter().chain(frames) {
            let origin: String = self.script(&document, "origin", json!([]), progress).await?;
            if wanted.is_none_or(|wanted| wanted.0 == origin) {
                return Ok(Area { tab: self, document, is_session, origin });
            }
            seen.insert(origin);
        }
        let message =
            format!("no frame of the tab has that origin; they have {}", Vec::from_iter(seen).join(", "));
        Err(Error::new(Code::RecordNotFound, message, "open a page of that origin first"))
    }
}

impl TabSet {
    /// An empty page that passes for any origin, and so reaches its storage without asking its server.
    async fn stand_in(&self, browser: &Rc<Browser>) -> Result<Workbench> {
        Workbench::open(self, browser, |_| {
            Mock::new(200, "text/html", b"<!doctype html><link rel=icon href=data:,>".into())
        })
        .await
    }

    /// Those that may have local storage there.
    async fn origins_of_profile(&self, browser: &Browser) -> Result<Vec<String>> {
        let Some(folder) = browser.data_folder() else {
            let looked_at = "only those that your tabs have shown were looked at; name others with --origin";
            self.notify(format!("this browser does not list its origins, so {looked_at}"));
            return Ok(Vec::new());
        };
        let listing = tokio::task::spawn_blocking(move || origins::with_local_storage(&folder));
        let mut origins = listing.await.map_err(Error::internal)??;
        // The browser writes to disk some time after a page has stored something.
        for owner in browser.tabs().iter().filter_map(|tab| tab.owner()) {
            origins.extend(owner.visited.borrow().iter().cloned());
        }
        Ok(origins)
    }

    /// Every cookie, and the local storage of the profile's origins, of those that these tabs have shown and of `others`.
    pub async fn storage_state(
        &self,
        browser: &Rc<Browser>,
        others: &[Origin],
        progress: &Progress,
    ) -> Result<StorageState> {
        let mut origins = self.visited.borrow().clone();
        origins.extend(others.iter().map(|origin| origin.0.clone()));
        if self.context_id().is_none() {
            origins.extend(self.origins_of_profile(browser).await?);
        }
        let mut state = StorageState { cookies: self.cookies(browser).await?, origins: Vec::new() };
        if !origins.is_empty() {
            let bench = self.stand_in(browser).await?;
            for origin in origins {
                progress.renew();
                match bench.visit(&origin, progress).await {
                    Err(error) if error.code == Code::RequestBlocked => {
                        self.notify(format!(
                            "the local storage of {origin} is left out, as a host rule blocks it"
                        ));
                        continue;
                    }
                    outcome => outcome?,
                }
                let area = bench.tab.storage(None, false, progress).await?;
                // The browser moves some hosts to HTTPS, whose storage is another.
                let local_storage =
                    if area.origin == origin { area.items(progress).await? } else { Vec::new() };
                state.origins.extend((!local_storage.is_empty()).then(|| OriginState {
                    origin,
                    local_storage,
                    indexed_db: Vec::new(),
                }));
            }
        }
        Ok(state)
    }

    /// Adds to what is there. Returns how many cookies were set, which those that have expired are not.
    pub async fn load_state(
        &self,
        browser: &Rc<Browser>,
        state: &StorageState,
        path: &Path,
        progress: &Progress,
    ) -> Result<usize> {
        let live: Vec<_> = state.cookies.iter().filter(|cookie| !cookie.has_expired()).cloned().collect();
        self.set_cookies(browser, &live).await.map_err(|error| error.within(path.display()))?;
        let filled: Vec<_> = state.origins.iter().filter(|origin| !origin.local_storage.is_empty()).collect();
        if !filled.is_empty() {
            let bench = self.stand_in(browser).await?;
            for OriginState { origin, local_storage, .. } in filled {
                bench.visit(origin, progress).await?;
                let area = bench.tab.storage(None, false, progress).await?;
                for item in local_storage {
                    area.change(Some(&item.name), Some(&item.value), progress)
                        .await
                        .map_err(|error| error.within(origin))?;
                }
                self.note_visit(origin);
            }
        }
        Ok(live.len())
    }
}
