//! An extension's `chrome.storage`.

use firn_core::{Code, Error, Progress, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Extension, WorkerState};
use crate::workbench::Workbench;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StorageArea {
    #[default]
    Local,
    Sync,
    Session,
    Managed,
}

firn_core::display_as_serialized!(StorageArea);

impl Extension {
    /// Makes the changes, each a protocol verb with its parameters, and returns what the area then holds.
    pub async fn storage(
        &self,
        area: StorageArea,
        changes: Vec<(&str, Value)>,
        progress: &Progress,
    ) -> Result<Value> {
        if !changes.is_empty() {
            // Many write their defaults as they are installed.
            self.await_first_deeds().await;
        }
        // Only a part of the extension may ask. A page that runs no script serves without waking the worker.
        let bench = match self.worker_state() {
            WorkerState::Running | WorkerState::Paused => None,
            _ => Some(
                Workbench::at(
                    &format!("{}manifest.json", self.origin()),
                    &*self.owner()?,
                    &self.browser,
                    progress,
                )
                .await?,
            ),
        };
        let asker = bench
            .as_ref()
            .map(|bench| bench.tab.clone())
            .or(self.worker())
            .ok_or_else(|| Error::internal("nobody to ask"))?;
        let mut reply = Value::Null;
        for (verb, mut params) in changes.into_iter().chain([("get", json!({}))]) {
            (params["id"], params["storageArea"]) = (json!(self.id), json!(area));
            let asking = asker.session.call(&format!("Extensions.{verb}StorageItems"), params);
            let refused = |cause: &str| {
                Error::new(
                    Code::ExtensionFailed,
                    format!("cannot {verb} its {area} storage: {cause}"),
                    "check its storage permission and quota",
                )
            };
            reply = match tokio::time::timeout_at(progress.deadline(), asking).await {
                Ok(Ok(reply)) => reply,
                Ok(Err(firn_cdp::Failure::Refused(cause))) => return Err(refused(&cause)),
                _ => return Err(refused("the browser did not answer")),
            };
        }
        Ok(reply["data"].take())
    }
}
