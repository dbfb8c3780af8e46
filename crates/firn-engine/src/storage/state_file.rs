//! Playwright's `storageState` files.

use std::io::Write;
use std::path::Path;

use firn_core::address::Origin;
use firn_core::text::{decode, quote_short};
use firn_core::{Code, Error, Hint, Result};
use firn_os::files::{self, Staged};
use firn_protocol::commands::Cookie;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Item;

const LARGEST_FILE: u64 = 50_000_000;

#[derive(Serialize, Deserialize)]
pub struct OriginState {
    pub origin: String,
    #[serde(rename = "localStorage", default)]
    pub local_storage: Vec<Item>,
    /// IndexedDB databases are only counted, to report that they were not loaded.
    #[serde(rename = "indexedDB", default, skip_serializing)]
    pub indexed_db: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct StorageState {
    #[serde(default)]
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginState>,
}

impl StorageState {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_bounded(path, LARGEST_FILE)?).map_err(|cause| {
            let message = format!("{} is no storage state: {cause}", path.display());
            Error::new(Code::FileUnusable, message, Hint::SaveStorageFirst)
        })
    }

    /// Errors never quote a value, which may be a credential.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes).ok_or("it is not UTF-8 or UTF-16 text")?;
        let json: Value =
            jsonc_parser::parse_to_serde_value(&text, &Default::default()).map_err(|cause| {
                format!("its JSON breaks at line {}, column {}", cause.line_display(), cause.column_display())
            })?;
        if json.get("cookies").or(json.get("origins")).is_none() {
            return Err("it has neither cookies nor origins".into());
        }
        let mut state: Self = serde_path_to_error::deserialize(json).map_err(|error| {
            let cause = error.inner().to_string();
            let cause = cause.rfind("expected ").map_or(cause.as_str(), |at| &cause[at..]);
            format!("at {}, {cause}", error.path())
        })?;
        for cookie in &mut state.cookies {
            if let Some(url) = cookie.url.as_deref().and_then(|url| url::Url::parse(url).ok()) {
                cookie.domain = url.host_str().unwrap_or_default().to_owned();
                cookie.path = url.path()[..url.path().rfind('/').map_or(0, |slash| slash + 1)].to_owned();
                cookie.secure |= url.scheme() == "https";
            }
            if cookie.domain.is_empty() || cookie.path.is_empty() {
                return Err(format!("the cookie {} needs a domain and a path", quote_short(&cookie.name)));
            }
        }
        for entry in &mut state.origins {
            entry.origin = Origin::of(&entry.origin)
                .ok_or(format!("{} is no web origin", quote_short(&entry.origin)))?
                .0;
        }
        Ok(state)
    }

    pub fn write(&self, path: &Path, overwrite: bool) -> Result<()> {
        let mut file = Staged::private(path, overwrite)?;
        let text = serde_json::to_string_pretty(self).map_err(Error::internal)? + "\n";
        file.write_all(text.as_bytes()).map_err(|cause| Error::file("write", path, &cause))?;
        file.publish()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn deep_nesting_is_refused() {
        assert!(StorageState::parse("[".repeat(100_000).as_bytes()).is_err());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_damaged_file_is_refused_without_showing_a_value(at in 0..120usize, cut in 1..8usize, put in "[\\[\\]{}\",:1]?") {
            let mut text = r#"{"cookies":[{"name":"a","value":"hunter2","domain":"a","path":"/"}],"origins":[{"origin":"http://a","localStorage":[]}]}"#.to_owned();
            text.replace_range(at..(at + cut).min(text.len()), &put);
            prop_assert!(!StorageState::parse(text.as_bytes()).err().unwrap_or_default().contains("hunter2"));
        }
    }
}
