//! How a run holds a browser. Each lease has tabs of its own, which close with its connection.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use firn_core::boundary::WritePolicy;
use firn_core::runtime::Block;
use firn_core::secrets::Secret;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::services::{BuildError, FailedRequest};

/// Local storage and IndexedDB by origin, as the page script serializes them.
pub type Stored = BTreeMap<String, Value>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Login {
    pub cookies: Vec<firn_core::cookies::Cookie>,
    pub stored: Stored,
    /// The profile's file of passkeys.
    pub passkeys: Option<std::path::PathBuf>,
}

/// The cookies and storage that a lease's tabs begin with.
#[derive(Default, Serialize, Deserialize)]
pub enum Start {
    /// The profile's own cookies and storage. Its service workers are bypassed.
    #[default]
    Profile,
    /// Like `Profile`, for a profile that was empty and so has no old service worker to bypass.
    NewProfile,
    Empty,
    Copy(Login),
}

#[derive(Default, Serialize, Deserialize)]
pub struct LeaseOptions {
    /// The id of the lease whose browser this one shares. With `None` it leads, and starts the browser if need be.
    pub beside: Option<u64>,
    pub start: Start,
    /// Values to redact for as long as the lease lasts.
    pub secrets: Vec<String>,
    /// The secrets that the run's steps enter as text, by name.
    pub bound_secrets: Vec<(String, Secret)>,
    /// The origins that the config names.
    pub named_origins: Vec<firn_core::boundary::OriginRule>,
    pub writes: WritePolicy,
    /// Whether external writes are stopped.
    pub is_guarded: bool,
    /// Whether its pages' coverage is recorded.
    pub records_coverage: bool,
}

#[derive(Serialize, Deserialize)]
pub struct LeaseInfo {
    pub id: u64,
    pub version: String,
    pub headful: bool,
    /// The browser's pid, if it was launched for this lease.
    pub started: Option<u32>,
    /// The URL of the Grid session, for the run to delete if the daemon cannot.
    pub grid_session: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Released {
    /// Whether the browser stays open, for someone else.
    pub shared: bool,
    /// Descriptions of what the release failed to clean up.
    pub remaining: Vec<String>,
}

/// The redacted network and console logs of all the lease's tabs, closed ones included.
#[derive(Default, Serialize, Deserialize)]
pub struct Traffic {
    pub requests: Vec<Value>,
    pub console: Vec<String>,
    /// The first few errors of its pages, the uncaught ones first.
    pub errors: Vec<String>,
    /// Whether one of those is uncaught.
    pub has_thrown: bool,
    /// Like `errors`, these two are given only on request.
    pub failed_requests: Vec<FailedRequest>,
    pub build_error: Option<BuildError>,
    /// How many requests and messages are no longer kept.
    pub dropped: u64,
    pub blocks: Vec<Block>,
    /// Why something beyond this machine may have been changed.
    pub outside: Option<String>,
    /// The requests that a host rule or the write guard stopped, each with its rule.
    pub stopped: Vec<String>,
    /// Whether the write guard stopped one of the requests in `stopped`.
    pub has_blocked_write: bool,
    pub origins: Vec<String>,
    /// The files that were downloaded. They last as long as the lease.
    pub downloads: Vec<PathBuf>,
}

/// A command that a task has run in a lease's tabs.
#[derive(Serialize, Deserialize)]
pub struct TaskStep {
    /// The command with its target or URL, and without the text that it entered.
    pub label: String,
    pub passed: bool,
    pub duration_ms: u64,
    /// Whether it may have changed a page, or something beyond it.
    pub acts: bool,
    /// The file that it wrote.
    pub file: Option<PathBuf>,
}

/// The source files behind the scripts that pages on this machine have loaded.
#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    pub sources: Vec<SourceCoverage>,
    /// The paths of the packages' scripts that they have loaded.
    pub packages: BTreeSet<String>,
    /// A hash of each style sheet of the last page.
    pub styles: BTreeSet<String>,
    /// A hash of each request by which they may have changed a server's data.
    pub writes: BTreeSet<String>,
    /// Why some of them may be missing.
    pub gap: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceCoverage {
    /// Its URL, or its name in a source map.
    pub name: String,
    /// The `source_hash` of its text.
    pub hash: String,
    pub hash_without_imports: String,
    /// Whether any of its functions has run, or may have.
    pub is_executed: bool,
    /// Each line that has code, from 1, and whether any of that has run.
    pub lines: BTreeMap<u32, bool>,
}
