//! `firn ui`: wires the console to this machine.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use firn_console::{Confirm, Console, Host};
use firn_core::home::Home;
use firn_core::{Error, Result};
use firn_os::system;
use firn_protocol::operations::{Operation, Users};
use firn_protocol::wire::Reply;
use firn_run::RunHost;
use firn_run::registry::{self};
use serde_json::{Value, json};

use super::link_socket::{self, Found};
use super::run::{Asking, ProjectArgs, ThisMachine};
use super::{Local, doctor, profiles};
use crate::output::{print, print_aside};

const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[command(mut_arg("root", |root| root.help("Register this project, and open on it")), mut_arg("config", |config| config.requires("root")))]
pub struct Ui {
    /// Only print the link.
    #[arg(long)]
    no_open: bool,
    /// Also open it in your browser, which is the default.
    #[arg(long, conflicts_with = "no_open")]
    open: bool,
    /// End once no page has been open for five minutes.
    #[arg(long)]
    exit_when_idle: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

/// Opens `url` in the user's default browser, if there is a display.
pub fn open_link(local: &Local, url: &str, no_open: bool) {
    if !no_open && system::has_display(&local.caller.env) {
        let mut opener = firn_os::desktop::opener(url);
        opener.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        _ = firn_os::process::spawn_detached(&mut opener)
            .map(|mut opener| std::thread::spawn(move || opener.wait()));
    }
}

pub fn execute(local: &Local, Ui { no_open, exit_when_idle, project, .. }: Ui) -> Result<Reply> {
    let globals = &local.globals;
    if globals.hosts != Default::default()
        || globals.read_only
        || globals.headful
        || globals.profile.is_some()
        || globals.runtime.is_some()
    {
        return Err(Error::invalid(
            "the console takes no flags for its runs",
            "choose those in the page, or in the config's policy",
        ));
    }
    let register = |_| registry::add(&local.endpoint.home, project.registered(local)?);
    let route = project
        .root
        .as_ref()
        .map(register)
        .transpose()?
        .map_or("projects".into(), |project| format!("project?project={}", project.id));
    let (home, is_json) = (&local.endpoint.home, globals.json);
    let announce = move |url: &str| {
        let result = || json!({"ok": true, "data": {"url": url}, "meta": {"command": "ui"}}).to_string();
        print(&if is_json { result() } else { url.to_owned() });
    };
    let interrupted = system::catch_interrupts().map_err(Error::internal)?;
    let socket = match link_socket::find_or_open(home, local.endpoint.build, &route)? {
        Found::Link(url) => {
            announce(&url);
            print_aside("This is a new link to the console that is already running.");
            open_link(local, &url, no_open);
            // Exit without a reply: with --json, the result object has already been printed.
            std::process::exit(0)
        }
        Found::Vacancy(socket) => socket,
    };
    let console = Arc::new(Console::start(Box::new(local.clone()), 0)?);
    let link = {
        let console = Arc::downgrade(&console);
        move |route: &str| console.upgrade()?.link(route).ok()
    };
    socket.serve(link.clone());
    let show = move || link(&route).inspect(|url| announce(url));
    show().inspect(|url| open_link(local, url, no_open));
    if system::has_own_terminal() {
        print_aside("Enter prints a new link, and Ctrl-C ends it.");
        std::thread::spawn(move || std::io::stdin().lines().map_while(Result::ok).for_each(|_| _ = show()));
    }
    let is_left = || exit_when_idle && console.idle_time() > IDLE_LIMIT;
    while !interrupted.load(Ordering::Relaxed) && !is_left() {
        std::thread::sleep(POLL);
    }
    drop((socket, console));
    std::process::exit(0)
}

impl Host for Local {
    fn home(&self) -> &Home {
        &self.endpoint.home
    }

    fn run_host<'a>(&'a self, interrupted: Arc<AtomicBool>, confirm: Confirm<'a>) -> Box<dyn RunHost + 'a> {
        Box::new(ThisMachine { local: self, interrupted, asking: Asking::Console(confirm) })
    }

    fn send(&self, operation: Operation) -> Result<Option<Reply>> {
        self.endpoint.connect()?.map(|mut client| client.request(&self.caller, operation, true)).transpose()
    }

    fn profiles(&self) -> Value {
        let with_users = |profile| {
            let Users { others, own_tabs, .. } = profiles::users(self, &profile).unwrap_or_default();
            let own = (own_tabs > 0).then(|| format!("agent {}", self.caller.agent));
            let mut shown = json!(profile);
            shown["users"] = others.into_iter().chain(own).collect();
            shown
        };
        firn_engine::launch::profiles::list(&self.endpoint.home).into_iter().map(with_users).collect()
    }

    fn reset_profile(&self, name: &str, runtime: Option<&str>, confirm: Confirm) -> Result<()> {
        let chosen = profiles::named(self, name, runtime.map(str::parse).transpose()?)?;
        profiles::reset_if_confirmed(self, chosen, None, confirm).map(drop)
    }

    fn runtimes(&self) -> Value {
        doctor::runtimes(self)
    }

    fn wake_automation_service(&self) -> Result<()> {
        firn_automation::service::ensure(&self.endpoint.home, self.endpoint.build).map(drop)
    }
}
