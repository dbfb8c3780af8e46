//! Judges a server by its name, and then by the addresses that the name has.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::HostRule;
use super::addresses::{is_link_local_or_metadata, is_metadata_name, is_private};
use crate::address::is_loopback_name;
use crate::load_failure::LoadFailure;
use crate::text::shorten;

/// A host in its one canonical spelling, and a port.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Server {
    pub host: String,
    pub port: u16,
}

impl Server {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        let host = match Host::parse(host).ok()? {
            Host::Domain(name) => name.trim_end_matches('.').to_owned(),
            Host::Ipv4(address) => address.to_string(),
            Host::Ipv6(address) => address.to_canonical().to_string(),
        };
        Some(Self { host, port })
    }

    /// `None` for a URL that leads to no server.
    pub fn of(url: &Url) -> Option<Self> {
        Self::new(url.host_str()?, url.port_or_known_default()?)
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// The addresses of an IP literal or of `localhost`, which as in a browser need no resolver.
    fn own_addresses(&self) -> Option<Vec<IpAddr>> {
        let loopback = || vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        self.address().map(|address| vec![address]).or_else(|| is_loopback_name(&self.host).then(loopback))
    }

    pub fn is_loopback(&self) -> bool {
        self.own_addresses().is_some_and(|all| all[0].is_loopback())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.address() {
            Some(address) => SocketAddr::new(address, self.port).fmt(out),
            None => write!(out, "{}:{}", self.host, self.port),
        }
    }
}

/// The rules from one source: flags, a config or a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct HostPolicy {
    /// If not empty, no other host may be reached.
    pub allow_hosts: Vec<HostRule>,
    pub deny_hosts: Vec<HostRule>,
    pub deny_private: bool,
}

impl fmt::Display for HostPolicy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = [("allow-host", &self.allow_hosts), ("deny-host", &self.deny_hosts)];
        let lists = lists.into_iter().filter(|(_, rules)| !rules.is_empty());
        let lists = lists.map(|(name, rules)| format!("{name} {}", listed(rules)));
        let parts: Vec<_> = lists.chain(self.deny_private.then(|| "deny-private".to_owned())).collect();
        out.write_str(&parts.join("; "))
    }
}

fn listed(rules: &[HostRule]) -> String {
    rules.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl HostPolicy {
    /// Whether an allow rule other than `*` fits this IP literal or `localhost`, exempting it from `deny_private`.
    fn spells_out(&self, server: &Server) -> bool {
        server.own_addresses().is_some()
            && self.allow_hosts.iter().any(|rule| !rule.is_about_all() && rule.fits(server))
    }

    fn objection(&self, server: &Server, addresses: &[IpAddr]) -> Option<String> {
        let denies = |rule: &&HostRule| {
            rule.fits(server) || addresses.iter().any(|address| rule.covers(*address, server.port))
        };
        if let Some(rule) = self.deny_hosts.iter().find(denies) {
            return Some(format!("deny-host {rule} ({server})"));
        }
        if !self.allow_hosts.is_empty() && !self.allow_hosts.iter().any(|rule| rule.fits(server)) {
            return Some(format!(
                "allow-host {} ({server} is not on it)",
                shorten(&listed(&self.allow_hosts), 80)
            ));
        }
        let private = addresses.iter().find(|address| is_private(**address));
        private
            .filter(|_| self.deny_private && !self.spells_out(server))
            .map(|address| format!("deny-private ({server} is at {address})"))
    }
}

pub enum Refusal {
    Blocked(LoadFailure),
    Unresolved(io::Error),
}

pub fn system_resolver(name: &str) -> io::Result<Vec<IpAddr>> {
    Ok((name, 0).to_socket_addrs()?.map(|found| found.ip()).collect())
}

/// Policies that must all agree, so that none can loosen another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Destinations(Vec<HostPolicy>);

impl fmt::Display for Destinations {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; and "))
    }
}

impl Destinations {
    pub fn and(mut self, policy: HostPolicy) -> Self {
        self.0.extend((policy != HostPolicy::default() && !self.0.contains(&policy)).then_some(policy));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a name must be resolved to be judged.
    pub fn is_about_addresses(&self) -> bool {
        self.0
            .iter()
            .any(|policy| policy.deny_private || policy.deny_hosts.iter().any(HostRule::is_about_addresses))
    }

    fn objection(&self, server: &Server, addresses: &[IpAddr]) -> Option<LoadFailure> {
        let rule = self.0.iter().find_map(|policy| policy.objection(server, addresses));
        rule.map(LoadFailure::host_rule).or_else(|| self.default_objection(server, addresses))
    }

    /// Refuses link-local and cloud metadata hosts, even without a policy, unless an exact allow rule names one.
    pub fn default_objection(&self, server: &Server, addresses: &[IpAddr]) -> Option<LoadFailure> {
        let is_plainly_so =
            is_metadata_name(&server.host) || server.address().is_some_and(is_link_local_or_metadata);
        let mut allowed = self.0.iter().flat_map(|policy| &policy.allow_hosts);
        let is_meant = is_plainly_so && allowed.any(|rule| rule.is_exact() && rule.fits(server));
        let is_so = is_plainly_so || addresses.iter().any(|address| is_link_local_or_metadata(*address));
        (is_so && !is_meant).then(|| {
            LoadFailure::host_rule(format!("default ({server} is link-local or a cloud's metadata service)"))
        })
    }

    /// Applies the rules that can be checked without resolving the server's name.
    pub fn judge_name(&self, server: &Server) -> Result<(), LoadFailure> {
        self.objection(server, &server.own_addresses().unwrap_or_default()).map_or(Ok(()), Err)
    }

    /// The addresses to connect to. A name that is refused is not resolved, since that alone would carry data out.
    pub fn admit(
        &self,
        server: &Server,
        resolve: impl FnOnce(&str) -> io::Result<Vec<IpAddr>>,
    ) -> Result<Vec<SocketAddr>, Refusal> {
        self.judge_name(server).map_err(Refusal::Blocked)?;
        let mut addresses =
            server.own_addresses().map_or_else(|| resolve(&server.host), Ok).map_err(Refusal::Unresolved)?;
        // IPv4 first: the addresses are tried in turn, and IPv6 more often hangs.
        addresses.sort_by_key(IpAddr::is_ipv6);
        match self.objection(server, &addresses) {
            Some(rule) => Err(Refusal::Blocked(rule)),
            None => Ok(addresses.into_iter().map(|address| SocketAddr::new(address, server.port)).collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    /// Nothing is sent anywhere: every name has the addresses in `resolved`.
    fn verdict(policies: Value, host: &str, resolved: &[&str]) -> String {
        let destinations: Destinations = serde_json::from_value(policies).unwrap();
        let resolve = |_: &str| Ok(resolved.iter().map(|address| address.parse().unwrap()).collect());
        match destinations.admit(&Server::new(host, 80).unwrap(), resolve) {
            Ok(addresses) => addresses[0].to_string(),
            Err(Refusal::Blocked(rule)) => rule.text.split(' ').nth(2).unwrap().to_owned(),
            Err(Refusal::Unresolved(cause)) => cause.to_string(),
        }
    }

    #[test]
    fn link_local_and_metadata_are_refused_in_any_spelling_unless_spelt_out() {
        for host in [
            "169.254.169.254",
            "2852039166",
            "0xa9fea9fe",
            "0251.0376.0251.0376",
            "169.254.43518",
            "169.254.169.254.",
            "①⑥⑨.254.1.1",
            "[::ffff:169.254.169.254]",
            "[64:ff9b::a9fe:a9fe]",
            "[2002:a9fe:a9fe::]",
            "[::a9fe:a9fe]",
            "[fe80::1]",
            "[fd00:ec2::254]",
            "100.100.100.200",
            "Metadata.Google.Internal.",
        ] {
            assert_eq!(verdict(json!([]), host, &[]), "default", "{host}");
            assert_eq!(
                verdict(json!([{"allowHosts": ["*", "*.internal", "0.0.0.0/0"]}]), host, &[]),
                "default",
                "{host}"
            );
        }
        assert_eq!(verdict(json!([{"allowHosts": ["a.test"]}]), "a.test", &["169.254.1.1"]), "default");
        assert_eq!(verdict(json!([{"allowHosts": ["169.254.1.1"]}]), "169.254.1.1", &[]), "169.254.1.1:80");
    }

    #[test]
    fn a_name_is_judged_by_every_address_that_it_has() {
        let private = json!([{"denyPrivate": true, "allowHosts": ["*", "a.test", "localhost:80"]}]);
        for address in [
            "10.0.0.1",
            "172.31.0.1",
            "192.168.0.1",
            "100.64.0.1",
            "127.1.1.1",
            "0.0.0.0",
            "::1",
            "::",
            "fd12::1",
            "::ffff:10.0.0.1",
        ] {
            assert_eq!(
                verdict(private.clone(), "a.test", &["203.0.113.1", address]),
                "deny-private",
                "{address}"
            );
        }
        assert_eq!(verdict(private.clone(), "a.test", &["2001:db8::1", "172.32.0.1"]), "172.32.0.1:80");
        assert_eq!(verdict(private.clone(), "localhost", &[]), "127.0.0.1:80");
        assert_eq!(verdict(private, "a.localhost", &["203.0.113.1"]), "deny-private");
        for host in ["a.test", "localhost", "0.0.0.0", "127.1"] {
            assert_eq!(
                verdict(json!([{"denyHosts": ["127.0.0.1"]}]), host, &["127.0.0.1"]),
                "deny-host",
                "{host}"
            );
        }
    }

    #[test]
    fn no_policy_loosens_another_and_a_refused_name_is_never_resolved() {
        let both = json!([{"allowHosts": ["*.test"], "denyHosts": ["b.test"]}, {"allowHosts": ["a.test", "b.test", "c.example"]}]);
        let verdicts = ["a.test", "b.test", "c.test", "c.example"]
            .map(|host| verdict(both.clone(), host, &["203.0.113.1"]));
        assert_eq!(verdicts, ["203.0.113.1:80", "deny-host", "allow-host", "allow-host"]);
        let destinations: Destinations = serde_json::from_value(both).unwrap();
        assert!(destinations.admit(&Server::new("c.test", 80).unwrap(), |_| unreachable!()).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_spelling_of_an_address_gets_one_verdict(first in prop::sample::select(vec![8u32, 10, 100, 127, 169, 172, 192]), rest in 1u32..1 << 24) {
            let address = Ipv4Addr::from_bits(first << 24 | rest);
            let is_refused = |host: String| verdict(json!([{"denyPrivate": true}]), &host, &[]) == "deny-private";
            let expected = is_refused(address.to_string());
            prop_assert!(expected || !(address.is_private() || address.is_loopback() || address.is_link_local()));
            for host in [address.to_bits().to_string(), format!("{:#x}", address.to_bits()), format!("0{first:o}.{rest}"), format!("[::ffff:{address}]"), format!("[64:ff9b::{address}]")] {
                prop_assert_eq!(is_refused(host), expected);
            }
        }
    }
}
