//! Joins into one line what a person reads at a glance: a table row, a card's short texts, a drop-down's options.

use std::rc::Rc;

use firn_protocol::snapshot::State;

use crate::tree::{Line, Row, end_of_subtree};

const SEPARATOR: &str = " | ";
/// A cell with more bytes than this is taken for layout, not data.
const LONGEST_CELL: usize = 200;
const MOST_CELL_LINES: usize = 6;
/// How many of a drop-down's options a snapshot lists. The `options` and `find` commands show the rest.
pub(super) const LISTED_OPTIONS: usize = 12;

fn rewritten(row: &Row, depth: usize, edit: impl FnOnce(&mut Line)) -> Row {
    let mut row = Row { depth, ..row.clone() };
    edit(Rc::make_mut(&mut row.line));
    row
}

fn is_bare(row: &Row) -> bool {
    row.line.entry == 0 && row.line.states.is_empty()
}

fn is_cell(row: &Row) -> bool {
    is_bare(row) && matches!(row.line.role.as_str(), "cell" | "columnheader" | "rowheader")
}

/// The text of a cell that holds nothing else.
fn plain_text(cell: &[Row]) -> Option<String> {
    let is_plain = |row: &Row| is_bare(row) && matches!(row.line.role.as_str(), "text" | "img" | "generic");
    if !is_cell(&cell[0]) || cell.len() > MOST_CELL_LINES || !cell[1..].iter().all(is_plain) {
        return None;
    }
    let names: Vec<_> =
        cell.iter().map(|row| row.line.name.as_str()).filter(|name| !name.is_empty()).collect();
    Some(names.join(" ")).filter(|text| text.len() <= LONGEST_CELL)
}

/// Each line of the least depth, with the lines below it.
fn subtrees(mut rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    std::iter::from_fn(move || rows.split_off(..rows.first().map(|_| end_of_subtree(rows, 0))?))
}

struct Compactor {
    rows: Vec<Row>,
    most_options: usize,
    /// The column headers of the latest table.
    headers: Vec<String>,
}

impl Compactor {
    fn add_all(&mut self, rows: &[Row], depth: usize) {
        let mut follows_text = false;
        for tree in subtrees(rows) {
            let (row, below) = (&tree[0], &tree[1..]);
            match (row.line.role.as_str(), self.rows.last_mut()) {
                ("text", Some(last)) if follows_text && row.line.continues_card => {
                    Rc::make_mut(&mut last.line).name.extend([SEPARATOR, &row.line.name]);
                    last.in_view |= row.in_view;
                }
                ("combobox", _)
                    if let [text] = below
                        && text.line.role == "text"
                        && !row.line.has("value") =>
                {
                    self.rows.push(rewritten(row, depth, |line| {
                        line.states.push(State::text("value", &text.line.name))
                    }));
                }
                ("row", _) => self.add_table_row(row, below, depth),
                ("combobox", _)
                    if below.len() > 1
                        && below.iter().all(|one| one.line.role == "option" && one.line.entry == 0) =>
                {
                    self.rows.push(Row { depth, ..row.clone() });
                    self.add_options(below, depth + 1);
                }
                (role, _) => {
                    if role == "table" {
                        self.headers.clear();
                    }
                    self.rows.push(Row { depth, ..row.clone() });
                    self.add_all(below, depth + 1);
                }
            }
            follows_text = row.line.role == "text";
        }
    }

    fn add_options(&mut self, options: &[Row], depth: usize) {
        let (usable, disabled): (Vec<_>, Vec<_>) = options.iter().partition(|option| is_bare(option));
        for group in [usable, disabled].iter().filter(|group| !group.is_empty()) {
            let names: Vec<_> =
                group.iter().take(self.most_options).map(|one| one.line.name.as_str()).collect();
            self.rows.push(rewritten(group[0], depth, |line| {
                (line.role, line.name) = ("options".into(), names.join(SEPARATOR));
                line.states.extend(
                    (group.len() > names.len()).then(|| State::number("more", group.len() - names.len())),
                );
            }));
        }
    }

    /// Adjacent plain cells share a line, the row's own if they come first. Other cells are replaced by their content.
    fn add_table_row(&mut self, row: &Row, below: &[Row], depth: usize) {
        let cells: Vec<_> = subtrees(below).map(|cell| (cell, plain_text(cell))).collect();
        let (start, is_header) =
            (self.rows.len(), cells.iter().any(|(cell, _)| cell[0].line.role == "columnheader"));
        self.rows
            .push(rewritten(row, depth, |line| line.states.extend(is_header.then(|| State::flag("header")))));
        if is_header {
            let title =
                |cell: &[Row]| cell.iter().map(|row| row.line.name.clone()).find(|name| !name.is_empty());
            self.headers = cells.iter().map(|(cell, _)| title(cell).unwrap_or_default()).collect();
        }
        let headers =
            if !is_header && self.headers.len() == cells.len() { self.headers.clone() } else { Vec::new() };
        let mut column = 0;
        for run in cells.chunk_by(|one, next| one.1.is_some() && next.1.is_some()) {
            let (cell, texts) =
                (run[0].0, Vec::from_iter(run.iter().filter_map(|(_, text)| text.as_deref())));

            let comes_first = self.rows.len() == start + 1 && row.line.name.is_empty();
            if texts.is_empty() && is_cell(&cell[0]) && cell[0].line.name.is_empty() {
                let first = self.rows.len();
                self.add_all(&cell[1..], depth + 1);
                let field = self
                    .rows
                    .get_mut(first)
                    .filter(|row| row.is_control() && row.line.name.is_empty() && !row.line.has("hint"));
                if let Some((field, header)) =
                    field.zip(headers.get(column).filter(|header| !header.is_empty()))
                {
                    Rc::make_mut(&mut field.line).states.push(State::text("near", header));
                }
            } else if texts.is_empty() {
                self.add_all(cell, depth + 1);
            } else if texts.iter().all(|text| text.is_empty()) {
            } else if comes_first {
                Rc::make_mut(&mut self.rows[start].line).name = texts.join(SEPARATOR);
            } else {
                self.rows.push(rewritten(&cell[0], depth + 1, |line| line.name = texts.join(SEPARATOR)));
            }
            column += run.len();
        }
    }
}

pub(crate) fn compact(rows: &[Row], most_options: usize) -> Vec<Row> {
    let mut compactor = Compactor { rows: Vec::with_capacity(rows.len()), most_options, headers: Vec::new() };
    // The first row of a selection may be nested deeper than later ones.
    let mut start = 0;
    for trees in Vec::from_iter(subtrees(rows)).chunk_by(|one, next| one[0].depth == next[0].depth) {
        let end = start + trees.iter().map(|tree| tree.len()).sum::<usize>();
        compactor.add_all(&rows[start..end], rows[start].depth);
        start = end;
    }
    compactor.rows
}
