//! `Firn`: the calls that only firn's extension answers, in the user's everyday Chrome.

use super::browser::Cookies;
use crate::command::{commands, payloads};

payloads! {
    Consent { agreed: bool }
}

commands! {
    /// Answered once the user has agreed or declined in the extension's popup.
    ask_for_login(origin: &str, profile: &str) -> Consent = "Firn.askForLogin" {"origin": origin, "profile": profile};
    /// Ends the question, and the consent.
    withdraw_question() = "Firn.withdrawQuestion" {};
    /// The cookies of the site that the user has agreed to. It is sent to a tab that shows the site.
    login_cookies() -> Cookies = "Firn.getLoginCookies" {};
}
