//! The tools about projects, profiles and this machine.

use firn_core::Result;
use serde_json::{Value, json};

use super::{POLICY, PROJECT, contract, project, projects, told, told_as_json, unattended};
use crate::session::Turn;
use crate::tool::Access::{Acts, Reads};
use crate::tool::Kind::Text;
use crate::tool::{Param, Tool, optional, required};

const NAME: Param = required("name", Text, "From list_profiles.");
const RUNTIME: Param =
    optional("runtime", Text, "Needed only if several runtimes have a profile of that name.");

/// A value stands in one word with its flag, so that it cannot be taken for another.
fn local(turn: &Turn, command: &[&str], flags: &[&str]) -> Result<Value> {
    let flags = flags.iter().filter_map(|flag| Some(format!("--{flag}={}", turn.text(flag)?)));
    Ok(turn
        .server()
        .host
        .local(&command.iter().map(ToString::to_string).chain(flags).collect::<Vec<_>>())?
        .data)
}

fn doctor(turn: &Turn) -> Result<String> {
    let (server, id) = (turn.server(), turn.text("projectId"));
    let scope = (id.is_some() || projects(server)?.len() == 1).then(|| project(server, id)).transpose()?;
    let flags = scope.iter().flat_map(|one| {
        [format!("--root={}", one.root.display()), format!("--config={}", one.config.display())]
    });
    Ok(server.host.local(&["doctor".to_owned()].into_iter().chain(flags).collect::<Vec<_>>())?.text)
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "list_projects",
        about: "List the projects that this server may use.",
        params: &[],
        access: Reads,
        run: |turn| {
            let listed = |all: Vec<firn_run::registry::Registered>| {
                all.iter().map(|one| json!({"projectId": one.id, "name": one.name})).collect::<Vec<_>>()
            };
            told_as_json(turn, projects(turn.server()).map(|all| json!({"projects": listed(all)})))
        },
    },
    Tool {
        name: "describe_project",
        about: "Show a project's contract: its tests, services, profile and policy.",
        params: &[PROJECT],
        access: Reads,
        run: |turn| {
            told_as_json(
                turn,
                project(turn.server(), turn.text("projectId")).and_then(|one| contract(turn.server(), &one)),
            )
        },
    },
    Tool {
        name: "doctor",
        about: "Check the runtimes, the profiles' locks and a project's config, without starting a browser.",
        params: &[PROJECT],
        access: Reads,
        run: |turn| told(turn, doctor(turn)),
    },
    Tool {
        name: "list_profiles",
        about: "List the browser profiles.",
        params: &[],
        access: Reads,
        run: |turn| told_as_json(turn, local(turn, &["profile", "list"], &[])),
    },
    Tool {
        name: "inspect_profile",
        about: "Show one profile.",
        params: &[NAME, RUNTIME],
        access: Reads,
        run: |turn| told_as_json(turn, local(turn, &["profile", "inspect"], &["name", "runtime"])),
    },
    Tool {
        name: "reset_profile",
        about: "Delete a profile with all its logins, if a person confirms it.",
        params: &[NAME, RUNTIME, optional("reason", Text, "Shown to that person."), POLICY],
        access: Acts,
        run: |turn| match turn.text("interactionPolicy") {
            Some("prompt") => {
                told_as_json(turn, local(turn, &["profile", "reset"], &["name", "runtime", "reason"]))
            }
            _ => Err(unattended().within("a profile reset needs a person's confirmation")),
        },
    },
];
