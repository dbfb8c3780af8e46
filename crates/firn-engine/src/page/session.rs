//! The sessions of a tab: its own, and those of its out-of-process frames and its workers.

use std::rc::Rc;

use firn_chromium::{Session, cdp};
use futures_util::future::join_all;
use tokio::task::spawn_local;

use super::feature::Slots;
use super::tab::Tab;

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

pub(crate) struct TargetSession {
    pub session: Session,
    pub kind: Kind,
    pub slots: Slots,
}

impl TargetSession {
    /// Such as `service worker`. `None` for a page or a frame.
    pub fn worker(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Page | Kind::Frame => None,
            Kind::Worker => Some("worker"),
            Kind::SharedWorker => Some("shared worker"),
            Kind::ServiceWorker => Some("service worker"),
        }
    }
}

impl Tab {
    pub(crate) fn part(&self, session: &Session) -> Option<Rc<TargetSession>> {
        self.parts.borrow().iter().find(|part| part.session.id() == session.id()).cloned()
    }

    /// Lets a new frame or worker run, once every feature has prepared it.
    pub(crate) fn resume(self: &Rc<Self>, session: &Session) {
        let Some(part) = self.part(session) else { return session.send(cdp::runtime::resume_target()) };
        let work: Vec<_> =
            self.browser.features().filter_map(|feature| feature.before_resume(self, &part)).collect();
        if work.is_empty() {
            return session.send(cdp::runtime::resume_target());
        }
        spawn_local(async move {
            join_all(work).await;
            part.session.send(cdp::runtime::resume_target());
        });
    }
}
