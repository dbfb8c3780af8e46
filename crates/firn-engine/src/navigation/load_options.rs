//! Settings that hold for one navigation.

use firn_chromium::cdp;
use firn_core::{Progress, Result};

use crate::page::{SideSession, Tab};

/// The settings end when this is dropped.
pub struct LoadOptions {
    _session: Option<SideSession>,
}

/// `script` runs in each new document before the page's own.
pub async fn for_next_load(
    tab: &Tab,
    script: Option<&str>,
    ignore_cache: bool,
    progress: &Progress,
) -> Result<LoadOptions> {
    if script.is_none() && !ignore_cache {
        return Ok(LoadOptions { _session: None });
    }
    let side = tab.browser.side_session(tab).await?;
    if let Some(source) = script {
        side.session.send(cdp::page::enable());
        tab.call(&side.session, cdp::page::add_init_script(source, None, false), progress).await?;
    }
    if ignore_cache {
        side.session.send(cdp::network::enable());
        tab.call(&side.session, cdp::network::disable_cache(true), progress).await?;
    }
    Ok(LoadOptions { _session: Some(side) })
}
