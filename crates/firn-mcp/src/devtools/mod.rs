//! The set `chrome-devtools`: the tools of chrome-devtools-mcp, by their names, parameters and reply formats.

mod extensions;
mod input;
mod measuring;
mod navigation;
mod pages;
mod records;
mod seeing;
mod snapshot;

use firn_core::wire::{Call, Caller, Reply};
use firn_core::{Code, Error, Result, locked};
use serde_json::{Value, json};

use crate::session::{Turn, call, word};
use crate::tool::{Answer, Kind, Param, Tool, optional, required};
pub(crate) use pages::Pages;

pub(crate) const FAMILIES: &[&[Tool]] =
    &[navigation::TOOLS, input::TOOLS, seeing::TOOLS, records::TOOLS, measuring::TOOLS, extensions::TOOLS];

const PAGE: Param = optional("pageId", Kind::Number, "The default is the selected page.");
const UID: Param = required("uid", Kind::Text, "An element's uid, from a snapshot.");
const WITH_SNAPSHOT: Param = optional("includeSnapshot", Kind::Flag, "Add a snapshot to the reply.");
const TIMEOUT: Param = optional("timeout", Kind::Whole, "In milliseconds; 0 is the default.");

/// What firn's hints ask for, and how that is done with these tools.
const HINTS: &[(&str, &str)] = &[
    ("run firn open URL", "call navigate_page"),
    ("run firn reload", "call navigate_page with the type reload"),
    ("run firn emulate --network off", "call emulate without networkConditions"),
    ("run firn perf", "call performance_start_trace"),
    ("raise --timeout", "try again"),
];

/// A call of a tool, on the page that it is for.
struct OnPage<'a> {
    turn: &'a Turn,
    id: u64,
    caller: Caller,
}

/// Whatever the work says, also in an error, names elements by their uids.
fn on_page(turn: &Turn, work: impl FnOnce(&OnPage) -> Result<Answer>) -> Result<Answer> {
    let page = pages::find(turn, turn.args["pageId"].as_f64())?;
    work(&page).map_err(|error| {
        if matches!(error.code, Code::BrowserLost | Code::TabNotFound) {
            locked(&turn.session.pages).forget(page.id);
        }
        page.in_its_words(error)
    })
}

impl OnPage<'_> {
    fn run(&self, command: &str, args: Value) -> Result<Reply> {
        let timeout_ms = self.turn.args["timeout"].as_u64().filter(|millis| *millis > 0);
        self.turn.send(&self.caller, Call { timeout_ms, ..call(command, args) })
    }

    fn with_uids<T>(&self, work: impl FnOnce(&mut snapshot::Uids) -> T) -> T {
        work(locked(&self.turn.session.pages).uids(self.id))
    }

    fn target(&self, uid: &Value) -> Result<String> {
        self.with_uids(|uids| uids.reference(&word(uid))).ok_or_else(|| {
            Error::new(
                Code::RefNotFound,
                format!("Element uid {uid} not found on page {}", self.id),
                "call take_snapshot",
            )
        })
    }

    fn translated(&self, text: &str) -> String {
        self.with_uids(|uids| uids.translate(text))
    }

    fn in_its_words(&self, error: Error) -> Error {
        let hint = match error.code {
            Code::DialogOpen => "call handle_dialog".to_owned(),
            Code::BrowserLost | Code::TabNotFound | Code::TabCrashed => {
                "call navigate_page, which starts what is needed".to_owned()
            }
            Code::UrlRefused if error.message.starts_with("file:") => "serve the folder over HTTP".to_owned(),
            _ => HINTS
                .iter()
                .fold(self.translated(&error.hint), |hint, (ours, theirs)| hint.replace(ours, theirs)),
        };
        Error { message: self.translated(&error.message), hint, ..error }
    }

    fn snapshot(&self) -> Result<String> {
        let tree = self.run("snapshot", json!({"every_ref": true}))?.text;
        let about = self.run("info", json!({}))?.data;
        Ok(self.with_uids(|uids| {
            uids.snapshot(&word(&about["page"]["title"]), &word(&about["page"]["url"]), &tree)
        }))
    }

    /// `first` is the tool's own line. What firn saw change follows it.
    fn told(&self, first: &str, reply: &Reply) -> Result<Answer> {
        let (mut lines, dialog) = (vec![first.to_owned()], &reply.data["changes"]["dialog"]);
        lines.extend(
            reply
                .text
                .lines()
                .skip(1)
                .filter(|line| !line.starts_with("dialog "))
                .map(|line| self.translated(line)),
        );
        if dialog.is_object() {
            let message = firn_core::text::inert_line(&word(&dialog["message"]));
            lines.push(format!(
                "# Open dialog\n{}: {message}.\nAnswer it with handle_dialog.",
                word(&dialog["type"])
            ));
        } else if self.turn.flag("includeSnapshot") {
            lines.push(self.snapshot()?);
        }
        if reply.data["changes"]["tabs"].is_array() {
            lines.push(pages::listing(self.turn)?);
        }
        Ok(lines.join("\n").into())
    }
}
