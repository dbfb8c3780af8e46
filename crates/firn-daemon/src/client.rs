//! Reaching the daemon, and starting it on demand. Blocking, so that a command line needs no runtime.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::remote::Backend;
use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use firn_os::socket::{self, Stream};
use firn_protocol::lease::Released;
use firn_protocol::operations::{Operation, Status, Stop, Vacate};
use firn_protocol::status::BrowserStatus;
use firn_protocol::wire::{Ask, Dispatch, Reply, Request};

use crate::Greeting;

const GREETING_LIMIT: Duration = Duration::from_secs(20);
/// A daemon that is busy for less than this is not taken for frozen, however short the timeout.
const LEAST_PATIENCE: Duration = Duration::from_millis(1500);
/// A reply that takes longer than this makes the client ask whether the daemon still answers.
const LIVENESS_CHECK_AFTER: Duration = Duration::from_millis(500);
const EXIT_LIMIT: Duration = Duration::from_secs(30);
const INTERRUPT_CHECK: Duration = Duration::from_millis(50);
const LARGEST_LOG: u64 = 1 << 20;

pub fn unavailable(home: &Home, cause: &io::Error) -> Error {
    Error::new(
        Code::DaemonUnavailable,
        format!("cannot use {} for the daemon's socket: {cause}", home.root().display()),
        "set FIRN_HOME to a folder that you can write to; in a sandbox, also allow Unix sockets there",
    )
}

pub fn mismatch(daemon: &str, client: &str) -> Error {
    let message = format!("the running daemon is firn {daemon}, and this is firn {client}");
    Error::new(
        Code::DaemonVersionMismatch,
        message,
        "run firn restart, which closes all tabs and keeps logins",
    )
}

/// Which daemon to reach.
#[derive(Clone)]
pub struct Endpoint {
    pub home: Home,
    /// This program's build, which the daemon's must equal.
    pub build: &'static str,
    /// The caller's timeout, which also holds for a daemon that is frozen.
    pub time_limit: Option<Duration>,
}

pub struct Client {
    stream: BufReader<Stream>,
    endpoint: Endpoint,
    daemon: Greeting,
    /// Set to cancel the command. Only long-lived clients have this flag; their replies carry both text and data.
    interrupted: Option<Arc<AtomicBool>>,
}

impl Endpoint {
    /// Connects to the daemon. `None` if no daemon runs.
    pub fn connect(&self) -> Result<Option<Client>> {
        use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound, TimedOut, WouldBlock};
        let greet = || {
            let mut stream = BufReader::with_capacity(64 * 1024, socket::connect(&self.home.socket())?);
            firn_os::socket::limit_reads(
                stream.get_ref(),
                Some(
                    self.time_limit
                        .map_or(GREETING_LIMIT, |limit| limit.clamp(LEAST_PATIENCE, GREETING_LIMIT)),
                ),
            )?;
            let mut line = String::new();
            stream.read_line(&mut line)?;
            firn_os::socket::limit_reads(stream.get_ref(), Some(LIVENESS_CHECK_AFTER))?;
            let client = serde_json::from_str(&line).ok().map(|daemon| Client {
                stream,
                endpoint: self.clone(),
                daemon,
                interrupted: None,
            });
            Ok::<_, io::Error>(client)
        };
        greet().or_else(|cause| match cause.kind() {
            NotFound | ConnectionRefused | ConnectionReset => Ok(None),
            TimedOut | WouldBlock => Err(Error::new(
                Code::DaemonUnavailable,
                "the daemon does not answer",
                "resume or end the firn daemon process",
            )),
            _ => Err(unavailable(&self.home, &cause)),
        })
    }

    /// Connects to a daemon of this build, or starts one. Unless `wanted`, a new one exits when its leases end.
    pub fn connect_or_start(&self, wanted: bool) -> Result<Client> {
        if let Some(client) = self.connect()?.filter(|client| client.daemon.build == self.build) {
            return Ok(client);
        }
        let unusable = |cause| unavailable(&self.home, &cause);
        files::private_dir(self.home.root()).map_err(unusable)?;
        let _one_starter = Lock::wait_for(&self.home.root().join("start.lock")).map_err(unusable)?;
        match self.connect()? {
            Some(client) if client.daemon.build == self.build => return Ok(client),
            Some(mut other) => {
                // A daemon of another build is stopped only if no browser or tab is lost by that.
                let is_unused =
                    |browser: &BrowserStatus| browser.backend == Backend::Everyday && browser.tabs.is_empty();
                if !other.ask(&Caller::default(), Status)?.browsers.iter().all(is_unused) {
                    return Err(mismatch(&other.daemon.build, self.build));
                }
                other.stop()?;
            }
            None => {}
        }
        self.start(wanted)?;
        self.connect()?.ok_or_else(|| self.died())
    }

    fn start(&self, wanted: bool) -> Result<()> {
        let unusable = |cause| unavailable(&self.home, &cause);
        let log = files::append_private(&self.home.daemon_log()).map_err(unusable)?;
        if log.metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
            _ = log.set_len(0);
        }
        let mut command = Command::new(firn_os::process::own_program().map_err(Error::internal)?);
        command
            .arg("daemon")
            .args((!wanted).then_some("--for-run"))
            .env("FIRN_HOME", self.home.root())
            .current_dir("/");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
        let spawned = firn_os::process::spawn_detached(&mut command);
        let mut daemon = spawned.map_err(|cause| {
            Error::new(
                Code::DaemonUnavailable,
                format!("cannot start the daemon: {cause}"),
                "run firn doctor",
            )
        })?;
        let mut line = String::new();
        if let Some(output) = daemon.stdout.take() {
            _ = BufReader::new(output).read_line(&mut line);
        }
        std::thread::spawn(move || daemon.wait());
        serde_json::from_str(&line).unwrap_or_else(|_| Err(self.died()))
    }

    fn died(&self) -> Error {
        Error::new(
            Code::DaemonUnavailable,
            "the daemon ended as it started",
            format!("see {}", self.home.daemon_log().display()),
        )
    }

    /// A connection that can hold a lease. A daemon that this starts exits when its leases end.
    pub fn line(&self, caller: Caller, interrupted: Arc<AtomicBool>) -> Result<Box<dyn Dispatch>> {
        Ok(Box::new(Leased { client: self.interruptible(interrupted)?, caller, home: self.home.clone() }))
    }

    /// A cancellable client. A daemon that this starts exits with its last connection, unless a lasting agent uses it.
    pub fn interruptible(&self, interrupted: Arc<AtomicBool>) -> Result<Client> {
        let mut client = self.connect_or_start(false)?;
        firn_os::socket::limit_reads(client.stream.get_ref(), Some(INTERRUPT_CHECK))
            .map_err(Error::internal)?;
        client.interrupted = Some(interrupted);
        Ok(client)
    }

    /// Closes the browser on the caller's profile, if there is one and nobody else uses it.
    pub fn vacate(&self, caller: &Caller, purpose: &str) -> Result<()> {
        self.ask_if_running(caller, Vacate { purpose: purpose.into() }).map(drop)
    }

    /// Asks the daemon without starting one. `None` if no daemon runs.
    pub fn ask_if_running<A: Ask>(&self, caller: &Caller, question: A) -> Result<Option<A::Answer>> {
        self.connect()?.map(|mut client| client.ask(caller, question)).transpose()
    }
}

impl Client {
    pub fn pid(&self) -> u32 {
        self.daemon.pid
    }

    /// Sends a call once. If no reply comes it is not sent again, since it may have been carried out.
    pub fn request(&mut self, caller: &Caller, operation: Operation, json: bool) -> Result<Reply> {
        let with_text = self.interrupted.is_some();
        let timeout_ms = if let Operation::Command(call) = &operation { call.timeout_ms } else { None };
        let time_limit = timeout_ms.map(Duration::from_millis).or(self.endpoint.time_limit);
        let request = Request {
            build: self.endpoint.build.to_owned(),
            caller: caller.clone(),
            operation,
            json,
            with_text,
        };
        let mut line = serde_json::to_vec(&request)
            .map_err(|cause| Error::invalid(cause.to_string(), "use paths that are valid UTF-8"))?;
        line.push(b'\n');
        let lost = || {
            Error::new(
                Code::BrowserLost,
                "the daemon ended during the command, which may or may not have been carried out",
                "open the page again, and look",
            )
        };
        self.stream.get_mut().write_all(&line).map_err(|_| lost())?;
        line.clear();
        let mut last_sign = Instant::now();
        while let Err(cause) = self.stream.read_until(b'\n', &mut line) {
            if !matches!(cause.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) {
                return Err(lost());
            }
            if self.interrupted.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) {
                // Hang up, so that a late reply is not taken for that of a later call.
                socket::shutdown_write(self.stream.get_ref());
                return Err(Error::cancelled());
            }
            if last_sign.elapsed() >= LIVENESS_CHECK_AFTER {
                if let Err(mut error) = (Endpoint { time_limit, ..self.endpoint.clone() }).connect() {
                    socket::shutdown_write(self.stream.get_ref());
                    error.message +=
                        &format!(" (process {}), and may yet carry out the command", self.daemon.pid);
                    return Err(error);
                }
                last_sign = Instant::now();
            }
        }
        let mut reply = serde_json::from_slice::<Result<Reply, firn_protocol::wire::WireError>>(&line)
            .map_err(|_| lost())??;
        firn_protocol::wire::parse_rest(&mut reply.data);
        Ok(reply)
    }

    pub fn ask<A: Ask>(&mut self, caller: &Caller, question: A) -> Result<A::Answer> {
        Ok(self.request(caller, question.operation(), true)?.typed()?.data)
    }

    /// Returns once the daemon and its browsers have ended.
    pub fn stop(mut self) -> Result<()> {
        self.ask(&Caller::default(), Stop)?;
        self.await_end().map(drop).map_err(|_| {
            Error::new(
                Code::DaemonUnavailable,
                "the daemon is still closing its browsers",
                "check with firn status",
            )
        })
    }

    /// Waits for the daemon to close the connection. Returns what it sent meanwhile.
    fn await_end(&mut self) -> io::Result<Vec<u8>> {
        firn_os::socket::limit_reads(self.stream.get_ref(), Some(EXIT_LIMIT))?;
        let mut rest = Vec::new();
        match self.stream.read_to_end(&mut rest) {
            Err(cause) if cause.kind() != io::ErrorKind::ConnectionReset => Err(cause),
            _ => Ok(rest),
        }
    }
}

struct Leased {
    client: Client,
    caller: Caller,
    home: Home,
}

impl Leased {
    /// Waits until the daemon has closed what only this lease used.
    fn hang_up(&mut self) -> Option<Released> {
        socket::shutdown_write(self.client.stream.get_ref());
        serde_json::from_slice(
            self.client.await_end().ok()?.trim_ascii().rsplit(|&byte| byte == b'\n').next()?,
        )
        .ok()
    }
}

impl Dispatch for Leased {
    fn send(&mut self, operation: Operation) -> Result<Reply> {
        let caller = match &operation {
            Operation::Command(call) => crate::vault::with_secrets(&self.home, self.caller.clone(), call)?,
            _ => self.caller.clone(),
        };
        self.client.request(&caller, operation, true)
    }

    fn end(mut self: Box<Self>) -> Option<Released> {
        self.hang_up()
    }
}

impl Drop for Leased {
    fn drop(&mut self) {
        self.hang_up();
    }
}
