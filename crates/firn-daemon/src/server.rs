//! The daemon's life: start, connections, and the ways in which it ends.

use std::cell::Cell;
use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::time::Duration;

use firn_core::caller::Caller;
use firn_core::duration::Span;
use firn_core::home::{Home, profile_name};
use firn_core::secrets::{scrub_json, scrub_typed_json};
use firn_core::{Code, Error, Result};
use firn_engine::dialogs::standing_answers;
use firn_engine::launch::webdriver;
use firn_engine::live;
use firn_os::files::Lock;
use firn_os::socket::{AsyncStream, Listener};
use firn_protocol::history::Flow;
use firn_protocol::operations::{
    BeginLease, FrozenProfiles, Hold, LiveAgents, LiveInput, LivePicture, MarkHistory, NoteReplay, Operation,
    Pair, ProfileUsers, ReadHistory, Status, Stop, TakeOver, Unpair, Vacate,
};
use firn_protocol::status::{DaemonStatus, Process};
use firn_protocol::wire::{Call, Reply, Request};
use futures_util::FutureExt;
use serde::Serialize;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::client::unavailable;
use crate::daemon::Daemon;
use crate::dispatch::Format;
use crate::known_secrets::scrubbed;
use crate::lease::Lease;
use crate::lost_tabs::OpenTabs;
use crate::{Greeting, dispatch};

const IDLE_TIMEOUT: Duration = Duration::from_secs(60 * 60);
const IDLE_CHECK: Duration = Duration::from_secs(5);
/// A daemon that is on its way out holds the lock until its browsers have saved their profiles.
const PREDECESSOR_EXIT: Duration = Duration::from_secs(20);
const SETTLING_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_REQUEST: u64 = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    /// A client asked for the stop, so nobody needs to be told that tabs were closed.
    Stopped,
    /// The run that started it is over.
    Unwanted,
    Idle,
    Terminated,
}

/// What the daemon releases when a connection closes.
#[derive(Default)]
struct ConnectionState {
    lease: Option<Rc<Lease>>,
    held: Option<Caller>,
    /// While a clone of this exists, the agent's dialogs are dismissed.
    unattended: Option<Rc<()>>,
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
        server.daemon.resume_relay();
        tokio::task::spawn_local(firn_engine::unnamed_files::keep_pruning(home.clone()));
        let exit = server.accept_until_exit(listener, idle_timeout).await;
        _ = std::fs::remove_file(home.socket());
        match exit {
            Exit::Stopped => OpenTabs::default().write(&home),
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
    // Unlock before the connections close, since a client that sees them close may start the next daemon at once.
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
                    // Most likely out of file descriptors. Retry once some have closed.
                    Err(_) => sleep(Duration::from_millis(50)).await,
                }
            }
        };
        let idle = async {
            loop {
                sleep(IDLE_CHECK.min(idle_timeout / 4).max(Duration::from_millis(50))).await;
                self.daemon.evict_idle_agents(idle_timeout);
                firn_os::system::release_free_memory();
                let unused = self.connections.get() == 0 && self.last_used.get().elapsed() >= idle_timeout;
                // Also exit if the socket is gone, as when FIRN_HOME was deleted: nobody could stop the daemon.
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

    /// Whether nothing needs the daemon. It stays while exiting could leave a Grid session open.
    fn is_unwanted(&self) -> bool {
        self.connections.get() == 0 && !self.daemon.wanted.get() && webdriver::is_settled()
    }

    fn ask_exit(&self, exit: Exit) {
        self.exit.set(Some(exit));
        self.exit_asked.notify_one();
    }

    async fn attend(self: Rc<Self>, mut stream: AsyncStream) {
        let mut state = ConnectionState::default();
        _ = self.converse(&mut stream, &mut state).await;
        if let Some(caller) = state.held {
            self.daemon.dismiss(&caller).await;
            self.daemon.forget_unused();
        }
        if let Some(lease) = state.lease {
            _ = send(&mut stream, &lease.release().await).await;
            self.daemon.forget_unused();
        }
        self.last_used.set(Instant::now());
        self.connections.set(self.connections.get() - 1);
        if self.is_unwanted() && self.exit.get().is_none() {
            self.ask_exit(Exit::Unwanted);
        }
        // Leave the connection open until the process exits, since the client takes its closing to mean that.
        if self.exit.get().is_some() {
            std::mem::forget(stream);
        }
    }

    async fn converse(&self, stream: &mut AsyncStream, state: &mut ConnectionState) -> std::io::Result<()> {
        let (input, mut output) = tokio::io::split(stream);
        let mut input = BufReader::new(input);
        send(&mut output, &Greeting { build: self.build.clone(), pid: std::process::id() }).await?;
        loop {
            let mut line = Vec::new();
            // An empty line also ends the connection, since a named pipe cannot be half-closed.
            if (&mut input).take(LARGEST_REQUEST).read_until(b'\n', &mut line).await? <= 1 {
                return Ok(());
            }
            let request = serde_json::from_slice::<Request>(&line).map_err(|cause| {
                Error::invalid(format!("the request is unreadable: {cause}"), "send at most 32 MB")
            });
            let is_last =
                request.as_ref().map_or(true, |request| matches!(request.operation, Operation::Stop(_)));
            let answering = AssertUnwindSafe(async { self.answer(request?, state).await }).catch_unwind();
            // A client sends nothing while it waits, so input now means that it has gone. That cancels its command.
            let outcome = tokio::select! {
                outcome = answering => outcome.unwrap_or_else(|_| Err(Error::internal("the command panicked; see daemon.log"))),
                _ = input.fill_buf() => return Ok(()),
            };
            send(&mut output, &outcome.map_err(firn_protocol::wire::WireError::from)).await?;
            if is_last {
                return Ok(());
            }
        }
    }

    async fn answer(&self, request: Request, state: &mut ConnectionState) -> Result<Reply> {
        let (Request { build, mut caller, operation, json, with_text }, daemon) = (request, &self.daemon);
        match operation {
            Operation::Stop(_) => {
                self.ask_exit(Exit::Stopped);
                return Stop::answer(json!({}));
            }
            Operation::Status(_) => {
                let process = Process {
                    pid: std::process::id(),
                    build: self.build.clone(),
                    uptime_seconds: self.started.elapsed().as_secs(),
                };
                daemon.has_everyday_chrome().await;
                return Status::answer(DaemonStatus {
                    daemon: process,
                    browsers: daemon.browsers(),
                    everyday_chrome: daemon.relay_status(),
                });
            }
            _ if build != self.build => return Err(crate::client::mismatch(&self.build, &build)),
            Operation::FrozenProfiles(_) => return FrozenProfiles::answer(daemon.frozen_profiles().await),
            _ if self.exit.get().is_some() => {
                return Err(Error::new(Code::DaemonUnavailable, "the daemon is stopping", "try again"));
            }
            _ => caller.profile = profile_name(&caller.profile)?,
        }
        daemon.secrets.learn(&daemon.home, &caller)?;
        match operation {
            Operation::Command(call) => self.carry_out(caller, call, Format { json, with_text }, state).await,
            Operation::BeginLease(BeginLease { terms }) => {
                BeginLease::answer(Lease::begin(daemon, &caller, terms, &mut state.lease).await?)
            }
            Operation::Hold(_) => {
                let is_new = state.held.is_none();
                state.held.get_or_insert_with(|| daemon.hold(caller));
                Hold::answer(is_new)
            }
            Operation::Vacate(Vacate { purpose }) => Vacate::answer(daemon.vacate(&caller, &purpose).await?),
            Operation::ProfileUsers(_) => ProfileUsers::answer(daemon.users_of_profile(&caller)),
            Operation::Pair(_) => Pair::answer(daemon.begin_pairing().await?),
            Operation::CopyLogin(asked) => daemon.copy_login(&caller, asked).await,
            Operation::Unpair(_) => {
                daemon.unpair().await;
                Unpair::answer(())
            }
            Operation::ReadHistory(ReadHistory { with_values, tool }) => {
                let agent = daemon.agent_where_it_is(caller);
                let extensions = firn_engine::extensions::extensions(&agent.tabs)
                    .iter()
                    .map(|one| one.identity())
                    .collect();
                agent
                    .history
                    .note_stored_secrets(crate::vault::Vault::at_hand(&daemon.home).unwrap_or_default());
                ReadHistory::answer(Flow { extensions, ..agent.history.read(with_values, tool) })
            }
            Operation::MarkHistory(MarkHistory { last_kept, name }) => {
                daemon.agent_where_it_is(caller).history.mark(last_kept, name);
                MarkHistory::answer(())
            }
            Operation::NoteReplay(NoteReplay { name, parameters }) => {
                let agent = daemon.agent_where_it_is(caller);
                firn_engine::downloads::pass_all_downloads(&agent.tabs);
                agent.history.note_replay(name, parameters);
                NoteReplay::answer(())
            }
            Operation::LiveAgents(_) => {
                scrubbed(LiveAgents::answer(daemon.agent_listing().await), scrub_json)
            }
            Operation::LivePicture(LivePicture { tab }) => scrubbed(
                LivePicture::answer(live::live_picture(&daemon.watched_tab(&tab)?.0).await),
                scrub_json,
            ),
            Operation::TakeOver(TakeOver { tab, taken }) => {
                TakeOver::answer(daemon.take_over(&tab, taken).await?)
            }
            // Text that a person cuts must come back whole, and the picture shows it anyway.
            Operation::LiveInput(LiveInput { tab, input }) => scrubbed(
                live::take_input(&daemon.watched_tab(&tab)?.0, input).await.and_then(LiveInput::answer),
                |_| (),
            ),
            of_lease => {
                state
                    .lease
                    .as_ref()
                    .ok_or_else(|| Error::internal("that request needs a lease"))?
                    .answer(of_lease)
                    .await
            }
        }
    }

    async fn carry_out(
        &self,
        mut caller: Caller,
        call: Call,
        format: Format,
        state: &mut ConnectionState,
    ) -> Result<Reply> {
        let (daemon, started, command) = (&self.daemon, Instant::now(), call.command.clone());
        let spec = firn_commands::spec(&command);
        let scrub_data = |data: &mut serde_json::Value| {
            scrub_typed_json(data, &spec.map(|spec| (spec.result_schema)()).unwrap_or_default());
        };
        let outcome = match (&state.lease, caller.lease) {
            // A run acts on the data, and redacts its evidence itself.
            (Some(lease), _) => {
                scrubbed(dispatch::run(daemon, &caller, call, format, Some(lease)).await, |_| {})
            }
            (None, Some(id)) => {
                let lease = Lease::find(daemon, id)?;
                scrubbed(dispatch::run(daemon, &caller, call, format, Some(&lease)).await, scrub_data)
            }
            (None, None) => {
                let selection = daemon.select_browser(&mut caller).await?;
                state.unattended = caller
                    .dismisses_dialogs
                    .then(|| standing_answers(&daemon.agent(&caller).tabs).unattended.clone());
                let running = async {
                    selection.admit(spec.map(|spec| spec.needs))?;
                    dispatch::run(daemon, &caller, call, format, None).await
                };
                let outcome = running.await;
                scrubbed(selection.tell(outcome), scrub_data)
            }
        };
        outcome.inspect_err(|error| crate::log::failure(&caller, &command, started.elapsed(), error))
    }
}
