//! The agents' tabs, and which of them are with a person or wait for one.

use std::io::Write;

use firn_core::{Code, Error, Result, locked};
use firn_protocol::operations::{LiveAgents, TakeOver};
use firn_protocol::status::AgentListing;
use firn_protocol::wire::Ask;
use serde_json::{Value, json};

use crate::Shared;

impl Shared {
    /// Sends the daemon a request about a tab, and returns the reply's data unchanged.
    pub fn on_tab(&self, question: impl Ask) -> Result<Value> {
        let reply = self.host.send(question.operation())?;
        reply
            .map(|reply| reply.data)
            .ok_or_else(|| Error::new(Code::TabNotFound, "that tab has been closed", "choose another"))
    }

    /// Listing them also keeps each takeover from expiring.
    pub fn agents(&self) -> Result<Vec<AgentListing>> {
        let reply = self.host.send(LiveAgents.operation())?;
        reply.map_or(Ok(Vec::new()), |reply| serde_json::from_value(reply.data).map_err(Error::internal))
    }

    pub fn take_over(&self, request: TakeOver) -> Result<Value> {
        let has_it =
            |agent: &AgentListing| request.taken && agent.tabs.iter().any(|tab| tab.page_id == request.tab);
        let owner = self.agents()?.into_iter().find(has_it);
        // The lock is held until the tab is taken, so that no listing finds the agent without one and drops it.
        let mut interrupted = locked(&self.interrupted_agents);
        interrupted.extend(owner.map(|owner| owner.agent));
        self.on_tab(request)
    }

    /// Hands back the tabs that were taken here, and their popups. A request for a person stays open.
    pub fn hand_all_back(&self) {
        let names = std::mem::take(&mut *locked(&self.interrupted_agents));
        let agents = if names.is_empty() { Vec::new() } else { self.agents().unwrap_or_default() };
        let tabs =
            agents.into_iter().filter(|agent| names.contains(&agent.agent)).flat_map(|agent| agent.tabs);
        for tab in tabs.filter(|tab| tab.taken_over && tab.asking.is_none()) {
            _ = self.on_tab(TakeOver { tab: tab.page_id, taken: false });
        }
    }

    /// The tabs that a person has or is asked to, each with its agent.
    pub fn tabs_for_person(&self) -> Value {
        let is_asked = self.host.home().ask_signs().read_dir().is_ok_and(|mut signs| signs.next().is_some());
        let mut interrupted = locked(&self.interrupted_agents);
        let Some(Ok(agents)) = (is_asked || !interrupted.is_empty()).then(|| self.agents()) else {
            return json!([]);
        };
        let has_taken_tab = |agent: &&AgentListing| agent.tabs.iter().any(|tab| tab.taken_over);
        interrupted.retain(|name| agents.iter().filter(has_taken_tab).any(|agent| agent.agent == *name));
        let tabs = agents.iter().flat_map(|agent| agent.tabs.iter().map(move |tab| (&agent.agent, tab)));
        let own = tabs.filter(|(_, tab)| tab.taken_over || tab.picking || tab.asking.is_some());
        own.map(|(agent, tab)| json!({"agent": agent, "tab": tab})).collect()
    }

    /// Tells agents that a page is open, and so that somebody can be asked.
    pub fn announce_presence(&self) {
        let home = self.host.home();
        if [home.root(), &home.channels()].into_iter().try_for_each(firn_os::files::private_dir).is_ok() {
            // It is not emptied first, since it may be read at any moment.
            let sign =
                std::fs::File::options().write(true).create(true).truncate(false).open(home.console_sign());
            _ = sign.and_then(|mut sign| sign.write_all(format!("{:<10}", std::process::id()).as_bytes()));
        }
    }
}
