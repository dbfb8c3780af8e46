//! The agent's tabs. Apart from `resize`, none of these waits for a page.

use firn_core::address::Address;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{inert_line, quote};
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::TabListing;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};
use crate::navigation::{Navigated, check_address, destination, go_in_new_tab};

const LARGEST_SIDE: u32 = 10_000;

fn tab_line(tab: &TabListing) -> String {
    let title = if tab.title.is_empty() { String::new() } else { format!(" {}", quote(&tab.title)) };
    let states = [
        (tab.active, " [current]"),
        (tab.busy, " [busy]"),
        (tab.dialog, " [dialog]"),
        (tab.paused, " [paused]"),
        (tab.taken_over, " [taken-over]"),
        (tab.crashed, " [crashed]"),
        (tab.foreign, " [foreign]"),
    ];
    let states: String = states.into_iter().filter_map(|(holds, state)| holds.then_some(state)).collect();
    format!("{} {}{title}{states}", tab.page_id, inert_line(&tab.url))
}

pub(crate) fn lines_or(lines: impl Iterator<Item = String>, nothing: &str) -> String {
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()).unwrap_or(nothing.to_owned())
}

arguments! {
    /// List your tabs: id, URL and title.
    Tabs {}
}

impl Command for Tabs {
    const SPEC: Spec = Spec::new::<Self>("tabs", Needs::Nothing, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let mut tabs = context.tabs.listing().await;
        tabs.extend(context.browser().map(|browser| browser.unclaimed_tabs()).unwrap_or_default());
        let nothing = context
            .tabs
            .loss()
            .map_or("no tabs".to_owned(), |loss| format!("no tabs: {}", inert_line(&loss.message)));
        Ok(Said { text: lines_or(tabs.iter().map(tab_line), &nothing), data: json!({"tabs": tabs}) })
    }
}

arguments! {
    /// Open another tab, and make it the current one.
    NewTab {
        /// The page to load in it.
        url: Option<Address>,
        /// Permit a file: URL.
        #[serde(default)]
        allow_file: bool,
    }
}

impl Command for NewTab {
    const SPEC: Spec = Spec::new::<Self>("new-tab", Needs::Browser, Effect::Navigate).positional(&["url"]);

    fn check(&self, caller: &Caller) -> Result<()> {
        self.url.iter().try_for_each(|url| check_address(url, self.allow_file, caller))
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        match &self.url {
            Some(url) => go_in_new_tab(destination(url, self.allow_file, context)?, context).await,
            None => Ok(Navigated::blank(&*context.tabs.open_tab(context.browser()?).await?)),
        }
    }
}

arguments! {
    /// Make another of your tabs the current one.
    SwitchTab {
        /// Its id, such as t2.
        page_id: String,
    }
}

impl Command for SwitchTab {
    const SPEC: Spec =
        Spec::new::<Self>("switch-tab", Needs::Nothing, Effect::Navigate).positional(&["page_id"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tabs.get(Some(&self.page_id))?;
        tab.require_page()?;
        context.tabs.activate(&tab);
        let page = context.tabs.listing().await.into_iter().find(|tab| tab.active);
        Ok(Said { text: page.as_ref().map(tab_line).unwrap_or_default(), data: json!({"page": page}) })
    }
}

arguments! {
    /// Close a tab, without asking its page.
    CloseTab {
        /// Its id; the default is the current tab.
        page_id: Option<String>,
    }
}

impl Command for CloseTab {
    const SPEC: Spec = Spec::new::<Self>("close-tab", Needs::Nothing, Effect::Navigate)
        .positional(&["page_id"])
        .aliases(&["close"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tabs.get(self.page_id.as_deref().or(context.caller.tab.as_deref()))?;
        tab.require_page()?;
        let video = tab.is_recording_video().then(|| context.artifact(None, "video.mp4")).transpose()?;
        if let Some(path) = &video {
            tab.stop_video(path, false).await?;
            context.tabs.notify(format!("saved its video as {}", path.display()));
        }
        tab.close().await;
        let current = context.tabs.get(None).ok();
        let now = current.as_ref().map_or(String::new(), |current| {
            format!("; now on {} {}", current.id(), inert_line(&current.url()))
        });
        Ok(Said {
            text: format!("closed {}{now}", tab.id()),
            data: json!({"closed": tab.id(), "current": current.map(|tab| tab.id()), "video_path": video}),
        })
    }
}

arguments! {
    /// Set the size of the tab's viewport, which starts as 1280 by 720.
    Resize {
        /// In CSS pixels, up to 10000.
        width: u32,
        /// In CSS pixels, up to 10000.
        height: u32,
    }
}

impl Command for Resize {
    const SPEC: Spec =
        Spec::new::<Self>("resize", Needs::Tab, Effect::Input).positional(&["width", "height"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if [self.width, self.height].iter().all(|side| (1..=LARGEST_SIDE).contains(side)) {
            return Ok(());
        }
        Err(Error::invalid(
            format!("{}x{} is no viewport size", self.width, self.height),
            format!("give sides from 1 to {LARGEST_SIDE}"),
        ))
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.act(async |action| action.resize(self.width, self.height).await).await
    }
}

arguments! {
    /// List your last 200 downloads and where they are.
    Downloads {}
}

impl Command for Downloads {
    const SPEC: Spec = Spec::new::<Self>("downloads", Needs::Nothing, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let downloads = context.tabs.downloads();
        Ok(Said {
            text: lines_or(downloads.iter().map(ToString::to_string), "no downloads"),
            data: json!({"downloads": downloads}),
        })
    }
}

arguments! {
    /// Wait up to 30 seconds for a download to end. Each call takes the next one.
    WaitDownload {}
}

impl Command for WaitDownload {
    const SPEC: Spec = Spec::new::<Self>("wait-download", Needs::Nothing, Effect::Read).timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.tabs.await_download(context.progress).await
    }
}
