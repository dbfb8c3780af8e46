//! Virtual passkeys. The browser's virtual authenticator belongs to one tab and ends with it, so each tab gets one that
//! is kept in step with a keyring.

mod keyring;

use std::rc::Rc;

use firn_chromium::cdp::web_authn::{self, Credential};
use firn_chromium::events::Event;
use firn_chromium::{Failure, Session};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Hint, Result};
use firn_protocol::Notice;
use firn_protocol::commands::{Passkey, PasskeyAction, PasskeyList};
use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::Mutex;

use self::keyring::Keyring;
pub(crate) use self::keyring::{borrow_from, file_for};
use crate::conditions::Installed;
use crate::page::{Browser, Feature, HookFuture, Kind, Tab, TabSet, TargetSession, WORLD, protocol_error};

const ID_LENGTH: usize = 8;

/// The id of a page's authenticator, and the passkeys that it was last given.
#[derive(Default)]
struct Authenticator(Mutex<Option<(String, Vec<Credential>)>>);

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

fn is_being_equipped(page: &TargetSession) -> bool {
    page.slots.get::<Authenticator>().0.try_lock().is_err()
}

async fn equip(page: &TargetSession, wanted: impl Fn() -> Keyring) -> Result<(), Failure> {
    let (session, mut held) = (&page.session, page.slots.get::<Authenticator>().0.lock().await);
    let Keyring { on, passkeys } = wanted();
    if !on {
        held.take().into_iter().for_each(|_| session.send(web_authn::disable()));
        return Ok(());
    }
    let (id, given) = match &mut *held {
        Some(held) => held,
        none => {
            session.call(web_authn::enable()).await?;
            none.insert((session.call(web_authn::add_authenticator()).await?.authenticator_id, Vec::new()))
        }
    };
    let (gone, added) = (
        given.iter().filter(|one| !passkeys.contains(one)),
        passkeys.iter().filter(|one| !given.contains(one)),
    );
    // The page may have registered the added one itself.
    let removing = gone
        .chain(added.clone())
        .map(|one| session.call(web_authn::remove_credential(id, &one.credential_id)));
    let removing = Vec::from_iter(removing);
    let adding = Vec::from_iter(added.map(|one| session.call(web_authn::add_credential(id, one))));
    *given = passkeys;
    join_all(removing).await;
    join_all(adding).await.into_iter().try_for_each(|reply| reply.map(drop))
}

/// Brings the tab's authenticator in line with its keyring.
async fn update(tab: &Tab) -> Result<()> {
    let (is_on, parts) = (keyring_of(tab)?.on, tab.parts.borrow().clone());
    for part in parts.iter().filter(|part| part.worker().is_none()) {
        let script = &part.slots.get::<SignScript>().0;
        script.update_in(
            Some(WORLD),
            part,
            include_str!("../../page/passkey-sign.js"),
            json!(is_on.then_some(true)),
        );
        if part.kind == Kind::Page
            && let Err(Failure::Refused(refusal)) = equip(part, || keyring_of(tab).unwrap_or_default()).await
        {
            return Err(protocol_error("a virtual authenticator", &refusal.message));
        }
    }
    Ok(())
}

async fn update_or_tell(tab: Rc<Tab>) {
    if let Err(error) = update(&tab).await {
        tab.notify(Notice::PasskeysUnavailable { cause: error.message });
    }
}

/// Nothing is waited for in the usual tab, which has no authenticator and needs none.
fn updating(tab: &Rc<Tab>) -> HookFuture<'static> {
    let has_one = |part: &Rc<TargetSession>| {
        part.slots.get::<Authenticator>().0.try_lock().map_or(true, |held| held.is_some())
    };
    let is_concerned =
        keyring_of(tab).map_or(true, |keyring| keyring.on) || tab.parts.borrow().iter().any(has_one);
    is_concerned.then(|| Box::pin(update_or_tell(tab.clone())) as _)
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, _: &Session, event: &mut Event) {
        let change = |change: &dyn Fn(&mut Keyring)| {
            tab.owner().map(|owner| keyring::change(&owner, &tab.browser, change))
        };
        let saved = match &*event {
            Event::PasskeyAdded(news) => {
                tab.notify(Notice::PasskeyMade { passkey: described(&news.credential) });
                change(&|keyring| {
                    keyring.passkeys.retain(|former| !news.credential.replaces(former));
                    keyring.passkeys.push(news.credential.clone());
                })
            }
            Event::PasskeyAsserted(news) => {
                tab.notify(Notice::PasskeyUsed { passkey: described(&news.credential) });
                tab.owner().map(|owner| keyring::note_use(&owner, &tab.browser, &news.credential))
            }
            Event::PasskeyUpdated(news) => change(&|keyring| {
                keyring
                    .find(&news.credential.credential_id)
                    .into_iter()
                    .for_each(|kept| kept.clone_from(&news.credential));
            }),
            // The browser also announces the removals with which `equip` replaces a passkey.
            Event::PasskeyDeleted(gone) if !tab.parts.borrow().iter().any(|part| is_being_equipped(part)) => {
                change(&|keyring| keyring.passkeys.retain(|kept| kept.credential_id != gone.credential_id))
            }
            _ => return,
        };
        match saved {
            Some(Err(error)) => tab.notify(Notice::PasskeyUnsaved { cause: error.message }),
            _ => tab
                .browser
                .tabs()
                .iter()
                .filter_map(updating)
                .for_each(|work| _ = tokio::task::spawn_local(work)),
        }
    }

    fn on_adopted<'a>(&self, tab: &'a Rc<Tab>) -> HookFuture<'a> {
        updating(tab)
    }

    fn before_resume(&self, tab: &Rc<Tab>, part: &Rc<TargetSession>) -> HookFuture<'static> {
        part.worker().is_none().then(|| updating(tab))?
    }
}

/// `id` is for `Remove`.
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
        PasskeyAction::Remove if !keyring::read(tabs, browser)?.passkeys.iter().any(is_meant) => {
            let message = format!("there is no passkey {}", quote_short(id.unwrap_or_default()));
            return Err(Error::new(Code::RecordNotFound, message, Hint::ListPasskeys));
        }
        PasskeyAction::Remove => {
            keyring::change(tabs, browser, |keyring| keyring.passkeys.retain(|one| !is_meant(one)))?
        }
        PasskeyAction::On | PasskeyAction::Off => {
            keyring::change(tabs, browser, |keyring| keyring.on = action == PasskeyAction::On)?;
        }
    }
    join_all(browser.tabs().iter().map(|tab| update(tab))).await.into_iter().collect::<Result<()>>()?;
    let Keyring { on, passkeys } = keyring::read(tabs, browser)?;
    Ok(PasskeyList { on, passkeys: passkeys.iter().map(described).collect() })
}
