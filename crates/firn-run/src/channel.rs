//! The local socket by which a later command reaches an active run. No run is ever ended by process id.
//!
//! Its socket and token are in the home's private folder, and never in the evidence.

use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Scope;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use firn_core::{Code, Error, Result, locked};
use firn_os::files::{self, Lock, Staged};
use firn_os::json_socket;
use firn_os::socket::{self, BlockingListener, Stream};
use firn_protocol::wire::{Call, Reply};
use serde::{Deserialize, Serialize};

use crate::Report;
use crate::report::Status;
use crate::runner::Run;

#[derive(Serialize, Deserialize)]
struct Request {
    token: String,
    /// `None` asks the run to end.
    call: Option<Call>,
}

pub(crate) struct Channel {
    socket: PathBuf,
    listener: BlockingListener,
    token: String,
    closed: AtomicBool,
    /// Clients that asked the run to stop. They wait for EOF, which comes after the socket and token are removed.
    waiting: Mutex<Vec<Stream>>,
}

/// Dropping it stops the server and removes the channel's files.
pub(crate) struct Serving<'a>(&'a Channel);

/// A random token that authenticates clients to a local server.
pub fn new_token() -> Result<String> {
    let random =
        ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new()).map_err(Error::internal)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random.expose()))
}

fn socket_of(channels: &Path, id: &str) -> PathBuf {
    channels.join(format!("{}.sock", id.replace(['/', '.'], "")))
}

pub(crate) fn unusable(channels: &Path, cause: &std::io::Error) -> Error {
    Error::file("make the run's channel in", channels, cause)
        .with_hint("set FIRN_HOME to a folder that you can write to")
}

/// Makes a socket in the private folder, after removing those of processes that were killed.
pub fn listen(channels: &Path, socket: &Path) -> std::io::Result<BlockingListener> {
    channels.parent().into_iter().chain([channels]).try_for_each(files::private_dir)?;
    let _one_at_a_time = Lock::wait_for(&channels.join("lock"))?;
    sweep(channels);
    socket::listen(socket)
}

impl Channel {
    pub fn open(channels: &Path, id: &str) -> Result<Self> {
        let socket = socket_of(channels, id);
        let channel = Self {
            listener: listen(channels, &socket).map_err(|cause| unusable(channels, &cause))?,
            socket,
            token: new_token()?,
            closed: false.into(),
            waiting: Mutex::default(),
        };
        let mut file = Staged::private(&channel.socket.with_extension("token"), true)?;
        file.write_all(channel.token.as_bytes()).map_err(|cause| unusable(channels, &cause))?;
        file.publish().map(|()| channel)
    }

    pub fn serve<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        run: &'scope Run,
    ) -> Serving<'scope> {
        scope.spawn(move || {
            for stream in
                self.listener.incoming().take_while(|_| !self.closed.load(Ordering::Relaxed)).flatten()
            {
                match self.read_request(&stream) {
                    Some(None) => {
                        run.run_host.interrupted().store(true, Ordering::Relaxed);
                        answer(&stream, &Ok(Reply::default()));
                        locked(&self.waiting).push(stream);
                    }
                    Some(Some(call)) => {
                        _ = scope.spawn(move || answer(&stream, &crate::debugging::relay(run, call)))
                    }
                    None => answer(
                        &stream,
                        &Err(Error::new(
                            Code::RunNotFound,
                            "the run did not accept the token",
                            "press Ctrl-C in its terminal",
                        )),
                    ),
                }
            }
        });
        Serving(self)
    }

    fn read_request(&self, stream: &Stream) -> Option<Option<Call>> {
        let request = json_socket::read_request::<Request>(stream)?;
        (request.token == self.token).then_some(request.call)
    }
}

fn answer(stream: &Stream, outcome: &Result<Reply>) {
    _ = json_socket::write_line(stream, outcome);
}

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        self.0.closed.store(true, Ordering::Relaxed);
        // Wakes the thread that waits for a connection, even if the socket's file has been deleted.
        socket::stop_listening(&self.0.listener, &self.0.socket);
        remove(&self.0.socket);
    }
}

fn remove(socket: &Path) {
    _ = std::fs::remove_file(socket);
    _ = std::fs::remove_file(socket.with_extension("token"));
}

/// Removes the channels of runs that were killed.
fn sweep(channels: &Path) {
    let all = std::fs::read_dir(channels).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_dead = |path: &PathBuf| {
        socket::connect(path).is_err_and(|cause| cause.kind() == std::io::ErrorKind::ConnectionRefused)
    };
    all.filter(|path| path.extension().is_some_and(|extension| extension == "sock"))
        .filter(is_dead)
        .for_each(|path| remove(&path));
}

fn send(channels: &Path, run: &Report, call: Option<Call>) -> Result<(Reply, BufReader<Stream>)> {
    let socket = socket_of(channels, &run.id);
    let exchange = || {
        let token = std::fs::read_to_string(socket.with_extension("token"))?;
        json_socket::ask::<Result<Reply>>(&socket, &Request { token, call }, None)
    };
    let unreachable = |_| {
        Error::new(
            Code::RunNotFound,
            format!("run {} does not answer on its channel", run.id),
            "use the FIRN_HOME that it was started with, or press Ctrl-C in its terminal",
        )
    };
    let (reply, stream) = exchange().map_err(unreachable)?;
    Ok((reply?, stream))
}

/// Whether the run in this folder is active, and can be reached from this home.
pub fn is_held(channels: &Path, folder: &Path) -> bool {
    let id = folder.file_name().unwrap_or_default().to_string_lossy();
    crate::evidence::is_active(folder) && socket::connect(&socket_of(channels, &id)).is_ok()
}

/// Asks an active run to end, and returns its report once it has. Also says whether it had to be asked.
pub fn stop(channels: &Path, folder: &Path) -> Result<(Report, bool)> {
    let run = crate::evidence::read(folder)?;
    if run.status != Status::Active {
        return Ok((run, false));
    }
    let asked = send(channels, &run, None).map(|(_, mut stream)| _ = stream.read_to_end(&mut Vec::new()));
    match (crate::evidence::read(folder)?, asked) {
        (run, Err(error)) if run.status == Status::Active => Err(error),
        (run, _) => Ok((run, true)),
    }
}

/// Sends a debugger call to a run that is kept open.
pub fn call(channels: &Path, folder: &Path, call: Call) -> Result<Reply> {
    match crate::evidence::read(folder)? {
        run if run.kept_open => send(channels, &run, Some(call)).map(|(reply, _)| reply),
        run => Err(Error::new(
            Code::RunNotFound,
            format!("run {} is {}, and not kept open", run.id, run.status),
            "start one with firn run --keep-open, and wait until it says so",
        )),
    }
}
