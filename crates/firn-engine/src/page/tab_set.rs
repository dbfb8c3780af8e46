//! The tabs that belong together: one agent's, or one check's. Nobody else sees them.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_core::text::{quote_short, shorten};
use firn_core::{Code, Error, Hint, Result, redact};
use firn_protocol::Notice;
use firn_protocol::commands::TabListing;
use futures_util::future::join_all;
use tokio::time::timeout;

use super::browser::Browser;
use super::feature::Slots;
use super::tab::{EndReason, Tab};

const KEPT_CLOSED_TABS: usize = 20;
const TITLE_PATIENCE: Duration = Duration::from_millis(500);

/// Receives a tab set's notices, on behalf of its agent or check.
pub trait Listener {
    fn notify(&self, notice: Notice);

    /// A tab has been made the current one on purpose.
    fn on_tab_chosen(&self);
}

#[derive(Default)]
pub struct TabSet {
    /// The most recently used is last, and is the current tab.
    tabs: RefCell<Vec<Rc<Tab>>>,
    /// Why there are no tabs, if they were not closed on purpose.
    loss: RefCell<Option<Error>>,
    /// A throw-away context that the tabs use instead of the profile's storage.
    pub(crate) context: RefCell<Option<(Rc<Browser>, String)>>,
    opening: tokio::sync::Mutex<()>,
    /// The latest tabs that have closed, if their logs are still wanted.
    closed: RefCell<Option<Vec<Rc<Tab>>>>,
    /// For tabs that firn opens for a job of its own, the set that the job is for.
    pub(crate) parent: Option<Rc<TabSet>>,
    pub listener: OnceCell<Weak<dyn Listener>>,
    pub(crate) slots: Slots,
    /// The slots that all checks of one run have in common.
    pub(crate) shared: Rc<Slots>,
}

/// The service workers of a set's extensions.
#[derive(Default)]
struct Workers(RefCell<Vec<Rc<Tab>>>);

impl TabSet {
    /// A set for a check, which must account for all that its tabs did. `leader` is the set of its run.
    pub fn for_check(leader: Option<&Self>) -> Self {
        let shared = leader.map(|leader| leader.shared.clone()).unwrap_or_default();
        Self { closed: Some(Vec::new()).into(), shared, ..Self::default() }
    }

    pub(crate) fn is_of_check(&self) -> bool {
        self.closed.borrow().is_some()
    }

    pub fn workers(&self) -> Vec<Rc<Tab>> {
        self.shared
            .get::<Workers>()
            .0
            .borrow()
            .iter()
            .filter(|worker| worker.browser.is_alive())
            .cloned()
            .collect()
    }

    pub(crate) fn set_workers(&self, workers: Vec<Rc<Tab>>) {
        self.shared.get::<Workers>().0.replace(workers);
    }

    /// The closed tabs that are remembered, then the open ones.
    pub(crate) fn ever(&self) -> Vec<Rc<Tab>> {
        [self.closed.borrow().clone().unwrap_or_default(), self.all()].concat()
    }

    /// The tabs, whoever's they are, that have the same cookies and storage as these. Without `browser`, it is that of these tabs.
    pub fn sharing_storage(&self, browser: Option<&Rc<Browser>>) -> Vec<Rc<Tab>> {
        let browser = browser.cloned().or_else(|| Some(self.all().first()?.browser.clone()));
        let shares = |tab: &Rc<Tab>| tab.owner().is_some_and(|owner| owner.context_id() == self.context_id());
        browser.iter().flat_map(|browser| browser.tabs()).filter(shares).collect()
    }

    pub(crate) fn context_id(&self) -> Option<String> {
        self.context.borrow().as_ref().map(|(_, context)| context.clone())
    }

    /// An empty set with the same cookies and storage.
    pub(crate) fn beside(self: &Rc<Self>) -> TemporaryTabs {
        TemporaryTabs(Rc::new(Self {
            context: self.context.clone(),
            parent: Some(self.clone()),
            ..Self::default()
        }))
    }

    pub fn all(&self) -> Vec<Rc<Tab>> {
        let mut tabs = self.tabs.borrow().clone();
        tabs.sort_by_key(|tab| tab.number);
        tabs
    }

    /// The tab or extension worker with this id, or else the current one.
    pub fn get(&self, id: Option<&str>) -> Result<Rc<Tab>> {
        let tabs = self.tabs.borrow();
        let found = match id {
            Some(id) => tabs.iter().cloned().chain(self.workers()).find(|tab| tab.id() == id),
            // A panel, an offscreen document or a borrowed tab becomes current only when it is chosen.
            None => tabs
                .iter()
                .rfind(|tab| !(tab.is_panel() || tab.is_borrowed.get()) || tab.chosen.get())
                .cloned(),
        };
        found.ok_or_else(|| match (self.loss.borrow().clone(), id) {
            (Some(loss), _) => loss,
            (None, Some(id)) => Error::new(
                Code::TabNotFound,
                format!("you have no tab {}", quote_short(id)),
                Hint::ListOwnTabs,
            ),
            (None, None) => Error::new(Code::NoActiveTab, "you have no tab open", Hint::OpenUrl),
        })
    }

    pub fn activate(&self, tab: &Rc<Tab>) {
        let mut tabs = self.tabs.borrow_mut();
        if let Some(at) = tabs.iter().position(|other| Rc::ptr_eq(other, tab)) {
            tabs[at..].rotate_left(1);
            tab.chosen.set(true);
            self.listener().inspect(|listener| listener.on_tab_chosen());
        }
    }

    /// Gives the set an empty cookie jar and storage of its own, for the tabs that it opens from now on.
    pub async fn use_fresh_context(&self, browser: &Rc<Browser>) -> Result<()> {
        if self.context.borrow().as_ref().is_some_and(|(own, _)| Rc::ptr_eq(own, browser)) {
            return Ok(());
        }
        let context = browser.create_context().await?;
        self.context.replace(Some((browser.clone(), context)));
        Ok(())
    }

    /// Opens an empty tab and makes it the current one.
    pub async fn open_tab(self: &Rc<Self>, browser: &Rc<Browser>) -> Result<Rc<Tab>> {
        let context = self.context_id();
        let (set, browser) = (self.clone(), browser.clone());
        // A task of its own, so that a cancelled command leaves no tab without an owner.
        let opening = tokio::task::spawn_local(async move {
            let spare = match browser.features().find_map(|feature| feature.spare_tab(&set, &browser)) {
                Some(finding) => finding.await,
                None => None,
            };
            let tab = match spare {
                Some(tab) => tab,
                None => browser.create_tab(context.as_deref()).await?,
            };
            set.adopt(&tab);
            join_all(browser.features().filter_map(|feature| feature.on_adopted(&tab))).await;
            set.activate(&tab);
            tab.announced.set(true);
            Ok::<_, Error>(tab)
        });
        let tab = opening.await.map_err(Error::internal)??;
        self.loss.take().into_iter().for_each(|loss| self.notify(Notice::TabsLost { cause: loss.message }));
        Ok(tab)
    }

    /// The current tab, or a new one if there is none that works.
    pub async fn current_or_new(self: &Rc<Self>, browser: &Rc<Browser>) -> Result<Rc<Tab>> {
        let _one_at_a_time = self.opening.lock().await;
        match self.get(None) {
            Ok(tab) if tab.state().ending.is_none() => Ok(tab),
            Ok(crashed) => {
                self.notify(Notice::TabCrashed { tab: crashed.id() });
                crashed.close().await;
                self.open_tab(browser).await
            }
            Err(_) => self.open_tab(browser).await,
        }
    }

    /// Adds a tab to the set, as its least recently used.
    pub(crate) fn adopt(self: &Rc<Self>, tab: &Rc<Tab>) {
        tab.owner().inspect(|former| former.disown(tab));
        tab.owner.replace(Rc::downgrade(self));
        self.tabs.borrow_mut().insert(0, tab.clone());
    }

    pub(crate) fn disown(&self, tab: &Rc<Tab>) {
        self.tabs.borrow_mut().retain(|other| !Rc::ptr_eq(other, tab));
        tab.owner.take();
    }

    pub(crate) fn remove(&self, tab: &Tab, ending: EndReason) {
        let was_current = self.is_current(tab);
        let removed: Vec<_> =
            self.tabs.borrow_mut().extract_if(.., |other| other.number == tab.number).collect();
        if let Some(closed) = &mut *self.closed.borrow_mut() {
            closed.extend(removed);
            closed.drain(..closed.len().saturating_sub(KEPT_CLOSED_TABS));
        }
        if ending == EndReason::BrowserLost && was_current && self.loss.borrow().is_none() {
            self.loss.replace(Some(tab.ending_error(ending)));
        } else if ending == EndReason::Closed && tab.announced.get() {
            let next = self.get(None).ok().filter(|_| was_current).map(|next| (next.id(), next.url()));
            self.notify(Notice::TabClosed {
                tab: tab.id(),
                was_borrowed: tab.is_borrowed.get(),
                now_on: next,
            });
        }
    }

    /// Records that the agent's tabs were lost before this set existed.
    pub fn set_loss(&self, loss: Error) {
        self.loss.replace(Some(loss));
    }

    pub fn loss(&self) -> Option<Error> {
        self.loss.borrow().clone()
    }

    pub async fn close_all(&self) {
        futures_util::future::join_all(self.all().iter().map(|tab| tab.give_up())).await;
        if let Some((browser, context)) = self.context.take() {
            browser.dispose_context(&context).await;
        }
    }

    /// Lists the tabs and marks them as announced. Asks only the browser process, so a hung page cannot block it.
    pub async fn listing(&self) -> Vec<TabListing> {
        let listing = self.listing_with(Tab::title).await;
        let is_listed = |tab: &&Rc<Tab>| listing.iter().any(|listed| listed.page_id == tab.id());
        self.all().iter().filter(is_listed).for_each(|tab| tab.announced.set(true));
        listing
    }

    /// Like `listing`, but does not mark the tabs as announced to the agent, or wait long for a frozen browser's titles.
    pub async fn listing_for_others(&self) -> Vec<TabListing> {
        self.listing_with(async |tab| timeout(TITLE_PATIENCE, tab.title()).await.unwrap_or_default()).await
    }

    async fn listing_with(&self, title_of: impl AsyncFn(&Tab) -> String) -> Vec<TabListing> {
        let current = self.get(None).ok().map(|tab| tab.number);
        let tabs = self.all();
        let titles = join_all(tabs.iter().map(|tab| title_of(tab))).await;
        let outcomes = tabs.iter().map(|tab| tab.load_outcome());
        let listing =
            tabs.iter().zip(titles).zip(outcomes).map(|((tab, title), (status, error))| TabListing {
                status,
                error: error.map(|failure| failure.text),
                page_id: tab.id(),
                url: tab.url(),
                title: shorten(&redact::text(&title), 200).into_owned(),
                active: current == Some(tab.number),
                busy: tab.is_busy(),
                crashed: tab.state().ending.is_some(),
                dialog: tab.dialog().is_some(),
                paused: tab.is_paused(),
                taken_over: tab.is_taken(),
                picking: false,
                asking: None,
                foreign: tab.is_borrowed.get(),
            });
        listing.collect()
    }

    pub(crate) fn wake_tabs(&self) {
        self.tabs.borrow().iter().for_each(|tab| tab.wake());
    }

    fn listener(&self) -> Option<Rc<dyn Listener>> {
        self.listener.get()?.upgrade()
    }

    pub fn notify(&self, notice: Notice) {
        self.listener().inspect(|listener| listener.notify(notice));
    }

    /// The tabs that have not been announced yet. Marks them as announced.
    pub(crate) fn take_new_tabs(&self) -> Vec<Rc<Tab>> {
        self.all().into_iter().filter(|tab| !tab.announced.replace(true)).collect()
    }

    pub fn is_current(&self, tab: &Tab) -> bool {
        self.get(None).is_ok_and(|current| current.number == tab.number)
    }
}

/// Tabs that no agent owns. They close however the command ends.
pub struct TemporaryTabs(pub Rc<TabSet>);

impl TemporaryTabs {
    /// A set with a context of its own, which ends with it.
    pub(crate) async fn apart(browser: &Rc<Browser>) -> Result<Self> {
        let apart = Self(Rc::default());
        apart.0.use_fresh_context(browser).await.map(|()| apart)
    }
}

impl Drop for TemporaryTabs {
    fn drop(&mut self) {
        let tabs = self.0.clone();
        // A parent's context must not be disposed of.
        if tabs.parent.is_some() {
            tabs.context.take();
        }
        tokio::task::spawn_local(async move { tabs.close_all().await });
    }
}
