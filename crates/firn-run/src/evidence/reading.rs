//! Reading a run's folder, which may be active, abandoned, or altered.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};

use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use serde::Serialize;
use serde_json::Value;

use super::{EVENTS, PROCESSES, REPORT, entry, names_in, sha256};
use crate::Report;
use crate::events::Event;
use crate::report::{FORMAT_VERSION, FileEntry, OwnedProcess, Status};

const LARGEST_REPORT: u64 = 500_000_000;

#[derive(Debug, Serialize)]
pub struct Fault {
    pub path: String,
    /// `changed`, `missing` or `escaping`.
    pub problem: &'static str,
}

pub struct Inspection {
    pub report: Report,
    pub verified: usize,
    pub faults: Vec<Fault>,
    /// Files in the folder that the manifest does not list.
    pub unlisted: Vec<String>,
}

/// Reads the report, and says what is wrong with `run.json` itself, if anything.
fn read_checked(folder: &Path) -> Result<(Report, Option<&'static str>)> {
    // Check the lock first, since a run writes its report just before it releases the lock.
    let is_active = is_active(folder);
    let (stored, mut problem) = match is_plain_file(folder, REPORT) {
        Ok(()) => (
            serde_json::from_slice(&files::read_bounded(&folder.join(REPORT), LARGEST_REPORT)?)
                .unwrap_or(Value::Null),
            "changed",
        ),
        Err(problem) => (Value::Null, problem),
    };
    if stored["formatVersion"].as_u64() > Some(FORMAT_VERSION.into()) {
        return Err(Error::new(
            Code::Unsupported,
            format!("{} was written by a newer firn", folder.display()),
            "upgrade firn",
        ));
    }
    let report =
        serde::Deserialize::deserialize(&stored).ok().filter(|report: &Report| !report.id.is_empty());
    if let (Some(report), Value::Object(mut members)) = (report, stored) {
        members.shift_remove("sha256");
        let is_whole = match &report.sha256 {
            Some(seal) => {
                sha256(Value::Object(members).to_string().as_bytes()).is_ok_and(|(_, hash)| hash == *seal)
            }
            // A report without a hash is intact only if it has no events and no manifest either.
            None => !folder.join(EVENTS).exists() && !members.contains_key("manifest"),
        };
        return Ok((Report { folder: folder.to_owned(), ..report }, (!is_whole).then_some(problem)));
    }
    let mut report = replay(folder);
    match report.status {
        _ if report.id.is_empty() && problem == "missing" && !is_active => {
            return Err(Error::new(
                Code::RunNotFound,
                format!("{} is not the folder of a run", folder.display()),
                "list them with firn runs",
            ));
        }
        _ if is_active && problem == "missing" => {
            let age = report.started_at.parse().map(|start| jiff::Timestamp::now().duration_since(start));
            report.duration_ms = age.map_or(report.duration_ms, |age| age.as_millis().max(0) as u64);
            (report.status, problem) = (Status::Active, "")
        }
        Status::Active if problem == "missing" => {
            (report.status, report.kept_open, problem) = (Status::Abandoned, false, "")
        }
        _ => {}
    }
    Ok((report, Some(problem).filter(|problem| !problem.is_empty())))
}

/// Rebuilds the report from `events.jsonl`, skipping a line that is still being written.
fn replay(folder: &Path) -> Report {
    let mut report = Report { folder: folder.to_owned(), ..Report::default() };
    let events = is_plain_file(folder, EVENTS)
        .ok()
        .and_then(|()| files::read_bounded(&folder.join(EVENTS), LARGEST_REPORT).ok());
    for line in events.unwrap_or_default().split(|&byte| byte == b'\n') {
        let line: Value = serde_json::from_slice(line).unwrap_or_default();
        report.duration_ms = line["atMs"].as_u64().unwrap_or(report.duration_ms);
        serde_json::from_value(line).into_iter().for_each(|event| report.record(event));
    }
    report
}

pub(super) fn first_event(folder: &Path) -> Option<Event> {
    is_plain_file(folder, EVENTS).ok()?;
    serde_json::from_str(&BufReader::new(fs::File::open(folder.join(EVENTS)).ok()?).lines().next()?.ok()?)
        .ok()
}

/// A value that changes when a file of the run does, or its process ends.
#[derive(PartialEq)]
pub struct Stamp(bool, u64);

pub fn stamp(folder: &Path) -> Stamp {
    Stamp(is_active(folder), files::fingerprint(folder, &|_| true))
}

/// Whether the process that writes the run still lives.
pub fn is_active(folder: &Path) -> bool {
    is_plain_file(folder, EVENTS).is_ok() && Lock::is_held(&folder.join(EVENTS))
}

/// Reads a run's report without verifying its files.
pub fn read(folder: &Path) -> Result<Report> {
    read_checked(folder).map(|(report, _)| report)
}

/// Fails with the problem unless `name` is a regular file in `folder`. Symlinks could lead anywhere, and fail too.
fn is_plain_file(folder: &Path, name: &str) -> Result<(), &'static str> {
    let mut path = folder.to_owned();
    for part in Path::new(name).components() {
        let Component::Normal(part) = part else { return Err("escaping") };
        path.push(part);
        if fs::symlink_metadata(&path).map_err(|_| "missing")?.is_symlink() {
            return Err("escaping");
        }
    }
    if path.is_file() { Ok(()) } else { Err("changed") }
}

fn verify(folder: &Path, listed: &FileEntry) -> Result<(), &'static str> {
    if listed.path.split(['/', '\\']).any(|part| part == "..") {
        return Err("escaping");
    }
    is_plain_file(folder, &listed.path)?;
    match entry(folder, &listed.path) {
        Ok(found) if (found.size, &found.sha256) == (listed.size, &listed.sha256) => Ok(()),
        _ => Err("changed"),
    }
}

/// Reads a run and verifies its files. For an unfinished run, that is the files sealed so far.
pub fn inspect(folder: &Path) -> Result<Inspection> {
    let (report, problem) = read_checked(folder)?;
    let checked = report.manifest.iter().filter_map(|listed| {
        Some(Fault { path: listed.path.clone(), problem: verify(folder, listed).err()? })
    });
    let mut faults: Vec<_> = checked.collect();
    let verified =
        report.manifest.len() - faults.len() + usize::from(problem.is_none() && report.sha256.is_some());
    faults.extend(problem.map(|problem| Fault { path: REPORT.into(), problem }));
    let listed: HashSet<_> =
        report.manifest.iter().map(|entry| entry.path.as_str()).chain([REPORT]).collect();
    let unlisted = names_in(folder).into_iter().filter(|name| !listed.contains(name.as_str())).collect();
    Ok(Inspection { report, verified, faults, unlisted })
}

/// A file's content, if those very bytes are what the run's manifest lists.
pub fn read_verified(folder: &Path, name: &str, limit: u64) -> Result<Vec<u8>> {
    let altered = |path: &str, problem: &str| {
        Error::new(
            Code::EvidenceAltered,
            format!("{path} is {problem}"),
            "do not rely on this evidence; run the checks again",
        )
    };
    let (report, problem) = read_checked(folder)?;
    problem.map_or(Ok(()), |problem| Err(altered(REPORT, problem)))?;
    if name == REPORT && report.sha256.is_some() {
        return serde_json::to_vec_pretty(&report).map_err(Error::internal);
    }
    let listed = report.manifest.iter().find(|listed| listed.path == name).ok_or_else(|| {
        Error::new(
            Code::FileNotFound,
            format!("the run's manifest has no {}", firn_core::text::quote_short(name)),
            "name a file that it lists",
        )
    })?;
    is_plain_file(folder, name).map_err(|problem| altered(name, problem))?;
    let bytes = files::read_bounded(&folder.join(name), limit)?;
    let is_whole = super::sha256(&bytes[..]).is_ok_and(|(_, hash)| hash == listed.sha256);
    if is_whole { Ok(bytes) } else { Err(altered(name, "changed")) }
}

/// A regular file below the folder that no manifest lists yet, such as the log of a program that still runs.
pub fn read_unverified(folder: &Path, name: &str, limit: u64) -> Result<Vec<u8>> {
    is_plain_file(folder, name).map_err(|_| {
        let message = format!("the run has no file {}", firn_core::text::quote_short(name));
        Error::new(Code::FileNotFound, message, "choose one of its files")
    })?;
    files::read_bounded(&folder.join(name), limit)
}

/// The folders of all runs there, the newest first.
pub fn list(runs: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(runs).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<_> =
        entries.filter(|folder| folder.join(REPORT).exists() || folder.join(EVENTS).exists()).collect();
    folders.sort_by(|one, other| other.cmp(one));
    folders
}

/// The folder of the run with this id. An id that is a path or a symlink is not found.
pub fn find(runs: &Path, id: &str, hint: &str) -> Result<PathBuf> {
    let is_run = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name == id)
            && !folder.is_symlink()
            && [REPORT, EVENTS].iter().any(|name| folder.join(name).exists())
    };
    Some(runs.join(id)).filter(is_run).ok_or_else(|| {
        Error::new(Code::RunNotFound, format!("there is no run {}", firn_core::text::quote_short(id)), hint)
    })
}

/// The run's service and test processes that are still running.
pub fn still_running(folder: &Path) -> Vec<OwnedProcess> {
    let stored = files::read_bounded(&folder.join(PROCESSES), LARGEST_REPORT).unwrap_or_default();
    let mut list: Value = serde_json::from_slice(&stored).unwrap_or_default();
    let all: Vec<OwnedProcess> =
        list.get_mut("processes").and_then(|all| serde_json::from_value(all.take()).ok()).unwrap_or_default();
    let is_there = |process: &OwnedProcess| {
        firn_os::process::is_running(process.pid)
            && firn_os::process::start_mark(process.pid) == process.start_mark
    };
    all.into_iter()
        .filter(|process| matches!(process.role.as_str(), "service" | "test") && is_there(process))
        .collect()
}
