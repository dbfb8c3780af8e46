//! A tab of firn's own, whose every request is answered here and never reaches a server.

use std::rc::Rc;

use firn_core::{Code, Error, Progress, Result};
use serde_json::{Value, json};
use url::Url;

use crate::conditions::{Mock, Route, Treatment};
use crate::tab::{Patience, describe_exception};
use crate::tab_set::Temporary;
use crate::{Browser, Destination, Tab, TabSet};

pub(crate) struct Workbench {
    pub tab: Rc<Tab>,
    _tabs: Temporary,
}

impl Workbench {
    /// It has the storage of `beside`. `serve` answers each path.
    pub async fn open(
        beside: &TabSet,
        browser: &Rc<Browser>,
        serve: impl Fn(&str) -> Mock + 'static,
    ) -> Result<Self> {
        let tabs = beside.beside(false);
        let everything = Route::new("*".parse()?, Treatment::Serve(Rc::new(serve)));
        tabs.0.conditions.borrow_mut().routes.push(Rc::new(everything));
        let tab = tabs.0.open_tab(browser).await?;
        tab.session.send("Network.setBypassServiceWorker", json!({"bypass": true}));
        tab.session.send("Network.configureDurableMessages", json!({}));
        Ok(Self { tab, _tabs: tabs })
    }

    pub async fn visit(&self, url: &str, progress: &Progress) -> Result<()> {
        self.tab
            .navigate(Destination::Url(&Url::parse(url).map_err(Error::internal)?), progress)
            .await
            .map(drop)
    }

    pub async fn evaluate(&self, expression: &str, progress: &Progress) -> Result<Value> {
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let mut reply = self
            .tab
            .call_with(Patience::HeavyWork, &self.tab.session, "Runtime.evaluate", params, progress)
            .await?;
        match reply.get("exceptionDetails") {
            Some(thrown) => Err(Error::new(Code::ScriptFailed, describe_exception(thrown), "check the file")),
            None => Ok(reply["result"]["value"].take()),
        }
    }
}
