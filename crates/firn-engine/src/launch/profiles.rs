//! The profiles in a home folder. Each runtime has its own copy of a name, since one could corrupt another's.

use std::fs;
use std::path::{Path, PathBuf};

use firn_core::caller::{BrowserSource, Caller};
use firn_core::home::Home;
use firn_core::runtime::Runtime;
use firn_core::{Error, Hint, Result};
use firn_os::files::{self, Lock};
use serde::Serialize;

use super::discover;
use super::discover::runtime_of;
use super::profile::{BrowserLock, LOCK_FILE, Profile, RECORD_FILE, Record, folder_of, same_executable};

/// A profile as it is listed. Its path is left out, since that leads to the logins.
#[derive(Serialize)]
pub struct Listing {
    pub name: String,
    /// `None` if no browser has used it.
    pub runtime: Option<Runtime>,
    pub lock: LockState,
    pub browser_version: Option<String>,
    pub last_used: Option<String>,
    #[serde(skip)]
    pub source: BrowserSource,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LockState {
    Free,
    InUse,
    /// Locked by a browser that has gone. The next use reclaims the profile.
    Stale,
    OtherBrowser,
    OtherHost,
}

firn_core::display_as_serialized!(LockState);

/// The browser source that holds the caller's profile for this executable. `Main` belongs to the default browser.
pub fn source_for(home: &Home, caller: &Caller, executable: &Path, runtime: Runtime) -> BrowserSource {
    if home.profiles().join(BrowserSource::Of(runtime).key(&caller.profile)).is_dir() {
        return BrowserSource::Of(runtime);
    }
    let last = Record::read(&home.profiles().join(&caller.profile)).executable;
    let owner =
        Some(last).filter(|last| files::is_executable(last)).or_else(|| discover::find(caller, home).ok());
    match owner.map_or(runtime != Runtime::HeadlessShell, |owner| {
        same_executable(&owner, executable) || runtime_of(&owner) == runtime
    }) {
        true => BrowserSource::Main,
        false => BrowserSource::Of(runtime),
    }
}

/// Checks that a user's folder can be a profile. Everyday profiles are refused: each launch deletes the saved tabs.
pub fn foreign(folder: &Path) -> Result<PathBuf> {
    const DAILY: &[&str] = &[
        ".config/google-chrome",
        ".config/chromium",
        ".config/microsoft-edge",
        "Google/Chrome",
        "Chrome/User Data",
        "Chromium/User Data",
        "Edge/User Data",
        "Application Support/Chromium",
        "Application Support/Microsoft Edge",
    ];
    let real = files::canonicalize(folder).unwrap_or(folder.to_owned());
    let is_empty = fs::read_dir(&real).map_or(!real.exists(), |mut entries| entries.next().is_none());
    let cause = match DAILY.iter().any(|daily| real.ends_with(daily)) {
        true => "is a browser's everyday profile",
        false if is_empty || [LOCK_FILE, "Local State"].iter().any(|name| real.join(name).exists()) => {
            return Ok(real);
        }
        false => "holds other files than a browser's",
    };
    Err(Error::invalid(format!("{} {cause}", folder.display()), Hint::GiveEmptyFolder))
}

pub fn list(home: &Home) -> Vec<Listing> {
    let mut known = std::collections::HashMap::new();
    let mut describe = |folder: &Path| {
        let key = folder.file_name()?.to_str().filter(|key| !key.starts_with('.') && folder.is_dir())?;
        let record = Record::read(folder);
        let (name, source, runtime) = match key.split_once('@') {
            Some((name, runtime)) => {
                let runtime = Runtime::ALL.into_iter().find(|known| known.to_string() == runtime)?;
                (name, BrowserSource::Of(runtime), Some(runtime))
            }
            None => {
                let last = Some(&record.executable).filter(|last| last.file_name().is_some());
                (
                    key,
                    BrowserSource::Main,
                    last.map(|last| *known.entry(last.clone()).or_insert_with(|| runtime_of(last))),
                )
            }
        };
        let lock =
            match (!Lock::is_held(&folder.join(LOCK_FILE))).then(|| BrowserLock::judge(folder, &record)) {
                None => LockState::InUse,
                Some(BrowserLock::Absent) => LockState::Free,
                Some(BrowserLock::Stale) => LockState::Stale,
                Some(BrowserLock::Live { .. }) => LockState::OtherBrowser,
                Some(BrowserLock::Foreign { .. }) => LockState::OtherHost,
            };
        let used = fs::metadata(folder.join(RECORD_FILE)).and_then(|file| file.modified()).ok();
        Some(Listing {
            name: name.to_owned(),
            runtime,
            lock,
            browser_version: fs::read_to_string(folder.join("Last Version"))
                .ok()
                .map(|text| text.trim().to_owned()),
            last_used: used
                .and_then(|time| jiff::Timestamp::try_from(time).ok())
                .map(|time| format!("{time:.0}")),
            source,
        })
    };
    let mut all: Vec<_> = fs::read_dir(home.profiles())
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| describe(&entry.path()))
        .collect();
    all.sort_by_key(|profile| profile.source.key(&profile.name));
    all
}

pub fn bytes_of(home: &Home, caller: &Caller) -> u64 {
    files::walk(&folder_of(home, caller), &|_| true).iter().map(|(_, about)| about.len()).sum()
}

/// Moves the profile aside before deleting it, so that an interrupted reset leaves no half-deleted profile in use.
pub fn erase(home: &Home, caller: &Caller) -> Result<()> {
    let profile = Profile::lock(home, caller)?;
    let aside = tempfile::Builder::new().prefix(".reset-").tempdir_in(home.profiles());
    let folder = profile.folder().to_owned();
    // Windows cannot move a folder with an open file. So drop the lock there: that rule protects it just as well.
    let _held = Some(profile).filter(|_| !firn_os::system::IS_WINDOWS);
    let erased =
        aside.and_then(|aside| fs::rename(folder, aside.path().join("profile")).and_then(|()| aside.close()));
    erased.map_err(|cause| Error::file("delete the profile", caller.profile.as_ref(), &cause))
}
