//! Seer SnowBrowser's names. Its config has firn's format, under another file name and with other defaults.

use std::str::FromStr;

use firn_core::runtime::Runtime;
use firn_core::text::quote_short;
use firn_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The tests of a config with this name start from the profile's whole storage.
pub const CONFIG_FILE: &str = "seer-snowbrowser.config.json";
pub const RUNS_FOLDER: &str = ".seer-snowbrowser/runs";
/// With one of these flags, `console` means the web page of `firn ui`.
pub const CONSOLE_FLAGS: [&str; 2] = ["--no-open", "--open"];

/// `auto`, or a runtime by firn's name or Seer's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Preference {
    #[default]
    Auto,
    Chromium,
    PlaywrightCft,
    Chrome,
    PuppeteerChrome,
    HeadlessShell,
}

firn_core::display_as_serialized!(Preference);

impl Preference {
    /// `None` for `auto`.
    pub fn runtime(self) -> Option<Runtime> {
        match self {
            Self::Auto => None,
            Self::Chromium | Self::PlaywrightCft => Some(Runtime::Chromium),
            Self::Chrome | Self::PuppeteerChrome => Some(Runtime::Chrome),
            Self::HeadlessShell => Some(Runtime::HeadlessShell),
        }
    }
}

impl FromStr for Preference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.to_lowercase().into()).map_err(|_| {
            Error::invalid(
                format!("there is no runtime {}", quote_short(text)),
                "give auto, chromium, chrome or headless-shell",
            )
        })
    }
}
