//! The daemon's state, its files, and ending it.

use firn_core::Result;
use firn_core::remote::Backend;
use firn_core::text::{around, count, inert_line};
use firn_protocol::operations::Status;
use firn_protocol::status::{BrowserStatus, RelayState};
use firn_protocol::wire::Reply;
use serde_json::{Map, json};

use super::{Local, reply};

#[derive(clap::Args)]
pub struct Daemon {
    /// Exit when the runs are over.
    #[arg(long)]
    for_run: bool,
}

pub fn daemon(local: &Local, Daemon { for_run }: Daemon) -> Result<Reply> {
    firn_daemon::serve(local.endpoint.home.clone(), local.endpoint.build, !for_run)?;
    Ok(Reply::default())
}

fn describe(browser: &BrowserStatus) -> Vec<String> {
    let which = match (browser.backend, &browser.endpoint) {
        (backend, Some(endpoint)) => format!("backend {backend}: {endpoint}"),
        (Backend::Everyday, _) => "backend everyday: your Chrome, for commands that name no profile".into(),
        _ => format!("profile {}: browser {}", browser.profile, json!(browser.pid)),
    };
    let mut lines = vec![format!(
        "{which}, version {}, {}",
        browser.version,
        if browser.headful { "headful" } else { "headless" }
    )];
    let lacks = Vec::from_iter(browser.unsupported.iter().map(ToString::to_string));
    lines.extend((!lacks.is_empty()).then(|| format!(" unsupported: {}", lacks.join(", "))));
    lines.extend(browser.host_rules.iter().map(|rules| format!(" host rules: {rules}")));
    lines.extend(browser.tabs.iter().map(|(agent, tabs)| format!(" agent {agent}: {}", count(*tabs, "tab"))));
    lines.extend(browser.read_only.iter().map(|agent| format!(" agent {agent} is read-only")));
    lines.extend(browser.run.then(|| " a run".into()));
    lines
}

pub fn status(local: &Local) -> Result<Reply> {
    let Some(status) = local.endpoint.ask_if_running(&local.caller, Status)? else {
        return reply("stopped", json!({"status": "stopped", "daemon": null, "browsers": []}));
    };
    let mut lines = vec![format!("running: daemon {}, firn {}", status.daemon.pid, status.daemon.build)];
    lines.extend(status.browsers.iter().flat_map(describe));
    let chrome = status.everyday_chrome.iter().filter(|chrome| chrome.state != RelayState::Connected);
    lines.extend(chrome.map(|chrome| {
        format!("your everyday Chrome is {}{}", chrome.state, around(": ", chrome.trouble.as_ref(), ""))
    }));
    let mut data = json!(status);
    data["status"] = "running".into();
    reply(Vec::from_iter(lines.iter().map(|line| inert_line(line))).join("\n"), data)
}

pub fn paths(local: &Local) -> Result<Reply> {
    let home = &local.endpoint.home;
    let paths = [
        ("home", home.root().to_owned()),
        ("profile", home.profiles().join(&local.caller.profile)),
        ("downloads", home.downloads()),
        ("screenshots", home.screenshots()),
        ("artifacts", home.artifacts()),
        ("packs", home.packs()),
        ("browsers", home.browsers()),
        ("automations", home.automations()),
        ("automation_log", home.automation_service("log")),
        ("socket", home.socket()),
        ("daemon_log", home.daemon_log()),
    ];
    let browser = firn_engine::launch::discover::find(&local.caller, home).ok();
    let paths: Vec<_> = paths.into_iter().chain(browser.map(|executable| ("browser", executable))).collect();
    let text =
        paths.iter().map(|(name, path)| format!("{name} {}", path.display())).collect::<Vec<_>>().join("\n");
    reply(
        text,
        paths
            .iter()
            .map(|(name, path)| ((*name).to_owned(), path.to_string_lossy().into()))
            .collect::<Map<_, _>>()
            .into(),
    )
}

pub fn stop(local: &Local) -> Result<Reply> {
    match local.endpoint.connect()? {
        Some(client) => client.stop().and_then(|()| reply("stopped", json!({"stopped": true}))),
        None => {
            // Forget the tabs of a daemon that died: whoever runs `stop` needs no notice that they are gone.
            _ = std::fs::remove_file(local.endpoint.home.open_tabs());
            reply("already stopped", json!({"stopped": true, "already_stopped": true}))
        }
    }
}

pub fn restart(local: &Local) -> Result<Reply> {
    let former = local.endpoint.ask_if_running(&local.caller, Status)?;
    stop(local)?;
    local.endpoint.connect_or_start(true)?;
    let is_bounded = |browser: &BrowserStatus| browser.host_rules.is_some() || !browser.read_only.is_empty();
    let browsers = || former.iter().flat_map(|status| &status.browsers);
    let ended = [
        (browsers().any(is_bounded), "--read-only and host rules that no profile has saved have ended"),
        (
            browsers().any(|browser| browser.backend == Backend::Attached),
            "no agent is attached now: give --browser-url again",
        ),
    ];
    let notices = ended.into_iter().filter(|(had_it, _)| *had_it).map(|(_, notice)| notice.into()).collect();
    Ok(Reply { notices, ..status(local)? })
}
