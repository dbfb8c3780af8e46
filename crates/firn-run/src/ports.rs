//! Free ports for services, and whether a service holds its port. Many servers move to another when theirs is taken.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener, UdpSocket};

use firn_core::{Code, Error, Result};
use firn_os::ports::Listener;

use crate::logged::Logged;

/// Programs whose containers run outside their own process tree.
const CONTAINER_CLIENTS: &[&str] =
    &["docker", "docker-compose", "podman", "podman-compose", "nerdctl", "finch"];
/// Name prefixes of the programs that listen on a container's behalf.
const FORWARDERS: &[&str] = &[
    "docker",
    "com.docker",
    "vpnkit",
    "rootlessport",
    "rootlesskit",
    "conmon",
    "gvproxy",
    "pasta",
    "slirp4netns",
    "wslrelay",
    "limactl",
    "orbstack",
    "containerd",
];

/// Below the ports that any system gives to outgoing connections, and above those that browsers refuse.
const AUTOMATIC: std::ops::Range<u16> = 22_000..32_000;

/// A port that no other run chooses while this lives, even before its service has begun to listen.
pub(crate) struct Reservation {
    pub port: u16,
    /// A UDP port as a lock that all users share and no crash leaves behind. It has another number, which HTTP/3 may need.
    _lock: Option<UdpSocket>,
}

impl Reservation {
    /// A port that `firn up` has reserved.
    pub fn of_up(port: u16) -> Self {
        Self { port, _lock: None }
    }
}

/// A free port: the `former` one, if that can be had again.
pub(crate) fn reserve(former: Option<u16>) -> Result<Reservation> {
    let (random, size) = (RandomState::new(), AUTOMATIC.len() as u16);
    let others =
        (0..200).map(|attempt| AUTOMATIC.start + (random.hash_one(attempt) % u64::from(size)) as u16);
    let try_one = |port: u16| {
        let lock = UdpSocket::bind((Ipv4Addr::LOCALHOST, port - size)).ok()?;
        let is_free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() && !crate::services::is_listening(port);
        is_free.then_some(Reservation { port, _lock: Some(lock) })
    };
    former.into_iter().filter(|port| AUTOMATIC.contains(port)).chain(others).find_map(try_one).ok_or_else(
        || Error::new(Code::PortInUse, "no free port was found", "give the service a port's number"),
    )
}

pub(crate) enum Owner {
    Service,
    /// A container runtime, which does not reveal which container the port is for.
    Container,
    /// A description of some other process.
    Other(String),
}

fn is_forwarder(program: &str) -> bool {
    FORWARDERS.iter().any(|start| program.to_lowercase().starts_with(start))
}

fn is_container_client(word: &str) -> bool {
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default();
    CONTAINER_CLIENTS.contains(&name.trim_end_matches(".exe"))
}

/// Finds out who listens on a port that is known to accept connections.
pub(crate) fn owner(port: u16, listeners: &[Listener], service: &Logged, command: &[String]) -> Owner {
    let on_port: Vec<_> = listeners.iter().filter(|one| one.port == port).collect();
    let strangers: Vec<_> = on_port.iter().filter(|one| !service.has_process(one.pid)).collect();
    if strangers.is_empty() && !on_port.is_empty() {
        return Owner::Service;
    }
    let programs = firn_os::process::programs();
    let its_programs =
        programs.iter().filter(|(pid, _)| service.has_process(*pid)).map(|(_, name)| name.as_str());
    let words: Vec<_> = command.iter().flat_map(|part| part.split_whitespace()).chain(its_programs).collect();
    if words.iter().any(|word| is_container_client(word)) {
        return Owner::Container;
    }
    match strangers.iter().find(|one| !is_forwarder(&one.program)) {
        Some(one) => {
            Owner::Other(format!("process {} ({})", one.pid, firn_core::text::inert_line(&one.program)))
        }
        // A runtime that runs as root shows no listener, and one that forwards in the kernel has none.
        None if !strangers.is_empty() || programs.iter().any(|(_, name)| is_forwarder(name)) => {
            Owner::Container
        }
        None => Owner::Other("a process of another user".into()),
    }
}
