//! Who owns what: a browser for each profile, and tabs for each agent or lease.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_core::boundary::Destinations;
use firn_core::browser_options::BrowserOptions;
use firn_core::caller::{BrowserSource, Caller};
use firn_core::home::{DEFAULT_PROFILE, Home};
use firn_core::proxy::Proxy;
use firn_core::remote::{Backend, Capability};
use firn_core::{Code, Error, Hint, Result};
use firn_engine::launch::{discover, profile};
use firn_engine::page::{Browser, TabSet};
use firn_engine::write_guard::WriteGuard;
use firn_engine::{conditions, host_rules, start};
use firn_protocol::operations::Users;
use firn_protocol::status::BrowserStatus;
use tokio::sync::Mutex;

use crate::agent::{Agent, changes_browser};
use crate::browser_selection::Selections;
use crate::known_secrets::KnownSecrets;
use crate::lease::Lease;
use crate::lost_tabs::{AgentAt, OpenTabs};
use crate::relay::{self, Relay};

/// One profile's browser and its users.
#[derive(Default)]
pub(crate) struct ProfileState {
    /// Held while the browser starts or closes.
    pub changing: Mutex<()>,
    browser: RefCell<Option<Rc<Browser>>>,
    agents: RefCell<BTreeMap<String, Rc<Agent>>>,
    /// The tabs of each run's leading lease, by lease id.
    pub runs: RefCell<BTreeMap<u64, Rc<TabSet>>>,
    /// Whether an agent has used the browser, which then outlives every lease.
    pub joined: Cell<bool>,
    /// The tabs that have the browser to themselves, because their proxy, permissions or extensions affect all of it.
    claimant: RefCell<Option<Rc<TabSet>>>,
}

impl ProfileState {
    pub fn live_browser(&self) -> Option<Rc<Browser>> {
        self.browser.borrow().clone().filter(|browser| browser.is_alive())
    }

    /// The browser, if firn did not launch it, even when the connection has been lost.
    pub fn remote_browser(&self) -> Option<Rc<Browser>> {
        self.browser.borrow().clone().filter(|browser| browser.backend != Backend::Managed)
    }

    pub fn agent(&self, name: &str) -> Option<Rc<Agent>> {
        self.agents.borrow().get(name).cloned()
    }

    fn agent_or_new(&self, name: &str) -> Rc<Agent> {
        self.agents.borrow_mut().entry(name.to_owned()).or_insert_with(Agent::new).clone()
    }

    /// Adopts a browser that connected by itself, as the everyday Chrome does, and closes the former one.
    pub async fn hand_over(&self, browser: Rc<Browser>) {
        if let Some(former) = self.browser.replace(Some(browser)) {
            former.close().await;
        }
    }

    /// Who uses the browser, apart from the owner of `except`.
    fn holders(&self, except: Option<&Rc<TabSet>>) -> Vec<String> {
        let is_other = |tabs: &Rc<TabSet>| except.is_none_or(|own| !Rc::ptr_eq(own, tabs));
        let agents = self.agents.borrow();
        let agents = agents.iter().filter(|(_, agent)| is_other(&agent.tabs) && agent.is_in_use());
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

/// The caller's proxy, or else the agent's last one, so that a restarted browser does not connect directly.
fn proxy_for(caller: &Caller, tabs: &TabSet) -> Result<Option<Proxy>> {
    caller.proxy.as_deref().map_or_else(|| Ok(conditions::conditions(tabs).proxy.clone()), Proxy::chosen)
}

/// Host rules hold for an agent until it sets others.
fn own_destinations(caller: &Caller, tabs: &TabSet) -> Destinations {
    if caller.destinations.is_empty() {
        conditions::conditions(tabs).destinations.clone()
    } else {
        caller.destinations.clone()
    }
}

/// Certificates and browser arguments hold for an agent until it gives others.
fn options_for(caller: &Caller, tabs: &TabSet) -> BrowserOptions {
    if caller.browser_options.is_empty() {
        conditions::conditions(tabs).browser_options.clone()
    } else {
        caller.browser_options.clone()
    }
}

/// Refuses --headful for a headless browser that firn cannot start again with a window.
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
    slots: RefCell<BTreeMap<String, Rc<ProfileState>>>,
    /// Whether the daemon should outlive its leases, because someone has used it for more than a run.
    pub wanted: Cell<bool>,
    recorded: RefCell<OpenTabs>,
    pub secrets: KnownSecrets,

    /// The agents that last only as long as a connection.
    held: RefCell<Vec<String>>,
    pub selections: Selections,
    pub relay: Relay,
    pub leases: RefCell<Vec<Weak<Lease>>>,
}

impl Daemon {
    pub fn new(home: Home, wanted: bool) -> Self {
        let former = OpenTabs::read(&home);
        let daemon = Self {
            home,
            slots: RefCell::default(),
            wanted: Cell::new(wanted),
            recorded: RefCell::new(former.clone()),
            secrets: KnownSecrets::default(),

            held: RefCell::default(),
            selections: Selections::default(),
            relay: Relay::default(),
            leases: RefCell::default(),
        };
        for lost in &former.agents {
            daemon.slot(&lost.profile).agent_or_new(&lost.agent).tabs.set_loss(former.loss_for(lost));
            let is_in = |backend: Backend| lost.profile.starts_with(&format!("{backend}@"));
            if lost.profile == DEFAULT_PROFILE || is_in(Backend::Attached) || is_in(Backend::Everyday) {
                daemon.selections.recall(&lost.agent, &lost.profile);
            }
        }
        daemon
    }

    pub fn slot(&self, profile: &str) -> Rc<ProfileState> {
        self.slots.borrow_mut().entry(profile.to_owned()).or_default().clone()
    }

    pub fn known_slot(&self, profile: &str) -> Option<Rc<ProfileState>> {
        self.slots.borrow().get(profile).cloned()
    }

    pub fn agent(&self, caller: &Caller) -> Rc<Agent> {
        self.wanted.set(self.wanted.get() || !self.is_held(&caller.agent));
        let agent = self.slot(&caller.profile_key()).agent_or_new(&caller.agent);
        agent.last_used.set(tokio::time::Instant::now());
        agent
    }

    /// Forgets the agents that have had no tab and made no call for this long, with their histories.
    pub fn evict_idle_agents(&self, idle_timeout: Duration) {
        for (key, slot) in self.slots.borrow().iter() {
            // Any other reference to an agent is a call that is under way.
            let is_idle = |name: &String, agent: &mut Rc<Agent>| {
                Rc::strong_count(agent) == 1 && !self.is_held(name) && agent.may_be_evicted(idle_timeout)
            };
            for (name, _) in slot.agents.borrow_mut().extract_if(.., is_idle) {
                tracing::info!(agent = name, "an idle agent was evicted");
                self.selections.forget_default(&name, key);
            }
        }
        self.forget_unused();
    }

    fn is_held(&self, agent: &str) -> bool {
        self.held.borrow().iter().any(|held| is_under(agent, held))
    }

    /// The profile's browser. It is launched, or restarted if it does not suit the caller.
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
                conditions::take_over(tabs, &browser, own_destinations(caller, tabs)).await?;
                slot.claimant.replace(Some(tabs.clone()));
                require_window(caller, &browser)?;
                browser
            }
        };
        slot.joined.set(slot.joined.get() || !leased);
        if caller.skips_cache && !conditions::conditions(tabs).skips_cache {
            let reading_afresh = conditions::change_conditions(tabs, |conditions| {
                (conditions.skips_cache, conditions.skips_service_workers) = (true, true);
                Ok(())
            });
            reading_afresh.await?;
        }
        if caller.fresh_context {
            tabs.use_fresh_context(&browser).await?;
        }
        conditions::watch_writes_in(tabs, &browser).await.map(|()| browser)
    }

    async fn start_browser(&self, caller: &Caller, tabs: &TabSet) -> Result<Rc<Browser>> {
        match &caller.source {
            BrowserSource::Attached(running) => start::attach_to(&self.home, caller, running).await,
            BrowserSource::Grid { grid, .. } => start::from_grid(&self.home, caller, grid).await,
            BrowserSource::Everyday => Err(relay::disconnected()),
            _ => {
                start::launch(
                    &self.home,
                    &Caller { browser_options: options_for(caller, tabs), ..caller.clone() },
                    proxy_for(caller, tabs)?,
                    self.destinations_for(caller, tabs)?,
                )
                .await
            }
        }
    }

    /// Refuses host rules, a proxy or `--read-only` for a browser that firn did not launch, and so cannot restrict.
    pub fn require_possible(&self, caller: &Caller, tabs: &TabSet) -> Result<()> {
        let backend = caller.source.backend();
        if backend == Backend::Managed {
            return Ok(());
        }
        let wishes = [
            (!self.destinations_for(caller, tabs)?.is_empty(), Capability::HostRules),
            (proxy_for(caller, tabs)?.is_some(), Capability::Proxy),
            (!caller.browser_options.is_empty(), Capability::BrowserOptions),
            (caller.read_only, Capability::ReadOnly),
        ];
        wishes.iter().filter(|(is_wished, _)| *is_wished).try_for_each(|(_, lack)| backend.require(*lack))
    }

    fn destinations_for(&self, caller: &Caller, tabs: &TabSet) -> Result<Destinations> {
        Ok(own_destinations(caller, tabs).and(crate::saved_policy::read(&self.home, &caller.profile)?))
    }

    /// Applies `--read-only`. The agent's tabs stay read-only even if later calls omit the flag.
    pub async fn heed_read_only(&self, caller: &Caller, tabs: &TabSet) -> Result<()> {
        if !caller.read_only {
            return Ok(());
        }
        let browser = self.slot(&caller.profile_key()).live_browser();
        conditions::guard_writes(tabs, WriteGuard::new(Default::default(), true), browser.as_deref()).await
    }

    /// Reserves the browser for these tabs, for a command that changes all of it. Fails if others use it.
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
    fn suits(
        &self,
        slot: &ProfileState,
        browser: &Browser,
        caller: &Caller,
        tabs: &Rc<TabSet>,
    ) -> Result<bool> {
        let Some(executable) = &browser.executable else {
            return require_window(caller, browser).map(|()| true);
        };
        let other =
            discover::chosen(caller)?.is_some_and(|chosen| !profile::same_executable(&chosen, executable));
        let claimant = slot.claimant.borrow().clone().filter(|claimant| changes_browser(claimant));
        let is_claimant = claimant.as_ref().is_some_and(|claimant| Rc::ptr_eq(claimant, tabs));
        let is_unclaimed = claimant.is_none() && !changes_browser(tabs);
        let rules = host_rules::destinations(browser);
        let how = match &browser.proxy {
            _ if caller.headful && !browser.is_headful() => "headless".to_owned(),
            _ if other => format!("in {}", executable.display()),
            _ if rules != self.destinations_for(caller, tabs)? && rules.is_empty() => {
                "without host rules".to_owned()
            }
            _ if rules != self.destinations_for(caller, tabs)? => format!("under other host rules ({rules})"),
            _ if browser.options != options_for(caller, tabs) && browser.options.is_empty() => {
                "without those certificates or arguments".to_owned()
            }
            _ if browser.options != options_for(caller, tabs) => format!("with {}", browser.options),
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

    /// For a command on an existing tab: fails if the caller asks for a window, proxy or browser that differs.
    pub fn require_suitable(&self, caller: &Caller, tabs: &Rc<TabSet>) -> Result<()> {
        let slot = self.slot(&caller.profile_key());
        slot.live_browser().map_or(Ok(()), |browser| self.suits(&slot, &browser, caller, tabs).map(drop))
    }

    pub fn users_of_profile(&self, caller: &Caller) -> Users {
        let Some(slot) = self.known_slot(&caller.profile_key()) else { return Users::default() };
        let own = slot.agents.borrow().get(&caller.agent).map(|agent| agent.tabs.clone());
        Users {
            others: slot.holders(own.as_ref()),
            own_tabs: own.map_or(0, |tabs| tabs.all().len()),
            has_browser: slot.live_browser().is_some(),
        }
    }

    pub async fn vacate(&self, caller: &Caller, purpose: &str) -> Result<()> {
        let slot = self.slot(&caller.profile_key());
        let _changing = slot.changing.lock().await;
        let tabs = self.agent(caller).tabs.clone();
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
                Hint::OpenUrl,
            ));
        }
        slot.close_browser().await;
        Ok(())
    }

    pub fn hold(&self, caller: Caller) -> Caller {
        self.held.borrow_mut().push(caller.agent.clone());
        caller
    }

    /// Closes the tabs of an agent that was held, and its browser if nobody else uses that.
    pub async fn dismiss(&self, caller: &Caller) {
        self.held.borrow_mut().retain(|held| *held != caller.agent);
        for slot in self.selections.forget(&caller.agent).into_iter().chain([caller.profile_key()]) {
            self.clear_out(&slot, |agent| is_under(agent, &caller.agent)).await;
        }
    }

    pub async fn clear_out(&self, slot: &str, leaves: impl Fn(&str) -> bool) {
        // The everyday Chrome stays connected, since only its extension could reconnect.
        let (is_kept, slot) = (slot == BrowserSource::Everyday.key(""), self.slot(slot));
        let _changing = slot.changing.lock().await;
        let gone: Vec<_> = slot.agents.borrow_mut().extract_if(.., |agent, _| leaves(agent)).collect();
        for (_, agent) in &gone {
            agent.tabs.close_all().await;
        }
        if !gone.is_empty() && slot.is_vacant() && !is_kept {
            slot.close_browser().await;
        }
        self.record_tabs(false);
    }

    /// Whether a headful browser has tabs, which a person may be looking at.
    pub fn shows_window(&self) -> bool {
        self.slots
            .borrow()
            .values()
            .filter_map(|slot| slot.live_browser())
            .any(|browser| browser.is_headful() && browser.has_tabs())
    }

    /// Drops the state of profiles that nobody uses, or each throw-away profile would leak an entry.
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

    /// Writes each agent's current URL to disk, so that the next daemon can report the lost tabs.
    pub fn record_tabs(&self, idle: bool) {
        let (mut agents, recorded) = (Vec::new(), &mut *self.recorded.borrow_mut());
        for (profile, slot) in self.slots.borrow().iter() {
            for (agent, state) in slot.agents.borrow().iter() {
                match state.tabs.get(None) {
                    Ok(tab) => agents.push(AgentAt {
                        profile: profile.clone(),
                        agent: agent.clone(),
                        url: tab.url(),
                    }),
                    // Keep the entry of an agent that has not yet been told that its tabs were lost.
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
            *recorded = OpenTabs::new(agents);
            recorded.idle = idle;
            recorded.write(&self.home);
        }
    }

    fn has_browser(&self) -> bool {
        self.slots.borrow().values().any(|slot| slot.live_browser().is_some())
    }

    /// Each agent, as profile key, name and state.
    pub fn agents(&self) -> Vec<(String, String, Rc<Agent>)> {
        let of_slot = |(profile, slot): (&String, &Rc<ProfileState>)| {
            slot.agents
                .borrow()
                .iter()
                .map(|(name, agent)| (profile.clone(), name.clone(), agent.clone()))
                .collect::<Vec<_>>()
        };
        self.slots.borrow().iter().flat_map(of_slot).collect()
    }

    pub fn browsers(&self) -> Vec<BrowserStatus> {
        let describe = |(profile, slot): (&String, &Rc<ProfileState>)| {
            let browser = slot.live_browser()?;
            let agents = slot.agents.borrow();
            let tabs = agents.iter().map(|(name, agent)| (name.clone(), agent.tabs.all().len()));
            let read_only =
                agents.iter().filter(|(_, agent)| conditions::conditions(&agent.tabs).writes.is_on);
            Some(BrowserStatus {
                profile: profile.clone(),
                pid: browser.pid,
                version: browser.version().to_owned(),
                headful: browser.is_headful(),
                backend: browser.backend,
                endpoint: browser.place.clone(),
                unsupported: browser.backend.lacks().to_vec(),
                executable: browser.executable.as_ref().map(|path| path.to_string_lossy().into_owned()),
                tabs: tabs.filter(|(_, tabs)| *tabs > 0).collect(),
                run: !slot.runs.borrow().is_empty(),
                read_only: read_only.map(|(name, _)| name.clone()).collect(),
                host_rules: Some(host_rules::destinations(&browser).to_string())
                    .filter(|rules| !rules.is_empty()),
            })
        };
        self.slots.borrow().iter().filter_map(describe).collect()
    }
}
