//! Private folders, locks, and atomic writes.

use std::fs::{self, File, Permissions, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub use dunce::canonicalize;
use firn_core::{Code, Error, Result};

use crate::platform::access;
pub use crate::platform::access::{NOT_IN_NAMES, append_private, is_executable, private_dir, program_at};

/// Held until dropped, or until its process dies, so it is never stale.
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

impl Lock {
    /// `None` if another holder has it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = append_private(path)?;
        match access::try_lock(&file, false) {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// Whether anyone holds it. Creates nothing.
    pub fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(access::try_lock(&file, true), Err(TryLockError::WouldBlock)))
    }

    pub fn wait_for(path: &Path) -> io::Result<Self> {
        let file = append_private(path)?;
        access::lock(&file)?;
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

/// A hash of the paths, sizes and modification times of the files below `folder` that `matters` accepts.
pub fn fingerprint(folder: &Path, matters: &dyn Fn(&Path) -> bool) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (path, about) in walk(folder, matters).iter().filter(|(path, _)| matters(path)) {
        (path, about.len(), about.modified().ok()).hash(&mut hasher);
    }
    hasher.finish()
}

/// The whole lines in a file's last `bytes` bytes, and the offset at which they start.
pub fn end_of(path: &Path, bytes: u64) -> (String, u64) {
    let mut end = Vec::new();
    let read = File::open(path).and_then(|mut file| {
        let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
        file.read_to_end(&mut end).map(|_| start)
    });
    let start = read.unwrap_or_default();
    let partial = end.iter().position(|&byte| byte == b'\n').filter(|_| start > 0).map_or(0, |at| at + 1);
    (String::from_utf8_lossy(&end[partial..]).into_owned(), start + partial as u64)
}

/// Writes `path` atomically, making its folder if need be.
pub fn write(path: &Path, content: &[u8], overwrite: bool) -> Result<()> {
    write_with(path, overwrite, |file| file.write_all(content))
}

pub fn write_program(path: &Path, content: &[u8]) -> Result<()> {
    write_with(path, true, |file| access::make_executable(file).and_then(|()| file.write_all(content)))
}

/// Replaces a user's file through any link, with the permissions that it had.
pub fn rewrite(path: &Path, content: &[u8]) -> Result<()> {
    let path = resolved(path, 0);
    let permissions = path.metadata().ok().map(|about| about.permissions());
    if permissions.as_ref().is_some_and(Permissions::readonly) {
        let message = format!("{} was left as it is: it is read-only", path.display());
        return Err(Error::new(Code::FileUnusable, message, "make it writable, and try again"));
    }
    write_with(&path, true, |file| {
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(content)
    })
}

pub fn write_with(
    path: &Path,
    overwrite: bool,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let mut staged = Staged::new(path, overwrite)?;
    fill(staged.file.as_file_mut()).map_err(|cause| Error::file("write", path, &cause))?;
    staged.publish()
}

/// A file that is written bit by bit, and appears at its path only when it is published.
pub struct Staged {
    file: tempfile::NamedTempFile,
    path: PathBuf,
    overwrite: bool,
}

impl Staged {
    pub fn new(path: &Path, overwrite: bool) -> Result<Self> {
        Self::beside(path, overwrite, false)
    }

    /// For what may hold credentials: only this user can read it.
    pub fn private(path: &Path, overwrite: bool) -> Result<Self> {
        Self::beside(path, overwrite, true)
    }

    fn beside(path: &Path, overwrite: bool, is_private: bool) -> Result<Self> {
        check_writable(path, overwrite)?;
        let folder = path.parent().unwrap_or(Path::new("."));
        let file = fs::create_dir_all(folder)
            .and_then(|()| access::temporary_file(folder, is_private))
            .map_err(|cause| Error::file("write", path, &cause))?;
        Ok(Self { file, path: path.to_owned(), overwrite })
    }

    pub fn publish(self) -> Result<()> {
        let Self { file, path, overwrite } = self;
        let persisted = if overwrite { file.persist(&path) } else { file.persist_noclobber(&path) };
        persisted.map(drop).map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => already_exists(&path),
            _ => Error::file("write", &path, &failure.error),
        })
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl io::Seek for Staged {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub fn link(target: &Path, link: &Path) -> Result<()> {
    let made = fs::create_dir_all(link.parent().unwrap_or(link)).and_then(|()| access::link(target, link));
    made.map_err(|cause| Error::file("write", link, &cause))
}

/// Whether two paths lead to one file, through links of either kind, or would once it is written.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (access::identity(one), access::identity(other)) {
        (Ok(one), Ok(other)) => one == other,
        _ => resolved(one, 0) == resolved(other, 0),
    }
}

/// Whether `path` is below `folder` once every link is followed. It need not exist.
pub fn is_inside(folder: &Path, path: &Path) -> bool {
    resolved(path, 0).starts_with(resolved(folder, 0))
}

/// Like `fs::canonicalize`, for a path whose end need not exist.
pub fn resolved(path: &Path, links: usize) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let Some(parent) = path.parent() else { return path.to_owned() };
    let mut parent = resolved(parent, links);
    let Some(name) = path.file_name() else {
        parent.pop();
        return parent;
    };
    match fs::read_link(parent.join(name)) {
        Ok(target) if links < MOST_LINKS => resolved(&parent.join(target), links + 1),
        _ => access::as_stored(parent.join(name)),
    }
}

/// The path with its links followed, or as it is if it does not exist.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The path as a reader in `folder` would write it: relative and with slashes if it is inside, else whole.
pub fn shown_from(folder: &Path, path: &Path) -> String {
    match path.strip_prefix(folder).or(path.strip_prefix(real(folder))) {
        Ok(inner) => inner.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => path.to_string_lossy().into_owned(),
    }
}

/// The whole of a regular file of at most `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unusable =
        |cause: String, hint| Error::new(Code::FileUnusable, format!("{} {cause}", path.display()), hint);
    let about = fs::metadata(path).map_err(|cause| Error::file("read", path, &cause))?;
    if !about.is_file() {
        return Err(unusable("is not a file".into(), "name a regular file"));
    }
    if about.len() > limit {
        return Err(unusable(format!("is larger than {} MB", limit / 1_000_000), "use a smaller file"));
    }
    fs::read(path).map_err(|cause| Error::file("read", path, &cause))
}

/// Everything below a folder that is not itself a folder, in order. Links are not followed.
pub fn walk(folder: &Path, enters: &dyn Fn(&Path) -> bool) -> Vec<(PathBuf, fs::Metadata)> {
    let (mut found, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(about) if about.is_dir() => folders.extend(Some(entry.path()).filter(|path| enters(path))),
                Ok(about) => found.push((entry.path(), about)),
                Err(_) => {}
            }
        }
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    found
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
