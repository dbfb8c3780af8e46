//! `Target` and `Inspector`: tabs, frames, workers and browser contexts.

use serde_json::{Value, json};

use crate::command::{commands, payloads};
use crate::events::{Attached, TargetId, TargetInfo, TargetNews};

payloads! {
    Context { browser_context_id: String }
    Targets { target_infos: Vec<TargetInfo> }
}

fn filter(types: &[&str]) -> Vec<Value> {
    types.iter().map(|kind| json!({"type": kind})).collect()
}

commands! {
    /// Reports the targets of these types without attaching to them.
    discover(types: &[&str]) = "Target.setDiscoverTargets" {"discover": true, "filter": filter(types)};
    /// New targets of these types wait until we have set them up, so that nothing they do is missed.
    auto_attach(types: &[&str]) =
        "Target.setAutoAttach" {"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter(types)};
    attach(target: &str) -> Attached = "Target.attachToTarget" {"targetId": target, "flatten": true};
    detach(session: &str) = "Target.detachFromTarget" {"sessionId": session};
    /// An empty tab in a window of its own.
    create_window(context: Option<&str>, in_background: bool) -> TargetId = "Target.createTarget" {
        "url": "about:blank", "newWindow": true, "browserContextId": context,
        "background": in_background.then_some(true), "focus": in_background.then_some(false),
    };
    close(target: &str) = "Target.closeTarget" {"targetId": target};
    info(target: &str) -> TargetNews = "Target.getTargetInfo" {"targetId": target};
    list(types: &[&str]) -> Targets = "Target.getTargets" {"filter": filter(types)};
    create_context(dispose_on_detach: bool) -> Context = "Target.createBrowserContext" {"disposeOnDetach": dispose_on_detach};
    dispose_context(context: &str) = "Target.disposeBrowserContext" {"browserContextId": context};
    /// Makes a worker's session report when the worker stops and starts.
    enable_inspector() = "Inspector.enable" {};
}
