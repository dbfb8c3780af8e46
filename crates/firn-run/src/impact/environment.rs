//! The inherited variables that the project may read: those whose names its files hold.

use std::collections::{BTreeMap, BTreeSet};

use firn_core::text::hash;

/// Runtimes and libraries read these by themselves.
const ALWAYS_READ: [&str; 2] = ["NODE_ENV", "TZ"];
/// A shell changes these from one command to the next.
const OF_THE_SHELL: [&str; 3] = ["PWD", "OLDPWD", "SHLVL"];

pub(super) struct NamedVariables<'a> {
    environment: &'a BTreeMap<String, String>,
    named: BTreeSet<&'a str>,
}

impl<'a> NamedVariables<'a> {
    pub fn among(environment: &'a BTreeMap<String, String>) -> Self {
        Self { environment, named: ALWAYS_READ.into() }
    }

    /// A document or a CI workflow names variables that no service reads.
    pub fn search(&mut self, file: &str, text: &str) {
        if file.ends_with(".md") || (file.starts_with('.') && !file.starts_with(".env")) {
            return;
        }
        let words = text.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_');
        let names = words.filter(|word| word.starts_with(|sign: char| sign.is_ascii_uppercase()));
        let found = names.filter_map(|name| Some(self.environment.get_key_value(name)?.0.as_str()));
        self.named.extend(found.filter(|name| !OF_THE_SHELL.contains(name)));
    }

    /// A hash of their values.
    pub fn hash(&self) -> String {
        let values = self.named.iter().filter_map(|name| self.environment.get_key_value(*name));
        hash(format!("{:?}", Vec::from_iter(values)).as_bytes())
    }
}
