//! How each line of a page relates to those of an earlier one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use firn_core::redact;
use firn_core::text::{count, quote_short};
use firn_protocol::snapshot::{SEE_ALL, State};
use similar::DiffTag;

use super::budget::LONGEST_TEXT;
use super::hunks::hunks;
use crate::page::Tab;
use crate::tree::Row;

/// After this time, a text that was redrawn unchanged counts as new.
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    /// The line is unchanged. `is_redrawn` if it now comes from another DOM node.
    Same {
        is_redrawn: bool,
    },
    New,
    /// Another state or text, in the place of one line.
    Changed,
    Moved,
    /// The line has moved together with the line before it.
    MovedAlong,
}

pub(super) struct Diff<'a> {
    /// One for each line of the later page.
    pub changes: Vec<Change>,
    /// The lines that have gone, each with whether a changed line has taken its place.
    pub lost: Vec<(&'a Row, bool)>,
}

/// Equal for lines that have the same ref, and for all that have none.
fn reference(row: &Row) -> (*const (), u64) {
    match (row.line.lasting, row.line.entry) {
        (0, 0) => (std::ptr::null(), 0),
        (0, entry) => (Rc::as_ptr(&row.document).cast(), entry.into()),
        (lasting, _) => (std::ptr::null(), lasting),
    }
}

fn node(row: &Row) -> (*const (), u64) {
    (Rc::as_ptr(&row.document).cast(), row.line.key.into())
}

/// A key that identifies the line even if it moves or its text changes.
fn identity(row: &Row) -> (bool, (*const (), u64)) {
    if row.line.entry == 0 { (false, node(row)) } else { (true, reference(row)) }
}

fn content(row: &Row) -> ((*const (), u64), &str, &str, &[State]) {
    (reference(row), &row.line.role, &row.line.name, &row.line.states)
}

pub(crate) fn is_same(before: &[Row], after: &[Row]) -> bool {
    let is_same_line =
        |(was, now): (&Row, &Row)| Rc::ptr_eq(&was.line, &now.line) || content(was) == content(now);
    before.len() == after.len() && before.iter().zip(after).all(is_same_line)
}

impl<'a> Diff<'a> {
    pub fn of(before: &'a [Row], after: &'a [Row]) -> Self {
        let hunks = hunks([before, after], content, identity, Instant::now() + DIFF_TIME);
        let hunks: Vec<_> = hunks.iter().map(|hunk| hunk.as_tag_tuple()).collect();
        let differing = || hunks.iter().filter(|(tag, ..)| *tag != DiffTag::Equal);
        let left: HashMap<_, _> = differing()
            .flat_map(|(_, old, _)| &before[old.clone()])
            .map(|row| (identity(row), row))
            .collect();
        let came: HashSet<_> = differing().flat_map(|(.., new)| &after[new.clone()]).map(identity).collect();
        let mut diff = Self { changes: Vec::with_capacity(after.len()), lost: Vec::new() };
        for (tag, old, new) in hunks.iter().cloned() {
            let (lost, gained) = (&before[old], &after[new]);
            if tag == DiffTag::Equal {
                let same = |(was, now)| Change::Same { is_redrawn: node(was) != node(now) };
                diff.changes.extend(lost.iter().zip(gained).map(same));
                continue;
            }
            let is_rewritten = matches!((lost, gained), ([was], [now]) if was.line.role == now.line.role);
            diff.changes.extend(gained.iter().map(|row| match left.get(&identity(row)) {
                Some(was) if content(was) == content(row) => Change::Moved,
                Some(was) if was.line.role == row.line.role => Change::Changed,
                _ if is_rewritten => Change::Changed,
                _ => Change::New,
            }));
            let is_reported = |row: &&Row| row.line.entry != 0 || !row.line.name.is_empty();
            let gone = lost
                .iter()
                .filter(is_reported)
                .filter(|row| row.line.entry == 0 || !came.contains(&identity(row)));
            let nodes_here: HashSet<_> = gained.iter().map(node).collect();
            let has_moved = |row: &&Row| came.contains(&identity(row)) && !nodes_here.contains(&node(row));
            diff.lost.extend(
                gone.filter(|row| !has_moved(row))
                    .map(|row| (row, is_rewritten || came.contains(&identity(row)))),
            );
        }
        diff.explain_moves(before, after);
        diff
    }

    /// Marks the lines that moved together, and says that a card has moved past a heading rather than the reverse.
    fn explain_moves(&mut self, before: &[Row], after: &[Row]) {
        let moved: Vec<_> = (0..after.len()).filter(|&at| self.changes[at] == Change::Moved).collect();
        let places: HashMap<_, _> =
            before.iter().map(identity).zip(0..).filter(|_| !moved.is_empty()).collect();
        let former = |at: usize| places.get(&identity(after.get(at)?)).copied();
        if let [heading] = moved[..]
            && after[heading].line.level.is_some()
        {
            let has_passed = |&at: &usize| {
                former(at).is_some() && (at < heading) != (former(at) < former(heading)) && at != heading
            };
            (0..after.len()).filter(has_passed).for_each(|at| self.changes[at] = Change::Moved);
            self.changes[heading] = Change::Same { is_redrawn: false };
        }
        for at in (1..after.len()).rev() {
            if self.changes[at - 1..=at] == [Change::Moved; 2]
                && former(at - 1).map(|place: usize| place + 1) == former(at)
            {
                self.changes[at] = Change::MovedAlong;
            }
        }
    }
}

/// Where a line that only moved is now.
pub(super) fn place_of(rows: &[Row], at: usize) -> String {
    let earlier = rows[..at].iter().rev().find(|row| !row.line.name.is_empty());
    earlier.map_or(" (now first)".into(), |row| {
        format!(" (now after {})", quote_short(&redact::text(&row.line.name)))
    })
}

/// For `snapshot --diff`: `-` a lost line, `+` a new one, and `~` a control that has changed or a line that has moved.
pub(super) fn listing(
    tab: &Tab,
    before: &[Row],
    after: &[Row],
    wanted: impl Fn(&Row) -> bool,
    budget: usize,
) -> Vec<String> {
    let Diff { changes, lost } = Diff::of(before, after);
    let longest = if budget == usize::MAX { budget } else { LONGEST_TEXT };
    let lost = lost
        .into_iter()
        .filter(|(row, _)| wanted(row))
        .map(|(row, _)| format!("- {}", row.node(0, None, longest)));
    let is_printed = |at: &usize| !matches!(changes[*at], Change::Same { .. } | Change::MovedAlong);
    let mut base = 0;
    let gained = (0..after.len()).filter(is_printed).filter(|&at| wanted(&after[at])).map(|at| {
        let row = &after[at];
        base = if at.checked_sub(1).filter(is_printed).is_some() { base.min(row.depth) } else { row.depth };
        let is_known =
            changes[at] == Change::Moved || (changes[at] == Change::Changed && row.line.entry != 0);
        let place = if changes[at] == Change::Moved { place_of(after, at) } else { String::new() };
        format!(
            "{} {}{place}",
            if is_known { '~' } else { '+' },
            row.node(row.depth - base, Some(tab), longest)
        )
    });
    let mut lines = within(lost, budget / 4, "-", "");
    let used: usize = lines.iter().map(|line| line.len() + 1).sum();
    lines.extend(within(gained, budget - used, "+", SEE_ALL));
    lines
}

/// The lines that fit, and one that counts the others.
fn within(mut lines: impl Iterator<Item = String>, mut room: usize, sign: &str, advice: &str) -> Vec<String> {
    let mut kept = Vec::new();
    while let Some(line) = lines.next() {
        let Some(left) = room.checked_sub(line.len() + 1) else {
            kept.push(format!("{sign} … {}{advice}", count(lines.count() + 1, "more line")));
            break;
        };
        room = left;
        kept.push(line);
    }
    kept
}
