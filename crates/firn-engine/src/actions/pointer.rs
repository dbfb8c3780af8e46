//! Clicking and hovering, on an element or at a point.

use std::time::Duration;

use firn_core::target::Target;
use firn_core::{Code, Error, Hint, Result};
use firn_protocol::geometry::{Button, Point};
use serde_json::json;
use tokio::time::timeout;

use super::Action;
use super::actionability::{Aiming, Verdict, out_of_reach};
use crate::locators::{Element, retry};
use crate::page::ElementSummary;
use crate::{conditions, input, locators, prompts};

/// The page script's report of a hit may arrive this long after the event for a dialog or a new page.
const HIT_DELAY: Duration = Duration::from_millis(500);

impl Action<'_> {
    pub async fn click(&self, target: &Target, button: Button, count: u32) -> Result<()> {
        self.expects_change.set(true);
        retry(self.progress, async |attempt| {
            let element = self.resolve(target).await?;
            self.click_once(&element, button, count, attempt).await.map(drop)
        })
        .await
    }

    pub async fn tap(&self, target: &Target) -> Result<()> {
        if !self.tab.owner().is_some_and(|owner| conditions::conditions(&owner).emulation.has_touch()) {
            return Err(Error::new(Code::Unsupported, "the tab has no touch screen", Hint::EmulateTouch));
        }
        self.by_touch.set(true);
        self.click(target, Button::Left, 1).await
    }

    /// One attempt. It fails in a way that allows another only if the page saw no click.
    pub(super) async fn click_once(
        &self,
        element: &Element,
        button: Button,
        count: u32,
        attempt: usize,
    ) -> Result<ElementSummary> {
        let mut aim = self.aim(element, Aiming::Click, attempt).await?;
        let verb = match (button, count) {
            _ if self.by_touch.get() => "tapped",
            (_, 2) => "double-clicked",
            (Button::Right, _) => "right-clicked",
            (Button::Middle, _) => "middle-clicked",
            (Button::Left, _) => "clicked",
        };
        let summary = format!("{verb} {}", aim.target.label());
        let hit_count = &input::received(self.tab).hits;
        let hits = hit_count.get();
        let judged = async {
            if self.by_touch.get() {
                input::send_tap(self.tab, aim.point, self.progress).await?;
                // The browser synthesises the click only after the page has handled the touch.
                self.await_drawing(&element.document).await?;
            } else {
                input::send_clicks(self.tab, aim.point, button, count, self.progress).await?;
            }
            self.verdict(element, &mut aim.guards).await
        };
        let navigating = self.tab.until(|state| {
            (hit_count.get() > hits && state.frames.awaited_url().is_some()).then_some(Ok(Verdict::Hit))
        });
        let verdict = tokio::select! {
            verdict = judged => verdict,
            verdict = navigating => verdict,
        };
        let unconfirmed = |cause| {
            Error::new(
                Code::ActionUnconfirmed,
                cause,
                "take a snapshot to see what happened before you click again",
            )
        };
        match verdict {
            Ok(Verdict::Hit) => self.did(summary),
            Ok(Verdict::Unconfirmed) => {
                return Err(unconfirmed(format!(
                    "{} moved or was rebuilt when pressed, so it saw no click",
                    aim.target.label()
                )));
            }
            Ok(Verdict::Halved) => {
                let label = aim.target.label();
                return Err(unconfirmed(format!(
                    "{label} got one click, which put something else under the pointer"
                )));
            }
            Ok(Verdict::Waiting) => {
                return prompts::require_input(self.tab, self.progress)
                    .await
                    .and(Err(out_of_reach(&aim.target)));
            }
            Ok(_) => return Err(out_of_reach(&aim.target)),
            Err(error) => {
                let hit = timeout(HIT_DELAY, self.tab.until(|_| (hit_count.get() > hits).then_some(())))
                    .await
                    .is_ok();
                match (hit, error.code) {
                    (true, Code::PageChanged) => self.did(summary),
                    // A window that closes itself may be gone before it reports the hit.
                    (true, Code::DialogOpen | Code::DebuggerPaused) | (_, Code::TabNotFound) => {
                        self.did(summary);
                        return Err(error);
                    }
                    (false, Code::PageChanged) => {
                        return Err(unconfirmed(format!(
                            "the page changed just as {} was clicked",
                            aim.target.label()
                        )));
                    }
                    _ => return Err(error.within(format!("while clicking {}", aim.target.label()))),
                }
            }
        }
        Ok(aim.target)
    }

    pub async fn hover(&self, target: &Target) -> Result<()> {
        retry(self.progress, async |attempt| {
            let element = self.resolve(target).await?;
            let aim = self.aim(&element, Aiming::Hover, attempt).await?;
            self.move_onto(&element, aim.point, &aim.target).await?;
            self.did(format!("hovering over {}", aim.target.label()));
            Ok(())
        })
        .await
    }

    pub(super) async fn require_in_viewport(&self, point: Point) -> Result<()> {
        let document = self.tab.main_document(self.progress).await?;
        document.tell("noteAction", &json!([]));
        let size: Point = self.tab.script(&document, "viewport", json!([]), self.progress).await?;
        if (0.0..size.x).contains(&point.x) && (0.0..size.y).contains(&point.y) {
            return Ok(());
        }
        Err(Error::invalid(
            format!("{point} is outside the viewport of {}x{}", size.x, size.y),
            "scroll first, or give a point inside it",
        ))
    }

    /// Where the mouse is to go: `point` itself, or that far from the corner of `within`.
    pub(super) async fn mouse_point(&self, point: Point, within: Option<&Target>) -> Result<Point> {
        let found = match within {
            Some(target) => locators::point_in(self.tab, target, point, self.progress).await?,
            None => point,
        };
        self.require_in_viewport(found).await?;
        if within.is_none() {
            locators::note_point(
                self.tab,
                &self.tab.main_document(self.progress).await?,
                point,
                self.progress,
            )
            .await?;
        }
        Ok(found)
    }

    pub async fn mouse_click(
        &self,
        point: Point,
        within: Option<&Target>,
        button: Button,
        count: u32,
    ) -> Result<()> {
        let point = self.mouse_point(point, within).await?;
        self.expects_change.set(true);
        self.did(format!("clicked at {point}"));
        self.deliver(async || input::send_clicks(self.tab, point, button, count, self.progress).await).await
    }

    pub async fn mouse_move(&self, point: Point, within: Option<&Target>) -> Result<()> {
        let point = self.mouse_point(point, within).await?;
        self.did(format!("moved to {point}"));
        self.deliver(async || input::send_move(self.tab, point, self.progress).await).await
    }

    pub async fn mouse_down(&self, button: Button) -> Result<()> {
        self.did(format!("button down at {}", input::pointer_position(self.tab)));
        self.deliver(async || input::send_down(self.tab, button, self.progress).await).await
    }

    pub async fn mouse_up(&self, button: Button) -> Result<()> {
        self.did(format!("button up at {}", input::pointer_position(self.tab)));
        self.deliver(async || input::send_up(self.tab, button, self.progress).await.map(drop)).await
    }
}
