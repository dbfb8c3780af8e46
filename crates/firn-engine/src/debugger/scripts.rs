//! The scripts that a session has parsed, and the mapping between their lines and their sources' lines.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::debugger::Location;
use firn_chromium::events::ScriptParsed;
use firn_protocol::debugging::{ScriptListing, SourceLocation};
use tokio::sync::OnceCell;

use super::sessions::attachment_of;
use super::source_maps::{SourceMap, load_map};
use super::{DebugScope, short_name};
use crate::page::Tab;

/// The longest wait for a source map, during which the page may be held before its script runs.
const MAP_LIMIT: Duration = Duration::from_secs(5);

pub(super) struct Script {
    pub about: ScriptParsed,
    map: OnceCell<Option<SourceMap>>,
}

/// Whether two names are of one file: whether the shorter is the end of the longer, in whole parts.
pub(super) fn is_same_source(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| short_name(name.split(['?', '#']).next().unwrap_or_default()));
    let ends = |long: &str, short: &str| {
        format!("/{long}").ends_with(&format!("/{}", short.trim_start_matches('/')))
    };
    ends(&one, &other) || (other.starts_with('/') && ends(&other, &one))
}

impl Script {
    pub fn new(about: ScriptParsed) -> Rc<Self> {
        Rc::new(Self { about, map: OnceCell::new() })
    }

    pub async fn map(&self, tab: &Tab) -> Option<&SourceMap> {
        let ScriptParsed { url, source_map_url, .. } = &self.about;
        let load = async || {
            tokio::time::timeout(MAP_LIMIT, load_map(tab, url, source_map_url, self.about.start()))
                .await
                .ok()?
        };
        self.map.get_or_init(load).await.as_ref()
    }

    /// Whether its map has a source of this name. A development server gives a compiled script its source's own name.
    pub async fn is_built_from(&self, tab: &Tab, source: &str) -> bool {
        self.map(tab).await.is_some_and(|map| map.sources().iter().any(|name| is_same_source(name, source)))
    }

    /// Where a location of the protocol is in the source.
    pub async fn place(&self, tab: &Tab, location: &Location) -> SourceLocation {
        let mut place = SourceLocation {
            url: self.about.url.clone(),
            line: location.line_number + 1,
            column: location.column_number + 1,
            ..SourceLocation::default()
        };
        self.map(tab).await.inspect(|map| _ = map.translate(&mut place));
        place.url = short_name(&place.url);
        place
    }
}

impl DebugScope {
    pub async fn scripts(&self) -> Vec<ScriptListing> {
        let mut all = Vec::new();
        for tab in self.targets() {
            let parts = tab.parts.borrow().clone();
            for part in parts {
                for script in attachment_of(&part)
                    .scripts()
                    .iter()
                    .filter(|script| self.debugger.owns(&tab, &script.about.url))
                {
                    let sources = script.map(&tab).await.map(SourceMap::sources).unwrap_or_default();
                    let sources = sources.iter().map(|source| short_name(source)).collect();
                    all.push(ScriptListing {
                        url: short_name(&script.about.url),
                        target: tab.id(),
                        lines: script.about.end_line + 1,
                        sources,
                    });
                }
            }
        }
        all.sort();
        all.dedup();
        all
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_source_is_named_by_whole_parts_from_its_end() {
        for (url, given, is_it) in [
            ("chrome-extension://id/src/my%20app.ts", "my app.ts", true),
            ("http://localhost/js/app.js?v=2", "js/app.js", true),
            ("src/app.ts", "/home/ada/project/src/app.ts", true),
            ("http://localhost/js/webapp.js", "app.js", false),
            ("chrome-extension://id/app.js", "src/app.js", false),
        ] {
            assert_eq!(super::is_same_source(url, given), is_it, "{url} {given}");
        }
    }
}
