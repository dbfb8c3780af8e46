//! Puts named variables in place of the passwords and other secrets of a flow.

use std::collections::BTreeMap;

use firn_core::journal::{Entry, FOCUS, Found};
use firn_core::redact;
use firn_core::target::Target;
use serde_json::{Value, json};

const LONGEST_NAME: usize = 40;

#[derive(Default)]
struct Variables(BTreeMap<String, String>);

fn variable_name(label: &str) -> String {
    let words = label.split(|one: char| !one.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_").to_ascii_uppercase();
    // The shell has its own idea of these.
    let is_taken = ["PWD", "PATH", "HOME", "USER", "SHELL", "LANG", "TERM"].contains(&name.as_str());
    if name.starts_with(char::is_alphabetic) && name.len() <= LONGEST_NAME && !is_taken {
        name
    } else {
        "SECRET".into()
    }
}

impl Variables {
    /// One value has one name, as a password and its confirmation do.
    fn replace(&mut self, value: &mut Value, label: &str, is_secret: bool) {
        let text =
            if value.is_number() { value.to_string() } else { value.as_str().unwrap_or_default().into() };
        let known = self.0.iter().find(|(_, known)| **known == text).map(|(name, _)| name.clone());
        if text.is_empty() || !(is_secret || known.is_some() || redact::text(&text) != text) {
            return;
        }
        let first = variable_name(label);
        let mut names = [first.clone()].into_iter().chain((2..).map(|number| format!("{first}_{number}")));
        let name = known.or_else(|| names.find(|name| !self.0.contains_key(name))).unwrap_or(first);
        *value = json!({"fromEnv": name});
        self.0.insert(name, text);
    }

    fn replace_entered(&mut self, args: &mut Value, found: &BTreeMap<String, Found>) {
        let target = args["target"].as_str().or(args["ref"].as_str()).unwrap_or(FOCUS);
        let key = target.parse::<Target>().map_or(target.to_owned(), |target| target.to_string());
        let field = found.get(&key).cloned().unwrap_or_default();
        let is_named_so =
            redact::is_secret_name(&field.name.trim_end_matches([':', '*', ' ']).replace(' ', "_"));
        let is_secret = field.is_secret || (is_named_so && !field.is_checkable && !field.is_select);
        for name in ["text", "value", "expected"] {
            args.get_mut(name).into_iter().for_each(|value| self.replace(value, &field.name, is_secret));
        }
    }
}

/// Returns the value of each variable.
pub(super) fn take_secrets(entries: &mut [Entry]) -> BTreeMap<String, String> {
    let mut variables = Variables::default();
    for Entry { command, args, found, .. } in &mut *entries {
        match command.as_str() {
            "fill" | "type" | "verify-value" | "dialog" => variables.replace_entered(args, found),
            "fill-form" => {
                let fields = args["fields"].as_array_mut().into_iter().flatten();
                fields.for_each(|field| variables.replace_entered(field, found));
            }
            "open" => variables.replace(&mut args["url"], "PAGE_URL", false),
            "verify-text" | "verify-url" | "verify-title" | "wait" => {
                variables.replace_entered(args, &BTreeMap::new())
            }
            // No step is made of these, and they may hold credentials.
            name if name.starts_with("eval")
                || ["cookie-set", "headers", "http-auth", "storage-set", "route"].contains(&name) =>
            {
                *args = Value::Null;
            }
            _ => {}
        }
    }
    entries.iter_mut().for_each(|entry| variables.replace(&mut entry.url, "PAGE_URL", false));
    variables.0
}
