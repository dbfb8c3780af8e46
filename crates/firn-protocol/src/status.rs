//! What the daemon says of itself, its browsers and its agents.

use std::collections::BTreeMap;

use firn_core::remote::{Backend, Capability};
use serde::{Deserialize, Serialize};

use crate::commands::TabListing;

#[derive(Serialize, Deserialize)]
pub struct DaemonStatus {
    pub daemon: Process,
    pub browsers: Vec<BrowserStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub everyday_chrome: Option<RelayStatus>,
}

#[derive(Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub build: String,
    pub uptime_seconds: u64,
}

#[derive(Serialize, Deserialize)]
pub struct BrowserStatus {
    pub profile: String,
    pub pid: Option<u32>,
    pub version: String,
    pub headful: bool,
    pub backend: Backend,
    pub endpoint: Option<String>,
    pub unsupported: Vec<Capability>,
    pub executable: Option<String>,
    /// How many tabs each agent has.
    pub tabs: BTreeMap<String, usize>,
    /// Whether a run uses it.
    pub run: bool,
    /// The agents whose external writes are stopped.
    pub read_only: Vec<String>,
    pub host_rules: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RelayStatus {
    pub state: RelayState,
    pub trouble: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RelayState {
    Connected,
    Disconnected,
    #[serde(rename = "not paired")]
    NotPaired,
}

firn_core::display_as_serialized!(RelayState);

#[derive(Serialize, Deserialize)]
pub struct AgentListing {
    pub agent: String,
    pub profile: String,
    pub tabs: Vec<TabListing>,
    /// The newest first.
    pub commands: Vec<RecentCommand>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RecentCommand {
    pub at: String,
    /// The command's name and its target or URL, but not the text that it enters.
    pub line: String,
    /// `running`, `ok`, or an error's code.
    pub outcome: String,
}
