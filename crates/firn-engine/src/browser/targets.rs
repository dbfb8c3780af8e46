//! Pages and out-of-process frames as they come and go, and the routing of their events.

use std::rc::Rc;

use firn_cdp::Session;
use firn_cdp::events::{Attached, Event};
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::Browser;
use crate::tab::Ending;
use crate::{Tab, script};

const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);

/// New targets of this type wait until we have set them up, so that nothing they do is missed.
pub(super) fn auto_attach(kind: &str) -> Value {
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{"type": kind}]})
}

impl Browser {
    /// Opens an empty tab in a window of its own: a tab behind another gets no frames and slow input.
    pub(crate) async fn create_tab(&self, context: Option<&str>) -> Result<Rc<Tab>> {
        let mut params = json!({"url": "about:blank", "newWindow": true});
        if let Some(context) = context {
            params["browserContextId"] = context.into();
        }
        let created = self.call("Target.createTarget", params).await?;
        let tab = self.find_tab(|tab| created["targetId"] == tab.target_id);
        let tab = tab.ok_or_else(|| {
            Error::new(Code::BrowserLost, "the new tab closed at once", "open the page again")
        })?;
        // A renderer that must navigate while it still works through its set-up can crash.
        tab.answers_within(&tab.session, super::ANSWER_LIMIT).await;
        Ok(tab)
    }

    /// Makes an empty cookie jar and storage, apart from the profile's.
    pub(crate) async fn create_context(&self) -> Result<String> {
        let created = self.call("Target.createBrowserContext", json!({})).await?;
        let mut behavior = self.downloads.behavior();
        behavior["browserContextId"] = created["browserContextId"].clone();
        self.root.send("Browser.setDownloadBehavior", behavior);
        Ok(created["browserContextId"].as_str().unwrap_or_default().to_owned())
    }

    fn find_tab(&self, test: impl Fn(&Tab) -> bool) -> Option<Rc<Tab>> {
        self.sessions.borrow().values().find(|tab| test(tab)).cloned()
    }

    pub(super) fn route(self: &Rc<Self>, session: &str, event: Event) {
        let tab = self.sessions.borrow().get(session).cloned();
        match (event, tab) {
            (Event::Attached(attached), parent) => self.attach(attached, parent),
            (Event::Detached(detached), _) => {
                let tab = self.sessions.borrow_mut().remove(&detached.session_id);
                match tab {
                    Some(tab) if tab.session.id() == detached.session_id => {
                        self.sessions.borrow_mut().retain(|_, other| !Rc::ptr_eq(other, &tab));
                        tab.end(Ending::Closed);
                    }
                    Some(tab) => tab.update(|state| state.frames.end_session(&detached.session_id)),
                    None => {}
                }
            }
            (Event::DownloadStarted(download), _) => {
                let source = self.find_tab(|tab| tab.state().frames.has(&download.frame_id));
                let owner = source
                    .and_then(|tab| tab.owner())
                    .or_else(|| self.last_input.borrow().upgrade()?.owner());
                self.downloads.start(download, owner);
            }
            (Event::DownloadProgress(download), _) => self.downloads.progress(&download),
            (event, Some(tab)) => tab.apply(&self.connection.session(session), event),
            (_, None) => {}
        }
    }

    fn attach(self: &Rc<Self>, attached: Attached, parent: Option<Rc<Tab>>) {
        let (session, target) = (self.connection.session(&attached.session_id), attached.target_info);
        let is_page = parent.is_none();
        let tab = parent.unwrap_or_else(|| Tab::new(self, session.clone(), &target.target_id));
        self.sessions.borrow_mut().insert(attached.session_id, tab.clone());
        self.prepare(&session, is_page);
        if !is_page {
            return tab.update(|state| state.frames.attach(&target.target_id, &target.parent_frame_id));
        }
        // A link opened by a modifier key or the middle button has no opener.
        let opener = self.find_tab(|other| other.target_id == target.opener_id).or_else(|| {
            self.last_input
                .borrow()
                .upgrade()
                .filter(|last| last.state().expects_window() && target.url != "about:blank")
        });
        if let Some(opener) = opener {
            opener.opened(&tab);
        }
    }

    fn prepare(&self, session: &Session, is_page: bool) {
        session.send("Page.enable", json!({}));
        session.send("Runtime.enable", json!({}));
        session.send("Network.enable", json!({"maxPostDataSize": 1024}));
        session.send("DOM.enable", json!({}));
        script::install(session);
        session.send("Target.setAutoAttach", auto_attach("iframe"));
        if is_page {
            session.send("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        }
        // Where a person can see the window, its size and its file chooser are theirs.
        if !self.headful {
            session.send("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
            if is_page {
                let (width, height) = DEFAULT_VIEWPORT;
                session
                    .send("Emulation.setDeviceMetricsOverride", crate::screenshot::viewport(width, height));
            }
        }
        session.send("Runtime.runIfWaitingForDebugger", json!({}));
    }

    pub(super) fn lose_all_tabs(&self) {
        for tab in self.sessions.take().into_values() {
            tab.end(Ending::BrowserLost);
        }
    }
}
