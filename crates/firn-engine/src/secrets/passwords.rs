//! What has been typed into password fields, by anyone. Each value is a known secret for as long as this lives.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use firn_chromium::Session;
use firn_chromium::events::Event;
use firn_core::secrets::SecretGuard;

use crate::page::{Feature, PageReport, Tab};

const MOST_KEPT: usize = 500;

#[derive(Default)]
struct TypedPasswords {
    /// The latest is last.
    kept: RefCell<VecDeque<(String, SecretGuard)>>,
    /// Whether the latest may be only the beginning of a password.
    is_growing: Cell<bool>,
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        if let Some(PageReport::Password { is_whole, value }) = PageReport::of(event)
            && let Some(owner) = tab.owner().filter(|_| !value.is_empty())
        {
            owner.shared.get::<TypedPasswords>().copy_in(value, is_whole);
        }
    }
}

impl TypedPasswords {
    fn copy_in(&self, value: &str, is_whole: bool) {
        let kept = &mut *self.kept.borrow_mut();
        if self.is_growing.take() {
            kept.pop_back_if(|(beginning, _)| value.starts_with(beginning.as_str()));
        }
        if kept.iter().all(|(known, _)| known != value) {
            kept.drain(..kept.len().saturating_sub(MOST_KEPT - 1));
            kept.push_back((value.to_owned(), SecretGuard::hold(&[value.to_owned()])));
            self.is_growing.set(!is_whole);
        }
    }
}
