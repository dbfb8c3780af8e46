//! The process behind `firn ask`: a console on one tab, whose link goes to the desktop.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use firn_console::{Console, Host};
use firn_core::text::inert_line;
use firn_core::{Code, Error, Result};
use firn_os::desktop;
use firn_protocol::operations::LiveAgents;
use firn_protocol::status::AgentListing;
use firn_protocol::wire::{Ask, Reply};

use super::Local;
use crate::output::print;

/// A program that has not failed by now is taken to be showing something, as a browser that it has started does.
const FAILURE_WAIT: Duration = Duration::from_secs(2);
/// Lets the console's page show that the tab has been handed back.
const LINGER: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Summon {
    /// The id of the tab.
    #[arg(id = "asking-tab")]
    tab: String,
    /// What the person is to do.
    message: String,
}

fn succeeds(mut command: Command) -> bool {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut child) = firn_os::process::spawn_detached(&mut command) else { return false };
    let deadline = Instant::now() + FAILURE_WAIT;
    while Instant::now() < deadline {
        if let Ok(Some(status)) = child.try_wait() {
            return status.success();
        }
        std::thread::sleep(POLL);
    }
    true
}

/// Prints a line once the desktop has taken the request, and ends when its input does.
pub fn execute(local: &Local, Summon { tab, message }: Summon) -> Result<Reply> {
    let has_console = firn_engine::asking::is_console_open(&local.endpoint.home);
    let console = Console::start(Box::new(local.clone()), 0)?;
    let link = || console.link(&format!("tab?tab={tab}"));
    let title = inert_line(&format!("firn: {} needs you", local.caller.agent));
    let is_notified =
        succeeds(desktop::notification(&title, &format!("{}\n{}", inert_line(&message), link()?)));
    // Not every desktop lets a notification's link be clicked. A console that is open shows the request itself.
    let is_opened = !has_console && succeeds(desktop::opener(&link()?));
    if !(is_notified || is_opened) {
        return Err(Error::new(Code::NoDisplay, "the desktop shows nothing", "run firn ui"));
    }
    print("summoned");
    _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    // A later request counts on the page that this console has open.
    let is_asked = || {
        let agents = Host::send(local, LiveAgents.operation()).ok().flatten();
        let agents = agents.and_then(|reply| serde_json::from_value::<Vec<AgentListing>>(reply.data).ok());
        agents.iter().flatten().flat_map(|agent| &agent.tabs).any(|tab| tab.asking.is_some())
    };
    std::thread::sleep(LINGER);
    while is_asked() {
        std::thread::sleep(LINGER);
    }
    Ok(Reply::default())
}
