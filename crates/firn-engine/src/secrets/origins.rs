//! Which origins a secret may be entered into.

use std::cell::RefCell;

use firn_core::boundary::OriginRule;
use firn_core::secrets::Secret;
use firn_core::{Progress, Result};
use serde_json::json;
use url::Url;

use crate::page::{Document, Tab, TabSet};

const MOST_NAMED: usize = 500;

#[derive(Clone, Default)]
pub struct Bindings {
    /// The origins that the caller has opened by name, or that a run's config names.
    pub named: Vec<OriginRule>,
    /// A run's secrets by name, which its steps enter as text.
    pub secrets: Vec<(String, Secret)>,
}

pub fn bindings(tabs: &TabSet) -> &RefCell<Bindings> {
    tabs.slots.get()
}

pub(crate) fn has_named(tabs: &TabSet, url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| bindings(tabs).borrow().named.iter().any(|rule| rule.fits(&url)))
}

/// Records that the caller has opened this origin. Its HTTPS version counts too, since the site may redirect.
pub fn note_named(tabs: &TabSet, url: &Url) {
    let origin = url.origin().ascii_serialization();
    let upgraded =
        origin.strip_prefix("http://").filter(|_| url.port().is_none()).map(|host| format!("https://{host}"));
    let named = &mut bindings(tabs).borrow_mut().named;
    for origin in upgraded.into_iter().chain([origin]) {
        named.retain(|known| known.to_string() != origin);
        named.extend(origin.parse());
    }
    named.drain(..named.len().saturating_sub(MOST_NAMED));
}

pub(crate) fn require_secret_fits(tab: &Tab, name: &str, secret: &Secret, origin: &str) -> Result<()> {
    let named = tab.owner().map(|owner| bindings(&owner).borrow().named.clone());
    secret.require_origin(name, origin, &named.unwrap_or_default())
}

/// The run's secret that `text` is or ends in, with its name.
pub(crate) fn secret_in(tab: &Tab, text: &str) -> Option<(String, Secret)> {
    bindings(&*tab.owner()?)
        .borrow()
        .secrets
        .iter()
        .find(|(_, secret)| text.ends_with(&secret.value))
        .cloned()
}

/// Fails if the text is a secret that is not for this document.
pub(crate) async fn require_may_enter(
    tab: &Tab,
    text: &str,
    document: &Document,
    progress: &Progress,
) -> Result<()> {
    let Some((name, secret)) = secret_in(tab, text) else { return Ok(()) };
    let origin: String = tab.script(document, "origin", json!([]), progress).await?;
    require_secret_fits(tab, &name, &secret, &origin)
}
