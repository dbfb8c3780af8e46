//! An extension's pages.

use std::path::PathBuf;

use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use url::Url;

use super::Extension;
use crate::debugger;

impl Extension {
    /// `page` is a path in the extension, or `popup`, `options` or `side-panel` for the one that its manifest names.
    pub fn page_url(&self, page: &str) -> Result<Url> {
        self.require_files()?;
        let manifest = self.manifest.borrow();
        let path = match page {
            "popup" => manifest.popup.as_deref(),
            "options" => manifest.options.as_deref(),
            "side-panel" => manifest.side_panel.as_deref(),
            path => Some(path),
        };
        let missing = |cause: String| {
            Error::new(Code::ExtensionFailed, cause, "name a file of the extension, such as popup.html")
        };
        let path = path.ok_or_else(|| missing(format!("its manifest names no {page} page")))?;
        let url = Url::parse(&self.origin()).and_then(|origin| origin.join(path)).ok();

        url.filter(|url| url.as_str().starts_with(&self.origin()) && self.file_of(url).is_file())
            .ok_or_else(|| missing(format!("it has no page {}", quote_short(path))))
    }

    pub(crate) fn file_of(&self, url: &Url) -> PathBuf {
        debugger::file_in(&self.path, url)
    }

    /// The page that best shows whether the extension works.
    pub fn main_page(&self) -> Option<String> {
        let manifest = self.manifest.borrow();
        manifest
            .popup
            .clone()
            .or(manifest.options.clone())
            .or(manifest.side_panel.clone())
            .or(manifest.new_tab.clone())
    }
}
