//! Keeps a browser's requests within bounds, beneath its pages, and says which rule stopped one.

mod gate;
mod upstream;
mod write_guard;

use firn_cdp::events::Event;
use firn_core::boundary::{Destinations, Server};
use firn_core::{Code, Error, Progress, Result};
use url::Url;

use crate::workbench::Workbench;
use crate::{Browser, Tab, TabSet};
pub(crate) use gate::Gate;
pub use write_guard::WriteGuard;
pub(crate) use write_guard::{Leash, WriteWatch};

const PROOF_LIMIT: std::time::Duration = std::time::Duration::from_secs(30);

impl Browser {
    pub fn destinations(&self) -> Destinations {
        self.gate.as_ref().map(Gate::destinations).unwrap_or_default()
    }

    /// An administrator's policy, an extension or a wrapper script can override the proxy that a browser is given.
    pub(crate) async fn prove_gated(self: &std::rc::Rc<Self>) -> Result<()> {
        let Some(gate) = &self.gate else { return Ok(()) };
        let bench = Workbench::blank(&TabSet::default(), self).await?;
        let asking = bench.tab.session.call("Page.navigate", serde_json::json!({"url": gate.own_url()}));
        _ = tokio::time::timeout_at(Progress::new(None, PROOF_LIMIT).deadline(), asking).await;
        if gate.has_been_used() {
            return Ok(());
        }
        Err(Error::new(
            Code::Unsupported,
            "the host rules cannot be enforced, since the browser does not use the proxy that firn gave it",
            "remove what sets its proxy (a policy, an extension or a launch flag), or choose another browser",
        ))
    }

    /// Why the gate gave no answer to a request for the URL.
    pub(crate) fn gate_failure(&self, url: &str) -> Option<String> {
        self.gate.as_ref()?.failure(&Server::of(&Url::parse(url).ok()?)?)
    }
}

impl Tab {
    /// The browser knows only that a connection was closed or a request refused. This puts the reason in its place.
    pub(crate) fn explain_failure(&self, event: &mut Event) {
        let of_gate = |id: &str| self.browser.gate_failure(self.records().url_of(id)?);
        match event {
            Event::RequestFailed(update) if !update.canceled => {
                let by_guard = self.browser.writes.take_reason(&update.request_id);
                let reason = by_guard
                    .or_else(|| update.blocked_reason.is_empty().then(|| of_gate(&update.request_id))?);
                if let Some(reason) = reason {
                    (update.error_text, update.blocked_reason, update.cors_error_status) =
                        (reason, String::new(), Default::default());
                }
            }
            Event::SocketFailed(socket) if let Some(reason) = of_gate(&socket.request_id) => {
                socket.error_message = reason
            }
            _ => {}
        }
    }
}
