//! Facts about this machine and this process.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};

pub(crate) const INTERRUPTS: [i32; 3] = [SIGINT, SIGTERM, SIGBREAK];
/// The program that runs a line of text, with its arguments.
pub const SHELL: &[&str] = &["cmd.exe", "/d", "/s", "/c"];
/// The program that opens a URL in the user's browser, with its arguments.
pub const OPENER: &[&str] = &["rundll32.exe", "url.dll,FileProtocolHandler"];

/// The last part of the user's security id.
pub fn user_id() -> u32 {
    super::access::user_sid().ok().and_then(|sid| sid.rsplit('-').next()?.parse().ok()).unwrap_or(u32::MAX)
}

/// Always false, since the browser's sandbox works for an administrator too.
pub fn is_root() -> bool {
    false
}

pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

pub fn has_display(_: &BTreeMap<String, String>) -> bool {
    true
}

pub fn has_unicode_locale(_: &BTreeMap<String, String>) -> bool {
    true
}

pub fn has_own_terminal() -> bool {
    std::io::stdin().is_terminal()
}

/// Resolves when this process is asked to end.
pub async fn termination() {
    match tokio::signal::windows::ctrl_close() {
        Ok(mut signal) => _ = signal.recv().await,
        Err(_) => std::future::pending().await,
    }
}

/// Does nothing: the Windows allocator returns freed memory by itself.
pub fn release_free_memory() {}

/// Windows has no `/dev/shm`.
pub fn free_shared_memory() -> u64 {
    0
}

pub fn runs_as_root(_: &std::path::Path) -> bool {
    false
}

/// The Task Scheduler gives a console program a window, and closing that ends it. If this process has such a window to
/// itself, closes it and runs the same command without one.
pub fn rerun_without_window() -> Option<std::process::ExitStatus> {
    use std::os::windows::process::CommandExt;
    use std::process::{Command, Stdio};

    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList, GetConsoleWindow};
    use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

    let mut users = [0; 2];
    // SAFETY: the list has room for the two ids that it is said to have.
    if unsafe { GetConsoleWindow().is_null() || GetConsoleProcessList(users.as_mut_ptr(), 2) != 1 } {
        return None;
    }
    let mut command = Command::new(std::env::current_exe().ok()?);
    command.args(std::env::args_os().skip(1)).creation_flags(CREATE_NO_WINDOW);
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    // SAFETY: takes nothing, and this process prints nothing afterwards.
    unsafe { FreeConsole() };
    child.wait().ok()
}
