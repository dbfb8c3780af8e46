//! `firn keep`: from the agent's history to a check, a flow, a task or a Playwright test.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use firn_automation::task::Task;
use firn_core::detail::OUTPUT;
use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::{files, path_policy};
use firn_protocol::history::Flow;
use firn_protocol::operations::{MarkHistory, ReadHistory};
use firn_protocol::wire::{Ask, Reply};
use firn_run::flows::{Flows, home_project};
use firn_run::init::EXTENSION_PROFILE;
use firn_run::keep::{Kept, Scenario, Wanted};
use firn_run::{Choices, Plan, Project, Selection};
use serde_json::json;

use super::run::{Asking, ProjectArgs, ThisMachine, conclusion, name_and_value, usual_choices};
use super::{Local, reply};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Form {
    Check,
    Flow,
    Task,
    Playwright,
}

#[derive(clap::Args)]
pub struct Keep {
    /// The name of the flow and its test.
    #[arg(required_unless_present = "start")]
    name: Option<String>,
    /// Keep nothing, and let the next keep begin here.
    #[arg(long, conflicts_with_all = ["name", "form", "verify", "param", "home"])]
    start: bool,
    /// Make this entered value a parameter of that name, and what was read the outputs.
    #[arg(long, value_name = "NAME=VALUE")]
    param: Vec<String>,
    /// The default is check: a flow in the config, with a test that runs it.
    #[arg(long = "as")]
    form: Option<Form>,
    /// Keep the flow in your home, for any folder, and not in the project.
    #[arg(long, conflicts_with_all = ["root", "config", "output"])]
    home: bool,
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

/// Where a check or a flow goes.
struct Destination {
    project: Project,
    is_home: bool,
    with_test: bool,
}

/// A flow stays where it is. A new one that is meant for calling goes to the home, unless its site is the project's.
fn destination(
    local: &Local,
    args: &Keep,
    project: &Project,
    flows: &Flows,
    name: &str,
    scenario: &Scenario,
) -> Result<Destination> {
    let home = &local.endpoint.home;
    // A flow in the home that is for another site only shares the name.
    let former = flows.named(name).and_then(|flow| match flow.project.config == project.config {
        true => Some(false),
        false => (flow.site == scenario.site()).then_some(true),
    });
    let is_tool = args.form == Some(Form::Flow) || (args.form.is_none() && !scenario.parameters.is_empty());
    let has_project = project.config.exists()
        || !(path_policy::is_too_wide(&project.root) || project.root == home.artifacts());
    let is_placed =
        args.project.root.is_some() || args.project.config.is_some() || args.form == Some(Form::Check);
    let is_foreign = is_tool && !(has_project && scenario.belongs_to(project));
    if !(args.home || (!is_placed && former.unwrap_or(is_foreign))) {
        let with_test = args.form == Some(Form::Check) || (args.form.is_none() && former != Some(false));
        return Ok(Destination { project: project.clone(), is_home: false, with_test });
    }
    require_file_name(name)?;
    files::private_dir(home.root())
        .and_then(|()| files::private_dir(&home.flows()))
        .map_err(|cause| Error::file("write", &home.flows(), &cause))?;
    Ok(Destination {
        project: home_project(home.flows().join(format!("{name}.json"))),
        is_home: true,
        with_test: false,
    })
}

/// What the scenario takes away from the flow of its name, and which secrets it has in common with others of its site.
fn clashes(flows: &Flows, name: &str, scenario: &Scenario) -> Vec<String> {
    let former = flows.named(name).into_iter().flat_map(|flow| &flow.outputs);
    let lost = former
        .filter(|output| !scenario.outputs.contains(output))
        .map(|output| format!("it no longer returns {output}"));
    let shared = scenario.variables.iter().filter_map(|variable| {
        let is_near = |flow: &&firn_run::flows::Flow| {
            flow.name != name && (flow.site.is_none() || flow.site == scenario.site())
        };
        let other = flows.runnable().filter(is_near).find(|flow| flow.needs_secret(variable))?;
        Some(format!(
            "{} takes {variable} too: if that is another secret, rename one of them",
            quote_short(&other.name)
        ))
    });
    lost.chain(shared).collect()
}

fn require_file_name(name: &str) -> Result<()> {
    firn_automation::Definition::require_id(name)
        .map_err(|error| Error { message: format!("the name {}", error.message), ..error })
}

fn keep_in_config(
    local: &Local,
    Destination { project, is_home, with_test }: &Destination,
    scenario: &Scenario,
    name: &str,
    overwrite: bool,
) -> Result<Kept> {
    if !is_home {
        path_policy::output(&local.caller, &project.config)?;
    }
    if project.root == local.endpoint.home.artifacts() {
        let hint = "give the project's folder, after starting the server there or with --workspace";
        return Err(Error::new(Code::PathRefused, "the working folder is no project's", hint));
    }
    std::fs::read_dir(&project.root).map_err(|cause| Error::file("read", &project.root, &cause))?;
    let lock = local.endpoint.home.root().join("keep.lock");
    let _alone = files::Lock::wait_for(&lock).map_err(|cause| Error::file("lock", &lock, &cause))?;
    let edited = scenario.added_to(project, name, overwrite, *with_test)?;
    Plan::examine(&edited.project, &Choices { may_lack_tests: true, ..Choices::default() }, &machine(local))
        .map_err(|error| error.within("nothing was kept, since the config would not be valid"))?;
    files::rewrite(&project.config, edited.project.content.as_deref().unwrap_or_default()).map(|()| edited)
}

fn export(local: &Local, project: &Project, scenario: &Scenario, name: &str, args: &Keep) -> Result<PathBuf> {
    require_file_name(name)?;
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
        ask(local, MarkHistory { last_kept: None, name: String::new() })?;
        return reply("the next keep begins here", json!({"started": true}));
    }
    let (name, form) = (args.name.clone().unwrap_or_default(), args.form.unwrap_or(Form::Check));
    let (project, verifies) = (args.project.find(local), args.verify);
    match form {
        _ if name.trim().is_empty() => Err(Error::invalid("the name is empty", "give the test's name")),
        Form::Task | Form::Playwright if args.home => {
            Err(Error::invalid("--home is for a flow", "use --output"))
        }
        Form::Check | Form::Flow if args.output.is_some() => {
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
    let is_tool = form == Form::Flow || args.home;
    let tool = (is_tool || !args.param.is_empty()).then(|| name.clone());
    let flow = ask(local, ReadHistory { with_values: verifies, tool })?;
    let parameters =
        args.param.iter().map(|pair| name_and_value("--param", pair)).collect::<Result<Vec<_>>>()?;
    let scenario_in = |folder: Option<&Path>| {
        let wanted = Wanted { name: &name, parameters: parameters.clone(), is_tool };
        Scenario::of(&flow, wanted, &local.caller.folder, folder.unwrap_or("".as_ref()))
    };
    // The paths in a task, a Playwright test and a flow in the home are whole.
    let mut scenario = scenario_in(None)?;
    let place = if matches!(form, Form::Check | Form::Flow) {
        let flows = Flows::read(&project, &local.endpoint.home);
        let place = destination(local, &args, &project, &flows, &name, &scenario)?;
        scenario = scenario_in(place.project.config.parent().filter(|_| !place.is_home))?;
        scenario.notes.extend(clashes(&flows, &name, &scenario));
        Some(place)
    } else {
        None
    };
    scenario.notes.extend(scenario.task_note().filter(|_| form == Form::Task));
    let (path, steps, base_url) = match &place {
        Some(place) => {
            let Kept { steps, base_url, notes, .. } =
                keep_in_config(local, place, &scenario, &name, args.overwrite)?;
            scenario.notes.extend(notes);
            (place.project.config.clone(), steps, base_url)
        }
        None => (export(local, &project, &scenario, &name, &args)?, scenario.shown_steps(), None),
    };
    let has_test = |place: &Destination| place.with_test || place.project.has_test(&name);
    let form = if place.as_ref().is_some_and(|place| !has_test(place)) { Form::Flow } else { form };
    ask(
        local,
        MarkHistory {
            last_kept: Some(flow.entries.last().map_or(0, |last| last.number)),
            name: name.clone(),
        },
    )?;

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
    lines.extend(
        (!scenario.outputs.is_empty()).then(|| format!("it returns {}", scenario.outputs.join(", "))),
    );
    let replayed = match &place {
        _ if !verifies => Ok(None),
        Some(place) if form == Form::Check => {
            replay_check(local, &place.project, &name, (flow, base_url)).map(Some)
        }
        Some(place) => {
            super::flow::verify(local, (&place.project, &name), &scenario, (flow.values, base_url)).map(Some)
        }
        None => {
            let inputs = scenario
                .parameters
                .iter()
                .map(|(name, value)| (name.clone(), value.as_str().into()))
                .collect();
            super::task::replay(
                local,
                &Task { inputs, ..Task::in_folder(&path) },
                flow.values,
                scenario.logs_in,
            )
            .map(|()| Some("the task passed".into()))
        }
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
        "name": name, "as": form, "path": path, "steps": steps, "variables": scenario.variables,
        "parameters": Vec::from_iter(scenario.parameters.iter().map(|(name, _)| name)), "outputs": scenario.outputs, "notes": scenario.notes, "verified": verifies,
    });
    reply(lines.join("\n"), data)
}
