//! A profile's folder: who may use it, and with which browser.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use firn_core::caller::{BrowserSource, Caller};
use firn_core::home::Home;
use firn_core::runtime::major_version;
use firn_core::system::System;
use firn_core::{Code, Error, Hint, Result};
use firn_os::files::{self, Lock};
use serde::{Deserialize, Serialize};

use super::discover::Build;
use super::preferences::{self, Protected};

pub(crate) const LOCK_FILE: &str = "firn.lock";
pub const RECORD_FILE: &str = "firn-profile.json";
const RECORD_VERSION: u32 = 1;
/// A browser whose daemon was killed takes a moment to save the profile and exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record {
    version: u32,
    /// The browser that last used the profile.
    pub executable: PathBuf,
    /// Shows whether the executable has been replaced since.
    executable_size: u64,
    /// The browser's own lock, `host-pid`, as it was while firn held the profile.
    browser_lock: String,
}

impl Record {
    pub fn read(folder: &Path) -> Self {
        serde_json::from_slice(&fs::read(folder.join(RECORD_FILE)).unwrap_or_default()).unwrap_or_default()
    }
}

/// What the browser's own lock on a profile proves.
pub(crate) enum BrowserLock {
    Absent,
    Stale,
    Live {
        pid: String,
    },
    /// Nothing can be proven of a process on another host.
    Foreign {
        host: String,
    },
}

impl BrowserLock {
    /// Examines the browser's own lock. Only for a profile whose firn lock nobody else holds.
    pub fn judge(folder: &Path, record: &Record) -> Self {
        let Some(holder) = browser_lock(folder) else { return Self::Absent };
        let (host, pid) = holder.rsplit_once('-').unwrap_or((&holder, ""));
        // A browser that firn started cannot outlive firn's own lock by long.
        let was_ours = holder == record.browser_lock;
        if host != firn_os::system::host_name() {
            return if was_ours { Self::Stale } else { Self::Foreign { host: host.to_owned() } };
        }
        let running =
            || browser_lock(folder).is_some() && pid.parse().is_ok_and(firn_os::process::is_running);
        let deadline = Instant::now() + EXIT_GRACE;
        while was_ours && running() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        // After a reboot the pid may be another program's. A live browser answers on its socket.
        let socket = fs::canonicalize(folder.join("SingletonSocket"));
        if running() && socket.is_ok_and(|socket| firn_os::socket::connect(&socket).is_ok()) {
            Self::Live { pid: pid.to_owned() }
        } else {
            Self::Stale
        }
    }
}

fn browser_lock(folder: &Path) -> Option<String> {
    Some(fs::read_link(folder.join("SingletonLock")).ok()?.to_string_lossy().into_owned())
}

pub fn folder_of(home: &Home, caller: &Caller) -> PathBuf {
    match &caller.source {
        BrowserSource::At(folder) => folder.clone(),
        BrowserSource::ThrowAway { .. } => home.scratch().join(caller.profile_key()),
        _ => home.profiles().join(caller.profile_key()),
    }
}

/// Whether the profile keeps session cookies when its last window closes. A driven launch sees to that.
pub fn keeps_session(folder: &Path) -> bool {
    Protected::RestoreSession.is_set_in(folder)
}

/// Exclusive use of a profile.
pub struct Profile {
    name: String,
    folder: PathBuf,
    is_throw_away: bool,
    _lock: Lock,
}

impl Drop for Profile {
    fn drop(&mut self) {
        if self.is_throw_away {
            _ = fs::remove_dir_all(&self.folder);
        }
    }
}

impl Profile {
    /// Makes the profile ready for `executable`. May block for a few seconds.
    pub fn open(home: &Home, caller: &Caller, executable: &Path) -> Result<Self> {
        let profile = Self::lock(home, caller)?;
        let record = Record::read(&profile.folder);
        if record.version > RECORD_VERSION {
            let message = format!("profile {} was written by a newer firn", profile.name);
            return Err(Error::new(Code::ProfileIncompatible, message, Hint::UpgradeForProfile));
        }
        profile.require_same_browser(&record, executable)?;
        _ = fs::remove_dir_all(profile.folder.join("Default/Sessions"));
        preferences::seed(&profile.folder, System::OWN)?;
        Ok(profile)
    }

    pub fn lock(home: &Home, caller: &Caller) -> Result<Self> {
        let (folder, name) = (folder_of(home, caller), &caller.profile);
        let unusable = |cause| Error::file("use the profile", &folder, &cause);
        files::private_dir(home.root()).and_then(|()| files::private_dir(&folder)).map_err(unusable)?;
        let Some(lock) = Lock::try_take(&folder.join(LOCK_FILE)).map_err(unusable)? else {
            return Err(Error::new(
                Code::ProfileBusy,
                format!("profile {name} is open in a firn login window"),
                Hint::CloseLoginWindow,
            ));
        };
        let is_throw_away = matches!(caller.source, BrowserSource::ThrowAway { .. });
        let profile = Self { name: name.to_owned(), folder, is_throw_away, _lock: lock };
        profile.reclaim_browser_lock()?;
        Ok(profile)
    }

    /// Says in a word or two whether the profile could be opened, without creating it.
    pub fn examine(home: &Home, caller: &Caller, executable: &Path) -> Result<&'static str> {
        let folder = folder_of(home, caller);
        if !folder.is_dir() {
            return Ok("not made yet");
        }
        if Lock::is_held(&folder.join(LOCK_FILE)) {
            return Ok("in use by firn");
        }
        Self::open(home, caller, executable).map(|_| "ready")
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Notes the browser that now runs on the profile.
    pub fn record_use(&self, executable: &Path) -> Result<()> {
        let (executable, executable_size) = identity(executable);
        let browser_lock = browser_lock(&self.folder).unwrap_or_default();
        let record = Record { version: RECORD_VERSION, executable, executable_size, browser_lock };
        files::write(
            &self.folder.join(RECORD_FILE),
            &serde_json::to_vec(&record).map_err(Error::internal)?,
            true,
        )
    }

    /// Removes the browser's lock only where its holder is provably gone.
    fn reclaim_browser_lock(&self) -> Result<()> {
        let (name, lock) = (&self.name, self.folder.join("SingletonLock"));
        match BrowserLock::judge(&self.folder, &Record::read(&self.folder)) {
            BrowserLock::Live { pid } => Err(Error::new(
                Code::ProfileBusy,
                format!("profile {name} is open in another browser (process {pid})"),
                Hint::CloseThatBrowser,
            )),
            BrowserLock::Foreign { host } => Err(Error::new(
                Code::ProfileBusy,
                format!("profile {name} is locked by a browser on the host {host}, which may still run"),
                format!("close it there; if it is gone, delete {}", lock.display()),
            )),
            BrowserLock::Stale | BrowserLock::Absent => {
                _ = fs::remove_file(lock);
                Ok(())
            }
        }
    }

    /// Another brand, or an older version, would drop the cookies that it cannot read.
    fn require_same_browser(&self, record: &Record, executable: &Path) -> Result<()> {
        let Ok(last_version) = fs::read_to_string(self.folder.join("Last Version")) else { return Ok(()) };
        if identity(executable) == (record.executable.clone(), record.executable_size) {
            return Ok(());
        }
        let build = Build::of(executable)?;
        let last_brand = Build::of(&record.executable).map_or(build.brand.clone(), |last| last.brand);
        if last_brand == build.brand && major_version(&last_version) <= major_version(&build.version) {
            return Ok(());
        }
        Err(Error::new(
            Code::ProfileIncompatible,
            format!(
                "profile {} belongs to {last_brand} {}, and {} {} could lose its logins",
                self.name,
                last_version.trim(),
                build.brand,
                build.version
            ),
            Hint::UseProfilesBrowser,
        ))
    }
}

/// Whether two paths lead to the same browser.
pub fn same_executable(one: &Path, other: &Path) -> bool {
    one == other || identity(one) == identity(other)
}

fn identity(executable: &Path) -> (PathBuf, u64) {
    let size = fs::metadata(executable).map_or(0, |file| file.len());
    (fs::canonicalize(executable).unwrap_or_else(|_| executable.to_owned()), size)
}
