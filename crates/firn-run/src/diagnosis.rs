//! For each failure: its category, the proof, what was tried, and what to do now.

use firn_core::detail::{ACTUAL, Detail, EXPECTED, NEAREST};
use firn_core::runtime::Defence;
use firn_core::{Code, Error};
use serde_json::Value;

use crate::report::{Attempt, Diagnostic, Reason, Remedy, Report, Status, TestResult};

const CITED_STOPS: usize = 10;

/// Lines such as `expected "a"` and `actual "b"`, an output or a diff, and the suggested edit for a locator that failed.
pub fn comparison(error: &Error) -> Vec<String> {
    let line = |(name, detail): (&str, Detail<Value>)| {
        Some(format!("{name} {}", firn_core::text::quote(error.detail(detail)?.as_str()?)))
    };
    let edit = error.detail(NEAREST).map(|_| format!("next: {}", error.hint));
    [("expected", EXPECTED), ("actual", ACTUAL)]
        .into_iter()
        .filter_map(line)
        .chain(error.lines())
        .chain(edit)
        .collect()
}

fn diagnostic(
    test: Option<&str>,
    error: &Error,
    attempt: Option<&Attempt>,
    remedies_tried: Vec<Remedy>,
) -> Diagnostic {
    let mut proof = comparison(error);
    if let Some(attempt) = attempt {
        proof.extend(attempt.server_side());
        proof.extend(attempt.blocks.iter().map(|block| format!("{} block: {}", block.kind, block.proof)));
        proof.extend(attempt.stopped.iter().take(CITED_STOPS).cloned());
        proof.extend(attempt.files.iter().map(|file| format!("{} {}", file.role, file.path)));
    }
    if proof.is_empty() {
        proof.push(error.message.clone());
    }
    Diagnostic {
        test: test.map(str::to_owned),
        code: error.code,
        category: error.code.category(),
        message: error.message.clone(),
        proof,
        remedies_tried,
        next: error.hint.to_string(),
        needs_confirmation: matches!(error.code, Code::ConfirmationRequired | Code::ConfirmationDeclined)
            || attempt.is_some_and(|attempt| attempt.declared_write),
    }
}

fn cure(defence: Defence) -> &'static str {
    match defence {
        Defence::Cors => "make that server allow the page's origin with CORS headers",
        Defence::Csp => "allow it in the page's Content-Security-Policy",
        Defence::Certificate => {
            "give that server a certificate that the browser trusts, or add its own to policy.trustCertificates"
        }
        Defence::MixedContent => "load it over HTTPS",
    }
}

fn of_test(test: &TestResult) -> Option<Diagnostic> {
    // A pass with relaxed web leaves the failure before it standing.
    let failed = test.deciding_run().iter().rfind(|attempt| attempt.reason != Reason::RelaxedWeb)?;
    let remedy = |attempt: &Attempt| match attempt.reason {
        Reason::NewBrowser => Some(Remedy::NewBrowser),
        Reason::RelaxedWeb => Some(Remedy::RelaxedWeb),
        Reason::First | Reason::Retry | Reason::Repeat => None,
    };
    let error = failed.error.as_ref().filter(|_| test.status != Status::Cancelled)?;
    let mut found =
        diagnostic(Some(&test.name), error, Some(failed), test.attempts.iter().filter_map(remedy).collect());
    if let Some(block) = failed.blocks.first() {
        found.next = match test.status {
            Status::PassedWithRelaxedWeb => format!("{}; users' browsers block it", cure(block.kind)),
            _ => format!(
                "if the {} block is the cause, {}; otherwise {}",
                block.kind,
                cure(block.kind),
                found.next
            ),
        };
    }
    if failed.blocked_write {
        found.needs_confirmation = true;
        found.next = format!(
            "if it needs the write that was blocked, give it externalWrite, or name the request in policy.localOrigins or \
             policy.readOnlyRequests; otherwise {}",
            found.next
        );
    }
    Some(found)
}

pub(crate) fn diagnose(report: &Report) -> Vec<Diagnostic> {
    let of_run = report.error.as_ref().map(|error| {
        let login = report.cause();
        let mut found =
            diagnostic(None, error, login, report.remedies.iter().map(|tried| tried.remedy).collect());
        let logs = report.services.iter().filter(|_| error.code == Code::ServiceFailed);
        found.proof.extend(logs.map(|service| format!("log {}", service.log)));
        found
    });
    of_run.into_iter().chain(report.tests.iter().filter_map(of_test)).collect()
}
