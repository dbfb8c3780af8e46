//! A profile's folder: who may use it, and with which browser.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use firn_core::home::Home;
use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::discover::{Build, major_version};

const LOCK_FILE: &str = "firn.lock";
const RECORD_FILE: &str = "firn-profile.json";
const RECORD_VERSION: u32 = 1;
/// A browser whose daemon was killed takes a moment to save the profile and exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    version: u32,
    /// The browser that last used the profile.
    executable: PathBuf,
    /// Tells whether that file has been replaced since.
    executable_size: u64,
    /// The browser's own lock, `host-pid`, as it was while firn held the profile.
    browser_lock: String,
}

/// Exclusive use of a profile.
pub struct Profile {
    name: String,
    folder: PathBuf,
    _lock: Lock,
}

impl Profile {
    /// Makes the profile ready for `executable`. May block for a few seconds.
    pub fn open(home: &Home, name: &str, executable: &Path) -> Result<Self> {
        let folder = home.profiles().join(name);
        let unusable = |cause| Error::file("use the profile", &folder, &cause);
        files::private_dir(home.root()).and_then(|()| files::private_dir(&folder)).map_err(unusable)?;
        let Some(lock) = Lock::try_take(&folder.join(LOCK_FILE)).map_err(unusable)? else {
            return Err(Error::new(
                Code::ProfileBusy,
                format!("profile {name} is open in a firn login window"),
                "close that window, or choose another --profile",
            ));
        };
        let profile = Self { name: name.to_owned(), folder, _lock: lock };
        let record = profile.read_record()?;
        profile.reclaim_browser_lock(&record)?;
        profile.require_same_browser(&record, executable)?;
        _ = fs::remove_dir_all(profile.folder.join("Default/Sessions"));
        profile.keep_session_cookies()?;
        Ok(profile)
    }

    /// Without this preference, the browser deletes them when its last window closes.
    fn keep_session_cookies(&self) -> Result<()> {
        const RESTORE_LAST_SESSION: u64 = 1;
        let path = self.folder.join("Default/Preferences");
        let stored = fs::read(&path).unwrap_or(b"{}".into());
        // A file that cannot be understood is the browser's to deal with.
        let Ok(mut preferences @ Value::Object(_)) = serde_json::from_slice(&stored) else { return Ok(()) };
        let session = &mut preferences["session"];
        if session.get("restore_on_startup").and_then(Value::as_u64) == Some(RESTORE_LAST_SESSION)
            || !(session.is_object() || session.is_null())
        {
            return Ok(());
        }
        session["restore_on_startup"] = RESTORE_LAST_SESSION.into();
        files::write(&path, preferences.to_string().as_bytes(), true)
    }

    /// Says in a word or two whether the profile could be opened, without creating it.
    pub fn examine(home: &Home, name: &str, executable: &Path) -> Result<&'static str> {
        let folder = home.profiles().join(name);
        if !folder.is_dir() {
            return Ok("not made yet");
        }
        if matches!(Lock::try_take(&folder.join(LOCK_FILE)), Ok(None)) {
            return Ok("in use by firn");
        }
        Self::open(home, name, executable).map(|_| "ready")
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Notes the browser that now runs on the profile.
    pub fn record_use(&self, executable: &Path) -> Result<()> {
        let (executable, executable_size) = identity(executable);
        let browser_lock = self.browser_lock().unwrap_or_default();
        let record = Record { version: RECORD_VERSION, executable, executable_size, browser_lock };
        files::write(
            &self.folder.join(RECORD_FILE),
            &serde_json::to_vec(&record).map_err(Error::internal)?,
            true,
        )
    }

    fn read_record(&self) -> Result<Record> {
        let stored = fs::read(self.folder.join(RECORD_FILE)).unwrap_or_default();
        let record: Record = serde_json::from_slice(&stored).unwrap_or_default();
        if record.version > RECORD_VERSION {
            let message = format!("profile {} was written by a newer firn", self.name);
            return Err(Error::new(
                Code::ProfileIncompatible,
                message,
                "upgrade firn, or choose another --profile",
            ));
        }
        Ok(record)
    }

    fn browser_lock(&self) -> Option<String> {
        Some(fs::read_link(self.folder.join("SingletonLock")).ok()?.to_string_lossy().into_owned())
    }

    /// Removes the browser's lock only where its holder is provably gone.
    fn reclaim_browser_lock(&self, record: &Record) -> Result<()> {
        let Some(holder) = self.browser_lock() else { return Ok(()) };
        let (host, pid) = holder.rsplit_once('-').unwrap_or((&holder, ""));
        let lock = self.folder.join("SingletonLock");
        // A browser that firn started cannot outlive firn's own lock by long, and we hold that now.
        let was_ours = holder == record.browser_lock;
        if host == firn_os::system::host_name() {
            let running =
                || self.browser_lock().is_some() && pid.parse().is_ok_and(firn_os::process::is_running);
            let deadline = Instant::now() + EXIT_GRACE;
            while was_ours && running() && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(20));
            }
            // After a reboot the id may be another program's. A live browser answers on its socket.
            let socket = fs::canonicalize(self.folder.join("SingletonSocket"));
            if running() && socket.is_ok_and(|socket| firn_os::socket::connect(&socket).is_ok()) {
                let message = format!("profile {} is open in another browser (process {pid})", self.name);
                return Err(Error::new(
                    Code::ProfileBusy,
                    message,
                    "close that browser, or choose another --profile",
                ));
            }
        } else if !was_ours {
            return Err(Error::new(
                Code::ProfileBusy,
                format!(
                    "profile {} is locked by a browser on the host {host}, which may still run",
                    self.name
                ),
                format!("close it there; if it is gone, delete {}", lock.display()),
            ));
        }
        _ = fs::remove_file(lock);
        Ok(())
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
            "set FIRN_BROWSER to the profile's browser, or choose another --profile",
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
