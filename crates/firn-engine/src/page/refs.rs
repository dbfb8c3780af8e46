//! Ref numbers. The page script keeps what each one means; they are issued here, and never reused.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use firn_core::target::Ref;
use firn_core::{Code, Error, Hint, Result};

use super::frames::Document;
use super::tab::Tab;

/// A document that has given out more refs than this forgets the older half.
const MOST_REFS: usize = 400_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Referent {
    /// An element, by its entry in the page script.
    Element(u32),
    /// A snapshot line that has no entry: its key, and its text.
    Line { key: u32, name: Rc<str> },
    /// Folded lines: the key of the first, and how many they were.
    Fold { first: u32, lines: usize },
    /// Everything behind a modal dialog.
    BehindModal,
}

#[derive(Default)]
pub(crate) struct RefTable {
    pub referents: BTreeMap<Ref, Referent>,
    pub refs: HashMap<Referent, Ref>,
}

impl Tab {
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
                    Hint::SwitchTab { tab: there },
                )
            } else if self.issued_refs.borrow().is_empty() && !self.has_snapshot.get() {
                Error::new(
                    Code::NoSnapshotContext,
                    format!("{} has no refs yet, so no {reference}", self.id()),
                    Hint::TakeSnapshot,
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
