//! `firn ui`: wires the console to this machine.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use firn_console::{Confirm, Console, Host};
use firn_core::home::Home;
use firn_core::wire::{Call, Reply};
use firn_core::{Error, Result};
use firn_os::system;
use firn_run::Surroundings;
use firn_run::registry::{self, Registered};
use serde_json::{Value, json};

use super::run::{Asking, ThisMachine, project_arguments};
use super::{Entry, Local, doctor, profiles, switch};
use crate::output::{print, print_aside};

/// An open page is heard of at least once a minute, even in a hidden tab.
const IDLE_LIMIT: Duration = Duration::from_secs(5 * 60);
const POLL: Duration = Duration::from_millis(50);

pub(super) const ENTRY: Entry = Entry {
    name: "ui",
    about: "Serve the console, a local web page of projects, runs, live agents and automations, until Ctrl-C. Prints a link that works once. firn console --open and --no-open do the same.",
    arguments: || {
        let own = [
            switch("no-open", "Only print the link."),
            switch("open", "Also open it in your browser, which is the default.").conflicts_with("no-open"),
            switch("exit-when-idle", "End once no page has been open for five minutes."),
        ];
        let [root, config] = project_arguments().try_into().unwrap_or_default();
        own.into_iter()
            .chain([root.help("Register this project, and open on it."), config.requires("root")])
            .collect()
    },
    execute,
};

/// In the user's own browser, if there is a desktop.
pub fn open_link(local: &Local, url: &str) {
    if !local.flag("no-open") && system::has_display(&local.caller.env) {
        let mut opener = Command::new(system::OPENER[0]);
        opener
            .args(&system::OPENER[1..])
            .arg(url)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        _ = firn_os::process::spawn_detached(&mut opener)
            .map(|mut opener| std::thread::spawn(move || opener.wait()));
    }
}

fn execute(local: &Local) -> Result<Reply> {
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
    let register = |_| {
        registry::add(
            &local.endpoint.home,
            Registered::of(&firn_run::Project { root: local.path("root"), ..local.project() })?,
        )
    };
    let route = local
        .value("root")
        .map(register)
        .transpose()?
        .map_or("projects".into(), |project| format!("project/{}", project.id));
    let interrupted = system::catch_interrupts().map_err(Error::internal)?;
    let console = Arc::new(Console::start(Box::new(local.clone()), 0)?);
    let show = {
        let (console, is_json) = (Arc::downgrade(&console), globals.json);
        move || {
            let url = console.upgrade()?.link(&route).ok()?;
            print(&if is_json {
                json!({"ok": true, "data": {"url": url}, "meta": {"command": "ui"}}).to_string()
            } else {
                url.clone()
            });
            Some(url)
        }
    };
    show().inspect(|url| open_link(local, url));
    if system::has_own_terminal() {
        print_aside("Enter prints a new link, and Ctrl-C ends it.");
        std::thread::spawn(move || std::io::stdin().lines().map_while(Result::ok).for_each(|_| _ = show()));
    }
    let is_left = || local.flag("exit-when-idle") && console.idle_time() > IDLE_LIMIT;
    while !interrupted.load(Ordering::Relaxed) && !is_left() {
        std::thread::sleep(POLL);
    }
    drop(console);
    // With --json its one object has been printed.
    std::process::exit(0)
}

impl Host for Local {
    fn home(&self) -> &Home {
        &self.endpoint.home
    }

    fn surroundings<'a>(
        &'a self,
        interrupted: Arc<AtomicBool>,
        confirm: Confirm<'a>,
    ) -> Box<dyn Surroundings + 'a> {
        Box::new(ThisMachine { local: self, interrupted, asking: Asking::Console(confirm) })
    }

    fn live(&self, call: Call) -> Result<Option<Value>> {
        self.endpoint
            .connect()?
            .map(|mut client| Ok(client.request(&self.caller, call, true)?.data))
            .transpose()
    }

    fn profiles(&self) -> Value {
        json!(firn_engine::browser::profiles::list(&self.endpoint.home))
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
