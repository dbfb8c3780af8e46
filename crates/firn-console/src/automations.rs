//! The calls about automations.

use firn_automation::{Automation, Definition, Run, Status, Store, Time, Trigger, Undelivered, Version};
use firn_core::text::shorten;
use firn_core::{Result, redact};
use serde_json::{Value, json};

use crate::{Host, hints};

const LISTED_RUNS: u32 = 10;
const LISTED_CHANGES: u32 = 20;
const SHOWN_READING: usize = 4000;

pub(crate) fn store(host: &dyn Host) -> Result<Store> {
    Store::open(host.home())
}

/// `None` if nothing was ever published, so that looking makes no database.
pub(crate) fn existing_store(host: &dyn Host) -> Result<Option<Store>> {
    host.home().automation_database().exists().then(|| store(host)).transpose()
}

pub(crate) fn link(definition: &Definition) -> Value {
    json!({"id": definition.id, "label": definition.name, "kind": definition.kind()})
}

fn summary(run: &Run) -> Value {
    // A monitor's run reads like its project's.
    let has_passed = run.status == Status::Success && run.definition.checks.is_some();
    let status = if has_passed { "passed".into() } else { run.status.to_string() };
    json!({
        "run": run.run_id, "source": run.definition.name, "id": run.definition.id, "kind": run.definition.kind(), "status": status, "trigger": run.trigger_type,
        "version": run.version, "queuedAt": run.queued_at, "startedAt": run.started_at, "waitingFor": run.waiting_for,
        "durationMs": run.started_at.zip(run.finished_at).map(|(start, end)| (end.0 - start.0).max(0)),
        "message": run.error.as_ref().map(|error| shorten(&error.message, 200)), "tests": [],
    })
}

/// A run as a row of a list.
pub(crate) fn row(store: &Store, run: &Run, live: &Definition) -> Result<Value> {
    let mut row = summary(run);
    row["hasOtherTests"] = run.has_other_tests(live).into();
    row["hasChanged"] = (live.watch.is_some() && store.change_in(run)?.is_some()).into();
    Ok(row)
}

/// A run, with how a new one would differ from it.
pub(crate) fn details(host: &dyn Host, run: &Run) -> Result<Value> {
    let store = store(host)?;
    let (live, mut shown) = (store.automation(&run.definition.id)?, summary(run));
    let has_other_inputs = live.definition.input_overrides != run.definition.input_overrides;
    shown["of"] = link(&live.definition);
    shown["error"] = json!(run.error.clone().map(|error| hints::for_page(error).to_json()));
    shown["inputs"] = run.definition.inputs_as_text().into();
    shown["liveInputs"] = json!(has_other_inputs.then(|| live.definition.inputs_as_text()));
    shown["liveVersion"] = json!(live.live_version);
    shown["timeoutSeconds"] = json!(run.definition.timeout_seconds);
    shown["change"] = redact::data(&json!(store.change_in(run)?));
    shown["retriedBy"] = json!(run.retry_run_id);
    shown["isStopping"] = (run.is_stop_requested && !run.has_ended()).into();
    Ok(shown)
}

fn described(store: &Store, automation: &Automation, undelivered: &[Undelivered]) -> Result<Value> {
    let (definition, mut shown) = (&automation.definition, store.shown(automation)?);
    let reading = definition.watch.as_ref().map(|_| store.last_reading(definition)).transpose()?.flatten();
    let undelivered = undelivered.iter().filter(|one| one.automation == definition.id && one.error.is_some());
    let recent = store.runs(&definition.id, LISTED_RUNS)?;
    shown["kind"] = definition.kind().into();
    shown["revision"] = automation.revision().into();
    shown["inputs"] = definition.inputs_as_text().into();
    shown["tells"] = definition.notify.names().into();
    shown["undelivered"] = undelivered.map(|one| one.to_string()).collect();
    shown["reading"] =
        json!(reading.map(|reading| redact::log(&shorten(&reading.lines().join("\n"), SHOWN_READING))));
    shown["last_change"] =
        json!(store.changes(&definition.id, 1, 0)?.pop().map(|change| redact::data(&json!(change))));
    shown["runs"] = recent.iter().map(|run| row(store, run, definition)).collect::<Result<_>>()?;
    Ok(shown)
}

pub(crate) fn list(host: &dyn Host) -> Result<Value> {
    let Some(store) = existing_store(host)? else { return Ok(json!({"isServed": false, "automations": []})) };
    let undelivered = store.undelivered()?;
    let all = store
        .automations()?
        .iter()
        .map(|one| described(&store, one, &undelivered))
        .collect::<Result<Value>>()?;
    Ok(json!({"isServed": store.is_served(), "automations": all}))
}

/// `page` is that of a watch's changes.
pub(crate) fn one(host: &dyn Host, id: &str, page: u32) -> Result<Value> {
    let (store, page) = (store(host)?, page.max(1));
    let automation = store.automation(id)?;
    let version = |version: &Version| {
        let differences = automation.definition.differences(&version.definition);
        json!({"version": version.version, "publishedAt": version.published_at, "differences": differences})
    };
    let changes = store.changes(id, LISTED_CHANGES, (page - 1).saturating_mul(LISTED_CHANGES))?;
    let changes = changes.iter().map(
        |change| json!({"change": redact::data(&json!(change)), "hasRun": store.run(&change.run_id).is_ok()}),
    );
    Ok(json!({
        "isServed": store.is_served(), "automation": described(&store, &automation, &store.undelivered()?)?,
        "versions": store.versions(id)?.iter().map(version).collect::<Value>(),
        "changes": changes.collect::<Value>(), "page": page, "pages": store.count_changes(id)?.div_ceil(LISTED_CHANGES),
    }))
}

/// Makes the change, and starts the service if the automation is scheduled afterwards, as the command line does.
pub(crate) fn change(
    host: &dyn Host,
    id: &str,
    change: impl FnOnce(&Store, Time) -> Result<()>,
) -> Result<Value> {
    let store = store(host)?;
    change(&store, Time::now())?;
    store.automation(id)?.next_slot.map_or(Ok(()), |_| host.wake_automation_service()).map(Value::from)
}

/// Returns the new run's id.
fn queue(host: &dyn Host, id: &str, adjust: impl FnOnce(&mut Definition), trigger: Trigger) -> Result<Value> {
    let run = store(host)?.queue(id, adjust, trigger, Time::now())?;
    host.wake_automation_service().map(|()| run.run_id.into())
}

pub(crate) fn start(host: &dyn Host, id: &str) -> Result<Value> {
    queue(host, id, |_| (), Trigger::Manual)
}

pub(crate) fn retry(host: &dyn Host, run: &str, tests: Option<Vec<String>>) -> Result<Value> {
    let Definition { id, input_overrides, .. } = store(host)?.run(run)?.definition;
    let adjust = |live: &mut Definition| {
        live.input_overrides = input_overrides;
        live.checks.iter_mut().zip(tests).for_each(|(checks, tests)| checks.tests = tests);
    };
    queue(host, &id, adjust, Trigger::Retry)
}
