//! The console's requests, which see every agent's tabs.

use std::rc::Rc;
use std::time::Duration;

use firn_core::{Code, Error, Progress, Result};
use firn_engine::asking::{self, Answer};
use firn_engine::page::Tab;
use firn_engine::pick;
use firn_protocol::status::AgentListing;

use crate::agent::Agent;
use crate::daemon::Daemon;

/// How long a takeover waits for a command that is acting on the tab.
const TAKEOVER_PATIENCE: Duration = Duration::from_secs(3);

impl Daemon {
    pub async fn agent_listing(&self) -> Vec<AgentListing> {
        let mut all = Vec::new();
        for (profile, name, agent) in
            self.agents().into_iter().filter(|(.., agent)| !agent.tabs.all().is_empty())
        {
            agent.tabs.all().iter().for_each(|tab| tab.prolong_takeover());
            let mut tabs = agent.tabs.listing_for_others().await;
            for listed in &mut tabs {
                let Ok(tab) = agent.tabs.get(Some(&listed.page_id)) else { continue };
                (listed.picking, listed.asking) = (pick::list_of(&tab).is_some(), asking::message(&tab));
            }
            all.push(AgentListing {
                agent: name,
                // A profile key may have the profile's folder after the @, which is not shown.
                profile: profile.split('@').next().unwrap_or_default().to_owned(),
                tabs,
                commands: agent.recent.list(),
            });
        }
        all
    }

    pub fn watched_tab(&self, id: &str) -> Result<(Rc<Tab>, Rc<Agent>)> {
        let found =
            self.agents().into_iter().find_map(|(.., agent)| Some((agent.tabs.get(Some(id)).ok()?, agent)));
        found
            .inspect(|(tab, _)| tab.prolong_takeover())
            .ok_or_else(|| Error::new(Code::TabNotFound, "that tab has been closed", "choose another"))
    }

    pub async fn take_over(&self, id: &str, is_taken: bool) -> Result<()> {
        let (tab, agent) = self.watched_tab(id)?;
        if !is_taken {
            if !asking::answer(&tab, Answer::HandedBack) {
                tab.hand_back();
            }
            return Ok(());
        }
        tab.take_over();
        if agent.history.is_acting() {
            _ = tab.turn(&Progress::new(None, TAKEOVER_PATIENCE)).await;
        }
        agent.history.add_takeover(&tab);
        Ok(())
    }
}
