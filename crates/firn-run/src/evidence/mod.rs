//! A run's folder: written as its events come, sealed at its end, and verified when it is read.

mod html;
mod junit;
mod ownership;
mod pruning;
mod reading;
mod single_test;
mod summary;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use firn_core::duration::Span;
use firn_core::remote::Backend;
use firn_core::{Error, Result, redact};
use firn_os::files::{self, Lock};
pub use ownership::of_project;
pub use reading::{
    Fault, Inspection, Stamp, find, inspect, is_active, list, read, read_unverified, read_verified, stamp,
    still_running,
};
use ring::digest::{Context, SHA256};
use serde_json::{Value, json};
pub use single_test::SingleTest;
pub use summary::UNLIKE_PRODUCTION;

use crate::events::Event;
use crate::report::{FORMAT_VERSION, FileEntry, OwnedProcess, ProfileMode, ProfileUse, ProgramLog, TestKind};
use crate::{Plan, Report};

pub(crate) const REPORT: &str = "run.json";
pub(crate) const EVENTS: &str = "events.jsonl";
const PROCESSES: &str = "owned-pids.json";
const PAGE: &str = "report.html";
const FOLDERS: [&str; 5] = ["logs", "network", "screenshots", "trace", "downloads"];
const SENSITIVE: [&str; 5] = ["screenshots/", "trace/", "downloads/", "videos/", "artifacts/"];
/// The properties of events that may quote a page or a program.
const FREE_TEXT: &[&str] =
    &["message", "hint", "details", "proof", "label", "notes", "what", "outside", "reason"];

pub type Watcher<'a> = &'a (dyn Fn(&Event, &Report) + Sync);

pub fn time(millis: u64) -> Span {
    Span(Duration::from_millis(millis))
}

/// What a run is of, as its first event says.
pub(crate) struct Subject {
    pub project: String,
    pub config: Option<String>,
    pub overrides: Vec<String>,
    pub profile: ProfileUse,
    pub tests: Vec<(String, TestKind)>,
    pub prunable: bool,
}

impl Subject {
    /// Of a run that has no config, and that no later run deletes.
    pub fn plain(project: &str, profile: ProfileUse, tests: Vec<(String, TestKind)>) -> Self {
        Self { project: project.into(), config: None, overrides: Vec::new(), profile, tests, prunable: false }
    }
}

struct EventWriter {
    report: Report,
    events: File,
    processes: Vec<OwnedProcess>,
    /// The first write that failed, which leaves the evidence incomplete.
    failure: Option<Error>,
}

pub(crate) struct Evidence<'a> {
    pub id: String,
    pub folder: PathBuf,
    writer: Mutex<EventWriter>,
    watch: Watcher<'a>,
    started: Instant,
    /// Shows readers that the run is active, and cannot outlast its process.
    _active: Lock,
}

/// A start time whose millisecond is unique in this process, since a run's id is that time and the pid.
fn distinct_start() -> jiff::Timestamp {
    static LAST: Mutex<Option<i64>> = Mutex::new(None);
    let mut last = firn_core::locked(&LAST);
    loop {
        let now = jiff::Timestamp::now();
        if last.replace(now.as_millisecond()) != Some(now.as_millisecond()) {
            return now;
        }
        std::thread::yield_now();
    }
}

impl<'a> Evidence<'a> {
    pub fn begin(plan: &Plan, watch: Watcher<'a>) -> Result<Self> {
        let is_shared = plan.uses_profile() || plan.backend() == Backend::Attached;
        let profile = ProfileUse {
            mode: if is_shared { ProfileMode::Shared } else { ProfileMode::Isolated },
            name: plan.uses_profile().then(|| plan.profile.clone()),
        };
        let tests = plan.chosen_tests().map(|test| (test.name.clone(), test.kind)).collect();
        let subject = Subject {
            project: plan.name.clone(),
            config: Some(ownership::config_from(&plan.runs, &plan.project.config)),
            overrides: plan.choices.overrides(),
            profile,
            tests,
            prunable: plan.prunes_runs,
        };
        let evidence = Self::begin_in(&plan.runs, subject, watch)?;
        if plan.prunes_runs {
            pruning::prune(&plan.runs, &plan.project);
        }
        if plan.chosen_tests().count() < plan.tests_in_config {
            evidence.emit(Event::TestsLeftOut { tests_in_config: plan.tests_in_config });
        }
        plan.shard.iter().for_each(|shard| evidence.emit(Event::ShardChosen(shard.clone())));
        plan.impact.iter().for_each(|impact| evidence.emit(Event::ChosenByChange(impact.selection())));
        let options = Some(&plan.browser_options).filter(|options| !options.is_empty());
        let notes = plan.notes.iter().cloned().chain(options.map(|options| format!("the run has {options}")));
        notes.for_each(|what| evidence.emit(Event::Noted { what }));
        evidence.own("run", "firn", std::process::id());
        Ok(evidence)
    }

    pub fn begin_in(runs: &Path, subject: Subject, watch: Watcher<'a>) -> Result<Self> {
        let Subject { project, config, overrides, profile, tests, prunable } = subject;
        let now = distinct_start();
        let id = format!(
            "{}-{:03}-{}",
            now.strftime("%Y%m%d-%H%M%S"),
            now.subsec_millisecond(),
            std::process::id()
        );
        let folder = runs.join(&id);
        let make = || {
            fs::create_dir_all(runs)?;
            fs::create_dir(&folder).and_then(|()| files::private_dir(&folder))?;
            fs::write(folder.join(".gitignore"), "*\n")?;
            FOLDERS.iter().try_for_each(|name| fs::create_dir(folder.join(name)))?;
            Ok((Lock::wait_for(&folder.join(EVENTS))?, files::append_private(&folder.join(EVENTS))?))
        };
        let (active, events) = make().map_err(|cause| Error::file("create a run in", runs, &cause))?;
        let report = Report { folder: folder.clone(), ..Report::default() };
        let writer = Mutex::new(EventWriter { report, events, processes: Vec::new(), failure: None });
        let evidence =
            Self { id: id.clone(), folder, writer, watch, started: Instant::now(), _active: active };
        evidence.emit(Event::RunStarted {
            format_version: FORMAT_VERSION,
            id,
            project,
            config,
            overrides,
            started_at: format!("{now:.3}"),
            profile,
            tests,
            prunable,
        });
        Ok(evidence)
    }

    fn writer(&self) -> MutexGuard<'_, EventWriter> {
        firn_core::locked(&self.writer)
    }

    pub fn look<T>(&self, look: impl FnOnce(&Report) -> T) -> T {
        look(&self.writer().report)
    }

    pub fn emit(&self, event: Event) {
        let mut line = json!(event);
        redact_free_text(&mut line, false);
        let event = serde::Deserialize::deserialize(&line).unwrap_or(event);
        let mut writer = self.writer();
        line["atMs"] = (self.started.elapsed().as_millis() as u64).into();
        let written = writer.events.write_all(format!("{line}\n").as_bytes());
        writer.failure = writer
            .failure
            .take()
            .or(written.err().map(|cause| Error::file("write", &self.folder.join(EVENTS), &cause)));
        writer.report.record(event.clone());
        (self.watch)(&event, &writer.report);
    }

    /// Records a process in `owned-pids.json`, for inspection only. Nothing is ever killed from that list.
    pub fn own(&self, role: &str, name: &str, pid: u32) {
        let process = OwnedProcess {
            role: role.into(),
            name: name.into(),
            pid,
            start_mark: firn_os::process::start_mark(pid),
        };
        self.emit(Event::ProcessStarted(process.clone()));
        let mut writer = self.writer();
        writer.processes.push(process);
        let list = json!({"formatVersion": FORMAT_VERSION, "processes": writer.processes});
        writer.failure = writer.failure.take().or(files::write(
            &self.folder.join(PROCESSES),
            format!("{list:#}\n").as_bytes(),
            true,
        )
        .err());
    }

    /// Creates a file to append to. Call `seal` once it is complete.
    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        let created = fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| files::append_private(&path));
        created.map_err(|cause| Error::file("write", &path, &cause))
    }

    /// Creates the log of a `service` or a `test`, and says whose it is, so that it can be found while it grows.
    pub fn create_log(&self, (role, name): (&str, &str), path: &str) -> Result<File> {
        let log = ProgramLog { role: role.into(), name: name.into(), path: path.into() };
        self.create(path).inspect(|_| self.emit(Event::LogOpened(log)))
    }

    /// Hashes a file into the manifest. Returns whether the file could be read.
    pub fn seal(&self, name: &str) -> bool {
        entry(&self.folder, name).map(|entry| self.emit(Event::FileKept(entry))).is_ok()
    }

    pub fn keep(&self, name: &str, content: &[u8]) -> Result<()> {
        files::write(&self.folder.join(name), content, false).map(|()| _ = self.seal(name))
    }

    /// Copies a file in under the name, or under a numbered one if that is taken. Returns the name that it got.
    pub fn copy_in(&self, source: &Path, folder: &str, name: &str) -> Result<String> {
        let path = fs::create_dir_all(self.folder.join(folder))
            .and_then(|()| files::reserve_name(&self.folder.join(folder), name))
            .map_err(|cause| Error::file("write in", &self.folder, &cause))?;
        files::write_with(&path, true, |copy| io::copy(&mut File::open(source)?, copy).map(drop))?;
        let name = format!("{folder}/{}", path.file_name().unwrap_or_default().to_string_lossy());
        self.seal(&name);
        Ok(name)
    }

    pub fn finish(&self) -> Result<Report> {
        self.finish_after(self.started.elapsed().as_millis() as u64)
    }

    /// Writes the reports and, last of all, `run.json` with the manifest.
    pub fn finish_after(&self, duration_ms: u64) -> Result<Report> {
        let failure = self.writer().failure.take();
        failure.into_iter().for_each(|error| self.emit(Event::Aborted { error }));
        self.emit(Event::RunFinished { duration_ms });
        let mut report = self.look(Report::clone);
        for (name, text) in [
            ("summary.md", summary::markdown(&report)),
            ("junit.xml", junit::xml(&report)),
            (PAGE, html::page(&report)),
        ] {
            files::write(&self.folder.join(name), text.as_bytes(), false)?;
        }
        let sealed: std::collections::HashSet<_> =
            report.manifest.iter().map(|entry| entry.path.clone()).collect();
        let shows_pictures = sealed.iter().any(|name| name.ends_with(".png"));
        for name in names_in(&self.folder).iter().filter(|name| !sealed.contains(*name)) {
            let entry = entry(&self.folder, name)
                .map_err(|cause| Error::file("read", &self.folder.join(name), &cause))?;
            report
                .manifest
                .push(FileEntry { sensitive: entry.sensitive || (name == PAGE && shows_pictures), ..entry });
        }
        report.manifest.sort_by(|one, other| one.path.cmp(&other.path));
        // Round-trip through text, so that the hash is the one that a reader computes.
        let as_read: Value = serde_json::from_str(&json!(report).to_string()).map_err(Error::internal)?;
        report.sha256 = Some(sha256(as_read.to_string().as_bytes()).map_err(Error::internal)?.1);
        files::write(&self.folder.join(REPORT), format!("{:#}\n", json!(report)).as_bytes(), false)?;
        Ok(report)
    }
}

fn redact_free_text(value: &mut Value, is_free: bool) {
    match value {
        Value::String(text) if is_free => *text = redact::text(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_free_text(item, is_free)),
        Value::Object(members) => members
            .iter_mut()
            .for_each(|(name, inner)| redact_free_text(inner, is_free || FREE_TEXT.contains(&name.as_str()))),
        _ => {}
    }
}

/// The size and the hash, in hexadecimal.
pub(crate) fn sha256(mut content: impl Read) -> io::Result<(u64, String)> {
    let (mut hash, mut size, mut buffer) = (Context::new(&SHA256), 0, vec![0; 64 * 1024]);
    while let length @ 1.. = content.read(&mut buffer)? {
        hash.update(&buffer[..length]);
        size += length as u64;
    }
    Ok((size, firn_core::text::hex(hash.finish().as_ref())))
}

fn entry(folder: &Path, name: &str) -> io::Result<FileEntry> {
    let (size, sha256) = sha256(File::open(folder.join(name))?)?;
    Ok(FileEntry { path: name.to_owned(), size, sha256, sensitive: is_sensitive(name) })
}

/// Whether the file of a run cannot be redacted.
pub fn is_sensitive(name: &str) -> bool {
    SENSITIVE.iter().any(|start| name.starts_with(start))
}

/// The regular files below the folder.
pub fn names_in(folder: &Path) -> Vec<String> {
    let all = files::walk(folder, &|_| true).into_iter().filter(|(_, about)| about.is_file());
    all.filter_map(|(path, _)| {
        Some(path.strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    })
    .collect()
}

/// A file name prefix. The index keeps apart names that are equal once shortened and sanitized.
pub(crate) fn stem(index: impl std::fmt::Display, name: &str) -> String {
    let plain: String = name
        .chars()
        .take(40)
        .map(|character| if character.is_alphanumeric() { character } else { '-' })
        .collect();
    format!("{index}-{plain}")
}

/// A file's path as a relative URL.
fn link(path: &str) -> String {
    let encoded = path.split('/').map(|part| {
        url::form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>().replace('+', "%20")
    });
    encoded.collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_begin_at_once_each_get_a_folder() {
        let runs = tempfile::tempdir().unwrap();
        let begin = || {
            let profile = ProfileUse { mode: ProfileMode::Isolated, name: None };
            Evidence::begin_in(runs.path(), Subject::plain("shop", profile, Vec::new()), &|_, _| {}).unwrap();
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..10).for_each(|_| begin()));
            }
        });
        assert_eq!(fs::read_dir(runs.path()).unwrap().count(), 80);
    }
}
