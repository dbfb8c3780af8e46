//! Private folders, locks, and writes that are whole or absent.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use firn_core::{Code, Error, Result};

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

/// Held until dropped, or until its process dies, so it is never stale.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    /// `None` if another holder has it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = append_private(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    pub fn wait_for(path: &Path) -> io::Result<Self> {
        let file = append_private(path)?;
        file.lock()?;
        Ok(Self(file))
    }
}

fn already_exists(path: &Path) -> Error {
    Error::new(
        Code::FileExists,
        format!("{} exists", path.display()),
        "choose another path, or add --overwrite",
    )
}

/// Fails early if `write` would refuse `path`.
pub fn check_writable(path: &Path, overwrite: bool) -> Result<()> {
    if path.is_dir() {
        return Err(Error::invalid(format!("{} is a folder", path.display()), "name a file in it"));
    }
    if !overwrite && path.symlink_metadata().is_ok() { Err(already_exists(path)) } else { Ok(()) }
}

/// Writes `path` whole or not at all, making its folder if need be.
pub fn write(path: &Path, content: &[u8], overwrite: bool) -> Result<()> {
    write_with(path, overwrite, |file| file.write_all(content))
}

pub fn write_with(
    path: &Path,
    overwrite: bool,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::AlreadyExists if path.exists() => already_exists(path),
        _ => Error::file("write", path, &cause),
    };
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(failed)?;
    let mut staged = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .map_err(failed)?;
    fill(staged.as_file_mut()).map_err(failed)?;
    let persisted = if overwrite { staged.persist(path) } else { staged.persist_noclobber(path) };
    persisted.map(drop).map_err(|failure| failed(failure.error))
}

/// Reserves `name` in `folder` as an empty file, numbering it if it is taken.
pub fn reserve_name(folder: &Path, name: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let (stem, extension) = name.split_at(name.find('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    let mut path = folder.join(name);
    for number in 2.. {
        match File::create_new(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                path = folder.join(format!("{stem}-{number}{extension}"));
            }
            other => return other.map(|_| path),
        }
    }
    unreachable!("the numbers never run out")
}
