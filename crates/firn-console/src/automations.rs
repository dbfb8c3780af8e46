//! The calls about automations.

use firn_automation::{Run, Store, Time, Trigger};
use firn_core::{Error, Result, redact};
use serde_json::{Value, json};

use crate::{Host, text};

const LISTED_RUNS: u32 = 50;
const SHOWN_LOG: u64 = 200_000;

fn look(store: &Store, call: &str, id: &str) -> Result<Option<Value>> {
    Ok(Some(match call {
        "automations" => store.automations()?.iter().map(|one| store.shown(one)).collect::<Result<_>>()?,
        "automation" => json!({
            "automation": store.shown(&store.automation(id)?)?,
            "versions": store.versions(id)?.iter().map(|version| version.record()).collect::<Value>(),
            "runs": store.runs(id, LISTED_RUNS)?.iter().map(Run::shown).collect::<Value>(),
        }),
        "automation-run" => {
            let run = store.run(id)?;
            let ((log, dropped), result) = (run.log_end(SHOWN_LOG), run.result());
            json!({"run": run.shown(), "log": log, "dropped_bytes": dropped, "result": result.as_ref().map(redact::data)})
        }
        _ => return Ok(None),
    }))
}

pub(crate) fn answer(host: &dyn Host, call: &str, args: &Value) -> Result<Value> {
    let (store, id, now) = (Store::open(host.home())?, text(&args["id"]), Time::now());
    if let Some(seen) = look(&store, call, id)? {
        return Ok(seen);
    }
    let wrong = |cause: serde_json::Error| Error::invalid(cause.to_string(), "correct that field");
    let queued = match call {
        "automation-enable" => store.set_enabled(id, args["enabled"] == true, now).map(|()| None)?,
        "automation-edit" => store
            .edit(id, serde_json::from_value(args["edit"].clone()).map_err(wrong)?, now)
            .map(|()| None)?,
        "automation-rollback" => store
            .roll_back(id, Some(serde_json::from_value(args["version"].clone()).map_err(wrong)?), now)
            .map(|_| None)?,
        "automation-start" => Some(store.queue(id, Default::default(), Trigger::Manual, now)?),
        "automation-retry" => {
            let former = store.run(id)?.definition;
            Some(store.queue(&former.id, former.input_overrides, Trigger::Retry, now)?)
        }
        _ => return Err(Error::invalid("there is no such call", "open a new link")),
    };
    host.wake_automation_service()?;
    Ok(json!({"run_id": queued.map(|run| run.run_id)}))
}
