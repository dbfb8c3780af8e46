//! The evidence of an attempt: its pictures, trace, requests, messages and downloads.

use std::fmt::Write;
use std::path::PathBuf;

use firn_core::text::{count, inert_line};
use firn_core::{Category, Code, Error, Result, locked, redact};
use firn_os::files;
use firn_protocol::commands::{Screenshot, SwitchTab, TraceStart, TraceStop, VideoStart, VideoStop};
use firn_protocol::lease::{Coverage, Traffic};
use firn_protocol::operations::{ReadTraffic, RedactInTrace, TakeCoverage};
use firn_protocol::services::{BuildError, distinct};
use firn_protocol::wire::Typed;
use firn_protocol::{Command, Notice};

use super::steps::StepRunner;
use crate::config::When;
use crate::report::FileRole;
use crate::stepper::Stepper;

/// A page that hangs must not hold up the run a second time.
const SCREENSHOT_TIMEOUT_MS: u64 = 5_000;
const NOTED_ERRORS: usize = 2;

impl When {
    fn applies(self, outcome: &Result<()>) -> bool {
        self == Self::Always || (self == Self::OnFailure && outcome.is_err())
    }
}

impl StepRunner<'_, '_> {
    /// Takes the job's steps and its tear-down, and keeps their evidence.
    pub fn take_recorded(&mut self) -> Result<()> {
        let (run, job, stem) = (self.running.run, self.job, self.running.stem.clone());
        let is_page_test = self.tabs.is_some() && job.test.is_some();
        let (is_traced, video) =
            (is_page_test && run.plan.trace, if is_page_test { run.plan.video } else { When::Never });
        let tracing = if is_traced { self.ask(TraceStart::default()).map(drop) } else { Ok(()) };
        let filmed = (video != When::Never).then(|| self.start_video()).flatten();
        let outcome = tracing.and_then(|()| self.take_all(&job.procedure.steps));
        // The picture is of the page as the test left it, unless only the tear-down fails.
        let is_pictured = self.take_picture(&outcome);
        let outcome = self.tear_down(outcome);
        if !is_pictured {
            self.take_picture(&outcome);
        }
        if let Some(page_id) = filmed.filter(|_| video.applies(&outcome) && !run.is_interrupted()) {
            _ = self.ask(SwitchTab { page_id });
            self.save(FileRole::Video, format!("videos/{stem}.mp4"), None, |path| VideoStop {
                path,
                overwrite: false,
            });
        }
        if is_traced && !run.is_interrupted() {
            let values = locked(&run.late_secrets).clone();
            match self.ask(RedactInTrace { values }) {
                Ok(()) => self.save(FileRole::Trace, format!("trace/{stem}.zip"), None, |path| TraceStop {
                    path,
                    overwrite: false,
                }),
                Err(error) => self.running.attempt.notes.push(format!("no trace: {}", error.message)),
            }
        }
        let recorded = if self.tabs.is_some() { self.record_traffic(outcome.as_ref().err()) } else { Ok(()) };
        self.record_coverage();
        if outcome.is_err() {
            self.record_server_errors();
        }
        outcome.and(recorded).and(self.keep_log())
    }

    /// Returns the tab that is being filmed.
    fn start_video(&mut self) -> Option<String> {
        let started = self.line().and_then(|line| line.request(VideoStart::default()));
        started
            .inspect_err(|error| self.running.attempt.notes.push(format!("no video: {}", error.message)))
            .ok()?
            .tab
    }

    fn take_picture(&mut self, outcome: &Result<()>) -> bool {
        let is_wanted =
            self.tabs.is_some() && self.job.screenshot.applies(outcome) && !self.running.run.is_interrupted();
        if is_wanted {
            let name = format!("screenshots/{}.png", self.running.stem);
            self.save(FileRole::Screenshot, name, Some(SCREENSHOT_TIMEOUT_MS), |path| Screenshot {
                path,
                ..Default::default()
            });
        }
        is_wanted
    }

    pub fn write_log(&mut self, line: &str) {
        _ = writeln!(self.log, "{}", inert_line(&redact::text(line)));
    }

    /// A test that is one program has that program's output as its main log.
    fn keep_log(&mut self) -> Result<()> {
        let main = self.running.log_name(None);
        let is_taken = self.running.attempt.files.iter().any(|file| file.path == main);
        if is_taken && self.log.is_empty() {
            return Ok(());
        }
        self.running.keep(FileRole::Log, self.running.log_name(is_taken.then_some("steps")), &self.log)?;
        self.running.attempt.files.sort_by_key(|file| file.role == FileRole::Log && file.path != main);
        Ok(())
    }

    /// Has the daemon write a file into the evidence. A failure or a trace warning becomes a note.
    fn save<C: Command>(
        &mut self,
        role: FileRole,
        name: String,
        limit: Option<u64>,
        command: fn(Option<PathBuf>) -> C,
    ) {
        let call = Typed::of(&command(Some(self.running.run.evidence.folder.join(&name))));
        match self.line().and_then(|line| line.request(call.within(limit, limit.map(|limit| limit * 2)))) {
            Ok(reply) => self.running.attempt.notes.extend(
                reply
                    .notices
                    .into_iter()
                    .filter(|notice| matches!(notice, Notice::TraceFull { .. } | Notice::TraceOverrun { .. }))
                    .map(|notice| notice.to_string()),
            ),
            // Its steps have opened no page.
            Err(error) if error.code == Code::NoActiveTab => {}
            Err(error) => self.running.attempt.notes.push(format!("no {role}: {}", error.message)),
        }
        self.running.seal(role, name);
    }

    fn record_coverage(&mut self) {
        let run = self.running.run;
        let Some(impact) = run.plan.impact.as_ref().filter(|_| self.tabs.is_some()) else { return };
        let mut coverage = self
            .ask(TakeCoverage)
            .unwrap_or_else(|error| Coverage { gap: Some(error.message), ..Coverage::default() });
        let is_here = |origin: &String| origin.parse().is_ok_and(|url| firn_core::address::is_local(&url));
        if self.job.test.is_some() && !self.origins.iter().any(is_here) {
            coverage.gap = Some("its pages are not served from this machine".into());
        }
        run.learning.add(impact, self.job.test, coverage);
    }

    fn record_server_errors(&mut self) {
        let (run, failed) = (self.running.run, std::mem::take(&mut self.failed_requests));
        self.running.attempt.server_errors = distinct(run.services.errors_during(run.plan, failed));
    }

    fn record_traffic(&mut self, error: Option<&Error>) -> Result<()> {
        let traffic = self.ask(ReadTraffic { with_errors: error.is_some() }).ok();
        // If the browser died, its last requests may never have been reported.
        let is_unknown =
            traffic.is_none() || error.is_some_and(|error| error.code.category() == Category::Browser);
        let unknown = (is_unknown && self.has_acted).then(|| "what its input did is not known".to_owned());
        let Traffic {
            requests,
            console,
            errors,
            has_thrown,
            failed_requests,
            build_error,
            dropped,
            blocks,
            outside,
            stopped,
            has_blocked_write,
            origins,
            downloads,
        } = traffic.unwrap_or_default();
        (self.origins, self.running.thrown) = (origins, errors.first().filter(|_| has_thrown).cloned());
        self.failed_requests.extend(failed_requests);
        let attempt = &mut self.running.attempt;
        attempt.build_error = build_error.map(|error| BuildError {
            file: error
                .file
                .map(|file| files::shown_from(&self.running.run.plan.project.root, file.as_ref())),
            ..error
        });
        (attempt.blocks, attempt.outside) = (blocks, attempt.outside.take().or(outside).or(unknown));
        attempt.notes.extend(stopped.first().map(|first| match stopped.len() {
            1 => first.clone(),
            number => format!("{first}, like {}", count(number - 1, "other request")),
        }));
        (attempt.stopped, attempt.blocked_write) = (stopped, has_blocked_write);
        // What broke the page is often not what the failed step saw.
        let explains = |line: &&String| {
            error.is_some_and(|error| !error.message.contains(&line[..line.floor_char_boundary(100)]))
        };
        let causes = errors.iter().take(NOTED_ERRORS).filter(explains);
        attempt.notes.extend(causes.map(|line| format!("the page had an error: {}", inert_line(line))));
        attempt.notes.extend(
            (dropped > 0)
                .then(|| format!("{} or messages were dropped", count(dropped as usize, "older request"))),
        );

        attempt.stopped.iter().chain(&console).for_each(|line| _ = writeln!(self.log, "{line}"));
        if !requests.is_empty() {
            let lines: String = requests.iter().map(|request| format!("{request}\n")).collect();
            self.running.keep(FileRole::Network, format!("network/{}.jsonl", self.running.stem), &lines)?;
        }
        downloads.iter().try_for_each(|path| self.take_download(path, None))
    }
}
