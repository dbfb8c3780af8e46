//! Reading variables and expressions. No getter is run, so looking changes nothing.

use std::cell::Cell;

use firn_chromium::cdp::runtime::RemoteObject;
use firn_chromium::{Session, cdp};
use firn_core::duration::Span;
use firn_core::text::shorten;
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_protocol::debugging::{Scope, UNDEFINED};
use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value, json};
use tokio::time::timeout_at;

use super::event_log::event_log;
use super::pauses::{pause, require_pause};
use super::{DebugScope, Worlds};
use crate::logs;
use crate::logs::argument_text;
use crate::page::Tab;

const GROUP: &str = "firn-debug";
const MOST_MEMBERS: usize = 30;
const MOST_OBJECTS: usize = 60;
const LONGEST_TEXT: usize = 300;
const MOST_SCOPES: usize = 4;

struct Reader<'a> {
    session: &'a Session,
    objects_left: Cell<usize>,
    longest_text: usize,
}

impl<'a> Reader<'a> {
    fn new(session: &'a Session, longest_text: usize) -> Self {
        Self { session, objects_left: MOST_OBJECTS.into(), longest_text }
    }

    /// Reads a remote object as JSON down to `depth`, with short descriptions below that.
    fn read<'b>(&'b self, remote: &'b RemoteObject, depth: usize) -> LocalBoxFuture<'b, Value> {
        Box::pin(async move {
            let text = |text: &str| {
                Value::from(shorten(&redact::log(&shorten(text, self.longest_text * 4)), self.longest_text))
            };
            let is_plain =
                remote.r#type == "object" && (remote.subtype.is_empty() || remote.subtype == "array");
            match &remote.value {
                Some(Value::String(value)) => text(value),
                Some(value) => value.clone(),
                None if remote.r#type == "undefined" => UNDEFINED.into(),
                None if remote.r#type == "function" => "[function]".into(),
                None if is_plain
                    && depth > 0
                    && self.objects_left.replace(self.objects_left.get().saturating_sub(1)) > 0 =>
                {
                    self.members(remote, depth - 1).await
                }
                None => text(&format!("[{}]", argument_text(remote))),
            }
        })
    }

    async fn members(&self, object: &RemoteObject, depth: usize) -> Value {
        let mut all =
            self.session.call(cdp::runtime::own_properties(object)).await.unwrap_or_default().result;
        all.retain(|member| member.enumerable);
        let mut members = Map::new();
        for member in all.iter().take(MOST_MEMBERS) {
            let name = &member.name;
            let value = match &member.value {
                Some(value) if redact::is_secret_name(name) && value.as_str().is_some() => {
                    redact::MARK.into()
                }
                Some(value) => self.read(value, depth).await,
                None if member.get.is_some() => "[getter]".into(),
                None => "[not set yet]".into(),
            };
            members.insert(shorten(name, LONGEST_TEXT).into_owned(), value);
        }
        members.extend(
            (all.len() > MOST_MEMBERS)
                .then(|| ("…".into(), format!("{} more", all.len() - MOST_MEMBERS).into())),
        );
        if object.subtype == "array" {
            members.into_iter().map(|(_, item)| item).collect()
        } else {
            members.into()
        }
    }
}

fn no_frame(number: usize) -> Error {
    Error::invalid(format!("the stack has no frame {number}"), Hint::CountFrames)
}

/// The variables of one frame of the pause, innermost first, without the global ones.
pub async fn scopes(tab: &Tab, frame: usize) -> Result<Vec<Scope>> {
    let pause = require_pause(tab)?;
    let chain = pause.frames.get(frame).ok_or_else(|| no_frame(frame))?.scope_chain.iter();
    let (reader, mut scopes) = (Reader::new(&pause.session, LONGEST_TEXT), Vec::new());
    for scope in chain.filter(|scope| scope.r#type != "global").take(MOST_SCOPES) {
        let variables = reader.members(&scope.object, 1).await;
        scopes.extend((variables != json!({})).then(|| Scope { kind: scope.r#type.clone(), variables }));
    }
    Ok(scopes)
}

/// Writes a logpoint's line, as the console would have it.
pub(crate) async fn log_point(
    tab: &Tab,
    session: &Session,
    frame: &cdp::debugger::Frame,
    template: &str,
    url: &str,
) {
    let mut pieces = template.split('{');
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let Some((expression, rest)) = piece.split_once('}') else {
            line.extend(["{", piece]);
            continue;
        };
        let reply = session
            .call(cdp::debugger::evaluate(frame, expression, false, None, None))
            .await
            .unwrap_or_default();
        line += &if redact::is_secret_name(expression) {
            redact::MARK.into()
        } else {
            argument_text(&reply.result)
        };
        line += rest;
    }
    logs::record_message(tab, session, "log", &line);
    event_log(tab, "logpoint", url, &line);
}

impl DebugScope {
    /// Evaluates in a call frame if the target is paused, else globally: in a web page, in the content scripts' world.
    pub async fn evaluate(
        &self,
        tab: &Tab,
        expression: &str,
        frame: usize,
        side_effects: bool,
        progress: &Progress,
    ) -> Result<Value> {
        let (pause, timeout_ms) = (pause(tab), progress.timeout().as_millis() as u64);
        let (session, command) = match &pause {
            Some(pause) => {
                let frame = pause.frames.get(frame).ok_or_else(|| no_frame(frame))?;
                (
                    pause.session.clone(),
                    cdp::debugger::evaluate(frame, expression, side_effects, Some(GROUP), Some(timeout_ms)),
                )
            }
            None => {
                tab.require_usable()?;
                let mut context = None;
                if self.kind_of(tab) == "content-script" {
                    let world = tab
                        .slots
                        .get::<Worlds>()
                        .0
                        .borrow()
                        .get(self.debugger.origin.trim_end_matches('/'))
                        .cloned();
                    let none = || {
                        Error::new(
                            Code::RecordNotFound,
                            format!("no content script of it runs in {}", tab.id()),
                            "check its matches, and reload the page",
                        )
                    };
                    context = Some(world.ok_or_else(none)?);
                }
                (
                    tab.session.clone(),
                    cdp::runtime::inspect(expression, context.as_deref(), side_effects, GROUP, timeout_ms),
                )
            }
        };
        let evaluation = async {
            let mut reply = session.call(command).await.map_err(|failure| {
                Error::new(Code::ScriptFailed, format!("it gave no result: {failure}"), "try again")
            })?;
            if reply.result.subtype == "promise" && side_effects && pause.is_none() {
                let settling = session.call(cdp::runtime::await_promise(&reply.result));
                reply = settling.await.unwrap_or(reply);
            }
            match reply.exception_details {
                Some(thrown) if thrown.is_side_effect() => Err(Error::new(
                    Code::SideEffectRefused,
                    "the expression may have side effects, as every use of chrome.* may",
                    Hint::AllowSideEffects,
                )),
                Some(thrown) => Err(Error::new(
                    Code::ScriptFailed,
                    shorten(&redact::log(&thrown.summary()), 1000),
                    "correct the expression",
                )),
                None if reply.result.as_str().is_some() && redact::is_secret_name(expression.trim()) => {
                    Ok(redact::MARK.into())
                }
                None => Ok(Reader::new(&session, LONGEST_TEXT * 10).read(&reply.result, 4).await),
            }
        };
        let late = || {
            Err(Error::new(
                Code::Timeout,
                format!("the expression gave no result in {}", Span(progress.timeout())),
                Hint::RaiseTimeoutOrSkip,
            ))
        };
        let new_pause = || {
            self.targets()
                .iter()
                .filter_map(|target| super::pauses::pause(target))
                .find(|stop| !stop.reported.get())
        };
        let outcome = tokio::select! {
            outcome = timeout_at(progress.deadline(), evaluation) => outcome.unwrap_or_else(|_| late()),
            stop = tab.until(|_| new_pause()), if pause.is_none() && side_effects => {
                stop.reported.set(true);
                Err(stop.blocking())
            }
        };
        session.send(cdp::runtime::release(GROUP));
        outcome
    }
}
