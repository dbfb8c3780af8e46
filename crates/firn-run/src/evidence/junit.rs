//! `junit.xml`, in the dialect that CI servers share.

use std::fmt::Write;

use firn_core::Error;
use firn_core::text::inert_line;
use firn_core::text::markup;

use super::UNLIKE_PRODUCTION;
use crate::Report;
use crate::report::Status;

fn problem(element: &str, error: &Error) -> String {
    let text = [vec![error.to_string()], crate::comparison(error)].concat().join("\n");
    format!(
        r#"<{element} type="{}" message="{}">{}</{element}>"#,
        error.code,
        markup(&inert_line(&error.message)),
        markup(&text)
    )
}

pub(super) fn xml(report: &Report) -> String {
    let (project, seconds) = (markup(&inert_line(&report.project)), |millis: u64| millis as f64 / 1000.0);
    let (mut cases, mut failures, mut skipped) = (String::new(), 0, 0);
    let mut case = |name: &str, millis: u64, inner: String| {
        _ = writeln!(
            cases,
            r#"<testcase name="{}" classname="{project}" time="{:.3}">{inner}</testcase>"#,
            markup(&inert_line(name)),
            seconds(millis)
        );
    };
    for test in &report.tests {
        let mut inner = match (test.status, &test.error) {
            (Status::Failed, Some(error)) => {
                failures += 1;
                problem("failure", error)
            }
            (Status::Passed | Status::PassedWithRelaxedWeb, _) => test
                .attempts
                .iter()
                .filter_map(|attempt| attempt.error.as_ref())
                .map(|error| problem("flakyFailure", error))
                .collect(),
            (status, _) => {
                skipped += 1;
                format!(r#"<skipped message="{status}"/>"#)
            }
        };
        let mut said: Vec<_> = test.notes().map(|note| inert_line(note)).collect();
        if test.status == Status::PassedWithRelaxedWeb {
            let blocks = test.attempts.iter().flat_map(|attempt| &attempt.blocks);
            said.push(UNLIKE_PRODUCTION.into());
            said.extend(blocks.map(|block| format!("{} block: {}", block.kind, inert_line(&block.proof))));
        }
        if !said.is_empty() {
            _ = write!(inner, "<system-out>{}</system-out>", markup(&said.join("\n")));
        }
        case(&test.name, test.duration_ms, inner);
    }
    // Otherwise a run whose tests never started would look clean.
    report.error.iter().for_each(|error| case("firn run", 0, problem("error", error)));
    let errors = usize::from(report.error.is_some());
    let counts = format!(
        r#"name="{project}" tests="{}" failures="{failures}" errors="{errors}" time="{:.3}""#,
        report.tests.len() + errors,
        seconds(report.duration_ms)
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n<testsuite {counts} skipped=\"{skipped}\" timestamp=\"{}\">\n{cases}</testsuite>\n</testsuites>\n",
        report.started_at
    )
}
