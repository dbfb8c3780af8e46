//! The keyboard and the mouse, as trusted input events.

mod keyboard;
mod keys;
mod mac_keys;
mod mouse;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use firn_chromium::cdp::input::DragData;
use firn_chromium::events::{Event, FileChooser};
use firn_chromium::{Command, Session};
use firn_core::{Progress, Result};
use firn_protocol::geometry::Point;
pub(crate) use keyboard::{insert_text, send_chord, send_key, send_keystrokes, send_shortcut};
pub use keys::{Chord, Key};
pub(crate) use mac_keys::spelled_out;
pub(crate) use mouse::{
    abandon_drag, button_event, move_event, pointer_position, send_clicks, send_down, send_glide, send_move,
    send_tap, send_up,
};

use crate::page::{Feature, PageReport, Tab};

/// What is held down, and where the pointer is.
#[derive(Default)]
pub(crate) struct Devices {
    modifiers: u8,
    buttons: u8,
    position: Point,
    /// Whether the page has been told that the current HTML drag entered it.
    drag_entered: bool,
}

pub(crate) fn devices(tab: &Tab) -> &RefCell<Devices> {
    tab.slots.get()
}

pub(crate) fn forget_held_keys(tab: &Tab) {
    devices(tab).borrow_mut().modifiers = 0;
}

/// What the page and the browser have reported of input.
#[derive(Default)]
pub(crate) struct Received {
    /// How many presses have reached their target.
    pub hits: Cell<u64>,
    /// How many key and pointer events the tab's documents have received.
    pub inputs: Cell<u64>,
    /// The HTML drag that is under way.
    drag: RefCell<Option<DragData>>,
    pub chooser: RefCell<Option<FileChooser>>,
}

pub(crate) fn received(tab: &Tab) -> &Received {
    tab.slots.get()
}

pub(crate) fn is_dragging(tab: &Tab) -> bool {
    received(tab).drag.borrow().is_some()
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        let received = received(tab);
        match (PageReport::of(event), &*event) {
            (Some(PageReport::Hit), _) => received.hits.update(|hits| hits + 1),
            (Some(PageReport::Input), _) => received.inputs.update(|inputs| inputs + 1),
            (_, Event::DragIntercepted(drag)) => _ = received.drag.replace(Some(drag.data.clone())),
            (_, Event::FileChooser(chooser)) => _ = received.chooser.replace(Some(chooser.clone())),
            (_, Event::FrameNavigated(navigated)) if navigated.frame.id == tab.target_id => {
                _ = received.chooser.take()
            }
            _ => {}
        }
    }
}

impl Devices {
    pub fn is_at_rest(&self) -> bool {
        self.modifiers == 0 && self.buttons == 0
    }
}

/// Sends the events back to back, so that none is left out if the command is cancelled or a dialog opens.
pub(crate) async fn dispatch(tab: &Rc<Tab>, events: Vec<Command>, progress: &Progress) -> Result<()> {
    tab.browser.last_input.replace(Rc::downgrade(tab));
    let sent: Vec<_> = events.into_iter().map(|event| tab.call(&tab.session, event, progress)).collect();
    for acknowledged in sent {
        acknowledged.await?;
    }
    Ok(())
}
