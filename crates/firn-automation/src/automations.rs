//! The live automations, and their slots: the times at which their schedules are due.

use firn_core::text::{nearest, quote_short};
use firn_core::{Code, Error, Result};
use rusqlite::params;
use serde_json::{Value, json};

use crate::store::Json;
use crate::{Definition, Run, Store, Time, Trigger};

const STATE_FOLDER: &str = "state";

pub struct Automation {
    pub definition: Definition,
    /// `None` for an automation that was imported, not published.
    pub live_version: Option<u32>,
    pub enabled: bool,
    pub created_at: Time,
    pub updated_at: Time,
    pub next_slot: Option<Time>,
    last_slot: Option<Time>,
}

impl Store {
    fn automations_where(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Automation>> {
        let columns = "definition, live_version, enabled, created_at, updated_at, next_slot, last_slot";
        self.rows(
            &format!("SELECT {columns} FROM automations WHERE {condition} ORDER BY id"),
            values,
            |row| {
                Ok(Automation {
                    definition: row.get::<_, Json<_>>(0)?.0,
                    live_version: row.get(1)?,
                    enabled: row.get(2)?,
                    created_at: row.get(3)?,
                    updated_at: row.get(4)?,
                    next_slot: row.get(5)?,
                    last_slot: row.get(6)?,
                })
            },
        )
    }

    pub fn automations(&self) -> Result<Vec<Automation>> {
        self.automations_where("true", [])
    }

    pub fn automation(&self, id: &str) -> Result<Automation> {
        self.automations_where("id = ?", [id])?.pop().ok_or_else(|| {
            let all = self.automations().unwrap_or_default();
            let near = nearest(id, all.iter().map(|one| one.definition.id.as_str()));
            let hint = near.map_or("see firn automation list".to_owned(), |near| {
                format!("did you mean {}?", quote_short(near))
            });
            Error::new(Code::AutomationNotFound, format!("there is no automation {}", quote_short(id)), hint)
        })
    }

    /// The automation's config, state and latest run, as JSON for display.
    pub fn shown(&self, automation: &Automation) -> Result<Value> {
        let (definition, latest) = (&automation.definition, self.runs(&automation.definition.id, 1)?.pop());
        let missing = [&definition.task_path, &definition.task_meta_path].into_iter().flatten();
        let missing = missing
            .chain(definition.checks.as_ref().map(|checks| &checks.config))
            .find(|path| !path.is_file());
        let state = json!({
            "live_version": automation.live_version, "enabled": automation.enabled, "schedule": definition.schedule_in_words(),
            "definition_status": if missing.is_some() { "invalid" } else { "valid" },
            "definition_error": missing.map(|path| format!("{} is gone", path.display())),
            "created_at": automation.created_at, "updated_at": automation.updated_at, "next_run_at": automation.next_slot,
            "last_run_at": latest.as_ref().and_then(|run| run.started_at), "latest_run": latest.as_ref().map(Run::shown),
        });
        Ok([definition.shown(), state]
            .iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(name, value)| (name, value.clone()))
            .collect())
    }

    /// Makes a definition live. Call this inside a transaction. `enabled: None` keeps the current setting.
    pub(crate) fn set_live(
        &self,
        definition: &Definition,
        version: Option<u32>,
        enabled: Option<bool>,
        now: Time,
    ) -> Result<()> {
        let former = self.automations_where("id = ?", [&definition.id])?.pop();
        let enabled = enabled.unwrap_or(former.as_ref().is_some_and(|former| former.enabled));
        let last_slot = former.as_ref().and_then(|former| former.last_slot);
        former.iter().try_for_each(|former| self.readdress_messages(&former.definition, definition))?;
        let unchanged =
            former.filter(|former| former.definition.schedule_payload == definition.schedule_payload);
        // A clock that was set back must not fire a slot again.
        let fresh = definition.schedule()?.next(now.max(last_slot.unwrap_or(now)), None);
        let next_slot = unchanged.and_then(|former| former.next_slot).or(fresh).filter(|_| enabled);
        self.execute(
            "INSERT INTO automations VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, NULL) ON CONFLICT DO UPDATE
             SET definition = ?2, live_version = ?3, enabled = ?4, updated_at = ?5, next_slot = ?6",
            params![definition.id, Json(definition), version, enabled, now, next_slot],
        )?;
        self.retry_messages(&definition.id, now)
    }

    /// Makes a manifest live as it is, with no snapshot.
    pub fn import(&self, definition: &Definition, enable: bool, now: Time) -> Result<()> {
        self.atomically(|| self.set_live(definition, None, Some(enable), now))
    }

    pub fn set_enabled(&self, id: &str, enabled: bool, now: Time) -> Result<()> {
        self.atomically(|| {
            let Automation { definition, live_version, .. } = self.automation(id)?;
            if !enabled {
                self.withdraw_scheduled(id, now)?;
            }
            self.set_live(&definition, live_version, Some(enabled), now)
        })
    }

    /// Where an automation keeps what outlasts its runs and versions. This makes the folder.
    pub fn state_folder(&self, id: &str) -> Result<std::path::PathBuf> {
        let folder = self.home.automations().join(id).join(STATE_FOLDER);
        firn_os::files::private_dir(&folder)
            .map_err(|cause| Error::file("write", &folder, &cause))
            .map(|()| folder)
    }

    /// Removes an automation with its versions and runs. Only folders that firn made are deleted.
    pub fn remove(&self, id: &str) -> Result<()> {
        let _no_publishing = self.publishing_lock()?;
        let (runs, versions) = self.atomically(|| {
            let (runs, versions) = (self.automation(id).and(self.runs(id, u32::MAX))?, self.versions(id)?);
            if runs.iter().any(|run| run.status == crate::Status::Running) {
                let message = format!("{} is running", quote_short(id));
                return Err(Error::new(
                    Code::ProfileBusy,
                    message,
                    "wait for its run, or end that with firn automation stop ID",
                ));
            }
            self.execute("DELETE FROM automations WHERE id = ?", [id]).map(|_| (runs, versions))
        })?;
        for folder in runs
            .iter()
            .map(|run| &run.artifacts_dir)
            .chain(versions.iter().map(|version| &version.snapshot_dir))
        {
            _ = std::fs::remove_dir_all(folder);
        }
        let own = self.home.automations().join(id);
        _ = std::fs::remove_dir_all(own.join(STATE_FOLDER));
        _ = std::fs::remove_file(self.delivery_lock(id));
        [own.join("runs"), own.join("versions"), own].iter().for_each(|empty| _ = std::fs::remove_dir(empty));
        Ok(())
    }

    /// Queues a run for each automation that is due and has none under way. Missed slots become that one run.
    /// Returns when to look again.
    pub(crate) fn fire_due(&self, now: Time) -> Result<Option<Time>> {
        let due = || {
            let idle = "NOT EXISTS (SELECT 1 FROM runs WHERE status IN ('queued', 'running') AND automation = automations.id)";
            self.automations_where(&format!("next_slot <= ? AND {idle}"), [now])
        };
        if !due()?.is_empty() {
            self.atomically(|| {
                due()?.into_iter().try_for_each(|automation| {
                    let next = automation
                        .definition
                        .schedule()
                        .ok()
                        .and_then(|schedule| schedule.next(now, automation.next_slot));
                    let values = params![next, automation.definition.id];
                    self.execute(
                        "UPDATE automations SET last_slot = next_slot, next_slot = ? WHERE id = ?",
                        values,
                    )?;
                    self.insert(&Run {
                        slot: automation.next_slot,
                        ..Run::new(automation.definition, automation.live_version, Trigger::Scheduled, now)?
                    })
                })
            })?;
        }
        Ok(self
            .rows("SELECT min(next_slot) FROM automations WHERE next_slot > ?", [now], |row| row.get(0))?
            .pop()
            .flatten())
    }
}

#[cfg(test)]
mod tests {
    use firn_core::home::Home;

    use super::*;
    use crate::Status;

    const MINUTE: i64 = 60_000;

    fn store_with(schedule: Value, definition: Definition) -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::at(folder.path()).unwrap()).unwrap();
        let (schedule_payload, output_dir) =
            (serde_json::from_value(schedule).unwrap(), folder.path().to_owned());
        store
            .import(&Definition { id: "a".into(), schedule_payload, output_dir, ..definition }, true, Time(0))
            .unwrap();
        (folder, store)
    }

    /// What the service does at that minute, with runs that take no time.
    fn tick(store: &Store, minute: i64, outcome: &Result<()>) {
        let now = Time(minute * MINUTE);
        store.fire_due(now).unwrap();
        while let Some(run) = store.claim(now).unwrap() {
            std::fs::create_dir_all(&run.artifacts_dir).unwrap();
            store.finish(run, outcome.clone(), now).unwrap();
        }
    }

    fn fired(store: &Store) -> Vec<i64> {
        store.runs("a", 100).unwrap().iter().rev().filter_map(|run| Some(run.slot?.0 / MINUTE)).collect()
    }

    #[test]
    fn missed_slots_become_one_run_and_a_clock_set_back_repeats_none() {
        let (_folder, store) = store_with(
            json!({"mode": "cron", "cron": "*/10 * * * *"}),
            Definition { keep_runs: 100, ..Definition::default() },
        );
        [9, 10, 10, 11, 75, 79, 80, 15, 20].into_iter().for_each(|minute| tick(&store, minute, &Ok(())));
        assert_eq!(fired(&store), [10, 20, 80]);
        [false, true]
            .into_iter()
            .for_each(|enabled| store.set_enabled("a", enabled, Time(5 * MINUTE)).unwrap());
        [10, 80, 90].into_iter().for_each(|minute| tick(&store, minute, &Ok(())));
        assert_eq!(fired(&store), [10, 20, 80, 90]);
    }

    #[test]
    fn a_due_automation_waits_for_its_run_and_an_interrupted_slot_stays_fired() {
        let (_folder, store) = store_with(
            json!({"mode": "interval", "interval_seconds": 600}),
            Definition { keep_runs: 100, retry_attempts: 3, ..Definition::default() },
        );
        store.fire_due(Time(10 * MINUTE + 700)).unwrap();
        store.claim(Time(11 * MINUTE)).unwrap().unwrap();
        store.fire_due(Time(25 * MINUTE)).unwrap();
        assert_eq!(fired(&store), [10]);
        let store = Store::open(&store.home).unwrap();
        [26, 30].into_iter().for_each(|minute| tick(&store, minute, &Ok(())));
        let statuses: Vec<_> = store.runs("a", 100).unwrap().iter().map(|run| run.status).collect();
        assert_eq!(
            (fired(&store), statuses),
            (vec![10, 20, 30], vec![Status::Success, Status::Success, Status::Interrupted])
        );
    }

    #[test]
    fn a_failure_is_tried_again_after_its_pause_and_old_runs_go_with_their_folders() {
        let definition = Definition {
            keep_runs: 2,
            retry_attempts: 2,
            retry_backoff_seconds: 120.0,
            ..Definition::default()
        };
        let (folder, store) = store_with(json!({"mode": "daily", "hour": 1, "minute": 0}), definition);
        (60..70).for_each(|minute| tick(&store, minute, &Err(Error::new(Code::TaskFailed, "no", ""))));
        let attempts: Vec<_> = store
            .runs("a", 9)
            .unwrap()
            .iter()
            .map(|run| (run.attempt_number, run.started_at.unwrap().0 / MINUTE))
            .collect();
        assert_eq!(attempts, [(2, 64), (1, 62)]);
        assert_eq!(std::fs::read_dir(folder.path().join("runs")).unwrap().count(), 2);
    }
}
