//! What has happened in a tab since a checkpoint, summarised for a reply.

use firn_protocol::Notice;
use firn_protocol::changes::{Changes, OpenedTab, PageLoad};
use firn_protocol::services::distinct;
use tokio::time::Instant;

use crate::downloads::tell;
use crate::page::{Tab, TabSet};
use crate::{debugger, dev_server, downloads, input, logs, prompts};

/// A reply lists this many errors, and this many requests.
const LISTED: usize = 3;

/// A tab's URL and counters at one moment, to compare with later.
#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub time: Instant,
    pub url: String,
    pub commits: u64,
    pub requests: u64,
    pub errors: usize,
    pub problems: u64,
    pub downloads: u64,
}

impl Checkpoint {
    pub fn now(tab: &Tab) -> Self {
        let state = tab.state();
        Self {
            time: Instant::now(),
            url: state.url.clone(),
            commits: state.frames.commits,
            requests: state.network.total,
            errors: logs::recent_errors(tab).borrow().total,
            problems: logs::logs_of(tab).problems,
            downloads: tab.owner().map_or(0, |owner| downloads::downloads_started(&owner)),
        }
    }
}

/// What has happened since the checkpoint, apart from changes to the page's content.
pub(crate) async fn changes_since(tab: &Tab, mark: &Checkpoint) -> Changes {
    let (is_new, moved) = {
        let state = tab.state();
        (state.frames.commits != mark.commits, state.url != mark.url)
    };
    let page = match (is_new, moved) {
        (true, _) => Some(tab.arrival().await),
        (false, true) => Some(PageLoad { url: tab.url(), ..PageLoad::default() }),
        (false, false) => None,
    };
    let server_errors =
        distinct(dev_server::server_errors(tab, dev_server::failed_requests(tab, mark.problems).await).await);
    let owner = tab.owner();
    let opened = owner.iter().flat_map(|owner| owner.take_new_tabs());
    let mut downloads =
        Vec::from_iter(owner.iter().flat_map(|owner| downloads::downloads_since(owner, mark.downloads)));
    // The file that `download` returns comes first.
    downloads.sort_by_key(|download| !download.delivered.get());
    let paused =
        owner.iter().flat_map(|owner| debugger::tell_pauses(owner)).map(|pause| pause.to_string()).collect();
    let prompts = prompts::take_unreported(tab).iter().map(ToString::to_string).collect();
    let (state, console) = (tab.state(), logs::recent_errors(tab).borrow());
    let mut errors: Vec<String> = console.since(mark.errors).cloned().collect();
    errors.dedup();
    errors.truncate(LISTED);
    Changes {
        page,
        dialog: tab.dialog(),
        prompts,
        paused,
        tabs: opened.map(|other| OpenedTab { page_id: other.id(), url: other.url() }).collect(),
        downloads: downloads.iter().map(|download| tell(download)).collect(),
        file_chooser: input::received(tab).chooser.borrow().is_some(),
        more_errors: console.total - mark.errors - errors.len(),
        errors,
        failed_requests: bounded(state.network.failures_since(mark.requests).into_iter()),
        server_errors,
        pending_requests: if tab.is_held() {
            Vec::new()
        } else {
            bounded(state.network.describe_open_since(mark.requests))
        },
        ..Changes::default()
    }
}

fn bounded(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    match lines.len().saturating_sub(LISTED) {
        0 | 1 => lines.collect(),
        rest => lines.take(LISTED).chain([format!("… {rest} more")]).collect(),
    }
}

/// Notices for the prompts, tabs, downloads and pauses that no reply has mentioned. Marks them as reported.
pub fn unreported(tabs: &TabSet) -> Vec<Notice> {
    let prompts = tabs.all().into_iter().flat_map(|tab| prompts::take_unreported(&tab));
    let opened = tabs.take_new_tabs().into_iter().map(|tab| Notice::NewTab { tab: tab.id(), url: tab.url() });
    let ended = downloads::downloads_since(tabs, 0)
        .into_iter()
        .filter(|download| !download.is_running() && !download.reported.get());
    let paused = debugger::tell_pauses(tabs).into_iter().map(|pause| Notice::Paused { pause });
    prompts
        .chain(opened)
        .chain(ended.map(|download| Notice::Download { report: tell(&download) }))
        .chain(paused)
        .collect()
}
