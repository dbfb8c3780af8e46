//! Permissions by origin. They hold for the whole profile, until its browser closes.

use firn_chromium::cdp;
use firn_core::Result;
use firn_protocol::commands::{Permission, PermissionState};

use super::cell;
use crate::page::{Browser, TabSet};

pub(crate) async fn send_permission(tabs: &TabSet, browser: &Browser, permission: &Permission) -> Result<()> {
    let (Permission { origin, name, state }, context) = (permission, tabs.context_id());
    browser
        .call(cdp::browser::set_permission(
            origin,
            name,
            *state == PermissionState::Granted,
            context.as_deref(),
        ))
        .await
        .map(drop)
}

pub async fn set_permission(tabs: &TabSet, browser: &Browser, permission: Permission) -> Result<()> {
    send_permission(tabs, browser, &permission).await?;
    let all = &mut cell(tabs).borrow_mut().permissions;
    all.retain(|other| (&other.origin, &other.name) != (&permission.origin, &permission.name));
    all.push(permission);
    Ok(())
}

pub async fn reset_permissions(tabs: &TabSet, browser: &Browser) -> Result<()> {
    browser.call(cdp::browser::reset_permissions(tabs.context_id().as_deref())).await?;
    cell(tabs).borrow_mut().permissions.clear();
    Ok(())
}
