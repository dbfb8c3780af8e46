//! An upstream proxy as users write it.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::Url;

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
    /// `None` for `off`.
    pub fn chosen(text: &str) -> Result<Option<Self>> {
        if text == "off" { Ok(None) } else { text.parse().map(Some) }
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
