//! `firn runs`, `firn inspect` and `firn stop --run`.

use std::path::PathBuf;

use firn_core::detail::OUTPUT;
use firn_core::text::{count, inert, inert_line};
use firn_core::{Code, Error, Result};
use firn_protocol::wire::Reply;
use firn_run::Project;
use firn_run::evidence::{self, Inspection, time};
use firn_run::report::Status;
use serde_json::json;

use super::progress::test_lines;
use super::run::{ProjectArgs, as_data, verdict};
use super::{Local, reply};

const LISTED: usize = 20;
const NAMED_FAULTS: usize = 10;

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    project: ProjectArgs,
    /// How many to show; the default is 20.
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(clap::Args)]
pub struct Inspect {
    /// The run's folder.
    #[arg(long, value_name = "DIR")]
    run: String,
}

#[derive(clap::Args)]
pub struct Stop {
    /// End only this run instead, and wait until its evidence is written.
    #[arg(long, value_name = "DIR")]
    run: Option<String>,
}

/// What `--run` names: a folder, or else the id of one of the project's runs.
fn run_folder(local: &Local, given: &str) -> PathBuf {
    let by_id = || {
        Some(Project::find(&local.caller.folder, None, None).runs().ok()?.join(given))
            .filter(|folder| folder.is_dir())
    };
    Some(local.path(given)).filter(|folder| folder.exists()).or_else(by_id).unwrap_or(local.path(given))
}

pub fn list(local: &Local, List { project, limit }: List) -> Result<Reply> {
    let folders = project.find(local).past_runs()?;
    let describe = |folder: &std::path::PathBuf| {
        let shown = folder.strip_prefix(&local.caller.folder).unwrap_or(folder).display();
        match evidence::read(folder).ok().filter(|run| !run.id.is_empty()) {
            Some(run) => (
                format!("{shown} {}: {} in {}", run.status, run.tally(), time(run.duration_ms)),
                json!({"id": run.id, "directory": folder, "status": run.status, "startedAt": run.started_at, "durationMs": run.duration_ms, "tally": run.tally()}),
            ),
            None => (format!("{shown} unreadable"), json!({"directory": folder, "status": "unreadable"})),
        }
    };
    let (mut lines, runs): (Vec<_>, Vec<_>) =
        folders.iter().take(limit.unwrap_or(LISTED)).map(describe).unzip();
    lines.extend(
        (folders.len() > runs.len()).then(|| format!("… {} more: --limit", folders.len() - runs.len())),
    );
    let text = if lines.is_empty() {
        "no runs".into()
    } else {
        lines.iter().map(|line| inert_line(line)).collect::<Vec<_>>().join("\n")
    };
    reply(text, json!({"runs": runs, "total": folders.len()}))
}

pub fn inspect(local: &Local, Inspect { run }: Inspect) -> Result<Reply> {
    let Inspection { report, verified, faults, unlisted } = evidence::inspect(&run_folder(local, &run))?;
    let has_ended = !matches!(report.status, Status::Active | Status::Abandoned);
    let mut lines = Vec::new();
    if !report.id.is_empty() {
        lines.push(verdict(&report) + if report.kept_open { ", kept open" } else { "" });
    }
    lines.extend(
        report.facts().iter().map(|(name, text)| inert_line(&format!("{}: {text}", name.to_lowercase()))),
    );
    let doubtful = report.tests.iter().filter(|test| {
        test.flaky
            || test.notes().next().is_some()
            || !matches!(test.status, Status::Passed | Status::Skipped)
    });
    lines.extend(doubtful.flat_map(|test| test_lines(test, &report)));
    lines.extend(report.error.iter().map(ToString::to_string));
    lines.push(match report.sha256 {
        None if has_ended && faults.is_empty() => {
            "nothing was verified: this run was written without a manifest".into()
        }
        _ => format!("verified {}{}", count(verified, "file"), if has_ended { "" } else { " so far" }),
    });
    if let Some(first) = unlisted.first().filter(|_| report.sha256.is_some()) {
        lines.push(inert_line(&format!(
            "not in the manifest: {}, such as {first}",
            count(unlisted.len(), "file")
        )));
    }
    let mut data = as_data(&report);
    data["verification"] =
        json!({"intact": faults.is_empty(), "verified": verified, "faults": faults, "unlisted": unlisted});
    if faults.is_empty() {
        return reply(lines.join("\n"), data);
    }
    let mut named: Vec<_> = faults
        .iter()
        .take(NAMED_FAULTS)
        .map(|fault| format!("{} is {}", fault.path, fault.problem))
        .collect();
    named.extend((faults.len() > NAMED_FAULTS).then(|| format!("and {} more", faults.len() - NAMED_FAULTS)));
    let error = Error::new(
        Code::EvidenceAltered,
        named.join(", "),
        "do not rely on this evidence; run the checks again",
    );
    Err(error.with_details(json!({"run": data})).with(OUTPUT, inert(&lines.join("\n"))))
}

pub fn stop(local: &Local, Stop { run }: Stop) -> Result<Reply> {
    let Some(run) = run else { return super::upkeep::stop(local) };
    let (report, was_active) =
        firn_run::channel::stop(&local.endpoint.home.channels(), &run_folder(local, &run))?;
    let data = json!({"stopped": true, "already_stopped": !was_active, "status": report.status, "directory": report.folder, "cleanup": report.cleanup});
    let remaining: String =
        report.cleanup.may_remain.iter().map(|what| format!("\nmay remain: {}", inert_line(what))).collect();
    reply(
        format!("{}; {}{remaining}", if was_active { "stopped" } else { "already ended" }, verdict(&report)),
        data,
    )
}
