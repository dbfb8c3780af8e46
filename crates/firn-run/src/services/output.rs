//! The latest lines of all services, each with its time, and the errors among them that belong to failed requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use firn_core::duration::now_ms;
use firn_core::locked;
use firn_core::text::shorten;
use firn_protocol::services::{FailedRequest, LogLine, LogPage, LogQuery, MatchedError, ServerError};

use super::stack_traces::{ProjectFiles, errors_in};
use crate::Plan;

const KEPT_BYTES: usize = 8 << 20;
const LONGEST_LINE: usize = 8000;
/// What a line costs beside its text.
const LINE_BYTES: usize = 100;
/// How long after its answer a server may still print a request's error. Express and Flask answer first.
const GRACE_MS: f64 = 250.0;
/// A stack is taken to be complete after this much silence.
const SILENCE_MS: f64 = 25.0;
/// The browser's clock and ours are read at different moments.
const CLOCK_SLACK_MS: f64 = 2.0;
const POLL: Duration = Duration::from_millis(5);
const MOST_FOR_A_REQUEST: usize = 2;

#[derive(Default)]
struct Lines {
    kept: VecDeque<LogLine>,
    bytes: usize,
    last_number: u64,
}

#[derive(Default)]
pub(super) struct Output(Mutex<Lines>);

/// Adds one service's lines.
pub(crate) struct OutputWriter {
    output: Arc<Output>,
    service: String,
}

impl OutputWriter {
    pub(super) fn to(output: &Arc<Output>, service: &str) -> Self {
        Self { output: output.clone(), service: service.to_owned() }
    }

    pub fn add(&self, text: &str) {
        let (mut lines, time_ms) = (locked(&self.output.0), now_ms());
        for text in text.lines().map(|line| shorten(line, LONGEST_LINE).into_owned()) {
            lines.last_number += 1;
            lines.bytes += LINE_BYTES + text.len();
            let number = lines.last_number;
            lines.kept.push_back(LogLine { number, service: self.service.clone(), time_ms, text });
        }
        while lines.bytes > KEPT_BYTES
            && let Some(oldest) = lines.kept.pop_front()
        {
            lines.bytes -= LINE_BYTES + oldest.text.len();
        }
    }
}

/// The request that was under way at that time, or else the one that had ended last.
fn request_at(time_ms: f64, requests: &[(usize, &FailedRequest)]) -> Option<usize> {
    let may_be = |(_, one): &&(usize, &FailedRequest)| {
        (one.began_ms - CLOCK_SLACK_MS..=one.ended_ms + GRACE_MS).contains(&time_ms)
    };
    let rank = |one: &FailedRequest| {
        (!one.is_server_fault(), time_ms > one.ended_ms, (time_ms - one.ended_ms).abs() as u64)
    };
    requests.iter().filter(may_be).min_by_key(|(_, one)| rank(one)).map(|(index, _)| *index)
}

impl Output {
    pub fn cursor(&self) -> u64 {
        locked(&self.0).last_number
    }

    /// Goes on from the numbers of the services that ran before, so that their cursors stay valid.
    pub fn continue_after(&self, cursor: u64) {
        locked(&self.0).last_number = cursor;
    }

    pub fn page(&self, LogQuery { service, cursor, limit }: &LogQuery) -> LogPage {
        let all = locked(&self.0);
        let is_wanted = |line: &&LogLine| {
            Some(line.number) > *cursor && service.as_ref().is_none_or(|name| *name == line.service)
        };
        let wanted = Vec::from_iter(all.kept.iter().filter(is_wanted));
        let more = wanted.len().saturating_sub(*limit);
        let shown = if cursor.is_some() { &wanted[..wanted.len() - more] } else { &wanted[more..] };
        let cut_at = shown.last().filter(|_| cursor.is_some() && more > 0);
        let last_dropped = all.last_number - all.kept.len() as u64;
        LogPage {
            lines: shown.iter().copied().cloned().collect(),
            next_cursor: cut_at.map_or(all.last_number, |line| line.number),
            more,
            dropped: cursor.map_or(0, |cursor| last_dropped.saturating_sub(cursor)),
        }
    }

    /// Waits a moment for what a server prints after it has answered.
    pub fn errors_during(&self, plan: &Plan, failed: &[FailedRequest]) -> Vec<MatchedError> {
        let is_served = |(_, one): &(usize, &FailedRequest)| {
            plan.services.iter().any(|service| service.ports.contains(&one.port))
        };
        let requests = Vec::from_iter(failed.iter().enumerate().filter(is_served));
        let faults = requests.iter().filter(|(_, one)| one.is_server_fault());
        let last = faults.max_by(|one, other| one.1.ended_ms.total_cmp(&other.1.ended_ms));
        let deadline = last.map_or(0.0, |(_, one)| one.ended_ms.min(now_ms()) + GRACE_MS);
        loop {
            let is_silent =
                locked(&self.0).kept.back().is_none_or(|line| now_ms() - line.time_ms > SILENCE_MS);
            let (is_late, found) = (now_ms() >= deadline, self.matched(plan, &requests));
            let is_traced = |one: &MatchedError| {
                Some(one.request) == last.map(|(index, _)| *index) && !one.error.frames.is_empty()
            };
            if is_late || (is_silent && found.iter().any(is_traced)) {
                return found;
            }
            std::thread::sleep(POLL);
        }
    }

    fn matched(&self, plan: &Plan, requests: &[(usize, &FailedRequest)]) -> Vec<MatchedError> {
        let during = |line: &&LogLine| request_at(line.time_ms, requests).is_some();
        let lines = Vec::from_iter(locked(&self.0).kept.iter().filter(during).cloned());
        let mut found = Vec::new();
        for service in &plan.services {
            let own = lines.iter().filter(|line| line.service == service.name);
            let files = ProjectFiles::of(&plan.project.root, &service.program.folder);
            found.extend(
                errors_in(own.map(|line| (line.time_ms, line.text.as_str())), &files).into_iter().filter_map(
                    |printed| {
                        let error = ServerError {
                            service: service.name.clone(),
                            message: printed.message,
                            frames: printed.frames,
                        };
                        Some(MatchedError { request: request_at(printed.time_ms, requests)?, error })
                    },
                ),
            );
        }
        // Beside an error in the project's code, the others are mostly its echoes, such as a proxy's.
        found.sort_by_key(|one| (one.request, one.error.frames.is_empty()));
        let mut kept = Vec::<MatchedError>::new();
        for one in found {
            let earlier = Vec::from_iter(kept.iter().filter(|other| other.request == one.request));
            let is_echo = |other: &&MatchedError| {
                other.error == one.error || (one.error.frames.is_empty() && !other.error.frames.is_empty())
            };
            if earlier.len() < MOST_FOR_A_REQUEST && !earlier.iter().any(is_echo) {
                kept.push(one);
            }
        }
        kept
    }
}
