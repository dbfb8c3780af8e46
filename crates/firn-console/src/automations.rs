//! The calls about automations.

use firn_automation::{Run, Store, Time, Trigger, service};
use firn_core::home::Home;
use firn_core::{Error, Result};
use serde_json::{Value, json};

const LISTED_RUNS: u32 = 50;
const SHOWN_LOG: u64 = 200_000;

pub(crate) fn answer(home: &Home, call: &str, args: &Value) -> Result<Value> {
    let (store, id, now) = (Store::open(home)?, args["id"].as_str().unwrap_or_default(), Time::now());
    let wrong = |cause: serde_json::Error| Error::invalid(cause.to_string(), "correct that field");
    let changed = match call {
        "automations" => return store.automations()?.iter().map(|one| store.shown(one)).collect(),
        "automation" => {
            return Ok(json!({
                "automation": store.shown(&store.automation(id)?)?,
                "versions": store.versions(id)?.iter().map(|version| version.record()).collect::<Value>(),
                "runs": store.runs(id, LISTED_RUNS)?.iter().map(Run::shown).collect::<Value>(),
            }));
        }
        "automation-run" => {
            let run = store.run(id)?;
            let ((log, dropped), result) = (run.log_end(SHOWN_LOG), run.result());
            return Ok(json!({"run": run.shown(), "log": log, "dropped_bytes": dropped, "result": result}));
        }
        "automation-enable" => json!(store.set_enabled(id, args["enabled"] == true, now)?),
        "automation-edit" => {
            json!(store.edit(id, serde_json::from_value(args["edit"].clone()).map_err(wrong)?, now)?)
        }
        "automation-rollback" => json!(store.roll_back(
            id,
            Some(serde_json::from_value(args["version"].clone()).map_err(wrong)?),
            now
        )?),
        "automation-start" => store.queue(id, Default::default(), Trigger::Manual, now)?.shown(),
        "automation-retry" => {
            let former = store.run(id)?.definition;
            store.queue(&former.id, former.input_overrides, Trigger::Retry, now)?.shown()
        }
        _ => return Err(Error::invalid("there is no such call", "reload the page")),
    };
    // That makes the service look at the database now.
    service::status(home);
    Ok(changed)
}
