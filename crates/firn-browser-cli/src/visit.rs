//! One action's dealings with the engine: its tab, its refs and its paths.

use firn_core::wire::{Call, Caller};
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use crate::{Engine, Memory, TabMemory};

/// These need no tab, or name their own.
const TABLESS: &[&str] = &["open", "new-tab", "search", "read", "tabs", "switch-tab", "close-tab"];

pub(crate) struct Visit<'a, E> {
    pub engine: &'a E,
    memory: &'a Memory,
    pub caller: &'a Caller,
    pub action: &'a str,
    pub args: Value,
    /// As `tabs` listed them when it began.
    pub tabs: Vec<Value>,
    /// Empty if it needs none.
    pub tab: String,
}

pub(crate) fn page_id(tab: &str) -> String {
    format!("page_{:0>4}", tab.trim_start_matches('t'))
}

pub(crate) fn tab_id(page_id: &str) -> String {
    page_id
        .strip_prefix("page_")
        .map_or(page_id.to_owned(), |number| format!("t{}", number.trim_start_matches('0')))
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The members of these names, which have spaces between them.
pub(crate) fn pick(value: &Value, names: &str) -> Value {
    names.split_whitespace().map(|name| (name, value[name].clone())).collect()
}

pub(crate) fn joined(mut value: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(name, member)| value[name] = member.clone());
    value
}

pub(crate) fn page(listed: &Value) -> Value {
    json!({"page_id": page_id(text(&listed["page_id"])), "url": listed["url"], "title": text(&listed["title"])})
}

impl<'a, E: Engine> Visit<'a, E> {
    pub async fn begin(
        engine: &'a E,
        memory: &'a Memory,
        caller: &'a Caller,
        action: &'a str,
        mut args: Value,
    ) -> Result<Self> {
        if let Some((rest, home)) = text(&args["path"])
            .strip_prefix("~/")
            .zip(caller.env.get("HOME"))
            .filter(|_| !action.starts_with("cookie"))
        {
            args["path"] = format!("{home}/{rest}").into();
        }
        let mut visit = Self { engine, memory, caller, action, args, tabs: Vec::new(), tab: String::new() };
        visit.tabs = items(&visit.call("tabs", json!({})).await?["tabs"]).to_vec();
        memory.0.borrow_mut().retain(|tab, _| visit.tabs.iter().any(|listed| listed["page_id"] == **tab));
        if TABLESS.contains(&action) {
            return Ok(visit);
        }
        let none = || Error::new(Code::NoActiveTab, "you have no tab open", "run browser-cli open URL");
        let active = visit.tabs.iter().find(|tab| tab["active"] == true).ok_or_else(none)?.clone();
        visit.tab = text(&active["page_id"]).to_owned();
        if active["busy"] == true {
            let message = format!("{} is busy with another command", page_id(&visit.tab));
            return Err(Error::new(
                Code::AgentActiveTabBusy,
                message,
                "wait for that one, or work under another X_AGENT_ID",
            ));
        }
        // browser-cli leaves no dialog open.
        if active["dialog"] == true {
            visit.call("dialog", json!({"action": "dismiss"})).await?;
        }
        Ok(visit)
    }

    pub async fn call(&self, command: &str, args: Value) -> Result<Value> {
        self.call_within(&Value::Null, command, args).await
    }

    pub async fn call_within(&self, seconds: &Value, command: &str, mut args: Value) -> Result<Value> {
        args.as_object_mut().into_iter().for_each(|args| args.retain(|_, value| !value.is_null()));
        let call = Call {
            timeout_ms: seconds.as_f64().map(|seconds| (seconds * 1000.0) as u64),
            ..Call::new(command, args)
        };
        self.engine.call(call, Some(self.tab.as_str()).filter(|tab| !tab.is_empty())).await
    }

    pub fn remembered<T>(&self, change: impl FnOnce(&mut TabMemory) -> T) -> T {
        change(self.memory.0.borrow_mut().entry(self.tab.clone()).or_default())
    }

    /// A program that asks for headers or bodies needs them as they are. The command line asks only with `--reveal`.
    pub fn reveals(&self) -> bool {
        self.args["reveal"] != false
    }
}
