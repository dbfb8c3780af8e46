//! Who may use a file, by its mode and its lock.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use std::os::unix::fs::symlink as link;

pub const NOT_IN_NAMES: &str = "/\\";

/// Creates a folder that only this user can enter, or makes an existing one so.
pub fn private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let mode = fs::metadata(path)?.permissions().mode();
    if mode & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(mode & 0o700))?;
    }
    Ok(())
}

pub fn append_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The program that a command of this name would run.
pub fn program_at(path: PathBuf) -> Option<PathBuf> {
    is_executable(&path).then_some(path)
}

pub fn make_executable(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o755))
}

pub fn temporary_file(folder: &Path, is_private: bool) -> io::Result<tempfile::NamedTempFile> {
    let mode = Permissions::from_mode(if is_private { 0o600 } else { 0o666 });
    tempfile::Builder::new().permissions(mode).tempfile_in(folder)
}

pub fn try_lock(file: &File, is_shared: bool) -> Result<(), TryLockError> {
    if is_shared { file.try_lock_shared() } else { file.try_lock() }
}

pub fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

pub fn identity(path: &Path) -> io::Result<(u64, u64)> {
    fs::metadata(path).map(|about| (about.dev(), about.ino()))
}

/// The path as the file system spells it. macOS ignores case, so two spellings may be one file.
pub fn as_stored(path: PathBuf) -> PathBuf {
    if crate::system::IS_MACOS { path.canonicalize().unwrap_or(path) } else { path }
}
