//! The console's calls, which see every agent's tabs.

use firn_core::wire::{Call, live};
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use crate::daemon::Daemon;

async fn agents(daemon: &Daemon) -> Value {
    let mut all = Vec::new();
    for (profile, agent, tabs) in daemon.agents().into_iter().filter(|(_, _, tabs)| !tabs.all().is_empty()) {
        tabs.all().iter().for_each(|tab| tab.prolong_takeover());
        // What follows the @ may be the profile's folder.
        let profile = profile.split('@').next();
        all.push(json!({"agent": agent, "profile": profile, "tabs": tabs.listing_for_others().await, "commands": tabs.recent.list()}));
    }
    all.into()
}

pub(crate) async fn answer(daemon: &Daemon, Call { command, args, .. }: Call) -> Result<Value> {
    if command == live::AGENTS {
        return Ok(agents(daemon).await);
    }
    let id = args["tab"].as_str().unwrap_or_default();
    let found = daemon.agents().into_iter().find_map(|(_, _, tabs)| Some((tabs.get(Some(id)).ok()?, tabs)));
    let (tab, tabs) =
        found.ok_or_else(|| Error::new(Code::TabNotFound, "that tab has been closed", "choose another"))?;
    tab.prolong_takeover();
    match command.as_str() {
        live::TAKE if args["taken"] == true => tab.take_over().await,
        live::TAKE => tabs.hand_back(),
        live::INPUT => {
            let input = serde_json::from_value(args["input"].clone());
            tab.take_input(input.map_err(|_| Error::invalid("that is no input", "reload the console"))?)
                .await?;
        }
        _ => return Ok(tab.live_picture().await),
    }
    Ok(Value::Null)
}
