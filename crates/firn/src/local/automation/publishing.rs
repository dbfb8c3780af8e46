//! Changing what is live.

use std::path::Path;

use firn_automation::task::TASK_FILE;
use firn_automation::{Definition, Launch, MANIFEST_FILE, Manifest, Time};
use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::wire::Reply;
use firn_core::{Error, Result};
use firn_run::{Choices, Plan, Project};
use serde_json::{Value, json};

use super::running::project_of;
use super::showing::line;
use crate::arguments::values;
use crate::local::run::{Asking, ThisMachine, usual_choices};
use crate::local::{Local, reply};

/// They choose the programs that a run starts, and where a window goes.
const LAUNCH_VARIABLES: &[&str] = &[
    "PATH",
    "PYTHONPATH",
    "FIRN_PYTHON",
    "FIRN_BROWSER",
    "BROWSER_CLI_LOCALE",
    "BROWSER_CLI_SEARCH_URL_TEMPLATE",
];
const DISPLAY_VARIABLES: &[&str] = &["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"];

fn launch(local: &Local) -> Launch {
    let (globals, caller) = (&local.globals, &local.caller);
    let chosen = [
        ("profile", crate::chosen_profile(globals)),
        ("runtime", globals.runtime.map(|runtime| runtime.to_string())),
        ("proxy", caller.proxy.clone()),
    ];
    let mut flags: Vec<_> =
        chosen.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))).collect();
    for (flag, rules) in
        [("allow-host", &globals.hosts.allow_hosts), ("deny-host", &globals.hosts.deny_hosts)]
    {
        flags.extend(rules.iter().map(|rule| format!("--{flag}={rule}")));
    }
    let switches = [
        ("--deny-private", globals.hosts.deny_private),
        ("--read-only", caller.read_only),
        ("--headful", caller.headful),
    ];
    flags.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()));
    let names = LAUNCH_VARIABLES.iter().chain(DISPLAY_VARIABLES.iter().filter(|_| caller.headful));
    Launch {
        flags,
        env: names.filter_map(|name| Some(((*name).to_owned(), crate::variable(name)?))).collect(),
    }
}

fn validate(local: &Local, definition: &Definition) -> Result<()> {
    crate::local::task::validate_definition(local, definition)?;
    definition.checks.iter().try_for_each(|checks| {
        let machine = ThisMachine { local, interrupted: Default::default(), asking: Asking::Nobody };
        Plan::examine(
            &project_of(checks)?,
            &Choices { tests: checks.tests.clone(), ..usual_choices(local) },
            &machine,
        )
        .map(drop)
    })
}

fn manifest_in(folder: &Path) -> Result<Manifest> {
    let project = Project::find(folder, None, None);
    match (folder.join(MANIFEST_FILE).exists(), folder.join(TASK_FILE).exists()) {
        (true, _) => Manifest::read(&folder.join(MANIFEST_FILE)),
        (_, false) if project.config.exists() => Manifest::of_checks(&project.config, &project.name()?),
        _ => Manifest::of_task(folder),
    }
}

fn apply_flags(local: &Local, definition: &mut Definition) -> Result<()> {
    let every = local.value("every").map(|text| text.parse::<Span>()).transpose()?;
    let times = every.map(|span| json!({"mode": "interval", "interval_seconds": span.0.as_secs_f64()}));
    if let Some(Value::Object(times)) =
        times.or(local.value("cron").map(|pattern| json!({"mode": "cron", "cron": pattern})))
    {
        definition.schedule_payload.retain(|key, _| key == "timezone");
        definition.schedule_payload.extend(times);
    }
    definition
        .schedule_payload
        .extend(local.value("timezone").map(|zone| ("timezone".to_owned(), zone.into())));
    if let Some(id) = local.value("id") {
        Definition::require_id(&id)
            .map_err(|error| Error { message: format!("--id {}", error.message), ..error })?;
        definition.id = id;
    }
    match (values(&local.matches, "test"), &mut definition.checks) {
        (tests, _) if tests.is_empty() => {}
        (tests, Some(checks)) => checks.tests = tests,
        _ => return Err(Error::invalid("--test is for a monitor, and this is a task", "leave it out")),
    }
    Ok(())
}

/// What flags gave an earlier version does not carry over, which is easily overlooked.
fn lapses(former: &Definition, new: &Definition) -> Vec<String> {
    let parts = |one: &Definition| {
        let tests = one.checks.as_ref().map(|checks| checks.tests.join(", ")).unwrap_or_default();
        let flags = one
            .launch
            .flags
            .iter()
            .map(|flag| flag.split('=').next().unwrap_or_default())
            .collect::<Vec<_>>()
            .join(" ");
        [
            ("schedule", one.schedule_in_words().replace("manual", "")),
            ("choice of tests", tests),
            ("flags", flags),
        ]
    };
    let lapsed = parts(former)
        .into_iter()
        .zip(parts(new))
        .filter(|((_, before), (_, now))| !before.is_empty() && now.is_empty());
    lapsed.map(|((what, before), _)| format!("this version lacks the last one's {what}: {before}")).collect()
}

/// The automation as it now is. The service is started if its schedule needs that.
fn outcome(local: &Local, id: &str) -> Result<Reply> {
    let store = local.automations()?;
    let automation = store.automation(id)?;
    if automation.next_slot.is_some() {
        local.ensure_service()?;
    }
    reply(line(&store, &automation)?, store.shown(&automation)?)
}

pub fn publish(local: &Local) -> Result<Reply> {
    let folder = firn_os::files::resolved(&local.path("folder"), 0);
    let Manifest { mut definition, mut notes } = manifest_in(&folder)?;
    apply_flags(local, &mut definition)?;
    definition.launch = launch(local);
    if let Ok(former) = local.automations()?.automation(&definition.id) {
        notes.extend(lapses(&former.definition, &definition));
    }
    let version = local.automations()?.publish(&folder, &definition, &|copy| validate(local, copy))?;
    let Reply { text, data: live, .. } =
        local.ensure_service().and_then(|_| outcome(local, &definition.id))?;
    let published = json!({
        "automation_id": definition.id, "automation_name": definition.name, "version": version.version, "manifest_source": version.manifest_source,
        "source_task_dir": version.source_dir, "snapshot_dir": version.snapshot_dir, "manifest_path": version.definition.manifest_path,
    });
    let text = format!("published {text}\nmanifest_source {}", version.manifest_source);
    Ok(Reply { notices: notes, ..reply(text, json!({"published": published, "service": live}))? })
}

pub fn import(local: &Local) -> Result<Reply> {
    let Manifest { definition, notes } = Manifest::read(&local.path("file"))?;
    validate(local, &definition)?;
    let definition = Definition { launch: launch(local), ..definition };
    local.automations()?.import(&definition, local.flag("enable"), Time::now())?;
    Ok(Reply { notices: notes, ..outcome(local, &definition.id)? })
}

pub fn export(local: &Local) -> Result<Reply> {
    let (manifest, path) =
        (local.automations()?.automation(&local.id())?.definition.as_manifest(), local.path("output"));
    firn_os::files::write(&path, manifest.as_bytes(), local.flag("overwrite"))?;
    reply(format!("wrote {}", path.display()), json!({"automation_id": local.id(), "output": path}))
}

pub fn set_enabled(local: &Local, enabled: bool) -> Result<Reply> {
    local.automations()?.set_enabled(&local.id(), enabled, Time::now())?;
    outcome(local, &local.id())
}

pub fn roll_back(local: &Local) -> Result<Reply> {
    local.automations()?.roll_back(&local.id(), local.version()?, Time::now())?;
    outcome(local, &local.id())
}

pub fn remove(local: &Local) -> Result<Reply> {
    local.automations()?.remove(&local.id())?;
    reply(
        format!("removed {} with its versions and runs", quote_short(&local.id())),
        json!({"automation_id": local.id(), "removed": true}),
    )
}
