//! Deleting a project's oldest runs.

use std::fs;
use std::path::Path;

use super::reading::first_event;
use super::{EVENTS, REPORT, list, names_in, of_project, read};
use crate::Project;
use crate::events::Event;
use crate::report::Status;

const KEPT_RUNS: usize = 100;

/// Whether the run's first event marks it as prunable, and its folder has not been renamed.
fn is_prunable(folder: &Path) -> bool {
    matches!(first_event(folder), Some(Event::RunStarted { id, prunable: true, .. }) if folder.ends_with(&id) && !folder.is_symlink())
}

/// Whether the run has ended and its folder holds only firn's files. A killed run's manifest is incomplete.
fn is_only_firn_s(folder: &Path) -> bool {
    read(folder).is_ok_and(|run| {
        let is_listed =
            |name: &String| name == REPORT || run.manifest.iter().any(|entry| entry.path == *name);
        let is_usual = |name: &String| {
            [EVENTS, super::PROCESSES, ".gitignore"].contains(&name.as_str()) || name.starts_with("logs/")
        };
        run.status != Status::Active
            && names_in(folder)
                .iter()
                .all(|name| is_listed(name) || (run.status == Status::Abandoned && is_usual(name)))
    })
}

/// Deletes the project's prunable runs beyond the newest `KEPT_RUNS`. The next run retries any that cannot be deleted.
pub(super) fn prune(runs: &Path, project: &Project) {
    if list(runs).len() > KEPT_RUNS {
        let all = of_project(runs, project);
        let oldest = all.iter().filter(|folder| is_prunable(folder)).skip(KEPT_RUNS);
        oldest.filter(|folder| is_only_firn_s(folder)).for_each(|folder| _ = fs::remove_dir_all(folder));
    }
}
