//! `alert`, `confirm`, `prompt` and `beforeunload`. While one is open, the page answers nothing.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use firn_chromium::events::{DialogOpening, Event};
use firn_chromium::{Command, Session, cdp};
use firn_core::text::shorten;
use firn_core::{Code, Error, Hint, Result, redact};
use firn_protocol::Notice;
use firn_protocol::changes::{Dialog, DialogKind};

use crate::page::{Feature, OpenDialog, Tab, TabSet};
use crate::recorder::Observed;
use crate::{recorder, secrets};

#[derive(Clone, Debug)]
pub struct DialogAnswer {
    pub accept: bool,
    /// For a prompt. Without it, the prompt's own default is given.
    pub text: Option<String>,
}

/// How a set's dialogs are answered without a command.
#[derive(Default)]
pub struct StandingAnswers {
    pub always: RefCell<Option<DialogAnswer>>,
    pub next: RefCell<Option<DialogAnswer>>,
    /// While a clone of this exists, a dialog with no other answer is dismissed, and `beforeunload` is accepted.
    pub unattended: Rc<()>,
}

pub fn standing_answers(tabs: &TabSet) -> &StandingAnswers {
    tabs.slots.get()
}

/// How many times a standing answer has kept a tab's page from being left.
#[derive(Default)]
struct CancelledUnloads(Cell<u64>);

pub(crate) fn stays(tab: &Tab) -> u64 {
    tab.slots.get::<CancelledUnloads>().0.get()
}

#[derive(Default)]
struct OpenedDialogs(Cell<u64>);

/// How many dialogs the tab has opened.
pub(crate) fn opened(tab: &Tab) -> u64 {
    tab.slots.get::<OpenedDialogs>().0.get()
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        if let Event::DialogOpening(opening) = event {
            on_dialog(tab, opening.clone());
        }
    }
}

impl DialogAnswer {
    pub fn verb(&self) -> &'static str {
        if self.accept { "accepted" } else { "dismissed" }
    }

    fn refuses_to_leave(&self, dialog: &Dialog) -> bool {
        dialog.kind == DialogKind::BeforeUnload && !self.accept
    }

    fn command(&self, dialog: &OpenDialog) -> Command {
        cdp::page::answer_dialog(self.accept, self.text.as_ref().unwrap_or(&dialog.default_text))
    }
}

pub(super) fn on_dialog(tab: &Tab, opening: DialogOpening) {
    tab.slots.get::<OpenedDialogs>().0.update(|opened| opened + 1);
    let message = shorten(&redact::text(&opening.message), 1000).into_owned();
    let origin = firn_core::address::Origin::of(&opening.url).map_or(opening.url, |origin| origin.0);
    let dialog =
        Dialog { kind: serde_json::from_value(opening.r#type.into()).unwrap_or(DialogKind::Alert), message };
    let open = OpenDialog { dialog: dialog.clone(), default_text: opening.default_prompt, origin };
    // A person who has the tab answers for themselves.
    let standing = tab.owner().filter(|_| !tab.is_taken()).and_then(|owner| {
        let StandingAnswers { always, next, unattended } = standing_answers(&owner);
        // Nobody sees the tabs that firn opens for a job of its own.
        let by_default = match owner.parent {
            Some(_) => Some(false),
            None => (Rc::strong_count(unattended) > 1).then_some(dialog.kind == DialogKind::BeforeUnload),
        };
        next.take()
            .or(always.borrow().clone())
            .or(by_default.map(|accept| DialogAnswer { accept, text: None }))
    });
    match standing {
        Some(answer) => {
            tab.session.send(answer.command(&open));
            tab.notify(Notice::DialogAnswered { accepted: answer.accept, dialog: dialog.clone() });
            let (accepted, text) = (answer.accept, answer.text.clone());
            recorder::record(
                tab,
                Observed::Dialog { dialog: dialog.clone(), accepted, text, by_person: false },
            );
            if answer.refuses_to_leave(&dialog) {
                tab.slots.get::<CancelledUnloads>().0.update(|stays| stays + 1);
                tab.update(|state| state.frames.abandon_navigation());
            }
        }
        None => tab.update(|state| state.dialog = Some(open)),
    }
}

/// Answers the open dialog, and returns which one that was.
pub(crate) async fn close_dialog(tab: &Tab, answer: &DialogAnswer) -> Result<Dialog> {
    let none = || Error::new(Code::NoDialog, "no dialog is open", Hint::SetUpDialogs);
    let open = tab.state().dialog.clone().ok_or_else(none)?;
    let dialog = open.dialog.clone();
    if answer.text.is_some() && (dialog.kind != DialogKind::Prompt || !answer.accept) {
        return Err(Error::invalid(
            format!("{dialog} takes no text this way"),
            "only accepting a prompt does; leave the text out",
        ));
    }
    if let Some((name, secret)) = answer.text.as_ref().and_then(|text| secrets::secret_in(tab, text)) {
        secrets::require_secret_fits(tab, &name, &secret, &open.origin)?;
    }
    let mut answer = answer.clone();
    if let Some(text) = &mut answer.text {
        *text =
            secrets::with_code(tab, text, &firn_core::Progress::new(None, std::time::Duration::ZERO)).await?;
    }
    // Cleared first: by the time of the reply, the page may have opened the next dialog.
    tab.update(|state| state.dialog = None);
    tab.session.call(answer.command(&open)).await.map_err(|_| none())?;
    if answer.refuses_to_leave(&dialog) {
        tab.update(|state| state.frames.abandon_navigation());
    }
    Ok(dialog)
}
