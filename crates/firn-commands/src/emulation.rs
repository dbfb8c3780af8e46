//! What an agent's tabs are told about their device, place and network.

use super::*;
use crate::headers::origin_or_current;

impl Handler for Emulate {
    async fn run(self, context: &Context<'_>) -> Result<Emulated> {
        let changing = conditions::change_conditions(context.tabs, |conditions| {
            self.apply(&mut conditions.emulation)?;
            let may_locate = conditions.permissions.iter().any(|one| one.name == "geolocation");
            Ok((conditions.emulation.clone(), may_locate))
        });
        let (emulation, may_locate) = changing.await?;
        context.tab()?.await_redrawing(context.progress).await;
        let lacks_permission =
            self.geolocation.is_some() && emulation.get("geolocation").is_some() && !may_locate;
        Ok(Emulated { emulation, lacks_permission })
    }
}

impl Handler for Permissions {
    async fn run(self, context: &Context<'_>) -> Result<PermissionList> {
        let (tabs, browser) = (context.tabs, context.browser()?);
        if self.decision == Some(Decision::Reset) {
            conditions::reset_permissions(tabs, browser).await?;
        }
        for name in self.names {
            let state = if self.decision == Some(Decision::Grant) {
                PermissionState::Granted
            } else {
                PermissionState::Denied
            };
            conditions::set_permission(
                tabs,
                browser,
                Permission { origin: origin_or_current(self.origin.clone(), context)?, name, state },
            )
            .await?;
        }
        Ok(PermissionList { permissions: conditions::conditions(tabs).permissions.clone() })
    }
}
