//! The profile's cookies, in the shape that Playwright gives them.

use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::records::now_ms;
use crate::{Browser, TabSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SameSite {
    #[default]
    Lax,
    Strict,
    None,
}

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

    fn from_protocol(mut cookie: Value) -> Option<Self> {
        if let Some(partition) = cookie.get("partitionKey").cloned() {
            cookie["partitionKey"] = partition["topLevelSite"].clone();
            cookie["_crHasCrossSiteAncestor"] = partition["hasCrossSiteAncestor"].clone();
        }
        serde_json::from_value(cookie).ok()
    }

    fn to_protocol(&self) -> Value {
        let mut cookie = json!({
            "name": self.name, "value": self.value, "domain": self.domain, "path": self.path,
            "httpOnly": self.http_only, "secure": self.secure, "sameSite": self.same_site,
        });
        if self.expires >= 0.0 {
            cookie["expires"] = self.expires.into();
        }
        if let Some(site) = &self.partition_key {
            cookie["partitionKey"] = json!({"topLevelSite": site, "hasCrossSiteAncestor": self.cross_site_ancestor.unwrap_or(true)});
        }
        cookie
    }

    fn is(&self, other: &Self) -> bool {
        (&self.name, &self.value, &self.path) == (&other.name, &other.value, &other.path)
            && self.domain.trim_start_matches('.').eq_ignore_ascii_case(other.domain.trim_start_matches('.'))
    }
}

impl TabSet {
    /// The parameters of a call about storage, for the context that these tabs use.
    pub(crate) fn in_context(&self, mut params: Value) -> Value {
        self.context_id().into_iter().for_each(|context| params["browserContextId"] = context.into());
        params
    }

    pub async fn cookies(&self, browser: &Browser) -> Result<Vec<Cookie>> {
        let reply = browser.call("Storage.getCookies", self.in_context(json!({}))).await?;
        let mut cookies: Vec<_> = reply["cookies"]
            .as_array()
            .into_iter()
            .flatten()
            .cloned()
            .filter_map(Cookie::from_protocol)
            .collect();
        cookies.sort_by_cached_key(|cookie| {
            (cookie.domain.trim_start_matches('.').to_owned(), cookie.name.clone(), cookie.path.clone())
        });
        Ok(cookies)
    }

    async fn store(&self, browser: &Browser, cookies: &[Cookie]) -> Result<Value> {
        let cookies: Vec<_> = cookies.iter().map(Cookie::to_protocol).collect();
        browser.call("Storage.setCookies", self.in_context(json!({"cookies": cookies}))).await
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
            browser.call("Storage.clearCookies", self.in_context(json!({}))).await?;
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
