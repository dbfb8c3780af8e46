//! What the process that keeps a project's services up can be asked, and the errors that services print.

use std::collections::BTreeMap;
use std::fmt;

use firn_core::text::{around, inert_line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How the names of those processes' sockets begin, among the home's channels.
pub const SOCKET_PREFIX: &str = "services-";
const SHOWN_ERRORS: usize = 3;

/// `Stop` must keep its form, since any other build may send it.
#[derive(Serialize, Deserialize)]
pub enum ServicesRequest {
    /// Answered, with nothing, once the services have ended.
    Stop,
    Status,
    Logs(LogQuery),
    /// Answered with the [`MatchedError`]s of those requests that went to one of its services.
    Errors(Vec<FailedRequest>),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServicesStatus {
    pub pid: u32,
    pub is_ready: bool,
    pub started_ms: f64,
    pub base_url: Option<String>,
    pub services: Vec<ServiceStatus>,
    /// A hash of the services' commands, folders, variables and ports.
    pub fingerprint: String,
    /// The number of the last line of output.
    pub cursor: u64,
}

impl ServicesStatus {
    pub fn ports(&self) -> BTreeMap<String, u16> {
        self.services.iter().filter_map(|one| Some((one.name.clone(), one.port?))).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ServiceStatus {
    pub name: String,
    pub port: Option<u16>,
    /// How it ended, if it has.
    pub ended: Option<String>,
    /// Whether it ended with a fault, unlike a program that has done its work.
    pub failed: bool,
}

#[derive(Serialize, Deserialize)]
pub struct LogQuery {
    pub service: Option<String>,
    /// The lines after this one. Without it, the last lines.
    pub cursor: Option<u64>,
    pub limit: usize,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogLine {
    pub number: u64,
    pub service: String,
    pub time_ms: f64,
    pub text: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogPage {
    pub lines: Vec<LogLine>,
    pub next_cursor: u64,
    /// How many lines the limit has left out: later ones if there was a cursor, else earlier ones.
    pub more: usize,
    /// How many lines after the cursor, of any service, are no longer kept.
    pub dropped: u64,
}

/// A request to this machine that got an error status, or no answer. Times are since 1970.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedRequest {
    pub port: u16,
    pub status: Option<u16>,
    pub began_ms: f64,
    pub ended_ms: f64,
}

impl FailedRequest {
    /// `None` unless the URL names this machine.
    pub fn to(url: &str, status: Option<u16>, began_ms: f64, ended_ms: f64) -> Option<Self> {
        let url = url.parse::<url::Url>().ok().filter(firn_core::address::is_local)?;
        Some(Self { port: url.port_or_known_default()?, status, began_ms, ended_ms })
    }

    /// Whether the server is to blame, and so is likely to print something.
    pub fn is_server_fault(&self) -> bool {
        self.status.is_none_or(|status| status >= 500)
    }
}

#[derive(Serialize, Deserialize)]
pub struct MatchedError {
    /// The index of the request during which it was printed.
    pub request: usize,
    pub error: ServerError,
}

/// The last few errors, each once.
pub fn distinct(mut matched: Vec<MatchedError>) -> Vec<ServerError> {
    let mut errors = Vec::new();
    while let Some(MatchedError { error, .. }) = matched.pop().filter(|_| errors.len() < SHOWN_ERRORS) {
        if !errors.contains(&error) {
            errors.insert(0, error);
        }
    }
    errors
}

/// An error that a service printed while a request failed. Only their times tie the two together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerError {
    pub service: String,
    pub message: String,
    /// The frames of its stack that are in the project's own files, the innermost first.
    pub frames: Vec<StackFrame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StackFrame {
    pub function: Option<String>,
    /// From the project's folder.
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
}

impl ServerError {
    pub fn lines(&self) -> Vec<String> {
        let frames = self.frames.iter().map(|StackFrame { function, file, line, column }| {
            format!("  at {}{file}:{line}{}", around("", function.as_ref(), " "), around(":", *column, ""))
        });
        let first = format!("server error in {} (matched by time): {}", self.service, self.message);
        [first].into_iter().chain(frames).map(|line| inert_line(&line)).collect()
    }
}

impl fmt::Display for ServerError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.lines().join("\n"))
    }
}

/// What a development server's error overlay says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BuildError {
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl fmt::Display for BuildError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = around(":", self.line, &around(":", self.column, ""));
        let place = around(" at ", self.file.as_ref(), &numbers);
        out.write_str(&inert_line(&format!("build error{place}: {}", self.message)))
    }
}
