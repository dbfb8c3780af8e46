//! Calling a person to a tab.

use std::io::{BufRead, BufReader};
use std::process::{ChildStdin, Command, Stdio};

use super::*;

/// Starts `firn summon`, which serves a console and shows its link on the desktop. The link is a login to the console, so
/// it never passes through the agent's reply. Returns the pipe whose closing ends that process, if it has reached a desktop.
async fn summon(context: &Context<'_>, message: &str) -> Option<ChildStdin> {
    let Context { caller, home, .. } = context;
    let mut command = Command::new(firn_os::process::own_program().ok()?);
    command.args(["summon", &format!("--agent={}", caller.agent), "--", &context.tab().ok()?.id(), message]);
    command.env_clear().envs(&caller.env).env("FIRN_HOME", home.root()).current_dir(home.root());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = firn_os::process::spawn_detached(&mut command).ok()?;
    let (input, output) = (child.stdin.take(), child.stdout.take()?);
    std::thread::spawn(move || child.wait());
    let first_line = tokio::task::spawn_blocking(move || BufReader::new(output).lines().next());
    first_line.await.ok()??.ok().and(input)
}

impl Handler for AskPerson {
    async fn run(self, context: &Context<'_>) -> Result<Acted> {
        if context.caller.lease.is_some() {
            return Err(firn_engine::asking::nobody("no person can take over the tabs of a check"));
        }
        let mut console = None;
        let summoning = async || {
            if firn_os::system::has_display(&context.caller.env) {
                console = summon(context, &self.message).await;
            }
            console.is_some()
        };
        context.act(async |action| action.hand_over(&self.message, summoning).await).await
    }
}
