//! The profile's cookies, which all of its agents share.

use firn_core::cookies::SameSite;
use firn_core::redact::MARK;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{count, inert_line, quote, shorten};
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::records::iso_time;
use firn_engine::storage::Cookie;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};
use crate::paging::listing;

/// Declares arguments that choose cookies, before the command's own.
macro_rules! choosing {
    ($declare:ident, $(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        $declare! {
            $(#[$meta])*
            $name {
                /// Only this name.
                name: Option<String>,
                /// Only this domain and those below it.
                domain: Option<String>,
                /// Only this path.
                path: Option<String>,
                $($fields)*
            }
        }

        impl $name {
            fn fits(&self, cookie: &Cookie) -> bool {
                self.name.as_ref().is_none_or(|name| *name == cookie.name)
                    && self.domain.as_ref().is_none_or(|domain| is_under(&cookie.domain, domain))
                    && self.path.as_ref().is_none_or(|path| *path == cookie.path)
            }
        }
    };
}

fn is_under(domain: &str, wanted: &str) -> bool {
    format!(".{domain}").ends_with(&format!(".{}", wanted.trim_start_matches('.').to_ascii_lowercase()))
}

/// Any cookie may be a login, so every value is hidden.
fn shown(mut cookie: Cookie, reveal: bool) -> (String, Cookie) {
    if !reveal {
        cookie.value = MARK.into();
    }
    let states = [
        (cookie.expires >= 0.0).then(|| format!("expires={}Z", &iso_time(cookie.expires * 1000.0)[..19])),
        cookie.http_only.then(|| "http-only".into()),
        cookie.secure.then(|| "secure".into()),
        (cookie.same_site != SameSite::Lax).then(|| format!("same-site={:?}", cookie.same_site)),
        cookie.partition_key.as_ref().map(|site| format!("partition={site}")),
    ];
    let states: String = states.into_iter().flatten().map(|state| format!(" [{state}]")).collect();
    let value = if reveal { quote(&cookie.value) } else { MARK.into() };
    (
        inert_line(&format!(
            "{}={value} {}{}{states}",
            shorten(&cookie.name, 200),
            cookie.domain,
            cookie.path
        )),
        cookie,
    )
}

choosing! { listing,
    /// List the profile's cookies.
    Cookies {
        /// Show their values.
        #[serde(default)]
        reveal: bool,
    }
}

impl Command for Cookies {
    const SPEC: Spec = Spec::new::<Self>("cookies", Needs::Browser, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let mut cookies = context.tabs.cookies(context.browser()?).await?;
        cookies.retain(|cookie| self.fits(cookie));
        let page = self.paging()?.first_to_last(cookies.len());
        let (lines, data): (_, Vec<_>) =
            cookies.drain(page.shown.clone()).map(|cookie| shown(cookie, self.reveal)).unzip();
        Ok(page.said(lines, "cookies", json!({"cookies": data})))
    }
}

choosing! { arguments,
    /// Remove cookies. With no filter that is all of them, which signs the profile out everywhere.
    CookiesClear {}
}

impl Command for CookiesClear {
    const SPEC: Spec = Spec::new::<Self>("cookies-clear", Needs::Browser, Effect::Input);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let cleared = context.tabs.clear_cookies(context.browser()?, |cookie| self.fits(cookie)).await?;
        let filters = json!({"name": self.name, "domain": self.domain, "path": self.path});
        Ok(Said {
            text: format!("removed {}", count(cleared, "cookie")),
            data: json!({"cleared": cleared, "filters": filters}),
        })
    }
}

arguments! {
    /// Set a cookie.
    CookieSet {
        /// Its name.
        name: String,
        /// Its value.
        value: String,
        /// The default is the page's host. With a dot in front, subdomains get it too.
        domain: Option<String>,
        /// The default is /.
        path: Option<String>,
        /// In seconds since 1970. The default is a session cookie.
        expires: Option<f64>,
        /// Hide it from scripts.
        #[serde(default)]
        http_only: bool,
        /// Send it only over HTTPS.
        #[serde(default)]
        secure: bool,
        /// The default is Lax.
        same_site: Option<SameSite>,
    }
}

impl Command for CookieSet {
    const SPEC: Spec =
        Spec::new::<Self>("cookie-set", Needs::Browser, Effect::Input).positional(&["name", "value"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if (Cookie { expires: self.expires.unwrap_or(-1.0), ..Cookie::default() }).has_expired() {
            return Err(Error::invalid(
                "--expires is in the past",
                "give seconds since 1970, or remove the cookie with cookies-clear",
            ));
        }
        Ok(())
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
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
        // The browser may have shortened its life.
        let stored = context.tabs.set_cookies(context.browser()?, std::slice::from_ref(&cookie)).await?.pop();
        let (line, cookie) = shown(stored.unwrap_or(cookie), false);
        Ok(Said { text: format!("set {line}"), data: json!({"cookie": cookie}) })
    }
}
