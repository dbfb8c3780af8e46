//! Which requests may change something beyond this machine.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{HostRule, Server};
use crate::address::is_local;
use crate::pattern::UrlPattern;
use crate::text::quote_short;
use crate::{Error, Result};

/// An origin whose host may have wildcards.
#[derive(Clone, Debug)]
pub struct OriginRule {
    text: String,
    is_secure: bool,
    host: HostRule,
}

/// The URLs of POST requests that only read.
#[derive(Clone, Debug)]
pub struct ReadingPost(UrlPattern);

crate::string_form!(OriginRule);
crate::string_form!(ReadingPost);
crate::serialize_as_displayed!(OriginRule, ReadingPost);

impl fmt::Display for OriginRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl fmt::Display for ReadingPost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.text)
    }
}

fn too_wide(text: &str) -> Error {
    Error::invalid(
        format!("{} fits every site, and so would be a stored approval", quote_short(text)),
        "name what is meant, or mark the test with externalWrite",
    )
}

impl FromStr for OriginRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.trim().trim_end_matches('/').split_once("://");
        let parts = parts.and_then(|(scheme, host)| {
            let is_secure =
                ["http", "https"].iter().position(|known| scheme.eq_ignore_ascii_case(known))? == 1;
            Some((is_secure, host.parse::<HostRule>().ok()?))
        });
        let (is_secure, mut host) = parts.ok_or_else(|| {
            Error::invalid(
                format!("{} is no web origin", quote_short(text)),
                "write it like https://staging.example.com or https://*.preview.example.com",
            )
        })?;
        if !text.ends_with(":*") {
            host.port.get_or_insert(if is_secure { 443 } else { 80 });
        }
        if host.is_about_all() {
            Err(too_wide(text))
        } else {
            Ok(Self { text: text.to_owned(), is_secure, host })
        }
    }
}

impl FromStr for ReadingPost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let pattern: UrlPattern = text.strip_prefix("POST ").unwrap_or(text).trim().parse()?;
        if pattern.regex.is_match("https://any.invalid/any") {
            Err(too_wide(text))
        } else {
            Ok(Self(pattern))
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WritePolicy {
    pub local_origins: Vec<OriginRule>,
    pub reading_posts: Vec<ReadingPost>,
}

impl OriginRule {
    pub fn fits(&self, url: &Url) -> bool {
        self.is_secure == (url.scheme() == "https")
            && Server::of(url).is_some_and(|server| self.host.fits(&server))
    }
}

impl WritePolicy {
    pub fn is_external_write(&self, method: &str, url: &Url) -> bool {
        let only_reads = ["GET", "HEAD", "OPTIONS"].contains(&method)
            || (method == "POST"
                && self.reading_posts.iter().any(|post| post.0.regex.is_match(url.as_str())));
        matches!(url.scheme(), "http" | "https")
            && !only_reads
            && !is_local(url)
            && !self.local_origins.iter().any(|origin| origin.fits(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_named_is_excused() {
        let policy = WritePolicy {
            local_origins: vec!["https://*.preview.test/".parse().unwrap()],
            reading_posts: vec!["POST https://api.test/graphql".parse().unwrap()],
        };
        for (method, url, is_write) in [
            ("PUT", "https://a.preview.test/x", false),
            ("PUT", "http://a.preview.test:443/x", true),
            ("PUT", "https://a.preview.test:8443/x", true),
            ("POST", "https://api.test/graphql?op=1", false),
            ("DELETE", "https://api.test/graphql", true),
            ("POST", "https://api.test/graphql/admin", true),
            ("POST", "http://localhost:1/", false),
            ("GET", "https://api.test/", false),
        ] {
            assert_eq!(policy.is_external_write(method, &url.parse().unwrap()), is_write, "{method} {url}");
        }
        assert!(
            ["https://*", "staging.test", "https://a.test/path"]
                .iter()
                .all(|text| text.parse::<OriginRule>().is_err())
        );
        assert!(["*", "/*", "re:.", "PUT /x"].iter().all(|text| text.parse::<ReadingPost>().is_err()));
    }
}
