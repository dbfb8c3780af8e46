//! A program that cannot outlive whoever started it, however that ends.
//!
//! A supervisor, which is this executable again, runs the program. It ends the program and all its descendants as
//! soon as its socket to the parent closes, which the system does even if the parent is killed.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::tree::{self, ProcessTree};

/// The first argument that makes this executable a supervisor.
const ROLE: &str = "--supervisor";
const STOP_GRACE: Duration = Duration::from_secs(3);

/// Dropping it ends the program too, but does not wait for that.
pub struct Supervised {
    supervisor: Child,
    line: UnixStream,
    id: u32,
    status: Arc<OnceLock<ExitStatus>>,
    /// Finishes when the supervisor exits, with the ids of the processes that may still run.
    survivors: Option<JoinHandle<Vec<u32>>>,
}

impl Supervised {
    /// Runs the program, arguments, folder and added variables of `command`, with no input.
    pub fn spawn(command: &Command, output: io::PipeWriter) -> io::Result<Self> {
        let (line, their_line) = UnixStream::pair()?;
        let mut supervisor = {
            let mut supervisor = Command::new(crate::process::own_program()?);
            supervisor.arg(ROLE).arg(command.get_program()).args(command.get_args());
            supervisor.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
            supervisor.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
            supervisor.stdin(OwnedFd::from(their_line)).stdout(output.try_clone()?).stderr(output);
            crate::process::detach(&mut supervisor).spawn()?
        };
        let mut news = BufReader::new(line.try_clone()?).lines().map_while(Result::ok);
        let first = news.next().unwrap_or("its supervisor ended".into());
        let Ok(id) = first.parse() else {
            _ = supervisor.wait();
            return Err(io::Error::other(first));
        };
        let status = Arc::new(OnceLock::new());
        let ended = status.clone();
        let listen = move || {
            let mut survivors = vec![id];
            for line in news {
                let mut words = line.split(' ');
                match words.next() {
                    Some("ended") => {
                        _ = ended.set(ExitStatus::from_raw(words.flat_map(str::parse::<i32>).sum()))
                    }
                    _ => survivors = words.flat_map(str::parse).collect(),
                }
            }
            _ = ended.set(ExitStatus::from_raw(libc::SIGKILL));
            survivors
        };
        Ok(Self { supervisor, line, id, status, survivors: Some(std::thread::spawn(listen)) })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// How the first process ended, if it has.
    pub fn status(&self) -> Option<ExitStatus> {
        self.status.get().copied()
    }

    /// Whether the process is the program, or one that it started.
    pub fn has(&self, pid: u32) -> bool {
        // SAFETY: getsid only reads.
        let is_in_session = unsafe { libc::getsid(pid as i32) } == self.supervisor.id() as i32;
        let mut ancestors = std::iter::successors(Some(pid), |&pid| {
            crate::process::parent_of(pid).filter(|&parent| parent > 1)
        });
        is_in_session || ancestors.any(|ancestor| ancestor == self.supervisor.id())
    }

    /// Ends the program and all that it started. Returns the processes that may still run.
    pub fn stop(mut self) -> Vec<u32> {
        _ = self.line.shutdown(Shutdown::Write);
        _ = self.supervisor.wait();
        self.survivors.take().and_then(|listening| listening.join().ok()).unwrap_or_default()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        _ = self.line.shutdown(Shutdown::Write);
    }
}

/// Runs the supervisor if this process was started as one, and otherwise returns `None`.
pub fn supervise_if_asked() -> Option<ExitCode> {
    let mut words = std::env::args_os().skip(1);
    (words.next()? == ROLE).then(|| keep(words).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

/// The supervisor's main function. `words` are the program and its arguments.
fn keep(mut words: impl Iterator<Item = OsString>) -> io::Result<()> {
    let line = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let tell = |line: &UnixStream, news: String| { line }.write_all((news + "\n").as_bytes());
    // Ignore signals: one that is sent to every firn process reaches the parent too, which closes the socket.
    crate::system::catch_interrupts()?;
    let mut command = Command::new(words.next().unwrap_or_default());
    let program = match ProcessTree::spawn_as_only_child(command.args(words).stdin(Stdio::null())) {
        Ok(program) => program,
        Err(cause) => return tell(&line, cause.to_string()),
    };
    let (leader, shared) = (program.id(), line.clone());
    tell(&line, leader.to_string())?;
    std::thread::spawn(move || {
        tree::reap_until(leader).map(|status| tell(&shared, format!("ended {}", status.into_raw())))
    });
    _ = io::copy(&mut &*line, &mut io::sink());
    let survivors: String = program.terminate(STOP_GRACE).iter().map(|pid| format!(" {pid}")).collect();
    tell(&line, format!("left{survivors}"))
}
