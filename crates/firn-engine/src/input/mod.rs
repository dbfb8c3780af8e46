//! The keyboard and the mouse, as trusted input events.

mod keyboard;
mod keys;
mod mouse;

use std::rc::Rc;

use firn_core::{Progress, Result};
use serde_json::Value;

use crate::Tab;
pub use keys::{Chord, Key};
pub use mouse::{Button, Point};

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
    pub(crate) async fn dispatch(
        self: &Rc<Self>,
        events: Vec<(&'static str, Value)>,
        progress: &Progress,
    ) -> Result<()> {
        self.browser.last_input.replace(Rc::downgrade(self));
        let sent: Vec<_> = events
            .into_iter()
            .map(|(method, params)| self.call(&self.session, method, params, progress))
            .collect();
        for acknowledged in sent {
            acknowledged.await?;
        }
        Ok(())
    }
}
