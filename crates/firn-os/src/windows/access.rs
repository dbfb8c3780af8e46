//! Who may use a file or a pipe, by its access list and its lock.

use std::ffi::c_void;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, LocalFree};
use windows_sys::Win32::Security::Authorization::*;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{owned, succeeded, wide};

pub const NOT_IN_NAMES: &str = "/\\<>:\"|?*";
const PROGRAM_ENDINGS: [&str; 4] = ["exe", "com", "cmd", "bat"];

/// Memory that Windows allocated, and that `LocalFree` must free.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it came from LocalAlloc, or is null.
        unsafe { LocalFree(self.0) };
    }
}

/// The current user's SID, such as `S-1-5-21-…`.
pub(super) fn user_sid() -> io::Result<String> {
    let (mut token, mut user, mut size, mut text) = (null_mut(), [0usize; 32], 0, null_mut());
    // SAFETY: `user` is aligned and larger than any TOKEN_USER, and `text` ends with a NUL.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let _token = owned(token)?;
        succeeded(GetTokenInformation(
            token,
            TokenUser,
            user.as_mut_ptr().cast(),
            size_of_val(&user) as u32,
            &mut size,
        ))?;
        succeeded(ConvertSidToStringSidW((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let _text = Local(text.cast());
        Ok(String::from_utf16_lossy(&Vec::from_iter(
            (0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0),
        )))
    }
}

/// A security descriptor that admits this user and nobody else.
pub(super) struct OnlyThisUser(Local);

impl OnlyThisUser {
    pub fn new() -> io::Result<Self> {
        let (text, mut descriptor) = (wide(format!("D:P(A;OICI;FA;;;{})", user_sid()?)), null_mut());
        // SAFETY: the text ends with a NUL.
        succeeded(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Self(Local(descriptor)))
    }

    /// The result points into `self`, and must not outlive it.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0.0,
            bInheritHandle: 0,
        }
    }

    /// Sets the path's DACL. A folder's contents inherit it.
    fn impose_on(&self, path: &Path) -> io::Result<()> {
        let (mut list, mut is_there, mut is_default) = (null_mut(), 0, 0);
        let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        // SAFETY: `list` points into the descriptor, which outlives both calls.
        let status = unsafe {
            succeeded(GetSecurityDescriptorDacl(self.0.0, &mut is_there, &mut list, &mut is_default))?;
            SetNamedSecurityInfoW(
                wide(path).as_ptr(),
                SE_FILE_OBJECT,
                what,
                null_mut(),
                null_mut(),
                list,
                null(),
            )
        };
        if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status as i32)) }
    }
}

/// Whether the path's DACL is protected from inheritance and has exactly one entry.
fn is_private(path: &Path) -> bool {
    let (mut list, mut descriptor, mut control, mut revision) = (null_mut(), null_mut(), 0, 0);
    // SAFETY: `list` points into the descriptor, which is freed only afterwards.
    unsafe {
        let (name, what) = (wide(path), DACL_SECURITY_INFORMATION);
        let status = GetNamedSecurityInfoW(
            name.as_ptr(),
            SE_FILE_OBJECT,
            what,
            null_mut(),
            null_mut(),
            &mut list,
            null_mut(),
            &mut descriptor,
        );
        let _descriptor = Local(descriptor);
        status == 0
            && GetSecurityDescriptorControl(descriptor, &mut control, &mut revision) != 0
            && control & SE_DACL_PROTECTED != 0
            && list.as_ref().is_some_and(|list| list.AceCount == 1)
    }
}

/// Creates a folder that only this user can enter, or makes an existing one so.
pub fn private_dir(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    // Setting the DACL visits every file below, so avoid it where possible.
    if is_private(path) { Ok(()) } else { OnlyThisUser::new()?.impose_on(path) }
}

/// The file inherits its folder's DACL. It is opened for reading too, which locking needs.
pub fn append_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).read(true).open(path)
}

pub fn is_executable(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    PROGRAM_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)) && path.is_file()
}

/// The program that a command of this name would run.
pub fn program_at(path: PathBuf) -> Option<PathBuf> {
    let with_endings = PROGRAM_ENDINGS.map(|ending| path.with_added_extension(ending));
    [path].into_iter().chain(with_endings).find(|path| is_executable(path))
}

/// Does nothing: on Windows the file extension decides what is executable.
pub fn make_executable(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn temporary_file(folder: &Path, is_private: bool) -> io::Result<tempfile::NamedTempFile> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    if is_private {
        OnlyThisUser::new()?.impose_on(file.path())?;
    }
    Ok(file)
}

/// Falls back to a hard link, since a symlink needs a privilege that most users lack.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link).or_else(|_| fs::hard_link(target, link))
}

/// Windows locks block reads and writes of their range, so this locks one byte far beyond the end.
fn lock_with(file: &File, flags: LOCK_FILE_FLAGS) -> io::Result<()> {
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = i32::MAX as u32;
    // SAFETY: the file is open and not overlapped, so the call is done with `place` when it returns.
    succeeded(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) })
}

pub fn try_lock(file: &File, is_shared: bool) -> Result<(), TryLockError> {
    let flags = LOCKFILE_FAIL_IMMEDIATELY | if is_shared { 0 } else { LOCKFILE_EXCLUSIVE_LOCK };
    lock_with(file, flags).map_err(|cause| match cause.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32) {
        true => TryLockError::WouldBlock,
        false => TryLockError::Error(cause),
    })
}

pub fn lock(file: &File) -> io::Result<()> {
    lock_with(file, LOCKFILE_EXCLUSIVE_LOCK)
}

pub fn identity(path: &Path) -> io::Result<(u64, u64)> {
    let file = OpenOptions::new().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the file is open.
    succeeded(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut about) })?;
    Ok((
        about.dwVolumeSerialNumber.into(),
        u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow),
    ))
}

/// The path as the file system spells it. Case and 8.3 short names give one file several spellings.
pub fn as_stored(path: PathBuf) -> PathBuf {
    dunce::canonicalize(&path).unwrap_or(path)
}
