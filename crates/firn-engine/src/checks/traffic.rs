//! All that a check's tabs did, as evidence: their requests and messages, what the browser blocked, and what went out.

use firn_core::boundary::WritePolicy;
use firn_core::duration::iso_time;
use firn_core::load_failure::FailureKind;
use firn_core::redact;
use firn_core::runtime::Block;
use firn_core::text::{inert_line, shorten};
use firn_protocol::changes::DownloadReport;
use firn_protocol::lease::Traffic;
use serde_json::json;
use url::Url;

use super::error_count::errors_of;
use crate::logs::{Message, Request, Reveal};
use crate::page::TabSet;
use crate::{conditions, dev_server, downloads, logs, storage, write_guard};

const KEPT_BLOCKS: usize = 10;
const KEPT_STOPS: usize = 100;

fn request_block(request: &Request) -> Option<Block> {
    let kind = match request.failure.as_ref()?.kind {
        FailureKind::NotSent(Some(defence)) | FailureKind::Refused(defence) => defence,
        _ => return None,
    };
    Some(Block { kind, proof: request.line(request.page, Reveal(false)).to_string() })
}

fn may_have_written_outside(request: &Request, policy: &WritePolicy) -> bool {
    let never_left = request
        .failure
        .as_ref()
        .is_some_and(|failure| failure.is_intended() || matches!(failure.kind, FailureKind::NotSent(_)));
    !never_left
        && !request.is_mocked
        && Url::parse(&request.url).is_ok_and(|url| policy.is_external_write(&request.method, &url))
}

fn message_block(message: &Message) -> Option<Block> {
    Some(Block { kind: message.defence?, proof: shorten(&redact::log(&message.text), 400).into_owned() })
}

/// `with_errors` adds the first errors of the pages, whose source maps take time to load.
pub async fn traffic(tabs: &TabSet, with_errors: bool) -> Traffic {
    let mut traffic =
        Traffic { origins: storage::visited(tabs).borrow().iter().cloned().collect(), ..Traffic::default() };
    if with_errors {
        let (thrown, logged): (Vec<_>, _) = errors_of(tabs.ever(), None)
            .described()
            .await
            .into_iter()
            .partition(|(_, was_thrown)| *was_thrown);
        for tab in tabs.ever() {
            traffic.failed_requests.extend(dev_server::failed_requests(&tab, 0).await);
        }
        if let Ok(tab) = tabs.get(None) {
            traffic.build_error = dev_server::build_error(&tab, "".as_ref()).await;
        }
        traffic.has_thrown = !thrown.is_empty();
        traffic.errors = thrown.into_iter().chain(logged).map(|(line, _)| line).collect();
    }
    let guard = conditions::conditions(tabs).writes.clone();
    for tab in tabs.ever().into_iter().chain(tabs.workers()) {
        let records = logs::logs_of(&tab);
        // An extension's worker has the write guard of the set that loaded it.
        let writes = Vec::from_iter(
            write_guard::guard_slot(&tab).borrow().iter().flat_map(|guard| guard.take_stopped()),
        );
        traffic.has_blocked_write |= !writes.is_empty();
        traffic.stopped.extend(writes);
        for request in records.requests.iter() {
            let by_host = request.failure.as_ref().filter(|failure| failure.kind == FailureKind::HostRule);
            let line = by_host.map(|rule| {
                format!("{} {} {rule}", request.method, shorten(&redact::text(&request.url), 300))
            });
            traffic.stopped.extend(
                line.filter(|line| traffic.stopped.len() < KEPT_STOPS && !traffic.stopped.contains(line)),
            );
        }
        traffic.requests.extend(records.requests.iter().map(|request| json!(request.line(0, Reveal(false)))));
        traffic.console.extend(records.messages.iter().map(|message| {
            let text = inert_line(&redact::body(&message.text));
            format!("{} {} {} {text}", iso_time(message.time_ms), tab.id(), message.kind)
        }));
        traffic.dropped += records.requests.dropped() + records.messages.dropped();
        traffic.blocks.extend(records.requests.iter().filter_map(request_block));
        traffic.blocks.extend(records.messages.iter().filter_map(message_block));
        let write = records.requests.iter().find(|request| may_have_written_outside(request, &guard.policy));
        let write = write.map(|request| format!("it sent {} {}", request.method, redact::text(&request.url)));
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
    let done = |download| if let DownloadReport::Done { path, .. } = download { Some(path) } else { None };
    traffic.downloads = downloads::downloads(tabs).into_iter().filter_map(done).collect();
    traffic
}
