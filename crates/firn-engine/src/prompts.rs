//! The browser's own prompts, which no protocol event announces and no command can answer. While a modal one shows, the
//! browser drops the tab's input without a word.

use std::time::Duration;

use firn_chromium::cdp;
use firn_chromium::cdp::input::KeyEvent;
use firn_chromium::events::Event;
use firn_core::address::Origin;
use firn_core::text::{inert_line, quote_short};
use firn_core::{Code, Error, Progress, Result, redact};
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{Instant, timeout};

use crate::conditions::PERMISSIONS;
use crate::element::FRAME_LIMIT;
use crate::{Tab, script};

const MOST_UNTOLD: usize = 5;
/// The page's word that input came travels apart from the browser's, and may be behind it.
const ARRIVAL_DELAY: Duration = Duration::from_millis(500);
const WEB_SCHEMES: &[&str] =
    &["http", "https", "about", "blob", "data", "file", "filesystem", "javascript", "edge", "view-source"];
const SIGN_IN_HINT: &str = "run firn http-auth USER PASSWORD, and load it again";
const WINDOW_HINT: &str = "have a person answer it in the window, or run firn reload";

/// A modal prompt, and the next step.
#[derive(Clone)]
struct Modal {
    what: String,
    hint: &'static str,
}

#[derive(Default)]
pub(crate) struct Prompts {
    untold: Vec<String>,
    /// The latest that may still show.
    modal: Option<Modal>,
    /// The latest link to another application. Its prompt may come long after the request.
    app_link: Option<Modal>,
}

impl Prompts {
    fn tell(&mut self, line: String) {
        if self.untold.len() < MOST_UNTOLD && !self.untold.contains(&line) {
            self.untold.push(line);
        }
    }

    pub fn take_untold(&mut self) -> Vec<String> {
        std::mem::take(&mut self.untold)
    }

    /// Only the prompt for another application outlasts its page.
    pub fn leave_page(&mut self) {
        self.modal.take_if(|modal| modal.hint != APP_HINT);
    }
}

const APP_HINT: &str = "run firn reload, which closes the prompt";

fn opens_another_application(url: &str) -> bool {
    url.split_once(':')
        .is_some_and(|(scheme, _)| !WEB_SCHEMES.contains(&scheme) && !scheme.starts_with("chrome"))
}

fn app_link(url: &str) -> String {
    format!("the page asked to open {} in another application", quote_short(&redact::text(url)))
}

fn unopened_link(url: &str) -> String {
    format!("{}, which firn does not open: go on in the page", app_link(url))
}

impl Tab {
    /// To be called before the event changes the state.
    pub(crate) fn note_prompt(&self, event: &Event) {
        match event {
            Event::BindingCalled(call) if call.name == script::BINDING => {
                let report = call.payload.strip_prefix("prompt ").and_then(|report| report.split_once(' '));
                report.inspect(|(kind, detail)| self.note_reported_prompt(kind, detail));
            }
            // One that the page script could not cancel, as after a redirect.
            Event::RequestSent(sent)
                if sent.r#type == "Document" && opens_another_application(&sent.request.url) =>
            {
                let what = app_link(&sent.request.url);
                self.update(|state| {
                    state.prompts.tell(unopened_link(&sent.request.url));
                    state.prompts.app_link = Some(Modal { what, hint: APP_HINT });
                    state.prompts.modal = state.prompts.app_link.clone();
                });
            }
            _ => {}
        }
    }

    fn note_reported_prompt(&self, kind: &str, detail: &str) {
        let needs_window = "use another way in the page, or --headful and a person";
        let (what, next) = match kind {
            "app" => return self.tell_prompt(unopened_link(detail)),
            "permission" if PERMISSIONS.contains(&detail) => {
                return self.tell_prompt(format!(
                    "the page asked for the permission {detail}, which it does not have: firn permissions grant {detail}"
                ));
            }
            "passkey" => {
                ("asked for a passkey", "sign in another way, or have a person do it with firn login")
            }
            "print" => ("asked to print", "firn pdf saves it as printed"),
            "payment" => ("asked for the browser's payment sheet", needs_window),
            "screen" => ("asked to share a screen", needs_window),
            "device" => ("asked to choose a device", needs_window),
            _ => return,
        };
        let what = format!("the page {what}");
        if detail == "declined" {
            return self.tell_prompt(format!("{what}, and the browser's prompt was cancelled: {next}"));
        }
        self.tell_prompt(format!("{what}, and the browser shows its prompt: {WINDOW_HINT}"));
        self.update(|state| state.prompts.modal = Some(Modal { what, hint: WINDOW_HINT }));
    }

    pub(crate) fn tell_prompt(&self, line: String) {
        self.update(|state| state.prompts.tell(line));
    }

    /// For a challenge that was cancelled, since firn has no credentials for it.
    pub(crate) fn tell_sign_in(&self, asker: &str) {
        self.tell_prompt(format!("{} asks for a user and password: {SIGN_IN_HINT}", inert_line(asker)));
    }

    /// Whether the page itself was answered with a challenge, and the browser shows an empty one under its prompt.
    fn is_at_sign_in(&self) -> bool {
        let state = self.state();
        state.frames.failed && state.network.was_challenged(&state.frames.loader_id)
    }

    /// Whether the script says yes in any document that answers.
    async fn is_so_anywhere(&self, question: &str, progress: &Progress) -> bool {
        let documents = self.state().frames.documents();
        let asking = documents
            .iter()
            .map(|document| timeout(FRAME_LIMIT, self.script(document, question, json!([]), progress)));
        join_all(asking).await.into_iter().any(|answer| answer == Ok(Ok(true)))
    }

    /// Sends a key that the page script keeps from the page, and looks whether it came.
    async fn drops_input(&self, progress: &Progress) -> Result<bool> {
        if self.is_so_anywhere("hidesInput", progress).await {
            return Ok(false);
        }
        self.call(&self.session, cdp::input::key(KeyEvent { key: "F24", ..KeyEvent::default() }), progress)
            .await?;
        let has_come = self.is_so_anywhere("takeProbe", progress).await;
        self.require_usable().map(|()| !has_come && !self.state().frames.is_navigating())
    }

    /// Closes the prompt that takes the tab's input, if it can. Returns the one that stays.
    async fn clear_prompt(&self, progress: &Progress) -> Result<Option<Modal>> {
        if !self.drops_input(progress).await? {
            self.update(|state| state.prompts.modal = None);
            return Ok(None);
        }
        let (url, known) = (self.url(), self.state().prompts.modal.clone());
        if self.is_at_sign_in() {
            return Ok(Some(Modal {
                what: format!("{url} asks for a user and password"),
                hint: SIGN_IN_HINT,
            }));
        }
        // Nothing tells of a challenge to a request of the page, but that it stays unanswered while input is dropped.
        let unanswered = self.state().network.describe_unanswered();
        if known.is_some() || unanswered.is_empty() {
            let unknown = Modal { what: "the browser shows a prompt of its own".into(), hint: APP_HINT };
            return Ok(Some(known.or(self.state().prompts.app_link.clone()).unwrap_or(unknown)));
        }
        let origin = Origin::of(&url).map(|origin| origin.0).unwrap_or_default();
        let likely: Vec<_> =
            unanswered.iter().filter(|request| request.contains(&origin)).take(3).cloned().collect();
        let asker = if likely.is_empty() { unanswered[0].clone() } else { likely.join(" or ") };
        if self.browser.is_headful() {
            return Ok(Some(Modal {
                what: format!("{asker} asks for a user and password"),
                hint: WINDOW_HINT,
            }));
        }
        self.call(&self.session, cdp::page::stop_loading(), progress).await?;
        self.tell_sign_in(&format!("the page's open requests were stopped, since {asker}"));
        let deadline = Instant::now() + FRAME_LIMIT;
        while self.drops_input(progress).await? && Instant::now() < deadline {}
        Ok(None)
    }

    /// After an action or a load: where a prompt may have come, closes it or puts it into the reply.
    pub(crate) async fn look_for_prompt(&self, progress: &Progress) -> Result<()> {
        let is_suspect = self.state().prompts.modal.is_some() || self.state().network.has_long_unanswered();
        if self.is_at_sign_in() {
            self.tell_sign_in(&self.url());
        } else if is_suspect
            && let Some(Modal { what, hint }) = self.clear_prompt(progress).await?
            && !self.state().prompts.untold.iter().any(|line| line.ends_with(hint))
        {
            self.tell_prompt(format!("{what}, and the tab takes no input meanwhile: {hint}"));
        }
        Ok(())
    }

    /// Fails if a prompt takes the tab's input.
    pub(crate) async fn require_input(&self, progress: &Progress) -> Result<()> {
        let Some(modal) = self.clear_prompt(progress).await? else { return Ok(()) };
        let message =
            format!("the input did not reach the page: {}, and the tab takes no input meanwhile", modal.what);
        let error = Error::new(Code::ActionUnconfirmed, message, modal.hint);
        self.update(|state| state.prompts.modal = Some(modal));
        Err(error)
    }

    /// Whether a prompt shows that only a page of another site would close.
    pub(crate) async fn has_lasting_prompt(&self, progress: &Progress) -> bool {
        let may_have = self.state().prompts.app_link.is_some()
            || self.state().prompts.modal.as_ref().is_some_and(|modal| modal.hint == APP_HINT);
        may_have && self.drops_input(progress).await.unwrap_or(false)
    }

    /// Sends input, and fails unless a document gets it. Returns false where firn cannot tell.
    pub(crate) async fn deliver(
        &self,
        send: impl AsyncFn() -> Result<()>,
        progress: &Progress,
    ) -> Result<bool> {
        let (inputs, commits) = (self.state().inputs, self.page_number());
        let was_dragging = self.state().drag.is_some();
        send().await?;
        // An HTML drag has no pointer events.
        let has_come = |state: &crate::tab::State| {
            state.inputs > inputs || state.frames.commits > commits || was_dragging || state.drag.is_some()
        };
        if has_come(&self.state()) || self.wait_for(Instant::now() + ARRIVAL_DELAY, has_come).await? {
            return Ok(true);
        }
        if self.is_so_anywhere("hidesInput", progress).await {
            return Ok(false);
        }
        self.require_input(progress).await?;
        let mut message = "the input reached no document of the page".to_owned();
        message
            .extend(self.update(|state| state.prompts.take_untold()).iter().map(|line| format!("; {line}")));
        Err(Error::new(Code::ActionUnconfirmed, message, "take a snapshot to see the page, and try again"))
    }
}
