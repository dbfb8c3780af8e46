//! Scrolling, and the size of the viewport.

use std::rc::Rc;

use firn_core::Result;
use firn_core::target::Target;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Action, unless_departed};
use crate::locators::{MatchMode, retry};
use crate::page::Document;
use crate::{conditions, locators};

#[derive(Deserialize)]
#[serde(tag = "by", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Scrolled {
    Box {
        x: i64,
        y: i64,
        max_y: i64,
        moved: bool,
    },
    /// The page handled a wheel event itself, so the scroll position is unknown.
    Wheel,
    /// Nothing has scrolled yet: this child frame must be tried first.
    Frame {
        frame: String,
    },
}

impl Action<'_> {
    /// Scrolls the page, or the box that `within` is in. Returns whether anything moved.
    pub async fn scroll(&self, within: Option<&Target>, dx: f64, dy: f64) -> Result<bool> {
        let (document, scrolled) = retry(self.progress, async |_| {
            let (document, entry) = match within {
                Some(target) => {
                    self.resolve(target).await.map(|found| (found.document, Some(found.entry)))?
                }
                None => (self.tab.main_document(self.progress).await?, None),
            };
            self.scroll_in(document, entry, [dx, dy]).await
        })
        .await?;
        let Scrolled::Box { x, y, max_y, moved } = scrolled else {
            self.expects_change.set(true);
            self.did("turned the wheel, which the page handles itself".into());
            return self.await_drawing(&document).await.map(|()| true);
        };
        let across = if x == 0 { String::new() } else { format!(", x={x}") };
        self.did(format!(
            "{} y={y} of {max_y}{across}",
            if moved { "scrolled to" } else { "cannot scroll further from" }
        ));
        self.await_drawing(&document).await.map(|()| moved)
    }

    /// A frame that has nothing to scroll passes the distance on to the document around it.
    async fn scroll_in(
        &self,
        document: Rc<Document>,
        entry: Option<u32>,
        by: [f64; 2],
    ) -> Result<(Rc<Document>, Scrolled)> {
        self.probe_unless_captured(&document).await?;
        let scroll = async |enters_frames: bool| {
            self.tab
                .script(&document, "scroll", json!([entry, by[0], by[1], enters_frames]), self.progress)
                .await
        };
        let frame = match scroll(true).await? {
            Scrolled::Frame { frame } => self.tab.state().frames.document(&frame),
            scrolled => return Ok((document, scrolled)),
        };
        if let Some(frame) = frame {
            let inner = Box::pin(self.scroll_in(frame, None, by)).await?;
            if !matches!(inner.1, Scrolled::Box { max_y: 0, moved: false, .. }) {
                return Ok(inner);
            }
        }
        let scrolled = scroll(false).await?;
        Ok((document, scrolled))
    }

    pub async fn scroll_to(&self, target: &Target) -> Result<()> {
        let document = retry(self.progress, async |_| {
            let element = locators::resolve(self.tab, target, MatchMode::Partial, self.progress).await?;
            let (name, ()) = self.prepare(&element, "scrollIntoView", &[]).await?;
            self.did(format!("scrolled to {}", name.label()));
            Ok(element.document)
        })
        .await?;
        self.await_drawing(&document).await
    }

    pub async fn resize(&self, width: u32, height: u32) -> Result<()> {
        let tab = self.tab;
        tab.require_usable()?;
        conditions::of_tab(tab).size.set(Some((width, height)));
        conditions::apply_conditions(tab);
        self.did(format!("resized to {width}x{height}"));
        self.await_drawing(&*tab.main_document(self.progress).await?).await
    }

    /// Waits two animation frames, since a page gets scroll and resize events only then.
    pub(super) async fn await_drawing(&self, document: &Document) -> Result<()> {
        for _ in 0..2 {
            unless_departed(
                self.tab.script::<IgnoredAny>(document, "nextFrame", json!([]), self.progress).await,
            )?;
        }
        Ok(())
    }
}
