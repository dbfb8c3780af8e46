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
        option(
            "page",
            "PATH",
            "The page to open; the default is its popup, options page, side panel or new-tab page.",
        ),
        option("title", "TEXT", "A part of the title that the page must have."),
    ]
}

fn is_open(listing: &Value, id: &Value) -> bool {
    listing["tabs"].as_array().into_iter().flatten().any(|tab| tab["page_id"] == *id)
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
    call(lease::BEGIN, json!(Terms { is_guarded: local.globals.read_only, ..Terms::default() }))?;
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
    let mut warnings: Vec<_> = data["warnings"].as_array().into_iter().flatten().map(text).collect();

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
            let opened = call("extension open", json!({"page": page}))?["page"]["page_id"].take();
            if call("info", json!({})).ok().is_none_or(|now| now["page"]["page_id"] != opened)
                && !is_open(&call("tabs", json!({}))?, &opened)
            {
                return match local.value("title") {
                    Some(_) => Err(Error::new(
                        Code::TabNotFound,
                        "it closed itself before its title could be read",
                        "",
                    )),
                    None => Ok(json!({"url": page, "closed": true})),
                };
            }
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
            let output =
                lines.iter().cloned().chain(warnings.iter().map(|warning| format!("warning: {warning}")));
            error.within(&page).with_details(json!({"output": output.collect::<Vec<_>>().join("\n")}))
        })?;
        let title = data["page"]["title"].as_str().map_or("and closed itself".into(), quote_short);
        lines.push(format!("page opened: {} {title}", text(&data["page"]["url"])));
    }
    // An error in a handler does not undo the start, but its author will want to know.
    if let Err(error) = call("verify-errors", json!({"extension": about["id"]})) {
        let listed = error.details.as_ref().and_then(|details| details["errors"].as_array());
        let errors = listed.map_or(vec![error.message.clone()], |all| all.iter().map(text).collect());
        // The browser's list has some of them too, without their places.
        warnings.retain(|warning| !errors.iter().any(|error| error.contains(warning)));
        warnings.extend(errors);
    }
    lines.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
    data["warnings"] = warnings.into();
    reply(lines.join("\n"), data)
}
