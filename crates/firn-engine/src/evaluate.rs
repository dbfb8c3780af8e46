//! Running the user's JavaScript in the page's own world.

use std::rc::Rc;

use firn_cdp::Session;
use firn_core::duration::Span;
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result, redact};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::timeout_at;

use crate::Tab;
use crate::tab::describe_exception;

const OBJECT_GROUP: &str = "firn-eval";

/// A character can take six bytes on its way from the browser.
const BYTES_PER_CHARACTER: usize = 6;
const LONGEST_STRING: usize = 120_000_000;

/// What the user's code gave.
pub enum Evaluated {
    /// `None` is `undefined`.
    Value(Option<Value>),
    /// A large result, as the start of its JSON and the number of bytes that follow.
    Json { json: String, dropped: usize },
}

impl Evaluated {
    /// Takes the answer of `page/plain-value.js`.
    pub(crate) fn of_plain_value(mut answer: Value) -> Self {
        match answer.get_mut("json").map(Value::take) {
            Some(Value::String(mut json)) => {
                let (kept, clipped) = firn_cdp::split_clipped(&json);
                json.truncate(kept.len());
                Self::Json {
                    json,
                    dropped: clipped + answer["dropped"].as_u64().unwrap_or_default() as usize,
                }
            }
            _ => Self::Value(answer.get_mut("value").map(Value::take)),
        }
    }

    fn of_primitive(mut result: Value) -> Self {
        if let Some((kept, dropped @ 1..)) = result["value"].as_str().map(firn_cdp::split_clipped) {
            let mut json = json!(kept).to_string();
            json.pop();
            return Self::Json { json, dropped: dropped + 1 };
        }
        Self::Value(
            ["value", "unserializableValue", "description"]
                .into_iter()
                .find_map(|field| result.get_mut(field).map(Value::take)),
        )
    }
}

pub(crate) fn plain_value() -> &'static str {
    crate::script::lone_function(include_str!("../page/plain-value.js"))
}

/// Without brackets, these would be read as a statement.
fn as_expression(code: &str) -> String {
    let code = code.trim();
    let is_object = code.starts_with('{') && code.ends_with('}') && !code.contains(';');
    let function = code.trim_start_matches("async").trim_start().strip_prefix("function");
    let is_anonymous = function.is_some_and(|rest| rest.trim_start().starts_with('('));
    if is_object || is_anonymous { format!("({}\n)", code.trim_end_matches(';')) } else { code.to_owned() }
}

impl Tab {
    /// Evaluates an expression, or calls a function, and awaits the result. Beyond `limit` bytes of JSON, that may be cut.
    pub async fn evaluate(&self, code: &str, limit: usize, progress: &Progress) -> Result<Evaluated> {
        self.main_document(progress).await?;
        let params = json!({"expression": as_expression(code), "replMode": true, "awaitPromise": true, "objectGroup": OBJECT_GROUP, "userGesture": true});
        let result = self.run_code(&self.session, "Runtime.evaluate", params, limit, progress).await?;
        match result.get("objectId").filter(|_| result["type"] != "symbol") {
            Some(object) => {
                self.call_on(&self.session, std::slice::from_ref(object), "this", limit, progress).await
            }
            None => Ok(Evaluated::of_primitive(result)),
        }
    }

    /// The same with the elements as the function's arguments, and the first as `el` in an expression.
    pub async fn evaluate_on(
        &self,
        targets: &[Target],
        code: &str,
        limit: usize,
        progress: &Progress,
    ) -> Result<Evaluated> {
        let (mut objects, mut frame) = (Vec::new(), None);
        for target in targets {
            let (element, IgnoredAny) = self.ask_about(target, "inspect", progress).await?;
            if !Rc::ptr_eq(frame.get_or_insert(element.document.clone()), &element.document) {
                return Err(Error::invalid(
                    "the elements are in different frames",
                    "give those of one frame",
                ));
            }
            let session = &element.document.session;
            let ours = self.object_of(&element, OBJECT_GROUP, progress).await?;
            let described =
                self.call(session, "DOM.describeNode", json!({"objectId": ours}), progress).await?;
            let node =
                json!({"backendNodeId": described["node"]["backendNodeId"], "objectGroup": OBJECT_GROUP});
            objects.push(
                self.call(session, "DOM.resolveNode", node, progress).await?["object"]["objectId"].take(),
            );
        }
        let session = frame.as_ref().map_or(&self.session, |document| &document.session);
        let result =
            format!("await (async (el) => ({}\n))(this), ...arguments", code.trim().trim_end_matches(';'));
        self.call_on(session, &objects, &result, limit, progress).await
    }

    /// The first of the objects is also `this`.
    async fn call_on(
        &self,
        session: &Session,
        objects: &[Value],
        arguments: &str,
        limit: usize,
        progress: &Progress,
    ) -> Result<Evaluated> {
        let function = format!("async function () {{ return ({})({limit}, {arguments}) }}", plain_value());
        let all: Vec<_> = objects.iter().map(|object| json!({"objectId": object})).collect();
        let params = json!({
            "objectId": objects.first(), "arguments": all, "functionDeclaration": function, "returnByValue": true,
            "awaitPromise": true, "userGesture": true,
        });
        let result = self.run_code(session, "Runtime.callFunctionOn", params, limit, progress).await;
        session.send("Runtime.releaseObjectGroup", json!({"objectGroup": OBJECT_GROUP}));
        result.map(|mut result| Evaluated::of_plain_value(result["value"].take()))
    }

    async fn run_code(
        &self,
        session: &Session,
        method: &str,
        params: Value,
        limit: usize,
        progress: &Progress,
    ) -> Result<Value> {
        let patience = crate::tab::Patience::Clipped((limit * BYTES_PER_CHARACTER).min(LONGEST_STRING));
        let late = || {
            Error::new(
                Code::Timeout,
                format!("the code gave no result in {}", Span(progress.timeout())),
                "raise --timeout, or do not wait for it",
            )
        };
        let outcome =
            timeout_at(progress.deadline(), self.call_with(patience, session, method, params, progress))
                .await
                .unwrap_or_else(|_| Err(late()));
        let mut reply = outcome.map_err(|error| match error.code {
            Code::PageChanged => Error::new(
                error.code,
                "the page was left before the code gave a result",
                "see where the tab is with firn info",
            ),
            _ => error,
        })?;
        let Some(details) = reply.get("exceptionDetails") else { return Ok(reply["result"].take()) };
        let cause = shorten(&redact::log(&describe_exception(details)), 1000).into_owned();
        Err(Error::new(
            Code::ScriptFailed,
            cause,
            "give an expression, or a function such as () => document.title",
        ))
    }
}
