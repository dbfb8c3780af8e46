//! Where the elements of any frame are drawn in the top viewport.

use std::rc::Rc;

use firn_core::{Progress, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Tab;
use crate::tab::Document;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn within(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let width = (self.x + self.width).min(other.x + other.width) - x;
        let height = (self.y + self.height).min(other.y + other.height) - y;
        (width > 0.0 && height > 0.0).then_some(Self { x, y, width, height })
    }

    pub fn moved(self, right: f64, down: f64) -> Self {
        Self { x: self.x + right, y: self.y + down, ..self }
    }

    pub fn scaled(self, by: f64) -> Self {
        Self { x: self.x * by, y: self.y * by, width: self.width * by, height: self.height * by }
    }

    /// The whole pixels that it touches.
    pub fn snapped(self) -> Self {
        let (x, y) = ((self.x + 0.01).floor(), (self.y + 0.01).floor());
        Self {
            x,
            y,
            width: ((self.x + self.width - 0.01).ceil() - x).max(1.0),
            height: ((self.y + self.height - 0.01).ceil() - y).max(1.0),
        }
    }
}

#[derive(Deserialize)]
struct FrameBox {
    x: f64,
    y: f64,
    scale: f64,
    shown: Option<Rect>,
}

impl Tab {
    /// Carries boxes out through each frame around the document. One that a frame cuts off becomes `None`.
    pub(crate) async fn in_top_viewport(
        &self,
        document: &Rc<Document>,
        mut boxes: Vec<Option<Rect>>,
        progress: &Progress,
    ) -> Result<Vec<Option<Rect>>> {
        let mut document = document.clone();
        while let Some(parent) = self.parent_of(&document) {
            let owner = self.frame_owner(&parent, &document.frame_id, progress).await?;
            let frame: FrameBox = self.inspector(&parent, "frameBox", json!([owner]), progress).await?;
            for rect in &mut boxes {
                *rect = rect
                    .and_then(|rect| rect.scaled(frame.scale).moved(frame.x, frame.y).within(frame.shown?));
            }
            document = parent;
        }
        Ok(boxes)
    }

    pub(super) async fn boxes_of(
        &self,
        document: &Rc<Document>,
        entries: &[u32],
        even_if_covered: bool,
        progress: &Progress,
    ) -> Result<Vec<Option<Rect>>> {
        let boxes =
            self.inspector(document, "shownBoxes", json!([entries, even_if_covered]), progress).await?;
        self.in_top_viewport(document, boxes, progress).await
    }
}
