//! Cuts out of two versions of a large page the stretches in which no line was walked again, so that reporting a small
//! change costs little.

use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use crate::tree::{Row, end_of_subtree, parents};

/// How many unchanged lines stay on either side of a change.
const CONTEXT: usize = 64;
/// A page with fewer lines is compared whole.
const LEAST_LINES: usize = 1_000;
/// Versions that take longer to align have changed too much for an excerpt to help.
const ALIGNING_TIME: Duration = Duration::from_millis(5);

/// Whether the line can matter to the report of a change far from it.
fn is_landmark(row: &Row) -> bool {
    row.line.level.is_some()
        || row.line.continues_card
        || matches!(row.line.role.as_str(), "main" | "columnheader")
}

/// The subtrees within `stretch` that can go without changing how the lines around them are compacted or judged.
fn removable(rows: &[Row], parents: &[Option<usize>], stretch: Range<usize>) -> Vec<Range<usize>> {
    let has_role = |at: usize, roles: [&str; 2]| roles.contains(&rows[at].line.role.as_str());
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut at = stretch.start;
    while at < stretch.end {
        let tree = at..end_of_subtree(rows, at);
        let is_inside = tree.end <= stretch.end;
        // The parts of these share a line with their siblings.
        let is_part = parents[at].is_some_and(|parent| has_role(parent, ["row", "combobox"]));
        let with_next = &rows[at..rows.len().min(tree.end + 1)];
        if is_inside && !is_part && !with_next.iter().any(is_landmark) {
            match ranges.last_mut() {
                Some(last) if last.end == at => last.end = tree.end,
                _ => ranges.push(tree.clone()),
            }
            at = tree.end;
        } else {
            at = if is_inside && (is_part || has_role(at, ["row", "combobox"])) { tree.end } else { at + 1 };
        }
    }
    ranges
}

/// Both versions without the same unchanged stretches. `None` if there are none to cut.
pub(super) fn excerpts(before: &[Row], after: &[Row]) -> Option<[Vec<Row>; 2]> {
    if after.len() < LEAST_LINES {
        return None;
    }
    let [old, new] = [before, after].map(|rows| Vec::from_iter(rows.iter().map(|row| Rc::as_ptr(&row.line))));
    let deadline = Some(Instant::now() + ALIGNING_TIME);
    let parents = parents(after);
    let (mut excerpts, mut next) = ([Vec::new(), Vec::new()], [0, 0]);
    for hunk in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let DiffOp::Equal { old_index, new_index, len } = hunk else { continue };
        for cut in removable(after, &parents, new_index + CONTEXT..(new_index + len).saturating_sub(CONTEXT))
        {
            let starts = [cut.start - new_index + old_index, cut.start];
            for (side, rows) in [before, after].into_iter().enumerate() {
                excerpts[side].extend_from_slice(&rows[next[side]..starts[side]]);
                next[side] = starts[side] + cut.len();
            }
        }
    }
    (next[1] > 0).then(|| {
        excerpts[0].extend_from_slice(&before[next[0]..]);
        excerpts[1].extend_from_slice(&after[next[1]..]);
        excerpts
    })
}
