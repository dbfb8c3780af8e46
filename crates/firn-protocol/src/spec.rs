//! A command as plain data. The CLI, the dispatcher and the reference all read it.

use std::time::Duration;

use firn_core::Result;
use firn_core::remote::{Backend, Capability};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::Command;
use crate::history::Recording;
use crate::steps::Step;

/// What the dispatcher provides before the handler runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Only the agent's list of tabs. The command never waits for a page.
    Nothing,
    /// The current tab, without queueing, since the command ahead may be waiting for this one.
    TabAtOnce,
    /// The browser's connection, if it has other people's tabs too. Any other kind of browser is not started.
    SharedBrowser,
    /// A running browser.
    Browser,
    /// A running browser that nobody else uses, because the command changes all of it.
    SoleBrowser,
    /// A turn in the current tab's command queue. A tab is opened if there is none.
    AnyTab,
    /// A turn in the current tab's command queue.
    Tab,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Changes nothing, and shows the agent the page, so that it knows where its next action goes.
    Observe,
    /// Changes nothing, and waits for a condition to hold.
    Assert,
    /// Loads a page, or opens or closes a tab.
    Navigate,
    /// Acts on the page, and so may change something outside.
    Input,
    /// Runs the caller's code, which may do all that input does, and whose result may be anything that the page has.
    Script,
    /// Writes a file.
    File,
    /// Starts, divides or stops the trace, and so is not recorded in it.
    Trace,
    /// Only runs other commands, each of which counts by itself.
    Batch,
}

impl Effect {
    pub fn is_reading(self) -> bool {
        matches!(self, Self::Read | Self::Observe | Self::Assert)
    }

    /// Whether it may change a page, or something beyond it.
    pub fn is_acting(self) -> bool {
        matches!(self, Self::Navigate | Self::Input | Self::Script)
    }
}

/// The tabs that a command may change. It waits while a person has taken one of them over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// At most the tab that it is for.
    Tab,
    /// All of the agent's tabs, as a route does.
    Agent,
    /// Every tab with the same cookies and storage, whoever's it is.
    Storage,
}

/// The name, type and help of each argument that all actions take.
pub const REPORT_ARGUMENTS: [(&str, &str, &str); 2] = [
    ("expect", "string", "Then wait for this text, up to 30 seconds, and fail without it."),
    ("no_report", "boolean", "Leave out the lines that changed."),
];

#[derive(Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    /// Arguments for the help to show after its name.
    pub example: &'static str,
    /// The arguments that a command line gives by position, in order.
    pub positional: &'static [&'static str],
    /// One-letter flags, and the arguments they stand for.
    pub short: &'static [(char, &'static str)],
    pub needs: Needs,
    pub effect: Effect,
    pub reach: Reach,
    pub timeout: Duration,
    /// Whether its reply tells what changed, so that it also takes [`REPORT_ARGUMENTS`].
    pub is_action: bool,
    /// Whether the command loads a new page, and so does not depend on what the tab shows now.
    pub replaces_page: bool,
    /// Whether its `url` may be a path, which starts at the caller's base URL.
    pub takes_path: bool,
    /// Whether the command affects only its caller's tabs. Only such a command may run in the everyday Chrome.
    pub is_within_own_tabs: bool,
    pub capability: Option<Capability>,
    /// `Command::steps`, for JSON arguments that have already been validated.
    pub steps: fn(&Value, &mut Recording) -> Vec<Step>,
    pub result_schema: fn() -> Value,
    /// The JSON Schema of the arguments. Its description documents the command.
    pub schema: fn() -> Value,
}

impl Reach {
    /// A command that acts and needs no turn in one tab is taken to act on all that it has access to.
    const fn usual(needs: Needs, effect: Effect) -> Self {
        match (needs, effect) {
            (Needs::Browser | Needs::SoleBrowser, Effect::Input | Effect::Script) => Self::Storage,
            (Needs::Nothing | Needs::AnyTab, Effect::Input | Effect::Script) => Self::Agent,
            _ => Self::Tab,
        }
    }
}

impl Spec {
    pub const fn new<C: Command>(name: &'static str, needs: Needs, effect: Effect) -> Self {
        let timeout = Duration::from_secs(if matches!(effect, Effect::Navigate) { 30 } else { 5 });
        Self {
            name,
            example: "",
            positional: &[],
            short: &[],
            needs,
            effect,
            reach: Reach::usual(needs, effect),
            timeout,
            is_action: false,
            replaces_page: false,
            takes_path: false,
            is_within_own_tabs: false,
            capability: None,
            steps: |args, recording| {
                C::deserialize(args).map_or_else(|_| Vec::new(), |command| command.steps(recording))
            },
            result_schema: result_schema::<C>,
            schema: schema::<C>,
        }
    }

    /// The spec of an action: input to the current tab, whose reply tells what changed.
    pub const fn action<C: Command>(name: &'static str) -> Self {
        Self {
            is_action: true,
            is_within_own_tabs: true,
            schema: action_schema::<C>,
            ..Self::new::<C>(name, Needs::Tab, Effect::Input)
        }
    }

    pub const fn needing(mut self, needs: Needs) -> Self {
        self.needs = needs;
        self
    }

    pub const fn reaching(mut self, reach: Reach) -> Self {
        self.reach = reach;
        self
    }

    pub const fn positional(mut self, names: &'static [&'static str]) -> Self {
        self.positional = names;
        self
    }

    pub const fn example(mut self, arguments: &'static str) -> Self {
        self.example = arguments;
        self
    }

    pub const fn within_own_tabs(mut self) -> Self {
        self.is_within_own_tabs = true;
        self
    }

    pub const fn taking_path(mut self) -> Self {
        self.takes_path = true;
        self
    }

    pub const fn requires(mut self, capability: Capability) -> Self {
        self.capability = Some(capability);
        self
    }

    pub const fn short(mut self, flags: &'static [(char, &'static str)]) -> Self {
        self.short = flags;
        self
    }

    pub const fn timeout_seconds(mut self, seconds: u64) -> Self {
        self.timeout = Duration::from_secs(seconds);
        self
    }

    /// Refuses the command in a kind of browser that cannot, or must not, run it.
    pub fn require_backend(&self, backend: Backend) -> Result<()> {
        self.capability.map_or(Ok(()), |capability| backend.require(capability))?;
        match backend {
            Backend::Everyday if !self.is_within_own_tabs => Err(backend.unsupported(self.name)),
            _ => Ok(()),
        }
    }
}

/// The JSON Schema of some arguments, with every type written inline.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

fn action_schema<C: Command>() -> Value {
    let mut schema = schema::<C>();
    for (name, kind, help) in REPORT_ARGUMENTS {
        schema["properties"][name] = serde_json::json!({"description": help, "type": kind});
    }
    schema
}

fn result_schema<C: Command>() -> Value {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<C::Output>()
        .to_value()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::Click;

    #[test]
    fn the_everyday_chrome_refuses_a_command_that_does_not_say_that_it_keeps_to_its_tabs() {
        let silent = Spec::new::<Click>("history-export", Needs::Browser, Effect::Read);
        assert!(Click::SPEC.require_backend(Backend::Everyday).is_ok());
        assert_eq!(silent.require_backend(Backend::Everyday).unwrap_err().code, firn_core::Code::Unsupported);
        assert!(silent.require_backend(Backend::Attached).is_ok());
    }
}
