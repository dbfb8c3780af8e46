//! The set `workspace`: a project's checks, runs and profiles, by ids and never by paths.

mod developing;
mod jobs;
mod queueing;
mod runs;
mod upkeep;

use firn_core::detail::OUTPUT;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_run::Plan;
use firn_run::registry::{self, Registered};
pub(crate) use jobs::Jobs;
use serde_json::{Value, json};

use crate::{Answer, Projects, Server, ToolCall, ToolSet};

pub static WORKSPACE: ToolSet = ToolSet::new(
    "workspace",
    &[upkeep::TOOLS, queueing::TOOLS, runs::TOOLS, developing::TOOLS],
    INSTRUCTIONS,
);

parameters! {
    /// From list_projects; needed only if there are several.
    ProjectId(String);
}

choices! {
    /// What needs a confirmation is blocked (unattended, the default), or a person is asked.
    Policy { Unattended, Prompt }
}

const INSTRUCTIONS: &str = "A project's checks start its services, run its tests and leave verifiable evidence. \
    describe_project lists the tests. run waits for one run; start_runs queues several as jobs, which inspect_batch waits for. \
    For a failure, inspect_run gives the diagnostics and the names of its files. \
    While you write the app, services keeps it up, so that open takes a path and a failed request brings the server's error; \
    run with changed takes only the tests that your edits can affect. Only a person can confirm an isolated profile, \
    an external write or a profile's reset: ask the user before you use interactionPolicy prompt.";

const LISTED_RUNS: usize = 10;

/// The error for an operation that needs a person's confirmation when nobody may be asked.
pub fn unattended() -> Error {
    Error::new(
        Code::ConfirmationRequired,
        "nobody is asked, since the call is unattended",
        "if the user wants it, call again with interactionPolicy prompt",
    )
}

fn projects(server: &Server) -> Result<Vec<Registered>> {
    match &server.options.projects {
        _ if !server.has_workspace() => Ok(Vec::new()),
        Projects::None => Ok(Vec::new()),
        Projects::One(project) => Ok(vec![project.clone()]),
        Projects::Registry => registry::list(server.host.home()),
    }
}

fn project(server: &Server, id: &Option<ProjectId>) -> Result<Registered> {
    let mut all = projects(server)?;
    let found = match id {
        Some(ProjectId(id)) => all
            .into_iter()
            .find(|one| one.id == *id)
            .ok_or_else(|| registry::not_found(id, "call list_projects"))?,
        None if all.len() == 1 => all.remove(0),
        None if all.is_empty() => {
            return Err(Error::new(
                Code::ProjectNotFound,
                "no project is registered",
                "have the user run firn project add",
            ));
        }
        None => {
            return Err(Error::invalid("there are several projects", "give a projectId from list_projects"));
        }
    };
    found.require_contained()
}

/// Replaces the paths of the projects and of firn's home with `<project>` and `<firn>`.
fn without_paths(server: &Server, text: &str) -> String {
    let mut places: Vec<_> =
        projects(server).unwrap_or_default().into_iter().map(|project| (project.root, "<project>")).collect();
    places.push((server.host.home().root().to_owned(), "<firn>"));
    places.sort_by_key(|(path, _)| std::cmp::Reverse(path.as_os_str().len()));
    places
        .iter()
        .filter(|(path, _)| path.parent().is_some())
        .fold(text.to_owned(), |text, (path, name)| text.replace(&*path.to_string_lossy(), name))
}

fn error_without_paths(server: &Server, error: Error) -> Error {
    let strip = |text: &str| without_paths(server, text);
    Error::new(error.code, strip(&error.message), strip(&error.hint.to_string()))
        .with(OUTPUT, strip(&error.detail(OUTPUT).unwrap_or_default()))
}

/// Removes local paths from an answer or an error. Every workspace tool's result passes through here.
fn told(tool: &ToolCall, outcome: Result<impl Into<Answer>>) -> Result<Answer> {
    let answer: Answer = outcome.map_err(|error| error_without_paths(tool.server(), error))?.into();
    Ok(Answer { text: without_paths(tool.server(), &answer.text), ..answer })
}

fn json_answer(tool: &ToolCall, outcome: Result<Value>) -> Result<Answer> {
    told(tool, outcome.map(|json| json.to_string()))
}

fn contract(server: &Server, project: &Registered) -> Result<Value> {
    let run_host = server.host.run_host(Default::default(), false);
    let mut contract = Plan::examine(&project.project(), &server.options.choices, &*run_host)?.contract();
    contract["projectId"] = project.id.as_str().into();
    Ok(contract)
}

pub(crate) fn resources(server: &Server) -> Result<Value> {
    let mut all = Vec::new();
    for one in projects(server)? {
        let base = format!("firn://projects/{}", one.id);
        all.push(json!({"uri": format!("{base}/contract"), "name": format!("{}: contract", one.name), "mimeType": "application/json"}));
        let runs = one.project().past_runs().unwrap_or_default();
        for id in runs.iter().take(LISTED_RUNS).filter_map(|folder| folder.file_name()?.to_str()) {
            all.push(json!({"uri": format!("{base}/runs/{id}/summary"), "name": format!("{}: run {id}", one.name), "mimeType": "text/markdown"}));
        }
    }
    Ok(all.into())
}

pub(crate) fn templates(server: &Server) -> Value {
    let all = [
        json!({"uriTemplate": "firn://projects/{projectId}/contract", "name": "A project's contract", "mimeType": "application/json"}),
        json!({"uriTemplate": "firn://projects/{projectId}/runs/{runId}/summary", "name": "A run's summary", "mimeType": "text/markdown"}),
    ];
    all.into_iter().filter(|_| server.has_workspace()).collect()
}

pub(crate) fn read_resource(server: &Server, uri: &str) -> Result<Value> {
    let read = || match uri
        .strip_prefix("firn://projects/")
        .unwrap_or_default()
        .split('/')
        .collect::<Vec<_>>()[..]
    {
        [id, "contract"] => Ok((
            "application/json",
            contract(server, &project(server, &Some(ProjectId(id.into())))?)?.to_string(),
        )),
        [id, "runs", run, "summary"] => {
            let bytes = runs::verified(
                &runs::folder(&project(server, &Some(ProjectId(id.into())))?, run)?,
                "summary.md",
            )?;
            Ok(("text/markdown", String::from_utf8_lossy(&bytes).into_owned()))
        }
        _ => Err(Error::invalid(format!("there is no resource {}", quote_short(uri)), "see resources/list")),
    };
    let (media_type, text) = read().map_err(|error| error_without_paths(server, error))?;
    Ok(json!({"uri": uri, "mimeType": media_type, "text": without_paths(server, &text)}))
}
