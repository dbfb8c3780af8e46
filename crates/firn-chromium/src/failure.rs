//! What the browser's error texts mean.

use std::fmt;

use firn_core::load_failure::{FailureKind, LoadFailure};
use firn_core::runtime::Defence;

use crate::cdp::page::Navigated;
use crate::events::{Issue, RequestPaused, RequestUpdate};

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    Refused(Refusal),
    /// The session or the whole connection ended before the reply came.
    Gone,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if let Self::Refused(refusal) = self { &refusal.message } else { "Session closed" })
    }
}

/// The browser's answer to a call that it did not carry out.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub reason: Reason,
    /// The browser's own words, for the user.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// The document, frame, node or object that the call named has gone.
    Vanished,
    Crashed,
    /// This browser lacks the call, or does not allow it to this client.
    Unsupported,
    InvalidValue,
    /// Another session is recording a trace.
    Busy,
    Other,
}

/// How each message that we act on begins.
const BEGINNINGS: &[(Reason, &[&str])] = &[
    (
        Reason::Vanished,
        &[
            "Cannot find context with",
            "Cannot find default execution context",
            "Cannot find execution context",
            "Execution context was destroyed",
            "Execution context with given id",
            "uniqueContextId not found",
            "Inspected target navigated or closed",
            "Not attached to an active page",
            "Session with given id not found",
            "Could not find node with",
            "Could not find object with",
            "Could not find promise with",
            "Could not compute box model",
            "No node found",
            "No node with given",
            "No frame for given",
            "No frame with given",
            "No frame found",
            "Frame with the given id was not found",
            "Frame with the given frameId is not found",
            "Frame not found",
        ],
    ),
    (Reason::Crashed, &["Target crashed"]),
    (Reason::Unsupported, &["Not allowed", "Method not available"]),
    (Reason::InvalidValue, &["Invalid"]),
    (Reason::Busy, &["Tracing has already been started", "Tracing is already started"]),
];

impl Refusal {
    pub(crate) fn new(message: String) -> Self {
        let known =
            BEGINNINGS.iter().find(|(_, starts)| starts.iter().any(|start| message.starts_with(start)));
        let otherwise = if message.ends_with("' wasn't found") { Reason::Unsupported } else { Reason::Other };
        Self { reason: known.map_or(otherwise, |(reason, _)| *reason), message }
    }
}

/// What came of `Page.navigate`.
pub enum NavigationStart {
    /// A page is on its way, if only the browser's own error page for an HTTP status.
    Loading,
    /// No page comes, as when the URL is a download.
    Aborted,
    Failed(LoadFailure),
}

impl Navigated {
    pub fn start(&self) -> NavigationStart {
        match self.error_text.as_str() {
            "net::ERR_ABORTED" => NavigationStart::Aborted,
            "" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE" | "net::ERR_INVALID_AUTH_CREDENTIALS" => {
                NavigationStart::Loading
            }
            cause => NavigationStart::Failed(LoadFailure::network(cause)),
        }
    }
}

impl RequestUpdate {
    /// Why the request failed, as the network log shows it.
    pub fn failure(&self) -> LoadFailure {
        let blocked = |defence| (FailureKind::NotSent(defence), format!("blocked ({})", self.blocked_reason));
        let cors = &self.cors_error_status.cors_error;
        let (kind, text) = match self.blocked_reason.as_str() {
            _ if self.explanation.is_some() => return self.net_error(),
            _ if cors.contains("Preflight") => {
                (FailureKind::NotSent(Some(Defence::Cors)), format!("CORS ({cors})"))
            }
            _ if !cors.is_empty() => (FailureKind::Refused(Defence::Cors), format!("CORS ({cors})")),
            "" if self.canceled => (FailureKind::Cancelled, "cancelled".into()),
            "" => return self.net_error(),
            "inspector" => (FailureKind::Route, "blocked".into()),
            "csp" => blocked(Some(Defence::Csp)),
            "mixed-content" => blocked(Some(Defence::MixedContent)),
            _ => blocked(None),
        };
        LoadFailure { kind, text }
    }

    /// Why the request failed, by the network stack's name for it.
    pub fn net_error(&self) -> LoadFailure {
        let kind = match &self.error_text {
            text if text.starts_with("net::ERR_BLOCKED_BY_CLIENT") => FailureKind::Route,
            text if text.starts_with("net::ERR_CERT_") => FailureKind::Refused(Defence::Certificate),
            _ => FailureKind::Network,
        };
        self.explanation.clone().unwrap_or_else(|| LoadFailure::new(kind, &self.error_text))
    }
}

impl Issue {
    /// The security feature (CSP or mixed content) that blocked something, if that is what the issue is about.
    pub fn defence(&self) -> Option<Defence> {
        let (policy, mixed) =
            (&self.details["contentSecurityPolicyIssueDetails"], &self.details["mixedContentIssueDetails"]);
        let by_policy = (policy.is_object() && policy["isReportOnly"] != true).then_some(Defence::Csp);
        by_policy.or((mixed["resolutionStatus"] == "MixedContentBlocked").then_some(Defence::MixedContent))
    }
}

impl RequestPaused {
    pub fn is_response(&self) -> bool {
        self.response_status_code.is_some() || self.has_failed()
    }

    pub fn has_failed(&self) -> bool {
        !self.response_error_reason.is_empty()
    }

    /// Why the server was not reached, such as `connection refused`. `None` for any other outcome.
    pub fn connection_failure(&self) -> Option<LoadFailure> {
        let reason = Some(&self.response_error_reason)
            .filter(|reason| !matches!(reason.as_str(), "" | "Failed" | "Aborted"))?;
        let spaced = reason
            .chars()
            .flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain(letter.to_lowercase()));
        Some(LoadFailure::network(spaced.collect::<String>().trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_vanished_target_counts_as_one() {
        let reason = |message: &str| Refusal::new(message.into()).reason;
        assert_eq!(reason("Cannot find context with specified id"), Reason::Vanished);
        assert_eq!(reason("No node with given id found"), Reason::Vanished);
        assert_eq!(reason("'Page.startScreenRecording' wasn't found"), Reason::Unsupported);
        assert_eq!(reason("Failed to find browser context for id 1"), Reason::Other);
        assert_eq!(reason("File not found"), Reason::Other);
    }
}
