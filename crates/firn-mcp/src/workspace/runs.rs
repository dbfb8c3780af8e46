//! The tools that read a run's evidence, or reach a run that is kept open.

use std::path::{Path, PathBuf};

use firn_core::text::inert;
use firn_core::{Error, Result};
use firn_protocol::commands::{Debug, DebugAction};
use firn_protocol::wire::Call;
use firn_run::registry::Registered;
use firn_run::report::Status;
use firn_run::{channel, evidence};
use serde_json::{Value, json};

use super::{ProjectId, json_answer, project, told};
use crate::{Answer, Flag, ToolCall, is_on};

const PART: usize = 10_000;
const LARGEST_FILE: u64 = 50_000_000;
const LISTED: usize = 40;

// Which run a call is about.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Run {
    project_id: Option<ProjectId>,
    /// From a job, or from list_runs.
    run_id: String,
}

parameters! {
    /// A file that inspect_run lists, such as summary.md.
    File(String);
}

tools! {
    "camelCase";
    /// List a project's runs, the newest first.
    ListRuns as "list_runs", Reads {
        project_id: Option<ProjectId>,
        /// The default is 20.
        limit: Option<u32>,
    } => |tool, it| json_answer(tool, list(tool, it));
    /// Verify a run's files, and show its diagnostics and tests, those that need attention first.
    InspectRun as "inspect_run", Reads { #[serde(flatten)] run: Run } => |tool, it| told(tool, inspect(tool, &it.run));
    /// Read a text file of a run, if it is as the run wrote it.
    ReadArtifact as "read_artifact", Reads {
        #[serde(flatten)] run: Run,
        path: File,
        /// The byte to start at.
        offset: Option<u32>,
    } => |tool, it| told(tool, read_text(tool, it));
    /// See a screenshot of a run, if it is as the run wrote it. It may show what a logged-in user sees.
    ReadScreenshot as "read_screenshot", Reads { #[serde(flatten)] run: Run, path: File }
        => |tool, it| told(tool, read_picture(tool, &it.run, &it.path.0));
    /// End a run that is kept open.
    Stop as "stop", Changes { #[serde(flatten)] run: Run } => |tool, it| json_answer(tool, stop(tool, &it.run));
    /// Debug an extension in a run that is kept open. After setBreakpoint, reload runs it from its first line.
    DebugExtension as "extension_debug", Acts {
        #[serde(flatten)] run: Run,
        action: DebugAction,
        /// As in the config.
        extension_name: String,
        /// service-worker, or a page's path; the default is what is paused, else the worker.
        target: Option<String>,
        /// A breakpoint's file.
        source: Option<String>,
        /// From 1.
        line: Option<u32>,
        /// Needs the run's confirmed externalWrite.
        condition: Option<String>,
        /// Log this instead of stopping, such as: count is {count}
        log: Option<String>,
        /// The breakpoint to remove, or all.
        id: Option<String>,
        /// For evaluate.
        expression: Option<String>,
        /// From 0.
        frame: Option<u32>,
        /// Needs the run's confirmed externalWrite.
        side_effects: Flag,
        /// Only the events after this one.
        cursor: Option<u32>,
    } => |tool, it| told(tool, debug(tool, it));
}

pub(super) fn folder(project: &Registered, id: &str) -> Result<PathBuf> {
    evidence::find(&project.project().runs()?, id, "call list_runs")
}

fn chosen(tool: &ToolCall, run: &Run) -> Result<PathBuf> {
    folder(&project(tool.server(), &run.project_id)?, &run.run_id)
}

pub(super) fn verified(folder: &Path, name: &str) -> Result<Vec<u8>> {
    evidence::read_verified(folder, name, LARGEST_FILE)
}

fn list(tool: &ToolCall, ListRuns { project_id, limit }: ListRuns) -> Result<Value> {
    let folders = project(tool.server(), &project_id)?.project().past_runs()?;
    let describe = |folder: &PathBuf| {
        let id = folder.file_name().unwrap_or_default().to_string_lossy();
        match evidence::read(folder).ok().filter(|run| !run.id.is_empty()) {
            Some(run) => {
                json!({"runId": id, "status": run.status, "tally": run.tally(), "durationMs": run.duration_ms})
            }
            None => json!({"runId": id, "status": "unreadable"}),
        }
    };
    let limit = limit.unwrap_or(20) as usize;
    Ok(json!({"runs": folders.iter().take(limit).map(describe).collect::<Vec<_>>(), "total": folders.len()}))
}

fn inspect(tool: &ToolCall, run: &Run) -> Result<Answer> {
    let evidence::Inspection { report, verified, faults, .. } = evidence::inspect(&chosen(tool, run)?)?;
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

fn read_text(tool: &ToolCall, ReadArtifact { run, path, offset }: ReadArtifact) -> Result<String> {
    let bytes = verified(&chosen(tool, &run)?, &path.0)?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text =
        text.ok_or_else(|| Error::invalid("the file is no text", "use read_screenshot for a picture"))?;
    // Replace paths before cutting the text, so that no half of a path is left.
    let text = super::without_paths(tool.server(), &text);
    let start = text.floor_char_boundary(offset.unwrap_or_default() as usize);
    let end = text.floor_char_boundary(start + PART);
    let rest = if end < text.len() {
        format!("\n… {} more bytes: offset {end}", text.len() - end)
    } else {
        String::new()
    };
    Ok(format!("{}{rest}", inert(&text[start..end])))
}

fn read_picture(tool: &ToolCall, run: &Run, name: &str) -> Result<Answer> {
    match verified(&chosen(tool, run)?, name)? {
        bytes if !bytes.starts_with(b"\x89PNG") => {
            Err(Error::invalid("the file is no screenshot", "give one under screenshots/"))
        }
        bytes => Ok(match crate::pictures::shrunk(&bytes)? {
            Some(smaller) => {
                Answer::from(format!("{name}, verified, and scaled down")).with_image_of(&smaller)
            }
            None => Answer::from(format!("{name}, verified")).with_image_of(&bytes),
        }),
    }
}

fn debug(tool: &ToolCall, it: DebugExtension) -> Result<String> {
    let DebugExtension {
        action, target, source, line, condition, log, id, expression, frame, cursor, ..
    } = it;
    let (extension, side_effects) = (Some(it.extension_name), is_on(it.side_effects));
    let debug = Debug {
        action,
        extension,
        target,
        source,
        line,
        condition,
        log,
        id,
        expression,
        frame,
        side_effects,
        cursor,
        run: None,
        limit: None,
    };
    Ok(channel::call(&tool.server().host.home().channels(), &chosen(tool, &it.run)?, Call::of(&debug))?.text)
}

fn stop(tool: &ToolCall, run: &Run) -> Result<Value> {
    let (report, was_active) = channel::stop(&tool.server().host.home().channels(), &chosen(tool, run)?)?;
    Ok(
        json!({"runId": report.id, "status": if report.tests.is_empty() && report.status == Status::Passed { "stopped".into() } else { report.status.to_string() }, "alreadyStopped": !was_active, "cleanup": report.cleanup}),
    )
}
