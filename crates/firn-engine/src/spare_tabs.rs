//! A run's used tabs, wiped for its later tests. A new window and its process cost more than most tests do.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firn_core::{Progress, Result};
use serde_json::json;
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::timeout;

use crate::input::Point;
use crate::tab::Phase;
use crate::{Browser, Tab, TabSet};

/// A page that takes longer to leave is closed instead.
const WIPE_LIMIT: Duration = Duration::from_secs(1);

/// It ends as a tab, or as none if that could not be wiped.
type Wiping = JoinHandle<Option<Rc<Tab>>>;

/// `None` once the run is over.
pub(crate) struct Spares(RefCell<Option<Vec<Wiping>>>);

impl Spares {
    pub fn new() -> Rc<Self> {
        Rc::new(Self(Some(Vec::new()).into()))
    }

    async fn take(&self) -> Option<Rc<Tab>> {
        loop {
            let oldest = self.0.borrow_mut().as_mut().filter(|all| !all.is_empty())?.remove(0);
            if let Some(tab) = oldest.await.ok().flatten().filter(|tab| tab.require_usable().is_ok()) {
                return Some(tab);
            }
        }
    }
}

impl TabSet {
    /// A test that may write outside shares no tab, since a page's last requests can outlive it.
    fn spares(&self, browser: &Browser) -> Option<&Spares> {
        let conditions = self.conditions();
        let is_plain = conditions.writes.is_on
            && !conditions.emulation.has_touch()
            && self.context_id().is_none()
            && self.extensions().is_empty()
            && !browser.backend.is_shared();
        self.spares.as_deref().filter(|_| is_plain)
    }

    pub(crate) async fn spare_tab(&self, browser: &Browser) -> Option<Rc<Tab>> {
        self.spares(browser)?.take().await
    }

    /// Leaves its tab to the run's later tests, if all that the tab holds can be wiped.
    pub fn pass_on_tab(&self) {
        let ([tab], [origin]) = (&self.ever()[..], &Vec::from_iter(self.visited.take())[..]) else { return };
        let is_simple = tab.require_usable().is_ok()
            && tab.parts.borrow().len() == 1
            && *tab.state().frames.main_phase() == Phase::Idle
            && tab.devices.borrow().is_at_rest()
            && !(tab.shares_window.get()
                || tab.is_taken()
                || self.is_debugged()
                || tab.recordings.are_under_way());
        let Some(spares) = self.spares(&tab.browser).filter(|_| is_simple) else { return };
        let Some(spares) = &mut *spares.0.borrow_mut() else { return };
        self.disown(tab);
        let (tab, origin) = (tab.clone(), origin.clone());
        spares.push(spawn_local(async move {
            if let Ok(Ok(true)) = timeout(WIPE_LIMIT, tab.wipe(&origin)).await {
                return Some(tab.successor());
            }
            tab.close().await;
            None
        }));
    }

    /// For the run's own set, when the run ends.
    pub async fn close_spares(&self) {
        for spare in self.spares.iter().flat_map(|spares| spares.0.take()).flatten() {
            if let Ok(Some(tab)) = spare.await {
                tab.close().await;
            }
        }
    }
}

impl Tab {
    /// An empty page that the page itself goes to keeps its origin, and so reaches what it stored even as it left.
    async fn wipe(self: &Rc<Self>, origin: &str) -> Result<bool> {
        let progress = Progress::new(None, WIPE_LIMIT);
        let (page, commits) = (self.main_document(&progress).await?, self.page_number());
        page.tell("leave", &json!([]));
        self.wait_for(progress.deadline(), |state| state.frames.commits > commits).await?;
        self.await_load(&progress).await?;
        let empty = self.main_document(&progress).await?;
        let wiping = self.script::<String>(&empty, "wipe", json!([]), &progress);
        let forgetting = self.call(&self.session, "Page.resetNavigationHistory", json!({}), &progress);
        // The next page would have the pointer over whatever lies where it was left.
        let leaving = self.send_move(Point { x: -1.0, y: -1.0 }, &progress);
        let (wiped, ..) = tokio::try_join!(wiping, forgetting, leaving)?;
        Ok(wiped == origin && self.state().url == "about:blank" && self.page_number() == commits + 1)
    }
}
