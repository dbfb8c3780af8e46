//! A run as an ordered stream of events. The terminal and the evidence only render it.

use std::fmt;

use firn_core::Error;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Blocked,
    Cancelled,
    /// Of a test that was never started.
    #[default]
    Skipped,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub status: Status,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_json")]
    pub error: Option<Error>,
    /// Files in the run's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServiceResult {
    pub name: String,
    /// `None` if it never became ready.
    pub ready_ms: Option<u64>,
    pub log: String,
}

#[derive(Clone, Debug)]
pub enum Event {
    ServiceStarted(ServiceResult),
    TestFinished(TestResult),
    /// Something other than a test ended or spoilt the run.
    Aborted(Error),
}

pub(crate) fn as_json<S: serde::Serializer>(error: &Option<Error>, out: S) -> Result<S::Ok, S::Error> {
    error.as_ref().map(Error::to_json).serialize(out)
}
