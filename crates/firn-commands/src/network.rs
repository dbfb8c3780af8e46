//! The requests of the page, its frames and its workers.

use std::io::Write;
use std::path::PathBuf;

use firn_core::duration::Span;
use firn_core::pattern::Expression;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{byte_size, count, quote_short};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::Tab;
use firn_engine::records::{Records, Request, Reveal, Side};
use firn_os::files::Staged;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments, saved};
use crate::paging::{listing, not_kept, number_in};

const SHOWN_BODY: usize = 4000;
const RESOURCE_TYPES: &[&str] = &[
    "document",
    "fetch",
    "xhr",
    "script",
    "stylesheet",
    "image",
    "font",
    "media",
    "websocket",
    "eventsource",
    "ping",
    "preflight",
    "prefetch",
    "manifest",
    "texttrack",
    "cspviolationreport",
    "signedexchange",
    "fedcm",
    "other",
];

pub(crate) fn require_resource_type(given: &str) -> Result<()> {
    if RESOURCE_TYPES.iter().any(|known| known.eq_ignore_ascii_case(given)) {
        return Ok(());
    }
    Err(Error::invalid(
        format!("there is no resource type {}", quote_short(given)),
        format!("use {}", RESOURCE_TYPES.join(", ")),
    ))
}

/// Declares arguments that choose requests, before the command's own.
macro_rules! choosing {
    ($declare:ident, $(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        $declare! {
            $(#[$meta])*
            $name {
                /// Only URLs that hold this text.
                url_contains: Option<String>,
                /// Only URLs in which this regular expression is found.
                url_regex: Option<Expression>,
                /// Only this method.
                method: Option<String>,
                /// Only this status.
                status: Option<u16>,
                /// Only these: document, fetch, xhr, script, image, websocket and so on, with commas between.
                resource_type: Option<String>,
                /// Only media types that hold this text.
                mime_contains: Option<String>,
                /// Show credentials.
                #[serde(default)]
                reveal: bool,
                $($fields)*
            }
        }

        impl $name {
            fn types(&self) -> impl Iterator<Item = &str> {
                self.resource_type.iter().flat_map(|types| types.split(',')).map(str::trim)
            }

            fn fits(&self, request: &Request) -> bool {
                self.url_contains.as_ref().is_none_or(|text| request.url.contains(text))
                    && self.url_regex.as_ref().is_none_or(|regex| regex.0.is_match(&request.url))
                    && self.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
                    && self.status.is_none_or(|status| request.status() == Some(status))
                    && (self.resource_type.is_none() || self.types().any(|kind| kind.eq_ignore_ascii_case(&request.kind)))
                    && self.mime_contains.as_ref().is_none_or(|text| request.mime_type().contains(text))
            }
        }
    };
}

choosing! { listing,
    /// List the requests since the last listing, or show one with its headers, timing and bodies.
    Network {
        /// A request's id, such as r12.
        id: Option<String>,
        /// Also the images, styles, scripts, fonts and media that loaded well.
        #[serde(default)]
        include_static: bool,
        /// Leave them for the next listing too.
        #[serde(default)]
        no_clear: bool,
        /// Also those that were listed before. With an id, the whole of each body and not only 4 KB.
        #[serde(default)]
        all: bool,
        /// With an id, write the response's body to this file.
        save: Option<PathBuf>,
        /// Replace that file if it exists.
        #[serde(default)]
        overwrite: bool,
    }
}

impl Network {
    async fn detail(&self, tab: &Tab, id: &str, context: &Context<'_>) -> Result<Said> {
        let (number, reveal) = (number_in(id, 'r')?, Reveal(self.reveal));
        let found = tab.records().requests.get(number).cloned();
        let request = found.ok_or_else(|| not_kept(id, number, tab.records().requests.total, "network"))?;
        let Some(path) = self.save.as_ref().map(|path| context.path(path)).transpose()? else {
            let detail =
                tab.request_detail(&request, reveal, if self.all { usize::MAX } else { SHOWN_BODY }).await;
            return Ok(Said { text: detail.to_string(), data: json!({"record": detail}) });
        };
        let mut file = Staged::private(&path, self.overwrite)?;
        let content = tab.content(&request, Side::Response).await.unwrap_or(Err("it has none"));
        let whole = content.map_err(|cause| {
            Error::new(
                Code::EmptyContent,
                format!("cannot save the body of {id}: {cause}"),
                "make the request again",
            )
        })?;
        let bytes = request.storable(whole.clone(), reveal);
        file.write_all(&bytes).map_err(|cause| Error::file("write", &path, &cause))?;
        file.publish()?;
        let about = byte_size(bytes.len() as u64) + if bytes == whole { "" } else { ", redacted: --reveal" };
        Ok(saved(&path, &about, json!({"bytes": bytes.len(), "redacted": bytes != whole})))
    }
}

impl Command for Network {
    const SPEC: Spec = Spec::new::<Self>("network", Needs::Nothing, Effect::Read).positional(&["id"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if self.save.is_some() && self.id.is_none() {
            return Err(Error::invalid(
                "--save needs a request's id",
                "give one, or save them all with firn har",
            ));
        }
        self.paging().and(self.types().try_for_each(require_resource_type))
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        if let Some(id) = &self.id {
            return self.detail(&tab, id, context).await;
        }
        let records = tab.records();
        let fitting = records.requests.iter().filter(|request| self.fits(request));
        let wants_static = self.include_static || self.resource_type.is_some();
        let (chosen, quiet): (Vec<_>, Vec<_>) =
            fitting.partition(|request| wants_static || !request.is_static() || request.went_wrong());
        let (fresh, read): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|request| self.all || !request.read.get());
        let mut page = self.paging()?.newest_first(fresh.len());
        page.left_out = vec![(read.len(), "listed before: --all"), (quiet.len(), "static: --include-static")];
        page.dropped = records.requests.dropped();
        let shown = &fresh[page.shown.clone()];
        // One that is still open is listed again, with its outcome.
        let is_settled = |request: &&&Request| request.has_outcome() || request.page < tab.page_number();
        if !self.no_clear && !self.all && shown.iter().any(|request| is_settled(&request)) {
            shown.iter().filter(is_settled).for_each(|request| request.read.set(true));
            page.next = "run it again".into();
        }
        let lines: Vec<_> =
            shown.iter().map(|request| request.line(tab.page_number(), Reveal(self.reveal))).collect();
        Ok(page.said(lines.iter().map(ToString::to_string).collect(), "requests", json!({"records": lines})))
    }
}

choosing! { arguments,
    /// Wait for the answer to a request, and show it. The latest that fits counts, unless a wait has returned it.
    NetworkWait {
        /// Also images, styles, scripts, fonts and media.
        #[serde(default)]
        include_static: bool,
    }
}

impl Command for NetworkWait {
    const SPEC: Spec = Spec::new::<Self>("network-wait", Needs::Nothing, Effect::Read).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        self.types().try_for_each(require_resource_type)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let wants_static = self.include_static || self.resource_type.is_some();
        // Once the wait has begun it keeps to the first request that it saw, or a page that polls would never end it.
        let first_seen = std::cell::Cell::new(None);
        let answered = |records: &Records| {
            let fitting = records.requests.iter().rev().filter(|request| self.fits(request));
            let mut fresh = fitting
                .take_while(|request| !request.awaited.get())
                .filter(|request| wants_static || !request.is_static())
                .peekable();
            let since = first_seen.get().or(fresh.peek().map(|request| request.number))?;
            first_seen.set(Some(since));
            let found =
                fresh.take_while(|request| request.number >= since).find(|request| request.has_outcome())?;
            Some(found.clone())
        };
        let Some(request) = tab.await_records(context.progress, answered).await? else {
            let (cause, hint) = match first_seen.get() {
                Some(number) => (format!("r{number} got no answer"), "check the server, or raise --timeout"),
                None => (
                    "no new request fitted".into(),
                    "see what was sent with firn network --all --include-static",
                ),
            };
            return Err(Error::new(
                Code::Timeout,
                format!("{cause} in {}", Span(context.progress.timeout())),
                hint,
            ));
        };
        tab.records().requests.get(request.number).inspect(|request| request.awaited.set(true));
        let detail = tab.request_detail(&request, Reveal(self.reveal), SHOWN_BODY).await;
        Ok(Said { text: detail.brief(), data: json!({"record": detail}) })
    }
}

choosing! { arguments,
    /// Save the tab's requests as a HAR file.
    Har {
        /// The default is a new file in firn's artifacts folder.
        path: Option<PathBuf>,
        /// Leave the bodies out.
        #[serde(default)]
        no_bodies: bool,
        /// Replace the file if it exists.
        #[serde(default)]
        overwrite: bool,
    }
}

impl Command for Har {
    const SPEC: Spec =
        Spec::new::<Self>("har", Needs::Tab, Effect::File).positional(&["path"]).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        self.types().try_for_each(require_resource_type)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (tab, path) = (context.tab()?, context.artifact(self.path.as_deref(), "requests.har")?);
        if !self.no_bodies {
            // On a page that hangs, each body would be waited for in turn.
            tab.info(context.progress).await?;
        }
        let requests: Vec<_> =
            tab.records().requests.iter().filter(|request| self.fits(request)).cloned().collect();
        let dropped = tab.records().requests.dropped();
        let missing =
            tab.write_har(&requests, &path, self.overwrite, !self.no_bodies, Reveal(self.reveal)).await?;
        let mut about = count(requests.len(), "request");
        about.extend((missing > 0).then(|| format!(", {missing} without their body")));
        about.extend((dropped > 0).then(|| format!("; {dropped} older ones were dropped")));
        Ok(saved(
            &path,
            &about,
            json!({"entries": requests.len(), "missing_bodies": missing, "dropped": dropped}),
        ))
    }
}
