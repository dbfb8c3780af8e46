//! What every other crate shares. It starts no browser or process, and knows none of the other crates.

pub mod address;
pub mod boundary;
pub mod browser_options;
pub mod caller;
pub mod cookies;
pub mod detail;
pub mod duration;
pub mod error;
pub mod expected;
mod hint;
pub mod home;
pub mod load_failure;
pub mod log;
pub mod number;
pub mod packs;
pub mod pattern;
pub mod progress;
pub mod proxy;
pub mod redact;
pub mod remote;
pub mod runtime;
pub mod secrets;

pub mod system;
pub mod target;
pub mod text;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Category, Code, Error, Result};
pub use hint::Hint;
pub use progress::Progress;

/// Locks a mutex and ignores poisoning, so that clean-up still runs after a thread has panicked.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hash that is the same in every process. It is not fit for secrets.
pub fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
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

/// Declares an enum whose variants each read as a sentence: `Variant { fields } => "format", arguments;`
#[macro_export]
macro_rules! sentences {
    ($(#[$meta:meta])* $name:ident {
        $($(#[$about:meta])* $variant:ident $({ $($field:ident: $type:ty),* })? => $($text:expr),+;)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$about])* $variant $({ $($field: $type),* })?,)* }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self { $(Self::$variant $({ $($field),* })? => write!(out, $($text),+),)* }
            }
        }
    };
}

/// Lets a type that is written as a string be read by serde, and gives it its JSON Schema.
/// Given a closure that returns the text, it implements `Serialize` too.
macro_rules! string_form {
    ($type:ty, |$value:ident| $text:expr) => {
        $crate::string_form!($type);

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
                let $value = self;
                $text.serialize(out)
            }
        }
    };
    ($type:ty) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
                let text = match serde_json::Value::deserialize(input)? {
                    serde_json::Value::String(text) => text,
                    other => other.to_string(),
                };
                text.parse().map_err($crate::Error::into_serde)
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

/// Has serde write each type as it is displayed.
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
