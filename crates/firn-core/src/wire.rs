//! What passes between a caller and the daemon, and the seam through which callers send it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

/// Who asks, and from where. Every request brings it, so nothing depends on who started the daemon.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Caller {
    pub agent: String,
    pub profile: String,
    pub folder: PathBuf,
    /// The variables that choose and configure a browser.
    pub env: BTreeMap<String, String>,
    pub headful: bool,
    /// The proxy that `--proxy` names, or `off`.
    pub proxy: Option<String>,
    /// The tab to use instead of the agent's current one.
    pub tab: Option<String>,
    /// Skips the comparison of the page before and after an action, which a check never reads.
    pub quiet: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub command: String,
    pub args: Value,
    pub timeout_ms: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub build: String,
    pub caller: Caller,
    pub call: Call,
    /// Asks for `Reply::data` instead of `Reply::text`.
    pub json: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub data: Value,
    /// The tab that the command used.
    pub tab: Option<String>,
    /// What happened since the agent's last command, such as the loss of its tabs.
    pub notices: Vec<String>,
}

/// One agent's line to the engine. Its tabs close when it is dropped.
pub trait Dispatch: Send {
    fn call(&mut self, call: Call) -> Result<Value>;
}
