//! Facts about this machine and this process.

use std::collections::BTreeMap;

use crate::system::IS_MACOS;

pub(crate) const INTERRUPTS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
/// The program that runs a line of text, with its arguments.
pub const SHELL: &[&str] = &["sh", "-c"];
/// The program that opens a URL in the user's browser, with its arguments.
pub const OPENER: &[&str] = &[if IS_MACOS { "open" } else { "xdg-open" }];

pub fn user_id() -> u32 {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

pub fn is_root() -> bool {
    user_id() == 0
}

pub fn host_name() -> String {
    let mut buffer = [0u8; 256];
    // SAFETY: the length given leaves the last byte zero.
    unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len() - 1) };
    std::ffi::CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a program with this environment could show a window.
pub fn has_display(env: &BTreeMap<String, String>) -> bool {
    cfg!(target_os = "macos")
        || ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| env.get(*name).is_some_and(|value| !value.is_empty()))
}

/// Whether a program with this environment gets a locale that is installed and is UTF-8.
pub fn has_unicode_locale(env: &BTreeMap<String, String>) -> bool {
    let name = ["LC_ALL", "LC_CTYPE", "LANG"]
        .iter()
        .find_map(|name| env.get(*name).filter(|value| !value.is_empty()));
    let name = name
        .filter(|name| name.to_ascii_lowercase().contains("utf"))
        .and_then(|name| std::ffi::CString::new(name.as_str()).ok());
    // SAFETY: the name outlives the call, and the locale is freed at once.
    IS_MACOS
        || name.is_some_and(|name| unsafe {
            let locale = libc::newlocale(libc::LC_CTYPE_MASK, name.as_ptr(), std::ptr::null_mut());
            (!locale.is_null()).then(|| libc::freelocale(locale)).is_some()
        })
}

/// Whether standard input is a terminal that this process may read without being stopped.
pub fn has_own_terminal() -> bool {
    // SAFETY: both calls only read the process's state.
    unsafe { libc::tcgetpgrp(0) == libc::getpgrp() }
}

/// Resolves when this process is asked to end.
pub async fn termination() {
    match tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        Ok(mut signal) => _ = signal.recv().await,
        Err(_) => std::future::pending().await,
    }
}

/// Gives freed memory back to the system, which glibc otherwise keeps after a large page.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: only touches the allocator's own free lists.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// The free bytes in `/dev/shm`; none if it is missing.
pub fn free_shared_memory() -> u64 {
    // SAFETY: the structure is plain numbers, and the path is a valid string. A failed call leaves it zeroed.
    let about = unsafe {
        let mut about: libc::statvfs = std::mem::zeroed();
        libc::statvfs(c"/dev/shm".as_ptr(), &mut about);
        about
    };
    (u128::from(about.f_bavail) * u128::from(about.f_frsize)).try_into().unwrap_or(u64::MAX)
}

/// Whether the file is a set-user-id program of root's.
pub fn runs_as_root(program: &std::path::Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    program.metadata().is_ok_and(|about| about.uid() == 0 && about.mode() & 0o4000 != 0)
}

/// Only Windows gives a scheduled program a window.
pub fn rerun_without_window() -> Option<std::process::ExitStatus> {
    None
}
