//! Collects the lines of every shown frame, siblings in parallel, and joins them into one page.

use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::{Code, Progress, Result};
use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::json;
use tokio::time::timeout;

use super::{Line, Row};
use crate::Tab;
use crate::element::FRAME_LIMIT;
use crate::tab::{Document, Staleness};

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

impl Tab {
    pub(crate) async fn capture(&self, purpose: Capture, progress: &Progress) -> Result<Vec<Row>> {
        if matches!(purpose, Capture::Snapshot { .. }) {
            self.owner().inspect(|owner| owner.note_look_at(self));
        }
        let mut attempts = 0;
        loop {
            attempts += 1;
            let captured =
                async { self.rows_of(self.main_document(progress).await?, purpose, progress).await };
            match captured.await {
                Err(error) if error.code == Code::PageChanged && attempts < ATTEMPTS => {}
                outcome => return outcome,
            }
        }
    }

    fn rows_of<'a>(
        &'a self,
        document: Rc<Document>,
        purpose: Capture,
        progress: &'a Progress,
    ) -> LocalBoxFuture<'a, Result<Vec<Row>>> {
        Box::pin(async move {
            let lines = self.lines_of(&document, purpose, progress).await?;
            let frames = lines.iter().filter_map(|line| line.frame.as_deref());
            let mut inner =
                join_all(frames.map(|frame| self.rows_of_frame(frame, purpose, progress))).await.into_iter();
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
                    Rc::make_mut(&mut row.line).states += &format!(" [{trouble}]");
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
        &self,
        frame: &str,
        purpose: Capture,
        progress: &Progress,
    ) -> Result<Vec<Row>, &'static str> {
        let Some(document) = self.state().frames.document(frame) else {
            return Err(if self.state().frames.has_crashed(frame) { "crashed" } else { "loading" });
        };
        // Checked apart from the walk, which may rightly take long in a large frame.
        let answers = timeout(FRAME_LIMIT, self.call(&document.session, cdp::runtime::ping(), progress));
        answers.await.map_err(|_| "unresponsive")?.map_err(|_| "loading")?;
        self.rows_of(document, purpose, progress)
            .await
            .map_err(|error| if error.code == Code::PageChanged { "loading" } else { "unreadable" })
    }

    async fn lines_of(
        &self,
        document: &Rc<Document>,
        purpose: Capture,
        progress: &Progress,
    ) -> Result<Rc<Vec<Rc<Line>>>> {
        self.share_test_id_attributes(document);
        let known = document.lines.take();
        let is_small = known.as_ref().is_some_and(|lines| lines.len() < SMALL_DOCUMENT);
        let may_reuse = purpose == Capture::BeforeAction
            || (purpose == Capture::AfterAction { hovered: false } && !is_small);
        // Reset before the walk, so that no news of a later change is lost.
        let staleness = document.staleness.replace(Staleness::Current);
        if let Some(known) = known.filter(|_| may_reuse && staleness == Staleness::Current) {
            document.lines.replace(Some(known.clone()));
            return Ok(known);
        }
        let options = json!([{
            "marksView": purpose == Capture::Snapshot { marks_view: true },
            "seen": matches!(purpose, Capture::Snapshot { .. }),
            "afterAction": matches!(purpose, Capture::AfterAction { .. }),
        }]);
        let walk = async || self.script::<Vec<Line>>(document, "lines", options.clone(), progress).await;
        let lines =
            if is_small && staleness == Staleness::Edited && matches!(purpose, Capture::AfterAction { .. }) {
                walk().await?
            } else if is_small {
                // The probe seldom finds news, so walking at once and again if it does saves a round trip.
                let (learnt, lines) = tokio::try_join!(biased; self.probe(document, progress), walk())?;
                if learnt { walk().await? } else { lines }
            } else {
                self.probe_unless_under_way(document, progress).await?;
                walk().await?
            };
        let lines = Rc::new(lines.into_iter().map(Rc::new).collect::<Vec<_>>());
        self.carry_refs_over(document, &lines);
        document.lines.replace(Some(lines.clone()));
        Ok(lines)
    }
}
