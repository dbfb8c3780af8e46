//! A run's used tabs, wiped for its later tests. A new window and its process cost more than most tests do.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::{Progress, Result};
use firn_protocol::geometry::Point;
use firn_protocol::lease::{Login, Stored};
use serde_json::json;
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::timeout;

use crate::page::{Browser, Feature, HookFuture, Phase, Tab, TabSet};
use crate::{capture, conditions, debugger, extensions, input, storage, write_guard};

/// A page that takes longer to leave is closed instead.
const WIPE_LIMIT: Duration = Duration::from_secs(1);

struct Spare {
    /// For a tab with its own browser context, the storage that the context starts with.
    seed: Option<Rc<Stored>>,
    /// The running wipe. It yields the tab, or `None` if the tab could not be wiped.
    wiping: JoinHandle<Option<Rc<Tab>>>,
}

/// The spare tabs of a run. `None` before the run begins and once it is over.
#[derive(Default)]
struct Spares(RefCell<Option<Vec<Spare>>>);

/// Turns on tab reuse. Called with the run's own tab set when the run begins.
pub fn keep_spares(tabs: &TabSet) {
    tabs.shared.get::<Spares>().0.replace(Some(Vec::new()));
}

/// The starting state of a check that has its own browser context.
#[derive(Default)]
struct CleanState {
    /// What the context's origins held at the start.
    seed: RefCell<Option<Rc<Stored>>>,
    /// The wiped tab that came with the context.
    spare: RefCell<Option<Rc<Tab>>>,
}

fn clean_state(tabs: &TabSet) -> &CleanState {
    tabs.slots.get()
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn spare_tab<'a>(&self, tabs: &'a TabSet, browser: &'a Browser) -> HookFuture<'a, Option<Rc<Tab>>> {
        let spares = spares(tabs, browser)?;
        Some(Box::pin(async {
            if tabs.context_id().is_some() { clean_state(tabs).spare.take() } else { spares.take(None).await }
        }))
    }
}

impl Spares {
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

/// The spare tabs, if the set may use them. Not without the write guard: a page's last requests can outlive it.
fn spares<'a>(tabs: &'a TabSet, browser: &Browser) -> Option<&'a Spares> {
    let conditions = conditions::conditions(tabs);
    let is_plain = conditions.writes.is_on
        && !conditions.emulation.has_touch()
        && (tabs.context_id().is_none() || clean_state(tabs).seed.borrow().is_some())
        && extensions::extensions(tabs).is_empty()
        && !browser.backend.is_shared();
    is_plain.then(|| tabs.shared.get())
}

/// Gives the set a context of its own that holds this login and nothing else.
pub async fn start_from(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    login: Login,
    progress: &Progress,
) -> Result<()> {
    let spare = match spares(tabs, browser) {
        Some(spares) => spares.take(Some(&login.stored)).await,
        None => None,
    };
    if let Some(tab) = spare {
        tabs.context.replace(Some((browser.clone(), tab.context_id.clone())));
        clean_state(tabs).spare.replace(Some(tab));
        storage::reset_jar(tabs, browser, &login.cookies).await?;
    } else {
        tabs.use_fresh_context(browser).await?;
        storage::import_login(tabs, browser, &login, progress).await?;
    }
    clean_state(tabs).seed.replace(Some(Rc::new(login.stored)));
    Ok(())
}

/// Keeps the set's only tab for the run's later tests, if all that the tab holds can be wiped.
pub fn pass_on_tab(tabs: &TabSet) {
    let ([tab], [origin]) = (&tabs.ever()[..], &Vec::from_iter(storage::visited(tabs).take())[..]) else {
        return;
    };
    let is_simple = tab.require_usable().is_ok()
        && tab.parts.borrow().len() == 1
        && *tab.state().frames.main_phase() == Phase::Idle
        && input::devices(tab).borrow().is_at_rest()
        && !(tab.shares_window.get()
            || tab.is_taken()
            || debugger::is_debugged(tabs)
            || capture::is_under_way(tab));
    let Some(spares) = spares(tabs, &tab.browser).filter(|_| is_simple) else { return };
    let Some(spares) = &mut *spares.0.borrow_mut() else { return };
    tabs.disown(tab);
    let (tab, origin, seed) = (tab.clone(), origin.clone(), clean_state(tabs).seed.take());
    // The context goes with the tab.
    tabs.context.take();
    let restored = seed.clone();
    let wiping = spawn_local(async move {
        if let Ok(Ok(true)) = timeout(WIPE_LIMIT, wipe(&tab, &origin, restored.as_deref())).await {
            let next = tab.successor();
            write_guard::guard_slot(&next).replace(write_guard::guard_slot(&tab).borrow().clone());
            return Some(next);
        }
        discard(&tab, restored.is_some()).await;
        None
    });
    spares.push(Spare { seed, wiping });
}

/// Closes the spare tabs. Called with the run's own tab set when the run ends.
pub async fn close_spares(tabs: &TabSet) {
    for spare in tabs.shared.get::<Spares>().0.take().into_iter().flatten() {
        if let Ok(Some(tab)) = spare.wiping.await {
            discard(&tab, spare.seed.is_some()).await;
        }
    }
}

/// Has the page navigate itself to `about:blank`, which keeps its origin and so can clear even what it stored on
/// unload. With a seed, the origin's storage is then restored to the seed.
async fn wipe(tab: &Rc<Tab>, origin: &str, seed: Option<&Stored>) -> Result<bool> {
    let progress = Progress::new(None, WIPE_LIMIT);
    let (page, commits) = (tab.main_document(&progress).await?, tab.page_number());
    page.tell("leave", &json!([]));
    tab.wait_for(progress.deadline(), |state| state.frames.commits > commits).await?;
    tab.await_load(&progress).await?;
    let empty = tab.main_document(&progress).await?;
    let wiping = tab.script::<String>(&empty, "wipe", json!([seed.is_some()]), &progress);
    let restoring = async {
        let Some(seed) = seed else { return Ok(()) };
        tab.call(&tab.session, cdp::browser::clear_databases(origin), &progress).await?;
        let Some(data) = seed.get(origin) else { return Ok(()) };
        tab.inspector(&empty, "importOrigin", json!([data]), &progress).await
    };
    let forgetting = tab.call(&tab.session, cdp::page::reset_history(), &progress);
    // Otherwise the next page would start with the pointer hovering over something.
    let leaving = input::send_move(tab, Point { x: -1.0, y: -1.0 }, &progress);
    let (wiped, ..) = tokio::try_join!(wiping, forgetting, leaving, restoring)?;
    Ok(wiped == origin && tab.state().url == "about:blank" && tab.page_number() == commits + 1)
}
