//! The files that a caller's commands may touch.

use std::path::{Path, PathBuf};

use firn_core::wire::{Caller, Confinement};
use firn_core::{Code, Error, Result};
use firn_os::files::{is_inside, walk};

fn refused(path: &Path, cause: &str) -> Error {
    let message = firn_core::text::inert_line(&format!("{} {cause}", path.display()));
    Error::new(Code::PathRefused, message, "use a path inside the working folder")
}

/// Relative paths start at the caller's folder.
pub(crate) fn file(caller: &Caller, path: &Path) -> Result<PathBuf> {
    let path: PathBuf = caller.folder.join(path).components().collect();
    let Some(Confinement { roots, home }) = &caller.confinement else { return Ok(path) };
    let holds = |folder: &PathBuf| is_inside(folder, &path);
    if [home.downloads(), home.screenshots(), home.artifacts()].iter().any(holds) {
        Ok(path)
    } else if is_inside(home.root(), &path) || holds(&home.profiles()) {
        Err(refused(&path, "leads into firn's own state"))
    } else if roots.iter().chain([&caller.folder]).any(holds) {
        Ok(path)
    } else {
        Err(refused(&path, "leads outside the permitted folders"))
    }
}

/// For what may be a folder, all of which the browser would read.
pub(crate) fn whole(caller: &Caller, path: &Path) -> Result<PathBuf> {
    let path = file(caller, path)?;
    if caller.confinement.is_some() && path.is_dir() {
        for (inner, about) in walk(&path, &|_| true) {
            file(caller, &inner)?;
            if about.is_symlink() && inner.is_dir() && !is_inside(&path, &inner) {
                return Err(refused(&inner, "is a link to another folder"));
            }
        }
    }
    Ok(path)
}

/// A page from a file can show any other file.
pub(crate) fn require_file_pages(caller: &Caller) -> Result<()> {
    match caller.confinement {
        Some(_) => Err(Error::new(
            Code::UrlRefused,
            "file: URLs are not opened while files are confined",
            "serve the folder over HTTP",
        )),
        None => Ok(()),
    }
}
