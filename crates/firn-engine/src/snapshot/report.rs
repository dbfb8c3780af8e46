//! The lines of an action's reply: what is new or has changed, in the page's order, and one line for what went.

use std::ops::Range;

use firn_core::redact;
use firn_core::text::{count, quote, shorten};

use super::compact::{LISTED_OPTIONS, compact};
use super::diff::{Change, place_of};
use super::excerpt::excerpts;
use super::folds::{behind_line, essentials, fitting, fold_line, lists};
use super::news::{Known, PageChanges};
use crate::page::Tab;
use crate::tree::{Row, end_of_subtree, parents, runs, top_heading};

/// The byte budget for whole lines. Fold lines are extra.
const REPLY_BYTES: usize = 2_200;
const LONGEST_NAME: usize = 200;
/// Of a list that takes more bytes than this, only the first rows are printed.
const WHOLE_LIST_BYTES: usize = 1_600;
const FIRST_ROWS: usize = 3;
const MOST_ICONS: usize = 5;
const LONGEST_MENU: usize = 20;
/// With more lines than this, a list item is taken for layout, not data.
const LONGEST_ROW: usize = 10;
/// Fewer lines than this are shorter than the fold that would stand for them.
const LEAST_FOLD: usize = 3;
const NAMED_LOSSES: usize = 2;
const MOST_FOLDS: usize = 6;

fn short_name(row: &Row, bytes: usize) -> String {
    quote(&shorten(&redact::text(&row.line.name), bytes))
}

impl PageChanges<'_> {
    /// The lines that are folded even if there is room: most rows of a long list, long runs of icons, long menus.
    fn surplus(&self, is_wanted: &[bool]) -> Vec<bool> {
        let rows = self.rows;
        let bytes = |lines: Range<usize>| {
            lines.filter(|&at| is_wanted[at]).map(|at| rows[at].size(LONGEST_NAME)).sum::<usize>()
        };
        let long = lists(rows, FIRST_ROWS + 1).into_iter().flat_map(|mut list| {
            list.retain(|member| bytes(member.clone()) > 0 && !rows[member.start].line.has("header"));
            let is_long = list.iter().cloned().map(bytes).sum::<usize>() > WHOLE_LIST_BYTES;
            list.into_iter().skip(if is_long { FIRST_ROWS } else { usize::MAX })
        });
        let is_icon = |at: usize| {
            let line = &rows[at].line;
            line.shows_no_text
                && (line.role == "clickable" || (line.role == "button" && line.name.is_empty()))
        };
        let icons = runs(rows.len(), is_icon).into_iter().filter(|run| run.len() > MOST_ICONS);
        let menus = self.view.clone().into_iter().flatten().filter(|&at| rows[at].line.role == "navigation");
        let menus = menus.map(|at| at..end_of_subtree(rows, at)).filter(|menu| menu.len() > LONGEST_MENU);
        let mut is_surplus = vec![false; rows.len()];
        long.chain(icons).chain(menus).for_each(|lines| is_surplus[lines].fill(true));
        is_surplus
    }

    /// Which lines are printed in full.
    fn choose(&self, is_wanted: &[bool]) -> Vec<bool> {
        let (rows, is_surplus) = (self.rows, self.surplus(is_wanted));
        let is_layer = |at: &usize| {
            is_wanted[*at]
                && matches!(rows[*at].line.role.as_str(), "dialog" | "alertdialog" | "menu" | "listbox")
        };
        let layers = (0..rows.len()).filter(is_layer).flat_map(|at| at..end_of_subtree(rows, at));
        let content = self.view.clone().unwrap_or(0..0);
        // Without a `main` landmark, what comes before the top heading is taken for the site's header.
        let title = top_heading(rows).filter(|at| content.contains(at) && self.main().is_none());
        let ordinary = layers.chain(title.unwrap_or(content.start)..content.end).chain(0..rows.len());
        let order = essentials(rows).into_iter().chain(ordinary.filter(|&at| !is_surplus[at]));
        let size_of = |at: usize| if is_wanted[at] { rows[at].size(LONGEST_NAME) } else { 0 };
        let mut kept = fitting(rows, order.filter(|&at| is_wanted[at]), REPLY_BYTES, size_of);
        for left_out in runs(rows.len(), |at| is_wanted[at] && !kept[at]) {
            if left_out.clone().map(size_of).sum::<usize>() < 100 && left_out.len() < LEAST_FOLD {
                kept[left_out].fill(true);
            }
        }
        kept.iter().zip(is_wanted).map(|(kept, wanted)| *kept && *wanted).collect()
    }

    /// Context for a line whose row or content is not printed, such as ` (in "Invoice 7")`.
    fn row_around(&self, parents: &[Option<usize>], at: usize) -> Option<String> {
        let is_named = |line: &usize| !self.rows[*line].line.name.is_empty();
        let inner = (at..end_of_subtree(self.rows, at)).find(is_named).filter(|&inner| !self.is_news(inner));
        if let Some(inner) = inner {
            return Some(format!(" (with {})", short_name(&self.rows[inner], 30)));
        }
        let outer =
            parents[at].filter(|&outer| matches!(self.rows[outer].line.role.as_str(), "row" | "listitem"))?;
        let names = (outer..at).filter(is_named);
        let title =
            names.min_by_key(|&line| matches!(self.rows[line].line.role.as_str(), "button" | "checkbox"))?;
        let is_other = self.rows[title].line.name != self.rows[at].line.name
            && end_of_subtree(self.rows, outer) - outer <= LONGEST_ROW;
        let title = short_name(&self.rows[title], 30);
        (is_other && (outer..at).all(|line| !self.is_news(line))).then(|| format!(" (in {title})"))
    }

    fn write(&self, tab: &Tab, is_wanted: &[bool], kept: &[bool]) -> Vec<String> {
        let (rows, parents) = (self.rows, parents(self.rows));
        let in_view = |at: usize| self.is_in_view(at);
        let indent = |at: usize| {
            std::iter::successors(parents[at], |&outer| parents[outer]).filter(|&outer| kept[outer]).count()
        };
        let (mut lines, mut folds) = (Vec::new(), 0);
        let mut at = 0;
        while at < rows.len() {
            let end =
                (at + 1..rows.len()).find(|&next| kept[next] != kept[at] || in_view(next) != in_view(at));
            let run = at..end.unwrap_or(rows.len());
            at = run.end;
            if kept[run.start] {
                lines.extend(run.map(|at| {
                    let (sign, remark) = match self.changes[at] {
                        Change::Changed if rows[at].line.entry != 0 && in_view(at) => ('~', None),
                        _ if in_view(at) => ('+', None),
                        Change::Moved => ('~', Some(place_of(rows, at))),
                        Change::Changed => ('~', self.row_around(&parents, at)),
                        _ => ('+', self.row_around(&parents, at)),
                    };
                    let line = rows[at].node(indent(at), Some(tab), LONGEST_NAME);
                    format!("{sign} {line}{}", remark.unwrap_or_default())
                }));
                continue;
            }
            let mut news = run.clone().filter(|&at| is_wanted[at]);
            match news.next().map(|first| first..news.next_back().unwrap_or(first) + 1) {
                Some(part) if folds < MOST_FOLDS || in_view(run.start) => {
                    let part = if in_view(run.start) { run } else { part };
                    lines.push(format!(
                        "+ {}{}",
                        " ".repeat(indent(part.start)),
                        fold_line(tab, &rows[part], rows)
                    ));
                    folds += 1;
                }
                Some(part) if folds == MOST_FOLDS => {
                    lines.push(format!("+ {}", fold_line(tab, &rows[part.start..], rows)));
                    folds += 1;
                }
                None if in_view(run.start) && !rows[run.start].is_behind => {
                    lines.push(format!("= {} as before", count(run.len(), "line")));
                }
                _ => {}
            }
        }
        lines
    }
}

fn loss_line(mut lost: Vec<&Row>) -> Option<String> {
    lost.sort_by_key(|row| row.line.name.is_empty());
    let name = |row: &&Row| match row.line.name.as_str() {
        "" => row.line.role.clone(),
        _ => format!("{} {}", row.line.role, short_name(row, 40)),
    };
    let named = if lost.len() > NAMED_LOSSES { 1 } else { NAMED_LOSSES };
    let names = Vec::from_iter(lost.iter().take(named).map(name)).join(", ");
    let more = lost.len().checked_sub(named).filter(|more| *more > 0);
    let more = more.map_or(String::new(), |more| format!(" and {}", count(more, "more line")));
    (!lost.is_empty()).then(|| format!("- {names}{more}"))
}

/// The lines of an action's reply. `is_reported` is true of a line whose change the reply has already reported.
pub(crate) fn report(
    tab: &Tab,
    before: &[Row],
    after: &[Row],
    known: Known,
    is_reported: impl Fn(&Row) -> bool,
) -> Vec<String> {
    let in_brief = || {
        let [before, after] = excerpts(before, after)?;
        lines_of_report(tab, &before, &after, known, &is_reported, Extent::Excerpt)
    };
    (known == Known::Before)
        .then(in_brief)
        .flatten()
        .or_else(|| lines_of_report(tab, before, after, known, &is_reported, Extent::Page))
        .unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Page,
    Excerpt,
}

/// `None` if an excerpt will not do: a new view and a fold both describe the whole page.
fn lines_of_report(
    tab: &Tab,
    before: &[Row],
    after: &[Row],
    known: Known,
    is_reported: &dyn Fn(&Row) -> bool,
    extent: Extent,
) -> Option<Vec<String>> {
    let [mut before, rows] = [before, after].map(|rows| compact(rows, LISTED_OPTIONS));
    before.retain(|row| known != Known::Nothing || !row.is_behind);
    let news = PageChanges::of(&before, &rows, known);
    let lost: Vec<_> = news.lost.iter().copied().filter(|row| !is_reported(row)).collect();
    let is_wanted = Vec::from_iter((0..rows.len()).map(|at| news.is_wanted(at, is_reported)));
    let kept = news.choose(&is_wanted);
    if extent == Extent::Excerpt && (news.view.is_some() || kept != is_wanted) {
        return None;
    }
    let behind = behind_line(tab, &rows).filter(|_| news.view.is_some()).map(|line| format!("+ {line}"));
    Some(loss_line(lost).into_iter().chain(news.write(tab, &is_wanted, &kept)).chain(behind).collect())
}
