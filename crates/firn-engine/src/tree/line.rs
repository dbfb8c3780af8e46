//! One line of a page, as the page script reports it and as a snapshot shows it.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use firn_core::redact;
use firn_core::text::shorten;
use firn_protocol::snapshot::{Node, State};
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::ref_history::ref_for_row;
use crate::page::{Document, Tab};

const AREAS: &[&str] = &[
    "article",
    "banner",
    "complementary",
    "contentinfo",
    "form",
    "grid",
    "group",
    "iframe",
    "list",
    "main",
    "menu",
    "navigation",
    "radiogroup",
    "region",
    "search",
    "table",
    "tabpanel",
    "tree",
    "treegrid",
];

/// A snapshot line as the page script reports it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    pub depth: usize,
    pub role: String,
    pub name: String,
    /// The script's entry for its ref; 0 if it has none.
    pub entry: u32,
    /// Identifies the node: the same node has the same key in every snapshot.
    pub key: u32,
    /// Whether it is a small text in the same card as the one before.
    pub continues_card: bool,
    pub is_behind: bool,
    pub shows_no_text: bool,
    /// A key that identifies the same control across documents; 0 if it has none.
    pub lasting: u64,
    pub level: Option<u8>,
    pub states: Vec<State>,
    pub frame: Option<String>,
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> Visitor<'de> for Fields {
            type Value = Line;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a snapshot line")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Line, A::Error> {
                fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(fields: &mut A) -> Result<T, A::Error> {
                    fields.next_element()?.ok_or_else(|| A::Error::custom("a line is too short"))
                }
                let (depth, role, name) = (next(&mut fields)?, next(&mut fields)?, next(&mut fields)?);
                let (entry, key, flags) =
                    (next(&mut fields)?, next(&mut fields)?, next::<u8, _>(&mut fields)?);
                let states = fields.next_element::<Map<String, Value>>()?.unwrap_or_default();
                let level = states.get("level").and_then(Value::as_u64).map(|level| level.min(9) as u8);
                let lasting = fields.next_element()?.unwrap_or_default();
                let frame = fields.next_element()?.flatten();
                Ok(Line {
                    depth,
                    role,
                    name,
                    entry,
                    key,
                    continues_card: flags & 1 != 0,
                    is_behind: flags & 2 != 0,
                    shows_no_text: flags & 4 != 0,
                    lasting,
                    level,
                    states: states.iter().map(state_of).collect(),
                    frame,
                })
            }
        }
        input.deserialize_seq(Fields)
    }
}

fn state_of((name, value): (&String, &Value)) -> State {
    match value {
        Value::String(text) => State::text(name, text),
        Value::Number(number) => State::number(name, number),
        _ => State::flag(name),
    }
}

impl Line {
    pub fn has(&self, state: &str) -> bool {
        self.states.iter().any(|other| other.name == state)
    }
}

/// A line at its place in the whole page, frames included.
#[derive(Clone)]
pub(crate) struct Row {
    pub document: Rc<Document>,
    pub line: Rc<Line>,
    pub depth: usize,
    pub in_view: bool,
    /// Whether the row is behind a modal dialog.
    pub is_behind: bool,
}

impl Row {
    pub fn is_area(&self) -> bool {
        AREAS.contains(&self.line.role.as_str())
    }

    pub fn is_control(&self) -> bool {
        self.line.entry != 0 && !self.is_area()
    }

    /// The most bytes that its line takes with this `limit`.
    pub fn size(&self, limit: usize) -> usize {
        let reference = if self.line.entry == 0 { 0 } else { 10 };
        self.node(self.depth, None, limit).to_string().len() + reference + 1
    }

    /// The row as a snapshot node, with its name and state values cut to `limit` bytes. Without a tab it has no ref.
    pub fn node(&self, depth: usize, tab: Option<&Tab>, limit: usize) -> Node {
        let line = &self.line;
        let (mut states, mut cut) = (line.states.clone(), line.name.len().saturating_sub(limit));
        for value in states.iter_mut().flat_map(|state| &mut state.value) {
            // A line may be older than a secret that it holds.
            let redacted = redact::text(value);
            cut += redacted.len().saturating_sub(limit);
            *value = shorten(&redacted, limit).into_owned();
        }
        states.extend((cut > 0).then(|| State::number("cut", cut)));
        let (name, r#ref) = (
            shorten(&redact::text(&line.name), limit).into_owned(),
            tab.filter(|_| line.entry != 0).map(|tab| ref_for_row(tab, self)),
        );
        Node { depth, role: line.role.clone(), name, r#ref, states }
    }
}

pub(crate) fn least_depth(rows: &[Row]) -> usize {
    rows.iter().map(|row| row.depth).min().unwrap_or_default()
}

pub(crate) fn whole_nodes(rows: &[Row], tab: Option<&Tab>) -> Vec<Node> {
    let base = least_depth(rows);
    rows.iter().map(|row| row.node(row.depth - base, tab, usize::MAX)).collect()
}

pub(crate) fn end_of_subtree(rows: &[Row], at: usize) -> usize {
    (at + 1..rows.len()).find(|&next| rows[next].depth <= rows[at].depth).unwrap_or(rows.len())
}

/// A heading stands for everything up to the next one of its rank.
pub(crate) fn end_of_section(rows: &[Row], at: usize) -> usize {
    let Some(level) = rows[at].line.level else { return end_of_subtree(rows, at) };
    let ends = |row: &Row| row.depth < rows[at].depth || row.line.level.is_some_and(|other| other <= level);
    (at + 1..rows.len()).find(|&next| ends(&rows[next])).unwrap_or(rows.len())
}

/// The index of each row's parent.
pub(crate) fn parents(rows: &[Row]) -> Vec<Option<usize>> {
    let mut open: Vec<usize> = Vec::new();
    let parent_of = |(at, row): (usize, &Row)| {
        while open.pop_if(|outer| rows[*outer].depth >= row.depth).is_some() {}
        let parent = open.last().copied();
        open.push(at);
        parent
    };
    rows.iter().enumerate().map(parent_of).collect()
}

/// The first heading of the highest rank.
pub(crate) fn top_heading(rows: &[Row]) -> Option<usize> {
    (0..rows.len()).filter(|&at| rows[at].line.level.is_some()).min_by_key(|&at| rows[at].line.level)
}

/// The ranges below `end` in which `test` holds.
pub(crate) fn runs(end: usize, test: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in (0..end).filter(|&at| test(at)) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
