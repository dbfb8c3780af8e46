//! The filtering proxy's outgoing connections: to a server, or through the user's own proxy.

use std::collections::BTreeMap;
use std::io;

use firn_core::boundary::Server;
use firn_core::proxy::{Proxies, Proxy};
use firn_core::{Code, Error, Result};
use http_body_util::Empty;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, ToSocketAddrs};
use tokio_socks::tcp::{Socks4Stream, Socks5Stream};

pub(super) const MOST_HEADERS: usize = 1000;

pub(super) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}
pub(super) type Stream = Box<dyn Duplex>;

pub(super) enum Tunnel {
    Open(Stream),
    Refused(Response<Incoming>),
}

pub(super) struct Upstream {
    scheme: String,
    /// Host and port.
    pub server: String,
}

pub(super) struct Upstreams {
    for_requests: Option<Upstream>,
    for_tunnels: Option<Upstream>,
    proxies: Proxies,
}

impl Upstreams {
    pub fn of(chosen: Option<&Proxy>, env: &BTreeMap<String, String>) -> Result<Self> {
        let proxies = Proxies::of(chosen, env);
        let upstream = |is_secure| proxies.for_scheme(is_secure)?.as_ref().map(Upstream::new).transpose();
        Ok(Self { for_requests: upstream(false)?, for_tunnels: upstream(true)?, proxies })
    }

    pub fn serving(&self, server: &Server, is_tunnel: bool) -> Option<&Upstream> {
        if is_tunnel { &self.for_tunnels } else { &self.for_requests }
            .as_ref()
            .filter(|_| !self.proxies.is_bypassed(server))
    }
}

impl Upstream {
    fn new(proxy: &Proxy) -> Result<Self> {
        match proxy.server.split_once("://").filter(|(scheme, _)| *scheme != "https") {
            Some((scheme, server)) => Ok(Self { scheme: scheme.into(), server: server.into() }),
            None => Err(Error::new(
                Code::Unsupported,
                format!("host rules cannot be chained to {}, which is reached over TLS", proxy.server),
                "use an http:// or SOCKS proxy",
            )),
        }
    }

    pub fn speaks_http(&self) -> bool {
        self.scheme == "http"
    }

    pub async fn forward(&self, request: Request<Incoming>) -> io::Result<Response<Incoming>> {
        exchange(Box::new(connect(&self.server).await?), request).await
    }

    /// `login` comes from the browser. If the filtering proxy held a password, every local user could use it.
    pub async fn tunnel(&self, target: &str, login: Option<&HeaderValue>) -> io::Result<Tunnel> {
        let stream = connect(&self.server).await?;
        Ok(Tunnel::Open(match self.scheme.as_str() {
            "socks4" => {
                Box::new(Socks4Stream::connect_with_socket(stream, target).await.map_err(io::Error::other)?)
            }
            "socks5" => {
                Box::new(Socks5Stream::connect_with_socket(stream, target).await.map_err(io::Error::other)?)
            }
            _ => {
                let asking = login
                    .into_iter()
                    .fold(Request::connect(target).header(HOST, target), |request, login| {
                        request.header(PROXY_AUTHORIZATION, login)
                    });
                let answer =
                    exchange(Box::new(stream), asking.body(Empty::<Bytes>::new()).map_err(io::Error::other)?)
                        .await?;
                if !answer.status().is_success() {
                    return Ok(Tunnel::Refused(answer));
                }
                Box::new(TokioIo::new(hyper::upgrade::on(answer).await.map_err(io::Error::other)?))
            }
        }))
    }
}

pub(super) async fn connect(addresses: impl ToSocketAddrs) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(addresses).await?;
    stream.set_nodelay(true).map(|()| stream)
}

/// Sends one HTTP/1 request, and is as lenient with the response's headers as a browser is.
pub(super) async fn exchange<B>(stream: Stream, request: Request<B>) -> io::Result<Response<Incoming>>
where
    B: Body<Data = Bytes, Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
{
    let (mut sender, connection) = hyper::client::conn::http1::Builder::new()
        .preserve_header_case(true)
        .max_headers(MOST_HEADERS)
        .allow_spaces_after_header_name_in_responses(true)
        .allow_obsolete_multiline_headers_in_responses(true)
        .ignore_invalid_headers_in_responses(true)
        .handshake(TokioIo::new(stream))
        .await
        .map_err(io::Error::other)?;
    tokio::task::spawn_local(connection.with_upgrades());
    sender.send_request(request).await.map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_s_proxies_serve_what_they_would_in_the_browser() {
        let env = [
            ("HTTPS_PROXY", "socks5h://secure:1"),
            ("http_proxy", "plain:2"),
            ("no_proxy", "own.test, 10.0.0.0/8"),
        ];
        let upstreams =
            Upstreams::of(None, &env.map(|(name, value)| (name.into(), value.into())).into()).unwrap();
        let way = |host, is_tunnel| {
            upstreams.serving(&Server::new(host, 80).unwrap(), is_tunnel).map(|proxy| proxy.server.as_str())
        };
        assert_eq!([way("a.test", true), way("a.test", false)], [Some("secure:1"), Some("plain:2")]);
        assert!(
            ["own.test", "a.own.test", "10.1.1.1", "localhost"].iter().all(|host| way(host, true).is_none())
        );
    }
}
