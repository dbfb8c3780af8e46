//! The conditions under which an agent's tabs run: emulation, routes, headers, credentials and permissions.
//! They hold for every frame and worker of those tabs, and for the tabs to come.

mod devices;
mod emulation;
mod interception;
mod parts;
mod permissions;
mod routes;

use std::cell::Ref;
use std::collections::BTreeMap;
use std::rc::Rc;

use firn_core::Result;
use firn_core::boundary::Destinations;
use firn_core::proxy::{Credentials, Proxy};
use firn_core::text::count;

use crate::boundary::WriteGuard;
use crate::{Browser, TabSet};
pub use emulation::Emulation;
pub(crate) use parts::{DEFAULT_VIEWPORT, Kind, Part, SOCKET_BINDING, confirm};
pub use permissions::{PERMISSIONS, Permission};
pub use routes::{Change, Header, Mock, Route, Treatment};

#[derive(Clone, Default)]
pub struct Conditions {
    pub emulation: Emulation,
    /// Of those that fit a request, the last is used.
    pub routes: Vec<Rc<Route>>,
    pub last_route: u32,
    /// Each for one origin, or for all.
    pub headers: Vec<(Option<String>, Header)>,
    /// By origin.
    pub logins: BTreeMap<String, Credentials>,
    pub permissions: Vec<Permission>,
    pub proxy: Option<Proxy>,
    /// The host rules that its owner gave, without the profile's.
    pub destinations: Destinations,
    pub writes: Rc<WriteGuard>,
    /// Whether every response must come from a server, and none from the HTTP cache.
    pub skips_cache: bool,
    /// The same for service workers, of which the profile may hold an old one.
    pub skips_service_workers: bool,
}

impl Conditions {
    /// Takes a report of `page/socket-routes.js`.
    pub(crate) fn count_socket(&self, report: &str) {
        let report: serde_json::Value = serde_json::from_str(report).unwrap_or_default();
        let used = self.routes.iter().find(|route| {
            matches!(report["event"].as_str(), Some("new" | "passed")) && report["route"] == route.label()
        });
        used.inspect(|route| route.hits.set(route.hits.get() + 1));
    }

    /// A reminder of whatever makes pages differ from what others get.
    pub fn summary(&self) -> Option<String> {
        let counted = [
            (self.routes.iter().filter(|route| !route.is_spent()).count(), "route"),
            (self.headers.len(), "extra header"),
        ];
        let counted =
            counted.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun));
        let parts: Vec<_> = self.emulation.brief().chain(counted).collect();
        (!parts.is_empty()).then(|| format!("in effect: {}", parts.join(", ")))
    }
}

impl TabSet {
    pub fn conditions(&self) -> Ref<'_, Conditions> {
        self.conditions.borrow()
    }

    /// Whether what they were given reaches beyond these tabs.
    pub fn changes_browser(&self) -> bool {
        self.conditions().proxy.is_some()
            || !self.conditions().permissions.is_empty()
            || !self.extensions().is_empty()
    }

    /// Returns once the tabs have the new conditions. If the browser refuses them, the former ones hold again.
    pub async fn change_conditions<T>(&self, change: impl FnOnce(&mut Conditions) -> Result<T>) -> Result<T> {
        let former = self.conditions().clone();
        let mut changed = former.clone();
        let outcome = change(&mut changed)?;
        let is_resized = changed.emulation.chooses_other_size_than(&former.emulation);
        if former.emulation.has_touch() && !changed.emulation.has_touch() {
            self.notify(
                "tabs that had a touch screen may still match (hover: none); a new tab does not".into(),
            );
        }
        let impose = async |conditions| {
            self.conditions.replace(conditions);
            confirm(
                self.all().iter().chain(&self.workers()).flat_map(|tab| tab.impose_conditions()).collect(),
            )
            .await
        };
        self.all().iter().filter(|_| is_resized).for_each(|tab| tab.size.set(None));
        if let Err(error) = impose(changed).await {
            _ = impose(former).await;
            return Err(error);
        }
        Ok(outcome)
    }

    /// Takes a browser that was just started for these tabs.
    pub async fn take_over(&self, browser: &Browser, destinations: Destinations) -> Result<()> {
        self.conditions.borrow_mut().destinations = destinations;
        self.conditions.borrow_mut().proxy.clone_from(&browser.proxy);
        let permissions = self.conditions().permissions.clone();
        for permission in &permissions {
            self.send_permission(browser, permission).await?;
        }
        Ok(())
    }
}
