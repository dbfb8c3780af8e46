//! One run, of a project or of an automation. A monitor's or a watch's has the same evidence as a project's, in a folder of its own.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use firn_automation::{Reading, Run, Time};
use firn_core::text::{around, shorten};
use firn_core::{Result, redact};
use firn_protocol::requests::RequestLine;
use firn_run::channel;
use firn_run::evidence::{self, Inspection};
use firn_run::report::{FileRole, Report, Status};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::projects::KnownProject;
use crate::{Shared, automations, hints};

const SHOWN_LOG: u64 = 4_000;
const SHOWN_RESULT: usize = 100_000;
const SHOWN_REQUESTS: usize = 5;
/// For so many failed attempts, the failed requests are picked out.
const EXAMINED_ATTEMPTS: usize = 50;
const LARGEST_NETWORK_LOG: u64 = 20 << 20;
const MOST_FILES: usize = 5000;

#[derive(Deserialize)]
pub(crate) struct RunId {
    /// `None` for an automation's run.
    project: Option<String>,
    run: String,
}

enum Owner {
    Project(Box<KnownProject>),
    Automation(Box<Run>),
}

pub(crate) struct FoundRun {
    owner: Owner,
    /// Where the paths of its files start.
    pub folder: PathBuf,
    /// That folder or one below it. A task has no evidence.
    evidence: Option<PathBuf>,
}

/// The evidence of a monitor's or a watch's run, once it has begun.
pub(crate) fn evidence_of(run: &Run) -> Option<PathBuf> {
    let is_task = run.definition.task_path.is_some();
    evidence::list(&run.evidence_dir()).pop().filter(|folder| !is_task && !folder.is_symlink())
}

impl FoundRun {
    /// What precedes the evidence's own paths among the run's files.
    fn prefix(&self) -> String {
        let inner = self.evidence.as_ref().filter(|folder| **folder != self.folder);
        inner.map_or(String::new(), |folder| firn_os::files::shown_from(&self.folder, folder) + "/")
    }

    /// The evidence's folder, and the file's path in it.
    pub fn in_evidence<'a>(&self, path: &'a str) -> Option<(&Path, &'a str)> {
        self.evidence.as_deref().zip(path.strip_prefix(&self.prefix()))
    }

    /// Whether the file is not redacted. Of an automation's own files, only the log is.
    pub fn is_sensitive(&self, path: &str) -> bool {
        self.in_evidence(path).map_or(path != "run.log", |(_, name)| evidence::is_sensitive(name))
    }

    fn files(&self, report: Option<&Report>) -> Value {
        let listed: HashMap<_, _> = report
            .iter()
            .flat_map(|report| &report.manifest)
            .map(|entry| (entry.path.as_str(), entry))
            .collect();
        let describe = |path: &String| {
            let entry = self.in_evidence(path).and_then(|(_, name)| listed.get(name));
            json!({
                "path": path, "size": self.folder.join(path).metadata().map_or(0, |about| about.len()),
                "sha256": entry.map(|entry| &entry.sha256), "sensitive": entry.map_or(self.is_sensitive(path), |entry| entry.sensitive),
            })
        };
        let is_internal = |path: &&String| *path == firn_automation::OUTCOME_FILE;
        evidence::names_in(&self.folder)
            .iter()
            .filter(|path| !is_internal(path))
            .take(MOST_FILES)
            .map(describe)
            .collect()
    }
}

fn left_out(report: &Report) -> usize {
    let unaffected = report.changed.as_ref().map_or(0, |changed| changed.skipped.len());
    report.tests_in_config.unwrap_or_default().saturating_sub(report.tests.len() + unaffected)
}

/// Such as `1 passed, 3 left out`, so that a run of some tests is not taken for one of all.
pub(crate) fn tally(report: &Report) -> String {
    report.tally() + &around(", ", Some(left_out(report)).filter(|number| *number > 0), " left out")
}

/// Whether each test of its config has come to a result in it.
pub(crate) fn is_whole(report: &Report) -> bool {
    left_out(report) == 0
        && !report.tests.iter().any(|test| matches!(test.status, Status::Skipped | Status::Cancelled))
}

/// The first failed requests of each failed attempt, by the path of its network log.
fn failed_requests(report: &Report) -> Value {
    let hooks =
        report.auth.iter().map(|login| &login.attempt).chain(report.hooks.iter().map(|hook| &hook.attempt));
    let attempts = hooks.chain(report.tests.iter().flat_map(|test| &test.attempts));
    let logs = attempts
        .filter(|attempt| attempt.status == Status::Failed)
        .filter_map(|attempt| attempt.file(FileRole::Network));
    let failures = |path: &str| {
        let log = evidence::read_unverified(&report.folder, path, LARGEST_NETWORK_LOG).unwrap_or_default();
        let requests =
            serde_json::Deserializer::from_slice(&log).into_iter::<RequestLine>().map_while(Result::ok);
        let is_failed = |request: &RequestLine| request.failed || request.status >= Some(400);
        json!(Vec::from_iter(
            requests
                .filter(|request| is_failed(request) && !request.url.ends_with("/favicon.ico"))
                .take(SHOWN_REQUESTS)
        ))
    };
    logs.take(EXAMINED_ATTEMPTS).map(|path| (path, failures(path))).collect()
}

/// The result as text, since JavaScript would round its numbers.
fn result_of(run: &Run, reveal: bool) -> Option<Value> {
    let (whole, is_watch) =
        (run.result().filter(|_| run.definition.checks.is_none())?, run.definition.watch.is_some());
    let redacted = redact::data(&whole);
    let shown = if reveal { &whole } else { &redacted };
    let reading = is_watch.then(|| Reading::deserialize(shown).ok()).flatten();
    let text = reading.map_or_else(|| format!("{shown:#}"), |reading| reading.lines().join("\n"));
    Some(
        json!({"text": shorten(&text, SHOWN_RESULT), "isCut": text.len() > SHOWN_RESULT, "hasHidden": redacted != whole}),
    )
}

impl Shared {
    pub fn find_run(&self, RunId { project, run }: &RunId) -> Result<FoundRun> {
        let Some(project) = project else {
            let run = automations::store(&*self.host)?.run(run)?;
            return Ok(FoundRun {
                folder: run.artifacts_dir.clone(),
                evidence: evidence_of(&run),
                owner: Owner::Automation(run.into()),
            });
        };
        let project = self.project(project)?;
        let folder = evidence::find(&project.registered.last_known_runs(), run, "choose one under Runs")?;
        Ok(FoundRun { owner: Owner::Project(project.into()), evidence: Some(folder.clone()), folder })
    }

    /// All that is read from the run's folder.
    fn contents(&self, found: &FoundRun, reveal: bool) -> Result<Value> {
        let inspection = found.evidence.as_deref().map(evidence::inspect).transpose()?;
        let files = found.files(inspection.as_ref().map(|inspection| &inspection.report));
        let evidence = inspection.map(|Inspection { report, verified, faults, unlisted }| {
            let mut shown = json!(report);
            hints::reword_all(&mut shown);
            shown.as_object_mut().map(|members| members.shift_remove("manifest"));
            json!({
                "report": shown, "prefix": found.prefix(), "tally": tally(&report), "facts": report.facts(), "underWay": report.under_way,
                "waitingFor": report.waiting_for, "keptOpen": report.kept_open, "programLogs": report.program_logs,
                "failedRequests": failed_requests(&report), "verification": {"verified": verified, "faults": faults, "unlisted": unlisted},
            })
        });
        let mut contents = json!({"evidence": evidence, "files": files});
        if let Owner::Automation(run) = &found.owner {
            let (log, dropped) = run.log_end(SHOWN_LOG);
            (contents["log"], contents["result"]) =
                (json!({"text": log, "offset": dropped}), json!(result_of(run, reveal)));
            contents["failurePicture"] = firn_automation::FAILURE_PICTURE.into();
        }
        Ok(contents)
    }

    /// With `reveal`, a result is not redacted.
    pub fn run(&self, id: &RunId, reveal: bool) -> Result<Value> {
        let found = self.find_run(id)?;
        // An automation's folder does not change when the process that writes its evidence is killed.
        let question =
            json!([reveal, found.evidence.as_deref().is_some_and(evidence::is_active)]).to_string();
        let mut shown = self.details.get(&found.folder, &question, || self.contents(&found, reveal))?;
        match &found.owner {
            Owner::Project(project) => {
                shown["canStop"] = channel::is_held(&self.host.home().channels(), &found.folder).into();
                shown["project"] = project.link();
            }
            Owner::Automation(run) => {
                shown["canStop"] = (!run.has_ended() && !run.is_stop_requested).into();
                shown["automation"] = automations::details(&*self.host, run)?;
            }
        }
        Ok(shown)
    }

    pub fn stop_run(&self, id: &RunId) -> Result<()> {
        let (found, home) = (self.find_run(id)?, self.host.home());
        match &found.owner {
            Owner::Project(_) => channel::stop(&home.channels(), &found.folder).map(drop),
            Owner::Automation(run) => {
                automations::store(&*self.host)?.request_stop(&run.run_id, Time::now())?;
                firn_automation::service::wake(home);
                Ok(())
            }
        }
    }
}
