//! The tools that read a run's evidence, or reach a run that is kept open.

use std::path::{Path, PathBuf};

use firn_core::text::inert;
use firn_core::{Code, Error, Result};
use firn_run::registry::Registered;
use firn_run::report::Status;
use firn_run::{channel, evidence};
use serde_json::{Value, json};

use super::{PROJECT, RUN, project, told, told_as_json};
use crate::session::{Turn, call};
use crate::tool::Access::{Acts, Changes, Reads};
use crate::tool::Kind::{Choice, Flag, Text, Whole};
use crate::tool::{Answer, LARGEST_IMAGE, Param, Tool, optional, required};

const PART: usize = 10_000;
const LARGEST_FILE: u64 = 50_000_000;
const LISTED: usize = 40;
const FILE: Param = required("path", Text, "A file that inspect_run lists, such as summary.md.");

pub(super) fn folder(project: &Registered, id: &str) -> Result<PathBuf> {
    evidence::find(&project.project().runs()?, id, "call list_runs")
}

fn chosen(turn: &Turn) -> Result<PathBuf> {
    folder(&project(turn.server(), turn.text("projectId"))?, turn.text("runId").unwrap_or_default())
}

pub(super) fn verified(folder: &Path, name: &str) -> Result<Vec<u8>> {
    evidence::read_verified(folder, name, LARGEST_FILE)
}

fn list(turn: &Turn) -> Result<Value> {
    let folders = evidence::list(&project(turn.server(), turn.text("projectId"))?.project().runs()?);
    let describe = |folder: &PathBuf| {
        let id = folder.file_name().unwrap_or_default().to_string_lossy();
        match evidence::read(folder).ok().filter(|run| !run.id.is_empty()) {
            Some(run) => {
                json!({"runId": id, "status": run.status, "tally": run.tally(), "durationMs": run.duration_ms})
            }
            None => json!({"runId": id, "status": "unreadable"}),
        }
    };
    let limit = turn.args["limit"].as_u64().unwrap_or(20) as usize;
    Ok(json!({"runs": folders.iter().take(limit).map(describe).collect::<Vec<_>>(), "total": folders.len()}))
}

fn inspect(turn: &Turn) -> Result<Answer> {
    let evidence::Inspection { report, verified, faults, .. } = evidence::inspect(&chosen(turn)?)?;
    let mut tests: Vec<_> = report.tests.iter().collect();
    tests.sort_by_key(|test| test.status == Status::Passed && !test.flaky && test.notes().next().is_none());
    let tests = tests.iter().take(LISTED).map(|test| {
        let files: Vec<_> = test.deciding_attempt().iter().flat_map(|attempt| &attempt.files).map(|file| &file.path).collect();
        json!({"name": test.name, "status": test.status, "flaky": test.flaky, "notes": test.notes().collect::<Vec<_>>(), "files": files})
    });
    let others = report
        .manifest
        .iter()
        .map(|file| &file.path)
        .filter(|path| !path.contains('/') || path.starts_with("logs/services/"));
    let described = json!({
        "runId": report.id, "status": report.status, "keptOpen": report.kept_open, "tally": report.tally(),
        "verification": {"intact": faults.is_empty(), "verified": verified, "faults": faults.iter().take(LISTED).collect::<Vec<_>>()},
        "diagnostics": report.diagnostics.iter().take(10).collect::<Vec<_>>(), "tests": tests.collect::<Vec<_>>(),
        "files": others.collect::<Vec<_>>(), "cleanup": report.cleanup,
    });
    Ok(Answer { is_error: !faults.is_empty(), ..described.to_string().into() })
}

fn read_text(turn: &Turn) -> Result<String> {
    let bytes = verified(&chosen(turn)?, turn.text("path").unwrap_or_default())?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| Error::invalid("the file is no text", "use read_screenshot for a picture"))?;
    // Before it is cut, so that no half of a path stays.
    let text = super::without_paths(turn.server(), &text);
    let start = text.floor_char_boundary(turn.args["offset"].as_u64().unwrap_or_default() as usize);
    let end = text.floor_char_boundary(start + PART);
    let rest = if end < text.len() {
        format!("\n… {} more bytes: offset {end}", text.len() - end)
    } else {
        String::new()
    };
    Ok(format!("{}{rest}", inert(&text[start..end])))
}

fn read_picture(turn: &Turn) -> Result<Answer> {
    let name = turn.text("path").unwrap_or_default();
    match verified(&chosen(turn)?, name)? {
        bytes if !bytes.starts_with(b"\x89PNG") => {
            Err(Error::invalid("the file is no screenshot", "give one under screenshots/"))
        }
        bytes if bytes.len() as u64 > LARGEST_IMAGE => Err(Error::new(
            Code::FileUnusable,
            "the picture is larger than 3.5 MB",
            "have the user open the run's report",
        )),
        bytes => Ok(Answer::from(format!("{name}, verified")).with_image_of(&bytes)),
    }
}

fn debug(turn: &Turn) -> Result<String> {
    let mut args = turn.args.clone();
    args.as_object_mut()
        .into_iter()
        .for_each(|args| args.retain(|name, _| !["projectId", "runId"].contains(&name.as_str())));
    (args["side_effects"], args["extension"]) = (args["sideEffects"].take(), args["extensionName"].take());
    Ok(channel::call(&turn.server().host.home().channels(), &chosen(turn)?, call("debug", args))?.text)
}

fn stop(turn: &Turn) -> Result<Value> {
    let (report, was_active) = channel::stop(&turn.server().host.home().channels(), &chosen(turn)?)?;
    Ok(
        json!({"runId": report.id, "status": if report.tests.is_empty() && report.status == Status::Passed { "stopped".into() } else { report.status.to_string() }, "alreadyStopped": !was_active, "cleanup": report.cleanup}),
    )
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "list_runs",
        about: "List a project's runs, the newest first.",
        params: &[PROJECT, optional("limit", Whole, "The default is 20.")],
        access: Reads,
        run: |turn| told_as_json(turn, list(turn)),
    },
    Tool {
        name: "inspect_run",
        about: "Verify a run's files, and show its diagnostics and tests, those that need attention first.",
        params: &[PROJECT, RUN],
        access: Reads,
        run: |turn| told(turn, inspect(turn)),
    },
    Tool {
        name: "read_artifact",
        about: "Read a text file of a run, if it is as the run wrote it.",
        params: &[PROJECT, RUN, FILE, optional("offset", Whole, "The byte to start at.")],
        access: Reads,
        run: |turn| told(turn, read_text(turn)),
    },
    Tool {
        name: "read_screenshot",
        about: "See a screenshot of a run, if it is as the run wrote it. It may show what a logged-in user sees.",
        params: &[PROJECT, RUN, FILE],
        access: Reads,
        run: |turn| told(turn, read_picture(turn)),
    },
    Tool {
        name: "stop",
        about: "End a run that is kept open.",
        params: &[PROJECT, RUN],
        access: Changes,
        run: |turn| told_as_json(turn, stop(turn)),
    },
    Tool {
        name: "extension_debug",
        about: "Debug an extension in a run that is kept open. After setBreakpoint, reload runs it from its first line.",
        params: &[
            PROJECT,
            RUN,
            required(
                "action",
                Choice(&[
                    "targets",
                    "scripts",
                    "setBreakpoint",
                    "removeBreakpoint",
                    "breakpoints",
                    "pause",
                    "resume",
                    "stepOver",
                    "stepInto",
                    "stepOut",
                    "paused",
                    "evaluate",
                    "reload",
                    "events",
                    "detach",
                ]),
                "",
            ),
            required("extensionName", Text, "As in the config."),
            optional(
                "target",
                Text,
                "service-worker, or a page's path; the default is what is paused, else the worker.",
            ),
            optional("source", Text, "A breakpoint's file."),
            optional("line", Whole, "From 1."),
            optional("condition", Text, "Needs the run's confirmed externalWrite."),
            optional("log", Text, "Log this instead of stopping, such as: count is {count}"),
            optional("id", Text, "The breakpoint to remove, or all."),
            optional("expression", Text, "For evaluate."),
            optional("frame", Whole, "From 0."),
            optional("sideEffects", Flag, "Needs the run's confirmed externalWrite."),
            optional("cursor", Whole, "Only the events after this one."),
        ],
        access: Acts,
        run: |turn| told(turn, debug(turn)),
    },
];
