//! The private socket on which a running `firn ui` gives a later one a new link.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use firn_core::home::Home;
use firn_core::{Error, Result};
use firn_os::files::{self, Lock};
use firn_os::json_socket;
use firn_os::socket::BlockingListener;

const PATIENCE: Duration = Duration::from_secs(5);

pub enum Found {
    Link(String),
    /// No console answers, so this process is to be it.
    Vacancy(LinkSocket),
}

/// Dropping it removes the socket.
pub struct LinkSocket {
    path: PathBuf,
    listener: Arc<BlockingListener>,
}

/// `route` is the view that the link is to open. A console of another build has another socket, and is left alone.
pub fn find_or_open(home: &Home, build: &str, route: &str) -> Result<Found> {
    let (channels, build) = (home.channels(), firn_core::hash_of(build) as u32);
    let path = channels.join(format!("console-{build:08x}.sock"));
    let find = || {
        [home.root(), &channels].into_iter().try_for_each(files::private_dir)?;
        let _one_starter = Lock::wait_for(&channels.join("console.lock"))?;
        if let Ok((Some(link), _)) = json_socket::ask(&path, &route, Some(PATIENCE)) {
            return Ok(Found::Link(link));
        }
        _ = std::fs::remove_file(&path);
        let listener = firn_run::channel::listen(&channels, &path)?.into();
        Ok(Found::Vacancy(LinkSocket { path: path.clone(), listener }))
    };
    find().map_err(|cause| Error::file("listen in", &channels, &cause))
}

impl LinkSocket {
    pub fn serve(&self, link: impl Fn(&str) -> Option<String> + Send + 'static) {
        let listener = self.listener.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let route = json_socket::read_request::<String>(&stream);
                _ = json_socket::write_line(&stream, &route.and_then(|route| link(&route)));
            }
        });
    }
}

impl Drop for LinkSocket {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}
