//! `report.html`: one file with no script, which loads nothing.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{link, time};
use crate::Report;
use crate::report::{Attempt, AttemptFile, Diagnostic, FileRole, Reason, Status, TestResult};
use firn_core::text::markup;

/// Pictures beyond this are only linked.
const PICTURE_BUDGET: u64 = 30_000_000;
const SHOWN_LOG: u64 = 6000;
const HEAD: &str = concat!(
    r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#,
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">"#,
    r#"<link rel="icon" href="data:,"><style>"#,
    include_str!("report.css"),
    "</style>",
);

struct Page<'a> {
    report: &'a Report,
    out: String,
    budget: u64,
}

fn badge(status: Status, text: &str) -> String {
    format!(r#"<span class="badge {status}">{text}</span>"#)
}

fn definitions(items: &[(&str, String)]) -> String {
    let row = |(index, (name, text)): (usize, &(&str, String))| {
        let term =
            if index > 0 && items[index - 1].0 == *name { String::new() } else { format!("<dt>{name}</dt>") };
        format!("{term}<dd>{}</dd>", markup(text))
    };
    if items.is_empty() {
        String::new()
    } else {
        format!("<dl>{}</dl>", items.iter().enumerate().map(row).collect::<String>())
    }
}

impl Page<'_> {
    fn diagnostic(&mut self, found: &Diagnostic) {
        let details = definitions(&found.details());
        _ = write!(
            self.out,
            r#"<div class="problem"><p><b>{}</b> {}</p>{details}</div>"#,
            found.code,
            markup(&found.message)
        );
    }

    fn log(&mut self, path: &str, is_open: bool) {
        let (end, skipped) = firn_os::files::end_of(&self.report.folder.join(path), SHOWN_LOG);
        if !end.trim().is_empty() {
            let text = if skipped > 0 { format!("…\n{end}") } else { end };
            _ = write!(
                self.out,
                r#"<details{}><summary>Log</summary><pre tabindex="0">{}</pre></details>"#,
                if is_open { " open" } else { "" },
                markup(&text)
            );
        }
    }

    fn pictures(&mut self, files: &[AttemptFile]) {
        let is_picture = |file: &&AttemptFile| {
            matches!(file.role, FileRole::Screenshot | FileRole::Baseline | FileRole::Actual | FileRole::Diff)
        };
        let mut figures = String::new();
        for file in files.iter().filter(is_picture) {
            let Ok(bytes) = firn_os::files::read_bounded(&self.report.folder.join(&file.path), self.budget)
            else {
                continue;
            };
            self.budget -= bytes.len() as u64;
            _ = write!(
                figures,
                r#"<figure><figcaption>{0}</figcaption><img alt="The {0} picture" src="data:image/png;base64,{1}"></figure>"#,
                file.role,
                BASE64_STANDARD.encode(bytes)
            );
        }
        if !figures.is_empty() {
            _ = write!(
                self.out,
                r#"<details><summary>Pictures (may be sensitive)</summary><div class="pictures">{figures}</div></details>"#
            );
        }
    }

    fn attempt(&mut self, attempt: &Attempt, heading: Option<String>) {
        if let Some(heading) = heading {
            _ = write!(
                self.out,
                "<h3>{} {}</h3>",
                markup(&heading),
                badge(attempt.status, &attempt.status.to_string())
            );
            attempt.error.iter().for_each(|error| _ = write!(self.out, "<p>{}</p>", markup(&error.message)));
        }
        let step = |step: &crate::report::StepResult| {
            format!(
                r#"<li class="{}">{} <small>{} {}</small></li>"#,
                step.status,
                markup(&step.label),
                step.status,
                time(step.duration_ms)
            )
        };
        if !attempt.steps.is_empty() {
            _ = write!(self.out, "<ol>{}</ol>", attempt.steps.iter().map(step).collect::<String>());
        }
        attempt.notes.iter().for_each(|note| _ = write!(self.out, "<p>Note: {}</p>", markup(note)));
        self.pictures(&attempt.files);
        if let Some(log) = attempt.file(FileRole::Log) {
            self.log(log, attempt.status == Status::Failed && attempt.steps.is_empty());
        }
        let links = attempt
            .files
            .iter()
            .map(|file| format!(r#"<a href="{}">{}</a> "#, link(&file.path), markup(&file.path)));
        _ = write!(self.out, r#"<p class="files">{}</p>"#, links.collect::<String>());
    }

    fn open_row(&mut self, is_open: bool, badge: &str, name: &str, aside: &str) {
        _ = write!(
            self.out,
            r#"<details class="row"{}><summary>{badge} <b>{}</b> <small>{aside}</small></summary><div>"#,
            if is_open { " open" } else { "" },
            markup(name)
        );
    }

    fn test(&mut self, test: &TestResult) {
        let report = self.report;
        let found = report.diagnostics.iter().find(|found| found.test.as_ref() == Some(&test.name));
        self.open_row(
            found.is_some(),
            &badge(test.status, &test.verdict()),
            &test.name,
            &format!("{} · {}", test.kind, time(test.duration_ms)),
        );
        found.into_iter().for_each(|found| self.diagnostic(found));
        for (index, attempt) in test.attempts.iter().enumerate() {
            let reason = if attempt.reason == Reason::First {
                String::new()
            } else {
                format!(" ({})", attempt.reason)
            };
            self.attempt(
                attempt,
                (test.attempts.len() > 1).then(|| format!("Attempt {}{reason}", index + 1)),
            );
        }
        self.out += if test.attempts.is_empty() {
            "<p>It was never started.</p></div></details>"
        } else {
            "</div></details>"
        };
    }
}

pub(super) fn page(report: &Report) -> String {
    let (project, mut page) =
        (markup(&report.project), Page { report, out: HEAD.into(), budget: PICTURE_BUDGET });
    _ = write!(
        page.out,
        "<title>{project}: {}</title><main><h1>{project} {}</h1><p>{} in {} <small>· started {} · run {}</small></p>",
        report.status,
        badge(report.status, &report.status.to_string()),
        report.tally(),
        time(report.duration_ms),
        report.started_at,
        report.id
    );
    report.diagnostics.iter().filter(|found| found.test.is_none()).for_each(|found| page.diagnostic(found));
    page.out += &definitions(&report.facts());
    page.out += "<h2>Tests</h2>";
    // Failures first, which also gives their pictures the room.
    let (doubtful, passed): (Vec<_>, Vec<_>) =
        report.tests.iter().partition(|test| test.status != Status::Passed || test.flaky);
    doubtful.into_iter().chain(passed).for_each(|test| page.test(test));
    page.out += if report.auth.is_empty() { "" } else { "<h2>Login</h2>" };
    for login in &report.auth {
        page.open_row(
            false,
            &badge(login.attempt.status, &login.attempt.status.to_string()),
            &login.scenario,
            &time(login.attempt.duration_ms).to_string(),
        );
        page.attempt(&login.attempt, None);
        page.out += "</div></details>";
    }
    page.out += if report.services.is_empty() { "" } else { "<h2>Services</h2>" };
    for service in &report.services {
        let state = if service.ready_ms.is_some() {
            badge(Status::Passed, "ready")
        } else {
            badge(Status::Failed, "failed")
        };
        page.open_row(service.ready_ms.is_none(), &state, &service.name, &service.readiness());
        page.log(&service.log, true);
        _ = write!(
            page.out,
            r#"<p class="files"><a href="{}">{}</a></p></div></details>"#,
            link(&service.log),
            markup(&service.log)
        );
    }
    page.out + "</main></html>\n"
}
