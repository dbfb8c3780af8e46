//! Calling the page script in `page/`, and turning its refusals into errors.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::runtime::ExceptionDetails;
use firn_chromium::events::Event;
use firn_chromium::{Command, Pending, Session, cdp};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result, redact};
use futures_util::FutureExt;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::calls::{CallTimeout, page_changed};
use super::frames::Document;
use super::tab::Tab;

pub(crate) const WORLD: &str = "firn";
const BINDING: &str = "firnTell";
/// The binding through which `page/socket-routes.js` reports.
pub(crate) const SOCKET_BINDING: &str = "firnSocket";
const SOURCE: &str = include_str!(concat!(env!("OUT_DIR"), "/page.js"));
const INSPECTOR: &str = include_str!(concat!(env!("OUT_DIR"), "/inspector.js"));
const ENTRY: &str =
    "function (name, args, ...nodes) { return globalThis.firn?.call?.(name, args, ...nodes) }";
/// Calls that may read the whole of a large document.
const HEAVY: &[&str] = &[
    "lines",
    "text",
    "html",
    "readableHtml",
    "audit",
    "traceSnapshot",
    "listCollections",
    "openCollection",
    "takeRows",
    "scrollCollection",
];

/// Makes every document of the session run the script before any of its own.
pub(crate) fn install(session: &Session, is_headful: bool) {
    let source = [SOURCE, if is_headful { "firn.call('watchPerson', []);" } else { "" }].concat();
    session.send(cdp::runtime::add_binding(BINDING, Some(WORLD)));
    session.send(cdp::page::add_init_script(&source, Some(WORLD), true));
    let hooks = [
        include_str!("../../page/prompt-hooks.js"),
        include_str!("../../page/timer-hooks.js"),
        include_str!("../../page/picker-hooks.js"),
    ];
    let hooks = hooks.map(|module| format!("({})();", lone_function(module))).concat();
    session.send(cdp::page::add_init_script(&hooks, None, true));
}

/// What the page script reports without being asked.
#[derive(PartialEq)]
pub(crate) enum PageReport<'a> {
    /// A press has reached its target.
    Hit,
    /// A key or pointer event has arrived.
    Input,
    /// Only the value of a field has changed.
    Edit,
    Change,
    /// The script needs the text of the style sheet at this URL.
    UnreadableSheet(&'a str),
    Password {
        is_whole: bool,
        value: &'a str,
    },
    /// The page has asked for one of the browser's own prompts.
    Prompt {
        kind: &'a str,
        detail: &'a str,
    },
    /// The page waits to register or use a virtual passkey. The request is JSON.
    PasskeyRequest(&'a str),
    /// The page has asked for this URL by `<a download>`.
    DownloadRequest(&'a str),
    /// What a person has done, as JSON.
    UserInput(&'a str),
}

impl<'a> PageReport<'a> {
    pub fn of(event: &'a Event) -> Option<Self> {
        let Event::BindingCalled(call) = event else { return None };
        let mut words = call.payload.splitn(3, ' ');
        Some(match (words.next().filter(|_| call.name == BINDING)?, words.next(), words.next()) {
            ("hit", ..) => Self::Hit,
            ("input", ..) => Self::Input,
            ("edit", ..) => Self::Edit,
            ("change", ..) => Self::Change,
            ("sheet", Some(url), _) => Self::UnreadableSheet(url),
            ("password", Some(stage), Some(value)) => Self::Password { is_whole: stage != "growing", value },
            ("prompt", Some(kind), Some(detail)) => Self::Prompt { kind, detail },
            ("passkey", Some(_), Some(request)) => Self::PasskeyRequest(request),
            ("download", Some(url), _) => Self::DownloadRequest(url),
            _ => Self::UserInput(&call.payload),
        })
    }
}

/// The function that a module outside the bundle exports, as an expression.
pub(crate) fn lone_function(module: &str) -> &str {
    module.split_once("\nexport ").map_or(module, |(_, function)| function)
}

/// An element as a reply or a refusal names it.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct ElementSummary {
    pub role: String,
    pub name: String,
    pub entry: u32,
    /// Describes an icon that has no name.
    #[serde(default)]
    hint: String,
    /// The text of its row or section, where that matters.
    #[serde(default)]
    setting: String,
}

impl ElementSummary {
    pub fn label(&self) -> String {
        if self.name.is_empty() && self.hint.is_empty() {
            self.role.clone()
        } else if self.name.is_empty() {
            format!("{} [hint={}]", self.role, quote_short(&redact::text(&self.hint)))
        } else {
            format!("{} {}", self.role, quote_short(&redact::text(&self.name)))
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum MessagePart {
    Text(String),
    Many(Vec<ElementSummary>),
    One(ElementSummary),
}

#[derive(Deserialize)]
struct ScriptRefusal {
    code: Code,
    cause: String,
    hint: String,
    parts: Vec<MessagePart>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Value(T),
    Refusal(ScriptRefusal),
}

/// The page script's answer, without waiting. `None` if it has not come yet, or is a refusal.
pub(crate) fn answer_by_now<T: DeserializeOwned>(asked: Pending<cdp::runtime::Evaluated>) -> Option<T> {
    let reply = tokio::task::unconstrained(asked).now_or_never()?.ok()?;
    match firn_chromium::parse_json(reply.result.as_str()?).ok()? {
        Answer::Value(value) => Some(value),
        Answer::Refusal(_) => None,
    }
}

impl Document {
    fn invocation(&self, name: &str, args: &Value, nodes: &[String]) -> Command<cdp::runtime::Evaluated> {
        cdp::runtime::call_in(&self.unique_id, ENTRY, vec![name.into(), args.clone()], nodes)
    }

    /// Calls the script without waiting for it.
    pub(crate) fn tell(&self, name: &str, args: &Value) {
        drop(self.ask_ahead(name, args));
    }

    /// Calls the script now, for an answer to read later. Replies come in order, so any later reply implies this one.
    pub(crate) fn ask_ahead(&self, name: &str, args: &Value) -> Pending<cdp::runtime::Evaluated> {
        self.session.call(self.invocation(name, args, &[]))
    }
}

impl Tab {
    /// Calls a function of the page script. Sends at once, so that several calls can be in flight together.
    pub(crate) fn script<'a, T: DeserializeOwned + 'a>(
        &'a self,
        document: &'a Document,
        name: &'a str,
        args: Value,
        progress: &'a Progress,
    ) -> impl Future<Output = Result<T>> + 'a {
        self.script_with_nodes(document, name, args, &[], progress)
    }

    /// `nodes` are remote object ids, which the script gets after `args`.
    pub(crate) fn script_with_nodes<'a, T: DeserializeOwned + 'a>(
        &'a self,
        document: &'a Document,
        name: &'a str,
        args: Value,
        nodes: &'a [String],
        progress: &'a Progress,
    ) -> impl Future<Output = Result<T>> + 'a {
        let time_limit = if HEAVY.contains(&name) { CallTimeout::HeavyWork } else { CallTimeout::Normal };
        let invoke = move || {
            let invocation = document.invocation(name, &args, nodes);
            self.call_with(time_limit, &document.session, invocation, progress)
        };
        let sent = invoke();
        async move {
            let mut reply = sent.await?;
            // A frame's first, empty document may have got the world but not the script.
            if reply.result.r#type == "undefined" {
                self.run_in_world(document, SOURCE, progress).await?;
                reply = invoke().await?;
            }
            self.read_answer(document, name, &reply)
        }
    }

    /// Calls a function of `page/inspector/`, which only the documents that need it are given.
    pub(crate) async fn inspector<T: DeserializeOwned>(
        &self,
        document: &Document,
        name: &str,
        args: Value,
        progress: &Progress,
    ) -> Result<T> {
        self.load_inspector(document, progress).await?;
        self.script(document, name, args, progress).await
    }

    pub(crate) async fn load_inspector(&self, document: &Document, progress: &Progress) -> Result<()> {
        if !document.has_inspector.get() {
            self.script::<IgnoredAny>(document, "viewport", json!([]), progress).await?;
            self.run_in_world(document, INSPECTOR, progress).await?;
            document.has_inspector.set(true);
        }
        Ok(())
    }

    pub(crate) async fn run_in_world(
        &self,
        document: &Document,
        source: &str,
        progress: &Progress,
    ) -> Result<()> {
        let reply = self
            .call(
                &document.session,
                cdp::runtime::evaluate(source, Some(&document.unique_id), None),
                progress,
            )
            .await?;
        reply.into_result().map(drop).map_err(|thrown| Error::internal(thrown.summary()))
    }

    fn read_answer<T: DeserializeOwned>(
        &self,
        document: &Document,
        name: &str,
        reply: &cdp::runtime::Evaluated,
    ) -> Result<T> {
        let Some(answer) = reply.result.as_str() else {
            let cause = reply.exception_details.as_ref().map(ExceptionDetails::summary).unwrap_or_default();
            return Err(if document.gone.get() {
                page_changed()
            } else {
                Error::internal(format!("the page script failed in {name}: {cause}"))
            });
        };
        match firn_chromium::parse_json(answer)
            .map_err(|cause| Error::internal(format!("{name} gave an odd answer: {cause}")))?
        {
            Answer::Value(value) => Ok(value),
            Answer::Refusal(refusal) => Err(self.refusal_error(document, refusal)),
        }
    }

    fn refusal_error(&self, document: &Document, refusal: ScriptRefusal) -> Error {
        let mut parts = refusal.parts.iter().map(|part| match part {
            MessagePart::Text(text) => quote_short(&redact::text(text)),
            MessagePart::One(mention) => self.with_ref(document, mention),
            MessagePart::Many(mentions) => {
                mentions.iter().map(|mention| self.with_ref(document, mention)).collect::<Vec<_>>().join(", ")
            }
        });
        let mut pieces = refusal.cause.split("{}");
        let start = pieces.next().unwrap_or_default().to_owned();
        let message =
            pieces.fold(start, |message, piece| message + &parts.next().unwrap_or_default() + piece);
        Error::new(refusal.code, message, refusal.hint)
    }

    /// The element's label with its ref, such as `button "Save" @e4`.
    pub(crate) fn with_ref(&self, document: &Document, mention: &ElementSummary) -> String {
        let reference = (mention.entry != 0).then(|| format!(" {}", self.ref_for(document, mention.entry)));
        let setting = (!mention.setting.is_empty())
            .then(|| format!(" in {}", quote_short(&redact::text(&mention.setting))));
        [mention.label()].into_iter().chain(reference).chain(setting).collect()
    }

    /// The top document, once any navigation that is under way has brought it.
    pub(crate) async fn main_document(&self, progress: &Progress) -> Result<Rc<Document>> {
        self.require_usable()?;
        self.await_document(progress).await?;
        let soon = Instant::now() + Duration::from_millis(200);
        if !self.wait_for(soon, |state| state.frames.main_document().is_some()).await? {
            self.call(&self.session, cdp::page::create_world(&self.target_id, WORLD), progress).await?;
        }
        self.state().frames.main_document().ok_or_else(page_changed)
    }

    /// Waits two animation frames, so that the page has seen a new size or setting. Gives up after a second.
    pub async fn await_redrawing(&self, progress: &Progress) {
        let Some(document) = self.state().frames.main_document() else { return };
        self.await_redrawing_of(&document, progress).await;
    }

    pub(crate) async fn await_redrawing_of(&self, document: &Document, progress: &Progress) {
        let draw =
            async || self.script::<serde::de::IgnoredAny>(document, "nextFrame", json!([]), progress).await;
        _ = tokio::time::timeout(Duration::from_secs(1), async { draw().await.and(draw().await) }).await;
    }
}
