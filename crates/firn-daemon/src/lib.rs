//! The daemon, which owns every browser and tab of one `FIRN_HOME`, and the client that reaches it.
//!
//! On each connection the daemon first sends a [`Greeting`]. Then each line is a request, answered by one line.

mod browser_cli;
pub mod client;
mod daemon;
mod dispatch;
mod known_secrets;
mod lease;
mod live;
mod log;
mod lost_tabs;
pub mod relay;
pub mod saved_policy;
mod server;
mod steering;
pub mod vault;

use serde::{Deserialize, Serialize};
pub use server::serve;

/// Until this arrives nothing has been sent, so a client may safely start over.
#[derive(Serialize, Deserialize)]
struct Greeting {
    build: String,
    pid: u32,
}

/// Calls about the daemon itself. `STOP` and `STATUS` must keep their form, since any other build may send them.
pub mod control {
    pub const STOP: &str = "stop";
    pub const STATUS: &str = "status";
    /// Gives the profiles whose browsers do not answer.
    pub const FROZEN: &str = "frozen";
    /// Closes the profile's browser, unless another agent is using it. Its argument says for what.
    pub const VACATE: &str = "vacate";
    /// Gives a code by which firn's extension can pair, once.
    pub const PAIR: &str = "chrome-pair";
    pub const UNPAIR: &str = "chrome-unpair";
}
