//! The hidden `firn sdk` commands that the Python SDK runs. Its other requests go straight to the daemon.

use firn_core::caller::Caller;
use firn_core::{Error, Result};
use firn_daemon::vault;
use firn_protocol::wire::{Ask, Call, Reply};
use serde_json::{Value, json};

use super::{Local, reply};
use crate::arguments::Globals;

/// The SDK's caller. Within a task it is the task's caller (`FIRN_CALLER`), with this command's flags applied.
fn caller(local: &Local) -> Result<Caller> {
    let Some(of_task) =
        crate::variable("FIRN_CALLER").and_then(|json| serde_json::from_str::<Caller>(&json).ok())
    else {
        return local.attached_caller();
    };
    let (own, globals) = (local.caller.clone(), &local.globals);
    let chooses_source = globals.profile.is_some() || globals.runtime.is_some();
    if of_task.lease.is_some() && *globals != (Globals { json: globals.json, ..Globals::default() }) {
        return Err(Error::invalid(
            "a task in a run has its test's browser, with the run's settings",
            "use flow.browser, and new_tab for more pages",
        ));
    }
    let caller = Caller {
        // A sub-agent of the task's agent, so that its tabs close with the task too.
        agent: globals
            .agent
            .as_ref()
            .map_or(of_task.agent.clone(), |_| format!("{}/{}", of_task.agent, own.agent)),
        profile: if globals.profile.is_some() { own.profile } else { of_task.profile },
        headful: own.headful || of_task.headful,
        read_only: own.read_only || of_task.read_only,
        proxy: globals.proxy.clone().or(of_task.proxy),
        destinations: of_task.destinations.and(globals.hosts.clone()),
        ..of_task
    };
    if chooses_source {
        crate::runtimes::with_runtime(
            &local.endpoint.home,
            Caller { source: Default::default(), ..caller },
            globals.runtime,
        )
    } else {
        Ok(caller)
    }
}

pub fn connect(local: &Local) -> Result<Reply> {
    local.endpoint.connect_or_start(true)?;
    reply(
        "",
        json!({"socket": local.endpoint.home.socket(), "build": local.endpoint.build, "caller": caller(local)?}),
    )
}

#[derive(serde::Deserialize)]
struct Request {
    caller: Caller,
    call: Call,
}

fn request() -> Result<Request> {
    serde_json::from_reader(std::io::stdin().lock()).map_err(|cause| {
        Error::invalid(format!("the request is unreadable: {cause}"), "send its caller and call as JSON")
    })
}

/// Sends a call that names a secret on the SDK's behalf, so that the SDK never sees the value.
pub fn call(local: &Local) -> Result<Reply> {
    let Request { caller, call } = request()?;
    let caller = vault::with_secrets(&local.endpoint.home, caller, &call)?;
    reply(
        "",
        json!(local.endpoint.interruptible(Default::default())?.request(&caller, call.operation(), true)?),
    )
}

/// Carries out one browser-cli action for browser-cli's Python task runtime.
pub fn browser_cli(local: &Local) -> Result<Reply> {
    let Request { caller, call } = request()?;
    firn_compat::browser_cli::perform(&local.endpoint, &caller, &call.command, call.args)
}

pub fn catalog() -> Result<Reply> {
    let specs = firn_commands::CATALOG.iter().flat_map(|family| family.specs());
    let commands: Value = specs.map(|spec| json!({"name": spec.name,  "positional": spec.positional, "schema": (spec.schema)(), "result": (spec.result_schema)()})).collect();
    reply("", json!({"commands": commands}))
}
