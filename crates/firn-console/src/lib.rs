//! The local web page. It reaches browsers only through [`Host`]. Nothing sent to it names a program, a variable
//! or a process, and only registering a project names a path.

mod auth;
mod automations;
mod calls;
mod files;
mod history;
mod http;
mod projects;
mod questions;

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
    started: projects::Started,
    summaries: history::Summaries,
    /// The tabs that this console has taken over.
    taken: Mutex<Vec<String>>,
    last_call: Mutex<Instant>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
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
            summaries: Default::default(),
            taken: Default::default(),
            last_call: Instant::now().into(),
        });
        http::serve(listener, shared.clone()).map_err(Error::internal).map(|()| Self(shared))
    }

    /// A single-use login link that opens the view that `route` names, such as `automations`.
    pub fn link(&self, route: &str) -> Result<String> {
        self.0.auth.link(route)
    }

    /// How long it is since a page last called. Zero while a run that the console started is active.
    pub fn idle_time(&self) -> Duration {
        let is_running = locked(&self.0.started.0).iter().any(|(_, thread)| !thread.is_finished());
        if is_running { Duration::ZERO } else { locked(&self.0.last_call).elapsed() }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let (runs, tabs) =
            (std::mem::take(&mut *locked(&self.0.started.0)), std::mem::take(&mut *locked(&self.0.taken)));
        runs.iter().for_each(|(interrupted, _)| interrupted.store(true, Ordering::Relaxed));
        tabs.iter().for_each(|tab| _ = self.0.take(tab, false));
        runs.into_iter().for_each(|(_, thread)| _ = thread.join());
    }
}
