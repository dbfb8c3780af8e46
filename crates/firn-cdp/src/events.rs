//! The events we use, with only the fields we read. A missing field gets its default.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

macro_rules! payloads {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $(pub $field: $type,)* }
    )*};
}

payloads! {
    Nothing {}
    TargetInfo { target_id: String, r#type: String, url: String, opener_id: String, parent_frame_id: String }
    Attached { session_id: String, target_info: TargetInfo }
    Detached { session_id: String }
    FrameInfo { id: String, parent_id: String, loader_id: String, url: String, url_fragment: String, unreachable_url: String }
    FrameNavigated { frame: FrameInfo }
    FrameChange {
        frame_id: String, parent_frame_id: String, reason: String, url: String, disposition: String,
        navigation_type: String,
    }
    ContextOrigin { frame_id: String, is_default: bool }
    ContextInfo { id: i64, unique_id: String, name: String, aux_data: ContextOrigin }
    ContextCreated { context: ContextInfo }
    ContextDestroyed { execution_context_unique_id: String }
    BindingCalled { payload: String }
    ConsoleCalled { r#type: String, args: Vec<Value> }
    ExceptionThrown { exception_details: Value }
    DialogOpening { r#type: String, message: String, default_prompt: String }
    FileChooser { frame_id: String, backend_node_id: i64 }
    DragIntercepted { data: Value }
    RequestInfo { url: String, method: String }
    RequestSent { request_id: String, loader_id: String, frame_id: String, r#type: String, request: RequestInfo }
    ResponseInfo { status: u16, headers: HashMap<String, String> }
    RequestUpdate { request_id: String, response: ResponseInfo, data_length: u64, error_text: String, canceled: bool }
    RequestPaused { request_id: String, frame_id: String, response_error_reason: String }
    DownloadUpdate { guid: String, frame_id: String, suggested_filename: String, state: String }
}

macro_rules! events {
    ($($method:literal => $variant:ident($payload:ty),)*) => {
        #[derive(Debug)]
        pub enum Event { $($variant($payload),)* }

        impl Event {
            /// `None` for an event that we do not use.
            pub(crate) fn parse(method: &str, params: &str) -> Option<Self> {
                match method {
                    $($method => crate::parse_json(params).ok().map(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

events! {
    "Target.attachedToTarget" => Attached(Attached),
    "Target.detachedFromTarget" => Detached(Detached),
    "Inspector.targetCrashed" => Crashed(Nothing),
    "Page.frameAttached" => FrameAttached(FrameChange),
    "Page.frameDetached" => FrameDetached(FrameChange),
    "Page.frameRequestedNavigation" => NavigationRequested(FrameChange),
    "Page.frameStartedNavigating" => NavigationStarted(FrameChange),
    "Page.frameStartedLoading" => LoadingStarted(FrameChange),
    "Page.frameStoppedLoading" => LoadingStopped(FrameChange),
    "Page.frameNavigated" => FrameNavigated(FrameNavigated),
    "Page.navigatedWithinDocument" => NavigatedWithinDocument(FrameChange),
    "Page.domContentEventFired" => Parsed(Nothing),
    "Page.loadEventFired" => Loaded(Nothing),
    "Page.windowOpen" => WindowOpening(Nothing),
    "Page.javascriptDialogOpening" => DialogOpening(DialogOpening),
    "Page.javascriptDialogClosed" => DialogClosed(Nothing),
    "Page.fileChooserOpened" => FileChooser(FileChooser),
    "Runtime.executionContextCreated" => ContextCreated(ContextCreated),
    "Runtime.executionContextDestroyed" => ContextDestroyed(ContextDestroyed),
    "Runtime.executionContextsCleared" => ContextsCleared(Nothing),
    "Runtime.bindingCalled" => BindingCalled(BindingCalled),
    "Runtime.consoleAPICalled" => ConsoleCalled(ConsoleCalled),
    "Runtime.exceptionThrown" => ExceptionThrown(ExceptionThrown),
    "Input.dragIntercepted" => DragIntercepted(DragIntercepted),
    "Network.requestWillBeSent" => RequestSent(RequestSent),
    "Network.responseReceived" => ResponseReceived(RequestUpdate),
    "Network.dataReceived" => DataReceived(RequestUpdate),
    "Network.loadingFinished" => RequestFinished(RequestUpdate),
    "Network.loadingFailed" => RequestFailed(RequestUpdate),
    "Fetch.requestPaused" => RequestPaused(RequestPaused),
    "Browser.downloadWillBegin" => DownloadStarted(DownloadUpdate),
    "Browser.downloadProgress" => DownloadProgress(DownloadUpdate),
}
