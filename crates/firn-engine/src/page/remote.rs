//! Keeping the connection to a browser that firn did not start alive, and disconnecting from it.

use std::rc::Weak;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::remote::Backend;
use firn_core::{Code, Error, Result};
use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::browser::Browser;
use crate::launch::endpoint::QUESTION_LIMIT;
use crate::launch::webdriver::GridSession;

impl Browser {
    /// The URL of the browser's WebDriver session.
    pub fn grid_session(&self) -> Option<String> {
        self.grid_session.borrow().as_ref().map(|grid_session| grid_session.url.to_string())
    }

    /// Fails if the browser no longer answers. A Grid hub keeps the connection open when its node dies.
    pub async fn require_in_touch(&self) -> Result<()> {
        match self.is_in_touch(QUESTION_LIMIT).await {
            true => Ok(()),
            false => Err(Error::new(Code::BrowserLost, self.loss(), "open the page again")),
        }
    }

    /// Pings a remote browser. If it stays silent, closes the connection, which ends its tabs.
    async fn is_in_touch(&self, limit: Duration) -> bool {
        let asking = || timeout(limit, self.root.call(cdp::browser::version()));
        if self.backend != Backend::Managed && asking().await.is_err() {
            self.connection.close();
            self.lose_all_tabs();
        }
        self.is_alive()
    }

    /// Closes firn's own tabs, disconnects, and frees the Grid session if there is one.
    pub(crate) async fn leave(&self) {
        if self.backend.is_shared() {
            let tabs = self.tabs();
            _ = timeout(LEAVING_LIMIT, join_all(tabs.iter().map(|tab| tab.give_up()))).await;
        }
        self.connection.close();
        if let Some(grid_session) = self.grid_session.take() {
            grid_session.free().await;
        }
    }
}

/// Pings the browser at intervals. Returns when it no longer answers.
pub(crate) async fn heartbeat(browser: Weak<Browser>) {
    loop {
        sleep(HEARTBEAT).await;
        let Some(browser) = browser.upgrade() else { return };
        browser.grid_session.borrow().iter().for_each(GridSession::keep);
        if !browser.is_in_touch(SILENCE_LIMIT).await {
            return;
        }
    }
}

/// Proxies and Grids drop a connection that is quiet for long.
const HEARTBEAT: Duration = Duration::from_secs(15);

const SILENCE_LIMIT: Duration = Duration::from_secs(30);

const LEAVING_LIMIT: Duration = Duration::from_secs(5);
