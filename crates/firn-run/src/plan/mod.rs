//! The plan: a config and a caller's choices, fully resolved and validated before anything starts.

mod assertions;
mod boundaries;
mod capabilities;
mod compiler;
mod contract;
mod extensions;
mod filling;
mod flow;
mod logins;
mod origins;
mod procedure;
mod programs;
mod readings;
mod requests;
mod scenarios;
mod selection;
mod shards;
mod steps;
mod template;
mod test_kinds;
mod variables;
mod whole_run;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use compiler::{Compiler, require_inside};
use firn_compat_names::seer::Preference;
use firn_core::boundary::{Destinations, HostPolicy, WritePolicy};
use firn_core::browser_options::BrowserOptions;
use firn_core::remote::{Backend, Grid, Running};
use firn_core::runtime::Feature;
use firn_core::text::{around, count};
use firn_core::{Error, Result};
use firn_protocol::wire::Call;
pub(crate) use flow::CompiledFlow;
pub(crate) use origins::OwnOrigins;
pub use procedure::Task;
pub(crate) use procedure::{Procedure, Program, Purpose, State, Step, StepOperation};
pub(crate) use programs::BASE_URL_VARIABLE;
pub(crate) use requests::{Captured, Exchange, Part};
pub use selection::Selection;
pub(crate) use steps::chain;
pub(crate) use template::{LateValues, UNIQUE_SLOT, as_literal, open_quote};
use url::Url;
pub(crate) use variables::unique;

use crate::config::{ConfigFiles, ConfigPath, CopyLogin, When};
use crate::impact::{Impact, WorkTree};
use crate::ports::Reservation;
use crate::report::{Shard, TestKind};
use crate::up::Up;
use crate::{Project, RunHost};

pub(crate) const MOST_EXTENSIONS: usize = 16;

/// What the caller asks for beyond the config. Nothing here can stand in for a confirmation.
#[derive(Clone, Default)]
pub struct Choices {
    pub selection: Selection,
    /// How many times each test runs.
    pub repeat: Option<u32>,
    pub fail_on_flaky: bool,
    /// No test begins once so many have failed.
    pub max_failures: Option<usize>,
    /// Values for the config's variables.
    pub set: BTreeMap<String, String>,
    pub base_url: Option<String>,
    pub browser_options: BrowserOptions,
    pub runtime: Option<Preference>,
    pub profile: Option<String>,
    /// The profile from the environment. It overrides the config's, but does not rule out isolation.
    pub default_profile: Option<String>,
    pub parallel_pages: Option<usize>,
    pub headful: Option<bool>,
    pub keep_open: bool,
    /// With `keep_open`: no test runs, so that breakpoints can be set first.
    pub debug_only: bool,
    pub isolated: bool,
    pub external_write: bool,
    pub update_baselines: bool,
    pub hosts: HostPolicy,
    /// Refuses external writes without asking for a confirmation.
    pub read_only: bool,
    /// Starts no services because they are running already, as during `firn keep`.
    pub without_services: bool,
    /// The automatic ports to take again if they are free, by service.
    pub former_ports: BTreeMap<String, u16>,
    /// Leaves out the run's set-up and tear-down, which would change the data of services that are in use.
    pub without_hooks: bool,
    /// The config may have only scenarios, as it is examined and not run.
    pub may_lack_tests: bool,
    /// The steps are a flow's, which an agent takes in its own tab and under its own rules.
    pub is_in_agent_tab: bool,
    /// No value is read from the process environment, as the caller may not see that.
    pub hides_environment: bool,
    /// The folder for runs, overriding `artifacts.directory`.
    pub runs: Option<PathBuf>,
    /// Variables that override the process environment.
    pub variables: BTreeMap<String, String>,
    pub remote_browser: Option<RemoteBrowser>,
    /// The shard to run, as `I/N`.
    pub shard: Option<String>,
}

impl Choices {
    /// The flags that make the run test something else than its config says, or under other rules.
    pub(crate) fn overrides(&self) -> Vec<String> {
        let flags = [
            ("--base-url", self.base_url.is_some()),
            ("--set", !self.set.is_empty()),
            ("--read-only", self.read_only),
            ("host rules", self.hosts != HostPolicy::default()),
            ("certificates or browser arguments", !self.browser_options.is_empty()),
            ("a remote browser", self.remote_browser.is_some()),
        ];
        flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag.to_owned()).collect()
    }
}

/// Where a run gets its browsers, if firn does not start them.
#[derive(Clone)]
pub enum RemoteBrowser {
    Attached(Running),
    Grid(Grid),
}

pub struct Plan {
    pub(crate) name: String,
    pub(crate) project: Project,
    pub(crate) files: Arc<ConfigFiles>,
    pub(crate) choices: Choices,
    pub(crate) base_url: Option<Url>,
    pub(crate) runs: PathBuf,
    /// Whether old runs in `runs` are deleted. A caller that chooses the folder prunes it itself.
    pub(crate) prunes_runs: bool,
    pub runtime: Preference,
    pub(crate) may_substitute: bool,
    pub profile: String,
    pub(crate) isolated: bool,
    pub(crate) remote_browser: Option<RemoteBrowser>,
    pub(crate) copy_login: CopyLogin,
    pub(crate) shard: Option<Shard>,
    pub(crate) headful: bool,
    pub(crate) test_id_attributes: Vec<String>,
    pub(crate) keep_open: bool,
    pub(crate) parallel_pages: usize,
    pub(crate) repeats: u32,
    pub(crate) browser_options: BrowserOptions,
    pub(crate) screenshots: When,
    pub(crate) video: When,
    pub(crate) trace: bool,
    pub(crate) update_baselines: bool,
    pub(crate) retry_relaxed_web: bool,
    pub(crate) auth: Option<Auth>,
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) services: Vec<Service>,
    /// Set if `firn up` runs those services already.
    pub(crate) up: Option<Up>,
    pub(crate) tests: Vec<Test>,
    /// How many there are to choose from.
    pub(crate) tests_in_config: usize,
    /// Under `--changed`: why the tests run, and which of them are only in reserve.
    pub(crate) impact: Option<Impact>,
    /// The logins of the tests' roles.
    pub(crate) roles: BTreeMap<String, Procedure>,
    pub(crate) setup: Option<Procedure>,
    pub(crate) teardown: Option<Procedure>,
    /// What a reader of the run should know about the plan.
    pub(crate) notes: Vec<String>,
    /// The external writes that a person must confirm, in words.
    pub(crate) writes: Vec<String>,
    pub(crate) may_ask_for_writes: bool,
    pub(crate) write_policy: WritePolicy,
    /// The host rules of the config and the caller, without the profile's saved ones.
    pub(crate) destinations: Destinations,
    pub(crate) secrets: Vec<String>,
    /// The secrets that steps enter into pages, by name.
    pub(crate) bound_secrets: Vec<(String, firn_core::secrets::Secret)>,
    /// The origins into which a secret that is bound to none may be entered.
    pub(crate) named_origins: Vec<firn_core::boundary::OriginRule>,
    pub(crate) own_origins: OwnOrigins,
}

pub(crate) struct Auth {
    pub check: (String, Procedure),
    pub recover: Option<(String, Procedure)>,
}

pub(crate) struct Capability {
    pub feature: Feature,
    pub label: String,
    pub call: Call,
    /// The tests that the capability applies to; `None` is all.
    pub tests: Option<Vec<String>>,
    pub may_degrade: bool,
    /// Set if the request names a permission, device or setting that firn does not know.
    pub unknown: Option<Error>,
}

pub(crate) struct Service {
    pub name: String,
    pub program: Program,
    pub ports: Vec<u16>,
    /// Its port, if that is automatic.
    pub reserved: Option<Reservation>,
    pub may_reuse: bool,
    pub ready_url: Option<Url>,
    pub ready_port: Option<u16>,
    pub ready_log: Option<String>,
    pub timeout: Duration,
}

impl Service {
    fn fixed_ports(&self) -> Vec<u16> {
        self.ports
            .iter()
            .copied()
            .filter(|port| self.reserved.as_ref().is_none_or(|reserved| reserved.port != *port))
            .collect()
    }
}

pub(crate) struct Test {
    pub name: String,
    /// Its name, and those that it shares with the other rows and devices of the same test.
    pub names: Vec<String>,
    pub source: ConfigPath,
    pub kind: TestKind,
    pub tags: Vec<String>,
    pub timeout: Duration,
    pub retries: u32,
    pub writes_outside: bool,
    pub uses_profile_cookies: bool,
    pub role: Option<String>,
    /// The call that emulates its device.
    pub device: Option<Call>,
    pub procedure: Procedure,
}

impl Test {
    pub fn needs_browser(&self) -> bool {
        self.uses_profile_cookies || self.procedure.state.is_some()
    }

    /// Whether it starts with the profile's login.
    pub fn needs_profile(&self) -> bool {
        self.uses_profile_cookies || matches!(self.procedure.state, Some(State::Clean | State::Shared))
    }

    pub fn is_among(&self, names: &[String]) -> bool {
        self.names.iter().any(|name| names.contains(name))
    }

    pub fn may_share_the_browser(&self) -> bool {
        matches!(self.kind, TestKind::Page | TestKind::Task) && !self.writes_outside
    }
}

impl Plan {
    pub fn load(project: &Project, choices: &Choices, run_host: &dyn RunHost) -> Result<Self> {
        Self::with_services_that_are_up(project, choices, run_host, true)
    }

    /// What `load` would plan, without requiring the secrets, files and packs that only a run needs.
    pub fn preview(project: &Project, choices: &Choices, run_host: &dyn RunHost) -> Result<Self> {
        Self::with_services_that_are_up(project, choices, run_host, false)
    }

    fn with_services_that_are_up(
        project: &Project,
        choices: &Choices,
        run_host: &dyn RunHost,
        to_run: bool,
    ) -> Result<Self> {
        let Some(up) = Up::find(&run_host.home().channels(), project).filter(|_| !choices.without_services)
        else {
            return Compiler::compile(project, choices, run_host, (to_run, None));
        };
        let mut plan = Compiler::compile(project, choices, run_host, (to_run, Some(&up)))?;
        match up.objection(&plan.services) {
            _ if plan.services.is_empty() => {}
            None => {
                plan.notes.extend(plan.doubt_about(&up, run_host));
                plan.up = Some(up);
            }
            Some(objection) => {
                plan = Compiler::compile(project, choices, run_host, (to_run, None))?;
                plan.notes.push(format!(
                    "the services of firn up are not used, as {objection}; firn up starts them anew"
                ));
            }
        }
        Ok(plan)
    }

    /// A plan with only the services, on the ports of `up` if that is given.
    pub fn of_services(
        project: &Project,
        choices: &Choices,
        run_host: &dyn RunHost,
        up: Option<&Up>,
    ) -> Result<Self> {
        let choices = Choices { debug_only: true, without_hooks: true, ..choices.clone() };
        let plan = Compiler::compile(project, &choices, run_host, (true, up))?;
        match plan.services.is_empty() {
            true => Err(Error::invalid(
                "the config has no services",
                r#"add the app's server to "services"; firn init finds most"#,
            )),
            false => Ok(plan),
        }
    }

    /// Like `preview`, but as if no services were up.
    pub fn examine(project: &Project, choices: &Choices, run_host: &dyn RunHost) -> Result<Self> {
        Compiler::compile(project, choices, run_host, (false, None))
    }

    /// Whether a service reloads its code cannot be known.
    pub fn doubt_about(&self, up: &Up, run_host: &dyn RunHost) -> Option<String> {
        let tree = WorkTree::of(&self.project, run_host.home().root());
        let configs = [self.files.included(), vec![self.project.config.clone()]].concat();
        let mut written = tree.written_after(up.status.started_ms);
        written.retain(|name| !configs.iter().any(|config| tree.is_same_file(name, config)));
        let others = (written.len() > 1).then(|| count(written.len() - 1, "other file"));
        Some(format!(
            "{}{} changed after firn up; a service that does not reload needs firn up --restart",
            tree.shown(written.first()?),
            around(" and ", others, "")
        ))
    }

    /// The tests that run in any case.
    pub(crate) fn chosen_tests(&self) -> impl Iterator<Item = &Test> {
        self.tests
            .iter()
            .filter(|test| self.impact.as_ref().is_none_or(|impact| impact.in_reserve_for(test).is_none()))
    }

    pub(crate) fn backend(&self) -> Backend {
        match self.remote_browser {
            None => Backend::Managed,
            Some(RemoteBrowser::Attached(_)) => Backend::Attached,
            Some(RemoteBrowser::Grid(_)) => Backend::Grid,
        }
    }

    /// Whether the run's logins come from the named profile.
    pub(crate) fn uses_profile(&self) -> bool {
        match self.backend() {
            Backend::Managed => !self.isolated,
            backend => backend == Backend::Grid && self.copy_login == CopyLogin::FromProfile,
        }
    }

    pub(crate) fn has_tests_in(&self, state: State) -> bool {
        self.tests.iter().any(|test| test.procedure.state == Some(state))
    }

    /// Extensions run only in the default browser context, so a clean state needs a browser for each test.
    pub(crate) fn has_browser_per_test(&self) -> bool {
        self.remote_browser.is_none()
            && (self.has_tests_in(State::Clean) || self.has_tests_in(State::OfRole))
            && self.capabilities.iter().any(|one| one.feature == Feature::Extensions)
    }

    pub fn needs_browser(&self) -> bool {
        self.keep_open && (!self.capabilities.is_empty() || self.tests.is_empty())
            || self.tests.iter().any(Test::needs_browser)
            || self
                .roles
                .values()
                .chain(&self.setup)
                .chain(&self.teardown)
                .any(|procedure| procedure.state.is_some())
    }

    /// Certificates and arguments hold for a whole browser. A second one leaves the profile's to others, such as another checkout.
    pub(crate) fn has_browser_beside_profile(&self) -> bool {
        self.remote_browser.is_none()
            && !self.isolated
            && !self.browser_options.is_empty()
            && !self.has_tests_in(State::Shared)
    }
}
