//! Turns the flags that name a running browser, such as `--browser-url`, into the caller's browser source.

use std::path::PathBuf;

use firn_core::caller::{BrowserSelection, BrowserSource, Caller};
use firn_core::remote::Running;
use firn_core::{Code, Error, Result};

use crate::arguments::Globals;
use crate::variable;

const OFF: &str = "off";

/// Fails if flags name a running browser but the command would ignore them.
pub fn require_taken(name: &str, globals: &Globals) -> Result<()> {
    if (globals.endpoint.is_none() && !globals.auto_connect)
        || crate::local::entry(name).is_some_and(|entry| entry.attaches)
    {
        return Ok(());
    }
    Err(Error::new(
        Code::Unsupported,
        format!("firn {name} does not attach to a browser"),
        "leave the flag out",
    ))
}

/// The browser that the flags name. `profile` is the folder for `--auto-connect`, if it is not stable Chrome's.
pub fn by_flags(globals: &Globals, profile: Option<PathBuf>) -> Result<Option<Running>> {
    match globals.endpoint.as_deref() {
        Some(url) if url != OFF => at(url, globals).map(Some),
        None if globals.auto_connect => {
            let profile = profile.or_else(|| firn_engine::launch::discover::everyday_profile("stable"));
            Ok(Some(Running::On(profile.unwrap_or_default())))
        }
        _ => Ok(None),
    }
}

fn at(url: &str, globals: &Globals) -> Result<Running> {
    Running::at(url, globals.headers.clone().or_else(|| variable("FIRN_WS_HEADERS")).as_deref())
}

/// Attaches the caller to the browser that a flag or `FIRN_BROWSER_URL` names. `--profile` overrides the variable.
pub fn attached(caller: Caller, globals: &Globals, profile: Option<PathBuf>) -> Result<Caller> {
    let is_named = globals.endpoint.is_some() || globals.profile.is_some() || globals.runtime.is_some();
    let of_environment = || {
        variable("FIRN_BROWSER_URL")
            .filter(|url| !is_named && url != OFF && caller.source == BrowserSource::Main)
    };
    let running = match by_flags(globals, profile)? {
        None => of_environment().map(|url| at(&url, globals)).transpose()?,
        named => named,
    };
    match running {
        Some(running) => Ok(Caller { source: BrowserSource::Attached(running), ..caller }),
        None if globals.headers.is_some() => {
            Err(Error::invalid("--ws-headers is for an endpoint", "add --ws-endpoint"))
        }
        None => Ok(caller),
    }
}

/// The caller for an agent's or a person's command. The daemon selects its browser, unless it names a profile.
pub fn interactive(caller: Caller, globals: &Globals, profile: Option<PathBuf>) -> Result<Caller> {
    let caller = attached(caller, globals, profile)?;
    let names_profile = crate::chosen_profile(globals).is_some() || globals.runtime.is_some();
    let selection = match caller.source {
        BrowserSource::Attached(_) => BrowserSelection::Free,
        BrowserSource::Main if !names_profile && globals.endpoint.is_some() => BrowserSelection::Detaching,
        BrowserSource::Main if !names_profile => BrowserSelection::Free,
        _ => BrowserSelection::Fixed,
    };
    Ok(Caller { selection, ..caller })
}
