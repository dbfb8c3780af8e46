//! URLs as people type them.

use std::str::FromStr;

use url::{Host, Url};

use crate::boundary::{Destinations, Server};
use crate::text::quote_short;
use crate::{Code, Error, Hint, Result, redact};

#[derive(Clone, Debug, PartialEq)]
pub struct Address(Url);

crate::string_form!(Address, |address| address.0.as_str());

impl Address {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
    /// The URL, if a browser may be sent there.
    pub fn permitted(&self, allow_file: bool) -> Result<&Url> {
        let refuse = |hint: Hint| {
            Error::new(Code::UrlRefused, format!("{}: URLs are not opened", self.0.scheme()), hint)
        };
        match self.0.scheme() {
            "http" | "https" => Ok(&self.0),
            "about" if self.0.path() == "blank" => Ok(&self.0),
            "file" if allow_file => Ok(&self.0),
            "file" => Err(refuse(Hint::AllowFile)),
            "chrome-extension" => {
                Err(refuse("load the extension first, with firn extension load DIR".into()))
            }
            _ => Err(refuse("use an http or https URL".into())),
        }
    }

    /// Like `permitted`, and refuses a literal link-local or metadata host that `destinations` does not name.
    pub fn permitted_by(&self, destinations: &Destinations, allow_file: bool) -> Result<&Url> {
        let url = self.permitted(allow_file)?;
        let Some(rule) = Server::of(url).and_then(|server| destinations.default_objection(&server, &[]))
        else {
            return Ok(url);
        };
        Err(rule.not_loaded(url.as_str()).with_hint("if that very host is meant, name it with --allow-host"))
    }

    /// The URL, if it names a page of an extension.
    pub fn in_extension(&self) -> Option<&Url> {
        (self.0.scheme() == "chrome-extension").then_some(&self.0)
    }
}

/// A scheme, host and port, such as `https://example.com`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Origin(pub String);

crate::string_form!(Origin);

impl Origin {
    /// `None` unless the URL is on the web.
    pub fn of(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(Self(url.origin().ascii_serialization()))
    }
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::of(text.parse::<Address>()?.0.as_str()).ok_or_else(|| {
            Error::invalid(
                format!("{} is no web origin", quote_short(text)),
                "write it like https://example.com",
            )
        })
    }
}

/// Whether the name is `localhost` or a subdomain of it.
pub fn is_loopback_name(name: &str) -> bool {
    name == "localhost" || name.ends_with(".localhost")
}

/// Whether `url` names this machine.
pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => is_loopback_name(name),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let invalid = |cause: &dyn std::fmt::Display| {
            let message = format!("{} is not a URL ({cause})", quote_short(&redact::text(text)));
            Error::invalid(message, "write it like https://example.com/page or localhost:3000")
        };
        if text.starts_with(['/', '.', '~']) {
            return Err(invalid(&"it looks like a path; files need file:// and --allow-file"));
        }
        // In `localhost:3000` the part before the colon is no scheme.
        let has_scheme = text.split_once(':').is_some_and(|(before, after)| {
            before.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
                && !after.starts_with(|character: char| character.is_ascii_digit())
        });
        if has_scheme {
            return Url::parse(text).map(Self).map_err(|cause| invalid(&cause));
        }
        let plain = Url::parse(&format!("http://{text}")).map_err(|cause| invalid(&cause))?;
        if is_local(&plain) {
            return Ok(Self(plain));
        }
        Url::parse(&format!("https://{text}")).map(Self).map_err(|cause| invalid(&cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(text: &str) -> Result<String, Code> {
        let address: Address = text.parse().map_err(|error: Error| error.code)?;
        address.permitted(false).map(Url::to_string).map_err(|error| error.code)
    }

    #[test]
    fn completes_and_refuses() {
        assert_eq!(open("example.test/a?b=c:d").unwrap(), "https://example.test/a?b=c:d");
        assert_eq!(open("localhost:3000").unwrap(), "http://localhost:3000/");
        assert_eq!(open("[::1]:80/x").unwrap(), "http://[::1]/x");
        assert_eq!(open("about:blank").unwrap(), "about:blank");
        for text in ["", "http://", "not a url", "./index.html", "http://a:99999"] {
            assert_eq!(open(text), Err(Code::InvalidInput), "{text}");
        }
        for text in
            ["file:///tmp/a", "javascript:alert(1)", "chrome://version", "data:text/html,a", "htp://a"]
        {
            assert_eq!(open(text), Err(Code::UrlRefused), "{text}");
        }
    }
}
