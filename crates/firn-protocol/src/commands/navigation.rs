//! Navigating, searching the web, and reading a page.

use firn_core::address::Address;
use firn_core::duration::Span;

use super::*;
use crate::changes::{Navigated, PageLoad};
use crate::command::more_bytes;

/// Declares a command's own arguments, then `init_script` and `ignore_cache`, which apply to one load.
macro_rules! loading {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Run this JavaScript before the page's own, for this load only.
                init_script: Option<String>,
                /// Load everything from the server.
                ignore_cache: bool,
            }
        }


    };
}

loading! {
    /// Load a URL in the current tab, making one if needed. Shows the HTTP status.
    Open {
        /// Without a scheme it gets https://, or http:// on this machine. A path, such as /cart, starts at the project's base URL.
        url: Address,
        /// Permit a file: URL.
        allow_file: bool,
    }
}

impl Open {
    pub fn at(url: Address) -> Self {
        Self { url, allow_file: false, init_script: None, ignore_cache: false }
    }
}

impl Command for Open {
    type Output = Navigated;
    const SPEC: Spec =
        Spec { replaces_page: true, ..Spec::new::<Self>("open", Needs::AnyTab, Effect::Navigate) }
            .positional(&["url"])
            .taking_path()
            .within_own_tabs()
            .example("localhost:3000");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        match self.init_script {
            Some(_) => recording.omit(Omission::Script),
            None => vec![step!(Navigate { url: recording.address(self.url.as_str()) })],
        }
    }
}

macro_rules! history_command {
    ($(#[$meta:meta])* $type:ident, $name:literal, $example:literal, $steps:expr) => {
        loading! { $(#[$meta])* #[derive(Default)] $type {} }

        impl Command for $type {
            type Output = Navigated;
            const SPEC: Spec = Spec::new::<Self>($name, Needs::Tab, Effect::Navigate).within_own_tabs().example($example);

            fn steps(&self, recording: &mut Recording) -> Vec<Step> {
                $steps(recording)
            }
        }
    };
}

history_command!(
    /// Go back one page.
    Back, "back", "", |_| vec![step!(Back)]
);
history_command!(
    /// Go forward one page.
    Forward, "forward", "", Recording::arrival
);
history_command!(
    /// Reload the page, even one that hangs.
    Reload, "reload", "--ignore-cache", |_| vec![step!(Reload)]
);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SearchEngine {
    #[default]
    DuckDuckGo,
    Google,
    Bing,
}

impl SearchEngine {
    pub fn url_template(self) -> &'static str {
        match self {
            Self::DuckDuckGo => "https://duckduckgo.com/?q={query}",
            Self::Google => "https://www.google.com/search?q={query}",
            Self::Bing => "https://www.bing.com/search?q={query}",
        }
    }
}

arguments! {
    /// Search the web in a new tab. FIRN_SEARCH_URL, with {query} in it, replaces the engine.
    Search {
        /// What to search for.
        query: String,
        /// The default is duckduckgo.
        #[serde(default)]
        engine: SearchEngine,
    }
}

impl Command for Search {
    type Output = Navigated;
    const SPEC: Spec = Spec::new::<Self>("search", Needs::Browser, Effect::Navigate)
        .positional(&["query"])
        .within_own_tabs()
        .example(r#""brass lamp""#);

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        recording.arrival()
    }
}

arguments! {
    /// Print a page as Markdown, from a temporary tab that has the profile's logins.
    Read {
        /// The page to read.
        url: Address,
        /// Leave nothing out, such as the site's navigation or an article's comments.
        whole: bool,
        /// Print the rendered HTML instead.
        html: bool,
        /// Print a complete snapshot, without refs, instead.
        snapshot: bool,
        /// With --snapshot and --json, add the tree as nodes.
        nodes: bool,
        /// First scroll down until the page stops growing, 30 times at most.
        scroll_bottom: bool,
        /// Give the page this much more time after its load, and again after scrolling.
        wait: Option<Span>,
        /// Print all of it, not only the first 100 KB.
        all: bool,
        /// Permit a file: URL.
        allow_file: bool,
        /// The name that keep gives this output.
        #[serde(rename = "as")]
        name: Option<String>,
    }
}

impl Read {
    /// Reads the main content, however long it is.
    pub fn uncut(url: Address) -> Self {
        Self {
            url,
            whole: false,
            name: None,
            all: true,
            html: false,
            snapshot: false,
            nodes: false,
            scroll_bottom: false,
            wait: None,
            allow_file: false,
        }
    }
}

impl Command for Read {
    type Output = PageContent;
    const SPEC: Spec = Spec::new::<Self>("read", Needs::Browser, Effect::Read)
        .positional(&["url"])
        .taking_path()
        .timeout_seconds(30)
        .within_own_tabs()
        .example("example.com/docs");

    fn check(&self, _: &Caller) -> Result<()> {
        crate::history::require_output_name(&self.name)
    }

    fn is_output(&self) -> bool {
        !(self.html || self.snapshot)
    }

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let url = recording.asserted(self.url.as_str());
        vec![step!(Read { name: self.name.clone().unwrap_or_default(), url: url, whole: self.whole })]
    }
}

results! {
    LeftOut { words: usize, parts: Vec<String> } => "left out {}{}: --whole gives all", count(*words, "word"),
        around(" (", (!parts.is_empty()).then(|| inert_line(&parts.join(", "))), ")");
    PageContent {
        body: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")] nodes: Vec<crate::snapshot::Node>,
        /// `markdown`, `html` or `snapshot`.
        output_mode: String,
        dropped_bytes: usize, page: PageLoad,
        /// Why this may not be all of the page.
        incomplete: Option<String>,
        /// What the page has beside its main content.
        left_out: Option<LeftOut>,
    } => "{}{}{}{}", inert(body), more_bytes(*dropped_bytes), around("\n… ", left_out.as_ref(), ""),
        around("\n… this may not be all of it: ", incomplete.as_deref().map(inert_line), "");
}
