//! Browsers, tabs and everything done to them. It knows nothing about commands, agents or the daemon.
//!
//! All of it runs on one thread, inside a `LocalSet`.

pub mod actions;
pub mod audits;
mod bindings;
pub mod boundary;
pub mod browser;
pub mod conditions;
mod content;
mod coverage;
pub mod debugger;
mod download;
mod element;
mod evaluate;
pub mod expect;
pub mod extensions;
pub mod input;
pub mod journal;
pub mod live;
mod load_options;
mod navigate;
mod passwords;
pub mod pictures;
pub mod position;
mod probe;
mod prompts;
pub mod recording;
pub mod records;
mod refs;
mod remote_files;
mod script;
pub mod snapshot;
mod spare_tabs;
pub mod storage;

mod tab;
mod tab_set;
pub mod unnamed_files;
mod workbench;

pub use bindings::Bindings;
pub use browser::Browser;
pub use content::PageInfo;
pub use download::DownloadReport;
pub use evaluate::Evaluated;
pub use navigate::{Arrival, Destination};
pub use tab::{Dialog, DialogAnswer, Tab};
pub use tab_set::{TabListing, TabSet};
