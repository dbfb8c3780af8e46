//! A command as plain data. The CLI, the dispatcher and the reference all read it.

use std::time::Duration;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

/// What the dispatcher provides before the handler runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Only the agent's list of tabs. Never waits for a page.
    Nothing,
    /// A running browser.
    Browser,
    /// A running browser that nobody else uses, because the command changes all of it.
    SoleBrowser,
    /// A turn on the current tab, which is made if there is none.
    AnyTab,
    /// A turn on the current tab.
    Tab,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Loads a page, or opens or closes a tab.
    Navigate,
    /// Acts on the page, and so may change something outside.
    Input,
    /// Writes a file.
    File,
}

/// The name, type and help of each argument that all actions take.
pub const REPORT_ARGUMENTS: [(&str, &str, &str); 2] = [
    ("expect", "string", "Then wait for this text, up to 30 seconds, and fail without it."),
    ("no_report", "boolean", "Leave out the lines that changed."),
];

#[derive(Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The arguments that a command line gives by position, in order.
    pub positional: &'static [&'static str],
    /// One-letter flags, and the arguments they stand for.
    pub short: &'static [(char, &'static str)],
    pub needs: Needs,
    pub effect: Effect,
    pub timeout: Duration,
    /// Whether its reply tells what changed, so that it also takes [`REPORT_ARGUMENTS`].
    pub is_action: bool,
    /// The JSON Schema of the arguments. Its description documents the command.
    pub schema: fn() -> Value,
}

impl Spec {
    pub const fn new<Arguments: JsonSchema>(name: &'static str, needs: Needs, effect: Effect) -> Self {
        let timeout = Duration::from_secs(if matches!(effect, Effect::Navigate) { 30 } else { 5 });
        Self {
            name,
            aliases: &[],
            positional: &[],
            short: &[],
            needs,
            effect,
            timeout,
            is_action: false,
            schema: schema::<Arguments>,
        }
    }

    /// Input for the current tab, whose reply tells what changed.
    pub const fn action<Arguments: JsonSchema>(name: &'static str) -> Self {
        Self {
            is_action: true,
            schema: action_schema::<Arguments>,
            ..Self::new::<Arguments>(name, Needs::Tab, Effect::Input)
        }
    }

    pub const fn needing(mut self, needs: Needs) -> Self {
        self.needs = needs;
        self
    }

    pub const fn positional(mut self, names: &'static [&'static str]) -> Self {
        self.positional = names;
        self
    }

    pub const fn aliases(mut self, names: &'static [&'static str]) -> Self {
        self.aliases = names;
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

    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }
}

fn schema<Arguments: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Arguments>().to_value()
}

fn action_schema<Arguments: JsonSchema>() -> Value {
    let mut schema = schema::<Arguments>();
    for (name, kind, help) in REPORT_ARGUMENTS {
        schema["properties"][name] = serde_json::json!({"description": help, "type": kind});
    }
    schema
}
