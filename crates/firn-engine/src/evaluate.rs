//! Running the user's JavaScript in the page's own world.

use std::rc::Rc;

use firn_chromium::cdp::runtime::RemoteObject;
use firn_chromium::{Command, Session, cdp};
use firn_core::duration::Span;
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::timeout_at;

use crate::locators;
use crate::page::{CallTimeout, Tab, lone_function};

const OBJECT_GROUP: &str = "firn-eval";

/// A character can take six bytes on its way from the browser.
const BYTES_PER_CHARACTER: usize = 6;
const LONGEST_STRING: usize = 120_000_000;

/// The result of the user's code.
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
                let (kept, clipped) = firn_chromium::split_clipped(&json);
                json.truncate(kept.len());
                Self::Json {
                    json,
                    dropped: clipped + answer["dropped"].as_u64().unwrap_or_default() as usize,
                }
            }
            _ => Self::Value(answer.get_mut("value").map(Value::take)),
        }
    }

    fn of_primitive(result: RemoteObject) -> Self {
        if let Some((kept, dropped @ 1..)) = result.as_str().map(firn_chromium::split_clipped) {
            let mut json = json!(kept).to_string();
            json.pop();
            return Self::Json { json, dropped: dropped + 1 };
        }
        Self::Value(result.value.or(result.unserializable_value.or(result.description).map(Value::from)))
    }
}

pub(crate) fn plain_value() -> &'static str {
    lone_function(include_str!("../page/plain-value.js"))
}

/// Parenthesises an object literal or an anonymous function, which would otherwise parse as a statement.
fn as_expression(code: &str) -> String {
    let code = code.trim();
    let is_object = code.starts_with('{') && code.ends_with('}') && !code.contains(';');
    let function = code.trim_start_matches("async").trim_start().strip_prefix("function");
    let is_anonymous = function.is_some_and(|rest| rest.trim_start().starts_with('('));
    if is_object || is_anonymous { format!("({}\n)", code.trim_end_matches(';')) } else { code.to_owned() }
}

/// Evaluates an expression, or calls a function, and awaits the result. Beyond `limit` bytes of JSON, that may be cut.
pub async fn evaluate(tab: &Tab, code: &str, limit: usize, progress: &Progress) -> Result<Evaluated> {
    tab.main_document(progress).await?;
    let command = cdp::runtime::evaluate_as_user(&as_expression(code), OBJECT_GROUP);
    let result = run_code(tab, &tab.session, command, limit, progress).await?;
    match result.object_id.as_ref().filter(|_| result.r#type != "symbol") {
        Some(object) => {
            call_on(tab, &tab.session, std::slice::from_ref(object), "this", limit, progress).await
        }
        None => Ok(Evaluated::of_primitive(result)),
    }
}

/// Refuses a script that could never run.
pub async fn require_syntax(tab: &Tab, code: &str, progress: &Progress) -> Result<()> {
    tab.main_document(progress).await?;
    let Some(thrown) = tab.call(&tab.session, cdp::runtime::compile(code), progress).await?.exception_details
    else {
        return Ok(());
    };
    Err(Error::new(
        Code::ScriptFailed,
        format!("line {} of the script: {}", thrown.line_number + 1, thrown.summary()),
        "correct it; it is a plain script, without imports or types",
    ))
}

/// Like `evaluate`, with the elements as the function's arguments, and the first as `el` in an expression.
pub async fn evaluate_on(
    tab: &Tab,
    targets: &[Target],
    code: &str,
    limit: usize,
    progress: &Progress,
) -> Result<Evaluated> {
    let (mut objects, mut frame) = (Vec::new(), None);
    for target in targets {
        let (element, IgnoredAny) = locators::ask_about(tab, target, "inspect", progress).await?;
        if !Rc::ptr_eq(frame.get_or_insert(element.document.clone()), &element.document) {
            return Err(Error::invalid("the elements are in different frames", "give those of one frame"));
        }
        objects.push(locators::page_object_of(tab, &element, OBJECT_GROUP, progress).await?);
    }
    let session = frame.as_ref().map_or(&tab.session, |document| &document.session);
    let result =
        format!("await (async (el) => ({}\n))(this), ...arguments", code.trim().trim_end_matches(';'));
    call_on(tab, session, &objects, &result, limit, progress).await
}

/// The first of the objects is also `this`.
async fn call_on(
    tab: &Tab,
    session: &Session,
    objects: &[String],
    arguments: &str,
    limit: usize,
    progress: &Progress,
) -> Result<Evaluated> {
    let function = format!("async function () {{ return ({})({limit}, {arguments}) }}", plain_value());
    let result =
        run_code(tab, session, cdp::runtime::call_on(objects, &function, Vec::new(), true), limit, progress)
            .await;
    session.send(cdp::runtime::release(OBJECT_GROUP));
    result.map(|result| Evaluated::of_plain_value(result.value.unwrap_or_default()))
}

async fn run_code(
    tab: &Tab,
    session: &Session,
    command: Command<cdp::runtime::Evaluated>,
    limit: usize,
    progress: &Progress,
) -> Result<RemoteObject> {
    let time_limit = CallTimeout::Clipped((limit * BYTES_PER_CHARACTER).min(LONGEST_STRING));
    let late = || {
        Error::new(
            Code::Timeout,
            format!("the code gave no result in {}", Span(progress.timeout())),
            Hint::RaiseTimeoutOrSkip,
        )
    };
    let outcome = timeout_at(progress.deadline(), tab.call_with(time_limit, session, command, progress))
        .await
        .unwrap_or_else(|_| Err(late()));
    let reply = outcome.map_err(|error| match error.code {
        Code::PageChanged => {
            Error::new(error.code, "the page was left before the code gave a result", Hint::SeeWhereTabIs)
        }
        _ => error,
    })?;
    let Some(details) = reply.exception_details else { return Ok(reply.result) };
    let cause = shorten(&redact::log(&details.summary()), 1000).into_owned();
    Err(Error::new(
        Code::ScriptFailed,
        cause,
        "give an expression, or a function such as () => document.title",
    ))
}
