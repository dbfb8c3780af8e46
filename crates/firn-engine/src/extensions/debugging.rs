//! Debugging an extension, or else the ordinary pages beside it.

use std::rc::Rc;

use firn_core::text::quote_short;
use firn_core::{Code, Error, Hint, Progress, Result};
use firn_protocol::Notice;

use super::Extension;
use crate::debugger::{DebugScope, short_name};
use crate::navigation::Destination;
use crate::page::{Tab, TabSet};
use crate::{debugger, navigation};

/// A debugger with the extension that it is for, if it is for one.
pub struct DebugSession {
    scope: DebugScope,
    pub extension: Option<Rc<Extension>>,
}

impl std::ops::Deref for DebugSession {
    type Target = DebugScope;

    fn deref(&self) -> &DebugScope {
        &self.scope
    }
}

impl DebugSession {
    pub fn of(tabs: &Rc<TabSet>, extension: Option<Rc<Extension>>) -> Self {
        let debugger =
            extension.as_ref().map_or(debugger::for_pages(tabs), |extension| &extension.debugger).clone();
        Self { scope: DebugScope { debugger, tabs: tabs.clone() }, extension }
    }
    /// `wanted` is `service-worker`, a tab's id, or a part of its URL. A page of the extension is opened if need be.
    /// Without it, the target is the one that is paused, else the worker, else the current tab.
    pub async fn target(&self, wanted: Option<&str>, progress: &Progress) -> Result<Rc<Tab>> {
        let page = self.extension.as_ref().zip(wanted).and_then(|(one, page)| one.page_url(page).ok());
        let (all, wanted) = (self.targets(), page.as_ref().map(url::Url::as_str).or(wanted));
        let mut fitting: Vec<_> = all
            .iter()
            .filter(|tab| wanted.map_or(tab.is_paused(), |wanted| debugger::answers_to(tab, wanted)))
            .collect();
        if fitting.len() > 1 && fitting.iter().any(|tab| tab.is_paused()) {
            fitting.retain(|tab| tab.is_paused());
        }
        let names = |tabs: &[&Rc<Tab>]| {
            tabs.iter()
                .map(|tab| format!("{} {}", tab.id(), short_name(&tab.url())))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let missing = |what: String| Error::new(Code::TabNotFound, what, Hint::ListTargets);
        match (&fitting[..], wanted, &self.extension) {
            ([one], ..) => Ok((*one).clone()),
            ([_, _, ..], ..) => Err(Error::new(
                Code::AmbiguousRef,
                format!("several targets fit: {}", names(&fitting)),
                Hint::NameTarget,
            )),
            ([], None, _) => {
                all.iter().find(|tab| tab.is_worker()).cloned().map_or_else(|| self.tabs.get(None), Ok)
            }
            ([], _, Some(extension)) if let Some(url) = &page => {
                let tab = self.tabs.open_tab(&extension.browser).await?;
                self.tabs.notify(Notice::DebugTargetOpened { page: short_name(url.as_str()), tab: tab.id() });
                navigation::navigate(&tab, Destination::Url(url), progress).await.map(|_| tab.clone())
            }
            ([], Some(wanted), _) => Err(missing(format!("there is no target {}", quote_short(wanted)))),
        }
    }
}
