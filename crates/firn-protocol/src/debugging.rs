//! Places in scripts, breakpoints and pauses.

use std::fmt;

use firn_core::redact;
use firn_core::text::{around, inert_line, quote_short};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A place in a script or a file. Lines and columns count from 1, and 0 is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceLocation {
    pub function: String,
    pub url: String,
    pub line: u32,
    pub column: u32,
    #[serde(skip)]
    pub script_id: String,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&inert_line(if self.url.is_empty() { "<anonymous>" } else { &self.url }))?;
        [self.line, self.column]
            .iter()
            .take_while(|number| **number > 0)
            .try_for_each(|number| write!(out, ":{number}"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BreakpointRequest {
    pub source: String,
    /// From 1.
    pub line: u32,
    pub condition: Option<String>,
    /// With this, it logs and goes on. Each `{expression}` in it is evaluated.
    pub log: Option<String>,
    /// Only in this target.
    pub target: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BreakpointListing {
    pub id: String,
    #[serde(flatten)]
    pub wanted: BreakpointRequest,
    /// The line that it was last bound to, which is the next with code on it.
    pub bound_line: Option<u32>,
    pub hits: u32,
    /// Why the browser did not take it.
    pub refusal: Option<String>,
}

impl fmt::Display for BreakpointListing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let BreakpointRequest { source, line, condition, log, target } = &self.wanted;
        write!(out, "{} {}:{line}", self.id, inert_line(source))?;
        condition
            .iter()
            .try_for_each(|condition| write!(out, " if {}", quote_short(&redact::log(condition))))?;
        log.iter().try_for_each(|log| write!(out, " logs {}", quote_short(log)))?;
        target.iter().try_for_each(|target| write!(out, " in {}", inert_line(target)))?;
        match self.bound_line {
            None => out.write_str(" [pending: no loaded script has code there]")?,
            Some(bound) if bound != *line => write!(out, " [moved to line {bound}]")?,
            Some(_) => {}
        }
        if self.hits > 0 { write!(out, " [hits={}]", self.hits) } else { Ok(()) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DebugEvent {
    pub cursor: u64,
    /// `paused`, `resumed`, `logpoint`, `console`, `error`, `worker-started` or `worker-stopped`.
    #[serde(rename = "type")]
    pub kind: String,
    pub target: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ScriptListing {
    pub url: String,
    pub target: String,
    pub lines: u32,
    /// The files that its source map names.
    pub sources: Vec<String>,
}

/// Stands for JavaScript's `undefined`, which JSON lacks.
pub const UNDEFINED: &str = "[undefined]";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    /// Such as `local`, `block`, `closure` or `script`.
    #[serde(rename = "type")]
    pub kind: String,
    pub variables: Value,
}

results! {
    #[derive(PartialEq)]
    Pause {
        target: String,
        /// A breakpoint's id, `step` or `debugger statement`.
        cause: String,
        stack: Vec<SourceLocation>,
        more_frames: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        scopes: Option<Vec<Scope>>,
    };
}

impl Pause {
    /// Such as `at cart.js:12:3 in add (b1)`.
    pub fn place(&self) -> String {
        let top = self.stack.first().cloned().unwrap_or_default();
        format!(
            "at {top}{} ({})",
            around(" in ", (!top.function.is_empty()).then(|| inert_line(&top.function)), ""),
            self.cause
        )
    }
}

impl fmt::Display for Pause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} paused {}", self.target, self.place())
    }
}
