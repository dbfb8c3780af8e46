//! An extension's `chrome.storage`.

use firn_chromium::{Failure, cdp};
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::{StorageArea, WorkerState};
use serde_json::{Map, Value};

use super::Extension;
use crate::navigation;

impl Extension {
    /// Clears the area, removes keys and sets values, as asked and in that order. Returns what it then holds.
    pub async fn storage(
        &self,
        area: StorageArea,
        clear: bool,
        remove: &[String],
        set: Option<&Map<String, Value>>,
        progress: &Progress,
    ) -> Result<Map<String, Value>> {
        let (id, area) = (&self.id, &area.to_string());
        let changes = [
            clear.then(|| ("clear", cdp::extensions::clear_items(id, area))),
            (!remove.is_empty()).then(|| ("remove", cdp::extensions::remove_items(id, area, remove))),
            set.map(|values| ("set", cdp::extensions::set_items(id, area, values))),
        ];
        if changes.iter().any(Option::is_some) {
            // Many extensions write their defaults as they are installed.
            self.await_first_deeds().await;
        }
        // Only the extension's own contexts may use its storage. A page without scripts does not wake the worker.
        let hidden = match self.worker_state() {
            WorkerState::Running | WorkerState::Paused => None,
            _ => Some(
                navigation::hidden_at(
                    &format!("{}manifest.json", self.origin()),
                    &self.owner()?,
                    &self.browser,
                    progress,
                )
                .await?,
            ),
        };
        let asker = hidden
            .as_ref()
            .map(|hidden| hidden.tab.clone())
            .or(self.worker())
            .ok_or_else(|| Error::internal("nobody to ask"))?;
        let mut items = Map::new();
        for (verb, command) in
            changes.into_iter().flatten().chain([("get", cdp::extensions::get_items(id, area))])
        {
            let asking = asker.session.call(command);
            let refused = |cause: &str| {
                Error::new(
                    Code::ExtensionFailed,
                    format!("cannot {verb} its {area} storage: {cause}"),
                    "check its storage permission and quota",
                )
            };
            items = match tokio::time::timeout_at(progress.deadline(), asking).await {
                Ok(Ok(reply)) => reply.data,
                Ok(Err(Failure::Refused(refusal))) => return Err(refused(&refusal.message)),
                _ => return Err(refused("the browser did not answer")),
            };
        }
        Ok(items)
    }
}
