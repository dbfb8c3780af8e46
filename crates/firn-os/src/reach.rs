//! The files that a caller's commands may touch.

use std::path::{Path, PathBuf};

use firn_core::wire::{Caller, Confinement, Store};
use firn_core::{Code, Error, Result};

use crate::files::{is_inside, walk};

fn refused(path: &Path, cause: &str) -> Error {
    let message = firn_core::text::inert_line(&format!("{} {cause}", path.display()));
    Error::new(Code::PathRefused, message, "use a path inside the working folder")
}

/// Relative paths start at the caller's folder.
pub fn file(caller: &Caller, path: &Path) -> Result<PathBuf> {
    let path: PathBuf = caller.folder.join(path).components().collect();
    let Some(Confinement { roots, home }) = &caller.confinement else { return Ok(path) };
    let holds = |folder: &PathBuf| is_inside(folder, &path);
    if [home.downloads(), home.screenshots(), home.artifacts()].iter().any(holds) {
        Ok(path)
    } else if is_inside(home.root(), &path)
        || holds(&home.profiles())
        || matches!(&caller.store, Store::At(folder) if holds(folder))
    {
        Err(refused(&path, "leads into firn's own state"))
    } else if roots.iter().chain([&caller.folder]).any(holds) {
        Ok(path)
    } else {
        let others: String = roots.iter().map(|root| format!(", {}", root.display())).collect();
        Err(refused(&path, "leads, with its links followed, outside the permitted folders")
            .with_hint(format!("use a path in {}{others}", caller.folder.display())))
    }
}

/// For what may be a folder, all of which the browser would read.
pub fn whole(caller: &Caller, path: &Path) -> Result<PathBuf> {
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
pub fn require_file_pages(caller: &Caller) -> Result<()> {
    match caller.confinement {
        Some(_) => Err(Error::new(
            Code::UrlRefused,
            "file: URLs are not opened while files are confined",
            "serve the folder over HTTP",
        )),
        None => Ok(()),
    }
}
