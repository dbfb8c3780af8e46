//! Speaks TLS to a server on the browser's behalf, where a certificate that the user has given decides.
//!
//! Chromium's own switch for trusting a key checks neither the chain nor the host's name, and its client certificates
//! come only from the system. So that switch trusts one key alone, which is made for this browser and shown only to it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Cursor};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::address::{Origin, is_local};
use firn_core::boundary::Server;
use firn_core::browser_options::Certificates;
use firn_core::{Error, Result};
use firn_os::tls;
use rcgen::PublicKeyData;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::Acceptor;
use rustls::{RootCertStore, ServerConfig};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::upstream::Stream;

const LARGEST_HELLO: usize = 64 * 1024;

pub(super) struct TlsBridge {
    given: Certificates,
    /// For a server that gets a client certificate, and may have an ordinary one of its own.
    usual_roots: RootCertStore,
    towards_browser: ServerConfig,
    /// The SHA-256 of the bridge's public key, in base64.
    pub fingerprint: String,
    /// Other machines that none of the given certificates is for, and that need no second look.
    unrelated: RefCell<HashSet<Server>>,
}

/// What the browser has sent first, and if that is a TLS greeting, the protocols that it offers.
async fn read_hello(browser: &mut Stream) -> io::Result<(Vec<u8>, Option<Vec<Vec<u8>>>)> {
    let (mut sent, mut acceptor) = (Vec::with_capacity(4096), Acceptor::default());
    loop {
        let known = sent.len();
        if browser.read_buf(&mut sent).await? == 0 || sent.len() > LARGEST_HELLO {
            return Ok((sent, None));
        }
        let mut fresh = &sent[known..];
        while !fresh.is_empty() && acceptor.read_tls(&mut fresh).is_ok() {}
        match acceptor.accept() {
            Ok(Some(accepted)) => {
                let offered =
                    accepted.client_hello().alpn().into_iter().flatten().map(<[u8]>::to_vec).collect();
                return Ok((sent, Some(offered)));
            }
            Ok(None) => {}
            Err(_) => return Ok((sent, None)),
        }
    }
}

async fn pass_through(sent: &[u8], mut browser: Stream, mut server: Stream) -> io::Result<()> {
    server.write_all(sent).await?;
    tokio::io::copy_bidirectional(&mut browser, &mut server).await.map(drop)
}

impl TlsBridge {
    pub fn new(given: &Certificates, env: &BTreeMap<String, String>) -> Result<Self> {
        let own = rcgen::generate_simple_self_signed(["firn.invalid".to_owned()]).map_err(Error::internal)?;
        let digest = ring::digest::digest(&ring::digest::SHA256, &own.signing_key.subject_public_key_info());
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let towards_browser = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder.with_no_client_auth().with_single_cert(vec![own.cert.into()], key.into())
            });
        Ok(Self {
            given: given.clone(),
            usual_roots: if given.clients.is_empty() {
                RootCertStore::empty()
            } else {
                tls::usual_roots(env)
            },
            towards_browser: towards_browser.map_err(Error::internal)?,
            fingerprint: BASE64_STANDARD.encode(digest),
            unrelated: RefCell::default(),
        })
    }

    pub fn has_client_certificate_for(&self, server: &Server) -> bool {
        self.given.client_for(&origin_of(server)).is_some()
    }

    /// Carries a tunnel. If the given certificates do not vouch for the server, the browser judges it, over `reconnect`.
    pub async fn carry(
        &self,
        server: &Server,
        (mut browser, upstream): (Stream, Stream),
        reconnect: impl Future<Output = io::Result<Stream>>,
        is_browser: impl Future<Output = bool>,
    ) -> io::Result<()> {
        let has_client = self.has_client_certificate_for(server);
        if !has_client && (self.given.trusted.is_empty() || self.unrelated.borrow().contains(server)) {
            return pass_through(&[], browser, upstream).await;
        }
        let (sent, offered) = read_hello(&mut browser).await?;
        let Some(offered) = offered else { return pass_through(&sent, browser, upstream).await };
        let (roots, origin) =
            (if has_client { self.usual_roots.clone() } else { RootCertStore::empty() }, origin_of(server));
        let mut config = tls::client_config(roots, &self.given, &origin).map_err(io::Error::other)?;
        config.alpn_protocols = offered;
        let name = server.host.trim_matches(['[', ']']).to_owned().try_into().map_err(io::Error::other)?;
        let mut upstream = match TlsConnector::from(Arc::new(config)).connect(name, upstream).await {
            Ok(upstream) => upstream,
            Err(cause) => {
                if tls::is_untrusted(&cause) && origin.parse().is_ok_and(|url| !is_local(&url)) {
                    self.unrelated.borrow_mut().insert(server.clone());
                }
                return pass_through(&sent, browser, reconnect.await?).await;
            }
        };
        // The browser accepts any chain that holds the bridge's certificate, so nobody else may see that.
        if !has_client && !is_browser.await {
            return pass_through(&sent, browser, reconnect.await?).await;
        }
        let mut config = self.towards_browser.clone();
        config.alpn_protocols = Vec::from_iter(upstream.get_ref().1.alpn_protocol().map(<[u8]>::to_vec));
        let (reading, writing) = tokio::io::split(browser);
        let from_start = tokio::io::join(Cursor::new(sent).chain(reading), writing);
        let mut browser = TlsAcceptor::from(Arc::new(config)).accept(from_start).await?;
        let copied = tokio::io::copy_bidirectional(&mut browser, &mut upstream).await;
        // A server that closes without a TLS alert ends the copy early, when its last bytes may not have been sent on.
        browser.shutdown().await.and(copied.map(drop))
    }
}

fn origin_of(server: &Server) -> String {
    Origin::of(&format!("https://{server}")).map(|origin| origin.0).unwrap_or_default()
}
