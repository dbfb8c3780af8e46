//! The page as text, markup or Markdown.

use std::rc::Rc;
use std::time::Duration;

use firn_core::target::Target;
use firn_core::{Error, Progress, Result, redact};
use futures_util::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::Instant;

use crate::Tab;
use crate::actions::Report;
use crate::element::{Element, Frames, retry};
use crate::tab::{Document, Phase};

/// The page script puts a frame's id between two of these, where its content belongs.
const FRAME_MARK: char = '\0';
const SCROLL_ROUNDS: usize = 30;
/// How long a page may take, after a scroll, to start loading more.
const LAZY_DELAY: Duration = Duration::from_millis(500);

/// How an assertion reads the page: `Reading` in `page/content.js`.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Reading {
    /// With `text-transform` and generated content, instead of as the markup has it.
    pub as_drawn: bool,
    /// Only what a person surely sees, instead of all that they may.
    pub surely: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PageInfo {
    pub title: String,
    pub viewport_width: u32,
    pub viewport_height: u32,
    pub page_width: u32,
    pub page_height: u32,
    pub scroll_x: i64,
    pub scroll_y: i64,
}

impl Tab {
    pub async fn info(&self, progress: &Progress) -> Result<PageInfo> {
        let info = retry(progress, async |_| {
            self.script(&*self.main_document(progress).await?, "info", json!([]), progress).await
        });
        let info: PageInfo = info.await?;
        Ok(PageInfo { title: redact::text(&info.title).into_owned(), ..info })
    }

    /// The visible text of the page or of one element, frames included.
    pub async fn text(&self, target: Option<&Target>, progress: &Progress) -> Result<String> {
        let text = retry(progress, async |_| self.read_once("text", target, progress).await).await?;
        Ok(redact::text(&text).into_owned())
    }

    pub async fn html(&self, target: Option<&Target>, progress: &Progress) -> Result<String> {
        let html = retry(progress, async |_| self.read_once("html", target, progress).await).await?;
        Ok(redact::text(&html).into_owned())
    }

    pub async fn markdown(&self, progress: &Progress) -> Result<String> {
        let html = retry(progress, async |_| self.read_once("readableHtml", None, progress).await).await?;
        let convert = move || {
            let options = htmd::options::Options {
                bullet_list_marker: htmd::options::BulletListMarker::Dash,
                ul_bullet_spacing: 1,
                ol_number_spacing: 1,
                ..Default::default()
            };
            htmd::HtmlToMarkdown::builder().options(options).build().convert(redact::text(&html).as_ref())
        };
        tokio::task::spawn_blocking(convert).await.map_err(Error::internal)?.map_err(Error::internal)
    }

    /// One attempt to read with the script function `name`. Not redacted.
    async fn read_once(
        &self,
        name: &'static str,
        target: Option<&Target>,
        progress: &Progress,
    ) -> Result<String> {
        let scope = self.resolve_scope(target, progress).await?;
        self.read_scope(name, scope.as_ref(), None, progress).await
    }

    pub(crate) async fn read_scope(
        &self,
        name: &'static str,
        scope: Option<&Element>,
        reading: Option<Reading>,
        progress: &Progress,
    ) -> Result<String> {
        let (document, entry) = self.root_of(scope, progress).await?;
        self.read_document(document, name, entry, reading, progress).await
    }

    fn read_document<'a>(
        &'a self,
        document: Rc<Document>,
        name: &'static str,
        entry: Option<u32>,
        reading: Option<Reading>,
        progress: &'a Progress,
    ) -> LocalBoxFuture<'a, Result<String>> {
        Box::pin(async move {
            self.probe(&document, progress).await?;
            let marked: String = self.script(&document, name, json!([entry, reading]), progress).await?;
            if name == "html" {
                return Ok(marked);
            }
            let mut whole = String::with_capacity(marked.len());
            for (index, piece) in marked.split(FRAME_MARK).enumerate() {
                let frame = (index % 2 == 1).then(|| self.state().frames.document(piece));
                match frame {
                    None => whole += piece,
                    Some(Some(frame)) => {
                        let frames = if reading.is_some_and(|reading| !reading.surely) {
                            Frames::All
                        } else {
                            Frames::Answering
                        };
                        whole +=
                            &frames.ask(self.read_document(frame, name, None, reading, progress)).await?;
                    }
                    Some(None) => {}
                }
            }
            Ok(whole)
        })
    }

    /// Waits until the deadline for a document that is still arriving, and for `patience` for its frames and requests.
    /// Returns a request that has not ended, in words.
    pub async fn await_content(&self, patience: Duration, progress: &Progress) -> Result<Option<String>> {
        self.wait_for(progress.deadline(), |state| !matches!(state.frames.main_phase(), Phase::Committed(_)))
            .await?;
        let waiting = Progress::new(None, patience);
        _ = retry(&waiting, async |_| self.require_loaded(&waiting).await).await;
        let is_busy =
            self.state().network.open_since(0).next().is_some() || self.paused_body().await.is_some();
        if !is_busy || self.wait_for_idle_network(&waiting).await.is_ok() {
            return Ok(None);
        }
        let open = self.state().network.describe_open_since(0).into_iter().next();
        Ok(open.or(self.paused_body().await).map(|request| format!("{request} is still open")))
    }

    /// Scrolls down until the page stops growing. Returns false if it never did.
    pub async fn scroll_to_bottom(self: &Rc<Self>, progress: &Progress) -> Result<bool> {
        let mut still_since = None;
        let mut rounds = 0;
        while rounds < SCROLL_ROUNDS && !progress.expired() {
            let mut moved = false;
            self.act(&Report::Unobserved.into(), progress, async |action| {
                moved = retry(progress, async |_| {
                    let document = self.main_document(progress).await?;
                    self.script(&document, "scrollPageToEnd", json!([]), progress).await
                })
                .await?;
                action.scroll(None, 0.0, 1e9).await.map(|did| moved |= did)
            })
            .await?;
            if moved {
                (still_since, rounds) = (None, rounds + 1);
            } else if still_since.get_or_insert_with(Instant::now).elapsed() >= LAZY_DELAY {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
