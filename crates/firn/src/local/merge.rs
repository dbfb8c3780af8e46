//! `firn merge`.

use firn_core::Result;
use firn_protocol::wire::Reply;

use super::Local;
use super::run::{ProjectArgs, conclusion};

#[derive(clap::Args)]
pub struct Merge {
    /// Each shard's run, or a folder that has them below it.
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<String>,
    /// Put the joined run's folder here, and not with the project's runs.
    #[arg(long, value_name = "DIR")]
    output: Option<String>,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn execute(local: &Local, Merge { runs, output, project }: Merge) -> Result<Reply> {
    let folders = runs.iter().map(|folder| local.path(folder));
    let runs = output.map_or_else(|| project.find(local).runs(), |folder| Ok(local.path(&folder)))?;
    conclusion(&firn_run::merge::merge(&Vec::from_iter(folders), &runs)?)
}
