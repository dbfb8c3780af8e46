//! `firn login`: a browser that a site cannot tell from any other, because nothing is attached to it.

use std::io::{Read, Seek};
use std::process::Stdio;
use std::sync::atomic::Ordering;
use std::time::Duration;

use firn_core::address::Address;
use firn_core::runtime::Feature;
use firn_core::{Code, Error, Result};
use firn_engine::launch::profile::Profile;
use firn_engine::launch::{command_line, discover};
use firn_os::tree::ProcessTree;
use firn_protocol::wire::Reply;
use serde_json::json;

use super::{Local, reply};
use crate::output::print_aside;

const POLL: Duration = Duration::from_millis(50);
const EXIT_GRACE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Login {
    /// The page to sign in on.
    url: String,
}

pub fn execute(local: &Local, args: Login) -> Result<Reply> {
    let endpoint = &local.endpoint;
    let caller = &local.browsing_caller()?;
    let address: Address = args.url.parse()?;
    let url = address.permitted_by(&caller.destinations, false)?;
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
    let browser = ProcessTree::spawn(&mut command)
        .map_err(|cause| command_line::failure(&executable, &cause.to_string()))?;
    print_aside("Sign in, then close the browser. Your logins stay in the profile.");
    while browser.status().is_none() && !interrupted.load(Ordering::Relaxed) {
        std::thread::sleep(POLL);
    }
    let status = browser.status();
    browser.terminate_leader_first(EXIT_GRACE);
    if status.is_some_and(|status| !status.success()) {
        let mut words = Vec::new();
        _ = said.rewind().and_then(|()| said.take(16 * 1024).read_to_end(&mut words));
        return Err(command_line::failure(&executable, &String::from_utf8_lossy(&words)));
    }
    profile.record_use(&executable)?;
    reply(format!("profile {} is ready", caller.profile), json!({"profile": caller.profile}))
}
