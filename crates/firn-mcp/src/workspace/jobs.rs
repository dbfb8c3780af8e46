//! The queue of runs. Jobs that need the same profile or port take turns, in order; others run side by side.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use firn_core::{Code, Error, Result, locked};
use firn_run::events::Event;
use firn_run::registry::Registered;
use firn_run::report::Status;
use firn_run::{Choices, Plan, Report};
use serde_json::{Value, json};

use crate::Server;
use crate::session::{POLL, ToolCall};

const KEPT_JOBS: usize = 500;
const MOST_WAITING: usize = 256;

#[derive(Clone)]
pub(super) struct JobRequest {
    pub project: Registered,
    pub choices: Choices,
    pub may_ask: bool,
    /// The profile's name. Null for an isolated run.
    pub profile: Value,
    pub claims: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Queued,
    Running,
    KeptOpen,
    Ended(Status),
}

pub(super) struct Job {
    pub number: u64,
    pub batch: u64,
    pub stage: Stage,
    request: JobRequest,
    fails_fast: bool,
    interrupted: Arc<AtomicBool>,
    run_id: Option<String>,
    tally: Option<String>,
    error: Option<Error>,
    /// The tests that have failed, each with its cause.
    failures: Vec<String>,
}

impl Job {
    pub fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Ended(_))
    }

    pub fn status(&self) -> String {
        match self.stage {
            Stage::Queued => "queued".into(),
            Stage::Ended(Status::Passed) if self.request.choices.debug_only => "stopped".into(),
            Stage::Ended(status) => status.to_string(),
            _ if self.interrupted.load(Ordering::Relaxed) => "cancelling".into(),
            Stage::Running => "running".into(),
            Stage::KeptOpen => "kept-open".into(),
        }
    }

    /// A batch has the status of its job with the highest.
    pub fn severity(&self) -> u8 {
        match self.stage {
            Stage::Ended(Status::Passed) if self.request.choices.debug_only => 2,
            Stage::Ended(Status::Passed) => 0,
            Stage::Ended(Status::PassedWithRelaxedWeb) => 1,
            Stage::Ended(Status::Cancelled) => 3,
            Stage::Ended(Status::Blocked) => 4,
            Stage::Ended(_) => 5,
            _ => 6,
        }
    }

    fn describe(&self) -> Value {
        let mut job = json!({
            "jobId": format!("j{}", self.number), "batchId": format!("b{}", self.batch), "projectId": self.request.project.id,
            "profile": self.request.profile, "status": self.status(), "runId": self.run_id, "tally": self.tally,
            "error": self.error.as_ref().map(ToString::to_string), "failures": Some(&self.failures).filter(|all| !all.is_empty()),
        });
        job.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
        job
    }

    /// A run that has begun ends as it does after Ctrl-C: its browser closes, and its evidence is written.
    pub fn cancel(&mut self) {
        self.interrupted.store(true, Ordering::Relaxed);
        if self.stage == Stage::Queued {
            self.stage = Stage::Ended(Status::Cancelled);
        }
    }

    fn follow(&mut self, report: &Report) {
        (self.run_id, self.tally, self.error) =
            (Some(report.id.clone()), Some(report.tally()), report.error.clone());
        let failed = report.tests.iter().filter(|test| test.status == Status::Failed);
        self.failures = failed
            .filter_map(|test| {
                let own = format!("{}: {}", test.name, test.error.as_ref()?.message);
                Some([vec![own], test.deciding_attempt()?.server_side()].concat().join("\n"))
            })
            .take(10)
            .collect();
    }
}

#[derive(Default)]
pub(super) struct Queue {
    pub jobs: Vec<Job>,
    last_job: u64,
    last_batch: u64,
    is_closed: bool,
}

impl Queue {
    /// The id of a kept-open run that holds what this queued job needs. Only `stop` ends such a run.
    pub fn kept_open_before(&self, job: &Job) -> Option<&str> {
        let holds = |other: &&Job| {
            other.stage == Stage::KeptOpen
                && other.request.claims.iter().any(|claim| job.request.claims.contains(claim))
        };
        self.jobs.iter().find(holds).filter(|_| job.stage == Stage::Queued)?.run_id.as_deref()
    }

    pub fn describe(&self, job: &Job) -> Value {
        let mut described = job.describe();
        if let Some(run) = self.kept_open_before(job) {
            described["next"] = format!("it waits for the run {run}, which is kept open: call stop").into();
        }
        described
    }
}

#[derive(Default)]
pub(crate) struct Jobs {
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Jobs {
    pub(super) fn queue(&self) -> MutexGuard<'_, Queue> {
        locked(&self.queue)
    }

    /// Blocks until the condition holds, the deadline passes, or the call is cancelled.
    pub(super) fn wait(
        &self,
        tool: &ToolCall,
        deadline: Instant,
        holds: impl Fn(&Queue) -> bool,
    ) -> MutexGuard<'_, Queue> {
        let mut queue = self.queue();
        while !holds(&queue) && Instant::now() < deadline && !tool.cancelled.load(Ordering::Relaxed) {
            queue = self.changed.wait_timeout(queue, POLL * 4).unwrap_or_else(PoisonError::into_inner).0;
        }
        queue
    }

    pub fn cancel_all(&self) {
        let mut queue = self.queue();
        queue.is_closed = true;
        queue.jobs.iter_mut().for_each(Job::cancel);
    }

    pub fn await_all(&self) {
        drop(self.changed.wait_while(self.queue(), |queue| !queue.jobs.iter().all(Job::has_ended)));
    }
}

/// Queues the jobs as one batch, and returns the batch's number.
pub(super) fn add(server: &Arc<Server>, requests: Vec<JobRequest>, fails_fast: bool) -> Result<u64> {
    change(server, |queue| {
        if queue.is_closed
            || queue.jobs.iter().filter(|job| !job.has_ended()).count() + requests.len() > MOST_WAITING
        {
            return Err(Error::invalid(
                format!("the queue holds at most {MOST_WAITING} jobs, or is closing"),
                "wait for some, or cancel them",
            ));
        }
        // Batches are forgotten whole, since the rest of one that failed might read as passed.
        while queue.jobs.len() + requests.len() > KEPT_JOBS
            && let Some(oldest) = queue
                .jobs
                .iter()
                .map(|job| job.batch)
                .find(|batch| queue.jobs.iter().all(|job| job.batch != *batch || job.has_ended()))
        {
            queue.jobs.retain(|job| job.batch != oldest);
        }
        queue.last_batch += 1;
        for request in requests {
            queue.last_job += 1;
            queue.jobs.push(Job {
                number: queue.last_job,
                batch: queue.last_batch,
                stage: Stage::Queued,
                request,
                fails_fast,
                interrupted: Arc::default(),
                run_id: None,
                tally: None,
                error: None,
                failures: Vec::new(),
            });
        }
        Ok(queue.last_batch)
    })
}

/// Applies `change` to the queue, then starts every job that can start.
pub(super) fn change<T>(server: &Arc<Server>, change: impl FnOnce(&mut Queue) -> T) -> T {
    let mut queue = server.jobs.queue();
    let outcome = change(&mut queue);
    let is_active = |job: &&Job| matches!(job.stage, Stage::Running | Stage::KeptOpen);
    let mut free = server.options.most_jobs.saturating_sub(queue.jobs.iter().filter(is_active).count());
    let mut taken: Vec<_> =
        queue.jobs.iter().filter(is_active).flat_map(|job| job.request.claims.clone()).collect();
    for job in queue.jobs.iter_mut().filter(|job| job.stage == Stage::Queued) {
        if free > 0 && !job.request.claims.iter().any(|claim| taken.contains(claim)) {
            (job.stage, free) = (Stage::Running, free - 1);
            let (server, number, request, interrupted) =
                (server.clone(), job.number, job.request.clone(), job.interrupted.clone());
            std::thread::spawn(move || carry_out(&server, number, &request, interrupted));
        }
        // A waiting job's claims count too, so that no later job overtakes it.
        taken.extend_from_slice(&job.request.claims);
    }
    server.jobs.changed.notify_all();
    outcome
}

fn carry_out(server: &Arc<Server>, number: u64, request: &JobRequest, interrupted: Arc<AtomicBool>) {
    let watch = |event: &Event, report: &Report| {
        if matches!(event, Event::RunStarted { .. } | Event::TestFinished { .. } | Event::KeptOpen) {
            change(server, |queue| {
                for job in queue.jobs.iter_mut().filter(|job| job.number == number) {
                    job.follow(report);
                    job.stage = if report.kept_open { Stage::KeptOpen } else { Stage::Running };
                }
            });
        }
    };
    let running = std::panic::AssertUnwindSafe(|| {
        let run_host = server.host.run_host(interrupted, request.may_ask);
        firn_run::run(
            &Plan::load(&request.project.project(), &request.choices, &*run_host)?,
            &*run_host,
            &watch,
        )
    });
    let outcome =
        std::panic::catch_unwind(running).unwrap_or_else(|_| Err(Error::internal("the run panicked")));
    change(server, |queue| {
        let Some(job) = queue.jobs.iter_mut().find(|job| job.number == number) else { return };
        let status = outcome.as_ref().map_or(Status::Failed, |report| report.status);
        match outcome {
            Ok(report) => job.follow(&report),
            Err(error) => job.error = Some(error),
        }
        job.stage = Stage::Ended(status);
        let ended_batch =
            (job.fails_fast && matches!(status, Status::Failed | Status::Blocked)).then_some(job.batch);
        for other in queue
            .jobs
            .iter_mut()
            .filter(|other| Some(other.batch) == ended_batch && other.stage == Stage::Queued)
        {
            other.cancel();
            other.error = Some(Error::new(
                Code::Cancelled,
                format!("job j{number} did not pass, and the batch fails fast"),
                "mend that, and start it again",
            ));
        }
    });
}
