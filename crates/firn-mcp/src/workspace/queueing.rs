//! The tools that start, follow and cancel jobs.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_run::report::Status;
use firn_run::{Choices, Plan};
use serde_json::{Value, json};

use super::jobs::{self, Job, Order, Queue, Stage};
use super::{POLICY, PROJECT, project, told, told_as_json};
use crate::session::{Turn, items, word};
use crate::tool::Access::{Acts, Changes, Reads};
use crate::tool::Kind::{Choice, Flag, List, Record, Text, Whole};
use crate::tool::{Answer, Param, Tool, optional, required};

const MOST_RUNS: usize = 32;
/// Clients give up on a call after a minute.
const LONGEST_WAIT: u64 = 50;
const LISTED: usize = 50;

const TESTS: Param = optional("tests", List(&Text), "Their names, in order; the default is all.");
const PROFILE: Param = optional("profile", Text, "The default is the config's.");
const RUNTIME: Param = optional(
    "runtime",
    Choice(&["auto", "chromium", "chrome", "headless-shell", "playwright-cft", "puppeteer-chrome"]),
    "The default is the config's.",
);
const PAGES: Param = optional("parallelPages", Whole, "From 1 to 32.");
const HEADFUL: Param = optional("headful", Flag, "Show the browser's window.");
const ISOLATED: Param = optional("isolated", Flag, "Use an empty profile. A person must confirm it.");
const WRITE: Param =
    optional("externalWrite", Flag, "Let it write beyond this machine. A person must confirm it.");
const WAIT: Param =
    optional("waitSeconds", Whole, "Wait up to this long for its end, at most 50; the default is 0.");
const JOB: Param = required("jobId", Text, "Such as j1.");
const BATCH: Param = required("batchId", Text, "Such as b1.");

fn order(turn: &Turn, run: &Value, dealt: Option<&str>, debug_only: bool) -> Result<Order> {
    let (server, isolated) = (turn.server(), run["isolated"] == true);
    let (project, usual) = (project(server, run["projectId"].as_str())?, &server.options.choices);
    if isolated && run["profile"].is_string() {
        return Err(Error::invalid("profile and isolated exclude each other", "give one"));
    }
    let choices = Choices {
        tests: items(&run["tests"]).map(word).collect(),
        runtime: run["runtime"].as_str().map(str::parse).transpose()?.or(usual.runtime),
        profile: run["profile"].as_str().or(dealt.filter(|_| !isolated)).map(str::to_owned),
        parallel_pages: run["parallelPages"].as_u64().map(|pages| pages as usize),
        headful: run["headful"].as_bool().or(usual.headful),
        keep_open: debug_only,
        debug_only,
        isolated,
        external_write: run["externalWrite"] == true,
        ..usual.clone()
    };
    let plan =
        Plan::examine(&project.project(), &choices, &*server.host.surroundings(Default::default(), false))?;
    let may_ask = turn.text("interactionPolicy") == Some("prompt");
    Ok(Order { project, choices, may_ask, profile: plan.contract()["profile"].take(), claims: plan.claims() })
}

fn deadline(turn: &Turn, usual: u64) -> Instant {
    Instant::now() + Duration::from_secs(turn.args["waitSeconds"].as_u64().unwrap_or(usual).min(LONGEST_WAIT))
}

fn of_batch(queue: &Queue, batch: u64) -> impl Iterator<Item = &Job> {
    queue.jobs.iter().filter(move |job| job.batch == batch)
}

/// Waits for the job as long as a call can. A job whose call is cancelled is cancelled too.
fn run_one(turn: &Turn, debug_only: bool) -> Result<Answer> {
    let server = turn.server();
    let batch = jobs::add(server, vec![order(turn, &turn.args, None, debug_only)?], false)?;
    let is_settled = |queue: &Queue| {
        of_batch(queue, batch).all(|job| {
            job.has_ended() || job.stage == Stage::KeptOpen || queue.kept_open_before(job).is_some()
        })
    };
    let queue = server.jobs.wait(turn, deadline(turn, LONGEST_WAIT), is_settled);
    let job = of_batch(&queue, batch).next().ok_or_else(|| Error::internal("the job is gone"))?;
    let is_error = matches!(job.stage, Stage::Ended(status) if !matches!(status, Status::Passed | Status::PassedWithRelaxedWeb));
    let mut described = queue.describe(job);
    if !is_settled(&queue) {
        described["next"] = "it has no result yet: call inspect_job with waitSeconds".into();
    }
    drop(queue);
    if turn.cancelled.load(Ordering::Relaxed) {
        cancel(turn, |job| job.batch == batch);
    }
    Ok(Answer { is_error, ..described.to_string().into() })
}

fn start_runs(turn: &Turn) -> Result<Value> {
    let (runs, pool) = (items(&turn.args["runs"]), turn.texts("profilePool"));
    if !(1..=MOST_RUNS).contains(&items(&turn.args["runs"]).count()) {
        return Err(Error::invalid("there are no runs, or too many", format!("give 1 to {MOST_RUNS}")));
    }
    let mut dealer = pool.iter().copied().cycle();
    let orders = runs.enumerate().map(|(index, run)| {
        let dealt = (run["profile"].is_null() && run["isolated"] != true).then(|| dealer.next()).flatten();
        order(turn, run, dealt, false).map_err(|error| error.within(format!("run {}", index + 1)))
    });
    let batch = jobs::add(
        turn.server(),
        orders.collect::<Result<_>>()?,
        turn.text("failurePolicy") == Some("fail-fast"),
    )?;
    Ok(describe_batch(&turn.server().jobs.queue(), batch, true))
}

fn describe_batch(queue: &Queue, batch: u64, with_jobs: bool) -> Value {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    of_batch(queue, batch).for_each(|job| *counts.entry(job.status()).or_default() += 1);
    let worst_first = ["failed", "blocked", "cancelled", "stopped", "passed-with-relaxed-web", "passed"];
    let status = worst_first
        .into_iter()
        .find(|status| counts.contains_key(*status))
        .filter(|_| of_batch(queue, batch).all(Job::has_ended));
    let mut described =
        json!({"batchId": format!("b{batch}"), "status": status.unwrap_or("running"), "counts": counts});
    if with_jobs {
        described["jobs"] = of_batch(queue, batch).map(|job| queue.describe(job)).collect();
    }
    described
}

/// The number in the argument, if a job has it.
fn known(turn: &Turn, argument: &str, number_of: fn(&Job) -> u64) -> Result<u64> {
    let id = turn.text(argument).unwrap_or_default();
    let number = id.strip_prefix(&argument[..1]).and_then(|digits| digits.parse().ok());
    number
        .filter(|number| turn.server().jobs.queue().jobs.iter().any(|job| number_of(job) == *number))
        .ok_or_else(|| {
            Error::new(
                Code::RunNotFound,
                format!("this server has no {argument} {}", quote_short(id)),
                "call list_jobs, or list_runs for earlier runs",
            )
        })
}

fn cancel(turn: &Turn, is_meant: impl Fn(&Job) -> bool) {
    jobs::change(turn.server(), |queue| {
        queue.jobs.iter_mut().filter(|job| is_meant(job) && !job.has_ended()).for_each(Job::cancel)
    });
}

fn job(turn: &Turn, cancels: bool) -> Result<Value> {
    let number = known(turn, "jobId", |job| job.number)?;
    cancel(turn, |job| cancels && job.number == number);
    let is_over = |queue: &Queue| queue.jobs.iter().all(|job| job.number != number || job.has_ended());
    let queue =
        turn.server().jobs.wait(turn, deadline(turn, if cancels { LONGEST_WAIT } else { 0 }), is_over);
    Ok(queue.jobs.iter().find(|job| job.number == number).map(|job| queue.describe(job)).unwrap_or_default())
}

fn batch(turn: &Turn, cancels: bool) -> Result<Value> {
    let number = known(turn, "batchId", |job| job.batch)?;
    cancel(turn, |job| cancels && job.batch == number);
    let is_over = |queue: &Queue| of_batch(queue, number).all(Job::has_ended);
    Ok(describe_batch(
        &turn.server().jobs.wait(turn, deadline(turn, if cancels { LONGEST_WAIT } else { 0 }), is_over),
        number,
        true,
    ))
}

fn list_batches(turn: &Turn) -> Value {
    let queue = turn.server().jobs.queue();
    let mut numbers: Vec<_> = queue.jobs.iter().rev().map(|job| job.batch).collect();
    numbers.dedup();
    json!({"batches": numbers.iter().take(LISTED).map(|number| describe_batch(&queue, *number, false)).collect::<Vec<_>>(), "total": numbers.len()})
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "run",
        about: "Run a project's checks, and wait for the result. A run that takes over 50 seconds goes on as a job.",
        params: &[PROJECT, TESTS, PROFILE, RUNTIME, PAGES, HEADFUL, ISOLATED, WRITE, POLICY],
        access: Acts,
        run: |turn| told(turn, run_one(turn, false)),
    },
    Tool {
        name: "start_runs",
        about: "Queue up to 32 runs as a batch of jobs. Those that need the same profile or port take turns.",
        params: &[
            required(
                "runs",
                List(&Record(&[PROJECT, TESTS, PROFILE, RUNTIME, PAGES, HEADFUL, ISOLATED, WRITE])),
                "",
            ),
            optional("profilePool", List(&Text), "Profiles to deal in turn to the runs that name none."),
            optional(
                "failurePolicy",
                Choice(&["continue", "fail-fast"]),
                "fail-fast drops the queued jobs after a failure; the default is continue.",
            ),
            POLICY,
        ],
        access: Acts,
        run: |turn| told_as_json(turn, start_runs(turn)),
    },
    Tool {
        name: "start_debug",
        about: "Start a project's services and extensions without its tests, and keep them open for extension_debug until stop.",
        params: &[
            PROJECT,
            required("profile", Text, "The named profile to use."),
            RUNTIME,
            HEADFUL,
            WRITE,
            POLICY,
        ],
        access: Acts,
        run: |turn| told(turn, run_one(turn, true)),
    },
    Tool {
        name: "list_jobs",
        about: "List this server's jobs, the newest first.",
        params: &[],
        access: Reads,
        run: |turn| {
            let queue = turn.server().jobs.queue();
            let all: Vec<_> = queue.jobs.iter().rev().map(|job| queue.describe(job)).collect();
            told_as_json(turn, Ok(json!({"jobs": all[..all.len().min(LISTED)], "total": all.len()})))
        },
    },
    Tool {
        name: "inspect_job",
        about: "Show a job.",
        params: &[JOB, WAIT],
        access: Reads,
        run: |turn| told_as_json(turn, job(turn, false)),
    },
    Tool {
        name: "cancel_job",
        about: "Drop a queued job, or have a running one clean up and write its evidence.",
        params: &[JOB],
        access: Changes,
        run: |turn| told_as_json(turn, job(turn, true)),
    },
    Tool {
        name: "list_batches",
        about: "List this server's batches, the newest first.",
        params: &[],
        access: Reads,
        run: |turn| told_as_json(turn, Ok(list_batches(turn))),
    },
    Tool {
        name: "inspect_batch",
        about: "Show a batch and its jobs.",
        params: &[BATCH, WAIT],
        access: Reads,
        run: |turn| told_as_json(turn, batch(turn, false)),
    },
    Tool {
        name: "cancel_batch",
        about: "Cancel every job of a batch.",
        params: &[BATCH],
        access: Changes,
        run: |turn| told_as_json(turn, batch(turn, true)),
    },
];
