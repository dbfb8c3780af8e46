//! What has been typed into password fields, by anyone. Each value is a known secret for as long as this lives.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use firn_core::secrets::Known;

const MOST_KEPT: usize = 500;

#[derive(Default)]
pub(crate) struct TypedPasswords {
    /// The latest is last.
    kept: RefCell<VecDeque<(String, Known)>>,
    /// Whether the latest may be only the beginning of a password.
    is_growing: Cell<bool>,
}

impl TypedPasswords {
    /// Takes a report of `page/arrival.js`: `growing` or `whole`, and the field's value.
    pub fn take_in(&self, report: &str) {
        let Some((stage, value)) = report.split_once(' ').filter(|(_, value)| !value.is_empty()) else {
            return;
        };
        let kept = &mut *self.kept.borrow_mut();
        if self.is_growing.take() {
            kept.pop_back_if(|(beginning, _)| value.starts_with(beginning.as_str()));
        }
        if kept.iter().all(|(known, _)| known != value) {
            kept.drain(..kept.len().saturating_sub(MOST_KEPT - 1));
            kept.push_back((value.to_owned(), Known::hold(&[value.to_owned()])));
            self.is_growing.set(stage == "growing");
        }
    }
}
