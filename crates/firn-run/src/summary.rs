//! `summary.md`: the report for a person.

use std::fmt::Write;
use std::time::Duration;

use firn_core::duration::Span;
use firn_core::text::inert_line;

use crate::Report;

/// Names and page text stay text: they cannot become links, HTML or table cells.
fn escape(text: &str) -> String {
    let marked =
        |character: char| "\\`*_[]<>|#&!~".contains(character).then_some('\\').into_iter().chain([character]);
    inert_line(text).chars().flat_map(marked).collect()
}

pub(crate) fn markdown(report: &Report) -> String {
    let time = |millis| Span(Duration::from_millis(millis));
    let mut out = format!("# {}: {}\n\n", escape(&report.project), report.status);
    _ = writeln!(
        out,
        "Started {}, took {}: {}.\n",
        report.started_at,
        time(report.duration_ms),
        report.tally()
    );
    if let Some(error) = &report.error {
        _ = writeln!(out, "{}\n", escape(&error.to_string()));
    }
    out += "| Test | Type | Status | Time | Files |\n|---|---|---|---|---|\n";
    for test in &report.tests {
        let files = [("log", &test.log), ("screenshot", &test.screenshot)];
        let files: Vec<_> =
            files.iter().filter_map(|(kind, path)| Some(format!("[{kind}]({})", path.as_ref()?))).collect();
        _ = writeln!(
            out,
            "| {} | {} | {} | {} | {} |",
            escape(&test.name),
            test.kind,
            test.status,
            time(test.duration_ms),
            files.join(", ")
        );
    }
    for (test, error) in report.tests.iter().filter_map(|test| Some((test, test.error.as_ref()?))) {
        _ = writeln!(out, "\n## {}\n\n{}", escape(&test.name), escape(&error.to_string()));
    }
    if !report.services.is_empty() {
        out += "\n## Services\n\n";
    }
    for service in &report.services {
        let ready =
            service.ready_ms.map_or("never ready".to_owned(), |millis| format!("ready in {}", time(millis)));
        _ = writeln!(out, "- {}: {ready}, [log]({})", escape(&service.name), service.log);
    }
    out
}
