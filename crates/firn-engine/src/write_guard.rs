//! Stops external writes. It listens on the browser's own session: a tab's session lets go of its paused requests when
//! the tab closes, which is when pages send their last ones.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::events::{Event, RequestPaused, RequestUpdate, SocketUpdate};
use firn_chromium::{Session, cdp};
use firn_core::boundary::WritePolicy;
use firn_core::load_failure::LoadFailure;
use firn_core::redact;
use firn_core::text::shorten;
use firn_protocol::Notice;
use url::Url;

use crate::page::{Browser, Feature, Tab, TabSet};
use crate::{host_rules, logs};

const KEPT_SOURCES: usize = 10_000;
const KEPT_STOPS: usize = 100;
/// A frame's first request can arrive this long before the event that announces the frame.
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

    /// The writes that the guard has stopped since the last call.
    pub(crate) fn take_stopped(&self) -> Vec<String> {
        self.stopped.take()
    }
}

/// Holds a tab's write guard, once the tab has an owner. It outlives the tab, as a beacon request does.
type WriteGuardSlot = Rc<RefCell<Option<Rc<WriteGuard>>>>;

pub(crate) fn guard_slot(tab: &Tab) -> &WriteGuardSlot {
    tab.slots.get()
}

pub(crate) fn writes(browser: &Browser) -> &WriteWatch {
    browser.slots.get()
}

/// The URLs that a host rule or the guard has stopped since the last command, each with the rule.
#[derive(Default)]
struct Blocked(RefCell<Vec<(String, String)>>);

fn blocked(tabs: &TabSet) -> &RefCell<Vec<(String, String)>> {
    &tabs.parent.as_deref().unwrap_or(tabs).slots.get::<Blocked>().0
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        explain_failure(tab, event);
    }

    fn on_browser_event(&self, browser: &Rc<Browser>, event: &Event) {
        if let Event::RequestPaused(paused) = event {
            on_possible_write(browser, paused.clone());
        }
    }

    fn on_request_source(&self, tab: &Tab, id: &str) {
        let sources = &mut *writes(&tab.browser).sources.borrow_mut();
        sources.truncate(KEPT_SOURCES);
        sources.push_front((id.to_owned(), guard_slot(tab).clone()));
    }
}

#[derive(Default)]
pub(crate) struct WriteWatch {
    pub is_on: Cell<bool>,
    /// The id and write guard slot of each frame and worker seen so far, the latest first.
    sources: RefCell<VecDeque<(String, WriteGuardSlot)>>,
    /// The ids of stopped requests, until their failure events reach their tabs.
    stopped: RefCell<VecDeque<String>>,
}

impl WriteWatch {
    pub fn take_reason(&self, request_id: &str) -> Option<LoadFailure> {
        let stopped = &mut *self.stopped.borrow_mut();
        stopped.remove(stopped.iter().position(|id| id == request_id)?).map(|_| LoadFailure::write_guard())
    }
}

fn guard_of(browser: &Browser, source: &str) -> Option<Rc<WriteGuard>> {
    let open =
        browser.tabs().into_iter().find(|tab| tab.target_id == source || tab.state().frames.has(source));
    let former = || Some(writes(browser).sources.borrow().iter().find(|(id, _)| id == source)?.1.clone());
    open.map(|tab| guard_slot(&tab).clone()).or_else(former)?.borrow().clone()
}

/// The guard for a request of unknown source. `None` if a tab without a guard may have sent it.
fn common_guard(browser: &Browser) -> Option<Rc<WriteGuard>> {
    let in_use = browser.tabs().into_iter().filter(|tab| tab.state().url != "about:blank");
    let guards: Vec<_> = in_use.filter_map(|tab| guard_slot(&tab).borrow().clone()).collect();
    (!browser.backend.is_shared() && guards.iter().all(|guard| guard.is_on))
        .then(|| guards.last().cloned())?
}

pub(crate) fn on_possible_write(browser: &Rc<Browser>, paused: RequestPaused) {
    let url = Url::parse(&paused.request.url).ok();
    let Some(url) = url.filter(|url| WritePolicy::default().is_external_write(&paused.request.method, url))
    else {
        return browser.root.send(cdp::fetch::pass(&paused.request_id));
    };
    let browser = browser.clone();
    tokio::task::spawn_local(async move {
        if guard_of(&browser, &paused.frame_id).is_none() {
            tokio::time::sleep(NEWS_DELAY).await;
        }
        let guard = guard_of(&browser, &paused.frame_id).or_else(|| common_guard(&browser));
        match guard
            .filter(|guard| guard.is_on && guard.policy.is_external_write(&paused.request.method, &url))
        {
            Some(guard) => stop_write(&browser, &guard, paused),
            None => browser.root.send(cdp::fetch::pass(&paused.request_id)),
        }
    });
}

fn stop_write(browser: &Browser, guard: &WriteGuard, paused: RequestPaused) {
    browser.root.send(cdp::fetch::block(&paused.request_id));
    let (ids, lines) = (&mut *writes(browser).stopped.borrow_mut(), &mut *guard.stopped.borrow_mut());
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

/// Adds the real reason to a failure event: the browser knows only that a connection closed or a request failed.
pub(crate) fn explain_failure(tab: &Tab, event: &mut Event) {
    let (id, may_be_the_proxy) = match &event {
        Event::RequestFailed(update) if !update.canceled => {
            (&update.request_id, update.blocked_reason.is_empty())
        }
        Event::SocketFailed(socket) => (&socket.request_id, true),
        _ => return,
    };
    let url = logs::logs_of(tab).url_of(id).unwrap_or_default().to_owned();
    let by_proxy = || host_rules::proxy_failure(&tab.browser, &url).filter(|_| may_be_the_proxy);
    let Some(reason) = writes(&tab.browser).take_reason(id).or_else(by_proxy) else { return };
    if let Some(owner) =
        tab.owner().filter(|owner| reason.is_by_policy() && blocked(owner).borrow().len() < KEPT_BLOCKS)
    {
        blocked(&owner)
            .borrow_mut()
            .push((shorten(&redact::text(&url), 160).into_owned(), reason.text.clone()));
    }
    match event {
        Event::RequestFailed(RequestUpdate { explanation, .. })
        | Event::SocketFailed(SocketUpdate { explanation, .. }) => *explanation = Some(reason),
        _ => {}
    }
}

const KEPT_BLOCKS: usize = 1000;

/// A line about what has been blocked since the last call, unless `said` names the rule already.
pub fn unreported_blocks(tabs: &TabSet, said: impl FnOnce() -> String) -> Option<Notice> {
    let mut blocked = Some(blocked(tabs).take()).filter(|blocked| !blocked.is_empty())?;
    let said = said();
    blocked.retain(|(_, rule)| !said.contains(rule));
    let (url, rule) = blocked.first().cloned()?;
    Some(Notice::Blocked { url, rule, others: blocked.len() - 1 })
}
