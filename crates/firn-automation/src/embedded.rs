//! The files that ship inside the binary.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use firn_core::home::Home;
use firn_core::{Error, Result};
use firn_os::embedded::{self, Files};
use firn_os::files;
use rust_embed::Embed;

use crate::task::META_FILE;

#[derive(Embed)]
#[folder = "../../sdk/python"]
#[include = "{firn,browser_cli,template}/*"]
#[exclude = "*/{__pycache__,artifacts}/*"]
struct Python;

#[derive(Embed)]
#[folder = "../../examples/tasks"]
#[exclude = "*/{__pycache__,artifacts}/*"]
struct Examples;

pub fn template() -> Files {
    embedded::files::<Python>("template/")
}

/// Unpacks the Python SDK atomically, if need be, and returns the folder to put on Python's path.
pub(crate) fn sdk(home: &Home) -> Result<PathBuf> {
    let (mut hasher, mut sdk) = (DefaultHasher::new(), embedded::files::<Python>(""));
    sdk.retain(|path, _| !path.starts_with("template/"));
    sdk.hash(&mut hasher);
    let folder = home.sdks().join(format!("{:016x}", hasher.finish()));
    if !folder.is_dir() {
        let failed = |cause| Error::file("write", &folder, &cause);
        [home.root(), &home.sdks()].into_iter().try_for_each(files::private_dir).map_err(failed)?;
        let staged = tempfile::tempdir_in(home.sdks()).map_err(failed)?;
        sdk.iter().try_for_each(|(name, content)| files::write(&staged.path().join(name), content, false))?;
        // Another process may have been quicker.
        std::fs::rename(staged.path(), &folder)
            .or_else(|cause| if folder.is_dir() { Ok(()) } else { Err(failed(cause)) })?;
    }
    Ok(folder)
}

/// The name and goal of each example task.
pub fn examples() -> Vec<(String, String)> {
    let summary = |(path, content): (&String, &Cow<[u8]>)| {
        let meta: serde_json::Value = serde_json::from_slice(content).ok()?;
        Some((
            path.strip_suffix(META_FILE)?.strip_suffix('/')?.to_owned(),
            meta["task"]["goal"].as_str()?.to_owned(),
        ))
    };
    embedded::files::<Examples>("").iter().filter_map(summary).collect()
}

pub fn example(name: &str) -> Files {
    embedded::files::<Examples>(&format!("{name}/"))
}
