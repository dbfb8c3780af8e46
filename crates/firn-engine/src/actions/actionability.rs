//! Finds where in the top viewport the pointer reaches an element, through every frame around it.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::{Code, Error, Result};
use firn_protocol::geometry::Point;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Action;
use super::geometry::Projection;
use crate::locators::Element;
use crate::page::{Document, ElementSummary, page_changed};
use crate::{input, probe, prompts};

/// After this, an element that never stops moving is tried anyway; the hit-target check on the event still applies.
const STILLNESS_WAIT: Duration = Duration::from_secs(2);
/// A parent document may cover part of a frame, so this many candidate points are mapped to the top viewport.
const FRAMED_POINTS: usize = 24;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Aiming {
    Click,
    Hover,
    Grab,
}

/// What the page script's hit-target guard saw of our input.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    /// Nothing arrived.
    Waiting,
    Hit,
    /// The event would have reached another element, and was swallowed.
    Missed,
    /// The target moved away between press and release, and may safely be pressed again.
    Slipped,
    /// The target moved away between press and release, and something may have acted on the press.
    Unconfirmed,
    /// The second click of two would have reached something else, and was swallowed.
    Halved,
}

/// The documents whose hit-target guards are armed. Dropping this disarms them.
#[derive(Default)]
pub(super) struct Guards(pub Vec<Rc<Document>>);

impl Drop for Guards {
    fn drop(&mut self) {
        self.0.iter().for_each(|document| document.tell("disarm", &json!([])));
    }
}

pub(super) struct Aim {
    pub point: Point,
    pub target: ElementSummary,
    pub guards: Guards,
}

#[derive(Deserialize)]
struct Reachable {
    points: Vec<Point>,
    viewport: Point,
}

pub(super) fn out_of_reach(target: &ElementSummary) -> Error {
    let message = format!("{} moves or is covered whenever the pointer gets there", target.label());
    Error::new(Code::TargetMoving, message, "wait for the page to come to rest, or take a new snapshot")
}

impl Action<'_> {
    /// One attempt. It leaves guards armed, which swallow a press that would reach anything else.
    pub(super) async fn aim(&self, element: &Element, kind: Aiming, attempt: usize) -> Result<Aim> {
        let framed = self.tab.parent_of(&element.document).is_some();
        let waited = self.progress.elapsed() >= STILLNESS_WAIT.min(self.progress.timeout() / 2);
        let still = if waited {
            "no"
        } else if attempt > 0 {
            "check"
        } else {
            "maybe"
        };
        // An element may be in view inside its frame while the frame itself is not.
        let scroll = attempt.checked_sub(1).filter(|_| framed);
        let options = json!({"kind": kind, "wanted": if framed { FRAMED_POINTS } else { 1 }, "scroll": scroll, "still": still});
        let mut guards = Guards(vec![element.document.clone()]);
        let (target, Reachable { mut points, mut viewport }) =
            self.prepare(element, "aim", &[options]).await?;

        let mut document = element.document.clone();
        while let Some(parent) = self.tab.parent_of(&document) {
            if scroll.is_some() {
                // A scroll reaches another process's frames only later.
                self.tab.script::<IgnoredAny>(&parent, "nextFrame", json!([]), self.progress).await?;
            }
            let (owner, outward) = self.drawing_of(&document, &parent, viewport).await?;
            viewport = self.tab.script(&parent, "viewport", json!([]), self.progress).await?;
            // Box models are relative to the top frame of the process, which the parent need not be.
            let grandparent =
                self.tab.parent_of(&parent).filter(|outer| outer.session.id() == parent.session.id());
            let inward = match grandparent {
                Some(outer) => Some(self.drawing_of(&parent, &outer, viewport).await?.1.inverse()),
                None => None,
            };
            let in_parent = |point| {
                outward
                    .apply(point)
                    .and_then(|drawn| inward.map_or(Some(drawn), |inward| inward.apply(drawn)))
            };
            points = points.into_iter().filter_map(in_parent).collect();
            guards.0.push(parent.clone());
            let passing: Vec<bool> =
                self.tab.script(&parent, "passesThrough", json!([owner, points]), self.progress).await?;
            points = points
                .into_iter()
                .zip(passing)
                .filter_map(|(point, passes)| passes.then_some(point))
                .collect();
            document = parent;
        }
        let point = *points.first().ok_or_else(page_changed)?;
        if framed {
            self.move_onto(element, point, &target).await?;
        }
        Ok(Aim { point, target, guards })
    }

    /// The node that holds the frame, and where it draws the frame's viewport.
    async fn drawing_of(
        &self,
        frame: &Document,
        parent: &Document,
        viewport: Point,
    ) -> Result<(i64, Projection)> {
        let owner = probe::frame_owner(self.tab, parent, &frame.frame_id, self.progress).await?;
        let reply = self.tab.call(&parent.session, cdp::dom::box_model(owner), self.progress).await?;
        Ok((owner, Projection::onto(reply.model.content, viewport)))
    }

    /// Moves the pointer until the element is hovered. The browser hit-tests its last drawn frame, which may be old.
    pub(super) async fn move_onto(
        &self,
        element: &Element,
        point: Point,
        target: &ElementSummary,
    ) -> Result<()> {
        for _ in 0..4 {
            input::send_move(self.tab, point, self.progress).await?;
            let dragging = input::is_dragging(self.tab);
            if dragging || self.tab.script(&element.document, "isHovered", json!([]), self.progress).await? {
                return Ok(());
            }
        }
        prompts::require_input(self.tab, self.progress).await.and(Err(out_of_reach(target)))
    }

    /// Disarms the guard in the element's document, and returns what it saw.
    pub(super) async fn verdict(&self, element: &Element, guards: &mut Guards) -> Result<Verdict> {
        let verdict = self.tab.script(&element.document, "disarm", json!([]), self.progress).await?;
        guards.0.retain(|document| !Rc::ptr_eq(document, &element.document));
        Ok(verdict)
    }
}
