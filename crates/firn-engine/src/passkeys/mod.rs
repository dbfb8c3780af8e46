//! Virtual passkeys. The browser's virtual authenticator belongs to one tab and has room for three, so each request of a
//! page waits until the tab's holds just the passkey that it is about.

mod keyring;

use std::cell::RefCell;
use std::rc::Rc;

use firn_chromium::cdp::web_authn::{self, Credential};
use firn_chromium::events::Event;
use firn_chromium::{Failure, Session};
use firn_core::text::{inert_line, quote_short};
use firn_core::{Code, Error, Hint, Result};
use firn_protocol::Notice;
use firn_protocol::commands::{Passkey, PasskeyAction, PasskeyList};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;

use self::keyring::Keyring;
pub(crate) use self::keyring::{borrow_from, file_for};
use crate::conditions::Installed;
use crate::page::{
    Browser, Feature, HookFuture, Kind, PageReport, Tab, TabSet, TargetSession, WORLD, protocol_error,
};

const ID_LENGTH: usize = 8;

/// The id of a page's authenticator. It is locked while firn changes what that holds.
#[derive(Default)]
struct Authenticator(Mutex<Option<String>>);

/// The passkey that the page's latest request was given, until its use has been told.
#[derive(Default)]
struct Offered(RefCell<Option<Passkey>>);

/// A call of `navigator.credentials`, as `page/prompt-hooks.js` reports it. The browser still checks its site.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    registers: bool,
    /// Whether it only offers passkeys in a field.
    is_conditional: bool,
    site: String,
    /// The passkeys that it allows, or for a registration those that it excludes.
    ids: Vec<String>,
}

impl Request {
    fn is_about(&self, passkey: &Credential) -> bool {
        let takes_any = !self.registers && self.ids.is_empty() && passkey.is_resident_credential;
        passkey.rp_id == self.site && (takes_any || self.ids.contains(&passkey.credential_id))
    }
}

#[derive(Default)]
struct SignScript(Installed);

fn described(passkey: &Credential) -> Passkey {
    let id = passkey.credential_id.chars().filter(char::is_ascii_alphanumeric).take(ID_LENGTH).collect();
    Passkey { id, site: passkey.rp_id.clone(), user: passkey.user_name.clone() }
}

/// The tabs that firn opens for jobs of its own have none.
fn keyring_of(tab: &Tab) -> Result<Keyring> {
    let owner = tab.owner().filter(|owner| owner.parent.is_none());
    owner.map_or(Ok(Keyring::default()), |owner| keyring::read(&owner, &tab.browser))
}

fn page_of(tab: &Tab) -> Option<Rc<TargetSession>> {
    tab.parts.borrow().iter().find(|part| part.kind == Kind::Page).cloned()
}

fn authenticator(page: &TargetSession) -> &Mutex<Option<String>> {
    &page.slots.get::<Authenticator>().0
}

/// Gives the tab an authenticator while passkeys are on, and takes it away otherwise.
async fn update(tab: &Tab) -> Result<()> {
    let is_on = keyring_of(tab)?.on;
    for part in tab.parts.borrow().iter().filter(|part| part.worker().is_none()) {
        let script = &part.slots.get::<SignScript>().0;
        script.update_in(
            Some(WORLD),
            part,
            include_str!("../../page/passkey-sign.js"),
            json!(is_on.then_some(true)),
        );
    }
    let Some(page) = page_of(tab) else { return Ok(()) };
    let (session, mut id) = (&page.session, authenticator(&page).lock().await);
    if !is_on {
        id.take().into_iter().for_each(|_| session.send(web_authn::disable()));
    } else if id.is_none() {
        session.send(web_authn::enable());
        *id = unless_closed(session.call(web_authn::add_authenticator()).await)?
            .map(|added| added.authenticator_id);
    }
    Ok(())
}

fn unless_closed<T>(reply: Result<T, Failure>) -> Result<Option<T>> {
    match reply {
        Err(Failure::Refused(refusal)) => Err(protocol_error("a virtual authenticator", &refusal.message)),
        reply => Ok(reply.ok()),
    }
}

/// Leaves only the passkey for this request in the authenticator. Of several, that is the keyring's last.
async fn prepare_for(tab: &Tab, request: &Request) -> Result<()> {
    let Some(page) = page_of(tab) else { return Ok(()) };
    let Some(id) = &*authenticator(&page).lock().await else { return Ok(()) };
    let fitting =
        Vec::from_iter(keyring_of(tab)?.passkeys.into_iter().filter(|passkey| request.is_about(passkey)));
    let site = inert_line(&request.site);
    match fitting.len() {
        _ if request.registers => {}
        0 if !request.is_conditional => {
            tab.notify(Notice::Prompt {
                what: format!("no passkey fits the request of {site}"),
                next: Hint::ListPasskeys,
            });
        }
        0 | 1 => {}
        several => tab.notify(Notice::Prompt {
            what: format!("{several} passkeys fit {site}"),
            next: Hint::ChoosePasskey,
        }),
    }
    tab.slots.get::<Offered>().0.replace(fitting.last().filter(|_| !request.registers).map(described));
    unless_closed(page.session.call(web_authn::clear_credentials(id)).await)?;
    if let Some(passkey) = fitting.last() {
        unless_closed(page.session.call(web_authn::add_credential(id, passkey)).await)?;
    }
    Ok(())
}

fn tell_failure(tab: &Tab, outcome: Result<()>) {
    _ = outcome.map_err(|error| tab.notify(Notice::PasskeysUnavailable { cause: error.message }));
}

/// Nothing is waited for in the usual tab, which has no authenticator and needs none.
fn updating(tab: &Rc<Tab>) -> HookFuture<'static> {
    let has_one =
        page_of(tab).is_some_and(|page| authenticator(&page).try_lock().map_or(true, |id| id.is_some()));
    let (is_concerned, tab) = (has_one || keyring_of(tab).map_or(true, |keyring| keyring.on), tab.clone());
    is_concerned.then(|| Box::pin(async move { tell_failure(&tab, update(&tab).await) }) as _)
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        let change = |change: &dyn Fn(&mut Keyring)| {
            tab.owner().map(|owner| keyring::change(&owner, &tab.browser, change))
        };
        let saved = match (&*event, PageReport::of(event)) {
            (Event::BindingCalled(call), Some(PageReport::PasskeyRequest(request))) => {
                let request: Request = serde_json::from_str(request).unwrap_or_default();
                let (asker, tab) =
                    (tab.state().frames.document_in(session, call.execution_context_id), tab.clone());
                tokio::task::spawn_local(async move {
                    tell_failure(&tab, prepare_for(&tab, &request).await);
                    asker.inspect(|asker| asker.tell("resumePasskeyRequest", &json!([])));
                });
                return;
            }
            (Event::PasskeyAdded(news), _) => {
                tab.notify(Notice::PasskeyMade { passkey: described(&news.credential) });
                change(&|keyring| {
                    keyring.passkeys.retain(|former| !news.credential.replaces(former));
                    keyring.passkeys.push(news.credential.clone());
                })
            }
            // The browser may first try a passkey silently, which it announces too.
            (Event::PasskeyAsserted(news), _) => {
                tab.slots
                    .get::<Offered>()
                    .0
                    .take()
                    .into_iter()
                    .for_each(|passkey| tab.notify(Notice::PasskeyUsed { passkey }));
                tab.owner().map(|owner| keyring::note_use(&owner, &tab.browser, &news.credential))
            }
            (Event::PasskeyUpdated(news), _) => change(&|keyring| {
                let kept = keyring.find(&news.credential.credential_id);
                kept.into_iter().for_each(|kept| kept.user_name.clone_from(&news.credential.user_name));
            }),
            // The browser also announces the removals that firn asks for.
            (Event::PasskeyDeleted(gone), _)
                if page_of(tab).is_some_and(|page| authenticator(&page).try_lock().is_ok()) =>
            {
                change(&|keyring| keyring.passkeys.retain(|kept| kept.credential_id != gone.credential_id))
            }
            _ => return,
        };
        if let Some(Err(error)) = saved {
            tab.notify(Notice::PasskeyUnsaved { cause: error.message });
        }
    }

    fn on_adopted<'a>(&self, tab: &'a Rc<Tab>) -> HookFuture<'a> {
        updating(tab)
    }

    fn before_resume(&self, tab: &Rc<Tab>, part: &Rc<TargetSession>) -> HookFuture<'static> {
        part.worker().is_none().then(|| updating(tab))?
    }
}

/// `id` is for `Use` and `Remove`.
pub async fn manage(
    tabs: &TabSet,
    browser: &Browser,
    action: PasskeyAction,
    id: Option<&str>,
) -> Result<PasskeyList> {
    if browser.backend.is_shared() && tabs.context_id().is_none() {
        return Err(browser.backend.unsupported("virtual passkeys"));
    }
    let is_meant = |passkey: &Credential| Some(described(passkey).id.as_str()) == id;
    match action {
        PasskeyAction::List => {}
        PasskeyAction::Use | PasskeyAction::Remove
            if !keyring::read(tabs, browser)?.passkeys.iter().any(is_meant) =>
        {
            let message = format!("there is no passkey {}", quote_short(id.unwrap_or_default()));
            return Err(Error::new(Code::RecordNotFound, message, Hint::ListPasskeys));
        }
        PasskeyAction::Remove => {
            keyring::change(tabs, browser, |keyring| keyring.passkeys.retain(|one| !is_meant(one)))?
        }
        PasskeyAction::Use => {
            keyring::change(tabs, browser, |keyring| keyring.passkeys.sort_by_key(is_meant))?
        }
        PasskeyAction::On | PasskeyAction::Off => {
            keyring::switch(tabs, browser, action == PasskeyAction::On)?
        }
    }
    join_all(browser.tabs().iter().map(|tab| update(tab))).await.into_iter().collect::<Result<()>>()?;
    let Keyring { on, passkeys } = keyring::read(tabs, browser)?;
    Ok(PasskeyList { on, passkeys: passkeys.iter().map(described).collect() })
}
