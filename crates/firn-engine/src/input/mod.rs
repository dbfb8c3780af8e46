//! The keyboard and the mouse, as trusted input events.

mod keyboard;
mod keys;
mod mouse;

use std::rc::Rc;

use firn_chromium::Command;
use firn_core::{Progress, Result};
pub use keys::{Chord, Key};
pub use mouse::{Button, Point};

use crate::Tab;

/// What is held down, and where the pointer is.
#[derive(Default)]
pub(crate) struct Devices {
    modifiers: u8,
    buttons: u8,
    position: Point,
    /// Whether the page has been told that the current HTML drag entered it.
    drag_entered: bool,
}

impl Devices {
    pub fn is_at_rest(&self) -> bool {
        self.modifiers == 0 && self.buttons == 0
    }
}

impl Tab {
    /// Sends the events back to back, so that none is left out if the command is cancelled or a dialog opens.
    pub(crate) async fn dispatch(self: &Rc<Self>, events: Vec<Command>, progress: &Progress) -> Result<()> {
        self.browser.last_input.replace(Rc::downgrade(self));
        let sent: Vec<_> =
            events.into_iter().map(|event| self.call(&self.session, event, progress)).collect();
        for acknowledged in sent {
            acknowledged.await?;
        }
        Ok(())
    }
}
