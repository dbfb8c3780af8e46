//! Publishing, importing, exporting, enabling, rolling back and removing automations.

use std::path::Path;

use firn_automation::task::TASK_FILE;
use firn_automation::{Checks, Definition, Footprint, Launch, MANIFEST_FILE, Manifest, Notify, Time};
use firn_core::caller::BrowserSource;
use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_protocol::wire::Reply;
use firn_run::{Choices, Plan, Project, Selection};
use serde_json::{Value, json};

use super::Id;
use super::running::project_of;
use super::showing::line;
use crate::local::run::{Asking, ThisMachine, usual_choices};
use crate::local::task::Everyday;
use crate::local::{Local, reply};

/// Variables saved with an automation, because they decide which programs its runs start, and how.
const LAUNCH_VARIABLES: &[&str] = &[
    "PATH",
    "PYTHONPATH",
    "FIRN_PYTHON",
    "FIRN_BROWSER",
    firn_engine::launch::command_line::NO_SANDBOX,
    firn_compat_names::browser_cli::LOCALE_VARIABLE,
    firn_compat_names::browser_cli::SEARCH_VARIABLE,
];

#[derive(clap::Args)]
pub struct Publish {
    /// The task's or the project's folder.
    #[arg(value_name = "DIR")]
    folder: String,
    #[command(flatten)]
    settings: Settings,
    /// For a monitor: run only these tests.
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
}

/// When an automation runs, whom it tells, and what it is called.
#[derive(clap::Args)]
pub struct Settings {
    /// Run it this often, such as 15m.
    #[arg(long, value_name = "DURATION")]
    every: Option<String>,
    /// Or at these times, such as "0 9 * * 1-5".
    #[arg(long, value_name = "PATTERN", conflicts_with = "every")]
    cron: Option<String>,
    /// The schedule's, such as Europe/Berlin.
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// Post each message to this URL, as JSON.
    #[arg(long, value_name = "URL")]
    webhook: Vec<String>,
    /// Post it as Slack's and Mattermost's incoming webhooks take it.
    #[arg(long, value_name = "URL")]
    slack: Vec<String>,
    /// Post it to this ntfy topic.
    #[arg(long, value_name = "URL")]
    ntfy: Vec<String>,
    /// Show it as a desktop notification.
    #[arg(long)]
    desktop: bool,
    /// Run this shell command for it, with FIRN_MESSAGE set.
    #[arg(long, value_name = "COMMAND")]
    hook: Vec<String>,
    #[command(flatten)]
    pub(super) browser: Everyday,
    /// Publish it under this id.
    #[arg(long)]
    pub(super) id: Option<String>,
}

#[derive(clap::Args)]
pub struct Import {
    /// An automation.toml.
    file: String,
    /// Let its schedule run it.
    #[arg(long)]
    enable: bool,
    #[command(flatten)]
    browser: Everyday,
}

#[derive(clap::Args)]
pub struct Export {
    /// The automation.
    id: String,
    /// The file.
    #[arg(long, value_name = "FILE")]
    output: String,
    /// Replace it if it exists.
    #[arg(long)]
    overwrite: bool,
}

#[derive(clap::Args)]
pub struct Rollback {
    /// The automation.
    id: String,
    /// The default is the one before the live one.
    #[arg(long, value_name = "N")]
    version: Option<u32>,
    /// Keep the live schedule, instead of the one that the version was published with.
    #[arg(long)]
    keep_schedule: bool,
}

fn launch(local: &Local, definition: &Definition) -> Launch {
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
    flags.extend(
        globals.trusted.iter().map(|file| format!("--trust-certificate={}", local.path(file).display())),
    );
    let clients =
        globals.client_certificates.iter().filter_map(|given| crate::arguments::origin_and_file(given).ok());
    flags.extend(
        clients.map(|(origin, file)| format!("--client-certificate={origin}={}", local.path(file).display())),
    );
    flags.extend(globals.browser_arguments.iter().map(|argument| format!("--browser-arg={argument}")));
    let switches = [
        ("--deny-private", globals.hosts.deny_private),
        ("--read-only", caller.read_only),
        ("--headful", caller.headful),
        (Everyday::FLAG, caller.source == BrowserSource::Everyday),
    ];
    flags.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()));
    let names = LAUNCH_VARIABLES
        .iter()
        .chain(firn_os::desktop::VARIABLES.iter().filter(|_| caller.headful || definition.notify.desktop));
    Launch {
        flags,
        env: names.filter_map(|name| Some(((*name).to_owned(), crate::variable(name)?))).collect(),
    }
}

fn validate(local: &Local, definition: &Definition) -> Result<()> {
    crate::local::task::validate_definition(local, definition)?;
    definition.watch.iter().try_for_each(|watch| super::watch_reading::check(local, watch))?;
    definition.checks.iter().try_for_each(|checks| {
        if local.caller.source == BrowserSource::Everyday {
            return Err(Error::invalid(
                "a monitor's checks cannot run in the everyday Chrome",
                "leave the flag out",
            ));
        }
        footprint(local, checks).map(drop)
    })
}

/// Fails if the monitor's config has a fault.
fn footprint(local: &Local, checks: &Checks) -> Result<Footprint> {
    let machine = ThisMachine { local, interrupted: Default::default(), asking: Asking::Nobody };
    let choices = Choices { selection: Selection::of(checks.tests.clone()), ..usual_choices(local) };
    let plan = Plan::examine(&project_of(checks)?, &choices, &machine)?;
    Ok(Footprint {
        ports: plan.fixed_ports(),
        profile: plan.used_profile().map(str::to_owned),
        takes_whole_profile: plan.takes_whole_profile(),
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

/// Flags go before what a manifest says.
pub(super) fn apply_settings(local: &Local, flags: Settings, definition: &mut Definition) -> Result<()> {
    let every = flags.every.map(|text| text.parse::<Span>()).transpose()?;
    let times = every.map(|span| json!({"mode": "interval", "interval_seconds": span.0.as_secs_f64()}));
    if let Some(Value::Object(times)) =
        times.or(flags.cron.map(|pattern| json!({"mode": "cron", "cron": pattern})))
    {
        definition.schedule_payload.retain(|key, _| key == "timezone");
        definition.schedule_payload.extend(times);
    }
    definition.schedule_payload.extend(flags.timezone.map(|zone| ("timezone".to_owned(), zone.into())));
    if let Some(id) = flags.id {
        Definition::require_id(&id)
            .map_err(|error| Error { message: format!("--id {}", error.message), ..error })?;
        definition.id = id;
    }
    let notify = Notify {
        webhook: flags.webhook,
        slack: flags.slack,
        ntfy: flags.ntfy,
        hook: flags.hook,
        desktop: flags.desktop,
    };
    notify.check()?;
    if !notify.is_empty() {
        definition.notify = notify;
    }
    if let Some(program) = firn_os::desktop::missing_notifier().filter(|_| definition.notify.desktop) {
        return Err(Error::new(
            Code::Unsupported,
            format!("a desktop notification needs {program}, which is not on PATH"),
            "install it, or use --webhook, --slack, --ntfy or --hook",
        ));
    }
    definition.launch = launch(local, definition);
    Ok(())
}

/// Warns of the settings that the former config had and the new one lacks: they do not carry over.
fn dropped_settings(former: &Definition, new: &Definition) -> Vec<String> {
    let dropped = former.differences(new).into_iter().filter(|one| one.after.is_empty());
    dropped.map(|one| format!("this version lacks the last one's {}: {}", one.setting, one.before)).collect()
}

/// Replies with the automation's current state. Starts the service if a run is scheduled.
pub(super) fn outcome(local: &Local, id: &str) -> Result<Reply> {
    let store = local.automations()?;
    let automation = store.automation(id)?;
    if automation.next_slot.is_some() {
        local.ensure_service()?;
    }
    reply(line(&store, &automation)?, store.shown(&automation)?)
}

/// A monitor is named after its project, and so would replace that of another checkout.
fn require_no_namesake(local: &Local, new: &Definition) -> Result<()> {
    let former = local.automations()?.automation(&new.id).ok().and_then(|former| former.definition.checks);
    match former.zip(new.checks.as_ref()) {
        Some((former, own))
            if former.config.is_file() && !firn_os::files::is_same_file(&former.config, &own.config) =>
        {
            Err(Error::new(
                Code::FileExists,
                format!("{} monitors {} already", quote_short(&new.id), former.config.display()),
                format!(
                    "add --id with a new name for a second monitor, or --id {} to replace that one",
                    new.id
                ),
            ))
        }
        _ => Ok(()),
    }
}

pub fn publish(local: &Local, args: Publish) -> Result<Reply> {
    let local = &args.settings.browser.applied_to(local);
    let folder = firn_os::files::resolved(&local.path(&args.folder), 0);
    let Manifest { mut definition, mut notes } = manifest_in(&folder)?;
    if args.settings.id.is_none() && definition.manifest_path.is_none() {
        require_no_namesake(local, &definition)?;
    }
    apply_settings(local, args.settings, &mut definition)?;
    match (args.test, &mut definition.checks) {
        (tests, _) if tests.is_empty() => {}
        (tests, Some(checks)) => checks.tests = tests,
        _ => return Err(Error::invalid("--test is for a monitor, and this is none", "leave it out")),
    }
    if let Some(checks) = &mut definition.checks {
        checks.included = project_of(checks)?.included()?;
        checks.footprint = footprint(local, checks).ok();
    }
    if let Ok(former) = local.automations()?.automation(&definition.id) {
        notes.extend(dropped_settings(&former.definition, &definition));
    }
    let version = local.automations()?.publish(&folder, &definition, &|copy| validate(local, copy))?;
    let Reply { text, data: live, .. } =
        local.ensure_service().and_then(|_| outcome(local, &definition.id))?;
    let published = json!({
        "automation_id": definition.id, "automation_name": definition.name, "version": version.version, "manifest_source": version.manifest_source,
        "source_task_dir": version.source_dir, "snapshot_dir": version.snapshot_dir, "manifest_path": version.definition.manifest_path,
    });
    let text = format!("published {text}\nmanifest_source {}", version.manifest_source);
    Ok(Reply {
        notices: notes.into_iter().map(Into::into).collect(),
        ..reply(text, json!({"published": published, "service": live}))?
    })
}

pub fn import(local: &Local, Import { file, enable, browser }: Import) -> Result<Reply> {
    let local = &browser.applied_to(local);
    let Manifest { mut definition, notes } = Manifest::read(&local.path(&file))?;
    validate(local, &definition)?;
    definition.checks.iter_mut().for_each(|checks| checks.footprint = footprint(local, checks).ok());
    let definition = Definition { launch: launch(local, &definition), ..definition };
    local.automations()?.import(&definition, enable, Time::now())?;
    Ok(Reply { notices: notes.into_iter().map(Into::into).collect(), ..outcome(local, &definition.id)? })
}

pub fn export(local: &Local, Export { id, output, overwrite }: Export) -> Result<Reply> {
    let (manifest, path) =
        (local.automations()?.automation(&id)?.definition.as_manifest(), local.path(&output));
    firn_os::files::write(&path, manifest.as_bytes(), overwrite)?;
    reply(format!("wrote {}", path.display()), json!({"automation_id": id, "output": path}))
}

pub fn set_enabled(local: &Local, Id { id }: Id, enabled: bool) -> Result<Reply> {
    local.automations()?.set_enabled(&id, enabled, Time::now())?;
    outcome(local, &id)
}

pub fn roll_back(local: &Local, Rollback { id, version, keep_schedule }: Rollback) -> Result<Reply> {
    let store = local.automations()?;
    let former = store.automation(&id)?.definition;
    store.roll_back(
        &id,
        firn_automation::Rollback { version, keeps_schedule: keep_schedule, revision: None },
        Time::now(),
    )?;
    let notes = dropped_settings(&former, &store.automation(&id)?.definition);
    Ok(Reply { notices: notes.into_iter().map(Into::into).collect(), ..outcome(local, &id)? })
}

pub fn remove(local: &Local, Id { id }: Id) -> Result<Reply> {
    local.automations()?.remove(&id)?;
    reply(
        format!("removed {} with its versions and runs", quote_short(&id)),
        json!({"automation_id": id, "removed": true}),
    )
}
