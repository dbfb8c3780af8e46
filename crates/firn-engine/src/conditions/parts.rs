//! Brings each session of a tab in line with its owner's conditions, by sending only what differs.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::page::InitScript;
use firn_chromium::events::Headers;
use firn_chromium::{Command, Failure, Pending, Reason, Refusal, Session, cdp};
use firn_core::{Error, Result};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Conditions;
use crate::Tab;
use crate::debugger::Attachment;

pub(crate) const SOCKET_BINDING: &str = "firnSocket";
pub(crate) const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);
/// A page that hangs or shows a dialog takes its conditions when it runs again.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Page,
    Frame,
    Worker,
    SharedWorker,
    ServiceWorker,
}

impl Kind {
    pub fn of(target_type: &str) -> Self {
        match target_type {
            "page" | "other" => Self::Page,
            "iframe" => Self::Frame,
            "shared_worker" => Self::SharedWorker,
            "service_worker" => Self::ServiceWorker,
            _ => Self::Worker,
        }
    }
}

pub(crate) struct Part {
    pub session: Session,
    pub attachment: Attachment,
    kind: Kind,
    /// The calls that describe its state, always the same ones in the same order.
    imposed: RefCell<Vec<Command>>,
    socket_rules: RefCell<Vec<Value>>,
    /// The reply that names the script which brings those rules to each new document.
    socket_script: RefCell<Option<Pending<InitScript>>>,
}

impl Part {
    pub fn new(session: Session, kind: Kind) -> Rc<Self> {
        let imposed = Conditions::default().calls(kind, None, false, false).into();
        Rc::new(Self {
            session,
            attachment: Attachment::default(),
            kind,
            imposed,
            socket_rules: RefCell::default(),
            socket_script: RefCell::default(),
        })
    }

    pub fn worker(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Page | Kind::Frame => None,
            Kind::Worker => Some("worker"),
            Kind::SharedWorker => Some("shared worker"),
            Kind::ServiceWorker => Some("service worker"),
        }
    }

    fn call(&self, command: Command) -> Pending {
        cdp::emulation::reset_before(&command).into_iter().for_each(|reset| self.session.send(reset));
        self.session.call(command)
    }

    /// The protocol cannot intercept WebSockets, so a script stands in for them.
    fn impose_socket_rules(&self, rules: &[Value]) -> Option<Pending> {
        if self.socket_rules.replace(rules.to_vec()) == rules {
            return None;
        }
        let function = crate::script::lone_function(include_str!("../../page/socket-routes.js"));
        let source = format!("({function})({})", json!(rules));
        self.session.send(cdp::runtime::add_binding(SOCKET_BINDING, None));
        if self.worker().is_some() {
            return Some(self.session.call(cdp::runtime::evaluate(&source, None, None)).without_result());
        }
        let adding = self.session.call(cdp::page::add_init_script(&source, None, true));
        if let Some(former) = self.socket_script.replace(Some(adding)) {
            let session = self.session.clone();
            tokio::task::spawn_local(async move {
                former.await.map(|script| session.send(cdp::page::remove_init_script(&script)))
            });
        }
        Some(self.session.call(cdp::runtime::ping()))
    }
}

impl Conditions {
    fn calls(&self, kind: Kind, size: Option<(u32, u32)>, watching: bool, proxy_asks: bool) -> Vec<Command> {
        let everywhere =
            self.headers.iter().filter(|(origin, header)| origin.is_none() && !header.is_credential());
        let headers: Headers =
            everywhere.map(|(_, header)| (header.name.clone(), header.value.clone())).collect();
        // What comes from the cache in memory, or from a service worker's, is never intercepted.
        let has_routes = self.routes.iter().any(|route| !route.is_for_sockets());
        let answers = proxy_asks || !self.logins.is_empty();
        let pauses_requests = has_routes || answers || self.headers.len() > headers.len();
        let pauses_responses = watching && kind == Kind::Page;
        let mut calls = self.emulation.calls(kind, size);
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

impl Tab {
    pub(crate) fn part(&self, session: &Session) -> Option<Rc<Part>> {
        self.parts.borrow().iter().find(|part| part.session.id() == session.id()).cloned()
    }

    /// Returns the replies that are worth waiting for.
    pub(crate) fn impose_conditions(&self) -> Vec<Pending> {
        let shared = self.owner().map(|owner| owner.conditions.clone()).unwrap_or_default();
        let conditions = shared.borrow();
        self.owner().inspect(|_| _ = self.leash.replace(Some(conditions.writes.clone())));
        // Where a person can see the window, its size is theirs.
        let size = self
            .size
            .get()
            .or(conditions.emulation.size())
            .or((!self.browser.is_headful() && !self.is_borrowed.get()).then_some(DEFAULT_VIEWPORT))
            .filter(|_| !self.is_panel());
        let proxy_asks = self.browser.proxy.as_ref().is_some_and(|proxy| proxy.credentials.is_some());
        let socket_rules: Vec<_> =
            conditions.routes.iter().rev().filter_map(|route| route.socket_rule()).collect();
        let mut replies = Vec::new();
        for part in self.parts.borrow().iter() {
            let calls = conditions.calls(part.kind, size, self.watching.get(), proxy_asks);
            let former = part.imposed.replace(calls.clone());
            let changed = calls.into_iter().zip(former).filter(|(call, former)| call != former);
            let mut sent: Vec<_> = changed.map(|(command, _)| part.call(command)).collect();
            sent.extend(part.impose_socket_rules(&socket_rules));
            // A service worker may be asleep, and then answers only when it wakes.
            replies.extend(sent.into_iter().filter(|_| part.kind != Kind::ServiceWorker));
        }
        replies
    }

    /// The browser ignores a call that says what the last one said, so each setting is taken back first.
    pub(crate) fn impose_afresh(&self) {
        for part in self.parts.borrow().iter() {
            let plain = Conditions::default().calls(part.kind, None, false, false);
            plain.iter().for_each(|command| part.session.send(command.clone()));
            part.imposed.replace(plain);
        }
        self.impose_conditions();
    }

    pub(crate) async fn renew_loaders(&self) {
        let mut replies = Vec::new();
        for part in self.parts.borrow().iter().filter(|part| part.kind != Kind::Worker) {
            let imposed = part.imposed.borrow();
            let Some(interception) = imposed.last() else { continue };
            replies.extend(
                [cdp::fetch::pause_nothing(), interception.clone()].map(|command| part.session.call(command)),
            );
        }
        _ = confirm(replies).await;
    }

    /// Lets a new frame or worker run, once it has its conditions and breakpoints.
    pub(crate) fn resume(&self, session: &Session) {
        self.part(session).inspect(|part| part.socket_rules.borrow_mut().clear());
        self.impose_conditions();
        self.release(session);
    }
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
