//! `Overlay`: the mode in which the browser takes a person's clicks, and tells which element they were on.

use serde_json::json;

use crate::command::{commands, payloads};
use crate::events::Subscribed;

payloads! {
    NodeInspected { backend_node_id: i64 }
    /// The person has pressed Escape, which ends the mode.
    InspectingCancelled {}
}

impl Subscribed for NodeInspected {
    const METHOD: &str = "Overlay.inspectNodeRequested";
}

impl Subscribed for InspectingCancelled {
    const METHOD: &str = "Overlay.inspectModeCanceled";
}

commands! {
    /// Needs the `DOM` domain.
    enable() = "Overlay.enable" {};
    disable() = "Overlay.disable" {};
    inspect(highlights: bool) = "Overlay.setInspectMode" {
        "mode": "searchForNode",
        "highlightConfig": if highlights {
            let tint = json!({"r": 40, "g": 120, "b": 240, "a": 0.3});
            json!({"contentColor": tint, "paddingColor": tint, "borderColor": tint})
        } else {
            json!({})
        },
    };
    stop_inspecting() = "Overlay.setInspectMode" {"mode": "none", "highlightConfig": {}};
}
