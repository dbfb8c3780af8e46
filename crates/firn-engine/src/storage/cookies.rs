//! The profile's cookies, in the shape that Playwright gives them.

use firn_chromium::{Done, cdp};
use firn_core::cookies::{self, Partition, SameSite};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use crate::records::now_ms;
use crate::{Browser, TabSet};

fn of_session() -> f64 {
    -1.0
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a dot in front, it is also sent to subdomains.
    #[serde(default)]
    pub domain: String,
    #[serde(default)]
    pub path: String,
    /// Seconds since 1970, or -1.
    #[serde(default = "of_session")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default)]
    pub same_site: SameSite,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(rename = "_crHasCrossSiteAncestor", default, skip_serializing_if = "Option::is_none")]
    pub cross_site_ancestor: Option<bool>,
    /// A file may give this instead of the domain and path.
    #[serde(default, skip_serializing)]
    pub url: Option<String>,
}

impl Cookie {
    pub fn has_expired(&self) -> bool {
        self.expires >= 0.0 && self.expires * 1000.0 <= now_ms()
    }

    fn from_protocol(cookie: cookies::Cookie) -> Self {
        let cookies::Cookie {
            name,
            value,
            domain,
            path,
            expires,
            http_only,
            secure,
            same_site,
            partition_key,
        } = cookie;
        let (partition_key, cross_site_ancestor) =
            partition_key.map(|key| (key.top_level_site, key.has_cross_site_ancestor)).unzip();
        let same_site = same_site.unwrap_or_default();
        Self {
            name,
            value,
            domain,
            path,
            expires,
            http_only,
            secure,
            same_site,
            partition_key,
            cross_site_ancestor,
            url: None,
        }
    }

    fn to_protocol(&self) -> cookies::Cookie {
        let Self { name, value, domain, path, expires, http_only, secure, .. } = self.clone();
        let has_cross_site_ancestor = self.cross_site_ancestor.unwrap_or(true);
        let partition_key = self
            .partition_key
            .clone()
            .map(|top_level_site| Partition { top_level_site, has_cross_site_ancestor });
        cookies::Cookie {
            name,
            value,
            domain,
            path,
            expires: if expires < 0.0 { -1.0 } else { expires },
            http_only,
            secure,
            same_site: Some(self.same_site),
            partition_key,
        }
    }

    fn is(&self, other: &Self) -> bool {
        (&self.name, &self.value, &self.path) == (&other.name, &other.value, &other.path)
            && self.domain.trim_start_matches('.').eq_ignore_ascii_case(other.domain.trim_start_matches('.'))
    }
}

impl TabSet {
    pub async fn cookies(&self, browser: &Browser) -> Result<Vec<Cookie>> {
        let mut cookies: Vec<_> = self.jar(browser).await?.into_iter().map(Cookie::from_protocol).collect();
        cookies.sort_by_cached_key(|cookie| {
            (cookie.domain.trim_start_matches('.').to_owned(), cookie.name.clone(), cookie.path.clone())
        });
        Ok(cookies)
    }

    async fn store(&self, browser: &Browser, cookies: &[Cookie]) -> Result<Done> {
        let cookies: Vec<_> = cookies.iter().map(Cookie::to_protocol).collect();
        browser.call(cdp::browser::set_cookies(&cookies, self.context_id().as_deref())).await
    }

    /// Reads them back, since the browser drops some without a word.
    pub async fn set_cookies(&self, browser: &Browser, cookies: &[Cookie]) -> Result<Vec<Cookie>> {
        let hint = "check its domain, size and characters; SameSite=None and the prefixes __Secure- and __Host- need secure";
        self.store(browser, cookies).await.map_err(|error| match error.code {
            Code::ProtocolError => {
                Error::new(Code::ValueRejected, "the browser finds a cookie invalid, and has set none", hint)
            }
            _ => error,
        })?;
        let mut stored = self.cookies(browser).await?;
        stored.retain(|other| cookies.iter().any(|cookie| other.is(cookie)));
        let mut missing = cookies.iter().filter(|cookie| !stored.iter().any(|other| other.is(cookie)));
        let Some(first) = missing.next() else { return Ok(stored) };
        let others = Some(missing.count())
            .filter(|more| *more > 0)
            .map_or(String::new(), |more| format!(" and {more} more"));
        let message = format!(
            "the browser did not keep the cookie {} for {}{others}",
            quote_short(&first.name),
            first.domain
        );
        Err(Error::new(Code::ValueRejected, message, hint))
    }

    /// Returns how many went.
    pub async fn clear_cookies(&self, browser: &Browser, chosen: impl Fn(&Cookie) -> bool) -> Result<usize> {
        let all = self.cookies(browser).await?;
        let expired: Vec<_> = all
            .iter()
            .filter(|cookie| chosen(cookie))
            .map(|cookie| Cookie { expires: 1.0, ..cookie.clone() })
            .collect();
        if expired.len() == all.len() {
            browser.call(cdp::browser::clear_cookies(self.context_id().as_deref())).await?;
        } else {
            self.store(browser, &expired).await?;
        }
        match self
            .cookies(browser)
            .await?
            .into_iter()
            .find(|left| expired.iter().any(|gone| gone.is(left) && chosen(left)))
        {
            Some(left) => Err(Error::new(
                Code::ValueRejected,
                format!("the cookie {} is still there", quote_short(&left.name)),
                "close the tabs that set it, and try again",
            )),
            None => Ok(expired.len()),
        }
    }
}
