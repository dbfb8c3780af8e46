//! The profile's cookies, in the shape that Playwright gives them.

use firn_chromium::{Done, cdp};
use firn_core::cookies::{self, Partition};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_protocol::commands::Cookie;

use super::login::jar;
use crate::page::{Browser, TabSet};

pub(super) fn from_protocol(cookie: cookies::Cookie) -> Cookie {
    let cookies::Cookie { name, value, domain, path, expires, http_only, secure, same_site, partition_key } =
        cookie;
    let (partition_key, cross_site_ancestor) =
        partition_key.map(|key| (key.top_level_site, key.has_cross_site_ancestor)).unzip();
    let same_site = same_site.unwrap_or_default();
    Cookie {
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
    }
}

fn to_protocol(cookie: &Cookie) -> cookies::Cookie {
    let Cookie {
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
    } = cookie.clone();
    let has_cross_site_ancestor = cross_site_ancestor.unwrap_or(true);
    let partition_key =
        partition_key.map(|top_level_site| Partition { top_level_site, has_cross_site_ancestor });
    cookies::Cookie {
        name,
        value,
        domain,
        path,
        expires: if expires < 0.0 { -1.0 } else { expires },
        http_only,
        secure,
        same_site: Some(same_site),
        partition_key,
    }
}

fn is_same(one: &Cookie, other: &Cookie) -> bool {
    (&one.name, &one.value, &one.path) == (&other.name, &other.value, &other.path)
        && one.domain.trim_start_matches('.').eq_ignore_ascii_case(other.domain.trim_start_matches('.'))
}

pub async fn cookies(tabs: &TabSet, browser: &Browser) -> Result<Vec<Cookie>> {
    let mut cookies: Vec<_> = jar(tabs, browser).await?.into_iter().map(from_protocol).collect();
    cookies.sort_by_cached_key(|cookie| {
        (cookie.domain.trim_start_matches('.').to_owned(), cookie.name.clone(), cookie.path.clone())
    });
    Ok(cookies)
}

async fn store(tabs: &TabSet, browser: &Browser, cookies: &[Cookie]) -> Result<Done> {
    let cookies: Vec<_> = cookies.iter().map(to_protocol).collect();
    browser.call(cdp::browser::set_cookies(&cookies, tabs.context_id().as_deref())).await
}

/// Sets cookies and reads them back, since the browser silently drops some.
pub async fn set_cookies(tabs: &TabSet, browser: &Browser, cookies: &[Cookie]) -> Result<Vec<Cookie>> {
    let hint = "check its domain, size and characters; SameSite=None and the prefixes __Secure- and __Host- need secure";
    store(tabs, browser, cookies).await.map_err(|error| match error.code {
        Code::ProtocolError => {
            let which = if let [only] = cookies {
                format!("the cookie {}", quote_short(&only.name))
            } else {
                "a cookie".into()
            };
            Error::new(
                Code::ValueRejected,
                format!("the browser finds {which} invalid, and has set none"),
                hint,
            )
        }
        _ => error,
    })?;
    let mut stored = self::cookies(tabs, browser).await?;
    stored.retain(|other| cookies.iter().any(|cookie| is_same(other, cookie)));
    let mut missing = cookies.iter().filter(|cookie| !stored.iter().any(|other| is_same(other, cookie)));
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

/// Returns how many were deleted.
pub async fn clear_cookies(
    tabs: &TabSet,
    browser: &Browser,
    chosen: impl Fn(&Cookie) -> bool,
) -> Result<usize> {
    let all = cookies(tabs, browser).await?;
    let expired: Vec<_> = all
        .iter()
        .filter(|cookie| chosen(cookie))
        .map(|cookie| Cookie { expires: 1.0, ..cookie.clone() })
        .collect();
    if expired.len() == all.len() {
        browser.call(cdp::browser::clear_cookies(tabs.context_id().as_deref())).await?;
    } else {
        store(tabs, browser, &expired).await?;
    }
    match cookies(tabs, browser)
        .await?
        .into_iter()
        .find(|left| expired.iter().any(|gone| is_same(gone, left) && chosen(left)))
    {
        Some(left) => Err(Error::new(
            Code::ValueRejected,
            format!("the cookie {} is still there", quote_short(&left.name)),
            "close the tabs that set it, and try again",
        )),
        None => Ok(expired.len()),
    }
}
