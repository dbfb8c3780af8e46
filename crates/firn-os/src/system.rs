//! Facts about this machine and this process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::platform::system::INTERRUPTS;
pub use crate::platform::system::{
    SHELL, free_shared_memory, has_display, has_own_terminal, has_unicode_locale, host_name, is_root,
    release_free_memory, rerun_without_window, runs_as_root, termination, user_id,
};

pub const IS_WINDOWS: bool = cfg!(windows);
pub const IS_MACOS: bool = cfg!(target_os = "macos");

pub fn is_in_container() -> bool {
    let signs = ["/.dockerenv", "/run/.containerenv", "/var/run/secrets/kubernetes.io"];
    signs.iter().any(|sign| std::path::Path::new(sign).exists())
}

/// Turns Ctrl-C and termination into a flag, so that the caller can clean up. A second one ends the process.
pub fn catch_interrupts() -> io::Result<Arc<AtomicBool>> {
    // The caller may clear its flag to clean up, and the second signal must still end that.
    let [interrupted, ever] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for signal in INTERRUPTS {
        signal_hook::flag::register_conditional_shutdown(signal, 130, ever.clone())?;
        signal_hook::flag::register(signal, ever.clone())?;
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    Ok(interrupted)
}

/// Makes Ctrl-C end the process at once, with this status.
pub fn exit_on_interrupt(status: i32) {
    _ = signal_hook::flag::register_conditional_shutdown(
        signal_hook::consts::SIGINT,
        status,
        Arc::new(AtomicBool::new(true)),
    );
}

/// Windows ignores the case of a variable's name, and writes `Path`.
pub fn variable_name(name: String) -> String {
    if IS_WINDOWS { name.to_uppercase() } else { name }
}
