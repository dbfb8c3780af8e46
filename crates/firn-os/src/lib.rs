//! Everything that differs between operating systems, and all `unsafe`. It knows nothing about browsers.

#[cfg(not(unix))]
compile_error!("firn runs on Linux and macOS only");

pub mod ask;
pub mod files;
pub mod keeper;
pub mod keychain;
pub mod process;
pub mod reach;
pub mod socket;
pub mod stored;
pub mod system;
pub mod tree;
