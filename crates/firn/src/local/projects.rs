//! `firn project`: the projects that `firn mcp --registry` offers.

use firn_core::Result;
use firn_core::text::inert_line;
use firn_protocol::wire::Reply;
use firn_run::registry::{self, Registered};
use serde_json::json;

use super::run::ProjectArgs;
use super::{Local, reply};

#[derive(clap::Args)]
pub struct Add {
    /// The same as --root.
    #[arg(value_name = "DIR", conflicts_with = "root")]
    folder: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(clap::Args)]
pub struct Remove {
    /// From firn project list.
    id: String,
}

fn line(project: &Registered) -> String {
    inert_line(&format!("{} {}", project.id, project.config.display()))
}

pub fn add(local: &Local, Add { folder, project }: Add) -> Result<Reply> {
    let root = Some(folder.or(project.root).unwrap_or_default());
    let added = registry::add(&local.endpoint.home, ProjectArgs { root, ..project }.registered(local)?)?;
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

pub fn remove(local: &Local, Remove { id }: Remove) -> Result<Reply> {
    let removed = registry::remove(&local.endpoint.home, &id)?;
    reply(format!("removed {}; its files stay", removed.id), json!({"removed": removed}))
}
