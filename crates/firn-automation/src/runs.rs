//! Runs, and their history.

use std::path::PathBuf;

use firn_core::text::hex;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::store::Json;
use crate::{Definition, Store, Time};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Success,
    Failed,
    /// The run was stopped or withdrawn, or the service ended during it.
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Manual,
    Scheduled,
    Retry,
}

firn_core::display_as_serialized!(Status, Trigger);

/// One attempt. The database holds it as JSON, so its fields may be added to but not changed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub run_id: String,
    /// The definition as it was when the run was queued.
    pub definition: Definition,
    pub version: Option<u32>,
    pub trigger_type: Trigger,
    pub status: Status,
    pub attempt_number: u32,
    /// The scheduled time that this run is for.
    pub slot: Option<Time>,
    pub queued_at: Time,
    pub not_before: Time,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
    pub error: Option<Error>,
    pub artifacts_dir: PathBuf,
    /// The id of the run that retries this one.
    pub retry_run_id: Option<String>,
    #[serde(default)]
    pub is_stop_requested: bool,
    /// What keeps a queued run from beginning.
    #[serde(skip)]
    pub waiting_for: Option<String>,
}

impl Run {
    pub(crate) fn new(
        definition: Definition,
        version: Option<u32>,
        trigger_type: Trigger,
        now: Time,
    ) -> Result<Self> {
        let run_id = hex(&ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new())
            .map_err(Error::internal)?
            .expose());
        Ok(Self {
            artifacts_dir: definition.output_dir.join("runs").join(&run_id),
            run_id,
            definition,
            version,
            trigger_type,
            status: Status::Queued,
            attempt_number: 0,
            slot: None,
            queued_at: now,
            not_before: now,
            started_at: None,
            finished_at: None,
            error: None,
            retry_run_id: None,
            is_stop_requested: false,
            waiting_for: None,
        })
    }

    pub fn log_path(&self) -> PathBuf {
        self.artifacts_dir.join("run.log")
    }

    /// Where a monitor or a watch puts the folder of its evidence.
    pub fn evidence_dir(&self) -> PathBuf {
        self.artifacts_dir.join("evidence")
    }

    pub fn short_id(&self) -> &str {
        &self.run_id[..self.run_id.len().min(12)]
    }

    /// Whether it had other tests than the monitor has.
    pub fn has_other_tests(&self, live: &Definition) -> bool {
        let both = self.definition.checks.as_ref().zip(live.checks.as_ref());
        both.is_some_and(|(own, live)| own.tests != live.tests)
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.status, Status::Queued | Status::Running)
    }

    pub fn result_path(&self) -> PathBuf {
        self.artifacts_dir.join("result.json")
    }

    pub fn result(&self) -> Option<Value> {
        serde_json::from_slice(&std::fs::read(self.result_path()).ok()?).ok()
    }

    /// The whole lines in the log's last `bytes` bytes, and the offset at which they start.
    pub fn log_end(&self, bytes: u64) -> (String, u64) {
        firn_os::files::end_of(&self.log_path(), bytes)
    }

    pub fn shown(&self) -> Value {
        let existing = |path: PathBuf| Some(path).filter(|path| path.exists());
        json!({
            "run_id": self.run_id, "automation_id": self.definition.id, "version": self.version, "trigger_type": self.trigger_type,
            "status": self.status, "effective_inputs": self.definition.redacted().input_overrides, "attempt_number": self.attempt_number,
            "slot": self.slot, "queued_at": self.queued_at, "started_at": self.started_at, "finished_at": self.finished_at,
            "error_code": self.error.as_ref().map(|error| error.code), "error_message": self.error.as_ref().map(|error| &error.message),
            "result_json_path": existing(self.result_path()), "artifacts_dir": existing(self.artifacts_dir.clone()),
            "log_path": existing(self.log_path()), "retry_run_id": self.retry_run_id, "waiting_for": self.waiting_for,
        })
    }

    fn end(&mut self, outcome: Result<()>, now: Time) {
        self.status = match &outcome {
            Ok(()) => Status::Success,
            Err(error) if error.code == Code::Cancelled => Status::Interrupted,
            Err(_) => Status::Failed,
        };
        (self.error, self.finished_at) = (outcome.err(), Some(now));
    }
}

pub(crate) fn interruption(cause: &str) -> Error {
    Error::new(Code::Cancelled, cause, "look at what it has done, and run it again if need be")
}

impl Store {
    /// The newest first.
    pub fn runs(&self, id: &str, limit: u32) -> Result<Vec<Run>> {
        let query = "SELECT record FROM runs WHERE automation = ? ORDER BY number DESC LIMIT ?";
        self.with_waits(self.records(query, params![id, limit])?)
    }

    pub fn count_runs(&self, id: &str) -> Result<u32> {
        Ok(self.rows("SELECT count(*) FROM runs WHERE automation = ?", [id], |row| row.get(0))?[0])
    }

    /// Finds a run by its id, or by a unique prefix of the id.
    pub fn run(&self, run_id: &str) -> Result<Run> {
        let mut found = self.with_waits(
            self.records("SELECT record FROM runs WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2", [run_id])?,
        )?;
        found.pop().filter(|_| found.is_empty() && !run_id.is_empty()).ok_or_else(|| {
            Error::new(
                Code::RunNotFound,
                format!("there is no single run {}", quote_short(run_id)),
                "see firn automation runs ID",
            )
        })
    }

    pub fn count(&self, status: &str) -> Result<u32> {
        Ok(self.rows("SELECT count(*) FROM runs WHERE status = ?", [status], |row| row.get(0))?[0])
    }

    pub(crate) fn insert(&self, run: &Run) -> Result<()> {
        self.execute(
            "INSERT INTO runs (id, automation, slot, status, not_before, record) VALUES (?, ?, ?, 'queued', ?, ?) ON CONFLICT DO NOTHING",
            params![run.run_id, run.definition.id, run.slot, run.not_before, Json(run)],
        )
        .map(drop)
    }

    pub(crate) fn update(&self, run: &Run) -> Result<()> {
        let values = params![run.status.to_string(), Json(run), run.run_id];
        self.execute("UPDATE runs SET status = ?, record = ? WHERE id = ?", values).map(drop)
    }

    /// Records the outcome and queues any retry. A run that was cut short may have done its work, so it gets none.
    pub(crate) fn finish(&self, mut run: Run, outcome: Result<()>, now: Time) -> Result<()> {
        let may_retry =
            outcome.as_ref().is_err_and(|error| !matches!(error.code, Code::RunTimedOut | Code::Cancelled));
        run.end(outcome, now);
        self.atomically(|| {
            run.is_stop_requested = self.run(&run.run_id)?.is_stop_requested;
            if may_retry && !run.is_stop_requested && run.attempt_number < run.definition.retry_attempts {
                let retry = Run {
                    attempt_number: run.attempt_number + 1,
                    not_before: Time(now.0 + (run.definition.retry_backoff_seconds * 1000.0) as i64),
                    ..Run::new(run.definition.clone(), run.version, Trigger::Retry, now)?
                };
                self.insert(&retry)?;
                run.retry_run_id = Some(retry.run_id);
            }
            self.update(&run).and_then(|()| self.observe(&run, now))
        })?;
        // What cannot be pruned now will be after the next run.
        _ = self.prune(&run.definition);
        Ok(())
    }

    fn prune(&self, Definition { id, keep_runs, .. }: &Definition) -> Result<()> {
        let query = "SELECT record FROM runs WHERE automation = ? AND status NOT IN ('queued', 'running') ORDER BY number DESC LIMIT -1 OFFSET ?";
        self.records::<Run>(query, params![id, keep_runs])?.iter().try_for_each(|old| {
            _ = std::fs::remove_dir_all(&old.artifacts_dir);
            self.execute("DELETE FROM runs WHERE id = ?", [&old.run_id]).map(drop)
        })
    }

    pub(crate) fn end_all(&self, runs: impl IntoIterator<Item = Run>, cause: &str, now: Time) -> Result<()> {
        runs.into_iter().try_for_each(|mut run| {
            run.end(Err(interruption(cause)), now);
            self.update(&run)
        })
    }

    /// Marks every running run as interrupted. The caller must hold the service's lock, so that none really runs.
    pub(crate) fn mark_interrupted(&self, now: Time) -> Result<()> {
        self.atomically(|| {
            self.end_all(
                self.records("SELECT record FROM runs WHERE status = 'running'", [])?,
                "the service ended during it",
                now,
            )
        })
    }

    /// Ends the automation's queued scheduled runs and automatic retries. Manual runs stay queued.
    pub(crate) fn withdraw_scheduled(&self, id: &str, now: Time) -> Result<()> {
        let queued =
            self.records::<Run>("SELECT record FROM runs WHERE status = 'queued' AND automation = ?", [id])?;
        self.end_all(
            queued.into_iter().filter(|run| run.slot.is_some() || run.attempt_number > 0),
            "the automation was disabled before it began",
            now,
        )
    }
}
