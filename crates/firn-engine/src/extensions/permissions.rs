//! Answers an extension's requests for optional permissions ahead, since no call reaches the browser's own prompt.

use std::rc::Rc;

use firn_core::{Code, Error, Progress, Result};
use firn_protocol::commands::{PromptAnswer, PromptsAnswered};
use serde_json::json;

use super::{Extension, install};
use crate::conditions;
use crate::page::TabSet;

impl Extension {
    /// The browser grants what an unpacked extension requires, and lets its next version keep that as optional.
    async fn grant_apis(self: &Rc<Self>, apis: &[String], progress: &Progress) -> Result<()> {
        let folder =
            tempfile::tempdir().map_err(|cause| Error::file("write in", &std::env::temp_dir(), &cause))?;
        let manifest = self.manifest.borrow().clone();
        let required = [&manifest.permissions[..], apis].concat();
        let stand_in = json!({
            "manifest_version": 3, "name": manifest.name, "version": manifest.version, "key": manifest.key_for(&self.path),
            "permissions": required, "optional_host_permissions": manifest.optional_hosts,
        });
        firn_os::files::write(&folder.path().join("manifest.json"), stand_in.to_string().as_bytes(), false)?;
        self.reload_after(async { install(&self.browser, folder.path()).await.map(drop) }, progress).await
    }

    async fn has_permissions(&self, apis: &[String], progress: &Progress) -> Result<bool> {
        self.ask_own_page("hasPermissions", json!([apis]), progress).await
    }

    pub async fn answer_prompts(
        self: &Rc<Self>,
        answer: PromptAnswer,
        tabs: &TabSet,
        progress: &Progress,
    ) -> Result<PromptsAnswered> {
        let (apis, hosts) = (
            self.manifest.borrow().optional_permissions.clone(),
            self.manifest.borrow().optional_hosts.clone(),
        );
        if apis.is_empty() && hosts.is_empty() {
            return Err(Error::new(
                Code::ExtensionFailed,
                "its manifest has no optional permissions",
                "add optional_permissions or optional_host_permissions",
            ));
        }
        // In a run its worker belongs to another set than the test's pages.
        for set in [tabs, &*self.owner()?] {
            let changing = conditions::change_conditions(set, |conditions| {
                let denied = &mut conditions.denied_extensions;
                Ok(if answer == PromptAnswer::Deny {
                    denied.insert(self.id.clone())
                } else {
                    denied.remove(&self.id)
                })
            });
            changing.await?;
        }
        let mut imitation = "chrome.permissions.request gives false without a prompt".to_owned();
        if answer == PromptAnswer::Deny {
            let taken: Vec<String> = self.ask_own_page("revoke", json!([apis, hosts]), progress).await?;
            imitation.extend(
                (!taken.is_empty())
                    .then(|| format!("; {} had been granted, and was taken back", taken.join(", "))),
            );
        }
        if answer == PromptAnswer::Allow {
            imitation = "the grants are real, but made ahead, so no prompt shows".into();
            if !apis.is_empty() && !self.has_permissions(&apis, progress).await? {
                self.grant_apis(&apis, progress).await?;
                if !self.has_permissions(&apis, progress).await? {
                    return Err(Error::new(
                        Code::ExtensionFailed,
                        format!("the browser did not grant {}", apis.join(", ")),
                        "answer its prompt in a --headful window",
                    ));
                }
                imitation += "; the extension was reloaded, and has its API permissions at once, without onAdded; open web pages need a reload for its content scripts";
            }
            let granting = format!(
                "Promise.all({}.map((host) => chrome.developerPrivate.addHostPermission({}, host)))",
                json!(hosts),
                json!(self.id)
            );
            if !hosts.is_empty() {
                self.ask_manager(&granting, progress).await?;
            }
        }
        Ok(PromptsAnswered { answer, permissions: [apis, hosts].concat(), imitation })
    }
}
