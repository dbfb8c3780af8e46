//! Calling a person to a tab.

use std::io::{BufRead, BufReader};
use std::process::{ChildStdin, Command, Stdio};

use firn_core::Hint;
use firn_engine::asking::is_console_open;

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
        let nobody = |cause| {
            Error::new(Code::NoDisplay, format!("there is nobody to ask: {cause}"), Hint::OpenConsole)
        };
        if context.caller.lease.is_some() {
            return Err(nobody("no person can take over the tabs of a check"));
        }
        let (has_desktop, has_console) =
            (firn_os::system::has_display(&context.caller.env), is_console_open(context.home));
        if !has_desktop && !has_console {
            return Err(nobody("there is no desktop, and no console is open"));
        }
        let mut console = None;
        let summoning = async || {
            console = if has_desktop { summon(context, &self.message).await } else { None };
            (has_console || console.is_some()).then_some(()).ok_or_else(|| {
                nobody("the desktop shows neither a notification nor a link, and no console is open")
            })
        };
        context.act(async |action| action.hand_over(&self.message, summoning).await).await
    }
}
