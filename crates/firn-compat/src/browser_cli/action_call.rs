//! The context of one action: its arguments, its tab and its connection to the daemon.

use std::cell::RefCell;

use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::{Code, Error, Result};
use firn_daemon::client::Client;
use firn_protocol::Command;
use firn_protocol::commands::{AnswerDialog, DialogAction, Info, TabDetail, TabListing, Tabs};
use firn_protocol::wire::{Ask, Call, Reply};
use serde::Serialize;
use serde_json::{Value, json};

use super::memory::Memory;

/// These actions need no tab, or name their own.
const TABLESS: &[&str] = &["open", "new-tab", "search", "read", "tabs", "switch-tab", "close-tab"];

pub(super) struct ActionCall<'a> {
    client: RefCell<Client>,
    pub home: &'a Home,
    pub memory: Memory,
    pub caller: Caller,
    pub action: &'a str,
    pub args: Value,
    /// The agent's tabs when the action began.
    pub tabs: Vec<TabListing>,
    /// The id of the action's tab. Empty if it needs none.
    pub tab: String,
}

pub(super) fn page_id(tab: &str) -> String {
    format!("page_{:0>4}", tab.trim_start_matches('t'))
}

pub(super) fn tab_id(page_id: &str) -> String {
    page_id
        .strip_prefix("page_")
        .map_or(page_id.to_owned(), |number| format!("t{}", number.trim_start_matches('0')))
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Copies the members in the space-separated list `names`, for fields that both tools name alike.
pub(super) fn pick(value: &impl Serialize, names: &str) -> Value {
    let value = json!(value);
    names.split_whitespace().map(|name| (name, value[name].clone())).collect()
}

pub(super) fn joined(mut value: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(name, member)| value[name] = member.clone());
    value
}

pub(super) fn page(tab: &str, url: &str, title: &str) -> Value {
    json!({"page_id": page_id(tab), "url": url, "title": title})
}

pub(super) fn perform(
    mut client: Client,
    home: &Home,
    caller: &Caller,
    action: &str,
    args: Value,
) -> Result<Reply> {
    let performing = || {
        let mut args = super::syntax::complete(action, args)?;
        if let Some((rest, home)) = text(&args["path"])
            .strip_prefix("~/")
            .zip(caller.env.get("HOME"))
            .filter(|_| !action.starts_with("cookie"))
        {
            args["path"] = format!("{home}/{rest}").into();
        }
        // browser-cli leaves no dialog open.
        let caller = Caller { dismisses_dialogs: true, ..caller.clone() };
        let Reply { data, backend, state_reset, .. } =
            client.request(&caller, Tabs {}.operation(), true)?.typed::<<Tabs as Ask>::Answer>()?;
        let memory = Memory::open(home, &caller, &data.tabs)?;
        let mut action_call = ActionCall {
            client: client.into(),
            home,
            memory,
            caller,
            action,
            args,
            tabs: data.tabs,
            tab: String::new(),
        };
        if !TABLESS.contains(&action) {
            action_call.take_active_tab()?;
        }
        Ok(Reply { data: action_call.perform()?, backend, state_reset, ..Reply::default() })
    };
    performing().map_err(super::errors::with_codes)
}

impl ActionCall<'_> {
    fn take_active_tab(&mut self) -> Result<()> {
        let none = || Error::new(Code::NoActiveTab, "you have no tab open", "run browser-cli open URL");
        let active = self.tabs.iter().find(|tab| tab.active).ok_or_else(none)?;
        self.tab = active.page_id.clone();
        if active.busy {
            let message = format!("{} is busy with another command", page_id(&self.tab));
            return Err(Error::new(
                Code::AgentActiveTabBusy,
                message,
                "wait for that one, or work under another X_AGENT_ID",
            ));
        }
        active
            .dialog
            .then(|| self.run(AnswerDialog { action: DialogAction::Dismiss, text: None }))
            .transpose()
            .map(drop)
    }

    pub fn run<C: Command>(&self, command: C) -> Result<C::Output> {
        self.run_within(None, command)
    }

    pub fn run_within<C: Command>(&self, seconds: Option<f64>, command: C) -> Result<C::Output> {
        let call =
            Call { timeout_ms: seconds.map(|seconds| (seconds * 1000.0) as u64), ..Call::of(&command) };
        let caller =
            Caller { tab: Some(self.tab.clone()).filter(|tab| !tab.is_empty()), ..self.caller.clone() };
        Ok(self.client.borrow_mut().request(&caller, call.operation(), true)?.typed()?.data)
    }

    /// Builds a firn command from the action's arguments in `names`, which both tools name alike.
    pub fn with_same<C: Command>(&self, names: &str) -> Result<C> {
        let mut args = pick(&self.args, names);
        args.as_object_mut().into_iter().for_each(|args| args.retain(|_, value| !value.is_null()));
        serde_json::from_value(args)
            .map_err(|cause| Error::carried_by(&cause).unwrap_or_else(|| self.unreadable(cause)))
    }

    /// The error for arguments that do not fit the action.
    pub fn unreadable(&self, cause: serde_json::Error) -> Error {
        Error::invalid(format!("{}: {cause}", self.action), "see browser-cli --help")
    }

    /// Builds a command by `with_same`, and runs it.
    pub fn pass<C: Command>(&self, names: &str) -> Result<C::Output> {
        self.run(self.with_same::<C>(names)?)
    }

    pub fn text(&self, name: &str) -> String {
        text(&self.args[name]).to_owned()
    }

    pub fn optional<T: From<String>>(&self, name: &str) -> Option<T> {
        self.args[name].as_str().map(|text| text.to_owned().into())
    }

    pub fn flag(&self, name: &str) -> bool {
        self.args[name] == true
    }

    pub fn info(&self) -> Result<TabDetail> {
        self.run(Info::default())?.into_tab()
    }
}
