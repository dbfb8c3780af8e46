//! The HTTP client.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use firn_core::Error;
use firn_core::proxy::{Credentials, Proxies, Proxy};
use rustls::pki_types::CertificateDer;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::Certificate;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use url::Url;

/// A client for one URL. Every status is a response, and no redirect is followed, as it may need another proxy.
/// With `judged`, it connects only to those addresses.
pub fn agent(
    url: &Url,
    timeout: Duration,
    proxy: Option<&Proxy>,
    judged: Option<Vec<SocketAddr>>,
) -> firn_core::Result<ureq::Agent> {
    Ok(client(&BTreeMap::new(), url, timeout, judged, proxy.map(for_client).transpose()?))
}

/// A client without a proxy, for a browser's endpoint.
pub fn direct(url: &Url, timeout: Duration) -> ureq::Agent {
    direct_as(&BTreeMap::new(), url, timeout)
}

/// Like `direct`, trusting the certificates that `env`, another process's environment, names.
pub fn direct_as(env: &BTreeMap<String, String>, url: &Url, timeout: Duration) -> ureq::Agent {
    client(env, url, timeout, None, None)
}

/// The CA certificates that `SSL_CERT_FILE` and `SSL_CERT_DIR` name in `env`, or else the system's.
pub fn trusted_certificates(env: &BTreeMap<String, String>) -> Vec<CertificateDer<'static>> {
    match ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| env.get(name).map(Path::new)) {
        [None, None] => rustls_native_certs::load_native_certs().certs,
        [file, folder] => rustls_native_certs::load_certs_from_paths(file, folder).certs,
    }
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

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
fn client(
    env: &BTreeMap<String, String>,
    url: &Url,
    timeout: Duration,
    judged: Option<Vec<SocketAddr>>,
    proxy: Option<ureq::Proxy>,
) -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let roots = if url.scheme() == "https" { trusted_certificates(env) } else { Vec::new() };
    // If no certificates were found, ureq uses its built-in roots.
    let tls = if roots.is_empty() {
        tls
    } else {
        tls.root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
    };
    let config = ureq::Agent::config_builder().tls_config(tls.build()).proxy(proxy);
    let config = config.http_status_as_error(false).max_redirects(0).timeout_global(Some(timeout)).build();
    ureq::Agent::with_parts(config, DefaultConnector::new(), LoopbackResolver(judged))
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

/// The status of a GET to `url`. A service on this machine is asked directly, whatever the proxies.
pub fn status_of(url: &Url, timeout: Duration, proxies: &Proxies) -> Result<u16, String> {
    let proxy = if firn_core::address::is_local(url) { Ok(None) } else { proxies.serving(url) };
    let agent =
        proxy.and_then(|proxy| agent(url, timeout, proxy.as_ref(), None)).map_err(|error| error.message)?;
    let response = agent.get(url.as_str()).call();
    response
        .map(|response| response.status().as_u16())
        .map_err(|cause| firn_core::redact::text(&cause.to_string()).into_owned())
}
