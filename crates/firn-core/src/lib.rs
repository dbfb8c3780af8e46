//! What every other crate shares. It starts no browser or process, and knows none of the other crates.

pub mod address;
pub mod boundary;
pub mod cookies;
pub mod duration;
pub mod error;
pub mod home;
pub mod journal;
pub mod load_failure;
pub mod log;
pub mod packs;
pub mod pattern;
pub mod progress;
pub mod proxy;
pub mod redact;
pub mod remote;
pub mod runtime;
pub mod secrets;
pub mod snapshot_line;
pub mod spec;
pub mod target;
pub mod text;
pub mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Category, Code, Error, Result};
pub use progress::Progress;

/// Joins the cause and the next step where a serde error, which is only text, must carry both.
pub const HINT_MARK: &str = "\nNext: ";

/// A thread that panicked has left nothing half done that matters more than cleaning up.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints the variants of plain enums as JSON names them.
#[macro_export]
macro_rules! display_as_serialized {
    ($($type:ty),*) => {$(
        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, out)
            }
        }
    )*};
}

/// Gives a type that is written as a string its serde and JSON Schema forms.
macro_rules! string_form {
    ($type:ty) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
                let text = match serde_json::Value::deserialize(input)? {
                    serde_json::Value::String(text) => text,
                    other => other.to_string(),
                };
                text.parse().map_err(|error: $crate::Error| {
                    serde::de::Error::custom([error.message, error.hint].join($crate::HINT_MARK))
                })
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string"})
            }
        }
    };
}
pub(crate) use string_form;

macro_rules! serialize_as_displayed {
    ($($type:ty),*) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }
    )*};
}
pub(crate) use serialize_as_displayed;

#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
