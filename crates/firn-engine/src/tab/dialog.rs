//! `alert`, `confirm`, `prompt` and `beforeunload`. While one is open, the page answers nothing.

use std::fmt;

use firn_chromium::events::DialogOpening;
use firn_chromium::{Command, cdp};
use firn_core::text::{quote, shorten};
use firn_core::{Code, Error, Result, redact};
use serde::Serialize;

use super::Tab;

#[derive(Clone, Debug, Serialize)]
pub struct Dialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
    #[serde(skip)]
    default_text: String,
    /// That of the frame which asks.
    #[serde(skip)]
    origin: String,
}

#[derive(Clone, Debug)]
pub struct DialogAnswer {
    pub accept: bool,
    /// For a prompt. Without it, the prompt's own default is given.
    pub text: Option<String>,
}

impl DialogAnswer {
    pub fn verb(&self) -> &'static str {
        if self.accept { "accepted" } else { "dismissed" }
    }

    fn refuses_to_leave(&self, dialog: &Dialog) -> bool {
        dialog.kind == "beforeunload" && !self.accept
    }

    fn command(&self, dialog: &Dialog) -> Command {
        cdp::page::answer_dialog(self.accept, self.text.as_ref().unwrap_or(&dialog.default_text))
    }
}

impl Dialog {
    pub(super) fn blocking(&self) -> Error {
        Error::new(
            Code::DialogOpen,
            format!("the page is blocked by {self}"),
            "run firn dialog accept or firn dialog dismiss",
        )
    }
}

impl fmt::Display for Dialog {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "dialog {}", self.kind)?;
        if self.message.is_empty() { Ok(()) } else { write!(out, " {}", quote(&self.message)) }
    }
}

impl Tab {
    pub fn dialog(&self) -> Option<Dialog> {
        self.state().dialog.clone()
    }

    pub(super) fn on_dialog(&self, opening: DialogOpening) {
        let message = shorten(&redact::text(&opening.message), 1000).into_owned();
        let origin = firn_core::address::Origin::of(&opening.url).map_or(opening.url, |origin| origin.0);
        let dialog = Dialog { kind: opening.r#type, message, default_text: opening.default_prompt, origin };
        let standing = self.owner().and_then(|owner| {
            let unattended = DialogAnswer { accept: dialog.kind == "beforeunload", text: None };
            let answer = owner.next_dialog_answer.take().or(owner.dialog_answer.borrow().clone());
            Some((
                answer.or((std::rc::Rc::strong_count(&owner.unattended) > 1).then_some(unattended))?,
                owner,
            ))
        });
        match standing {
            Some((answer, owner)) => {
                self.session.send(answer.command(&dialog));
                owner.notify(format!("{} {dialog}", answer.verb()));
                self.note_answer(&dialog, &answer);
                if answer.refuses_to_leave(&dialog) {
                    self.update(|state| {
                        state.stays += 1;
                        state.frames.abandon_navigation();
                    });
                }
            }
            None => self.update(|state| state.dialog = Some(dialog)),
        }
    }

    /// Answers the open dialog, and returns which one that was.
    pub(crate) async fn close_dialog(&self, answer: &DialogAnswer) -> Result<Dialog> {
        let none = || {
            Error::new(
                Code::NoDialog,
                "no dialog is open",
                "to answer dialogs ahead of time, use firn dialog-setup",
            )
        };
        let dialog = self.dialog().ok_or_else(none)?;
        if answer.text.is_some() && (dialog.kind != "prompt" || !answer.accept) {
            return Err(Error::invalid(
                format!("{dialog} takes no text this way"),
                "only accepting a prompt does; leave the text out",
            ));
        }
        if let Some((name, secret)) = answer.text.as_ref().and_then(|text| self.secret_in(text)) {
            self.require_secret_fits(&name, &secret, &dialog.origin)?;
        }
        // Cleared first: by the time of the reply, the page may have opened the next one.
        self.update(|state| state.dialog = None);
        self.session.call(answer.command(&dialog)).await.map_err(|_| none())?;
        if answer.refuses_to_leave(&dialog) {
            self.update(|state| state.frames.abandon_navigation());
        }
        Ok(dialog)
    }
}
