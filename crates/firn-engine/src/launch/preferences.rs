//! The settings that firn needs in a profile. It writes them to the profile's files where the browser lets it.

use std::fs;
use std::path::Path;

use firn_core::Result;
use firn_core::system::System;
use firn_os::files;
use serde_json::{Value, json};

const PREFERENCES: &str = "Default/Preferences";
const SECURE_PREFERENCES: &str = "Default/Secure Preferences";
const LOCAL_STATE: &str = "Local State";
const MILLISECONDS_FROM_1601_TO_1970: u64 = 11_644_473_600_000;

/// A setting that the browser resets on Windows and macOS if another program has written it.
#[derive(Clone, Copy)]
pub(crate) enum Protected {
    /// Without it, session cookies are deleted when the last window closes.
    RestoreSession,
    /// Without it, an unpacked extension that reloads itself stays disabled, and its errors are not kept.
    DeveloperMode,
}

impl Protected {
    fn entry(self) -> (&'static str, Value) {
        match self {
            Self::RestoreSession => ("/session/restore_on_startup", 1.into()),
            Self::DeveloperMode => ("/extensions/ui/developer_mode", true.into()),
        }
    }

    /// The browser's own page that may change it, and the script that does so there.
    pub fn setter(self) -> (&'static str, &'static str) {
        match self {
            Self::RestoreSession => {
                ("chrome://settings/", "chrome.settingsPrivate.setPref('session.restore_on_startup', 1)")
            }
            Self::DeveloperMode => (
                "chrome://extensions/",
                "chrome.developerPrivate.updateProfileConfiguration({inDeveloperMode: true})",
            ),
        }
    }

    pub fn is_set_in(self, profile: &Path) -> bool {
        let (pointer, wanted) = self.entry();
        let has_it =
            |file| read(&profile.join(file)).is_some_and(|stored| stored.pointer(pointer) == Some(&wanted));
        has_it(PREFERENCES) || has_it(SECURE_PREFERENCES)
    }
}

/// A missing file is empty. One that cannot be understood is the browser's to deal with.
fn read(path: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(path).unwrap_or(b"{}".into())).ok()
}

/// The file to write, and each value with its place in it.
fn seeds(system: System, now_ms: u64) -> (&'static str, Vec<(&'static str, Value)>) {
    match system {
        System::Linux => {
            (PREFERENCES, [Protected::RestoreSession, Protected::DeveloperMode].map(Protected::entry).into())
        }
        System::MacOs => (PREFERENCES, Vec::new()),
        // Otherwise Chrome tries to log on with an empty password, which counts towards locking the account.
        System::Windows => {
            let checked = ((now_ms + MILLISECONDS_FROM_1601_TO_1970) * 1000).to_string();
            let values = [
                ("/password_manager/os_password_blank", json!(false)),
                ("/password_manager/os_password_last_changed", json!(checked)),
            ];
            (LOCAL_STATE, values.into())
        }
    }
}

pub(super) fn seed(profile: &Path, system: System) -> Result<()> {
    let (file, values) = seeds(system, firn_core::duration::now_ms() as u64);
    let path = profile.join(file);
    let Some(stored) = read(&path) else { return Ok(()) };
    let mut seeded = stored.clone();
    for (pointer, value) in values {
        let place = pointer.split('/').skip(1).try_fold(&mut seeded, |outer, name| {
            (outer.is_object() || outer.is_null()).then(|| &mut outer[name])
        });
        if let Some(place) = place {
            *place = value;
        }
    }
    if seeded == stored { Ok(()) } else { files::write(&path, seeded.to_string().as_bytes(), true) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_s_profile_gets_what_its_browser_accepts_and_keeps_the_rest() {
        let seeded = System::ALL.map(|system| {
            let profile = tempfile::tempdir().unwrap();
            fs::write(profile.path().join(LOCAL_STATE), r#"{"os_crypt": {"encrypted_key": "kept"}}"#)
                .unwrap();
            seed(profile.path(), system).unwrap();
            let state = read(&profile.path().join(LOCAL_STATE)).unwrap();
            assert_eq!(state["os_crypt"]["encrypted_key"], "kept");
            (
                Protected::RestoreSession.is_set_in(profile.path()),
                state["password_manager"]["os_password_blank"] == false,
            )
        });
        assert_eq!(seeded, [(true, false), (false, false), (false, true)]);
        assert_eq!(seeds(System::Windows, 1000).1[1].1, "11644473601000000");
    }
}
