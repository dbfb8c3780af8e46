//! What each automation has last seen, and the messages that a run's outcome calls for.

use firn_core::Result;
use rusqlite::params;
use serde_json::json;

use crate::message::Message;
use crate::store::Json;
use crate::{Definition, Reading, Run, Status, Store, Time, Watch};

impl Definition {
    /// All that decides what a watch reads. Readings of different subjects are never compared.
    fn subject(&self) -> Option<String> {
        let read = Watch { above: None, below: None, expect: None, ..self.watch.clone()? };
        let profile = self.launch.flags.iter().find(|flag| flag.starts_with("--profile="));
        let folder = read.flow.as_ref().map(|_| read.folder.clone());
        Some(
            json!([Watch { folder: folder.unwrap_or_default(), ..read }, self.input_overrides, profile])
                .to_string(),
        )
    }
}

impl Store {
    pub fn last_reading(&self, definition: &Definition) -> Result<Option<Reading>> {
        let query = "SELECT reading FROM observations WHERE automation = ? AND subject = ?";
        Ok(self.records(query, params![definition.id, definition.subject()])?.pop())
    }

    fn set_reading(&self, definition: &Definition, reading: &Reading) -> Result<()> {
        self.execute(
            "INSERT INTO observations (automation, subject, reading) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET subject = ?2, reading = ?3",
            params![definition.id, definition.subject(), Json(reading)],
        )
        .map(drop)
    }

    /// Gives a watch that was just published the reading to compare with. One that it had stays, so that no change is lost,
    /// but the page as it is now counts as logged in.
    pub fn begin_watching(&self, definition: &Definition, first: Reading) -> Result<()> {
        self.atomically(|| {
            let former = self.last_reading(definition)?.filter(|former| {
                former.number.is_some() == first.number.is_some() && former.unit == first.unit
            });
            self.set_reading(
                definition,
                &former.map_or(first.clone(), |former| Reading { login: first.login, ..former }),
            )
        })
    }

    /// Queues the messages for a run that has ended. Call this in the transaction that records its end.
    pub(crate) fn observe(&self, run: &Run, now: Time) -> Result<()> {
        let (definition, id) = (&run.definition, &run.definition.id);
        let live = self.automation(id)?.definition;
        // A run with other inputs or tests, or of an outdated version, says nothing of what is watched.
        let is_aside = live.subject() != definition.subject()
            || live.input_overrides != definition.input_overrides
            || run.has_other_tests(&live);
        if is_aside || run.status == Status::Interrupted || run.retry_run_id.is_some() {
            return Ok(());
        }
        let was_failing =
            self.rows("SELECT failing FROM observations WHERE automation = ?", [id], |row| row.get(0))?.pop()
                == Some(true);
        let mut messages = Vec::from_iter(match &run.error {
            Some(error) if !was_failing => Some(Message::failing(run, error, now)),
            None if was_failing => Some(Message::recovered(run, now)),
            _ => None,
        });
        // With nobody to tell, a failure is left for the first version that has somebody.
        let is_failing = run.error.is_some() && !live.notify.is_empty();
        self.execute("INSERT INTO observations (automation, failing) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET failing = ?2", params![id, is_failing])?;
        if definition.watch.is_some() {
            self.note_health(run, now)?;
        }
        let watch = definition.watch.as_ref().filter(|_| run.error.is_none());
        if let Some((watch, reading)) =
            watch.and_then(|watch| Some((watch, serde_json::from_value(run.result()?).ok()?)))
        {
            if let Some(former) = self.last_reading(definition)? {
                let message = Message::of_reading(run, watch, [&former, &reading], now);
                self.note_reading(run, [&former, &reading], message.as_ref(), now)?;
                messages.extend(message);
            }
            self.set_reading(definition, &reading)?;
        }
        messages.iter().try_for_each(|message| self.post(&live, message, now))
    }
}
