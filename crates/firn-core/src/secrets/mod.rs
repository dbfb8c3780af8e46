//! Values that are known to be secret. While one is held, redaction removes it wherever it stands.

mod json;
mod totp;

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

pub use self::json::{scrub_json, scrub_typed_json};
pub use self::totp::{Totp, code_spellings};
use crate::address::Origin;
use crate::boundary::OriginRule;
use crate::redact::MARK;
use crate::{Code, Error, Result};

/// A shorter value is in too much harmless text to be removed at all.
pub const SHORTEST: usize = 4;
/// A shorter value is removed only where it is a whole word.
const SHORTEST_IN_A_WORD: usize = 8;

static HELD: RwLock<Vec<Arc<[Form]>>> = RwLock::new(Vec::new());

/// A value that is typed without being shown.
#[derive(Clone, Serialize, Deserialize)]
pub struct Secret {
    pub value: String,
    /// The only origins that the secret may be typed into. If empty, those that the user has opened by name.
    pub origins: Vec<Origin>,
}

impl Secret {
    /// Fails unless the secret may go to `origin`. `named` are origins that the user opened, not that a page led to.
    pub fn require_origin(&self, name: &str, origin: &str, named: &[OriginRule]) -> Result<()> {
        let is_named = || url::Url::parse(origin).is_ok_and(|url| named.iter().any(|rule| rule.fits(&url)));
        if self.origins.iter().any(|own| own.0 == origin) || (self.origins.is_empty() && is_named()) {
            return Ok(());
        }
        let origin = crate::text::inert_line(origin);
        let check = "check that this is the site that it claims to be";
        Err(if self.origins.is_empty() {
            let message = format!(
                "the secret {name} is for the sites that you or the config have opened by name, and the field is in {origin}"
            );
            Error::new(Code::SecretRefused, message, format!("{check}; if so, set {name}_ORIGIN to it"))
        } else {
            let own = self.origins.iter().map(|own| own.0.as_str()).collect::<Vec<_>>().join(", ");
            Error::new(
                Code::SecretRefused,
                format!("the secret {name} is for {own}, and the field is in {origin}"),
                check,
            )
        })
    }
}

/// Reads the value of a variable `NAME_ORIGIN`.
pub fn origins_in(variable: &str, value: &str) -> Result<Vec<Origin>> {
    let origins = value.split([',', ' ']).filter(|origin| !origin.is_empty()).map(str::parse);
    origins.collect::<Result<_>>().map_err(|error| error.within(variable))
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(MARK)
    }
}

/// The values are redacted throughout this process until this guard is dropped.
pub struct SecretGuard(Arc<[Form]>);

impl SecretGuard {
    pub fn hold(values: &[String]) -> Self {
        let forms: Arc<[Form]> = forms_of(values).into();
        if !forms.is_empty() {
            HELD.write().unwrap_or_else(PoisonError::into_inner).push(forms.clone());
        }
        Self(forms)
    }
}

impl Drop for SecretGuard {
    fn drop(&mut self) {
        HELD.write().unwrap_or_else(PoisonError::into_inner).retain(|forms| !Arc::ptr_eq(forms, &self.0));
    }
}

/// Redacts some values in the texts that it is given, and nowhere else.
pub struct Scrubber(Vec<Form>);

impl Scrubber {
    pub fn of(values: &[String]) -> Self {
        Self(forms_of(values))
    }

    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        remove(&self.0, text.into())
    }
}

/// Matches a secret or its base64, however its punctuation is escaped.
struct Form {
    /// The longest run of letters and digits, which no escaping changes.
    core: String,
    /// `None` if `core` is the whole text.
    pattern: Option<Regex>,
    is_short: bool,
}

/// A regex for the character as JSON, string literals, URLs and HTML escape it, nested escapes included.
fn spellings(sign: char) -> String {
    let (code, mut bytes, mut units) = (sign as u32, [0; 4], [0; 2]);
    let percent = |byte: &u8| format!("%(?:25)*{byte:02x}");
    let backslash = r"(?:\\|%(?:25)*5c)";
    let mut all = vec![
        sign.encode_utf8(&mut bytes).as_bytes().iter().map(percent).collect::<String>(),
        sign.encode_utf16(&mut units).iter().map(|unit| format!("{backslash}+u{unit:04x}")).collect(),
        sign.encode_utf8(&mut bytes).bytes().map(|byte| format!("{backslash}+x{byte:02x}")).collect(),
        format!("&(?:amp;)*#(?:0*{code}|x0*{code:x});|%26%23{code}%3b|{backslash}+u\\{{{code:x}\\}}"),
    ];
    // A page without a charset sends Latin-1.
    all.extend(u8::try_from(code).ok().map(|byte| format!("{}|{backslash}+x{byte:02x}", percent(&byte))));
    all.extend(match sign {
        ' ' => Some(r"\+|%2b".to_owned()),
        '\n' | '\r' | '\t' => Some(format!("{backslash}+[nrt]")),
        '&' | '<' | '>' | '"' | '\'' => Some("&(?:amp;)*(?:amp|lt|gt|quot|apos);".to_owned()),
        _ => None,
    });
    format!("(?:{backslash}*(?:(?i:{})|{}))", all.join("|"), regex_lite::escape(sign.encode_utf8(&mut bytes)))
}

impl Form {
    fn new(text: &str) -> Self {
        let runs = text.split(|sign: char| !sign.is_ascii_alphanumeric());
        let core = runs.max_by_key(|run| run.len()).unwrap_or_default().to_owned();
        let pattern = (core != text).then(|| {
            // A page shows any run of white space as one space.
            let space = format!("(?:{})+", [' ', '\n', '\r', '\t'].map(spellings).join("|"));
            let sign =
                |sign: char| if sign.is_ascii_alphanumeric() { sign.to_string() } else { spellings(sign) };
            let words = text.split_ascii_whitespace().map(|word| word.chars().map(sign).collect::<String>());
            let source = words.collect::<Vec<_>>().join(&space);
            RegexBuilder::new(&source).size_limit(usize::MAX).build().expect("every sign is escaped")
        });
        Self { core, pattern, is_short: text.len() < SHORTEST_IN_A_WORD }
    }

    fn places(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        let mut places: Vec<_> = match &self.pattern {
            None => text.match_indices(&self.core).map(|(at, found)| at..at + found.len()).collect(),
            Some(_) if !text.contains(&self.core) => return Vec::new(),
            Some(pattern) => pattern.find_iter(text).map(|found| found.range()).collect(),
        };
        let is_in_a_word = |place: &std::ops::Range<usize>| {
            text[..place.start].ends_with(char::is_alphanumeric)
                || text[place.end..].starts_with(char::is_alphanumeric)
        };
        places.retain(|place| !(self.is_short && is_in_a_word(place)));
        places
    }
}

/// Every form of the values, longest first, so that a secret that contains another is removed whole.
fn forms_of(values: &[String]) -> Vec<Form> {
    let mut texts = Vec::new();
    let keys = Vec::from_iter(
        values.iter().filter_map(|value| Totp::of(value)?.ok()).flat_map(|key| key.spellings()),
    );
    // Logs are redacted line by line, so each line of a value is a secret too.
    for value in
        values.iter().chain(&keys).flat_map(|value| value.lines().map(str::trim).chain([value.as_str()]))
    {
        if value.trim().len() < SHORTEST {
            continue;
        }
        texts.extend([value.to_owned(), BASE64_STANDARD_NO_PAD.encode(value)]);
        // Inside longer data, a value's base64 depends on its offset modulo three.
        for whole in (0..3).map(|start| value.as_bytes()[start..].as_chunks::<3>().0.as_flattened()) {
            let encoded = [BASE64_STANDARD_NO_PAD.encode(whole), BASE64_URL_SAFE_NO_PAD.encode(whole)];
            texts.extend(encoded.into_iter().filter(|form| form.len() >= SHORTEST_IN_A_WORD));
        }
    }
    texts.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
    texts.dedup();
    texts.iter().map(|text| Form::new(text)).collect()
}

fn remove<'a>(forms: &[Form], mut text: Cow<'a, str>) -> Cow<'a, str> {
    for form in forms {
        let (mut kept, mut from) = (String::new(), 0);
        for place in form.places(&text) {
            kept.extend([&text[from..place.start], MARK]);
            from = place.end;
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

pub fn scrub_in_place(text: &mut String) {
    if let Cow::Owned(scrubbed) = scrub(text) {
        *text = scrubbed;
    }
}

pub fn are_any_known() -> bool {
    !HELD.read().unwrap_or_else(PoisonError::into_inner).is_empty()
}

pub fn scrub_error(mut error: Error) -> Error {
    scrub_in_place(&mut error.message);
    if let Cow::Owned(scrubbed) = scrub(&error.hint.to_string()) {
        error.hint = scrubbed.into();
    }
    error.details.iter_mut().for_each(|details| scrub_json(details));
    error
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
        assert_eq!(without("two  spaces", "(two spaces)"), "([redacted])");
        assert_eq!(without("pass", "passed with pass."), "passed with [redacted].");
    }

    #[test]
    fn each_language_s_escapes_are_seen_through() {
        for written in [
            r#"it's\\\"café&99 x"#,
            r#"it's\"caf\u00e9\u002699 x"#,
            r#"it\'s"caf\xc3\xa9&99 x"#,
            "it%27s%22caf%E9%2699+x",
            "it%2527s%2522caf%25C3%25A9%252699%2520x",
            "it&#x27;s&quot;caf&#233;&amp;99 x",
        ] {
            assert_eq!(without("it's\"café&99 x", &format!("({written})")), "([redacted])", "{written}");
        }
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
