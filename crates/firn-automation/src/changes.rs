//! A watch's history: each change of what it reads, and each time it began to fail or worked again. It outlasts the runs.

use firn_core::Result;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::message::{Event, Message, difference};
use crate::store::Json;
use crate::{Reading, Run, Store, Time};

const KEPT_CHANGES: u32 = 1000;

/// The database holds it as JSON, so its fields may be added to but not changed.
#[derive(Serialize, Deserialize)]
pub struct Change {
    at: Time,
    pub run_id: String,
    event: Event,
    /// Lines that begin with `-` or `+`, or else the error's message.
    detail: Option<String>,
}

impl Store {
    /// The newest first.
    pub fn changes(&self, id: &str, limit: u32, skipped: u32) -> Result<Vec<Change>> {
        let query = "SELECT record FROM changes WHERE automation = ? ORDER BY number DESC LIMIT ? OFFSET ?";
        self.records(query, params![id, limit, skipped])
    }

    /// The change of the value that the run found.
    pub fn change_in(&self, run: &Run) -> Result<Option<Change>> {
        let query = "SELECT record FROM changes WHERE automation = ? AND record ->> 'run_id' = ? AND record ->> 'event' IN ('changed', 'crossed')";
        Ok(self.records(query, params![run.definition.id, run.run_id])?.pop())
    }

    pub fn count_changes(&self, id: &str) -> Result<u32> {
        Ok(self.rows("SELECT count(*) FROM changes WHERE automation = ?", [id], |row| row.get(0))?[0])
    }

    fn add_change(&self, run: &Run, event: Event, detail: Option<String>, at: Time) -> Result<()> {
        let (id, change) = (&run.definition.id, Change { at, run_id: run.run_id.clone(), event, detail });
        self.execute("INSERT INTO changes (automation, record) VALUES (?, ?)", params![id, Json(change)])?;
        let oldest =
            "SELECT number FROM changes WHERE automation = ?1 ORDER BY number DESC LIMIT -1 OFFSET ?2";
        self.execute(&format!("DELETE FROM changes WHERE number IN ({oldest})"), params![id, KEPT_CHANGES])
            .map(drop)
    }

    /// Records that the run of a watch is the first to fail, or the first to work again.
    pub(crate) fn note_health(&self, run: &Run, at: Time) -> Result<()> {
        let was_failing =
            self.changes(&run.definition.id, 1, 0)?.pop().is_some_and(|last| last.event == Event::Failing);
        match &run.error {
            Some(error) if !was_failing => {
                self.add_change(run, Event::Failing, Some(error.message.clone()), at)
            }
            None if was_failing => self.add_change(run, Event::Recovered, None, at),
            _ => Ok(()),
        }
    }

    /// `message` is the one that the reading calls for. With a threshold, most changes call for none.
    pub(crate) fn note_reading(
        &self,
        run: &Run,
        [before, after]: [&Reading; 2],
        message: Option<&Message>,
        at: Time,
    ) -> Result<()> {
        match message {
            Some(message) => self.add_change(run, message.event, message.difference.clone(), at),
            None if before.value == after.value => Ok(()),
            None => self.add_change(run, Event::Changed, Some(difference(&before.value, &after.value)), at),
        }
    }
}
