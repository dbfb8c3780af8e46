//! Going to pages.

use std::fmt;

use firn_core::address::Address;
use firn_core::duration::Span;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{inert, inert_line};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::actions::Changes;
use firn_engine::{Arrival, Destination, Tab};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};
use crate::seeing::bounded;

#[derive(Serialize)]
struct Page {
    page_id: String,
    #[serde(flatten)]
    arrival: Arrival,
}

#[derive(Serialize)]
pub(crate) struct Navigated {
    page: Page,
    changes: Changes,
}

impl fmt::Display for Navigated {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}{}", self.page.page_id, self.page.arrival, self.changes)
    }
}

impl Navigated {
    pub(crate) fn blank(tab: &Tab) -> Self {
        Self {
            page: Page { page_id: tab.id(), arrival: Arrival { url: tab.url(), ..Arrival::default() } },
            changes: Changes::default(),
        }
    }
}

async fn go(tab: &Tab, destination: Destination<'_>, context: &Context<'_>) -> Result<Navigated> {
    // A mock or an emulation that was forgotten would otherwise pass for the site's own behaviour.
    let in_effect = context.tabs.conditions().summary();
    let mut changes = tab.navigate(destination, context.progress).await.map_err(|mut error| {
        error.message.extend(in_effect.iter().map(|summary| format!(" ({summary})")));
        if context.tabs.conditions().emulation.get("network") == Some("offline") {
            error.hint = "run firn emulate --network off".into();
        }
        error
    })?;
    in_effect.into_iter().for_each(|summary| context.tabs.notify(summary));
    Ok(Navigated {
        page: Page { page_id: tab.id(), arrival: changes.page.take().unwrap_or_default() },
        changes,
    })
}

/// Only the daemon knows which extensions are loaded.
pub(crate) fn check_address(address: &Address, allow_file: bool, caller: &Caller) -> Result<()> {
    if address.in_extension().is_some() { Ok(()) } else { permitted(address, allow_file, caller).map(drop) }
}

fn permitted<'a>(address: &'a Address, allow_file: bool, caller: &Caller) -> Result<&'a url::Url> {
    let url = address.permitted_by(&caller.destinations, allow_file)?;
    if url.scheme() == "file" { firn_os::reach::require_file_pages(caller).map(|()| url) } else { Ok(url) }
}

pub(crate) fn destination<'a>(
    address: &'a Address,
    allow_file: bool,
    context: &Context,
) -> Result<&'a url::Url> {
    let is_loaded = |url: &&url::Url| {
        context.tabs.extensions().iter().any(|extension| url.host_str() == Some(&extension.id))
    };
    address
        .in_extension()
        .filter(is_loaded)
        .map_or_else(|| permitted(address, allow_file, context.caller), Ok)
        .inspect(|url| context.tabs.note_named(url))
}

/// Loads `url` in a new tab, which is closed again if that fails.
pub(crate) async fn go_in_new_tab(url: &url::Url, context: &Context<'_>) -> Result<Navigated> {
    let tab = context.tabs.open_tab(context.browser()?).await?;
    let _turn = tab.turn(context.progress).await?;
    let outcome = go(&tab, Destination::Url(url), context).await;
    if outcome.is_err() {
        tab.close().await;
    }
    outcome
}

/// Declares a command's own arguments, then those that hold for its one load.
macro_rules! loading {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Run this JavaScript before the page's own, for this load only.
                init_script: Option<String>,
                /// Load everything from the server.
                #[serde(default)]
                ignore_cache: bool,
            }
        }

        impl $name {
            async fn go(&self, destination: Destination<'_>, context: &Context<'_>) -> Result<Navigated> {
                let tab = context.tab()?;
                let _options = tab.for_next_load(self.init_script.as_deref(), self.ignore_cache, context.progress).await?;
                go(&tab, destination, context).await
            }
        }
    };
}

loading! {
    /// Load a URL in the current tab, making one if needed. Shows the HTTP status.
    Open {
        /// Without a scheme it gets https://, or http:// on this machine.
        url: Address,
        /// Permit a file: URL.
        #[serde(default)]
        allow_file: bool,
    }
}

impl Command for Open {
    const SPEC: Spec = Spec::new::<Self>("open", Needs::AnyTab, Effect::Navigate).positional(&["url"]);

    fn check(&self, caller: &Caller) -> Result<()> {
        check_address(&self.url, self.allow_file, caller)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        self.go(Destination::Url(destination(&self.url, self.allow_file, context)?), context).await
    }
}

macro_rules! history_command {
    ($(#[$meta:meta])* $type:ident, $name:literal, $aliases:expr) => {
        loading! { $(#[$meta])* $type {} }

        impl Command for $type {
            const SPEC: Spec = Spec::new::<Self>($name, Needs::Tab, Effect::Navigate).aliases($aliases);

            async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
                self.go(Destination::$type, context).await
            }
        }
    };
}

history_command!(
    /// Go back one page.
    Back, "back", &[]
);
history_command!(
    /// Go forward one page.
    Forward, "forward", &[]
);
history_command!(
    /// Reload the page, even one that hangs.
    Reload, "reload", &["page-reload"]
);

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Engine {
    #[default]
    DuckDuckGo,
    Google,
    Bing,
}

arguments! {
    /// Search the web in a new tab. FIRN_SEARCH_URL, with {query} in it, replaces the engine.
    Search {
        /// What to search for.
        query: String,
        /// The default is duckduckgo.
        #[serde(default)]
        engine: Engine,
    }
}

impl Command for Search {
    const SPEC: Spec = Spec::new::<Self>("search", Needs::Browser, Effect::Navigate).positional(&["query"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let template =
            context.caller.env.get("FIRN_SEARCH_URL").map(String::as_str).unwrap_or(match self.engine {
                Engine::DuckDuckGo => "https://duckduckgo.com/?q={query}",
                Engine::Google => "https://www.google.com/search?q={query}",
                Engine::Bing => "https://www.bing.com/search?q={query}",
            });
        let query: String = url::form_urlencoded::byte_serialize(self.query.as_bytes()).collect();
        let address: Address = template.replace("{query}", &query).parse()?;
        go_in_new_tab(permitted(&address, false, context.caller)?, context).await
    }
}

arguments! {
    /// Print a page as Markdown, from a temporary tab that has the profile's logins.
    Read {
        /// The page to read.
        url: Address,
        /// Print the rendered HTML instead.
        #[serde(default)]
        html: bool,
        /// Print a complete snapshot, without refs, instead.
        #[serde(default)]
        snapshot: bool,
        /// First scroll down until the page stops growing, 30 times at most.
        #[serde(default)]
        scroll_bottom: bool,
        /// Give the page this much more time after its load, and again after scrolling.
        wait: Option<Span>,
        /// Print all of it, not only the first 100 KB.
        #[serde(default)]
        all: bool,
        /// Permit a file: URL.
        #[serde(default)]
        allow_file: bool,
    }
}

impl Command for Read {
    const SPEC: Spec =
        Spec::new::<Self>("read", Needs::Browser, Effect::Read).positional(&["url"]).timeout_seconds(30);

    fn check(&self, caller: &Caller) -> Result<()> {
        if self.html && self.snapshot {
            return Err(Error::invalid("--html and --snapshot exclude each other", "give one"));
        }
        permitted(&self.url, self.allow_file, caller).map(drop)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (tabs, progress) = (context.tabs.beside(true), context.progress);
        let url =
            permitted(&self.url, self.allow_file, context.caller).inspect(|url| tabs.0.note_named(url))?;
        let tab = tabs.0.open_tab(context.browser()?).await?;
        let Navigated { page: Page { mut arrival, .. }, changes } =
            go(&tab, Destination::Url(url), context).await?;
        if let Some(download) = changes.downloads.first() {
            return Err(Error::new(
                Code::EmptyContent,
                format!("the URL is a file, not a page: {download}"),
                "read that file",
            ));
        }
        let still_open = tab.await_content(SLOW_CONTENT, progress).await?;
        let pause = async || {
            if let Some(Span(pause)) = self.wait {
                tokio::time::sleep(pause).await;
                progress.renew();
            }
        };
        pause().await;
        if self.scroll_bottom {
            if !tab.scroll_to_bottom(progress).await? {
                context.tabs.notify("the page was still growing when scrolling stopped".into());
            }
            pause().await;
        }
        let missing = tab.unseen_part(progress).await.or(still_open);
        arrival.loading &= missing.is_some();
        let (mode, body) = match (self.html, self.snapshot) {
            (true, _) => ("html", tab.html(None, progress).await?),
            (_, true) => ("snapshot", tab.snapshot_without_refs(progress).await?),
            _ => ("markdown", tab.markdown(progress).await?),
        };
        if body.trim().is_empty() {
            return Err(Error::new(
                Code::EmptyContent,
                missing.unwrap_or(format!("{arrival} shows no text")),
                "open it and take a screenshot",
            ));
        }
        if arrival.status.is_some_and(|status| status >= 400) {
            context.tabs.notify(format!("this is an error page: {arrival}"));
        }
        let (body, dropped, trailer) = bounded(body, self.all);
        let gap =
            missing.as_ref().map(|missing| format!("\n… this may not be all of it: {}", inert_line(missing)));
        let text = format!("{}{trailer}{}", inert(&body), gap.unwrap_or_default());
        changes.prompts.into_iter().for_each(|prompt| context.tabs.notify(prompt));
        Ok(Said {
            text,
            data: json!({"body": body, "output_mode": mode, "dropped_bytes": dropped, "page": arrival, "incomplete": missing}),
        })
    }
}

/// `read` gets no second look, so it waits this much longer than `open` for a page's requests.
const SLOW_CONTENT: std::time::Duration = std::time::Duration::from_secs(3);
