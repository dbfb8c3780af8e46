//! Which processes listen on this machine's ports.

use listeners::{Protocol, SocketState};

pub struct Listener {
    pub port: u16,
    pub pid: u32,
    pub program: String,
}

/// The processes that have a TCP connection open from this address.
pub fn connected_from(address: std::net::SocketAddr) -> Vec<u32> {
    let all = listeners::get_all().unwrap_or_default().into_iter();
    let is_it = |one: &listeners::Listener| {
        (one.protocol, one.state, one.socket) == (Protocol::TCP, SocketState::Established, address)
    };
    all.filter(is_it).map(|one| one.process.pid).collect()
}

/// The TCP listeners that a loopback connection can reach. The system may hide those of other users.
pub fn loopback_listeners() -> Vec<Listener> {
    let is_reached = |one: &listeners::Listener| {
        let address = one.socket.ip().to_canonical();
        (one.protocol, one.state) == (Protocol::TCP, SocketState::Listen)
            && (address.is_loopback() || address.is_unspecified())
    };
    let all = listeners::get_all().unwrap_or_default().into_iter().filter(is_reached);
    all.map(|one| Listener { port: one.socket.port(), pid: one.process.pid, program: one.process.name })
        .collect()
}
