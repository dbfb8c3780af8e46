//! Starting and stopping the automation service, serving its console, and installing it as a user service.

use std::process::{Command, Stdio};
use std::sync::Mutex;

use firn_automation::service;
use firn_automation::user_service::{UserService, own_manager};
use firn_console::Console;
use firn_core::home::Home;
use firn_core::text::{count, decode};
use firn_core::{Code, Error, Result};
use firn_daemon::client::Endpoint;
use firn_os::files;
use firn_protocol::wire::Reply;
use serde_json::json;

use crate::local::{Local, reply};

pub fn status(local: &Local) -> Result<Reply> {
    let home = &local.endpoint.home;
    let undelivered =
        if home.automation_database().exists() { local.automations()?.undelivered()? } else { Vec::new() };
    let waiting = String::from_iter(undelivered.iter().map(|channel| format!("\n{channel}")));
    let Some(running) = service::status(home) else {
        let mut data = json!({"running": false});
        data.as_object_mut()
            .into_iter()
            .filter(|_| !undelivered.is_empty())
            .for_each(|data| _ = data.insert("undelivered".into(), json!(undelivered)));
        return reply(format!("stopped{waiting}"), data);
    };
    let store = local.automations()?;
    let (automations, queued, active) =
        (store.automations()?.len(), store.count("queued")?, store.count("running")?);
    let data = json!({
        "running": true,
        "service": {
            "healthy": true, "pid": running["pid"], "started_at": running["started_at"], "runtime_version": running["build"],
            "package_version": env!("CARGO_PKG_VERSION"), "db_path": home.automation_database(), "runs_dir": home.automations(),
        },
        "metrics": {"automation_count": automations, "queued_runs": queued, "running_runs": active, "max_parallel": store.parallel_limit()?},
        "undelivered": undelivered,
    });
    reply(
        format!(
            "running: service {}, {}, {active} running, {queued} queued{waiting}",
            running["pid"],
            count(automations, "automation")
        ),
        data,
    )
}

#[derive(clap::Args)]
pub struct Start {
    /// From now on, let this many runs go on at once; at first it is 4.
    #[arg(long, value_name = "N")]
    max_parallel: Option<usize>,
}

pub fn start(local: &Local, Start { max_parallel }: Start) -> Result<Reply> {
    max_parallel.iter().try_for_each(|limit| local.automations()?.set_parallel_limit(*limit))?;
    local.ensure_service().and_then(|_| status(local))
}

#[derive(clap::Args)]
pub struct Stop {
    /// Stop only this run, or this automation's runs.
    id: Option<String>,
}

pub fn stop(local: &Local, Stop { id }: Stop) -> Result<Reply> {
    if let Some(id) = id {
        return super::running::stop(local, &id);
    }
    let stopped = service::stop(&local.endpoint.home)?;
    reply(if stopped { "stopped" } else { "already stopped" }, json!({"stopped": stopped}))
}

#[derive(clap::Args)]
pub struct Serve {
    #[arg(long)]
    home: Option<String>,
}

pub fn serve(local: &Local, Serve { home }: Serve) -> Result<Reply> {
    if let Some(status) = firn_os::system::rerun_without_window() {
        return Ok(Reply { exit_status: u8::from(!status.success()), ..Reply::default() });
    }
    let home = home.map_or(Ok(local.endpoint.home.clone()), |home| Home::at(&local.path(&home)))?;
    let console = Mutex::new(None);
    // Runs started from the console use the browser and display of the caller who first asked for a link.
    let link = |mut request: serde_json::Value| {
        let console = &mut *console.lock().map_err(Error::internal)?;
        let mut start = || {
            let caller = serde_json::from_value(request["caller"].take()).map_err(Error::internal)?;
            let host = Local {
                caller,
                endpoint: Endpoint { home: home.clone(), ..local.endpoint },
                ..local.clone()
            };
            Console::start(Box::new(host), request["port"].as_u64().unwrap_or_default() as u16)
        };
        let started = console.take().map_or_else(&mut start, Ok)?;
        console.insert(started).link("automations")
    };
    service::serve(&home, local.endpoint.build, &|| firn_daemon::vault::Vault::values_at_hand(&home), &link)
        .map(|()| Reply::default())
}

#[derive(clap::Args)]
pub struct Ui {
    /// Only print the link.
    #[arg(long)]
    no_open: bool,
    /// The loopback port; the default is any.
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub fn ui(local: &Local, Ui { no_open, port }: Ui) -> Result<Reply> {
    let port = port.unwrap_or_default();
    let data = local.ensure_service().and_then(|_| {
        service::console_link(&local.endpoint.home, &json!({"port": port, "caller": local.caller}))
    })?;
    let url = data["url"].as_str().unwrap_or_default().to_owned();
    if port != 0 && !url.contains(&format!(":{port}/")) {
        return Err(Error::new(
            Code::PortInUse,
            "the page is served on another port already",
            "leave the port out, or run firn automation stop first",
        ));
    }
    crate::local::console::open_link(local, &url, no_open);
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

#[derive(clap::Args)]
pub struct Install {
    /// Undo that.
    #[arg(long)]
    uninstall: bool,
    /// Only print the file that it would write.
    #[arg(long, conflicts_with = "uninstall")]
    print: bool,
    /// The default is this system's.
    #[arg(long, value_parser = firn_automation::user_service::MANAGERS)]
    manager: Option<String>,
}

pub fn install(local: &Local, args: Install) -> Result<Reply> {
    let (home, manager) = (&local.endpoint.home, args.manager.unwrap_or(own_manager().into()));
    let (user, config) = dirs::home_dir()
        .zip(dirs::config_dir())
        .ok_or_else(|| Error::new(Code::FileNotFound, "this user has no home folder", "set HOME"))?;
    let UserService { path, content, install, uninstall } =
        UserService::of(&manager, &crate::local::install::own_path()?, home, &user, &config);
    let data = |installed| json!({"manager": manager, "path": path, "installed": installed});
    if args.print {
        return reply(decode(&content).unwrap_or_default().trim_end(), data(path.exists()));
    }
    if path.exists() {
        // Failure is ignored, since the service may have been unloaded by hand.
        _ = manage(&uninstall);
        std::fs::remove_file(&path).map_err(|cause| Error::file("delete", &path, &cause))?;
    }
    if args.uninstall {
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
