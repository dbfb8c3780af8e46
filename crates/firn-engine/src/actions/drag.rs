//! Dragging, whether the page uses HTML drag and drop or follows the pointer itself.

use std::time::Duration;

use firn_core::target::Target;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::geometry::{Button, Point};
use serde::Deserialize;

use super::actionability::{Aiming, Verdict, out_of_reach};
use super::{Action, unless_departed};
use crate::locators::retry;
use crate::page::{ElementSummary, Tab};
use crate::{input, locators};

/// Further than any page's threshold for telling a drag from a click.
const FIRST_MOVE: f64 = 12.0;
const LAST_MOVE: f64 = 6.0;
const STEPS: u8 = 6;
/// Sortable lists ignore moves for a while after each swap, so the pointer rests on the destination as a hand does.
const DWELL_MOVES: usize = 5;
const DWELL_PAUSE: Duration = Duration::from_millis(60);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Taken,
    Refused,
    /// The item ended up at another position in the list that it came from.
    Strayed,
}

/// Lets go of the button if the drag fails or is cancelled.
struct Held<'a>(&'a Tab);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        input::abandon_drag(self.0);
    }
}

/// The point `distance` from `start`, in the direction of `toward`.
fn along(start: Point, toward: Point, distance: f64) -> Point {
    let length = (toward.x - start.x).hypot(toward.y - start.y);
    let (across, down) = if length < 1.0 {
        (1.0, 0.0)
    } else {
        ((toward.x - start.x) / length, (toward.y - start.y) / length)
    };
    Point { x: start.x + across * distance, y: start.y + down * distance }
}

impl Action<'_> {
    /// One attempt to press the button on the source.
    async fn grab(&self, source: &Target, attempt: usize) -> Result<(Held<'_>, ElementSummary)> {
        let from = self.resolve(source).await?;
        let mut aim = self.aim(&from, Aiming::Grab, attempt).await?;
        input::send_move(self.tab, aim.point, self.progress).await?;
        let held = Held(self.tab);
        input::send_down(self.tab, Button::Left, self.progress).await?;
        if self.verdict(&from, &mut aim.guards).await? != Verdict::Hit {
            return Err(out_of_reach(&aim.target));
        }
        Ok((held, aim.target))
    }

    /// The reply says how far the element itself has moved, since a slider or a grid may not follow all the way.
    pub async fn drag_by(&self, source: &Target, by: Point) -> Result<()> {
        let (tab, progress) = (self.tab, self.progress);
        self.expects_change.set(true);
        let (_held, dragged, start) = retry(progress, async |attempt| {
            let element = self.resolve(source).await?;
            let from = self.aim(&element, Aiming::Hover, attempt).await?.point;
            self.require_in_viewport(from + by).await?;
            let start = locators::element_info(tab, source, progress).await?.bounds;
            self.grab(source, attempt).await.map(|(held, dragged)| (held, dragged, start))
        })
        .await?;
        input::send_glide(tab, input::pointer_position(tab) + by, STEPS * 2, progress).await?;
        self.did(format!("dragged {} by {by}", dragged.label()));
        input::send_up(tab, Button::Left, progress).await?;
        self.settle().await?;
        let end =
            unless_departed(locators::element_info(tab, source, &Progress::new(None, Duration::ZERO)).await)?;
        if let Some((start, end)) = start.zip(end.and_then(|info| info.bounds)) {
            let moved = Point { x: (end.x - start.x).round(), y: (end.y - start.y).round() };
            self.expects_change.set(moved == Point::default());
            self.notes.borrow_mut().extend((moved != by).then(|| format!("it moved by {moved}")));
        }
        Ok(())
    }

    /// `offset` is relative to the default drop point on the destination.
    pub async fn drag(&self, source: &Target, destination: &Target, offset: Point) -> Result<()> {
        let (tab, progress) = (self.tab, self.progress);
        self.expects_change.set(true);
        let (_held, dragged, onto, toward) = retry(progress, async |attempt| {
            // The destination is tried first, so that nothing is picked up that cannot be put down.
            let onto = self.resolve(destination).await?;
            let toward = self.aim(&onto, Aiming::Hover, attempt).await?.point;
            if offset != Point::default() {
                self.require_in_viewport(toward + offset).await?;
            }
            self.grab(source, attempt).await.map(|(held, dragged)| (held, dragged, onto, toward))
        })
        .await?;

        input::send_glide(tab, along(input::pointer_position(tab), toward, FIRST_MOVE), 3, progress).await?;
        // Picking something up may have scrolled or shifted the destination. A drag image may also cover it.
        let in_view: bool = locators::ask(tab, &onto, "isAt", &[serde_json::json!(toward)], progress).await?;
        let point = if in_view && tab.parent_of(&onto.document).is_none() {
            toward
        } else {
            retry(progress, async |attempt| Ok(self.aim(&onto, Aiming::Hover, attempt).await?.point)).await?
        };
        let point = point + offset;
        let place: ElementSummary = locators::ask(tab, &onto, "mention", &[], progress).await?;
        // A sortable list would take the item from any place that the pointer crossed, so it jumps most of the way.
        input::send_move(tab, along(point, input::pointer_position(tab), LAST_MOVE), progress).await?;
        input::send_glide(tab, point, STEPS, progress).await?;
        for _ in 0..DWELL_MOVES {
            tokio::time::sleep(DWELL_PAUSE).await;
            input::send_move(tab, point, progress).await?;
        }
        self.did(format!("dragged {} onto {}", dragged.label(), place.label()));
        unless_departed(locators::ask::<()>(tab, &onto, "noteArrival", &[], progress).await)?;
        let was_html_drag = input::send_up(tab, Button::Left, progress).await?;
        self.settle().await?;
        let outcome = locators::ask(tab, &onto, "outcomeOfDrag", &[was_html_drag.into()], progress).await;
        let (since, next) = match unless_departed(outcome)? {
            None | Some(Outcome::Taken) => return Ok(()),
            Some(Outcome::Refused) => ("", "take a snapshot, and drop on an element marked [droppable]"),
            Some(Outcome::Strayed) => {
                (", which its own list moved on the way", "take a snapshot, and drag it back if need be")
            }
        };
        let message = format!("{} did not accept the drop of {}{since}", place.label(), dragged.label());
        Err(Error::new(Code::ValueRejected, message, next))
    }

    pub async fn mouse_drag(&self, from: Point, to: Point, within: Option<&Target>) -> Result<()> {
        let by = Point { x: to.x - from.x, y: to.y - from.y };
        let from = self.mouse_point(from, within).await?;
        let to = from + by;
        self.require_in_viewport(to).await?;
        self.expects_change.set(true);
        input::send_move(self.tab, from, self.progress).await?;
        let _held = Held(self.tab);
        self.deliver(async || input::send_down(self.tab, Button::Left, self.progress).await).await?;
        input::send_glide(self.tab, to, STEPS * 2, self.progress).await?;
        self.did(format!("dragged from {from} to {to}"));
        input::send_up(self.tab, Button::Left, self.progress).await.map(drop)
    }
}
