//! `HOST[:PORT]` with wildcards, as people write it in a rule.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use url::Host;

use super::Server;
use super::addresses::{Network, effective_address};
use crate::text::quote_short;
use crate::{Error, Result};

const LONGEST: usize = 300;

#[derive(Clone, Debug, PartialEq)]
enum Hosts {
    All,
    /// A glob for host names, in lower-case ASCII. `*` is any text.
    Names(String),
    Addresses(Network),
}

#[derive(Clone, Debug, PartialEq)]
pub struct HostRule {
    text: String,
    hosts: Hosts,
    pub(super) port: Option<u16>,
}

crate::string_form!(HostRule);
crate::serialize_as_displayed!(HostRule);

impl fmt::Display for HostRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

/// Parses `10.1.*` as an address range. As a name glob it would also match `10.1.evil.example`.
fn starred_network(text: &str) -> Option<Network> {
    let start = text.trim_end_matches(['.', '*']);
    let known = start.split('.').count();
    let is_starred = text.ends_with(".*") && known < 4;
    is_starred.then(|| Network::parse(&format!("{start}{}/{}", ".0".repeat(4 - known), known * 8)))?
}

fn parse_hosts(text: &str) -> Option<Hosts> {
    if let Some(network) = Network::parse(text).or_else(|| starred_network(text)) {
        return Some(Hosts::Addresses(network));
    }
    Some(match Host::parse(text).ok()? {
        Host::Ipv4(address) => Hosts::Addresses(Network::of(address.into())),
        Host::Ipv6(address) => Hosts::Addresses(Network::of(address.into())),
        Host::Domain(name) if name == "*" => Hosts::All,
        Host::Domain(name) => {
            let name = name.strip_suffix('.').unwrap_or(&name);
            let is_label = |label: &str| {
                !label.is_empty()
                    && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_*".contains(&byte))
            };
            name.split('.').all(is_label).then(|| Hosts::Names(name.to_owned()))?
        }
    })
}

impl FromStr for HostRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let parse =
            || match text.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']')) {
                Some((host, "*")) => Some((parse_hosts(host)?, None)),
                Some((host, port)) => {
                    Some((parse_hosts(host)?, Some(port.parse().ok().filter(|port| *port > 0)?)))
                }
                None => Some((parse_hosts(text)?, None)),
            };
        let (hosts, port) = (text.len() <= LONGEST).then(parse).flatten().ok_or_else(|| {
            Error::invalid(
                format!("{} is no host", quote_short(&crate::redact::text(text))),
                "give one host without a scheme or path, like example.com, *.example.com, localhost:3000 or 10.0.0.0/8",
            )
        })?;
        Ok(Self { text: text.to_owned(), hosts, port })
    }
}

fn fits_glob(glob: &str, name: &str) -> bool {
    let Some((start, rest)) = glob.split_once('*') else { return glob == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between
        .and_then(|name| middle.split('*').try_fold(name, |name, part| Some(name.split_once(part)?.1)))
        .is_some()
}

impl HostRule {
    /// Matches the host as it is written: a name never matches an address rule, whatever it resolves to.
    pub fn fits(&self, server: &Server) -> bool {
        self.port.is_none_or(|port| port == server.port)
            && match (&self.hosts, server.address()) {
                (Hosts::All, _) => true,
                (Hosts::Names(glob), None) => fits_glob(glob, &server.host),
                (Hosts::Addresses(network), Some(address)) => network.holds(address),
                _ => false,
            }
    }

    pub(super) fn is_about_addresses(&self) -> bool {
        matches!(self.hosts, Hosts::Addresses(_))
    }

    pub(super) fn is_exact(&self) -> bool {
        !self.text.trim_end_matches(":*").contains(['*', '/'])
    }

    pub(super) fn is_about_all(&self) -> bool {
        self.hosts == Hosts::All
    }

    pub(super) fn covers(&self, address: IpAddr, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
            && matches!(self.hosts, Hosts::Addresses(network) if network.holds(address) || network.holds(effective_address(address)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fits(rule: &str, url: &str) -> bool {
        rule.parse::<HostRule>().unwrap().fits(&Server::of(&url.parse().unwrap()).unwrap())
    }

    #[test]
    fn each_spelling_fits_its_hosts_and_no_others() {
        for (rule, fitting, other) in [
            ("Example.com.", "https://EXAMPLE.com.:8/", "https://a.example.com"),
            ("example.com:443", "wss://example.com", "http://example.com"),
            ("*.example.com", "http://a.b.example.com", "http://example.com"),
            ("*.example.com:*", "http://a.example.com:1", "http://a.example.com.evil.test"),
            ("example.com", "http://example.com", "http://example.com@evil.test"),
            ("pr-*-web.test", "http://pr-7-web.test", "http://pr-web.test"),
            ("bücher.test", "http://xn--bcher-kva.test", "http://bucher.test"),
            ("127.0.0.1", "http://0x7f.1", "http://localhost"),
            ("2130706433:80", "http://[::ffff:127.0.0.1]", "http://127.0.0.1:81"),
            ("10.1.*", "http://10.1.2.3", "http://10.1.evil.test"),
            ("10.0.0.0/8:80", "http://10.9.9.9", "http://11.0.0.0"),
            ("::1", "http://[0::1]:3", "http://[::2]"),
            ("[::1]:3", "http://[::1]:3", "http://[::1]"),
            ("*:443", "https://1.2.3.4", "http://a.test"),
        ] {
            assert!(fits(rule, fitting) && !fits(rule, other), "{rule}");
        }
        for bad in [
            "",
            "https://a.test",
            "a.test/x",
            "a,b",
            "a b",
            "a:0",
            "a:99999",
            "a:",
            ".a.test",
            "1.2.3.4/33",
            "u@a",
        ] {
            assert!(bad.parse::<HostRule>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_glob_agrees_with_its_regular_expression(glob in "[ab.*]{0,7}", name in "[ab.]{0,8}") {
            let pattern = format!("^{}$", glob.replace('.', r"\.").replace('*', ".*"));
            prop_assert_eq!(fits_glob(&glob, &name), regex_lite::Regex::new(&pattern).unwrap().is_match(&name));
        }

        #[test]
        fn a_domain_s_rule_fits_no_name_that_only_looks_like_it(domain in "[g-w]{1,8}\\.test", more in "[g-w]{1,8}") {
            for rule in [domain.clone(), format!("*.{domain}")] {
                for host in [format!("{more}{domain}"), format!("a.{domain}.{more}"), format!("{domain}@{more}")] {
                    let url = format!("http://{host}/{domain}");
                    prop_assert!(!fits(&rule, &url));
                }
            }
        }

        #[test]
        fn whatever_parses_is_stored_as_itself(text in r"[a0-9*.:/\[\] é]{0,12}") {
            if let Ok(rule) = text.parse::<HostRule>() {
                prop_assert_eq!(serde_json::from_value::<HostRule>(serde_json::json!(rule)).unwrap(), rule);
            }
        }
    }
}
