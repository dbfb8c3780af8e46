//! The daemon's state, its files, and ending it.

use std::fmt::Write;

use firn_core::Result;
use firn_core::text::{count, inert_line};
use firn_core::wire::Reply;
use firn_daemon::control;
use serde_json::{Map, Value, json};

use super::{Local, reply};

pub fn daemon(local: &Local) -> Result<Reply> {
    firn_daemon::serve(
        local.endpoint.home.clone(),
        local.endpoint.build,
        !local.matches.get_flag("for-run"),
    )?;
    Ok(Reply::default())
}

pub fn status(local: &Local) -> Result<Reply> {
    let Some(mut client) = local.endpoint.connect()? else {
        return reply("stopped", json!({"status": "stopped", "daemon": null, "browsers": []}));
    };
    let mut data = client.control(control::STATUS, &local.caller)?;
    data["status"] = "running".into();
    let word = |value: &Value| inert_line(value.as_str().unwrap_or_default());
    let mut text = format!("running: daemon {}, firn {}", client.pid(), word(&data["daemon"]["build"]));
    for browser in data["browsers"].as_array().into_iter().flatten() {
        let mode = if browser["headful"] == true { "headful" } else { "headless" };
        let which = match (browser["backend"].as_str(), browser["endpoint"].as_str()) {
            (Some(backend), Some(place)) => format!("backend {backend}: {}", inert_line(place)),
            (Some("everyday"), _) => {
                "backend everyday: your Chrome, for commands that name no profile".into()
            }
            _ => format!("profile {}: browser {}", word(&browser["profile"]), browser["pid"]),
        };
        _ = write!(text, "\n{which}, version {}, {mode}", word(&browser["version"]));
        let lacks: Vec<_> = browser["unsupported"].as_array().into_iter().flatten().map(word).collect();
        text.extend((!lacks.is_empty()).then(|| format!("\n unsupported: {}", lacks.join(", "))));
        text.extend(browser["host_rules"].as_str().map(|rules| format!("\n host rules: {rules}")));
        for (agent, tabs) in browser["tabs"].as_object().into_iter().flatten() {
            _ = write!(
                text,
                "\n agent {}: {}",
                inert_line(agent),
                count(tabs.as_u64().unwrap_or_default() as usize, "tab")
            );
        }
        for agent in browser["read_only"].as_array().into_iter().flatten() {
            _ = write!(text, "\n agent {} is read-only", inert_line(&word(agent)));
        }
        text += if browser["run"] == true { "\n a run" } else { "" };
    }
    let chrome = &data["everyday_chrome"];
    if chrome.is_object() && chrome["state"] != "connected" {
        _ = write!(text, "\nyour everyday Chrome is {}", word(&chrome["state"]));
        text.extend(chrome["trouble"].as_str().map(|trouble| format!(": {}", inert_line(trouble))));
    }
    reply(text, data)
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
    let browser = firn_engine::browser::discover::find(&local.caller, home).ok();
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
            // The tabs of a daemon that died are no longer news to someone who wants them closed.
            _ = std::fs::remove_file(local.endpoint.home.open_tabs());
            reply("already stopped", json!({"stopped": true, "already_stopped": true}))
        }
    }
}

pub fn restart(local: &Local) -> Result<Reply> {
    let former = status(local)?.data;
    stop(local)?;
    local.endpoint.connect_or_start(true)?;
    let is_bounded =
        |browser: &Value| browser["host_rules"].is_string() || browser["read_only"].get(0).is_some();
    let browsers = || former["browsers"].as_array().into_iter().flatten();
    let ended = [
        (browsers().any(is_bounded), "--read-only and host rules that no profile has saved have ended"),
        (
            browsers().any(|browser| browser["backend"] == "attached"),
            "no agent is attached now: give --browser-url again",
        ),
    ];
    let notices = ended.into_iter().filter(|(had_it, _)| *had_it).map(|(_, notice)| notice.into()).collect();
    Ok(Reply { notices, ..status(local)? })
}
