//! The end of an action: waiting for what it started, and reporting the result.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::EXTENSION_SCHEME;
use firn_core::detail::OUTPUT;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result, redact};
use firn_protocol::changes::{Acted, Changes};
use serde_json::json;

use super::changes::changes_since;
use super::{Action, interrupted, unless_departed};
use crate::expect::Expectation;
use crate::locators::resolved_targets;
use crate::page::Document;
use crate::snapshot::{Report, is_same};
use crate::tree::Row;
use crate::{debugger, expect, snapshot, tree};

/// The longest timer that is waited for when the page has not visibly reacted yet.
const DEBOUNCE: Duration = Duration::from_secs(1);
/// The longest timer that is waited for once the page has reacted. Longer ones mostly end a ripple or a toast.
const TRANSITION: Duration = Duration::from_millis(400);
/// Timers due later than this are not reported: `[if the page has not reacted, if it has]`.
const NOTABLE_TIMER: [Duration; 2] = [Duration::from_secs(30), Duration::from_secs(2)];
/// What an extension's handler does is not announced, so it gets this long to open a tab or change a page.
pub(crate) const REACTION: Duration = Duration::from_millis(300);
const RIPPLE: Duration = Duration::from_millis(600);
/// The same default timeout as the `wait` command.
const EXPECT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub struct Reporting {
    pub report: Report,
    /// A text that must be shown before the action has succeeded.
    pub expect: Option<String>,
}

impl From<Report> for Reporting {
    fn from(report: Report) -> Self {
        Self { report, expect: None }
    }
}

impl Action<'_> {
    /// An extension's page mostly changes only when its worker has answered, which no event announces.
    async fn await_extension(&self) -> Result<()> {
        let document = self.document.borrow().clone();
        let is_extension = self.tab.state().url.starts_with(EXTENSION_SCHEME);
        if let Some(document) =
            document.filter(|_| is_extension && self.before.is_some() && self.expects_change.get())
        {
            let has_changed = |_: &_| !tree::is_current(&document) || document.gone.get();
            self.tab.wait_for(tokio::time::Instant::now() + REACTION, has_changed).await?;
        }
        Ok(())
    }

    fn document_with_input(&self) -> Option<Rc<Document>> {
        self.document.borrow().clone().or_else(|| self.tab.state().frames.main_document())
    }

    /// Whether the page's snapshot lines have changed since before the action.
    async fn has_answered(&self) -> Result<bool> {
        let (Some(before), Some(after)) = (&self.before, self.page_after().await?) else { return Ok(true) };
        let has_answered = !is_same(before, &after);
        self.after.replace(Some(after));
        Ok(has_answered)
    }

    /// Notes an alert or status message that appeared and vanished while timers were awaited.
    async fn note_brief_message(&self, meanwhile: Rc<Vec<Row>>) -> Result<()> {
        let is_message = |row: &&Row| {
            matches!(row.line.role.as_str(), "alert" | "status")
                && !row.line.name.is_empty()
                && !row.line.name.ends_with('…')
        };
        let is_in = |rows: &[Row], row: &Row| rows.iter().any(|other| other.line.name == row.line.name);
        let before = self.before.clone().unwrap_or_default();
        let Some(message) = meanwhile.iter().filter(is_message).find(|row| !is_in(&before, row)) else {
            return Ok(());
        };
        let after = self.page_after().await?;
        if !is_in(&after.clone().unwrap_or_default(), message) {
            self.notes
                .borrow_mut()
                .push(format!("for a moment it said {}", quote_short(&redact::text(&message.line.name))));
        }
        self.after.replace(after);
        Ok(())
    }

    /// Waits for the short timers that the input has started, and returns when a longer one is due.
    pub(super) async fn await_timers(&self) -> Result<Option<Duration>> {
        let document = self.document_with_input();
        let is_wanted = self.has_typed.get() || self.before.is_some();
        let Some(document) = document.filter(|_| is_wanted && self.timer.get().is_some()) else {
            return Ok(None);
        };
        let has_answered = !self.has_typed.get() && self.has_answered().await?;
        let time_limit = if has_answered { TRANSITION } else { DEBOUNCE };
        let waiting =
            self.tab.script(&document, "awaitTimers", json!([time_limit.as_millis()]), self.progress);
        if unless_departed(waiting.await)? != Some(false) {
            let meanwhile = self.after.take();
            self.settled.set(false);
            self.settle().await?;
            self.note_brief_message(meanwhile.unwrap_or_default()).await?;
        }
        let is_notable = |due: &Duration| {
            *due < NOTABLE_TIMER[usize::from(has_answered)] && (!has_answered || *due > RIPPLE)
        };
        Ok(self.timer.get().filter(is_notable))
    }

    async fn await_text(&self, text: &str) -> Result<()> {
        let expectation =
            Expectation::Text { text, exact: false, within: None, gone: false, any_case: false };
        let progress = Progress::new(self.progress.chosen_timeout(), EXPECT_TIMEOUT);
        expect::expect(self.tab, &expectation, &progress).await?;
        self.after.take();
        Ok(())
    }

    /// Whether anything may look different although no line has changed.
    async fn may_look_different(&self) -> bool {
        let Some(document) = self.document_with_input() else { return true };
        self.tab.script(&document, "mayLookDifferent", json!([]), self.progress).await.unwrap_or(true)
    }

    async fn compare(
        &self,
        before: Rc<Vec<Row>>,
        after: Rc<Vec<Row>>,
        report: Report,
        changes: &mut Changes,
    ) {
        let is_quiet = self.expects_change.get() && changes.is_empty();
        let mut is_unchanged = is_same(&before, &after);
        match report {
            Report::Lines => {
                changes.lines = snapshot::tell_difference(self.tab, &before, after, &self.reported.take());
                is_unchanged = changes.lines.is_empty();
            }
            Report::Deferred => snapshot::owe_report(self.tab, before, after, self.reported.take()),
            Report::Omitted | Report::Unobserved => snapshot::note_reported(self.tab, after),
        }
        if is_quiet && is_unchanged {
            changes.restyled = self.may_look_different().await;
            changes.nothing_visible = !changes.restyled;
        }
    }

    pub(super) async fn finish(mut self, outcome: Result<()>, reporting: &Reporting) -> Result<Acted> {
        let (mut timer, mut expected) = (None, None);
        let finished = async {
            outcome?;
            self.settle().await?;
            self.await_extension().await?;
            debugger::await_breakpoints(self.tab).await;
            // Expected text that was already there proves nothing, so timers are still awaited.
            let was_there = |text: &&str| {
                self.before.iter().flat_map(|rows| rows.iter()).any(|row| row.line.name.contains(text))
            };
            let stale = reporting.expect.as_deref().filter(was_there);
            self.notes.borrow_mut().extend(stale.map(|_| "the expected text was there before".into()));
            if reporting.expect.is_none() || stale.is_some() {
                timer = self.await_timers().await?;
            }
            if let Some(text) = &reporting.expect {
                expected = Some(self.await_text(text).await);
            }
            self.page_after().await
        };
        let after = match finished.await {
            Ok(after) => after,
            // Opening a dialog, hitting a breakpoint or closing the tab is a result of the input, not a failure of it.
            Err(error)
                if (error.code.is_hold() || error.code == Code::TabNotFound)
                    && self.summary.borrow().is_some() =>
            {
                expected = expected.or(reporting.expect.as_ref().map(|_| Err(error)));
                None
            }
            Err(error) => return Err(error),
        };
        let mark = self.mark.borrow().clone();
        let mut changes = changes_since(self.tab, &mark).await;
        changes.pending_timer_ms = timer.filter(|_| self.before.is_some()).map(|due| due.as_millis() as u64);
        match (self.before.take(), after) {
            (Some(before), Some(after)) => self.compare(before, after, reporting.report, &mut changes).await,
            (before, _) if changes.dialog.is_some() => _ = interrupted(self.tab).replace(before),
            _ => {}
        }
        let acted =
            Acted { summary: self.summary(), remark: self.remark.take(), notes: self.notes.take(), changes };
        let Some(Err(error)) = expected else { return Ok(acted) };
        resolved_targets(self.tab).borrow_mut().is_done = true;
        let code = if error.code == Code::AssertionFailed { Code::Timeout } else { error.code };
        let error = Error { code, ..error }.within(format!("{}, but then", acted.summary));
        Err(error
            .with_hint("the action itself was done, so look before you repeat it")
            .with(OUTPUT, acted.to_string()))
    }
}
