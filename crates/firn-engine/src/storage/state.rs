//! Taking a profile's whole login state, and adding one to it.

use std::rc::Rc;

use firn_core::address::Origin;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::Notice;
use firn_protocol::commands::{Cookie, StateLoaded};
use serde::de::IgnoredAny;
use serde_json::json;

use super::state_file::{LARGEST_FILE, LeftOut, OriginState};
use super::{StorageState, cookies, note_visit, origins, session, set_cookies, stand_in, storage, visited};
use crate::navigation;
use crate::page::{Browser, Tab, TabSet, TemporaryTabs};

/// The origins that may have local storage or IndexedDB in the profile.
async fn origins_of_profile(tabs: &TabSet, browser: &Browser) -> Result<Vec<String>> {
    let Some(folder) = browser.data_folder() else {
        tabs.notify(Notice::OriginsUnlisted);
        return Ok(Vec::new());
    };
    let mut origins = origins::with_databases(&folder);
    let listing = tokio::task::spawn_blocking(move || origins::with_local_storage(&folder));
    origins.extend(listing.await.map_err(Error::internal)??);
    // The browser writes to disk some time after a page has stored something.
    for owner in browser.tabs().iter().filter_map(|tab| tab.owner()) {
        origins.extend(visited(&owner).borrow().iter().cloned());
    }
    Ok(origins)
}

/// Reads an origin in a stand-in tab. `None` if the browser upgrades it to HTTPS, which is another origin.
pub(super) async fn read_origin(tab: &Tab, origin: &str, progress: &Progress) -> Result<Option<OriginState>> {
    navigation::visit(tab, origin, progress).await?;
    let area = storage(tab, None, false, progress).await?;
    if area.origin != origin {
        return Ok(None);
    }
    tab.inspector(&area.document, "exportOrigin", json!([origin]), progress).await
}

pub(super) fn tell_left_out(tabs: &TabSet, entry: &OriginState) {
    for LeftOut { name, cause } in entry.left_out.clone() {
        tabs.notify(Notice::DatabaseLeftOut { origin: entry.origin.clone(), name, cause });
    }
}

/// Every cookie, and the storage of the profile's origins, the origins these tabs have shown, and `others`.
pub async fn storage_state(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    others: &[Origin],
    progress: &Progress,
) -> Result<StorageState> {
    let mut of_sessions = session::export(tabs, progress).await?;
    let mut origins = visited(tabs).borrow().clone();
    origins.extend(others.iter().map(|origin| origin.0.clone()).chain(of_sessions.keys().cloned()));
    if tabs.context_id().is_none() {
        origins.extend(origins_of_profile(tabs, browser).await?);
    }
    let mut state = StorageState { cookies: cookies(tabs, browser).await?, ..StorageState::default() };
    if origins.is_empty() {
        return Ok(state);
    }
    // The rest of a file that can be loaded again is left for cookies and web storage.
    let (hidden, mut room) = (stand_in(tabs, browser).await?, LARGEST_FILE as usize / 5 * 3);
    for origin in origins {
        progress.renew();
        let mut entry = match read_origin(&hidden.tab, &origin, progress).await {
            Ok(Some(entry)) => entry,
            Ok(None) => continue,
            Err(error) if error.code == Code::RequestBlocked => {
                tabs.notify(Notice::OriginBlocked { origin });
                continue;
            }
            Err(error) => return Err(error.within(origin)),
        };
        entry.session_storage = of_sessions.remove(&origin).unwrap_or_default();
        entry.fit_databases_into(&mut room);
        tell_left_out(tabs, &entry);
        state.origins.extend((!entry.is_empty()).then_some(entry));
    }
    Ok(state)
}

/// Adds the local storage and databases of every origin. A trial only finds out whether they can be, and undoes it all.
async fn add_origins(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    state: &StorageState,
    is_trial: bool,
    progress: &Progress,
) -> Result<()> {
    if state.origins.iter().all(OriginState::is_empty) {
        return Ok(());
    }
    let hidden = stand_in(tabs, browser).await?;
    for entry in state.origins.iter().filter(|entry| !entry.is_empty()) {
        progress.renew();
        let adding = async {
            navigation::visit(&hidden.tab, &entry.origin, progress).await?;
            let area = storage(&hidden.tab, Some(&Origin(entry.origin.clone())), false, progress).await?;
            hidden
                .tab
                .inspector::<IgnoredAny>(&area.document, "importOrigin", json!([entry, is_trial]), progress)
                .await
        };
        adding.await.map_err(|error| at_line(error.within(&entry.origin), entry.line))?;
        note_visit(tabs, &entry.origin);
    }
    Ok(())
}

fn at_line(error: Error, line: Option<usize>) -> Error {
    line.into_iter().fold(error, |error, line| error.within(format!("line {line}")))
}

/// Sets the cookies in a throw-away context, since the browser tells only then which it refuses.
async fn try_cookies(browser: &Rc<Browser>, state: &StorageState, live: &[Cookie]) -> Result<()> {
    let trial = TemporaryTabs::apart(browser).await?;
    if let Err(of_all) = set_cookies(&trial.0, browser, live).await {
        for (index, cookie) in state.cookies.iter().enumerate().filter(|(_, cookie)| !cookie.has_expired()) {
            let setting = set_cookies(&trial.0, browser, std::slice::from_ref(cookie)).await;
            setting.map_err(|error| at_line(error, state.cookie_lines.get(index).copied()))?;
        }
        return Err(of_all);
    }
    Ok(())
}

/// Adds the state to the existing cookies and storage. Expired cookies are skipped.
pub async fn load_state(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    state: &StorageState,
    progress: &Progress,
) -> Result<StateLoaded> {
    let live = state.live_cookies();
    try_cookies(browser, state, &live).await?;
    add_origins(tabs, browser, state, true, progress).await?;
    add_origins(tabs, browser, state, false, progress).await?;
    set_cookies(tabs, browser, &live).await?;
    for entry in state.origins.iter().filter(|entry| !entry.session_storage.is_empty()) {
        session::import(tabs, &entry.origin, &entry.session_storage, progress).await?;
    }
    Ok(StateLoaded {
        path: None,
        cookies_loaded: live.len(),
        cookies_expired: state.cookies.iter().filter(|cookie| cookie.has_expired()).count(),
        databases_skipped: state.origins.iter().map(|entry| entry.left_out.len()).sum(),
        unsupported: state.unsupported(),
        storage: state.storage_counts(),
    })
}
