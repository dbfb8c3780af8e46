//! The conditions under which an agent's tabs run: emulation, routes, headers, credentials and permissions.
//! They hold for every frame and worker of those tabs, and for the tabs to come.

mod archive;
mod emulation;
mod interception;
mod permissions;
mod routes;
mod scripts;
mod sessions;
pub(crate) mod sign_in;

use std::cell::{Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use archive::Archive;
use firn_chromium::events::Event;
use firn_chromium::{Session, cdp};
use firn_core::Result;
use firn_core::boundary::Destinations;
use firn_core::browser_options::BrowserOptions;
use firn_core::duration::iso_time;
use firn_core::proxy::{Credentials, Proxy};
use firn_core::text::count;
use firn_protocol::Notice;
use firn_protocol::commands::Permission;
use firn_protocol::emulation::Emulation;
use interception::{on_challenge, on_request};
use permissions::send_permission;
pub use permissions::{reset_permissions, set_permission};
pub use routes::{Change, Header, Mock, Route, RouteAction};
pub use scripts::FakeClock;
pub(crate) use scripts::Installed;
use sessions::renew_loaders;
pub(crate) use sessions::{DEFAULT_VIEWPORT, apply_afresh, apply_conditions, confirm, of_tab};

use crate::page::{Browser, Feature, HookFuture, SOCKET_BINDING, Tab, TabSet, TargetSession};
use crate::write_guard;
use crate::write_guard::WriteGuard;

#[derive(Clone, Default)]
pub struct Conditions {
    pub emulation: Emulation,
    /// The last route that matches a request is used.
    pub routes: Vec<Rc<Route>>,
    pub last_route: u32,
    /// The ids of the extensions whose requests for optional permissions are denied.
    pub denied_extensions: BTreeSet<String>,
    pub clock: Option<FakeClock>,
    /// The scripts that each new document runs first, in order.
    pub init_scripts: Vec<Rc<str>>,
    /// Extra headers, each for one origin or, with `None`, for all.
    pub headers: Vec<(Option<String>, Header)>,
    /// HTTP authentication credentials, by origin.
    pub logins: BTreeMap<String, Credentials>,
    pub permissions: Vec<Permission>,
    pub proxy: Option<Proxy>,
    /// The host rules that the set's owner gave, without the profile's.
    pub destinations: Destinations,
    pub browser_options: BrowserOptions,
    pub writes: Rc<WriteGuard>,
    /// Whether every response must come from a server, and none from the HTTP cache.
    pub skips_cache: bool,
    /// Whether requests bypass service workers, of which the profile may hold an old one.
    pub skips_service_workers: bool,
}

impl Conditions {
    /// Counts a hit on a WebSocket route, from a report of `page/socket-routes.js`.
    pub(crate) fn count_socket(&self, report: &str) {
        let report: serde_json::Value = serde_json::from_str(report).unwrap_or_default();
        let used = self.routes.iter().find(|route| {
            matches!(report["event"].as_str(), Some("new" | "passed")) && report["route"] == route.label()
        });
        used.inspect(|route| route.hits.set(route.hits.get() + 1));
    }

    /// A one-line reminder of the emulation, routes and extra headers in effect.
    pub fn summary(&self) -> Option<String> {
        let counted = [
            (self.routes.iter().filter(|route| !route.is_spent()).count(), "route"),
            (self.headers.len(), "extra header"),
            (self.init_scripts.len(), "init script"),
        ];
        let counted =
            counted.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
        let parts: Vec<_> = self
            .emulation
            .brief()
            .chain(self.clock.map(|clock| format!("clock={}", iso_time(clock.now_ms()))))
            .chain(counted)
            .collect();
        (!parts.is_empty()).then(|| format!("in effect: {}", parts.join(", ")))
    }
}

pub(crate) fn cell(tabs: &TabSet) -> &RefCell<Conditions> {
    tabs.slots.get()
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        match event {
            Event::BindingCalled(call) if call.name == SOCKET_BINDING => {
                tab.owner().inspect(|owner| conditions(owner).count_socket(&call.payload));
            }
            Event::AuthRequired(required) => on_challenge(tab, session, required),
            Event::RequestPaused(paused) if !paused.is_response() => on_request(tab, session, paused.clone()),
            _ => {}
        }
    }

    fn on_adopted<'a>(&self, tab: &'a Rc<Tab>) -> HookFuture<'a> {
        let replies = apply_conditions(tab);
        Some(Box::pin(async { _ = confirm(replies).await }))
    }

    fn before_resume(&self, tab: &Rc<Tab>, part: &Rc<TargetSession>) -> HookFuture<'static> {
        scripts::forget_installed(part);
        apply_conditions(tab);
        None
    }
}

pub fn conditions(tabs: &TabSet) -> Ref<'_, Conditions> {
    cell(tabs).borrow()
}

/// Returns once the tabs have the new conditions. If the browser refuses them, the former ones hold again.
pub async fn change_conditions<T>(
    tabs: &TabSet,
    change: impl FnOnce(&mut Conditions) -> Result<T>,
) -> Result<T> {
    let former = conditions(tabs).clone();
    let mut changed = former.clone();
    let outcome = change(&mut changed)?;
    let is_resized = changed.emulation.chooses_other_size_than(&former.emulation);
    if former.emulation.has_touch() && !changed.emulation.has_touch() {
        tabs.notify(Notice::TouchRemains);
    }
    let apply = async |conditions| {
        cell(tabs).replace(conditions);
        confirm(tabs.all().iter().chain(&tabs.workers()).flat_map(|tab| apply_conditions(tab)).collect())
            .await
    };
    tabs.all().iter().filter(|_| is_resized).for_each(|tab| of_tab(tab).size.set(None));
    if let Err(error) = apply(changed).await {
        _ = apply(former).await;
        return Err(error);
    }
    Ok(outcome)
}

/// Records the host rules, proxy and options of a browser just started for these tabs, and sends it their permissions.
pub async fn take_over(tabs: &TabSet, browser: &Browser, destinations: Destinations) -> Result<()> {
    cell(tabs).borrow_mut().destinations = destinations;
    cell(tabs).borrow_mut().proxy.clone_from(&browser.proxy);
    cell(tabs).borrow_mut().browser_options.clone_from(&browser.options);
    let permissions = conditions(tabs).permissions.clone();
    for permission in &permissions {
        send_permission(tabs, browser, permission).await?;
    }
    Ok(())
}

/// Sets the write guard. Returns once it also applies to the pages that are already open.
pub async fn guard_writes(tabs: &TabSet, guard: Rc<WriteGuard>, browser: Option<&Browser>) -> Result<()> {
    change_conditions(tabs, |conditions| Ok(std::mem::replace(&mut conditions.writes, guard))).await?;
    match browser {
        Some(browser) => watch_writes_in(tabs, browser).await,
        None => Ok(()),
    }
}

pub async fn watch_writes_in(tabs: &TabSet, browser: &Browser) -> Result<()> {
    if !conditions(tabs).writes.is_on || write_guard::writes(browser).is_on.get() {
        return Ok(());
    }
    browser.call(cdp::fetch::pause_possible_writes()).await?;
    // Interception applies only to URL loaders made from now on, so make each open page recreate its loaders.
    let tabs = browser.tabs();
    futures_util::future::join_all(tabs.iter().map(|tab| renew_loaders(tab))).await;
    write_guard::writes(browser).is_on.set(true);
    Ok(())
}
