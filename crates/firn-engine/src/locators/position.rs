//! Where an element is in the top viewport, and points that are given from its corner.

use firn_core::target::Target;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::ElementInfo;
use firn_protocol::geometry::{Point, Rect};
use serde_json::json;

use super::boxes::in_top_viewport;
use super::find::{MatchMode, resolve};
use super::retry;
use crate::page::{ElementSummary, Tab};

pub async fn element_info(tab: &Tab, target: &Target, progress: &Progress) -> Result<ElementInfo> {
    retry(progress, async |_| {
        let element = resolve(tab, target, MatchMode::Partial, progress).await?;
        let (mention, tag, bounds, states): (ElementSummary, _, _, _) =
            tab.inspector(&element.document, "elementInfo", json!([element.entry]), progress).await?;
        let bounds = in_top_viewport(tab, &element.document, vec![bounds], progress).await?[0];
        Ok(ElementInfo { label: tab.with_ref(&element.document, &mention), tag, bounds, states })
    })
    .await
}

/// Scrolls the point into view if need be, and refuses if something else lies over it.
pub(crate) async fn point_in(
    tab: &Tab,
    target: &Target,
    offset: Point,
    progress: &Progress,
) -> Result<Point> {
    retry(progress, async |_| {
        let element = resolve(tab, target, MatchMode::IgnoringCase, progress).await?;
        let dot =
            tab.inspector(&element.document, "pointIn", json!([element.entry, offset]), progress).await?;
        let dot = in_top_viewport(tab, &element.document, vec![dot], progress).await?[0];
        let cut_off = || {
            Error::new(Code::TargetHidden, format!("a frame cuts off {offset} of {target}"), "scroll to it")
        };
        dot.map(|Rect { x, y, .. }| Point { x, y }).ok_or_else(cut_off)
    })
    .await
}
