//! Reading a run's folder, which may be active, abandoned, or altered.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use serde::Serialize;
use serde_json::Value;

use super::{EVENTS, PROCESSES, REPORT, entry, names_in, sha256};
use crate::Report;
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
    /// Files that the manifest does not vouch for.
    pub unlisted: Vec<String>,
}

/// Also says what is wrong with `run.json` itself.
fn read_checked(folder: &Path) -> Result<(Report, Option<&'static str>)> {
    // First, since a run writes its report just before it lets go.
    let is_active = is_plain_file(folder, EVENTS).is_ok() && Lock::is_held(&folder.join(EVENTS));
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
            // A run without a seal is whole only if it has no events and no manifest either.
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
        _ if is_active && problem == "missing" => (report.status, problem) = (Status::Active, ""),
        Status::Active if problem == "missing" => {
            (report.status, report.kept_open, problem) = (Status::Abandoned, false, "")
        }
        _ => {}
    }
    Ok((report, Some(problem).filter(|problem| !problem.is_empty())))
}

/// A line that is still being written is left out.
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

/// Without verifying its files.
pub fn read(folder: &Path) -> Result<Report> {
    read_checked(folder).map(|(report, _)| report)
}

/// No link is followed, since one could lead anywhere.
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

/// Of a run that has not ended, the files that are whole so far are verified.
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

/// The folders of the runs, the newest first.
pub fn list(runs: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(runs).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<_> =
        entries.filter(|folder| folder.join(REPORT).exists() || folder.join(EVENTS).exists()).collect();
    folders.sort_by(|one, other| other.cmp(one));
    folders
}

/// Only a run that is among these, so that no id leads elsewhere.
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

/// The services and tests of a run that are still there.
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
