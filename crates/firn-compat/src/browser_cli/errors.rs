//! firn's errors in browser-cli's codes.

use firn_core::{Code, Error};
use serde_json::json;

/// browser-cli's `error_code` and exit status for an error.
pub fn codes(error: &Error) -> (&str, u8) {
    let own = error
        .details
        .as_deref()
        .and_then(|details| Some((details["error_code"].as_str()?, details["exit_code"].as_u64()? as u8)));
    own.unwrap_or(match error.code {
        Code::InternalError | Code::TaskFailed => ("INTERNAL_ERROR", 1),
        Code::InvalidInput
        | Code::ConfigInvalid
        | Code::FileExists
        | Code::FileNotFound
        | Code::UrlRefused => ("INVALID_INPUT", 2),
        Code::EmptyContent => ("EMPTY_CONTENT", 66),
        Code::BrowserNotFound | Code::LaunchFailed | Code::NoDisplay => ("BROWSER_UNAVAILABLE", 69),
        Code::ProfileBusy | Code::ProfileIncompatible => ("PROFILE_UNAVAILABLE", 73),
        Code::NoActiveTab => ("NO_ACTIVE_TAB", 75),
        Code::AgentActiveTabBusy => ("AGENT_ACTIVE_TAB_BUSY", 75),
        Code::TabNotFound => ("TAB_NOT_FOUND", 75),
        Code::NoSnapshotContext => ("NO_SNAPSHOT_CONTEXT", 75),
        Code::RefNotFound => ("REF_NOT_FOUND", 75),
        Code::StaleSnapshot => ("STALE_SNAPSHOT", 75),
        Code::AmbiguousRef => ("AMBIGUOUS_REF", 75),
        Code::DaemonUnavailable | Code::DaemonVersionMismatch => ("DAEMON_NOT_AVAILABLE", 75),
        Code::Unsupported => ("DRIVER_UNSUPPORTED", 75),
        Code::Cancelled | Code::BrowserLost | Code::TabCrashed => ("TEMPORARY_FAILURE", 75),
        Code::AutomationNotFound | Code::RunNotFound => ("NOT_FOUND", 75),
        Code::RunTimedOut => ("AUTOMATION_RUN_TIMEOUT", 75),
        _ => ("OPERATION_FAILED", 75),
    })
}

pub fn coded(error: Error, error_code: &str, exit_code: u8) -> Error {
    error.with_details(json!({"error_code": error_code, "exit_code": exit_code}))
}

pub(crate) fn with_codes(error: Error) -> Error {
    let (error_code, exit_code) = codes(&error);
    coded(error.clone(), error_code, if exit_code == 1 { 75 } else { exit_code })
}
