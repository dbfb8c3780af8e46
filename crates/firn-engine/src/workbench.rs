//! A tab of firn's own, which no agent sees and which never reaches a server.

use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::{Code, Error, Progress, Result};
use serde_json::Value;
use url::Url;

use crate::conditions::{Mock, Route, Treatment, confirm};
use crate::tab::Patience;
use crate::tab_set::Temporary;
use crate::{Browser, Destination, Tab, TabSet};

pub(crate) struct Workbench {
    pub tab: Rc<Tab>,
    tabs: Temporary,
}

impl Workbench {
    /// It has the storage of `beside`. `serve` answers each path.
    pub async fn open(
        beside: &TabSet,
        browser: &Rc<Browser>,
        serve: impl Fn(&str) -> Mock + 'static,
    ) -> Result<Self> {
        let bench = Self::blank(beside, browser).await?;
        let everything = Route::new("*".parse()?, Treatment::Serve(Rc::new(serve)));
        bench.tabs.0.conditions.borrow_mut().routes.push(Rc::new(everything));
        confirm(bench.tab.impose_conditions()).await?;

        bench.tab.session.send(cdp::network::keep_no_bodies());
        Ok(bench)
    }

    pub async fn blank(beside: &TabSet, browser: &Rc<Browser>) -> Result<Self> {
        let tabs = beside.beside(false);
        Ok(Self { tab: tabs.0.open_tab(browser).await?, tabs })
    }

    /// On a page of the browser's own, or of an extension.
    pub async fn at(url: &str, beside: &TabSet, browser: &Rc<Browser>, progress: &Progress) -> Result<Self> {
        let bench = Self::blank(beside, browser).await?;
        bench.visit(url, progress).await.map(|()| bench)
    }

    pub async fn visit(&self, url: &str, progress: &Progress) -> Result<()> {
        self.tab
            .navigate(Destination::Url(&Url::parse(url).map_err(Error::internal)?), progress)
            .await
            .map(drop)
    }

    pub async fn evaluate(&self, expression: &str, progress: &Progress) -> Result<Value> {
        let command = cdp::runtime::evaluate_value(expression);
        match self
            .tab
            .call_with(Patience::HeavyWork, &self.tab.session, command, progress)
            .await?
            .into_result()
        {
            Ok(result) => Ok(result.value.unwrap_or_default()),
            Err(thrown) => Err(Error::new(Code::ScriptFailed, thrown.summary(), "check the file")),
        }
    }
}
