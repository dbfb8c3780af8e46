//! `firn run`: wires a plan to the daemon and the terminal.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::{Arg, ArgAction};
use firn_core::boundary::{Destinations, HostPolicy};
use firn_core::duration::Span;
use firn_core::remote::Grid;
use firn_core::runtime::Runtime;
use firn_core::wire::{Call, Caller, Dispatch, Reply};
use firn_core::{Error, Result};
use firn_run::evidence::time;
use firn_run::report::Status;
use firn_run::{Choices, Elsewhere, Installed, Launch, Plan, Report, Surroundings};
use serde_json::{Value, json};

use super::progress::Progress;
use super::{Local, option, reply, switch};
use crate::arguments::values;
use crate::runtimes;

const RELAXED_EXIT_STATUS: u8 = 2;
const GRID_TIMEOUT: Span = Span(Duration::from_secs(60));

pub fn project_arguments() -> Vec<Arg> {
    vec![
        option("root", "DIR", "The project's folder; the default is the current one."),
        option(
            "config",
            "FILE",
            "The config, from the root; the default is firn.config.json, else seer-snowbrowser.config.json.",
        ),
    ]
}

pub fn arguments() -> Vec<Arg> {
    let own = [
        option("test", "NAME", "Run only these tests, in this order.").action(ArgAction::Append),
        option("parallel-pages", "N", "How many page tests run at once, from 1 to 32."),
        switch(
            "keep-open",
            "Leave the services and the browser running afterwards, until Ctrl-C or firn stop --run.",
        ),
        switch("isolated", "Use an empty profile that is deleted afterwards. A person must confirm it."),
        switch(
            "external-write",
            "Declare that any test may write beyond this machine. A person must confirm it.",
        ),
        switch("update-baselines", "Write the screenshot baselines instead of comparing with them."),
        option(
            "shard",
            "I/N",
            "Run only every Nth test, from the Ith on. firn merge joins the shards' runs.",
        ),
        option("grid", "URL", "Take the browsers from this Selenium Grid or WebDriver endpoint.")
            .conflicts_with_all(["browser-url", "ws-endpoint", "auto-connect"]),
        option("grid-capabilities", "JSON", "Merge these into the request for each browser.")
            .requires("grid"),
        option("grid-timeout", "DURATION", "How long to wait for a browser; the default is 60s.")
            .requires("grid"),
    ];
    project_arguments().into_iter().chain(own).collect()
}

pub struct ThisMachine<'a> {
    pub local: &'a Local,
    pub interrupted: Arc<AtomicBool>,
    pub asking: Asking<'a>,
}

/// Who is asked for a confirmation.
pub enum Asking<'a> {
    Nobody,
    /// At the terminal, or else on the desktop.
    Person,
    Console(firn_console::Confirm<'a>),
}

impl Asking<'_> {
    pub fn person_if(may_ask: bool) -> Self {
        if may_ask { Self::Person } else { Self::Nobody }
    }
}

impl Surroundings for ThisMachine<'_> {
    fn check(&self, call: &Call, caller: &Caller, soon: bool) -> Result<()> {
        let caller = firn_daemon::vault::with_secrets(&self.local.endpoint.home, caller.clone(), call)?;
        firn_commands::prepare(call.clone(), &caller)?;
        if soon && call.command == "a11y" {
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
            // A run keeps to its project, and writes its evidence where the config says.
            confinement: None,
            ..self.local.caller.clone()
        };
        Ok(Box::new(
            self.local.endpoint.line(runtimes::using(&launch.browser, caller), self.interrupted.clone())?,
        ))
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
        firn_engine::browser::launch::require_display(&self.local.caller)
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

/// Those that the flags for every command make.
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

/// Only a flag sends a run to another browser, never the environment.
fn elsewhere(local: &Local) -> Result<Option<Elsewhere>> {
    let Some(url) = local.value("grid") else {
        return Ok(crate::attaching::by_flags(&local.globals, None)?.map(Elsewhere::Attached));
    };
    let patience = local.value("grid-timeout").map_or(Ok(GRID_TIMEOUT), |text| text.parse())?;
    let grid = Grid::new(&url, local.value("grid-capabilities").as_deref(), patience.0.as_millis() as u64)?;
    Ok(Some(Elsewhere::Grid(grid)))
}

pub fn execute(local: &Local) -> Result<Reply> {
    let Local { globals, matches, .. } = local;
    if globals.timeout.is_some() || globals.tab.is_some() {
        return Err(Error::invalid("a run takes neither --timeout nor --tab", "set timeoutMs in the config"));
    }
    if globals.profile.is_some() && matches.get_flag("isolated") {
        return Err(Error::invalid("--profile and --isolated exclude each other", "give one"));
    }
    let choices = Choices {
        tests: values(matches, "test"),
        parallel_pages: local.number("parallel-pages")?,
        keep_open: matches.get_flag("keep-open"),
        isolated: matches.get_flag("isolated"),
        external_write: matches.get_flag("external-write"),
        update_baselines: matches.get_flag("update-baselines"),
        shard: local.value("shard"),
        elsewhere: elsewhere(local)?,
        ..usual_choices(local)
    };
    let machine = ThisMachine {
        local,
        asking: Asking::Person,
        interrupted: firn_os::system::catch_interrupts().map_err(Error::internal)?,
    };
    let (plan, progress) = (Plan::load(&local.project(), &choices, &machine)?, Progress::new(globals.json));
    conclusion(&firn_run::run(&plan, &machine, &|event, report| progress.show(event, report))?)
}

pub fn conclusion(report: &Report) -> Result<Reply> {
    let text = format!("{}\nevidence {}", verdict(report), report.folder.display());
    match report.failure() {
        None if report.status == Status::PassedWithRelaxedWeb => {
            Ok(Reply { exit_status: RELAXED_EXIT_STATUS, ..reply(text, as_data(report))? })
        }
        None => reply(text, as_data(report)),
        Some(error) => {
            Err(error.with_details(json!({"run": as_data(report), "output": firn_core::text::inert(&text)})))
        }
    }
}
