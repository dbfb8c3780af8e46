//! What the page logged, and what went wrong in it. These work on a page that hangs or shows a dialog.
use firn_core::text::nearest;

use super::*;
use crate::debugging::SourceLocation;
use crate::requests::RequestLine;
use crate::services::{BuildError, ServerError};

const KINDS: &[&str] = &[
    "log",
    "debug",
    "info",
    "warning",
    "error",
    "issue",
    "dir",
    "dirxml",
    "table",
    "trace",
    "assert",
    "count",
    "timeEnd",
    "clear",
    "startGroup",
    "startGroupCollapsed",
    "profile",
    "profileEnd",
];

listing! {
    /// List what the page, its frames and workers, and your extensions' workers have logged since the last listing, or show one message whole.
    #[derive(Default)]
    Console {
        /// A message's id, such as m12, for its objects and its source-mapped stack.
        id: Option<String>,
        /// Only these: log, debug, info, warning, error, issue and so on, with commas between.
        #[serde(rename = "type")]
        kind: Option<String>,
        /// Only those that hold this text.
        text: Option<String>,
        /// Leave them for the next listing too.
        no_clear: bool,
        /// Also those that were listed before.
        all: bool,
        /// Show credentials.
        reveal: bool,
    }
}

impl Console {
    pub fn kinds(&self) -> Result<Vec<&'static str>> {
        let known = |given: &str| {
            let given = if given == "warn" { "warning" } else { given };
            KINDS.iter().copied().find(|kind| kind.eq_ignore_ascii_case(given)).ok_or_else(|| {
                let hint = nearest(given, KINDS.iter().copied())
                    .map_or(format!("use {}", KINDS[..6].join(", ")), |near| format!("did you mean {near}?"));
                Error::invalid(format!("there is no type {}", quote_short(given)), hint)
            })
        };
        self.kind.iter().flat_map(|kinds| kinds.split(',')).map(|kind| known(kind.trim())).collect()
    }
}

impl Command for Console {
    type Output = ConsoleResult;
    const SPEC: Spec = Spec::new::<Self>("console", Needs::Nothing, Effect::Read)
        .positional(&["id"])
        .within_own_tabs()
        .example("--type error");

    fn check(&self, _: &Caller) -> Result<()> {
        self.kinds().and(self.paging()).map(drop)
    }
}

arguments! {
    /// List only what went wrong on this page and in your extensions' workers: uncaught and logged errors, failed requests and HTTP errors, with the server's side of them.
    #[derive(Default)]
    Diagnostics {
        /// Only what came after the reply that gave this cursor, on any page. 0 is the tab's start.
        cursor: Option<u32>,
        /// Only this kind.
        category: Option<ProblemKind>,
        /// How many to show, up to 1000; the default is 50.
        limit: Option<u32>,
        /// Show credentials.
        reveal: bool,
    }
}

impl Command for Diagnostics {
    type Output = Problems;
    const SPEC: Spec = Spec::new::<Self>("diagnostics", Needs::Nothing, Effect::Read).within_own_tabs();
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProblemKind {
    PageError,
    Console,
    RequestFailed,
    Http,
}

results! {
    ConsoleMessage {
        id: String, #[serde(rename = "type")] kind: String, text: String, location: Option<String>,
        /// How many times in a row it came.
        count: u64,
        /// How many values were logged.
        arguments: usize,
        uncaught: bool, worker: Option<String>, earlier_page: bool, time: String,
        #[serde(skip)] shows_location: bool, #[serde(skip)] marks: Vec<String>,
    } => "{id} {kind} {}{}{}", quote(text),
        around(" ", location.as_ref().filter(|_| *shows_location).map(|place| shorten(place, 200)), ""),
        String::from_iter(marks.iter().map(|mark| format!(" [{mark}]")));
    MessageDetail { #[serde(flatten)] message: ConsoleMessage, stack: Vec<SourceLocation>, objects: Vec<String> } => "{message}{}{}",
        String::from_iter(objects.iter().map(|object| format!("\nobject {}", inert(object)))),
        String::from_iter(stack.iter().map(stack_line));
    OneMessage { message: MessageDetail } => "{message}";
    MessageList { messages: Vec<ConsoleMessage>, #[serde(flatten)] pagination: Pagination } => "{}", pagination.text(messages, "messages");
    ProblemEntry {
        #[serde(flatten)] record: ProblemRecord, category: ProblemKind,
        /// The worker that made the request, which `network` must be given as `--tab`.
        #[serde(skip)] worker: Option<String>,
        /// What the services of `firn up` printed while the request failed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")] server_errors: Vec<ServerError>,
    } => "{record}{}{}", around(" [--tab ", worker.as_ref(), "]"),
        String::from_iter(server_errors.iter().map(|error| format!("\n{error}")));
    Problems {
        /// What a development server's error overlay says now.
        #[serde(default, skip_serializing_if = "Option::is_none")] build_error: Option<BuildError>,
        records: Vec<ProblemEntry>, next_cursor: u64, #[serde(flatten)] pagination: Pagination,
    } => "{}{}{}", around("", build_error.as_ref(), "\n"), pagination.text(records, "problems"), around("\ncursor ", (pagination.more == 0).then_some(next_cursor), "");
}

one_of!(ConsoleResult { One(OneMessage), List(MessageList) });
one_of!(ProblemRecord { Message(ConsoleMessage), Request(RequestLine) });

fn stack_line(place: &SourceLocation) -> String {
    format!(
        "\n at {}{place}",
        around("", (!place.function.is_empty()).then(|| inert_line(&place.function)), " ")
    )
}
