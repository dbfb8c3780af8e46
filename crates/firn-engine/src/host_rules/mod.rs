//! Enforces host rules on all of a browser's connections, through a filtering proxy.

mod proxy;
mod tls_bridge;
mod upstream;

pub(crate) use proxy::FilteringProxy;

pub(crate) fn filter(browser: &Browser) -> Option<&FilteringProxy> {
    browser.slots.get::<OnceCell<FilteringProxy>>().get()
}

pub(crate) fn enforce_by(browser: &Rc<Browser>, filter: FilteringProxy) {
    filter.serve(browser);
    _ = browser.slots.get::<OnceCell<FilteringProxy>>().set(filter);
}

use std::cell::OnceCell;
use std::rc::Rc;

use firn_core::boundary::{Destinations, Server};
use firn_core::load_failure::LoadFailure;
use firn_core::{Result, redact};
use url::Url;

use crate::page::{Browser, Tab};

/// The default host rule that blocks the URL, if any.
pub(crate) fn default_objection(tab: &Tab, url: &str) -> Option<LoadFailure> {
    destinations(&tab.browser).default_objection(&Server::of(&Url::parse(url).ok()?)?, &[])
}

/// Fails while a link or redirect has taken a frame to a URL that `open` would refuse, so nothing is read there.
pub fn require_permitted(tab: &Tab) -> Result<()> {
    let state = tab.state();
    let objection = state
        .frames
        .pages()
        .filter(|page| !page.failed)
        .find_map(|page| Some((default_objection(tab, &page.url)?, &page.url)));
    objection.map_or(Ok(()), |(rule, url)| Err(rule.error(&format!("cannot use {}", redact::text(url)))))
}

pub fn destinations(browser: &Browser) -> Destinations {
    filter(browser).map(FilteringProxy::destinations).unwrap_or_default()
}

/// Why the filtering proxy gave no answer to a request for the URL.
pub(crate) fn proxy_failure(browser: &Browser, url: &str) -> Option<LoadFailure> {
    filter(browser)?.failure(&Server::of(&Url::parse(url).ok()?)?)
}
