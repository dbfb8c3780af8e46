//! Resolving a target to one element.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::target::{Locator, Target};
use firn_core::{Code, Error, Hint, Progress, Result};
use futures_util::future::{LocalBoxFuture, try_join_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::generator::note_target;
use super::retry;
use crate::page::{Document, ElementSummary, FRAME_LIMIT, Referent, Tab, page_changed};
use crate::{probe, tree};

/// Which of a page's frames an answer must cover.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FrameScope {
    /// Only the frames that answer. A frame that fails or takes too long counts as empty.
    Answering,
    All,
}

impl FrameScope {
    pub async fn ask<T: Default>(self, answer: impl Future<Output = Result<T>>) -> Result<T> {
        match self {
            Self::Answering => {
                Ok(timeout(FRAME_LIMIT, answer).await.ok().and_then(Result::ok).unwrap_or_default())
            }
            Self::All => answer.await,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Element {
    pub document: Rc<Document>,
    pub entry: u32,
}

/// How closely a locator's text must match: the values of `MATCH` in `page/locate.js`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MatchMode {
    Exactly = 0,
    /// Matches the whole text, ignoring case. Close enough to act on.
    IgnoringCase = 1,
    /// Matches a part of the text. Close enough to read.
    Partial = 2,
}

/// Which matches are wanted: `SearchMode` in `page/locate.js`.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Search {
    Best,
    /// The best matches, and whether one of them is certainly visible.
    Shown,
    /// Whatever a person might take for a match.
    Any,
    /// The matches of `Any` that a person might see or click.
    Noticeable,
}

#[derive(Deserialize)]
struct Match {
    #[serde(flatten)]
    mention: ElementSummary,
    pinned: u32,
}

#[derive(Deserialize)]
pub(crate) struct Located {
    pub fit: u8,
    pub count: usize,
    pub seen: bool,
    /// The entry of the element that the search was scoped to.
    #[serde(skip)]
    pub within: Option<u32>,
    /// For `nth`, the locator with its index counted within this document.
    #[serde(skip)]
    pub picked: Option<Locator>,
    mentioned: Vec<Match>,
}

impl Located {
    pub fn first(&self) -> Option<&ElementSummary> {
        self.mentioned.first().map(|one| &one.mention)
    }
}

const MOST_RESOLVED_LOCATORS: usize = 200;

/// The latest scoped locators that have resolved to an element.
#[derive(Default)]
struct ResolvedLocators(RefCell<VecDeque<Locator>>);

pub(crate) fn has_resolved(tab: &Tab, locator: &Locator) -> bool {
    tab.slots.get::<ResolvedLocators>().0.borrow().contains(locator)
}

type InEachDocument = Vec<(Rc<Document>, Located)>;

/// One attempt to resolve the target. Several matches are an error.
pub(crate) async fn resolve(
    tab: &Tab,
    target: &Target,
    fit: MatchMode,
    progress: &Progress,
) -> Result<Element> {
    let element = find_one(tab, target, fit, progress).await?;
    if let Target::Locator(locator @ Locator::Within { .. }) = target {
        let resolved = &mut *tab.slots.get::<ResolvedLocators>().0.borrow_mut();
        resolved.retain(|other| other != locator);
        resolved.push_front(locator.clone());
        resolved.truncate(MOST_RESOLVED_LOCATORS);
    }
    Box::pin(note_target(tab, target, &element, progress)).await.map(|()| element)
}

pub(crate) async fn find_one(
    tab: &Tab,
    target: &Target,
    fit: MatchMode,
    progress: &Progress,
) -> Result<Element> {
    let locator = match target {
        Target::Locator(locator) => locator,
        Target::Ref(reference) => {
            tab.main_document(progress).await?;
            return match tree::follow_ref(tab, *reference, progress).await? {
                (document, Referent::Element(entry)) => Ok(Element { document, entry }),
                (document, Referent::Line { key, name }) => {
                    let entry = tab.script(&document, "pinLine", json!([key, *name]), progress).await?;
                    Ok(Element { document, entry })
                }
                (_, Referent::Fold { .. } | Referent::BehindModal) => Err(Error::new(
                    Code::WrongElement,
                    format!("{reference} is a folded part of a snapshot, not an element"),
                    Hint::OpenFold { fold: reference.to_string() },
                )),
            };
        }
    };
    let found = locate(tab, locator, progress).await?;
    let count: usize = found.iter().map(|(_, located)| located.count).sum();
    let fits = found.first().is_some_and(|(_, located)| located.fit <= fit as u8);
    if let ([(document, located)], 1, true) = (&found[..], count, fits) {
        return Ok(Element { document: document.clone(), entry: located.mentioned[0].pinned });
    }
    let listed = found.iter().flat_map(|(document, located)| {
        located.mentioned.iter().map(|one| tab.with_ref(document, &one.mention))
    });
    let listed = listed.take(5).collect::<Vec<_>>().join(", ");
    Err(match (count, fits) {
        (0, _) => Error::new(
            Code::ElementNotFound,
            format!("nothing matches {locator}"),
            "take a snapshot to see what is there",
        ),
        (_, false) => Error::new(
            Code::ElementNotFound,
            format!("nothing matches {locator} as a whole; in part: {listed}"),
            "use a ref, or the whole text",
        ),
        _ => Error::new(
            Code::AmbiguousRef,
            format!("{locator} matches {count} elements: {listed}"),
            "use a ref, or add >> near=TEXT or >> nth=N",
        ),
    })
}

/// The best matches in each shown frame, less those that fit worse than another frame's.
pub(crate) async fn locate(tab: &Tab, locator: &Locator, progress: &Progress) -> Result<InEachDocument> {
    let scope = scope_of(tab, locator, progress).await?;
    search(tab, scope.as_ref(), locator, (Search::Best, FrameScope::Answering), progress).await
}

/// Every element that the locator matches, frame by frame.
pub(crate) async fn locate_all(
    tab: &Tab,
    locator: &Locator,
    progress: &Progress,
) -> Result<Vec<(Rc<Document>, Vec<u32>)>> {
    let pinning = locate(tab, locator, progress).await?.into_iter().map(async |(document, located)| {
        let args = json!([located.picked.as_ref().unwrap_or(locator.innermost()), located.within]);
        let entries = tab.script(&document, "locateAll", args, progress).await?;
        Ok((document, entries))
    });
    try_join_all(pinning).await
}

/// The element that the locator's search is scoped to, if any.
pub(crate) async fn scope_of(tab: &Tab, locator: &Locator, progress: &Progress) -> Result<Option<Element>> {
    let Locator::Within { outer, .. } = locator else { return Ok(None) };
    Box::pin(find_one(tab, &Target::Locator((**outer).clone()), MatchMode::Partial, progress)).await.map(Some)
}

/// The element that a read is scoped to, if a target is given.
pub(crate) async fn resolve_scope(
    tab: &Tab,
    target: Option<&Target>,
    progress: &Progress,
) -> Result<Option<Element>> {
    let Some(target) = target else { return Ok(None) };
    resolve(tab, target, MatchMode::Partial, progress).await.map(Some)
}

/// Where a scope begins: its document and entry, or else the whole main document.
pub(crate) async fn root_of(
    tab: &Tab,
    scope: Option<&Element>,
    progress: &Progress,
) -> Result<(Rc<Document>, Option<u32>)> {
    match scope {
        Some(element) => Ok((element.document.clone(), Some(element.entry))),
        None => Ok((tab.main_document(progress).await?, None)),
    }
}

pub(crate) async fn search(
    tab: &Tab,
    scope: Option<&Element>,
    locator: &Locator,
    how: (Search, FrameScope),
    progress: &Progress,
) -> Result<InEachDocument> {
    if let Locator::Nth { locator, index } = locator.innermost() {
        return Box::pin(pick(tab, scope, locator, *index, how, progress)).await;
    }
    let (document, within) = root_of(tab, scope, progress).await?;
    let mut found = locate_under(tab, document, within, locator.innermost(), how, progress).await?;
    let best = found.iter().map(|(_, located)| located.fit).min();
    found.retain(|(_, located)| located.count > 0 && Some(located.fit) == best);
    Ok(found)
}

/// The match at `index`, counted through the frames in their order.
async fn pick(
    tab: &Tab,
    scope: Option<&Element>,
    locator: &Locator,
    index: i32,
    how: (Search, FrameScope),
    progress: &Progress,
) -> Result<InEachDocument> {
    let found = search(tab, scope, locator, (Search::Best, how.1), progress).await?;
    let counts = || found.iter().map(|(_, located)| located.count as i32);
    let mut index = if index < 0 { index.saturating_add(counts().sum()) } else { index };
    for ((document, all), count) in found.iter().zip(counts()) {
        if (0..count).contains(&index) {
            let picked = locator.clone().nth(index);
            let located: Located =
                tab.script(document, "locate", json!([picked, all.within, how.0]), progress).await?;
            let located = Located { within: all.within, picked: Some(picked), ..located };
            return Ok(Vec::from_iter((located.count > 0).then(|| (document.clone(), located))));
        }
        index = index.saturating_sub(count);
    }
    Ok(Vec::new())
}

fn locate_under<'a>(
    tab: &'a Tab,
    document: Rc<Document>,
    within: Option<u32>,
    locator: &'a Locator,
    how: (Search, FrameScope),
    progress: &'a Progress,
) -> LocalBoxFuture<'a, Result<InEachDocument>> {
    Box::pin(async move {
        probe::probe(tab, &document, progress).await?;
        tree::share_test_id_attributes(tab, &document);
        let located = Located {
            within,
            ..tab.script(&document, "locate", json!([locator, within, how.0]), progress).await?
        };
        let below = search_frames(tab, &document, within, locator, how, progress).await?;
        Ok([(document, located)].into_iter().chain(below).collect())
    })
}

pub(crate) async fn locate_in_frames(
    tab: &Tab,
    document: &Document,
    within: Option<u32>,
    locator: &Locator,
    progress: &Progress,
) -> InEachDocument {
    search_frames(tab, document, within, locator, (Search::Best, FrameScope::Answering), progress)
        .await
        .unwrap_or_default()
}

async fn search_frames(
    tab: &Tab,
    document: &Document,
    within: Option<u32>,
    locator: &Locator,
    how: (Search, FrameScope),
    progress: &Progress,
) -> Result<InEachDocument> {
    let children = tab.state().frames.children_of(&document.frame_id);
    let in_child = async |frame: &String| {
        let Some(child) = tab.state().frames.document(frame) else { return Ok(Vec::new()) };
        let owner = probe::frame_owner(tab, document, frame, progress).await?;
        let shown: bool = tab.script(document, "isFrameShown", json!([owner, within]), progress).await?;
        if shown { locate_under(tab, child, None, locator, how, progress).await } else { Ok(Vec::new()) }
    };
    let below = try_join_all(children.iter().map(|frame| how.1.ask(in_child(frame)))).await?;
    Ok(below.into_iter().flatten().collect())
}

/// Calls the script about one element. `args` follow the element's entry.
pub(crate) async fn ask<T: serde::de::DeserializeOwned>(
    tab: &Tab,
    element: &Element,
    name: &str,
    args: &[Value],
    progress: &Progress,
) -> Result<T> {
    let args: Vec<_> = [element.entry.into()].into_iter().chain(args.iter().cloned()).collect();
    tab.script(&element.document, name, args.into(), progress).await
}

/// Finds the target, waiting for it if need be, and calls the script about it.
pub(crate) async fn ask_about<T: serde::de::DeserializeOwned>(
    tab: &Tab,
    target: &Target,
    name: &str,
    progress: &Progress,
) -> Result<(Element, T)> {
    retry(progress, async |_| {
        let element = resolve(tab, target, MatchMode::Partial, progress).await?;
        let answer = ask(tab, &element, name, &[], progress).await?;
        Ok((element, answer))
    })
    .await
}

/// A remote object for the element, in our own world. It lives until `group` is released.
pub(crate) async fn object_of(
    tab: &Tab,
    element: &Element,
    group: &str,
    progress: &Progress,
) -> Result<String> {
    let Element { document, entry } = element;
    let command =
        cdp::runtime::evaluate(&format!("firn.element({entry})"), Some(&document.unique_id), Some(group));
    let node = tab.call(&document.session, command, progress).await?.result;
    node.object_id.filter(|_| node.subtype == "node").ok_or_else(page_changed)
}

/// Like `object_of`, but in the page's own world.
pub(crate) async fn page_object_of(
    tab: &Tab,
    element: &Element,
    group: &str,
    progress: &Progress,
) -> Result<String> {
    let (session, ours) = (&element.document.session, object_of(tab, element, group, progress).await?);
    let node = tab.call(session, cdp::dom::describe(&ours), progress).await?.node.backend_node_id;
    let resolving = cdp::dom::resolve(cdp::dom::IdKind::Backend, node, None, Some(group));
    tab.call(session, resolving, progress).await?.object.object_id.ok_or_else(page_changed)
}
