//! The tools that start, follow and cancel jobs.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use firn_compat_names::seer::Preference;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_run::report::Status;
use firn_run::{Choices, Plan, Selection};
use serde_json::{Value, json};

use super::jobs::{self, Job, JobRequest, Queue, Stage};
use super::{Policy, ProjectId, json_answer, project, told};
use crate::{Answer, Flag, ToolCall, is_on};

const MOST_RUNS: usize = 32;
/// The longest wait in seconds. Clients give up on a call after a minute.
const LONGEST_WAIT: u32 = 50;
const LISTED: usize = 50;

// What a caller may choose about one run.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunOptions {
    project_id: Option<ProjectId>,
    /// Their names, in order; the default is all.
    tests: Option<Vec<String>>,
    /// Only those with one of these.
    tags: Option<Vec<String>>,
    /// Only those that the last run failed.
    last_failed: Flag,
    /// Only those that a change since they last passed can affect.
    changed: Flag,
    /// The default is the config's.
    profile: Option<String>,
    runtime: Option<Runtime>,
    /// From 1 to 32.
    parallel_pages: Option<u32>,
    headful: Option<Headful>,
    /// Use an empty profile. A person must confirm it.
    isolated: Flag,
    external_write: Option<ExternalWrite>,
}

parameters! {
    /// The default is the config's.
    Runtime(Preference);
    /// Show the browser's window.
    Headful(bool);
    /// Let it write beyond this machine. A person must confirm it.
    ExternalWrite(bool);
    /// Wait up to this long for its end, at most 50; the default is 0.
    Wait(u32);
    /// Such as j1.
    JobId(String);
    /// Such as b1.
    BatchId(String);
}

choices! {
    /// fail-fast drops the queued jobs after a failure; the default is continue.
    FailurePolicy { Continue, FailFast }
}

tools! {
    "camelCase";
    /// Run a project's checks, and wait for the result. A run that takes over 50 seconds goes on as a job.
    Run as "run", Acts { #[serde(flatten)] options: RunOptions, interaction_policy: Option<Policy> }
        => |tool, it| told(tool, run_one(tool, it.options, it.interaction_policy, false));
    /// Queue up to 32 runs as a batch of jobs. Those that need the same profile or port take turns.
    StartRuns as "start_runs", Acts {
        runs: Vec<RunOptions>,
        /// Profiles to deal in turn to the runs that name none.
        profile_pool: Option<Vec<String>>,
        failure_policy: Option<FailurePolicy>,
        interaction_policy: Option<Policy>,
    } => |tool, it| json_answer(tool, start_runs(tool, it));
    /// Start a project's services and extensions without its tests, and keep them open for extension_debug until stop.
    StartDebug as "start_debug", Acts {
        project_id: Option<ProjectId>,
        /// The named profile to use.
        profile: String,
        runtime: Option<Runtime>,
        headful: Option<Headful>,
        external_write: Option<ExternalWrite>,
        interaction_policy: Option<Policy>,
    } => |tool, StartDebug { project_id, profile, runtime, headful, external_write, interaction_policy }| {
        let options = RunOptions { project_id, profile: Some(profile), runtime, headful, external_write, ..RunOptions::default() };
        told(tool, run_one(tool, options, interaction_policy, true))
    };
    /// List this server's jobs, the newest first.
    ListJobs as "list_jobs", Reads {} => |tool, _| json_answer(tool, Ok(list_jobs(tool)));
    /// Show a job.
    InspectJob as "inspect_job", Reads { job_id: JobId, wait_seconds: Option<Wait> }
        => |tool, it| json_answer(tool, job(tool, &it.job_id, it.wait_seconds, false));
    /// Drop a queued job, or have a running one clean up and write its evidence.
    CancelJob as "cancel_job", Changes { job_id: JobId }
        => |tool, it| json_answer(tool, job(tool, &it.job_id, Some(Wait(LONGEST_WAIT)), true));
    /// List this server's batches, the newest first.
    ListBatches as "list_batches", Reads {} => |tool, _| json_answer(tool, Ok(list_batches(tool)));
    /// Show a batch and its jobs.
    InspectBatch as "inspect_batch", Reads { batch_id: BatchId, wait_seconds: Option<Wait> }
        => |tool, it| json_answer(tool, batch(tool, &it.batch_id, it.wait_seconds, false));
    /// Cancel every job of a batch.
    CancelBatch as "cancel_batch", Changes { batch_id: BatchId }
        => |tool, it| json_answer(tool, batch(tool, &it.batch_id, Some(Wait(LONGEST_WAIT)), true));
}

fn request(tool: &ToolCall, run: RunOptions, policy: Option<Policy>, debug_only: bool) -> Result<JobRequest> {
    let (server, isolated) = (tool.server(), is_on(run.isolated));
    let (project, usual) = (project(server, &run.project_id)?, &server.options.choices);
    if isolated && run.profile.is_some() {
        return Err(Error::invalid("profile and isolated exclude each other", "give one"));
    }
    let choices = Choices {
        selection: Selection {
            tags: run.tags.unwrap_or_default(),
            last_failed: is_on(run.last_failed),
            changed: is_on(run.changed).then(Default::default),
            ..Selection::of(run.tests.unwrap_or_default())
        },
        runtime: run.runtime.map(|runtime| runtime.0).or(usual.runtime),
        profile: run.profile,
        parallel_pages: run.parallel_pages.map(|pages| pages as usize),
        headful: run.headful.map(|headful| headful.0).or(usual.headful),
        keep_open: debug_only,
        debug_only,
        isolated,
        external_write: run.external_write.is_some_and(|write| write.0),
        ..usual.clone()
    };
    let plan =
        Plan::examine(&project.project(), &choices, &*server.host.run_host(Default::default(), false))?;
    let may_ask = policy == Some(Policy::Prompt);
    Ok(JobRequest {
        project,
        choices,
        may_ask,
        profile: plan.contract()["profile"].take(),
        claims: plan.claims(),
    })
}

fn deadline(wait: Option<Wait>) -> Instant {
    Instant::now() + Duration::from_secs(wait.map_or(0, |wait| wait.0.min(LONGEST_WAIT)).into())
}

fn of_batch(queue: &Queue, batch: u64) -> impl Iterator<Item = &Job> {
    queue.jobs.iter().filter(move |job| job.batch == batch)
}

/// Waits for the job as long as a call can. A job whose call is cancelled is cancelled too.
fn run_one(tool: &ToolCall, options: RunOptions, policy: Option<Policy>, debug_only: bool) -> Result<Answer> {
    let server = tool.server();
    let batch = jobs::add(server, vec![request(tool, options, policy, debug_only)?], false)?;
    let is_settled = |queue: &Queue| {
        of_batch(queue, batch).all(|job| {
            job.has_ended() || job.stage == Stage::KeptOpen || queue.kept_open_before(job).is_some()
        })
    };
    let queue = server.jobs.wait(tool, deadline(Some(Wait(LONGEST_WAIT))), is_settled);
    let job = of_batch(&queue, batch).next().ok_or_else(|| Error::internal("the job is gone"))?;
    let is_error = matches!(job.stage, Stage::Ended(status) if !matches!(status, Status::Passed | Status::PassedWithRelaxedWeb));
    let mut described = queue.describe(job);
    if !is_settled(&queue) {
        described["next"] = "it has no result yet: call inspect_job with waitSeconds".into();
    }
    drop(queue);
    if tool.cancelled.load(Ordering::Relaxed) {
        cancel(tool, |job| job.batch == batch);
    }
    Ok(Answer { is_error, ..described.to_string().into() })
}

fn start_runs(tool: &ToolCall, it: StartRuns) -> Result<Value> {
    if !(1..=MOST_RUNS).contains(&it.runs.len()) {
        return Err(Error::invalid("there are no runs, or too many", format!("give 1 to {MOST_RUNS}")));
    }
    let mut dealer = it.profile_pool.iter().flatten().cycle();
    let requests = it.runs.into_iter().enumerate().map(|(index, mut run)| {
        if run.profile.is_none() && !is_on(run.isolated) {
            run.profile = dealer.next().cloned();
        }
        request(tool, run, it.interaction_policy, false)
            .map_err(|error| error.within(format!("run {}", index + 1)))
    });
    let batch = jobs::add(
        tool.server(),
        requests.collect::<Result<_>>()?,
        it.failure_policy == Some(FailurePolicy::FailFast),
    )?;
    Ok(describe_batch(&tool.server().jobs.queue(), batch, true))
}

fn describe_batch(queue: &Queue, batch: u64, with_jobs: bool) -> Value {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    of_batch(queue, batch).for_each(|job| *counts.entry(job.status()).or_default() += 1);
    let worst = of_batch(queue, batch).max_by_key(|job| job.severity()).filter(|job| job.has_ended());
    let mut described = json!({"batchId": format!("b{batch}"), "status": worst.map_or("running".into(), Job::status), "counts": counts});
    if with_jobs {
        described["jobs"] = of_batch(queue, batch).map(|job| queue.describe(job)).collect();
    }
    described
}

/// Parses an id such as `j1` or `b1`, and fails unless a job has that number.
fn known(tool: &ToolCall, argument: &str, id: &str, number_of: fn(&Job) -> u64) -> Result<u64> {
    let number = id.strip_prefix(&argument[..1]).and_then(|digits| digits.parse().ok());
    number
        .filter(|number| tool.server().jobs.queue().jobs.iter().any(|job| number_of(job) == *number))
        .ok_or_else(|| {
            Error::new(
                Code::RunNotFound,
                format!("this server has no {argument} {}", quote_short(id)),
                "call list_jobs, or list_runs for earlier runs",
            )
        })
}

fn cancel(tool: &ToolCall, is_meant: impl Fn(&Job) -> bool) {
    jobs::change(tool.server(), |queue| {
        queue.jobs.iter_mut().filter(|job| is_meant(job) && !job.has_ended()).for_each(Job::cancel)
    });
}

fn job(tool: &ToolCall, id: &JobId, wait: Option<Wait>, cancels: bool) -> Result<Value> {
    let number = known(tool, "jobId", &id.0, |job| job.number)?;
    cancel(tool, |job| cancels && job.number == number);
    let is_over = |queue: &Queue| queue.jobs.iter().all(|job| job.number != number || job.has_ended());
    let queue = tool.server().jobs.wait(tool, deadline(wait), is_over);
    Ok(queue.jobs.iter().find(|job| job.number == number).map(|job| queue.describe(job)).unwrap_or_default())
}

fn batch(tool: &ToolCall, id: &BatchId, wait: Option<Wait>, cancels: bool) -> Result<Value> {
    let number = known(tool, "batchId", &id.0, |job| job.batch)?;
    cancel(tool, |job| cancels && job.batch == number);
    let is_over = |queue: &Queue| of_batch(queue, number).all(Job::has_ended);
    Ok(describe_batch(&tool.server().jobs.wait(tool, deadline(wait), is_over), number, true))
}

fn list_jobs(tool: &ToolCall) -> Value {
    let queue = tool.server().jobs.queue();
    json!({"jobs": Vec::from_iter(queue.jobs.iter().rev().take(LISTED).map(|job| queue.describe(job))), "total": queue.jobs.len()})
}

fn list_batches(tool: &ToolCall) -> Value {
    let queue = tool.server().jobs.queue();
    let mut numbers: Vec<_> = queue.jobs.iter().rev().map(|job| job.batch).collect();
    numbers.dedup();
    json!({"batches": numbers.iter().take(LISTED).map(|number| describe_batch(&queue, *number, false)).collect::<Vec<_>>(), "total": numbers.len()})
}
