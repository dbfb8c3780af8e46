//! The service's life, its page, and its place among the system's services.

use std::process::{Command, Stdio};
use std::sync::Mutex;

use firn_automation::service;
use firn_automation::user_service::{UserService, own_manager};
use firn_console::Console;
use firn_core::home::Home;
use firn_core::text::{count, decode};
use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use firn_os::{files, system};
use serde_json::json;

use crate::local::{Local, reply};

pub fn status(local: &Local) -> Result<Reply> {
    let home = &local.endpoint.home;
    let Some(running) = service::status(home) else { return reply("stopped", json!({"running": false})) };
    let store = local.automations()?;
    let (automations, queued, active) =
        (store.automations()?.len(), store.count("queued")?, store.count("running")?);
    let data = json!({
        "running": true,
        "service": {
            "healthy": true, "pid": running["pid"], "started_at": running["started_at"], "runtime_version": running["build"],
            "package_version": env!("CARGO_PKG_VERSION"), "db_path": home.automation_database(), "runs_dir": home.automations(),
        },
        "metrics": {"automation_count": automations, "queued_runs": queued, "running_runs": active},
    });
    reply(
        format!(
            "running: service {}, {}, {active} running, {queued} queued",
            running["pid"],
            count(automations, "automation")
        ),
        data,
    )
}

pub fn start(local: &Local) -> Result<Reply> {
    local.ensure_service().and_then(|_| status(local))
}

pub fn stop(local: &Local) -> Result<Reply> {
    let stopped = service::stop(&local.endpoint.home)?;
    reply(if stopped { "stopped" } else { "already stopped" }, json!({"stopped": stopped}))
}

pub fn serve(local: &Local) -> Result<Reply> {
    let home = if local.value("home").is_some() {
        Home::at(&local.path("home"))?
    } else {
        local.endpoint.home.clone()
    };
    let console = Mutex::new(None);
    let link = |port| {
        let console = &mut *console.lock().map_err(Error::internal)?;
        let started = console.take().map_or_else(|| Console::start(&home, port), Ok)?;
        console.insert(started).link()
    };
    service::serve(&home, local.endpoint.build, &|| firn_daemon::vault::Vault::values_at_hand(&home), &link)
        .map(|()| Reply::default())
}

pub fn ui(local: &Local) -> Result<Reply> {
    let port = local
        .number("port")?
        .unwrap_or_default()
        .try_into()
        .map_err(|_| Error::invalid("--port is no port", "give 0 to 65535"))?;
    let data = local.ensure_service().and_then(|_| service::console_link(&local.endpoint.home, port))?;
    let url = data["url"].as_str().unwrap_or_default().to_owned();
    if port != 0 && !url.contains(&format!(":{port}/")) {
        return Err(Error::new(
            Code::PortInUse,
            "the page is served on another port already",
            "leave the port out, or run firn automation stop first",
        ));
    }
    if !local.flag("no-open") && system::has_display(&local.caller.env) {
        let mut opener = Command::new(if system::IS_MACOS { "open" } else { "xdg-open" });
        _ = firn_os::process::detach(
            opener.arg(&url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()),
        )
        .spawn();
    }
    reply(url, data)
}

fn manage(words: &[String]) -> Result<()> {
    let failed = |cause: String| {
        Error::new(
            Code::SetupFailed,
            format!("{} failed: {cause}", words.join(" ")),
            "run it in your own login session, or use firn automation start",
        )
    };
    let output = Command::new(&words[0])
        .args(&words[1..])
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| failed(cause.to_string()))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
    }
}

pub fn install(local: &Local) -> Result<Reply> {
    let (home, manager) = (&local.endpoint.home, local.value("manager").unwrap_or(own_manager().into()));
    let (user, config) = dirs::home_dir()
        .zip(dirs::config_dir())
        .ok_or_else(|| Error::new(Code::FileNotFound, "this user has no home folder", "set HOME"))?;
    let UserService { path, content, install, uninstall } =
        UserService::of(&manager, &crate::local::install::own_path()?, home, &user, &config);
    let data = |installed| json!({"manager": manager, "path": path, "installed": installed});
    if local.flag("print") {
        return reply(decode(&content).unwrap_or_default().trim_end(), data(path.exists()));
    }
    if path.exists() {
        // It may have been unloaded by hand.
        _ = manage(&uninstall);
        std::fs::remove_file(&path).map_err(|cause| Error::file("delete", &path, &cause))?;
    }
    if local.flag("uninstall") {
        return reply(format!("not set up in {}", path.display()), data(false));
    }
    files::private_dir(home.root()).map_err(|cause| Error::file("write", home.root(), &cause))?;
    files::write(&path, &content, true)?;
    let was_running = service::stop(home)?;
    install.iter().try_for_each(|words| manage(words)).inspect_err(|_| {
        _ = std::fs::remove_file(&path);
        _ = was_running.then(|| local.ensure_service());
    })?;
    reply(format!("set up in {}", path.display()), data(true))
}
