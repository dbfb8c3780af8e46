//! Where passkeys are kept: in a file of the profile, or for a set of tabs that is apart from the profile, in memory.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use firn_chromium::cdp::web_authn::Credential;
use firn_core::Result;
use firn_os::stored;
use serde::{Deserialize, Serialize};

use crate::page::{Browser, TabSet};

const FILE: &str = "firn-passkeys.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Keyring {
    pub on: bool,
    pub passkeys: Vec<Credential>,
}

impl Keyring {
    pub fn find(&mut self, id: &str) -> Option<&mut Credential> {
        self.passkeys.iter_mut().find(|passkey| passkey.credential_id == id)
    }
}

/// The file of the profile that a run's login was copied from.
#[derive(Default)]
struct Borrowed(RefCell<Option<PathBuf>>);

fn borrowed(tabs: &TabSet) -> &RefCell<Option<PathBuf>> {
    &tabs.shared.get::<Borrowed>().0
}

/// The keyring of a set that is apart from the profile, from its first change on.
fn own_copy(tabs: &TabSet) -> &RefCell<Option<Keyring>> {
    tabs.slots.get()
}

/// The file whose passkeys the set's tabs have.
pub(crate) fn file_for(tabs: &TabSet, browser: &Browser) -> Option<PathBuf> {
    borrowed(tabs).borrow().clone().or_else(|| Some(browser.data_folder()?.with_file_name(FILE)))
}

/// Gives the set, and the checks beside it, the passkeys of another browser's profile.
pub(crate) fn borrow_from(tabs: &TabSet, browser: &Browser, file: &Path) {
    if file_for(tabs, browser).as_deref() != Some(file) {
        borrowed(tabs).replace(Some(file.to_owned()));
    }
}

fn is_apart(tabs: &TabSet, browser: &Browser) -> bool {
    tabs.context_id().is_some() || borrowed(tabs).borrow().is_some() || browser.data_folder().is_none()
}

/// Whether a check has turned passkeys on or off for itself.
#[derive(Default)]
struct Switched(Cell<Option<bool>>);

pub(super) fn switch(tabs: &TabSet, browser: &Browser, is_on: bool) -> Result<()> {
    match tabs.is_of_check() {
        true => Ok(_ = tabs.slots.get::<Switched>().0.replace(Some(is_on))),
        false => change(tabs, browser, |keyring| keyring.on = is_on),
    }
}

pub(super) fn read(tabs: &TabSet, browser: &Browser) -> Result<Keyring> {
    let keyring = as_kept(tabs, browser)?;
    Ok(Keyring { on: tabs.slots.get::<Switched>().0.get().unwrap_or(keyring.on), ..keyring })
}

fn as_kept(tabs: &TabSet, browser: &Browser) -> Result<Keyring> {
    let of_file: Keyring =
        file_for(tabs, browser).map_or(Ok(Keyring::default()), |file| stored::read(&file))?;
    let Some(mut keyring) = own_copy(tabs).borrow().clone() else { return Ok(of_file) };
    for passkey in of_file.passkeys {
        raise_count(&mut keyring, &passkey);
    }
    Ok(keyring)
}

pub(super) fn change(tabs: &TabSet, browser: &Browser, change: impl FnOnce(&mut Keyring)) -> Result<()> {
    let mut keyring = as_kept(tabs, browser)?;
    change(&mut keyring);
    match file_for(tabs, browser).filter(|_| !is_apart(tabs, browser)) {
        Some(file) => stored::write(&browser.home, &file, &keyring),
        None => Ok(_ = own_copy(tabs).replace(Some(keyring))),
    }
}

/// Returns whether the keyring has the passkey.
fn raise_count(keyring: &mut Keyring, used: &Credential) -> bool {
    keyring
        .find(&used.credential_id)
        .map(|kept| kept.sign_count = kept.sign_count.max(used.sign_count))
        .is_some()
}

/// A server refuses a signature whose count has not risen, so a use counts for the profile wherever it was.
pub(super) fn note_use(tabs: &TabSet, browser: &Browser, used: &Credential) -> Result<()> {
    own_copy(tabs).borrow_mut().iter_mut().for_each(|keyring| _ = raise_count(keyring, used));
    let Some(file) = file_for(tabs, browser) else { return Ok(()) };
    let mut keyring = stored::read(&file)?;
    if raise_count(&mut keyring, used) { stored::write(&browser.home, &file, &keyring) } else { Ok(()) }
}
