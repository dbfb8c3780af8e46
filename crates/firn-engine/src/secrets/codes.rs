//! The one-time codes that firn makes from TOTP keys. Each is a known secret from then on.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use firn_core::duration::now_ms;
use firn_core::secrets::{SecretGuard, Totp, code_spellings};
use firn_core::{Progress, Result};
use firn_protocol::Notice;

use super::secret_in;
use crate::page::Tab;

const MOST_KEPT: usize = 20;
/// A code with fewer seconds left could expire before its form is sent.
const LEAST_LIFE: u64 = 4;

/// The latest is last.
#[derive(Default)]
struct MadeCodes(RefCell<VecDeque<(String, SecretGuard)>>);

/// The key's current code, after a short wait for the next one if it is about to expire.
pub(crate) async fn current_code(tab: &Tab, key: &Totp, progress: &Progress) -> String {
    let now = || (now_ms() / 1000.0) as u64;
    let left = key.seconds_left_at(now());
    if left < LEAST_LIFE {
        tokio::time::sleep(Duration::from_secs(left)).await;
        progress.renew();
    }
    let code = key.code_at(now());
    let made = &mut *tab.browser.slots.get::<MadeCodes>().0.borrow_mut();
    if made.iter().any(|(known, _)| *known == code) {
        tab.notify(Notice::CodeReused { seconds_left: key.seconds_left_at(now()) });
    } else {
        made.drain(..made.len().saturating_sub(MOST_KEPT - 1));
        made.push_back((code.clone(), SecretGuard::hold(&code_spellings(&code))));
    }
    code
}

/// The text itself, unless it ends in one of a run's TOTP keys, whose current code then takes the key's place.
pub(crate) async fn with_code(tab: &Tab, text: &str, progress: &Progress) -> Result<String> {
    let Some((name, secret)) = secret_in(tab, text) else { return Ok(text.to_owned()) };
    let Some(key) = Totp::of(&secret.value) else { return Ok(text.to_owned()) };
    let code = current_code(tab, &key.map_err(|error| error.within(name))?, progress).await;
    Ok(text.replace(&secret.value, &code))
}
