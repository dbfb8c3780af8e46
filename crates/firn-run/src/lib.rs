//! Checks: a config is compiled to an immutable plan, whose run is a stream of events that becomes evidence.
//! It reaches a browser only through [`firn_core::wire::Dispatch`].

mod checks;
mod config;
pub mod events;
mod evidence;
pub mod http;
mod logged;
mod plan;
mod runner;
mod services;
mod source;
mod summary;

pub use evidence::Report;
pub use plan::Plan;
pub use runner::{Browsers, run};

pub const CONFIG_FILE: &str = "firn.config.json";
