//! An upstream proxy as users write it, and which one serves a request.

use std::collections::BTreeMap;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::boundary::{HostRule, Server};
use crate::{Error, Result};

#[derive(Clone, PartialEq)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

#[derive(Clone, PartialEq)]
pub struct Proxy {
    /// Scheme, host and port.
    pub server: String,
    pub credentials: Option<Credentials>,
    /// Hosts that are reached directly, separated by commas.
    pub bypass: String,
}

impl Proxy {
    /// Parses the value of `--proxy`. `None` for `off`.
    pub fn chosen(text: &str) -> Result<Option<Self>> {
        if text == "off" { Ok(None) } else { text.parse().map(Some) }
    }
}

/// The proxy that was chosen, or else those that the browser would take from the environment.
#[derive(Clone)]
pub struct Proxies {
    /// The proxy for HTTP. An invalid one fails only the requests that it would serve.
    plain: Option<Result<Proxy>>,
    secure: Option<Result<Proxy>>,
    bypassed: Vec<HostRule>,
    /// As in the browser, a proxy from the environment is not used for loopback.
    bypasses_loopback: bool,
}

fn bypass_rules(list: &str, with_subdomains: bool) -> Vec<HostRule> {
    let spellings = |host: &str| {
        let name = host.trim_start_matches('.');
        let below = (with_subdomains || name != host).then(|| format!("*.{name}"));
        below.into_iter().chain([name.to_owned()])
    };
    // An empty entry would be spelled `*.`, which fits every host.
    let hosts = list.split([',', ';', ' ']).filter(|host| !host.trim_matches('.').is_empty());
    hosts.flat_map(spellings).filter_map(|rule| rule.parse().ok()).collect()
}

impl Proxies {
    pub fn of(chosen: Option<&Proxy>, env: &BTreeMap<String, String>) -> Self {
        let variable = |name: &str| {
            [name.to_owned(), name.to_uppercase()]
                .iter()
                .find_map(|name| env.get(name).filter(|value| !value.is_empty()))
        };
        let proxy = |name: &str| {
            let named = variable("all_proxy")
                .or(variable(name))
                .map(|text| text.replace("socks5h:", "socks5:").parse());
            chosen.cloned().map(Ok).or(named)
        };
        Self {
            plain: proxy("http_proxy"),
            secure: proxy("https_proxy"),
            bypassed: match chosen {
                Some(proxy) => bypass_rules(&proxy.bypass, false),
                None => bypass_rules(variable("no_proxy").map_or("", String::as_str), true),
            },
            bypasses_loopback: chosen.is_none(),
        }
    }

    pub fn for_scheme(&self, is_secure: bool) -> Result<Option<Proxy>> {
        if is_secure { &self.secure } else { &self.plain }.clone().transpose()
    }

    pub fn is_bypassed(&self, server: &Server) -> bool {
        (self.bypasses_loopback && server.is_loopback()) || self.bypassed.iter().any(|rule| rule.fits(server))
    }

    pub fn serving(&self, url: &Url) -> Result<Option<Proxy>> {
        if Server::of(url).is_some_and(|server| self.is_bypassed(&server)) {
            Ok(None)
        } else {
            self.for_scheme(url.scheme() == "https")
        }
    }
}

impl FromStr for Proxy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text may hold a password, so it is not repeated.
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::invalid(
                format!("the proxy is not usable: {cause}"),
                "write it like http://user:password@host:3128 or socks5://host:1080, with %40 for an @ in the password",
            )
        };
        let text = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
        let url = Url::parse(&text).map_err(|cause| invalid(&cause))?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let credentials = (!url.username().is_empty()).then(|| Credentials {
            user: decoded(url.username()),
            password: decoded(url.password().unwrap_or_default()),
        });
        let port = match url.scheme() {
            "http" | "https" => url.port_or_known_default(),
            "socks4" | "socks5" if credentials.is_some() => {
                return Err(invalid(&"the browser cannot sign in to a SOCKS proxy"));
            }
            "socks4" | "socks5" => url.port().or(Some(1080)),
            _ => return Err(invalid(&"its scheme must be http, https, socks4 or socks5")),
        };
        let bypass = match &url.query_pairs().collect::<Vec<_>>()[..] {
            [] => String::new(),
            [(name, hosts)] if name == "bypass" => hosts.to_string(),
            _ => return Err(invalid(&"only ?bypass=HOST,HOST may follow it")),
        };
        let (host, port) = url
            .host_str()
            .zip(port)
            .filter(|_| url.path().len() <= 1)
            .ok_or_else(|| invalid(&"it needs a host, and no path"))?;
        Ok(Self { server: format!("{}://{host}:{port}", url.scheme()), credentials, bypass })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separates_the_server_from_its_credentials() {
        let proxy: Proxy = "ada:p%40ss@host:3128?bypass=localhost,*.test".parse().unwrap();
        assert_eq!((proxy.server.as_str(), proxy.bypass.as_str()), ("http://host:3128", "localhost,*.test"));
        assert_eq!(proxy.credentials.unwrap().password, "p@ss");
        for bad in
            ["", "ftp://a:hunter2@host", "socks5://a:hunter2@host", "http://a:hunter2@host/x", "host?x=1"]
        {
            assert!(!bad.parse::<Proxy>().err().unwrap().to_string().contains("hunter2"));
        }
    }
}
