//! The events we use, with only the fields we read. A missing field gets its default.

use std::collections::BTreeMap;

use firn_core::load_failure::LoadFailure;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cdp::input::DragData;

/// Several values of one header are joined by line breaks.
pub type Headers = BTreeMap<String, String>;

pub fn header_in<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

use crate::Done;
use crate::cdp::debugger::{BreakpointResolved, Paused};
use crate::cdp::runtime::{ExceptionDetails, RemoteObject};
use crate::cdp::web_authn::{CredentialGone, CredentialNews};
use crate::command::payloads;

payloads! {

    TargetInfo {
        target_id: String, r#type: String, url: String, opener_id: String, can_access_opener: bool, parent_frame_id: String,
        browser_context_id: String, title: String, subtype: String,
    }
    TargetNews { target_info: TargetInfo }
    TargetId { target_id: String }
    Attached { session_id: String, target_info: TargetInfo, waiting_for_debugger: bool }
    Detached { session_id: String }
    FrameInfo { id: String, parent_id: String, loader_id: String, url: String, url_fragment: String, unreachable_url: String }
    FrameNavigated { frame: FrameInfo }
    FrameChange {
        frame_id: String, parent_frame_id: String, reason: String, url: String, disposition: String,
        navigation_type: String,
    }
    WindowOpening { url: String }
    ContextOrigin { frame_id: String, is_default: bool }
    ContextInfo { id: i64, unique_id: String, name: String, origin: String, aux_data: ContextOrigin }
    ContextCreated { context: ContextInfo }
    ContextDestroyed { execution_context_unique_id: String }
    BindingCalled { name: String, payload: String, execution_context_id: i64 }
    CallFrame { function_name: String, script_id: String, url: String, line_number: i64, column_number: i64 }
    StackTrace { call_frames: Vec<CallFrame> }
    ConsoleCalled { r#type: String, args: Vec<RemoteObject>, stack_trace: StackTrace, timestamp: f64 }
    ExceptionThrown { exception_details: ExceptionDetails, timestamp: f64 }
    ExceptionRevoked { exception_id: i64 }
    LogEntry { source: String, level: String, text: String, url: String, line_number: Option<i64>, stack_trace: StackTrace }
    LogAdded { entry: LogEntry }
    Issue { code: String, details: Value }
    IssueAdded { issue: Issue }
    DialogOpening { url: String, r#type: String, message: String, default_prompt: String }
    DialogClosed { result: bool, user_input: String }
    FileChooser { frame_id: String, backend_node_id: i64 }
    DragIntercepted { data: DragData }
    RequestInfo { url: String, method: String, headers: Headers, post_data: Option<String>, has_post_data: bool }
    RequestSent {
        request_id: String, loader_id: String, frame_id: String, r#type: String, request: RequestInfo, timestamp: f64,
        wall_time: f64, redirect_response: Option<ResponseInfo>,
    }
    Timing {
        request_time: f64, dns_start: f64, dns_end: f64, connect_start: f64, connect_end: f64, ssl_start: f64,
        ssl_end: f64, send_start: f64, send_end: f64, receive_headers_end: f64,
    }
    ResponseInfo {
        status: u16, status_text: String, headers: Headers, request_headers: Headers, mime_type: String,
        protocol: String, timing: Option<Timing>, from_disk_cache: bool, from_service_worker: bool,
    }
    CorsError { cors_error: String }
    RequestUpdate {
        request_id: String, r#type: String, response: ResponseInfo, data_length: u64, encoded_data_length: f64,
        error_text: String, canceled: bool, blocked_reason: String, cors_error_status: CorsError, timestamp: f64,
        /// The real cause, where firn knows it and the browser saw only a closed connection.
        #[serde(skip)]
        explanation: Option<LoadFailure>,
    }
    WireHeaders { request_id: String, headers: Headers, status_code: u16 }
    SocketUpdate { request_id: String, url: String, error_message: String, #[serde(skip)] explanation: Option<LoadFailure> }
    SocketFrame { opcode: u8, payload_data: String }
    SocketMessage { request_id: String, response: SocketFrame }
    StreamMessage { request_id: String, data: String }
    RequestPaused {
        request_id: String, network_id: String, frame_id: String, resource_type: String, request: RequestInfo,
        response_error_reason: String, response_status_code: Option<u16>,
    }
    AuthChallenge { source: String, origin: String }
    AuthRequired { request_id: String, frame_id: String, resource_type: String, auth_challenge: AuthChallenge }
    DownloadUpdate { guid: String, url: String, frame_id: String, suggested_filename: String, state: String, file_path: String, received_bytes: f64 }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScriptParsed {
    pub script_id: String,
    pub url: String,
    #[serde(rename = "sourceMapURL")]
    pub source_map_url: String,
    #[serde(rename = "hasSourceURL")]
    has_source_url: bool,
    start_line: u32,
    start_column: u32,
    pub end_line: u32,
}

impl ScriptParsed {
    /// The line and column in the page at which the script begins.
    pub fn start(&self) -> (u32, u32) {
        if self.has_source_url { (0, 0) } else { (self.start_line, self.start_column) }
    }
}

impl FrameChange {
    pub fn is_same_document(&self) -> bool {
        self.navigation_type.to_lowercase().contains("samedocument")
    }
}

/// An event that a job can subscribe to with [`crate::Session::on`].
pub trait Subscribed: DeserializeOwned {
    const METHOD: &str;
}

impl Subscribed for BindingCalled {
    const METHOD: &str = "Runtime.bindingCalled";
}

impl Subscribed for ScriptParsed {
    const METHOD: &str = "Debugger.scriptParsed";
}

/// A field of an unexpected type is logged and gets its default, so that the rest of the event still counts.
pub(crate) fn parse_event<E: DeserializeOwned>(method: &str, params: &str) -> Option<E> {
    if let Ok(event) = crate::parse_json(params) {
        return Some(event);
    }
    let mut params: Value = crate::parse_json(params).unwrap_or_default();
    loop {
        let path = match serde_path_to_error::deserialize(&params) {
            Ok(event) => return Some(event),
            Err(error) => error.path().clone(),
        };
        // The value is not logged, since it may be anything that a page has made.
        tracing::warn!(method, field = %path, "an event has an odd field");
        let mut steps: Vec<_> = path.iter().map(|step| step.to_string().replace(['[', ']'], "")).collect();
        let last = steps.pop()?;
        match params.pointer_mut(&steps.iter().map(|step| format!("/{step}")).collect::<String>())? {
            Value::Array(items) => _ = items.remove(last.parse().ok()?),
            outer => _ = outer.as_object_mut()?.shift_remove(&last)?,
        }
    }
}

macro_rules! events {
    ($($method:literal => $variant:ident($payload:ty),)*) => {
        #[derive(Debug)]
        pub enum Event { $($variant($payload),)* }

        impl Event {
            /// `None` for an event that we do not use.
            pub fn parse(method: &str, params: &str) -> Option<Self> {
                match method {
                    $($method => parse_event(method, params).map(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

events! {
    "Target.targetCreated" => TargetCreated(TargetNews),
    "Target.targetInfoChanged" => TargetChanged(TargetNews),
    "Target.targetDestroyed" => TargetDestroyed(TargetId),
    "Target.attachedToTarget" => Attached(Attached),
    "Target.detachedFromTarget" => Detached(Detached),
    "Inspector.targetCrashed" => Crashed(Done),
    "Inspector.targetReloadedAfterCrash" => Restarted(Done),
    "Inspector.workerScriptLoaded" => WorkerLoaded(Done),
    "Page.frameAttached" => FrameAttached(FrameChange),
    "Page.frameDetached" => FrameDetached(FrameChange),
    "Page.frameRequestedNavigation" => NavigationRequested(FrameChange),
    "Page.frameStartedNavigating" => NavigationStarted(FrameChange),
    "Page.frameStartedLoading" => LoadingStarted(FrameChange),
    "Page.frameStoppedLoading" => LoadingStopped(FrameChange),
    "Page.frameNavigated" => FrameNavigated(FrameNavigated),
    "Page.documentOpened" => DocumentOpened(FrameNavigated),
    "Page.navigatedWithinDocument" => NavigatedWithinDocument(FrameChange),
    "Page.domContentEventFired" => Parsed(Done),
    "Page.loadEventFired" => Loaded(Done),
    "Page.windowOpen" => WindowOpening(WindowOpening),
    "Page.javascriptDialogOpening" => DialogOpening(DialogOpening),
    "Page.javascriptDialogClosed" => DialogClosed(DialogClosed),
    "Page.fileChooserOpened" => FileChooser(FileChooser),
    "Runtime.executionContextCreated" => ContextCreated(ContextCreated),
    "Runtime.executionContextDestroyed" => ContextDestroyed(ContextDestroyed),
    "Runtime.executionContextsCleared" => ContextsCleared(Done),
    "Runtime.bindingCalled" => BindingCalled(BindingCalled),
    "Runtime.consoleAPICalled" => ConsoleCalled(ConsoleCalled),
    "Runtime.exceptionThrown" => ExceptionThrown(ExceptionThrown),
    "Runtime.exceptionRevoked" => ExceptionRevoked(ExceptionRevoked),
    "Debugger.scriptParsed" => ScriptParsed(ScriptParsed),
    "Debugger.breakpointResolved" => BreakpointBound(BreakpointResolved),
    "Debugger.paused" => Paused(Paused),
    "Debugger.resumed" => Resumed(Done),
    "Log.entryAdded" => LogAdded(LogAdded),
    "Audits.issueAdded" => IssueAdded(IssueAdded),
    "Input.dragIntercepted" => DragIntercepted(DragIntercepted),
    "Network.requestWillBeSent" => RequestSent(RequestSent),
    "Network.responseReceived" => ResponseReceived(RequestUpdate),
    "Network.dataReceived" => DataReceived(RequestUpdate),
    "Network.loadingFinished" => RequestFinished(RequestUpdate),
    "Network.loadingFailed" => RequestFailed(RequestUpdate),
    "Network.requestWillBeSentExtraInfo" => HeadersSent(WireHeaders),
    "Network.responseReceivedExtraInfo" => HeadersReceived(WireHeaders),
    "Network.webSocketCreated" => SocketCreated(SocketUpdate),
    "Network.webSocketHandshakeResponseReceived" => SocketOpened(RequestUpdate),
    "Network.webSocketFrameSent" => SocketSent(SocketMessage),
    "Network.webSocketFrameReceived" => SocketReceived(SocketMessage),
    "Network.webSocketFrameError" => SocketFailed(SocketUpdate),
    "Network.webSocketClosed" => SocketClosed(SocketUpdate),
    "Network.eventSourceMessageReceived" => StreamReceived(StreamMessage),
    "Fetch.requestPaused" => RequestPaused(RequestPaused),
    "Fetch.authRequired" => AuthRequired(AuthRequired),
    "WebMCP.toolsAdded" => ToolsAdded(crate::cdp::web_mcp::Tools),
    "WebMCP.toolsRemoved" => ToolsRemoved(crate::cdp::web_mcp::Tools),
    "WebAuthn.credentialAdded" => PasskeyAdded(CredentialNews),
    "WebAuthn.credentialAsserted" => PasskeyAsserted(CredentialNews),
    "WebAuthn.credentialUpdated" => PasskeyUpdated(CredentialNews),
    "WebAuthn.credentialDeleted" => PasskeyDeleted(CredentialGone),
    "Browser.downloadWillBegin" => DownloadStarted(DownloadUpdate),
    "Browser.downloadProgress" => DownloadProgress(DownloadUpdate),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_field_costs_only_itself() {
        let params = r#"{"requestId": "7", "response": {"status": 70000, "headers": {"a": 1, "b": "2"}}}"#;
        let Some(Event::ResponseReceived(update)) = Event::parse("Network.responseReceived", params) else {
            panic!("the event was lost")
        };
        assert_eq!((update.request_id.as_str(), update.response.status), ("7", 0));
        assert_eq!(update.response.headers, [("b".to_owned(), "2".to_owned())].into());
    }
}
