//! Keeps secrets out of what the daemon says, for as long as it runs: a page may show one at any later time.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::SystemTime;

use firn_core::Result;
use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::secrets::{SecretGuard, are_any_known, scrub_error, scrub_in_place, scrub_json};
use firn_protocol::Notice;
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

use crate::vault::Vault;

#[derive(Default)]
pub(crate) struct KnownSecrets {
    held: RefCell<HashMap<String, SecretGuard>>,
    vault_changed: Cell<Option<SystemTime>>,
}

impl KnownSecrets {
    /// Adds the caller's secrets and the stored ones to the redaction list. Fails if the stored ones cannot be read,
    /// since a reply might then show one.
    pub fn learn(&self, home: &Home, caller: &Caller) -> Result<()> {
        let changed = home.secrets().metadata().and_then(|file| file.modified()).ok();
        let stored =
            if self.vault_changed.get() == changed { Vec::new() } else { Vault::values_at_hand(home)? };
        self.vault_changed.set(changed);
        for value in caller.secrets.values().map(|secret| secret.value.clone()).chain(stored) {
            self.held
                .borrow_mut()
                .entry(value)
                .or_insert_with_key(|value| SecretGuard::hold(std::slice::from_ref(value)));
        }
        Ok(())
    }
}

/// A secret may equal a word of the notice's own format, such as `confirm`. Such a notice keeps only its text.
fn scrubbed_notice(notice: &Notice) -> Notice {
    let mut json = json!(notice);
    scrub_json(&mut json);
    serde_json::from_value(json).unwrap_or_else(|_| {
        let mut text = notice.to_string();
        scrub_in_place(&mut text);
        Notice::Note { text }
    })
}

/// Redacts known secrets in an error or a reply. `scrub_data` redacts the reply's `data`.
pub(crate) fn scrubbed(outcome: Result<Reply>, scrub_data: impl FnOnce(&mut Value)) -> Result<Reply> {
    if !are_any_known() {
        return outcome;
    }
    let mut reply = outcome.map_err(scrub_error)?;
    scrub_in_place(&mut reply.text);
    reply.notices = reply.notices.iter().map(scrubbed_notice).collect();
    if !reply.data.is_null() {
        scrub_data(&mut reply.data);
    }
    Ok(reply)
}
