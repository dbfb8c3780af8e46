//! `firn probe`: does this extension start at all?

use clap::Arg;
use firn_core::text::{inert_line, quote_short};
use firn_core::wire::lease::{self, Terms};
use firn_core::wire::{Call, Caller, Dispatch, Reply, Store};
use firn_core::{Category, Code, Error, Result};
use serde_json::{Value, json};

use super::{Local, option, reply};
use crate::arguments::timeout_ms;

pub fn arguments() -> Vec<Arg> {
    vec![
        option("extension", "DIR", "The folder with its manifest.json.").required(true),
        option("page", "PATH", "The page to open; the default is its popup, options page or side panel."),
        option("title", "TEXT", "A part of the title that the page must have."),
    ]
}

pub fn execute(local: &Local) -> Result<Reply> {
    firn_engine::extensions::check_folder(&local.path("extension"))?;
    let caller =
        crate::runtimes::with_runtime(&local.endpoint.home, local.caller.clone(), local.globals.runtime)?;
    let interrupted = firn_os::system::catch_interrupts().map_err(Error::internal)?;
    let mut tabs = local
        .endpoint
        .line(Caller { store: Store::throw_away(Vec::new()), quiet: true, ..caller }, interrupted)?;
    let mut call = |command: &str, args: Value| {
        tabs.call(Call { timeout_ms: timeout_ms(&local.globals), ..Call::new(command, args) })
            .map(|reply| reply.data)
    };
    call(lease::BEGIN, json!(Terms::default()))?;
    let mut data = call("extension load", json!({"path": local.path("extension"), "warnings": true}))?;
    let text = |value: &Value| inert_line(value.as_str().unwrap_or_default());
    let about = data["extension"].clone();
    let mut lines = vec![format!(
        "loaded {} {} {}",
        quote_short(&text(&about["name"])),
        text(&about["version"]),
        text(&about["id"])
    )];
    lines.push(
        about["worker_url"]
            .as_str()
            .map_or("it has no service worker".into(), |url| format!("worker started: {}", inert_line(url))),
    );
    lines.extend(
        data["warnings"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|warning| format!("warning: {}", text(warning))),
    );

    let page = local.value("page").or(data["main_page"].as_str().map(str::to_owned));
    if page.is_none() && local.value("title").is_some() {
        return Err(Error::new(
            Code::ExtensionFailed,
            "its manifest names no page that could have the title",
            "name one with --page",
        ));
    }
    if let Some(page) = page {
        let mut open = || {
            call("extension open", json!({"page": page}))?;
            local.value("title").map(|title| call("verify-title", json!({"expected": title}))).transpose()?;
            Ok::<_, Error>(call("info", json!({}))?["page"].take())
        };
        data["page"] = open().map_err(|error| {
            let is_its_fault = matches!(error.code.category(), Category::Target | Category::Test);
            let error = if is_its_fault {
                Error::new(
                    Code::ExtensionFailed,
                    error.message,
                    "correct the page, or what is expected of it",
                )
            } else {
                error
            };
            error.within(&page).with_details(json!({"output": lines.join("\n")}))
        })?;
        lines.push(format!(
            "page opened: {} {}",
            text(&data["page"]["url"]),
            quote_short(&text(&data["page"]["title"]))
        ));
    }
    // An error in a handler does not undo the start, but its author will want to know.
    if let Err(error) = call("verify-errors", json!({"extension": about["id"]})) {
        let said = error.details.as_ref().map_or(error.message.clone(), |details| text(&details["actual"]));
        lines.push(format!("warning: {said}"));
        data["warnings"].as_array_mut().into_iter().for_each(|warnings| warnings.push(said.clone().into()));
    }
    reply(lines.join("\n"), data)
}
