//! Session storage, which belongs to a tab: what a state holds waits for the first tab that shows its origin.

use std::cell::RefCell;
use std::collections::BTreeMap;

use firn_core::address::Origin;
use firn_core::{Progress, Result};
use firn_protocol::Notice;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Item;
use crate::conditions::Installed;
use crate::page::{Kind, Tab, TabSet, WORLD};

#[derive(Default)]
struct Waiting(RefCell<BTreeMap<String, Vec<Item>>>);

#[derive(Default)]
struct ItemScript(Installed);

fn waiting(tabs: &TabSet) -> &RefCell<BTreeMap<String, Vec<Item>>> {
    &tabs.slots.get::<Waiting>().0
}

/// Has the tab's next document set the waiting items, before any script of the page runs.
pub(super) fn prepare(tab: &Tab) {
    let items = tab.owner().map(|owner| waiting(&owner).borrow().clone()).filter(|items| !items.is_empty());
    for part in tab.parts.borrow().iter().filter(|part| part.kind == Kind::Page) {
        let script = &part.slots.get::<ItemScript>().0;
        script.update_in(Some(WORLD), part, include_str!("../../page/session-items.js"), json!(items));
    }
}

/// A tab has come to this URL, and so has taken the items of its origin.
pub(super) fn note_arrival(tabs: &TabSet, url: &str) {
    if Origin::of(url).and_then(|origin| waiting(tabs).borrow_mut().remove(&origin.0)).is_some() {
        tabs.all().iter().for_each(|tab| prepare(tab));
    }
}

fn origin_shown(tab: &Tab) -> Option<String> {
    let state = tab.state();
    Origin::of(&state.url).filter(|_| !state.frames.failed).map(|origin| origin.0)
}

/// The session storage of each origin that a tab shows. Of several tabs, the current one counts.
pub(super) async fn export(tabs: &TabSet, progress: &Progress) -> Result<BTreeMap<String, Vec<Item>>> {
    let mut all = waiting(tabs).borrow().clone();
    for tab in tabs.all().into_iter().chain(tabs.get(None)).filter(|tab| origin_shown(tab).is_some()) {
        if tab.require_usable().is_err() {
            tabs.notify(Notice::SessionStorageUnread { tab: tab.id() });
            continue;
        }
        let document = tab.main_document(progress).await?;
        let found: Option<(String, _)> =
            tab.inspector(&document, "exportSession", json!([]), progress).await?;
        all.extend(found);
    }
    Ok(all)
}

pub(super) async fn import(tabs: &TabSet, origin: &str, items: &[Item], progress: &Progress) -> Result<()> {
    let showing =
        Vec::from_iter(tabs.all().into_iter().filter(|tab| origin_shown(tab).as_deref() == Some(origin)));
    for tab in &showing {
        let document = tab.main_document(progress).await?;
        tab.inspector::<IgnoredAny>(&document, "importSession", json!([origin, items]), progress).await?;
    }
    if showing.is_empty() {
        waiting(tabs).borrow_mut().insert(origin.to_owned(), items.to_vec());
        tabs.all().iter().for_each(|tab| prepare(tab));
        tabs.notify(Notice::SessionStorageWaits { origin: origin.to_owned() });
    }
    Ok(())
}
