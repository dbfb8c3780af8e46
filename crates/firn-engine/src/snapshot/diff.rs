//! What differs between two snapshots: `+` a new line, `-` a lost one, `~` a control whose state changed.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use firn_core::redact;
use firn_core::text::{count, quote_short};
use similar::{Algorithm, DiffTag};

use super::budget::{BUDGET, LONGEST_TEXT};
use super::line::{Row, least_depth};
use crate::Tab;

/// Past this, the difference is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    bytes: usize,
    /// Of each name.
    text: usize,
    /// Lost lines are seldom what the reader needs.
    removals: usize,
    /// The command that shows the rest.
    rest: &'static str,
}

impl Limit {
    pub const REPLY: Self = Self { bytes: 1_200, text: 200, removals: 3, rest: "firn snapshot" };
    pub const SNAPSHOT: Self =
        Self { bytes: BUDGET - 200, text: LONGEST_TEXT, removals: 60, rest: "firn snapshot --all" };
    pub const NONE: Self = Self { bytes: usize::MAX, text: usize::MAX, removals: usize::MAX, rest: "" };
}

fn identity(row: &Row) -> (*const (), u32) {
    (Rc::as_ptr(&row.document).cast(), row.line.entry)
}

/// Where a line that only moved is now.
fn place_of(rows: &[Row], at: usize) -> String {
    let earlier = rows[..at].iter().rev().find(|row| !row.line.name.is_empty());
    earlier.map_or(" (now first)".into(), |row| {
        format!(" (now after {})", quote_short(&redact::text(&row.line.name)))
    })
}

pub(crate) fn describe(
    tab: &Tab,
    before: &[Row],
    after: &[Row],
    wanted: impl Fn(&Row) -> bool,
    limit: Limit,
) -> Vec<String> {
    fn content(rows: &[Row]) -> Vec<impl std::hash::Hash + Ord> {
        rows.iter().map(|row| (identity(row), &row.line.role, &row.line.name, &row.line.states)).collect()
    }
    let deadline = Some(Instant::now() + DIFF_TIME);
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &content(before), &content(after), deadline);
    fn refs_in(rows: &[Row]) -> HashMap<(*const (), u32), &Row> {
        rows.iter().filter(|row| row.line.entry != 0).map(|row| (identity(row), row)).collect()
    }
    let (refs_before, refs_after) = (refs_in(before), refs_in(after));
    let mut report = Report::new(limit);
    for (tag, old, new) in
        changes.iter().map(|change| change.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal)
    {
        let (start, lost, gained) = (new.start, &before[old], &after[new]);
        // Text that took the place of one line says all that matters.
        let rewritten = tag == DiffTag::Replace
            && lost.len() == 1
            && gained.len() == 1
            && lost[0].line.role == gained[0].line.role;
        if !rewritten || limit.removals > Limit::REPLY.removals {
            for row in lost.iter().filter(|row| wanted(row) && !refs_after.contains_key(&identity(row))) {
                report.remove(row);
            }
        }
        let base = least_depth(gained);
        for (at, row) in (start..).zip(gained).filter(|(_, row)| wanted(row)) {
            let changed = refs_before.contains_key(&identity(row))
                || (rewritten && limit.removals <= Limit::REPLY.removals);
            let is_same = |was: &&Row| was.line.name == row.line.name && was.line.states == row.line.states;
            let place =
                refs_before.get(&identity(row)).filter(|was| is_same(was)).map(|_| place_of(after, at));
            report.add(
                if changed { '~' } else { '+' },
                tab,
                row,
                row.depth - base,
                &place.unwrap_or_default(),
            );
        }
    }
    report.finish()
}

/// The first lines of a new page's own content, past its navigation.
pub(crate) fn opening_lines(tab: &Tab, rows: &[Row]) -> Vec<String> {
    let fits =
        rows.iter().take(200).map(|row| row.size(Limit::REPLY.text)).sum::<usize>() <= Limit::REPLY.bytes;
    let main = rows.iter().position(|row| row.line.role == "main");
    let start = main
        .or_else(|| rows.iter().position(|row| row.line.level == Some(1)))
        .filter(|_| !fits)
        .unwrap_or_default();
    let mut report = Report::new(Limit::REPLY);
    report.omitted = start;
    for row in &rows[start..] {
        report.add('+', tab, row, row.depth.saturating_sub(rows[start].depth), "");
    }
    report.finish()
}

struct Report {
    limit: Limit,
    lines: Vec<String>,
    bytes: usize,
    removals: usize,
    omitted: usize,
    omitted_removals: usize,
}

impl Report {
    fn new(limit: Limit) -> Self {
        Self { limit, lines: Vec::new(), bytes: 0, removals: 0, omitted: 0, omitted_removals: 0 }
    }

    fn has_room(&mut self, row: &Row) -> bool {
        if self.bytes <= self.limit.bytes {
            self.bytes = self.bytes.saturating_add(row.size(self.limit.text) + 2);
        }
        self.bytes <= self.limit.bytes
    }

    fn add(&mut self, sign: char, tab: &Tab, row: &Row, indent: usize, remark: &str) {
        if self.has_room(row) {
            self.lines.push(format!("{sign} {}{remark}", row.written(indent, Some(tab), self.limit.text)));
        } else {
            self.omitted += 1;
        }
    }

    fn remove(&mut self, row: &Row) {
        if row.line.name.is_empty() && row.line.entry == 0 {
            return;
        }
        self.removals += 1;
        if self.removals <= self.limit.removals && self.has_room(row) {
            self.lines.push(format!("- {}", row.written(0, None, self.limit.text)));
        } else {
            self.omitted_removals += 1;
        }
    }

    fn finish(mut self) -> Vec<String> {
        if self.omitted_removals > 0 {
            self.lines.push(format!("- … {}", count(self.omitted_removals, "more line")));
        }
        if self.omitted > 0 {
            self.lines.push(format!("+ … {}: {}", count(self.omitted, "more line"), self.limit.rest));
        }
        self.lines
    }
}
