//! The cookies that a request step sends and takes, by a browser's rules.

use firn_core::address::is_local;
use firn_core::cookies::{Cookie, SameSite};
use firn_core::duration::now_ms;
use url::Url;

/// The `Cookie` header that a browser would send on a top-level navigation to `url`.
pub(super) fn cookie_header(mut cookies: Vec<Cookie>, url: &Url) -> String {
    let (host, path) = (url.host_str().unwrap_or_default(), url.path());
    let is_on_site = |site: &str| {
        Url::parse(site).is_ok_and(|site| {
            format!(".{host}").ends_with(&format!(".{}", site.host_str().unwrap_or_default()))
        })
    };
    cookies.retain(|cookie| {
        cookie.is_for_host(host)
            && (cookie.expires < 0.0 || cookie.expires * 1000.0 > now_ms())
            && path
                .strip_prefix(&cookie.path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || cookie.path.ends_with('/'))
            && (!cookie.secure || url.scheme() == "https" || is_local(url))
            && cookie.partition_key.as_ref().is_none_or(|partition| is_on_site(&partition.top_level_site))
    });
    cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
    cookies.iter().map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect::<Vec<_>>().join("; ")
}

/// The cookie that a `Set-Cookie` header from `url` sets. `None` if a browser would ignore it.
pub(super) fn cookie_from(header: &str, url: &Url) -> Option<Cookie> {
    let (set, host) = (cookie::Cookie::parse(header).ok()?, url.host_str()?);
    let domain = match set.domain().map(str::to_ascii_lowercase) {
        Some(domain) if domain.contains('.') && url.domain().is_some() => format!(".{domain}"),
        Some(domain) if domain != host => return None,
        _ => host.to_owned(),
    };
    let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
    let by_age = set.max_age().map(|age| now_ms() / 1000.0 + age.as_seconds_f64() - 0.001);
    let cookie = Cookie {
        name: set.name().into(),
        value: set.value().into(),
        domain,
        path: set.path().filter(|path| path.starts_with('/')).or(folder).unwrap_or("/").into(),
        expires: by_age
            .or(set.expires_datetime().map(|time| time.unix_timestamp() as f64))
            .map_or(-1.0, |time| time.max(1.0)),
        http_only: set.http_only().unwrap_or_default(),
        secure: set.secure().unwrap_or_default(),
        same_site: set.same_site().map(|kind| match kind {
            cookie::SameSite::Strict => SameSite::Strict,
            cookie::SameSite::Lax => SameSite::Lax,
            cookie::SameSite::None => SameSite::None,
        }),
        partition_key: None,
    };
    (cookie.is_for_host(host) && (!cookie.secure || url.scheme() == "https" || is_local(url)))
        .then_some(cookie)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_response_sets_only_what_a_browser_would_take() {
        let from = |header| {
            super::cookie_from(header, &"http://app.shop.test/api/login".parse().unwrap())
                .map(|cookie| format!("{} {} {}", cookie.domain, cookie.path, cookie.expires))
        };
        assert_eq!(from("a=1").unwrap(), "app.shop.test /api -1");
        assert_eq!(
            from("a=; Domain=.Shop.test; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT").unwrap(),
            ".shop.test / 1"
        );
        for ignored in ["a=1; Domain=other.test", "a=1; Domain=test", "a=1; Secure", "no pair"] {
            assert_eq!(from(ignored), None, "{ignored}");
        }
    }

    #[test]
    fn a_cookie_goes_only_where_a_browser_would_send_it() {
        let cookie = |name, domain, path, secure| json!({"name": name, "value": "1", "domain": domain, "path": path, "secure": secure, "expires": -1, "httpOnly": false});
        let cookies = json!([
            cookie("host", "shop.test", "/", false),
            cookie("wide", ".shop.test", "/", false),
            cookie("deep", "shop.test", "/api", false),
            cookie("safe", "shop.test", "/", true),
        ]);
        for (url, expected) in [
            ("https://shop.test/api/me", "deep=1; host=1; wide=1; safe=1"),
            ("http://shop.test/apiary", "host=1; wide=1"),
            ("https://a.shop.test/", "wide=1"),
            ("https://myshop.test/", ""),
        ] {
            assert_eq!(
                super::cookie_header(serde_json::from_value(cookies.clone()).unwrap(), &url.parse().unwrap()),
                expected
            );
        }
    }
}
