//! The drop-in for browser-cli: its command line, and the page actions that it shares with its Python task runtime.

mod action_call;
mod actions;
mod background;
mod command_line;
mod errors;
mod grammar;
mod logs;
mod memory;
mod refs;
mod snapshot;
mod syntax;
mod upkeep;
mod verifying;
mod workflows;

pub use command_line::{Host, Outcome, Settings, execute, invocation};
use firn_core::Result;
use firn_core::caller::Caller;
use firn_daemon::client::Endpoint;
use firn_protocol::wire::Reply;
use serde_json::Value;

/// Carries out a page action. The reply's data is browser-cli's, and an error has its codes in the details.
pub fn perform(endpoint: &Endpoint, caller: &Caller, action: &str, args: Value) -> Result<Reply> {
    action_call::perform(endpoint.connect_or_start(true)?, &endpoint.home, caller, action, args)
}
