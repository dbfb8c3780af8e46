//! Puts named variables in place of the passwords and other secrets of a flow.

use std::collections::BTreeMap;

use firn_core::journal::{Entry, FOCUS, Found};
use firn_core::redact;
use firn_core::target::Target;
use serde_json::{Value, json};

const LONGEST_NAME: usize = 40;
/// A shorter one is part of much harmless text.
const SHORTEST_PART: usize = 4;
const MOST_REMEMBERED: usize = 200;

#[derive(Default)]
pub(super) struct Variables {
    /// Those of the flow at hand, by name.
    named: BTreeMap<String, String>,
    /// What has been entered as a secret, in any flow.
    entered: Vec<String>,
}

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
    /// As it is, or as a form has put it into a URL.
    fn is_held_in(&self, text: &str) -> bool {
        let decoded: String = url::form_urlencoded::parse(text.as_bytes())
            .map(|(name, value)| format!("{name}={value}&"))
            .collect();
        self.entered.iter().any(|secret| {
            secret.len() >= SHORTEST_PART && (text.contains(secret) || decoded.contains(secret))
        })
    }

    /// One value has one name, as a password and its confirmation do.
    fn replace(&mut self, value: &mut Value, label: &str, is_secret: bool) {
        let text =
            if value.is_number() { value.to_string() } else { value.as_str().unwrap_or_default().into() };
        let as_query = format!("?{text}");
        if text.is_empty() || !(is_secret || self.is_held_in(&text) || redact::text(&as_query) != as_query) {
            return;
        }
        if is_secret && !self.entered.contains(&text) {
            self.entered.insert(0, text.clone());
            self.entered.truncate(MOST_REMEMBERED);
        }
        let known = self.named.iter().find(|(_, known)| **known == text).map(|(name, _)| name.clone());
        let first = variable_name(label);
        let mut names = [first.clone()].into_iter().chain((2..).map(|number| format!("{first}_{number}")));
        let name = known.or_else(|| names.find(|name| !self.named.contains_key(name))).unwrap_or(first);
        *value = json!({"fromEnv": name});
        self.named.insert(name, text);
    }

    fn replace_entered(&mut self, args: &mut Value, found: &BTreeMap<String, Found>) {
        let target = args["target"].as_str().or(args["ref"].as_str()).unwrap_or(FOCUS);
        let key = target.parse::<Target>().map_or(target.to_owned(), |target| target.to_string());
        let field = found.get(&key).cloned().unwrap_or_default();
        let is_named_so =
            redact::is_secret_name(&field.name.trim_end_matches([':', '*', '?', '.', ' ']).replace(' ', "_"));
        let is_secret = field.is_secret || (is_named_so && !field.is_checkable && !field.is_select);
        for name in ["text", "value", "expected"] {
            args.get_mut(name).into_iter().for_each(|value| self.replace(value, &field.name, is_secret));
        }
    }

    /// Returns the value of each variable.
    pub fn take_secrets(&mut self, entries: &mut [Entry]) -> BTreeMap<String, String> {
        // What is entered comes first, so that it is recognised wherever else it stands.
        for Entry { command, args, found, .. } in &mut *entries {
            match command.as_str() {
                "fill" | "type" | "verify-value" | "dialog" => self.replace_entered(args, found),
                "fill-form" => args["fields"]
                    .as_array_mut()
                    .into_iter()
                    .flatten()
                    .for_each(|field| self.replace_entered(field, found)),
                "press"
                    if found.values().any(|field| field.is_secret)
                        && args["key"].as_str().is_some_and(|key| {
                            key.strip_prefix("Shift+").unwrap_or(key).chars().count() == 1
                        }) =>
                {
                    (*command, *args) = ("a key of a password".into(), Value::Null);
                }
                // No step is made of these, and they may hold credentials.
                "eval" | "eval-on" | "cookie-set" | "headers" | "http-auth" | "storage-set" | "route" => {
                    *args = Value::Null
                }
                _ => {}
            }
        }
        for Entry { command, args, found, url, .. } in entries {
            match command.as_str() {
                "open" => self.replace(&mut args["url"], "PAGE_URL", false),
                "verify-text" | "verify-url" | "verify-title" | "wait" => {
                    self.replace_entered(args, &BTreeMap::new())
                }
                _ => {}
            }
            args.get_mut("expect").into_iter().for_each(|text| self.replace(text, "", false));
            self.replace(url, "PAGE_URL", false);
            found
                .values_mut()
                .for_each(|found| drop(found.locator.take_if(|locator| self.is_held_in(locator))));
        }
        std::mem::take(&mut self.named)
    }
}
