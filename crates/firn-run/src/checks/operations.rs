//! The operations of a step. Most send one command; the others check a command's result.

use std::path::Path;
use std::time::{Duration, Instant};

use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result};
use firn_protocol::changes::{Changes, DialogKind, DownloadReport, Navigated, PageLoad};
use firn_protocol::commands::*;
use firn_protocol::wire::{Reply, Typed};
use firn_protocol::{Command, Notice};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::steps::StepRunner;
use super::{mismatch, require_json};
use crate::plan::{Captured, Step, StepOperation, require_inside};
use crate::report::FileRole;

const STEP_TIMEOUT_MS: u64 = 5_000;
const POLL: Duration = Duration::from_millis(25);
const LARGEST_SEARCHED: u64 = 100_000_000;

/// The texts and numbers in a value.
fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(members) => members.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}

impl StepRunner<'_, '_> {
    fn call<T: DeserializeOwned>(&mut self, call: &Typed<T>, timeout_ms: Option<u64>) -> Result<T> {
        let cutoff_ms = Some(self.running.time_left().as_millis() as u64 + 1);
        let Reply { data, notices, .. } = self.line()?.request(call.within(timeout_ms, cutoff_ms))?;
        let telling = notices
            .iter()
            .filter(|notice| matches!(notice, Notice::StillOpen { .. } | Notice::NotRecorded { .. }));
        self.running.attempt.notes.extend(telling.map(ToString::to_string));
        Ok(data)
    }

    pub(super) fn run<C: Command>(&mut self, command: C, timeout_ms: Option<u64>) -> Result<C::Output> {
        self.call(&Typed::of(&command), timeout_ms)
    }

    /// Records a page load. With no status and no error it was a same-document navigation, and is ignored.
    fn note_page(&mut self, page: &PageLoad) {
        if page.status.is_some() || page.error.is_some() {
            (self.error_page, self.unanswered) = (fault_of(page), None);
        }
    }

    fn note(&mut self, changes: Changes) {
        self.running.attempt.notes.extend(changes.prompts);
        changes.page.iter().for_each(|page| self.note_page(page));
        // An alert offers no choice, so a scenario may leave it unanswered.
        if let Some(dialog) = changes.dialog.filter(|dialog| dialog.kind != DialogKind::Alert) {
            self.unanswered = Some(quote_short(&dialog.message));
        }
    }

    fn note_imitation(&mut self, step: &Step, how: Option<String>) {
        self.running.attempt.notes.extend(how.map(|how| format!("{} was an imitation: {how}", step.title())));
    }

    /// Polls `look` until its assertion holds or the step times out, for state that emits no event.
    pub(super) fn eventually(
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
                        && !self.running.time_left().is_zero() =>
                {
                    self.running.run.require_uninterrupted()?;
                    std::thread::sleep(POLL);
                }
                outcome => return outcome,
            }
        }
    }

    /// Keeps a value for the later steps. A credential stays out of the evidence.
    pub(super) fn capture(&mut self, Captured { slot, is_secret, .. }: &Captured, value: Value) {
        if *is_secret {
            leaves(&value).iter().for_each(|text| self.running.run.hold_secret(text));
        }
        self.values.insert(*slot, value);
    }

    pub(super) fn work(&mut self, work: &StepOperation, step: &Step) -> Result<()> {
        let timeout_ms = step.timeout_ms;
        match work {
            StepOperation::Request(exchange) => self.request(exchange, step),
            StepOperation::Command(program) => self.command(program, step),
            StepOperation::Task(task) => self.task(task, step),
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
            StepOperation::Snapshot { path, within } => self.snapshot(path, within, step),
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
            StepOperation::Seed(call) => self.call(call, timeout_ms).map(drop),
            StepOperation::AnswerDialog(call) => self.call(call, timeout_ms).map(|acted| {
                self.unanswered = None;
                self.note(acted.changes);
            }),
            StepOperation::CloseTab => {
                self.run(CloseTab::default(), timeout_ms).map(|_| self.unanswered = None)
            }
            StepOperation::Upload(upload) => {
                // An earlier test may have replaced a file with a symlink.
                upload
                    .paths
                    .iter()
                    .try_for_each(|file| require_inside(&self.running.run.plan.project.root, file, true))?;
                self.run(upload.clone(), timeout_ms).map(|acted| self.note(acted.changes))
            }
            StepOperation::Download { name, text, sha256 } => {
                self.download(name.as_deref(), text.as_deref(), sha256.as_deref(), timeout_ms)
            }
            StepOperation::SwitchTab { index, url, title } => self
                .eventually(timeout_ms, |runner| runner.switch_tab(*index, url.as_deref(), title.as_deref())),
            StepOperation::Baseline(baseline) => self.baseline(baseline, step),
            StepOperation::Accessibility(call) => require_accessible(&self.call(call, timeout_ms)?),
            StepOperation::Extension { name, path } => self.extension(name, path),
            StepOperation::Restart { name }
                if self.extension.as_ref().is_some_and(|one| one.worker != WorkerState::None) =>
            {
                let worker = |action| ExtensionWorker { action, name: Some(name.clone()) };
                [WorkerAction::Stop, WorkerAction::Start]
                    .into_iter()
                    .try_for_each(|action| self.run(worker(action), timeout_ms).map(drop))
            }
            StepOperation::Restart { .. } => Ok(()),
            StepOperation::AnswerPrompts(call) => self
                .call(call, timeout_ms)
                .map(|answered| self.note_imitation(step, Some(answered.imitation))),
            StepOperation::Trigger { call, needs_popup } => {
                let ActionClicked { acted, popup, imitation } = self.call(call, timeout_ms)?;
                self.note_imitation(step, imitation);
                self.note(acted.changes);
                let missing = || {
                    Error::new(
                        Code::ExtensionFailed,
                        "the toolbar button opened no popup",
                        "give its action a default_popup",
                    )
                };
                if *needs_popup && popup.is_none() { Err(missing()) } else { Ok(()) }
            }
            StepOperation::Stored { call, expected } => self
                .eventually(timeout_ms, |runner| require_json(expected, &runner.call(call, None)?.items, "")),
        }
    }

    fn switch_tab(&mut self, index: Option<usize>, url: Option<&str>, title: Option<&str>) -> Result<()> {
        let all = self.run(Tabs {}, None)?.tabs;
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
                self.visited.extend(all.iter().filter(|tab| tab.active).map(|tab| tab.page_id.clone()));
                switch(self, &tab.page_id)?;
                if self.visited.contains(&tab.page_id) {
                    self.error_page = None;
                } else if tab.status.is_none() && self.run(Info::default(), None).is_ok() {
                    // The tab was still loading, so switch again to get its status.
                    switch(self, &tab.page_id)?;
                }
                Ok(())
            }
            [] => Err(mismatch("a tab that fits", url.or(title).unwrap_or("another tab"), &open, "")),
        }
    }

    /// Copies a download into the evidence, unless that was done already.
    pub(super) fn take_download(&mut self, staged: &Path, name: Option<&str>) -> Result<()> {
        if !self.taken.iter().any(|taken| taken == staged) {
            let own_name = staged.file_name().unwrap_or_default().to_string_lossy();
            let kept = self.running.run.evidence.copy_in(staged, "downloads", name.unwrap_or(&own_name))?;
            self.running.attach(FileRole::Download, kept);
            self.taken.push(staged.to_owned());
        }
        Ok(())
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

    fn extension(&mut self, name: &str, path: &Path) -> Result<()> {
        let failed = |cause: &str| Error::new(Code::ExtensionFailed, cause, "see the run's capabilities");
        let found = self.run(ListExtensions {}, None)?.extensions.into_iter().find(|one| one.name == name);
        let mut identity = found.ok_or_else(|| failed("it is not loaded"))?;
        if identity.worker != WorkerState::None {
            identity = self
                .run(ExtensionWorker { action: WorkerAction::Start, name: Some(name.into()) }, None)?
                .extension;
        }
        let has_own_worker = identity.worker == WorkerState::None
            || identity
                .worker_url
                .as_ref()
                .is_some_and(|url| url.starts_with(&format!("chrome-extension://{}/", identity.id)));
        let is_it = has_own_worker && firn_os::files::is_same_file(&identity.path, path);
        (self.running.attempt.extension, self.extension) = (Some(json!(identity)), Some(identity));
        if is_it { Ok(()) } else { Err(failed("the browser runs another folder or worker under its id")) }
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
