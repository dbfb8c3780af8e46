//! The profile's cookies, which all of its agents share.

use firn_engine::storage;

use super::*;

/// Any cookie may be a login, so every value is hidden.
fn shown(cookie: Cookie, reveal: bool) -> Cookie {
    if reveal { cookie } else { Cookie { value: redact::MARK.into(), ..cookie } }
}

impl Handler for Cookies {
    async fn run(self, context: &Context<'_>) -> Result<CookieList> {
        let mut cookies = storage::cookies(context.tabs, context.browser()?).await?;
        cookies.retain(|cookie| self.fits(cookie));
        let page = self.paging()?.first_to_last(cookies.len());
        let cookies = cookies.drain(page.shown.clone()).map(|cookie| shown(cookie, self.reveal)).collect();
        Ok(CookieList { cookies, pagination: page })
    }
}

impl Handler for CookiesClear {
    async fn run(self, context: &Context<'_>) -> Result<CookiesCleared> {
        let cleared =
            storage::clear_cookies(context.tabs, context.browser()?, |cookie| self.fits(cookie)).await?;
        Ok(CookiesCleared {
            cleared,
            filters: CookieFilters { name: self.name, domain: self.domain, path: self.path },
        })
    }
}

impl Handler for CookieSet {
    async fn run(self, context: &Context<'_>) -> Result<CookieStored> {
        let host = || Some(url::Url::parse(&context.tab().ok()?.url()).ok()?.host_str()?.to_owned());
        let domain = self.domain.or_else(host).ok_or_else(|| {
            Error::invalid("no page is open to take the domain from", "add --domain example.com")
        })?;
        let cookie = Cookie {
            name: self.name,
            value: self.value,
            domain,
            path: self.path.unwrap_or("/".into()),
            expires: self.expires.unwrap_or(-1.0),
            http_only: self.http_only,
            secure: self.secure,
            same_site: self.same_site.unwrap_or_default(),
            ..Cookie::default()
        };
        // Reply with the cookie as stored, since the browser may have capped its expiry.
        let stored = storage::set_cookies(context.tabs, context.browser()?, std::slice::from_ref(&cookie))
            .await?
            .pop();
        Ok(CookieStored { cookie: shown(stored.unwrap_or(cookie), false) })
    }
}
