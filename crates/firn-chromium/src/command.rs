//! A call with the type of its reply, and the macros that declare calls and payloads.

use std::marker::PhantomData;

use serde_json::Value;

payloads! {
    /// A reply or an event that carries nothing we read.
    Done {}
}

/// A call that is ready to be sent. `R` is its reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Command<R = Done> {
    pub(crate) method: &'static str,
    pub(crate) params: Value,
    reply: PhantomData<fn() -> R>,
}

impl<R> Command<R> {
    /// A parameter that is null is left out, which is how the protocol takes an optional one.
    pub(crate) fn new(method: &'static str, mut params: Value) -> Self {
        params.as_object_mut().into_iter().for_each(|params| params.retain(|_, value| !value.is_null()));
        Self { method, params, reply: PhantomData }
    }

    pub fn method(&self) -> &'static str {
        self.method
    }
}

/// Declares a function for each call: `name(arguments) -> Reply = "Domain.method" {parameters};`
macro_rules! commands {
    ($($(#[$meta:meta])* $name:ident($($argument:ident: $type:ty),*) $(-> $reply:ty)? = $method:literal $params:tt;)*) => {$(
        $(#[$meta])*
        pub fn $name($($argument: $type),*) -> $crate::Command<$($reply)?> {
            $crate::Command::new($method, serde_json::json!($params))
        }
    )*};
}
pub(crate) use commands;

/// Declares what the browser sends, with only the fields that we read. A missing field gets its default.
macro_rules! payloads {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }
    )*};
}
pub(crate) use payloads;
