//! The plan: a config and a caller's choices, fully resolved and validated before anything starts.

use firn_compat_names::seer::Preference;
use firn_core::target::Target;
use firn_protocol::changes::{Acted, Navigated};
use firn_protocol::commands::{ActionClicked, AuditReport, Baseline, ExtensionItems, Upload, Verified};
use firn_protocol::wire::Typed;
mod assertions;
mod boundaries;
mod capabilities;
mod compiler;
mod contract;
mod origins;
mod programs;
mod shards;
mod steps;
mod test_kinds;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use compiler::{Compiler, require_inside};
use firn_core::boundary::{Destinations, HostPolicy, WritePolicy};
use firn_core::remote::{Backend, Grid, Running};
use firn_core::runtime::Feature;
use firn_core::{Error, Result};
use firn_protocol::wire::Call;
pub(crate) use origins::OwnOrigins;
use serde_json::Value;
pub(crate) use steps::chain;
use url::Url;

use crate::config::{CopyLogin, Expect, Screenshots};
use crate::report::{Shard, TestKind};
use crate::{Project, RunHost};

pub(crate) const MOST_EXTENSIONS: usize = 16;

/// What the caller asks for beyond the config. Nothing here can stand in for a confirmation.
#[derive(Clone, Default)]
pub struct Choices {
    /// The tests to run, in order; none means all.
    pub tests: Vec<String>,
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
    /// The folder for runs, overriding `artifacts.directory`.
    pub runs: Option<PathBuf>,
    /// Variables that override the process environment.
    pub variables: BTreeMap<String, String>,
    pub remote_browser: Option<RemoteBrowser>,
    /// The shard to run, as `I/N`.
    pub shard: Option<String>,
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
    pub(crate) screenshots: Screenshots,
    pub(crate) trace: bool,
    pub(crate) update_baselines: bool,
    pub(crate) retry_relaxed_web: bool,
    pub(crate) auth: Option<Auth>,
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) services: Vec<Service>,
    pub(crate) tests: Vec<Test>,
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
    pub check: (String, Vec<Step>),
    pub recover: Option<(String, Vec<Step>)>,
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

pub(crate) struct Program {
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
}

pub(crate) struct Service {
    pub name: String,
    pub program: Program,
    pub ports: Vec<u16>,
    pub may_reuse: bool,
    pub ready_url: Option<Url>,
    pub ready_port: Option<u16>,
    pub ready_log: Option<String>,
    pub timeout: Duration,
}

pub(crate) struct Test {
    pub name: String,
    pub kind: TestKind,
    pub timeout: Duration,
    pub retries: u32,
    pub writes_outside: bool,
    pub check: Check,
}

pub(crate) enum Check {
    Command(Program),
    Api(Box<Exchange>),
    Steps { steps: Vec<Step>, state: State },
}

/// The cookies and storage that a test or an auth scenario starts from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    /// The profile itself.
    Shared,
    /// A copy of the profile's cookies, of what the auth scenarios stored, and of visited third parties' storage.
    Clean,
    Empty,
}

pub(crate) struct Exchange {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    pub with_cookies: bool,
    pub expect: Expect,
}

pub(crate) struct Step {
    /// The locators that must find an element, each with its place in the config.
    pub locators: Vec<(Target, String)>,
    /// The URL that the step navigates to.
    pub url: Option<Url>,
    /// Describes the step, without the values that it enters.
    pub label: String,
    /// How errors refer to the step, if not by its number in the test.
    pub place: Option<String>,
    pub timeout_ms: Option<u64>,
    pub role: Role,
    pub works: Vec<StepOperation>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Navigates,
    /// Sends input, and so may change something outside.
    Acts,
    /// Asserts on the page's content.
    Asserts,
    /// Checks only what any page has: its console, its accessibility, its URL.
    Audits,
}

/// Mostly a command of the catalog, so that a step means the same as on the command line.
pub(crate) enum StepOperation {
    Act(Typed<Acted>),
    Load(Typed<Navigated>),
    Verify(Typed<Verified>),
    Seed(Typed<ExtensionItems>),
    AnswerDialog(Typed<Acted>),
    CloseTab,
    Upload(Upload),
    Download {
        name: Option<String>,
        text: Option<String>,
        sha256: Option<String>,
    },
    SwitchTab {
        index: Option<usize>,
        url: Option<String>,
        title: Option<String>,
    },
    Baseline(Baseline),
    Accessibility(Typed<AuditReport>),
    /// Starts the extension's worker if it is stopped, and checks which extension it is.
    Extension {
        name: String,
        path: PathBuf,
    },
    /// Stops and starts the extension's worker, if it has one.
    Restart {
        name: String,
    },
    Popup(Typed<ActionClicked>),
    Stored {
        call: Typed<ExtensionItems>,
        expected: Value,
    },
}

impl Step {
    pub fn new(label: impl Into<String>, role: Role, works: Vec<StepOperation>) -> Self {
        Self {
            label: label.into(),
            role,
            works,
            locators: Vec::new(),
            url: None,
            place: None,
            timeout_ms: None,
        }
    }
    /// Such as `step 2 (click text=Add)`.
    pub fn title(&self, index: usize) -> String {
        format!("{} ({})", self.place.clone().unwrap_or(format!("step {}", index + 1)), self.label)
    }

    pub fn web_page(&self) -> Option<Url> {
        self.url.clone().filter(|url| matches!(url.scheme(), "http" | "https"))
    }
}

impl Test {
    pub fn needs_browser(&self) -> bool {
        match &self.check {
            Check::Command(_) => false,
            Check::Api(exchange) => exchange.with_cookies,
            Check::Steps { .. } => true,
        }
    }

    /// `None` for a test without pages.
    pub fn state(&self) -> Option<State> {
        if let Check::Steps { state, .. } = self.check { Some(state) } else { None }
    }

    pub fn may_share_the_browser(&self) -> bool {
        self.kind == TestKind::Page && !self.writes_outside
    }
}

impl Plan {
    pub fn load(project: &Project, choices: &Choices, run_host: &dyn RunHost) -> Result<Self> {
        Compiler::compile(project, choices, run_host, true)
    }

    /// Like `load`, but does not require the secrets, files and packs that only a run needs.
    pub fn examine(project: &Project, choices: &Choices, run_host: &dyn RunHost) -> Result<Self> {
        Compiler::compile(project, choices, run_host, false)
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
        self.tests.iter().any(|test| test.state() == Some(state))
    }

    /// Extensions run only in the default browser context, so a clean state needs a browser for each test.
    pub(crate) fn has_browser_per_test(&self) -> bool {
        self.remote_browser.is_none()
            && self.has_tests_in(State::Clean)
            && self.capabilities.iter().any(|one| one.feature == Feature::Extensions)
    }

    pub fn needs_browser(&self) -> bool {
        self.keep_open && (!self.capabilities.is_empty() || self.tests.is_empty())
            || self.tests.iter().any(Test::needs_browser)
    }
}
