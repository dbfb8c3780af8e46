//! Where the elements of any frame are drawn in the top viewport.

use std::rc::Rc;

use firn_core::{Progress, Result};
use firn_protocol::geometry::Rect;
use serde::Deserialize;
use serde_json::json;

use crate::page::{Document, Tab};
use crate::probe;

#[derive(Deserialize)]
struct FrameBox {
    x: f64,
    y: f64,
    scale: f64,
    shown: Option<Rect>,
}

/// Maps boxes from the document to the top viewport. A box that a frame clips entirely becomes `None`.
pub(crate) async fn in_top_viewport(
    tab: &Tab,
    document: &Rc<Document>,
    mut boxes: Vec<Option<Rect>>,
    progress: &Progress,
) -> Result<Vec<Option<Rect>>> {
    let mut document = document.clone();
    while let Some(parent) = tab.parent_of(&document) {
        let owner = probe::frame_owner(tab, &parent, &document.frame_id, progress).await?;
        let frame: FrameBox = tab.inspector(&parent, "frameBox", json!([owner]), progress).await?;
        for rect in &mut boxes {
            *rect =
                rect.and_then(|rect| rect.scaled(frame.scale).moved(frame.x, frame.y).within(frame.shown?));
        }
        document = parent;
    }
    Ok(boxes)
}

pub(crate) async fn boxes_of(
    tab: &Tab,
    document: &Rc<Document>,
    entries: &[u32],
    even_if_covered: bool,
    progress: &Progress,
) -> Result<Vec<Option<Rect>>> {
    let boxes = tab.inspector(document, "shownBoxes", json!([entries, even_if_covered]), progress).await?;
    in_top_viewport(tab, document, boxes, progress).await
}
