//! One client: its agent in the daemon, and each of its calls.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use firn_core::caller::{BrowserSource, Caller, Confinement};
use firn_core::{Code, Error, Result, locked};
use firn_os::path_policy::is_too_wide;
use firn_protocol::commands::Emulate;
use firn_protocol::operations::Hold;
use firn_protocol::wire::{Call, Dispatch, Reply};

use crate::Server;

const FIRST_PAUSE: Duration = Duration::from_millis(125);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// The back-off resets when crashes are further apart than this.
const BACKOFF_RESET: Duration = Duration::from_secs(60);
const DAEMON_ATTEMPTS: usize = 3;
pub(crate) const POLL: Duration = Duration::from_millis(25);

/// Keeps a browser or daemon that crashes from being started in a tight loop.
#[derive(Default)]
struct BackOff {
    /// The time of the last crash, and the pause before the next start.
    last: Option<(Instant, Duration)>,
}

impl BackOff {
    fn note_crash(&mut self, now: Instant) {
        let recent = self.last.filter(|(at, _)| now - *at < BACKOFF_RESET);
        self.last = Some((now, recent.map_or(FIRST_PAUSE, |(_, pause)| (pause * 2).min(LONGEST_PAUSE))));
    }

    fn next_start(&self) -> Option<Instant> {
        self.last.map(|(at, pause)| at + pause)
    }
}

/// A type map: one lazily created value for each type.
#[derive(Default)]
struct States(OnceLock<Box<(Box<dyn Any + Send + Sync>, States)>>);

impl States {
    fn get<T: Default + Send + Sync + 'static>(&self) -> &T {
        let (value, others) = &**self.0.get_or_init(|| Box::new((Box::new(T::default()), Self::default())));
        value.downcast_ref().unwrap_or_else(|| others.get())
    }
}

pub(crate) struct ClientSession {
    pub server: Arc<Server>,
    caller: Caller,
    /// The connection whose end closes the client's tabs.
    hold: Mutex<Option<Box<dyn Dispatch>>>,
    back_off: Mutex<BackOff>,
    /// The agents that have been given the server's viewport.
    sized: Mutex<HashSet<String>>,
    /// The rest of the last text that was too long.
    pub unread: Mutex<String>,
    /// What every answer says while the client cannot be told from another.
    pub doubt: Mutex<Option<&'static str>>,
    states: States,
    /// How often the daemon has ended during this session, taking the client's tabs with it.
    losses: AtomicU32,
}

impl ClientSession {
    pub fn new(server: &Arc<Server>) -> Arc<Self> {
        let mut caller = server.options.caller.clone();
        if !server.options.keeps_tabs {
            caller.agent = format!("mcp-{:08x}", RandomState::new().hash_one(std::process::id()) as u32);
        }
        if let BrowserSource::ThrowAway { relaxed, .. } = caller.source {
            caller.source = BrowserSource::throw_away(relaxed);
        }
        Arc::new(Self {
            server: server.clone(),
            caller,
            hold: Mutex::default(),
            back_off: Mutex::default(),
            sized: Mutex::default(),
            unread: Mutex::default(),
            doubt: Mutex::default(),
            states: States::default(),
            losses: AtomicU32::new(0),
        })
    }

    /// Closes the client's tabs, and returns once they are closed.
    pub fn end(&self) {
        locked(&self.hold).take();
    }
}

/// One call of a tool.
pub struct ToolCall {
    pub(crate) session: Arc<ClientSession>,
    pub cancelled: Arc<AtomicBool>,
    /// The MCP roots that the client has declared.
    pub roots: Vec<PathBuf>,
    pub notices: RefCell<Vec<String>>,
}

impl ToolCall {
    pub fn server(&self) -> &Arc<Server> {
        &self.session.server
    }

    /// A tool set's state for this client, keyed by its type.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> &T {
        self.session.states.get()
    }

    /// How often the client has lost its tabs because the daemon ended. Tab ids restart each time.
    pub fn losses(&self) -> u32 {
        self.session.losses.load(Ordering::Relaxed)
    }

    /// The caller for a command, under the client's path policy. `agent` names a sub-agent with its own tabs.
    pub fn caller(&self, agent: Option<&str>, tab: Option<&str>) -> Caller {
        let (server, mut caller) = (self.server(), self.session.caller.clone());
        let home = server.host.home().clone();
        caller.agent.extend(agent.filter(|name| !name.is_empty()).map(|name| format!("/{name}")));
        let of_client: Vec<_> = self.roots.iter().filter(|root| !is_too_wide(root)).cloned().collect();
        let is_named =
            server.options.roots.iter().any(|root| firn_os::files::is_inside(root, &caller.folder));
        if is_too_wide(&caller.folder) && !is_named {
            caller.folder = of_client.first().cloned().unwrap_or(home.artifacts());
        }
        let roots = [&of_client[..], &server.options.roots].concat();
        let temporary =
            server.options.sets.iter().any(|set| set.permits_temporary_files).then(std::env::temp_dir);
        Caller {
            tab: tab.filter(|id| !id.is_empty()).map(str::to_owned),
            confinement: Some(Confinement { roots, temporary, home }),
            ..caller
        }
    }

    /// Checks a file to read against the client's path policy.
    pub fn file(&self, path: &str) -> Result<PathBuf> {
        firn_os::path_policy::file(&self.caller(None, None), Path::new(path))
    }

    /// Checks a file to write against the client's path policy.
    pub fn output(&self, path: &str) -> Result<PathBuf> {
        firn_os::path_policy::output(&self.caller(None, None), Path::new(path))
    }

    pub fn write(&self, path: &str, content: &[u8]) -> Result<PathBuf> {
        let path = self.output(path)?;
        let mut file = firn_os::files::Staged::private(&path, true)?;
        file.write_all(content).map_err(|cause| Error::file("write", &path, &cause))?;
        file.publish().map(|()| path)
    }

    pub fn pause_until(&self, end: Instant) -> Result<()> {
        while !self.cancelled.load(Ordering::Relaxed) {
            let Some(left) = end.checked_duration_since(Instant::now()) else { return Ok(()) };
            std::thread::sleep(left.min(POLL));
        }
        Err(Error::cancelled())
    }

    fn back_off(&self) -> Result<()> {
        let next = locked(&self.session.back_off).next_start();
        next.map_or(Ok(()), |next| self.pause_until(next))
    }

    /// Connects to the daemon, starting or restarting it if need be.
    pub fn reach_daemon(&self) -> Result<()> {
        let ClientSession { server, caller, hold, .. } = &*self.session;

        let mut hold = locked(hold);
        if server.options.keeps_tabs || hold.as_mut().is_some_and(|line| line.ask(Hold).is_ok()) {
            return Ok(());
        }
        if hold.take().is_some() {
            self.notices
                .borrow_mut()
                .push("firn's daemon had ended, and was started again without your tabs".into());
            locked(&self.session.back_off).note_crash(Instant::now());
            locked(&self.session.sized).clear();
            self.session.losses.fetch_add(1, Ordering::Relaxed);
        }
        let mut attempts = 1..;
        loop {
            self.back_off()?;
            match server.host.connect(caller).and_then(|mut line| line.ask(Hold).map(|_| line)) {
                Ok(line) => {
                    *hold = Some(line);
                    return Ok(());
                }
                Err(error)
                    if error.code == Code::DaemonVersionMismatch
                        || attempts.next() == Some(DAEMON_ATTEMPTS) =>
                {
                    return Err(error);
                }
                Err(_) => locked(&self.session.back_off).note_crash(Instant::now()),
            }
        }
    }

    /// Sends a command once. It is never retried, whatever the outcome.
    pub fn send(&self, caller: &Caller, call: Call) -> Result<Reply> {
        let Server { options, host, .. } = &**self.server();
        self.back_off()?;
        let sending = || {
            if let Some(viewport) =
                options.viewport.as_ref().filter(|_| !locked(&self.session.sized).contains(&caller.agent))
            {
                host.call(
                    caller,
                    Call::of(&Emulate { viewport: Some(viewport.clone()), ..Default::default() }),
                    &self.cancelled,
                )?;
                locked(&self.session.sized).insert(caller.agent.clone());
            }
            host.call(
                caller,
                Call { timeout_ms: call.timeout_ms.or(options.timeout_ms), ..call },
                &self.cancelled,
            )
        };
        let outcome = sending();
        match &outcome {
            Ok(reply) => self.notices.borrow_mut().extend(reply.notices.iter().map(ToString::to_string)),
            Err(error)
                if matches!(error.code, Code::BrowserLost | Code::LaunchFailed | Code::DaemonUnavailable) =>
            {
                locked(&self.session.back_off).note_crash(Instant::now());
            }
            Err(_) => {}
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_its_bound_and_a_calm_minute_resets_it() {
        let (mut back_off, now) = (BackOff::default(), Instant::now());
        let mut pause_after = |at: Instant| {
            back_off.note_crash(at);
            (back_off.next_start().unwrap() - at).as_millis()
        };
        assert_eq!([(); 7].map(|()| pause_after(now)), [125, 250, 500, 1000, 2000, 4000, 4000]);
        assert_eq!(pause_after(now + BACKOFF_RESET), 125);
    }
}
