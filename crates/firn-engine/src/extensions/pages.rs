//! An extension's pages, and its button in the toolbar.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Hint, Progress, Result};
use firn_protocol::changes::Acted;
use firn_protocol::commands::WorkerState;
use tokio::time::Instant;
use url::Url;

use super::Extension;
use crate::actions::{REACTION, Reporting};
use crate::page::{Tab, TabSet};
use crate::{actions, debugger};

const OPENS_SOMETHING: &str = "(async () => {
  const [tab] = await chrome.tabs.query({ active: true, lastFocusedWindow: true });
  const panel = await chrome.sidePanel?.getPanelBehavior();
  return Boolean((await chrome.action?.getPopup({ tabId: tab?.id })) || panel?.openPanelOnActionClick);
})()";

impl Extension {
    /// `page` is a path in the extension, or `popup`, `options` or `side-panel` for the one that its manifest names.
    pub fn page_url(&self, page: &str) -> Result<Url> {
        let manifest = self.manifest.borrow();
        let path = match page {
            "popup" => manifest.popup.as_deref(),
            "options" => manifest.options.as_deref(),
            "side-panel" => manifest.side_panel.as_deref(),
            path => Some(path),
        };
        let missing = |cause: String| {
            Error::new(Code::ExtensionFailed, cause, "name a file of the extension, such as popup.html")
        };
        let path = path.ok_or_else(|| missing(format!("its manifest names no {page} page")))?;
        let url = Url::parse(&self.origin()).and_then(|origin| origin.join(path)).ok();

        url.filter(|url| url.as_str().starts_with(&self.origin()) && self.file_of(url).is_file())
            .ok_or_else(|| missing(format!("it has no page {}", quote_short(path))))
    }

    pub(crate) fn file_of(&self, url: &Url) -> PathBuf {
        debugger::file_in(&self.path, url)
    }

    /// The page that best shows whether the extension works.
    pub fn main_page(&self) -> Option<String> {
        let manifest = self.manifest.borrow();
        manifest
            .popup
            .clone()
            .or(manifest.options.clone())
            .or(manifest.side_panel.clone())
            .or(manifest.new_tab.clone())
    }

    /// Clicks its toolbar button over `tab`. A popup or panel that opens becomes the current tab.
    pub async fn click_action(
        &self,
        tabs: &Rc<TabSet>,
        tab: &Rc<Tab>,
        reporting: &Reporting,
        progress: &Progress,
    ) -> Result<Acted> {
        if tab.is_panel() {
            return Err(Error::new(
                Code::WrongElement,
                format!("{} is itself a popup or panel", tab.id()),
                "close it, or switch to a web page",
            ));
        }
        if !self.manifest.borrow().has_action {
            return Err(Error::new(
                Code::ExtensionFailed,
                "its manifest has no action",
                r#"add "action": {} to it"#,
            ));
        }
        let (target, others) = (browser_tab(tab).await?, RefCell::new(tabs.all()));
        let opened =
            || tabs.all().into_iter().find(|one| !others.borrow().iter().any(|other| Rc::ptr_eq(other, one)));
        let acted = actions::act(tab, reporting, progress, async |action| {
            tab.session.send(cdp::page::bring_to_front());
            let opens_something = self.opens_something().await;
            self.browser.last_input.replace(Rc::downgrade(tab));
            self.browser.call(cdp::extensions::trigger_action(&self.id, &target)).await?;
            action.did(format!("clicked the action of {}", quote_short(&self.name)));
            let deadline = if opens_something { progress.deadline() } else { Instant::now() + REACTION };
            while tab.wait_for(deadline, |_| opened().is_some()).await? {
                let Some(popup) = opened() else { continue };
                _ = popup.wait_for(progress.deadline(), |state| state.frames.commits > 0).await;
                _ = popup.await_load(progress).await;
                if !is_offscreen(&popup).await {
                    return Ok(());
                }
                others.borrow_mut().push(popup);
            }
            if opens_something {
                return Err(Error::new(
                    Code::ExtensionFailed,
                    "its action was clicked, but no popup opened",
                    Hint::SeeConsole,
                ));
            }
            Ok(())
        });
        let acted = acted.await?;
        opened().filter(|new| new.is_panel()).inspect(|panel| tabs.activate(panel));
        Ok(acted)
    }

    /// Whether clicking the action opens a popup or panel. The worker can override or remove the manifest's popup.
    async fn opens_something(&self) -> bool {
        let declared = self.manifest.borrow().popup.is_some();
        let Some(worker) = self.worker().filter(|_| self.worker_state() == WorkerState::Running) else {
            return declared;
        };
        let asking = worker.session.call(cdp::runtime::evaluate_value(OPENS_SOMETHING));
        let reply = tokio::time::timeout(Duration::from_secs(2), asking).await.ok().and_then(Result::ok);
        reply.and_then(|reply| reply.result.value?.as_bool()).unwrap_or(declared)
    }
}

/// Tells an offscreen document from a popup, since both are attached the same way.
async fn is_offscreen(tab: &Tab) -> bool {
    let about = tab.browser.call(cdp::target::info(&tab.target_id)).await;
    about.is_ok_and(|about| about.target_info.r#type == "background_page")
}

/// The id of the page's `tab` target. The protocol does not link the two, so they are matched by URL and window.
async fn browser_tab(tab: &Tab) -> Result<String> {
    let window = async |id: &str| tab.browser.call(cdp::browser::window_of(id)).await.ok();
    let own = tab.browser.call(cdp::target::info(&tab.target_id)).await?;
    let own_window = window(&tab.target_id).await;
    let all = tab.browser.call(cdp::target::list(&["tab"])).await?;
    let mut found = Vec::new();
    for one in all.target_infos.into_iter().filter(|one| one.url == own.target_info.url) {
        found.extend((window(&one.target_id).await == own_window).then_some(one.target_id));
    }
    match &found[..] {
        [only] => Ok(only.clone()),
        _ => Err(Error::new(
            Code::AmbiguousRef,
            format!("{} cannot be told from the other tabs of its window", tab.id()),
            Hint::OpenInNewTab,
        )),
    }
}
