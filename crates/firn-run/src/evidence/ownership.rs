//! Which config a run is of. Several configs may keep their runs in one folder.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use firn_os::files;

use super::list;
use super::reading::first_event;
use crate::Project;
use crate::events::Event;

/// The config's path from the runs' folder, which stays the same when the project is moved.
pub(super) fn config_from(runs: &Path, config: &Path) -> String {
    let (runs, folder) = (files::resolved(runs, 0), files::resolved(config.parent().unwrap_or(config), 0));
    let config = folder.join(config.file_name().unwrap_or_default());
    let shared = runs.iter().zip(&config).take_while(|(one, other)| one == other).count();
    let up = runs.iter().skip(shared).map(|_| "..".into());
    Vec::from_iter(up.chain(config.iter().skip(shared).map(|part| part.to_string_lossy()))).join("/")
}

/// The project names of the configs beside this one.
fn names_beside(project: &Project) -> Vec<String> {
    let entries =
        std::fs::read_dir(project.folder()).into_iter().flatten().flatten().map(|entry| entry.path());
    let configs =
        entries.filter(|path| path.extension().is_some_and(|ending| ending == "json" || ending == "jsonc"));
    let others = configs.filter(|path| *path != project.config);
    others.filter_map(|config| Project::find(project.folder(), None, config.to_str()).name().ok()).collect()
}

/// The folders of the project's runs in `runs`, the newest first: all but those that are known to be another config's.
/// So the runs of a config that has been renamed stay listed.
pub fn of_project(runs: &Path, project: &Project) -> Vec<PathBuf> {
    let own_config = config_from(runs, &project.config);
    let (own_name, other_names) =
        (LazyCell::new(|| project.name().ok()), LazyCell::new(|| names_beside(project)));
    let is_of_another = |folder: &PathBuf| match first_event(folder) {
        Some(Event::RunStarted { config: Some(config), .. }) => {
            let path = runs.join(&config);
            config != own_config && path.is_file() && !files::is_same_file(&path, &project.config)
        }
        // The first release recorded only the project's name.
        Some(Event::RunStarted { project: name, .. }) => {
            Some(&name) != own_name.as_ref() && other_names.contains(&name)
        }
        _ => false,
    };
    list(runs).into_iter().filter(|folder| !is_of_another(folder)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_run_is_listed_unless_another_config_is_known_to_own_it() {
        let folder = tempfile::tempdir().unwrap();
        let (root, runs) = (folder.path(), folder.path().join("runs"));
        for (file, name) in [("firn.config.json", "Shop"), ("admin.json", "Admin")] {
            std::fs::write(root.join(file), json!({"version": 2, "project": {"name": name}}).to_string())
                .unwrap();
        }
        for (id, project, config) in [
            ("own", "Shop", Some("../firn.config.json")),
            ("other", "Shop", Some("../admin.json")),
            ("of-renamed-file", "Shop", Some("../former.json")),
            ("released-own", "Shop", None),
            ("released-other", "Admin", None),
            ("released-of-former-name", "Store", None),
        ] {
            let started = json!({
                "event": "runStarted", "formatVersion": 1, "id": id, "project": project, "config": config, "startedAt": "",
                "profile": {"mode": "shared", "name": null}, "tests": [],
            });
            files::write(&runs.join(id).join(super::super::EVENTS), started.to_string().as_bytes(), false)
                .unwrap();
        }
        let expected = ["released-own", "released-of-former-name", "own", "of-renamed-file"];
        assert_eq!(of_project(&runs, &Project::find(root, None, None)), expected.map(|id| runs.join(id)));
    }
}
