//! Everything that differs between operating systems, and all `unsafe`. It does not speak a browser's protocol.
//!
//! `unix/` and `windows/` have the same modules with the same functions.

pub mod ask;
pub mod desktop;
pub mod embedded;
pub mod files;
pub mod http;
pub mod json_socket;
pub mod path_policy;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
pub mod ports;
pub mod stored;
pub mod system;
pub mod tls;

pub use platform::{keychain, process, socket, supervisor, tree};
