//! TLS for firn's own connections, with the certificates that a user has named.

mod files;
mod verifier;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use files::{read_client_certificate, read_trusted};
use firn_core::browser_options::{Certificates, ClientCertificate};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore};
use verifier::Verifier;

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The CA certificates that `SSL_CERT_FILE` and `SSL_CERT_DIR` name in `env`, or else the system's, or else Mozilla's.
pub fn usual_roots(env: &BTreeMap<String, String>) -> RootCertStore {
    let found = match ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| env.get(name).map(Path::new)) {
        [None, None] => rustls_native_certs::load_native_certs().certs,
        [file, folder] => rustls_native_certs::load_certs_from_paths(file, folder).certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(found);
    if roots.is_empty() { webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect() } else { roots }
}

/// The key is not compared with the certificate here, since rustls cannot read the version 1 that `openssl x509 -req` writes.
fn certified_key(client: &ClientCertificate) -> Result<CertifiedKey, rustls::Error> {
    let key =
        PrivateKeyDer::try_from(client.key.clone()).map_err(|cause| rustls::Error::General(cause.into()))?;
    let chain = client.chain.iter().cloned().map(CertificateDer::from).collect();
    Ok(CertifiedKey::new(chain, provider().key_provider.load_private_key(key)?))
}

/// The settings for a connection to `origin`, which trusts `roots` and the given certificates.
pub fn client_config(
    mut roots: RootCertStore,
    given: &Certificates,
    origin: &str,
) -> Result<ClientConfig, rustls::Error> {
    let authorities = given.trusted.iter().filter(|der| verifier::is_authority(der));
    roots.add_parsable_certificates(authorities.map(|der| CertificateDer::from(&der[..])));
    let verifier = Arc::new(Verifier {
        roots,
        given: given.trusted.clone(),
        algorithms: provider().signature_verification_algorithms,
    });
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
    Ok(match given.client_for(origin) {
        Some(client) => {
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(certified_key(client)?)))
        }
        None => builder.with_no_client_auth(),
    })
}

/// Whether a connection failed because the server's certificate is not trusted for it.
pub fn is_untrusted(cause: &std::io::Error) -> bool {
    matches!(
        cause.get_ref().and_then(|inner| inner.downcast_ref()),
        Some(rustls::Error::InvalidCertificate(_))
    )
}
