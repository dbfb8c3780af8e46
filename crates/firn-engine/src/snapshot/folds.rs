//! Which lines stay when not all fit, and the fold line that stands for the others.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use firn_core::redact;
use firn_core::target::Ref;
use firn_core::text::shorten;
use firn_protocol::snapshot::{FOLD, Node, State};

use crate::page::{Referent, Tab};
use crate::tree::{Row, end_of_subtree, parents};

const LABEL_BYTES: usize = 48;
/// With more rows than this, a table or a list is long enough to hide what follows it.
const LONG_LIST: usize = 8;
/// This many lines after a long list are taken for its pager, its total and its buttons.
const LIST_TAIL: usize = 6;
const MOST_PAGER_LINES: usize = 24;
const PAGER_NAMES: &[&str] = &[
    "next",
    "prev",
    "previous",
    "older",
    "newer",
    "load more",
    "show more",
    "go to next page",
    "go to previous page",
];

/// Each run of more than `fewest` rows or items, as the range of each member.
pub(super) fn lists(rows: &[Row], fewest: usize) -> Vec<Vec<Range<usize>>> {
    let mut lists = Vec::new();
    let mut at = 0;
    while at < rows.len() {
        let is_member = |start: &usize| {
            rows.get(*start).is_some_and(|row| {
                row.depth == rows[at].depth
                    && row.line.role == rows[at].line.role
                    && matches!(
                        row.line.role.as_str(),
                        "row" | "listitem" | "article" | "option" | "treeitem"
                    )
            })
        };
        let member =
            |start: usize| Some(start).filter(is_member).map(|start| start..end_of_subtree(rows, start));
        let members: Vec<_> = std::iter::successors(member(at), |last| member(last.end)).collect();
        match members.last().filter(|_| members.len() > fewest) {
            Some(last) => {
                at = last.end;
                lists.push(members);
            }
            None => at += 1,
        }
    }
    lists
}

fn is_pager(row: &Row) -> bool {
    let name = &row.line.name;
    let words = || name.to_lowercase().trim_matches(|letter: char| !letter.is_alphabetic()).to_owned();
    let is_arrow = matches!(name.as_str(), "›" | "»" | "‹" | "«");
    matches!(row.line.role.as_str(), "link" | "button" | "clickable")
        && name.len() < 24
        && (is_arrow
            || PAGER_NAMES.contains(&words().as_str())
            || PAGER_NAMES.contains(&words().trim_end_matches(" page")))
}

/// The lines that no fold may hide, the most needed first: a dialog's last buttons, messages, and pagers.
pub(super) fn essentials(rows: &[Row]) -> Vec<usize> {
    let with_role = |test: fn(&str) -> bool| {
        (0..rows.len()).filter(move |&at| test(&rows[at].line.role)).map(|at| at..end_of_subtree(rows, at))
    };
    let last_buttons = with_role(|role| role.ends_with("dialog"))
        .flat_map(|dialog| dialog.rev().filter(|&at| rows[at].line.role == "button").take(LIST_TAIL));
    let messages =
        with_role(|role| matches!(role, "alert" | "status")).flat_map(|lines| lines.take(3)).take(12);
    let pagers = (0..rows.len()).rev().filter(|&at| is_pager(&rows[at])).take(4);
    let tails =
        lists(rows, LONG_LIST).into_iter().filter_map(|list| Some(list.last()?.end)).flat_map(|end| {
            let goes_on = |&at: &usize| {
                rows[at].line.level.is_none() && rows[at].line.name.len() < 80 && !rows[at].is_area()
            };
            (end..rows.len()).take(LIST_TAIL).take_while(goes_on)
        });
    last_buttons.chain(messages).chain(pagers.chain(tails).take(MOST_PAGER_LINES)).collect()
}

/// Which rows fit in `allowance` bytes, taking each of `wanted` in turn with its ancestors.
pub(super) fn fitting(
    rows: &[Row],
    wanted: impl IntoIterator<Item = usize>,
    allowance: usize,
    size_of: impl Fn(usize) -> usize,
) -> Vec<bool> {
    let (parents, mut kept, mut used) = (parents(rows), vec![false; rows.len()], 0);
    for wanted in wanted {
        let lineage: Vec<usize> =
            std::iter::successors(Some(wanted), |&at| parents[at]).take_while(|&at| !kept[at]).collect();
        used += lineage.iter().map(|&at| size_of(at)).sum::<usize>();
        if used > allowance {
            break;
        }
        lineage.into_iter().for_each(|at| kept[at] = true);
    }
    kept
}

/// A fold's label: its heading, or else the first and the last of the names that occur only once in it.
fn label_of(part: &[Row]) -> String {
    let short = |row: &Row, bytes| shorten(&redact::text(&row.line.name), bytes).into_owned();
    let is_whole_area =
        part[0].is_area() && !part[0].line.name.is_empty() && end_of_subtree(part, 0) == part.len();
    if let Some(heading) =
        part.first().filter(|_| is_whole_area).or(part.iter().take(4).find(|row| row.line.level.is_some()))
    {
        return short(heading, LABEL_BYTES);
    }
    let mut counts = HashMap::<&str, usize>::new();
    let named = || part.iter().filter(|row| !row.line.name.is_empty());
    named().for_each(|row| *counts.entry(&row.line.name).or_default() += 1);
    // A row's link or text says more than its checkbox does.
    let is_title = |row: &Row| !matches!(row.line.role.as_str(), "checkbox" | "button");
    let first =
        named().filter(|row| counts[row.line.name.as_str()] == 1).take(8).min_by_key(|row| !is_title(row));
    let mut telling = named().filter(|row| {
        counts[row.line.name.as_str()] == 1 && first.is_some_and(|first| first.line.role == row.line.role)
    });
    match (telling.next().or(named().next()), telling.next_back()) {
        (Some(first), Some(last)) => {
            format!("{} – {}", short(first, LABEL_BYTES / 2), short(last, LABEL_BYTES / 2))
        }
        (first, _) => first.map_or(String::new(), |only| short(only, LABEL_BYTES)),
    }
}

/// The fold line that stands for `part`, which is a selection from `page`.
pub(super) fn fold_line(tab: &Tab, part: &[Row], page: &[Row]) -> Node {
    let place = |row: &Row| {
        page.iter()
            .position(|other| other.line.key == row.line.key && Rc::ptr_eq(&other.document, &row.document))
    };
    let is_cut_from_page = page.as_ptr_range().contains(&part.as_ptr());
    let ends = (!is_cut_from_page).then(|| place(&part[0]).zip(place(&part[part.len() - 1]))).flatten();
    let lines = ends.map_or(part.len(), |(first, last)| last + 1 - first);
    let reference = tab.ref_to(&part[0].document, Referent::Fold { first: part[0].line.key, lines });
    fold(label_of(part), reference, part.len())
}

fn fold(name: String, reference: Ref, lines: usize) -> Node {
    Node {
        depth: 0,
        role: FOLD.into(),
        name,
        r#ref: Some(reference),
        states: vec![State::number("lines", lines)],
    }
}

/// The fold line for everything behind a modal dialog, if one is open.
pub(super) fn behind_line(tab: &Tab, rows: &[Row]) -> Option<Node> {
    let mut behind = rows.iter().filter(|row| row.is_behind);
    let reference = tab.ref_to(&behind.next()?.document, Referent::BehindModal);
    Some(fold("the page behind".into(), reference, behind.count() + 1))
}
