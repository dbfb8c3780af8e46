//! Browsers, tabs and everything done to them. It knows nothing about agents, the daemon or the command line.
//!
//! The modules are layers, listed from the bottom up: each may use only those before it, as `tests/layers.rs` checks.
//! The modules after `page` are features. Each keeps its own state, and gets events through the `Feature` trait.
//!
//! All of it runs on one thread, inside a `LocalSet`.

// Files and processes.
pub mod launch;
mod streams;
pub mod unnamed_files;

// A browser, its tabs, and their frames.
pub mod page;

// Reading a page.
mod probe;

pub mod tree;

pub mod locators;

pub mod pdf;

pub mod content;
pub mod evaluate;
pub mod snapshot;

pub mod expect;

// A page's input, output and network.
pub mod asking;
pub mod host_rules;
pub mod input;
pub mod recorder;
pub mod secrets;

pub mod dialogs;
pub mod logs;
mod prompts;

mod foreign_sheets;
pub mod write_guard;

pub mod conditions;
pub mod debugger;
pub mod dev_server;
pub mod element_source;
pub mod passkeys;

pub mod hidden_tab;

mod remote_files;

pub mod downloads;

// Acting.
pub mod actions;

pub mod navigation;

// Jobs that use all of the above.
pub mod capture;
pub mod extensions;
pub mod extraction;
pub mod page_tools;
pub mod pictures;
pub mod storage;

pub mod pick;

pub mod live;

pub mod audits;
pub mod checks;

pub mod start;
