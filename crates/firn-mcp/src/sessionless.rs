//! HTTP clients that have no MCP session, as none has since the revision 2026-07-28. Each is known by the name in its
//! URL, or else by its process and the name that it gives itself.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use firn_core::locked;

use crate::Server;
use crate::session::ClientSession;

/// A client that has been silent this long loses its tabs.
pub(crate) const IDLE_LIMIT: Duration = Duration::from_secs(60 * 60);
const MAY_SHARE: &str = "firn cannot tell you from another client of the same name, so the two of you may share tabs and logins; \
    to keep clients apart, add ?client=NAME to the server's URL for each";

/// The other end of one connection.
#[derive(Clone)]
pub(crate) struct Peer {
    address: SocketAddr,
    process: Arc<OnceLock<Option<u32>>>,
}

impl From<SocketAddr> for Peer {
    fn from(address: SocketAddr) -> Self {
        Self { address, process: Arc::default() }
    }
}

impl Peer {
    /// Blocks for a moment the first time. The system may hide another user's process.
    pub fn process(&self) -> Option<u32> {
        *self.process.get_or_init(|| firn_os::ports::connected_from(self.address).into_iter().min())
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum ClientKey {
    Named(String),
    OfProcess { process: Option<u32>, client_info: String },
}

struct Client {
    session: Arc<ClientSession>,
    last_call: Instant,
    has_discovered: bool,
}

#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<ClientKey, Client>>);

impl Clients {
    /// A client discovers the server when it connects, so a second discovery may be a second client's.
    pub fn session_of(
        &self,
        server: &Arc<Server>,
        key: &ClientKey,
        is_discovery: bool,
    ) -> Arc<ClientSession> {
        let mut clients = locked(&self.0);
        let client = clients.entry(key.clone()).or_insert_with(|| Client {
            session: ClientSession::new(server),
            last_call: Instant::now(),
            has_discovered: false,
        });
        if is_discovery
            && std::mem::replace(&mut client.has_discovered, true)
            && !matches!(key, ClientKey::Named(_))
        {
            *locked(&client.session.doubt) = Some(MAY_SHARE);
        }
        client.last_call = Instant::now();
        client.session.clone()
    }

    /// Closes the tabs of the clients whose process has ended, and of those that have long been silent.
    pub fn dismiss_departed(&self) {
        let has_left = |key: &ClientKey, client: &mut Client| match key {
            ClientKey::OfProcess { process: Some(id), .. } if !firn_os::process::is_running(*id) => true,
            _ => client.last_call.elapsed() > IDLE_LIMIT && Arc::strong_count(&client.session) == 1,
        };
        for (_, Client { session, .. }) in locked(&self.0).extract_if(has_left) {
            std::thread::spawn(move || session.end());
        }
    }
}
