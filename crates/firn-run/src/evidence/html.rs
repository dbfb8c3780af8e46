//! `report.html`: one file with no script, which loads nothing.

use std::cell::Cell;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::text::inert;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{link, time};
use crate::Report;
use crate::report::{Attempt, AttemptFile, Diagnostic, FileRole, HookResult, Reason, Status, TestResult};

/// Pictures beyond this many bytes are only linked.
const PICTURE_BUDGET: u64 = 30_000_000;
const SHOWN_LOG: u64 = 6000;

struct Page<'a> {
    report: &'a Report,
    budget: Cell<u64>,
}

fn badge(status: Status) -> Markup {
    html! { span class={ "badge " (status) } { (status) } }
}

fn definitions(items: &[(&str, String)]) -> Markup {
    html! {
        @if !items.is_empty() {
            dl { @for alike in items.chunk_by(|one, next| one.0 == next.0) {
                dt { (alike[0].0) }
                @for (_, text) in alike { dd { (text) } }
            } }
        }
    }
}

fn diagnostic(found: &Diagnostic) -> Markup {
    html! { div.problem { p { b { (found.code) } " " (found.message) } (definitions(&found.details())) } }
}

fn row(is_open: bool, (status, verdict): (Status, &str), name: &str, aside: &str, content: Markup) -> Markup {
    html! {
        details.row open[is_open] {
            summary { span class={ "badge " (status) } { (verdict) } " " b { (name) } " " small { (aside) } }
            div { (content) }
        }
    }
}

impl Page<'_> {
    fn log(&self, path: &str, is_open: bool) -> Markup {
        let (end, skipped) = firn_os::files::end_of(&self.report.folder.join(path), SHOWN_LOG);
        html! {
            @if !end.trim().is_empty() {
                details open[is_open] { summary { "Log" } pre tabindex="0" { @if skipped > 0 { "…\n" } (end) } }
            }
        }
    }

    fn picture(&self, file: &AttemptFile) -> Option<Markup> {
        matches!(
            file.role,
            FileRole::Screenshot | FileRole::Baseline | FileRole::Actual | FileRole::Diff | FileRole::Picture
        )
        .then_some(())?;
        let bytes =
            firn_os::files::read_bounded(&self.report.folder.join(&file.path), self.budget.get()).ok()?;
        self.budget.update(|budget| budget - bytes.len() as u64);
        Some(html! { figure {
            figcaption { (file.role) }
            img alt={ "The " (file.role) " picture" } src={ "data:image/png;base64," (BASE64_STANDARD.encode(bytes)) };
        } })
    }

    fn attempt(&self, attempt: &Attempt) -> Markup {
        let pictures = Vec::from_iter(attempt.files.iter().filter_map(|file| self.picture(file)));
        html! {
            @if !attempt.steps.is_empty() {
                ul { @for step in &attempt.steps {
                    li class=(step.status) { @if let Some(place) = &step.place { (place) ": " } (step.label) " " small { (step.status) " " (time(step.duration_ms)) } }
                } }
            }
            @for note in &attempt.notes { p { "Note: " (note) } }
            @if !pictures.is_empty() {
                details { summary { "Pictures (may be sensitive)" } div.pictures { @for picture in pictures { (picture) } } }
            }
            @if let Some(log) = attempt.file(FileRole::Log) {
                (self.log(log, attempt.status == Status::Failed && attempt.steps.is_empty()))
            }
            p.files { @for file in &attempt.files { a href=(link(&file.path)) { (file.path) } " " } }
        }
    }

    fn test(&self, test: &TestResult) -> Markup {
        let found = self.report.diagnostics.iter().find(|found| found.test.as_ref() == Some(&test.name));
        let content = html! {
            @if let Some(found) = found { (diagnostic(found)) }
            @for (index, attempt) in test.attempts.iter().enumerate() {
                @if test.attempts.len() > 1 {
                    h3 {
                        "Attempt " (index + 1) @if attempt.reason != Reason::First { " (" (attempt.reason) ")" }
                        " " (badge(attempt.status))
                    }
                    @if let Some(error) = &attempt.error { p { (error.message) } }
                }
                (self.attempt(attempt))
            }
            @if test.attempts.is_empty() { p { "It was never started." } }
        };
        let aside = format!("{} · {}", test.kind, time(test.duration_ms));
        row(found.is_some(), (test.status, &test.verdict()), &test.name, &aside, content)
    }
}

pub(super) fn page(report: &Report) -> String {
    let page = Page { report, budget: PICTURE_BUDGET.into() };
    // Failures come first, so their pictures also get first use of `PICTURE_BUDGET`.
    let mut tests = Vec::from_iter(&report.tests);
    tests.sort_by_key(|test| test.status == Status::Passed && !test.flaky);
    let document = html! { (DOCTYPE) html lang="en" {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width";
        meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
        link rel="icon" href="data:,";
        style { (PreEscaped(include_str!("report.css"))) }
        title { (report.project) ": " (report.status) }
        main {
            h1 { (report.project) " " (badge(report.status)) }
            p { (report.tally()) " in " (time(report.duration_ms)) " " small { "· started " (report.started_at) " · run " (report.id) } }
            @for found in &report.diagnostics { @if found.test.is_none() { (diagnostic(found)) } }
            (definitions(&report.facts()))
            h2 { "Tests" }
            @for test in tests { (page.test(test)) }
            @if !report.auth.is_empty() { h2 { "Login" } }
            @for login in &report.auth {
                @let (status, took) = (login.attempt.status, time(login.attempt.duration_ms).to_string());
                (row(false, (status, &status.to_string()), &login.scenario, &took, page.attempt(&login.attempt)))
            }
            @if !report.hooks.is_empty() { h2 { "Set-up and tear-down" } }
            @for HookResult { name, attempt } in &report.hooks {
                (row(false, (attempt.status, &attempt.status.to_string()), name, &time(attempt.duration_ms).to_string(), page.attempt(attempt)))
            }
            @if !report.services.is_empty() { h2 { "Services" } }
            @for service in &report.services {
                @let state = match (service.ready_ms, service.errors) {
                    (Some(_), 0) => (Status::Passed, "ready"),
                    (Some(_), _) => (Status::Failed, "errors"),
                    (None, _) => (Status::Failed, "failed"),
                };
                @let content = html! { (page.log(&service.log, true)) p.files { a href=(link(&service.log)) { (service.log) } } };
                (row(state.0 == Status::Failed, state, &service.name, &service.readiness(), content))
            }
        }
    } };
    inert(&document.into_string()).into_owned() + "\n"
}
