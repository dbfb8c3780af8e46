//! The tools about projects, profiles and this machine.

use firn_core::Result;
use firn_run::registry::Registered;
use serde_json::json;

use super::{Policy, ProjectId, contract, json_answer, project, projects, told, unattended};
use crate::{Answer, ToolCall};

parameters! {
    /// From list_profiles.
    Name(String);
    /// Needed only if several runtimes have a profile of that name.
    Runtime(String);
}

tools! {
    "camelCase";
    /// List the projects that this server may use.
    ListProjects as "list_projects", Reads {} => |tool, _| {
        let listed = |one: Registered| json!({"projectId": one.id, "name": one.name});
        json_answer(tool, projects(tool.server()).map(|all| json!({"projects": Vec::from_iter(all.into_iter().map(listed))})))
    };
    /// Show a project's contract: its tests, services, profile and policy.
    DescribeProject as "describe_project", Reads { project_id: Option<ProjectId> }
        => |tool, it| json_answer(tool, project(tool.server(), &it.project_id).and_then(|one| contract(tool.server(), &one)));
    /// Check that the browser starts, and the runtimes, the profiles' locks and a project's config.
    Doctor as "doctor", Reads { project_id: Option<ProjectId> } => |tool, it| told(tool, doctor(tool, &it.project_id));
    /// List the browser profiles.
    ListProfiles as "list_profiles", Reads {} => |tool, _| profile(tool, "list", []);
    /// Show one profile.
    InspectProfile as "inspect_profile", Reads { name: Name, runtime: Option<Runtime> }
        => |tool, it| profile(tool, "inspect", [("name", Some(it.name.0)), ("runtime", it.runtime.map(|name| name.0))]);
    /// Delete a profile with all its logins, if a person confirms it.
    ResetProfile as "reset_profile", Acts {
        name: Name,
        runtime: Option<Runtime>,
        /// Shown to that person.
        reason: Option<String>,
        interaction_policy: Option<Policy>,
    } => reset;
}

/// Runs `firn profile COMMAND`. Flags are written `--flag=value`, so that no value is taken for a flag.
fn profile<const N: usize>(
    tool: &ToolCall,
    command: &str,
    flags: [(&str, Option<String>); N],
) -> Result<Answer> {
    let flags = flags.into_iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
    let words = Vec::from_iter(["profile".into(), command.into()].into_iter().chain(flags));
    json_answer(tool, tool.server().host.local(&words).map(|reply| reply.data))
}

fn reset(
    tool: &ToolCall,
    ResetProfile { name, runtime, reason, interaction_policy }: ResetProfile,
) -> Result<Answer> {
    match interaction_policy {
        Some(Policy::Prompt) => profile(
            tool,
            "reset",
            [("name", Some(name.0)), ("runtime", runtime.map(|name| name.0)), ("reason", reason)],
        ),
        _ => Err(unattended().within("a profile reset needs a person's confirmation")),
    }
}

fn doctor(tool: &ToolCall, id: &Option<ProjectId>) -> Result<String> {
    let server = tool.server();
    let scope = (id.is_some() || projects(server)?.len() == 1).then(|| project(server, id)).transpose()?;
    let flags = scope.iter().flat_map(|one| {
        [format!("--root={}", one.root.display()), format!("--config={}", one.config.display())]
    });
    Ok(server.host.local(&["doctor".to_owned()].into_iter().chain(flags).collect::<Vec<_>>())?.text)
}
