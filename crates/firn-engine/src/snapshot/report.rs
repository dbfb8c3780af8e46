//! The lines of an action's reply: what is new or has changed, in the page's order, and one line for what went.

use std::collections::HashSet;
use std::ops::Range;

use firn_core::redact;
use firn_core::text::{count, quote, shorten};

use super::compact::{LISTED_OPTIONS, compact};
use super::diff::{Change, Diff, place_of};
use super::folds::{behind_line, essentials, fitting, fold_line, lists};
use super::line::{Row, end_of_subtree, parents};
use crate::Tab;

/// For whole lines. Folds come on top.
const REPLY_BYTES: usize = 2_200;
const LONGEST_NAME: usize = 200;
/// Of a list that takes more bytes than this, only the first rows are printed.
const WHOLE_LIST_BYTES: usize = 1_600;
const FIRST_ROWS: usize = 3;
const MOST_ICONS: usize = 5;
const LONGEST_MENU: usize = 10;
/// Fewer lines than this are shorter than the fold that would stand for them.
const LEAST_FOLD: usize = 3;
const NAMED_LOSSES: usize = 2;
const MOST_FOLDS: usize = 6;

/// What the agent knows of the page.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Known {
    /// The earlier lines.
    Before,
    /// Those of another document, of which only the frame may still stand.
    FormerDocument,
    Nothing,
}

struct Report<'a> {
    tab: &'a Tab,
    rows: &'a [Row],
    changes: Vec<Change>,
    /// The page's own content, if the action has replaced it.
    view: Option<Range<usize>>,
}

fn short_name(row: &Row, bytes: usize) -> String {
    quote(&shorten(&redact::text(&row.line.name), bytes))
}

fn top_heading(rows: &[Row]) -> Option<usize> {
    (0..rows.len()).filter(|&at| rows[at].line.level.is_some()).min_by_key(|&at| rows[at].line.level)
}

impl Report<'_> {
    fn is_news(&self, at: usize) -> bool {
        !matches!(self.changes[at], Change::Same { .. })
    }

    /// Without a landmark, the content is what lies between the first and the last news.
    fn content(&self) -> Range<usize> {
        let mains = (0..self.rows.len()).filter(|&at| self.rows[at].line.role == "main");
        mains.map(|at| at + 1..end_of_subtree(self.rows, at)).max_by_key(Range::len).unwrap_or_else(|| {
            let mut news = (0..self.rows.len()).filter(|&at| self.is_news(at));
            news.next().map_or(0..0, |first| first..news.next_back().unwrap_or(first) + 1)
        })
    }

    /// Whether the content has another title, or has mostly been replaced.
    fn has_new_view(&self, before: &[Row], lost: usize) -> bool {
        let content = self.content();
        let news = content.clone().filter(|&at| self.is_news(at)).count();
        let has_new_title = top_heading(self.rows).zip(top_heading(before)).is_some_and(|(now, was)| {
            self.rows[now].line.name != before[was].line.name
                && !before
                    .iter()
                    .any(|row| row.line.name == self.rows[now].line.name && row.line.level.is_some())
        });
        let moved = self.changes.iter().filter(|change| **change == Change::Moved).count();
        let replaced =
            lost + moved + self.changes.iter().filter(|change| **change == Change::Changed).count();
        news >= LEAST_FOLD
            && (has_new_title
                || (news * 2 >= content.len()
                    && news > 5
                    && replaced * 3 >= news
                    && lost + moved >= LEAST_FOLD))
    }

    /// A few words that an unrelated line also had are news where they stand now, and would otherwise be a silent gap.
    fn close_gaps(&mut self, known: Known) {
        let is_new = |at: Option<usize>| at.and_then(|at| self.changes.get(at)) == Some(&Change::New);
        let is_loose = |at: usize| self.rows[at].line.entry == 0 || known == Known::FormerDocument;
        let is_gap = |run: &Range<usize>| match &self.view {
            Some(view) => view.contains(&run.start) && run.len() <= LEAST_FOLD,
            None => run.len() < LEAST_FOLD && is_new(run.start.checked_sub(1)) && is_new(Some(run.end)),
        };
        let is_amid_news = |at: usize| {
            [at.wrapping_sub(1), at + 1].iter().all(|&next| next < self.rows.len() && self.is_news(next))
        };
        let is_coincidence = |at: usize| {
            self.changes[at] == Change::Same { is_redrawn: true } || (self.view.is_some() && is_amid_news(at))
        };
        let gaps = runs(self.rows.len(), |at| !self.is_news(at) && is_loose(at));
        let lines: Vec<_> =
            gaps.into_iter().filter(is_gap).flatten().filter(|&at| is_coincidence(at)).collect();
        lines.into_iter().for_each(|at| self.changes[at] = Change::New);
    }

    /// The lines that are folded even if there is room: most rows of a long list, long runs of icons, and the menus of a view.
    fn surplus(&self, is_wanted: &[bool]) -> Vec<bool> {
        let rows = self.rows;
        let bytes = |lines: Range<usize>| {
            lines.filter(|&at| is_wanted[at]).map(|at| rows[at].size(LONGEST_NAME)).sum::<usize>()
        };
        let long = lists(rows, FIRST_ROWS + 1).into_iter().flat_map(|mut list| {
            list.retain(|member| {
                bytes(member.clone()) > 0 && !rows[member.start].line.states.contains("[header]")
            });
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
        // Without a landmark, what comes before the title is taken for the page's frame.
        let title = top_heading(rows)
            .filter(|at| content.contains(at) && !rows.iter().any(|row| row.line.role == "main"));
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

    /// Outside the content of a new document, what the former one had too, and the trail that the title repeats.
    fn pass_over_frame(&mut self, before: &[Row]) {
        let Some(view) = self.view.clone() else { return };
        let former: HashSet<_> = before.iter().map(|row| (&row.line.role, &row.line.name)).collect();
        let is_trail = |at: &usize| {
            self.rows[*at].line.role == "navigation"
                && self.rows[*at].line.name.to_lowercase().contains("breadcrumb")
        };
        let trails = (0..self.rows.len()).filter(is_trail).flat_map(|at| at..end_of_subtree(self.rows, at));
        let messages = essentials(self.rows);
        let again = (0..self.rows.len()).filter(|at| {
            former.contains(&(&self.rows[*at].line.role, &self.rows[*at].line.name)) && !messages.contains(at)
        });
        for at in again.chain(trails).chain(view.start.checked_sub(1)).filter(|at| !view.contains(at)) {
            self.changes[at] = Change::Same { is_redrawn: true };
        }
    }

    /// What places a line whose row or content is not printed.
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
            && end_of_subtree(self.rows, outer) - outer <= LONGEST_MENU;
        let title = short_name(&self.rows[title], 30);
        (is_other && (outer..at).all(|line| !self.is_news(line))).then(|| format!(" (in {title})"))
    }

    fn write(&self, is_wanted: &[bool]) -> Vec<String> {
        let (rows, kept, parents) = (self.rows, self.choose(is_wanted), parents(self.rows));
        let in_view = |at: usize| self.view.as_ref().is_some_and(|view| view.contains(&at));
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
                    let line = rows[at].written(indent(at), Some(self.tab), LONGEST_NAME);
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
                        fold_line(self.tab, &rows[part], rows)
                    ));
                    folds += 1;
                }
                Some(part) if folds == MOST_FOLDS => {
                    lines.push(format!("+ {}", fold_line(self.tab, &rows[part.start..], rows)));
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

/// The ranges below `end` in which `test` holds.
fn runs(end: usize, test: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in (0..end).filter(|&at| test(at)) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

fn loss_line(lost: &[&Row]) -> Option<String> {
    let name = |row: &&Row| match row.line.name.as_str() {
        "" => row.line.role.clone(),
        _ => format!("{} {}", row.line.role, short_name(row, 40)),
    };
    let named = if lost.len() > NAMED_LOSSES { 1 } else { NAMED_LOSSES };
    let names = Vec::from_iter(
        lost.iter()
            .filter(|row| !row.line.name.is_empty())
            .chain(lost.iter().filter(|row| row.line.name.is_empty()))
            .take(named)
            .map(name),
    )
    .join(", ");
    let more = lost.len().checked_sub(named).filter(|more| *more > 0);
    let more = more.map_or(String::new(), |more| format!(" and {}", count(more, "more line")));
    (!lost.is_empty()).then(|| format!("- {names}{more}"))
}

/// `is_told` is true of a line whose change the reply has said already.
pub(crate) fn report(
    tab: &Tab,
    before: &[Row],
    after: &[Row],
    known: Known,
    is_told: impl Fn(&Row) -> bool,
) -> Vec<String> {
    let [mut before, rows] = [before, after].map(|rows| compact(rows, LISTED_OPTIONS));
    before.retain(|row| known != Known::Nothing || !row.is_behind);
    let Diff { changes, lost } = Diff::of(&before, &rows);
    let lost: Vec<_> = lost
        .into_iter()
        .filter(|(row, is_replaced)| !is_replaced && !is_told(row))
        .map(|(row, _)| row)
        .collect();
    let mut report = Report { tab, rows: &rows, changes, view: None };
    let is_new_view = known != Known::Before || report.has_new_view(&before, lost.len());
    report.view = is_new_view.then(|| report.content());
    if known == Known::FormerDocument && rows.iter().any(|row| row.line.role == "main") {
        report.pass_over_frame(&before);
    }
    report.close_gaps(known);
    if known == Known::FormerDocument {
        report
            .changes
            .iter_mut()
            .filter(|change| matches!(change, Change::Changed | Change::Moved))
            .for_each(|change| *change = Change::New);
    }
    let is_wanted = |at: usize| {
        if !report.is_news(at) {
            return false;
        }
        // Of lines that moved together, the first says where to.
        let moved_along =
            report.changes[at] == Change::Moved && at > 0 && report.changes[at - 1] == Change::Moved;
        let is_moot = if is_new_view {
            rows[at].is_behind
        } else {
            // A row that is marked as its checkbox is ticked adds nothing.
            let lines =
                if rows[at].line.name.is_empty() { at..end_of_subtree(&rows, at) } else { at..at + 1 };
            moved_along || (report.changes[at] == Change::Changed && rows[lines].iter().any(&is_told))
        };
        // A wrapper says nothing by itself.
        let is_empty = rows[at].line.name.is_empty()
            && rows[at].line.entry == 0
            && rows[at].line.states.is_empty()
            && end_of_subtree(&rows, at) > at + 1
            && !(at + 1..end_of_subtree(&rows, at)).any(|inner| report.is_news(inner));
        !is_moot && !is_empty
    };
    let mut lines = Vec::from_iter(loss_line(&lost).filter(|_| known != Known::FormerDocument));
    lines.extend(report.write(&Vec::from_iter((0..rows.len()).map(is_wanted))));
    lines.extend(behind_line(tab, &rows).filter(|_| is_new_view).map(|line| format!("+ {line}")));
    lines
}
