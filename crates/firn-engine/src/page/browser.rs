//! One running browser, and the calls that its own process answers.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_chromium::{Command, Connection, Failure, Reason, Refusal, Session, cdp};
use firn_core::browser_options::BrowserOptions;
use firn_core::home::Home;
use firn_core::proxy::Proxy;
use firn_core::remote::Backend;
use firn_core::system::System;
use firn_core::{Code, Error, Hint, Result};
use firn_os::process::PipeReader;
use firn_os::tree::ProcessTree;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout};

use super::feature::{Feature, Slots};
use super::shared_browser::ForeignTabs;
use super::tab::Tab;
use crate::launch::profile::Profile;
use crate::launch::webdriver::GridSession;

/// The browser process itself answers at once unless something is badly wrong.
pub(super) const ANSWER_LIMIT: Duration = Duration::from_secs(60);
/// Time to write cookies and storage. Killing the browser earlier would lose them.
const EXIT_LIMIT: Duration = Duration::from_secs(10);

pub struct Browser {
    pub backend: Backend,
    /// `executable` and `pid` are set for a browser that firn started.
    pub executable: Option<PathBuf>,
    pub pid: Option<u32>,
    /// The endpoint of a browser that firn did not start.
    pub place: Option<String>,
    pub(crate) headful: Cell<bool>,
    pub(crate) version: OnceCell<String>,
    /// The system that the browser runs on, whose keys it has.
    pub(crate) system: Cell<System>,
    pub proxy: Option<Proxy>,
    pub options: BrowserOptions,
    pub(crate) home: Home,
    /// Where the browser is told to put downloads. `None` leaves an attached browser's own setting.
    pub(crate) download_folder: Option<String>,
    pub(crate) features: &'static [&'static dyn Feature],
    pub(crate) slots: Slots,
    pub(crate) bypasses_csp: bool,
    pub(crate) connection: Rc<Connection>,
    pub(crate) root: Session,
    /// The tab of each session, those of its out-of-process frames included.
    pub(crate) sessions: RefCell<HashMap<String, Rc<Tab>>>,
    /// A new tab or a download that names no opener belongs to the tab that last had input.
    pub(crate) last_input: RefCell<Weak<Tab>>,

    /// How many tabs firn has asked for and not yet got.
    pub(crate) creating: Cell<usize>,
    pub(crate) others: ForeignTabs,
    /// Held while a foreign tab is handed to an agent.
    pub(crate) lending: tokio::sync::Mutex<()>,
    pub(crate) grid_session: RefCell<Option<GridSession>>,
    /// `None` once closed. The process ends before the profile is released.
    pub(crate) running: RefCell<Option<(ProcessTree, Profile)>>,
}

impl Browser {
    pub(crate) fn new(
        connection: Rc<Connection>,
        backend: Backend,
        home: &Home,
        features: &'static [&'static dyn Feature],
    ) -> Self {
        Self {
            backend,
            executable: None,
            pid: None,
            place: None,
            headful: Cell::new(true),
            version: OnceCell::new(),
            system: Cell::new(System::OWN),
            proxy: None,
            options: BrowserOptions::default(),
            home: home.clone(),
            download_folder: None,
            features,
            slots: Slots::default(),
            bypasses_csp: false,
            root: connection.session(""),
            connection,
            sessions: RefCell::default(),
            last_input: RefCell::default(),

            creating: Cell::new(0),
            others: ForeignTabs::default(),
            lending: Default::default(),
            grid_session: RefCell::default(),
            running: RefCell::default(),
        }
    }

    pub(crate) fn features(&self) -> impl Iterator<Item = &'static dyn Feature> + use<> {
        self.features.iter().copied()
    }

    pub(crate) async fn set_up(&self) -> Result<()> {
        let kinds = ["page", "shared_worker"];
        match self.backend.is_shared() {
            true => self.root.send(cdp::target::discover(&kinds)),
            false => self.root.send(cdp::target::auto_attach(&kinds)),
        }
        self.root.send(cdp::browser::download_to(self.download_folder.as_deref(), None));
        let about = self.call(cdp::browser::version()).await?;
        _ = self.version.set(about.product.rsplit('/').next().unwrap_or_default().to_owned());
        if self.backend != Backend::Managed {
            self.system.set(System::of_user_agent(&about.user_agent));
        }
        if self.backend == Backend::Attached {
            self.headful.set(!about.user_agent.contains("Headless"));
        }
        Ok(())
    }

    pub(crate) async fn listen(self: Rc<Self>, output: PipeReader) {
        self.connection.read(output, |session, event| self.route(session, event)).await;
        self.lose_all_tabs();
    }

    pub fn version(&self) -> &str {
        self.version.get().map_or("", String::as_str)
    }

    /// Where its default profile keeps its data, if firn started it.
    pub(crate) fn data_folder(&self) -> Option<PathBuf> {
        self.running.borrow().as_ref().map(|(_, profile)| profile.folder().join("Default"))
    }

    /// Whether the process is the browser that firn launched, or one of its helpers.
    pub(crate) fn has_process(&self, pid: u32) -> bool {
        self.running.borrow().as_ref().is_some_and(|(processes, _)| processes.has(pid))
    }

    /// Whether a person may be looking at it.
    pub fn is_headful(&self) -> bool {
        self.headful.get()
    }

    pub fn is_alive(&self) -> bool {
        !self.connection.is_closed()
    }

    /// Whether the browser's own process answers in time, which one that is stopped or frozen does not.
    pub async fn answers_within(&self, limit: Duration) -> bool {
        timeout(limit, self.root.call(cdp::browser::version())).await.is_ok()
    }

    pub(crate) fn tabs(&self) -> Vec<Rc<Tab>> {
        let sessions = self.sessions.borrow();
        let mut tabs: Vec<_> =
            sessions.iter().filter(|(id, tab)| tab.session.id() == *id).map(|(_, tab)| tab.clone()).collect();
        tabs.sort_by_key(|tab| tab.number);
        tabs
    }

    pub(crate) fn wake_tabs(&self) {
        self.tabs().iter().for_each(|tab| tab.wake());
    }

    pub fn has_tabs(&self) -> bool {
        self.sessions.borrow().values().any(|tab| !tab.is_worker() && tab.state().ending.is_none())
    }

    pub(crate) fn loss(&self) -> String {
        match (&self.place, self.backend) {
            (Some(place), _) => format!("the connection to the browser at {place} was lost"),
            (None, Backend::Everyday) => format!("{} disconnected", self.backend.title()),
            (None, _) => "the browser ended".into(),
        }
    }

    /// The error for a refused call. Chrome withholds parts of the protocol from firn's extension.
    pub(crate) fn refusal(&self, method: &str, refusal: &Refusal) -> Error {
        match (self.backend, refusal.reason) {
            (Backend::Everyday, Reason::Unsupported) => self.backend.unsupported(method),
            _ => protocol_error(method, &refusal.message),
        }
    }

    /// A call that the browser process answers without asking a page.
    pub(crate) async fn call<R: DeserializeOwned>(&self, command: Command<R>) -> Result<R> {
        let method = command.method();
        self.try_call(command).await?.map_err(|refusal| self.refusal(method, &refusal))
    }

    /// Like `call`, but returns the browser's refusal for the caller to handle.
    pub(crate) async fn try_call<R: DeserializeOwned>(
        &self,
        command: Command<R>,
    ) -> Result<Result<R, Refusal>> {
        let lost = |cause: &str| Error::new(Code::BrowserLost, cause, "open the page again");
        match timeout(ANSWER_LIMIT, self.root.call(command)).await {
            Ok(Ok(reply)) => Ok(Ok(reply)),
            Ok(Err(Failure::Refused(refusal))) => Ok(Err(refusal)),
            Ok(Err(Failure::Gone)) => Err(lost(&self.loss())),
            Err(_) => Err(lost("the browser does not answer")),
        }
    }

    /// Lets the browser save its profile and exit, then kills what is left. Only disconnects if firn did not start it.
    pub async fn close(&self) {
        if self.backend != Backend::Managed {
            return self.leave().await;
        }
        self.root.send(cdp::browser::close());
        let deadline = Instant::now() + EXIT_LIMIT;
        let still_runs =
            || self.running.borrow().as_ref().is_some_and(|(process, _)| process.status().is_none());
        while still_runs() && Instant::now() < deadline {
            sleep(Duration::from_millis(5)).await;
        }
        self.connection.close();
        self.running.take();
    }
}

pub(crate) fn protocol_error(method: &str, cause: &str) -> Error {
    Error::new(Code::ProtocolError, format!("the browser refused {method}: {cause}"), Hint::RetryOrRestart)
}
