//! Who owns what: a browser for each profile, and tabs for each agent or lease.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use firn_core::boundary::Destinations;
use firn_core::home::{DEFAULT_PROFILE, Home};
use firn_core::proxy::Proxy;
use firn_core::remote::{self, Backend};
use firn_core::wire::{Caller, Store};
use firn_core::{Code, Error, Result};
use firn_engine::boundary::WriteGuard;
use firn_engine::browser::{discover, profile};
use firn_engine::{Browser, TabSet};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::known_secrets::KnownSecrets;
use crate::lost_tabs::{AgentAt, Record};
use crate::relay::{self, Relay};
use crate::steering::Places;

/// One profile's browser and its users.
#[derive(Default)]
pub(crate) struct Slot {
    /// Held while the browser starts or closes.
    pub changing: Mutex<()>,
    browser: RefCell<Option<Rc<Browser>>>,
    agents: RefCell<BTreeMap<String, Rc<TabSet>>>,
    /// The leading lease of each run that uses it.
    pub runs: RefCell<BTreeMap<u64, Rc<TabSet>>>,
    /// Whether an agent has used the browser, which then outlives every lease.
    pub joined: Cell<bool>,
    /// The tabs for whose sake the whole browser is changed, by a proxy, permissions or extensions. Nobody else may use it.
    claimant: RefCell<Option<Rc<TabSet>>>,
}

impl Slot {
    pub fn live_browser(&self) -> Option<Rc<Browser>> {
        self.browser.borrow().clone().filter(|browser| browser.is_alive())
    }

    /// One that firn did not start, even if it has been lost.
    pub fn remote_browser(&self) -> Option<Rc<Browser>> {
        self.browser.borrow().clone().filter(|browser| browser.backend != Backend::Managed)
    }

    pub fn tabs_of(&self, agent: &str) -> Option<Rc<TabSet>> {
        self.agents.borrow().get(agent).cloned()
    }

    /// Takes a browser that has come by itself.
    pub async fn hand_over(&self, browser: Rc<Browser>) {
        if let Some(former) = self.browser.replace(Some(browser)) {
            former.close().await;
        }
    }

    /// Who uses the browser, apart from the owner of `except`.
    fn holders(&self, except: Option<&Rc<TabSet>>) -> Vec<String> {
        let is_other = |tabs: &Rc<TabSet>| except.is_none_or(|own| !Rc::ptr_eq(own, tabs));
        let agents = self.agents.borrow();
        let agents = agents.iter().filter(|(_, tabs)| is_other(tabs) && tabs.is_in_use());
        let run = (self.live_browser().is_some() && self.runs.borrow().values().any(is_other))
            .then(|| "a run".to_owned());
        agents.map(|(name, _)| format!("agent {name}")).chain(run).collect()
    }

    pub fn is_vacant(&self) -> bool {
        self.holders(None).is_empty()
    }

    pub async fn close_browser(&self) {
        if let Some(browser) = self.browser.take() {
            browser.close().await;
        }
        self.joined.set(false);
        self.claimant.take();
        self.runs.take();
    }
}

/// A proxy holds for an agent until it names another, so that a browser that is started again does not go direct.
fn proxy_for(caller: &Caller, tabs: &TabSet) -> Result<Option<Proxy>> {
    caller.proxy.as_deref().map_or_else(|| Ok(tabs.conditions().proxy.clone()), Proxy::chosen)
}

/// So do its host rules.
fn own_destinations(caller: &Caller, tabs: &TabSet) -> Destinations {
    if caller.destinations.is_empty() {
        tabs.conditions().destinations.clone()
    } else {
        caller.destinations.clone()
    }
}

/// For a browser that cannot be started again with one.
fn require_window(caller: &Caller, browser: &Browser) -> Result<()> {
    match caller.headful && !browser.is_headful() {
        true => Err(browser.backend.unsupported("--headful, as it has no window")),
        false => Ok(()),
    }
}

pub(crate) fn is_under(agent: &str, held: &str) -> bool {
    agent.strip_prefix(held).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) struct Daemon {
    pub home: Home,
    slots: RefCell<BTreeMap<String, Rc<Slot>>>,
    /// Whether it should outlive the leases: someone has used it for more than a run.
    pub wanted: Cell<bool>,
    recorded: RefCell<Record>,
    pub secrets: KnownSecrets,
    pub browser_cli: crate::browser_cli::BrowserCli,
    /// The agents that last only as long as a connection.
    held: RefCell<Vec<String>>,
    pub places: Places,
    pub relay: Relay,
}

impl Daemon {
    pub fn new(home: Home, wanted: bool) -> Self {
        let former = Record::read(&home);
        let daemon = Self {
            home,
            slots: RefCell::default(),
            wanted: Cell::new(wanted),
            recorded: RefCell::new(former.clone()),
            secrets: KnownSecrets::default(),
            browser_cli: Default::default(),
            held: RefCell::default(),
            places: Places::default(),
            relay: Relay::default(),
        };
        for lost in &former.agents {
            daemon
                .slot(&lost.profile)
                .agents
                .borrow_mut()
                .entry(lost.agent.clone())
                .or_default()
                .set_loss(former.loss_for(lost));
            let is_in = |backend: Backend| lost.profile.starts_with(&format!("{backend}@"));
            if lost.profile == DEFAULT_PROFILE || is_in(Backend::Attached) || is_in(Backend::Everyday) {
                daemon.places.recall(&lost.agent, &lost.profile);
            }
        }
        daemon
    }

    pub fn slot(&self, profile: &str) -> Rc<Slot> {
        self.slots.borrow_mut().entry(profile.to_owned()).or_default().clone()
    }

    pub fn known_slot(&self, profile: &str) -> Option<Rc<Slot>> {
        self.slots.borrow().get(profile).cloned()
    }

    pub fn tabs_of(&self, caller: &Caller) -> Rc<TabSet> {
        self.wanted
            .set(self.wanted.get() || !self.held.borrow().iter().any(|held| is_under(&caller.agent, held)));
        self.slot(&caller.profile_key()).agents.borrow_mut().entry(caller.agent.clone()).or_default().clone()
    }

    /// The profile's browser, started if need be, and as the caller wants it.
    pub async fn browser_for(&self, caller: &Caller, tabs: &Rc<TabSet>, leased: bool) -> Result<Rc<Browser>> {
        let slot = self.slot(&caller.profile_key());
        self.require_possible(caller, tabs)?;
        let _changing = slot.changing.lock().await;
        let browser = match slot.live_browser() {
            Some(browser) if self.suits(&slot, &browser, caller, tabs)? => browser,
            _ => {
                slot.close_browser().await;
                let browser = self.start_browser(caller, tabs).await?;
                slot.browser.replace(Some(browser.clone()));
                tabs.take_over(&browser, own_destinations(caller, tabs)).await?;
                slot.claimant.replace(Some(tabs.clone()));
                require_window(caller, &browser)?;
                browser
            }
        };
        slot.joined.set(slot.joined.get() || !leased);
        if caller.fresh_context {
            tabs.use_fresh_context(&browser).await?;
        }
        tabs.watch_writes_in(&browser).await.map(|()| browser)
    }

    async fn start_browser(&self, caller: &Caller, tabs: &TabSet) -> Result<Rc<Browser>> {
        match &caller.store {
            Store::Attached(running) => Browser::attach_to(&self.home, caller, running).await,
            Store::Grid { grid, .. } => Browser::from_grid(&self.home, caller, grid).await,
            Store::Everyday => Err(relay::disconnected()),
            _ => {
                Browser::launch(
                    &self.home,
                    caller,
                    proxy_for(caller, tabs)?,
                    self.destinations_for(caller, tabs)?,
                )
                .await
            }
        }
    }

    /// A boundary that cannot be enforced in a browser that firn did not start is refused.
    pub fn require_possible(&self, caller: &Caller, tabs: &TabSet) -> Result<()> {
        let backend = caller.store.backend();
        if backend == Backend::Managed {
            return Ok(());
        }
        let wishes = [
            (!self.destinations_for(caller, tabs)?.is_empty(), remote::HOST_RULES),
            (proxy_for(caller, tabs)?.is_some(), remote::PROXY),
            (caller.read_only, remote::READ_ONLY),
        ];
        wishes.iter().filter(|(is_wished, _)| *is_wished).try_for_each(|(_, lack)| backend.require(lack))
    }

    fn destinations_for(&self, caller: &Caller, tabs: &TabSet) -> Result<Destinations> {
        Ok(own_destinations(caller, tabs).and(crate::saved_policy::read(&self.home, &caller.profile)?))
    }

    /// From then on the agent's tabs are read-only, whether or not it says so again.
    pub async fn heed_read_only(&self, caller: &Caller, tabs: &TabSet) -> Result<()> {
        if !caller.read_only {
            return Ok(());
        }
        let browser = self.slot(&caller.profile_key()).live_browser();
        tabs.guard_writes(WriteGuard::new(Default::default(), true), browser.as_deref()).await
    }

    /// Makes the browser these tabs' alone, for a command that changes all of it.
    pub fn claim(&self, caller: &Caller, tabs: &Rc<TabSet>) -> Result<()> {
        let slot = self.slot(&caller.profile_key());
        let holders = slot.holders(Some(tabs));
        if !holders.is_empty() {
            let message = format!(
                "this changes all of profile {}, which is in use by {}",
                caller.profile,
                holders.join(", ")
            );
            return Err(Error::new(Code::ProfileBusy, message, "wait for them, or choose another --profile"));
        }
        slot.claimant.replace(Some(tabs.clone()));
        Ok(())
    }

    /// False if the browser must be replaced for this caller, and an error if it must be but is in use.
    fn suits(&self, slot: &Slot, browser: &Browser, caller: &Caller, tabs: &Rc<TabSet>) -> Result<bool> {
        let Some(executable) = &browser.executable else {
            return require_window(caller, browser).map(|()| true);
        };
        let other =
            discover::chosen(caller)?.is_some_and(|chosen| !profile::same_executable(&chosen, executable));
        let claimant = slot.claimant.borrow().clone().filter(|claimant| claimant.changes_browser());
        let is_claimant = claimant.as_ref().is_some_and(|claimant| Rc::ptr_eq(claimant, tabs));
        let is_unclaimed = claimant.is_none() && !tabs.changes_browser();
        let rules = browser.destinations();
        let how = match &browser.proxy {
            _ if caller.headful && !browser.is_headful() => "headless".to_owned(),
            _ if other => format!("in {}", executable.display()),
            _ if rules != self.destinations_for(caller, tabs)? && rules.is_empty() => {
                "without host rules".to_owned()
            }
            _ if rules != self.destinations_for(caller, tabs)? => format!("under other host rules ({rules})"),
            proxy if *proxy == proxy_for(caller, tabs)? && (is_claimant || is_unclaimed) => return Ok(true),
            Some(proxy) => format!("through the proxy {}", proxy.server),
            None if proxy_for(caller, tabs)?.is_some() => "without a proxy".to_owned(),
            None => "with other permissions or extensions".to_owned(),
        };
        let holders = slot.holders(None);
        if holders.is_empty() {
            return Ok(false);
        }
        let message = format!("profile {} is running {how} for {}", caller.profile, holders.join(", "));
        Err(Error::new(
            Code::ProfileBusy,
            message,
            "close those tabs or run firn stop, or choose another --profile",
        ))
    }

    /// For a command on a tab that exists: a wish for a window or another browser is refused, never ignored.
    pub fn require_suitable(&self, caller: &Caller, tabs: &Rc<TabSet>) -> Result<()> {
        let slot = self.slot(&caller.profile_key());
        slot.live_browser().map_or(Ok(()), |browser| self.suits(&slot, &browser, caller, tabs).map(drop))
    }

    pub async fn vacate(&self, caller: &Caller, purpose: &str) -> Result<()> {
        let slot = self.slot(&caller.profile_key());
        let _changing = slot.changing.lock().await;
        let tabs = self.tabs_of(caller);
        let holders = slot.holders(Some(&tabs));
        if !holders.is_empty() {
            let message = format!("profile {} is in use by {}", caller.profile, holders.join(", "));
            return Err(Error::new(
                Code::ProfileBusy,
                message,
                "wait for them or run firn stop, or choose another --profile",
            ));
        }
        if let Ok(tab) = tabs.get(None) {
            tabs.set_loss(Error::new(
                Code::NoActiveTab,
                format!("your tabs were closed for {purpose}; the last was at {}", tab.url()),
                "run firn open URL",
            ));
        }
        slot.close_browser().await;
        Ok(())
    }

    pub fn hold(&self, caller: &Caller) {
        self.held.borrow_mut().push(caller.agent.clone());
    }

    /// Closes the tabs of an agent that was held, and its browser if nobody else uses that.
    pub async fn dismiss(&self, caller: &Caller) {
        self.held.borrow_mut().retain(|held| *held != caller.agent);
        for slot in self.places.forget(&caller.agent).into_iter().chain([caller.profile_key()]) {
            self.clear_out(&slot, |agent| is_under(agent, &caller.agent)).await;
        }
    }

    pub async fn clear_out(&self, slot: &str, leaves: impl Fn(&str) -> bool) {
        // Only the extension could make that connection again.
        let (is_kept, slot) = (slot == Store::Everyday.key(""), self.slot(slot));
        let _changing = slot.changing.lock().await;
        let gone: Vec<_> = slot.agents.borrow_mut().extract_if(.., |agent, _| leaves(agent)).collect();
        for (_, tabs) in &gone {
            tabs.close_all().await;
        }
        if !gone.is_empty() && slot.is_vacant() && !is_kept {
            slot.close_browser().await;
        }
        self.record_tabs(false);
    }

    /// Whether a person may be looking at one of its windows.
    pub fn shows_window(&self) -> bool {
        self.slots
            .borrow()
            .values()
            .filter_map(|slot| slot.live_browser())
            .any(|browser| browser.is_headful() && browser.has_tabs())
    }

    /// Lets go of the profiles that nobody has a stake in, of which each throw-away one would otherwise stay.
    pub fn forget_unused(&self) {
        self.slots.borrow_mut().retain(|_, slot| {
            Rc::strong_count(slot) > 1 || slot.browser.borrow().is_some() || !slot.agents.borrow().is_empty()
        });
    }

    /// The profiles whose browsers do not answer.
    pub async fn frozen_profiles(&self) -> Vec<String> {
        let slots = self.slots.borrow().clone();
        let asking = slots.into_iter().map(async |(profile, slot)| {
            (!slot.live_browser()?.answers_within(std::time::Duration::from_secs(2)).await).then_some(profile)
        });
        futures_util::future::join_all(asking).await.into_iter().flatten().collect()
    }

    pub async fn close_browsers(&self) {
        let slots: Vec<_> = self.slots.borrow().values().cloned().collect();
        futures_util::future::join_all(slots.iter().map(|slot| slot.close_browser())).await;
    }

    /// Brings the record on disk up to date.
    pub fn record_tabs(&self, idle: bool) {
        let (mut agents, recorded) = (Vec::new(), &mut *self.recorded.borrow_mut());
        for (profile, slot) in self.slots.borrow().iter() {
            for (agent, tabs) in slot.agents.borrow().iter() {
                match tabs.get(None) {
                    Ok(tab) => agents.push(AgentAt {
                        profile: profile.clone(),
                        agent: agent.clone(),
                        url: tab.url(),
                    }),
                    // An agent that has not come back since its loss is still owed the news.
                    Err(error) if error.code == Code::BrowserLost => {
                        agents.extend(
                            recorded
                                .agents
                                .iter()
                                .find(|one| one.profile == *profile && one.agent == *agent)
                                .cloned(),
                        );
                    }
                    Err(_) => {}
                }
            }
        }
        if idle || agents != recorded.agents || (recorded.idle && self.has_browser()) {
            *recorded = Record::new(agents);
            recorded.idle = idle;
            recorded.write(&self.home);
        }
    }

    fn has_browser(&self) -> bool {
        self.slots.borrow().values().any(|slot| slot.live_browser().is_some())
    }

    /// Each one's profile, name and tabs.
    pub fn agents(&self) -> Vec<(String, String, Rc<TabSet>)> {
        let of_slot = |(profile, slot): (&String, &Rc<Slot>)| {
            slot.agents
                .borrow()
                .iter()
                .map(|(agent, tabs)| (profile.clone(), agent.clone(), tabs.clone()))
                .collect::<Vec<_>>()
        };
        self.slots.borrow().iter().flat_map(of_slot).collect()
    }

    pub fn browsers(&self) -> Vec<Value> {
        let describe = |(profile, slot): (&String, &Rc<Slot>)| {
            let browser = slot.live_browser()?;
            let agents = slot.agents.borrow();
            let tabs =
                agents.iter().map(|(agent, tabs)| (agent, tabs.all().len())).filter(|(_, tabs)| *tabs > 0);
            Some(json!({
                "profile": profile, "pid": browser.pid, "version": browser.version(), "headful": browser.is_headful(),
                "backend": browser.backend, "endpoint": browser.place,
                "unsupported": browser.backend.lacks().iter().map(|lack| lack.what).collect::<Vec<_>>(),
                "executable": browser.executable.as_ref().map(|path| path.to_string_lossy()), "tabs": tabs.collect::<BTreeMap<_, _>>(),
                "run": !slot.runs.borrow().is_empty(),
                "read_only": agents.iter().filter(|(_, tabs)| tabs.conditions().writes.is_on).map(|(agent, _)| agent).collect::<Vec<_>>(),
                "host_rules": Some(browser.destinations().to_string()).filter(|rules| !rules.is_empty()),
            }))
        };
        self.slots.borrow().iter().filter_map(describe).collect()
    }
}
