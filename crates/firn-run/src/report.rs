//! `run.json`: what a run's events add up to. Later releases only add to it.

use std::path::PathBuf;

use firn_compat_names::seer::Preference;
use firn_core::runtime::{Block, Feature, Runtime};
use firn_core::text::count;
use firn_core::{Category, Code, Error};
use firn_protocol::changes::is_zero;
use firn_protocol::services::{BuildError, ServerError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const FORMAT_VERSION: u32 = 1;

macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident $body:tt)*) => {$(
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $(#[$meta])*
        pub struct $name $body
    )*};
}

macro_rules! words {
    ($($(#[$meta:meta])* enum $name:ident $body:tt)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name $body
        firn_core::display_as_serialized!($name);
    )*};
}

words! {
    #[derive(Default)]
    enum Status {
        Passed,
        /// Only with defences of the browser turned off, and so unlike production.
        PassedWithRelaxedWeb,
        Failed,
        Blocked,
        Cancelled,
        /// Of a test that was never started.
        #[default]
        Skipped,
        /// Of a run that has not ended. It is never in run.json.
        Active,
        /// Of a run whose process was killed. It is never in run.json.
        Abandoned,
    }

    enum TestKind { Command, Api, Page, Extension, Task }

    enum Remedy { AnotherRuntime, LogInAgain, NewBrowser, RelaxedWeb }

    /// Why an attempt was made.
    #[derive(Default)]
    enum Reason {
        #[default]
        First,
        Retry,
        /// The first attempt of a further run, under --repeat.
        Repeat,
        NewBrowser,
        RelaxedWeb,
    }

    enum Decision {
        Applied,
        /// Given by the runtime that stood in for the first choice.
        Substituted,
        /// Left out, as its request allows.
        Degraded,
        Unsupported,
        Failed,
    }

    enum FileRole { Log, Screenshot, Baseline, Actual, Diff, Trace, Network, Download, Video, Snapshot, Picture, Artifact }

    enum ProfileMode { Shared, Isolated }
}

records! {
    /// The result of one firn run.
    #[derive(Default)]
    #[serde(default)]
    struct Report {
        pub format_version: u32,
        pub id: String,
        pub project: String,
        /// The config's path from the folder that holds the runs, with slashes.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub config: Option<String>,
        /// The flags that changed what it tested or how, such as --base-url, without their values.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub overrides: Vec<String>,
        /// How many tests the config had, if the run began with only some of them.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub tests_in_config: Option<usize>,
        pub status: Status,
        pub started_at: String,
        pub duration_ms: u64,
        pub profile: Option<ProfileUse>,
        pub runtime: Option<RuntimeChoice>,
        /// Of a run that had only some of the tests.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub shard: Option<Shard>,
        /// Of a run with --changed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub changed: Option<ChangeSelection>,
        /// Of a run that firn merge made: the shards' runs, in their order.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub merged_from: Vec<MergedRun>,
        /// A record of each yes. It permits nothing.
        pub confirmations: Vec<Confirmation>,
        pub capabilities: Vec<CapabilityDecision>,
        /// The pass with normal security, and the one with relaxed web if there was one.
        pub attempts: Vec<Pass>,
        pub services: Vec<ServiceResult>,
        /// Each time that an auth scenario or a role's login ran.
        pub auth: Vec<AuthResult>,
        /// The run's setup and teardown.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub hooks: Vec<HookResult>,
        pub tests: Vec<TestResult>,
        pub remedies: Vec<RemedyTried>,
        /// What a reader should know of the whole run.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub notes: Vec<String>,
        pub diagnostics: Vec<Diagnostic>,
        /// What ended or spoilt the run, other than a test.
        #[serde(skip_serializing_if = "Option::is_none", serialize_with = "with_category")]
        pub error: Option<Error>,
        pub cleanup: Cleanup,
        /// Every other file of the run.
        pub manifest: Vec<FileEntry>,
        /// The SHA-256 of this file's compact JSON without this property.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub sha256: Option<String>,
        #[serde(skip)]
        pub folder: PathBuf,
        #[serde(skip)]
        pub kept_open: bool,
        /// The tests that are under way, each with its step.
        #[serde(skip)]
        pub under_way: std::collections::BTreeMap<String, String>,
        /// What the run waits for while no test is under way.
        #[serde(skip)]
        pub waiting_for: Option<String>,
        /// Of a run that has not ended: the log of each program that it has started.
        #[serde(skip)]
        pub program_logs: Vec<ProgramLog>,
    }

    struct ProgramLog {
        /// service or test.
        pub role: String,
        pub name: String,
        pub path: String,
    }

    struct ProfileUse {
        pub mode: ProfileMode,
        pub name: Option<String>,
    }

    struct RuntimeChoice {
        pub requested: Preference,
        pub selected: Runtime,
        /// The browser's, once it has started.
        pub version: Option<String>,
        pub headful: bool,
        /// Why auto turned to it from its first choice.
        pub substitution: Option<Substitution>,
        /// The address of the Grid or the attached browser, without credentials.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub endpoint: Option<String>,
    }

    struct Shard {
        /// From 1.
        pub index: usize,
        pub count: usize,
        /// The tests of all shards, in order.
        pub all_tests: Vec<String>,
        /// The SHA-256 of the config's values.
        pub config: String,
    }

    #[derive(Default)]
    struct ChangeSelection {
        /// Why each test ran, by its name.
        pub reasons: std::collections::BTreeMap<String, String>,
        /// The tests that no change can affect. They are not among the run's tests.
        pub skipped: Vec<String>,
        /// The changed front-end code that no test has run.
        pub not_run: Vec<LinesNotRun>,
    }

    struct LinesNotRun {
        pub file: String,
        /// Empty if no test has loaded the file.
        pub lines: Vec<u32>,
    }

    struct MergedRun {
        pub id: String,
        /// The seal of its run.json.
        pub sha256: String,
    }

    struct Substitution {
        pub from: Runtime,
        pub reason: String,
    }

    struct Confirmation {
        pub what: String,
        /// terminal, desktop or console.
        pub place: String,
    }

    struct CapabilityDecision {
        /// Its place among the run's capabilities.
        pub index: usize,
        #[serde(rename = "type")]
        pub kind: Feature,
        pub label: String,
        pub status: Decision,
        pub reason: Option<String>,
    }

    #[derive(Default)]
    struct Pass {
        pub number: usize,
        pub relaxed_web: bool,
        pub status: Status,
        pub tests: Vec<String>,
        /// The blocks that called for it.
        pub trigger: Vec<Block>,
        pub added_arguments: Vec<String>,
        /// Whether content security policies were bypassed, which takes no argument.
        pub bypassed_csp: bool,
    }

    struct ServiceResult {
        pub name: String,
        /// Null if it never became ready.
        pub ready_ms: Option<u64>,
        pub log: String,
        /// Whether it was running already, and so is not the run's.
        #[serde(default)]
        pub reused: bool,
        /// How it ended, if it did so by itself during the run.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub ended: Option<String>,
        /// How many errors it printed while requests of failed attempts failed.
        #[serde(default, skip_serializing_if = "is_zero")]
        pub errors: usize,
    }

    struct AuthResult {
        pub scenario: String,
        #[serde(flatten)]
        pub attempt: Attempt,
    }

    struct HookResult {
        pub name: String,
        #[serde(flatten)]
        pub attempt: Attempt,
    }

    #[derive(PartialEq)]
    struct Location {
        pub file: PathBuf,
        pub line: usize,
    }

    struct Repeats {
        pub runs: usize,
        /// The runs that did not pass at their first attempt.
        pub failures: usize,
        /// The failures' share of the runs, from 0 to 1. It is 0 if the test never passed.
        pub flake_rate: f64,
    }

    struct TestResult {
        pub name: String,
        #[serde(rename = "type")]
        pub kind: TestKind,
        pub status: Status,
        pub duration_ms: u64,
        /// It passed, but not at its first attempt.
        #[serde(default)]
        pub flaky: bool,
        /// Of a test that ran several times, under --repeat.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub repeats: Option<Repeats>,
        #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "with_category")]
        pub error: Option<Error>,
        /// These two are files of the attempt that decided it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub log: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub screenshot: Option<String>,
        #[serde(default)]
        pub attempts: Vec<Attempt>,
    }

    #[derive(Default)]
    #[serde(default)]
    struct Attempt {
        #[serde(rename = "kind")]
        pub reason: Reason,
        pub status: Status,
        pub duration_ms: u64,
        #[serde(skip_serializing_if = "Option::is_none", serialize_with = "with_category")]
        pub error: Option<Error>,
        /// Where the step that failed is written.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub location: Option<Location>,
        pub steps: Vec<StepResult>,
        pub files: Vec<AttemptFile>,
        /// What the services printed while requests of a failed attempt failed, matched by time.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub server_errors: Vec<ServerError>,
        /// What a development server's error overlay said when the attempt had failed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub build_error: Option<BuildError>,
        /// What the browser's security stopped.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub blocks: Vec<Block>,
        /// The requests that a host rule or the write guard stopped, each with its rule.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub stopped: Vec<String>,
        /// Why it may have changed something beyond this machine, and so is never repeated.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub outside: Option<String>,
        /// Whether the test is meant to write beyond this machine.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub declared_write: bool,
        /// Whether the write guard stopped one of its requests.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub blocked_write: bool,
        /// The id, path, version and worker of the extension that it tested.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub extension: Option<Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub notes: Vec<String>,
    }

    struct StepResult {
        /// Its number in its own scenario, such as: step 2 of "login", from step 1.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub place: Option<String>,
        pub label: String,
        pub status: Status,
        pub duration_ms: u64,
    }

    struct AttemptFile {
        pub role: FileRole,
        pub path: String,
    }

    struct RemedyTried {
        pub remedy: Remedy,
        pub reason: String,
    }

    struct Diagnostic {
        /// Null if it is about the whole run.
        pub test: Option<String>,
        pub code: Code,
        pub category: Category,
        pub message: String,
        pub proof: Vec<String>,
        pub remedies_tried: Vec<Remedy>,
        /// What to do now.
        pub next: String,
        /// Whether that takes a person's yes.
        pub needs_confirmation: bool,
    }

    #[derive(Default)]
    struct Cleanup {
        /// Whether all that the run started is known to have ended.
        pub complete: bool,
        pub may_remain: Vec<String>,
        /// What is not the run's, and was left alone.
        pub not_owned: Vec<String>,
        /// The `not_owned` entries that outlived a service. The terminal names each.
        #[serde(skip)]
        pub unexpected: Vec<String>,
    }

    struct FileEntry {
        /// From the run's folder, with slashes.
        pub path: String,
        pub size: u64,
        pub sha256: String,
        /// It cannot be redacted, and may show what a logged-in user sees.
        pub sensitive: bool,
    }

    struct OwnedProcess {
        /// run, service, test or browser.
        pub role: String,
        pub name: String,
        pub pid: u32,
        /// Tells it from a later process with its id.
        pub start_mark: Option<String>,
    }
}

pub(crate) fn with_category<S: serde::Serializer>(error: &Option<Error>, out: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::to_json).serialize(out)
}

impl Status {
    pub(crate) fn of(outcome: &Result<(), Error>) -> Self {
        match outcome {
            Ok(()) => Self::Passed,
            Err(error) if error.code == Code::Cancelled => Self::Cancelled,
            Err(_) => Self::Failed,
        }
    }
}

impl Cleanup {
    pub(crate) fn find_left_behind(&mut self, what: String) {
        self.unexpected.push(what.clone());
        self.not_owned.push(what);
    }
}

impl Attempt {
    /// The lines that tell the build error and the services' errors.
    pub fn server_side(&self) -> Vec<String> {
        let of_services = self.server_errors.iter().flat_map(ServerError::lines);
        self.build_error.iter().map(ToString::to_string).chain(of_services).collect()
    }

    pub fn file(&self, role: FileRole) -> Option<&String> {
        self.files.iter().find(|file| file.role == role).map(|file| &file.path)
    }
}

impl TestResult {
    /// What a reader should know whatever its status, such as a request that was blocked.
    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.shown_attempt().into_iter().flat_map(|attempt| &attempt.notes)
    }

    /// The attempts of each run of the test, of which there are several under `--repeat`.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &[Attempt]> {
        self.attempts.chunk_by(|_, next| next.reason != Reason::Repeat)
    }

    /// The attempts of its first run that failed, or else of its last.
    pub fn deciding_run(&self) -> &[Attempt] {
        let has_failed = |run: &&[Attempt]| run.last().is_some_and(|last| last.status == Status::Failed);
        self.runs().find(has_failed).or(self.runs().last()).unwrap_or_default()
    }

    pub fn shown_attempt(&self) -> Option<&Attempt> {
        self.deciding_run().last()
    }

    /// Its last, unless that failed with relaxed web, which says nothing about production.
    pub fn deciding_attempt(&self) -> Option<&Attempt> {
        self.deciding_run()
            .iter()
            .rfind(|attempt| attempt.reason != Reason::RelaxedWeb || attempt.status == Status::Passed)
    }
}

impl std::fmt::Display for Repeats {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} of {} failed", self.failures, count(self.runs, "run"))?;
        if self.flake_rate > 0.0 || self.failures == 0 {
            write!(out, ", flake rate {}%", (self.flake_rate * 1000.0).round() / 10.0)?;
        }
        Ok(())
    }
}

impl Report {
    /// Such as `2 passed, 1 failed`.
    pub fn tally(&self) -> String {
        let statuses = [
            Status::Passed,
            Status::PassedWithRelaxedWeb,
            Status::Failed,
            Status::Cancelled,
            Status::Skipped,
        ];
        let counted = statuses.map(|status| {
            let word = match (status, self.status) {
                (Status::Skipped, Status::Active) => "to go".into(),
                (Status::Skipped, Status::Abandoned) => "unfinished".into(),
                _ => status.to_string(),
            };
            (self.tests.iter().filter(|test| test.status == status).count(), word)
        });
        let mut parts: Vec<_> = counted
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, word)| format!("{number} {word}"))
            .collect();
        let flaky = self.tests.iter().filter(|test| test.flaky).count();
        parts
            .first_mut()
            .filter(|_| flaky > 0)
            .into_iter()
            .for_each(|passed| *passed += &format!(" ({flaky} flaky)"));
        let unaffected =
            self.changed.iter().map(|changed| changed.skipped.len()).filter(|number| *number > 0);
        parts.extend(unaffected.map(|number| format!("{number} skipped as unaffected")));
        if parts.is_empty() { "no tests".into() } else { parts.join(", ") }
    }

    /// The attempt of a hook or a login whose failure is the run's error.
    pub fn cause(&self) -> Option<&Attempt> {
        let (error, logins) = (self.error.as_ref()?, self.auth.iter().rev().map(|login| &login.attempt));
        let is_cause = |attempt: &&Attempt| {
            attempt.error.as_ref().is_some_and(|own| error.message.contains(&own.message))
        };
        self.hooks.iter().map(|hook| &hook.attempt).chain(logins).find(is_cause)
    }

    pub(crate) fn verdict(&self) -> Status {
        let all_are = |allowed: &[Status]| self.tests.iter().all(|test| allowed.contains(&test.status));
        match self.error.as_ref().map(|error| error.code) {
            Some(Code::Cancelled) => Status::Cancelled,
            Some(Code::ConfirmationRequired | Code::ConfirmationDeclined) => Status::Blocked,
            None if all_are(&[Status::Passed]) => Status::Passed,
            None if all_are(&[Status::Passed, Status::PassedWithRelaxedWeb]) => Status::PassedWithRelaxedWeb,
            _ => Status::Failed,
        }
    }

    /// Why the run did not pass, with its folder. A test that could not run at all keeps its own category.
    pub fn failure(&self) -> Option<Error> {
        let errors: Vec<_> = self.tests.iter().filter_map(|test| test.error.as_ref()).collect();
        let outside = errors.iter().copied().find(|error| {
            matches!(
                error.code.category(),
                Category::Env | Category::Browser | Category::Extension | Category::Internal
            )
        });
        let summary = self.folder.join("summary.md");
        match self.error.as_ref().or(outside) {
            Some(error) => {
                Some(error.clone().with_hint(format!("{} (evidence: {})", error.hint, self.folder.display())))
            }
            None if self.verdict() != Status::Failed => None,
            None => Some(Error::new(
                Code::TestFailed,
                format!("{} of {} failed", errors.len(), count(self.tests.len(), "test")),
                format!("read {}", summary.display()),
            )),
        }
    }
}
