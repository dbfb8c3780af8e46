//! Where browser-cli's map meets the dispatcher, and its reads that go on in the background.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::{Rc, Weak};

use firn_browser_cli::{Engine, Memory};
use firn_core::wire::{Call, Caller, Request};
use firn_core::{Result, redact};
use firn_engine::TabSet;
use serde_json::{Value, json};
use tokio::task::AbortHandle;

use crate::daemon::Daemon;

const KEPT_READS: usize = 100;

#[derive(Default)]
pub(crate) struct BrowserCli {
    memories: RefCell<Vec<(Weak<TabSet>, Rc<Memory>)>>,
    reads: RefCell<VecDeque<Read>>,
}

struct Read {
    number: u64,
    /// As `run-status` shows it, and its events.
    record: Rc<RefCell<Value>>,
    task: AbortHandle,
}

struct Line<'a>(&'a Daemon, &'a Caller);

impl Engine for Line<'_> {
    async fn call(&self, call: Call, tab: Option<&str>) -> Result<Value> {
        let caller = Caller { tab: tab.map(str::to_owned), ..self.1.clone() };
        Ok(Box::pin(crate::dispatch::run(
            self.0,
            Request { caller, call, json: true, ..Request::default() },
            None,
        ))
        .await?
        .data)
    }

    fn artifacts(&self) -> PathBuf {
        self.0.home.artifacts()
    }
}

fn advance(record: &RefCell<Value>, status: &str, message: &str) {
    let (record, now) =
        (&mut *record.borrow_mut(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64());
    (record["status"], record["updated_at"]) = (status.into(), now.into());
    if record["created_at"].is_null() {
        record["created_at"] = now.into();
    }
    record["events"]
        .as_array_mut()
        .into_iter()
        .for_each(|events| events.push(json!({"at": now, "event": status, "message": message})));
}

impl BrowserCli {
    fn memory_of(&self, tabs: &Rc<TabSet>) -> Rc<Memory> {
        let memories = &mut *self.memories.borrow_mut();
        memories.retain(|(owner, _)| owner.strong_count() > 0);
        let known = memories
            .iter()
            .find(|(owner, _)| owner.as_ptr() == Rc::as_ptr(tabs))
            .map(|(_, memory)| memory.clone());
        known.unwrap_or_else(|| memories.push_mut((Rc::downgrade(tabs), Rc::default())).1.clone())
    }

    fn about_read(&self, action: &str, args: &Value) -> Value {
        let reads = self.reads.borrow();
        let Some(read) = reads.iter().find(|read| read.record.borrow()["run_id"] == args["run_id"]) else {
            return json!({"run_id": args["run_id"], "status": "not_found", "events": [], "cancel_requested": false});
        };
        let mut record = read.record.borrow().clone();
        let events =
            record.as_object_mut().and_then(|record| record.shift_remove("events")).unwrap_or_default();
        match action {
            "run-status" => record,
            "run-logs" => {
                let events = events.as_array().map_or(&[][..], Vec::as_slice);
                let tail =
                    &events[events.len().saturating_sub(args["tail"].as_u64().unwrap_or(200) as usize)..];
                json!({"run_id": args["run_id"], "status": record["status"], "events": tail})
            }
            _ if record["status"] == "running" => {
                read.task.abort();
                advance(&read.record, "canceled", "It was cancelled.");
                json!({"run_id": args["run_id"], "status": "cancel_requested", "cancel_requested": true})
            }
            _ => json!({"run_id": args["run_id"], "status": record["status"], "cancel_requested": false}),
        }
    }
}

async fn perform(daemon: &Daemon, caller: &Caller, action: &str, args: Value) -> Result<Value> {
    let tabs = daemon.tabs_of(caller);
    let (memory, _unattended) = (daemon.browser_cli.memory_of(&tabs), tabs.unattended.clone());
    firn_browser_cli::perform(&Line(daemon, caller), &memory, caller, action, args).await
}

fn start_read(daemon: &Rc<Daemon>, caller: Caller, args: Value) -> Value {
    let reads = &mut *daemon.browser_cli.reads.borrow_mut();
    let number = reads.back().map_or(1, |last| last.number + 1);
    let run_id = format!("run_{number:06}");
    let url = redact::text(args["url"].as_str().unwrap_or_default()).into_owned();
    let record = Rc::new(RefCell::new(
        json!({"run_id": run_id, "command": "read", "result": null, "error": null, "meta": {"url": url}, "events": []}),
    ));
    advance(&record, "queued", &format!("It will read {url}."));
    advance(&record, "running", "It has begun.");
    let (daemon, shared) = (daemon.clone(), record.clone());
    let task = tokio::task::spawn_local(async move {
        match perform(&daemon, &caller, "read", args).await {
            Ok(result) => {
                shared.borrow_mut()["result"] = result;
                advance(&shared, "succeeded", "It has ended.");
            }
            Err(error) => {
                shared.borrow_mut()["error"] = json!({"error_code": firn_browser_cli::errors::codes(&error).0, "message": error.message});
                advance(&shared, "failed", &error.message);
            }
        }
    });
    reads.push_back(Read { number, record, task: task.abort_handle() });
    while reads.len() > KEPT_READS && reads.pop_front_if(|oldest| oldest.task.is_finished()).is_some() {}
    json!({"run_id": run_id, "status": "queued"})
}

pub(crate) async fn answer(daemon: &Rc<Daemon>, Request { caller, mut call, .. }: Request) -> Result<Value> {
    let args = call.args.get_mut("args").map(Value::take).unwrap_or_default();
    match call.args["action"].as_str().unwrap_or_default() {
        "run-start-read" => Ok(start_read(daemon, caller, args)),
        action @ ("run-status" | "run-logs" | "run-cancel") => {
            Ok(daemon.browser_cli.about_read(action, &args))
        }
        action => perform(daemon, &caller, action, args).await,
    }
}
