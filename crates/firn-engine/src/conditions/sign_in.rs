//! HTTP authentication by a person who has taken a tab over. The browser's own prompt is in no picture.

use std::cell::RefCell;

use firn_core::address::Origin;
use firn_core::proxy::Credentials;
use firn_protocol::operations::SignInRequest;

use crate::page::Tab;

#[derive(Default)]
struct SignIn {
    /// The origin whose challenge was last cancelled, and the number of the page that had requested it.
    cancelled: Option<(String, u64)>,
    /// The person's last answer, and the origin that it is for.
    given: Option<(String, Credentials)>,
    /// The number of the page on which that answer was given.
    answered_on: Option<u64>,
}

/// The person's answer is forgotten once they no longer have the tab.
fn sign_in(tab: &Tab) -> std::cell::RefMut<'_, SignIn> {
    let mut sign_in = tab.slots.get::<RefCell<SignIn>>().borrow_mut();
    sign_in.given.take_if(|_| !tab.is_taken());
    sign_in
}

pub(super) fn note_cancelled(tab: &Tab, origin: String) {
    sign_in(tab).cancelled = Some((origin, tab.page_number()));
}

pub(super) fn given_for(tab: &Tab, origin: &str) -> Option<Credentials> {
    sign_in(tab).given.clone().filter(|(own, _)| own == origin).map(|(_, credentials)| credentials)
}

/// The challenge that the page, or else one of its requests, has got.
pub(crate) fn open_request(tab: &Tab) -> Option<SignInRequest> {
    let is_page_challenged = tab.state().network.was_challenged(&tab.state().frames.loader_id)
        && sign_in(tab).answered_on != Some(tab.page_number());
    let of_request = sign_in(tab).cancelled.clone().filter(|(_, page)| *page == tab.page_number());
    let origin = match Origin::of(&tab.url()).filter(|_| is_page_challenged) {
        Some(origin) => origin.0,
        None => of_request?.0,
    };
    let is_settled = tab.is_taken() && !tab.state().frames.is_navigating();
    is_settled.then(|| SignInRequest { was_refused: given_for(tab, &origin).is_some(), origin })
}

/// Gives the credentials to the next challenges from the origin that has asked. Returns false if none has.
pub(crate) fn answer(tab: &Tab, credentials: Credentials) -> bool {
    let Some(request) = open_request(tab) else { return false };
    *sign_in(tab) = SignIn {
        cancelled: None,
        given: Some((request.origin, credentials)),
        answered_on: Some(tab.page_number()),
    };
    true
}
