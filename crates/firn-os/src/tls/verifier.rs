//! Accepts a server's certificate if an authority has signed it, or if it is itself one that was given.

use firn_core::address::is_loopback_name;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, SubjectAltName};

#[derive(Debug)]
pub(super) struct Verifier {
    pub roots: RootCertStore,
    pub given: Vec<Vec<u8>>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

fn parsed(der: &[u8]) -> Result<Certificate, Error> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding.into())
}

/// Whether it may vouch for others. `openssl req -x509` marks a server's own certificate as an authority's too, but that names hosts.
pub(super) fn is_authority(der: &[u8]) -> bool {
    let Ok(certificate) = parsed(der) else { return false };
    let about = certificate.tbs_certificate();
    let is_leaf =
        matches!(about.get_extension::<BasicConstraints>(), Ok(Some((_, constraints))) if !constraints.ca);
    let signs = matches!(about.get_extension::<KeyUsage>(), Ok(Some((_, usage))) if usage.key_cert_sign());
    !is_leaf && (signs || matches!(about.get_extension::<SubjectAltName>(), Ok(None)))
}

pub(super) fn require_current(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = certificate.tbs_certificate().validity();
    match now.as_secs() {
        now if now < validity.not_before.to_unix_duration().as_secs() => Err(CertificateError::NotValidYet),
        now if now > validity.not_after.to_unix_duration().as_secs() => Err(CertificateError::Expired),
        _ => Ok(()),
    }
}

/// `openssl req -x509` lists no hosts by default. Such a certificate is for its common name, and for this machine.
fn require_common_name(certificate: &Certificate, server: &ServerName) -> Result<(), Error> {
    let is_local = match server {
        ServerName::IpAddress(address) => std::net::IpAddr::from(*address).is_loopback(),
        name => is_loopback_name(&name.to_str()),
    };
    let name = certificate.tbs_certificate().subject().common_name().ok().flatten();
    let is_named = name.is_some_and(|name| name.value().eq_ignore_ascii_case(&server.to_str()));
    if is_local || is_named { Ok(()) } else { Err(CertificateError::NotValidForName.into()) }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.given.iter().any(|given| given[..] == own[..]) {
            let certificate = parsed(own)?;
            require_current(&certificate, now)?;
            if matches!(certificate.tbs_certificate().get_extension::<SubjectAltName>(), Ok(None)) {
                return require_common_name(&certificate, server).map(|()| ServerCertVerified::assertion());
            }
        } else {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(
                &own,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )
            // A self-signed certificate is refused for being an authority's, in words that help nobody.
            .map_err(|error| match error {
                Error::InvalidCertificate(CertificateError::Other(_)) if intermediates.is_empty() => {
                    CertificateError::UnknownIssuer.into()
                }
                other => other,
            })?;
        }
        verify_server_name(&ParsedCertificate::try_from(own)?, server)
            .map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    /// By the key alone, since rustls cannot read the version 1 certificates that LibreSSL writes.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = match ParsedCertificate::try_from(own) {
            Ok(own) => own.subject_public_key_info(),
            Err(_) => parsed(own)?
                .tbs_certificate()
                .subject_public_key_info()
                .to_der()
                .map_err(|_| CertificateError::BadEncoding)?
                .into(),
        };
        verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
