//! The evidence of work in an agent's tabs that no config describes, such as a watch's reading, as a run of one test.

use std::cell::RefCell;
use std::path::Path;
use std::time::Instant;

use firn_core::{Code, Error, Result};
use firn_protocol::commands::{Network, NetworkResult, Screenshot};
use firn_protocol::wire::{Dispatch, Typed};
use serde_json::json;

use super::{Evidence, Subject};
use crate::events::Event;
use crate::report::{
    Attempt, AttemptFile, Cleanup, FileRole, ProfileMode, ProfileUse, Status, StepResult, TestKind,
};

/// A page that hangs must not hold up the work a second time.
const SCREENSHOT_TIMEOUT_MS: u64 = 5_000;

pub struct SingleTest {
    evidence: Evidence<'static>,
    name: String,
    attempt: RefCell<Attempt>,
}

impl SingleTest {
    pub fn begin(runs: &Path, project: &str, name: &str, profile: &str) -> Result<Self> {
        let profile = ProfileUse { mode: ProfileMode::Shared, name: Some(profile.into()) };
        let subject = Subject::plain(project, profile, vec![(name.into(), TestKind::Page)]);
        let evidence = Evidence::begin_in(runs, subject, &|_, _| ())?;
        evidence.emit(Event::TestStarted { test: name.into() });
        Ok(Self { evidence, name: name.into(), attempt: RefCell::default() })
    }

    pub fn add_step(&self, step: StepResult) {
        self.attempt.borrow_mut().steps.push(step);
    }

    pub fn step<T>(&self, label: String, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (number, started) = (self.attempt.borrow().steps.len() + 1, Instant::now());
        self.evidence.emit(Event::StepStarted {
            test: self.name.clone(),
            number,
            place: None,
            label: label.clone(),
        });
        let outcome = work();
        let status = if outcome.is_ok() { Status::Passed } else { Status::Failed };
        self.add_step(StepResult {
            place: None,
            label,
            status,
            duration_ms: started.elapsed().as_millis() as u64,
        });
        outcome
    }

    /// Keeps a picture of the agent's current tab, and its requests. What cannot be had becomes a note.
    pub fn keep_page(&self, line: &mut dyn Dispatch) {
        let (picture, requests) = ("screenshots/page.png", "network/page.jsonl");
        let screenshot = Screenshot { path: Some(self.evidence.folder.join(picture)), ..Default::default() };
        let limit = Some(SCREENSHOT_TIMEOUT_MS);
        let pictured = line.ask(Typed::of(&screenshot).within(limit, limit.map(|limit| limit * 2)));
        self.attach(FileRole::Screenshot, picture, pictured.map(|_| _ = self.evidence.seal(picture)));
        let listed =
            line.ask(Network { include_static: true, all: true, ..Default::default() }).and_then(|listed| {
                let NetworkResult::List(listed) = listed else {
                    return Err(Error::internal("no list of requests came"));
                };
                let lines =
                    String::from_iter(listed.records.iter().map(|request| format!("{}\n", json!(request))));
                self.evidence.keep(requests, lines.as_bytes())
            });
        self.attach(FileRole::Network, requests, listed);
    }

    fn attach(&self, role: FileRole, path: &str, outcome: Result<()>) {
        let attempt = &mut *self.attempt.borrow_mut();
        match outcome {
            Ok(()) => attempt.files.push(AttemptFile { role, path: path.into() }),
            Err(error) if error.code == Code::NoActiveTab => {}
            Err(error) => attempt.notes.push(format!("no {role}: {}", error.message)),
        }
    }

    pub fn finish(self, outcome: Result<()>) -> Result<()> {
        let Self { evidence, name, attempt } = self;
        let (status, duration_ms) = (Status::of(&outcome), evidence.started.elapsed().as_millis() as u64);
        let attempt = Attempt { status, duration_ms, error: outcome.err(), ..attempt.into_inner() };
        evidence.emit(Event::AttemptFinished { test: name.clone(), attempt });
        evidence.emit(Event::TestFinished { test: name });
        evidence.emit(Event::CleanedUp(Cleanup { complete: true, ..Cleanup::default() }));
        evidence.finish().map(drop)
    }
}
