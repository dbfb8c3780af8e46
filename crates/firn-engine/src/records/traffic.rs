//! All that a check's tabs did, as evidence: their requests and messages, what the browser blocked, and what went out.

use firn_core::address::is_external_write;
use firn_core::runtime::{Block, Defence};
use firn_core::text::{count, inert_line, shorten};
use firn_core::wire::lease::Traffic;
use firn_core::{Progress, Result, redact};
use serde_json::json;
use url::Url;

use super::{Message, Request, Reveal, iso_time};
use crate::{DownloadReport, TabSet};

const KEPT_BLOCKS: usize = 10;

impl Request {
    fn block(&self) -> Option<Block> {
        let kind = match self.failure.as_deref()? {
            failure if failure.starts_with("CORS") => Defence::Cors,
            failure if failure.starts_with("net::ERR_CERT_") => Defence::Certificate,
            "blocked (csp)" => Defence::Csp,
            "blocked (mixed-content)" => Defence::MixedContent,
            _ => return None,
        };
        Some(Block { kind, proof: self.line(self.page, Reveal(false)).to_string() })
    }

    fn may_have_written_outside(&self) -> bool {
        let never_left = self
            .failure
            .as_ref()
            .is_some_and(|failure| failure.starts_with("blocked") || failure.contains("Preflight"));
        !never_left
            && !self.is_mocked
            && Url::parse(&self.url).is_ok_and(|url| is_external_write(&self.method, &url))
    }
}

impl Message {
    /// Only the browser's own issues count, which a page cannot forge. They also cover what makes no request.
    fn block(&self) -> Option<Block> {
        let kind = match self.text.split_once(": ").filter(|_| self.kind == "issue")? {
            ("ContentSecurityPolicy", facts) if !facts.contains("isReportOnly") => Defence::Csp,
            ("MixedContent", facts) if facts.contains("MixedContentBlocked") => Defence::MixedContent,
            _ => return None,
        };
        Some(Block { kind, proof: shorten(&redact::log(&self.text), 400).into_owned() })
    }

    /// Whether it is an uncaught or logged error that still stands.
    pub fn is_error(&self) -> bool {
        self.problem.is_some() && !self.handled
    }
}

impl TabSet {
    pub fn traffic(&self) -> Traffic {
        let mut traffic =
            Traffic { origins: self.visited.borrow().iter().cloned().collect(), ..Traffic::default() };
        for tab in self.ever().into_iter().chain(self.workers()) {
            let records = tab.records();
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
            let write = records.requests.iter().find(|request| request.may_have_written_outside());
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

    /// Fails if the tabs and workers have had more than `most` errors. With an extension's origin, only its own count.
    pub async fn expect_errors(
        &self,
        most: usize,
        origin: Option<&str>,
        progress: &Progress,
    ) -> Result<String> {
        if let Ok(tab) = self.get(None) {
            // What the page has queued is reported before this is answered.
            tab.info(progress).await?;
        }
        let (mut errors, mut first) = (0, None);
        for tab in self.ever().into_iter().chain(self.workers()) {
            let is_its_own = origin.is_none_or(|origin| tab.url().starts_with(origin));
            let is_from_there = |message: &Message| {
                message.stack.iter().any(|place| origin.is_some_and(|origin| place.url.starts_with(origin)))
            };
            let records = tab.records();
            for message in records
                .messages
                .iter()
                .filter(|message| message.is_error() && (is_its_own || is_from_there(message)))
            {
                errors += message.count as usize;
                let place = message.stack.first().map_or(String::new(), |place| format!(" at {place}"));
                first.get_or_insert_with(|| format!(": {}{place}", redact::log(&message.text)));
            }
        }
        let claim = if most == 0 {
            "no console errors".to_owned()
        } else {
            format!("at most {}", count(most, "console error"))
        };
        let actual = count(errors, "error") + &first.unwrap_or_default();
        crate::expect::judge(errors <= most, claim.clone(), &claim, &actual)
            .map_err(|error| error.with_hint("see them all with firn console --type error"))
    }
}
