//! What an agent, or a person in its window, has done: the stuff that `firn keep` makes a scenario of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Gives a [`Flow`]. With `true`, that has the values of its variables, for a replay.
pub const READ: &str = "journal-read";
/// Takes an entry's number, and moves the journal's start behind it. Without one, it empties the journal.
pub const MARK: &str = "journal-mark";
/// The key in [`Entry::found`] of the element that had the focus.
pub const FOCUS: &str = "";
/// The key in [`Entry::found`] of the element at the mouse's coordinates.
pub const POINT: &str = "point";

/// The element that a target stood for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Found {
    /// The frames around it, outermost first, each as a locator.
    pub frames: Vec<String>,
    /// It found only this element when the command ran. `None` if no locator did.
    pub locator: Option<String>,
    /// Whether the locator, or a frame's, goes by what may well change, such as an id, a count or a position.
    pub is_fragile: bool,
    pub name: String,
    /// Whether what is entered there is a password or the like.
    pub is_secret: bool,
    pub is_checkable: bool,
    pub is_select: bool,
    /// Whether it appeared only some time after the step before had ended.
    pub is_late: bool,
    /// The attribute that holds its test id, or that of the nearest element around it.
    pub test_id_attribute: Option<String>,
    /// For [`POINT`], how far that is from the element's top left corner.
    pub position: Option<(f64, f64)>,
}

/// A command that succeeded, or the one that does what a person did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub number: u64,
    pub command: String,
    /// Each secret is replaced by `{"fromEnv": NAME}` before it leaves the daemon.
    pub args: Value,
    pub timeout_ms: Option<u64>,
    pub tab: Option<String>,
    /// The agent's tabs before it, the oldest first.
    pub tabs: Vec<String>,
    /// The tab's, before it. As in `args`, one with a credential is replaced.
    pub url: Value,
    /// By each target, as the command spells it.
    pub found: BTreeMap<String, Found>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Flow {
    pub entries: Vec<Entry>,
    /// How many older ones the journal no longer holds.
    pub dropped: u64,
    /// Whether nothing has been done since this flow was kept.
    pub is_repeat: bool,
    /// The values of its variables, if they were asked for.
    pub values: BTreeMap<String, String>,
}

/// An element that a locator which no longer matches may have meant.
#[derive(Serialize, Deserialize)]
pub struct Candidate {
    /// Its role and name.
    pub label: String,
    pub found: Found,
}
