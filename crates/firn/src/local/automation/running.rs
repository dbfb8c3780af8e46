//! Asking for a run, and the child process that does a run's work.

use std::time::{Duration, Instant};

use firn_automation::task::Task;
use firn_automation::{Checks, FAILURE_PICTURE, OUTCOME_FILE, Reading, Run, Status, Time, Trigger, Watch};
use firn_core::text::{inert_line, lines_or, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::files;
use firn_protocol::wire::Reply;
use firn_run::evidence::SingleTest;
use firn_run::{Choices, Plan, Project, Selection};
use serde_json::{Value, json};

use super::Id;
use crate::local::progress::Progress;
use crate::local::run::{Asking, ThisMachine, conclusion, usual_choices};
use crate::local::{Local, reply, task};

const POLL: Duration = Duration::from_millis(25);
const STOP_PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct RunNow {
    /// The automation.
    id: String,
    /// Only queue it.
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    inputs: task::Inputs,
}

pub fn run(local: &Local, RunNow { id, no_wait, inputs }: RunNow) -> Result<Reply> {
    let (store, inputs) = (local.automations()?, inputs.read()?);
    store.automation(&id).and_then(|_| local.ensure_service())?;
    let mut run =
        store.queue(&id, |live| live.input_overrides.extend(inputs), Trigger::Manual, Time::now())?;
    run.waiting_for = store.run(&run.run_id)?.waiting_for;
    local.ensure_service()?;
    let wait_of =
        |run: &Run| run.waiting_for.as_ref().map(|what| inert_line(&format!("it waits for {what}")));
    if no_wait {
        let notices = wait_of(&run).into_iter().map(Into::into).collect();
        return Ok(Reply {
            notices,
            ..reply(format!("queued {}", run.run_id), json!({"run": run.shown()}))?
        });
    }
    let mut told = None;
    let deadline = local.globals.timeout.map(|span| Instant::now() + span.0);
    while !run.has_ended() || run.retry_run_id.is_some() {
        let is_served = store.is_served();
        // Reopening the store marks a run as interrupted if its service has died.
        run = if is_served {
            store.run(run.retry_run_id.as_ref().unwrap_or(&run.run_id))?
        } else {
            local.automations()?.run(&run.run_id)?
        };
        if let Some(wait) =
            wait_of(&run).filter(|wait| is_served && !local.globals.json && told.as_ref() != Some(wait))
        {
            crate::output::print_aside(told.insert(wait));
        }
        let waits = |code, cause: &str| {
            Err(Error::new(
                code,
                format!("the run {} is {}: {cause}", run.run_id, run.status),
                "see firn automation runs ID",
            ))
        };
        match run.status {
            Status::Success | Status::Interrupted => break,
            Status::Failed if run.retry_run_id.is_none() => break,
            _ if !is_served => return waits(Code::Cancelled, "the service has ended"),
            _ if deadline.is_some_and(|deadline| Instant::now() > deadline) => {
                return waits(Code::Timeout, "--timeout has passed, and it goes on");
            }
            _ => std::thread::sleep(POLL),
        }
    }
    match run.error.clone() {
        Some(error) => Err(error
            .with_hint(format!("see firn automation logs {}", run.run_id))
            .with_details(json!({"run": run.shown()}))),
        None => reply(
            run.result().unwrap_or_default().to_string(),
            json!({"run": run.shown(), "result": run.result()}),
        ),
    }
}

/// Stops a run, or an automation's runs, and waits until they have ended.
pub fn stop(local: &Local, id: &str) -> Result<Reply> {
    let mut runs = local.automations()?.request_stop(id, Time::now())?;
    firn_automation::service::wake(&local.endpoint.home);
    for run in &mut runs {
        let deadline = Instant::now() + STOP_PATIENCE;
        while !run.has_ended() {
            if Instant::now() > deadline {
                let message = format!("the run {} is still going on", run.short_id());
                return Err(Error::new(Code::Timeout, message, "end the service with firn automation stop"));
            }
            std::thread::sleep(POLL);
            *run = local.automations()?.run(&run.run_id)?;
        }
    }
    let data = json!({"stopped": !runs.is_empty(), "runs": runs.iter().map(Run::shown).collect::<Value>()});
    reply(lines_or(runs.iter().map(super::showing::run_line), "no run was queued or running"), data)
}

pub fn project_of(checks: &Checks) -> Result<Project> {
    let content = checks
        .copy
        .as_ref()
        .map(|copy| std::fs::read(copy).map_err(|cause| Error::file("read", copy, &cause)))
        .transpose()?;
    let copies = checks.copy.as_ref().and_then(|copy| Some(copy.parent()?.to_owned()));
    Ok(Project { content, copies, ..Project::find("/".as_ref(), None, checks.config.to_str()) })
}

fn monitor(local: &Local, run: &Run, checks: &Checks) -> Result<Value> {
    let machine = ThisMachine {
        local,
        interrupted: firn_os::system::catch_interrupts().map_err(Error::internal)?,
        asking: Asking::Nobody,
    };
    let choices = Choices {
        selection: Selection::of(checks.tests.clone()),
        runs: Some(run.evidence_dir()),
        ..usual_choices(local)
    };
    let (plan, progress) = (Plan::load(&project_of(checks)?, &choices, &machine)?, Progress::new(false));
    let report = firn_run::run(&plan, &machine, &|event, report| progress.show(event, report))?;
    crate::output::print(&format!("evidence {}", report.folder.display()));
    let tests: Value =
        report.tests.iter().map(|test| json!({"name": test.name, "status": test.status})).collect();
    let first_fault = report
        .tests
        .iter()
        .find_map(|test| Some(format!("; {}: {}", quote_short(&test.name), test.error.as_ref()?.message)));
    conclusion(&report).map_err(|mut error| {
        error.message.extend(first_fault.filter(|_| error.code == Code::TestFailed));
        let is_outdated = checks
            .copy
            .as_ref()
            .is_some_and(|copy| std::fs::read(copy).ok() != std::fs::read(&checks.config).ok());
        error.message +=
            if is_outdated { "; the config has changed since this version, so publish it again" } else { "" };
        error
    })?;
    Ok(json!({"status": report.status, "tests": tests, "evidence": report.folder}))
}

fn take_reading(local: &Local, run: &Run, watch: &Watch, former: Option<Reading>) -> Result<Value> {
    let definition = &run.definition;
    let evidence =
        SingleTest::begin(&run.evidence_dir(), &definition.name, "reading", &local.caller.profile)?;
    let reading = super::watch_reading::read(
        local,
        watch,
        &definition.input_overrides,
        (former.as_ref(), Some(&evidence)),
    );
    evidence.finish(reading.clone().map(drop))?;
    reading.map(|reading| json!(reading))
}

#[derive(clap::Args)]
pub struct Work {
    /// The run.
    id: String,
    #[command(flatten)]
    browser: task::Everyday,
}

/// The child process that carries out one run.
pub fn work(local: &Local, Work { id, browser }: Work) -> Result<Reply> {
    let local = &browser.applied_to(local);
    let store = local.automations()?;
    let run = store.run(&id)?;
    let definition = &run.definition;
    let outcome = match (definition.task(&run.artifacts_dir), &definition.checks) {
        _ if let Some(watch) = &definition.watch => {
            take_reading(local, &run, watch, store.last_reading(definition)?)
        }
        (Some(own), _) => {
            let own = Task { state_dir: Some(store.state_folder(&definition.id)?), ..own };
            let (title, picture) =
                (format!("automation-{}", definition.id), run.artifacts_dir.join(FAILURE_PICTURE));
            task::carry_out(local, &own, (definition.folder(), &title), Some(picture))
        }
        (_, Some(checks)) => monitor(local, &run, checks),
        _ => Err(Error::internal("the automation has nothing to run")),
    };
    let outcome = outcome.map_err(|error| Error { details: None, ..error });
    files::write(&run.artifacts_dir.join(OUTCOME_FILE), json!(outcome).to_string().as_bytes(), true)
        .map(|()| Reply::default())
}

/// The process that sends an automation's messages.
pub fn deliver(local: &Local, Id { id }: Id) -> Result<Reply> {
    firn_automation::delivery::deliver(&local.automations()?, &id, &local.caller).map(|()| Reply::default())
}
