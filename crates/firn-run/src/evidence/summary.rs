//! `summary.md`: the report for a person, and the facts about a run that every rendering tells.

use std::fmt::Write;

use firn_core::text::{around, inert_line};

use super::{link, time};
use crate::Report;
use crate::report::{Diagnostic, LinesNotRun, Status, TestResult};

pub const UNLIKE_PRODUCTION: &str =
    "passed only with browser security turned off, which is unlike production";

impl TestResult {
    pub fn verdict(&self) -> String {
        let remark = self.repeats.as_ref().map(ToString::to_string).or(self.flaky.then(|| "flaky".into()));
        format!("{}{}", self.status, around(" (", remark, ")"))
    }
}

impl std::fmt::Display for LinesNotRun {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let span = |run: &[u32]| format!("{}{}", run[0], around("-", run[1..].last(), ""));
        match Vec::from_iter(self.lines.chunk_by(|one, next| one + 1 == *next).map(span)).join(",") {
            spans if spans.is_empty() => write!(out, "{}, which no check loads", self.file),
            spans => write!(out, "{}:{spans}", self.file),
        }
    }
}

impl Diagnostic {
    /// The lines below the diagnostic's message, each with its heading.
    pub fn details(&self) -> Vec<(&'static str, String)> {
        let remedies: Vec<_> = self.remedies_tried.iter().map(ToString::to_string).collect();
        let proof =
            self.proof.iter().filter(|proof| **proof != self.message).map(String::as_str).collect::<Vec<_>>();
        let mut details = Vec::from_iter(
            proof
                .chunk_by(|one, next| {
                    next.starts_with("  ") || (one.starts_with("| ") && next.starts_with("| "))
                })
                .map(|lines| ("Proof", lines.join("\n"))),
        );
        details.push(("Tried", if remedies.is_empty() { "no remedy".into() } else { remedies.join(", ") }));
        details.push((
            "Next",
            format!(
                "{}{}",
                self.next,
                if self.needs_confirmation { " (takes a person's confirmation)" } else { "" }
            ),
        ));
        details
    }
}

impl Report {
    /// The facts about the run as a whole, each with its heading.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if self.tests.iter().any(|test| test.status == Status::PassedWithRelaxedWeb) {
            facts.push(("Warning", format!("tests {UNLIKE_PRODUCTION}")));
        }
        if let (Some(runtime), Some(profile)) = (&self.runtime, &self.profile) {
            let substitution = runtime
                .substitution
                .as_ref()
                .map_or(String::new(), |first| format!(", instead of {}: {}", first.from, first.reason));
            let place = runtime.endpoint.as_ref().map_or(String::new(), |place| format!(", at {place}"));
            let version = runtime.version.as_deref().unwrap_or("(not started)");
            facts.push((
                "Runtime",
                format!(
                    "{} {version}, {}{substitution}{place}",
                    runtime.selected,
                    if runtime.headful { "headful" } else { "headless" }
                ),
            ));
            facts.push(("Profile", profile.name.clone().unwrap_or(profile.mode.to_string())));
        }
        facts.extend(self.shard.iter().map(|shard| {
            (
                "Shard",
                format!(
                    "{}/{}, with {} of {} tests",
                    shard.index,
                    shard.count,
                    self.tests.len(),
                    shard.all_tests.len()
                ),
            )
        }));
        if let Some(changed) = &self.changed {
            facts.extend(changed.reasons.iter().map(|(test, reason)| ("Why", format!("{test}: {reason}"))));
            facts.extend(changed.not_run.iter().map(|lines| ("Changed and not run", lines.to_string())));
        }
        if !self.merged_from.is_empty() {
            facts.push((
                "Merged",
                Vec::from_iter(self.merged_from.iter().map(|run| run.id.as_str())).join(", "),
            ));
        }
        facts.extend(
            self.confirmations.iter().map(|yes| ("Confirmed", format!("at the {}: {}", yes.place, yes.what))),
        );
        facts.extend(self.notes.iter().map(|note| ("Note", note.clone())));
        for one in &self.capabilities {
            facts.push((
                "Capability",
                format!(
                    "{} {}{}",
                    one.status,
                    one.label,
                    one.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"))
                ),
            ));
        }
        facts.extend(
            self.auth.iter().map(|login| ("Login", format!("{} {}", login.scenario, login.attempt.status))),
        );
        facts
            .extend(self.hooks.iter().map(|hook| ("Hook", format!("{} {}", hook.name, hook.attempt.status))));
        facts.extend(
            self.remedies.iter().map(|tried| ("Remedy", format!("{}: {}", tried.remedy, tried.reason))),
        );
        for pass in self.attempts.iter().filter(|pass| pass.relaxed_web) {
            let added: Vec<_> = pass
                .added_arguments
                .iter()
                .map(String::as_str)
                .chain(pass.bypassed_csp.then_some("CSP bypassed"))
                .collect();
            facts.push(("Relaxed web", added.join(", ")));
        }
        facts.extend(self.cleanup.may_remain.iter().map(|what| ("May remain", what.clone())));
        facts.extend(self.cleanup.not_owned.iter().map(|what| ("Left alone", what.clone())));
        facts
    }
}

/// Names and page text stay text: they cannot become links, HTML or table cells.
fn escape(text: &str) -> String {
    let marked =
        |character: char| "\\`*_[]<>|#&!~".contains(character).then_some('\\').into_iter().chain([character]);
    inert_line(text).chars().flat_map(marked).collect()
}

pub(super) fn markdown(report: &Report) -> String {
    let list = |items: Vec<(&str, String)>| {
        let item = |(name, text): &(&str, String)| match text.starts_with("| ") {
            true => format!(
                "- {name}:\n\n{}\n",
                String::from_iter(text.lines().map(|line| format!("      {}\n", inert_line(line))))
            ),
            false => format!("- {name}: {}\n", escape(text)),
        };
        items.iter().map(item).collect::<String>()
    };
    let mut out = format!("# {}: {}\n\n", escape(&report.project), report.status);
    _ = writeln!(
        out,
        "Started {}, took {}: {}.\n\n{}",
        report.started_at,
        time(report.duration_ms),
        report.tally(),
        list(report.facts())
    );
    out += "| Test | Type | Status | Time | Files |\n|---|---|---|---|---|\n";
    for test in &report.tests {
        let files = test.deciding_attempt().into_iter().flat_map(|attempt| &attempt.files);
        let files: Vec<_> = files.map(|file| format!("[{}]({})", file.role, link(&file.path))).collect();
        _ = writeln!(
            out,
            "| {} | {} | {} | {} | {} |",
            escape(&test.name),
            test.kind,
            test.verdict(),
            time(test.duration_ms),
            files.join(", ")
        );
    }
    let notes: Vec<_> = report
        .tests
        .iter()
        .flat_map(|test| test.notes().map(|note| format!("- {}: {}\n", escape(&test.name), escape(note))))
        .collect();
    if !notes.is_empty() {
        _ = write!(out, "\n## Notes\n\n{}", notes.concat());
    }
    for found in &report.diagnostics {
        let title = found.test.as_deref().map_or("The run".into(), escape);
        _ = write!(
            out,
            "\n## {title}\n\n`{}` ({}): {}\n\n{}",
            found.code,
            found.category,
            escape(&found.message),
            list(found.details())
        );
    }
    if !report.services.is_empty() {
        out += "\n## Services\n\n";
    }
    for service in &report.services {
        _ = writeln!(
            out,
            "- {}: {}, [log]({})",
            escape(&service.name),
            service.readiness(),
            link(&service.log)
        );
    }
    out
}

impl crate::report::ServiceResult {
    pub(super) fn readiness(&self) -> String {
        let errors = (self.errors > 0).then(|| firn_core::text::count(self.errors, "error"));
        let state: String = match self.ready_ms {
            Some(_) if self.reused => "already running".into(),
            Some(millis) => {
                let ending = self.ended.as_ref().map(|how| format!(", and ended during the run ({how})"));
                format!("ready in {}{}", time(millis), ending.unwrap_or_default())
            }
            None => "never ready".into(),
        };
        state + &around("; printed ", errors, " during failed requests")
    }
}
