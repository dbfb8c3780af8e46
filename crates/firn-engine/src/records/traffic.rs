//! All that a check's tabs did, as evidence: their requests and messages, what the browser blocked, and what went out.

use firn_core::boundary::WritePolicy;
use firn_core::load_failure::FailureKind;
use firn_core::redact;
use firn_core::runtime::Block;
use firn_core::text::{inert_line, shorten};
use firn_core::wire::lease::Traffic;
use serde_json::json;
use url::Url;

use super::{Message, Request, Reveal, iso_time};
use crate::{DownloadReport, TabSet};

const KEPT_BLOCKS: usize = 10;
const KEPT_STOPS: usize = 100;

impl Request {
    fn block(&self) -> Option<Block> {
        let kind = match self.failure.as_ref()?.kind {
            FailureKind::NotSent(Some(defence)) | FailureKind::Refused(defence) => defence,
            _ => return None,
        };
        Some(Block { kind, proof: self.line(self.page, Reveal(false)).to_string() })
    }

    fn may_have_written_outside(&self, policy: &WritePolicy) -> bool {
        let never_left = self
            .failure
            .as_ref()
            .is_some_and(|failure| failure.is_intended() || matches!(failure.kind, FailureKind::NotSent(_)));
        !never_left
            && !self.is_mocked
            && Url::parse(&self.url).is_ok_and(|url| policy.is_external_write(&self.method, &url))
    }
}

impl Message {
    fn block(&self) -> Option<Block> {
        Some(Block { kind: self.defence?, proof: shorten(&redact::log(&self.text), 400).into_owned() })
    }

    /// Whether the console shows it as an error, which a failed load is too.
    pub fn is_error(&self) -> bool {
        (self.problem.is_some() || self.kind == "error") && !self.handled
    }
}

impl TabSet {
    pub fn traffic(&self) -> Traffic {
        let mut traffic =
            Traffic { origins: self.visited.borrow().iter().cloned().collect(), ..Traffic::default() };
        traffic.errors = super::error_count::errors_of(self.ever(), None).1;
        let guard = self.conditions().writes.clone();
        for tab in self.ever().into_iter().chain(self.workers()) {
            let records = tab.records();
            // An extension's worker has the guard of whoever loaded it.
            traffic.stopped.extend(tab.leash.borrow().iter().flat_map(|guard| guard.take_stopped()));
            for request in records.requests.iter() {
                let by_host =
                    request.failure.as_ref().filter(|failure| failure.kind == FailureKind::HostRule);
                let line = by_host.map(|rule| {
                    format!("{} {} {rule}", request.method, shorten(&redact::text(&request.url), 300))
                });
                traffic.stopped.extend(
                    line.filter(|line| traffic.stopped.len() < KEPT_STOPS && !traffic.stopped.contains(line)),
                );
            }
            traffic
                .requests
                .extend(records.requests.iter().map(|request| json!(request.line(0, Reveal(false)))));
            traffic.console.extend(records.messages.iter().map(|message| {
                let text = inert_line(&redact::body(&message.text));
                format!("{} {} {} {text}", iso_time(message.time_ms), tab.id(), message.kind)
            }));
            traffic.dropped += records.requests.dropped() + records.messages.dropped();
            traffic.blocks.extend(records.requests.iter().filter_map(Request::block));
            traffic.blocks.extend(records.messages.iter().filter_map(Message::block));
            let write =
                records.requests.iter().find(|request| request.may_have_written_outside(&guard.policy));
            let write =
                write.map(|request| format!("it sent {} {}", request.method, redact::text(&request.url)));
            let unknown =
                (records.requests.dropped() > 0).then(|| "not all of its requests are on record".to_owned());
            traffic.outside = traffic.outside.or(write).or(unknown);
        }
        traffic.blocks.sort_by_key(|block| block.kind);
        traffic.blocks = traffic
            .blocks
            .chunk_by(|one, next| one.kind == next.kind)
            .flat_map(|alike| alike.iter().take(KEPT_BLOCKS))
            .cloned()
            .collect();
        let done =
            |download| if let DownloadReport::Done { path, .. } = download { Some(path) } else { None };
        traffic.downloads = self.downloads().into_iter().filter_map(done).collect();
        traffic
    }
}
