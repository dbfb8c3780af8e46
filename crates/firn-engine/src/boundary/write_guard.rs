//! Stops external writes. It listens on the browser's own session: a tab's session lets go of its paused requests when
//! the tab closes, which is when pages send their last ones.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_chromium::events::RequestPaused;
use firn_core::boundary::WritePolicy;
use firn_core::load_failure::LoadFailure;
use firn_core::text::shorten;
use firn_core::{Result, redact};
use url::Url;

use crate::{Browser, Tab, TabSet};

const KEPT_SOURCES: usize = 10_000;
const KEPT_STOPS: usize = 100;
/// A frame's first request can overtake the news of the frame.
const NEWS_DELAY: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct WriteGuard {
    pub policy: WritePolicy,
    pub is_on: bool,
    stopped: RefCell<Vec<String>>,
}

impl WriteGuard {
    pub fn new(policy: WritePolicy, is_on: bool) -> Rc<Self> {
        Rc::new(Self { policy, is_on, stopped: RefCell::default() })
    }

    /// What it has stopped since it was last asked.
    pub(crate) fn take_stopped(&self) -> Vec<String> {
        self.stopped.take()
    }
}

/// A tab's guard, once the tab has an owner. It outlives the tab, as a beacon does.
pub(crate) type Leash = Rc<RefCell<Option<Rc<WriteGuard>>>>;

#[derive(Default)]
pub(crate) struct WriteWatch {
    is_on: Cell<bool>,
    /// The id of each frame and worker that there has been, the latest first.
    sources: RefCell<VecDeque<(String, Leash)>>,
    /// The requests that were stopped, until their tabs hear of it.
    stopped: RefCell<VecDeque<String>>,
}

impl WriteWatch {
    pub fn note_source(&self, id: &str, tab: &Tab) {
        let sources = &mut *self.sources.borrow_mut();
        sources.truncate(KEPT_SOURCES);
        sources.push_front((id.to_owned(), tab.leash.clone()));
    }

    pub fn take_reason(&self, request_id: &str) -> Option<LoadFailure> {
        let stopped = &mut *self.stopped.borrow_mut();
        stopped.remove(stopped.iter().position(|id| id == request_id)?).map(|_| LoadFailure::write_guard())
    }
}

impl TabSet {
    /// Returns once it holds for the pages that are open too.
    pub async fn guard_writes(&self, guard: Rc<WriteGuard>, browser: Option<&Browser>) -> Result<()> {
        self.change_conditions(|conditions| Ok(std::mem::replace(&mut conditions.writes, guard))).await?;
        match browser {
            Some(browser) => self.watch_writes_in(browser).await,
            None => Ok(()),
        }
    }

    pub async fn watch_writes_in(&self, browser: &Browser) -> Result<()> {
        if !self.conditions().writes.is_on || browser.writes.is_on.get() {
            return Ok(());
        }
        browser.call(cdp::fetch::pause_possible_writes()).await?;
        // It reaches only the loaders that are made from now on, and a change of interception makes a page's anew.
        let tabs = browser.tabs();
        futures_util::future::join_all(tabs.iter().map(|tab| tab.renew_loaders())).await;
        browser.writes.is_on.set(true);
        Ok(())
    }
}

impl Browser {
    fn guard_of(&self, source: &str) -> Option<Rc<WriteGuard>> {
        let open =
            self.tabs().into_iter().find(|tab| tab.target_id == source || tab.state().frames.has(source));
        let former = || Some(self.writes.sources.borrow().iter().find(|(id, _)| id == source)?.1.clone());
        open.map(|tab| tab.leash.clone()).or_else(former)?.borrow().clone()
    }

    /// For a request from nobody knows where: a guard, unless a tab without one may have sent it.
    fn common_guard(&self) -> Option<Rc<WriteGuard>> {
        let in_use = self.tabs().into_iter().filter(|tab| tab.state().url != "about:blank");
        let guards: Vec<_> = in_use.filter_map(|tab| tab.leash.borrow().clone()).collect();
        (!self.backend.is_shared() && guards.iter().all(|guard| guard.is_on))
            .then(|| guards.last().cloned())?
    }

    pub(crate) fn on_possible_write(self: &Rc<Self>, paused: RequestPaused) {
        let url = Url::parse(&paused.request.url).ok();
        let Some(url) =
            url.filter(|url| WritePolicy::default().is_external_write(&paused.request.method, url))
        else {
            return self.root.send(cdp::fetch::pass(&paused.request_id));
        };
        let browser = self.clone();
        tokio::task::spawn_local(async move {
            if browser.guard_of(&paused.frame_id).is_none() {
                tokio::time::sleep(NEWS_DELAY).await;
            }
            let guard = browser.guard_of(&paused.frame_id).or_else(|| browser.common_guard());
            match guard
                .filter(|guard| guard.is_on && guard.policy.is_external_write(&paused.request.method, &url))
            {
                Some(guard) => browser.stop_write(&guard, paused),
                None => browser.root.send(cdp::fetch::pass(&paused.request_id)),
            }
        });
    }

    fn stop_write(&self, guard: &WriteGuard, paused: RequestPaused) {
        self.root.send(cdp::fetch::block(&paused.request_id));
        let (ids, lines) = (&mut *self.writes.stopped.borrow_mut(), &mut *guard.stopped.borrow_mut());
        ids.truncate(KEPT_SOURCES);
        ids.push_front(paused.network_id);
        let line = format!(
            "{} {} {}",
            paused.request.method,
            shorten(&redact::text(&paused.request.url), 300),
            LoadFailure::write_guard()
        );
        lines.extend((lines.len() < KEPT_STOPS && !lines.contains(&line)).then_some(line));
    }
}
