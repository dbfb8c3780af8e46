//! The console and network logs. firn always logs, so a browser-cli capture is a range of entry numbers.

use std::ops::Range;

use firn_core::{Error, Result};
use firn_protocol::commands::{self as cmd, ConsoleMessage, ConsoleResult, NetworkResult};
use firn_protocol::requests::{Body, RequestLine};
use serde_json::{Value, json};

use super::action_call::{ActionCall, joined, pick};

const FILTERS: &str = "url_contains url_regex method status resource_type mime_contains include_static";
const SAME_IN_A_RECORD: &str = "request_id url method resource_type status ok request_headers response_headers mime_type duration_ms failed failure_reason";
const KEPT_REQUESTS: u32 = 200;
const LONGEST_TEXT: usize = 128 << 10;
const LONGEST_BINARY: usize = 64 << 10;
const LARGEST_BODY: usize = 8 << 20;

fn number_of(id: &str) -> u64 {
    id.trim_start_matches(['m', 'r']).parse().unwrap_or_default()
}

impl ActionCall<'_> {
    /// Whether to show credentials. A task gets them by default, and the command line only with `--reveal`.
    fn reveals(&self) -> bool {
        self.args["reveal"] != false
    }

    fn keeps(&self) -> bool {
        self.flag("no_clear") || self.args["clear"] == false
    }

    fn messages(&self, asked: cmd::Console) -> Result<Vec<ConsoleMessage>> {
        Ok(match self.run(asked)? {
            ConsoleResult::List(list) => list.messages,
            ConsoleResult::One(one) => vec![one.message.message],
        })
    }

    fn requests(&self, asked: cmd::Network) -> Result<Vec<RequestLine>> {
        Ok(if let NetworkResult::List(list) = self.run(asked)? { list.records } else { Vec::new() })
    }

    /// Starts or stops a capture. `newest` is the id of the log's last entry.
    fn capture(&self, log: &str, newest: Option<String>, is_on: bool) -> Result<Value> {
        let next = newest.as_deref().map_or(0, number_of) + 1;
        self.memory.change(&self.tab, |memory| {
            let range = memory.captured.entry(log.into()).or_insert(next..next);
            match is_on {
                false => range.end = next.min(range.end),
                true if range.end == u64::MAX => {}
                true => *range = next..u64::MAX,
            }
        })?;
        Ok(json!({"capturing": is_on}))
    }

    pub fn capture_console(&self, is_on: bool) -> Result<Value> {
        let newest = self.messages(cmd::Console { all: true, limit: Some(1), ..Default::default() })?.pop();
        self.capture("console", newest.map(|message| message.id), is_on)
    }

    pub fn capture_network(&self, is_on: bool) -> Result<Value> {
        let newest = self
            .requests(cmd::Network { all: true, limit: Some(1), include_static: true, ..Default::default() })?
            .pop();
        self.capture("network", newest.map(|request| request.request_id), is_on)
    }

    fn captured(&self, log: &str) -> Range<u64> {
        self.memory.read(&self.tab).captured.remove(log).unwrap_or_default()
    }

    pub fn console(&self) -> Result<Value> {
        let (asked, captured) =
            (cmd::Console { reveal: self.reveals(), ..Default::default() }, self.captured("console"));
        let listing = cmd::Console {
            kind: self.optional("message_type"),
            limit: Some(1000),
            no_clear: self.keeps(),
            ..asked.clone()
        };
        let mut messages = Vec::new();
        for mut message in self.messages(listing)? {
            if !captured.contains(&number_of(&message.id)) || message.kind == "issue" {
                continue;
            }
            // A listing shortens a long message, so fetch it whole.
            if message.text.ends_with('…') {
                let whole =
                    self.messages(cmd::Console { id: Some(message.id.clone()), ..asked.clone() })?.pop();
                message.text = whole.map_or(message.text, |whole| whole.text);
            }
            messages.extend(std::iter::repeat_n(
                pick(&message, "type text location"),
                message.count.min(1000) as usize,
            ));
        }
        Ok(json!({"messages": messages}))
    }

    pub fn network(&self) -> Result<Value> {
        let listing = cmd::Network {
            limit: Some(KEPT_REQUESTS),
            no_clear: self.keeps(),
            reveal: self.reveals(),
            ..self.with_same(FILTERS)?
        };
        let (mut requests, captured) = (self.requests(listing)?, self.captured("network"));
        // A pending request is left for a later listing.
        requests.retain(|request| {
            captured.contains(&number_of(&request.request_id)) && (request.status.is_some() || request.failed)
        });
        Ok(
            json!({"records": requests.into_iter().map(|request| self.record(request.request_id)).collect::<Result<Value>>()?}),
        )
    }

    pub fn network_wait(&self) -> Result<Value> {
        let found = self.run_within(
            self.args["timeout_seconds"].as_f64(),
            self.with_same::<cmd::NetworkWait>(FILTERS)?,
        )?;
        Ok(json!({"record": self.record(found.record.line.request_id)?}))
    }

    fn record(&self, id: String) -> Result<Value> {
        let asked = cmd::Network { id: Some(id.clone()), reveal: self.reveals(), ..Default::default() };
        let NetworkResult::One(one) = self.run(cmd::Network { all: true, ..asked.clone() })? else {
            return Err(Error::internal("there is no record"));
        };
        let (request, unavailable) = (
            one.record,
            |error: &str| json!({"kind": "unavailable", "bytes": 0, "truncated": false, "error": error}),
        );
        let body = match &request.body {
            Some(Body::Text { bytes, .. } | Body::Base64 { bytes, .. }) if *bytes > LARGEST_BODY => {
                json!({"kind": "omitted", "bytes": bytes, "truncated": true, "error": "it is larger than 8 MiB"})
            }
            Some(body @ Body::Text { bytes: ..=LONGEST_TEXT, .. }) => pick(body, "kind bytes truncated text"),
            Some(body @ Body::Base64 { bytes: ..=LONGEST_BINARY, .. }) => json!(body),
            Some(Body::Text { bytes, .. } | Body::Base64 { bytes, .. }) => {
                let path =
                    self.home.artifacts().join(format!("{}-{id}.body", firn_core::duration::now_ms() as u64));
                self.run(cmd::Network { save: Some(path.clone()), ..asked })?;
                json!({"kind": "path", "bytes": bytes, "truncated": false, "path": path})
            }
            Some(Body::Unavailable { error }) => unavailable(error),
            None => unavailable("it has none"),
        };
        let seconds = |time: &String| {
            time.parse::<jiff::Timestamp>().ok().map(|time| time.as_millisecond() as f64 / 1000.0)
        };
        let sent =
            if let Some(Body::Text { text, .. }) = &request.request_post_data { Some(text) } else { None };
        let own = json!({"request_post_data": sent, "started_at": seconds(&request.line.started_at), "ended_at": request.line.ended_at.as_ref().and_then(seconds), "body": body});
        Ok(joined(pick(&request, SAME_IN_A_RECORD), own))
    }
}
