//! The loopback proxy through which a browser with host rules or certificates of its own makes every connection.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_core::boundary::{Destinations, Refusal, Server, system_resolver};
use firn_core::caller::Caller;
use firn_core::load_failure::LoadFailure;
use firn_core::proxy::Proxy;
use firn_core::{Error, Result};
use http_body_util::{Either, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, spawn_blocking, spawn_local};

use super::tls_bridge::TlsBridge;
use super::upstream::{MOST_HEADERS, Stream, Tunnel, Upstream, Upstreams, connect, exchange};
use crate::launch::command_line::ProxyRoute;
use crate::page::Browser;

const REMEMBERED_FAILURES: usize = 2000;

type Answer = Response<Either<Incoming, Empty<Bytes>>>;

struct Rules {
    destinations: Destinations,
    upstreams: Upstreams,
    bridge: Option<TlsBridge>,
    browser: RefCell<Weak<Browser>>,
    own: Server,
    has_been_used: Cell<bool>,
    /// Why the last connection to each server was not made.
    failures: RefCell<HashMap<Server, LoadFailure>>,
}

/// Listens until it is dropped.
pub(crate) struct FilteringProxy {
    rules: Rc<Rules>,
    listening: JoinHandle<()>,
}

impl Drop for FilteringProxy {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

impl FilteringProxy {
    pub async fn open(destinations: Destinations, proxy: Option<&Proxy>, caller: &Caller) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::internal)?;
        let address = listener.local_addr().map_err(Error::internal)?;
        let given = Some(&caller.browser_options.certificates).filter(|given| !given.is_empty());
        let rules = Rc::new(Rules {
            bridge: given.map(|given| TlsBridge::new(given, &caller.env)).transpose()?,
            browser: RefCell::default(),
            destinations,
            upstreams: Upstreams::of(proxy, &caller.env)?,
            own: Server { host: address.ip().to_string(), port: address.port() },
            has_been_used: Cell::new(false),
            failures: RefCell::default(),
        });
        Ok(Self { listening: spawn_local(listen(listener, rules.clone())), rules })
    }

    pub(super) fn serve(&self, browser: &Rc<Browser>) {
        self.rules.browser.replace(Rc::downgrade(browser));
    }

    /// What the browser must be started with to go through this proxy.
    pub fn route(&self) -> ProxyRoute {
        ProxyRoute {
            url: self.own_url(),
            has_rules: !self.rules.destinations.is_empty(),
            trusted_key: self.rules.bridge.as_ref().map(|bridge| bridge.fingerprint.clone()),
        }
    }

    pub fn destinations(&self) -> Destinations {
        self.rules.destinations.clone()
    }

    pub fn own_url(&self) -> String {
        format!("http://{}", self.rules.own)
    }

    /// Whether the proxy's own URL has been requested through it, which proves that the browser uses it.
    pub fn has_been_used(&self) -> bool {
        self.rules.has_been_used.get()
    }

    /// The rule against the server's name, if there is one.
    pub fn objection(&self, server: &Server) -> Option<LoadFailure> {
        self.rules.destinations.judge_name(server).err()
    }

    pub fn failure(&self, server: &Server) -> Option<LoadFailure> {
        self.objection(server).or_else(|| self.rules.failures.borrow().get(server).cloned())
    }
}

async fn listen(listener: TcpListener, rules: Rc<Rules>) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => _ = spawn_local(attend(stream, peer, rules.clone())),
            // Out of descriptors, most likely. Those in use will close.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// A request that fails gets no answer at all, since any answer would pass for the server's.
async fn attend(stream: TcpStream, peer: SocketAddr, rules: Rc<Rules>) {
    _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(|request| rules.clone().answer(request, peer));
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.preserve_header_case(true).auto_date_header(false).max_headers(MOST_HEADERS);
    _ = builder.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}

fn without_body(status: StatusCode) -> Answer {
    let mut answer = Response::new(Either::Right(Empty::new()));
    *answer.status_mut() = status;
    answer
}

/// Uses the browser's error names, so that a failure reads the same with and without the filtering proxy.
fn in_browser_words(cause: &io::Error) -> LoadFailure {
    LoadFailure::network(match cause.kind() {
        io::ErrorKind::ConnectionRefused => "net::ERR_CONNECTION_REFUSED".into(),
        io::ErrorKind::TimedOut => "net::ERR_CONNECTION_TIMED_OUT".into(),
        _ => cause.to_string(),
    })
}

fn proxy_failed(proxy: &Upstream, cause: &io::Error) -> LoadFailure {
    LoadFailure::network(format!("the proxy {} failed: {cause}", proxy.server))
}

impl Rules {
    async fn answer(
        self: Rc<Self>,
        request: Request<Incoming>,
        peer: SocketAddr,
    ) -> Result<Answer, LoadFailure> {
        let uri = request.uri();
        let server = uri.host().and_then(|host| Server::new(host, uri.port_u16().unwrap_or(80)));
        let server = server.ok_or(LoadFailure::network("it is no request for a proxy"))?;
        if server == self.own {
            self.has_been_used.set(true);
            return Ok(without_body(StatusCode::NO_CONTENT));
        }
        let outcome = self.relay(&server, request, peer).await;
        let failures = &mut *self.failures.borrow_mut();
        if failures.len() >= REMEMBERED_FAILURES {
            failures.clear();
        }
        match &outcome {
            Ok(_) => failures.remove(&server),
            Err(reason) => failures.insert(server, reason.clone()),
        };
        outcome
    }

    async fn judged_addresses(&self, server: &Server) -> Result<Vec<SocketAddr>, LoadFailure> {
        let (destinations, server) = (self.destinations.clone(), server.clone());
        match spawn_blocking(move || destinations.admit(&server, system_resolver)).await {
            Ok(Ok(addresses)) if !addresses.is_empty() => Ok(addresses),
            Ok(Err(Refusal::Blocked(rule))) => Err(rule),
            _ => Err(LoadFailure::network("net::ERR_NAME_NOT_RESOLVED")),
        }
    }

    /// Connects to the server, directly or through the user's own proxy.
    async fn reach(
        &self,
        server: &Server,
        proxy: Option<&Upstream>,
        login: Option<&HeaderValue>,
    ) -> Result<Tunnel, LoadFailure> {
        let Some(proxy) = proxy else {
            let stream = connect(&*self.judged_addresses(server).await?).await;
            return Ok(Tunnel::Open(Box::new(stream.map_err(|cause| in_browser_words(&cause))?)));
        };
        // The proxy might resolve the name otherwise, so it is given the address that was judged.
        let target = match self.destinations.is_about_addresses() {
            true => self.judged_addresses(server).await?[0].to_string(),
            false => server.to_string(),
        };
        proxy.tunnel(&target, login).await.map_err(|cause| proxy_failed(proxy, &cause))
    }

    /// Any local user can reach this proxy, but only the browser may act with its client certificate.
    async fn require_browser(&self, peer: SocketAddr) -> Result<(), LoadFailure> {
        // The system's table of connections may skip a row while it changes.
        let traced =
            move || (0..3).map(|_| firn_os::ports::connected_from(peer)).find(|owners| !owners.is_empty());
        let owners = spawn_blocking(traced).await.ok().flatten().unwrap_or_default();
        match self
            .browser
            .borrow()
            .upgrade()
            .is_some_and(|browser| owners.iter().any(|pid| browser.has_process(*pid)))
        {
            true => Ok(()),
            false => Err(LoadFailure::network(
                "the client certificate was withheld, as the connection could not be traced to the browser",
            )),
        }
    }

    async fn carry(
        self: Rc<Self>,
        server: Server,
        request: Request<Incoming>,
        mut upstream: Stream,
        peer: SocketAddr,
    ) -> io::Result<()> {
        let login = request.headers().get(PROXY_AUTHORIZATION).cloned();
        let mut browser: Stream =
            Box::new(TokioIo::new(hyper::upgrade::on(request).await.map_err(io::Error::other)?));
        let Some(bridge) = &self.bridge else {
            return tokio::io::copy_bidirectional(&mut browser, &mut upstream).await.map(drop);
        };
        let reconnect = async {
            match self.reach(&server, self.upstreams.serving(&server, true), login.as_ref()).await {
                Ok(Tunnel::Open(stream)) => Ok(stream),
                _ => Err(io::ErrorKind::ConnectionRefused.into()),
            }
        };
        bridge
            .carry(&server, (browser, upstream), reconnect, async {
                self.require_browser(peer).await.is_ok()
            })
            .await
    }

    async fn relay(
        self: &Rc<Self>,
        server: &Server,
        mut request: Request<Incoming>,
        peer: SocketAddr,
    ) -> Result<Answer, LoadFailure> {
        self.destinations.judge_name(server)?;
        let is_tunnel = request.method() == Method::CONNECT;
        if is_tunnel && self.bridge.as_ref().is_some_and(|bridge| bridge.has_client_certificate_for(server)) {
            self.require_browser(peer).await?;
        }
        let proxy = self.upstreams.serving(server, is_tunnel);
        if let Some(proxy) =
            proxy.filter(|proxy| !is_tunnel && proxy.speaks_http() && !self.destinations.is_about_addresses())
        {
            return Ok(proxy
                .forward(request)
                .await
                .map_err(|cause| proxy_failed(proxy, &cause))?
                .map(Either::Left));
        }
        let stream = match self.reach(server, proxy, request.headers().get(PROXY_AUTHORIZATION)).await? {
            Tunnel::Open(stream) => stream,
            // For example a 407 that asks for a password, which the browser answers.
            Tunnel::Refused(answer) => return Ok(answer.map(Either::Left)),
        };
        if is_tunnel {
            spawn_local(self.clone().carry(server.clone(), request, stream, peer));
            return Ok(without_body(StatusCode::OK));
        }
        *request.uri_mut() = request.uri().path_and_query().cloned().map(Into::into).unwrap_or_default();
        request.headers_mut().remove(PROXY_AUTHORIZATION);
        request.headers_mut().remove("proxy-connection");
        exchange(stream, request)
            .await
            .map(|answer| answer.map(Either::Left))
            .map_err(|_| LoadFailure::network("net::ERR_EMPTY_RESPONSE"))
    }
}
