//! What only the browser's own extensions page can do or tell.

use firn_core::{Code, Error, Progress, Result};
use serde_json::{Value, json};

use super::Extension;
use crate::navigation;

const LISTED: usize = 5;
/// Reads the extension's info and clears its runtime errors, which the browser would keep after they are fixed.
const READ_ONCE: &str = "async (extensionId) => {
  const info = await chrome.developerPrivate.getExtensionInfo(extensionId);
  await chrome.developerPrivate.deleteExtensionErrors({ extensionId, type: 'RUNTIME' });
  return info;
}";

impl Extension {
    pub(super) async fn ask_manager(&self, expression: &str, progress: &Progress) -> Result<Value> {
        // A new deadline, since earlier steps may have used up the caller's.
        let progress = Progress::new(None, progress.navigation_timeout());
        let hidden =
            navigation::hidden_at("chrome://extensions/", &self.owner()?, &self.browser, &progress).await?;
        hidden.evaluate(expression, &progress).await
    }

    /// Enables or disables the extension. Unlike uninstalling, disabling keeps its stored data.
    pub(super) async fn set_enabled(&self, enabled: bool, progress: &Progress) -> Result<()> {
        let asked = self
            .ask_manager(&format!("chrome.management.setEnabled({}, {enabled})", json!(self.id)), progress)
            .await;
        if self.is_enabled().await? == enabled {
            return Ok(());
        }
        Err(Error::new(
            Code::ExtensionFailed,
            format!(
                "the browser did not turn it {}{}",
                if enabled { "on" } else { "off" },
                asked.err().map_or(String::new(), |error| format!(": {}", error.message))
            ),
            "check that no policy or launch flag of the browser forbids extensions",
        ))
    }

    /// The manifest errors, warnings and script errors that the browser has collected for it.
    pub async fn complaints(&self, progress: &Progress) -> Result<Vec<String>> {
        let reading = format!("({READ_ONCE})({})", json!(self.id));
        let info = self.ask_manager(&reading, progress).await?;
        let entries = ["runtimeErrors", "manifestErrors", "installWarnings"]
            .iter()
            .filter_map(|kind| info[kind].as_array())
            .flatten();
        let mut said: Vec<String> = Vec::new();
        for entry in entries {
            let text =
                firn_core::redact::log(entry["message"].as_str().or(entry.as_str()).unwrap_or_default());
            said.extend((!said.contains(&text) && said.len() < LISTED).then_some(text));
        }
        Ok(said)
    }
}
