//! A config's host rules, and its exemptions from the write guard.

use std::str::FromStr;

use firn_core::boundary::{Destinations, HostPolicy, WritePolicy};
use firn_core::{Error, Result};

use super::Compiler;
use crate::config::ConfigPath;

impl Compiler<'_> {
    fn rules<T: FromStr<Err = Error>>(&self, name: &str, written: &[String]) -> Result<Vec<T>> {
        let parse = |(index, text): (usize, &String)| {
            text.parse().map_err(|error| self.relay(&ConfigPath::of("policy").at(name).at(index), &error))
        };
        written.iter().enumerate().map(parse).collect()
    }

    pub(super) fn boundaries(&self) -> Result<(Destinations, WritePolicy)> {
        let policy = &self.config.policy;
        if policy.allow_hosts.as_ref().is_some_and(Vec::is_empty) {
            let place = ConfigPath::of("policy").at("allowHosts");
            return Err(self.error(
                &place,
                "an empty list could mean no host or any",
                "name the hosts, or leave it out",
            ));
        }
        let hosts = HostPolicy {
            allow_hosts: self.rules("allowHosts", policy.allow_hosts.as_deref().unwrap_or_default())?,
            deny_hosts: self.rules("denyHosts", &policy.deny_hosts)?,
            deny_private: policy.deny_private,
        };
        let writes = WritePolicy {
            local_origins: self.rules("localOrigins", &policy.local_origins)?,
            reading_posts: self.rules("readOnlyRequests", &policy.read_only_requests)?,
        };
        Ok((Destinations::default().and(self.choices.hosts.clone()).and(hosts), writes))
    }
}
