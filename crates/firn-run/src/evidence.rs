//! A run's folder, and the report that its events add up to.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use firn_core::text::count;
use firn_core::{Category, Code, Error, Result};
use firn_os::files;
use serde::Serialize;

use crate::events::{Event, ServiceResult, Status, TestResult, as_json};
use crate::plan::Plan;

const FORMAT_VERSION: u32 = 1;

/// `run.json`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    format_version: u32,
    pub id: String,
    pub project: String,
    pub status: Status,
    pub started_at: String,
    pub duration_ms: u64,
    pub services: Vec<ServiceResult>,
    pub tests: Vec<TestResult>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_json")]
    pub error: Option<Error>,
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    started: Instant,
}

impl Report {
    /// Makes the run's folder.
    pub(crate) fn begin(plan: &Plan) -> Result<Self> {
        let now = jiff::Timestamp::now();
        let unusable = |cause| Error::file("create a run in", &plan.runs, &cause);
        fs::create_dir_all(&plan.runs).map_err(unusable)?;
        let id = format!(
            "{}-{:03}-{}",
            now.strftime("%Y%m%d-%H%M%S"),
            now.subsec_millisecond(),
            std::process::id()
        );
        let folder = plan.runs.join(&id);
        files::private_dir(&folder).map_err(unusable)?;
        files::write(&folder.join(".gitignore"), b"*\n", false)?;
        Ok(Self {
            format_version: FORMAT_VERSION,
            id,
            project: plan.project.clone(),
            status: Status::Skipped,
            started_at: format!("{now:.3}"),
            duration_ms: 0,
            services: Vec::new(),
            tests: plan.tests.iter().map(crate::checks::not_started).collect(),
            error: None,
            folder,
            started: Instant::now(),
        })
    }

    pub(crate) fn record(&mut self, event: &Event) {
        match event {
            Event::ServiceStarted(service) => self.services.push(service.clone()),
            Event::TestFinished(result) => self
                .tests
                .iter_mut()
                .filter(|test| test.name == result.name)
                .for_each(|test| *test = result.clone()),
            Event::Aborted(error) => _ = self.error.get_or_insert(error.clone()),
        }
    }

    /// Writes the summary and, last of all, `run.json`.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.duration_ms = self.started.elapsed().as_millis() as u64;
        self.status = match self.error.as_ref().map(|error| error.code) {
            Some(Code::Cancelled) => Status::Cancelled,
            Some(Code::ConfirmationRequired) => Status::Blocked,
            None if self.tests.iter().all(|test| test.status == Status::Passed) => Status::Passed,
            _ => Status::Failed,
        };
        files::write(&self.folder.join("summary.md"), crate::summary::markdown(self).as_bytes(), false)?;
        files::write(
            &self.folder.join("run.json"),
            &serde_json::to_vec_pretty(self).map_err(Error::internal)?,
            false,
        )
    }

    /// Such as `2 passed, 1 failed`.
    pub fn tally(&self) -> String {
        let statuses = [Status::Passed, Status::Failed, Status::Cancelled, Status::Skipped];
        let counts =
            statuses.map(|status| (self.tests.iter().filter(|test| test.status == status).count(), status));
        counts
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, status)| format!("{number} {status}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Why the run did not pass. A test that could not run at all keeps its own category.
    pub fn failure(&self) -> Option<Error> {
        let errors: Vec<_> = self.tests.iter().filter_map(|test| test.error.as_ref()).collect();
        let outside = errors.iter().copied().find(|error| {
            matches!(error.code.category(), Category::Env | Category::Browser | Category::Internal)
        });
        let summary = self.folder.join("summary.md");
        let failed = || {
            Error::new(
                Code::TestFailed,
                format!("{} of {} failed", errors.len(), count(self.tests.len(), "test")),
                format!("read {}", summary.display()),
            )
        };
        self.error.as_ref().or(outside).cloned().or_else(|| (!errors.is_empty()).then(failed))
    }
}

/// A file's path within the run's folder. The index keeps apart names that differ only in what a file name cannot hold.
pub(crate) fn file_name(folder: &str, index: usize, name: &str, extension: &str) -> String {
    let plain: String = name
        .chars()
        .take(40)
        .map(|character| if character.is_alphanumeric() { character } else { '-' })
        .collect();
    format!("{folder}/{}-{plain}.{extension}", index + 1)
}

pub(crate) fn create(folder: &Path, name: &str) -> Result<fs::File> {
    let path = folder.join(name);
    let created =
        fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| files::append_private(&path));
    created.map_err(|cause| Error::file("write", &path, &cause))
}
