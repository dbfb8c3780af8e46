//! A run's used tabs, wiped for its later tests. A new window and its process cost more than most tests do.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::wire::lease::{Login, Stored};
use firn_core::{Progress, Result};
use serde_json::json;
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::timeout;

use crate::input::Point;
use crate::tab::Phase;
use crate::{Browser, Tab, TabSet};

/// A page that takes longer to leave is closed instead.
const WIPE_LIMIT: Duration = Duration::from_secs(1);

struct Spare {
    /// For a tab that has a context of its own, what that context's origins hold.
    seed: Option<Rc<Stored>>,
    /// It ends as a tab, or as none if that could not be wiped.
    wiping: JoinHandle<Option<Rc<Tab>>>,
}

/// `None` once the run is over.
pub(crate) struct Spares(RefCell<Option<Vec<Spare>>>);

impl Spares {
    pub fn new() -> Rc<Self> {
        Rc::new(Self(Some(Vec::new()).into()))
    }

    async fn take(&self, seed: Option<&Stored>) -> Option<Rc<Tab>> {
        loop {
            let oldest =
                self.0.borrow_mut().as_mut()?.extract_if(.., |spare| spare.seed.as_deref() == seed).next()?;
            if let Some(tab) = oldest.wiping.await.ok().flatten().filter(|tab| tab.require_usable().is_ok()) {
                return Some(tab);
            }
        }
    }
}

async fn discard(tab: &Tab, has_context: bool) {
    tab.close().await;
    if has_context {
        tab.browser.dispose_context(&tab.context_id).await;
    }
}

impl TabSet {
    /// A test that may write outside shares no tab, since a page's last requests can outlive it.
    fn spares(&self, browser: &Browser) -> Option<&Spares> {
        let conditions = self.conditions();
        let is_plain = conditions.writes.is_on
            && !conditions.emulation.has_touch()
            && (self.context_id().is_none() || self.seed.borrow().is_some())
            && self.extensions().is_empty()
            && !browser.backend.is_shared();
        self.spares.as_deref().filter(|_| is_plain)
    }

    pub(crate) async fn spare_tab(&self, browser: &Browser) -> Option<Rc<Tab>> {
        let spares = self.spares(browser)?;
        if self.context_id().is_some() { self.spare.take() } else { spares.take(None).await }
    }

    /// Gives the set a context of its own that holds this login and nothing else.
    pub async fn start_from(&self, browser: &Rc<Browser>, login: Login, progress: &Progress) -> Result<()> {
        let spare = match self.spares(browser) {
            Some(spares) => spares.take(Some(&login.stored)).await,
            None => None,
        };
        if let Some(tab) = spare {
            self.context.replace(Some((browser.clone(), tab.context_id.clone())));
            self.spare.replace(Some(tab));
            self.reset_jar(browser, &login.cookies).await?;
        } else {
            self.use_fresh_context(browser).await?;
            self.import_login(browser, &login, progress).await?;
        }
        self.seed.replace(Some(Rc::new(login.stored)));
        Ok(())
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
        let (tab, origin, seed) = (tab.clone(), origin.clone(), self.seed.take());
        // The context goes with the tab.
        self.context.take();
        let restored = seed.clone();
        let wiping = spawn_local(async move {
            if let Ok(Ok(true)) = timeout(WIPE_LIMIT, tab.wipe(&origin, restored.as_deref())).await {
                return Some(tab.successor());
            }
            discard(&tab, restored.is_some()).await;
            None
        });
        spares.push(Spare { seed, wiping });
    }

    /// For the run's own set, when the run ends.
    pub async fn close_spares(&self) {
        for spare in self.spares.iter().flat_map(|spares| spares.0.take()).flatten() {
            if let Ok(Some(tab)) = spare.wiping.await {
                discard(&tab, spare.seed.is_some()).await;
            }
        }
    }
}

impl Tab {
    /// An empty page that the page itself goes to keeps its origin, and so reaches what it stored even as it left.
    /// With a seed, the origin's storage is put back to that.
    async fn wipe(self: &Rc<Self>, origin: &str, seed: Option<&Stored>) -> Result<bool> {
        let progress = Progress::new(None, WIPE_LIMIT);
        let (page, commits) = (self.main_document(&progress).await?, self.page_number());
        page.tell("leave", &json!([]));
        self.wait_for(progress.deadline(), |state| state.frames.commits > commits).await?;
        self.await_load(&progress).await?;
        let empty = self.main_document(&progress).await?;
        let wiping = self.script::<String>(&empty, "wipe", json!([seed.is_some()]), &progress);
        let restoring = async {
            let Some(seed) = seed else { return Ok(()) };
            self.call(&self.session, cdp::browser::clear_databases(origin), &progress).await?;
            let Some(data) = seed.get(origin) else { return Ok(()) };
            self.inspector(&empty, "importOrigin", json!([data]), &progress).await
        };
        let forgetting = self.call(&self.session, cdp::page::reset_history(), &progress);
        // The next page would have the pointer over whatever lies where it was left.
        let leaving = self.send_move(Point { x: -1.0, y: -1.0 }, &progress);
        let (wiped, ..) = tokio::try_join!(wiping, forgetting, leaving, restoring)?;
        Ok(wiped == origin && self.state().url == "about:blank" && self.page_number() == commits + 1)
    }
}
