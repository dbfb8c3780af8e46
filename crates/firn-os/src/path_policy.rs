//! The files that a caller's commands may touch.

use std::path::{Path, PathBuf};

use firn_core::caller::{BrowserSource, Caller, Confinement};
use firn_core::{Code, Error, Result};

use crate::files::{is_inside, resolved, walk};

/// System folders that never hold a project, at any depth.
const SYSTEM_TREES: &[&str] = &[
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/proc",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/sbin",
    "/usr/local/bin",
    "/var/log",
    "/Applications",
    "/Library",
    "/System",
];
/// System folders that are not a project themselves, but may have one below them.
const SYSTEM_FOLDERS: &[&str] = &[
    "/dev/shm",
    "/home",
    "/media",
    "/mnt",
    "/opt",
    "/private",
    "/root",
    "/run",
    "/snap",
    "/srv",
    "/tmp",
    "/usr",
    "/usr/local",
    "/usr/share",
    "/var",
    "/var/lib",
    "/var/tmp",
    "/Users",
    "/Volumes",
];
const WINDOWS_TREES: &[&str] = &["SystemRoot", "ProgramFiles", "ProgramFiles(x86)", "ProgramData"];

fn is_hidden(part: std::path::Component) -> bool {
    matches!(part, std::path::Component::Normal(name) if name.as_encoded_bytes().starts_with(b"."))
}

/// Whether a folder holds far more than a project, so that it is a root only if the user names it. Desktop
/// apps start their MCP servers in such folders.
pub fn is_too_wide(folder: &Path) -> bool {
    let folder = resolved(folder, 0);
    let is_about_home = dirs::home_dir().map(|home| resolved(&home, 0)).is_some_and(|home| {
        let holds_settings = folder.components().next_back().is_some_and(|name| {
            is_hidden(name) || ["Library", "AppData"].iter().any(|known| name.as_os_str() == *known)
        });
        home.starts_with(&folder) || (holds_settings && folder.parent() == Some(&home))
    });
    let mut trees = SYSTEM_TREES
        .iter()
        .map(PathBuf::from)
        .chain(WINDOWS_TREES.iter().filter_map(std::env::var_os).map(PathBuf::from));
    is_about_home
        || folder.parent().is_none()
        || SYSTEM_FOLDERS.iter().any(|system| resolved(system.as_ref(), 0) == folder)
        || (!folder.starts_with("/dev/shm") && trees.any(|tree| is_inside(&tree, &folder)))
}

fn refused(path: &Path, cause: &str) -> Error {
    let message = firn_core::text::inert_line(&format!("{} {cause}", path.display()));
    Error::new(Code::PathRefused, message, "use a path inside the working folder")
}

/// The absolute path, and the permitted folders that hold it. The list is empty for an unconfined caller.
fn locate(caller: &Caller, path: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    let path: PathBuf = caller.folder.join(path).components().collect();
    let Some(Confinement { roots, temporary, home }) = &caller.confinement else {
        return Ok((path, Vec::new()));
    };
    let holds = |folder: &PathBuf| is_inside(folder, &path);
    if let Some(own) = [home.downloads(), home.screenshots(), home.artifacts()].into_iter().find(holds) {
        return Ok((path, vec![own]));
    }
    if is_inside(home.root(), &path)
        || holds(&home.profiles())
        || matches!(&caller.source, BrowserSource::At(folder) if holds(folder))
    {
        return Err(refused(&path, "leads into firn's own state"));
    }
    let is_in_home = |temporary: &PathBuf| {
        dirs::home_dir().is_some_and(|user| is_inside(temporary, &user) && holds(&user))
    };
    let working = Some(&caller.folder).filter(|folder| !is_too_wide(folder));
    let permitted: Vec<_> = working
        .into_iter()
        .chain(roots)
        .chain(temporary.iter().filter(|folder| !is_in_home(folder)))
        .cloned()
        .collect();
    if permitted.iter().any(holds) {
        return Ok((path.clone(), permitted.into_iter().filter(holds).collect()));
    }
    let artifacts = home.artifacts();
    let folders = permitted.iter().filter(|folder| **folder != artifacts).chain([&artifacts]);
    let named: Vec<_> = folders.map(|folder| folder.display().to_string()).collect();
    Err(refused(&path, "leads, with its links followed, outside the permitted folders")
        .with_hint(format!("use a path in {}", named.join(", "))))
}

/// Checks a file to read. Relative paths start at the caller's folder.
pub fn file(caller: &Caller, path: &Path) -> Result<PathBuf> {
    locate(caller, path).map(|(path, _)| path)
}

/// Checks a file to write. Hidden paths are refused, since other programs run `.git/hooks` or `.envrc`.
pub fn output(caller: &Caller, path: &Path) -> Result<PathBuf> {
    let (path, roots) = locate(caller, path)?;
    // A write may replace a final symlink or go through it, so check both the link and its target.
    let link = resolved(path.parent().unwrap_or(&path), 0).join(path.file_name().unwrap_or_default());
    let hides = |root: &PathBuf| {
        let root = resolved(root, 0);
        [&link, &resolved(&path, 0)]
            .iter()
            .any(|end| end.strip_prefix(&root).map_or(true, |inner| inner.components().any(is_hidden)))
    };
    if !roots.is_empty() && roots.iter().all(hides) {
        return Err(refused(&path, "is hidden, or in a hidden folder")
            .with_hint("use a path in which no name begins with a dot"));
    }
    Ok(path)
}

/// Checks a file, or a folder and everything in it, since the browser would read all of it.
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

/// Refuses `file:` URLs for a confined caller, since such a page can show any other file.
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
