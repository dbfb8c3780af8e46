//! A record of who has tabs, so that the next daemon can tell them that theirs are gone.

use firn_core::home::Home;
use firn_core::{Code, Error, Hint};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OpenTabs {
    version: u32,
    /// Whether the daemon exited because it was idle.
    pub idle: bool,
    pub agents: Vec<AgentAt>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AgentAt {
    pub profile: String,
    pub agent: String,
    pub url: String,
}

impl OpenTabs {
    pub fn new(agents: Vec<AgentAt>) -> Self {
        Self { version: VERSION, idle: false, agents }
    }

    pub fn read(home: &Home) -> Self {
        serde_json::from_slice(&std::fs::read(home.open_tabs()).unwrap_or_default()).unwrap_or_default()
    }

    pub fn write(&self, home: &Home) {
        if self.agents.is_empty() {
            _ = std::fs::remove_file(home.open_tabs());
        } else if let Err(error) =
            firn_os::files::write(&home.open_tabs(), &serde_json::to_vec(self).unwrap_or_default(), true)
        {
            tracing::warn!(%error, "the record of open tabs was not written");
        }
    }

    pub fn loss_for(&self, lost: &AgentAt) -> Error {
        let cause = if self.idle { "the daemon was idle and exited" } else { "the daemon ended" };
        Error::new(
            Code::BrowserLost,
            format!("{cause}, and your tabs are gone; the last was at {}", lost.url),
            Hint::OpenUrl,
        )
    }
}
