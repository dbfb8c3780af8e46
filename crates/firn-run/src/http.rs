//! The HTTP client.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use url::Url;

/// A client that reports every status as a response, and reaches this machine without a proxy.
pub fn agent(url: &Url, timeout: Duration) -> ureq::Agent {
    agent_at(url, timeout, None)
}

/// Without a proxy, as the daemon reaches a Grid.
pub(crate) fn direct(url: &Url, timeout: Duration) -> ureq::Agent {
    client(url, timeout, None, None)
}

pub(crate) fn proxy_for(url: &Url) -> Option<ureq::Proxy> {
    let proxy = ureq::Proxy::try_from_env().filter(|_| !firn_core::address::is_local(url))?;
    url.as_str().parse().is_ok_and(|uri| !proxy.is_no_proxy(&uri)).then_some(proxy)
}

/// With `judged`, it connects only to those addresses.
pub(crate) fn agent_at(url: &Url, timeout: Duration, judged: Option<Vec<SocketAddr>>) -> ureq::Agent {
    client(url, timeout, judged, proxy_for(url))
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
fn client(
    url: &Url,
    timeout: Duration,
    judged: Option<Vec<SocketAddr>>,
    proxy: Option<ureq::Proxy>,
) -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let tls = match system_roots(url) {
        Some(roots) => tls.root_certs(roots),
        None => tls,
    };
    let config = ureq::Agent::config_builder().tls_config(tls.build()).proxy(proxy);
    let config = config.http_status_as_error(false).timeout_global(Some(timeout)).build();
    ureq::Agent::with_parts(config, DefaultConnector::new(), LoopbackResolver(judged))
}

/// The system's certificates, which include a company's own. Without any, the built-in ones serve.
fn system_roots(url: &Url) -> Option<RootCerts> {
    let found = (url.scheme() == "https").then(rustls_native_certs::load_native_certs)?.certs;
    let roots = found.iter().map(|root| Certificate::from_der(root).to_owned());
    (!found.is_empty()).then(|| roots.into())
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

/// The status of the URL itself: a redirect is not followed.
pub(crate) fn status_of(url: &Url, timeout: Duration) -> Result<u16, String> {
    let response = agent(url, timeout).get(url.as_str()).config().max_redirects(0).build().call();
    response
        .map(|response| response.status().as_u16())
        .map_err(|cause| firn_core::redact::text(&cause.to_string()).into_owned())
}
