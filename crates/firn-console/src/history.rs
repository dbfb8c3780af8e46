//! The runs of projects and automations in one list, each verified against its manifest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use firn_automation::{Definition, Run, Store};
use firn_core::Result;
use firn_run::evidence::{self, Inspection};
use firn_run::report::Status;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::projects::KnownProject;
use crate::{Shared, automations, run};

const PAGE: usize = 25;

/// With neither a project nor an automation, it asks for all runs.
#[derive(Deserialize)]
pub(crate) struct HistoryRequest {
    project: Option<String>,
    automation: Option<String>,
    page: Option<u32>,
}

enum Listed<'a> {
    OfProject(&'a KnownProject, PathBuf),
    OfAutomation(&'a Store, &'a Definition, Box<Run>),
}

impl Listed<'_> {
    /// When it began, as digits from the year to the millisecond. A run's folder is named by that time.
    fn order(&self) -> String {
        let time = match self {
            Self::OfProject(_, folder) => {
                folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
            Self::OfAutomation(.., run) => run.started_at.unwrap_or(run.queued_at).to_string(),
        };
        time.chars().filter(char::is_ascii_digit).take("YYYYMMDDhhmmssfff".len()).collect()
    }
}

fn is_monitor_of(definition: &Definition, project: &KnownProject) -> bool {
    definition
        .checks
        .as_ref()
        .is_some_and(|checks| firn_os::files::is_same_file(&checks.config, &project.registered.config))
}

impl Shared {
    pub fn summary(&self, folder: &Path) -> Value {
        let id = folder.file_name().unwrap_or_default().to_string_lossy();
        let read = || {
            let Inspection { report, faults, .. } = evidence::inspect(folder)?;
            let tests =
                report.tests.iter().filter(|test| test.status != Status::Skipped && faults.is_empty());
            Ok(json!({
                "run": id, "status": if faults.is_empty() { report.status.to_string() } else { "altered".into() }, "startedAt": report.started_at,
                "durationMs": report.duration_ms, "tally": run::tally(&report), "isWhole": run::is_whole(&report),
                "tests": tests.map(|test| json!({"name": test.name, "status": test.status, "durationMs": test.duration_ms})).collect::<Value>(),
            }))
        };
        self.summaries
            .get(folder, "", read)
            .unwrap_or_else(|_| json!({"run": id, "status": "unreadable", "tests": []}))
    }

    /// The tests that failed when they last ran, although the latest run did not have them.
    pub fn still_failing(&self, runs: &[PathBuf]) -> Vec<Value> {
        let (mut seen, mut failing) = (HashSet::new(), Vec::new());
        for (age, summary) in runs.iter().take(PAGE).map(|folder| self.summary(folder)).enumerate() {
            let tests = summary["tests"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|test| test["status"] != "cancelled");
            let failed = tests.filter(|test| {
                seen.insert(test["name"].to_string()) && test["status"] == "failed" && age > 0
            });
            failing.extend(failed.map(|test| json!({"name": test["name"], "run": summary["run"]})));
            if summary["isWhole"] == true {
                break;
            }
        }
        failing
    }

    fn row(&self, listed: &Listed) -> Result<Value> {
        Ok(match listed {
            Listed::OfProject(project, folder) => {
                let mut row = self.summary(folder);
                (row["project"], row["source"]) = (json!(project.registered.id), json!(project.label));
                row
            }
            Listed::OfAutomation(store, live, run) => {
                let (mut row, evidence) = (
                    automations::row(store, run, live)?,
                    run::evidence_of(run).map(|folder| self.summary(&folder)),
                );
                if let Some(mut evidence) = evidence.filter(|evidence| evidence["status"] != "unreadable") {
                    (row["tally"], row["tests"]) = (evidence["tally"].take(), evidence["tests"].take());
                    if evidence["status"] == "altered" {
                        row["status"] = evidence["status"].take();
                    }
                }
                row
            }
        })
    }

    /// One page of runs, the newest first. A project's include those of its monitors.
    pub fn history(&self, request: &HistoryRequest) -> Result<Value> {
        let (projects, store) = (self.projects()?, automations::existing_store(&*self.host)?);
        let automations = store.as_ref().map(|store| store.automations()).transpose()?.unwrap_or_default();
        let project = request.project.as_ref().map(|id| self.project(id)).transpose()?;
        let automation = request
            .automation
            .as_ref()
            .map(|id| automations::store(&*self.host)?.automation(id))
            .transpose()?;
        let page = request.page.unwrap_or(1).max(1) as usize;

        let is_chosen = |other: &&KnownProject| {
            automation.is_none() && request.project.as_ref().is_none_or(|id| *id == other.registered.id)
        };
        let mut seen = HashSet::new();
        let folders = projects
            .iter()
            .filter(is_chosen)
            .flat_map(|one| one.runs().into_iter().map(move |folder| (one, folder)));
        let mut all = Vec::from_iter(
            folders
                .filter(|(_, folder)| seen.insert(folder.clone()))
                .map(|(one, folder)| Listed::OfProject(one, folder)),
        );
        let mut total = all.len();
        for (store, definition) in
            store.iter().flat_map(|store| automations.iter().map(move |one| (store, &one.definition)))
        {
            if request.automation.as_ref().is_none_or(|id| *id == definition.id)
                && project.as_ref().is_none_or(|project| is_monitor_of(definition, project))
            {
                total += store.count_runs(&definition.id)? as usize;
                let newest = store.runs(&definition.id, u32::try_from(page * PAGE).unwrap_or(u32::MAX))?;
                all.extend(newest.into_iter().map(|run| Listed::OfAutomation(store, definition, run.into())));
            }
        }
        all.sort_by_cached_key(|listed| std::cmp::Reverse(listed.order()));
        Ok(json!({
            "project": project.as_ref().map(KnownProject::link),
            "automation": automation.map(|one| automations::link(&one.definition)),
            "projects": projects.iter().map(KnownProject::link).collect::<Value>(),
            "automations": automations.iter().map(|one| automations::link(&one.definition)).collect::<Value>(),
            "total": total, "page": page, "pages": total.div_ceil(PAGE),
            "runs": all.chunks(PAGE).nth(page - 1).into_iter().flatten().map(|listed| self.row(listed)).collect::<Result<Value>>()?,
        }))
    }
}
