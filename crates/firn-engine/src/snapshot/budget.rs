//! Fits a snapshot into its budget: what is in view stays, and the rest is folded into an outline.

use std::collections::HashMap;
use std::ops::Range;

use firn_protocol::snapshot::{Node, render};

use super::folds::{essentials, fitting, fold_line};
use crate::page::Tab;
use crate::tree::{Row, end_of_subtree, least_depth, runs};

pub(super) const BUDGET: usize = 11_840;
/// The bytes of the budget that go to whole lines. The rest is for the outline.
const KEPT_BYTES: usize = 9_000;
pub(super) const LONGEST_TEXT: usize = 2_000;

/// An upper bound for the size of a fold's line, unless its label is all escapes.
const FOLD_BYTES: usize = 100;
const MOST_FOLDS: usize = 28;
/// A part this small is not split further.
const SMALL_PART: usize = 3_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Focus {
    View,
    Start,
}

struct Layout<'a> {
    rows: &'a [Row],
    /// The bytes before each row, and lastly the total.
    offsets: Vec<usize>,
    /// How many headings have each text. One that recurs, such as "Examples", tells little in an outline.
    headings: HashMap<&'a str, usize>,
}

impl Layout<'_> {
    fn size(&self, range: &Range<usize>) -> usize {
        self.offsets[range.end] - self.offsets[range.start]
    }

    /// The runs of rows that do not fit in `allowance` bytes.
    fn gaps(&self, focus: Focus, allowance: usize) -> Vec<Range<usize>> {
        let rows = self.rows;
        let dialogs =
            (0..rows.len()).filter(|&at| focus == Focus::View && rows[at].line.role.ends_with("dialog"));
        let nothing_in_view = !rows.iter().any(|row| row.in_view);
        let shown =
            (0..rows.len()).filter(|&at| focus == Focus::Start || nothing_in_view || rows[at].in_view);
        let essentials = if focus == Focus::View { essentials(rows) } else { Vec::new() };
        let wanted =
            essentials.into_iter().chain(dialogs.flat_map(|at| at..end_of_subtree(rows, at))).chain(shown);
        let kept = fitting(rows, wanted, allowance, |at| self.size(&(at..at + 1)));
        runs(rows.len(), |at| !kept[at]).into_iter().filter(|gap| self.size(gap) > FOLD_BYTES).collect()
    }

    /// How good a place the row is for a part to begin: lower is better.
    fn rank(&self, at: usize) -> usize {
        let row = &self.rows[at];
        let is_landmark = row.depth == 0
            && row.is_area()
            && !matches!(row.line.role.as_str(), "article" | "group" | "list");
        let level = row
            .line
            .level
            .map(|level| if self.headings[row.line.name.as_str()] > 2 { 9 } else { usize::from(level) });
        level.or(is_landmark.then_some(1)).unwrap_or(10 + row.depth)
    }

    /// Splits the gaps into at most `room` parts: at every main heading if they fit, and then the largest parts.
    fn outline(&self, mut parts: Vec<Range<usize>>, room: usize) -> Vec<Range<usize>> {
        let split = |parts: &mut Vec<Range<usize>>, at: usize| {
            if let Some(index) = parts.iter().position(|part| part.start < at && at < part.end) {
                let end = std::mem::replace(&mut parts[index].end, at);
                parts.insert(index + 1, at..end);
            }
        };
        let main: Vec<usize> =
            parts.iter().flat_map(|part| part.start + 1..part.end).filter(|&at| self.rank(at) <= 2).collect();
        if parts.len() + main.len() <= room {
            main.into_iter().for_each(|at| split(&mut parts, at));
        }
        while parts.len() < room.min(MOST_FOLDS) {
            let splittable = |part: &&Range<usize>| {
                let has_heading = || (part.start + 1..part.end).any(|at| self.rank(at) < 10);
                part.len() > 1
                    && (self.size(part) > BUDGET || (self.size(part) > SMALL_PART && has_heading()))
            };
            let Some(largest) = parts.iter().filter(splittable).max_by_key(|part| self.size(part)) else {
                break;
            };
            let (margin, middle) = (largest.len() / 8, largest.start.midpoint(largest.end));
            let places = largest.start + margin.max(1)..largest.end - margin;
            let Some(at) = places.min_by_key(|&at| (self.rank(at), at.abs_diff(middle))) else { break };
            split(&mut parts, at);
        }
        parts
    }
}

/// About the bytes of the row's line, without writing it.
fn rough_size(row: &Row) -> usize {
    let line = &row.line;
    let states =
        line.states.iter().map(|state| state.name.len() + state.value.as_ref().map_or(0, String::len) + 5);
    let texts = line.role.len() + line.name.len().min(LONGEST_TEXT) + states.sum::<usize>().min(LONGEST_TEXT);
    row.depth + texts + if line.entry == 0 { 4 } else { 14 }
}

/// `rows` are all of `page`, or a selection from it.
pub(super) fn fit(tab: &Tab, rows: &[Row], page: &[Row], focus: Focus) -> Vec<Node> {
    let (mut offsets, mut total) = (vec![0], 0);
    for row in rows {
        // Far beyond the budget, a size only decides where folds are split.
        total += if total <= BUDGET || row.in_view { row.size(LONGEST_TEXT) } else { rough_size(row) };
        offsets.push(total);
    }
    let mut headings = HashMap::new();
    for row in rows.iter().filter(|row| row.line.level.is_some()) {
        *headings.entry(row.line.name.as_str()).or_default() += 1;
    }
    let layout = Layout { rows, offsets, headings };
    if total <= BUDGET {
        return with_folds(tab, rows, page, &[]);
    }
    let mut allowance = KEPT_BYTES;
    loop {
        let gaps = layout.gaps(focus, allowance);
        let kept = total - gaps.iter().map(|gap| layout.size(gap)).sum::<usize>();
        let room = BUDGET.saturating_sub(kept) / FOLD_BYTES;
        if gaps.len() <= room {
            let nodes = with_folds(tab, rows, page, &layout.outline(gaps, room));
            if render(&nodes).len() <= BUDGET || allowance == 0 {
                return nodes;
            }
        }
        allowance = allowance * 3 / 4;
    }
}

fn with_folds(tab: &Tab, rows: &[Row], page: &[Row], folds: &[Range<usize>]) -> Vec<Node> {
    let (mut nodes, base, mut next) = (Vec::new(), least_depth(rows), 0);
    let node = |row: &Row| row.node(row.depth - base, Some(tab), LONGEST_TEXT);
    for fold in folds {
        nodes.extend(rows[next..fold.start].iter().map(node));
        next = fold.end;
        let part = &rows[fold.clone()];
        nodes.push(Node { depth: (least_depth(part) - base).min(8), ..fold_line(tab, part, page) });
    }
    nodes.extend(rows[next..].iter().map(node));
    nodes
}
