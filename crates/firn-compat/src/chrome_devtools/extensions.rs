//! Unpacked extensions, and their service workers.

use std::path::PathBuf;

use firn_core::text::{inert_line, lines_or, quote_short};
use firn_core::{Code, Error, Result};
use firn_mcp::{ToolCall, parameters, tools};
use firn_protocol::Command;
use firn_protocol::commands::{self as cmd, DebugAction, ExtensionInfo};
use firn_protocol::wire::{Call, Reply};

use super::{WorkerId, on_page, pages, send};

parameters! {
    /// From list_extensions.
    Id(String);
}

tools! {
    "camelCase";
    /// Load an unpacked extension.
    Install as "install_extension", Acts {
        /// The folder with its manifest.json.
        path: PathBuf,
    } => |tool, Install { path }| {
        pages::find(tool, None)?;
        let loaded = run(tool, cmd::ExtensionLoad { path, ..Default::default() })?.data;
        Ok(format!("Extension installed. Id: {}", loaded.extension.id).into())
    };
    /// List the extensions that you have loaded.
    List as "list_extensions", Reads {} => |tool, _| {
        let line = |one: ExtensionInfo| inert_line(&format!("id={} \"{}\" v{} Enabled", one.id, one.name, one.version));
        Ok(format!("## Extensions\n{}", lines_or(loaded(tool)?.into_iter().map(line), "No extensions installed.")).into())
    };
    /// Load an extension's files anew.
    Reload as "reload_extension", Changes { id: Id }
        => |tool, it| run(tool, cmd::ExtensionReload { name: Some(it.id.0) }).map(|_| "Extension reloaded.".into());
    /// Remove an extension, with its stored data.
    Uninstall as "uninstall_extension", Acts { id: Id } => |tool, it| {
        let gone = run(tool, cmd::ExtensionUnload { name: Some(it.id.0), erase: true })?.data;
        Ok(format!("Extension uninstalled. Id: {}", gone.unloaded).into())
    };
    /// Click an extension's toolbar button over the selected page.
    Trigger as "trigger_extension_action", Acts { id: Id } => |tool, Trigger { id: Id(id) }| on_page(tool, None, |page| {
        let changes = page.run(cmd::ExtensionAction { name: Some(id.clone()) })?.acted.changes;
        page.report(&format!("Extension action triggered for ID {id}"), changes, false, false)
    });
}

fn run<C: Command>(tool: &ToolCall, command: C) -> Result<Reply<C::Output>> {
    tool.reach_daemon()?;
    send(tool, &tool.caller(None, None), command, None)
}

fn loaded(tool: &ToolCall) -> Result<Vec<ExtensionInfo>> {
    Ok(run(tool, cmd::ListExtensions {})?.data.extensions)
}

impl WorkerId {
    pub(super) fn tab(&self) -> String {
        self.0.replace("sw-", "w")
    }
}

pub(super) fn worker_lines(tool: &ToolCall) -> Result<String> {
    let line = |one: ExtensionInfo| {
        Some(format!("\n{}: {}", one.worker_id?.replace('w', "sw-"), one.worker_url.unwrap_or_default()))
    };
    Ok(loaded(tool)?.into_iter().filter_map(line).collect())
}

pub(super) fn evaluate(tool: &ToolCall, worker: &WorkerId, code: String) -> Result<String> {
    let missing = || {
        Error::new(
            Code::TabNotFound,
            format!("there is no service worker {}", quote_short(&worker.0)),
            "call list_pages",
        )
    };
    let extension =
        loaded(tool)?.into_iter().find(|one| one.worker_id == Some(worker.tab())).ok_or_else(missing)?;
    let debug = cmd::Debug {
        action: DebugAction::Evaluate,
        extension: Some(extension.id),
        target: Some("service-worker".into()),
        expression: Some(code),
        side_effects: true,
        ..Default::default()
    };
    Ok(tool.send(&tool.caller(None, None), Call::of(&debug))?.text)
}
