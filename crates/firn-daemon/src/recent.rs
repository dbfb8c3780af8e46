//! An agent's latest commands, as the console shows them.

const RECENT_COMMANDS: usize = 12;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use firn_core::duration::{iso_time, now_ms};
use firn_core::text::shorten;
use firn_core::{Code, redact};
use firn_protocol::status::RecentCommand;
use serde_json::Value;

#[derive(Default)]
pub struct Recent(RefCell<VecDeque<Rc<RefCell<RecentCommand>>>>);

impl Recent {
    pub fn begin(&self, name: &str, args: &Value) -> RunningCommand {
        let place = ["target", "url"].iter().find_map(|name| args[name].as_str()).unwrap_or_default();
        let line = format!("{name} {}", shorten(&redact::text(place), 200)).trim_end().to_owned();
        let command =
            Rc::new(RefCell::new(RecentCommand { at: iso_time(now_ms()), line, outcome: "running".into() }));
        let recent = &mut *self.0.borrow_mut();
        recent.push_front(command.clone());
        recent.truncate(RECENT_COMMANDS);
        RunningCommand(command, Some(Code::Cancelled))
    }

    /// The newest first.
    pub fn list(&self) -> Vec<RecentCommand> {
        self.0.borrow().iter().map(|command| command.borrow().clone()).collect()
    }
}

/// Records a command's outcome when dropped. The outcome is `cancelled` unless `end` gives another.
pub struct RunningCommand(Rc<RefCell<RecentCommand>>, Option<Code>);

impl Drop for RunningCommand {
    fn drop(&mut self) {
        self.0.borrow_mut().outcome = self.1.map_or("ok".into(), |code| code.to_string());
    }
}

impl RunningCommand {
    pub fn end(mut self, failure: Option<Code>) {
        self.1 = failure;
    }
}
