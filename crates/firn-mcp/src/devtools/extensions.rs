//! Unpacked extensions, and their service workers.

use firn_core::text::{inert_line, quote_short};
use firn_core::wire::Reply;
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::{on_page, pages};
use crate::session::{Turn, call, items, word};
use crate::tool::Access::{Acts, Changes, Reads};
use crate::tool::Kind::Text;
use crate::tool::{Param, Tool, optional, required};

pub(super) const WORKER: Param =
    optional("serviceWorkerId", Text, "An extension's worker instead of a page, such as sw-1.");
const ID: Param = required("id", Text, "From list_extensions.");

fn run(turn: &Turn, command: &str, args: Value) -> Result<Reply> {
    turn.reach_daemon()?;
    turn.send(&turn.caller(None, None), call(command, args))
}

fn loaded(turn: &Turn) -> Result<Value> {
    Ok(run(turn, "extension list", json!({}))?.data["extensions"].take())
}

pub(super) fn worker_id(theirs: &str) -> String {
    theirs.replace("sw-", "w")
}

pub(super) fn worker_lines(turn: &Turn) -> Result<String> {
    let line = |one: &Value| {
        Some(format!("\n{}: {}", one["worker_id"].as_str()?.replace('w', "sw-"), word(&one["worker_url"])))
    };
    Ok(items(&loaded(turn)?).filter_map(line).collect())
}

pub(super) fn evaluate(turn: &Turn, worker: &str, code: &str) -> Result<String> {
    let all = loaded(turn)?;
    let missing = || {
        Error::new(
            Code::TabNotFound,
            format!("there is no service worker {}", quote_short(worker)),
            "call list_pages",
        )
    };
    let extension = items(&all).find(|one| one["worker_id"] == worker_id(worker)).ok_or_else(missing)?;
    let args = json!({"action": "evaluate", "extension": extension["id"], "target": "service-worker", "expression": code, "side_effects": true});
    Ok(run(turn, "debug", args)?.text)
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "install_extension",
        about: "Load an unpacked extension.",
        params: &[required("path", Text, "The folder with its manifest.json.")],
        access: Acts,
        run: |turn| {
            pages::find(turn, None)?;
            let loaded = run(turn, "extension load", json!({"path": turn.args["path"]}))?.data;
            Ok(format!("Extension installed. Id: {}", word(&loaded["extension"]["id"])).into())
        },
    },
    Tool {
        name: "list_extensions",
        about: "List the extensions that you have loaded.",
        params: &[],
        access: Reads,
        run: |turn| {
            let line = |one: &Value| {
                format!(
                    "\n{}",
                    inert_line(&format!(
                        "id={} \"{}\" v{} Enabled",
                        word(&one["id"]),
                        word(&one["name"]),
                        word(&one["version"])
                    ))
                )
            };
            let lines: String = items(&loaded(turn)?).map(line).collect();
            Ok(format!(
                "## Extensions{}",
                if lines.is_empty() { "\nNo extensions installed." } else { &lines }
            )
            .into())
        },
    },
    Tool {
        name: "reload_extension",
        about: "Load an extension's files anew.",
        params: &[ID],
        access: Changes,
        run: |turn| {
            run(turn, "extension reload", json!({"name": turn.args["id"]}))
                .map(|_| "Extension reloaded.".into())
        },
    },
    Tool {
        name: "uninstall_extension",
        about: "Remove an extension, with its stored data.",
        params: &[ID],
        access: Acts,
        run: |turn| {
            let gone = run(turn, "extension unload", json!({"name": turn.args["id"], "erase": true}))?.data;
            Ok(format!("Extension uninstalled. Id: {}", word(&gone["unloaded"])).into())
        },
    },
    Tool {
        name: "trigger_extension_action",
        about: "Click an extension's toolbar button over the selected page.",
        params: &[ID],
        access: Acts,
        run: |turn| {
            let id = &turn.args["id"];
            on_page(turn, |page| {
                page.told(
                    &format!("Extension action triggered for ID {}", word(id)),
                    &page.run("extension action", json!({"name": id}))?,
                )
            })
        },
    },
];
