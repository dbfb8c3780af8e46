//! Browsers that firn does not start: where they are, and what each kind cannot do.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::text::quote_short;
use crate::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// Started by firn.
    Managed,
    /// Running already, and reached at its debugging address.
    Attached,
    /// The user's own Chrome, reached through firn's extension.
    Everyday,
    /// Started for a run by a WebDriver endpoint.
    Grid,
}

crate::display_as_serialized!(Backend, Capability);

/// Something that not every kind of browser can do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    Downloads,
    /// The everyday Chrome could give cookies, but they would expose every site that the user is logged in to.
    Cookies,
    Permissions,
    Video,
    Profiling,
    Extensions,
    #[serde(rename = "host rules")]
    HostRules,
    #[serde(rename = "certificates and browser arguments")]
    BrowserOptions,
    #[serde(rename = "a proxy")]
    Proxy,
    #[serde(rename = "--read-only")]
    ReadOnly,
}

impl Backend {
    pub fn title(self) -> &'static str {
        match self {
            Self::Managed => "firn's own browser",
            Self::Attached => "an attached browser",
            Self::Everyday => "your everyday Chrome",
            Self::Grid => "a Grid's browser",
        }
    }

    /// Whether the browser has tabs that are not firn's.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Attached | Self::Everyday)
    }

    pub fn lacks(self) -> &'static [Capability] {
        use Capability::*;
        match self {
            Self::Managed => &[],
            Self::Attached | Self::Grid => &[Extensions, HostRules, BrowserOptions, Proxy],
            Self::Everyday => &[
                Downloads,
                Cookies,
                Permissions,
                Video,
                Profiling,
                Extensions,
                HostRules,
                BrowserOptions,
                Proxy,
                ReadOnly,
            ],
        }
    }

    pub fn unsupported(self, what: &str) -> Error {
        let hint = match self {
            Self::Grid => "run it without --grid",
            _ => "use firn's own browser for that, with --profile general",
        };
        Error::new(Code::Unsupported, format!("unsupported in {}: {what}", self.title()), hint)
    }

    pub fn require(self, wanted: Capability) -> Result<()> {
        if self.lacks().contains(&wanted) { Err(self.unsupported(&wanted.to_string())) } else { Ok(()) }
    }
}

/// A browser that is running.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub enum Running {
    /// The URL and the headers may hold credentials.
    At { url: String, headers: BTreeMap<String, String> },
    /// The browser that runs on this profile folder, in which it writes its debugging port.
    On(PathBuf),
}

impl Running {
    /// `headers` is a JSON object.
    pub fn at(url: &str, headers: Option<&str>) -> Result<Self> {
        let url = endpoint(url, &["http", "https", "ws", "wss"])?.into();
        let wrong = |cause: &str| {
            Error::invalid(format!("the headers {cause}"), r#"write them like {"Authorization": "Bearer …"}"#)
        };
        let headers: BTreeMap<String, String> = serde_json::from_str(headers.unwrap_or("{}"))
            .map_err(|_| wrong("are not a JSON object of strings"))?;
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        match headers.iter().find(|(name, value)| !is_name(name) || value.contains(char::is_control)) {
            Some((name, _)) => Err(wrong(&format!("have a bad name or value at {}", quote_short(name)))),
            None => Ok(Self::At { url, headers }),
        }
    }

    /// The browser's origin or folder, without credentials.
    pub fn place(&self) -> String {
        match self {
            Self::At { url, .. } => place_of(url),
            Self::On(folder) => folder.display().to_string(),
        }
    }

    /// Identifies the browser. Credentials are hashed in, since two tokens for one address are two browsers.
    pub(crate) fn key(&self) -> String {
        let mut hash = DefaultHasher::new();
        self.hash(&mut hash);
        format!("{}#{:06x}", self.place(), hash.finish() >> 40)
    }
}

/// A WebDriver endpoint, and what to ask of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub url: String,
    pub capabilities: Map<String, Value>,
    /// How long to wait for a browser.
    pub timeout_ms: u64,
}

impl Grid {
    /// `capabilities` is a JSON object.
    pub fn new(url: &str, capabilities: Option<&str>, timeout_ms: u64) -> Result<Self> {
        // Capabilities often hold an access key, so errors do not quote them.
        let wrong = |cause: String| {
            Error::invalid(
                format!("--grid-capabilities {cause}"),
                r#"write them like {"platformName": "linux"}"#,
            )
        };
        let capabilities = match serde_json::from_str(capabilities.unwrap_or("{}")) {
            Ok(Value::Object(members))
                if ["capabilities", "alwaysMatch", "firstMatch"]
                    .iter()
                    .any(|name| members.contains_key(*name)) =>
            {
                return Err(wrong("is a whole request, and not its capabilities".into()));
            }
            Ok(Value::Object(members)) => members,
            Ok(_) => return Err(wrong("is not a JSON object".into())),
            Err(cause) => return Err(wrong(format!("is not JSON: {cause}"))),
        };
        Ok(Self { url: endpoint(url, &["http", "https"])?.into(), capabilities, timeout_ms })
    }

    /// The URL of a WebDriver path, such as `status` or `session`.
    pub fn url_of(&self, path: &str) -> Result<Url> {
        let mut url = Url::parse(&self.url).map_err(Error::internal)?;
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        Ok(url)
    }

    pub fn browser_name(&self) -> &str {
        self.capabilities.get("browserName").and_then(Value::as_str).unwrap_or("chrome")
    }

    /// Counts the slots in a `/status` response. `None` if it lists no nodes, as with a standalone driver.
    pub fn slots(&self, status: &Value) -> Option<Slots> {
        let mut slots = Slots::default();
        for node in status["value"]["nodes"].as_array()?.iter().filter(|node| node["availability"] == "UP") {
            let all = node["slots"].as_array().map_or(&[][..], Vec::as_slice);
            let is_free = |slot: &&Value| slot["session"].is_null();
            let fitting = all.iter().filter(|slot| {
                let name = slot["stereotype"]["browserName"].as_str();
                name.is_none_or(|name| name.eq_ignore_ascii_case(self.browser_name()))
            });
            let most = node["maxSessions"].as_u64().map_or(all.len(), |most| most as usize);
            let busy = all.len() - all.iter().filter(is_free).count();
            slots.fitting += fitting.clone().count().min(most);
            slots.free += fitting.filter(is_free).count().min(most.saturating_sub(busy));
        }
        Some(slots)
    }
}

/// A Grid's slots for the requested browser.
#[derive(Debug, Default, PartialEq)]
pub struct Slots {
    pub fitting: usize,
    pub free: usize,
}

/// Parses an endpoint's URL. A bare `host:port` means HTTP.
fn endpoint(text: &str, schemes: &[&str]) -> Result<Url> {
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    let url = Url::parse(&whole).ok().filter(|url| schemes.contains(&url.scheme()) && url.has_host());
    // A port alone would be read as an address.
    url.filter(|_| text.parse::<u32>().is_err()).ok_or_else(|| {
        Error::invalid(
            format!("the endpoint is no URL that starts with {}", schemes.join(", ")),
            "write it like http://HOST:PORT",
        )
    })
}

/// The scheme, host and port. A user, a path or a query may be a credential.
pub fn place_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_name_of_an_endpoint_holds_its_credentials() {
        let at = |token| Running::at(&format!("wss://u:{token}@example.com/{token}?token={token}"), None);
        let (one, other) = (at("marmot").unwrap(), at("walrus").unwrap());
        assert_eq!(one.place(), "wss://example.com");
        assert!(!one.key().contains("marmot") && one.key() != other.key());
    }

    #[test]
    fn what_is_no_endpoint_or_header_is_refused() {
        assert_eq!(Running::at("localhost:9222", None).unwrap().place(), "http://localhost:9222");
        for url in ["", "9222", "ftp://host", "http://"] {
            assert!(Running::at(url, None).is_err(), "{url}");
        }
        for headers in ["[]", r#"{"a": 1}"#, r#"{"a b": "c"}"#, r#"{"a": "b\r\nHost: c"}"#] {
            assert!(Running::at("ws://host", Some(headers)).is_err(), "{headers}");
        }
    }

    #[test]
    fn only_the_free_slots_of_live_nodes_for_our_browser_count() {
        let slot = |name: &str, is_busy: bool| json!({"stereotype": {"browserName": name}, "session": is_busy.then_some(1)});
        let nodes = json!([
            {"availability": "UP", "maxSessions": 2, "slots": [slot("chrome", false), slot("chrome", false), slot("firefox", true)]},
            {"availability": "DOWN", "maxSessions": 1, "slots": [slot("chrome", false)]},
        ]);
        let grid = Grid::new("http://hub:4444/wd/hub/", None, 0).unwrap();
        assert_eq!(grid.slots(&json!({"value": {"nodes": nodes}})), Some(Slots { fitting: 2, free: 1 }));
        assert_eq!(grid.slots(&json!({"value": {"ready": true}})), None);
        assert_eq!(grid.url_of("status").unwrap().as_str(), "http://hub:4444/wd/hub/status");
    }
}
