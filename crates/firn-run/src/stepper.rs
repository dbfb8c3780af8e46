//! The steps that need only tabs, which a run's test and a flow in an agent's tab take alike.

use std::path::Path;
use std::time::{Duration, Instant};

use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result};
use firn_protocol::Command;
use firn_protocol::changes::{Changes, DialogKind, DownloadReport, Navigated, PageLoad};
use firn_protocol::commands::*;
use firn_protocol::wire::Typed;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::checks::mismatch;
use crate::plan::{Captured, Purpose, Step, StepOperation};

const STEP_TIMEOUT_MS: u64 = 5_000;
const POLL: Duration = Duration::from_millis(25);
const LARGEST_SEARCHED: u64 = 100_000_000;

/// What the steps so far have left for the later ones to mind.
#[derive(Default)]
pub(crate) struct PageState {
    /// What is wrong with the page that the last call led to.
    pub error_page: Option<Error>,
    /// The message of a dialog that is still open.
    pub unanswered: Option<String>,
    /// The ids of tabs that have been current, whose load status is already checked.
    pub visited: Vec<String>,
    /// The ids of tabs that were open before, which no step counts or switches to.
    pub foreign: Vec<String>,
}

pub(crate) trait Stepper: Sized {
    fn call<T: DeserializeOwned>(&mut self, call: &Typed<T>, timeout_ms: Option<u64>) -> Result<T>;

    fn page(&mut self) -> &mut PageState;

    fn add_note(&mut self, note: String);

    /// Whether any time is left. Fails after an interrupt.
    fn may_wait(&self) -> Result<bool>;

    /// Keeps a value for the later steps.
    fn capture(&mut self, into: &Captured, value: Value);

    fn take_download(&mut self, path: &Path, name: Option<&str>) -> Result<()>;

    /// Records that an extraction may lack rows.
    fn note_partial(&mut self, _into: &Captured, step: &Step, verdict: String, _is_cut_short: bool) {
        self.add_note(format!("{} has {verdict}", step.title()));
    }

    /// Keeps extracted rows as evidence, if there is any.
    fn keep_rows(&mut self, _name: &str, _rows: &Value) -> Result<()> {
        Ok(())
    }

    fn run<C: Command>(&mut self, command: C, timeout_ms: Option<u64>) -> Result<C::Output> {
        self.call(&Typed::of(&command), timeout_ms)
    }

    /// Records a page load. With no status and no error it was a same-document navigation, and is ignored.
    fn note_page(&mut self, page: &PageLoad) {
        if page.status.is_some() || page.error.is_some() {
            let state = self.page();
            (state.error_page, state.unanswered) = (fault_of(page), None);
        }
    }

    fn note(&mut self, changes: Changes) {
        changes.prompts.into_iter().for_each(|prompt| self.add_note(prompt));
        changes.page.iter().for_each(|page| self.note_page(page));
        // An alert offers no choice, so a scenario may leave it unanswered.
        if let Some(dialog) = changes.dialog.filter(|dialog| dialog.kind != DialogKind::Alert) {
            self.page().unanswered = Some(quote_short(&dialog.message));
        }
    }

    /// Polls `look` until its assertion holds or the step times out, for state that emits no event.
    fn eventually(
        &mut self,
        timeout_ms: Option<u64>,
        mut look: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let deadline = Instant::now() + Duration::from_millis(timeout_ms.unwrap_or(STEP_TIMEOUT_MS));
        loop {
            match look(self) {
                Err(error)
                    if matches!(error.code, Code::AssertionFailed | Code::BaselineDiffers)
                        && Instant::now() < deadline
                        && self.may_wait()? =>
                {
                    std::thread::sleep(POLL);
                }
                outcome => return outcome,
            }
        }
    }

    /// Carries out an operation that needs nothing but the tabs.
    fn work_on_page(&mut self, work: &StepOperation, step: &Step) -> Result<()> {
        let timeout_ms = step.timeout_ms;
        match work {
            StepOperation::Match(call) => self.call(call, timeout_ms).map(drop),
            StepOperation::Capture { call, into, is_number } => {
                let text = self.call(call, timeout_ms)?.value;
                let value = match (text.parse::<serde_json::Number>(), is_number) {
                    (Ok(number), true) => number.into(),
                    (Err(_), true) => return Err(mismatch("a number", "a number", &text, "")),
                    _ if text.contains(firn_core::redact::MARK) => {
                        return Err(Error::new(
                            Code::TestFailed,
                            "the value holds a secret, which is not given out",
                            "use the secret itself, or keep less with matches",
                        ));
                    }
                    _ if text.is_empty() => {
                        return Err(mismatch("a value", "a value", "nothing in its group", ""));
                    }
                    _ => text.into(),
                };
                self.capture(into, value);
                Ok(())
            }
            StepOperation::Clock { call, advances } => {
                match self.call(call, timeout_ms)?.misses_timers && *advances {
                    true => Err(Error::new(
                        Code::TestFailed,
                        "the page was loaded before the clock was set, so its timers cannot be advanced",
                        "set the clock before the navigate, or reload",
                    )),
                    false => Ok(()),
                }
            }
            StepOperation::Act(call) => self.call(call, timeout_ms).map(|acted| self.note(acted.changes)),
            StepOperation::Load(call) => self.call(call, timeout_ms).map(|Navigated { page, changes }| {
                self.note_page(&page.arrival);
                self.note(changes);
            }),
            StepOperation::Verify(call) => self.call(call, timeout_ms).map(drop),
            StepOperation::Passkeys(call) => self.call(call, timeout_ms).map(drop),
            StepOperation::Seed(call) => self.call(call, timeout_ms).map(drop),
            StepOperation::AnswerDialog(call) => self.call(call, timeout_ms).map(|acted| {
                self.page().unanswered = None;
                self.note(acted.changes);
            }),
            StepOperation::CloseTab => {
                self.run(CloseTab::default(), timeout_ms).map(|_| self.page().unanswered = None)
            }
            StepOperation::Download { name, text, sha256 } => {
                self.download(name.as_deref(), text.as_deref(), sha256.as_deref(), timeout_ms)
            }
            StepOperation::SwitchTab { index, url, title } => self
                .eventually(timeout_ms, |runner| runner.switch_tab(*index, url.as_deref(), title.as_deref())),
            StepOperation::Accessibility(call) => require_accessible(&self.call(call, timeout_ms)?),
            StepOperation::Extract { call, into, count } => self.extract(call, into, *count, step),
            StepOperation::Read { call, into } => {
                let PageContent { body, page, incomplete, .. } = self.call(call, timeout_ms)?;
                incomplete
                    .into_iter()
                    .for_each(|gap| self.add_note(format!("{} may not have read all: {gap}", step.title())));
                fault_of(&page).map_or(Ok(()), Err).map(|()| self.capture(into, body.into()))
            }
            _ => Err(Error::new(Code::Unsupported, "only a run can take this step", "use firn run")),
        }
    }

    fn extract(
        &mut self,
        call: &Typed<Extracted>,
        into: &Captured,
        wanted: Option<u32>,
        step: &Step,
    ) -> Result<()> {
        let (mut found, deadline) =
            (None, Instant::now() + Duration::from_millis(step.timeout_ms.unwrap_or(STEP_TIMEOUT_MS)));
        // Rows that are not there yet are waited for, unless looking again would turn pages.
        let asked = call.call.arguments::<Extract>().unwrap_or_default();
        let may_look_again = asked.next.is_none();
        let is_other = |rows: &Rows| wanted.is_some_and(|wanted| wanted as usize != rows.count);
        while found.as_ref().is_none_or(|rows| is_other(rows) && may_look_again && Instant::now() < deadline)
            && self.may_wait()?
        {
            found.iter().for_each(|_| std::thread::sleep(POLL));
            found = Some(self.call(call, step.timeout_ms)?.into_rows()?);
        }
        let rows = found.ok_or_else(|| Error::new(Code::Timeout, "the time ran out", ""))?;
        let value = serde_json::json!(rows.rows);
        self.keep_rows(&into.name, &value)?;
        if let Some(wanted) = wanted.filter(|_| is_other(&rows)) {
            return Err(mismatch(&count(wanted as usize, "row"), &wanted.to_string(), &rows.verdict(), ""));
        }
        if !rows.complete {
            self.note_partial(into, step, rows.verdict(), asked.is_cut_short(&rows));
        }
        self.capture(into, value);
        Ok(())
    }

    /// Fails a step that has led to an error page, unless a later one asserts on that page and so means to test it.
    /// Fails the last step if it leaves a question unanswered.
    fn require_sound_page(&mut self, later: &[Step]) -> Result<()> {
        let mut on_this_page = later.iter().take_while(|step| step.purpose != Purpose::Navigates);
        let fault = self
            .page()
            .error_page
            .take()
            .filter(|_| !on_this_page.any(|step| step.purpose == Purpose::Asserts));
        let unanswered = self.page().unanswered.as_ref().filter(|_| later.is_empty());
        let unanswered = unanswered.map(|question| {
            Error::new(Code::DialogOpen, format!("the scenario ends while a dialog asks {question}"), "")
        });
        fault.or(unanswered).map_or(Ok(()), Err)
    }

    fn switch_tab(&mut self, index: Option<usize>, url: Option<&str>, title: Option<&str>) -> Result<()> {
        let mut all = self.run(Tabs {}, None)?.tabs;
        all.retain(|tab| !self.page().foreign.contains(&tab.page_id));
        let holds = |text: &str, part: Option<&str>| part.is_none_or(|part| text.contains(part));
        let is_any = index.is_none() && url.is_none() && title.is_none();
        let fits = |(at, tab): &(usize, &TabListing)| {
            index.is_none_or(|index| index == at + 1)
                && holds(&tab.url, url)
                && holds(&tab.title, title)
                && !(is_any && tab.active)
        };
        let fitting: Vec<_> = all.iter().enumerate().filter(fits).collect();
        let open = all.iter().map(|tab| tab.url.as_str()).collect::<Vec<_>>().join(", ");
        let switch = |runner: &mut Self, page_id: &String| {
            let Some(TabListing { url, status, error, .. }) =
                runner.run(SwitchTab { page_id: page_id.clone() }, None)?.page
            else {
                return Ok(());
            };
            runner.note_page(&PageLoad { url, status, error, ..PageLoad::default() });
            Ok::<_, Error>(())
        };
        match fitting[..] {
            [_, _, ..] if !is_any => {
                Err(mismatch("one tab to fit", "one tab", &format!("{} among {open}", fitting.len()), ""))
            }
            [.., (_, tab)] => {
                self.page()
                    .visited
                    .extend(all.iter().filter(|tab| tab.active).map(|tab| tab.page_id.clone()));
                switch(self, &tab.page_id)?;
                if self.page().visited.contains(&tab.page_id) {
                    self.page().error_page = None;
                } else if tab.status.is_none() && self.run(Info::default(), None).is_ok() {
                    // The tab was still loading, so switch again to get its status.
                    switch(self, &tab.page_id)?;
                }
                Ok(())
            }
            [] => Err(mismatch("a tab that fits", url.or(title).unwrap_or("another tab"), &open, "")),
        }
    }

    fn download(
        &mut self,
        name: Option<&str>,
        text: Option<&str>,
        sha256: Option<&str>,
        timeout_ms: Option<u64>,
    ) -> Result<()> {
        let DownloadReport::Done { path, name: actual_name, .. } = &self.run(WaitDownload {}, timeout_ms)?
        else {
            return Err(Error::internal("the awaited download is not done"));
        };
        self.take_download(path, Some(actual_name))?;
        if let Some(name) = name.filter(|name| *name != actual_name) {
            return Err(mismatch(&format!("a file named {}", quote_short(name)), name, actual_name, ""));
        }
        if let Some(text) = text {
            let bytes = firn_os::files::read_bounded(path, LARGEST_SEARCHED)?;
            let content = firn_core::text::decode(&bytes)
                .unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
            if !content.contains(&text.replace("\r\n", "\n")) {
                return Err(mismatch(
                    &format!("the file to hold {}", quote_short(text)),
                    text,
                    &firn_core::redact::body(&content),
                    "",
                ));
            }
        }
        let Some(expected) = sha256 else { return Ok(()) };
        let (_, actual) = std::fs::File::open(path)
            .and_then(crate::evidence::sha256)
            .map_err(|cause| Error::file("read", path, &cause))?;
        if actual.eq_ignore_ascii_case(expected) {
            Ok(())
        } else {
            Err(mismatch(&format!("the SHA-256 {expected}"), expected, &actual, ""))
        }
    }
}

fn fault_of(page: &PageLoad) -> Option<Error> {
    page.failure().or(page.status.filter(|status| *status >= 400).map(|status| {
        let hint = "check the URL; if the error page is meant, assert its text";
        Error::new(Code::TestFailed, format!("the page answered {status}"), hint)
    }))
}

fn require_accessible(audit: &AuditReport) -> Result<()> {
    let certain = audit.findings.iter().filter(|finding| finding.certain);
    let named: Vec<_> = certain.take(5).map(|one| format!("{} at {}", one.rule, one.selector)).collect();
    let actual = match (audit.violations, audit.unchecked_frames) {
        (0, 0) => return Ok(()),
        (0, frames) => format!("{} that could not be checked", count(frames, "frame")),
        (violations, _) => format!("{}: {}", count(violations, "violation"), named.join(", ")),
    };
    Err(mismatch("no violations of WCAG 2.2 AA", "no violations", &actual, ""))
}
