//! The versioned, private JSON files in which a home keeps its rules, secrets and projects.

use std::io::Write;
use std::path::Path;

use firn_core::home::Home;
use firn_core::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::files::{self, Lock, Staged};

const VERSION: u64 = 1;
const LARGEST: u64 = 8_000_000;

/// A missing file gives the default value. An unreadable file is an error.
pub fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.symlink_metadata().is_err() {
        return Ok(T::default());
    }
    let unusable =
        |cause: String, hint| Error::new(Code::FileUnusable, format!("{} {cause}", path.display()), hint);
    let text = firn_core::text::decode(&files::read_bounded(path, LARGEST)?).unwrap_or_default();
    // The parser's own message may quote a secret.
    let mut json: Value = serde_json::from_str(&text)
        .map_err(|cause| unusable(format!("is not JSON at line {}", cause.line()), "mend or delete it"))?;
    match json.as_object_mut().and_then(|members| members.shift_remove("version")?.as_u64()) {
        Some(VERSION) => serde_json::from_value(json)
            .map_err(|_| unusable("is not as firn writes it".into(), "delete it, and set its content again")),
        Some(_) => Err(unusable("was written by another firn".into(), "upgrade firn")),
        None => Err(unusable("has no version".into(), "delete it, and set its content again")),
    }
}

pub fn write(home: &Home, path: &Path, content: &impl Serialize) -> Result<()> {
    let failed = |cause| Error::file("write", path, &cause);
    [home.root(), path.parent().unwrap_or(home.root())]
        .into_iter()
        .try_for_each(files::private_dir)
        .map_err(failed)?;
    let mut json = json!(content);
    json["version"] = VERSION.into();
    let mut file = Staged::private(path, true)?;
    writeln!(file, "{json:#}").map_err(failed)?;
    file.publish()
}

/// Reads, changes and writes the file under a lock, so that concurrent changes take turns.
pub fn change<T: DeserializeOwned + Serialize + Default, R>(
    home: &Home,
    path: &Path,
    change: impl FnOnce(&mut T) -> Result<R>,
) -> Result<R> {
    let lock = path.with_extension("lock");
    let locking = files::private_dir(home.root()).and_then(|()| Lock::wait_for(&lock));
    let _alone = locking.map_err(|cause| Error::file("lock", &lock, &cause))?;
    let mut content = read(path)?;
    let outcome = change(&mut content)?;
    write(home, path, &content).map(|()| outcome)
}
