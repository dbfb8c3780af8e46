//! Cookies as other programs write them: a Netscape `cookies.txt`, and the JSON of Playwright, Puppeteer, Selenium and
//! cookie-export extensions. Errors never quote a value, which may be a credential.

use firn_core::cookies::SameSite;
use firn_core::text::quote_short;
use firn_protocol::commands::Cookie;
use serde::Deserialize;

const HTTP_ONLY: &str = "#HttpOnly_";
/// The end of the year 9999. The browser shortens any long life, but refuses a time that it cannot hold.
const LATEST: f64 = 253_402_300_799.0;
const OF_SESSION: f64 = -1.0;

/// The domain as the browser takes it: with a dot in front if subdomains get the cookie too.
fn scoped(domain: &str, with_subdomains: bool) -> String {
    let host = domain.trim_start_matches('.');
    let is_address = matches!(url::Host::parse(host), Ok(url::Host::Ipv4(_) | url::Host::Ipv6(_)));
    format!("{}{host}", if with_subdomains && !is_address { "." } else { "" })
}

fn cookie_in_line(line: &str) -> Result<Cookie, String> {
    let (line, http_only) = line.strip_prefix(HTTP_ONLY).map_or((line, false), |rest| (rest, true));
    // An editor or a chat may have turned the tabs into spaces, and dropped the one before an empty value.
    let fields = match line.contains('\t') {
        true => Vec::from_iter(line.splitn(7, '\t').map(str::trim)),
        false => Vec::from_iter(line.split_whitespace()),
    };
    let [domain, subdomains, path, secure, expiry, name, ref value @ ..] = fields[..] else {
        return Err(format!("a cookie has 7 fields with tabs between, and this line has {}", fields.len()));
    };
    let flag = |text: &str, place| {
        text.to_ascii_lowercase().parse::<bool>().map_err(|_| format!("field {place} must be TRUE or FALSE"))
    };
    let seconds = if expiry.is_empty() {
        Some(0.0)
    } else {
        expiry.parse::<f64>().ok().filter(|time| time.is_finite())
    };
    let seconds = seconds.ok_or("field 5 must be the expiry in seconds since 1970, or 0")?;
    if !path.starts_with('/') {
        return Err("field 3 must be a path that begins with /".into());
    }
    // wget writes the port, which is no part of a cookie's scope.
    let host = domain
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(domain, |(host, _)| host);
    // Python's cookie jar adds that ending to a name without a dot.
    let host = if host == "localhost.local" { "localhost" } else { host };
    url::Host::parse(host.trim_start_matches('.')).map_err(|_| "field 1 must be a domain")?;
    Ok(Cookie {
        name: name.into(),
        value: value.join(" "),
        domain: scoped(host, flag(subdomains, 2)?),
        path: path.into(),
        expires: if seconds <= 0.0 { OF_SESSION } else { seconds.min(LATEST) },
        secure: flag(secure, 4)?,
        http_only,
        ..Cookie::default()
    })
}

/// Each cookie, with the number of its line.
pub(super) fn parse_netscape(text: &str) -> Result<Vec<(usize, Cookie)>, String> {
    let is_cookie = |line: &str| line.starts_with(HTTP_ONLY) || !(line.is_empty() || line.starts_with('#'));
    let text = text.replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim_start)).filter(|(_, line)| is_cookie(line));
    lines
        .map(|(number, line)| {
            cookie_in_line(line)
                .map(|cookie| (number, cookie))
                .map_err(|cause| format!("line {number}: {cause}"))
        })
        .collect()
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a site, or an object with topLevelSite")]
enum Partition {
    Site(String),
    #[serde(rename_all = "camelCase")]
    Key {
        #[serde(alias = "sourceOrigin")]
        top_level_site: Option<String>,
        has_cross_site_ancestor: Option<bool>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a cookie with a name and a value")]
pub(super) struct WrittenCookie {
    name: String,
    value: String,
    domain: Option<String>,
    path: Option<String>,
    /// May stand for the domain and the path.
    url: Option<String>,
    #[serde(alias = "expirationDate", alias = "expiry")]
    expires: Option<f64>,
    session: Option<bool>,
    host_only: Option<bool>,
    http_only: Option<bool>,
    secure: Option<bool>,
    same_site: Option<String>,
    partition_key: Option<Partition>,
    #[serde(rename = "_crHasCrossSiteAncestor")]
    cross_site_ancestor: Option<bool>,
}

impl WrittenCookie {
    pub fn into_cookie(self) -> Result<Cookie, String> {
        let (mut domain, mut path) = (self.domain.unwrap_or_default(), self.path.unwrap_or("/".into()));
        let mut secure = self.secure.unwrap_or_default();
        if let Some(url) = self.url.as_deref().and_then(|url| url::Url::parse(url).ok()) {
            domain = url.host_str().unwrap_or_default().to_owned();
            path = url.path()[..url.path().rfind('/').map_or(0, |slash| slash + 1)].to_owned();
            secure |= url.scheme() == "https";
        }
        if domain.is_empty() || path.is_empty() {
            return Err(format!("the cookie {} needs a domain and a path", quote_short(&self.name)));
        }
        let same_site = match self.same_site.unwrap_or_default().to_ascii_lowercase().as_str() {
            "" | "lax" | "unspecified" => SameSite::Lax,
            "strict" => SameSite::Strict,
            // Firefox exports a cookie without SameSite so, and Chrome refuses None for one that is not secure.
            "no_restriction" if !secure => SameSite::Lax,
            "none" | "no_restriction" => SameSite::None,
            _ => {
                return Err(format!(
                    "the sameSite of {} is not Lax, Strict or None",
                    quote_short(&self.name)
                ));
            }
        };
        let (partition_key, cross_site_ancestor) = match self.partition_key {
            Some(Partition::Key { top_level_site, has_cross_site_ancestor }) => {
                (top_level_site, has_cross_site_ancestor)
            }
            Some(Partition::Site(site)) => (Some(site), self.cross_site_ancestor),
            None => (None, None),
        };
        Ok(Cookie {
            name: self.name,
            value: self.value,
            domain: self.host_only.map_or(domain.clone(), |host_only| scoped(&domain, !host_only)),
            path,
            expires: self
                .expires
                .filter(|_| self.session != Some(true))
                .map_or(OF_SESSION, |time| time.min(LATEST)),
            http_only: self.http_only.unwrap_or_default(),
            secure,
            same_site,
            partition_key,
            cross_site_ancestor,
        })
    }
}
