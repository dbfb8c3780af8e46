//! Where an element is in the top viewport, and points that are given from its corner.

use firn_core::target::Target;
use firn_core::{Code, Error, Progress, Result};
use serde::Serialize;
use serde_json::json;

use crate::Tab;
use crate::element::{Fit, retry};
use crate::input::Point;
use crate::pictures::Rect;
use crate::script::Mention;

#[derive(Serialize)]
pub struct ElementInfo {
    /// As a reply names it, with its ref.
    pub label: String,
    pub tag: String,
    /// `None` if it is not drawn, or a frame cuts it off.
    #[serde(rename = "box")]
    pub bounds: Option<Rect>,
    /// Such as "visible", "out of view" and "disabled".
    pub states: Vec<String>,
}

impl Tab {
    pub async fn element_info(&self, target: &Target, progress: &Progress) -> Result<ElementInfo> {
        retry(progress, async |_| {
            let element = self.resolve(target, Fit::InPart, progress).await?;
            let (mention, tag, bounds, states): (Mention, _, _, _) =
                self.inspector(&element.document, "elementInfo", json!([element.entry]), progress).await?;
            let bounds = self.in_top_viewport(&element.document, vec![bounds], progress).await?[0];
            Ok(ElementInfo { label: self.with_ref(&element.document, &mention), tag, bounds, states })
        })
        .await
    }

    /// Scrolls the point into view if need be, and refuses if something else lies over it.
    pub(crate) async fn point_in(
        &self,
        target: &Target,
        offset: Point,
        progress: &Progress,
    ) -> Result<Point> {
        retry(progress, async |_| {
            let element = self.resolve(target, Fit::ButForCase, progress).await?;
            let dot = self
                .inspector(&element.document, "pointIn", json!([element.entry, offset]), progress)
                .await?;
            let dot = self.in_top_viewport(&element.document, vec![dot], progress).await?[0];
            let cut_off = || {
                Error::new(
                    Code::TargetHidden,
                    format!("a frame cuts off {offset} of {target}"),
                    "scroll to it",
                )
            };
            dot.map(|Rect { x, y, .. }| Point { x, y }).ok_or_else(cut_off)
        })
        .await
    }
}
