//! Which origins have storage in a profile. The protocol has no call for that, so the profile's files are read.

use std::fs;
use std::path::Path;

use firn_core::address::Origin;
use firn_core::{Code, Error, Result};
use rusty_leveldb::{DB, LdbIterator, Options};

/// The LevelDB database has one key with this prefix for each origin.
const PREFIX: &[u8] = b"META:";
/// The browser may replace a database file while the files are being copied.
const ATTEMPTS: usize = 3;

fn read_copy(database: &Path) -> std::result::Result<Vec<String>, Box<dyn std::error::Error>> {
    // The browser holds the lock, and opening a database writes to it.
    let copy = tempfile::tempdir_in(database.parent().unwrap_or(database))?;
    for file in fs::read_dir(database)?.flatten().filter(|file| file.file_name() != "LOCK") {
        fs::copy(file.path(), copy.path().join(file.file_name()))?;
    }
    let mut opened = DB::open(copy.path(), Options { create_if_missing: false, ..Options::default() })?;
    let (mut entries, mut origins) = (opened.new_iter()?, Vec::new());
    entries.seek(PREFIX);
    while let Some(key) = entries.current().and_then(|(key, _)| Some(key.strip_prefix(PREFIX)?.to_vec())) {
        let key = String::from_utf8_lossy(&key);
        // Skips partitioned storage of third-party frames, whose keys continue after the origin.
        origins.extend(Origin::of(&key).map(|origin| origin.0).filter(|origin| *origin == key));
        entries.advance();
    }
    Ok(origins)
}

pub(super) fn with_local_storage(profile: &Path) -> Result<Vec<String>> {
    let database = profile.join("Local Storage/leveldb");
    if !database.join("CURRENT").exists() {
        return Ok(Vec::new());
    }
    let outcome =
        (1..ATTEMPTS).fold(read_copy(&database), |outcome, _| outcome.or_else(|_| read_copy(&database)));
    outcome.map_err(|cause| {
        Error::new(
            Code::FileUnusable,
            format!("cannot list the origins in {}: {cause}", database.display()),
            "check the free space, and try again",
        )
    })
}

/// The profile has a folder for each origin's databases, named like `https_shop.example_0.indexeddb.leveldb`.
pub(super) fn with_databases(profile: &Path) -> Vec<String> {
    let origin_of = |name: String| {
        let (scheme, rest) = name.split(".indexeddb").next()?.split_once('_')?;
        let (host, port) = rest.rsplit_once('_')?;
        let port = if port == "0" { String::new() } else { format!(":{port}") };
        Origin::of(&format!("{scheme}://{host}{port}")).map(|origin| origin.0)
    };
    let folders = fs::read_dir(profile.join("IndexedDB")).into_iter().flatten().flatten();
    folders.filter_map(|folder| origin_of(folder.file_name().into_string().ok()?)).collect()
}
