//! The daemon, which owns every browser and tab of one `FIRN_HOME`, and the client that reaches it.
//!
//! On each connection the daemon first sends a [`Greeting`]. Then each line is a request, answered by one line.

mod agent;
mod browser_selection;
pub mod client;
mod daemon;
mod dispatch;
mod history;
mod known_secrets;
mod lease;
mod live;
mod log;
mod login_copy;
mod lost_tabs;
mod recent;
pub mod relay;
pub mod saved_policy;
mod server;

pub mod vault;

use serde::{Deserialize, Serialize};
pub use server::serve;

/// The daemon's first line. A client sends nothing until it arrives, and so may safely retry until then.
#[derive(Serialize, Deserialize)]
struct Greeting {
    build: String,
    pid: u32,
}
