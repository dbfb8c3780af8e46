//! `read --async`: a background process reads the page, and records its status in a file.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use firn_compat_names::browser_cli::PROGRAM;
use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::{Error, Result, redact};
use firn_daemon::client::Endpoint;
use firn_os::files::{self, Lock};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::errors::codes;

/// The hidden command that the reading process runs.
pub(super) const WORKER: &str = "background-read";
const KEPT_READS: u64 = 100;
const CANCEL_CHECK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Queued,
    Running,
    Succeeded,
    Failed,
    Canceled,
}

#[derive(Serialize, Deserialize)]
struct Event {
    at: f64,
    event: Status,
    message: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    url: String,
    events: Vec<Event>,
    result: Value,
    error: Value,
}

impl Record {
    fn status(&self) -> Option<Status> {
        self.events.last().map(|last| last.event)
    }

    fn advance(&mut self, event: Status, message: impl Into<String>) {
        self.events.push(Event {
            at: firn_core::duration::now_ms() / 1000.0,
            event,
            message: message.into(),
        });
    }
}

pub(super) struct Reads(PathBuf);

impl Reads {
    pub fn open(home: &Home) -> Result<Self> {
        super::memory::folder(home, "reads").map(Self)
    }

    fn file(&self, number: u64, ending: &str) -> PathBuf {
        self.0.join(format!("{number}.{ending}"))
    }

    fn read(&self, number: u64) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(self.file(number, "json")).ok()?).ok()
    }

    fn lock(&self, path: PathBuf) -> Result<Lock> {
        Lock::wait_for(&path).map_err(|cause| Error::file("lock", &path, &cause))
    }

    fn write(&self, number: u64, record: &Record) -> Result<()> {
        files::write(&self.file(number, "json"), json!(record).to_string().as_bytes(), true)
    }

    /// Ends a read, unless it has ended already. Returns whether this call ended it.
    fn end(&self, number: u64, end: impl FnOnce(&mut Record)) -> Result<bool> {
        let _alone = self.lock(self.0.join("lock"))?;
        let Some(mut record) = self.read(number).filter(|record| record.status() == Some(Status::Running))
        else {
            return Ok(false);
        };
        end(&mut record);
        self.write(number, &record).map(|()| true)
    }

    fn fail(record: &mut Record, error: Error) {
        record.error = json!({"error_code": codes(&error).0, "message": error.message});
        record.advance(Status::Failed, error.message);
    }

    /// Spawns the reading process, and returns the id that it prints.
    pub fn start(args: &Value) -> Result<String> {
        let mut command = Command::new(firn_os::process::own_program().map_err(Error::internal)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "firn");
        command
            .args([PROGRAM, WORKER, &args.to_string()])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut worker = firn_os::process::spawn_detached(&mut command).map_err(Error::internal)?;
        let id = worker.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
        id.ok_or_else(|| Error::internal("the reading process ended as it started"))
    }

    /// The reading process. It prints the read's id.
    pub fn work(&self, endpoint: &Endpoint, caller: &Caller, args: Value) -> Result<()> {
        let alone = self.lock(self.0.join("lock"))?;
        let numbers = self
            .0
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| file.path().file_stem()?.to_str()?.parse::<u64>().ok());
        let number = numbers.max().unwrap_or(0) + 1;
        let _alive = self.lock(self.file(number, "lock"))?;
        let mut record = Record {
            url: redact::text(args["url"].as_str().unwrap_or_default()).into_owned(),
            ..Record::default()
        };
        record.advance(Status::Queued, format!("It will read {}.", record.url));
        record.advance(Status::Running, "It has begun.");
        self.write(number, &record)?;
        ["json", "lock"].iter().for_each(|ending| {
            _ = std::fs::remove_file(self.file(number.saturating_sub(KEPT_READS), ending))
        });
        drop(alone);
        println!("run_{number:06}");
        let is_over = Arc::new(AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while self.read(number).is_some_and(|record| record.status() == Some(Status::Running))
                    && !is_over.load(Ordering::Relaxed)
                {
                    std::thread::sleep(CANCEL_CHECK);
                }
                is_over.store(true, Ordering::Relaxed);
            });
            let outcome = endpoint
                .interruptible(is_over.clone())
                .and_then(|client| super::action_call::perform(client, &endpoint.home, caller, "read", args));
            is_over.store(true, Ordering::Relaxed);
            self.end(number, |record| match outcome {
                Ok(reply) => {
                    record.result = reply.data;
                    record.advance(Status::Succeeded, "It has ended.");
                }
                Err(error) => Self::fail(record, error),
            })
            .map(drop)
        })
    }

    /// The data of `run-status`, `run-logs` or `run-cancel`.
    pub fn about(&self, action: &str, id: &str, tail: usize) -> Result<Value> {
        let number = id.strip_prefix("run_").and_then(|digits| digits.parse().ok()).unwrap_or(0);
        if !Lock::is_held(&self.file(number, "lock")) {
            self.end(number, |record| Self::fail(record, Error::internal("the reading process was killed")))?;
        }
        if action == "run-cancel"
            && self.end(number, |record| record.advance(Status::Canceled, "It was cancelled."))?
        {
            return Ok(json!({"run_id": id, "status": "cancel_requested", "cancel_requested": true}));
        }
        let Some(record) = self.read(number) else {
            return Ok(json!({"run_id": id, "status": "not_found", "events": [], "cancel_requested": false}));
        };
        let (events, status) = (&record.events, record.status());
        Ok(match action {
            "run-status" => json!({
                "run_id": id, "command": "read", "result": record.result, "error": record.error, "meta": {"url": record.url},
                "status": status, "updated_at": events.last().map(|last| last.at), "created_at": events.first().map(|first| first.at),
            }),
            "run-logs" => {
                json!({"run_id": id, "status": status, "events": events[events.len().saturating_sub(tail)..]})
            }
            _ => json!({"run_id": id, "status": status, "cancel_requested": false}),
        })
    }
}
