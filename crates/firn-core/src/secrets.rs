//! Values that are known to be secret. While one is held, redaction removes it wherever it stands.

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::redact::MARK;

/// A shorter value is in too much harmless text to be removed at all.
const SHORTEST: usize = 4;
/// A shorter value is removed only where it is a whole word.
const SHORTEST_IN_A_WORD: usize = 8;
/// What `encodeURIComponent` escapes.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

static HELD: RwLock<Vec<Arc<[String]>>> = RwLock::new(Vec::new());

/// The values count as secret in this process until it is dropped.
pub struct Known(Arc<[String]>);

impl Known {
    pub fn hold(values: &[String]) -> Self {
        let forms: Arc<[String]> = forms_of(values).into();
        if !forms.is_empty() {
            HELD.write().unwrap_or_else(PoisonError::into_inner).push(forms.clone());
        }
        Self(forms)
    }
}

impl Drop for Known {
    fn drop(&mut self) {
        HELD.write().unwrap_or_else(PoisonError::into_inner).retain(|forms| !Arc::ptr_eq(forms, &self.0));
    }
}

/// The longest come first, so that a value that holds another goes whole.
fn forms_of(values: &[String]) -> Vec<String> {
    let mut forms = Vec::new();
    // Logs are redacted line by line.
    for value in values.iter().flat_map(|value| value.lines().map(str::trim).chain([value.as_str()])) {
        if value.len() < SHORTEST {
            continue;
        }
        let escaped = serde_json::Value::from(value).to_string();
        forms.extend([
            value.to_owned(),
            escaped[1..escaped.len() - 1].to_owned(),
            utf8_percent_encode(value, COMPONENT).to_string(),
            url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
            BASE64_STANDARD_NO_PAD.encode(value),
        ]);
        // Inside longer data, its base64 depends on where it starts among three bytes.
        for whole in (0..3).map(|start| value.as_bytes()[start..].as_chunks::<3>().0.as_flattened()) {
            let encoded = [BASE64_STANDARD_NO_PAD.encode(whole), BASE64_URL_SAFE_NO_PAD.encode(whole)];
            forms.extend(encoded.into_iter().filter(|form| form.len() >= SHORTEST_IN_A_WORD));
        }
    }
    forms.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
    forms.dedup();
    forms
}

fn remove<'a>(forms: &[String], mut text: Cow<'a, str>) -> Cow<'a, str> {
    for form in forms {
        let is_secret = |&(at, _): &(usize, &str)| {
            form.len() >= SHORTEST_IN_A_WORD
                || !(text[..at].ends_with(char::is_alphanumeric)
                    || text[at + form.len()..].starts_with(char::is_alphanumeric))
        };
        let (mut kept, mut from) = (String::new(), 0);
        for (at, _) in text.match_indices(form.as_str()).filter(is_secret) {
            kept.extend([&text[from..at], MARK]);
            from = at + form.len();
        }
        if from > 0 {
            text = (kept + &text[from..]).into();
        }
    }
    text
}

pub fn scrub(text: &str) -> Cow<'_, str> {
    HELD.read()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .fold(text.into(), |text, forms| remove(forms, text))
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;
    use proptest::prelude::*;

    use super::*;

    fn without(secret: &str, text: &str) -> String {
        remove(&forms_of(&[secret.to_owned()]), text.into()).into_owned()
    }

    #[test]
    fn a_short_secret_spoils_no_other_word() {
        assert_eq!(without("a", "a cat"), "a cat");
        assert_eq!(without("pass", "passed with pass."), "passed with [redacted].");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_usual_form_is_removed(secret in "Z[ -~é]{8,20}Z", user in "[a-z]{1,6}") {
            let json = serde_json::json!({"note": secret}).to_string();
            let query: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            prop_assert_eq!(without(&secret, &format!("x{secret}y")), "x[redacted]y");
            prop_assert_eq!(without(&secret, &json), r#"{"note":"[redacted]"}"#);
            prop_assert_eq!(without(&secret, &format!("?q={query}&")), "?q=[redacted]&");
            let basic = BASE64_STANDARD.encode(format!("{user}:{secret}"));
            prop_assert!(without(&secret, &basic).contains(MARK));
        }
    }
}
