//! Whether firn has all of a page before it. What it has not seen is not known to be absent.

use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result, redact};
use futures_util::future::{LocalBoxFuture, try_join_all};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::Tab;
use crate::element::{Element, FRAME_LIMIT};
use crate::tab::{Document, Phase};

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    Loading,
    Pdf,
    Crashed,
    Unresponsive,
    /// The browser shows its error page.
    Failed,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Condition {
    is_pdf: bool,
    is_parsing: bool,
}

impl Tab {
    /// Fails, in a way that is tried again, unless the page or the element can be read whole, with each frame that it shows.
    pub(crate) async fn require_seen(&self, scope: Option<&Element>, progress: &Progress) -> Result<()> {
        let (document, within) = self.root_of(scope, progress).await?;
        self.survey(document, within, &[], progress).await
    }

    /// The same for a claim that is not about content: it is enough that everything has come and runs.
    pub(crate) async fn require_loaded(&self, progress: &Progress) -> Result<()> {
        self.survey(self.main_document(progress).await?, None, &[Gap::Pdf, Gap::Failed], progress).await
    }

    /// What a reply about the page's content lacks, in words.
    pub async fn unseen_part(&self, progress: &Progress) -> Option<String> {
        let gap =
            self.require_seen(None, progress).await.err().filter(|error| error.code == Code::AssertionFailed);
        gap.map(|error| error.message)
    }

    fn gap_error(&self, frame: &str, gap: Gap) -> Error {
        let state = self.state();
        let url = match state.frames.phase(frame) {
            Phase::Started(url) => url,
            _ => state.frames.page(frame).map_or("", |page| &page.url),
        };
        let part = if state.frames.is_main(frame) { "the page" } else { "the frame" };
        let elsewhere = "keep to another part of the page, as with --in";
        let (cause, hint) = match gap {
            Gap::Loading => ("is still loading", "check its server, or raise --timeout"),
            Gap::Pdf => {
                ("is a PDF, whose text firn cannot read", "take a screenshot, or check the file itself")
            }
            Gap::Crashed => ("has crashed", "run firn reload"),
            Gap::Unresponsive => ("does not respond", elsewhere),
            Gap::Failed => (
                "did not load",
                "see why with firn network; a frame that firn route --block stops counts as empty",
            ),
        };
        let place = format!("{part} {}", shorten(&redact::text(url), 200));
        Error::new(Code::AssertionFailed, format!("{} {cause}", place.trim_end()), hint)
    }

    /// What the browser's events tell, without asking the frame.
    fn known_gap(&self, frame: &str) -> Option<Gap> {
        let state = self.state();
        let is_meant = |loader: &str| matches!(state.network.document_outcome(loader), Some(Err(failure)) if failure.is_intended());
        match state.frames.phase(frame) {
            _ if state.frames.has_crashed(frame) => Some(Gap::Crashed),
            Phase::Started(_) => Some(Gap::Loading),
            Phase::Requested(due) if Instant::now() < *due => Some(Gap::Loading),
            _ if state.frames.page(frame).is_some_and(|page| page.failed && !is_meant(&page.loader_id)) => {
                Some(Gap::Failed)
            }
            _ => None,
        }
    }

    fn survey<'a>(
        &'a self,
        document: Rc<Document>,
        within: Option<u32>,
        excused: &'a [Gap],
        progress: &'a Progress,
    ) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let frame = &document.frame_id;
            let Condition { is_pdf, is_parsing } =
                self.script(&document, "condition", json!([]), progress).await?;
            // A document that a script has opened and never closed also says that it is being parsed.
            let is_arriving = is_parsing && matches!(self.state().frames.phase(frame), Phase::Committed(_));
            let gap =
                self.known_gap(frame).or(is_pdf.then_some(Gap::Pdf)).or(is_arriving.then_some(Gap::Loading));
            if let Some(gap) = gap {
                return if excused.contains(&gap) { Ok(()) } else { Err(self.gap_error(frame, gap)) };
            }
            let children = self.state().frames.children_of(frame);
            if !children.is_empty() {
                self.probe(&document, progress).await?;
            }
            let surveys =
                children.iter().map(|child| self.survey_frame(&document, child, within, excused, progress));
            try_join_all(surveys).await.map(drop)
        })
    }

    async fn survey_frame(
        &self,
        parent: &Document,
        frame: &str,
        within: Option<u32>,
        excused: &[Gap],
        progress: &Progress,
    ) -> Result<()> {
        let owner = self.frame_owner(parent, frame, progress).await?;
        if !self.script::<bool>(parent, "isFrameShown", json!([owner, within]), progress).await? {
            return Ok(());
        }
        let has_page = self.state().frames.page(frame).is_some_and(|page| page.url != "about:blank");
        let is_lazy = !has_page && self.script(parent, "loadLazyFrame", json!([owner]), progress).await?;
        let gap =
            self.known_gap(frame).filter(|gap| !excused.contains(gap)).or(is_lazy.then_some(Gap::Loading));
        let document = self.state().frames.document(frame);
        match (gap, document) {
            (Some(gap), _) => Err(self.gap_error(frame, gap)),
            // A frame that has never had a page, and whose empty document no script has touched.
            (None, None) if !has_page => Ok(()),
            (None, None) => Err(self.gap_error(frame, Gap::Loading)),
            (None, Some(document)) => {
                let answers = self.call(&document.session, cdp::runtime::ping(), progress);
                timeout(FRAME_LIMIT, answers)
                    .await
                    .map_err(|_| self.gap_error(frame, Gap::Unresponsive))??;
                self.survey(document, None, excused, progress).await
            }
        }
    }
}
