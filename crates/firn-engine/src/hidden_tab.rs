//! A tab of firn's own, which no agent sees and which never reaches a server.

use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::{Code, Error, Progress, Result};
use serde_json::Value;

use crate::page::{Browser, CallTimeout, Tab, TabSet, TemporaryTabs};
use crate::{conditions, secrets};

pub(crate) struct HiddenTab {
    pub tab: Rc<Tab>,
    pub tabs: TemporaryTabs,
}

impl HiddenTab {
    pub async fn blank(beside: &Rc<TabSet>, browser: &Rc<Browser>) -> Result<Self> {
        let tabs = beside.beside();
        Ok(Self { tab: tabs.0.open_tab(browser).await?, tabs })
    }

    pub async fn evaluate(&self, expression: &str, progress: &Progress) -> Result<Value> {
        let command = cdp::runtime::evaluate_value(expression);
        match self
            .tab
            .call_with(CallTimeout::HeavyWork, &self.tab.session, command, progress)
            .await?
            .into_result()
        {
            Ok(result) => Ok(result.value.unwrap_or_default()),
            Err(thrown) => Err(Error::new(Code::ScriptFailed, thrown.summary(), "check the file")),
        }
    }
}

/// An empty tab set with the same storage, conditions and secret bindings as `tabs`.
pub fn set_like(tabs: &Rc<TabSet>) -> TemporaryTabs {
    let like = tabs.beside();
    conditions::cell(&like.0).replace(conditions::conditions(tabs).clone());
    secrets::bindings(&like.0).replace(secrets::bindings(tabs).borrow().clone());
    like
}
