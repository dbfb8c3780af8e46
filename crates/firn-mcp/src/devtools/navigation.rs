//! Pages: opening, choosing, loading and waiting.

use std::time::{Duration, Instant};

use firn_core::text::quote_short;
use firn_core::wire::Call;
use firn_core::{Code, Error, Result, locked};
use serde_json::json;

use super::{OnPage, PAGE, TIMEOUT, on_page, pages};
use crate::session::{Turn, call, word};
use crate::tool::Access::{Acts, Changes, Reads};
use crate::tool::Kind::{Choice, Flag, List, Number, Text};
use crate::tool::{Answer, Param, Tool, optional, required};

const WAIT_MS: u64 = 5_000;
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const PAGE_ID: Param = required("pageId", Number, "From list_pages.").formerly("pageIdx");
/// Scripts and styles are no text of the page's.
const HIDDEN_TEXT: &str = "(() => { const copy = document.documentElement.cloneNode(true);
    copy.querySelectorAll('script, style').forEach((code) => code.remove()); return copy.textContent })()";

fn navigate_once(page: &OnPage) -> Result<Answer> {
    let args = &page.turn.args;
    let (command, done) = match (page.turn.text("type").unwrap_or("url"), page.turn.text("url")) {
        ("url", Some(url)) => {
            ("open", format!("Successfully navigated to {}.", firn_core::redact::text(url)))
        }
        ("url", None) => return Err(Error::invalid("there is no url", "give one, or another type")),
        ("reload", _) => ("reload", "Successfully reloaded the page.".into()),
        (way, _) => (way, format!("Successfully navigated {way}.")),
    };
    let url = Some(&args["url"]).filter(|_| command == "open");
    let reply = match page.run(
        command,
        json!({"url": url, "init_script": args["initScript"], "ignore_cache": args["ignoreCache"]}),
    ) {
        Err(error) if error.code == Code::DialogOpen && error.message.contains("beforeunload") => {
            let action = page.turn.text("handleBeforeUnload").unwrap_or("accept");
            let reply = page.run("dialog", json!({"action": action}))?;
            return page.told(
                if action == "accept" {
                    &done
                } else {
                    "Dismissed a beforeunload dialog, so the page stays."
                },
                &reply,
            );
        }
        outcome => outcome?,
    };
    let status = reply.data["page"]["status"].as_u64().filter(|status| *status >= 400);
    page.told(&(done + &status.map_or(String::new(), |status| format!(" It answered {status}."))), &reply)
}

/// Loading a URL is the one thing that is safe to begin again in a new tab or browser.
fn navigate(turn: &Turn) -> Result<Answer> {
    let replacing = |page: &OnPage| match navigate_once(page) {
        Err(error) if error.code == Code::TabCrashed => {
            page.run("close-tab", json!({}))?;
            Err(Error { code: Code::BrowserLost, ..error })
        }
        outcome => outcome,
    };
    let was_lost = turn.text("url").is_some()
        && pages::find(turn, turn.args["pageId"].as_f64()).is_ok_and(|page| !page.is_usable());
    let answer = match on_page(turn, replacing) {
        Err(error) if was_lost => {
            turn.notices.borrow_mut().push(error.message);
            on_page(turn, navigate_once)
        }
        outcome => outcome,
    };
    pages::after(turn, answer?)
}

impl OnPage<'_> {
    fn is_usable(&self) -> bool {
        let is_it = |tab: &&serde_json::Value| tab["page_id"].as_str() == self.caller.tab.as_deref();
        self.run("tabs", json!({})).is_ok_and(|reply| {
            crate::session::items(&reply.data["tabs"]).find(is_it).is_some_and(|tab| tab["crashed"] == false)
        })
    }
}

fn new_page(turn: &Turn) -> Result<Answer> {
    let selected = pages::find(turn, None)?;
    let context = turn.text("isolatedContext").unwrap_or_default();
    let timeout_ms = turn.args["timeout"].as_u64().filter(|millis| *millis > 0);
    let opening = Call { timeout_ms, ..call("new-tab", json!({"url": turn.args["url"]})) };
    let reply = turn
        .send(&pages::caller(turn, context, None), opening)
        .map_err(|error| selected.in_its_words(error))?;
    {
        let mut pages = locked(&turn.session.pages);
        let id = pages.id_of(context, &word(&reply.data["page"]["page_id"]));
        if !turn.flag("background") {
            pages.selected = id;
        }
    }
    pages::listing(turn).map(Into::into)
}

fn wait_for(page: &OnPage) -> Result<Answer> {
    let (turn, wanted) = (page.turn, page.turn.texts("text"));
    if wanted.is_empty() || wanted.contains(&"") {
        return Err(Error::invalid("a text is empty, or there is none", "give the text to wait for"));
    }
    let millis = turn.args["timeout"].as_u64().filter(|millis| *millis > 0).unwrap_or(WAIT_MS);
    let deadline = Instant::now() + Duration::from_millis(millis);
    let look = || {
        let mut seen = page.run("text", json!({"all": true}))?.text;
        if !turn.flag("visible") {
            seen += &word(&page.run("eval", json!({"code": HIDDEN_TEXT, "all": true}))?.data["result"]);
        }
        let (snapshot, seen) = (page.snapshot()?, seen.split_whitespace().collect::<Vec<_>>().join(" "));
        let is_there = |text: &&&str| seen.contains(**text) || snapshot.contains(&format!(" \"{text}\""));
        Ok::<_, Error>(
            wanted
                .iter()
                .find(is_there)
                .map(|text| format!("Element with text {} found.\n{snapshot}", quote_short(text))),
        )
    };
    loop {
        match look() {
            Ok(Some(found)) => return Ok(found.into()),
            Err(error) if error.code != Code::PageChanged => return Err(error),
            _ if Instant::now() >= deadline => {
                return Err(Error::new(
                    Code::Timeout,
                    format!("Timed out after waiting {millis}ms for {}", json!(wanted)),
                    "call take_snapshot",
                ));
            }
            _ => turn.pause_until(Instant::now() + LOOK_AGAIN)?,
        }
    }
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "list_pages",
        about: "List the open pages.",
        params: &[],
        access: Reads,
        run: |turn| pages::listing(turn).map(Into::into),
    },
    Tool {
        name: "select_page",
        about: "Choose the page that later calls are for.",
        params: &[PAGE_ID, optional("bringToFront", Flag, "Also raise it.")],
        access: Reads,
        run: |turn| {
            on_page(turn, |page| {
                page.run("switch-tab", json!({"page_id": page.caller.tab}))?;
                locked(&turn.session.pages).selected = page.id;
                pages::listing(turn).map(Into::into)
            })
        },
    },
    Tool {
        name: "close_page",
        about: "Close a page, unless it is the last.",
        params: &[PAGE_ID],
        access: Acts,
        run: |turn| {
            on_page(turn, |page| {
                let listing = pages::listing(turn)?;
                if locked(&turn.session.pages).count() == 1 {
                    return Ok(format!("The last page stays open.\n{listing}").into());
                }
                page.run("close-tab", json!({}))?;
                pages::listing(turn).map(Into::into)
            })
        },
    },
    Tool {
        name: "new_page",
        about: "Open a URL in a new page.",
        params: &[
            required("url", Text, ""),
            optional("background", Flag, "Do not select it."),
            optional(
                "isolatedContext",
                Text,
                "Pages of the same name share cookies and storage, apart from all others.",
            ),
            TIMEOUT,
        ],
        access: Changes,
        run: new_page,
    },
    Tool {
        name: "navigate_page",
        about: "Load a URL, go back or forward, or reload.",
        params: &[
            PAGE,
            optional("type", Choice(&["url", "back", "forward", "reload"]), "The default is url."),
            optional("url", Text, ""),
            optional("ignoreCache", Flag, "Load everything from the server."),
            optional("handleBeforeUnload", Choice(&["accept", "dismiss"]), "The default is accept."),
            optional("initScript", Text, "JavaScript to run before the page's own, for this load only."),
            TIMEOUT,
        ],
        access: Changes,
        run: navigate,
    },
    Tool {
        name: "wait_for",
        about: "Wait until one of the texts is in the page, and take a snapshot.",
        params: &[
            PAGE,
            required("text", List(&Text), "Upper and lower case differ."),
            TIMEOUT,
            optional("visible", Flag, "Hidden text does not count."),
        ],
        access: Reads,
        run: |turn| on_page(turn, wait_for),
    },
];
