//! `firn keep`: from the agent's history to a check, a task or a Playwright test.

use std::path::PathBuf;
use std::sync::Arc;

use firn_automation::task::Task;
use firn_core::detail::OUTPUT;
use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::{files, path_policy};
use firn_protocol::history::Flow;
use firn_protocol::operations::{MarkHistory, ReadHistory};
use firn_protocol::wire::{Ask, Reply};
use firn_run::init::EXTENSION_PROFILE;
use firn_run::keep::{Kept, Scenario};
use firn_run::{Choices, Plan, Project, Selection};
use serde_json::json;

use super::run::{Asking, ProjectArgs, ThisMachine, conclusion, usual_choices};
use super::{Local, reply};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Form {
    Check,
    Task,
    Playwright,
}

#[derive(clap::Args)]
pub struct Keep {
    /// The name of the test.
    #[arg(required_unless_present = "start")]
    name: Option<String>,
    /// Keep nothing, and let the next keep begin here.
    #[arg(long, conflicts_with_all = ["name", "form", "verify"])]
    start: bool,
    /// The default is check, which goes into the config.
    #[arg(long = "as")]
    form: Option<Form>,
    /// For a task or a Playwright test; the default is tasks/NAME or tests/NAME.spec.js in the project.
    #[arg(long, value_name = "PATH")]
    output: Option<String>,
    /// Replay it at once, which repeats its effects.
    #[arg(long)]
    verify: bool,
    /// Replace what has that name.
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

/// Asks the daemon. If none runs there is no history, so the answer is the default.
fn ask<A: Ask<Answer: Default>>(local: &Local, question: A) -> Result<A::Answer> {
    Ok(local.endpoint.ask_if_running(&local.interactive_caller()?, question)?.unwrap_or_default())
}

fn machine(local: &Local) -> ThisMachine<'_> {
    ThisMachine {
        local,
        interrupted: Arc::default(),
        asking: Asking::person_if(local.caller.confinement.is_none()),
    }
}

fn keep_check(
    local: &Local,
    project: &Project,
    scenario: &Scenario,
    name: &str,
    overwrite: bool,
) -> Result<Kept> {
    path_policy::output(&local.caller, &project.config)?;
    if project.root == local.endpoint.home.artifacts() {
        let hint = "give the project's folder, after starting the server there or with --workspace";
        return Err(Error::new(Code::PathRefused, "the working folder is no project's", hint));
    }
    std::fs::read_dir(&project.root).map_err(|cause| Error::file("read", &project.root, &cause))?;
    let lock = local.endpoint.home.root().join("keep.lock");
    let _alone = files::Lock::wait_for(&lock).map_err(|cause| Error::file("lock", &lock, &cause))?;
    let edited = scenario.added_to(project, name, overwrite)?;
    Plan::examine(&edited.project, &Choices::default(), &machine(local))
        .map_err(|error| error.within("nothing was kept, since the config would not be valid"))?;
    files::rewrite(&project.config, edited.project.content.as_deref().unwrap_or_default()).map(|()| edited)
}

fn export(local: &Local, project: &Project, scenario: &Scenario, name: &str, args: &Keep) -> Result<PathBuf> {
    firn_automation::Definition::require_id(name)
        .map_err(|error| Error { message: format!("the name {}", error.message), ..error })?;
    let usual = project.root.join(if args.form == Some(Form::Task) {
        format!("tasks/{name}")
    } else {
        format!("tests/{name}.spec.js")
    });
    let path = path_policy::output(&local.caller, &args.output.as_ref().map_or(usual, PathBuf::from))?;
    let written = match args.form {
        Some(Form::Task) => scenario.as_task(name).map(|(file, content)| (path.join(file), content)).to_vec(),
        _ => vec![(path.clone(), scenario.as_playwright(name)?)],
    };
    written.iter().try_for_each(|(path, _)| {
        files::check_writable(&path_policy::output(&local.caller, path)?, args.overwrite)
    })?;
    written.iter().try_for_each(|(path, content)| files::write(path, content.as_bytes(), args.overwrite))?;
    Ok(path)
}

/// Runs the check that was just kept. The project's services are not started, since the flow has just used them.
fn replay_check(
    local: &Local,
    project: &Project,
    name: &str,
    (flow, base_url): (Flow, Option<String>),
) -> Result<String> {
    let (own, machine) = (&local.caller.profile, machine(local));
    // The agent's own profile is taken while it has an extension loaded.
    let profile = match flow.extensions.is_empty() {
        true => own.clone(),
        false if own == EXTENSION_PROFILE => format!("{own}-replay"),
        false => EXTENSION_PROFILE.into(),
    };
    let choices = Choices {
        selection: Selection::of(vec![name.into()]),
        without_services: true,
        without_hooks: true,
        variables: flow.values,
        base_url,
        profile: Some(profile.clone()).filter(|profile| profile != own || local.globals.profile.is_some()),
        default_profile: Some(profile),
        ..usual_choices(local)
    };
    let report = firn_run::run(&Plan::load(project, &choices, &machine)?, &machine, &|_, _| ())?;
    conclusion(&report).map(|passed| passed.text).map_err(|error| {
        let lines: Vec<_> =
            report.tests.iter().flat_map(|test| super::progress::test_lines(test, &report)).collect();
        error.with(OUTPUT, lines.join("\n"))
    })
}

pub fn execute(local: &Local, args: Keep) -> Result<Reply> {
    if args.start {
        ask(local, MarkHistory { last_kept: None })?;
        return reply("the next keep begins here", json!({"started": true}));
    }
    let (name, form) = (args.name.clone().unwrap_or_default(), args.form.unwrap_or(Form::Check));
    let (project, verifies) = (args.project.find(local), args.verify);
    match form {
        _ if name.trim().is_empty() => Err(Error::invalid("the name is empty", "give the test's name")),
        Form::Check if args.output.is_some() => {
            Err(Error::invalid("--output is for a task or a Playwright test", "use --config"))
        }
        Form::Playwright if verifies => Err(Error::invalid(
            "firn does not run Playwright tests",
            "leave --verify out, or keep it as a check first",
        )),
        // Running a task would also run any other code in its folder.
        Form::Task if verifies && local.caller.confinement.is_some() => {
            Err(Error::invalid("a task is not run for a confined caller", "leave verify out"))
        }
        _ => Ok(()),
    }?;
    let flow = ask(local, ReadHistory { with_values: verifies })?;
    // A task's and a Playwright test's relative paths start wherever those are run.
    let folder = if form == Form::Check { project.config.parent() } else { None };
    let mut scenario = Scenario::of(&flow, &local.caller.folder, folder.unwrap_or("".as_ref()))?;
    let (path, steps, base_url) = match form {
        Form::Check => {
            let Kept { steps, base_url, notes, .. } =
                keep_check(local, &project, &scenario, &name, args.overwrite)?;
            scenario.notes.extend(notes);
            (project.config.clone(), steps, base_url)
        }
        _ => (export(local, &project, &scenario, &name, &args)?, scenario.written_steps(), None),
    };
    ask(local, MarkHistory { last_kept: Some(flow.entries.last().map_or(0, |last| last.number)) })?;

    let mut lines = vec![format!(
        "kept {} as {} in {}",
        count(scenario.steps.len(), "step"),
        quote_short(&name),
        path.display()
    )];
    let variables = Vec::from_iter(scenario.variables.iter().map(String::as_str)).join(", ");
    lines.extend((!variables.is_empty()).then(|| format!("it needs {variables} in its environment")));
    lines.extend(
        (scenario.logs_in && form == Form::Check)
            .then(|| "it enters a password, so it starts logged out (freshContext)".into()),
    );
    lines.extend(scenario.notes.iter().cloned());
    let replayed = match form {
        _ if !verifies => Ok(None),
        Form::Check => replay_check(local, &project, &name, (flow, base_url)).map(Some),
        _ => super::task::replay(local, &Task::in_folder(&path), flow.values, scenario.logs_in)
            .map(|()| Some("the task passed".into())),
    };
    lines.extend(replayed.map_err(|error| {
        let evidence = error.detail(OUTPUT);
        let output =
            firn_core::text::inert(&lines.iter().cloned().chain(evidence).collect::<Vec<_>>().join("\n"))
                .into_owned();
        error
            .within("it was kept, but its replay failed")
            .with_details(json!({"path": path}))
            .with(OUTPUT, output)
    })?);
    let data = json!({
        "name": name, "as": form, "path": path, "steps": steps, "variables": scenario.variables, "notes": scenario.notes, "verified": verifies,
    });
    reply(lines.join("\n"), data)
}
