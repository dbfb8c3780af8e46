//! Mouse events. While a button is held, an HTML drag that the page starts is carried out by us.

use std::fmt;
use std::rc::Rc;

use firn_chromium::cdp::input::{DragAction, MouseAction, MouseEvent};
use firn_chromium::{Command, cdp};
use firn_core::{Progress, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

firn_core::display_as_serialized!(Button);

impl Button {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl Tab {
    fn mouse_event(&self, action: MouseAction, button: Option<Button>, clicks: u32) -> Command {
        let devices = self.devices.borrow();
        let held = [Button::Left, Button::Right, Button::Middle]
            .into_iter()
            .find(|one| devices.buttons & one.bit() != 0);
        cdp::input::mouse(MouseEvent {
            r#type: action,
            x: devices.position.x,
            y: devices.position.y,
            click_count: clicks,
            button: button.or(held).map_or("none".into(), |button| button.to_string()),
            buttons: devices.buttons,
            modifiers: devices.modifiers,
            force: if held.is_some() { 0.5 } else { 0.0 },
        })
    }

    pub(crate) fn move_event(&self, to: Point) -> Command {
        self.devices.borrow_mut().position = to;
        self.mouse_event(MouseAction::MouseMoved, None, 0)
    }

    pub(crate) fn button_event(&self, button: Button, down: bool, clicks: u32) -> Command {
        let held = self.devices.borrow().buttons;
        self.devices.borrow_mut().buttons = if down { held | button.bit() } else { held & !button.bit() };
        self.mouse_event(
            if down { MouseAction::MousePressed } else { MouseAction::MouseReleased },
            Some(button),
            clicks,
        )
    }

    /// The drag events for `kind`, if an HTML drag is under way.
    fn drag_events(&self, kinds: &[DragAction]) -> Option<Vec<Command>> {
        let data = self.state().drag.clone()?;
        let devices = &mut *self.devices.borrow_mut();
        let enter = (!std::mem::replace(&mut devices.drag_entered, true)).then_some(DragAction::DragEnter);
        let event = |action| cdp::input::drag(action, devices.position.into(), &data, devices.modifiers);
        Some(enter.into_iter().chain(kinds.iter().copied()).map(event).collect())
    }

    pub(crate) fn pointer_position(&self) -> Point {
        self.devices.borrow().position
    }

    pub(crate) async fn send_move(self: &Rc<Self>, to: Point, progress: &Progress) -> Result<()> {
        let plain = self.move_event(to);
        self.dispatch(self.drag_events(&[DragAction::DragOver]).unwrap_or(vec![plain]), progress).await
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
        self.dispatch(vec![cdp::input::touch_start(at.into()), cdp::input::touch_end()], progress).await
    }

    pub(crate) async fn send_down(self: &Rc<Self>, button: Button, progress: &Progress) -> Result<()> {
        self.session.send(cdp::input::intercept_drags(true));
        self.dispatch(vec![self.button_event(button, true, 1)], progress).await
    }

    /// Returns whether that ended an HTML drag.
    pub(crate) async fn send_up(self: &Rc<Self>, button: Button, progress: &Progress) -> Result<bool> {
        let plain = self.button_event(button, false, 1);
        let drop = self.drag_events(&[DragAction::DragOver, DragAction::Drop]);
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
            for event in self.drag_events(&[DragAction::DragCancel]).unwrap_or(vec![plain]) {
                self.session.send(event);
            }
            self.end_drag();
        }
    }

    fn end_drag(&self) {
        self.update(|state| state.drag = None);
        self.devices.borrow_mut().drag_entered = false;
        self.session.send(cdp::input::intercept_drags(false));
    }
}
