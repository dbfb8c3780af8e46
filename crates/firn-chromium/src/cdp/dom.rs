//! `DOM` and `DOMDebugger`.

use std::path::PathBuf;

use super::runtime::RemoteObject;
use crate::Command;
use crate::command::{commands, payloads};

/// The protocol's two kinds of id for a node.
#[derive(Clone, Copy, PartialEq)]
pub enum IdKind {
    /// Valid until the `DOM` domain is disabled.
    Frontend,
    Backend,
}

/// A file input.
pub enum Input {
    Object(String),
    BackendNode(i64),
}

payloads! {
    /// Only a frame's owner and a document's root element have a `frame_id`.
    Node { node_id: i64, backend_node_id: i64, frame_id: String }
    Described { node: Node }
    Resolved { object: RemoteObject }
    /// A native function has the line -1.
    Listener { r#type: String, backend_node_id: Option<i64>, script_id: String, line_number: i64, column_number: i64 }
    Listeners { listeners: Vec<Listener> }
    Search { search_id: String, result_count: u64 }
    SearchResults { node_ids: Vec<i64> }
    Quads { content: [f64; 8] }
    BoxModel { model: Quads }
}

commands! {
    enable() = "DOM.enable" {};
    disable() = "DOM.disable" {};
    /// Nodes get frontend ids only after this.
    request_document() = "DOM.getDocument" {"depth": 0};
    request_node(object: &str) -> Node = "DOM.requestNode" {"objectId": object};
    describe(object: &str) -> Described = "DOM.describeNode" {"objectId": object};
    /// Without a context, the object belongs to the page's own world.
    resolve(kind: IdKind, id: i64, context: Option<i64>, group: Option<&str>) -> Resolved = "DOM.resolveNode" {
        if kind == IdKind::Backend { "backendNodeId" } else { "nodeId" }: id, "executionContextId": context, "objectGroup": group,
    };
    frame_owner(frame: &str) -> Node = "DOM.getFrameOwner" {"frameId": frame};
    box_model(backend_node: i64) -> BoxModel = "DOM.getBoxModel" {"backendNodeId": backend_node};
    search(query: &str) -> Search = "DOM.performSearch" {"query": query};
    search_results(search: &Search) -> SearchResults =
        "DOM.getSearchResults" {"searchId": search.search_id, "fromIndex": 0, "toIndex": search.result_count};
    discard(search: &Search) = "DOM.discardSearchResults" {"searchId": search.search_id};
    own_listeners(object: &str) -> Listeners = "DOMDebugger.getEventListeners" {"objectId": object, "depth": 0};
    /// The listeners of the object and of every node below it, through frames and shadow roots.
    listeners(object: &str) -> Listeners = "DOMDebugger.getEventListeners" {"objectId": object, "depth": -1, "pierce": true};
}

pub fn set_files(input: &Input, files: &[PathBuf]) -> Command {
    let files: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
    Command::new(
        "DOM.setFileInputFiles",
        match input {
            Input::Object(id) => serde_json::json!({"objectId": id, "files": files}),
            Input::BackendNode(id) => serde_json::json!({"backendNodeId": id, "files": files}),
        },
    )
}
