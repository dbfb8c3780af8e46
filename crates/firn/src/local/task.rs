//! `firn task`: writing, checking and running Python tasks.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use firn_automation::task::{META_FILE, Meta, Setting, Task};
use firn_automation::{Definition, MANIFEST_FILE, Manifest, embedded, has_rounded_number};
use firn_core::caller::{BrowserSource, Caller};
use firn_core::secrets::SecretGuard;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_os::embedded::Files;
use firn_os::files;
use firn_protocol::commands::Screenshot;
use firn_protocol::operations::Hold;
use firn_protocol::wire::{Dispatch, Reply};
use serde_json::{Map, Value, json};

use super::{Local, reply};

#[derive(clap::Args)]
pub struct Template {
    /// Write its three files here.
    #[arg(long, value_name = "DIR")]
    output: Option<String>,
    /// Print them too.
    #[arg(long)]
    print: bool,
}

#[derive(clap::Args)]
pub struct Examples {
    /// The example.
    name: Option<String>,
    /// Write it here.
    #[arg(long, value_name = "DIR", requires = "name")]
    output: Option<String>,
}

#[derive(clap::Args)]
pub struct Folder {
    /// The folder with task.py and task.meta.json.
    #[arg(value_name = "DIR")]
    folder: String,
}

#[derive(clap::Args)]
pub struct Inputs {
    /// An input, as text.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Inputs as an object; --set overrides its members.
    #[arg(long, value_name = "JSON")]
    inputs_json: Option<String>,
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    task: Folder,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    browser: Everyday,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Everyday {
    /// Run it in your paired everyday Chrome, with your logins. It fails while that is not connected.
    #[arg(long, conflicts_with_all = ["profile", "runtime", "browser-url", "ws-endpoint", "auto-connect", "read-only", "proxy", "allow-host", "deny-host", "deny-private"])]
    everyday_chrome: bool,
}

impl Everyday {
    pub const FLAG: &str = "--everyday-chrome";

    pub fn applied_to(self, local: &Local) -> Local {
        let source = if self.everyday_chrome { BrowserSource::Everyday } else { local.caller.source.clone() };
        Local { caller: Caller { source, ..local.caller.clone() }, ..local.clone() }
    }
}

impl Inputs {
    pub fn read(self) -> Result<Map<String, Value>> {
        let parse = |text: String| {
            serde_json::from_str(&text).map_err(|cause| {
                let cause =
                    if cause.is_data() { "it is another kind of value".into() } else { cause.to_string() };
                Error::invalid(
                    format!("--inputs-json is not a JSON object: {cause}"),
                    r#"write it like {"url": "…"}"#,
                )
            })
        };
        let mut inputs: Map<_, _> = self.inputs_json.map(parse).transpose()?.unwrap_or_default();
        if has_rounded_number(&json!(inputs)) {
            return Err(Error::invalid(
                "--inputs-json has a number that 64 bits cannot hold exactly",
                "give it as text",
            ));
        }
        for pair in self.set {
            let (key, value) = super::run::name_and_value("--set", &pair)?;
            inputs.insert(key, value.into());
        }
        Ok(inputs)
    }
}

pub fn template(local: &Local, Template { output, print }: Template) -> Result<Reply> {
    copy_out(local, &embedded::template(), output, print)
}

fn copy_out(local: &Local, all: &Files, output: Option<String>, prints: bool) -> Result<Reply> {
    let (writes, folder) = (output.is_some(), local.path(&output.unwrap_or_default()));
    let mut parts = Vec::new();
    if writes {
        all.iter().try_for_each(|(name, _)| {
            files::check_writable(&folder.join(name), false)
                .map_err(|error| error.with_hint("choose another folder"))
        })?;
        all.iter().try_for_each(|(name, content)| files::write(&folder.join(name), content, false))?;
        parts.push(format!("wrote {}", folder.display()));
    }
    let texts: BTreeMap<_, _> =
        all.iter().map(|(name, content)| (name, String::from_utf8_lossy(content))).collect();
    parts.extend(
        texts
            .iter()
            .filter(|_| prints || !writes)
            .map(|(name, text)| format!("# {name}\n{}", text.trim_end())),
    );
    reply(parts.join("\n\n"), json!({"path": writes.then_some(folder), "files": texts}))
}

pub fn examples(local: &Local, Examples { name, output }: Examples) -> Result<Reply> {
    let Some(name) = name else {
        let lines: Vec<_> =
            embedded::examples().iter().map(|(name, goal)| format!("{name}: {goal}")).collect();
        let data: Value =
            embedded::examples().iter().map(|(name, goal)| json!({"name": name, "summary": goal})).collect();
        return reply(lines.join("\n"), json!({"examples": data}));
    };
    match embedded::example(&name) {
        all if all.is_empty() => Err(Error::invalid(
            format!("there is no example {}", quote_short(&name)),
            "see firn task examples",
        )),
        all => copy_out(local, &all, output, false),
    }
}

fn setting<'a>(
    local: &'a Local,
    caller: &Caller,
    folder: &'a Path,
    interrupted: &'a AtomicBool,
) -> Setting<'a> {
    Setting {
        home: &local.endpoint.home,
        folder,
        caller: json!(caller).to_string(),
        variables: BTreeMap::new(),
        log: None,
        timeout: local.globals.timeout.map(|span| span.0),
        interrupted,
    }
}

/// Checks the task's metadata, and that Python can import the task, if the definition has one.
pub fn validate_definition(local: &Local, definition: &Definition) -> Result<()> {
    definition.task_meta_path.iter().try_for_each(|path| Meta::read(path).map(drop))?;
    let never = AtomicBool::new(false);
    definition
        .task(definition.folder())
        .map_or(Ok(()), |task| task.validate(setting(local, &local.caller, definition.folder(), &never)))
}

pub fn validate(local: &Local, Folder { folder }: Folder) -> Result<Reply> {
    let folder = local.path(&folder);
    let manifest = Some(folder.join(MANIFEST_FILE))
        .filter(|path| path.exists())
        .map(|path| Manifest::read(&path))
        .transpose()?;
    let Manifest { definition, notes } = manifest.map_or_else(|| Manifest::of_task(&folder), Ok)?;
    let meta_path = definition.task_meta_path.clone().unwrap_or(folder.join(META_FILE));
    let id = Meta::read(&meta_path)?.id;
    validate_definition(local, &definition)?;
    let data =
        json!({"valid": true, "task": {"path": definition.task_path, "meta_path": meta_path, "id": id}});
    Ok(Reply {
        notices: notes.into_iter().map(Into::into).collect(),
        ..reply(format!("{} is valid", quote_short(&id)), data)?
    })
}

/// A caller with a new agent, and the daemon connection that closes the agent's tabs when dropped.
pub fn own_tabs(local: &Local, title: &str, fresh_context: bool) -> Result<(Caller, Box<dyn Dispatch>)> {
    let agent = format!("{title}-{:04x}", RandomState::new().hash_one(std::process::id()) as u16);
    let caller = Caller { agent, fresh_context, ..local.attached_caller()? };
    let mut line = local.endpoint.line(caller.clone(), Default::default())?;
    line.ask(Hold).map(|_| (caller, line))
}

/// Runs a task. Without `--agent` it gets a new agent, whose name starts with `title`.
/// If it fails, that agent's current tab is saved as `picture`.
pub fn carry_out(
    local: &Local,
    task: &Task,
    (folder, title): (&Path, &str),
    picture: Option<PathBuf>,
) -> Result<Value> {
    let interrupted = firn_os::system::catch_interrupts().map_err(Error::internal)?;
    let mut held = (local.globals.agent.is_none() && task.task_path.is_file())
        .then(|| own_tabs(local, title, false))
        .transpose()?;
    let caller = held.as_ref().map_or_else(|| local.attached_caller(), |(caller, _)| Ok(caller.clone()))?;
    let _known = SecretGuard::hold(&firn_daemon::vault::Vault::values_at_hand(&local.endpoint.home)?);
    let outcome = task.run(&setting(local, &caller, folder, &interrupted));
    let has_failed = outcome.as_ref().is_err_and(|error| error.code != Code::Cancelled);
    if let (true, Some((_, line))) = (has_failed && picture.is_some(), &mut held) {
        _ = line.ask(Screenshot { path: picture, ..Default::default() });
    }
    outcome
}

/// Runs a task that was just kept. A task that logs in starts in a fresh browser context.
pub fn replay(local: &Local, task: &Task, variables: BTreeMap<String, String>, logs_in: bool) -> Result<()> {
    let ((caller, _line), never) = (own_tabs(local, "task", logs_in)?, AtomicBool::new(false));
    task.run(&Setting { variables, ..setting(local, &caller, &local.caller.folder, &never) }).map(drop)
}

pub fn run(local: &Local, Run { task, inputs, browser }: Run) -> Result<Reply> {
    let local = &browser.applied_to(local);
    let task = Task { inputs: inputs.read()?, ..Task::in_folder(&local.path(&task.folder)) };
    let result = carry_out(local, &task, (&local.caller.folder, "task"), None)?;
    reply(result.to_string(), result)
}
