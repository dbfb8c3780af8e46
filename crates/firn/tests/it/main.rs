//! The built binary against a real browser. Every test has its own home, daemon and loopback site.

mod acting;
mod bad_input;
mod batch;
mod daemon;
mod dialogs;
mod documents;
mod faults;
mod gauntlet;
mod install;
mod limits;
mod navigation;
mod oracle;
mod profiles;
mod run;
mod secrets;
mod seeing;
mod support;
mod verifying;
