//! `firn run`: wires a plan to the daemon and the terminal.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use firn_compat_names::seer;
use firn_core::boundary::{Destinations, HostPolicy};
use firn_core::caller::Caller;
use firn_core::detail::OUTPUT;
use firn_core::duration::Span;
use firn_core::remote::Grid;
use firn_core::runtime::Runtime;
use firn_core::{Error, Result};
use firn_protocol::commands::Accessibility;
use firn_protocol::wire::{Call, Dispatch, Reply};
use firn_run::evidence::time;
use firn_run::registry::Registered;
use firn_run::report::Status;
use firn_run::{CONFIG_FILE, Choices, Installed, Launch, Plan, Project, RemoteBrowser, Report, RunHost};
use serde_json::{Value, json};

use super::progress::Progress;
use super::{Local, reply};
use crate::runtimes;

const RELAXED_EXIT_STATUS: u8 = 2;
const GRID_TIMEOUT: Span = Span(Duration::from_secs(60));

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// The project's folder; the default is the current one.
    #[arg(long, value_name = "DIR")]
    pub root: Option<String>,
    #[arg(long, value_name = "FILE", help = format!("The config, from the root; the default is {CONFIG_FILE}, else {}", seer::CONFIG_FILE))]
    pub config: Option<String>,
}

impl ProjectArgs {
    pub fn find(&self, local: &Local) -> Project {
        Project::find(&local.caller.folder, self.root.as_deref(), self.config.as_deref())
    }

    /// The project as a registry entry. Its root is the folder that was given, wherever the config is.
    pub fn registered(&self, local: &Local) -> Result<Registered> {
        Registered::of(&Project {
            root: local.path(self.root.as_deref().unwrap_or_default()),
            ..self.find(local)
        })
    }
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    project: ProjectArgs,
    /// Run only these tests, in this order.
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// How many page tests run at once, from 1 to 32.
    #[arg(long, value_name = "N")]
    parallel_pages: Option<usize>,
    /// Leave the services and the browser running afterwards, until Ctrl-C or firn stop --run.
    #[arg(long)]
    keep_open: bool,
    /// Use an empty profile that is deleted afterwards. A person must confirm it.
    #[arg(long)]
    isolated: bool,
    /// Declare that any test may write beyond this machine. A person must confirm it.
    #[arg(long)]
    external_write: bool,
    /// Write the screenshot baselines instead of comparing with them.
    #[arg(long)]
    update_baselines: bool,
    /// Run only every Nth test, from the Ith on. firn merge joins the shards' runs.
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,
    /// Take the browsers from this Selenium Grid or WebDriver endpoint.
    #[arg(long, value_name = "URL", conflicts_with_all = ["browser-url", "ws-endpoint", "auto-connect"])]
    grid: Option<String>,
    /// Merge these into the request for each browser.
    #[arg(long, value_name = "JSON", requires = "grid")]
    grid_capabilities: Option<String>,
    /// How long to wait for a browser; the default is 60s.
    #[arg(long, value_name = "DURATION", requires = "grid")]
    grid_timeout: Option<String>,
}

pub struct ThisMachine<'a> {
    pub local: &'a Local,
    pub interrupted: Arc<AtomicBool>,
    pub asking: Asking<'a>,
}

/// Who is asked for a confirmation.
pub enum Asking<'a> {
    Nobody,
    /// Asks at the terminal, or else in a desktop dialog.
    Person,
    Console(firn_console::Confirm<'a>),
}

impl Asking<'_> {
    pub fn person_if(may_ask: bool) -> Self {
        if may_ask { Self::Person } else { Self::Nobody }
    }
}

impl RunHost for ThisMachine<'_> {
    fn check(&self, call: &Call, caller: &Caller, soon: bool) -> Result<()> {
        let caller = firn_daemon::vault::with_secrets(&self.local.endpoint.home, caller.clone(), call)?;
        firn_commands::prepare(call.clone(), &caller)?;
        if soon && call.arguments::<Accessibility>().is_some() {
            firn_core::packs::AXE.require(&self.local.endpoint.home)?;
        }
        Ok(())
    }

    fn find_browser(&self, runtime: Option<Runtime>, profile: &str) -> Result<Installed> {
        runtimes::find(
            &self.local.endpoint.home,
            &Caller { profile: profile.to_owned(), ..self.local.caller.clone() },
            runtime,
        )
    }

    fn connect(
        &self,
        launch: &Launch,
        profile: &str,
        destinations: &Destinations,
    ) -> Result<Box<dyn Dispatch>> {
        let caller = Caller {
            profile: profile.to_owned(),
            headful: launch.headful,
            quiet: true,
            test_id_attributes: launch.test_id_attributes.clone(),
            destinations: destinations.clone(),
            // No path policy: a run stays in its project, and writes evidence where the config says.
            confinement: None,
            ..self.local.caller.clone()
        };
        self.local.endpoint.line(runtimes::using(&launch.browser, caller), self.interrupted.clone())
    }

    fn saved_policy(&self, profile: &str) -> Result<HostPolicy> {
        firn_daemon::saved_policy::read(&self.local.endpoint.home, profile)
    }

    fn stored_secrets(&self) -> Result<Vec<String>> {
        firn_daemon::vault::Vault::values_at_hand(&self.local.endpoint.home)
    }

    fn secret_origins(&self, name: &str) -> Option<Vec<firn_core::address::Origin>> {
        Some(firn_daemon::vault::Vault::read(&self.local.endpoint.home).ok()?.secrets.remove(name)?.origins)
    }

    fn proxies(&self) -> Result<firn_core::proxy::Proxies> {
        self.local.caller.proxies()
    }

    fn require_display(&self) -> Result<()> {
        firn_engine::launch::command_line::require_display(&self.local.caller)
    }

    fn confirm(&self, what: &str) -> Result<&'static str> {
        match self.asking {
            Asking::Nobody => Err(firn_mcp::unattended()),
            Asking::Person => firn_os::ask::confirm(what, &self.interrupted),
            Asking::Console(confirm) => confirm(what),
        }
    }

    fn interrupted(&self) -> &Arc<AtomicBool> {
        &self.interrupted
    }

    fn channels(&self) -> PathBuf {
        self.local.endpoint.home.channels()
    }
}

pub fn verdict(report: &Report) -> String {
    format!("run {}: {} in {}", report.status, report.tally(), time(report.duration_ms))
}

pub fn as_data(report: &Report) -> Value {
    let mut data = json!(report);
    data["directory"] = report.folder.to_string_lossy().into();
    data
}

/// The run choices that come from the global flags and `FIRN_PROFILE`.
pub fn usual_choices(Local { globals, .. }: &Local) -> Choices {
    Choices {
        runtime: globals.runtime,
        profile: globals.profile.clone(),
        default_profile: crate::variable("FIRN_PROFILE"),
        headful: globals.headful.then_some(true),
        hosts: globals.hosts.clone(),
        read_only: globals.read_only,
        ..Choices::default()
    }
}

/// The Grid or attached browser for a run. Only a flag can choose one, never the environment.
fn remote_browser(local: &Local, args: &Run) -> Result<Option<RemoteBrowser>> {
    let Some(url) = &args.grid else {
        return Ok(crate::attaching::by_flags(&local.globals, None)?.map(RemoteBrowser::Attached));
    };
    let time_limit = args.grid_timeout.as_ref().map_or(Ok(GRID_TIMEOUT), |text| text.parse())?;
    let grid = Grid::new(url, args.grid_capabilities.as_deref(), time_limit.0.as_millis() as u64)?;
    Ok(Some(RemoteBrowser::Grid(grid)))
}

pub fn execute(local: &Local, args: Run) -> Result<Reply> {
    let globals = &local.globals;
    if globals.timeout.is_some() || globals.tab.is_some() {
        return Err(Error::invalid("a run takes neither --timeout nor --tab", "set timeoutMs in the config"));
    }
    if globals.profile.is_some() && args.isolated {
        return Err(Error::invalid("--profile and --isolated exclude each other", "give one"));
    }
    let choices = Choices {
        remote_browser: remote_browser(local, &args)?,
        tests: args.test,
        parallel_pages: args.parallel_pages,
        keep_open: args.keep_open,
        isolated: args.isolated,
        external_write: args.external_write,
        update_baselines: args.update_baselines,
        shard: args.shard,
        ..usual_choices(local)
    };
    let machine = ThisMachine {
        local,
        asking: Asking::Person,
        interrupted: firn_os::system::catch_interrupts().map_err(Error::internal)?,
    };
    let (plan, progress) =
        (Plan::load(&args.project.find(local), &choices, &machine)?, Progress::new(globals.json));
    conclusion(&firn_run::run(&plan, &machine, &|event, report| progress.show(event, report))?)
}

pub fn conclusion(report: &Report) -> Result<Reply> {
    let text = format!("{}\nevidence {}", verdict(report), report.folder.display());
    match report.failure() {
        None if report.status == Status::PassedWithRelaxedWeb => {
            Ok(Reply { exit_status: RELAXED_EXIT_STATUS, ..reply(text, as_data(report))? })
        }
        None => reply(text, as_data(report)),
        Some(error) => Err(error
            .with_details(json!({"run": as_data(report)}))
            .with(OUTPUT, firn_core::text::inert(&text))),
    }
}
