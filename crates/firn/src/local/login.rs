//! `firn login`: a browser that a site cannot tell from any other, because nothing is attached to it.

use std::io::{Read, Seek};
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::time::Duration;

use firn_core::address::{Address, Origin};
use firn_core::caller::Caller;
use firn_core::runtime::Feature;
use firn_core::system::System;
use firn_core::{Code, Error, Result};
use firn_engine::launch::profile::{self, Profile};
use firn_engine::launch::{command_line, discover, failure};
use firn_os::tree::ProcessTree;
use firn_protocol::commands::Cookies;
use firn_protocol::operations::CopyLogin;
use firn_protocol::wire::{Ask, Call, Reply};
use serde_json::json;

use super::{Local, reply};
use crate::output::print_aside;

const POLL: Duration = Duration::from_millis(50);
const EXIT_GRACE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Login {
    /// The page to sign in on.
    url: String,
    /// Copy this site's login from your everyday Chrome instead, once you agree in the extension's popup.
    #[arg(long)]
    from_chrome: bool,
}

fn copy_from_chrome(local: &Local, caller: &Caller, url: &url::Url) -> Result<Reply> {
    let origin = Origin::of(url.as_str())
        .ok_or_else(|| Error::invalid("only a web site has a login to copy", "give an http or https URL"))?;
    print_aside(&format!(
        "Asking your Chrome for the login of {}: agree in the popup of firn's extension.",
        origin.0
    ));
    let asked = CopyLogin { origin, timeout_ms: crate::arguments::timeout_ms(&local.globals) };
    local.endpoint.connect_or_start(true)?.request(caller, asked.operation(), true)
}

pub fn execute(local: &Local, args: Login) -> Result<Reply> {
    let endpoint = &local.endpoint;
    let caller = &local.browsing_caller()?;
    let address: Address = args.url.parse()?;
    let url = address.permitted_by(&caller.destinations, false)?;
    if args.from_chrome {
        return copy_from_chrome(local, caller, url);
    }
    if caller.read_only || !caller.destinations.is_empty() {
        let message = "firn is not attached to a login window, and can enforce nothing there";
        return Err(Error::new(Code::Unsupported, message, "leave the host rules and --read-only out"));
    }
    if firn_daemon::saved_policy::read(&endpoint.home, &caller.profile)? != Default::default() {
        print_aside("The profile's host rules do not hold in this window.");
    }
    let executable = discover::find(caller, &endpoint.home)?;
    if !discover::runtime_of(&executable).has(Feature::Headful) {
        return Err(Error::new(
            Code::Unsupported,
            "this runtime cannot show a window",
            "log in with an auth scenario, or choose another --runtime",
        ));
    }
    command_line::require_display(caller)?;
    if System::OWN == System::Windows && !profile::keeps_session(&profile::folder_of(&endpoint.home, caller))
    {
        // Only a driven browser can change that setting there.
        endpoint.connect_or_start(true)?.request(caller, Call::of(&Cookies::default()).operation(), true)?;
    }
    endpoint.vacate(caller, "firn login")?;
    let profile = Profile::open(&endpoint.home, caller, &executable)?;
    let interrupted = firn_os::system::catch_interrupts().map_err(Error::internal)?;
    let mut said = tempfile::tempfile_in(profile.folder()).map_err(Error::internal)?;
    let mut command = command_line::plain(&executable, profile.folder(), caller);
    command
        .arg(url.as_str())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(said.try_clone().map_err(Error::internal)?);
    let browser =
        ProcessTree::spawn(&mut command).map_err(|cause| failure(&executable, &cause.to_string()))?;
    // On macOS the browser goes on running when its last window is closed.
    let ending =
        if System::OWN == System::MacOs { "quit the browser with Command+Q" } else { "close the browser" };
    let has_terminal = firn_os::system::has_own_terminal();
    print_aside(&format!(
        "Sign in, then {ending}{}. Your logins stay in the profile.",
        if has_terminal { ", or press Enter here" } else { "" }
    ));
    if has_terminal {
        let is_done = interrupted.clone();
        std::thread::spawn(move || {
            is_done.store(std::io::stdin().lines().next().is_some(), Ordering::Relaxed)
        });
    }
    while browser.status().is_none() && !interrupted.load(Ordering::Relaxed) {
        std::thread::sleep(POLL);
    }
    let status = browser.status();
    browser.terminate_leader_first(EXIT_GRACE);
    if status.is_some_and(|status| !status.success()) {
        let mut words = Vec::new();
        _ = said.rewind().and_then(|()| said.take(16 * 1024).read_to_end(&mut words));
        return Err(failure(&executable, &String::from_utf8_lossy(&words)));
    }
    profile.record_use(&executable)?;
    reply(format!("profile {} is ready", caller.profile), json!({"profile": caller.profile}))
}
