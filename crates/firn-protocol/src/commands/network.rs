//! The requests of the page, its frames and its workers.
use firn_core::pattern::Expression;
use firn_core::text::byte_size;

use super::*;
use crate::requests::{RequestDetail, RequestLine};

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

pub fn require_resource_type(given: &str) -> Result<()> {
    if RESOURCE_TYPES.iter().any(|known| known.eq_ignore_ascii_case(given)) {
        return Ok(());
    }
    Err(Error::invalid(
        format!("there is no resource type {}", quote_short(given)),
        format!("use {}", RESOURCE_TYPES.join(", ")),
    ))
}

/// The arguments that choose requests.
pub struct RequestFilter<'a> {
    pub url_contains: &'a Option<String>,
    pub url_regex: &'a Option<Expression>,
    pub method: &'a Option<String>,
    pub status: Option<u16>,
    pub types: Vec<&'a str>,
    pub mime_contains: &'a Option<String>,
}

/// Declares arguments that choose requests, before the command's own.
macro_rules! choosing {
    ($declare:ident, $(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        $declare! {
            $(#[$meta])*
            #[derive(Default)]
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
                reveal: bool,
                $($fields)*
            }
        }

        impl $name {
            pub fn types(&self) -> impl Iterator<Item = &str> {
                self.resource_type.iter().flat_map(|types| types.split(',')).map(str::trim)
            }

            pub fn filter(&self) -> RequestFilter<'_> {
                let Self { url_contains, url_regex, method, status, mime_contains, .. } = self;
                RequestFilter { url_contains, url_regex, method, status: *status, types: self.types().collect(), mime_contains }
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
        include_static: bool,
        /// Leave them for the next listing too.
        no_clear: bool,
        /// Also those that were listed before. With an id, the whole of each body and not only 4 KB.
        all: bool,
        /// With an id, write the response's body to this file.
        save: Option<PathBuf>,
        /// Replace that file if it exists.
        overwrite: bool,
    }
}

impl Command for Network {
    type Output = NetworkResult;
    const SPEC: Spec = Spec::new::<Self>("network", Needs::Nothing, Effect::Read)
        .positional(&["id"])
        .within_own_tabs()
        .example("--url-contains /api");

    fn check(&self, _: &Caller) -> Result<()> {
        if self.save.is_some() && self.id.is_none() {
            return Err(Error::invalid(
                "--save needs a request's id",
                "give one, or save them all with firn har",
            ));
        }
        self.paging().and(self.types().try_for_each(require_resource_type))
    }
}

choosing! { arguments,
    /// Wait for the answer to a request, and show it. The latest that fits counts, unless a wait has returned it.
    NetworkWait {
        /// Also images, styles, scripts, fonts and media.
        include_static: bool,
    }
}

impl Command for NetworkWait {
    type Output = AwaitedRequest;
    const SPEC: Spec = Spec::new::<Self>("network-wait", Needs::Nothing, Effect::Read)
        .timeout_seconds(30)
        .within_own_tabs()
        .example("--url-contains /api/pay");

    fn check(&self, _: &Caller) -> Result<()> {
        self.types().try_for_each(require_resource_type)
    }
}

choosing! { arguments,
    /// Save the tab's requests as a HAR file.
    Har {
        /// The default is a new file in firn's artifacts folder.
        path: Option<PathBuf>,
        /// Leave the bodies out.
        no_bodies: bool,
        /// Replace the file if it exists.
        overwrite: bool,
    }
}

impl Command for Har {
    type Output = HarSaved;
    const SPEC: Spec = Spec::new::<Self>("har", Needs::Tab, Effect::File)
        .positional(&["path"])
        .timeout_seconds(30)
        .within_own_tabs()
        .example("shop.har");

    fn check(&self, _: &Caller) -> Result<()> {
        self.types().try_for_each(require_resource_type)
    }
}

results! {
    RequestList { records: Vec<RequestLine>, #[serde(flatten)] pagination: Pagination } => "{}", pagination.text(records, "requests");
    OneRequest { record: RequestDetail } => "{record}";
    BodySaved { bytes: u64, redacted: bool, path: PathBuf } =>
        "{}", saved(path, byte_size(*bytes) + if *redacted { ", redacted: --reveal" } else { "" });
    AwaitedRequest { record: RequestDetail } => "{:#}{}", record.line, around("\nbody ", record.body.as_ref(), "");
    HarSaved { entries: usize, missing_bodies: usize, dropped: u64, path: PathBuf } => "{}", saved(path, [
        count(*entries, "request"),
        around(", ", Some(missing_bodies).filter(|number| **number > 0), " without their body"),
        around("; ", Some(dropped).filter(|number| **number > 0), " older ones were dropped"),
    ].concat());
}

one_of!(NetworkResult { List(RequestList), One(OneRequest), Saved(BodySaved) });
