//! Permissions by origin. They hold for the whole profile, until its browser closes.

use firn_chromium::cdp;
use firn_core::Result;
use serde::Serialize;

use crate::{Browser, TabSet};

pub const PERMISSIONS: &[&str] = &[
    "geolocation",
    "notifications",
    "camera",
    "microphone",
    "clipboard-read",
    "clipboard-write",
    "midi",
    "background-sync",
    "persistent-storage",
    "idle-detection",
    "local-fonts",
    "screen-wake-lock",
    "window-management",
];

#[derive(Clone, Serialize)]
pub struct Permission {
    pub origin: String,
    pub name: String,
    /// `granted`, `denied` or `prompt`.
    pub state: &'static str,
}

impl TabSet {
    pub(super) async fn send_permission(&self, browser: &Browser, permission: &Permission) -> Result<()> {
        let (Permission { origin, name, state }, context) = (permission, self.context_id());
        browser
            .call(cdp::browser::set_permission(origin, name, *state == "granted", context.as_deref()))
            .await
            .map(drop)
    }

    pub async fn set_permission(&self, browser: &Browser, permission: Permission) -> Result<()> {
        self.send_permission(browser, &permission).await?;
        let all = &mut self.conditions.borrow_mut().permissions;
        all.retain(|other| (&other.origin, &other.name) != (&permission.origin, &permission.name));
        all.push(permission);
        Ok(())
    }

    pub async fn reset_permissions(&self, browser: &Browser) -> Result<()> {
        browser.call(cdp::browser::reset_permissions(self.context_id().as_deref())).await?;
        self.conditions.borrow_mut().permissions.clear();
        Ok(())
    }
}
