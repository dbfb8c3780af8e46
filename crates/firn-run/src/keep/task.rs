//! A scenario as a Python task.

use std::collections::BTreeMap;

use firn_core::address::is_local;
use firn_core::text::quote;
use firn_protocol::commands::{self as cmd, WHOLE_TEXT};
use firn_protocol::steps::{Expected, Field, Locator, NextPage, Position, Step, Text};
use serde_json::{Value, json};

use super::marks::{Place, in_source};
use super::{Scenario, as_written, one_line};

const DOWNLOAD: &str = r#"downloads.append(browser.wait_download()["path"])"#;

fn literal(value: &Value) -> String {
    match (value, value["fromEnv"].as_str()) {
        (_, Some(name)) => format!("os.environ[{}]", quote(name)),
        (Value::Bool(is), _) => if *is { "True" } else { "False" }.into(),
        (Value::String(text), _) if text.contains('"') && !text.contains(['\'', '\\']) => {
            format!("'{}'", firn_core::text::inert_line(text))
        }
        (Value::Null, _) => "None".into(),
        (Value::Array(items), _) => format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", ")),
        (Value::Object(members), _) => {
            format!(
                "{{{}}}",
                Vec::from_iter(members.iter().map(|(name, value)| format!(
                    "{}: {}",
                    quote(name),
                    literal(value)
                )))
                .join(", ")
            )
        }
        _ => one_line(value),
    }
}

fn spelled(locator: Option<&Locator>) -> Value {
    locator.and_then(crate::plan::chain).map(|locator| locator.to_string()).into()
}

/// The arguments of a command about a named value, of which a kept step has one.
fn about_value(target: &Value, values: &BTreeMap<String, Expected>, session: bool) -> Value {
    let arguments = |(name, expected)| match expected {
        &Expected::IsSet(is_set) => json!([[target, name], {"session": session, "gone": !is_set}]),
        Expected::Whole(text) => json!([[target, name, text], {"session": session}]),
        Expected::Matching(one) => json!([[target, name], {"session": session, "matches": one.matches}]),
        Expected::Fitting(one) => json!([[target, name], {"session": session, "json": one.json}]),
    };
    values.iter().map(arguments).next().unwrap_or_default()
}

fn output(name: &str, call: String, key: &str) -> String {
    format!("outputs[{}] = {call}[{}]", quote(name), quote(key))
}

/// The expression for a parameter, which stays text wherever it stands.
fn input(name: &str, place: Place) -> String {
    let text = format!("str(inputs[{}])", quote(name));
    match place {
        Place::Entered | Place::Asserted => text,
        Place::Url | Place::UrlExpression => format!("quote({text}, safe=\"\")"),
        Place::Locator => format!("json.dumps({text})[1:-1]"),
    }
}

fn lines_of(step: &Step) -> Vec<String> {
    use Step::*;
    let [target, destination] = step.locators().map(spelled);
    let timeout = step.common().timeout_ms.map(|millis| millis as f64 / 1000.0);
    // `args` are the positional arguments in a list, and the named ones in an object. Defaults are left out.
    let call = |method: &str, args: Value| {
        let positional = args[0]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|value| !value.is_null())
            .map(|value| literal(&as_written(value)));
        let named = as_written(&args[1])
            .as_object()
            .cloned()
            .into_iter()
            .flatten()
            .chain(timeout.map(|seconds| ("timeout".into(), json!(seconds))));
        // A step's `json` is a command's `fits`.
        let named = named.map(|(name, value)| {
            format!("{}={}", if name == "json" { "fits" } else { &name }, literal(&value))
        });
        format!("browser.{method}({})", positional.chain(named).collect::<Vec<_>>().join(", "))
    };
    let on_target = |method| call(method, json!([[target]]));
    let first = |method| (!target.is_null()).then(|| on_target(method));
    let line = match step {
        Click { position: Some(Position { x, y }), button, .. } => {
            call("mouse_click", json!([[x, y], {"button": button, "in_": target}]))
        }
        DoubleClick { position: Some(Position { x, y }), .. } => {
            call("mouse_click", json!([[x, y], {"count": 2, "in_": target}]))
        }
        Hover { position: Some(Position { x, y }), .. } => {
            call("mouse_move", json!([[x, y], {"in_": target}]))
        }
        Drag { position: Some(Position { x, y }), dx, dy, .. } => {
            let (x2, y2) = (x + dx.unwrap_or_default(), y + dy.unwrap_or_default());
            call("mouse_drag", json!([[], {"x1": x, "y1": y, "x2": x2, "y2": y2, "in_": target}]))
        }
        Navigate { url, .. } => call("open", json!([[url]])),
        NewTab { url, .. } => call("new_tab", json!([[url]])),
        SwitchTab { index, .. } => {
            format!(r#"browser.switch_tab(browser.tabs()["tabs"][{}]["page_id"])"#, index.unwrap_or(1) - 1)
        }
        Reload { .. } => on_target("reload"),
        Back { .. } => on_target("back"),
        CloseTab { .. } => on_target("close_tab"),
        Click { button, .. } => call("click", json!([[target], {"button": button}])),
        DoubleClick { .. } => on_target("double_click"),
        Tap { .. } => on_target("tap"),
        Hover { .. } => on_target("hover"),
        Focus { .. } => on_target("focus"),
        Check { .. } => on_target("check"),
        Uncheck { .. } => on_target("uncheck"),
        Scroll { dx: None, dy: None, .. } => on_target("scroll_to"),
        Scroll { dx, dy, .. } => call("scroll", json!([[], {"dx": dx, "dy": dy, "in_": target}])),
        Fill { value: Text::Secret(secret), .. } => {
            call("fill", json!([[target], {"secret": secret.from_env}]))
        }
        Fill { value, .. } => call("fill", json!([[target, value]])),
        Type { value, .. } => call("type", json!([[value]])),
        Select { value, .. } => call("select", json!([[target, value.all()]])),
        Upload { files, .. } => call("upload", json!([[target, files.all()]])),
        Drag { dx, dy, .. } => call("drag", json!([[target, destination], {"dx": dx, "dy": dy}])),
        Press { key, .. } => {
            return first("focus").into_iter().chain([call("press", json!([[key]]))]).collect();
        }
        WaitDownload { .. } => return first("download").into_iter().chain([DOWNLOAD.into()]).collect(),
        Capture { name, from, attribute, local_storage, session_storage, matches, .. } => {
            let named = json!({"in_": target, "of": from, "attribute": attribute, "local_storage": local_storage, "session_storage": session_storage});
            output(
                name,
                call("verify_match", json!([[matches.as_deref().unwrap_or(WHOLE_TEXT)], named])),
                "value",
            )
        }
        Extract { name, fields, next, scroll, limit, .. } => {
            let field = |Field { name, locator, attribute }: &Field| {
                Some(
                    cmd::NamedColumn {
                        name: name.clone(),
                        locator: crate::plan::chain(locator)?,
                        attribute: attribute.clone(),
                    }
                    .to_string(),
                )
            };
            let next = next.as_ref().map(|next| {
                if let NextPage::Given(locator) = next { spelled(Some(locator)) } else { cmd::AUTO.into() }
            });
            let named = json!({"field": Vec::from_iter(fields.iter().filter_map(field)), "next": next, "scroll": scroll, "limit": limit, "all": true});
            return vec![
                format!("extracted = {}", call("extract", json!([[target], named]))),
                output(name, "extracted".into(), "rows"),
                r#"if not extracted["complete"]:"#.into(),
                format!(
                    r#"    outputs.setdefault("incomplete", {{}})[{}] = extracted["reason"]"#,
                    quote(name)
                ),
            ];
        }
        Read { name, url, whole, .. } => {
            output(name, call("read", json!([[url], {"whole": whole, "all": true}])), "body")
        }
        Dialog { accept, message, value, .. } => {
            let answer = if *accept == Some(false) { "dismiss" } else { "accept" };
            return vec![call("verify_dialog", json!([[message]])), call("dialog", json!([[answer, value]]))];
        }
        Clock { time, running, advance, .. } => {
            call("clock", json!([[time], {"running": running, "advance": advance}]))
        }
        Passkey { .. } => call("passkey", json!([["on"]])),
        ExtensionAction { extension, .. } => call("extension_action", json!([[extension]])),
        ExtensionPanel { extension, .. } => call("extension_panel", json!([[extension]])),
        ExtensionCommand { command, extension, .. } => {
            call("extension_command", json!([[command, extension]]))
        }
        ExtensionMenu { item, link, source, selection, extension, .. } => call(
            "extension_menu",
            json!([[item, extension], {"link": link, "source": source, "selection": selection}]),
        ),
        ExtensionPermissions { accept, extension, .. } => call(
            "extension_permissions",
            json!([[if *accept == Some(false) { "deny" } else { "allow" }, extension]]),
        ),
        Use { .. } | Request { .. } | Command { .. } | Task { .. } => {
            unreachable!("no command is kept as this step")
        }
        Assert { texts: Some(texts), exact, .. } => {
            call("verify_texts", json!([[target, texts.all()], {"exact": exact}]))
        }
        Assert { matches: Some(pattern), .. } => call("verify_match", json!([[pattern], {"in_": target}])),
        Assert { value_matches: Some(pattern), .. } => {
            call("verify_match", json!([[pattern], {"in_": target, "of": "value"}]))
        }
        Assert { url_matches: Some(pattern), .. } => call("verify_match", json!([[pattern], {"of": "url"}])),
        Assert { title_matches: Some(pattern), .. } => {
            call("verify_match", json!([[pattern], {"of": "title"}]))
        }
        Assert { class: Some(classes), .. } => call("verify_class", json!([[target, classes]])),
        Assert { no_class: Some(classes), .. } => {
            call("verify_class", json!([[target, classes], {"gone": true}]))
        }
        Assert { attributes: Some(values), .. } => {
            call("verify_attribute", about_value(&target, values, false))
        }
        Assert { cookies: Some(values), .. } => call("verify_cookie", about_value(&target, values, false)),
        Assert { local_storage: Some(values), .. } => {
            call("verify_storage", about_value(&target, values, false))
        }
        Assert { session_storage: Some(values), .. } => {
            call("verify_storage", about_value(&target, values, true))
        }
        Assert { request: Some(sent), no_request, .. }
        | Assert { no_request: no_request @ Some(sent), .. } => {
            let count = no_request.as_ref().map_or(json!(sent.count), |_| 0.into());
            call(
                "verify_request",
                json!([[sent.url], {"method": sent.method, "body": sent.body, "json": sent.json, "status": sent.status, "count": count}]),
            )
        }
        Assert { text: Some(text), exact, ignore_case, .. } => {
            call("verify_text", json!([[text], {"exact": exact, "ignore_case": ignore_case, "in_": target}]))
        }
        Assert { no_text: Some(text), ignore_case, .. } => {
            call("verify_text", json!([[text], {"ignore_case": ignore_case, "in_": target, "gone": true}]))
        }
        Assert { url: Some(url), exact, .. } => call("verify_url", json!([[url], {"exact": exact}])),
        Assert { title: Some(title), exact, .. } => call("verify_title", json!([[title], {"exact": exact}])),
        Assert { state: Some(state), any, .. } => {
            call("verify_state", json!([[target, state], {"any": any}]))
        }
        Assert { count: Some(count), .. } => call("verify_count", json!([[target, count]])),
        Assert { console_errors: Some(most), .. } => call("verify_errors", json!([[], {"most": most}])),
        Assert { value, .. } => call("verify_value", json!([[target, value]])),
    };
    vec![line]
}

impl Scenario {
    fn local_origin(&self) -> Option<String> {
        self.visited().first().filter(|url| is_local(url)).map(|url| url.origin().ascii_serialization())
    }

    /// What to know of a task for a local server, whose port may be another tomorrow.
    pub fn task_note(&self) -> Option<String> {
        let variable = crate::plan::BASE_URL_VARIABLE;
        self.local_origin().map(|origin| {
            format!("it opens {origin} unless {variable} is set, and does not start that server")
        })
    }

    /// The name and content of each of the task's files.
    pub fn as_task(&self, name: &str) -> [(&'static str, String); 2] {
        let loads = self.extensions.iter().map(|one| {
            format!(
                "browser.extension_load({}, name={})",
                literal(&json!(one.path)),
                literal(&json!(one.name))
            )
        });
        // A development server's port differs in a run, which then gives its own address.
        let base = self.local_origin();
        let of_step = |step| {
            let has_url = matches!(
                step,
                &Step::Navigate { .. }
                    | &Step::NewTab { .. }
                    | &Step::Read { .. }
                    | &Step::Assert { url: Some(_), .. }
            );
            let base = base.as_ref().filter(|_| has_url);
            lines_of(step).into_iter().map(move |line| {
                in_source(
                    &base
                        .map_or(line.clone(), |base| line.replacen(&format!("(\"{base}/"), "(base + \"/", 1)),
                    input,
                )
            })
        };
        let naming = base.iter().map(|base| {
            format!("base = os.environ.get(\"{}\", {})", crate::plan::BASE_URL_VARIABLE, quote(base))
        });
        let mut lines: Vec<_> = naming.chain(loads).chain(self.steps.iter().flat_map(of_step)).collect();
        let downloads = self.steps.iter().any(|step| matches!(step, Step::WaitDownload { .. }));
        let has_outputs = !self.outputs.is_empty();
        let names = Vec::from_iter(self.parameters.iter().map(|(name, _)| name));
        // A missing input must show before anything is done.
        let required = format!("flow.require_inputs(inputs, {})", literal(&json!(names)));
        let starts = [
            (!names.is_empty(), required.as_str()),
            (downloads, "downloads = []"),
            (has_outputs, "outputs: dict[str, Any] = {}"),
        ];
        lines.splice(..0, starts.iter().filter(|(is_used, _)| *is_used).map(|(_, line)| (*line).to_owned()));
        let import = |(sign, line): (&str, &'static str)| {
            if lines.iter().any(|own| own.contains(sign)) { line } else { "" }
        };
        let [json, os, quoting] = [
            ("json.dumps(", "import json\n"),
            ("os.environ", "import os\n"),
            ("quote(str(", "from urllib.parse import quote\n"),
        ]
        .map(import);
        let result = match (has_outputs, downloads) {
            (true, true) => r#"{**outputs, "downloads": downloads}"#,
            (true, false) => "outputs",
            (false, true) => r#"{"downloads": downloads}"#,
            (false, false) => "{}",
        };
        let source = format!(
            "from __future__ import annotations\n\n{json}{os}from typing import Any\n{quoting}\nfrom firn import Flow\n\n\n\
             def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:\n    browser = flow.browser\n    {}\n    return {result}\n",
            lines.join("\n    "),
        );
        let meta = json!({
            "task": {"id": name, "name": name, "goal": format!("Replay the flow {name}.")},
            "environment": {"variables": self.variables, "inputs": names, "outputs": self.outputs}, "success_path": {}, "recovery_hints": {}, "failures": [], "knowledge": {},
        });
        [("task.py", source), ("task.meta.json", format!("{meta:#}\n"))]
    }
}
