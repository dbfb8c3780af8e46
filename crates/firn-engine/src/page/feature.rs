//! How features plug into `page`, which does not know them: they keep state in `Slots`, and implement hooks.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;

use firn_chromium::Session;
use firn_chromium::events::{Event, TargetInfo};
use futures_util::future::LocalBoxFuture;

use super::browser::Browser;
use super::session::TargetSession;
use super::tab::Tab;
use super::tab_set::TabSet;

/// One value of each type that is asked for. A feature's state has a type of its own, which nobody else can name.
#[derive(Default)]
pub struct Slots(OnceCell<Box<(Box<dyn Any>, Slots)>>);

impl Slots {
    /// The value is made when it is first asked for.
    pub fn get<T: Default + 'static>(&self) -> &T {
        let (value, others) = &**self.0.get_or_init(|| Box::new((Box::new(T::default()), Self::default())));
        value.downcast_ref().unwrap_or_else(|| others.get())
    }
}

/// Work that the caller of a hook waits for, if there is any.
pub(crate) type HookFuture<'a, T = ()> = Option<LocalBoxFuture<'a, T>>;

/// The hooks of all features are called in the order of `start::FEATURES`.
#[expect(unused_variables, reason = "the names document the hooks")]
pub(crate) trait Feature {
    /// An event of one of the tab's sessions, before the tab's own state has taken it in.
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {}

    /// An event of the browser's own session.
    fn on_browser_event(&self, browser: &Rc<Browser>, event: &Event) {}

    /// The frame or worker with this id has become the tab's, and may make requests.
    fn on_request_source(&self, tab: &Tab, id: &str) {}

    /// The tab has joined a set.
    fn on_adopted<'a>(&self, tab: &'a Rc<Tab>) -> HookFuture<'a> {
        None
    }

    /// A new session of the tab is waiting for the debugger, and will run once the returned future is done.
    fn before_resume(&self, tab: &Rc<Tab>, part: &Rc<TargetSession>) -> HookFuture<'static> {
        None
    }

    fn on_tab_ended(&self, tab: &Tab) {}

    fn on_browser_lost(&self, browser: &Browser) {}

    /// A used tab that the set can have instead of a new one.
    fn spare_tab<'a>(&self, tabs: &'a TabSet, browser: &'a Browser) -> HookFuture<'a, Option<Rc<Tab>>> {
        None
    }

    /// The set for a page that no tab has opened.
    fn owner_of_page(&self, browser: &Browser, page: &TargetInfo) -> Option<Rc<TabSet>> {
        None
    }

    /// The tab that a shared worker belongs to. The browser does not say who started it.
    fn user_of_worker(&self, browser: &Browser, worker: &TargetInfo) -> Option<Rc<Tab>> {
        None
    }

    /// Returns whether the feature claims a service worker that attached to the browser's session, not to a page's.
    fn take_service_worker(&self, browser: &Browser, session: &Session, worker: &TargetInfo) -> bool {
        false
    }
}
