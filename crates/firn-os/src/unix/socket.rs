//! The daemon's local socket, at a path of any length.

use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

pub type Stream = UnixStream;
pub type BlockingListener = UnixListener;
pub type AsyncStream = tokio::net::UnixStream;

/// The shortest limit on a socket's path among the supported systems.
const PATH_LIMIT: usize = 100;

pub fn connect(path: &Path) -> io::Result<Stream> {
    with_short_path(path, |path| UnixStream::connect(path))
}

/// On macOS this cannot be set once the peer has closed. Reading then waits for nothing, and still gives what was sent.
pub fn limit_reads(stream: &Stream, limit: Option<std::time::Duration>) -> io::Result<()> {
    stream
        .set_read_timeout(limit)
        .or_else(|cause| if cause.raw_os_error() == Some(libc::EINVAL) { Ok(()) } else { Err(cause) })
}

/// Tells the other side that nothing more will come. Its answer can still be read.
pub fn shutdown_write(stream: &Stream) {
    _ = stream.shutdown(std::net::Shutdown::Write);
}

/// Finds out whether a socket can be made at `path`.
pub fn try_bind(path: &Path) -> io::Result<()> {
    listen(path)?;
    std::fs::remove_file(path)
}

/// A blocking listener. Only the private folder that it is in keeps other users out.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    with_short_path(path, |path| UnixListener::bind(path))
}

/// Makes a thread that waits for a connection return.
pub fn stop_listening(listener: &UnixListener, path: &Path) {
    // On Linux a shutdown wakes `accept`; on macOS only a connection does.
    _ = listener
        .try_clone()
        .map(|copy| UnixStream::from(std::os::fd::OwnedFd::from(copy)).shutdown(std::net::Shutdown::Both));
    _ = connect(path);
}

pub struct Listener(tokio::net::UnixListener);

impl Listener {
    /// Replaces whatever a dead daemon left at `path`; the caller holds the daemon's lock.
    pub fn bind(path: &Path) -> io::Result<Self> {
        _ = std::fs::remove_file(path);
        let listener = listen(path)?;
        listener.set_nonblocking(true)?;
        tokio::net::UnixListener::from_std(listener).map(Self)
    }

    /// The next connection from this user.
    pub async fn accept(&self) -> io::Result<AsyncStream> {
        loop {
            let (stream, _) = self.0.accept().await?;
            if stream.peer_cred().is_ok_and(|peer| peer.uid() == crate::system::user_id()) {
                return Ok(stream);
            }
        }
    }
}

fn with_short_path<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let (Some(folder), Some(name), true) =
        (path.parent(), path.file_name(), path.as_os_str().len() > PATH_LIMIT)
    else {
        return open(path);
    };
    #[cfg(target_os = "linux")]
    {
        let folder = std::fs::File::open(folder)?;
        open(&Path::new(&format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&folder))).join(name))
    }
    #[cfg(not(target_os = "linux"))]
    {
        let short = tempfile::tempdir_in("/tmp")?;
        std::os::unix::fs::symlink(folder, short.path().join("home"))?;
        open(&short.path().join("home").join(name))
    }
}
