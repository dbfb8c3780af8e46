//! The agent's tabs. Apart from `resize`, none of these waits for a page.

use firn_core::address::Address;

use super::*;
use crate::changes::{DownloadReport, Navigated};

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

arguments! {
    /// List your tabs: id, URL and title.
    Tabs {}
}

impl Command for Tabs {
    type Output = TabList;
    const SPEC: Spec = Spec::new::<Self>("tabs", Needs::SharedBrowser, Effect::Read).within_own_tabs();
}

arguments! {
    /// Open another tab, and make it the current one.
    #[derive(Default)]
    NewTab {
        /// The page to load in it.
        url: Option<Address>,
        /// Permit a file: URL.
        allow_file: bool,
    }
}

impl Command for NewTab {
    type Output = Navigated;
    const SPEC: Spec = Spec::new::<Self>("new-tab", Needs::Browser, Effect::Navigate)
        .positional(&["url"])
        .taking_path()
        .within_own_tabs()
        .example("example.com");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        vec![step!(Navigate {
            url: recording.address(self.url.as_ref().map_or(recording.url, Address::as_str))
        })]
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
    type Output = TabSwitched;
    const SPEC: Spec = Spec::new::<Self>("switch-tab", Needs::Nothing, Effect::Navigate)
        .positional(&["page_id"])
        .within_own_tabs()
        .example("t2");

    fn tab(&self) -> Option<&str> {
        Some(&self.page_id)
    }

    /// No steps: a replay switches to the tab of each later step by itself.
    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        Vec::new()
    }
}

arguments! {
    /// Close a tab, without asking its page.
    #[derive(Default)]
    CloseTab {
        /// Its id; the default is the current tab.
        page_id: Option<String>,
    }
}

impl Command for CloseTab {
    type Output = TabClosed;
    const SPEC: Spec = Spec::new::<Self>("close-tab", Needs::TabAtOnce, Effect::Navigate)
        .positional(&["page_id"])
        .within_own_tabs()
        .example("t2");

    fn tab(&self) -> Option<&str> {
        self.page_id.as_deref()
    }

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        vec![step!(CloseTab)]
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
    type Output = Acted;
    const SPEC: Spec = Spec::new::<Self>("resize", Needs::Tab, Effect::Input)
        .positional(&["width", "height"])
        .within_own_tabs()
        .example("390 844");

    fn check(&self, _: &Caller) -> Result<()> {
        if [self.width, self.height].iter().all(|side| (1..=LARGEST_SIDE).contains(side)) {
            return Ok(());
        }
        Err(Error::invalid(
            format!("{}x{} is no viewport size", self.width, self.height),
            format!("give sides from 1 to {LARGEST_SIDE}"),
        ))
    }
}

arguments! {
    /// List your last 200 downloads and where they are.
    Downloads {}
}

impl Command for Downloads {
    type Output = DownloadList;
    const SPEC: Spec =
        Spec::new::<Self>("downloads", Needs::Nothing, Effect::Read).requires(Capability::Downloads);
}

arguments! {
    /// Wait up to 30 seconds for a download to end. Each call takes the next one.
    WaitDownload {}
}

impl Command for WaitDownload {
    type Output = DownloadReport;
    const SPEC: Spec = Spec::new::<Self>("wait-download", Needs::Nothing, Effect::Assert)
        .timeout_seconds(30)
        .requires(Capability::Downloads);

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        vec![step!(WaitDownload)]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TabListing {
    pub page_id: String,
    pub url: String,
    pub title: String,
    pub active: bool,
    pub busy: bool,
    pub crashed: bool,
    pub dialog: bool,
    pub paused: bool,
    pub taken_over: bool,
    /// The agent waits for a person to point. Only the console's listing tells that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub picking: bool,
    /// What its agent is waiting for a person to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asking: Option<String>,
    /// It was there before firn came.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub foreign: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why the browser shows its error page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

results! {
    /// `loss` says why there are none.
    TabList { tabs: Vec<TabListing>, #[serde(skip)] loss: Option<String> } =>
        "{}", lines_or(tabs.iter().map(tab_line), &format!("no tabs{}", around(": ", loss.as_deref().map(inert_line), "")));
    TabSwitched { page: Option<TabListing> } => "{}", lines_or(page.iter().map(tab_line), "");
    TabClosed { closed: String, current: Option<String>, video_path: Option<PathBuf>, #[serde(skip)] current_url: String } =>
        "closed {closed}{}", around("; now on ", current.as_ref().map(|id| format!("{id} {}", inert_line(current_url))), "");
    DownloadList { downloads: Vec<DownloadReport> } => "{}", lines_or(downloads, "no downloads");
}
