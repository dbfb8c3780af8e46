//! The profile's cookies, which all of its agents share.

use firn_core::cookies::SameSite;
use firn_core::duration::iso_time;
use firn_core::redact;

use super::*;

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
            pub fn fits(&self, cookie: &Cookie) -> bool {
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

choosing! { listing,
    /// List the profile's cookies.
    #[derive(Default)]
    Cookies {
        /// Show their values.
        reveal: bool,
    }
}

impl Command for Cookies {
    type Output = CookieList;
    const SPEC: Spec = Spec::new::<Self>("cookies", Needs::Browser, Effect::Read)
        .requires(Capability::Cookies)
        .example("--name session");
}

choosing! { arguments,
    /// Remove cookies. With no filter that is all of them, which signs the profile out everywhere.
    CookiesClear {}
}

impl Command for CookiesClear {
    type Output = CookiesCleared;
    const SPEC: Spec = Spec::new::<Self>("cookies-clear", Needs::Browser, Effect::Input)
        .requires(Capability::Cookies)
        .example("--name theme");
}

arguments! {
    /// Set a cookie.
    #[derive(Default)]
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
        http_only: bool,
        /// Send it only over HTTPS.
        secure: bool,
        /// The default is Lax.
        same_site: Option<SameSite>,
    }
}

impl Command for CookieSet {
    type Output = CookieStored;
    const SPEC: Spec = Spec::new::<Self>("cookie-set", Needs::Browser, Effect::Input)
        .positional(&["name", "value"])
        .requires(Capability::Cookies)
        .example("theme dark");

    fn check(&self, _: &Caller) -> Result<()> {
        if (Cookie { expires: self.expires.unwrap_or(-1.0), ..Cookie::default() }).has_expired() {
            return Err(Error::invalid(
                "--expires is in the past",
                "give seconds since 1970, or remove the cookie with cookies-clear",
            ));
        }
        Ok(())
    }
}

pub fn of_session() -> f64 {
    -1.0
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
}

impl Cookie {
    pub fn has_expired(&self) -> bool {
        self.expires >= 0.0
            && self.expires <= std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
    }
}

impl fmt::Display for Cookie {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states = [
            (self.expires >= 0.0).then(|| format!("expires={}Z", &iso_time(self.expires * 1000.0)[..19])),
            self.http_only.then(|| "http-only".into()),
            self.secure.then(|| "secure".into()),
            (self.same_site != SameSite::Lax).then(|| format!("same-site={:?}", self.same_site)),
            self.partition_key.as_ref().map(|site| format!("partition={site}")),
        ];
        let states: String = states.into_iter().flatten().map(|state| format!(" [{state}]")).collect();
        let value = if self.value == redact::MARK { self.value.clone() } else { quote(&self.value) };
        out.write_str(&inert_line(&format!(
            "{}={value} {}{}{states}",
            shorten(&self.name, 200),
            self.domain,
            self.path
        )))
    }
}

results! {
    CookieList { cookies: Vec<Cookie>, #[serde(flatten)] pagination: Pagination } => "{}", pagination.text(cookies, "cookies");
    CookiesCleared { cleared: usize, filters: CookieFilters } => "removed {}", count(*cleared, "cookie");
    CookieFilters { name: Option<String>, domain: Option<String>, path: Option<String> };
    CookieStored { cookie: Cookie } => "set {cookie}";
}
