//! The loopback proxy through which a browser with host rules makes every connection.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use firn_core::boundary::{Destinations, Refusal, Server, system_resolver};
use firn_core::caller::Caller;
use firn_core::load_failure::LoadFailure;
use firn_core::proxy::Proxy;
use firn_core::{Error, Result};
use http_body_util::{Either, Empty};
use hyper::body::{Bytes, Incoming};
use hyper::header::PROXY_AUTHORIZATION;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, spawn_blocking, spawn_local};

use super::upstream::{MOST_HEADERS, Stream, Tunnel, Upstreams, connect, exchange};

const REMEMBERED_FAILURES: usize = 2000;

type Answer = Response<Either<Incoming, Empty<Bytes>>>;

struct Rules {
    destinations: Destinations,
    upstreams: Upstreams,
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
        let rules = Rc::new(Rules {
            destinations,
            upstreams: Upstreams::of(proxy, &caller.env)?,
            own: Server { host: address.ip().to_string(), port: address.port() },
            has_been_used: Cell::new(false),
            failures: RefCell::default(),
        });
        Ok(Self { listening: spawn_local(listen(listener, rules.clone())), rules })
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
            Ok((stream, _)) => _ = spawn_local(attend(stream, rules.clone())),
            // Out of descriptors, most likely. Those in use will close.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// A request that fails gets no answer at all, since any answer would pass for the server's.
async fn attend(stream: TcpStream, rules: Rc<Rules>) {
    _ = stream.set_nodelay(true);
    let service = hyper::service::service_fn(|request| rules.clone().answer(request));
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

impl Rules {
    async fn answer(self: Rc<Self>, request: Request<Incoming>) -> Result<Answer, LoadFailure> {
        let uri = request.uri();
        let server = uri.host().and_then(|host| Server::new(host, uri.port_u16().unwrap_or(80)));
        let server = server.ok_or(LoadFailure::network("it is no request for a proxy"))?;
        if server == self.own {
            self.has_been_used.set(true);
            return Ok(without_body(StatusCode::NO_CONTENT));
        }
        let outcome = self.relay(&server, request).await;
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

    async fn relay(&self, server: &Server, mut request: Request<Incoming>) -> Result<Answer, LoadFailure> {
        self.destinations.judge_name(server)?;
        let is_tunnel = request.method() == Method::CONNECT;
        let failed = |cause: io::Error| in_browser_words(&cause);
        let mut stream: Stream = match self.upstreams.serving(server, is_tunnel) {
            None => Box::new(connect(&*self.judged_addresses(server).await?).await.map_err(failed)?),
            Some(proxy) => {
                let proxy_failed =
                    |cause| LoadFailure::network(format!("the proxy {} failed: {cause}", proxy.server));
                // The proxy might resolve the name otherwise, so it is given the address that was judged.
                let target = match self.destinations.is_about_addresses() {
                    true => self.judged_addresses(server).await?[0].to_string(),
                    false if is_tunnel || !proxy.speaks_http() => server.to_string(),
                    false => {
                        return Ok(proxy.forward(request).await.map_err(proxy_failed)?.map(Either::Left));
                    }
                };
                match proxy
                    .tunnel(&target, request.headers().get(PROXY_AUTHORIZATION))
                    .await
                    .map_err(proxy_failed)?
                {
                    Tunnel::Open(stream) => stream,
                    // For example a 407 that asks for a password, which the browser answers.
                    Tunnel::Refused(answer) => return Ok(answer.map(Either::Left)),
                }
            }
        };
        if is_tunnel {
            spawn_local(async move {
                let mut browser = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
                tokio::io::copy_bidirectional(&mut browser, &mut stream).await.ok()
            });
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
