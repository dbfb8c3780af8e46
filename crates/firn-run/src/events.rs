//! A run as an ordered stream of events. The terminal and the evidence only render it.

use firn_core::Error;
use serde::{Deserialize, Serialize};

use crate::report::*;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    RunStarted {
        format_version: u32,
        id: String,
        project: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        config: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        overrides: Vec<String>,
        started_at: String,
        profile: ProfileUse,
        tests: Vec<(String, TestKind)>,
        /// Whether a later run may delete this run's folder, once it is among the oldest.
        #[serde(default)]
        prunable: bool,
    },
    /// The run has only some of its config's tests.
    TestsLeftOut {
        tests_in_config: usize,
    },
    ShardChosen(Shard),
    ChosenByChange(ChangeSelection),
    /// Under `--changed`, a test that was to be skipped runs after all.
    TestAdded {
        test: String,
        kind: TestKind,
        reason: String,
    },
    ChangesCovered {
        not_run: Vec<LinesNotRun>,
    },
    ShardMerged(MergedRun),
    Confirmed(Confirmation),
    RuntimeChosen(RuntimeChoice),
    CapabilityDecided(CapabilityDecision),
    ProcessStarted(OwnedProcess),
    /// A program's log has been created. It enters the manifest only when the program has ended.
    LogOpened(ProgramLog),
    /// Says what a run waits for when no test is under way.
    Waiting {
        what: String,
    },
    ServiceStarted(ServiceResult),
    /// A service exited by itself, before the run stopped it.
    ServiceEnded {
        name: String,
        how: String,
    },
    AuthTried(AuthResult),
    HookFinished(HookResult),
    PassStarted(Pass),
    TestStarted {
        test: String,
    },
    StepStarted {
        test: String,
        /// Its place among all the steps that the test takes, from 1.
        number: usize,
        #[serde(default)]
        place: Option<String>,
        label: String,
    },
    AttemptFinished {
        test: String,
        attempt: Attempt,
    },
    TestFinished {
        test: String,
    },
    RemedyTried(RemedyTried),
    Noted {
        what: String,
    },
    FileKept(FileEntry),
    /// Something other than a test ended or spoilt the run.
    Aborted {
        error: Error,
    },
    KeptOpen,
    CleanedUp(Cleanup),
    RunFinished {
        duration_ms: u64,
    },
}

impl Report {
    pub(crate) fn record(&mut self, event: Event) {
        if let Event::AttemptFinished { attempt, .. }
        | Event::HookFinished(HookResult { attempt, .. })
        | Event::AuthTried(AuthResult { attempt, .. }) = &event
        {
            for service in &mut self.services {
                service.errors +=
                    attempt.server_errors.iter().filter(|error| error.service == service.name).count();
            }
        }
        match event {
            Event::RunStarted {
                format_version,
                id,
                project,
                config,
                overrides,
                started_at,
                profile,
                tests,
                ..
            } => {
                (self.config, self.overrides) = (config, overrides);
                (self.format_version, self.id, self.project, self.started_at) =
                    (format_version, id, project, started_at);
                (self.status, self.profile, self.tests) =
                    (Status::Active, Some(profile), tests.into_iter().map(TestResult::waiting).collect());
            }
            Event::TestsLeftOut { tests_in_config } => self.tests_in_config = Some(tests_in_config),
            Event::ShardChosen(shard) => self.shard = Some(shard),
            Event::ChosenByChange(selection) => self.changed = Some(selection),
            Event::TestAdded { test, kind, reason } => {
                let selection = self.changed.get_or_insert_default();
                selection.skipped.retain(|other| *other != test);
                selection.reasons.insert(test.clone(), reason);
                self.attempts.first_mut().into_iter().for_each(|pass| pass.tests.push(test.clone()));
                self.tests.push(TestResult::waiting((test, kind)));
            }
            Event::ChangesCovered { not_run } => self.changed.get_or_insert_default().not_run = not_run,
            Event::ShardMerged(run) => self.merged_from.push(run),
            Event::Confirmed(confirmation) => self.confirmations.push(confirmation),
            Event::RuntimeChosen(choice) => self.runtime = Some(choice),
            Event::CapabilityDecided(decision) => {
                self.capabilities.retain(|other| other.index != decision.index);
                self.capabilities.insert(
                    self.capabilities.partition_point(|other| other.index < decision.index),
                    decision,
                );
            }
            Event::ServiceStarted(service) => self.services.push(service),
            Event::ServiceEnded { name, how } => {
                let its = self.services.iter_mut().filter(|service| service.name == name);
                its.for_each(|service| service.ended = Some(how.clone()));
            }
            Event::AuthTried(result) => {
                self.under_way.remove(&result.scenario);
                self.auth.push(result);
            }
            Event::HookFinished(result) => {
                self.under_way.remove(&result.name);
                self.hooks.push(result);
            }
            Event::PassStarted(pass) => self.attempts.push(pass),
            Event::AttemptFinished { test, attempt } => {
                self.test_mut(&test).into_iter().for_each(|test| test.attempts.push(attempt.clone()))
            }
            Event::TestFinished { test } => {
                self.under_way.remove(&test);
                self.test_mut(&test).into_iter().for_each(TestResult::conclude);
            }
            Event::RemedyTried(remedy) => self.remedies.push(remedy),
            Event::Noted { what } => self.notes.push(what),
            Event::FileKept(entry) => self.manifest.push(entry),
            Event::Aborted { error } => _ = self.error.get_or_insert(error),
            Event::KeptOpen => self.kept_open = true,
            Event::CleanedUp(cleanup) => self.cleanup = cleanup,
            Event::RunFinished { duration_ms } => {
                (self.duration_ms, self.status, self.kept_open) = (duration_ms, self.verdict(), false);
                self.conclude_passes();
                self.diagnostics = crate::diagnosis::diagnose(self);
            }
            Event::Waiting { what } => self.waiting_for = Some(what),
            Event::TestStarted { test } => {
                self.waiting_for = None;
                self.under_way.insert(test, String::new());
            }
            Event::StepStarted { test, number, place, label } => {
                _ = self
                    .under_way
                    .insert(test, format!("{}: {label}", place.unwrap_or(format!("step {number}"))))
            }
            Event::LogOpened(log) => self.program_logs.push(log),
            Event::ProcessStarted(_) => {}
        }
    }

    pub fn test(&self, name: &str) -> Option<&TestResult> {
        self.tests.iter().find(|test| test.name == name)
    }

    fn test_mut(&mut self, name: &str) -> Option<&mut TestResult> {
        self.tests.iter_mut().find(|test| test.name == name)
    }

    fn conclude_passes(&mut self) {
        let (tests, is_last) = (&self.tests, self.attempts.len() == 1);
        for pass in &mut self.attempts {
            let passed = |test: &TestResult| {
                !pass.tests.contains(&test.name) || test.status == Status::PassedWithRelaxedWeb
            };
            pass.status = match pass.relaxed_web {
                true if tests.iter().all(passed) => Status::PassedWithRelaxedWeb,
                false if is_last => self.status,
                _ => Status::Failed,
            };
        }
    }
}

impl TestResult {
    fn waiting((name, kind): (String, TestKind)) -> Self {
        Self {
            name,
            kind,
            status: Status::Skipped,
            duration_ms: 0,
            flaky: false,
            repeats: None,
            error: None,
            log: None,
            screenshot: None,
            attempts: Vec::new(),
        }
    }

    fn conclude(&mut self) {
        let Some(deciding) = self.deciding_attempt().cloned() else { return };
        self.status = if deciding.reason == Reason::RelaxedWeb {
            Status::PassedWithRelaxedWeb
        } else {
            deciding.status
        };
        let has = |status| self.attempts.iter().any(|attempt| attempt.status == status);
        self.flaky = self.status == Status::Passed && has(Status::Failed);
        let (runs, failures) =
            (self.runs().count(), self.runs().filter(|run| run[0].status == Status::Failed).count());
        let flake_rate = if has(Status::Passed) { failures as f64 / runs as f64 } else { 0.0 };
        self.repeats = (runs > 1).then_some(Repeats { runs, failures, flake_rate });
        self.duration_ms = self.attempts.iter().map(|attempt| attempt.duration_ms).sum();
        (self.log, self.screenshot) =
            (deciding.file(FileRole::Log).cloned(), deciding.file(FileRole::Screenshot).cloned());
        self.error = deciding.error;
    }
}
