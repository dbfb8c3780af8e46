//! A snapshot as a tree, and how its lines are written. Page text is always quoted, so a page cannot forge a line.

use std::fmt::{self, Write};

use firn_core::redact;
use firn_core::target::Ref;
use firn_core::text::{push_quoted, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Nodes deeper than this are indented no further.
pub const DEEPEST: usize = 40;

/// A tree is a list of these in document order, each with its depth, so that no reader meets a limit of nesting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Node {
    pub depth: usize,
    pub role: String,
    pub name: String,
    pub r#ref: Option<Ref>,
    pub states: Vec<State>,
}

/// Such as `checked`, `level=2` or `value="Ada"`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct State {
    pub name: String,
    /// `None` for a flag.
    pub value: Option<String>,
    /// Whether the value is a number, and so is written without quotes.
    pub is_number: bool,
}

impl State {
    pub fn flag(name: &str) -> Self {
        Self { name: name.into(), value: None, is_number: false }
    }

    pub fn text(name: &str, value: &str) -> Self {
        Self { value: Some(redact::text(value).into_owned()), ..Self::flag(name) }
    }

    pub fn number(name: &str, value: impl ToString) -> Self {
        Self { name: name.into(), value: Some(value.to_string()), is_number: true }
    }
}

/// With a space in front.
impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            None => write!(out, " [{}]", self.name),
            Some(number) if self.is_number => write!(out, " [{}={number}]", self.name),
            Some(text) => write!(out, " [{}={}]", self.name, quote(text)),
        }
    }
}

impl Node {
    /// The state's value, which is empty for a flag.
    pub fn state(&self, name: &str) -> Option<&str> {
        self.states
            .iter()
            .find(|state| state.name == name)
            .map(|state| state.value.as_deref().unwrap_or_default())
    }

    fn write(&self, out: &mut String) {
        out.extend(std::iter::repeat_n(' ', self.depth.min(DEEPEST)));
        out.push_str(&self.role);
        // A folded node's name is written even if it is empty.
        if !self.name.is_empty() || self.role == FOLD {
            out.push(' ');
            push_quoted(out, &self.name);
        }
        self.r#ref.iter().for_each(|reference| _ = write!(out, " {reference}"));
        self.states.iter().for_each(|state| _ = write!(out, "{state}"));
    }
}

/// The end of the line that counts what a snapshot diff leaves out.
pub const SEE_ALL: &str = ": firn snapshot --all";

/// The role of a node that stands for lines which were left out.
pub const FOLD: &str = "folded";

impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&render(std::slice::from_ref(self)))
    }
}

/// A line for each node.
pub fn render(nodes: &[Node]) -> String {
    let mut out = String::new();
    for node in nodes {
        node.write(&mut out);
        out.push('\n');
    }
    out.pop();
    out
}
