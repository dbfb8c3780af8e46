//! A person points at elements for the agent. No script of the page can make the browser's inspect mode report an
//! element. That mode lets keys and repeated clicks through, so the input guard withholds those.

mod window;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::dom::IdKind;
use firn_chromium::cdp::overlay::{InspectingCancelled, NodeInspected};
use firn_chromium::{Session, Subscription, cdp};
use firn_core::caller::Caller;
use firn_core::duration::Span;
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::{Framing, Picked, PickedElement};
use firn_protocol::operations::{ListedPick, PickInput, PickList};
use serde_json::json;
use tokio::time::Instant;

use self::window::PickWindow;
use crate::locators::Element;
use crate::page::{Document, ElementSummary, Tab, page_changed};
use crate::{asking, element_source, pictures};

const MOST_PICKS: usize = 20;
const LONGEST_NOTE: usize = 8000;
const GROUP: &str = "firn-pick";
const DESCRIBING_LIMIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);
/// The input guard lets go by itself unless it is told again.
const RENEWAL: Duration = Duration::from_secs(1);
/// The browser also reports pseudo-elements.
const OWN_ELEMENT: &str = "function () { return this.element ?? (this.localName?.startsWith('::') || this.nodeType !== 1 ? this.parentNode : this) }";

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Sent,
    Cancelled,
}

#[derive(Default)]
struct Picking {
    prompt: Option<String>,
    picks: Vec<(u32, PickedElement)>,
    last_id: u32,
    /// The nodes that were pointed at and are not described yet.
    pointed: VecDeque<(Session, i64)>,
    ending: Option<Ending>,
    /// Whether the window must be shown the list again.
    has_changed: bool,
}

fn picking(tab: &Tab) -> &RefCell<Option<Picking>> {
    tab.slots.get()
}

fn change<T>(tab: &Tab, change: impl FnOnce(&mut Picking) -> T) -> Option<T> {
    picking(tab).borrow_mut().as_mut().map(change)
}

/// `None` unless the tab's agent is waiting for a person to point.
pub fn list_of(tab: &Tab) -> Option<PickList> {
    let listed = |(id, one): &(u32, PickedElement)| ListedPick {
        id: *id,
        label: one.source.element.clone(),
        note: one.note.clone(),
    };
    change(tab, |picking| PickList {
        prompt: picking.prompt.clone(),
        picks: picking.picks.iter().map(listed).collect(),
    })
}

/// An input that comes after the end is dropped.
pub(crate) fn take_input(tab: &Tab, input: PickInput) {
    change(tab, |picking| {
        picking.has_changed = true;
        match input {
            PickInput::Note { id, text } => {
                let its = picking.picks.iter_mut().filter(|(own, _)| *own == id);
                its.for_each(|(_, one)| one.note = shorten(&text, LONGEST_NOTE).into_owned());
            }
            PickInput::Unpick { id } => picking.picks.retain(|(own, _)| *own != id),
            PickInput::Done => picking.ending = Some(Ending::Sent),
            PickInput::Cancel => picking.ending = Some(Ending::Cancelled),
        }
    });
}

/// The tab's inspect mode, which ends when this is dropped.
struct InspectMode<'a> {
    tab: &'a Rc<Tab>,
    sessions: Vec<(Session, [Subscription; 2])>,
    guarded: Vec<Rc<Document>>,
    renewed: Instant,
}

impl InspectMode<'_> {
    /// Turns it on in the page, and in the frames that have come since the last call.
    fn extend(&mut self) {
        let (documents, is_due) = (self.tab.state().frames.documents(), self.renewed.elapsed() > RENEWAL);
        for document in &documents {
            if is_due || !self.guarded.iter().any(|known| Rc::ptr_eq(known, document)) {
                document.tell("withholdInput", &json!([true]));
            }
        }
        (self.guarded, self.renewed) = (documents, if is_due { Instant::now() } else { self.renewed });
        for part in self.tab.parts.borrow().iter().filter(|part| part.worker().is_none()) {
            let session = &part.session;
            if self.sessions.iter().any(|(known, _)| known.id() == session.id()) {
                continue;
            }
            let (tab, source) = (self.tab.clone(), session.clone());
            let pointing = session.on(move |node: NodeInspected| {
                change(&tab, |picking| {
                    let is_it = |(session, id): &(Session, i64)| {
                        (session.id(), *id) == (source.id(), node.backend_node_id)
                    };
                    if !picking.pointed.iter().any(is_it) {
                        picking.pointed.push_back((source.clone(), node.backend_node_id));
                    }
                });
            });
            let source = session.clone();
            let escaping = session.on(move |_: InspectingCancelled| source.send(cdp::overlay::inspect(true)));
            [cdp::dom::enable(), cdp::overlay::enable(), cdp::overlay::inspect(true)]
                .into_iter()
                .for_each(|call| session.send(call));
            self.sessions.push((session.clone(), [pointing, escaping]));
        }
    }

    fn highlight(&self, is_on: bool) {
        self.sessions.iter().for_each(|(session, _)| session.send(cdp::overlay::inspect(is_on)));
    }
}

impl Drop for InspectMode<'_> {
    fn drop(&mut self) {
        picking(self.tab).take();
        self.guarded.iter().for_each(|document| document.tell("withholdInput", &json!([false])));
        for (session, _) in &self.sessions {
            [
                cdp::overlay::stop_inspecting(),
                cdp::overlay::disable(),
                cdp::dom::disable(),
                cdp::dom::enable(),
            ]
            .into_iter()
            .for_each(|call| session.send(call));
        }
    }
}

/// The element that the node stands for, in its own document.
async fn element_at(
    tab: &Tab,
    session: &Session,
    node: i64,
    progress: &Progress,
) -> Result<(Element, ElementSummary)> {
    let resolve = async |node, context| {
        let resolved = tab
            .call(session, cdp::dom::resolve(IdKind::Backend, node, context, Some(GROUP)), progress)
            .await?;
        resolved.object.object_id.ok_or_else(page_changed)
    };
    let derive = async |object: &str, function| {
        let made = tab.call(session, cdp::runtime::derive(object, function, GROUP), progress).await?;
        made.result.object_id.ok_or_else(page_changed)
    };
    let root = derive(
        &resolve(node, None).await?,
        "function () { return (this.element ?? this).ownerDocument.documentElement }",
    )
    .await?;
    let frame = tab.call(session, cdp::dom::describe(&root), progress).await?.node.frame_id;
    let document = tab.state().frames.document(&frame).ok_or_else(page_changed)?;
    tab.load_inspector(&document, progress).await?;
    let object = derive(&resolve(node, Some(document.context_id)).await?, OWN_ELEMENT).await?;
    let summary: ElementSummary =
        tab.script_with_nodes(&document, "pickedElement", json!([]), &[object], progress).await?;
    Ok((Element { document, entry: summary.entry }, summary))
}

/// Adds the node to the picks, with its picture and its source as they are now.
async fn add(
    mode: &InspectMode<'_>,
    (session, node): (Session, i64),
    caller: &Caller,
    picture_path: &dyn Fn(u32) -> PathBuf,
) -> Result<()> {
    let (tab, progress) = (mode.tab, &Progress::new(None, DESCRIBING_LIMIT));
    let found = element_at(tab, &session, node, progress).await;
    session.send(cdp::runtime::release(GROUP));
    let (element, summary) = found?;
    let reference = tab.ref_for(&element.document, element.entry);
    let next_id = |picking: &mut Picking| {
        picking.last_id += 1;
        let is_new = picking.picks.iter().all(|(_, one)| one.reference != reference);
        (is_new && picking.picks.len() < MOST_PICKS).then_some(picking.last_id)
    };
    let Some(id) = change(tab, next_id).flatten() else { return Ok(()) };
    let label = tab.with_ref(&element.document, &summary);
    let source = element_source::source_of_element(tab, &element, label, caller, progress).await?;
    mode.highlight(false);
    let framing = Framing { element: Some(Target::Ref(reference)), live: true, ..Framing::default() };
    let picture = pictures::screenshot(tab, &picture_path(id), &framing, false, progress)
        .await
        .ok()
        .map(|picture| picture.path);
    change(tab, |picking| {
        picking.picks.push((id, PickedElement { reference, note: String::new(), picture, source }));
        picking.has_changed = true;
    });
    Ok(())
}

fn require_audience(tab: &Tab) -> Result<()> {
    (tab.browser.is_headful() || asking::is_console_open(&tab.browser.home)).then_some(()).ok_or_else(|| {
        Error::new(
            Code::NoDisplay,
            "nobody can point: the browser has no window, and no console is open",
            "ask the person to run firn ui and go to Live, then pick again",
        )
    })
}

/// Waits until the person has finished, or the time is up. `picture_path` names the file for a pick's number.
pub async fn pick(
    tab: &Rc<Tab>,
    prompt: Option<String>,
    caller: &Caller,
    picture_path: &dyn Fn(u32) -> PathBuf,
    progress: &Progress,
) -> Result<Picked> {
    require_audience(tab)?;
    tab.main_document(progress).await?;
    let mut mode = InspectMode { tab, sessions: Vec::new(), guarded: Vec::new(), renewed: Instant::now() };
    mode.extend();
    // The console may send clicks as soon as it sees the list, and the page must get none of them.
    for (session, _) in &mode.sessions {
        tab.call(session, cdp::overlay::inspect(true), progress).await?;
    }
    picking(tab).replace(Some(Picking { prompt, has_changed: true, ..Picking::default() }));
    let _sign = asking::Sign::put_up(tab)?;
    let window = match tab.owner().filter(|_| tab.browser.is_headful()) {
        Some(tabs) => {
            let picked_in = tab.clone();
            tab.call(&tab.session, cdp::page::bring_to_front(), progress).await?;
            Some(PickWindow::open(&tabs, tab, move |input| take_input(&picked_in, input), progress).await?)
        }
        None => None,
    };
    let ending = loop {
        mode.extend();
        if let Some(node) = change(tab, |picking| picking.pointed.pop_front()).flatten() {
            // An element that has gone meanwhile does not appear in the list, so the person points again.
            _ = add(&mode, node, caller, picture_path).await;
            mode.highlight(true);
            window.iter().for_each(PickWindow::focus);
        }
        let (ending, has_changed) = change(tab, |picking| {
            (picking.ending.filter(|_| picking.pointed.is_empty()), std::mem::take(&mut picking.has_changed))
        })
        .unwrap_or_default();
        window.iter().filter(|_| has_changed).zip(list_of(tab)).for_each(|(window, list)| window.show(&list));
        let is_over = Instant::now() >= progress.deadline()
            || window.as_ref().is_some_and(PickWindow::is_closed)
            || tab.state().ending.is_some();
        if ending.is_some() || is_over {
            break ending;
        }
        tokio::time::sleep(POLL).await;
    };
    let picks =
        Vec::from_iter(picking(tab).take().into_iter().flat_map(|picking| picking.picks).map(|(_, one)| one));
    match ending {
        Some(Ending::Sent) | None if !picks.is_empty() => Ok(Picked { picks, sent: ending.is_some() }),
        None if Instant::now() >= progress.deadline() => Err(Error::new(
            Code::Timeout,
            format!("nobody pointed at anything in {}", Span(progress.timeout())),
            "tell the person that you are waiting, and pick again",
        )),
        _ => tab.require_usable().and(Err(Error::new(
            Code::Cancelled,
            "the person picked nothing",
            "ask them in words",
        ))),
    }
}
