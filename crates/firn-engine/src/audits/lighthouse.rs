//! The real Lighthouse, under Node. It reaches one tab through its standard streams, so no port is opened.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use firn_chromium::events::Event;
use firn_chromium::{Failure, Subscription};
use firn_core::caller::Caller;
use firn_core::duration::Span;
use firn_core::text::shorten;
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_os::process::spawn_with_stdio;
use firn_protocol::commands::{FormFactor, LighthouseMode};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::spawn_local;
use tokio::time::timeout_at;

use crate::conditions;
use crate::launch::discover;
use crate::page::{SideSession, Tab};

const DRIVER: &str = include_str!("../../drivers/lighthouse.js");

#[derive(Serialize)]
pub struct LighthouseJob {
    pub mode: LighthouseMode,
    pub device: FormFactor,
    pub categories: Vec<String>,
}

type Sessions = Rc<RefCell<HashSet<String>>>;

/// Restores the tab's emulation when dropped, since the end of Lighthouse's session resets it.
struct AuditedTab<'a>(&'a Tab, Option<SideSession>);

impl Drop for AuditedTab<'_> {
    fn drop(&mut self) {
        self.1.take();
        conditions::apply_afresh(self.0);
    }
}

fn failed(cause: &str) -> Error {
    Error::new(
        Code::ScriptFailed,
        format!("Lighthouse failed: {}", shorten(&redact::log(cause.trim()), 600)),
        "check that the page loads, and that node is version 22.19 or later",
    )
}

/// Returns the `done` message of `drivers/lighthouse.js`.
pub async fn lighthouse(
    tab: &Tab,
    pack: &Path,
    job: &LighthouseJob,
    caller: &Caller,
    progress: &Progress,
) -> Result<Value> {
    let node = discover::on_path(caller, "node").ok_or_else(|| {
        Error::new(
            Code::SpawnFailed,
            "Lighthouse needs Node, and there is no node on PATH",
            "install Node 22.19 or later",
        )
    })?;
    tab.main_document(progress).await?;
    let mut command = Command::new(node);
    command.args(["--input-type=module", "-e", DRIVER]).current_dir(pack).env_clear().envs(&caller.env);
    let mut child = spawn_with_stdio(command).map_err(|cause| {
        Error::new(Code::SpawnFailed, format!("cannot run node: {cause}"), "install Node 22.19 or later")
    })?;
    let side = tab.browser.side_session(tab).await?;
    let mut start = json!(job);
    (start["sessionId"], start["url"]) = (side.session.id().into(), tab.state().url.as_str().into());
    let sessions = Sessions::new(HashSet::from([side.session.id().to_owned()]).into());
    let _visit = AuditedTab(tab, Some(side));

    let (to_child, mut queue) = unbounded_channel::<String>();
    _ = to_child.send(start.to_string());
    let _subscription = relay_events(tab, sessions.clone(), to_child.clone());
    spawn_local(async move {
        while let Some(line) = queue.recv().await
            && child.input.write_all((line + "\n").as_bytes()).await.is_ok()
        {}
    });
    let complaints = spawn_local(async move {
        let mut said = String::new();
        _ = child.errors.read_to_string(&mut said).await;
        said
    });
    let relaying = async {
        let mut lines = BufReader::new(child.output).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let mut message: Value = firn_chromium::parse_json(&line).unwrap_or_default();
            match (message.get("done").is_some(), message["failed"].as_str()) {
                (true, _) => return Ok(message["done"].take()),
                (_, Some(cause)) => return Err(failed(cause)),
                _ => relay_call(tab, message, &sessions, to_child.clone()),
            }
        }
        let said = complaints.await.unwrap_or_default();
        Err(failed(said.lines().rfind(|line| line.contains("Error")).unwrap_or(&said)))
    };
    let ended = tab.until(|state| state.ending.map(|ending| tab.ending_error(ending)));
    tokio::select! {
        outcome = timeout_at(progress.deadline(), relaying) => outcome.unwrap_or_else(|_| {
            Err(Error::new(Code::Timeout, format!("Lighthouse did not end in {}", Span(progress.timeout())), Hint::FewerCategories))
        }),
        error = ended => Err(error),
    }
}

fn relay_events(tab: &Tab, sessions: Sessions, to_child: UnboundedSender<String>) -> Subscription {
    tab.browser.connection.subscribe(move |session, method, params| {
        if !sessions.borrow().contains(session) {
            return;
        }
        if let Some(Event::Attached(attached)) = Event::parse(method, params) {
            sessions.borrow_mut().insert(attached.session_id);
        }
        _ = to_child.send(format!(
            r#"{{"sessionId":{},"method":{},"params":{params}}}"#,
            json!(session),
            json!(method)
        ));
    })
}

fn relay_call(tab: &Tab, mut message: Value, sessions: &Sessions, to_child: UnboundedSender<String>) {
    let params = message.get_mut("params").map_or(json!({}), Value::take);
    let session = message["sessionId"].as_str().filter(|session| sessions.borrow().contains(*session));
    let call = session
        .zip(message["method"].as_str())
        .map(|(session, method)| tab.browser.connection.session(session).relay(method, params));
    spawn_local(async move {
        let reply = match async { call.ok_or(Failure::Gone)?.await }.await {
            Ok(result) => json!({"id": message["id"], "result": result}),
            Err(failure) => json!({"id": message["id"], "error": {"message": failure.to_string()}}),
        };
        to_child.send(reply.to_string())
    });
}
