//! The MCP server. Its tools are thin maps onto the command catalog and onto runs, which it reaches only through [`Host`].

mod browse;
mod catalog;
mod devtools;
mod handler;
mod http;
mod session;
mod stdio;
mod tool;
mod workspace;

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use firn_core::home::Home;
use firn_core::text::quote_short;
use firn_core::wire::{Call, Caller, Dispatch, Reply};
use firn_core::{Error, Result};
use firn_run::Surroundings;
use firn_run::registry::Registered;
use serde_json::{Value, json};

use tool::Tool;
pub use workspace::unattended;

const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

/// What the server needs from the program around it.
pub trait Host: Send + Sync {
    fn home(&self) -> &Home;

    /// Carries out a command of the catalog. The reply has both text and data.
    fn call(&self, caller: &Caller, call: Call, cancelled: &Arc<AtomicBool>) -> Result<Reply>;

    /// A connection to the daemon, which is started if need be.
    fn connect(&self, caller: &Caller) -> Result<Box<dyn Dispatch>>;

    /// A command line as a step of a batch.
    fn step(&self, line: &str) -> Result<Value>;

    /// The usage of one command of the catalog, or of all.
    fn help(&self, command: Option<&str>) -> Result<String>;

    /// Carries out one of the command line's own commands, such as `doctor`.
    fn local(&self, words: &[String]) -> Result<Reply>;

    /// The same for one that is about an agent's tabs or files.
    fn local_as(&self, caller: Caller, words: &[String]) -> Result<Reply>;

    fn surroundings(&self, interrupted: Arc<AtomicBool>, may_ask: bool) -> Box<dyn Surroundings + '_>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Set {
    Browse,
    ChromeDevtools,
    Workspace,
    Catalog,
}

impl FromStr for Set {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.trim() {
            "browse" => Ok(Self::Browse),
            "chrome-devtools" => Ok(Self::ChromeDevtools),
            "workspace" => Ok(Self::Workspace),
            "catalog" => Ok(Self::Catalog),
            _ => Err(Error::invalid(
                format!("there is no tool set {}", quote_short(name)),
                "give browse, chrome-devtools, workspace or catalog",
            )),
        }
    }
}

pub enum Projects {
    None,
    One(Registered),
    Registry,
}

pub struct Options {
    pub sets: Vec<Set>,
    pub prefix: String,
    /// What each client's commands start from.
    pub caller: Caller,
    /// Whether the caller's agent is meant as it is, and keeps its tabs when a client leaves.
    pub keeps_tabs: bool,
    pub timeout_ms: Option<u64>,
    pub viewport: Option<String>,
    /// Whether the chrome-devtools set shows a request's credentials.
    pub reveals_requests: bool,
    /// Folders whose files are permitted, beside the client's roots and the working folder.
    pub roots: Vec<PathBuf>,
    pub projects: Projects,
    /// What every run starts from.
    pub choices: firn_run::Choices,
    pub most_jobs: usize,
}

pub enum Transport {
    Stdio,
    /// Without a token, one is made up and printed.
    Http {
        port: u16,
        token: Option<String>,
    },
}

pub struct Server {
    options: Options,
    host: Box<dyn Host>,
    jobs: workspace::Jobs,
}

impl Server {
    pub fn new(options: Options, host: Box<dyn Host>) -> Result<Arc<Self>> {
        if options.sets.contains(&Set::Browse) && options.sets.contains(&Set::ChromeDevtools) {
            return Err(Error::invalid(
                "browse and chrome-devtools have tools of the same names",
                "give one of them",
            ));
        }
        Ok(Arc::new(Self { options, host, jobs: Default::default() }))
    }

    fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        let families = |set: &Set| match set {
            Set::Browse => &[browse::TOOLS][..],
            Set::ChromeDevtools => devtools::FAMILIES,
            Set::Workspace => workspace::FAMILIES,
            Set::Catalog => &[catalog::TOOLS][..],
        };
        self.options.sets.iter().flat_map(families).copied().flatten()
    }

    fn has(&self, set: Set) -> bool {
        self.options.sets.contains(&set)
    }

    fn instructions(&self) -> String {
        let all = [(Set::Browse, browse::INSTRUCTIONS), (Set::Workspace, workspace::INSTRUCTIONS)];
        all.into_iter().filter(|(set, _)| self.has(*set)).map(|(_, text)| text).collect::<Vec<_>>().join("\n")
    }

    fn listed_tools(&self) -> Value {
        self.tools().map(|tool| tool.listing(&self.options.prefix)).collect()
    }

    /// Starts nothing, and writes nothing.
    pub fn manifest(&self) -> Result<Value> {
        Ok(json!({
            "instructions": self.instructions(), "tools": self.listed_tools(),
            "resources": workspace::resources(self)?, "resourceTemplates": workspace::templates(self),
        }))
    }

    /// Returns when the client has gone or `interrupted` is set, and every run has written its evidence.
    pub fn serve(self: &Arc<Self>, transport: Transport, interrupted: &AtomicBool) -> Result<()> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
        let session = session::Session::new(self);
        let outcome = runtime.block_on(async {
            let serving = async {
                match transport {
                    Transport::Stdio => stdio::serve(&session).await,
                    Transport::Http { port, token } => http::serve(&session, port, token).await,
                }
            };
            let interruption = async {
                while !interrupted.load(Ordering::Relaxed) {
                    tokio::time::sleep(INTERRUPT_CHECK).await;
                }
            };
            tokio::select! {
                outcome = serving => outcome,
                () = interruption => Ok(()),
            }
        });
        self.jobs.cancel_all();
        runtime.shutdown_background();
        self.jobs.await_all();
        session.end();
        outcome
    }
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
