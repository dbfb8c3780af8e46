//! `firn repair`: shows, and on request writes, the edit with which a test finds its element again.

use firn_core::text::{around, inert_line, quote_short};
use firn_core::{Error, Result};
use firn_protocol::wire::Reply;
use firn_run::{Choices, Selection};
use serde_json::json;

use super::run::{Asking, ProjectArgs, ThisMachine, name_and_value, usual_choices};
use super::{Local, reply};
use crate::output::print_aside;

#[derive(clap::Args)]
pub struct Repair {
    /// The test whose locator no longer matches.
    #[arg(long, value_name = "NAME")]
    test: String,
    /// Write the diff into the config.
    #[arg(long)]
    write: bool,
    /// Give one of the config's variables this value.
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// For a caller without a terminal, which cancels by other means than a signal.
    #[arg(long, hide = true)]
    unattended: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

pub fn execute(local: &Local, Repair { test, write, set, unattended, project }: Repair) -> Result<Reply> {
    // The replays are no runs of the project: they must not show in its history, or decide --last-failed.
    let runs = tempfile::tempdir().map_err(|cause| Error::file("write in", &std::env::temp_dir(), &cause))?;
    let choices = Choices {
        selection: Selection::of(vec![test.clone()]),
        set: set.iter().map(|pair| name_and_value("--set", pair)).collect::<Result<_>>()?,
        runs: Some(runs.path().to_owned()),
        max_failures: Some(1),
        ..usual_choices(local)
    };
    let interrupted = match unattended {
        true => local.cancelled.clone(),
        false => firn_os::system::catch_interrupts().map_err(Error::internal)?,
    };
    let (machine, project) =
        (ThisMachine { local, interrupted, asking: Asking::person_if(!unattended) }, project.find(local));
    let repair = firn_run::repair::search(&project, &choices, &machine, &|tried| {
        if !(unattended || local.globals.json) {
            print_aside(&inert_line(&format!("trying {tried}")));
        }
    })?;
    let (diff, is_written) = (repair.diff(&project.root), write && !repair.replacements.is_empty());
    if is_written {
        repair.write()?;
    }
    let verdict = match (diff.is_empty(), is_written) {
        (true, _) => "passes as it is",
        (false, true) => "passes with this change, which is written",
        (false, false) => {
            "passes with this change, which is not written: check that it means the same element, then add --write"
        }
    };
    let others = Vec::from_iter(repair.shared_with.iter().map(|name| quote_short(name))).join(", ");
    let others = around("the change is also part of ", (!others.is_empty()).then_some(others), "\n");
    let text = format!("{}{others}{} {verdict}", diff.replace('\r', ""), quote_short(&test));
    reply(
        text,
        json!({"replacements": repair.replacements, "sharedWith": repair.shared_with, "diff": diff, "written": is_written}),
    )
}
