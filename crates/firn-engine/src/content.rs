//! The page as text, markup or Markdown.

use std::rc::Rc;

use firn_core::target::Target;
use firn_core::{Error, Progress, Result, redact};
use firn_protocol::commands::PageInfo;
use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::json;

use crate::locators::{Element, FrameScope, retry};
use crate::page::{Document, Tab};
use crate::{locators, probe};

/// The page script puts a frame's id between two of these marks, where the frame's content belongs.
const FRAME_MARK: char = '\0';

/// How an assertion reads the page: `Reading` in `page/content.js`.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Reading {
    /// With `text-transform` and generated content, instead of as the markup has it.
    pub as_drawn: bool,
    /// Only text that is certainly visible, instead of all that may be.
    pub surely: bool,
}

pub async fn info(tab: &Tab, progress: &Progress) -> Result<PageInfo> {
    let info = retry(progress, async |_| {
        tab.script(&*tab.main_document(progress).await?, "info", json!([]), progress).await
    });
    let info: PageInfo = info.await?;
    Ok(PageInfo { title: redact::text(&info.title).into_owned(), ..info })
}

/// The visible text of the page or of one element, frames included.
pub async fn text(tab: &Tab, target: Option<&Target>, progress: &Progress) -> Result<String> {
    let text = retry(progress, async |_| read_once(tab, "text", target, progress).await).await?;
    Ok(redact::text(&text).into_owned())
}

pub async fn html(tab: &Tab, target: Option<&Target>, progress: &Progress) -> Result<String> {
    let html = retry(progress, async |_| read_once(tab, "html", target, progress).await).await?;
    Ok(redact::text(&html).into_owned())
}

pub async fn markdown(tab: &Tab, progress: &Progress) -> Result<String> {
    let html = retry(progress, async |_| read_once(tab, "readableHtml", None, progress).await).await?;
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
    tab: &Tab,
    name: &'static str,
    target: Option<&Target>,
    progress: &Progress,
) -> Result<String> {
    let scope = locators::resolve_scope(tab, target, progress).await?;
    read_scope(tab, name, scope.as_ref(), None, progress).await
}

pub(crate) async fn read_scope(
    tab: &Tab,
    name: &'static str,
    scope: Option<&Element>,
    reading: Option<Reading>,
    progress: &Progress,
) -> Result<String> {
    let (document, entry) = locators::root_of(tab, scope, progress).await?;
    read_document(tab, document, name, entry, reading, progress).await
}

fn read_document<'a>(
    tab: &'a Tab,
    document: Rc<Document>,
    name: &'static str,
    entry: Option<u32>,
    reading: Option<Reading>,
    progress: &'a Progress,
) -> LocalBoxFuture<'a, Result<String>> {
    Box::pin(async move {
        probe::probe(tab, &document, progress).await?;
        let marked: String = tab.script(&document, name, json!([entry, reading]), progress).await?;
        if name == "html" {
            return Ok(marked);
        }
        let mut whole = String::with_capacity(marked.len());
        for (index, piece) in marked.split(FRAME_MARK).enumerate() {
            let frame = (index % 2 == 1).then(|| tab.state().frames.document(piece));
            match frame {
                None => whole += piece,
                Some(Some(frame)) => {
                    let frames = if reading.is_some_and(|reading| !reading.surely) {
                        FrameScope::All
                    } else {
                        FrameScope::Answering
                    };
                    whole += &frames.ask(read_document(tab, frame, name, None, reading, progress)).await?;
                }
                Some(None) => {}
            }
        }
        Ok(whole)
    })
}
