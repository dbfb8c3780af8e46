//! Pages, out-of-process frames and workers as they come and go, and the routing of their events.

use std::rc::Rc;

use firn_chromium::events::{Attached, Event, TargetInfo};
use firn_chromium::{EXTENSION_SCHEME, Session, cdp};
use firn_core::remote::Backend;
use firn_core::{Code, Error, Result};

use super::browser::{ANSWER_LIMIT, Browser};
use super::feature::Slots;
use super::script::install;
use super::session::{Kind, TargetSession};
use super::tab::{EndReason, Tab};

impl Browser {
    /// Opens an empty tab in a window of its own: a tab behind another gets no frames and slow input.
    pub(crate) async fn create_tab(&self, context: Option<&str>) -> Result<Rc<Tab>> {
        self.creating.set(self.creating.get() + 1);
        let created = self.call(cdp::target::create_window(context, self.backend.is_shared())).await;
        self.creating.set(self.creating.get() - 1);
        let created = created?;
        if self.backend.is_shared() {
            self.others.remove(&created.target_id);
            self.call(cdp::target::attach(&created.target_id)).await?;
        }
        let find = || {
            let tab = self.find_tab(|tab| created.target_id == tab.target_id).filter(|_| self.is_alive());
            tab.ok_or_else(|| {
                Error::new(Code::BrowserLost, "the new tab closed at once", "open the page again")
            })
        };
        // A renderer that must navigate while it still works through its set-up can crash.
        let tab = find()?;
        tab.answers_within(&tab.session, ANSWER_LIMIT).await;
        find()
    }

    /// Makes an empty cookie jar and storage, apart from the profile's.
    pub(crate) async fn create_context(&self) -> Result<String> {
        let context =
            self.call(cdp::target::create_context(self.backend.is_shared())).await?.browser_context_id;
        self.root.send(cdp::browser::download_to(self.download_folder.as_deref(), Some(&context)));
        Ok(context)
    }

    pub(crate) async fn dispose_context(&self, context: &str) {
        _ = self.call(cdp::target::dispose_context(context)).await;
    }

    pub(crate) fn find_tab(&self, test: impl Fn(&Tab) -> bool) -> Option<Rc<Tab>> {
        self.sessions.borrow().values().find(|tab| test(tab)).cloned()
    }

    pub(crate) fn route(self: &Rc<Self>, session: &str, event: Event) {
        if session.is_empty() {
            self.features().for_each(|feature| feature.on_browser_event(self, &event));
        }
        let tab = self.sessions.borrow().get(session).cloned();
        match (event, tab) {
            (Event::Attached(attached), parent) if parent.is_some() || session.is_empty() => {
                self.attach(attached, parent);
            }
            (Event::TargetCreated(news), _) if session.is_empty() => self.on_target(news.target_info),
            (Event::TargetChanged(news), _) => self.others.update(news.target_info),
            (Event::TargetDestroyed(gone), _) => self.others.remove(&gone.target_id),
            (Event::Detached(detached), _) => {
                let tab = self.sessions.borrow_mut().remove(&detached.session_id);
                match tab {
                    Some(tab) if tab.session.id() == detached.session_id => {
                        self.sessions.borrow_mut().retain(|_, other| !Rc::ptr_eq(other, &tab));
                        tab.end(EndReason::Closed);
                    }
                    Some(tab) => {
                        tab.parts.borrow_mut().retain(|part| part.session.id() != detached.session_id);
                        tab.update(|state| state.frames.end_session(&detached.session_id));
                    }
                    None => {}
                }
            }

            (event, Some(tab)) => tab.apply(&self.connection.session(session), event),
            (_, None) => {}
        }
    }

    fn attach(self: &Rc<Self>, attached: Attached, parent: Option<Rc<Tab>>) {
        let (session, target) = (self.connection.session(&attached.session_id), attached.target_info);
        let kind = Kind::of(&target.r#type);
        let tab = match (kind, parent) {
            (Kind::ServiceWorker, None)
                if self.features().any(|feature| feature.take_service_worker(self, &session, &target)) =>
            {
                return;
            }
            (Kind::ServiceWorker, None) => return self.resume_and_detach(&session),
            // An extension's worker is already attached through the browser's own session.
            (Kind::ServiceWorker, _) if target.url.starts_with(EXTENSION_SCHEME) => {
                return self.resume_and_detach(&session);
            }
            // A second session on a tab belongs to whoever asked for it.
            (Kind::Page, _) if self.find_tab(|tab| tab.target_id == target.target_id).is_some() => return,
            (Kind::Page, _) => Some(Tab::new(self, session.clone(), &target)),
            (_, parent) => parent.or_else(|| self.user_of_worker(&target)),
        };
        let Some(tab) = tab else { return session.send(cdp::runtime::resume_target()) };
        let listed_as = self.others.id_of(&target.target_id);
        listed_as.iter().for_each(|id| tab.borrow_as(id, &target.url));
        tab.add_request_source(&target.target_id);
        if !attached.waiting_for_debugger
            && (kind == Kind::Frame || (kind == Kind::Page && self.backend.is_shared()))
        {
            tab.learn_frames(&session);
        }
        self.copy_in(&tab, &session, kind);
        if kind == Kind::Frame {
            tab.update(|state| state.frames.attach(&target.target_id, &target.parent_frame_id));
        } else if listed_as.is_some() {
            return;
        } else if let Some(opener) = self.opener_of(&target).filter(|_| kind == Kind::Page) {
            opener.opened(&tab);
        } else if let Some(host) = self
            .features()
            .find_map(|feature| feature.owner_of_page(self, &target))
            .filter(|_| kind == Kind::Page)
        {
            tab.update(|state| state.frames.expect_first_navigation());
            tab.catch_up();
            host.adopt(&tab);
            host.wake_tabs();
        }
        tab.resume(&session);
        // A `noopener` popup has no process until it runs, so it would wait in vain for its breakpoints.
        if kind == Kind::Page && !target.can_access_opener && self.opener_of(&target).is_some() {
            session.send(cdp::runtime::resume_target());
        }
    }

    pub(crate) fn copy_in(&self, tab: &Rc<Tab>, session: &Session, kind: Kind) {
        self.sessions.borrow_mut().insert(session.id().to_owned(), tab.clone());
        tab.parts.borrow_mut().push(Rc::new(TargetSession {
            session: session.clone(),
            kind,
            slots: Slots::default(),
        }));
        self.prepare(session, kind);
    }

    /// Routes the events of the tab's session to this `Tab` from now on.
    pub(crate) fn hand_over(&self, tab: &Rc<Tab>) {
        self.sessions.borrow_mut().insert(tab.session.id().to_owned(), tab.clone());
        tab.add_request_source(&tab.target_id);
    }

    /// Resumes a target that firn does not track, and detaches from it.
    pub(crate) fn resume_and_detach(&self, session: &Session) {
        let (resumed, root, id) =
            (session.call(cdp::runtime::resume_target()), self.root.clone(), session.id().to_owned());
        tokio::task::spawn_local(async move {
            _ = resumed.await;
            root.send(cdp::target::detach(&id));
        });
    }

    /// Also auto-attaches to service workers, and to extension popups, which first appear with the type `other`.
    pub(crate) fn attach_to_extensions(&self) {
        self.root.send(cdp::target::auto_attach(&["page", "shared_worker", "service_worker", "other"]));
    }

    pub(crate) fn opener_of(&self, target: &TargetInfo) -> Option<Rc<Tab>> {
        // A link opened by a modifier key or the middle button has no opener.
        self.find_tab(|other| other.target_id == target.opener_id).or_else(|| {
            self.last_input
                .borrow()
                .upgrade()
                .filter(|last| last.state().expects_window() && target.url != "about:blank")
        })
    }

    pub(super) fn user_of_worker(&self, worker: &TargetInfo) -> Option<Rc<Tab>> {
        self.features().find_map(|feature| feature.user_of_worker(self, worker))
    }

    fn prepare(&self, session: &Session, kind: Kind) {
        let has_documents = matches!(kind, Kind::Page | Kind::Frame);
        if has_documents {
            session.send(cdp::page::enable());
        }
        if has_documents && self.bypasses_csp {
            session.send(cdp::page::bypass_csp());
        }
        session.send(cdp::runtime::enable());
        session.send(cdp::runtime::enable_log());
        session.send(cdp::runtime::enable_issues());
        session.send(cdp::network::enable_with_bodies());
        if kind == Kind::Page {
            session.send(cdp::network::keep_bodies());
            session.send(cdp::emulation::always_focused());
        }
        if has_documents {
            session.send(cdp::dom::enable());
            install(session, self.is_headful());
        }
        if has_documents || kind == Kind::Worker {
            session.send(cdp::target::auto_attach(&["iframe", "worker", "service_worker"]));
        }
        // In a headful browser, the file chooser is left to the person.
        if has_documents && !self.is_headful() {
            session.send(cdp::page::intercept_file_chooser(true));
        }
    }

    /// Another session on the tab, for a job whose settings must end with it.
    pub(crate) async fn side_session(&self, tab: &Tab) -> Result<SideSession> {
        if self.backend == Backend::Everyday {
            return Err(self.backend.unsupported("a second debugging session"));
        }
        let attached = self.call(cdp::target::attach(&tab.target_id)).await?;
        let session = self.connection.session(&attached.session_id);
        Ok(SideSession { session, root: self.root.clone(), of_tab: tab.session.clone() })
    }

    pub(crate) fn lose_all_tabs(&self) {
        self.features().for_each(|feature| feature.on_browser_lost(self));
        for tab in self.sessions.take().into_values() {
            tab.end(EndReason::BrowserLost);
        }
    }
}

/// Detaches when dropped.
pub(crate) struct SideSession {
    pub session: Session,
    root: Session,
    of_tab: Session,
}

impl Drop for SideSession {
    fn drop(&mut self) {
        self.root.send(cdp::target::detach(self.session.id()));
        // When any session detaches, the browser stops keeping bodies for the whole tab.
        self.of_tab.send(cdp::network::keep_bodies());
    }
}
