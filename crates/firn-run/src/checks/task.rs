//! A Python task in a test's tabs. Its commands become the test's steps, and its files a part of the evidence.

use std::collections::{BTreeSet, HashSet};

use firn_core::{Category, Code, Error, Result};
use firn_protocol::lease::TaskStep;
use firn_protocol::operations::TakeTaskSteps;

use super::steps::StepRunner;
use crate::plan::{Step, Task};
use crate::report::{FileRole, Status, StepResult};
use crate::{TaskSetting, evidence};

fn role_of(name: &str) -> FileRole {
    if name.ends_with(".png") { FileRole::Picture } else { FileRole::Artifact }
}

impl StepRunner<'_, '_> {
    pub(super) fn task(&mut self, task: &Task, step: &Step) -> Result<()> {
        let (run, log, (limit, timeout)) =
            (self.running.run, self.output_log(step), self.time_for(step.timeout_ms));
        let (tabs, launch) = self.tabs.as_ref().ok_or_else(|| Error::internal("a task has no browser"))?;
        let folder = format!("artifacts/{}", log.trim_start_matches("logs/tests/").trim_end_matches(".log"));
        let (plan, artifacts) = (run.plan, run.evidence.folder.join(&folder));
        let setting = TaskSetting {
            launch,
            profile: &plan.profile,
            destinations: &plan.destinations,
            lease: tabs.lease,
            artifacts: artifacts.clone(),
            log: run.evidence.create_log(("test", self.running.name), &log)?,
            timeout,
        };
        let outcome = run.run_host.run_task(task, setting);
        self.running.seal(FileRole::Log, log);
        let own = BTreeSet::from_iter(evidence::names_in(&artifacts));
        own.into_iter().for_each(|name| self.running.seal(role_of(&name), format!("{folder}/{name}")));

        let (commands, mut copied) = (self.ask(TakeTaskSteps).unwrap_or_default(), HashSet::new());
        for (index, TaskStep { label, passed, duration_ms, acts, file }) in commands.into_iter().enumerate() {
            let (place, status) = (
                format!("command {} of the task", index + 1),
                if passed { Status::Passed } else { Status::Failed },
            );
            self.has_acted |= acts;
            self.write_log(&format!("{place} ({label}): {status}"));
            self.running.attempt.steps.push(StepResult { place: Some(place), label, status, duration_ms });
            // The task may have moved or deleted a file that it had written elsewhere.
            if let Some(file) = file.filter(|file| {
                file.is_file() && !firn_os::files::is_inside(&artifacts, file) && copied.insert(file.clone())
            }) {
                let name = run.evidence.copy_in(
                    &file,
                    &folder,
                    &file.file_name().unwrap_or_default().to_string_lossy(),
                )?;
                self.running.attach(role_of(&name), name);
            }
        }
        outcome.map_err(|error| match error.code.category() {
            _ if error.code == Code::RunTimedOut => {
                Error::new(Code::Timeout, format!("the task did not end in {limit}"), "raise timeoutMs")
            }
            category if category == Category::Usage || error.code == Code::ConfigInvalid => {
                Error { code: Code::TaskFailed, ..error }
            }
            _ => error,
        })
    }
}
