//! What the agent has been told of a tab's page, so that a reply adds only the rest.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use firn_core::{Progress, Result};

use super::news::Known;
use super::report::report;
use crate::locators::{Element, resolved_targets};
use crate::page::{Document, Tab};
use crate::tree;
use crate::tree::{Capture, Row};

#[derive(Default)]
pub(crate) struct ReportedPage {
    /// The page at the last snapshot or reply.
    page: Option<Rc<Vec<Row>>>,
    /// The page at the end of the last action, even if its reply showed no lines.
    latest: Option<Rc<Vec<Row>>>,
    /// Whether a batch has acted since `page`, and has yet to report the changes.
    is_owed: bool,
    /// The elements whose change a step of that batch has already reported.
    elements: Vec<Element>,
    /// The latest document that has been shown without a modal dialog over it.
    uncovered: Weak<Document>,
}

/// A text that has appeared and is likely to be the same in a replay: no digits, no ellipsis.
fn new_words(before: &[Row], after: &[Row]) -> Option<String> {
    let is_steady = |row: &&Row| {
        let name = &row.line.name;
        let is_drawn =
            matches!(row.line.role.as_str(), "text" | "heading" | "status" | "alert" | "cell" | "listitem");
        is_drawn
            && (3..=80).contains(&name.len())
            && !name.contains(|letter: char| letter.is_numeric() || letter == '…')
            && !name.ends_with("...")
    };
    let known: Vec<_> = before.iter().map(|row| row.line.name.as_str()).collect();
    let known = known.join("\n");
    let new = after.iter().filter(is_steady).take(2000).find(|row| !known.contains(&row.line.name));
    new.map(|row| row.line.name.clone())
}

/// Whether a modal dialog is over the page.
fn is_covered(rows: &[Row]) -> bool {
    rows.iter().any(|row| row.is_behind)
}

fn is_of(element: &Element, row: &Row) -> bool {
    element.entry == row.line.entry && Rc::ptr_eq(&element.document, &row.document)
}

pub(super) fn reported(tab: &Tab) -> &RefCell<ReportedPage> {
    tab.slots.get()
}

pub(crate) fn note_reported(tab: &Tab, page: Rc<Vec<Row>>) {
    let reported = &mut *reported(tab).borrow_mut();
    if let Some(first) = page.first().filter(|_| !is_covered(&page)) {
        reported.uncovered = Rc::downgrade(&first.document);
    }
    reported.latest = Some(page.clone());
    (reported.page, reported.is_owed, reported.elements) = (Some(page), false, Vec::new());
}

/// Defers the report of a batch step's changes to the end of the batch.
pub(crate) fn owe_report(tab: &Tab, before: Rc<Vec<Row>>, after: Rc<Vec<Row>>, elements: Vec<Element>) {
    let reported = &mut *reported(tab).borrow_mut();
    // A later step may change a field again.
    let states = |rows: &[Row], element: &Element| {
        rows.iter().find(|row| is_of(element, row)).map(|row| row.line.states.clone())
    };
    reported.elements.retain(|element| states(&before, element) == states(&after, element));
    reported.latest = Some(after);
    if !std::mem::replace(&mut reported.is_owed, true) {
        reported.page = Some(before);
    }
    reported.elements.extend(elements);
}

/// How `after` differs from `before`, less the `elements` whose change is reported elsewhere.
pub(crate) fn tell_difference(
    tab: &Tab,
    before: &[Row],
    after: Rc<Vec<Row>>,
    elements: &[Element],
) -> Vec<String> {
    let document = after.first().map(|row| &row.document);
    let is_same_document =
        before.first().zip(document).is_none_or(|(was, now)| Rc::ptr_eq(&was.document, now));
    let was_shown =
        document.is_some_and(|document| reported(tab).borrow().uncovered.as_ptr() == Rc::as_ptr(document));
    let known = match is_same_document {
        false => Known::FormerDocument,
        true if is_covered(before) && !is_covered(&after) && !was_shown => Known::Nothing,
        true => Known::Before,
    };
    let is_reported = |row: &Row| elements.iter().any(|element| is_of(element, row));
    let lines = report(tab, before, &after, known, is_reported);
    note_reported(tab, after);
    lines
}

pub fn owes_report(tab: &Tab) -> bool {
    reported(tab).borrow().is_owed
}

/// What has changed since the agent was last shown this document or, after a batch, since that began.
pub async fn unreported_changes(tab: &Tab, progress: &Progress) -> Result<Vec<String>> {
    let (page, elements) = {
        let reported = reported(tab).borrow();
        let is_current = |page: &Rc<Vec<Row>>| {
            reported.is_owed || page.first().is_some_and(|row| !row.document.gone.get())
        };
        (reported.page.clone().filter(is_current), reported.elements.clone())
    };
    let Some(before) = page else { return Ok(Vec::new()) };
    let after = tree::capture(tab, Capture::BeforeAction, progress).await?;
    Ok(tell_difference(tab, &before, after, &elements))
}

/// Like `unreported_changes`, for a command that has waited. Also notes the text that appeared, for the history.
pub async fn changes_while_waiting(tab: &Tab, report: Report, progress: &Progress) -> Result<Vec<String>> {
    let Some(before) = tab
        .slots
        .get::<RefCell<ReportedPage>>()
        .borrow()
        .latest
        .clone()
        .filter(|_| report != Report::Unobserved)
    else {
        return Ok(Vec::new());
    };
    let after = tree::capture(tab, Capture::BeforeAction, progress).await?;
    resolved_targets(tab).borrow_mut().awaited = new_words(&before, &after);
    reported(tab).borrow_mut().latest = Some(after);
    if report == Report::Lines { unreported_changes(tab, progress).await } else { Ok(Vec::new()) }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Report {
    /// The reply has the lines that changed.
    #[default]
    Lines,
    /// The changed lines are reported at the end of the batch.
    Deferred,
    /// The changed lines are not reported, but refs still follow the action.
    Omitted,
    /// The page is not even read, as in a check.
    Unobserved,
}
