//! `firn profile`. Nothing here shows where a profile is kept.

use std::io::Write;

use firn_compat_names::seer::Preference;
use firn_core::boundary::HostPolicy;
use firn_core::caller::Caller;
use firn_core::home::profile_name;
use firn_core::text::{around, byte_size, count, inert_line, quote};
use firn_core::{Code, Error, Result};
use firn_daemon::saved_policy;
use firn_engine::launch::profiles::{self, Listing, LockState};
use firn_protocol::operations::{ProfileUsers, Users};
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

use super::{Local, reply};

const RESETS_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Name {
    /// The profile. If several runtimes have one of that name, add --runtime.
    #[arg(long)]
    name: String,
}

#[derive(clap::Args)]
pub struct Reset {
    #[command(flatten)]
    profile: Name,
    /// Why; it is shown in the question, and kept on record.
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct Policy {
    /// The profile; the default is the current one.
    #[arg(long)]
    name: Option<String>,
    /// Remove its rules.
    #[arg(long)]
    clear: bool,
}

pub fn policy(local: &Local, args: Policy) -> Result<Reply> {
    let (home, given) = (&local.endpoint.home, &local.globals.hosts);
    let name = profile_name(&args.name.unwrap_or(local.caller.profile.clone()))?;
    let (has_rules, clears) = (*given != HostPolicy::default(), args.clear);
    if (has_rules && clears) || local.globals.read_only {
        return Err(Error::invalid(
            "a profile's policy is its host rules, or --clear",
            "leave the other flag out",
        ));
    }
    let mut former = None;
    if has_rules || clears {
        // Close the profile's browsers first, or open pages would go on under the former rules.
        for profile in profiles::list(home).into_iter().filter(|profile| profile.name == name) {
            let caller = Caller { profile: name.clone(), source: profile.source, ..local.caller.clone() };
            local.endpoint.vacate(&caller, "a change of the profile's host rules")?;
        }
        former = saved_policy::read(home, &name)
            .ok()
            .map(|former| former.to_string())
            .filter(|former| !former.is_empty() && has_rules);
        saved_policy::write(home, &name, given)?;
    }
    let policy = saved_policy::read(home, &name)?;
    let instead = former.map_or(String::new(), |former| format!("\nin place of: {former}"));
    let rules = Some(policy.to_string()).filter(|rules| !rules.is_empty());
    reply(
        format!("profile {name}: {}{instead}", rules.as_deref().unwrap_or("no host rules")),
        json!({"profile": name, "policy": policy}),
    )
}

pub fn title(profile: &Listing) -> String {
    format!("{} ({})", profile.name, profile.runtime.map_or("unused".into(), |runtime| runtime.to_string()))
}

fn line(profile: &Listing) -> String {
    let used = profile.last_used.as_ref().map_or(String::new(), |time| format!(", last used {time}"));
    inert_line(&format!("{} {}{used}", title(profile), profile.lock))
}

fn fitting(local: &Local, runtime: Option<Preference>) -> impl Iterator<Item = Listing> {
    let wanted = runtime.and_then(Preference::runtime);
    profiles::list(&local.endpoint.home)
        .into_iter()
        .filter(move |profile| wanted.is_none() || profile.runtime == wanted)
}

pub fn named(local: &Local, name: &str, runtime: Option<Preference>) -> Result<(Listing, Caller)> {
    let name = profile_name(name)?;
    let mut found: Vec<_> = fitting(local, runtime).filter(|profile| profile.name == name).collect();
    if found.len() > 1 {
        let all = found.iter().map(title).collect::<Vec<_>>().join(", ");
        return Err(Error::invalid(format!("there are several: {all}"), "choose one with --runtime"));
    }
    let missing = || {
        Error::new(
            Code::ProfileNotFound,
            format!("there is no such profile as {name}"),
            "list them with firn profile list",
        )
    };
    let profile = found.pop().ok_or_else(missing)?;
    let caller = Caller { profile: name, source: profile.source.clone(), ..local.caller.clone() };
    Ok((profile, caller))
}

pub fn list(local: &Local) -> Result<Reply> {
    let all: Vec<_> = fitting(local, local.globals.runtime).collect();
    let text = if all.is_empty() {
        "no profiles".into()
    } else {
        all.iter().map(line).collect::<Vec<_>>().join("\n")
    };
    reply(text, json!({"profiles": all}))
}

pub fn inspect(local: &Local, Name { name }: Name) -> Result<Reply> {
    let ((profile, caller), home) = (named(local, &name, local.globals.runtime)?, &local.endpoint.home);
    let resets = std::fs::read_to_string(home.profile_resets()).unwrap_or_default();
    let mut resets = resets.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let reset =
        resets.rfind(|reset| reset["name"] == profile.name && reset["runtime"] == json!(profile.runtime));
    let (bytes, mut data) = (profiles::bytes_of(home, &caller), json!(profile));
    let mut text = format!(
        "{}\n{}, browser {}",
        line(&profile),
        byte_size(bytes),
        profile.browser_version.as_deref().unwrap_or("unknown")
    );
    if let Some(reset) = &reset {
        text += &format!("\nlast reset {}", reset["at"].as_str().unwrap_or_default());
        text.extend(reset["reason"].as_str().map(|reason| format!(": {}", quote(reason))));
    }
    (data["bytes"], data["last_reset"]) = (bytes.into(), json!(reset));
    reply(text, json!({"profile": data}))
}

pub fn reset(local: &Local, Reset { profile, reason }: Reset) -> Result<Reply> {
    let confirm = |what: &str| {
        firn_os::ask::confirm(what, &*firn_os::system::catch_interrupts().map_err(Error::internal)?)
    };
    reset_if_confirmed(local, named(local, &profile.name, local.globals.runtime)?, reason, &confirm)
}

pub fn users(local: &Local, profile: &Listing) -> Result<Users> {
    let caller =
        Caller { profile: profile.name.clone(), source: profile.source.clone(), ..local.caller.clone() };
    local.endpoint.ask_if_running(&caller, ProfileUsers).map(Option::unwrap_or_default)
}

/// Fails with what would stand in the way of a reset.
fn require_free(local: &Local, profile: &Listing) -> Result<Users> {
    let users = users(local, profile)?;
    let (user, hint) = match profile.lock {
        _ if !users.others.is_empty() => (users.others.join(", "), "wait for them, or run firn stop"),
        LockState::InUse if !users.has_browser => ("a login window".into(), "close that window first"),
        LockState::OtherBrowser => ("a browser that firn did not start".into(), "close that browser first"),
        LockState::OtherHost => ("a browser on another machine".into(), "close that browser first"),
        LockState::Free | LockState::Stale | LockState::InUse => return Ok(users),
    };
    Err(Error::new(Code::ProfileBusy, format!("profile {} is in use by {user}", profile.name), hint))
}

pub fn reset_if_confirmed(
    local: &Local,
    (profile, caller): (Listing, Caller),
    reason: Option<String>,
    confirm: firn_console::Confirm,
) -> Result<Reply> {
    let home = &local.endpoint.home;
    let because =
        reason.as_ref().map_or(String::new(), |reason| format!("\nThe reason given: {}", quote(reason)));
    let Users { own_tabs, .. } = require_free(local, &profile)?;
    let closed = (own_tabs > 0).then(|| format!("{} of agent {}", count(own_tabs, "open tab"), caller.agent));
    let question = format!(
        "Profile {} would be deleted, with all its logins and extension data.{}{because}",
        title(&profile),
        around("\nThat closes ", closed, ".")
    );
    confirm(&question).map_err(|error| error.within("a profile reset needs a person's confirmation"))?;
    local.endpoint.vacate(&caller, "a reset of the profile")?;
    profiles::erase(home, &caller).map_err(|error| match error.code {
        Code::ProfileBusy => error.with_hint("close that browser first"),
        _ => error,
    })?;
    let record = json!({"version": RESETS_VERSION, "name": profile.name, "runtime": profile.runtime, "at": format!("{:.0}", jiff::Timestamp::now()), "reason": reason});
    let recorded = firn_os::files::append_private(&home.profile_resets())
        .and_then(|mut file| file.write_all(format!("{record}\n").as_bytes()));
    recorded.map_err(|cause| Error::file("record the reset in", &home.profile_resets(), &cause))?;
    reply(format!("reset {}", title(&profile)), json!({"reset": record}))
}
