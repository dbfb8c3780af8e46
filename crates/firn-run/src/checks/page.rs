//! A page or extension test: its steps run in tabs of its own, and their evidence is recorded.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use firn_core::detail::NEAREST;
use firn_core::duration::Span;
use firn_core::text::{count, inert_line};
use firn_core::{Category, Code, Error, Result, redact};
use firn_protocol::commands::{ExtensionInfo, Screenshot, TraceStart, TraceStop};
use firn_protocol::lease::Traffic;
use firn_protocol::operations::{Candidates, ReadTraffic};
use firn_protocol::wire::{Dispatch, Typed};
use firn_protocol::{Command, Notice};

use super::RunningAttempt;
use crate::browsers::{RunBrowser, StartingState};
use crate::config::Screenshots;
use crate::events::Event;
use crate::keep;
use crate::plan::{Role, State, Step, Test};
use crate::report::{FileRole, Status, StepResult};

/// A page that hangs must not hold up the run a second time.
const SCREENSHOT_TIMEOUT_MS: u64 = 5_000;
const NOTED_ERRORS: usize = 2;

pub(super) struct Retention {
    /// Whether a run that is kept open may keep the test's tabs.
    pub tabs: bool,
    pub trace: bool,
    pub screenshot: Screenshots,
}

pub(super) struct PageTest<'a, 'run> {
    pub running: &'a mut RunningAttempt<'run>,
    pub tabs: Box<dyn Dispatch>,
    /// The downloads that are already in the evidence.
    pub taken: Vec<PathBuf>,
    /// What is wrong with the page that the last call led to.
    pub error_page: Option<Error>,
    /// The message of a dialog that is still open.
    pub unanswered: Option<String>,
    /// The ids of tabs that have been current, whose load status is already checked.
    pub visited: Vec<String>,
    pub extension: Option<ExtensionInfo>,
    has_acted: bool,
    /// The origins that the test's tabs have shown.
    origins: Vec<String>,
}

pub(super) fn run(
    running: &mut RunningAttempt,
    session: &Arc<RunBrowser>,
    (test, state): (Option<&Test>, State),
    steps: &[Step],
    retention: Retention,
) -> Result<()> {
    let run = running.run;
    let (tabs, stage) = StartingState::enter(run, session, test, state, steps)?;
    let mut test_run = PageTest {
        running,
        tabs,
        taken: Vec::new(),
        error_page: None,
        unanswered: None,
        visited: Vec::new(),
        extension: None,
        has_acted: false,
        origins: Vec::new(),
    };
    let tracing = if retention.trace { test_run.tabs.ask(TraceStart::default()).map(drop) } else { Ok(()) };
    let outcome = tracing.and_then(|()| test_run.take_all(steps));
    let wants_picture = retention.screenshot == Screenshots::Always
        || (retention.screenshot == Screenshots::OnFailure && outcome.is_err());
    let recorded = test_run.record(steps, wants_picture, retention.trace, outcome.as_ref().err());
    let left = stage.leave(&mut *test_run.tabs, &test_run.origins, outcome.is_ok());
    if outcome.as_ref().is_err_and(|error| matches!(error.code.category(), Category::Test | Category::Target))
    {
        test_run.running.withheld =
            stage.withheld(&test_run.origins, test_run.extension.as_ref().map(|one| one.id.as_str()));
        test_run.running.attempt.notes.extend(test_run.running.withheld.clone());
    }
    run.finish_with(test_run.tabs, stage.into_own_browser(), retention.tabs, outcome.is_err());
    outcome.and(recorded).and(left)
}

/// Replaces a hint written for the command line with one for a config's author.
fn hint_for_a_run(error: Error) -> Error {
    match error.code {
        Code::Timeout => error.with_hint("check the service's log, or raise timeoutMs"),
        Code::NoActiveTab => Error { message: "the page has closed itself".into(), ..error }
            .with_hint("go on with a newTab step"),
        Code::TabNotFound => error.with_hint("choose the tab to go on in with a switchTab step"),
        Code::DialogOpen => error.with_hint("answer it with a dialog step"),
        Code::AmbiguousRef => error.with_hint("narrow the locator, as with within"),
        Code::NavigationFailed | Code::BaselineDiffers | Code::TestFailed => error,
        code if matches!(code.category(), Category::Target | Category::Test) => {
            error.with_hint("see the test's screenshot and log, or watch it with --headful --keep-open")
        }
        _ => error,
    }
}

impl PageTest<'_, '_> {
    fn take_all(&mut self, steps: &[Step]) -> Result<()> {
        let mut outcome = Ok(());
        for (index, step) in steps.iter().enumerate() {
            let (started, mut status) = (Instant::now(), Status::Skipped);
            if outcome.is_ok() {
                self.running.run.emit(Event::StepStarted {
                    test: self.running.name.into(),
                    number: index + 1,
                    label: step.label.clone(),
                });
                outcome = self.take(step, &steps[index + 1..]).map_err(|error| {
                    let error = self.hint_for_elsewhere(hint_for_a_run(error));
                    self.with_candidates(step, error).within(step.title(index))
                });
                status = Status::of(&outcome);
            }
            self.running.attempt.steps.push(StepResult {
                label: step.label.clone(),
                status,
                duration_ms: started.elapsed().as_millis() as u64,
            });
        }
        outcome
    }

    fn hint_for_elsewhere(&self, error: Error) -> Error {
        let names_this_machine =
            ["//127.", "//localhost", "//[::1]"].iter().any(|sign| error.message.contains(sign));
        match self.running.run.plan.remote_browser {
            Some(_) if error.code == Code::NavigationFailed && names_this_machine => error.with_hint(
                "a remote browser's loopback is its own: use an address by which it reaches this machine, or forward the port to it",
            ),
            _ => error,
        }
    }

    /// Adds the nearest matches of a failed locator to the error. They are only suggested, never tried.
    fn with_candidates(&mut self, step: &Step, mut error: Error) -> Error {
        let may_be_lost =
            matches!(error.code, Code::ElementNotFound | Code::AmbiguousRef | Code::AssertionFailed);
        for (locator, place) in step.locators.iter().filter(|_| may_be_lost) {
            let candidates = self.tabs.ask(Candidates { target: locator.clone() }).unwrap_or_default();
            let written: Vec<_> = candidates
                .iter()
                .filter_map(|one| Some((one, keep::as_written(&one.found.written()?))))
                .collect();
            let Some((first, edit)) = written.first() else { continue };
            // An ambiguous locator's error lists its matches.
            if error.code != Code::AmbiguousRef {
                let spelled: Vec<_> =
                    written.iter().filter_map(|(one, _)| one.found.locator.as_deref()).collect();
                error.message += &format!("; the nearest: {}", spelled.join(", "));
            }
            let nearest = Vec::from_iter(written.iter().map(|(_, locator)| locator.clone()));
            return error.with(NEAREST, nearest).with_hint(format!(
                "if that {} is meant, set {place} to {}",
                first.label,
                keep::one_line(edit)
            ));
        }
        error
    }

    fn take(&mut self, step: &Step, later: &[Step]) -> Result<()> {
        self.running.run.require_uninterrupted()?;
        self.has_acted |= step.role == Role::Acts;
        let outcome = step.works.iter().try_for_each(|work| self.work(work, step.timeout_ms));
        if outcome.is_err() && self.running.time_left().is_zero() {
            return Err(Error::new(
                Code::Timeout,
                format!("the test did not end in {}", Span(self.running.timeout)),
                "",
            ));
        }
        outcome?;
        // An error page fails the step, unless a later step asserts on that page and so means to test it.
        let mut on_this_page = later.iter().take_while(|step| step.role != Role::Navigates);
        let fault = self.error_page.take().filter(|_| !on_this_page.any(|step| step.role == Role::Asserts));
        let unanswered = self.unanswered.as_ref().filter(|_| later.is_empty()).map(|question| {
            Error::new(Code::DialogOpen, format!("the scenario ends while a dialog asks {question}"), "")
        });
        fault.or(unanswered).map_or(Ok(()), Err)
    }

    /// Has the daemon write a file into the evidence. A failure or a trace warning becomes a note.
    fn save<C: Command>(
        &mut self,
        role: FileRole,
        name: String,
        limit: Option<u64>,
        command: fn(Option<PathBuf>) -> C,
    ) {
        let call = Typed::of(&command(Some(self.running.run.evidence.folder.join(&name))));
        match self.tabs.request(call.within(limit, limit.map(|limit| limit * 2))) {
            Ok(reply) => self.running.attempt.notes.extend(
                reply
                    .notices
                    .into_iter()
                    .filter(|notice| matches!(notice, Notice::TraceFull { .. } | Notice::TraceOverrun { .. }))
                    .map(|notice| notice.to_string()),
            ),
            Err(error) => self.running.attempt.notes.push(format!("no {role}: {}", error.message)),
        }
        self.running.seal(role, name);
    }

    fn record(
        &mut self,
        steps: &[Step],
        wants_picture: bool,
        is_traced: bool,
        error: Option<&Error>,
    ) -> Result<()> {
        let (stem, is_cancelled) = (self.running.stem.clone(), self.running.run.is_interrupted());
        if wants_picture && !is_cancelled {
            self.save(
                FileRole::Screenshot,
                format!("screenshots/{stem}.png"),
                Some(SCREENSHOT_TIMEOUT_MS),
                |path| Screenshot { path, ..Default::default() },
            );
        }
        if is_traced && !is_cancelled {
            self.save(FileRole::Trace, format!("trace/{stem}.zip"), None, |path| TraceStop {
                path,
                overwrite: false,
            });
        }
        let traffic = self.tabs.ask(ReadTraffic).ok();
        // If the browser died, its last requests may never have been reported.
        let is_unknown =
            traffic.is_none() || error.is_some_and(|error| error.code.category() == Category::Browser);
        let unknown = (is_unknown && self.has_acted).then(|| "what its input did is not known".to_owned());
        let Traffic {
            requests,
            console,
            errors,
            dropped,
            blocks,
            outside,
            stopped,
            has_blocked_write,
            origins,
            downloads,
        } = traffic.unwrap_or_default();
        self.origins = origins;
        let attempt = &mut self.running.attempt;
        (attempt.blocks, attempt.outside) = (blocks, attempt.outside.take().or(outside).or(unknown));
        attempt.notes.extend(stopped.first().map(|first| match stopped.len() {
            1 => first.clone(),
            number => format!("{first}, like {}", count(number - 1, "other request")),
        }));
        (attempt.stopped, attempt.blocked_write) = (stopped, has_blocked_write);
        // What broke the page is often not what the failed step saw.
        let explains = |line: &&String| {
            error.is_some_and(|error| !error.message.contains(&line[..line.floor_char_boundary(100)]))
        };
        let causes = errors.iter().take(NOTED_ERRORS).filter(explains);
        attempt.notes.extend(causes.map(|line| format!("the page had an error: {}", inert_line(line))));
        attempt.notes.extend(
            (dropped > 0)
                .then(|| format!("{} or messages were dropped", count(dropped as usize, "older request"))),
        );

        let mut log = String::new();
        for (index, step) in attempt.steps.iter().enumerate() {
            let said = error
                .filter(|_| step.status == Status::Failed)
                .map_or(step.status.to_string(), |error| format!("{}: {}", error.code, error.message));
            _ = writeln!(
                log,
                "{}",
                inert_line(&redact::text(&format!("{}: {said}", steps[index].title(index))))
            );
        }
        attempt.stopped.iter().chain(&console).for_each(|line| _ = writeln!(log, "{line}"));
        self.running.keep(FileRole::Log, self.running.log_name(), &log)?;
        if !requests.is_empty() {
            let lines: String = requests.iter().map(|request| format!("{request}\n")).collect();
            self.running.keep(FileRole::Network, format!("network/{stem}.jsonl"), &lines)?;
        }
        downloads.iter().try_for_each(|path| self.take_download(path, None))
    }
}
