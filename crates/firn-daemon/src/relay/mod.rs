//! The loopback WebSocket server to which firn's extension connects from the user's everyday Chrome.

mod pairing;

use std::cell::{Cell, RefCell};
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::Socket;
use firn_core::caller::BrowserSource;
use firn_core::remote::Backend;
use firn_core::{Code, Error, Hint, Result};
use firn_engine::page::Browser;
use firn_protocol::status::{RelayState, RelayStatus};
pub use pairing::Pairing;
use pairing::{Exchange, PairingCode, random_bytes, random_code};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::{AbortHandle, spawn_local};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::daemon::Daemon;

/// The extension's origin. The key in its manifest fixes the id, wherever it is installed.
pub const ORIGIN: &str = "chrome-extension://jnhcnmjegnhndcpbnmfbmlmimciboppg";
/// The relay protocol's version, which must match that in `integrations/chrome/link.js`.
const PROTOCOL: u64 = 1;
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(30);
/// How long a new daemon waits for the extension, which polls twice a second.
const FIRST_CALL: Duration = Duration::from_millis(1500);
/// The ports for a new pairing. They lie below those that systems give to any program that asks for a free one.
const PORTS: RangeInclusive<u16> = 20_000..=29_999;
const LISTEN_RETRY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Relay {
    pairing: RefCell<Option<Pairing>>,
    code: RefCell<Option<PairingCode>>,
    listening: RefCell<Option<(u16, AbortHandle)>>,
    /// Why the extension is not connected, if that is known.
    trouble: RefCell<Option<String>>,
    expected_until: Cell<Option<Instant>>,
    connected: Notify,
}

impl Daemon {
    pub fn everyday_chrome(&self) -> Option<Rc<Browser>> {
        self.known_slot(&BrowserSource::Everyday.key(""))?.live_browser()
    }

    /// Whether the everyday Chrome is connected. A daemon that has just started waits briefly for it.
    pub async fn has_everyday_chrome(&self) -> bool {
        if let Some(deadline) = self.relay.expected_until.get().filter(|deadline| Instant::now() < *deadline)
        {
            _ = timeout_at(deadline, self.relay.connected.notified()).await;
        }
        self.everyday_chrome().is_some()
    }

    /// Listens on the port of the saved pairing. Without a pairing, no port is opened.
    pub fn resume_relay(self: &Rc<Self>) {
        match Pairing::read(&self.home) {
            Ok(None) => {}
            Ok(Some(pairing)) => {
                spawn_local(self.clone().listen_when_free(pairing.port));
                self.relay.pairing.replace(Some(pairing));
                self.relay.expected_until.set(Some(Instant::now() + FIRST_CALL));
            }
            Err(error) => _ = self.relay.trouble.replace(Some(format!("{}; {}", error.message, error.hint))),
        }
    }

    /// Another program may hold the port for a while, and so may the previous daemon as it exits.
    async fn listen_when_free(self: Rc<Self>, port: u16) {
        let Relay { pairing, listening, trouble, .. } = &self.relay;
        while pairing.borrow().is_some() && listening.borrow().is_none() {
            let Err(cause) = self.listen(port).await else { return drop(trouble.take()) };
            trouble.replace(Some(format!(
                "cannot listen on port {port}: {cause}; end what uses it, or run firn install chrome"
            )));
            sleep(LISTEN_RETRY).await;
        }
    }

    async fn listen_on_new_port(self: &Rc<Self>) -> Result<u16> {
        let first = usize::from(random_bytes().map(u16::from_le_bytes)?) % PORTS.len();
        for port in PORTS.cycle().skip(first).take(PORTS.len()) {
            if self.listen(port).await.is_ok() {
                return Ok(port);
            }
        }
        Err(Error::new(
            Code::PortInUse,
            format!("cannot listen on any loopback port from {} to {}", PORTS.start(), PORTS.end()),
            "let firn listen on one of them",
        ))
    }

    async fn listen(self: &Rc<Self>, port: u16) -> std::io::Result<()> {
        let (listener, daemon) = (TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?, self.clone());
        let accepting = spawn_local(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => _ = spawn_local(daemon.clone().admit(stream, port)),
                    Err(_) => sleep(Duration::from_millis(50)).await,
                }
            }
        });
        self.relay.listening.replace(Some((port, accepting.abort_handle())));
        Ok(())
    }

    /// Returns a new pairing code. An existing pairing stays valid until the code is used.
    pub async fn begin_pairing(self: &Rc<Self>) -> Result<String> {
        self.wanted.set(true);
        let listening = self.relay.listening.borrow().as_ref().map(|(port, _)| *port);
        let port = match listening {
            Some(port) => port,
            None => self.listen_on_new_port().await?,
        };
        let code = PairingCode::new()?;
        let answer = code.with_port(port);
        self.relay.code.replace(Some(code));
        Ok(answer)
    }

    pub async fn unpair(&self) {
        let Relay { pairing, code, listening, trouble, .. } = &self.relay;
        _ = (pairing.take(), code.take(), trouble.take());
        listening.take().iter().for_each(|(_, accepting)| accepting.abort());
        self.slot(&BrowserSource::Everyday.key("")).close_browser().await;
    }

    async fn admit(self: Rc<Self>, stream: TcpStream, port: u16) -> Option<()> {
        // The limit ends with the handshake: a set-up that is dropped would leave the extension connected to nothing.
        let socket = timeout(HANDSHAKE_LIMIT, self.shake_hands(stream, port)).await.ok()??;
        let browser = firn_engine::start::through_extension(&self.home, socket).await.ok()?;
        self.slot(&BrowserSource::Everyday.key("")).hand_over(browser).await;
        self.relay.trouble.take();
        self.relay.expected_until.take();
        self.relay.connected.notify_waiters();
        Some(())
    }

    /// Returns the socket if the caller is the paired extension. Other callers are answered here.
    async fn shake_hands(&self, mut stream: TcpStream, port: u16) -> Option<Socket> {
        let mut start = [0; 2048];
        // Chrome throttles WebSockets after failures, so the extension polls by HTTP until there is a daemon.
        if stream.peek(&mut start).await.is_ok() && start.starts_with(b"HEAD ") {
            _ = stream.read(&mut start).await.ok()?;
            _ = stream.write_all(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n").await;
            return None;
        }
        let (mut socket, challenge) = (Socket::accept(stream, ORIGIN).await?, random_code().ok()?);
        socket.say(&json!({"challenge": challenge})).await?;
        let hello = socket.hear().await?;
        match self.judge(&hello, &challenge, port) {
            Ok(proof) => socket.say(&json!({"proof": proof})).await.map(|()| socket),
            Err(cause) => {
                self.relay.trouble.replace(Some(format!("a call was refused: {cause}")));
                socket.say(&json!({"refused": cause})).await;
                None
            }
        }
    }

    /// Verifies the extension's proof, and returns the daemon's own.
    fn judge(&self, hello: &Value, challenge: &str, port: u16) -> Result<String, String> {
        const PAIR_AGAIN: &str = "run firn install chrome, and enter its code";
        if hello["protocol"] != PROTOCOL {
            return Err("the extension is of another firn; run firn install chrome, and reload it".into());
        }
        let is_pairing = hello["pairing"] == true;
        let (secret, wrong) = match is_pairing {
            true => (
                self.relay.code.borrow().as_ref().and_then(PairingCode::secret),
                "the code is wrong, used or too old",
            ),
            false => (self.relay.pairing.borrow().clone().map(|pairing| pairing.token), "the token is wrong"),
        };
        let text = |name: &str| hello[name].as_str().unwrap_or_default();
        let exchange = secret.map(|secret| Exchange::new(&secret, challenge, text("challenge")));
        let exchange = exchange.filter(|exchange| exchange.proves_extension(text("proof")));
        let exchange = exchange.ok_or(format!("{wrong}; {PAIR_AGAIN}"))?;
        if is_pairing {
            let pairing = Pairing { port, token: exchange.sign("token") };
            pairing.write(&self.home).map_err(|error| error.message)?;
            self.relay.pairing.replace(Some(pairing));
            self.relay.code.take();
        }
        Ok(exchange.sign("daemon"))
    }

    /// `None` unless a Chrome is paired, or about to be.
    pub async fn require_everyday_chrome(&self) -> Result<Rc<Browser>> {
        self.has_everyday_chrome().await;
        self.everyday_chrome().ok_or_else(|| {
            Error::new(
                Code::EndpointUnreachable,
                "your everyday Chrome is not connected",
                "start it and press Connect in firn's popup, or pair it with firn install chrome",
            )
        })
    }

    pub fn relay_status(&self) -> Option<RelayStatus> {
        let Relay { pairing, listening, trouble, .. } = &self.relay;
        let state = match (self.everyday_chrome(), pairing.borrow().is_some()) {
            (Some(_), _) => RelayState::Connected,
            (None, true) => RelayState::Disconnected,
            (None, false) if listening.borrow().is_some() || trouble.borrow().is_some() => {
                RelayState::NotPaired
            }
            (None, false) => return None,
        };
        let trouble = trouble.borrow().clone().filter(|_| state != RelayState::Connected);
        Some(RelayStatus { state, trouble })
    }
}

pub(crate) fn disconnected() -> Error {
    Error::new(Code::BrowserLost, format!("{} disconnected", Backend::Everyday.title()), Hint::OpenUrl)
}
