//! Copying one site's login from the everyday Chrome into a profile.

use std::collections::BTreeSet;
use std::time::Duration;

use firn_core::caller::Caller;
use firn_core::text::{around, inert_line};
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
        let hosts =
            BTreeSet::from_iter(state.cookies.iter().map(|cookie| cookie.domain.trim_start_matches('.')));
        let hosts = (!hosts.is_empty()).then(|| inert_line(&Vec::from_iter(hosts).join(", ")));
        Ok(Reply {
            text: format!("{loaded}{}", around("; the cookies are of ", hosts, "")),
            notices: agent.take_notices(),
            ..CopyLogin::answer(loaded)?
        })
    }
}
