//! The messages between a caller and the daemon, and the `Dispatch` trait through which callers send them.

use std::marker::PhantomData;

use firn_core::caller::Caller;
use firn_core::remote::Backend;
use firn_core::{Error, Hint, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lease::Released;
use crate::operations::Operation;
use crate::{Command, Notice};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub command: String,
    pub args: Value,
    pub timeout_ms: Option<u64>,
    /// A hard time limit, after which the command is cancelled whatever it waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cutoff_ms: Option<u64>,
}

impl Call {
    pub fn of<C: Command>(command: &C) -> Self {
        Self::new(C::SPEC.name, serde_json::to_value(command).unwrap_or_default())
    }

    /// Sets an action's `expect`, the text to wait for afterwards.
    pub fn expecting(mut self, text: Option<String>) -> Self {
        self.args["expect"] = text.into();
        self
    }

    /// The typed arguments, if this is a call of `C` and they can be parsed.
    pub fn arguments<C: Command>(&self) -> Option<C> {
        (self.command == C::SPEC.name).then(|| C::deserialize(&self.args).ok()).flatten()
    }

    /// An untyped call, for a command whose name is only known at run time.
    pub fn new(command: &str, args: Value) -> Self {
        Self { command: command.to_owned(), args, ..Self::default() }
    }
}

/// A call whose result is known to be a `T`.
pub struct Typed<T> {
    pub call: Call,
    result: PhantomData<fn() -> T>,
}

impl<T> Typed<T> {
    pub fn of<C: Command<Output = T>>(command: &C) -> Self {
        Self { call: Call::of(command), result: PhantomData }
    }

    pub fn within(&self, timeout_ms: Option<u64>, cutoff_ms: Option<u64>) -> Self {
        Self { call: Call { timeout_ms, cutoff_ms, ..self.call.clone() }, result: PhantomData }
    }
}

/// Whatever can be asked of the daemon, with the type of its answer.
pub trait Ask {
    type Answer: DeserializeOwned;

    fn operation(self) -> Operation;
}

impl<C: Command> Ask for C {
    type Answer = C::Output;

    fn operation(self) -> Operation {
        Operation::Command(Call::of(&self))
    }
}

impl<T: DeserializeOwned> Ask for Typed<T> {
    type Answer = T;

    fn operation(self) -> Operation {
        Operation::Command(self.call)
    }
}

/// An untyped call's result is plain JSON, which is only passed on.
impl Ask for Call {
    type Answer = Value;

    fn operation(self) -> Operation {
        Operation::Command(self)
    }
}

/// One caller's connection to the daemon.
pub trait Dispatch: Send {
    fn send(&mut self, operation: Operation) -> Result<Reply>;

    /// Closes the lease's tabs, and returns what became of the browser. `None` if the daemon did not report that.
    fn end(self: Box<Self>) -> Option<Released>;
}

impl dyn Dispatch + '_ {
    pub fn request<A: Ask>(&mut self, question: A) -> Result<Reply<A::Answer>> {
        self.send(question.operation())?.typed()
    }

    pub fn ask<A: Ask>(&mut self, question: A) -> Result<A::Answer> {
        Ok(self.request(question)?.data)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    #[serde(default)]
    pub build: String,
    #[serde(default)]
    pub caller: Caller,
    #[serde(rename = "call")]
    pub operation: Operation,
    /// Asks for `Reply::data` instead of `Reply::text`.
    #[serde(default)]
    pub json: bool,
    /// Asks for the text beside the data.
    #[serde(default)]
    pub with_text: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply<T = Value> {
    pub text: String,
    pub data: T,
    /// The tab that the command used.
    pub tab: Option<String>,
    /// What happened since the agent's last command, such as the loss of its tabs.
    #[serde(with = "with_texts")]
    pub notices: Vec<Notice>,
    /// Set where the browser is not one that firn started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    /// Whether the agent has just been moved to another browser, without its tabs and refs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub state_reset: bool,
    /// The process's exit status, for a success that does not exit 0.
    #[serde(skip)]
    pub exit_status: u8,
}

/// Serializes each notice together with its text, for clients not written in Rust.
mod with_texts {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Notice;

    pub fn serialize<S: Serializer>(notices: &[Notice], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(notices.iter().map(|notice| (notice, notice.to_string())))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Notice>, D::Error> {
        Ok(Vec::<(Notice, String)>::deserialize(input)?.into_iter().map(|(notice, _)| notice).collect())
    }
}

/// An error on the wire, with its typed hint. A plain `Error` serializes only the hint's text.
#[derive(Serialize, Deserialize)]
pub struct WireError {
    #[serde(flatten)]
    error: Error,
    typed_hint: Option<Hint>,
}

impl From<Error> for WireError {
    fn from(error: Error) -> Self {
        Self { typed_hint: Some(error.hint.clone()), error }
    }
}

impl From<WireError> for Error {
    fn from(WireError { error, typed_hint }: WireError) -> Self {
        typed_hint.into_iter().fold(error, Self::with_hint)
    }
}

impl Reply {
    pub fn typed<T: DeserializeOwned>(self) -> Result<Reply<T>> {
        let Self { text, data, tab, notices, backend, state_reset, exit_status } = self;
        let data = serde_json::from_value(data).map_err(|cause| {
            Error::internal(format!("the command was carried out, but its result is unreadable: {cause}"))
        })?;
        Ok(Reply { text, data, tab, notices, backend, state_reset, exit_status })
    }
}

/// The key that marks unparsed JSON. It begins with a Unicode noncharacter, so no page's own data has it.
const UNPARSED: &str = "\u{ffff}json";

/// Stands for JSON that the daemon hands on as text, since its parsed form would take many times the memory.
pub fn unparsed(json: String) -> Value {
    Value::Object([(UNPARSED.to_owned(), json.into())].into_iter().collect())
}

pub(crate) fn unparsed_text(value: &Value) -> Option<&str> {
    value.get(UNPARSED)?.as_str()
}

/// Parses what [`unparsed`] has left. Text from which a secret was removed may no longer be JSON, and stays text.
pub fn parse_rest(data: &mut Value) {
    match data {
        Value::Object(members) => match members.shift_remove(UNPARSED) {
            Some(Value::String(json)) => *data = serde_json::from_str(&json).unwrap_or(Value::String(json)),
            _ => members.values_mut().for_each(parse_rest),
        },
        Value::Array(items) => items.iter_mut().for_each(parse_rest),
        _ => {}
    }
}
