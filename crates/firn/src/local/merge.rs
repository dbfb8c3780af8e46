//! `firn merge`.

use clap::{Arg, ArgAction};
use firn_core::Result;
use firn_core::wire::Reply;

use super::run::{conclusion, project_arguments};
use super::{Local, option, positional};
use crate::arguments::values;

pub fn arguments() -> Vec<Arg> {
    let own = [
        positional("runs", "DIR", "Each shard's run, or a folder that has them below it.")
            .action(ArgAction::Append),
        option("output", "DIR", "Put the joined run's folder here, and not with the project's runs."),
    ];
    own.into_iter().chain(project_arguments()).collect()
}

pub fn execute(local: &Local) -> Result<Reply> {
    let folders = values(&local.matches, "runs")
        .into_iter()
        .map(|folder| local.caller.folder.join(folder).components().collect());
    let runs = local.value("output").map_or_else(|| local.project().runs(), |_| Ok(local.path("output")))?;
    conclusion(&firn_run::merge::merge(&Vec::from_iter(folders), &runs)?)
}
