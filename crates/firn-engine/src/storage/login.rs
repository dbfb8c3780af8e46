//! Copying a login between a profile and the contexts or browsers of a run: cookies, local storage and IndexedDB.

use std::rc::Rc;

use firn_chromium::{EXTENSION_SCHEME, cdp};
use firn_core::cookies::{self, Cookie};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::lease::{Login, Stored};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::stand_in;
use super::state_file::{LeftOut, OriginState};
use crate::hidden_tab::HiddenTab;
use crate::page::{Browser, Tab, TabSet};
use crate::{navigation, passkeys};

const SHARE_HINT: &str = r#"add "state": "shared" to the test, which then uses the profile itself"#;
/// The profile folder for each persistent area of an extension's storage.
const EXTENSION_AREAS: [(&str, &str); 2] =
    [("Local Extension Settings", "local storage"), ("Sync Extension Settings", "sync storage")];

pub(crate) async fn jar(tabs: &TabSet, browser: &Browser) -> Result<Vec<Cookie>> {
    Ok(browser.call(cdp::browser::cookies(tabs.context_id().as_deref())).await?.cookies)
}

async fn add_to_jar(tabs: &TabSet, browser: &Browser, cookies: &[Cookie]) -> Result<()> {
    let set =
        |cookies: &[Cookie]| browser.call(cdp::browser::set_cookies(cookies, tabs.context_id().as_deref()));
    if cookies.is_empty() {
        return Ok(());
    }
    match set(cookies).await {
        // One cookie that the browser no longer accepts fails the whole call, so set them one by one.
        Err(error) if error.code == Code::ProtocolError => {
            futures_util::future::join_all(cookies.chunks(1).map(set)).await;
            Ok(())
        }
        outcome => outcome.map(drop),
    }
}

/// Leaves the cookie jar with exactly the `wanted` cookies.
pub(crate) async fn reset_jar(tabs: &TabSet, browser: &Browser, wanted: &[Cookie]) -> Result<()> {
    add_to_jar(tabs, browser, &cookies::changes(&jar(tabs, browser).await?, wanted)).await
}

/// Calls the inspector in a page of the origin: the current tab, or else an empty page in the `hidden` tab.
async fn in_origin<T: DeserializeOwned>(
    tabs: &Rc<TabSet>,
    (browser, hidden): (&Rc<Browser>, &mut Option<HiddenTab>),
    origin: &str,
    (name, args): (&str, Value),
    progress: &Progress,
) -> Result<T> {
    let is_there = |tab: &Rc<Tab>| {
        let state = tab.state();
        state.url.starts_with(&format!("{origin}/"))
            && !state.frames.failed
            && !state.frames.is_navigating()
            && state.dialog.is_none()
    };
    if let Some(tab) = tabs.get(None).ok().filter(is_there)
        && let Ok(document) = tab.main_document(progress).await
        && let Ok(answer) = tab.inspector(&document, name, args.clone(), progress).await
    {
        return Ok(answer);
    }
    let hidden = match hidden {
        Some(hidden) => hidden,
        None => hidden.insert(stand_in(tabs, browser).await?),
    };
    navigation::visit(&hidden.tab, origin, progress).await?;
    let document = hidden.tab.main_document(progress).await?;
    hidden.tab.inspector(&document, name, args, progress).await.map_err(|error| error.within(origin))
}

pub async fn export_login(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    origins: &[String],
    progress: &Progress,
) -> Result<Login> {
    let (mut stored, mut hidden) = (Stored::new(), None);
    for origin in origins {
        let data: OriginState =
            in_origin(tabs, (browser, &mut hidden), origin, ("exportOrigin", json!([origin])), progress)
                .await?;
        if let Some(LeftOut { name, cause }) = data.left_out.first() {
            let message =
                format!("{origin}: its IndexedDB database {} is needed, but {cause}", quote_short(name));
            return Err(Error::new(Code::Unsupported, message, SHARE_HINT));
        }
        stored.extend((!data.is_empty()).then(|| (origin.clone(), json!(data))));
    }
    Ok(Login { cookies: jar(tabs, browser).await?, stored, passkeys: passkeys::file_for(tabs, browser) })
}

pub async fn import_login(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    login: &Login,
    progress: &Progress,
) -> Result<()> {
    let mut hidden = None;
    login.passkeys.iter().for_each(|file| passkeys::borrow_from(tabs, browser, file));
    for (origin, data) in &login.stored {
        in_origin::<IgnoredAny>(
            tabs,
            (browser, &mut hidden),
            origin,
            ("importOrigin", json!([data])),
            progress,
        )
        .await?;
    }
    add_to_jar(tabs, browser, &login.cookies).await
}

/// The kinds of storage in which the origin holds something.
pub async fn storage_held(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    origin: &str,
    progress: &Progress,
) -> Result<Vec<String>> {
    let Some(id) = origin.strip_prefix(EXTENSION_SCHEME) else {
        return in_origin(tabs, (browser, &mut None), origin, ("storageHeld", json!([])), progress).await;
    };
    // The extension is not loaded here, so look at its database files instead.
    let has_logs = |file: std::fs::DirEntry| {
        file.path().extension().is_some_and(|ending| ending == "log" || ending == "ldb")
            && file.metadata().is_ok_and(|about| about.len() > 0)
    };
    let holds = |area: &str| {
        let files = browser.data_folder().and_then(|folder| folder.join(area).join(id).read_dir().ok());
        files.into_iter().flatten().flatten().any(has_logs)
    };
    Ok(EXTENSION_AREAS
        .iter()
        .filter(|(folder, _)| holds(folder))
        .map(|(_, name)| (*name).to_owned())
        .collect())
}
