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
