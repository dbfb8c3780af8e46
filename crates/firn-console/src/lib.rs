//! The local web page. It reaches browsers only through [`Host`]. Nothing sent to it names a program, a variable
//! or a process, and only registering a project names a path.

mod auth;
mod automations;
mod cache;
mod calls;
mod events;
mod files;
mod flows;
mod hints;
mod history;
mod http;
mod projects;
mod questions;
mod run;
mod starting;
mod tabs;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use auth::ConsoleAuth;
use firn_core::home::Home;
use firn_core::{Code, Error, Result, locked};
use firn_protocol::operations::Operation;
use firn_protocol::wire::Reply;
use firn_run::RunHost;
use serde_json::Value;

pub const ICON: &[u8] = include_bytes!("../assets/icon.png");

/// Asks a person, and returns where the yes was given.
pub type Confirm<'a> = &'a (dyn Fn(&str) -> Result<&'static str> + Sync);

/// What the console needs from the program around it.
pub trait Host: Send + Sync {
    fn home(&self) -> &Home;

    fn run_host<'a>(&'a self, interrupted: Arc<AtomicBool>, confirm: Confirm<'a>) -> Box<dyn RunHost + 'a>;

    /// Sends the daemon a request. `None` if no daemon runs.
    fn send(&self, operation: Operation) -> Result<Option<Reply>>;

    /// Each profile, with who uses it.
    fn profiles(&self) -> Value;

    fn reset_profile(&self, name: &str, runtime: Option<&str>, confirm: Confirm) -> Result<()>;

    /// The rows of `doctor`'s matrix.
    fn runtimes(&self) -> Value;

    /// Starts the automation service if need be, and has it check its database.
    fn wake_automation_service(&self) -> Result<()>;
}

struct Shared {
    host: Box<dyn Host>,
    auth: ConsoleAuth,
    questions: questions::Confirmations,
    started: starting::Started,
    forgotten: projects::Forgotten,
    /// Of the runs in a list.
    summaries: cache::RunCache,
    /// Of the runs and files that are open.
    details: cache::RunCache,
    /// The agents of whom this console has taken a tab over.
    interrupted_agents: Mutex<BTreeSet<String>>,
    /// Wakes the pages' subscriptions after a call that has changed something.
    changed: tokio::sync::Notify,
    last_call: Mutex<Instant>,
}

/// The console's server, on its own thread. Dropping it ends the runs that it started, and hands tabs back.
pub struct Console(Arc<Shared>);

impl Console {
    /// Listens on loopback. Port 0 picks a free port.
    pub fn start(host: Box<dyn Host>, port: u16) -> Result<Self> {
        let taken = |cause| {
            Error::new(
                Code::PortInUse,
                format!("cannot listen on port {port}: {cause}"),
                "give another, or none",
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(taken)?;
        let shared = Arc::new(Shared {
            host,
            auth: ConsoleAuth::new(listener.local_addr().map_err(taken)?),
            questions: Default::default(),
            started: Default::default(),
            forgotten: Default::default(),
            summaries: cache::RunCache::new(2000),
            details: cache::RunCache::new(16),
            interrupted_agents: Default::default(),
            changed: Default::default(),
            last_call: Instant::now().into(),
        });
        http::serve(listener, shared.clone()).map_err(Error::internal).map(|()| Self(shared))
    }

    /// A single-use login link that opens the view that `route` names, such as `automations`.
    pub fn link(&self, route: &str) -> Result<String> {
        *locked(&self.0.last_call) = Instant::now();
        self.0.auth.link(route)
    }

    /// How long it is since a page was last open, or a link was made. Zero while a run that the console started is active.
    pub fn idle_time(&self) -> Duration {
        let is_running = locked(&self.0.started.0).iter().any(|(_, thread)| !thread.is_finished());
        if is_running { Duration::ZERO } else { locked(&self.0.last_call).elapsed() }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let runs = std::mem::take(&mut *locked(&self.0.started.0));
        runs.iter().for_each(|(interrupted, _)| interrupted.store(true, Ordering::Relaxed));
        self.0.hand_all_back();
        runs.into_iter().for_each(|(_, thread)| _ = thread.join());
    }
}
