//! Browsers, tabs and everything done to them. It knows nothing about commands, agents or the daemon.
//!
//! All of it runs on one thread, inside a `LocalSet`.

pub mod actions;
pub mod browser;
mod content;
mod download;
mod element;
mod evaluate;
pub mod expect;
pub mod input;
mod navigate;
mod probe;
mod refs;
mod screenshot;
mod script;
pub mod snapshot;
mod tab;
mod tab_set;

pub use browser::Browser;
pub use content::PageInfo;
pub use download::DownloadReport;
pub use navigate::{Arrival, Destination};
pub use screenshot::Picture;
pub use tab::{Dialog, DialogAnswer, Tab};
pub use tab_set::{TabListing, TabSet};
