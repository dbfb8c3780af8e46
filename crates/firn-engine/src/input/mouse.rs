//! Mouse events. While a button is held, an HTML drag that the page starts is carried out by us.

use std::fmt;
use std::rc::Rc;

use firn_core::{Progress, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Tab;

/// In CSS pixels from the top left of the viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "(f64, f64)", into = "(f64, f64)")]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, y }
    }
}

impl From<Point> for (f64, f64) {
    fn from(point: Point) -> Self {
        (point.x, point.y)
    }
}

impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, by: Self) -> Self {
        Self { x: self.x + by.x, y: self.y + by.y }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{},{}", self.x, self.y)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

impl Button {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

type InputEvent = (&'static str, Value);

impl Tab {
    fn mouse_event(&self, kind: &str, button: Option<Button>, clicks: u32) -> InputEvent {
        let devices = self.devices.borrow();
        let held = [Button::Left, Button::Right, Button::Middle]
            .into_iter()
            .find(|one| devices.buttons & one.bit() != 0);
        let event = json!({
            "type": kind, "x": devices.position.x, "y": devices.position.y, "clickCount": clicks,
            "button": button.or(held).map_or(json!("none"), |button| json!(button)),
            "buttons": devices.buttons, "modifiers": devices.modifiers, "force": if held.is_some() { 0.5 } else { 0.0 },
        });
        ("Input.dispatchMouseEvent", event)
    }

    pub(crate) fn move_event(&self, to: Point) -> InputEvent {
        self.devices.borrow_mut().position = to;
        self.mouse_event("mouseMoved", None, 0)
    }

    pub(crate) fn button_event(&self, button: Button, down: bool, clicks: u32) -> InputEvent {
        let held = self.devices.borrow().buttons;
        self.devices.borrow_mut().buttons = if down { held | button.bit() } else { held & !button.bit() };
        self.mouse_event(if down { "mousePressed" } else { "mouseReleased" }, Some(button), clicks)
    }

    /// The drag events for `kind`, if an HTML drag is under way.
    fn drag_events(&self, kinds: &[&str]) -> Option<Vec<InputEvent>> {
        let data = self.state().drag.clone()?;
        let devices = &mut *self.devices.borrow_mut();
        let enter = (!std::mem::replace(&mut devices.drag_entered, true)).then_some("dragEnter");
        let Point { x, y } = devices.position;
        let event = |kind| {
            (
                "Input.dispatchDragEvent",
                json!({"type": kind, "x": x, "y": y, "data": data, "modifiers": devices.modifiers}),
            )
        };
        Some(enter.into_iter().chain(kinds.iter().copied()).map(event).collect())
    }

    pub(crate) fn pointer_position(&self) -> Point {
        self.devices.borrow().position
    }

    pub(crate) async fn send_move(self: &Rc<Self>, to: Point, progress: &Progress) -> Result<()> {
        let plain = self.move_event(to);
        self.dispatch(self.drag_events(&["dragOver"]).unwrap_or(vec![plain]), progress).await
    }

    /// Moves in steps, as pages that follow the pointer need.
    pub(crate) async fn send_glide(self: &Rc<Self>, to: Point, steps: u8, progress: &Progress) -> Result<()> {
        let from = self.pointer_position();
        for step in 1..=steps {
            let share = f64::from(step) / f64::from(steps);
            self.send_move(
                Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share },
                progress,
            )
            .await?;
        }
        Ok(())
    }

    pub(crate) async fn send_clicks(
        self: &Rc<Self>,
        at: Point,
        button: Button,
        count: u32,
        progress: &Progress,
    ) -> Result<()> {
        let presses =
            (1..=count).flat_map(|click| [true, false].map(|down| self.button_event(button, down, click)));
        let approach = (self.pointer_position() != at).then(|| self.move_event(at));
        self.dispatch(approach.into_iter().chain(presses).collect(), progress).await
    }

    pub(crate) async fn send_tap(self: &Rc<Self>, at: Point, progress: &Progress) -> Result<()> {
        let touch = |kind, points| ("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
        self.dispatch(
            vec![touch("touchStart", json!([{"x": at.x, "y": at.y}])), touch("touchEnd", json!([]))],
            progress,
        )
        .await
    }

    pub(crate) async fn send_down(self: &Rc<Self>, button: Button, progress: &Progress) -> Result<()> {
        self.session.send("Input.setInterceptDrags", json!({"enabled": true}));
        self.dispatch(vec![self.button_event(button, true, 1)], progress).await
    }

    /// Returns whether that ended an HTML drag.
    pub(crate) async fn send_up(self: &Rc<Self>, button: Button, progress: &Progress) -> Result<bool> {
        let plain = self.button_event(button, false, 1);
        let drop = self.drag_events(&["dragOver", "drop"]);
        let dropped = drop.is_some();
        self.end_drag();
        for event in drop.unwrap_or(vec![plain]) {
            self.dispatch(vec![event], progress).await?;
        }
        Ok(dropped)
    }

    /// Lets go of the left button where it is, without dropping anything.
    pub(crate) fn abandon_drag(&self) {
        if self.devices.borrow().buttons & Button::Left.bit() != 0 {
            let plain = self.button_event(Button::Left, false, 0);
            for (method, event) in self.drag_events(&["dragCancel"]).unwrap_or(vec![plain]) {
                self.session.send(method, event);
            }
            self.end_drag();
        }
    }

    fn end_drag(&self) {
        self.update(|state| state.drag = None);
        self.devices.borrow_mut().drag_entered = false;
        self.session.send("Input.setInterceptDrags", json!({"enabled": false}));
    }
}
