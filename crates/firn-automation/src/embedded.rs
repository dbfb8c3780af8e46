//! The files that ship inside the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use firn_core::home::Home;
use firn_core::{Error, Result};
use firn_os::files;

use crate::task::META_FILE;

/// Each file's path and content.
type Files = &'static [(&'static str, &'static [u8])];

const SDK: Files = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
const EXAMPLES: Files = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
pub const TEMPLATE: Files = include!(concat!(env!("OUT_DIR"), "/template.rs"));

/// The folder to put on Python's path. It appears whole or not at all.
pub(crate) fn sdk(home: &Home) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    SDK.hash(&mut hasher);
    let folder = home.sdks().join(format!("{:016x}", hasher.finish()));
    if !folder.is_dir() {
        let failed = |cause| Error::file("write", &folder, &cause);
        [home.root(), &home.sdks()].into_iter().try_for_each(files::private_dir).map_err(failed)?;
        let staged = tempfile::tempdir_in(home.sdks()).map_err(failed)?;
        SDK.iter().try_for_each(|(name, content)| files::write(&staged.path().join(name), content, false))?;
        // Another process may have been quicker.
        std::fs::rename(staged.path(), &folder)
            .or_else(|cause| if folder.is_dir() { Ok(()) } else { Err(failed(cause)) })?;
    }
    Ok(folder)
}

/// Each one's name and goal.
pub fn examples() -> Vec<(&'static str, String)> {
    let summary = |(path, content): &(&'static str, &[u8])| {
        let meta: serde_json::Value = serde_json::from_slice(content).ok()?;
        Some((path.strip_suffix(META_FILE)?.strip_suffix('/')?, meta["task"]["goal"].as_str()?.to_owned()))
    };
    EXAMPLES.iter().filter_map(summary).collect()
}

pub fn example(name: &str) -> Vec<(&'static str, &'static [u8])> {
    EXAMPLES
        .iter()
        .filter_map(|(path, content)| Some((path.strip_prefix(name)?.strip_prefix('/')?, *content)))
        .collect()
}
