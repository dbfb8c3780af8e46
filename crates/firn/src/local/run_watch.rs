//! `firn run --watch`: a run with `--changed` after each save.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use firn_core::Result;
use firn_core::text::inert_line;
use firn_protocol::wire::Reply;
use firn_run::{Changed, Choices, Project, Stamps, WorkTree};

use super::run::{ThisMachine, run_once};
use crate::output::{Printer, print_aside};

const POLL: Duration = Duration::from_millis(150);
/// A file that changes during so many runs in a row is written by the app, and would start runs for ever.
const RUNS_IN_A_ROW: usize = 3;

fn differing(one: &Stamps, other: &Stamps) -> BTreeSet<String> {
    one.keys().chain(other.keys()).filter(|name| one.get(*name) != other.get(*name)).cloned().collect()
}

/// Waits until a file differs from `known` and no more are being written. Returns false on an interrupt.
fn await_save(machine: &ThisMachine, tree: &WorkTree, known: &Stamps) -> bool {
    let (mut last, mut pause) = (known.clone(), POLL);
    while !machine.interrupted.load(Ordering::Relaxed) {
        std::thread::sleep(pause);
        let (began, now) = (Instant::now(), tree.stamps());
        // A large repository is looked at less often.
        pause = POLL.max(began.elapsed() * 4);
        if now != *known && now == last {
            return true;
        }
        last = now;
    }
    false
}

pub fn watch(machine: &ThisMachine, project: &Project, mut choices: Choices) -> Result<Reply> {
    let tree = WorkTree::of(project, machine.local.endpoint.home.root());
    let mut written_in_runs = Vec::<BTreeSet<String>>::new();
    loop {
        let mut known = tree.stamps();
        let outcome = run_once(machine, project, &choices);
        if machine.interrupted.load(Ordering::Relaxed)
            || (written_in_runs.is_empty() && !project.config.exists())
        {
            return outcome;
        }
        _ = Printer { json: machine.local.globals.json, meta: serde_json::json!({"command": "run"}) }
            .finish(outcome);
        choices.selection.changed = Some(Changed::default());

        let after = tree.stamps();
        written_in_runs.insert(0, differing(&known, &after));
        written_in_runs.truncate(RUNS_IN_A_ROW);
        let times = |name: &String| written_in_runs.iter().filter(|names| names.contains(name)).count();
        if let Some(name) = written_in_runs[0]
            .first()
            .filter(|_| written_in_runs[0].iter().all(|name| times(name) == RUNS_IN_A_ROW))
        {
            print_aside(&inert_line(&format!(
                "note: {} changed during the last runs, and starts no further one; if the app writes it, have Git ignore it",
                tree.shown(name)
            )));
            known = after;
        }
        print_aside("waiting for a save; Ctrl-C ends");
        if !await_save(machine, &tree, &known) {
            return Ok(Reply::default());
        }
    }
}
