//! The conditions that the protocol lacks, and that scripts in the page's own world bring about.

use std::cell::RefCell;
use std::rc::Rc;

use firn_chromium::cdp::page::InitScript;
use firn_chromium::{Pending, cdp};
use firn_core::duration::now_ms;
use serde::Serialize;
use serde_json::{Value, json};

use super::Conditions;
use crate::page::{SOCKET_BINDING, TargetSession, lone_function};

/// `Setting` in `page/clock.js`.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FakeClock {
    pub time_ms: f64,
    /// For a running clock, the real time at which it showed `time_ms`.
    pub since_ms: Option<f64>,
    /// The sum of all advances.
    pub advanced_ms: u64,
}

impl FakeClock {
    pub fn now_ms(self) -> f64 {
        self.time_ms + self.since_ms.map_or(0.0, |since| now_ms() - since)
    }
}

/// The settings that a session's copy of one of firn's own scripts has, and the init script that holds them.
#[derive(Default)]
pub(crate) struct Installed {
    settings: RefCell<Value>,
    script: RefCell<Option<Pending<InitScript>>>,
}

#[derive(Default)]
struct SessionScripts {
    sockets: Installed,
    clock: Installed,
    denial: Installed,
    of_user: RefCell<Vec<(Rc<str>, Pending<InitScript>)>>,
}

fn of_session(part: &TargetSession) -> &SessionScripts {
    part.slots.get()
}

/// For a worker that starts again, and so has lost what was evaluated in it.
pub(super) fn forget_installed(part: &TargetSession) {
    let SessionScripts { sockets, clock, denial, .. } = of_session(part);
    [sockets, clock, denial].iter().for_each(|script| drop(script.settings.take()));
}

fn remove(part: &TargetSession, added: Pending<InitScript>) {
    let session = part.session.clone();
    tokio::task::spawn_local(async move {
        added.await.map(|script| session.send(cdp::page::remove_init_script(&script)))
    });
}

impl Installed {
    /// Calls the module's function with the settings, now and in each new document. Null turns the script off.
    fn update(&self, part: &TargetSession, module: &str, settings: Value) -> bool {
        self.update_in(None, part, module, settings)
    }

    /// Like `update`, in an isolated world if one is named.
    pub fn update_in(
        &self,
        world: Option<&str>,
        part: &TargetSession,
        module: &str,
        settings: Value,
    ) -> bool {
        if self.settings.replace(settings.clone()) == settings {
            return false;
        }
        let source = format!("({})({settings})", lone_function(module));
        if part.worker().is_some() {
            part.session.send(cdp::runtime::evaluate(&source, None, None));
            return true;
        }
        let adding = part.session.call(cdp::page::add_init_script(&source, world, true));
        self.script.take().into_iter().for_each(|former| remove(part, former));
        if settings.is_null() {
            remove(part, adding)
        } else {
            _ = self.script.replace(Some(adding))
        }
        true
    }
}

/// Sends what has changed. The reply comes once the session has it.
pub(super) fn apply_scripts(part: &TargetSession, conditions: &Conditions) -> Option<Pending> {
    let SessionScripts { sockets, clock, denial, of_user } = of_session(part);
    let rules = Vec::from_iter(conditions.routes.iter().rev().filter_map(|route| route.socket_rule()));
    if !rules.is_empty() && sockets.settings.borrow().is_null() {
        part.session.send(cdp::runtime::add_binding(SOCKET_BINDING, None));
    }
    let rules = json!(Some(rules).filter(|rules| !rules.is_empty()));
    let mut has_changed = sockets.update(part, include_str!("../../page/socket-routes.js"), rules);
    let has_new_clock = clock.update(part, include_str!("../../page/clock.js"), json!(conditions.clock));
    let denied = json!(Some(&conditions.denied_extensions).filter(|ids| !ids.is_empty()));
    has_changed |=
        has_new_clock | denial.update(part, include_str!("../../page/extension-denial.js"), denied);

    let (of_user, wanted) = (&mut *of_user.borrow_mut(), &conditions.init_scripts);
    // Scripts run in the order in which they were added, and the user's must see the clock.
    if part.worker().is_none() && (has_new_clock || !of_user.iter().map(|(source, _)| source).eq(wanted)) {
        of_user.drain(..).for_each(|(_, added)| remove(part, added));
        let add = |source: &Rc<str>| {
            (source.clone(), part.session.call(cdp::page::add_init_script(source, None, false)))
        };
        of_user.extend(wanted.iter().map(add));
        has_changed = true;
    }
    has_changed.then(|| part.session.call(cdp::runtime::ping()))
}
