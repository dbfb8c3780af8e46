//! `firn run`: wires a plan to the daemon and the terminal.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use firn_automation::task::{Setting, Task};
use firn_compat_names::seer;
use firn_core::boundary::{Destinations, HostPolicy};
use firn_core::caller::Caller;
use firn_core::detail::{Detail, OUTPUT};
use firn_core::duration::Span;
use firn_core::remote::Grid;
use firn_core::runtime::Runtime;
use firn_core::text::{count, inert_line};
use firn_core::{Error, Result};
use firn_protocol::commands::Accessibility;
use firn_protocol::wire::{Call, Dispatch, Reply};
use firn_run::evidence::time;
use firn_run::registry::Registered;
use firn_run::report::Status;
use firn_run::{
    CONFIG_FILE, Changed, Choices, Installed, Launch, Plan, Project, RemoteBrowser, Report, RunHost,
    Selection, TaskSetting,
};
use serde_json::{Value, json};

use super::progress::Progress;
use super::{Local, annotations, reply};
use crate::runtimes;

const RUN: Detail<Value> = Detail::named("run");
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
    /// Run only these tests, in this order. In a name, * is any text.
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Run only the tests with one of these tags.
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    tag: Vec<String>,
    /// Leave out the tests with one of these tags.
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    skip_tag: Vec<String>,
    /// Run only the tests in whose names this regular expression is found, in upper or lower case.
    #[arg(long, value_name = "PATTERN")]
    grep: Option<String>,
    /// Run only the tests that failed, were flaky or were skipped in the last run.
    #[arg(long)]
    last_failed: bool,
    /// Run only the tests that a change since they last passed can affect, or one since this Git revision. The first such run
    /// runs all, and records what each executes.
    #[arg(long, value_name = "REV", num_args = 0..=1, conflicts_with_all = ["shard", "keep_open"])]
    changed: Option<Option<String>>,
    /// Run as with --changed, and again whenever a file is saved, until Ctrl-C.
    #[arg(long, conflicts_with_all = ["shard", "keep_open", "list", "last_failed"])]
    watch: bool,
    /// List the chosen tests, and run nothing.
    #[arg(long)]
    list: bool,
    /// Run each test this many times, and report its flake rate.
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
    /// Fail the run if a test passes only at a retry.
    #[arg(long)]
    fail_on_flaky: bool,
    /// Begin no more tests once this many have failed.
    #[arg(long, value_name = "N")]
    max_failures: Option<usize>,
    /// Give one of the config's variables this value.
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Use this as the config's baseUrl. Services are then started only if a test still reaches one.
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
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
    /// Write the screenshot and snapshot baselines instead of comparing with them.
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

impl ThisMachine<'_> {
    fn caller_in(&self, launch: &Launch, profile: &str, destinations: &Destinations) -> Caller {
        let caller = Caller {
            profile: profile.to_owned(),
            headful: launch.headful,
            quiet: true,
            test_id_attributes: launch.test_id_attributes.clone(),
            destinations: destinations.clone(),
            browser_options: launch.options.clone(),
            // No path policy: a run stays in its project, and writes evidence where the config says.
            confinement: None,
            ..self.local.caller.clone()
        };
        runtimes::using(&launch.browser, caller)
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
        self.local.endpoint.line(self.caller_in(launch, profile, destinations), self.interrupted.clone())
    }

    fn run_task(&self, task: &firn_run::Task, given: TaskSetting) -> Result<()> {
        // The browser is running, so the task needs none of its options, which may hold a key.
        let caller = Caller {
            lease: Some(given.lease),
            quiet: false,
            browser_options: Default::default(),
            ..self.caller_in(given.launch, given.profile, given.destinations)
        };
        let setting = Setting {
            home: &self.local.endpoint.home,
            folder: &task.folder,
            caller: json!(caller).to_string(),
            variables: task.env.clone(),
            log: Some(given.log),
            timeout: Some(given.timeout),
            interrupted: &self.interrupted,
        };
        let whole = Task {
            task_path: task.file.clone(),
            inputs: task.inputs.clone(),
            artifacts_dir: given.artifacts,
            ..Task::in_folder(&task.folder)
        };
        whole.run(&setting).map(drop)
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

    fn home(&self) -> &firn_core::home::Home {
        &self.local.endpoint.home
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
pub fn usual_choices(Local { globals, caller, .. }: &Local) -> Choices {
    Choices {
        runtime: globals.runtime,
        profile: globals.profile.clone(),
        default_profile: crate::variable("FIRN_PROFILE"),
        headful: globals.headful.then_some(true),
        hosts: globals.hosts.clone(),
        browser_options: caller.browser_options.clone(),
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
        selection: Selection {
            names: args.test,
            tags: args.tag,
            skipped_tags: args.skip_tag,
            grep: args.grep,
            last_failed: args.last_failed,
            changed: args
                .changed
                .or(args.watch.then_some(None))
                .map(|since_revision| Changed { since_revision }),
        },
        repeat: args.repeat,
        fail_on_flaky: args.fail_on_flaky,
        max_failures: args.max_failures,
        set: args.set.iter().map(|pair| name_and_value("--set", pair)).collect::<Result<_>>()?,
        base_url: args.base_url,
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
    let project = args.project.find(local);
    if args.list {
        return listing(local, &Plan::preview(&project, &choices, &machine)?);
    }
    match args.watch {
        true => super::run_watch::watch(&machine, &project, choices),
        false => run_once(&machine, &project, &choices),
    }
}

pub(super) fn run_once(machine: &ThisMachine, project: &Project, choices: &Choices) -> Result<Reply> {
    let globals = &machine.local.globals;
    let annotates = !globals.json && crate::variable("GITHUB_ACTIONS").is_some_and(|value| value == "true");
    let plan = Plan::load(project, choices, machine).inspect_err(|error| {
        annotates
            .then(|| annotations::of_config(error))
            .flatten()
            .iter()
            .for_each(|line| crate::output::print(line));
    })?;
    let progress = Progress::new(globals.json);
    let report = firn_run::run(&plan, machine, &|event, report| progress.show(event, report))?;
    annotates
        .then(|| annotations::of_run(&report))
        .iter()
        .flatten()
        .for_each(|line| crate::output::print(line));
    conclusion(&report)
}

/// Reads the `NAME=VALUE` of a flag.
pub fn name_and_value(flag: &str, pair: &str) -> Result<(String, String)> {
    let (name, value) = pair
        .split_once('=')
        .filter(|(name, _)| !name.trim().is_empty())
        .ok_or_else(|| Error::invalid(format!("a {flag} has no key"), "write KEY=VALUE"))?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn listing(local: &Local, plan: &Plan) -> Result<Reply> {
    let tests = plan.listing();
    let lines = tests.iter().map(|test| {
        let file = test.location.file.strip_prefix(&local.caller.folder).unwrap_or(&test.location.file);
        let tags = String::from_iter(test.tags.iter().map(|tag| format!(" @{tag}")));
        let reason = firn_core::text::around(": ", test.reason.as_ref(), "");
        inert_line(&format!(
            "{} ({}{tags}) {}:{}{reason}",
            test.name,
            test.kind,
            file.display(),
            test.location.line
        ))
    });
    reply(Vec::from_iter(lines.chain([count(tests.len(), "test")])).join("\n"), json!({"tests": tests}))
}

pub fn conclusion(report: &Report) -> Result<Reply> {
    let text = format!("{}\nevidence {}", verdict(report), report.folder.display());
    match report.failure() {
        None if report.status == Status::PassedWithRelaxedWeb => {
            Ok(Reply { exit_status: RELAXED_EXIT_STATUS, ..reply(text, as_data(report))? })
        }
        None => reply(text, as_data(report)),
        Some(error) => Err(error.with(RUN, as_data(report)).with(OUTPUT, firn_core::text::inert(&text))),
    }
}
