//! Reads a snapshot's line back, for the drop-ins that write it in another tool's form.

use serde_json::Value;

#[derive(Debug, Default, PartialEq)]
pub struct Line<'a> {
    pub depth: usize,
    pub role: &'a str,
    pub name: String,
    /// Empty if it has none.
    pub reference: &'a str,
    pub states: Vec<(&'a str, Option<String>)>,
}

/// The JSON string or number at the start, and the rest.
pub fn value_at(text: &str) -> Option<(String, &str)> {
    let end = if text.starts_with('"') { text.len() } else { text.find(']')? };
    let mut values = serde_json::Deserializer::from_str(&text[..end]).into_iter::<Value>();
    let value = values.next()?.ok()?;
    Some((value.as_str().map_or_else(|| value.to_string(), str::to_owned), &text[values.byte_offset()..]))
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let body = text.trim_start();
        let first_word = |text: &'a str| text.split_once(' ').unwrap_or((text, ""));
        let (role, rest) =
            Some(first_word(body)).filter(|(role, _)| role.starts_with(char::is_alphabetic))?;
        let (name, rest) = if rest.starts_with('"') { value_at(rest)? } else { (String::new(), rest) };
        let (reference, mut rest) =
            if rest.trim_start().starts_with('@') { first_word(rest.trim_start()) } else { ("", rest) };
        let mut states = Vec::new();
        while let Some(state) = rest.trim_start_matches([']', ' ']).strip_prefix('[') {
            let (key, after) = state.split_at(state.find(['=', ']'])?);
            let (value, after) = match after.strip_prefix('=') {
                Some(value) => value_at(value).map(|(value, after)| (Some(value), after))?,
                None => (None, after),
            };
            states.push((key, value));
            rest = after;
        }
        Some(Self { depth: text.len() - body.len(), role, name, reference, states })
    }

    /// Its value, which is empty for a state that has none.
    pub fn state(&self, name: &str) -> Option<&str> {
        self.states
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value.as_deref().unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::quote;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_page_text_is_taken_for_a_ref_or_a_state(name in r#"[@e1 \[\]="\\\n]{1,9}"#, value in r#"[a \[\]="\\]{0,9}"#) {
            let text = format!("  link {} @e4 [value={}] [busy]", quote(&name), quote(&value));
            let expected = Line { depth: 2, role: "link", name, reference: "@e4", states: vec![("value", Some(value)), ("busy", None)] };
            prop_assert_eq!(Line::parse(&text), Some(expected));
        }
    }
}
