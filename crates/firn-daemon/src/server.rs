//! The daemon's life: start, connections, and the ways in which it ends.

use std::cell::Cell;
use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::Duration;

use firn_core::duration::Span;
use firn_core::home::{Home, profile_name};
use firn_core::wire::{Caller, HOLD, Reply, Request, lease, live};
use firn_core::{Code, Error, Result, journal};
use firn_engine::browser::webdriver;
use firn_os::files::Lock;
use firn_os::socket::{AsyncStream, Listener};
use futures_util::FutureExt;
use serde::Serialize;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::client::unavailable;
use crate::daemon::Daemon;
use crate::known_secrets::scrubbed;
use crate::lease::{Lease, arguments};
use crate::lost_tabs::Record;
use crate::{Greeting, browser_cli, control, dispatch};

const IDLE_TIMEOUT: Duration = Duration::from_secs(60 * 60);
const IDLE_CHECK: Duration = Duration::from_secs(5);
/// A daemon that is on its way out holds the lock until its browsers have saved their profiles.
const PREDECESSOR_EXIT: Duration = Duration::from_secs(20);
const SETTLING_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_REQUEST: u64 = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    /// Asked for: nobody needs to be told that tabs were closed.
    Stopped,
    /// The run that started it is over.
    Unwanted,
    Idle,
    Terminated,
}

/// What ends with a connection.
#[derive(Default)]
struct Stake {
    lease: Option<Lease>,
    held: Option<Caller>,
}

struct Server {
    daemon: Rc<Daemon>,
    build: String,
    started: Instant,
    connections: Cell<usize>,
    last_used: Cell<Instant>,
    exit: Cell<Option<Exit>>,
    exit_asked: Notify,
}

/// Runs the daemon. Its first line on standard output tells the starter that it listens, or why not.
/// Unless `wanted`, it exits when the runs that use it are over.
pub fn serve(home: Home, build: &str, wanted: bool) -> Result<()> {
    crate::log::start();
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
    let tasks = tokio::task::LocalSet::new();
    let lock = tasks.block_on(&runtime, async {
        let claimed = claim(&home).await;
        _ = writeln!(std::io::stdout(), "{}", json!(claimed.as_ref().map(|_| ())));
        let (lock, listener, idle_timeout) = claimed?;
        _ = std::fs::remove_dir_all(home.scratch());
        let now = Instant::now();
        let server = Rc::new(Server {
            daemon: Daemon::new(home.clone(), wanted).into(),
            build: build.to_owned(),
            started: now,
            connections: Cell::new(0),
            last_used: Cell::new(now),
            exit: Cell::new(None),
            exit_asked: Notify::new(),
        });
        server.daemon.resume_relay().await;
        tokio::task::spawn_local(firn_engine::unnamed_files::keep_pruning(home.clone()));
        let exit = server.accept_until_exit(listener, idle_timeout).await;
        _ = std::fs::remove_file(home.socket());
        match exit {
            Exit::Stopped => Record::default().write(&home),
            _ => server.daemon.record_tabs(exit == Exit::Idle),
        }
        server.daemon.close_browsers().await;
        let deadline = Instant::now() + SETTLING_LIMIT;
        while !webdriver::is_settled() && Instant::now() < deadline {
            sleep(Duration::from_millis(20)).await;
        }
        _ = std::fs::remove_dir_all(home.scratch());
        Ok::<_, Error>(lock)
    })?;
    // Whoever waits for this daemon's connections to close may start the next one at once.
    drop(lock);
    std::mem::forget(tasks);
    runtime.shutdown_background();
    Ok(())
}

async fn claim(home: &Home) -> Result<(Lock, Listener, Duration)> {
    let idle_timeout = match std::env::var("FIRN_IDLE_TIMEOUT") {
        Ok(text) => text.parse::<Span>().map_err(|error| error.within("FIRN_IDLE_TIMEOUT"))?.0,
        Err(_) => IDLE_TIMEOUT,
    };
    let deadline = Instant::now() + PREDECESSOR_EXIT;
    loop {
        if let Some(lock) = Lock::try_take(&home.daemon_lock()).map_err(|cause| unavailable(home, &cause))? {
            return Ok((
                lock,
                Listener::bind(&home.socket()).map_err(|cause| unavailable(home, &cause))?,
                idle_timeout,
            ));
        }
        if Instant::now() >= deadline {
            return Err(Error::new(
                Code::DaemonUnavailable,
                "another daemon holds the lock but does not listen",
                "end the firn daemon process",
            ));
        }
        sleep(Duration::from_millis(10)).await;
    }
}

async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    stream.write_all(&line).await
}

impl Server {
    async fn accept_until_exit(self: &Rc<Self>, listener: Listener, idle_timeout: Duration) -> Exit {
        let accept = async {
            loop {
                match listener.accept().await {
                    Ok(stream) => {
                        self.connections.set(self.connections.get() + 1);
                        tokio::task::spawn_local(self.clone().attend(stream));
                    }
                    // Out of descriptors, most likely. Those in use will close.
                    Err(_) => sleep(Duration::from_millis(50)).await,
                }
            }
        };
        let idle = async {
            loop {
                sleep(IDLE_CHECK.min(idle_timeout / 4).max(Duration::from_millis(50))).await;
                firn_os::system::release_free_memory();
                let unused = self.connections.get() == 0 && self.last_used.get().elapsed() >= idle_timeout;
                // Without its socket, as when FIRN_HOME was deleted, nobody could ever stop it.
                if (unused && !self.daemon.shows_window())
                    || (self.is_unwanted() && self.last_used.get() > self.started)
                    || !self.daemon.home.socket().exists()
                {
                    break;
                }
            }
        };
        tokio::select! {
            biased;
            () = self.exit_asked.notified() => self.exit.get().unwrap_or(Exit::Stopped),
            () = firn_os::system::termination() => Exit::Terminated,
            () = idle => if self.daemon.home.socket().exists() { Exit::Idle } else { Exit::Stopped },
            never = accept => never,
        }
    }

    /// It stays for as long as a Grid may still hand it a browser, to give that back.
    fn is_unwanted(&self) -> bool {
        self.connections.get() == 0 && !self.daemon.wanted.get() && webdriver::is_settled()
    }

    fn ask_exit(&self, exit: Exit) {
        self.exit.set(Some(exit));
        self.exit_asked.notify_one();
    }

    async fn attend(self: Rc<Self>, mut stream: AsyncStream) {
        let mut stake = Stake::default();
        _ = self.converse(&mut stream, &mut stake).await;
        if let Some(caller) = stake.held {
            self.daemon.dismiss(&caller).await;
            self.daemon.forget_unused();
        }
        if let Some(lease) = stake.lease {
            _ = send(&mut stream, &lease.release().await).await;
            self.daemon.forget_unused();
        }
        self.last_used.set(Instant::now());
        self.connections.set(self.connections.get() - 1);
        if self.is_unwanted() && self.exit.get().is_none() {
            self.ask_exit(Exit::Unwanted);
        }
        // A client that waits for the end of this connection is waiting for the end of the process.
        if self.exit.get().is_some() {
            std::mem::forget(stream);
        }
    }

    async fn converse(&self, stream: &mut AsyncStream, stake: &mut Stake) -> std::io::Result<()> {
        let (input, mut output) = tokio::io::split(stream);
        let mut input = BufReader::new(input);
        send(&mut output, &Greeting { build: self.build.clone(), pid: std::process::id() }).await?;
        loop {
            let mut line = Vec::new();
            // An empty line ends it too, since a named pipe cannot be closed one way.
            if (&mut input).take(LARGEST_REQUEST).read_until(b'\n', &mut line).await? <= 1 {
                return Ok(());
            }
            let request = serde_json::from_slice::<Request>(&line).map_err(|cause| {
                Error::invalid(format!("the request is unreadable: {cause}"), "send at most 32 MB")
            });
            let is_last = request.as_ref().map_or(true, |request| request.call.command == control::STOP);
            let answering = AssertUnwindSafe(async { self.answer(request?, stake).await }).catch_unwind();
            // A client sends nothing while it waits, so input now means that it has gone. That cancels its command.
            let outcome = tokio::select! {
                outcome = answering => outcome.unwrap_or_else(|_| Err(Error::internal("the command panicked; see daemon.log"))),
                _ = input.fill_buf() => return Ok(()),
            };
            send(&mut output, &outcome).await?;
            if is_last {
                return Ok(());
            }
        }
    }

    async fn answer(&self, mut request: Request, Stake { lease, held }: &mut Stake) -> Result<Reply> {
        let with = |data| Ok(Reply { data, ..Reply::default() });
        match request.call.command.as_str() {
            control::STOP => {
                self.ask_exit(Exit::Stopped);
                return with(json!({}));
            }
            control::STATUS => {
                let daemon = json!({"pid": std::process::id(), "build": self.build, "uptime_seconds": self.started.elapsed().as_secs()});
                self.daemon.has_everyday_chrome().await;
                let mut status = json!({"daemon": daemon, "browsers": self.daemon.browsers()});
                self.daemon.relay_status().into_iter().for_each(|relay| status["everyday_chrome"] = relay);
                return with(status);
            }
            _ if request.build != self.build => {
                return Err(crate::client::mismatch(&self.build, &request.build));
            }
            control::FROZEN => return with(json!(self.daemon.frozen_profiles().await)),
            _ if self.exit.get().is_some() => {
                return Err(Error::new(Code::DaemonUnavailable, "the daemon is stopping", "try again"));
            }
            _ => request.caller.profile = profile_name(&request.caller.profile)?,
        }
        self.daemon.secrets.learn(&self.daemon.home, &request.caller)?;
        match request.call.command.as_str() {
            lease::BEGIN => {
                with(json!(Lease::begin(&self.daemon, &request.caller, request.call, lease).await?))
            }
            HOLD => {
                let is_new = held.is_none();
                held.get_or_insert_with(|| {
                    self.daemon.hold(&request.caller);
                    request.caller
                });
                with(is_new.into())
            }
            control::PAIR => {
                self.daemon.wanted.set(true);
                self.daemon.begin_pairing().await.and_then(with)
            }
            control::UNPAIR => {
                self.daemon.unpair().await;
                with(json!({}))
            }
            journal::READ => {
                self.daemon.places.follow(&mut request.caller);
                with(json!(self.daemon.tabs_of(&request.caller).journal.read(arguments(request.call)?)))
            }
            journal::MARK => {
                self.daemon.places.follow(&mut request.caller);
                self.daemon.tabs_of(&request.caller).journal.mark(arguments(request.call)?);
                with(json!({}))
            }
            firn_browser_cli::COMMAND => {
                let passage = self.daemon.steer(&mut request.caller).await?;
                scrubbed(passage.tell(browser_cli::answer(&self.daemon, request).await.and_then(with)), false)
            }
            live::AGENTS | live::PICTURE | live::TAKE | live::INPUT => {
                scrubbed(crate::live::answer(&self.daemon, request.call).await.and_then(with), false)
            }
            control::VACATE => {
                let purpose = request.call.args.as_str().unwrap_or_default();
                self.daemon.vacate(&request.caller, purpose).await.and_then(|()| with(json!({})))
            }
            _ => match lease {
                Some(lease) if let Some(data) = lease.answer(&request.call).await? => with(data),
                Some(lease) => scrubbed(dispatch::run(&self.daemon, request, Some(lease)).await, true),
                None => {
                    let passage = self.daemon.steer(&mut request.caller).await?;
                    let outcome = match passage
                        .admit(firn_commands::spec(&request.call.command).map(|spec| spec.needs))
                    {
                        Ok(()) => dispatch::run(&self.daemon, request, None).await,
                        Err(refusal) => Err(refusal),
                    };
                    scrubbed(passage.tell(outcome), false)
                }
            },
        }
    }
}
