//! Reads certificates and keys, and says what is wrong with a file that holds none.

use std::path::Path;

use firn_core::address::Origin;
use firn_core::browser_options::ClientCertificate;
use firn_core::text::decode;
use firn_core::{Code, Error, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use super::verifier::require_current;

const LARGEST_FILE: u64 = 1_000_000;
const PEM_HINT: &str = "give a PEM file; openssl pkcs12 -nodes converts a .p12 or .pfx";

fn refusal(path: &Path, cause: &str, hint: &str) -> Error {
    Error::new(Code::FileUnusable, format!("{} {cause}", path.display()), hint)
}

/// The file's certificates, from PEM or DER.
fn read_certificates(path: &Path) -> Result<Vec<(Vec<u8>, Certificate)>> {
    let bytes = crate::files::read_bounded(path, LARGEST_FILE)?;
    if let Ok(only) = Certificate::from_der(&bytes) {
        return Ok(vec![(bytes, only)]);
    }
    let text = decode(&bytes).unwrap_or_default();
    let read = |der: Result<CertificateDer, _>| {
        let der = der.ok()?.to_vec();
        Certificate::from_der(&der).ok().map(|certificate| (der, certificate))
    };
    match CertificateDer::pem_slice_iter(text.as_bytes()).map(read).collect::<Option<Vec<_>>>() {
        None => Err(refusal(
            path,
            "holds a damaged certificate",
            "copy it again, from its BEGIN line to its END line",
        )),
        Some(all) if !all.is_empty() => Ok(all),
        _ if text.contains("PRIVATE KEY") => {
            Err(refusal(path, "holds a private key, and no certificate", "give the certificate's file"))
        }
        _ => Err(refusal(path, "holds no certificate", PEM_HINT)),
    }
}

fn require_valid(path: &Path, certificate: &Certificate) -> Result<()> {
    require_current(certificate, UnixTime::now()).map_err(|_| {
        let validity = certificate.tbs_certificate().validity();
        let cause = format!(
            "holds a certificate that is valid only from {} to {}",
            validity.not_before, validity.not_after
        );
        refusal(path, &cause, "make a new one")
    })
}

/// The certificates to trust, as DER. In a bundle, those that have expired are left out.
pub fn read_trusted(path: &Path) -> Result<Vec<Vec<u8>>> {
    let (valid, expired): (Vec<_>, Vec<_>) =
        read_certificates(path)?.into_iter().partition(|(_, one)| require_valid(path, one).is_ok());
    expired.iter().filter(|_| valid.is_empty()).try_for_each(|(_, one)| require_valid(path, one))?;
    Ok(valid.into_iter().map(|(der, _)| der).collect())
}

pub fn read_client_certificate(origin: Origin, certificate: &Path, key: &Path) -> Result<ClientCertificate> {
    if !origin.0.starts_with("https:") {
        return Err(Error::invalid(
            format!("{} does not use TLS", origin.0),
            "give the origin with https://",
        ));
    }
    let (chain, parsed): (Vec<_>, Vec<_>) = read_certificates(certificate)?.into_iter().unzip();
    require_valid(certificate, &parsed[0])?;
    let text = decode(&crate::files::read_bounded(key, LARGEST_FILE)?).unwrap_or_default();
    if text.contains("ENCRYPTED") {
        return Err(refusal(
            key,
            "holds a key with a passphrase",
            "write a copy without one, with openssl pkey",
        ));
    }
    let secret = PrivateKeyDer::from_pem_slice(text.as_bytes())
        .map_err(|_| refusal(key, "holds no private key", PEM_HINT))?;
    let client = ClientCertificate { origin, chain, key: secret.secret_der().to_vec() };
    let usable = super::certified_key(&client).map_err(|_| {
        refusal(
            key,
            "holds a key that firn cannot use",
            "use RSA of 2048 bits or more, P-256, P-384 or Ed25519",
        )
    })?;
    let certified = parsed[0].tbs_certificate().subject_public_key_info().to_der().unwrap_or_default();
    match usable.key.public_key() {
        Some(own) if own[..] != certified[..] => {
            Err(refusal(key, &format!("is not the key of {}", certificate.display()), "give the pair"))
        }
        _ => Ok(client),
    }
}
