//! The agent's tabs. Apart from `resize`, none of these waits for a page.

use firn_engine::capture;
use firn_protocol::changes::{Changes, Navigated, Page, PageLoad};

use super::*;
use crate::navigation::{check_address, destination, go_in_new_tab};

impl Handler for Tabs {
    async fn run(self, context: &Context<'_>) -> Result<TabList> {
        let mut tabs = context.tabs.listing().await;
        tabs.extend(context.browser().map(|browser| browser.unclaimed_tabs()).unwrap_or_default());
        Ok(TabList { tabs, loss: context.tabs.loss().map(|loss| loss.message) })
    }
}

impl Handler for NewTab {
    fn check(&self, caller: &Caller) -> Result<()> {
        self.url.iter().try_for_each(|url| check_address(url, self.allow_file, caller))
    }

    async fn run(self, context: &Context<'_>) -> Result<Navigated> {
        match &self.url {
            Some(url) => go_in_new_tab(destination(url, self.allow_file, context)?, context).await,
            None => {
                let tab = context.tabs.open_tab(context.browser()?).await?;
                let page =
                    Page { page_id: tab.id(), arrival: PageLoad { url: tab.url(), ..PageLoad::default() } };
                Ok(Navigated { page, changes: Changes::default() })
            }
        }
    }
}

impl Handler for SwitchTab {
    async fn run(self, context: &Context<'_>) -> Result<TabSwitched> {
        let tab = context.tabs.get(Some(&self.page_id))?;
        tab.require_page()?;
        context.tabs.activate(&tab);
        let page = context.tabs.listing().await.into_iter().find(|tab| tab.active);
        Ok(TabSwitched { page })
    }
}

impl Handler for CloseTab {
    async fn run(self, context: &Context<'_>) -> Result<TabClosed> {
        let tab = context.tabs.get(self.page_id.as_deref().or(context.caller.tab.as_deref()))?;
        tab.require_page()?;
        let video =
            capture::is_recording_video(&tab).then(|| context.artifact(None, "video.mp4")).transpose()?;
        if let Some(path) = &video {
            capture::stop_video(&tab, path, false).await?;
            context.tabs.notify(Notice::VideoSaved { path: path.clone() });
        }
        tab.close().await;
        let (current, url) = context.tabs.get(None).ok().map(|current| (current.id(), current.url())).unzip();
        Ok(TabClosed { closed: tab.id(), current, video_path: video, current_url: url.unwrap_or_default() })
    }
}
