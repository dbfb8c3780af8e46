//! A config's host rules, its exemptions from the write guard, and its certificates and browser arguments.

use std::path::PathBuf;
use std::str::FromStr;

use firn_core::boundary::{Destinations, HostPolicy, WritePolicy};
use firn_core::browser_options::BrowserOptions;
use firn_core::{Error, Result};
use firn_os::tls;

use super::Compiler;
use crate::config::{ClientCertificate, ConfigPath, Policy};

impl Compiler<'_> {
    fn rules<T: FromStr<Err = Error>>(&self, name: &str, written: &[String]) -> Result<Vec<T>> {
        let parse = |(index, text): (usize, &String)| {
            text.parse().map_err(|error| self.relay(&ConfigPath::of("policy").at(name).at(index), &error))
        };
        written.iter().enumerate().map(parse).collect()
    }

    pub(super) fn boundaries(&self) -> Result<(Destinations, WritePolicy)> {
        let policy: Policy = self.setting(&ConfigPath::of("policy"))?;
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

    /// The config's and the caller's. The files are read only for a plan that will run.
    pub(super) fn browser_options(&self) -> Result<BrowserOptions> {
        let (mut options, browser) = (BrowserOptions::default(), ConfigPath::of("browser"));
        for (index, argument) in self.setting::<Vec<String>>(&browser.at("arguments"))?.iter().enumerate() {
            options.arguments.push(self.parsed(&browser.at("arguments").at(index), argument)?);
        }
        let list = ConfigPath::of("policy/trustCertificates");
        for (index, file) in
            self.setting::<Vec<PathBuf>>(&list)?.iter().enumerate().filter(|_| self.is_live())
        {
            let read = tls::read_trusted(&self.path(&list, file));
            options.certificates.trusted.extend(read.map_err(|error| self.relay(&list.at(index), &error))?);
        }
        let list = browser.at("clientCertificates");
        for (index, ClientCertificate { origin, certificate, key }) in
            self.setting::<Vec<_>>(&list)?.into_iter().enumerate()
        {
            let origin = self.parsed(&list.at(index).at("origin"), &origin)?;
            let [key, certificate] =
                [key.as_ref().unwrap_or(&certificate), &certificate].map(|file| self.path(&list, file));
            let read =
                self.is_live().then(|| tls::read_client_certificate(origin, &certificate, &key)).transpose();
            options.certificates.clients.extend(read.map_err(|error| self.relay(&list.at(index), &error))?);
        }
        Ok(self.choices.browser_options.clone().and(options))
    }
}
