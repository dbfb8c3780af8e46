//! The MCP server. Its tools map onto the command catalog and onto runs, which it reaches only through [`Host`].

#[macro_use]
mod tool;

mod arguments;
mod browse;
mod catalog;
mod handler;
mod http;
mod messages;
mod pictures;
mod session;
mod sessionless;
mod stdio;
mod workspace;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use arguments::{read_arguments, schema_of};
pub use browse::BROWSE;
pub use catalog::CATALOG;
use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::{Error, Result};
use firn_protocol::commands::BatchStep;
use firn_protocol::wire::{Call, Dispatch, Reply};
use firn_run::RunHost;
use firn_run::registry::Registered;
use serde_json::{Value, json};
pub use session::ToolCall;
pub use tool::{Access, Answer, Flag, Tool, ToolSet, is_on};
pub use workspace::{WORKSPACE, unattended};

const INTERRUPT_CHECK: Duration = Duration::from_millis(50);

/// What the MCP server needs from the `firn` binary.
pub trait Host: Send + Sync {
    fn home(&self) -> &Home;

    /// Carries out a command of the catalog. The reply has both text and data.
    fn call(&self, caller: &Caller, call: Call, cancelled: &Arc<AtomicBool>) -> Result<Reply>;

    /// A connection to the daemon, which is started if need be.
    fn connect(&self, caller: &Caller) -> Result<Box<dyn Dispatch>>;

    /// Parses a command line as a step of a batch.
    fn step(&self, line: &str) -> Result<BatchStep>;

    /// The usage of one command of the catalog, or of all.
    fn help(&self, command: Option<&str>) -> Result<String>;

    /// Carries out one of the command line's own commands, such as `doctor`.
    fn local(&self, words: &[String]) -> Result<Reply>;

    /// Like `local`, but as `caller`, for a command about an agent's tabs or files.
    fn local_as(&self, caller: Caller, words: &[String], cancelled: &Arc<AtomicBool>) -> Result<Reply>;

    /// The caller, with its project's base URL and the kept flows that the call's reply may mention.
    fn with_project(&self, caller: Caller, call: &Call) -> Caller;

    fn run_host(&self, interrupted: Arc<AtomicBool>, may_ask: bool) -> Box<dyn RunHost + '_>;
}

pub enum Projects {
    None,
    One(Registered),
    Registry,
}

pub struct Options {
    pub sets: Vec<&'static ToolSet>,
    pub prefix: String,
    /// The template for each client's caller.
    pub caller: Caller,
    /// Whether clients use `caller.agent` unchanged, and leave its tabs open when they disconnect.
    pub keeps_tabs: bool,
    pub timeout_ms: Option<u64>,
    pub viewport: Option<String>,
    /// Whether a tool that has no argument for it shows a request's credentials.
    pub reveals_requests: bool,
    /// Folders whose files are permitted, beside the client's roots and the working folder.
    pub roots: Vec<PathBuf>,
    pub projects: Projects,
    /// The default choices of every run.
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
    pub options: Options,
    pub host: Box<dyn Host>,
    jobs: workspace::Jobs,
}

impl Server {
    pub fn new(options: Options, host: Box<dyn Host>) -> Result<Arc<Self>> {
        let server = Self { options, host, jobs: Default::default() };
        let mut sets = BTreeMap::new();
        if let Some((first, second)) =
            server.tools().find_map(|(set, tool)| Some((sets.insert(tool.name, set.name)?, set.name)))
        {
            return Err(Error::invalid(
                format!("{first} and {second} have tools of the same names"),
                "give one of them",
            ));
        }
        Ok(server.into())
    }

    fn tools(&self) -> impl Iterator<Item = (&'static ToolSet, &'static Tool)> {
        self.options.sets.iter().flat_map(|set| set.tools().map(|tool| (*set, tool)))
    }

    fn has_workspace(&self) -> bool {
        self.options.sets.iter().any(|set| set.name == WORKSPACE.name)
    }

    fn instructions(&self) -> String {
        self.options
            .sets
            .iter()
            .map(|set| set.instructions)
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn listed_tools(&self) -> Value {
        self.tools().map(|(_, tool)| tool.listing(&self.options.prefix)).collect()
    }

    /// The instructions, tools and resources as JSON. It starts nothing and writes nothing.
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
        let session = session::ClientSession::new(self);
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
