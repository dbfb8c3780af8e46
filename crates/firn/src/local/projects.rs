//! `firn project`: the projects that `firn mcp --registry` offers.

use clap::Arg;
use firn_core::Result;
use firn_core::text::inert_line;
use firn_core::wire::Reply;
use firn_run::registry::{self, Registered};
use serde_json::json;

use super::{Local, reply};

pub fn add_arguments() -> Vec<Arg> {
    let folder = Arg::new("folder").value_name("DIR").conflicts_with("root").help("The same as --root.");
    [vec![folder], super::run::project_arguments()].concat()
}

pub fn remove_arguments() -> Vec<Arg> {
    vec![Arg::new("id").value_name("ID").required(true).help("From firn project list.")]
}

fn line(project: &Registered) -> String {
    inert_line(&format!("{} {}", project.id, project.config.display()))
}

pub fn add(local: &Local) -> Result<Reply> {
    let root = local.path(if local.value("folder").is_some() { "folder" } else { "root" });
    let project = firn_run::Project::find(&root, Some(""), local.value("config").as_deref());
    let added = registry::add(&local.endpoint.home, Registered::of(&firn_run::Project { root, ..project })?)?;
    reply(format!("added {}", line(&added)), json!({"project": added}))
}

pub fn list(local: &Local) -> Result<Reply> {
    let all = registry::list(&local.endpoint.home)?;
    reply(
        if all.is_empty() {
            "no projects".into()
        } else {
            all.iter().map(line).collect::<Vec<_>>().join("\n")
        },
        json!({"projects": all}),
    )
}

pub fn remove(local: &Local) -> Result<Reply> {
    let removed = registry::remove(&local.endpoint.home, &local.value("id").unwrap_or_default())?;
    reply(format!("removed {}; its files stay", removed.id), json!({"removed": removed}))
}
