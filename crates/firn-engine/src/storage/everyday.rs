//! One site's login in the user's everyday Chrome, which firn's extension gives out only once the user has agreed.

use std::rc::Rc;

use firn_chromium::{Failure, Reason, cdp};
use firn_core::address::Origin;
use firn_core::{Code, Error, Hint, Progress, Result};
use tokio::time::timeout_at;

use super::cookies::from_protocol;
use super::state::{read_origin, tell_left_out};
use super::{StorageState, stand_in};
use crate::page::{Browser, TabSet};

/// Takes the question out of the popup when it is dropped, as when the command is interrupted.
struct Question<'a>(&'a Browser);

impl Drop for Question<'_> {
    fn drop(&mut self) {
        self.0.root.send(cdp::everyday::withdraw_question());
    }
}

/// `profile` is named in the question. `asker` gets the notices.
pub async fn login_in_everyday_chrome(
    chrome: &Rc<Browser>,
    (origin, profile): (&Origin, &str),
    asker: &TabSet,
    progress: &Progress,
) -> Result<StorageState> {
    let unanswered = |cause: &str| {
        Error::new(
            Code::ConfirmationDeclined,
            format!("nothing was copied: {cause}"),
            "run it again, and agree in the popup of firn's extension",
        )
    };
    let question = Question(chrome);
    match timeout_at(progress.deadline(), chrome.root.call(cdp::everyday::ask_for_login(&origin.0, profile)))
        .await
    {
        Ok(Ok(consent)) if consent.agreed => {}
        Ok(Ok(_)) => return Err(unanswered("you declined")),
        Ok(Err(Failure::Refused(refusal))) if refusal.reason == Reason::Unsupported => {
            return Err(Error::new(
                Code::Unsupported,
                "firn's extension is too old to copy a login",
                Hint::UpdateExtension,
            ));
        }
        Ok(Err(Failure::Refused(refusal))) => {
            // The open question is another command's.
            std::mem::forget(question);
            return Err(Error::new(Code::ProfileBusy, refusal.message, "answer that first"));
        }
        Ok(Err(Failure::Gone)) => return Err(unanswered(&chrome.loss())),
        Err(_) => return Err(unanswered("nobody agreed in time")),
    }
    progress.renew();
    let hidden = stand_in(&Rc::default(), chrome).await?;
    let stored = read_origin(&hidden.tab, &origin.0, progress).await?;
    stored.iter().for_each(|entry| tell_left_out(asker, entry));
    let cookies =
        hidden.tab.call(&hidden.tab.session, cdp::everyday::login_cookies(), progress).await?.cookies;
    let state = StorageState {
        cookies: cookies.into_iter().map(from_protocol).collect(),
        origins: stored.into_iter().filter(|entry| !entry.is_empty()).collect(),
        ..StorageState::default()
    };
    if state.cookies.is_empty() && state.origins.is_empty() {
        let message = format!("your everyday Chrome has no cookies or storage for {}", origin.0);
        return Err(Error::new(
            Code::RecordNotFound,
            message,
            "sign in there, and give the address that it then shows",
        ));
    }
    Ok(state)
}
