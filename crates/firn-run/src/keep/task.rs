//! A scenario as a Python task.

use firn_core::text::quote;
use serde_json::{Value, json};

use super::{Scenario, one_line, texts};

const DOWNLOAD: &str = r#"downloads.append(browser.wait_download()["path"])"#;

fn literal(value: &Value) -> String {
    match (value, value["fromEnv"].as_str()) {
        (_, Some(name)) => format!("os.environ[{}]", quote(name)),
        (Value::Bool(is), _) => if *is { "True" } else { "False" }.into(),
        (Value::String(text), _) if text.contains('"') && !text.contains(['\'', '\\']) => {
            format!("'{}'", firn_core::text::inert_line(text))
        }
        _ => one_line(value),
    }
}

fn spelled(locator: &Value) -> Value {
    let locator =
        serde_json::from_value(locator.clone()).ok().and_then(|written| crate::plan::chain(&written));
    locator.map(|locator| locator.to_string()).into()
}

fn lines_of(step: &Value) -> Vec<String> {
    let (target, value) = (&spelled(&step["locator"]), &step["value"]);
    let timeout = json!(step["timeoutMs"].as_f64().map(|millis| millis / 1000.0));
    let call = |method: &str, positional: &[&Value], named: &[(&str, &Value)]| {
        let named = [named, &[("timeout", &timeout)]].concat();
        let named = named
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| format!("{name}={}", literal(value)));
        let positional = positional.iter().filter(|value| !value.is_null()).map(|value| literal(value));
        format!("browser.{method}({})", positional.chain(named).collect::<Vec<_>>().join(", "))
    };
    let first = |method| (!target.is_null()).then(|| call(method, &[target], &[]));
    let (x, y) = (&step["position"]["x"], &step["position"]["y"]);
    let line = match step["action"].as_str().unwrap_or_default() {
        "click" if x.is_number() => {
            call("mouse_click", &[x, y], &[("button", &step["button"]), ("in_", target)])
        }
        "doubleClick" if x.is_number() => {
            call("mouse_click", &[x, y], &[("count", &json!(2)), ("in_", target)])
        }
        "hover" if x.is_number() => call("mouse_move", &[x, y], &[("in_", target)]),
        "drag" if x.is_number() => {
            let end = |start: &Value, by: &str| {
                json!(start.as_f64().unwrap_or_default() + step[by].as_f64().unwrap_or_default())
            };
            call(
                "mouse_drag",
                &[],
                &[("x1", x), ("y1", y), ("x2", &end(x, "dx")), ("y2", &end(y, "dy")), ("in_", target)],
            )
        }
        "navigate" => call("open", &[&step["url"]], &[]),
        "newTab" => call("new_tab", &[&step["url"]], &[]),
        "switchTab" => {
            format!(
                r#"browser.switch_tab(browser.tabs()["tabs"][{}]["page_id"])"#,
                step["index"].as_u64().unwrap_or(1) - 1
            )
        }
        "closeTab" => call("close_tab", &[], &[]),
        "doubleClick" => call("double_click", &[target], &[]),
        "scroll" if step["dx"].is_null() && step["dy"].is_null() => call("scroll_to", &[target], &[]),
        "scroll" => call("scroll", &[], &[("dx", &step["dx"]), ("dy", &step["dy"]), ("in_", target)]),
        "fill" if value.is_object() => call("fill", &[target], &[("secret", &value["fromEnv"])]),
        "select" => call("select", &[target, &json!(texts(value))], &[]),
        "upload" => call("upload", &[target, &json!(texts(&step["files"]))], &[]),
        "drag" => call("drag", &[target, &spelled(&step["to"])], &[("dx", &step["dx"]), ("dy", &step["dy"])]),
        "press" => return first("focus").into_iter().chain([call("press", &[&step["key"]], &[])]).collect(),
        "waitDownload" => return first("click").into_iter().chain([DOWNLOAD.into()]).collect(),
        "dialog" => {
            let answer = json!(if step["accept"] == false { "dismiss" } else { "accept" });
            return vec![
                call("verify_dialog", &[&step["message"]], &[]),
                call("dialog", &[&answer, value], &[]),
            ];
        }
        "assert" => {
            let case = ("ignore_case", &step["ignoreCase"]);
            let (exact, has) = (("exact", &step["exact"]), |name| step.get(name));
            match () {
                () if let Some(text) = has("text") => {
                    call("verify_text", &[text], &[exact, case, ("in_", target)])
                }
                () if let Some(text) = has("noText") => {
                    call("verify_text", &[text], &[case, ("in_", target), ("gone", &json!(true))])
                }
                () if let Some(url) = has("url") => call("verify_url", &[url], &[exact]),
                () if let Some(title) = has("title") => call("verify_title", &[title], &[exact]),
                () if let Some(state) = has("state") => {
                    call("verify_state", &[target, state], &[("any", &step["any"])])
                }
                () if let Some(count) = has("count") => call("verify_count", &[target, count], &[]),
                () if let Some(most) = has("consoleErrors") => call("verify_errors", &[], &[("most", most)]),
                () => call("verify_value", &[target, value], &[]),
            }
        }
        action => call(action, &[target, value], &[("button", &step["button"])]),
    };
    vec![line]
}

impl Scenario {
    /// The name and content of each of its files.
    pub fn as_task(&self, name: &str) -> [(&'static str, String); 2] {
        let mut lines: Vec<_> = self.steps.iter().flat_map(lines_of).collect();
        let downloads = lines.iter().any(|line| line == DOWNLOAD);
        if downloads {
            lines.insert(0, "downloads = []".into());
        }
        let os = if lines.iter().any(|line| line.contains("os.environ[")) { "import os\n" } else { "" };
        let source = format!(
            "from __future__ import annotations\n\n{os}from typing import Any\n\nfrom browser_cli.task_runtime import Flow\n\n\n\
             def run(flow: Flow, inputs: dict[str, Any]) -> dict[str, Any]:\n    browser = flow.browser\n    {}\n    return {{{}}}\n",
            lines.join("\n    "),
            if downloads { r#""downloads": downloads"# } else { "" },
        );
        let meta = json!({
            "task": {"id": name, "name": name, "goal": format!("Replay the flow {name}.")},
            "environment": {"variables": self.variables}, "success_path": {}, "recovery_hints": {}, "failures": [], "knowledge": {},
        });
        [("task.py", source), ("task.meta.json", format!("{meta:#}\n"))]
    }
}
