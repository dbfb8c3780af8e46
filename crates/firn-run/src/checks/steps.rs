//! Takes the steps of a test, a login or a hook, in tabs of its own if it needs any.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use firn_core::detail::{NEAREST, NEAREST_FOR};
use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::{Category, Code, Error, Result};
use firn_protocol::commands::{AnswerDialog, DialogAction, ExtensionInfo};
use firn_protocol::lease::Login;
use firn_protocol::operations::{Candidates, ExportLogin};
use firn_protocol::services::FailedRequest;
use firn_protocol::wire::{Ask, Dispatch};

use super::{Handover, Job, RunningAttempt, is_about_the_page};
use crate::browsers::{RunBrowser, StartingState, Tabs};
use crate::events::Event;
use crate::plan::{LateValues, Purpose, Step, StepOperation};
use crate::report::{Reason, Status, StepResult};
use crate::stepper::{PageState, Stepper};
use crate::{Launch, keep};

pub(super) struct StepRunner<'a, 'run> {
    pub running: &'a mut RunningAttempt<'run>,
    pub job: &'a Job<'a>,
    pub tabs: Option<(Tabs, Launch)>,
    pub values: LateValues,
    /// The cookies for requests. If there are tabs, it is a copy of theirs.
    pub jar: Vec<firn_core::cookies::Cookie>,
    /// The steps' outcomes and exchanges so far.
    pub log: String,
    /// The downloads that are already in the evidence.
    pub taken: Vec<PathBuf>,
    pub page: PageState,
    pub extension: Option<ExtensionInfo>,
    pub has_acted: bool,
    /// The origins that the tabs have shown.
    pub origins: Vec<String>,
    /// A tear-down's requests and programs go on after an interrupt.
    pub is_tearing_down: bool,
    pub failed_requests: Vec<FailedRequest>,
}

pub(super) fn carry_out(
    running: &mut RunningAttempt,
    session: Option<&Arc<RunBrowser>>,
    job: &Job,
) -> Result<Handover> {
    let run = running.run;
    let entered = job
        .state
        .zip(session)
        .map(|(state, session)| StartingState::enter(run, session, job, state))
        .transpose()?;
    let (tabs, stage) = entered.map(|(tabs, stage)| ((tabs, stage.browser().launch.clone()), stage)).unzip();
    let jar = match session.filter(|_| job.test.is_some_and(|test| test.uses_profile_cookies)) {
        Some(session) => session.export(&[])?.cookies,
        None => job.inherited.login.cookies.clone(),
    };
    let mut runner = StepRunner {
        running,
        job,
        tabs,
        values: job.inherited.values.clone(),
        jar,
        log: String::new(),
        taken: Vec::new(),
        page: PageState::default(),
        extension: None,
        has_acted: false,
        origins: Vec::new(),
        is_tearing_down: false,
        failed_requests: Vec::new(),
    };
    let outcome = runner.take_recorded();
    if job.test.is_none() && !job.hands_on_login {
        run.keep_values(&runner.values);
    }
    let login = match (&outcome, job.hands_on_login, runner.tabs.is_some()) {
        (Ok(()), true, true) => runner.ask(ExportLogin { origins: runner.origins.clone() }),
        _ => Ok(Login { cookies: std::mem::take(&mut runner.jar), ..Login::default() }),
    };
    let mut left = Ok(());
    if let Some(((mut tabs, _), stage)) = runner.tabs.zip(stage) {
        left = stage.leave(&mut *tabs.line, &runner.origins, outcome.is_ok());
        if outcome.as_ref().is_err_and(is_about_the_page) {
            runner.running.withheld =
                stage.withheld(&runner.origins, runner.extension.as_ref().map(|one| one.id.as_str()));
            runner.running.attempt.notes.extend(runner.running.withheld.clone());
        }
        let may_keep = job.test.is_some() && runner.running.attempt.reason != Reason::RelaxedWeb;
        run.finish_with(tabs.line, stage.into_own_browser(), may_keep, outcome.is_err());
    }
    outcome.and(left).and(login).map(|login| Handover { login, values: runner.values })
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

impl StepRunner<'_, '_> {
    pub fn line(&mut self) -> Result<&mut dyn Dispatch> {
        Ok(&mut *self.tabs.as_mut().ok_or_else(|| Error::internal("a step has no browser"))?.0.line)
    }

    pub fn ask<A: Ask>(&mut self, question: A) -> Result<A::Answer> {
        self.line()?.ask(question)
    }

    pub fn require_uninterrupted(&self) -> Result<()> {
        if self.is_tearing_down { Ok(()) } else { self.running.run.require_uninterrupted() }
    }

    /// Takes the steps until one fails, and lists the rest as skipped. A tear-down goes on with those that do not need the page.
    pub fn take_all(&mut self, steps: &[Step]) -> Result<()> {
        let (mut outcome, mut is_page_astray) = (Ok(()), false);
        for (index, written) in steps.iter().enumerate() {
            let mut needs = written.unfilled.iter().flat_map(|unfilled| &unfilled.needs);
            // Only a tear-down can lack a value: the step that would have captured it has not run.
            let lacking = needs.find(|(_, slot)| !self.values.contains_key(slot));
            let is_due = outcome.is_ok() || self.is_tearing_down;
            if let (true, Some((name, _))) = (is_due, lacking) {
                self.running.attempt.notes.push(format!(
                    "{} was skipped, as {} was never captured",
                    written.title(),
                    quote_short(name)
                ));
            }
            let needs_page = written.needs_browser() && !written.opens_page();
            let is_taken = is_due && lacking.is_none() && !(is_page_astray && needs_page);
            let taken = is_taken.then(|| self.take_one(written, &steps[index + 1..]));
            if written.needs_browser() {
                is_page_astray = !matches!(taken, Some(Ok(())));
            }
            match (&outcome, taken) {
                (_, None) => self.list(written, None, Instant::now()),
                (Err(_), Some(Err(later))) => self.running.attempt.notes.push(later.message),
                (_, Some(taken)) => outcome = outcome.and(taken),
            }
        }
        outcome
    }

    /// Runs the tear-down, whose failure is only a note if the test has failed already.
    pub fn tear_down(&mut self, outcome: Result<()>) -> Result<()> {
        let steps = &self.job.procedure.teardown;
        if steps.is_empty() {
            return outcome;
        }
        (self.is_tearing_down, self.running.deadline) = (true, Instant::now() + self.running.timeout);
        if outcome.is_err() {
            (self.page.error_page, self.page.unanswered) = (None, None);
            _ = self.ask(AnswerDialog { action: DialogAction::Dismiss, text: None });
        }
        match (outcome, self.take_all(steps)) {
            (Err(error), Err(later)) => {
                self.running.attempt.notes.push(format!("its teardown failed too: {}", later.message));
                Err(error)
            }
            (outcome, later) => outcome.and(later),
        }
    }

    /// Adds the step to the attempt and the log. Without an outcome it was skipped.
    fn list(&mut self, step: &Step, outcome: Option<&Result<()>>, started: Instant) {
        if step.place.is_none() {
            return;
        }
        let status = outcome.map_or(Status::Skipped, Status::of);
        let said = outcome
            .and_then(|outcome| outcome.as_ref().err())
            .map_or(status.to_string(), |error| format!("{}: {}", error.code, error.message));
        self.write_log(&format!("{}: {said}", step.title()));
        let duration_ms = started.elapsed().as_millis() as u64;
        self.running.attempt.steps.push(StepResult {
            place: step.place.clone(),
            label: step.label.clone(),
            status,
            duration_ms,
        });
    }

    fn take_one(&mut self, written: &Step, later: &[Step]) -> Result<()> {
        let (run, started) = (self.running.run, Instant::now());
        let completed = run.plan.completed(written, &self.values, run.run_host);
        let step = completed.as_ref().ok().and_then(Option::as_ref).unwrap_or(written);
        if step.place.is_some() {
            let (test, number) = (self.running.name.into(), self.running.attempt.steps.len() + 1);
            run.emit(Event::StepStarted {
                test,
                number,
                place: step.place.clone(),
                label: step.label.clone(),
            });
        }
        let outcome =
            completed.as_ref().map_err(Error::clone).and_then(|_| self.take(step, later)).map_err(|error| {
                match step.purpose {
                    Purpose::Aside => error,
                    _ => self.with_candidates(step, self.hint_for_elsewhere(hint_for_a_run(error))),
                }
            });
        self.list(step, Some(&outcome), started);
        outcome.map_err(|error| {
            self.running.attempt.location.get_or_insert_with(|| run.plan.files.locate(&step.source));
            if step.place.is_some() { error.within(step.title()) } else { error }
        })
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
        let Some(written_in) = step.written_in.as_ref().filter(|_| may_be_lost) else { return error };
        for (locator, property) in &step.locators {
            let candidates = self.ask(Candidates { target: locator.clone() }).unwrap_or_default();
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
            return error.with(NEAREST, nearest).with(NEAREST_FOR, *property).with_hint(format!(
                "if that {} is meant, set \"{property}\" in {written_in} to {}",
                first.label,
                crate::config::one_line(edit)
            ));
        }
        error
    }

    fn take(&mut self, step: &Step, later: &[Step]) -> Result<()> {
        self.require_uninterrupted()?;
        self.has_acted |= step.purpose == Purpose::Acts;
        let outcome = step.works.iter().try_for_each(|work| self.work(work, step));
        if outcome.is_err() && self.running.time_left().is_zero() && step.purpose != Purpose::Aside {
            return Err(Error::new(
                Code::Timeout,
                format!("the test did not end in {}", Span(self.running.timeout)),
                "",
            ));
        }
        outcome?;
        // After an interrupt the tabs are gone, and the tear-down's requests still need their cookies.
        let is_request =
            |step: &Step| step.works.iter().any(|work| matches!(work, StepOperation::Request(_)));
        if matches!(step.purpose, Purpose::Acts | Purpose::Navigates)
            && self.job.procedure.teardown.iter().any(is_request)
        {
            self.ask(ExportLogin { origins: Vec::new() })
                .into_iter()
                .for_each(|login| self.jar = login.cookies);
        }
        self.require_sound_page(later)
    }
}
