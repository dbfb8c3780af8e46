//! Automations, versions and runs, as lines and as data.

use firn_automation::{Automation, Run, Store, Version, service};
use firn_core::Result;
use firn_core::text::{around, byte_size, inert_line, shorten};
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

use super::Id;
use crate::local::{Local, reply};

const SHOWN_LOG: u64 = 12_000;

fn lines_or(lines: Vec<String>, nothing: &str) -> String {
    if lines.is_empty() { nothing.to_owned() } else { lines.join("\n") }
}

pub fn line(store: &Store, automation: &Automation) -> Result<String> {
    let definition = &automation.definition;
    let parts = [
        automation.live_version.map_or(Some("imported".into()), |number| Some(format!("version {number}"))),
        Some(definition.schedule_in_words()),
        (!automation.enabled).then(|| "disabled".into()),
        automation.next_slot.map(|slot| format!("next {slot:.0}")),
        store.runs(&definition.id, 1)?.pop().map(|run| {
            let scope = if run.has_other_tests(definition) { " with other tests" } else { "" };
            format!("last run {}{scope}{}", run.status, around(", waits for ", run.waiting_for, ""))
        }),
        store
            .undelivered()?
            .iter()
            .any(|one| one.automation == definition.id && one.error.is_some())
            .then(|| "messages undelivered".into()),
    ];
    Ok(inert_line(&format!(
        "{} {}",
        definition.id,
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    )))
}

pub fn run_line(run: &Run) -> String {
    let mut line = format!(
        "{} {} {:.0} {}",
        run.short_id(),
        run.status,
        run.started_at.unwrap_or(run.queued_at),
        run.trigger_type
    );
    line.extend(run.version.map(|number| format!(" v{number}")));
    line.extend(
        run.started_at
            .zip(run.finished_at)
            .map(|(start, end)| format!(" {}", firn_run::evidence::time((end.0 - start.0).max(0) as u64))),
    );
    line.extend(run.waiting_for.as_ref().map(|what| format!(", waits for {what}")));
    line.extend(run.error.as_ref().map(|error| format!(" {}: {}", error.code, shorten(&error.message, 200))));
    inert_line(&line)
}

/// Adds a notice if an automation is scheduled but the service is not running.
fn with_warning(local: &Local, automations: &[Automation], said: Reply) -> Result<Reply> {
    let is_stalled = automations.iter().any(|one| one.next_slot.is_some())
        && service::status(&local.endpoint.home).is_none();
    Ok(Reply {
        notices: is_stalled
            .then(|| "the service is not running: run firn automation start".into())
            .into_iter()
            .collect(),
        ..said
    })
}

pub fn list(local: &Local, (): ()) -> Result<Reply> {
    let store = local.automations()?;
    let all = store.automations()?;
    let (lines, data) = (
        all.iter().map(|one| line(&store, one)).collect::<Result<_>>()?,
        all.iter().map(|one| store.shown(one)).collect::<Result<Value>>()?,
    );
    with_warning(local, &all, reply(lines_or(lines, "no automations"), json!({"automations": data}))?)
}

fn shown_version(version: &Version, runs: &[Run]) -> Value {
    let definition = &version.definition;
    json!({
        "version": version.version, "snapshot_dir": version.snapshot_dir, "publish": version.record(), "snapshot_automation": definition.shown(),
        "snapshot_config_error": version.verify().err().map(|error| error.message),
        "snapshot_latest_run": runs.iter().find(|run| run.version == Some(version.version)).map(Run::shown),
        "task_path": definition.task_path, "task_meta_path": definition.task_meta_path,
    })
}

pub fn versions(local: &Local, Id { id }: Id) -> Result<Reply> {
    let store = local.automations()?;
    let (live, all, runs) =
        (store.automation(&id)?.live_version, store.versions(&id)?, store.runs(&id, u32::MAX)?);
    let line = |one: &Version| {
        let marks = [(live == Some(one.version), " [live]"), (one.verify().is_err(), " [altered]")]
            .map(|(holds, mark)| if holds { mark } else { "" });
        format!("{} {:.0} {}{}", one.version, one.published_at, one.snapshot_dir.display(), marks.concat())
    };
    let data: Value = all.iter().map(|one| shown_version(one, &runs)).collect();
    reply(
        lines_or(all.iter().map(line).collect(), "no versions: it was imported"),
        json!({"automation_id": id, "versions": data}),
    )
}

#[derive(clap::Args)]
pub struct Inspect {
    /// The automation.
    id: String,
    /// Also show the config that this version was published with.
    #[arg(long, value_name = "N")]
    version: Option<u32>,
}

pub fn inspect(local: &Local, Inspect { id, version }: Inspect) -> Result<Reply> {
    let store = local.automations()?;
    let (automation, runs) = (store.automation(&id)?, store.runs(&id, u32::MAX)?);
    let chosen = version.map(|number| store.version(&id, number)).transpose()?;
    let selected = chosen.as_ref().map_or(Value::Null, |version| shown_version(version, &runs));
    let (all, live) = (store.versions(&id)?, automation.definition.shown());
    let mut text = format!(
        "{}\nlatest_run {}",
        line(&store, &automation)?,
        runs.first().map_or("none".into(), run_line)
    );
    let config = |title: &str, definition: &firn_automation::Definition| {
        format!(
            "\n{title}\n {}",
            definition.redacted().as_manifest().trim().replace("\n\n", "\n").replace('\n', "\n ")
        )
    };
    text += &config("live_config", &automation.definition);
    text.extend(chosen.as_ref().map(|version| config("snapshot_config", &version.definition)));
    text.extend(
        selected["snapshot_config_error"].as_str().map(|cause| format!("\nsnapshot_config_error {cause}")),
    );
    let data = json!({
        "snapshot_config": selected["snapshot_automation"], "snapshot_config_error": selected["snapshot_config_error"], "live_config": live,
        "versions": all.iter().map(|one| shown_version(one, &runs)).collect::<Value>(), "selected_version": selected, "latest_run": runs.first().map(Run::shown),
        "summary": {
            "automation_id": id, "persisted_version": live["version"], "available_versions": all.iter().map(|one| one.version).collect::<Value>(),
            "selected_version": selected["version"], "selected_snapshot_dir": selected["snapshot_dir"], "selected_task_path": selected["task_path"],
            "schedule_mode": live["schedule_kind"], "latest_run_status": runs.first().map(|run| run.status),
            "enabled": automation.enabled, "next_run_at": automation.next_slot,
        },
    });
    with_warning(local, &[automation], reply(text, data)?)
}

#[derive(clap::Args)]
pub struct Runs {
    /// The automation.
    id: String,
    /// How many; the default is 20.
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

pub fn runs(local: &Local, Runs { id, limit }: Runs) -> Result<Reply> {
    let (store, limit) = (local.automations()?, limit.unwrap_or(20));
    let runs = store.automation(&id).and(store.runs(&id, limit))?;
    reply(
        lines_or(runs.iter().map(run_line).collect(), "no runs"),
        json!({"runs": runs.iter().map(Run::shown).collect::<Value>()}),
    )
}

#[derive(clap::Args)]
pub struct Logs {
    /// A run, or an automation for its latest.
    id: String,
    /// Print all of it, not only the last 12 KB.
    #[arg(long)]
    all: bool,
}

pub fn logs(local: &Local, Logs { id, all }: Logs) -> Result<Reply> {
    let store = local.automations()?;
    let latest = store.runs(&id, u32::MAX)?.into_iter().find(|run| run.started_at.is_some());
    let run = latest.map_or_else(|| store.run(&id), Ok)?;
    let (log, skipped) = run.log_end(if all { u64::MAX } else { SHOWN_LOG });
    let cut = if skipped > 0 {
        format!("\n… {} before this: add --all", byte_size(skipped))
    } else {
        String::new()
    };
    let result = Some(run.result_path()).filter(|path| path.is_file());
    let result = around("\nresult ", result.as_ref().map(|path| path.display()), "");
    reply(
        format!("{}{result}{cut}\n{log}", run_line(&run)).trim_end(),
        json!({"run": run.shown(), "log_text": log, "dropped_bytes": skipped}),
    )
}
