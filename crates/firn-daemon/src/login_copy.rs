//! Copying one site's login from the everyday Chrome into a profile.

use std::time::Duration;

use firn_core::caller::Caller;
use firn_core::{Progress, Result};
use firn_engine::storage;
use firn_protocol::operations::CopyLogin;
use firn_protocol::wire::Reply;

use crate::daemon::Daemon;

const CONSENT_LIMIT: Duration = Duration::from_secs(5 * 60);

impl Daemon {
    pub async fn copy_login(
        &self,
        caller: &Caller,
        CopyLogin { origin, timeout_ms }: CopyLogin,
    ) -> Result<Reply> {
        let (chrome, agent) = (self.require_everyday_chrome().await?, self.agent(caller));
        let progress = &Progress::new(timeout_ms.map(Duration::from_millis), CONSENT_LIMIT);
        let state =
            storage::login_in_everyday_chrome(&chrome, (&origin, &caller.profile), &agent.tabs, progress)
                .await?;
        let browser = self.browser_for(caller, &agent.tabs, false).await?;
        let loaded = storage::load_state(&agent.tabs, &browser, &state, progress).await?;
        Ok(Reply { text: loaded.to_string(), notices: agent.take_notices(), ..CopyLogin::answer(loaded)? })
    }
}
