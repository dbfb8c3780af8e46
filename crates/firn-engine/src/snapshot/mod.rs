//! Snapshots: the page as lines of role, name, ref and states.

use std::cell::RefCell;

use budget::Focus;
pub(crate) use diff::is_same;
use firn_core::Hint;
use firn_protocol::commands::{Snapshot, SnapshotTree};
use firn_protocol::snapshot::{Node, State, render};
pub use reported::{changes_while_waiting, owes_report, unreported_changes};
pub(crate) use reported::{note_reported, owe_report, tell_difference};
use search::controls;
pub use search::find;

use self::compact::{LISTED_OPTIONS, compact};
use crate::locators::{MatchMode, retry};
use crate::page::{Feature, Referent, Tab};
use crate::tree::{Capture, Line, Row, end_of_subtree};
use crate::{locators, tree};
mod budget;

mod compact;
mod diff;
mod excerpt;
mod folds;
mod hunks;
mod news;
mod report;
mod reported;
mod search;

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result, redact};
pub use reported::Report;
use serde_json::json;
use tokio::time::Instant;

/// What `snapshot --diff` compares with.
#[derive(Default)]
struct LastSnapshot(RefCell<Option<Rc<Vec<Row>>>>);

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_tab_ended(&self, tab: &Tab) {
        tab.slots.get::<LastSnapshot>().0.take();
        reported::reported(tab).take();
    }
}

const FIRST_DRAWING: Duration = Duration::from_secs(4);
const LONGEST_URL: usize = 500;

pub async fn snapshot(tab: &Tab, options: &Snapshot, progress: &Progress) -> Result<SnapshotTree> {
    let marks_view = options.no_full_page || (!options.all && !options.every_ref && options.within.is_none());
    locators::mention_unfinished_page(tab, progress).await;
    let mut page = tree::capture(tab, Capture::Snapshot { marks_view }, progress).await?;
    // An app that is still fetching its scripts has drawn nothing yet.
    let deadline = progress.deadline().min(Instant::now() + FIRST_DRAWING);
    let is_fetching = || {
        tab.state().network.open_since(0).next().is_some()
            || tab.state().network.last_activity.is_some_and(|last| last.elapsed() < FIRST_DRAWING / 8)
    };
    while page.is_empty() && Instant::now() < deadline && is_fetching() {
        tokio::time::sleep(FIRST_DRAWING / 20).await;
        page = tree::capture(tab, Capture::Snapshot { marks_view }, progress).await?;
    }
    let snapshot = if options.diff {
        SnapshotTree { tree: difference(tab, &page, options)?, nodes: Vec::new() }
    } else {
        let nodes = listing(tab, &page, options, progress).await?;
        let tree = if nodes.is_empty() { "(empty)".into() } else { render(&nodes) };
        SnapshotTree { tree, nodes: if options.nodes { nodes } else { Vec::new() } }
    };
    tab.has_snapshot.set(true);
    tab.slots.get::<LastSnapshot>().0.replace(Some(page.clone()));
    note_reported(tab, page);
    Ok(snapshot)
}

fn difference(tab: &Tab, page: &[Row], options: &Snapshot) -> Result<String> {
    let former = tab.slots.get::<LastSnapshot>().0.borrow().clone().ok_or_else(|| {
        Error::new(
            Code::NoSnapshotContext,
            "there is no earlier snapshot to compare with",
            Hint::TakeSnapshot,
        )
    })?;
    let [before, after] = [&former[..], page].map(|rows| compact(rows, LISTED_OPTIONS));
    let budget = if options.all { usize::MAX } else { budget::BUDGET - 200 };
    let lines = diff::listing(tab, &before, &after, |row| !options.interactive || row.is_control(), budget);
    Ok(if lines.is_empty() { "(no change)".to_owned() } else { lines.join("\n") })
}

async fn listing(tab: &Tab, page: &[Row], options: &Snapshot, progress: &Progress) -> Result<Vec<Node>> {
    let mut rows = match &options.within {
        Some(target) => part_of(tab, page, target, progress).await?,
        None => page.to_vec(),
    };
    let hides_behind = options.within.is_none() && (!options.all || options.interactive);
    let behind = folds::behind_line(tab, &rows).filter(|_| hides_behind && !options.every_ref);
    rows.retain(|row| (row.in_view || !options.no_full_page) && !(row.is_behind && hides_behind));
    if options.interactive {
        rows = controls(tab, &rows, progress).await;
    }
    let mut nodes = if options.every_ref {
        with_every_ref(tab, &rows, progress).await
    } else if options.all {
        tree::whole_nodes(&compact(&rows, usize::MAX), Some(tab))
    } else {
        let (focus, most_options) =
            if options.within.is_some() { (Focus::Start, usize::MAX) } else { (Focus::View, LISTED_OPTIONS) };
        let rows = compact(&rows, most_options);
        let is_whole =
            options.within.is_none() && !options.interactive && !options.no_full_page && behind.is_none();
        let page = if is_whole { None } else { Some(compact(page, LISTED_OPTIONS)) };
        budget::fit(tab, &rows, page.as_deref().unwrap_or(&rows), focus)
    };
    nodes.extend(behind);
    Ok(nodes)
}

async fn with_every_ref(tab: &Tab, rows: &[Row], progress: &Progress) -> Vec<Node> {
    let (mut urls, mut lines, base) = (HashMap::new(), Vec::new(), tree::least_depth(rows));
    for row in rows {
        let Line { entry, key, name, role, .. } = &*row.line;
        if role == "link" && !urls.contains_key(&row.document.unique_id) {
            let found =
                tab.script::<Vec<(u32, String)>>(&row.document, "linkTargets", json!([]), progress).await;
            urls.insert(
                row.document.unique_id.clone(),
                HashMap::<_, _>::from_iter(found.unwrap_or_default()),
            );
        }
        let url =
            urls.get(&row.document.unique_id).and_then(|urls| urls.get(key)).filter(|_| !row.line.has("url"));
        let referent = if *entry == 0 {
            Referent::Line { key: *key, name: name.as_str().into() }
        } else {
            Referent::Element(*entry)
        };
        let mut node = Node {
            r#ref: Some(tab.ref_to(&row.document, referent)),
            ..row.node(row.depth - base, None, usize::MAX)
        };
        node.states.extend(url.map(|url| State::text("url", &shorten(&redact::text(url), LONGEST_URL))));
        lines.push(node);
    }
    lines
}

/// A complete snapshot for a tab that is about to close, whose refs would be of no use.
pub async fn snapshot_without_refs(tab: &Tab, progress: &Progress) -> Result<Vec<Node>> {
    let page = tree::capture(tab, Capture::Snapshot { marks_view: false }, progress).await?;
    Ok(tree::whole_nodes(&compact(&page, usize::MAX), None))
}

pub(crate) async fn part_of(
    tab: &Tab,
    page: &[Row],
    target: &Target,
    progress: &Progress,
) -> Result<Vec<Row>> {
    let referent = if let Target::Ref(reference) = target { tab.referent(*reference).ok() } else { None };
    if let Some((_, Referent::BehindModal)) = referent {
        return Ok(page.iter().filter(|row| row.is_behind).cloned().collect());
    }
    if let Some((document, Referent::Fold { first, lines })) = referent {
        let page = compact(page, LISTED_OPTIONS);
        let start = page.iter().position(|row| Rc::ptr_eq(&row.document, &document) && row.line.key == first);
        let start = start.ok_or_else(|| {
            Error::new(
                Code::StaleSnapshot,
                format!("the part behind {target} is gone"),
                "take a new snapshot",
            )
        })?;
        return Ok(page[start..page.len().min(start + lines)].to_vec());
    }
    retry(progress, async |attempt| {
        let again = match attempt {
            0 => None,
            _ => Some(tree::capture(tab, Capture::Snapshot { marks_view: true }, progress).await?),
        };
        let page = again.as_deref().map_or(page, Vec::as_slice);
        let element = locators::resolve(tab, target, MatchMode::Partial, progress).await?;
        let keys: std::collections::HashSet<u32> =
            locators::ask(tab, &element, "lineKeysIn", &[], progress).await?;
        let tops = page
            .iter()
            .enumerate()
            .filter(|(_, row)| Rc::ptr_eq(&row.document, &element.document) && keys.contains(&row.line.key));
        let end = |at: usize| {
            if keys.len() == 1 { tree::end_of_section(page, at) } else { end_of_subtree(page, at) }
        };
        Ok(tops.flat_map(|(at, _)| &page[at..end(at)]).cloned().collect())
    })
    .await
}
