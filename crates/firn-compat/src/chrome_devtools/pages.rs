//! Page ids, which count from 1 for each client, and the tabs that they stand for.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard};

use firn_core::caller::Caller;
use firn_core::text::inert_line;
use firn_core::{Code, Error, Result, locked};
use firn_mcp::ToolCall;
use firn_protocol::commands::{NewTab, TabListing, Tabs};

use super::snapshot::Uids;
use super::{OnPage, PageId, send};

struct Page {
    /// The name of its isolated context, or else empty.
    context: String,
    tab: String,
}

#[derive(Default)]
pub(crate) struct Pages {
    open: BTreeMap<u64, Page>,
    uids: BTreeMap<u64, Uids>,
    /// Where each page's video is to go.
    pub(super) videos: BTreeMap<u64, PathBuf>,
    pub(super) selected: u64,
    last_id: u64,
    snapshots: Arc<AtomicU32>,
    /// The value of `ToolCall::losses` when this state was made. A change means that the pages are gone.
    losses: u32,
}

pub(super) fn pages(tool: &ToolCall) -> MutexGuard<'_, Pages> {
    let mut pages = locked(tool.state::<Mutex<Pages>>());
    if pages.losses != tool.losses() {
        *pages = Pages { losses: tool.losses(), ..Pages::default() };
    }
    pages
}

impl Pages {
    pub(super) fn uids(&mut self, id: u64) -> &mut Uids {
        self.uids.entry(id).or_insert_with(|| Uids::counted_in(&self.snapshots))
    }

    pub(super) fn forget(&mut self, id: u64) {
        self.open.remove(&id);
        self.uids.remove(&id);
        // With no page left, ids restart at 1, as in a new browser.
        if self.open.is_empty() {
            self.last_id = 0;
        }
    }

    pub(super) fn count(&self) -> usize {
        self.open.len()
    }

    pub(super) fn id_of(&mut self, context: &str, tab: &str) -> u64 {
        if let Some((id, _)) = self.open.iter().find(|(_, page)| page.context == context && page.tab == tab) {
            return *id;
        }
        self.last_id += 1;
        self.open.insert(self.last_id, Page { context: context.into(), tab: tab.into() });
        self.last_id
    }
}

/// Each isolated context is an agent of its own.
pub(super) fn caller(tool: &ToolCall, context: &str, tab: Option<&str>) -> Caller {
    Caller { fresh_context: !context.is_empty(), ..tool.caller(Some(context), tab) }
}

/// Syncs the pages with the open tabs, and opens one if there is none. Returns each page's id, context and tab.
fn survey(tool: &ToolCall) -> Result<Vec<(u64, String, TabListing)>> {
    let mut pages = pages(tool);
    let contexts: std::collections::BTreeSet<_> =
        pages.open.values().map(|page| page.context.clone()).chain([String::new()]).collect();
    let mut tabs = Vec::new();
    for context in contexts {
        let listing = send(tool, &caller(tool, &context, None), Tabs {}, None)?.data;
        tabs.extend(listing.tabs.into_iter().map(|tab| (context.clone(), tab)));
    }
    let is_there =
        |page: &Page| tabs.iter().any(|(context, tab)| *context == page.context && tab.page_id == page.tab);
    let gone: Vec<_> = pages.open.iter().filter(|(_, page)| !is_there(page)).map(|(id, _)| *id).collect();
    gone.into_iter().for_each(|id| pages.forget(id));
    if tabs.is_empty() {
        let opened = send(tool, &caller(tool, "", None), NewTab::default(), None)?.data.page;
        tabs.push((
            String::new(),
            TabListing { page_id: opened.page_id, url: opened.arrival.url, ..Default::default() },
        ));
    }
    let mut found: Vec<_> =
        tabs.into_iter().map(|(context, tab)| (pages.id_of(&context, &tab.page_id), context, tab)).collect();
    found.sort_by_key(|(id, ..)| *id);
    if !pages.open.contains_key(&pages.selected) {
        pages.selected = found[0].0;
    }
    Ok(found)
}

/// Finds the page with this id, or without an id the selected page.
pub(super) fn find(tool: &ToolCall, wanted: Option<PageId>) -> Result<OnPage<'_>> {
    tool.reach_daemon()?;
    let known = || {
        let pages = pages(tool);
        let (id, page) = pages
            .open
            .iter()
            .find(|(id, _)| **id as f64 == wanted.as_ref().map_or(pages.selected as f64, |id| id.0))?;
        Some(OnPage { tool, id: *id, caller: caller(tool, &page.context, Some(&page.tab)), timeout_ms: None })
    };
    match known() {
        Some(page) => Ok(page),
        None => survey(tool).and_then(|_| {
            known().ok_or_else(|| Error::new(Code::TabNotFound, "No page found", "call list_pages"))
        }),
    }
}

pub(super) fn listing(tool: &ToolCall) -> Result<String> {
    tool.reach_daemon()?;
    let (found, selected) = (survey(tool)?, pages(tool).selected);
    let line = |(id, context, tab): &(u64, String, TabListing)| {
        let (url, title) = (&tab.url, &tab.title);
        let mut line = if title.is_empty() || title == url {
            format!("\n{id}: {url}")
        } else {
            format!("\n{id}: {} ({url})", inert_line(title))
        };
        line += if *id == selected { " [selected]" } else { "" };
        line + &if context.is_empty() {
            String::new()
        } else {
            format!(" isolatedContext={}", inert_line(context))
        }
    };
    let (of_extensions, ordinary): (Vec<_>, Vec<_>) =
        found.iter().partition(|(.., tab)| tab.url.starts_with("chrome-extension:"));
    let sections = [
        ("Pages", ordinary.into_iter().map(line).collect()),
        ("Extension Pages", of_extensions.into_iter().map(line).collect()),
        ("Extension Service Workers", super::extensions::worker_lines(tool)?),
    ];
    let shown = sections.into_iter().filter(|(_, lines): &(_, String)| !lines.is_empty());
    Ok(shown.map(|(title, lines)| format!("## {title}{lines}")).collect::<Vec<_>>().join("\n"))
}
