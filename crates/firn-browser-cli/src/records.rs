//! The console and the network. firn always captures, so a capture is a range of record numbers.

use firn_core::Result;
use serde_json::{Value, json};

use crate::Engine;
use crate::visit::{Visit, items, joined, pick, text};

const FILTERS: &str = "url_contains url_regex method status resource_type mime_contains include_static";
const RECORD: &str = "request_id url method resource_type status ok request_headers request_post_data response_headers mime_type \
    started_at ended_at duration_ms failed failure_reason body";
const KEPT_REQUESTS: u32 = 200;
const LONGEST_TEXT: usize = 128 << 10;
const LONGEST_BINARY: u64 = 64 << 10;
const LARGEST_BODY: u64 = 8 << 20;

fn id_of(record: &Value) -> &Value {
    record.get("request_id").unwrap_or(&record["id"])
}

fn number_of(record: &Value) -> u64 {
    text(id_of(record)).trim_start_matches(['m', 'r']).parse().unwrap_or_default()
}

impl<E: Engine> Visit<'_, E> {
    async fn list(&self, kind: &str, args: Value) -> Result<Vec<Value>> {
        let listing = self.call(kind, args).await?;
        Ok(items(listing.get("messages").unwrap_or(&listing["records"])).to_vec())
    }

    pub async fn capture(&self, kind: &'static str, is_on: bool) -> Result<Value> {
        let newest = self
            .list(
                kind,
                json!({"all": true, "limit": 1, "include_static": (kind == "network").then_some(true)}),
            )
            .await?;
        let next = newest.last().map_or(0, number_of) + 1;
        self.remembered(|memory| {
            let range = memory.captured.entry(kind).or_insert(next..next);
            *range = if !is_on {
                range.start..next.min(range.end)
            } else if range.end == u64::MAX {
                range.clone()
            } else {
                next..u64::MAX
            };
        });
        Ok(json!({"capturing": is_on}))
    }

    async fn captured(&self, kind: &'static str, filters: Value) -> Result<Vec<Value>> {
        let range = self.remembered(|memory| memory.captured.get(kind).cloned()).unwrap_or_default();
        let keeps = self.args["no_clear"] == true || self.args["clear"] == false;
        let listed =
            self.list(kind, joined(filters, json!({"no_clear": keeps, "reveal": self.reveals()}))).await?;
        Ok(listed.into_iter().filter(|record| range.contains(&number_of(record))).collect())
    }

    pub async fn console(&self) -> Result<Value> {
        let mut messages = Vec::new();
        for mut message in
            self.captured("console", json!({"type": self.args["message_type"], "limit": 1000})).await?
        {
            if text(&message["text"]).ends_with('…') {
                let whole =
                    self.call("console", json!({"id": message["id"], "reveal": self.reveals()})).await?;
                message["text"] = whole["message"]["text"].clone();
            }
            let times = message["count"].as_u64().unwrap_or(1).min(1000) as usize;
            messages.extend(std::iter::repeat_n(
                pick(&message, "type text location"),
                if message["type"] == "issue" { 0 } else { times },
            ));
        }
        Ok(json!({"messages": messages}))
    }

    pub async fn network(&self) -> Result<Value> {
        let mut records = Vec::new();
        for listed in self
            .captured("network", joined(pick(&self.args, FILTERS), json!({"limit": KEPT_REQUESTS})))
            .await?
        {
            // One that is still open comes in a later listing.
            if !listed["status"].is_null() || listed["failed"] == true {
                records.push(self.record(id_of(&listed)).await?);
            }
        }
        Ok(json!({"records": records}))
    }

    pub async fn network_wait(&self) -> Result<Value> {
        let found = self
            .call_within(&self.args["timeout_seconds"], "network-wait", pick(&self.args, FILTERS))
            .await?;
        Ok(json!({"record": self.record(id_of(&found["record"])).await?}))
    }

    async fn record(&self, id: &Value) -> Result<Value> {
        let asked = json!({"id": id, "reveal": self.reveals()});
        let mut record =
            pick(&self.call("network", joined(asked.clone(), json!({"all": true}))).await?["record"], RECORD);
        for name in ["started_at", "ended_at"] {
            record[name] = text(&record[name])
                .parse::<jiff::Timestamp>()
                .ok()
                .map(|time| time.as_millisecond() as f64 / 1000.0)
                .into();
        }
        record["request_post_data"] = record["request_post_data"]["text"].take();
        let (body, bytes) = (&record["body"], record["body"]["bytes"].as_u64().unwrap_or_default());
        record["body"] = match text(&body["kind"]) {
            _ if bytes > LARGEST_BODY => {
                json!({"kind": "omitted", "bytes": bytes, "truncated": true, "error": "it is larger than 8 MiB"})
            }
            "text" if bytes <= LONGEST_TEXT as u64 => pick(body, "kind bytes truncated text"),
            "base64" if bytes <= LONGEST_BINARY => body.clone(),
            "text" | "base64" => {
                let path = self.engine.artifacts().join(format!(
                    "{}-{}.body",
                    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis(),
                    text(id)
                ));
                let saved = self.call("network", joined(asked, json!({"save": path}))).await?;
                json!({"kind": "path", "bytes": bytes, "truncated": false, "path": saved["path"]})
            }
            _ => {
                json!({"kind": "unavailable", "bytes": 0, "truncated": false, "error": body["error"].as_str().unwrap_or("it has none")})
            }
        };
        Ok(record)
    }
}
