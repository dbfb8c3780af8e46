//! The page, made ready for a capture: still, marked and measured. Dropping it puts the page back.

use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_chromium::cdp;
use firn_chromium::cdp::page::{Clip, Lossy};
use firn_core::target::Target;
use firn_core::{Code, Error, Hint, Progress, Result};
use firn_protocol::Notice;
use firn_protocol::commands::Framing;
use firn_protocol::geometry::Rect;
use futures_util::future::join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use crate::locators::{MatchMode, retry};
use crate::page::{CallTimeout, Document, FRAME_LIMIT, Tab, page_changed};
use crate::tree::Capture;
use crate::{locators, tree};

/// Under the texture limit of any graphics card, beyond which a capture silently repeats itself.
const TILE_PIXELS: f64 = 8000.0;
const TALLEST: u32 = 200_000;
/// An element may lose this many pixels to a border or to rounding, and still be whole.
const CUT_SLACK: f64 = 2.0;
/// A screenshot waits this long for fonts and images, and then shows the page without them.
const LOADING_WAIT: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct View {
    viewport: Rect,
    page: Rect,
    ratio: f64,
    zoom: f64,
}

struct Held(Vec<Rc<Document>>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0
            .iter()
            .filter(|document| document.has_inspector.get())
            .for_each(|document| document.tell("release", &json!([])));
    }
}

pub(super) struct Scene<'a> {
    tab: &'a Tab,
    progress: &'a Progress,
    view: View,
    /// In the page's coordinates, as are the masks.
    area: Rect,
    masks: Vec<Rect>,
    pub legend: Vec<String>,
    _held: Held,
}

impl<'a> Scene<'a> {
    /// If `strict`, whatever is still loading at the deadline is an error.
    pub async fn set(tab: &'a Tab, framing: &Framing, strict: bool, progress: &'a Progress) -> Result<Self> {
        if strict {
            let seen = retry(progress, async |_| {
                let scope = locators::resolve_scope(tab, framing.element.as_ref(), progress).await?;
                locators::require_seen(tab, scope.as_ref(), progress).await
            });
            seen.await?;
        }
        let top = tab.main_document(progress).await?;
        let held = Held(tab.state().frames.documents());
        if framing.full_page || framing.element.is_some() {
            let rendering = held.0.iter().map(|document| {
                timeout(FRAME_LIMIT, tab.inspector(document, "renderSkipped", json!([]), progress))
            });
            if join_all(rendering).await.contains(&Ok(Ok(true))) {
                tab.await_redrawing(progress).await;
            }
            if tab.inspector(&top, "keepPageScroll", json!([framing.full_page]), progress).await? {
                tab.await_redrawing(progress).await;
            }
        }
        if let Some(target) = &framing.element {
            // Scrolling the element into view may start lazy loading.
            element_box(tab, target, progress).await?;
            tab.await_redrawing(progress).await;
        }
        if !framing.live {
            hold_still(tab, &held.0, framing.full_page, strict, progress).await?;
        }
        // A capture waits for the top document's next frame, but takes what other processes last drew.
        let elsewhere = held.0.iter().filter(|document| document.session.id() != top.session.id());
        join_all(elsewhere.map(|document| tab.await_redrawing_of(document, progress))).await;
        let element = match &framing.element {
            Some(target) => {
                Some(require_whole_or_notify(tab, element_box(tab, target, progress).await?, strict)?)
            }
            None => None,
        };
        let view: View = tab.inspector(&top, "view", json!([]), progress).await?;
        let on_page = |rect: Rect| rect.moved(view.viewport.x, view.viewport.y);
        let whole =
            Rect { width: view.page.width.min((TILE_PIXELS / view.ratio / view.zoom).floor()), ..view.page };
        let wanted = element.map(on_page).or(framing.full_page.then_some(view.page));
        let area = match wanted {
            Some(wanted) => {
                let area = wanted.within(whole).ok_or_else(out_of_sight)?;
                let is_too_wide = whole.width < view.page.width && area.width + CUT_SLACK < wanted.width;
                let cut = is_too_wide.then(|| {
                    format!("a picture has only the first {TILE_PIXELS} pixels from the left of the page")
                });
                require_whole_or_notify(tab, (area.snapped(), cut), strict)?
            }
            None => view.viewport,
        };
        let shown = area.moved(-view.viewport.x, -view.viewport.y);
        let masks: Vec<_> = mask_boxes(tab, &framing.masks, progress)
            .await?
            .into_iter()
            .filter_map(|mask| mask.snapped().within(shown))
            .collect();
        let refs = if framing.annotate { ref_boxes(tab, shown, progress).await? } else { Vec::new() };
        let marks: Vec<_> = masks
            .iter()
            .map(|mask| (mask, None))
            .chain(refs.iter().map(|(rect, label, _)| (rect, Some(label))))
            .collect();
        if !marks.is_empty() {
            tab.inspector::<IgnoredAny>(&top, "drawMarks", json!([marks]), progress).await?;
        }
        let (masks, legend) =
            (masks.into_iter().map(on_page).collect(), refs.into_iter().map(|(.., line)| line).collect());
        Ok(Self { tab, progress, view, area, masks, legend, _held: held })
    }

    fn density(&self) -> f64 {
        self.view.ratio * self.view.zoom
    }

    pub fn pixels(&self) -> (u32, u32) {
        let Rect { width, height, .. } = self.area.scaled(self.density());
        ((width.round() as u32).max(1), (height.round() as u32).max(1))
    }

    /// The masks, in the picture's pixels.
    pub fn masks(&self) -> Vec<Rect> {
        self.masks
            .iter()
            .map(|mask| mask.moved(-self.area.x, -self.area.y).scaled(self.density()).snapped())
            .collect()
    }

    /// Captures the picture as tiles, from top to bottom. A JPEG or WebP is always one tile.
    pub async fn tiles(&self, lossy: Option<Lossy>) -> Result<Vec<Vec<u8>>> {
        // A multiple of 8 is whole pixels at any usual density.
        let step = (TILE_PIXELS / self.density() / 8.0).floor() * 8.0;
        if self.pixels().1 > TALLEST || (lossy.is_some() && self.area.height > step) {
            let message = format!(
                "the page is {} pixels tall; the limit is {TALLEST} for PNG and {TILE_PIXELS} for JPEG and WebP",
                self.pixels().1
            );
            return Err(Error::new(Code::Unsupported, message, "use PNG, or scroll and take the viewport"));
        }
        let (mut tiles, mut top) = (Vec::new(), 0.0);
        while top < self.area.height.max(1.0) {
            let tile = Rect { y: self.area.y + top, height: step.min(self.area.height - top), ..self.area };
            tiles.push(self.capture(tile, 1.0, lossy).await?);
            top += step;
        }
        Ok(tiles)
    }

    pub async fn reduced(&self, scale: f64) -> Result<Vec<u8>> {
        self.capture(self.area, scale, Some(("jpeg", 75))).await
    }

    async fn capture(&self, area: Rect, scale: f64, lossy: Option<Lossy>) -> Result<Vec<u8>> {
        let in_view = self.area.within(self.view.viewport.snapped()) == Some(self.area)
            || self.area == self.view.viewport;
        let Rect { x, y, width, height } = area;
        let clip = (area != self.view.viewport || scale != 1.0).then_some(Clip {
            x,
            y,
            width,
            height,
            scale: scale * self.view.zoom,
        });
        let command = cdp::page::screenshot(lossy, clip, !in_view);
        let _turn = super::capture_turn(self.tab).await;
        let reply =
            self.tab.call_with(CallTimeout::HeavyWork, &self.tab.session, command, self.progress).await?;
        BASE64_STANDARD.decode(reply.data).map_err(Error::internal)
    }
}

fn out_of_sight() -> Error {
    Error::new(
        Code::TargetHidden,
        "the element lies outside what the page can show",
        "take a snapshot to see what is there",
    )
}

/// A cut-off picture is an error if `strict`, since a comparison must not pass on unseen parts; else a notice.
fn require_whole_or_notify(tab: &Tab, (rect, cut): (Rect, Option<String>), strict: bool) -> Result<Rect> {
    match cut {
        Some(cut) if strict => Err(Error::new(
            Code::Unsupported,
            cut,
            "make the viewport larger with resize, or take the element that scrolls",
        )),
        Some(cut) => {
            tab.notify(Notice::PictureCut { how: cut });
            Ok(rect)
        }
        None => Ok(rect),
    }
}

/// The element's box in the top viewport, and a message if something around the element clips it.
async fn element_box(tab: &Tab, target: &Target, progress: &Progress) -> Result<(Rect, Option<String>)> {
    retry(progress, async |_| {
        let element = locators::resolve(tab, target, MatchMode::Partial, progress).await?;
        let (rect, width, height): (Rect, f64, f64) =
            tab.inspector(&element.document, "targetBox", json!([element.entry]), progress).await?;
        if tab.parent_of(&element.document).is_some() {
            // A scroll reaches another process's frames only later.
            for document in [&element.document, &tab.main_document(progress).await?] {
                tab.script::<IgnoredAny>(document, "nextFrame", json!([]), progress).await?;
            }
        }
        let frame: View = tab.inspector(&element.document, "view", json!([]), progress).await?;
        let limit = Rect { x: 0.0, y: 0.0, ..frame.viewport };
        let shown = if tab.parent_of(&element.document).is_some() {
            rect.within(limit).unwrap_or(rect)
        } else {
            rect
        };
        let cut = (shown.width + CUT_SLACK < width || shown.height + CUT_SLACK < height).then(|| {
            format!(
                "only {:.0}x{:.0} of the element's {width:.0}x{height:.0} shows in what is around it",
                shown.width, shown.height
            )
        });
        let rect = locators::in_top_viewport(tab, &element.document, vec![Some(rect)], progress).await?[0];
        Ok((rect.ok_or_else(out_of_sight)?, cut))
    })
    .await
}

async fn hold_still(
    tab: &Tab,
    documents: &[Rc<Document>],
    whole_page: bool,
    strict: bool,
    progress: &Progress,
) -> Result<()> {
    let deadline =
        if strict { progress.deadline() } else { progress.deadline().min(Instant::now() + LOADING_WAIT) };
    loop {
        let holding = documents.iter().map(|document| {
            timeout(
                FRAME_LIMIT,
                tab.inspector::<Option<String>>(document, "holdStill", json!([whole_page]), progress),
            )
        });
        let Some(loading) = join_all(holding).await.into_iter().flatten().flatten().flatten().next() else {
            return Ok(());
        };
        if Instant::now() < deadline {
            sleep(Duration::from_millis(25)).await;
        } else if strict {
            return Err(Error::new(
                Code::Timeout,
                format!("{loading} is still loading"),
                Hint::SeeLoadingResources,
            ));
        } else {
            tab.notify(Notice::StillLoading { what: loading });
            return Ok(());
        }
    }
}

/// A mask that matches nothing is an error: what it was to hide might be in the picture.
async fn mask_boxes(tab: &Tab, masks: &[Target], progress: &Progress) -> Result<Vec<Rect>> {
    let mut boxes = Vec::new();
    for mask in masks {
        let matches = match mask {
            Target::Locator(locator) => locators::locate_all(tab, locator, progress).await?,
            Target::Ref(_) => {
                let element = locators::resolve(tab, mask, MatchMode::Partial, progress).await?;
                locators::ask::<IgnoredAny>(tab, &element, "inspect", &[], progress).await?;
                vec![(element.document, vec![element.entry])]
            }
        };
        if matches.is_empty() {
            return Err(Error::new(
                Code::ElementNotFound,
                format!("nothing matches the mask {mask}"),
                "take a snapshot to see what is there",
            ));
        }
        for (document, entries) in matches {
            boxes.extend(
                locators::boxes_of(tab, &document, &entries, true, progress).await?.into_iter().flatten(),
            );
        }
    }
    Ok(boxes)
}

/// The box, ref and snapshot line of each control that shows within `shown`.
async fn ref_boxes(tab: &Tab, shown: Rect, progress: &Progress) -> Result<Vec<(Rect, String, String)>> {
    let page = tree::capture(tab, Capture::Snapshot { marks_view: false }, progress).await?;
    let rows = Vec::from_iter(page.iter().filter(|row| row.is_control()).cloned());
    let mut found = Vec::new();
    for run in rows.chunk_by(|one, next| Rc::ptr_eq(&one.document, &next.document)) {
        let entries: Vec<_> = run.iter().map(|row| row.line.entry).collect();
        let boxes = locators::boxes_of(
            tab,
            &run.first().ok_or_else(page_changed)?.document,
            &entries,
            false,
            progress,
        )
        .await?;
        found.extend(run.iter().zip(boxes).filter_map(|(row, rect)| {
            Some((
                rect?.within(shown)?,
                tab.ref_for(&row.document, row.line.entry).to_string(),
                row.node(0, Some(tab), 60).to_string(),
            ))
        }));
    }
    Ok(found)
}
