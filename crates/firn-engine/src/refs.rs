//! Ref numbers. The page script keeps what each one means; here they are given out, once and for all.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use firn_core::target::Ref;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result, redact};

use crate::Tab;
use crate::snapshot::{Capture, Line, Row};
use crate::tab::Document;

/// A document that has given out more refs than this forgets the older half.
const MOST_REFS: usize = 400_000;
const REMEMBERED_LINES: usize = 5_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Referent {
    /// An entry of the page script.
    Element(u32),
    /// A line that has no entry: its key, and what it said.
    Line { key: u32, name: Rc<str> },
    /// Folded lines: the key of the first, and how many they were.
    Fold { first: u32, lines: usize },
    /// All that a modal dialog keeps people from.
    BehindModal,
}

#[derive(Default)]
pub(crate) struct RefTable {
    referents: BTreeMap<Ref, Referent>,
    refs: HashMap<Referent, Ref>,
}

/// What a tab remembers of its refs beyond their documents.
#[derive(Default)]
pub(crate) struct RefHistory {
    /// The line with which each of the latest refs was printed.
    lines: BTreeMap<Ref, Rc<Line>>,
    /// By the key that a control keeps from one document to the next.
    lasting: HashMap<u64, Ref>,
}

impl Tab {
    pub(crate) fn ref_for_row(&self, row: &Row) -> Ref {
        let reference = self.ref_for(&row.document, row.line.entry);
        let history = &mut *self.ref_history.borrow_mut();
        if history.lines.len() >= REMEMBERED_LINES {
            history.lines.pop_first();
        }
        if history.lasting.len() >= REMEMBERED_LINES * 2 {
            history.lasting.retain(|_, reference| history.lines.contains_key(reference));
        }
        history.lines.insert(reference, row.line.clone());
        history.lasting.extend((row.line.lasting != 0).then_some((row.line.lasting, reference)));
        reference
    }

    /// Gives each link and menu item that has no ref yet the one that it had in an earlier document.
    pub(crate) fn carry_refs_over(&self, document: &Document, lines: &[Rc<Line>]) {
        let (history, table) = (self.ref_history.borrow(), &mut *document.refs.borrow_mut());
        let is_present =
            |referent: &Referent| lines.iter().any(|line| *referent == Referent::Element(line.entry));
        for line in lines.iter().filter(|line| line.lasting != 0) {
            let referent = Referent::Element(line.entry);
            if let Some(&reference) = history.lasting.get(&line.lasting)
                && !table.refs.contains_key(&referent)
                && !table.referents.get(&reference).is_some_and(is_present)
            {
                table.referents.insert(reference, referent.clone()).map(|former| table.refs.remove(&former));
                table.refs.insert(referent, reference);
            }
        }
    }

    /// Like `referent`. For a ref from an earlier document, it looks for the same control in this one, or names those like it.
    pub(crate) async fn follow_ref(
        &self,
        reference: Ref,
        progress: &Progress,
    ) -> Result<(Rc<Document>, Referent)> {
        let former = self.ref_history.borrow().lines.get(&reference).cloned();
        let (Err(_), Some(former)) = (self.referent(reference), former) else {
            return self.referent(reference);
        };
        let rows = self.capture(Capture::BeforeAction, progress).await?;
        self.referent(reference).map_err(|mut error| {
            let is_alike = |row: &&Row| {
                row.line.entry != 0 && (&row.line.role, &row.line.name) == (&former.role, &former.name)
            };
            let likes: Vec<_> = rows.iter().filter(is_alike).filter(|_| !former.name.is_empty()).collect();
            let name = quote_short(&redact::text(&former.name));
            match likes[..] {
                [] => error,
                [only] => {
                    error.message +=
                        &format!("; this one has {} {name} {}", former.role, self.ref_for_row(only));
                    error.with_hint("use that ref if it is what you want")
                }
                _ => {
                    error.message += &format!("; this one has {} like it", likes.len());
                    error.with_hint(format!("run firn find {name}"))
                }
            }
        })
    }

    pub(crate) fn ref_for(&self, document: &Document, entry: u32) -> Ref {
        self.ref_to(document, Referent::Element(entry))
    }

    pub(crate) fn ref_to(&self, document: &Document, referent: Referent) -> Ref {
        // One count for all tabs and agents, so that a ref used in the wrong place finds nothing.
        static LAST_REF: AtomicU64 = AtomicU64::new(0);
        let table = &mut *document.refs.borrow_mut();
        if let Some(known) = table.refs.get(&referent) {
            return *known;
        }
        if table.refs.len() >= MOST_REFS
            && let Some(&middle) = table.referents.keys().nth(MOST_REFS / 2)
        {
            table.referents = table.referents.split_off(&middle);
            table.refs.retain(|_, reference| *reference >= middle);
        }
        let number = LAST_REF.fetch_add(1, Ordering::Relaxed) + 1;
        table.referents.insert(Ref(number), referent.clone());
        table.refs.insert(referent, Ref(number));
        let mut issued = self.issued_refs.borrow_mut();
        match issued.last_mut() {
            Some(range) if range.end == number => range.end += 1,
            _ => issued.push(number..number + 1),
        }
        Ref(number)
    }

    fn has_issued(&self, reference: Ref) -> bool {
        self.issued_refs.borrow().iter().any(|range| range.contains(&reference.0))
    }

    pub(crate) fn referent(&self, reference: Ref) -> Result<(Rc<Document>, Referent)> {
        let documents = self.state().frames.documents();
        let found = documents.into_iter().find_map(|document| {
            let referent = document.refs.borrow().referents.get(&reference).cloned();
            Some((document, referent?))
        });
        found.ok_or_else(|| {
            let other =
                self.owner().and_then(|owner| owner.all().into_iter().find(|tab| tab.has_issued(reference)));
            if self.has_issued(reference) {
                let message =
                    format!("{reference} is from a page or frame that has since been left or reloaded");
                Error::new(Code::StaleSnapshot, message, "take a new snapshot")
            } else if let Some(other) = other {
                let (here, there) = (self.id(), other.id());
                Error::new(
                    Code::RefNotFound,
                    format!("{reference} belongs to {there}, not {here}"),
                    format!("run firn switch-tab {there}"),
                )
            } else if self.issued_refs.borrow().is_empty() && self.last_snapshot.borrow().is_none() {
                Error::new(
                    Code::NoSnapshotContext,
                    format!("{} has no refs yet, so no {reference}", self.id()),
                    "run firn snapshot",
                )
            } else {
                Error::new(
                    Code::RefNotFound,
                    format!("{reference} is in no snapshot of {}", self.id()),
                    "take a new snapshot",
                )
            }
        })
    }
}
