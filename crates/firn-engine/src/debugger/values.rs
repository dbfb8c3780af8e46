//! Reading variables and expressions. No getter is run, so looking changes nothing.

use std::cell::Cell;

use firn_cdp::Session;
use firn_core::duration::Span;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result, redact};
use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::time::timeout_at;

use super::Subject;
use crate::Tab;
use crate::records::argument_text;
use crate::tab::describe_exception;

/// Stands for the value that JSON lacks.
pub const UNDEFINED: &str = "[undefined]";
const GROUP: &str = "firn-debug";
const MOST_MEMBERS: usize = 30;
const MOST_OBJECTS: usize = 60;
const LONGEST_TEXT: usize = 300;
const MOST_SCOPES: usize = 4;

#[derive(Serialize)]
pub struct Scope {
    /// Such as `local`, `block`, `closure` or `script`.
    #[serde(rename = "type")]
    pub kind: String,
    pub variables: Value,
}

struct Reader<'a> {
    session: &'a Session,
    objects_left: Cell<usize>,
    longest_text: usize,
}

impl<'a> Reader<'a> {
    fn new(session: &'a Session, longest_text: usize) -> Self {
        Self { session, objects_left: MOST_OBJECTS.into(), longest_text }
    }

    /// As JSON as far as `depth`, and in a few words beyond it.
    fn read<'b>(&'b self, remote: &'b Value, depth: usize) -> LocalBoxFuture<'b, Value> {
        Box::pin(async move {
            let text = |text: &str| {
                Value::from(shorten(&redact::log(&shorten(text, self.longest_text * 4)), self.longest_text))
            };
            let is_plain =
                remote["type"] == "object" && (remote["subtype"].is_null() || remote["subtype"] == "array");
            match remote.get("value") {
                Some(Value::String(value)) => text(value),
                Some(value) => value.clone(),
                None if remote["type"] == "undefined" => UNDEFINED.into(),
                None if remote["type"] == "function" => "[function]".into(),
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

    async fn members(&self, object: &Value, depth: usize) -> Value {
        let asking = json!({"objectId": object["objectId"], "ownProperties": true, "generatePreview": true});
        let reply = self.session.call("Runtime.getProperties", asking).await.unwrap_or_default();
        let all: Vec<_> = reply["result"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|member| member["enumerable"] == true)
            .collect();
        let mut members = Map::new();
        for member in all.iter().take(MOST_MEMBERS) {
            let name = member["name"].as_str().unwrap_or_default();
            let value = match member.get("value") {
                Some(value) if redact::is_secret_name(name) && value["value"].is_string() => {
                    redact::MARK.into()
                }
                Some(value) => self.read(value, depth).await,
                None if member.get("get").is_some() => "[getter]".into(),
                None => "[not set yet]".into(),
            };
            members.insert(shorten(name, LONGEST_TEXT).into_owned(), value);
        }
        members.extend(
            (all.len() > MOST_MEMBERS)
                .then(|| ("…".into(), format!("{} more", all.len() - MOST_MEMBERS).into())),
        );
        if object["subtype"] == "array" {
            members.into_iter().map(|(_, item)| item).collect()
        } else {
            members.into()
        }
    }
}

fn no_frame(number: usize) -> Error {
    Error::invalid(
        format!("the stack has no frame {number}"),
        "frames count from 0, as --action paused lists them",
    )
}

impl Tab {
    /// The variables of one frame of the pause, innermost first, without the global ones.
    pub async fn scopes(&self, frame: usize) -> Result<Vec<Scope>> {
        let pause = self.require_pause()?;
        let chain = pause.frames.get(frame).ok_or_else(|| no_frame(frame))?["scopeChain"]
            .as_array()
            .into_iter()
            .flatten();
        let (reader, mut scopes) = (Reader::new(&pause.session, LONGEST_TEXT), Vec::new());
        for scope in chain.filter(|scope| scope["type"] != "global").take(MOST_SCOPES) {
            let variables = reader.members(&scope["object"], 1).await;
            scopes.extend(
                (variables != json!({}))
                    .then(|| Scope { kind: scope["type"].as_str().unwrap_or_default().into(), variables }),
            );
        }
        Ok(scopes)
    }

    /// Writes a logpoint's line, as the console would have it.
    pub(super) async fn log_point(&self, session: &Session, frame: &Value, template: &str, url: &str) {
        let mut pieces = template.split('{');
        let mut line = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let Some((expression, rest)) = piece.split_once('}') else {
                line.extend(["{", piece]);
                continue;
            };
            let asking = json!({"callFrameId": frame["callFrameId"], "expression": expression, "throwOnSideEffect": true, "generatePreview": true, "silent": true});
            let reply = session.call("Debugger.evaluateOnCallFrame", asking).await.unwrap_or_default();
            line += &if redact::is_secret_name(expression) {
                redact::MARK.into()
            } else {
                argument_text(&reply["result"])
            };
            line += rest;
        }
        self.record_message(session, "log", &line);
        self.journal("logpoint", url, &line);
    }
}

impl Subject {
    /// In a frame if the target is paused, and otherwise at its top: for a web page, in the content scripts' world.
    pub async fn evaluate(
        &self,
        tab: &Tab,
        expression: &str,
        frame: usize,
        side_effects: bool,
        progress: &Progress,
    ) -> Result<Value> {
        let mut params = json!({"expression": expression, "throwOnSideEffect": !side_effects, "generatePreview": true, "objectGroup": GROUP, "silent": true, "timeout": progress.timeout().as_millis() as u64});
        let pause = tab.pause();
        let (session, method) = match &pause {
            Some(pause) => {
                params["callFrameId"] =
                    pause.frames.get(frame).ok_or_else(|| no_frame(frame))?["callFrameId"].clone();
                (pause.session.clone(), "Debugger.evaluateOnCallFrame")
            }
            None => {
                tab.require_usable()?;
                if self.kind_of(tab) == "content-script" {
                    let world = tab.state().worlds.get(self.debugger.origin.trim_end_matches('/')).cloned();
                    let none = || {
                        Error::new(
                            Code::RecordNotFound,
                            format!("no content script of it runs in {}", tab.id()),
                            "check its matches, and reload the page",
                        )
                    };
                    params["uniqueContextId"] = world.ok_or_else(none)?.into();
                }
                // The console's own mode, which allows `await`, counts as a side effect.
                (params["replMode"], params["awaitPromise"]) = (side_effects.into(), side_effects.into());
                (tab.session.clone(), "Runtime.evaluate")
            }
        };
        let evaluation = async {
            let mut reply = session.call(method, params).await.map_err(|failure| {
                Error::new(Code::ScriptFailed, format!("it gave no result: {failure:?}"), "try again")
            })?;
            if reply["result"]["subtype"] == "promise" && side_effects && pause.is_none() {
                let settling = session.call(
                    "Runtime.awaitPromise",
                    json!({"promiseObjectId": reply["result"]["objectId"], "generatePreview": true}),
                );
                reply = settling.await.unwrap_or(reply);
            }
            match reply.get("exceptionDetails").map(describe_exception) {
                Some(cause) if cause.contains("Possible side-effect") => Err(Error::new(
                    Code::SideEffectRefused,
                    "the expression may have side effects, as every use of chrome.* may",
                    "add --side-effects; stored values can also be read with firn extension storage",
                )),
                Some(cause) => Err(Error::new(
                    Code::ScriptFailed,
                    shorten(&redact::log(&cause), 1000),
                    "correct the expression",
                )),
                None if reply["result"]["value"].is_string() && redact::is_secret_name(expression.trim()) => {
                    Ok(redact::MARK.into())
                }
                None => Ok(Reader::new(&session, LONGEST_TEXT * 10).read(&reply["result"], 4).await),
            }
        };
        let late = || {
            Err(Error::new(
                Code::Timeout,
                format!("the expression gave no result in {}", Span(progress.timeout())),
                "raise --timeout, or do not wait for it",
            ))
        };
        let outcome = tokio::select! {
                    outcome = timeout_at(progress.deadline(), evaluation) => outcome.unwrap_or_else(|_| late()),
                    stop = tab.until(|_| self.targets().iter().filter_map(|target| target.pause()).find(|stop| !stop.told.get())), if pause.is_none() && side_effects => {
         stop.told.set(true);
         Err(stop.blocking())
        }
                };
        session.send("Runtime.releaseObjectGroup", json!({"objectGroup": GROUP}));
        outcome
    }
}
