//! The list of picks in a window of its own. In the page, its scripts could read and write the notes.

use std::rc::Rc;

use firn_chromium::events::BindingCalled;
use firn_chromium::{Subscription, cdp};
use firn_core::{Progress, Result};
use firn_protocol::operations::{PickInput, PickList};
use serde_json::json;

use crate::hidden_tab::HiddenTab;
use crate::page::{Tab, TabSet, lone_function};

const BINDING: &str = "firnPick";
/// Chromium makes no window narrower.
const SIZE: (u32, u32) = (500, 560);
const SCREEN_EDGE: &str = "screen.availLeft + screen.availWidth";

pub(super) struct PickWindow {
    hidden: HiddenTab,
    _inputs: Subscription,
}

impl PickWindow {
    pub async fn open(
        tabs: &Rc<TabSet>,
        beside: &Tab,
        on_input: impl Fn(PickInput) + 'static,
        progress: &Progress,
    ) -> Result<Self> {
        let browser = &beside.browser();
        let hidden = HiddenTab::blank(tabs, browser).await?;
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
        let window_of = async |tab: &Tab| browser.call(cdp::browser::window_of(&tab.target_id)).await;
        if let (Ok(own), Ok(page)) = (window_of(tab).await, window_of(beside).await) {
            let screen = tab.call(session, cdp::runtime::evaluate_value(SCREEN_EDGE), progress).await?;
            let edge = screen.result.value.and_then(|edge| edge.as_i64()).unwrap_or_default();
            let left = (page.bounds.left + page.bounds.width).min(edge - i64::from(SIZE.0));
            browser.root.send(cdp::browser::place_window(own.window_id, (left, page.bounds.top), SIZE));
        }
        session.send(cdp::page::bring_to_front());
        Ok(Self { hidden, _inputs: inputs })
    }

    pub fn show(&self, list: &PickList) {
        self.hidden.tab.session.send(cdp::runtime::evaluate_value(&format!("showPicks({})", json!(list))));
    }

    /// So that the person can type a note at once.
    pub fn focus(&self) {
        self.hidden.tab.session.send(cdp::page::bring_to_front());
    }

    pub fn is_closed(&self) -> bool {
        self.hidden.tab.state().ending.is_some()
    }
}
