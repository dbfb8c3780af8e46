//! What a tab remembers of its refs beyond their documents.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use firn_core::target::Ref;
use firn_core::text::quote_short;
use firn_core::{Hint, Progress, Result, redact};

use super::capture::{Capture, capture};
use super::line::{Line, Row};
use super::patch::Lines;
use crate::page::{Document, Referent, Tab};

const REMEMBERED_LINES: usize = 5_000;

#[derive(Default)]
struct RefHistory {
    /// The line with which each of the latest refs was printed.
    lines: BTreeMap<Ref, Rc<Line>>,
    /// Refs by `Line::lasting`, the key that a control keeps from one document to the next.
    lasting: HashMap<u64, Ref>,
}

pub(crate) fn ref_for_row(tab: &Tab, row: &Row) -> Ref {
    let reference = tab.ref_for(&row.document, row.line.entry);
    let history = &mut *tab.slots.get::<RefCell<RefHistory>>().borrow_mut();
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

/// Gives each new link and menu item that has no ref yet the one that it had in an earlier document.
pub(crate) fn carry_refs_over(tab: &Tab, document: &Document, lines: &Lines) {
    let (history, table) =
        (tab.slots.get::<RefCell<RefHistory>>().borrow(), &mut *document.refs.borrow_mut());
    let is_present =
        |referent: &Referent| lines.all.iter().any(|line| *referent == Referent::Element(line.entry));
    for line in lines.new.iter().flat_map(|new| &lines.all[new.clone()]).filter(|line| line.lasting != 0) {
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

/// Like `referent`. For a ref from an earlier document, finds the same control in this one, or names similar ones.
pub(crate) async fn follow_ref(
    tab: &Tab,
    reference: Ref,
    progress: &Progress,
) -> Result<(Rc<Document>, Referent)> {
    let former = tab.slots.get::<RefCell<RefHistory>>().borrow().lines.get(&reference).cloned();
    let (Err(_), Some(former)) = (tab.referent(reference), former) else {
        return tab.referent(reference);
    };
    let rows = capture(tab, Capture::BeforeAction, progress).await?;
    tab.referent(reference).map_err(|mut error| {
        let is_alike = |row: &&Row| {
            row.line.entry != 0 && (&row.line.role, &row.line.name) == (&former.role, &former.name)
        };
        let likes: Vec<_> = rows.iter().filter(is_alike).filter(|_| !former.name.is_empty()).collect();
        let name = quote_short(&redact::text(&former.name));
        match likes[..] {
            [] => error,
            [only] => {
                error.message += &format!("; this one has {} {name} {}", former.role, ref_for_row(tab, only));
                error.with_hint("use that ref if it is what you want")
            }
            _ => {
                error.message += &format!("; this one has {} like it", likes.len());
                error.with_hint(Hint::Find { text: name })
            }
        }
    })
}
