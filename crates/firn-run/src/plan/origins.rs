//! The project's own origins and those that the config names, which decide starting states and where secrets go.

use firn_core::address::{Origin, is_local};
use firn_core::boundary::OriginRule;
use firn_core::secrets::{Secret, origins_in};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use url::Url;

use super::{Compiler, Service, State, Step};
use crate::config::{self, ConfigPath, Text};

#[derive(Clone, Default)]
pub(crate) struct OwnOrigins {
    rules: Vec<OriginRule>,
    /// Whether every loopback origin counts as the project's, because the config does not name all its ports.
    has_all_loopback: bool,
}

impl OwnOrigins {
    pub fn new(services: &[Service], local_origins: &[OriginRule]) -> Self {
        let ports = services.iter().flat_map(|service| &service.ports);
        let hosts = ["localhost", "*.localhost", "127.0.0.1", "0.0.0.0", "[::1]"];
        let spellings = ports.flat_map(|port| {
            hosts.map(|host| ["http", "https"].map(|scheme| format!("{scheme}://{host}:{port}")))
        });
        let ready_at = services
            .iter()
            .filter_map(|service| Some(service.ready_url.as_ref()?.origin().ascii_serialization()));
        let of_services = spellings.flatten().chain(ready_at).filter_map(|origin| origin.parse().ok());
        Self {
            rules: of_services.chain(local_origins.iter().cloned()).collect(),
            has_all_loopback: services.is_empty() || services.iter().any(|service| service.ports.is_empty()),
        }
    }

    pub fn has(&self, url: &Url) -> bool {
        (self.has_all_loopback && is_local(url)) || self.rules.iter().any(|rule| rule.fits(url))
    }
}

impl Compiler<'_> {
    /// A test's starting state. One that reaches nothing of the project's own defaults to the shared profile.
    pub(super) fn state(&self, written: Option<config::State>, steps: &[Step]) -> State {
        let config = self.config;
        let has_own = !self.own_origins.rules.is_empty()
            || !config.services.is_empty()
            || !config.browser.extensions.is_empty()
            || steps.iter().filter_map(Step::web_page).any(|url| self.own_origins.has(&url));
        match written.or(config.browser.state) {
            Some(config::State::Clean) => State::Clean,
            None if has_own && !self.project.is_seer_s() => State::Clean,
            _ => State::Shared,
        }
    }

    pub(super) fn named_origins(&self) -> Vec<OriginRule> {
        let of_urls = self.named.take().into_iter().filter_map(|origin| origin.parse().ok());
        of_urls.chain(self.own_origins.rules.iter().cloned()).collect()
    }

    /// The origins that a secret is bound to. A stored secret's take precedence over `NAME_ORIGIN`.
    fn binding(&self, place: &ConfigPath, name: &str) -> Result<Vec<Origin>> {
        let variable = format!("{name}_ORIGIN");
        let of_variable = || origins_in(&variable, &self.variable(&variable).unwrap_or_default());
        self.run_host
            .secret_origins(name)
            .map_or_else(of_variable, Ok)
            .map_err(|error| self.relay(place, &error))
    }

    /// Text that a step enters into a page. If it is a secret, the page's origin is checked then.
    pub(super) fn entered_text(&self, place: &ConfigPath, text: &Text) -> Result<String> {
        let value = self.text(place, text)?;
        if let (Text::Secret(config::Secret { from_env: name, .. }), true) = (text, self.is_live()) {
            let secret = Secret { value: value.clone(), origins: self.binding(place, name)? };
            self.bound_secrets.borrow_mut().push((name.clone(), secret));
        }
        Ok(value)
    }

    /// Text that an API test sends to `url`.
    pub(super) fn sent_text(&self, place: &ConfigPath, text: &Text, url: &Url) -> Result<String> {
        if let (Text::Secret(config::Secret { from_env: name, .. }), true) = (text, self.is_live()) {
            let (origins, origin) = (self.binding(place, name)?, url.origin().ascii_serialization());
            if !origins.is_empty() && origins.iter().all(|own| own.0 != origin) {
                let cause =
                    format!("the secret {} is bound to other origins than {origin}", quote_short(name));
                return Err(Error {
                    code: Code::SecretRefused,
                    ..self.error(place, &cause, "check the test's url, or add its origin to the secret's")
                });
            }
        }
        self.text(place, text)
    }
}
