//! What a run needs from the program around it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use firn_core::Result;
use firn_core::boundary::{Destinations, HostPolicy};
use firn_core::browser_options::BrowserOptions;
use firn_core::caller::{BrowserSource, Caller};
use firn_core::runtime::Runtime;
use firn_protocol::wire::{Call, Dispatch};

#[derive(Clone)]
pub struct Installed {
    pub runtime: Runtime,
    /// `None` for the default browser, which any other command would get.
    pub executable: Option<PathBuf>,
    /// Whether the user named this very program, which is then never replaced.
    pub is_pinned: bool,
    /// Where the browser keeps the run's profile.
    pub source: BrowserSource,
}

#[derive(Clone)]
pub struct Launch {
    pub browser: Installed,
    pub headful: bool,
    pub test_id_attributes: Vec<String>,
    pub options: BrowserOptions,
}

/// In whose tabs a task runs, and where what it makes goes.
pub struct TaskSetting<'a> {
    pub launch: &'a Launch,
    pub profile: &'a str,
    pub destinations: &'a Destinations,
    pub lease: u64,
    pub artifacts: PathBuf,
    /// Gets what the task prints.
    pub log: std::fs::File,
    pub timeout: std::time::Duration,
}

pub trait RunHost: Sync {
    /// Validates a call's arguments. With `soon`, also checks what must exist when the call is made.
    fn check(&self, call: &Call, caller: &Caller, soon: bool) -> Result<()>;

    /// A browser of this runtime, or else the default one.
    fn find_browser(&self, runtime: Option<Runtime>, profile: &str) -> Result<Installed>;

    fn saved_policy(&self, profile: &str) -> Result<HostPolicy>;

    /// Values to keep out of the evidence, beside the config's own.
    fn stored_secrets(&self) -> Result<Vec<String>>;

    /// The origins of the stored secret of this name, if there is one.
    fn secret_origins(&self, name: &str) -> Option<Vec<firn_core::address::Origin>>;

    /// The browser's proxies, for the requests that a run makes itself.
    fn proxies(&self) -> Result<firn_core::proxy::Proxies>;

    fn require_display(&self) -> Result<()>;

    /// Opens a daemon connection, on which a browser lease can begin.
    fn connect(
        &self,
        launch: &Launch,
        profile: &str,
        destinations: &Destinations,
    ) -> Result<Box<dyn Dispatch>>;

    fn run_task(&self, task: &crate::Task, setting: TaskSetting) -> Result<()>;

    /// Asks a person, and returns where the yes was given.
    fn confirm(&self, what: &str) -> Result<&'static str>;

    /// Set when the run is to end.
    fn interrupted(&self) -> &Arc<AtomicBool>;

    fn home(&self) -> &firn_core::home::Home;
}
