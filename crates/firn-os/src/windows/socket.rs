//! The daemon's local socket: a named pipe, whose name is in a file at the socket's path.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{IntoRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::net::windows::named_pipe::NamedPipeServer;
use windows_sys::Win32::Foundation::{
    ERROR_NO_DATA, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED, ERROR_PIPE_NOT_CONNECTED,
};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Pipes::ConnectNamedPipe;

use super::pipes::{self, finish};

pub type AsyncStream = NamedPipeServer;

const MODE: u32 = PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED;
/// How long to retry a busy pipe. It is busy from one connection until the server creates the next instance.
const BUSY_LIMIT: Duration = Duration::from_secs(20);

pub struct Stream {
    pipe: OwnedHandle,
    read_limit: Mutex<Option<Duration>>,
}

impl From<OwnedHandle> for Stream {
    fn from(pipe: OwnedHandle) -> Self {
        Self { pipe, read_limit: Mutex::default() }
    }
}

impl Stream {
    fn set_read_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        *self.read_limit.lock().unwrap_or_else(PoisonError::into_inner) = limit;
        Ok(())
    }
}

fn is(cause: &io::Error, code: u32) -> bool {
    cause.raw_os_error() == Some(code as i32)
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let limit = *self.read_limit.lock().unwrap_or_else(PoisonError::into_inner);
        let room = buffer.len().min(u32::MAX as usize) as u32;
        // SAFETY: the buffer outlives the wait.
        match unsafe {
            finish(&self.pipe, limit, |pipe, state| {
                ReadFile(pipe, buffer.as_mut_ptr(), room, null_mut(), state)
            })
        } {
            Err(cause)
                if cause.kind() == io::ErrorKind::BrokenPipe || is(&cause, ERROR_PIPE_NOT_CONNECTED) =>
            {
                Ok(0)
            }
            outcome => outcome,
        }
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len().min(u32::MAX as usize) as u32;
        // SAFETY: the bytes outlive the wait.
        unsafe {
            finish(&self.pipe, None, |pipe, state| WriteFile(pipe, bytes.as_ptr(), length, null_mut(), state))
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn connect(path: &Path) -> io::Result<Stream> {
    let name = fs::read_to_string(path)?;
    if !name.starts_with(pipes::PREFIX) {
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    open(&name)
}

fn open(name: &str) -> io::Result<Stream> {
    let (mut options, deadline) = (OpenOptions::new(), Instant::now() + BUSY_LIMIT);
    // `SECURITY_IDENTIFICATION` keeps the server from impersonating this client.
    options
        .read(true)
        .write(true)
        .custom_flags(FILE_FLAG_OVERLAPPED)
        .security_qos_flags(SECURITY_IDENTIFICATION);
    loop {
        match options.open(name) {
            Err(cause) if is(&cause, ERROR_PIPE_BUSY) && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(2))
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Err(io::ErrorKind::ConnectionRefused.into());
            }
            opened => return opened.map(|file| OwnedHandle::from(file).into()),
        }
    }
}

/// A pipe cannot be closed one way, so an empty line stands for that.
pub fn shutdown_write(mut stream: &Stream) {
    _ = stream.write_all(b"\n");
}

/// Finds out whether a socket can be made at `path`.
pub fn try_bind(path: &Path) -> io::Result<()> {
    listen(path)?;
    fs::remove_file(path)
}

/// Returns the pipe's name and its first instance.
fn bind(path: &Path) -> io::Result<(String, OwnedHandle)> {
    let name = pipes::new_name();
    let first = pipes::instance(&name, MODE | FILE_FLAG_FIRST_PIPE_INSTANCE)?;
    crate::files::write(path, name.as_bytes(), true).map_err(io::Error::other)?;
    Ok((name, first))
}

pub struct BlockingListener {
    name: String,
    /// The pipe instance for the next client. One always exists, so that the pipe's name never disappears.
    waiting: Mutex<OwnedHandle>,
}

pub fn listen(path: &Path) -> io::Result<BlockingListener> {
    bind(path).map(|(name, first)| BlockingListener { name, waiting: first.into() })
}

impl BlockingListener {
    pub fn incoming(&self) -> impl Iterator<Item = io::Result<Stream>> {
        std::iter::repeat_with(|| {
            let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: nothing but the state is handed over.
            match unsafe { finish(&waiting, None, |pipe, state| ConnectNamedPipe(pipe, state)) } {
                // These two errors mean that a client connected first, and may even have left.
                Err(cause) if !is(&cause, ERROR_PIPE_CONNECTED) && !is(&cause, ERROR_NO_DATA) => Err(cause),
                _ => Ok(std::mem::replace(&mut *waiting, pipes::instance(&self.name, MODE)?).into()),
            }
        })
    }
}

/// Makes a thread that waits for a connection return.
pub fn stop_listening(listener: &BlockingListener, _: &Path) {
    _ = open(&listener.name);
}

pub struct Listener {
    name: String,
    waiting: tokio::sync::Mutex<NamedPipeServer>,
}

fn for_tokio(instance: OwnedHandle) -> io::Result<NamedPipeServer> {
    // SAFETY: it is an overlapped pipe, and given away.
    unsafe { NamedPipeServer::from_raw_handle(instance.into_raw_handle()) }
}

impl Listener {
    /// Replaces whatever a dead daemon left at `path`; the caller holds the daemon's lock.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let (name, first) = bind(path)?;
        Ok(Self { name, waiting: for_tokio(first)?.into() })
    }

    /// The next connection, which can only be from this user.
    pub async fn accept(&self) -> io::Result<AsyncStream> {
        let mut waiting = self.waiting.lock().await;
        let connected = waiting.connect().await;
        let stream = std::mem::replace(&mut *waiting, for_tokio(pipes::instance(&self.name, MODE)?)?);
        connected.map(|()| stream)
    }
}

pub fn limit_reads(stream: &Stream, limit: Option<Duration>) -> io::Result<()> {
    stream.set_read_timeout(limit)
}
