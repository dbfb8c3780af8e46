//! A project's runs, each verified against its manifest.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use firn_core::{Result, locked};
use firn_run::evidence::{self, Inspection};
use firn_run::report::Status;
use firn_run::{channel, registry};
use serde_json::{Value, json};

use crate::{Shared, text};

const PAGE: usize = 25;
const MOST_SUMMARIES: usize = 2000;

/// Caches run summaries, so that a finished run is verified again only when one of its files changes.
#[derive(Default)]
pub(crate) struct Summaries(Mutex<HashMap<PathBuf, (u64, Value)>>);

impl Summaries {
    pub fn of(&self, folder: &Path) -> Value {
        let (id, print) = (
            folder.file_name().unwrap_or_default().to_string_lossy(),
            firn_os::files::fingerprint(folder, &|_| true),
        );
        if let Some((_, summary)) = locked(&self.0).get(folder).filter(|(known, _)| *known == print) {
            return summary.clone();
        }
        let Ok(Inspection { report, faults, .. }) = evidence::inspect(folder) else {
            return json!({"id": id, "status": "unreadable", "tests": []});
        };
        let tests = report.tests.iter().filter(|test| test.status != Status::Skipped && faults.is_empty());
        let summary = json!({
            "id": id, "status": if faults.is_empty() { report.status.to_string() } else { "altered".into() }, "startedAt": report.started_at,
            "durationMs": report.duration_ms, "tally": report.tally(),
            "tests": tests.map(|test| json!({"name": test.name, "status": test.status, "durationMs": test.duration_ms})).collect::<Value>(),
        });
        // An active run is not cached, since it can be killed without any file changing.
        if report.status != Status::Active {
            let known = &mut *locked(&self.0);
            if known.len() >= MOST_SUMMARIES {
                known.clear();
            }
            known.insert(folder.to_owned(), (print, summary.clone()));
        }
        summary
    }
}

impl Shared {
    pub fn run_folder(&self, args: &Value) -> Result<PathBuf> {
        evidence::find(
            &self.project(text(&args["project"]))?.project().runs()?,
            text(&args["run"]),
            "choose one under Runs",
        )
    }

    /// One page of the runs of the named project, or else of the first project.
    pub fn history(&self, args: &Value) -> Result<Value> {
        let all = registry::list(self.host.home())?;
        let Some(id) = Some(text(&args["project"]))
            .filter(|id| !id.is_empty())
            .or(all.first().map(|first| first.id.as_str()))
        else {
            return Ok(Value::Null);
        };
        let page = args["page"].as_u64().unwrap_or(1).max(1) as usize;
        // A broken project is reported as a `fault`, so that the page can still list the others.
        let runs = self.project(id).and_then(|project| project.project().runs());
        let folders = runs.as_deref().map(evidence::list).unwrap_or_default();
        let name = all.iter().find(|one| one.id == id).map_or(id, |one| &one.name);
        Ok(json!({
            "fault": runs.err().map(|error| error.message),
            "id": id, "name": name, "projects": all.iter().map(|one| json!({"id": one.id, "name": one.name})).collect::<Value>(),
            "total": folders.len(), "page": page, "pages": folders.len().div_ceil(PAGE),
            "runs": folders.chunks(PAGE).nth(page - 1).into_iter().flatten().map(|folder| self.summaries.of(folder)).collect::<Value>(),
        }))
    }

    pub fn run(&self, args: &Value) -> Result<Value> {
        let Inspection { report, verified, faults, unlisted } = evidence::inspect(&self.run_folder(args)?)?;
        Ok(json!({
            "project": args["project"], "id": args["run"], "report": report, "tally": report.tally(), "facts": report.facts(),
            "underWay": report.under_way, "waitingFor": report.waiting_for, "keptOpen": report.kept_open,
            "canStop": channel::is_held(&self.host.home().channels(), &report),
            "verification": {"verified": verified, "faults": faults, "unlisted": unlisted},
        }))
    }

    pub fn stop_run(&self, args: &Value) -> Result<Value> {
        channel::stop(&self.host.home().channels(), &self.run_folder(args)?)
            .map(|(report, _)| json!(report.status))
    }
}
