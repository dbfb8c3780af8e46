//! What the Python SDK asks of the binary. The rest it asks of the daemon.

use firn_core::wire::{Call, Caller, Reply};
use firn_core::{Error, Result};
use firn_daemon::vault;
use serde_json::{Value, json};

use super::{Entry, Local, reply};

pub(super) const ENTRIES: &[Entry] = &[
    Entry { name: "sdk connect", about: "", arguments: Vec::new, execute: connect },
    Entry { name: "sdk call", about: "", arguments: Vec::new, execute: call },
    Entry { name: "sdk catalog", about: "", arguments: Vec::new, execute: catalog },
];

/// Within a task, that is the task's caller, with what the flags change.
fn caller(local: &Local) -> Result<Caller> {
    let Some(of_task) =
        crate::variable("FIRN_CALLER").and_then(|json| serde_json::from_str::<Caller>(&json).ok())
    else {
        return local.attached_caller();
    };
    let (own, globals) = (local.caller.clone(), &local.globals);
    let chooses_store = globals.profile.is_some() || globals.runtime.is_some();
    let caller = Caller {
        // Below the task's agent, so that its tabs end with the task too.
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
    if chooses_store {
        crate::runtimes::with_runtime(
            &local.endpoint.home,
            Caller { store: Default::default(), ..caller },
            globals.runtime,
        )
    } else {
        Ok(caller)
    }
}

fn connect(local: &Local) -> Result<Reply> {
    local.endpoint.connect_or_start(true)?;
    reply(
        "",
        json!({"socket": local.endpoint.home.socket(), "build": local.endpoint.build, "caller": caller(local)?}),
    )
}

/// For a call that names a secret, whose value the SDK must not see.
fn call(local: &Local) -> Result<Reply> {
    let unreadable = |cause: serde_json::Error| {
        Error::invalid(format!("the request is unreadable: {cause}"), "send its caller and call as JSON")
    };
    let mut request: Value = serde_json::from_reader(std::io::stdin().lock()).map_err(unreadable)?;
    let mut part = |name| request.get_mut(name).map(Value::take).unwrap_or_default();
    let (caller, call): (Caller, Call) = (
        serde_json::from_value(part("caller")).map_err(unreadable)?,
        serde_json::from_value(part("call")).map_err(unreadable)?,
    );
    let caller = vault::with_secrets(&local.endpoint.home, caller, &call)?;
    reply("", json!(local.endpoint.interruptible(Default::default())?.request(&caller, call, true)?))
}

fn catalog(_: &Local) -> Result<Reply> {
    let specs = firn_commands::CATALOG.iter().flat_map(|family| family.specs());
    let commands: Value = specs.map(|spec| json!({"name": spec.name, "aliases": spec.aliases, "positional": spec.positional, "schema": (spec.schema)()})).collect();
    reply("", json!({"commands": commands}))
}
