//! The list of picks in a window of its own. In the page, its scripts could read and write the notes.

use std::rc::Rc;

use firn_chromium::events::BindingCalled;
use firn_chromium::{Subscription, cdp};
use firn_core::{Progress, Result};
use firn_protocol::operations::{PickInput, PickList};
use serde_json::json;

use crate::hidden_tab::HiddenTab;
use crate::page::{Browser, TabSet, lone_function};

const BINDING: &str = "firnPick";
const SIZE: (u32, u32) = (420, 560);

pub(super) struct PickWindow {
    hidden: HiddenTab,
    _inputs: Subscription,
}

impl PickWindow {
    pub async fn open(
        beside: &Rc<TabSet>,
        browser: &Rc<Browser>,
        on_input: impl Fn(PickInput) + 'static,
        progress: &Progress,
    ) -> Result<Self> {
        let hidden = HiddenTab::blank(beside, browser).await?;
        let (tab, session) = (&hidden.tab, &hidden.tab.session);
        let inputs = session.on(move |call: BindingCalled| {
            firn_chromium::parse_json(&call.payload)
                .into_iter()
                .filter(|_| call.name == BINDING)
                .for_each(&on_input);
        });
        tab.call(
            session,
            cdp::page::set_content(&tab.target_id, include_str!("../../page/pick-window.html")),
            progress,
        )
        .await?;
        tab.call(session, cdp::runtime::add_binding(BINDING, None), progress).await?;
        hidden
            .evaluate(&format!("({})()", lone_function(include_str!("../../page/pick-window.js"))), progress)
            .await?;
        if let Ok(window) = browser.call(cdp::browser::window_of(&tab.target_id)).await {
            browser.root.send(cdp::browser::resize_window(window.window_id, SIZE.0, SIZE.1));
        }
        session.send(cdp::page::bring_to_front());
        Ok(Self { hidden, _inputs: inputs })
    }

    pub fn show(&self, list: &PickList) {
        self.hidden.tab.session.send(cdp::runtime::evaluate_value(&format!("showPicks({})", json!(list))));
    }

    pub fn is_closed(&self) -> bool {
        self.hidden.tab.state().ending.is_some()
    }
}
