//! Settings that hold for one navigation.

use firn_core::{Progress, Result};
use serde_json::json;

use crate::Tab;
use crate::browser::SideSession;

/// They end when this is dropped.
pub struct LoadOptions {
    _session: Option<SideSession>,
}

impl Tab {
    /// `script` runs in each new document before the page's own.
    pub async fn for_next_load(
        &self,
        script: Option<&str>,
        ignore_cache: bool,
        progress: &Progress,
    ) -> Result<LoadOptions> {
        let mut calls = Vec::new();
        if let Some(source) = script {
            calls.extend([
                ("Page.enable", json!({})),
                ("Page.addScriptToEvaluateOnNewDocument", json!({"source": source})),
            ]);
        }
        if ignore_cache {
            calls.extend([
                ("Network.enable", json!({})),
                ("Network.setCacheDisabled", json!({"cacheDisabled": true})),
            ]);
        }
        if calls.is_empty() {
            return Ok(LoadOptions { _session: None });
        }
        let side = self.browser.side_session(self).await?;
        for (method, params) in calls {
            self.call(&side.session, method, params, progress).await?;
        }
        Ok(LoadOptions { _session: Some(side) })
    }
}
