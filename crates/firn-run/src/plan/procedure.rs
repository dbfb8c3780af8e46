//! What a test, a login or a hook does: its steps, and the state that they start from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firn_core::target::Target;
use firn_protocol::changes::{Acted, Navigated};
use firn_protocol::commands::{
    ActionClicked, AuditReport, Baseline, ClockState, ExtensionItems, Extracted, Matched, PageContent,
    PromptsAnswered, Upload, Verified,
};
use firn_protocol::wire::Typed;
use serde_json::{Map, Value};
use url::Url;

use super::scenarios::Unfilled;
use super::{Captured, Exchange};
use crate::config::ConfigPath;

pub(crate) struct Procedure {
    pub steps: Vec<Step>,
    /// These run whatever became of the others.
    pub teardown: Vec<Step>,
    /// `None` if it needs no tabs.
    pub state: Option<State>,
}

/// The cookies and storage that tabs start from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    /// The profile itself.
    Shared,
    /// A copy of the profile's cookies, of what the auth scenarios stored, and of visited third parties' storage.
    Clean,
    /// A copy of what a role's login has left.
    OfRole,
    Empty,
}

pub(crate) struct Program {
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
}

pub struct Task {
    pub file: PathBuf,
    /// The folder to run in.
    pub folder: PathBuf,
    pub inputs: Map<String, Value>,
    pub env: BTreeMap<String, String>,
}

pub(crate) struct Step {
    /// The locators that must find an element, each with the name of its property.
    pub locators: Vec<(Target, &'static str)>,
    /// The URL that the step loads or requests.
    pub url: Option<Url>,
    /// Describes the step, without the values that it enters.
    pub label: String,
    /// How errors refer to the step, such as `step 2 of "login", from step 1`. `None` if it is the whole of its test.
    pub place: Option<String>,
    /// How a hint about an edit refers to it, if the config lists it as a step.
    pub written_in: Option<String>,
    pub source: ConfigPath,
    pub timeout_ms: Option<u64>,
    pub purpose: Purpose,
    pub works: Vec<StepOperation>,
    /// Set if it names a value that is known only as it runs. Until then, the other fields hold stand-ins for that.
    pub unfilled: Option<Unfilled>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Navigates,
    /// Sends input, and so may change something outside.
    Acts,
    /// Asserts on the page's content.
    Asserts,
    /// Checks only what any page has: its console, its accessibility, its URL.
    Audits,
    /// Does something beside the page, such as a request.
    Aside,
}

/// Mostly a command of the catalog, so that a step means the same as on the command line.
pub(crate) enum StepOperation {
    Act(Typed<Acted>),
    Load(Typed<Navigated>),
    Verify(Typed<Verified>),
    Match(Typed<Matched>),
    Capture {
        call: Typed<Matched>,
        into: Captured,
        is_number: bool,
    },
    Extract {
        call: Typed<Extracted>,
        into: Captured,
        /// How many rows there must be.
        count: Option<u32>,
    },
    Read {
        call: Typed<PageContent>,
        into: Captured,
    },
    /// Compares the roles and names of the page or an element with a file.
    Snapshot {
        path: PathBuf,
        within: Option<Target>,
    },
    Request(Box<Exchange>),
    Command(Program),
    Task(Task),
    Clock {
        call: Typed<ClockState>,
        advances: bool,
    },
    Passkeys(Typed<firn_protocol::commands::PasskeyList>),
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
    Trigger {
        call: Typed<ActionClicked>,
        needs_popup: bool,
    },
    AnswerPrompts(Typed<PromptsAnswered>),
    Stored {
        call: Typed<ExtensionItems>,
        expected: Value,
    },
}

impl StepOperation {
    /// Whether it works on a page that an earlier step has loaded.
    pub(super) fn needs_page(&self) -> bool {
        !matches!(
            self,
            Self::Request(_)
                | Self::Command(_)
                | Self::Task(_)
                | Self::Read { .. }
                | Self::Clock { .. }
                | Self::Passkeys(_)
                | Self::Extension { .. }
                | Self::Seed(_)
                | Self::Restart { .. }
                | Self::Stored { .. }
                | Self::AnswerPrompts(_)
        )
    }
}

impl Step {
    pub fn new(label: impl Into<String>, purpose: Purpose, works: Vec<StepOperation>) -> Self {
        Self {
            label: label.into(),
            purpose,
            works,
            locators: Vec::new(),
            url: None,
            place: None,
            written_in: None,
            source: ConfigPath::default(),
            timeout_ms: None,
            unfilled: None,
        }
    }

    /// Such as `step 2 (click text=Add)`.
    pub fn title(&self) -> String {
        self.place.as_ref().map_or(self.label.clone(), |place| format!("{place} ({})", self.label))
    }

    pub fn web_page(&self) -> Option<Url> {
        self.url
            .clone()
            .filter(|url| self.purpose == Purpose::Navigates && matches!(url.scheme(), "http" | "https"))
    }

    pub fn needs_browser(&self) -> bool {
        self.works.iter().any(|work| !matches!(work, StepOperation::Request(_) | StepOperation::Command(_)))
    }

    /// Whether it needs no page before it, and may leave one for the steps after it.
    pub fn opens_page(&self) -> bool {
        (self.purpose == Purpose::Navigates && self.url.is_some())
            || self.works.iter().any(|work| {
                matches!(
                    work,
                    StepOperation::Task(_) | StepOperation::Extension { .. } | StepOperation::Trigger { .. }
                )
            })
    }

    /// Whether it waits for five seconds by default, and not for as long as a page, a download or a program takes.
    pub(super) fn waits_briefly(&self) -> bool {
        !matches!(self.purpose, Purpose::Navigates | Purpose::Aside)
            && !self
                .works
                .iter()
                .any(|work| matches!(work, StepOperation::Download { .. } | StepOperation::Accessibility(_)))
    }
}

impl Procedure {
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().chain(&self.teardown)
    }
}
