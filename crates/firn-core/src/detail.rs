//! The members of an error's `details` that firn itself reads. Writer and reader share the name and the type.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Error;

pub struct Detail<T>(&'static str, PhantomData<T>);

/// Text that precedes the error, such as a batch's earlier steps or doctor's findings.
pub const OUTPUT: Detail<String> = Detail::named("output");
pub const EXPECTED: Detail<Value> = Detail::named("expected");
pub const ACTUAL: Detail<Value> = Detail::named("actual");
/// Lines to show below the error, such as a command's last output or a diff.
pub const LINES: Detail<Vec<String>> = Detail::named("lines");
/// The console errors that an assertion counted.
pub const ERRORS: Detail<Vec<String>> = Detail::named("errors");
/// Locators of the elements that are most like one that was not found.
pub const NEAREST: Detail<Vec<Value>> = Detail::named("nearest");
/// The step's property that has the locator to which they are near.
pub const NEAREST_FOR: Detail<String> = Detail::named("nearest_for");
pub const END_OF_HISTORY: Detail<bool> = Detail::named("end_of_history");
pub const ENTERPRISE_POLICY: Detail<bool> = Detail::named("enterprise_policy");

impl<T> Detail<T> {
    pub const fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl Error {
    pub fn with<T: Serialize>(mut self, detail: Detail<T>, value: impl Into<T>) -> Self {
        self.details.get_or_insert_default()[detail.0] = json!(value.into());
        self
    }

    /// The lines to show below the error. A bar begins each, so that none is taken for one of firn's or a CI server's.
    pub fn lines(&self) -> Vec<String> {
        let all = self.detail(LINES).unwrap_or_default();
        all.iter().map(|line| format!("| {}", crate::text::inert_line(&line.replace('\t', "    ")))).collect()
    }

    pub fn detail<T: DeserializeOwned>(&self, detail: Detail<T>) -> Option<T> {
        T::deserialize(self.details.as_ref()?.get(detail.0)?).ok()
    }
}
