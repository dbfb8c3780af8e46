//! The page script's report of a document's lines, which refers to those of its former report where they are the same.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::{Rc, Weak};

use serde::Deserialize;

use super::line::{Line, Row};

/// A document's lines, as of one report.
#[derive(Default)]
pub(super) struct Lines {
    /// The script's number for the report; 0 before the first.
    pub report: u32,
    pub all: Vec<Rc<Line>>,
    /// The ranges of the lines that the former report did not have.
    pub new: Vec<Range<usize>>,
    /// The rows that were made of these lines alone, while anything still holds them.
    pub rows: RefCell<Weak<Vec<Row>>>,
}

#[derive(Deserialize)]
struct Part {
    /// The range of the former report's lines with which the part begins.
    start: usize,
    end: usize,
    /// The new lines that follow those.
    lines: Vec<Line>,
}

/// What `writeLines` in `page/lines.js` returns.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Patch {
    report: u32,
    parts: Vec<Part>,
    /// The ranges of the lines that are in the viewport, if that was asked.
    pub in_view: Option<Vec<Range<usize>>>,
}

impl Patch {
    /// `former` must be the lines whose report number the script was given.
    pub fn apply(self, former: &Lines) -> Lines {
        let (mut all, mut new) = (Vec::with_capacity(former.all.len()), Vec::new());
        for Part { start, end, lines } in self.parts {
            all.extend_from_slice(&former.all[start..end]);
            new.push(all.len()..all.len() + lines.len());
            all.extend(lines.into_iter().map(Rc::new));
        }
        Lines { report: self.report, all, new, rows: RefCell::default() }
    }
}
