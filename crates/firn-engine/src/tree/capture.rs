//! Collects the lines of every shown frame, siblings in parallel, and joins them into one page.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use firn_chromium::events::Event;
use firn_chromium::{Session, cdp};
use firn_core::{Code, Progress, Result};
use firn_protocol::snapshot::State;
use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::json;
use tokio::time::timeout;

use super::line::{Line, Row};
use super::ref_history::carry_refs_over;
use crate::page::{Document, FRAME_LIMIT, Feature, PageReport, Tab};
use crate::probe;

/// A page that replaces itself more often than this during one capture cannot be read.
const ATTEMPTS: usize = 5;
/// With fewer lines than this a walk is cheap, so we do not trust that no mutation means no change.
pub(crate) const SMALL_DOCUMENT: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Capture {
    /// For the agent to read.
    Snapshot {
        marks_view: bool,
    },
    BeforeAction,
    /// `hovered`: the pointer alone may have changed what is shown, which leaves no trace in the DOM.
    AfterAction {
        hovered: bool,
    },
}

pub(crate) async fn capture(tab: &Tab, purpose: Capture, progress: &Progress) -> Result<Vec<Row>> {
    let mut attempts = 0;
    loop {
        attempts += 1;
        let captured = async { rows_of(tab, tab.main_document(progress).await?, purpose, progress).await };
        match captured.await {
            Err(error) if error.code == Code::PageChanged && attempts < ATTEMPTS => {}
            outcome => return outcome,
        }
    }
}

fn rows_of<'a>(
    tab: &'a Tab,
    document: Rc<Document>,
    purpose: Capture,
    progress: &'a Progress,
) -> LocalBoxFuture<'a, Result<Vec<Row>>> {
    Box::pin(async move {
        let lines = lines_of(tab, &document, purpose, progress).await?;
        let frames = lines.iter().filter_map(|line| line.frame.as_deref());
        let mut inner =
            join_all(frames.map(|frame| rows_of_frame(tab, frame, purpose, progress))).await.into_iter();
        let mut rows = Vec::with_capacity(lines.len());
        for line in lines.iter() {
            let mut row = Row {
                document: document.clone(),
                line: line.clone(),
                depth: line.depth,
                in_view: line.in_view,
                is_behind: line.is_behind,
            };
            let below = line.frame.as_ref().and_then(|_| inner.next()).unwrap_or(Ok(Vec::new()));
            if let Err(trouble) = below {
                Rc::make_mut(&mut row.line).states.push(State::flag(trouble));
            }
            rows.push(row);
            let nested = |row: Row| Row {
                depth: row.depth + line.depth + 1,
                in_view: row.in_view && line.in_view,
                is_behind: row.is_behind || line.is_behind,
                ..row
            };
            rows.extend(below.into_iter().flatten().map(nested));
        }
        Ok(rows)
    })
}

/// A frame's rows, or a word for why it has none.
async fn rows_of_frame(
    tab: &Tab,
    frame: &str,
    purpose: Capture,
    progress: &Progress,
) -> Result<Vec<Row>, &'static str> {
    let Some(document) = tab.state().frames.document(frame) else {
        return Err(if tab.state().frames.has_crashed(frame) { "crashed" } else { "loading" });
    };
    // Checked apart from the walk, which may rightly take long in a large frame.
    let answers = timeout(FRAME_LIMIT, tab.call(&document.session, cdp::runtime::ping(), progress));
    answers.await.map_err(|_| "unresponsive")?.map_err(|_| "loading")?;
    rows_of(tab, document, purpose, progress)
        .await
        .map_err(|error| if error.code == Code::PageChanged { "loading" } else { "unreadable" })
}

async fn lines_of(
    tab: &Tab,
    document: &Rc<Document>,
    purpose: Capture,
    progress: &Progress,
) -> Result<Rc<Vec<Rc<Line>>>> {
    share_test_id_attributes(tab, document);
    let known = walked(document).lines.take();
    let is_small = known.as_ref().is_some_and(|lines| lines.len() < SMALL_DOCUMENT);
    let may_reuse =
        purpose == Capture::BeforeAction || (purpose == Capture::AfterAction { hovered: false } && !is_small);
    // Reset before the walk, so that no report of a later change is lost.
    let staleness = walked(document).staleness.replace(Staleness::Current);
    if let Some(known) = known.filter(|_| may_reuse && staleness == Staleness::Current) {
        walked(document).lines.replace(Some(known.clone()));
        return Ok(known);
    }
    let options = json!([{
        "marksView": purpose == Capture::Snapshot { marks_view: true },
        "seen": matches!(purpose, Capture::Snapshot { .. }),
        "afterAction": matches!(purpose, Capture::AfterAction { .. }),
    }]);
    let walk = async || tab.script::<Vec<Line>>(document, "lines", options.clone(), progress).await;
    let lines =
        if is_small && staleness == Staleness::Edited && matches!(purpose, Capture::AfterAction { .. }) {
            walk().await?
        } else if is_small {
            // The probe seldom finds anything new, so walking at once, and again if it does, saves a round trip.
            let (learnt, lines) = tokio::try_join!(biased; probe::probe(tab, document, progress), walk())?;
            if learnt { walk().await? } else { lines }
        } else {
            probe::probe_unless_under_way(tab, document, progress).await?;
            walk().await?
        };
    let lines = Rc::new(lines.into_iter().map(Rc::new).collect::<Vec<_>>());
    carry_refs_over(tab, document, &lines);
    walked(document).lines.replace(Some(lines.clone()));
    Ok(lines)
}

pub fn use_test_id_attributes(tab: &Tab, names: &[String]) {
    tab.slots.get::<TestIdAttributes>().0.replace(names.to_vec());
}

pub(crate) fn share_test_id_attributes(tab: &Tab, document: &Document) {
    let names = tab.slots.get::<TestIdAttributes>().0.borrow();
    if document.slots.get::<TestIdAttributes>().0.replace(names.clone()) != *names {
        document.tell("setTestIdAttributes", &json!([*names]));
    }
}

/// What the page script has reported since the last walk.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    Current,
    /// Only the values of fields have changed.
    Edited,
    #[default]
    Changed,
}

/// A document's last walk.
#[derive(Default)]
struct Walked {
    lines: RefCell<Option<Rc<Vec<Rc<Line>>>>>,
    staleness: Cell<Staleness>,
}

fn walked(document: &Document) -> &Walked {
    document.slots.get()
}

/// Whether the document is known not to have changed since its last walk.
pub(crate) fn is_current(document: &Document) -> bool {
    walked(document).staleness.get() == Staleness::Current
}

/// For a tab, the attributes that its caller has chosen. For a document, those that its script has been told of.
#[derive(Default)]
struct TestIdAttributes(RefCell<Vec<String>>);

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        let (staleness, call) = match (PageReport::of(event), &*event) {
            (Some(PageReport::Edit), Event::BindingCalled(call)) => (Staleness::Edited, call),
            (Some(PageReport::Change), Event::BindingCalled(call)) => (Staleness::Changed, call),
            _ => return,
        };
        let document = tab.state().frames.document_in(session, call.execution_context_id);
        document.inspect(|document| walked(document).staleness.update(|former| former.max(staleness)));
    }
}
