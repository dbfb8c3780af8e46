//! Mouse events. While a button is held, an HTML drag that the page starts is carried out by us.

use std::rc::Rc;

use firn_chromium::cdp::input::{DragAction, MouseAction, MouseEvent};
use firn_chromium::{Command, cdp};
use firn_core::{Progress, Result};
use firn_protocol::geometry::{Button, Point};

use super::{dispatch, received};
use crate::page::Tab;

fn bit(button: Button) -> u8 {
    1 << button as u8
}

fn mouse_event(tab: &Tab, action: MouseAction, button: Option<Button>, clicks: u32) -> Command {
    let devices = super::devices(tab).borrow();
    let held = [Button::Left, Button::Right, Button::Middle]
        .into_iter()
        .find(|one| devices.buttons & bit(*one) != 0);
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

pub(crate) fn move_event(tab: &Tab, to: Point) -> Command {
    super::devices(tab).borrow_mut().position = to;
    mouse_event(tab, MouseAction::MouseMoved, None, 0)
}

pub(crate) fn button_event(tab: &Tab, button: Button, down: bool, clicks: u32) -> Command {
    let held = super::devices(tab).borrow().buttons;
    super::devices(tab).borrow_mut().buttons = if down { held | bit(button) } else { held & !bit(button) };
    mouse_event(
        tab,
        if down { MouseAction::MousePressed } else { MouseAction::MouseReleased },
        Some(button),
        clicks,
    )
}

/// The drag events for `kinds`, if an HTML drag is under way.
fn drag_events(tab: &Tab, kinds: &[DragAction]) -> Option<Vec<Command>> {
    let data = received(tab).drag.borrow().clone()?;
    let devices = &mut *super::devices(tab).borrow_mut();
    let enter = (!std::mem::replace(&mut devices.drag_entered, true)).then_some(DragAction::DragEnter);
    let event = |action| cdp::input::drag(action, devices.position.into(), &data, devices.modifiers);
    Some(enter.into_iter().chain(kinds.iter().copied()).map(event).collect())
}

pub(crate) fn pointer_position(tab: &Tab) -> Point {
    super::devices(tab).borrow().position
}

pub(crate) async fn send_move(tab: &Rc<Tab>, to: Point, progress: &Progress) -> Result<()> {
    let plain = move_event(tab, to);
    dispatch(tab, drag_events(tab, &[DragAction::DragOver]).unwrap_or(vec![plain]), progress).await
}

/// Moves in steps, as pages that follow the pointer need.
pub(crate) async fn send_glide(tab: &Rc<Tab>, to: Point, steps: u8, progress: &Progress) -> Result<()> {
    let from = pointer_position(tab);
    for step in 1..=steps {
        let share = f64::from(step) / f64::from(steps);
        send_move(
            tab,
            Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share },
            progress,
        )
        .await?;
    }
    Ok(())
}

pub(crate) async fn send_clicks(
    tab: &Rc<Tab>,
    at: Point,
    button: Button,
    count: u32,
    progress: &Progress,
) -> Result<()> {
    let presses =
        (1..=count).flat_map(|click| [true, false].map(|down| button_event(tab, button, down, click)));
    let approach = (pointer_position(tab) != at).then(|| move_event(tab, at));
    dispatch(tab, approach.into_iter().chain(presses).collect(), progress).await
}

pub(crate) async fn send_tap(tab: &Rc<Tab>, at: Point, progress: &Progress) -> Result<()> {
    dispatch(tab, vec![cdp::input::touch_start(at.into()), cdp::input::touch_end()], progress).await
}

pub(crate) async fn send_down(tab: &Rc<Tab>, button: Button, progress: &Progress) -> Result<()> {
    tab.session.send(cdp::input::intercept_drags(true));
    dispatch(tab, vec![button_event(tab, button, true, 1)], progress).await
}

/// Releases the button. Returns whether that ended an HTML drag.
pub(crate) async fn send_up(tab: &Rc<Tab>, button: Button, progress: &Progress) -> Result<bool> {
    let plain = button_event(tab, button, false, 1);
    let drop = drag_events(tab, &[DragAction::DragOver, DragAction::Drop]);
    let dropped = drop.is_some();
    end_drag(tab);
    for event in drop.unwrap_or(vec![plain]) {
        dispatch(tab, vec![event], progress).await?;
    }
    Ok(dropped)
}

/// Lets go of the left button where it is, without dropping anything.
pub(crate) fn abandon_drag(tab: &Tab) {
    if super::devices(tab).borrow().buttons & bit(Button::Left) != 0 {
        let plain = button_event(tab, Button::Left, false, 0);
        for event in drag_events(tab, &[DragAction::DragCancel]).unwrap_or(vec![plain]) {
            tab.session.send(event);
        }
        end_drag(tab);
    }
}

fn end_drag(tab: &Tab) {
    received(tab).drag.take();
    super::devices(tab).borrow_mut().drag_entered = false;
    tab.session.send(cdp::input::intercept_drags(false));
}
