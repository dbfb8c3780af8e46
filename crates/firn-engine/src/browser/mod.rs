//! One running browser, and starting one of our own.

mod connect;
pub mod discover;
mod guest;
pub mod launch;
pub mod profile;
pub mod profiles;
mod targets;
pub mod webdriver;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_chromium::{Command, Connection, Failure, Reason, Refusal, Session, cdp};
use firn_core::boundary::Destinations;
use firn_core::home::Home;
use firn_core::proxy::Proxy;
use firn_core::remote::Backend;
use firn_core::runtime::Defence;
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_os::process::{PipeReader, spawn_with_debugging_pipe};
use firn_os::tree::ProcessTree;
use profile::Profile;
use serde::de::DeserializeOwned;
pub(crate) use targets::SideSession;
use tokio::io::AsyncReadExt;
use tokio::task::{spawn_blocking, spawn_local};
use tokio::time::{Instant, sleep, timeout};

use crate::Tab;
use crate::boundary::{Gate, WriteWatch};
use crate::download::Downloads;
use crate::extensions::Arrivals;

/// The browser process itself answers at once unless something is badly wrong.
const ANSWER_LIMIT: Duration = Duration::from_secs(60);
/// Time to write cookies and storage. Killing the browser earlier would lose them.
const EXIT_LIMIT: Duration = Duration::from_secs(10);
const KEPT_ERROR_BYTES: usize = 16 * 1024;

pub struct Browser {
    pub backend: Backend,
    /// These two are set for a browser that firn started.
    pub executable: Option<PathBuf>,
    pub pid: Option<u32>,
    /// Where any other is.
    pub place: Option<String>,
    headful: Cell<bool>,
    version: OnceCell<String>,
    pub proxy: Option<Proxy>,
    pub(crate) gate: Option<Gate>,
    pub(crate) writes: WriteWatch,
    bypasses_csp: bool,
    pub(crate) connection: Rc<Connection>,
    pub(crate) root: Session,
    /// The tab of each session, those of its out-of-process frames included.
    sessions: RefCell<HashMap<String, Rc<Tab>>>,
    /// A new tab or a download that names no opener belongs to the tab that last had input.
    pub(crate) last_input: RefCell<Weak<Tab>>,
    pub(crate) downloads: Downloads,
    pub(crate) arrivals: Arrivals,
    /// How many tabs firn has asked for and not yet got.
    creating: Cell<usize>,
    others: guest::Others,
    /// Held while one of those is handed to an agent.
    lending: tokio::sync::Mutex<()>,
    seat: RefCell<Option<webdriver::Seat>>,
    /// `None` once closed. The process ends before the profile is released.
    running: RefCell<Option<(ProcessTree, Profile)>>,
}

impl Browser {
    fn on(connection: Rc<Connection>, backend: Backend, downloads: Downloads) -> Self {
        Self {
            backend,
            executable: None,
            pid: None,
            place: None,
            headful: Cell::new(true),
            version: OnceCell::new(),
            proxy: None,
            gate: None,
            writes: WriteWatch::default(),
            bypasses_csp: false,
            root: connection.session(""),
            connection,
            sessions: RefCell::default(),
            last_input: RefCell::default(),
            downloads,
            arrivals: Arrivals::default(),
            creating: Cell::new(0),
            others: guest::Others::default(),
            lending: Default::default(),
            seat: RefCell::default(),
            running: RefCell::default(),
        }
    }

    pub async fn launch(
        home: &Home,
        caller: &Caller,
        proxy: Option<Proxy>,
        destinations: Destinations,
    ) -> Result<Rc<Self>> {
        let executable = discover::find(caller, home)?;
        if caller.headful {
            launch::require_display(caller)?;
        }
        let gate = match destinations.is_empty() {
            true => None,
            false => Some(Gate::open(destinations, proxy.as_ref(), caller).await?),
        };
        let profile = {
            let (home, caller, executable) = (home.clone(), caller.clone(), executable.clone());
            spawn_blocking(move || Profile::open(&home, &caller, &executable))
                .await
                .map_err(Error::internal)??
        };
        let command = launch::driven(&executable, profile.folder(), caller, proxy.as_ref(), gate.as_ref());
        let piped = spawn_with_debugging_pipe(command)
            .map_err(|cause| launch::failure(&executable, &cause.to_string()))?;
        let said = Rc::new(RefCell::new(Vec::new()));
        let listening = spawn_local(keep_start_of(piped.errors, said.clone()));
        let browser = Rc::new(Self {
            executable: Some(executable.clone()),
            headful: caller.headful.into(),
            pid: Some(piped.process.id()),
            proxy,
            gate,
            bypasses_csp: caller.store.relaxed().contains(&Defence::Csp),
            running: RefCell::new(Some((piped.process, profile))),
            ..Self::on(Connection::new(piped.input), Backend::Managed, Downloads::new(home))
        });
        spawn_local(browser.clone().listen(piped.output));
        if browser.set_up().await.is_err() {
            _ = timeout(Duration::from_millis(500), listening).await;
            browser.running.take();
            return Err(launch::failure(&executable, &String::from_utf8_lossy(&said.borrow())));
        }
        let recorded = browser.running.borrow().as_ref().map(|(_, profile)| profile.record_use(&executable));
        if let Err(error) = recorded.unwrap_or(Ok(())).and(browser.prove_gated().await) {
            browser.close().await;
            return Err(error);
        }
        Ok(browser)
    }

    async fn set_up(&self) -> Result<()> {
        let kinds = ["page", "shared_worker"];
        match self.backend.is_shared() {
            true => self.root.send(cdp::target::discover(&kinds)),
            false => self.root.send(cdp::target::auto_attach(&kinds)),
        }
        self.root.send(self.downloads.behavior(None));
        let about = self.call(cdp::browser::version()).await?;
        _ = self.version.set(about.product.rsplit('/').next().unwrap_or_default().to_owned());
        if self.backend == Backend::Attached {
            self.headful.set(!about.user_agent.contains("Headless"));
        }
        Ok(())
    }

    async fn listen(self: Rc<Self>, output: PipeReader) {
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
        self.tabs().iter().for_each(|tab| tab.update(|_| ()));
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

    /// Chrome keeps parts of the protocol from an extension.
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

    /// Leaves a refusal to the caller.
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

    /// Lets the browser save its profile and exit, then ends whatever is left of it. One that we did not start is left.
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
    Error::new(
        Code::ProtocolError,
        format!("the browser refused {method}: {cause}"),
        "try again, or run firn restart",
    )
}

/// Drains the browser's error output, which would otherwise fill up and block it.
async fn keep_start_of(mut errors: PipeReader, kept: Rc<RefCell<Vec<u8>>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = errors.read(&mut buffer).await {
        if kept.borrow().len() < KEPT_ERROR_BYTES {
            kept.borrow_mut().extend_from_slice(&buffer[..length]);
        }
    }
}
