//! The browser's own prompts, which no protocol event announces and no command can answer.
//! While a modal one shows, the browser silently drops the tab's input.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp::input::KeyEvent;
use firn_chromium::events::Event;
use firn_chromium::{Session, cdp};
use firn_core::address::Origin;
use firn_core::text::{inert_line, quote_short};
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_protocol::Notice;
use firn_protocol::commands::PERMISSIONS;
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::input;
use crate::page::{FRAME_LIMIT, Feature, PageReport, State, Tab};

const MOST_UNTOLD: usize = 5;
/// The page script's report of an input may arrive this long after the browser's acknowledgement.
const ARRIVAL_DELAY: Duration = Duration::from_millis(500);
const WEB_SCHEMES: &[&str] =
    &["http", "https", "about", "blob", "data", "file", "filesystem", "javascript", "edge", "view-source"];

/// A modal prompt, and the next step.
#[derive(Clone)]
struct Modal {
    what: String,
    hint: Hint,
}

#[derive(Clone, Default)]
struct Prompts {
    unreported: Vec<Notice>,
    /// The latest modal prompt that may still be showing.
    modal: Option<Modal>,
    /// The latest link to another application. Its prompt may come long after the request.
    app_link: Option<Modal>,
}

fn prompts(tab: &Tab) -> std::cell::RefMut<'_, Prompts> {
    tab.slots.get::<RefCell<Prompts>>().borrow_mut()
}

pub(crate) fn take_unreported(tab: &Tab) -> Vec<Notice> {
    std::mem::take(&mut prompts(tab).unreported)
}

pub(crate) fn forget(tab: &Tab) {
    *prompts(tab) = Prompts::default();
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        match (PageReport::of(event), &*event) {
            (Some(PageReport::Prompt { kind, detail }), _) => note_reported_prompt(tab, kind, detail),
            // A link to another application that the page script could not cancel, as after a redirect.
            (_, Event::RequestSent(sent))
                if sent.r#type == "Document" && opens_another_application(&sent.request.url) =>
            {
                let (mut prompts, what) = (prompts(tab), app_link(&sent.request.url));
                prompts.tell(unopened_link(&sent.request.url));
                prompts.app_link = Some(Modal { what, hint: Hint::ReloadToClosePrompt });
                prompts.modal = prompts.app_link.clone();
            }
            // Only the prompt for another application outlasts its page.
            (_, Event::FrameNavigated(navigated)) if navigated.frame.id == tab.target_id => {
                prompts(tab).modal.take_if(|modal| modal.hint != Hint::ReloadToClosePrompt);
            }
            _ => {}
        }
    }
}

impl Prompts {
    fn tell(&mut self, line: Notice) {
        if self.unreported.len() < MOST_UNTOLD && !self.unreported.contains(&line) {
            self.unreported.push(line);
        }
    }
}

fn opens_another_application(url: &str) -> bool {
    url.split_once(':')
        .is_some_and(|(scheme, _)| !WEB_SCHEMES.contains(&scheme) && !scheme.starts_with("chrome"))
}

fn app_link(url: &str) -> String {
    format!("the page asked to open {} in another application", quote_short(&redact::text(url)))
}

fn unopened_link(url: &str) -> Notice {
    Notice::Prompt {
        what: format!("{}, which firn does not open", app_link(url)),
        next: "go on in the page".into(),
    }
}

fn note_reported_prompt(tab: &Tab, kind: &str, detail: &str) {
    let (what, next) = match kind {
        "app" => return tell_prompt(tab, unopened_link(detail)),
        "permission" if PERMISSIONS.contains(&detail) => {
            return tell_prompt(
                tab,
                Notice::Prompt {
                    what: format!("the page asked for the permission {detail}, which it does not have"),
                    next: Hint::GrantPermission { name: detail.into() },
                },
            );
        }
        "extension" => {
            let what =
                "the extension asks for an optional permission, and waits for the browser's prompt".into();
            return tell_prompt(tab, Notice::Prompt { what, next: Hint::AnswerExtension });
        }
        "passkey" => ("asked for a passkey", Hint::UsePasskey),
        "security-key" => ("asked for a security key", Hint::SignInByHand),
        "print" => ("asked to print", Hint::SavePdf),
        "payment" => ("asked for the browser's payment sheet", Hint::UseWindow),
        "screen" => ("asked to share a screen", Hint::UseWindow),
        "device" => ("asked to choose a device", Hint::UseWindow),
        _ => return,
    };
    let what = format!("the page {what}");
    if detail == "declined" {
        return tell_prompt(
            tab,
            Notice::Prompt { what: format!("{what}, and the browser's prompt was cancelled"), next },
        );
    }
    tell_prompt(
        tab,
        Notice::Prompt {
            what: format!("{what}, and the browser shows its prompt"),
            next: Hint::AnswerInWindow,
        },
    );
    prompts(tab).modal = Some(Modal { what, hint: Hint::AnswerInWindow });
}

pub(crate) fn tell_prompt(tab: &Tab, line: Notice) {
    prompts(tab).tell(line);
}

/// Reports an HTTP authentication challenge that was cancelled, since firn has no credentials for it.
pub(crate) fn tell_sign_in(tab: &Tab, asker: &str) {
    tell_prompt(
        tab,
        Notice::Prompt {
            what: format!("{} asks for a user and password", inert_line(asker)),
            next: Hint::HttpAuth,
        },
    );
}

/// Whether the document got an HTTP authentication challenge, so the browser shows an empty page under its prompt.
fn is_at_sign_in(tab: &Tab) -> bool {
    let state = tab.state();
    state.frames.failed && state.network.was_challenged(&state.frames.loader_id)
}

/// Whether the script says yes in any document that answers.
async fn is_so_anywhere(tab: &Tab, question: &str, progress: &Progress) -> bool {
    let documents = tab.state().frames.documents();
    let asking = documents
        .iter()
        .map(|document| timeout(FRAME_LIMIT, tab.script(document, question, json!([]), progress)));
    join_all(asking).await.into_iter().any(|answer| answer == Ok(Ok(true)))
}

/// Whether the browser drops the tab's input. Tests with a key that the page script hides from the page.
async fn drops_input(tab: &Tab, progress: &Progress) -> Result<bool> {
    if is_so_anywhere(tab, "hidesInput", progress).await {
        return Ok(false);
    }
    tab.call(&tab.session, cdp::input::key(KeyEvent { key: "F24", ..KeyEvent::default() }), progress).await?;
    let has_come = is_so_anywhere(tab, "takeProbe", progress).await;
    tab.require_usable().map(|()| !has_come && !tab.state().frames.is_navigating())
}

/// Closes the prompt that takes the tab's input, if it can. Returns the one that stays.
async fn clear_prompt(tab: &Tab, progress: &Progress) -> Result<Option<Modal>> {
    if !drops_input(tab, progress).await? {
        prompts(tab).modal = None;
        return Ok(None);
    }
    let (url, known) = (tab.url(), prompts(tab).modal.clone());
    if is_at_sign_in(tab) {
        return Ok(Some(Modal { what: format!("{url} asks for a user and password"), hint: Hint::HttpAuth }));
    }
    // The only sign of a sign-in prompt for a subresource is an unanswered request while input is dropped.
    let unanswered = tab.state().network.describe_unanswered();
    if known.is_some() || unanswered.is_empty() {
        let unknown =
            Modal { what: "the browser shows a prompt of its own".into(), hint: Hint::ReloadToClosePrompt };
        return Ok(Some(known.or(prompts(tab).app_link.clone()).unwrap_or(unknown)));
    }
    let origin = Origin::of(&url).map(|origin| origin.0).unwrap_or_default();
    let likely: Vec<_> =
        unanswered.iter().filter(|request| request.contains(&origin)).take(3).cloned().collect();
    let asker = if likely.is_empty() { unanswered[0].clone() } else { likely.join(" or ") };
    if tab.browser.is_headful() {
        return Ok(Some(Modal {
            what: format!("{asker} asks for a user and password"),
            hint: Hint::AnswerInWindow,
        }));
    }
    tab.call(&tab.session, cdp::page::stop_loading(), progress).await?;
    tell_sign_in(tab, &format!("the page's open requests were stopped, since {asker}"));
    let deadline = Instant::now() + FRAME_LIMIT;
    while drops_input(tab, progress).await? && Instant::now() < deadline {}
    Ok(None)
}

/// After an action or a load: where a prompt may have come, closes it or puts it into the reply.
pub(crate) async fn look_for_prompt(tab: &Tab, progress: &Progress) -> Result<()> {
    let is_suspect = tab.state().network.has_long_unanswered() || prompts(tab).modal.is_some();
    if is_at_sign_in(tab) {
        tell_sign_in(tab, &tab.url());
    } else if is_suspect
        && let Some(Modal { what, hint }) = clear_prompt(tab, progress).await?
        && !prompts(tab)
            .unreported
            .iter()
            .any(|line| matches!(line, Notice::Prompt { next, .. } if *next == hint))
    {
        tell_prompt(
            tab,
            Notice::Prompt { what: format!("{what}, and the tab takes no input meanwhile"), next: hint },
        );
    }
    Ok(())
}

/// Fails if a prompt takes the tab's input.
pub(crate) async fn require_input(tab: &Tab, progress: &Progress) -> Result<()> {
    let Some(modal) = clear_prompt(tab, progress).await? else { return Ok(()) };
    let message =
        format!("the input did not reach the page: {}, and the tab takes no input meanwhile", modal.what);
    let error = Error::new(Code::ActionUnconfirmed, message, modal.hint.clone());
    prompts(tab).modal = Some(modal);
    Err(error)
}

/// Whether a prompt is showing that only a cross-site navigation would close.
pub(crate) async fn has_lasting_prompt(tab: &Tab, progress: &Progress) -> bool {
    let Prompts { app_link, modal, .. } = prompts(tab).clone();
    let may_have = app_link.is_some() || modal.is_some_and(|modal| modal.hint == Hint::ReloadToClosePrompt);
    may_have && drops_input(tab, progress).await.unwrap_or(false)
}

/// Sends input, and fails unless a document gets it. Returns false where firn cannot tell.
pub(crate) async fn deliver(
    tab: &Tab,
    send: impl AsyncFn() -> Result<()>,
    progress: &Progress,
) -> Result<bool> {
    let (inputs, commits) = (input::received(tab).inputs.get(), tab.page_number());
    let was_dragging = input::is_dragging(tab);
    send().await?;
    // An HTML drag has no pointer events.
    let has_come = |state: &State| {
        input::received(tab).inputs.get() > inputs
            || state.frames.commits > commits
            || was_dragging
            || input::is_dragging(tab)
    };
    if has_come(&tab.state()) || tab.wait_for(Instant::now() + ARRIVAL_DELAY, has_come).await? {
        return Ok(true);
    }
    if is_so_anywhere(tab, "hidesInput", progress).await {
        return Ok(false);
    }
    require_input(tab, progress).await?;
    let mut message = "the input reached no document of the page".to_owned();
    message.extend(take_unreported(tab).iter().map(|line| format!("; {line}")));
    Err(Error::new(Code::ActionUnconfirmed, message, "take a snapshot to see the page, and try again"))
}
