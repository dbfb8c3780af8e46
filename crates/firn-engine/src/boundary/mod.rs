//! Keeps a browser's requests within bounds, beneath its pages, and says which rule stopped one.

mod gate;
mod upstream;
mod write_guard;

use firn_chromium::cdp;
use firn_chromium::events::{Event, RequestUpdate, SocketUpdate};
use firn_core::boundary::{Destinations, Server};
use firn_core::load_failure::LoadFailure;
use firn_core::text::{count, shorten};
use firn_core::{Code, Error, Progress, Result, redact};
pub(crate) use gate::Gate;
use url::Url;
pub use write_guard::WriteGuard;
pub(crate) use write_guard::{Leash, WriteWatch};

use crate::workbench::Workbench;
use crate::{Browser, Tab, TabSet};

const KEPT_BLOCKS: usize = 1000;
const PROOF_LIMIT: std::time::Duration = std::time::Duration::from_secs(30);

impl Tab {
    /// The default rule that speaks against the URL, if one does.
    pub(crate) fn default_objection(&self, url: &str) -> Option<LoadFailure> {
        self.browser.destinations().default_objection(&Server::of(&Url::parse(url).ok()?)?, &[])
    }

    /// Fails while a link or a redirect has brought a frame where `open` would not go, so that nothing is read there.
    pub fn require_permitted(&self) -> Result<()> {
        let state = self.state();
        let objection = state
            .frames
            .pages()
            .filter(|page| !page.failed)
            .find_map(|page| Some((self.default_objection(&page.url)?, &page.url)));
        objection.map_or(Ok(()), |(rule, url)| Err(rule.error(&format!("cannot use {}", redact::text(url)))))
    }
}

impl Browser {
    pub fn destinations(&self) -> Destinations {
        self.gate.as_ref().map(Gate::destinations).unwrap_or_default()
    }

    /// An administrator's policy, an extension or a wrapper script can override the proxy that a browser is given.
    pub(crate) async fn prove_gated(self: &std::rc::Rc<Self>) -> Result<()> {
        let Some(gate) = &self.gate else { return Ok(()) };
        let bench = Workbench::blank(&TabSet::default(), self).await?;
        let asking = bench.tab.session.call(cdp::page::navigate(&gate.own_url()));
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
    pub(crate) fn gate_failure(&self, url: &str) -> Option<LoadFailure> {
        self.gate.as_ref()?.failure(&Server::of(&Url::parse(url).ok()?)?)
    }
}

impl Tab {
    /// The browser knows only that a connection was closed or a request refused. This puts the reason in its place.
    pub(crate) fn explain_failure(&self, event: &mut Event) {
        let (id, may_be_the_gate) = match &event {
            Event::RequestFailed(update) if !update.canceled => {
                (&update.request_id, update.blocked_reason.is_empty())
            }
            Event::SocketFailed(socket) => (&socket.request_id, true),
            _ => return,
        };
        let url = self.records().url_of(id).unwrap_or_default().to_owned();
        let by_gate = || self.browser.gate_failure(&url).filter(|_| may_be_the_gate);
        let Some(reason) = self.browser.writes.take_reason(id).or_else(by_gate) else { return };
        if let Some(owner) =
            self.owner().filter(|owner| reason.is_by_policy() && owner.blocked.borrow().len() < KEPT_BLOCKS)
        {
            owner
                .blocked
                .borrow_mut()
                .push((shorten(&redact::text(&url), 160).into_owned(), reason.text.clone()));
        }
        match event {
            Event::RequestFailed(RequestUpdate { explanation, .. })
            | Event::SocketFailed(SocketUpdate { explanation, .. }) => *explanation = Some(reason),
            _ => {}
        }
    }
}

impl TabSet {
    /// A line about what has been blocked since the last call, unless `said` names the rule already.
    pub fn untold_blocks(&self, said: impl FnOnce() -> String) -> Option<String> {
        let mut blocked = Some(self.blocked.take()).filter(|blocked| !blocked.is_empty())?;
        let said = said();
        blocked.retain(|(_, rule)| !said.contains(rule));
        let (url, rule) = blocked.first()?;
        let more =
            (blocked.len() > 1).then(|| format!(", like {}", count(blocked.len() - 1, "other request")));
        Some(format!("{url} was {rule}{}", more.unwrap_or_default()))
    }
}
