//! The kinds of browser, what each can do, and the ways in which one can be loosened.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    Chromium,
    Chrome,
    HeadlessShell,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Feature {
    Pages,
    Headful,
    Permissions,
    Device,
    Http,
    Websocket,
    Extensions,
}

/// A defence of the browser that kept a page from working.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Defence {
    Cors,
    Csp,
    Certificate,
    MixedContent,
}

/// The proof that a defence stopped something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    pub kind: Defence,
    pub proof: String,
}

crate::display_as_serialized!(Runtime, Feature, Defence);

impl Runtime {
    pub const ALL: [Self; 3] = [Self::Chromium, Self::Chrome, Self::HeadlessShell];

    pub fn has(self, feature: Feature) -> bool {
        self != Self::HeadlessShell || !matches!(feature, Feature::Headful | Feature::Extensions)
    }
}

impl Feature {
    pub const ALL: [Self; 7] = [
        Self::Pages,
        Self::Headful,
        Self::Permissions,
        Self::Device,
        Self::Http,
        Self::Websocket,
        Self::Extensions,
    ];
}

impl Defence {
    /// The browser flag that turns the defence off. CSP has none, and is bypassed in each page.
    pub fn argument(self) -> Option<&'static str> {
        match self {
            Self::Cors => Some("--disable-web-security"),
            Self::Certificate => Some("--ignore-certificate-errors"),
            Self::MixedContent => Some("--allow-running-insecure-content"),
            Self::Csp => None,
        }
    }
}

/// The oldest version of Chrome that firn works with.
pub const OLDEST_BROWSER: u32 = 134;

pub fn major_version(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// Something that only a newer Chrome than the oldest can do.
#[derive(Clone, Copy)]
pub struct NewerFeature {
    pub name: &'static str,
    pub since: u32,
}

impl NewerFeature {
    pub const ATTACHED_DOWNLOADS: Self =
        Self { name: "copying a download from an attached browser", since: 139 };
    pub const EXTENSIONS: Self = Self { name: "loading extensions", since: 147 };
    pub const PAGE_TOOLS: Self = Self { name: "a page's own tools (WebMCP)", since: 150 };
    pub const VIDEO: Self = Self { name: "recording video", since: 153 };
    pub const ALL: [Self; 4] = [Self::ATTACHED_DOWNLOADS, Self::EXTENSIONS, Self::PAGE_TOOLS, Self::VIDEO];

    /// A browser whose version is unknown may try.
    pub fn require(self, version: &str) -> crate::Result<()> {
        match major_version(version).filter(|major| *major < self.since) {
            Some(major) => Err(crate::Error::new(
                crate::Code::Unsupported,
                format!("Chrome {} or later is needed for {}, and this is {major}", self.since, self.name),
                crate::Hint::UpdateBrowser,
            )),
            None => Ok(()),
        }
    }
}
