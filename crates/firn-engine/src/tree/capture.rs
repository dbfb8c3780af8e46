//! Collects the lines of every shown frame, siblings in parallel, and joins them into one page.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use firn_chromium::events::Event;
use firn_chromium::{Session, cdp};
use firn_core::{Code, Progress, Result};
use firn_protocol::snapshot::State;
use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::json;
use tokio::time::timeout;

use super::line::Row;
use super::patch::{Lines, Patch};
use super::ref_history::carry_refs_over;
use crate::page::{Document, FRAME_LIMIT, Feature, PageReport, Tab};
use crate::probe;

/// A page that replaces itself more often than this during one capture cannot be read.
const ATTEMPTS: usize = 5;
/// With fewer lines than this, a document is cheap to probe and to walk.
pub(crate) const SMALL_DOCUMENT: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Capture {
    /// For the agent to read.
    Snapshot {
        marks_view: bool,
    },
    BeforeAction,
    AfterAction,
}

pub(crate) async fn capture(tab: &Tab, purpose: Capture, progress: &Progress) -> Result<Rc<Vec<Row>>> {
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
) -> LocalBoxFuture<'a, Result<Rc<Vec<Row>>>> {
    Box::pin(async move {
        let (report, in_view) = lines_of(tab, &document, purpose, progress).await?;
        if let Some(rows) = report.rows.borrow().upgrade() {
            return Ok(rows);
        }
        let lines = &report.all;
        let is_in_view = |at: usize| {
            in_view.as_ref().is_none_or(|ranges| {
                ranges
                    .get(ranges.partition_point(|range| range.end <= at))
                    .is_some_and(|range| range.start <= at)
            })
        };
        let frames = lines.iter().filter_map(|line| line.frame.as_deref());
        let mut inner =
            join_all(frames.map(|frame| rows_of_frame(tab, frame, purpose, progress))).await.into_iter();
        let is_shareable = inner.len() == 0 && in_view.is_none();
        let mut rows = Vec::with_capacity(lines.len());
        for (at, line) in lines.iter().enumerate() {
            let in_view = is_in_view(at);
            let mut row = Row {
                document: document.clone(),
                line: line.clone(),
                depth: line.depth,
                in_view,
                is_behind: line.is_behind,
            };
            let below = line.frame.as_ref().and_then(|_| inner.next());
            if let Some(Err(trouble)) = below {
                Rc::make_mut(&mut row.line).states.push(State::flag(trouble));
            }
            rows.push(row);
            if let Some(Ok(below)) = below {
                rows.extend(below.iter().map(|row| Row {
                    depth: row.depth + line.depth + 1,
                    in_view: row.in_view && in_view,
                    is_behind: row.is_behind || line.is_behind,
                    ..row.clone()
                }));
            }
        }
        let rows = Rc::new(rows);
        if is_shareable {
            report.rows.replace(Rc::downgrade(&rows));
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
) -> Result<Rc<Vec<Row>>, &'static str> {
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

/// The document's lines, and the ranges of those in the viewport if the purpose needs that.
async fn lines_of(
    tab: &Tab,
    document: &Rc<Document>,
    purpose: Capture,
    progress: &Progress,
) -> Result<(Rc<Lines>, Option<Vec<Range<usize>>>)> {
    share_test_id_attributes(tab, document);
    let known = walked(document).lines.take();
    // Reset before the walk, so that no report of a later change is lost.
    let staleness = walked(document).staleness.replace(Staleness::Current);
    if let Some(known) = &known
        && purpose == Capture::BeforeAction
        && staleness == Staleness::Current
    {
        walked(document).lines.replace(Some(known.clone()));
        return Ok((known.clone(), None));
    }
    let walk = async |former: &Lines| {
        let options = json!([{
            "marksView": purpose == Capture::Snapshot { marks_view: true },
            "seen": matches!(purpose, Capture::Snapshot { .. }),
            "afterAction": purpose == Capture::AfterAction,
            "known": former.report,
        }]);
        let mut patch: Patch = tab.script(document, "lines", options, progress).await?;
        let in_view = patch.in_view.take();
        Ok::<_, firn_core::Error>((patch.apply(former), in_view))
    };
    let is_small = known.as_ref().is_some_and(|lines| lines.all.len() < SMALL_DOCUMENT);
    let has_no_new_elements = match staleness {
        Staleness::Current => !is_small,
        Staleness::Edited => true,
        Staleness::Changed => false,
    };
    let skips_probe = known.is_some() && purpose == Capture::AfterAction && has_no_new_elements;
    let known = known.unwrap_or_default();
    let (lines, in_view) = if skips_probe {
        walk(&known).await?
    } else if is_small {
        // The probe seldom finds anything new, so walking at once, and again if it does, saves a round trip.
        let (learnt, walked) = tokio::try_join!(biased; probe::probe(tab, document, progress), walk(&known))?;
        if learnt { walk(&Lines::default()).await? } else { walked }
    } else {
        probe::probe_unless_under_way(tab, document, progress).await?;
        walk(&known).await?
    };
    let lines = Rc::new(lines);
    carry_refs_over(tab, document, &lines);
    walked(document).lines.replace(Some(lines.clone()));
    Ok((lines, in_view))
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
    lines: RefCell<Option<Rc<Lines>>>,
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
