//! The page as text, markup or Markdown.

use std::rc::Rc;
use std::time::Duration;

use firn_core::target::Target;
use firn_core::{Error, Progress, Result, redact};
use futures_util::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::Tab;
use crate::element::{FRAME_LIMIT, Fit, retry};
use crate::tab::Document;

/// The page script puts a frame's id between two of these, where its content belongs.
const FRAME_MARK: char = '\0';
const SCROLL_ROUNDS: usize = 30;
/// How long a page may take, after a scroll, to start loading more.
const LAZY_DELAY: Duration = Duration::from_millis(500);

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
    pub(crate) async fn read_once(
        &self,
        name: &'static str,
        target: Option<&Target>,
        progress: &Progress,
    ) -> Result<String> {
        match target {
            Some(target) => {
                let element = self.resolve(target, Fit::InPart, progress).await?;
                self.read_document(element.document, name, Some(element.entry), progress).await
            }
            None => self.read_document(self.main_document(progress).await?, name, None, progress).await,
        }
    }

    fn read_document<'a>(
        &'a self,
        document: Rc<Document>,
        name: &'static str,
        entry: Option<u32>,
        progress: &'a Progress,
    ) -> LocalBoxFuture<'a, Result<String>> {
        Box::pin(async move {
            self.probe(&document, progress).await?;
            let marked: String = self.script(&document, name, json!([entry]), progress).await?;
            if name == "html" {
                return Ok(marked);
            }
            let mut whole = String::with_capacity(marked.len());
            for (index, piece) in marked.split(FRAME_MARK).enumerate() {
                let frame = (index % 2 == 1).then(|| self.state().frames.document(piece));
                match frame {
                    None => whole += piece,
                    Some(Some(frame)) => {
                        let inner =
                            timeout(FRAME_LIMIT, self.read_document(frame, name, None, progress)).await;
                        whole += &inner.ok().and_then(Result::ok).unwrap_or_default();
                    }
                    Some(None) => {}
                }
            }
            Ok(whole)
        })
    }

    /// Scrolls down until the page stops growing. Returns false if it never did.
    pub async fn scroll_to_bottom(self: &Rc<Self>, progress: &Progress) -> Result<bool> {
        let mut still_since = None;
        let mut rounds = 0;
        while rounds < SCROLL_ROUNDS && !progress.expired() {
            let mut moved = false;
            self.act(false, progress, async |action| {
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
