//! What a user may add to a browser's launch: certificates and arguments.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::address::Origin;
use crate::text::{count, quote_short};
use crate::{Error, Result};

pub const TRUST_HINT: &str = "if that is your own server, trust its certificate or its authority with --trust-certificate FILE, or \
    policy.trustCertificates in a config; the certificate must name that host";

/// Parts of the switches that would undo a boundary or take the browser from firn, each with what it is about.
const REFUSED: &[(&[&str], &str)] = &[
    (
        &["certificate", "insecure-localhost", "ssl-", "cipher-suite"],
        "would weaken TLS; use --trust-certificate or policy.trustCertificates",
    ),
    (
        &[
            "web-security",
            "insecure-content",
            "insecure-origin",
            "site-isolation",
            "file-access",
            "allow-sandbox-debugging",
            "address-space",
        ],
        "would turn off a defence of the browser",
    ),
    (&["sandbox", "single-process", "no-zygote", "in-process"], "would take pages out of their sandbox"),
    (
        &["proxy", "host-resolver", "host-rules", "quic", "webrtc-ip", "fixed-http"],
        "would get around the host rules; use --proxy",
    ),
    (&["remote-", "devtools", "net-log", "custom-extension"], "would let others into the browser"),
    (
        &["user-data-dir", "profile-directory", "incognito", "guest", "password-store", "keychain"],
        "would replace the profile; use --profile",
    ),
    (
        &["load-extension", "extensions-except", "load-component", "load-and-launch"],
        "would load an extension; use firn extension load",
    ),
    (&["cmd-prefix", "launcher", "subprocess-path"], "would run another program"),
    (&["headless"], "is firn's to give; use --headful"),
];

/// Parts of the names of features that keep sites apart, or off the local network.
const DEFENSIVE_FEATURES: &[&str] =
    &["isolat", "site-per-process", "networkaccess", "privatenetwork", "sandbox", "mixed", "samesite"];

/// A switch for the browser's command line that leaves every boundary standing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BrowserArgument(String);

crate::string_form!(BrowserArgument);

impl BrowserArgument {
    /// For a browser that is started only to see that it does.
    pub fn resolving_no_name() -> Self {
        Self("--host-resolver-rules=MAP * ~NOTFOUND".into())
    }
}

impl FromStr for BrowserArgument {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Windows reads a switch in any case.
        let lower = text.to_ascii_lowercase();
        let (name, value) = lower.split_once('=').unwrap_or((&lower, ""));
        let is_word = |name: &&str| {
            name.starts_with(char::is_alphanumeric)
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let Some(name) = name.strip_prefix("--").filter(is_word).filter(|_| !text.contains(char::is_control))
        else {
            return Err(Error::invalid(
                format!("{} is no browser switch", quote_short(text)),
                "write it like --lang=nb",
            ));
        };
        let has_any = |text: &str, parts: &[&str]| parts.iter().any(|part| text.contains(part));
        let objection = match name {
            "disable-features" if has_any(value, DEFENSIVE_FEATURES) => {
                Some("would turn off a defence of the browser")
            }
            "blink-settings" if has_any(value, &["security", "insecure", "access"]) => {
                Some("would turn off a defence of the browser")
            }
            _ => REFUSED.iter().find(|(parts, _)| has_any(name, parts)).map(|(_, why)| *why),
        };
        match objection {
            Some(why) => Err(Error::invalid(format!("the browser argument --{name} {why}"), "leave it out")),
            None => Ok(Self(text.to_owned())),
        }
    }
}

impl BrowserArgument {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A certificate with which the client proves itself to one origin. All of it is DER.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ClientCertificate {
    pub origin: Origin,
    pub chain: Vec<Vec<u8>>,
    pub key: Vec<u8>,
}

impl fmt::Debug for ClientCertificate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a client certificate for {}", self.origin.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Certificates {
    /// Servers' own certificates and authorities, as DER, that are trusted beside the system's.
    pub trusted: Vec<Vec<u8>>,
    pub clients: Vec<ClientCertificate>,
}

impl Certificates {
    pub fn is_empty(&self) -> bool {
        self.trusted.is_empty() && self.clients.is_empty()
    }

    pub fn client_for(&self, origin: &str) -> Option<&ClientCertificate> {
        self.clients.iter().find(|client| client.origin.0 == origin)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BrowserOptions {
    pub certificates: Certificates,
    pub arguments: Vec<BrowserArgument>,
    /// Every certificate is accepted, as chrome-devtools-mcp's `--acceptInsecureCerts` asks.
    pub accepts_any_certificate: bool,
}

impl BrowserOptions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn and(mut self, more: Self) -> Self {
        self.certificates.trusted.extend(more.certificates.trusted);
        self.certificates.clients.extend(more.certificates.clients);
        self.arguments.extend(more.arguments);
        self.accepts_any_certificate |= more.accepts_any_certificate;
        self
    }
}

impl fmt::Display for BrowserOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Certificates { trusted, clients } = &self.certificates;
        let parts = ((!trusted.is_empty()).then(|| count(trusted.len(), "trusted certificate")).into_iter())
            .chain(self.accepts_any_certificate.then(|| "any certificate accepted".into()))
            .chain(clients.iter().map(|client| format!("{client:?}")))
            .chain(self.arguments.iter().map(|argument| crate::redact::log(&argument.0)));
        out.write_str(&Vec::from_iter(parts).join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_switch_that_leaves_the_boundaries_standing_is_taken() {
        for taken in [
            "--lang=nb",
            "--use-fake-device-for-media-stream",
            "--disable-gpu",
            "--enable-features=WebMCP",
            "--window-size=800,600",
        ] {
            assert!(taken.parse::<BrowserArgument>().is_ok(), "{taken}");
        }
        for refused in [
            "--disable-web-security",
            "--Disable-Web-Security",
            "-disable-web-security",
            "---no-proxy-server",
            "--no-sandbox",
            "--ignore-certificate-errors-spki-list=x",
            "--remote-debugging-port=9222",
            "--host-resolver-rules=MAP * 127.0.0.1",
            "--disable-features=Translate,IsolateOrigins",
            "--renderer-cmd-prefix=sh",
            "--user-data-dir=/tmp",
            "--lang nb",
            "--",
            "https://example.com",
            "--blink-settings=webSecurityEnabled=false",
        ] {
            assert!(refused.parse::<BrowserArgument>().is_err(), "{refused}");
        }
    }
}
