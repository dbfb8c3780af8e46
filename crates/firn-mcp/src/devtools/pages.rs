//! Page ids, which count from 1 for each client, and the tabs that they stand for.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use firn_core::text::inert_line;
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result, locked};
use serde_json::{Value, json};

use super::OnPage;
use super::snapshot::Uids;
use crate::session::{Turn, call, items, word};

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
}

impl Pages {
    pub(super) fn uids(&mut self, id: u64) -> &mut Uids {
        self.uids.entry(id).or_insert_with(|| Uids::counted_in(&self.snapshots))
    }

    pub(super) fn forget(&mut self, id: u64) {
        self.open.remove(&id);
        self.uids.remove(&id);
        // As with a new browser, the next page is the first again.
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
pub(super) fn caller(turn: &Turn, context: &str, tab: Option<&str>) -> Caller {
    Caller { fresh_context: !context.is_empty(), ..turn.caller(Some(context), tab) }
}

/// Catches up with the tabs that have come and gone, and opens one if there is none. Returns each page's id, context and tab.
fn survey(turn: &Turn) -> Result<Vec<(u64, String, Value)>> {
    let mut pages = locked(&turn.session.pages);
    let contexts: std::collections::BTreeSet<_> =
        pages.open.values().map(|page| page.context.clone()).chain([String::new()]).collect();
    let mut tabs = Vec::new();
    for context in contexts {
        let listing = turn.send(&caller(turn, &context, None), call("tabs", json!({})))?.data;
        tabs.extend(items(&listing["tabs"]).map(|tab| (context.clone(), tab.clone())));
    }
    let is_there = |page: &Page| {
        tabs.iter().any(|(context, tab)| *context == page.context && tab["page_id"] == page.tab)
    };
    let gone: Vec<_> = pages.open.iter().filter(|(_, page)| !is_there(page)).map(|(id, _)| *id).collect();
    gone.into_iter().for_each(|id| pages.forget(id));
    if tabs.is_empty() {
        tabs.push((
            String::new(),
            turn.send(&caller(turn, "", None), call("new-tab", json!({})))?.data["page"].take(),
        ));
    }
    let mut found: Vec<_> = tabs
        .into_iter()
        .map(|(context, tab)| (pages.id_of(&context, &word(&tab["page_id"])), context, tab))
        .collect();
    found.sort_by_key(|(id, ..)| *id);
    if !pages.open.contains_key(&pages.selected) {
        pages.selected = found[0].0;
    }
    Ok(found)
}

/// Without an id, the selected page.
pub(super) fn find(turn: &Turn, wanted: Option<f64>) -> Result<OnPage<'_>> {
    turn.reach_daemon()?;
    let known = || {
        let pages = locked(&turn.session.pages);
        let (id, page) =
            pages.open.iter().find(|(id, _)| **id as f64 == wanted.unwrap_or(pages.selected as f64))?;
        Some(OnPage { turn, id: *id, caller: caller(turn, &page.context, Some(&page.tab)) })
    };
    match known() {
        Some(page) => Ok(page),
        None => survey(turn).and_then(|_| {
            known().ok_or_else(|| Error::new(Code::TabNotFound, "No page found", "call list_pages"))
        }),
    }
}

pub(super) fn listing(turn: &Turn) -> Result<String> {
    turn.reach_daemon()?;
    let (found, selected) = (survey(turn)?, locked(&turn.session.pages).selected);
    let line = |(id, context, tab): &(u64, String, Value)| {
        let (url, title) = (word(&tab["url"]), tab["title"].as_str().unwrap_or_default());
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
        found.iter().partition(|(.., tab)| word(&tab["url"]).starts_with("chrome-extension:"));
    let sections = [
        ("Pages", ordinary.into_iter().map(line).collect()),
        ("Extension Pages", of_extensions.into_iter().map(line).collect()),
        ("Extension Service Workers", super::extensions::worker_lines(turn)?),
    ];
    let shown = sections.into_iter().filter(|(_, lines): &(_, String)| !lines.is_empty());
    Ok(shown.map(|(title, lines)| format!("## {title}{lines}")).collect::<Vec<_>>().join("\n"))
}

/// The answer, ending in the listing.
pub(super) fn after(turn: &Turn, answer: crate::tool::Answer) -> Result<crate::tool::Answer> {
    Ok(if answer.text.contains("\n## Pages\n") {
        answer
    } else {
        format!("{}\n{}", answer.text, listing(turn)?).into()
    })
}
