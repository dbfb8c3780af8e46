//! Tells the page script what it cannot see: closed shadow roots, event listeners, and which frame is which.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_chromium::cdp::dom::IdKind;
use firn_core::{Code, Progress, Result};
use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::page::{Document, FRAME_LIMIT, Tab, page_changed};

/// Event types, and their bits in `LISTENS` of `page/listeners.js`.
const LISTENS: &[(&[&str], u8)] = &[
    (&["click", "dblclick", "contextmenu"], 1),
    (&["mousedown", "pointerdown", "mouseup", "pointerup"], 2),
    (&["mouseenter", "mouseover", "pointerenter", "pointerover"], 4),
    (&["drop"], 8),
    (&["keydown", "keyup", "keypress"], 16),
    (&["input", "beforeinput"], 32),
    (&["wheel", "mousewheel"], 128),
];
const HEARS_EVERYTHING: u8 = 64;
/// A node with more listeners than this is a framework's root.
const ROOT_LISTENERS: usize = 24;
/// Matches one element in each shadow root, closed or not, and nothing else.
const IN_EACH_SHADOW_ROOT: &str = ":host>:first-child";

/// A word that is in more nodes than this is too common to look for by itself.
const MOST_TEXT_RESULTS: u64 = 300;
/// Limits a speculative probe, so that on a page that hangs it does not hold up the next command for long.
const AHEAD_LIMIT: Duration = Duration::from_millis(1500);

/// A snapshot this soon after a probe reuses it, as if the snapshot had been taken that much earlier.
const STAYS_FRESH: Duration = Duration::from_millis(30);

/// What the script in one document has been told.
#[derive(Default)]
struct Findings {
    document_object: Option<String>,
    listeners: BTreeMap<i64, u8>,
    /// The node that holds each child frame.
    owners: HashMap<String, i64>,
    adopted: HashSet<i64>,
    /// Search results that were no shadow roots, such as a style sheet that holds the query.
    false_roots: i64,
    /// How many probes have succeeded.
    probes: u64,
    /// The command (by `Tab::turns`) that may reuse the last probe, and until when.
    fresh_for: Option<(u64, Instant)>,
}

#[derive(Default)]
pub(crate) struct Probe {
    findings: RefCell<Findings>,
    /// Held while the document is probed.
    pub probing: tokio::sync::Mutex<()>,
}

pub(crate) fn probe_of(document: &Document) -> &Probe {
    document.slots.get()
}

pub(crate) fn has_begun(document: &Document) -> bool {
    probe_of(document).findings.borrow().document_object.is_some()
}

/// Ignores the failure of a call about a single node, which the page may remove at any time.
fn unless_gone<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.code, Code::PageChanged | Code::ProtocolError) => Ok(None),
        other => other.map(Some),
    }
}

/// A group for each document and id kind, so that concurrent `adopt` calls do not release each other's objects.
fn object_group(document: &Document, kind: IdKind) -> String {
    format!("firn-probe-{}-{}", document.context_id, kind as u8)
}

/// Returns whether the script learnt anything.
pub(crate) async fn probe(tab: &Tab, document: &Rc<Document>, progress: &Progress) -> Result<bool> {
    let _one_at_a_time = probe_of(document).probing.lock().await;
    let (roots, handlers) =
        tokio::join!(find_shadow_roots(tab, document, progress), find_handlers(tab, document, progress));
    let learnt = roots? | handlers?;
    probe_of(document).findings.borrow_mut().probes += 1;
    Ok(learnt)
}

/// A probe that is still running, or has only just ended, is as good as a new one.
pub(crate) async fn probe_unless_under_way(
    tab: &Tab,
    document: &Rc<Document>,
    progress: &Progress,
) -> Result<()> {
    let fresh_for = probe_of(document).findings.borrow_mut().fresh_for.take();
    if fresh_for.is_some_and(|(turn, until)| turn == tab.turns.get() && Instant::now() < until) {
        return Ok(());
    }
    let probes = probe_of(document).findings.borrow().probes;
    drop(probe_of(document).probing.lock().await);
    if probe_of(document).findings.borrow().probes == probes {
        probe(tab, document, progress).await?;
    }
    Ok(())
}

/// Probes a new document in the background, for the next command. Skips a large one, where that is costly.
pub(crate) fn probe_ahead(tab: &Tab, document: Rc<Document>) {
    if let Some(tab) = tab.itself.upgrade() {
        let progress = Progress::new(None, AHEAD_LIMIT);
        let probing = async move {
            if let Ok(false) = tab.script(&document, "isLarge", json!([]), &progress).await {
                _ = probe(&tab, &document, &progress).await;
            }
        };
        tokio::task::spawn_local(timeout(AHEAD_LIMIT, probing));
    }
}

pub(crate) async fn probe_for_next_turn(tab: &Tab, document: &Rc<Document>) {
    let progress = Progress::new(None, AHEAD_LIMIT);
    if let Ok(Ok(_)) = timeout(AHEAD_LIMIT, probe(tab, document, &progress)).await {
        probe_of(document).findings.borrow_mut().fresh_for =
            Some((tab.turns.get() + 1, Instant::now() + STAYS_FRESH));
    }
}

async fn find_handlers(tab: &Tab, document: &Document, progress: &Progress) -> Result<bool> {
    let (listeners, owners) =
        tokio::try_join!(listeners(tab, document, progress), frame_owners(tab, document, progress))?;
    let wanted: HashSet<i64> = listeners.keys().chain(owners.values()).copied().collect();
    let new: Vec<i64> = {
        let known = probe_of(document).findings.borrow();
        if known.listeners == listeners && known.owners == owners {
            return Ok(false);
        }
        wanted.difference(&known.adopted).copied().collect()
    };
    adopt(tab, document, IdKind::Backend, &new, progress).await?;
    let frames: Vec<_> = owners.iter().map(|(frame, node)| (node, frame)).collect();
    document.tell("setHandlers", &json!([listeners.iter().collect::<Vec<_>>(), frames]));
    let known = &mut *probe_of(document).findings.borrow_mut();
    (known.listeners, known.owners, known.adopted) = (listeners, owners, wanted);
    Ok(true)
}

/// The document as an object of the page's own world. If listeners are requested through an object of our world,
/// Chromium compiles the page's `onclick` attributes there, and the renderer crashes at a later garbage collection.
async fn page_object(tab: &Tab, document: &Document, progress: &Progress) -> Result<Option<String>> {
    let known = probe_of(document).findings.borrow().document_object.clone();
    let context = tab.state().frames.page_context(&document.frame_id);
    let (None, Some(context)) = (&known, context) else { return Ok(known) };
    let command = cdp::runtime::evaluate("document", Some(&context), None);
    let object = tab.call(&document.session, command, progress).await?.result.object_id;
    probe_of(document).findings.borrow_mut().document_object.clone_from(&object);
    Ok(object)
}

async fn listeners(tab: &Tab, document: &Document, progress: &Progress) -> Result<BTreeMap<i64, u8>> {
    let session = &document.session;
    let Some(object) = page_object(tab, document, progress).await? else { return Ok(BTreeMap::new()) };
    let found = tab.call(session, cdp::dom::listeners(&object), progress).await?;
    let mut nodes = BTreeMap::<i64, (u8, usize)>::new();
    for listener in found.listeners {
        let (Some(node), kind) = (listener.backend_node_id, listener.r#type.as_str()) else { continue };
        let (hears, count) = nodes.entry(node).or_default();
        *hears |= LISTENS.iter().find(|(kinds, _)| kinds.contains(&kind)).map_or(0, |(_, bit)| *bit);
        *count += 1;
    }
    let hearing = nodes.into_iter().map(|(node, (hears, count))| {
        (node, hears | if count > ROOT_LISTENERS { HEARS_EVERYTHING } else { 0 })
    });
    Ok(hearing.filter(|(_, hears)| *hears != 0).collect())
}

async fn frame_owners(tab: &Tab, document: &Document, progress: &Progress) -> Result<HashMap<String, i64>> {
    let children = tab.state().frames.children_of(&document.frame_id);
    let mut owners = HashMap::new();
    for child in children {
        let known = probe_of(document).findings.borrow().owners.get(&child).copied();
        let owner = match known {
            Some(owner) => Some(owner),
            None => unless_gone(tab.call(&document.session, cdp::dom::frame_owner(&child), progress).await)?
                .map(|found| found.backend_node_id),
        };
        owners.extend(owner.map(|owner| (child, owner)));
    }
    Ok(owners)
}

/// The node in `parent` that holds `frame`, known to the script there.
pub(crate) async fn frame_owner(
    tab: &Tab,
    parent: &Document,
    frame: &str,
    progress: &Progress,
) -> Result<i64> {
    let known = || probe_of(parent).findings.borrow().owners.get(frame).copied();
    if known().is_none() {
        let _one_at_a_time = probe_of(parent).probing.lock().await;
        find_handlers(tab, parent, progress).await?;
    }
    known().ok_or_else(page_changed)
}

/// Keeps the nodes that are in this document and not in another of its process. A node that the wrong document's
/// script touches first keeps that script's prototypes, and its own document's script no longer recognises it.
async fn own_nodes(
    tab: &Tab,
    document: &Document,
    kind: IdKind,
    ids: &[i64],
    progress: &Progress,
) -> Result<Vec<i64>> {
    let session = &document.session;
    let shares_session =
        tab.state().frames.documents().iter().filter(|other| other.session.id() == session.id()).count() > 1;
    let object =
        if shares_session && !ids.is_empty() { page_object(tab, document, progress).await? } else { None };
    let Some(object) = object else { return Ok(ids.to_vec()) };
    let group = object_group(document, kind);
    let document_of = async |object: &str| {
        tab.call(session, cdp::runtime::owner_document(object, &group), progress)
            .await
            .ok()?
            .result
            .backend_node_id()
    };
    let ours = document_of(&object).await;
    let owners = ids.iter().map(async |id| {
        let node = tab.call(session, cdp::dom::resolve(kind, *id, None, Some(&group)), progress);
        document_of(&node.await.ok()?.object.object_id?).await
    });
    let owners = join_all(owners).await;
    Ok(ids.iter().zip(owners).filter(|(_, owner)| *owner == ours).map(|(id, _)| *id).collect())
}

/// Hands nodes to the script, and returns how many it got. `kind` names the sort of protocol id that `ids` are.
pub(crate) async fn adopt(
    tab: &Tab,
    document: &Document,
    kind: IdKind,
    ids: &[i64],
    progress: &Progress,
) -> Result<usize> {
    let (session, mut handed_over) = (&document.session, 0);
    for batch in own_nodes(tab, document, kind, ids, progress).await?.chunks(2000) {
        let group = object_group(document, kind);
        let resolving = batch
            .iter()
            .map(|id| session.call(cdp::dom::resolve(kind, *id, Some(document.context_id), Some(&group))));
        let resolving: Vec<_> = resolving.collect();
        // Replies come in order, so the watchdog on one last call covers them all.
        tab.call(session, cdp::runtime::ping(), progress).await?;
        let resolved = join_all(resolving).await.into_iter().zip(batch);
        let (objects, ids): (Vec<String>, Vec<i64>) = resolved
            .filter_map(|(node, id)| {
                Some((node.ok()?.object.object_id?, if kind == IdKind::Frontend { 0 } else { *id }))
            })
            .unzip();
        tab.script_with_nodes::<IgnoredAny>(document, "adopt", json!([ids]), &objects, progress).await?;
        session.send(cdp::runtime::release(&group));
        handed_over += objects.len();
    }
    Ok(handed_over)
}

/// Finds closed shadow roots that hold only text, by searching for `text`. Returns whether it was found.
pub(crate) async fn probe_for_text(tab: &Tab, text: &str, progress: &Progress) -> Result<bool> {
    let word =
        text.split(|one: char| !one.is_alphanumeric()).max_by_key(|word| word.len()).unwrap_or_default();
    let mut documents = tab.state().frames.documents();
    documents.sort_by(|one, other| one.session.id().cmp(other.session.id()));
    let mut found = 0;
    for alike in documents.chunk_by(|one, other| one.session.id() == other.session.id()) {
        let searching = async {
            let _one_at_a_time = probe_of(&alike[0]).probing.lock().await;
            for query in [word, text].into_iter().filter(|query| !query.is_empty()) {
                if let Some(handed_over) =
                    hand_over_results(tab, alike, query, MOST_TEXT_RESULTS, progress).await?
                {
                    return Ok(handed_over);
                }
            }
            Ok::<_, firn_core::Error>(0)
        };
        found += timeout(FRAME_LIMIT, searching).await.unwrap_or(Ok(0))?;
    }
    Ok(found > 0)
}

/// Gives the results of a search to the documents of one session. `None` if there are more than `most`.
async fn hand_over_results(
    tab: &Tab,
    documents: &[Rc<Document>],
    query: &str,
    most: u64,
    progress: &Progress,
) -> Result<Option<usize>> {
    let session = &documents[0].session;
    session.send(cdp::dom::request_document());
    let search = tab.call(session, cdp::dom::search(query), progress).await?;
    let count = search.result_count;
    let mut handed_over = 0;
    if (1..=most).contains(&count) {
        let results = unless_gone(tab.call(session, cdp::dom::search_results(&search), progress).await)?;
        let nodes = results.unwrap_or_default().node_ids;
        let adopting =
            documents.iter().map(|document| adopt(tab, document, IdKind::Frontend, &nodes, progress));
        handed_over = join_all(adopting).await.into_iter().flatten().sum();
    }
    // Forgets the nodes that were asked for, whose every change would otherwise be reported.
    session.send(cdp::dom::disable());
    session.send(cdp::dom::enable());
    Ok((count <= most).then_some(handed_over))
}

/// Finds closed shadow roots. One search covers every document of a session, so only its top one does this.
async fn find_shadow_roots(tab: &Tab, top: &Rc<Document>, progress: &Progress) -> Result<bool> {
    let session = &top.session;
    if tab.state().frames.parent_of(top).is_some_and(|parent| parent.session.id() == session.id()) {
        return Ok(false);
    }
    let search = tab.call(session, cdp::dom::search(IN_EACH_SHADOW_ROOT), progress).await?;
    let found = search.result_count as i64;
    if found == 0 {
        return Ok(false);
    }
    session.send(cdp::dom::discard(&search));
    let mut documents = tab.state().frames.documents();
    documents.retain(|document| document.session.id() == session.id());
    if documents.is_empty() {
        return Err(page_changed());
    }
    let count_known = async || {
        let counts = documents
            .iter()
            .map(|document| tab.script::<i64>(document, "countShadowTrees", json!([]), progress));
        join_all(counts).await.into_iter().flatten().sum::<i64>()
    };
    if found - count_known().await == probe_of(top).findings.borrow().false_roots {
        return Ok(false);
    }
    let handed_over = hand_over_results(tab, &documents, IN_EACH_SHADOW_ROOT, u64::MAX, progress)
        .await?
        .unwrap_or_default();
    let known = count_known().await;
    // A node that failed to resolve does not count as a false root, so the next probe looks for it again.
    probe_of(top).findings.borrow_mut().false_roots = (handed_over as i64 - known).max(0);
    Ok(true)
}
