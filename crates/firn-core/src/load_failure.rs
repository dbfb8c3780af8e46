//! Why a request or a page did not load.

use std::fmt;

use crate::browser_options::TRUST_HINT;
use crate::runtime::Defence;
use crate::{Code, Error, redact};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FailureKind {
    Cancelled,
    /// A `route` rule blocked the request.
    Route,
    HostRule,
    WriteGuard,
    /// The browser did not send the request, because of this defence or for a reason of its own.
    NotSent(Option<Defence>),
    /// The browser sent the request, and then refused the response.
    Refused(Defence),
    Network,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoadFailure {
    pub kind: FailureKind,
    pub text: String,
}

impl fmt::Display for LoadFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl std::error::Error for LoadFailure {}

impl LoadFailure {
    pub fn new(kind: FailureKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    pub fn network(cause: impl Into<String>) -> Self {
        Self::new(FailureKind::Network, cause)
    }

    pub fn host_rule(rule: impl fmt::Display) -> Self {
        Self::new(FailureKind::HostRule, format!("blocked by {rule}"))
    }

    pub fn write_guard() -> Self {
        Self::new(FailureKind::WriteGuard, "blocked by the write guard")
    }

    /// Whether a host rule or the write guard stopped the request.
    pub fn is_by_policy(&self) -> bool {
        matches!(self.kind, FailureKind::HostRule | FailureKind::WriteGuard)
    }

    /// Whether the user had the request stopped, so that it is no fault of the page.
    pub fn is_intended(&self) -> bool {
        self.is_by_policy() || self.kind == FailureKind::Route
    }

    /// `what` is the thing that could not be done.
    pub fn error(&self, what: &str) -> Error {
        let (code, hint) = match self.kind {
            FailureKind::WriteGuard => {
                (Code::RequestBlocked, "leave the write out, or ask whoever set the guard")
            }
            FailureKind::HostRule => (Code::RequestBlocked, "go elsewhere, or ask whoever set the rule"),
            FailureKind::Refused(Defence::Certificate) => (Code::NavigationFailed, TRUST_HINT),
            _ if self.text.contains("ERR_EMPTY_RESPONSE") && what.contains("http://") => (
                Code::NavigationFailed,
                "check the server's log; if it speaks HTTPS, use https://, which a service gets from its ready.url",
            ),
            _ => (Code::NavigationFailed, "check the URL, and that its server is running"),
        };
        Error::new(code, format!("{what}: {self}"), hint)
    }

    pub fn not_loaded(&self, url: &str) -> Error {
        self.error(&format!("cannot load {}", redact::text(url)))
    }
}
