//! What callers ask of firn and what they get back: each command's arguments, result and spec, the daemon's requests,
//! and notices. It does no I/O, and knows nothing about browsers.

#[macro_use]
mod command;
#[macro_use]
pub mod paging;
#[macro_use]
mod strict;
#[macro_use]
pub mod steps;

pub mod changes;
pub mod commands;
pub mod debugging;
pub mod devices;
pub mod emulation;
pub mod geometry;
pub mod history;
pub mod lease;
mod notice;
pub mod operations;
pub mod status;

pub mod requests;
pub mod services;
pub mod snapshot;
pub mod spec;
mod step_parts;
pub mod wire;

pub use command::{Arguments, Command};
pub use notice::Notice;
