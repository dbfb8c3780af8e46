//! Which origins a secret may be entered into.

use firn_core::boundary::OriginRule;
use firn_core::secrets::Secret;
use firn_core::{Progress, Result};
use serde_json::json;
use url::Url;

use crate::tab::Document;
use crate::{Tab, TabSet};

const MOST_NAMED: usize = 500;

#[derive(Clone, Default)]
pub struct Bindings {
    /// The origins that the caller has opened by name, or that a run's config names.
    pub named: Vec<OriginRule>,
    /// A run's secrets by name, which its steps enter as text.
    pub secrets: Vec<(String, Secret)>,
}

impl TabSet {
    pub(crate) fn has_named(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.bindings.borrow().named.iter().any(|rule| rule.fits(&url)))
    }

    /// Records that the caller has asked for this site, which may move it to HTTPS.
    pub fn note_named(&self, url: &Url) {
        let origin = url.origin().ascii_serialization();
        let upgraded = origin
            .strip_prefix("http://")
            .filter(|_| url.port().is_none())
            .map(|host| format!("https://{host}"));
        let named = &mut self.bindings.borrow_mut().named;
        for origin in upgraded.into_iter().chain([origin]) {
            named.retain(|known| known.to_string() != origin);
            named.extend(origin.parse());
        }
        named.drain(..named.len().saturating_sub(MOST_NAMED));
    }
}

impl Tab {
    pub(crate) fn require_secret_fits(&self, name: &str, secret: &Secret, origin: &str) -> Result<()> {
        let named = self.owner().map(|owner| owner.bindings.borrow().named.clone());
        secret.require_origin(name, origin, &named.unwrap_or_default())
    }

    /// The one of a run's secrets that the text is.
    pub(crate) fn secret_in(&self, text: &str) -> Option<(String, Secret)> {
        self.owner()?.bindings.borrow().secrets.iter().find(|(_, secret)| secret.value == text).cloned()
    }

    /// Fails if the text is a secret that is not for this document.
    pub(crate) async fn require_may_enter(
        &self,
        text: &str,
        document: &Document,
        progress: &Progress,
    ) -> Result<()> {
        let Some((name, secret)) = self.secret_in(text) else { return Ok(()) };
        let origin: String = self.script(document, "origin", json!([]), progress).await?;
        self.require_secret_fits(&name, &secret, &origin)
    }
}
