//! Cookies exactly as the browser gives and takes them, for copying from one jar to another.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, the cookie is also sent to subdomains.
    pub domain: String,
    pub path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    /// `None` is not `Lax`: a cookie without `SameSite` is sent with some requests that a lax one is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<SameSite>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<Partition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Partition {
    pub top_level_site: String,
    pub has_cross_site_ancestor: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum SameSite {
    #[default]
    Lax,
    Strict,
    None,
}

impl Cookie {
    fn identity(&self) -> (&str, &str, &str, Option<&Partition>) {
        (&self.name, &self.domain, &self.path, self.partition_key.as_ref())
    }

    /// Takes the place of the jar's cookie with the same name, domain and path, if there is one.
    pub fn put_into(self, jar: &mut Vec<Self>) {
        jar.retain(|other| other.identity() != self.identity());
        jar.push(self);
    }

    pub fn is_for_host(&self, host: &str) -> bool {
        self.domain == host || (self.domain.starts_with('.') && format!(".{host}").ends_with(&self.domain))
    }
}

/// What must be set to turn one jar into another. A cookie is removed by setting it as expired.
pub fn changes(from: &[Cookie], to: &[Cookie]) -> Vec<Cookie> {
    let mut former: HashMap<_, _> = from.iter().map(|cookie| (cookie.identity(), cookie)).collect();
    // An expiry loses its last digits on the way through the browser.
    let is_same = |one: &Cookie, other: &Cookie| {
        (one.expires - other.expires).abs() < 1.0 && *one == Cookie { expires: one.expires, ..other.clone() }
    };
    let set: Vec<_> = to
        .iter()
        .filter(|cookie| !former.remove(&cookie.identity()).is_some_and(|old| is_same(old, cookie)))
        .cloned()
        .collect();
    former.into_values().map(|gone| Cookie { expires: 1.0, ..gone.clone() }).chain(set).collect()
}
