//! The HTTP client.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use firn_core::Error;
use firn_core::address::Origin;
use firn_core::browser_options::Certificates;
use firn_core::proxy::{Credentials, Proxies, Proxy};
use rustls::{ClientConnection, StreamOwned};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout,
    SocksConnector, TcpConnector, Transport, TransportAdapter,
};
use url::Url;

use crate::tls;

/// Every status is a response, and no redirect is followed, as it may need another proxy.
/// With `judged`, it connects only to those addresses.
pub fn agent(
    timeout: Duration,
    proxy: Option<&Proxy>,
    judged: Option<Vec<SocketAddr>>,
    given: &Certificates,
) -> firn_core::Result<ureq::Agent> {
    let tls = TlsConnector { given: given.clone(), ..TlsConnector::default() };
    Ok(client(tls, timeout, judged, proxy.map(for_client).transpose()?))
}

/// A client without a proxy, for a browser's endpoint.
pub fn direct(timeout: Duration) -> ureq::Agent {
    direct_as(&BTreeMap::new(), timeout)
}

/// Like `direct`, trusting the certificates that `env`, another process's environment, names.
pub fn direct_as(env: &BTreeMap<String, String>, timeout: Duration) -> ureq::Agent {
    client(TlsConnector { env: env.clone(), ..TlsConnector::default() }, timeout, None, None)
}

fn for_client(proxy: &Proxy) -> firn_core::Result<ureq::Proxy> {
    let unusable = |cause| {
        Error::invalid(
            format!("the proxy {} is not usable: {cause}", proxy.server),
            "check its address, user and password",
        )
    };
    // As in the browser, a SOCKS 5 proxy resolves the names.
    let server = ureq::Proxy::new(&proxy.server.replace("socks5:", "socks5h:")).map_err(unusable)?;
    let Some(Credentials { user, password }) = &proxy.credentials else { return Ok(server) };
    let builder = ureq::Proxy::builder(server.protocol()).host(server.host()).port(server.port());
    builder.username(user).password(password).build().map_err(unusable)
}

fn client(
    tls: TlsConnector,
    timeout: Duration,
    judged: Option<Vec<SocketAddr>>,
    proxy: Option<ureq::Proxy>,
) -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(proxy);
    let config = config.http_status_as_error(false).max_redirects(0).timeout_global(Some(timeout)).build();
    let connector =
        ().chain(SocksConnector::default())
            .chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default());
    ureq::Agent::with_parts(config, connector.chain(tls), LoopbackResolver(judged))
}

/// ureq's own connector takes no verifier, which a server's self-signed certificate needs.
#[derive(Debug, Default)]
struct TlsConnector {
    env: BTreeMap<String, String>,
    given: Certificates,
}

impl<In: Transport> Connector<In> for TlsConnector {
    type Out = Either<In, Encrypted>;

    fn connect(
        &self,
        details: &ConnectionDetails,
        chained: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let plain = match chained {
            Some(plain) if details.needs_tls() && !plain.is_tls() => plain,
            other => return Ok(other.map(Either::A)),
        };
        let host = details.uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let origin = Origin::of(&details.uri.to_string()).map(|origin| origin.0).unwrap_or_default();
        let config = tls::client_config(tls::usual_roots(&self.env), &self.given, &origin)
            .map_err(std::io::Error::other)?;
        let connection =
            ClientConnection::new(config.into(), host.try_into().map_err(std::io::Error::other)?);
        let socket = TransportAdapter::new(plain.boxed(), details.current_time.clone());
        Ok(Some(Either::B(Encrypted {
            stream: StreamOwned::new(connection.map_err(std::io::Error::other)?, socket),
            buffers: LazyBuffers::new(
                details.config.input_buffer_size(),
                details.config.output_buffer_size(),
            ),
        })))
    }
}

struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stream.conn.fmt(out)
    }
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        Ok(self.stream.write_all(&self.buffers.output()[..amount])?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let length = match self.stream.read(self.buffers.input_append_buf()) {
            // Many development servers close without a TLS alert, which browsers take for the body's end.
            Err(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => 0,
            read => read?,
        };
        self.buffers.input_appended(length);
        Ok(length > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

/// As in a browser, `localhost` is both loopback addresses, whatever the hosts file says.
#[derive(Debug)]
struct LoopbackResolver(Option<Vec<SocketAddr>>);

impl Resolver for LoopbackResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        if let Some(judged) = &self.0 {
            let mut addresses = self.empty();
            judged.iter().for_each(|address| _ = addresses.try_push(*address));
            return Ok(addresses);
        }
        if !uri.host().is_some_and(firn_core::address::is_loopback_name) {
            return DefaultResolver::default().resolve(uri, config, timeout);
        }
        let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
        let mut addresses = self.empty();
        addresses.push((Ipv6Addr::LOCALHOST, port).into());
        addresses.push((Ipv4Addr::LOCALHOST, port).into());
        Ok(addresses)
    }
}

/// Whether a request failed because the server's certificate is not trusted for it.
pub fn is_untrusted(cause: &ureq::Error) -> bool {
    matches!(cause, ureq::Error::Io(cause) if tls::is_untrusted(cause))
}

/// The status of a GET to `url`. A service on this machine is asked directly, whatever the proxies.
pub fn status_of(
    url: &Url,
    timeout: Duration,
    proxies: &Proxies,
    given: &Certificates,
) -> firn_core::Result<Result<u16, ureq::Error>> {
    let proxy = if firn_core::address::is_local(url) { None } else { proxies.serving(url)? };
    Ok(agent(timeout, proxy.as_ref(), None, given)?
        .get(url.as_str())
        .call()
        .map(|response| response.status().as_u16()))
}
