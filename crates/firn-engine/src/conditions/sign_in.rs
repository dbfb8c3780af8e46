//! HTTP authentication by a person who has taken a tab over. The browser's own prompt is in no picture.
//!
//! A request of the page is held until the person answers. The page itself is let fail, since a tab that waits
//! for its document draws nothing, and is loaded again with their answer.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::{Session, cdp};
use firn_core::address::Origin;
use firn_core::proxy::Credentials;
use firn_protocol::operations::SignInRequest;

use crate::page::Tab;

/// A takeover can expire without waking anybody.
const EXPIRY_CHECK: Duration = Duration::from_secs(5);

struct Held {
    origin: String,
    session: Session,
    request_id: String,
    page: u64,
}

#[derive(Default)]
struct SignIn {
    held: Vec<Held>,
    /// The person's last answer, and the origin that it is for.
    given: Option<(String, Credentials)>,
    /// The number of the page whose own challenge they have answered or cancelled.
    settled_page: Option<u64>,
    answers: u64,
}

/// The person's answer is forgotten once they no longer have the tab.
fn sign_in(tab: &Tab) -> RefMut<'_, SignIn> {
    let mut sign_in = tab.slots.get::<RefCell<SignIn>>().borrow_mut();
    sign_in.given.take_if(|_| !tab.is_taken());
    sign_in.held.retain(|held| held.page == tab.page_number());
    sign_in
}

/// Keeps the request waiting for the person, but no longer than they have the tab.
pub(super) fn hold(tab: &Rc<Tab>, session: &Session, request_id: &str, origin: String) {
    let held =
        Held { origin, session: session.clone(), request_id: request_id.into(), page: tab.page_number() };
    sign_in(tab).held.push(held);
    let tab = tab.clone();
    tokio::task::spawn_local(async move {
        while tab.is_with_person() && !sign_in(&tab).held.is_empty() {
            _ = tokio::time::timeout(EXPIRY_CHECK, tab.until(|_| (!tab.is_taken()).then_some(()))).await;
        }
        sign_in(&tab)
            .held
            .drain(..)
            .for_each(|held| held.session.send(cdp::fetch::cancel_challenge(&held.request_id)));
    });
}

pub(super) fn given_for(tab: &Tab, origin: &str) -> Option<Credentials> {
    sign_in(tab).given.clone().filter(|(own, _)| own == origin).map(|(_, credentials)| credentials)
}

/// The origin of the page, if it has got a challenge that is still open.
fn challenged_page(tab: &Tab) -> Option<String> {
    let state = tab.state();
    let is_open = state.network.was_challenged(&state.frames.loader_id) && !state.frames.is_navigating();
    Origin::of(&tab.url())
        .map(|origin| origin.0)
        .filter(|_| is_open && sign_in(tab).settled_page != Some(tab.page_number()))
}

pub(crate) fn open_request(tab: &Tab) -> Option<SignInRequest> {
    let origin = challenged_page(tab)
        .or_else(|| Some(sign_in(tab).held.first()?.origin.clone()))
        .filter(|_| tab.is_taken())?;
    let was_refused = given_for(tab, &origin).is_some();
    Some(SignInRequest { was_refused, origin, number: sign_in(tab).answers })
}

/// Answers the open request, or with `None` cancels it. Returns whether the page must be loaded again for that.
pub(crate) fn answer(tab: &Tab, credentials: Option<Credentials>) -> bool {
    let Some(SignInRequest { origin, .. }) = open_request(tab) else { return false };
    let (is_of_page, mut sign_in) = (challenged_page(tab).is_some(), sign_in(tab));
    for Held { session, request_id, .. } in sign_in.held.extract_if(.., |held| held.origin == origin) {
        session.send(match &credentials {
            Some(credentials) => cdp::fetch::authenticate(&request_id, credentials),
            None => cdp::fetch::cancel_challenge(&request_id),
        });
    }
    sign_in.answers += 1;
    sign_in.settled_page = Some(tab.page_number());
    sign_in.given = credentials.map(|credentials| (origin, credentials));
    is_of_page && sign_in.given.is_some()
}
