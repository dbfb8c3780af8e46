//! `firn flow`: listing kept flows and a page's own tools, and calling them in the agent's tab.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firn_core::address::is_local;
use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::secrets::Secret;
use firn_core::text::{lines_or, quote_short};
use firn_core::{Error, Result};
use firn_os::{files, path_policy};
use firn_protocol::Notice;
use firn_protocol::commands::{PageToolList, Tabs};
use firn_protocol::spec::Effect;
use firn_protocol::wire::{Call, Dispatch, Reply};
use firn_run::flows::{Flow, Flows, Replayed};
use firn_run::keep::Scenario;
use firn_run::report::StepResult;
use firn_run::{Choices, Project};
use serde_json::json;

use super::run::{Asking, ProjectArgs, ThisMachine, name_and_value};
use super::{Local, page_tools, reply};
use crate::arguments::timeout_ms;

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(clap::Args)]
pub struct Run {
    /// A kept flow, or else a tool of the page.
    name: String,
    /// Give a parameter this value.
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// The same for a list or an object, which no parameter takes for a text.
    #[arg(long, hide = true)]
    set_json: Vec<String>,
    /// It is the page's tool, even if a kept flow has that name.
    #[arg(long, conflicts_with_all = ["base_url", "output"])]
    page: bool,
    /// Use this as its baseUrl. For a server on an automatic port, the default is that of firn up, or else the tab's origin.
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Write the outputs to this JSON file, which is replaced.
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    project: ProjectArgs,
}

/// The caller, with its project's base URL, and the flows that the call may come to the site of.
pub fn with_project(home: &Home, mut caller: Caller, call: &Call) -> Caller {
    if firn_commands::spec(&call.command)
        .is_some_and(|spec| spec.takes_path || matches!(spec.effect, Effect::Navigate | Effect::Batch))
    {
        let project = Project::find(&caller.folder, None, None);
        let flows = Flows::read(&project, home);
        caller.base_url =
            caller.base_url.or_else(|| project.or_enclosing(&home.channels()).base_url(&home.channels()));
        caller.flows = flows.runnable().map(|flow| (flow.site.clone(), flow.call_form())).collect();
    }
    caller
}

pub fn list(local: &Local, List { project }: List) -> Result<Reply> {
    let flows = Flows::read(&permitted(local, &project)?, &local.endpoint.home);
    let mut notices = Vec::from_iter(
        flows
            .faults
            .iter()
            .map(|fault| Notice::from(format!("some flows cannot be read: {}", fault.message))),
    );
    let tools = page_tools::list(local).inspect_err(|error| {
        notices.push(format!("the page's tools are not known: {}", error.message).into())
    });
    let (kept, tools) = (Vec::from_iter(flows.runnable()), tools.unwrap_or_default());
    let of_page = (!tools.is_empty()).then(|| PageToolList { tools: tools.clone() }.to_string());
    let text = lines_or(
        kept.iter().map(ToString::to_string).chain(of_page),
        "no flows: firn keep NAME --param name=VALUE makes one",
    );
    Ok(Reply { notices, ..reply(text, json!({"flows": kept, "page_tools": tools}))? })
}

/// The project, if the caller may read its config.
fn permitted(local: &Local, args: &ProjectArgs) -> Result<Project> {
    let project = args.find(local);
    if project.config.exists() || args.root.is_some() || args.config.is_some() {
        path_policy::file(&local.caller, &project.config)?;
    }
    Ok(project)
}

/// Takes the flow's steps as this caller.
pub fn replay(
    local: &Local,
    caller: Caller,
    flow: &Flow,
    given: &[(String, String)],
    mut choices: Choices,
    on_step: &dyn Fn(StepResult),
) -> Result<Replayed> {
    local.endpoint.connect_or_start(true)?;
    choices.hides_environment = caller.confinement.is_some();
    let test_id_attributes = flow.project.test_id_attributes();
    let mut line = local.endpoint.line(Caller { test_id_attributes, ..caller }, local.cancelled.clone())?;
    if let (None, Some(folder)) = (&choices.base_url, flow.base_on_free_port()) {
        let of_up = flow.project.base_url(&local.endpoint.home.channels());
        choices.base_url = Some(
            of_up.map_or_else(|| local_origin(&mut *line).map(|origin| format!("{origin}{folder}")), Ok)?,
        );
    }
    let machine = ThisMachine { local, interrupted: local.cancelled.clone(), asking: Asking::Nobody };
    firn_run::flows::replay(flow, (given, timeout_ms(&local.globals)), choices, &machine, &mut *line, on_step)
}

/// The origin of the agent's current tab, if that is on this machine.
fn local_origin(line: &mut dyn Dispatch) -> Result<String> {
    let current = line
        .ask(Tabs {})?
        .tabs
        .into_iter()
        .find(|tab| tab.active)
        .and_then(|tab| tab.url.parse::<url::Url>().ok());
    current
        .filter(|url| url.has_host() && is_local(url))
        .map(|url| url.origin().ascii_serialization())
        .ok_or_else(|| {
            Error::invalid(
                "the project's server has an automatic port, so its address is not known",
                "run firn up, open the running app first, or give --base-url",
            )
        })
}

/// Replays a flow that was just kept, in tabs of its own. `variables` are the secrets that were entered.
pub fn verify(
    local: &Local,
    (project, name): (&Project, &str),
    scenario: &Scenario,
    (variables, base_url): (BTreeMap<String, String>, Option<String>),
) -> Result<String> {
    let flows = Flows::read(project, &local.endpoint.home);
    let flow = flows.named(name).ok_or_else(|| flows.missing(name))?;
    let (mut caller, _held) = super::task::own_tabs(local, "flow", scenario.logs_in)?;
    caller.secrets.extend(
        variables
            .iter()
            .map(|(name, value)| (name.clone(), Secret { value: value.clone(), origins: Vec::new() })),
    );
    let choices = Choices {
        variables,
        base_url: base_url.filter(|_| flow.base_on_free_port().is_some()),
        ..Choices::default()
    };
    replay(local, caller, flow, &scenario.parameters, choices, &drop).map(|_| "the flow passed".into())
}

pub fn run(local: &Local, args: Run) -> Result<Reply> {
    let given = args
        .set
        .iter()
        .chain(&args.set_json)
        .map(|pair| name_and_value("--set", pair))
        .collect::<Result<Vec<_>>>()?;
    let flows = Flows::read(&permitted(local, &args.project)?, &local.endpoint.home);
    let Some(flow) = flows.named(&args.name).filter(|_| !args.page) else {
        // A page must not get the values of a flow whose file cannot be read.
        let tools = if args.page || flows.faults.is_empty() { page_tools::list(local)? } else { Vec::new() };
        let tool =
            tools.iter().find(|tool| tool.name == args.name).ok_or_else(|| flows.missing(&args.name))?;
        return page_tools::call(local, tool, given);
    };
    if let Some((name, _)) = given[args.set.len()..].iter().find(|(name, _)| !flow.takes_list(name)) {
        return Err(Error::invalid(
            format!("{} is no list or object", quote_short(name)),
            "give it one text or number",
        ));
    }
    if local.caller.tab.is_some() {
        return Err(Error::invalid("a flow runs in the current tab", "switch to that tab first"));
    }
    let path = args.output.map(|path| path_policy::output(&local.caller, &path)).transpose()?;
    let choices = Choices { base_url: args.base_url, ..Choices::default() };
    let Replayed { outputs, incomplete, downloads, steps, notices, .. } =
        replay(local, local.interactive_caller()?, flow, &given, choices, &drop)?;
    let mut lines = vec![json!(outputs).to_string()];
    if let Some(path) = &path {
        files::write(path, format!("{}\n", lines[0]).as_bytes(), true)
            .map_err(|error| error.within("the flow was done, but"))?;
        lines[0] = format!("saved {} ({})", path.display(), flow.outputs.join(", "));
    }
    lines.extend(incomplete.iter().map(|(name, why)| format!("… {name} has {why}")));
    let saved = downloads.iter().map(|path| format!("downloaded {}", path.display()).into());
    let outputs = path.is_none().then_some(outputs);
    let data = json!({"flow": flow.name, "steps": steps, "outputs": outputs, "incomplete": incomplete, "downloads": downloads, "path": path});
    Ok(Reply { notices: notices.into_iter().chain(saved).collect(), ..reply(lines.join("\n"), data)? })
}
