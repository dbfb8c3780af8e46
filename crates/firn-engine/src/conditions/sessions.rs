//! Brings each session of a tab in line with its owner's conditions, by sending only what differs.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use firn_chromium::events::Headers;
use firn_chromium::{Command, Failure, Pending, Reason, Refusal, Session, cdp};
use firn_core::{Error, Result};
use futures_util::future::join_all;

use super::emulation::emulation_calls;
use super::scripts::apply_scripts;
use super::{Conditions, cell};
use crate::page::{Kind, Tab, TargetSession};
use crate::write_guard;

pub(crate) const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);
/// A page that hangs or shows a dialog takes its conditions when it runs again.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct TabConditions {
    /// The size set by `resize`, which overrides an emulated viewport.
    pub size: Cell<Option<(u32, u32)>>,
    /// Whether a navigation's response is intercepted, to catch a failure before the error page replaces the page.
    pub watching: Cell<bool>,
    /// The latest HTTP authentication challenges that were answered.
    pub challenges: RefCell<VecDeque<String>>,
}

pub(crate) fn of_tab(tab: &Tab) -> &TabConditions {
    tab.slots.get()
}

/// The conditions that have been sent to one session.
#[derive(Default)]
struct AppliedConditions {
    /// The calls last sent, always the same methods in the same order. `None` while it has the browser's defaults.
    calls: RefCell<Option<Vec<Command>>>,
}

fn applied(part: &TargetSession) -> &AppliedConditions {
    part.slots.get()
}

fn default_calls(part: &TargetSession) -> Vec<Command> {
    Conditions::default().calls(part.kind, None, false, false)
}

fn send_setting(session: &Session, command: Command) -> Pending {
    cdp::emulation::reset_before(&command).into_iter().for_each(|reset| session.send(reset));
    session.call(command)
}

impl Conditions {
    fn calls(
        &self,
        kind: Kind,
        size: Option<(u32, u32)>,
        watching: bool,
        expects_challenge: bool,
    ) -> Vec<Command> {
        let everywhere =
            self.headers.iter().filter(|(origin, header)| origin.is_none() && !header.is_credential());
        let headers: Headers =
            everywhere.map(|(_, header)| (header.name.clone(), header.value.clone())).collect();
        // What comes from the cache in memory, or from a service worker's, is never intercepted.
        let has_routes = self.routes.iter().any(|route| !route.is_for_sockets());
        let answers = expects_challenge || !self.logins.is_empty();
        let pauses_requests = has_routes || answers || self.headers.len() > headers.len();
        let pauses_responses = watching && kind == Kind::Page;
        let mut calls = emulation_calls(&self.emulation, kind, size);
        calls.push(cdp::network::set_extra_headers(&headers));
        calls.push(cdp::network::disable_cache(has_routes || self.skips_cache));
        calls.push(cdp::network::bypass_service_workers(has_routes || self.skips_service_workers));
        // A dedicated worker's requests are intercepted in its frame's session.
        if kind != Kind::Worker {
            calls.push(match pauses_requests || pauses_responses {
                true => cdp::fetch::pause(pauses_requests, pauses_responses, answers),
                false => cdp::fetch::disable(),
            });
        }
        calls
    }
}

/// Sends the changed conditions to each of the tab's sessions. Returns the replies worth waiting for.
pub(crate) fn apply_conditions(tab: &Tab) -> Vec<Pending> {
    let (owner, plain) = (tab.owner(), RefCell::default());
    let conditions: std::cell::Ref<Conditions> = owner.as_deref().map_or(&plain, cell).borrow();
    owner.iter().for_each(|_| _ = write_guard::guard_slot(tab).replace(Some(conditions.writes.clone())));
    // A headful window keeps the size that the person gave it, unless a size was asked for.
    let size = of_tab(tab)
        .size
        .get()
        .or(conditions.emulation.size())
        .or((!tab.browser.is_headful() && !tab.is_borrowed.get()).then_some(DEFAULT_VIEWPORT))
        .filter(|_| !tab.is_panel());
    let proxy_asks = tab.browser.proxy.as_ref().is_some_and(|proxy| proxy.credentials.is_some());
    let mut replies = Vec::new();
    for part in tab.parts.borrow().iter() {
        let calls =
            conditions.calls(part.kind, size, of_tab(tab).watching.get(), proxy_asks || tab.is_taken());
        let former = applied(part).calls.replace(Some(calls.clone())).unwrap_or_else(|| default_calls(part));
        let changed = calls.into_iter().zip(former).filter(|(call, former)| call != former);
        let mut sent: Vec<_> = changed.map(|(command, _)| send_setting(&part.session, command)).collect();
        sent.extend(apply_scripts(part, &conditions));
        // A service worker may be asleep, and then answers only when it wakes.
        replies.extend(sent.into_iter().filter(|_| part.kind != Kind::ServiceWorker));
    }
    replies
}

/// Resends all conditions. The browser ignores a call that repeats the last one, so each is reset first.
pub(crate) fn apply_afresh(tab: &Tab) {
    for part in tab.parts.borrow().iter() {
        default_calls(part).into_iter().for_each(|command| part.session.send(command));
        applied(part).calls.take();
    }
    apply_conditions(tab);
}

pub(crate) async fn renew_loaders(tab: &Tab) {
    let mut replies = Vec::new();
    for part in tab.parts.borrow().iter().filter(|part| part.kind != Kind::Worker) {
        let interception =
            applied(part).calls.borrow().iter().flatten().last().cloned().unwrap_or_else(cdp::fetch::disable);
        replies.extend([cdp::fetch::pause_nothing(), interception].map(|command| part.session.call(command)));
    }
    _ = confirm(replies).await;
}

/// Fails if the browser finds a value invalid. A process that several frames share takes some settings only once.
pub(crate) async fn confirm(replies: Vec<Pending>) -> Result<()> {
    let replies = join_all(replies.into_iter().map(|reply| tokio::time::timeout(PATIENCE, reply))).await;
    replies.into_iter().flatten().try_for_each(|reply| match reply {
        Err(Failure::Refused(Refusal { reason: Reason::InvalidValue, message: cause })) => {
            Err(Error::invalid(
                format!("the browser refused it: {cause}"),
                "check the value; a time zone is written like Europe/Oslo, and a locale like nb-NO",
            ))
        }
        _ => Ok(()),
    })
}
