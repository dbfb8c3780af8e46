//! Which lines of a page are new to an agent that has seen an earlier state of it.

use std::collections::HashSet;
use std::ops::Range;

use super::diff::{Change, Diff};
use super::folds::essentials;
use crate::tree::{Row, end_of_subtree, runs, top_heading};

/// With fewer new lines than this, no view has been replaced.
const LEAST_VIEW: usize = 3;
/// The fewest new lines for a view to count as replaced although its top heading stays.
const LEAST_UNTITLED_VIEW: usize = 6;
/// Up to this many unchanged lines amid new ones may be equal by chance.
const LONGEST_GAP: usize = 3;

/// What the agent knows of the page.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Known {
    /// The earlier lines of this document.
    Before,
    /// The lines of another document, of which only the surrounding layout (header, menus) may remain.
    FormerDocument,
    /// Only a modal dialog, which has now closed.
    Nothing,
}

pub(super) struct PageChanges<'a> {
    pub rows: &'a [Row],
    /// One for each row.
    pub changes: Vec<Change>,
    pub lost: Vec<&'a Row>,
    /// The rows of the page's main content, if that has been replaced.
    pub view: Option<Range<usize>>,
}

impl<'a> PageChanges<'a> {
    pub fn of(before: &'a [Row], rows: &'a [Row], known: Known) -> Self {
        let Diff { changes, lost } = Diff::of(before, rows);
        let lost = lost.into_iter().filter(|(_, is_replaced)| !is_replaced).map(|(row, _)| row).collect();
        let mut news = Self { rows, changes, lost, view: None };
        news.view = (known != Known::Before || news.has_new_view(before)).then(|| news.content());
        if known == Known::FormerDocument {
            news.lost.clear();
            news.pass_over_frame(before);
        }
        news.close_gaps(known);
        news
    }

    pub fn is_news(&self, at: usize) -> bool {
        !matches!(self.changes[at], Change::Same { .. })
    }

    pub fn is_in_view(&self, at: usize) -> bool {
        self.view.as_ref().is_some_and(|view| view.contains(&at))
    }

    pub fn main(&self) -> Option<Range<usize>> {
        let mains = (0..self.rows.len()).filter(|&at| self.rows[at].line.role == "main");
        mains.map(|at| at + 1..end_of_subtree(self.rows, at)).max_by_key(Range::len)
    }

    /// The rows of the `main` landmark, or else those from the first changed line to the last.
    fn content(&self) -> Range<usize> {
        self.main().unwrap_or_else(|| {
            let mut news = (0..self.rows.len()).filter(|&at| self.is_news(at));
            news.next().map_or(0..0, |first| first..news.next_back().unwrap_or(first) + 1)
        })
    }

    /// Whether the content has another title, or has mostly been replaced.
    fn has_new_view(&self, before: &[Row]) -> bool {
        let content = self.content();
        let news = content.clone().filter(|&at| self.is_news(at)).count();
        let was_heading =
            |name: &str| before.iter().any(|row| row.line.level.is_some() && row.line.name == name);
        let has_new_title = top_heading(before)
            .and(top_heading(self.rows))
            .is_some_and(|at| !was_heading(&self.rows[at].line.name));
        let count = |kind: Change| self.changes.iter().filter(|change| **change == kind).count();
        let left = self.lost.len() + count(Change::Moved) + count(Change::MovedAlong);
        let is_mostly_new = news >= LEAST_UNTITLED_VIEW && news * 2 >= content.len();
        let has_displaced = left >= LEAST_VIEW && (left + count(Change::Changed)) * 3 >= news;
        (has_new_title && news >= LEAST_VIEW) || (is_mostly_new && has_displaced)
    }

    /// In a new document, lines are new rather than changed or moved. Outside the main content, breadcrumbs and
    /// lines that the former document also had count as unchanged.
    fn pass_over_frame(&mut self, before: &[Row]) {
        let is_edit =
            |change: &&mut Change| matches!(change, Change::Changed | Change::Moved | Change::MovedAlong);
        self.changes.iter_mut().filter(is_edit).for_each(|change| *change = Change::New);
        let (rows, Some(main)) = (self.rows, self.main()) else { return };
        let former: HashSet<_> = before.iter().map(|row| (&row.line.role, &row.line.name)).collect();
        let is_trail =
            |row: &Row| row.line.role == "navigation" && row.line.name.to_lowercase().contains("breadcrumb");
        let trails =
            (0..rows.len()).filter(|&at| is_trail(&rows[at])).flat_map(|at| at..end_of_subtree(rows, at));
        let messages = essentials(rows);
        let again = (0..rows.len()).filter(|at| {
            former.contains(&(&rows[*at].line.role, &rows[*at].line.name)) && !messages.contains(at)
        });
        for at in again.chain(trails).chain([main.start - 1]).filter(|at| !main.contains(at)) {
            self.changes[at] = Change::Same { is_redrawn: true };
        }
    }

    /// Marks as new the short runs that match an old line by chance, which would leave silent gaps in the report.
    fn close_gaps(&mut self, known: Known) {
        let is_new = |at: usize| self.changes.get(at) == Some(&Change::New);
        let is_loose = |at: usize| self.rows[at].line.entry == 0 || known == Known::FormerDocument;
        let is_gap = |run: &Range<usize>| match self.view {
            Some(_) => self.is_in_view(run.start) && run.len() <= LONGEST_GAP,
            None => run.len() < LONGEST_GAP && is_new(run.start.wrapping_sub(1)) && is_new(run.end),
        };
        let is_amid_news = |at: usize| {
            [at.wrapping_sub(1), at + 1].iter().all(|&next| next < self.rows.len() && self.is_news(next))
        };
        let is_by_chance = |at: usize| {
            self.changes[at] == Change::Same { is_redrawn: true } || (self.view.is_some() && is_amid_news(at))
        };
        let gaps = runs(self.rows.len(), |at| !self.is_news(at) && is_loose(at));
        let lines: Vec<_> =
            gaps.into_iter().filter(is_gap).flatten().filter(|&at| is_by_chance(at)).collect();
        lines.into_iter().for_each(|at| self.changes[at] = Change::New);
    }

    /// Whether the line is worth printing. `is_reported` is true of a line whose change the reply has already reported.
    pub fn is_wanted(&self, at: usize, is_reported: impl Fn(&Row) -> bool) -> bool {
        if !self.is_news(at) {
            return false;
        }
        let (row, change) = (&self.rows[at], self.changes[at]);
        let lines = if row.line.name.is_empty() { at..end_of_subtree(self.rows, at) } else { at..at + 1 };
        let is_wrapper = lines.len() > 1 && row.line.entry == 0 && row.line.states.is_empty();
        if is_wrapper && !lines.clone().skip(1).any(|inner| self.is_news(inner)) {
            return false;
        }
        match change {
            _ if self.view.is_some() => !row.is_behind,
            Change::MovedAlong => false,
            // A row that changes state because its checkbox was ticked adds nothing.
            Change::Changed => !self.rows[lines].iter().any(is_reported),
            _ => true,
        }
    }
}
