//! Loading pages in a tab that no agent sees.

use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::{Error, Progress, Result};
use url::Url;

use super::{Destination, navigate};
use crate::conditions;
use crate::conditions::{Mock, Route, RouteAction, confirm};
use crate::hidden_tab::HiddenTab;
use crate::launch::preferences::Protected;
use crate::page::{Browser, Tab, TabSet};

/// A hidden tab with the storage of `beside`, in which `serve` answers each path and no request reaches a server.
pub(crate) async fn serving(
    beside: &Rc<TabSet>,
    browser: &Rc<Browser>,
    serve: impl Fn(&str) -> Mock + 'static,
) -> Result<HiddenTab> {
    let hidden = HiddenTab::blank(beside, browser).await?;
    let everything = Route::new("*".parse()?, RouteAction::Serve(Rc::new(serve)));
    conditions::cell(&hidden.tabs.0).borrow_mut().routes.push(Rc::new(everything));
    confirm(conditions::apply_conditions(&hidden.tab)).await?;
    hidden.tab.session.send(cdp::network::keep_no_bodies());
    Ok(hidden)
}

/// A hidden tab on a page of the browser's own, or of an extension.
pub(crate) async fn hidden_at(
    url: &str,
    beside: &Rc<TabSet>,
    browser: &Rc<Browser>,
    progress: &Progress,
) -> Result<HiddenTab> {
    let hidden = HiddenTab::blank(beside, browser).await?;
    visit(&hidden.tab, url, progress).await.map(|()| hidden)
}

pub(crate) async fn visit(tab: &Tab, url: &str, progress: &Progress) -> Result<()> {
    navigate(tab, Destination::Url(&Url::parse(url).map_err(Error::internal)?), progress).await.map(drop)
}

/// Sets a protected preference that the profile lacks, on the browser's own page for it.
pub(crate) async fn require_preference(
    browser: &Rc<Browser>,
    preference: Protected,
    progress: &Progress,
) -> Result<()> {
    let Some(profile) = browser.data_folder().and_then(|data| Some(data.parent()?.to_owned())) else {
        return Ok(());
    };
    if preference.is_set_in(&profile) {
        return Ok(());
    }
    let (page, script) = preference.setter();
    hidden_at(page, &Rc::default(), browser, progress).await?.evaluate(script, progress).await.map(drop)
}
