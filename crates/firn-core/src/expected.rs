//! What a stored value or a body is expected to be, and how one differs from that.

use serde_json::Value;

use crate::pattern::Expression;
use crate::redact;
use crate::text::{quote_short, shorten};

/// The first place at which JSON is not as expected. Both values are redacted.
pub struct Difference {
    /// Such as `$.items[0]`.
    pub path: String,
    pub expected: String,
    pub actual: String,
}

/// Objects may have more members than are expected. Arrays must have the same length.
pub fn json_difference(expected: &Value, actual: &Value) -> Option<Difference> {
    difference_at("$".into(), expected, Some(actual))
}

fn difference_at(path: String, expected: &Value, actual: Option<&Value>) -> Option<Difference> {
    match (expected, actual) {
        (Value::Object(members), Some(Value::Object(found))) => members
            .iter()
            .find_map(|(name, inner)| difference_at(format!("{path}.{name}"), inner, found.get(name))),
        (Value::Array(items), Some(Value::Array(found))) if items.len() == found.len() => {
            (items.iter().zip(found)).enumerate().find_map(|(index, (inner, found))| {
                difference_at(format!("{path}[{index}]"), inner, Some(found))
            })
        }
        (Value::Number(one), Some(Value::Number(other)))
            if (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64() =>
        {
            None
        }
        (_, Some(found)) if found == expected => None,
        _ => {
            let is_secret = redact::is_secret_name(path.rsplit('.').next().unwrap_or_default());
            let shown = |value: &Value| match is_secret {
                true => redact::MARK.into(),
                false => shorten(&redact::body(&value.to_string()), 300).into_owned(),
            };
            Some(Difference {
                path,
                expected: shown(expected),
                actual: actual.map_or("nothing".into(), shown),
            })
        }
    }
}

/// A claim about a named value, such as an attribute or a cookie.
#[derive(Clone, Copy)]
pub enum ValueClaim<'a> {
    Present,
    Absent,
    Whole(&'a str),
    Matches(&'a Expression),
    Fits(&'a Value),
}

impl ValueClaim<'_> {
    /// The claim as the end of a sentence, such as `to be "dark"`. `is_secret` hides the expected value.
    pub fn words(self, is_secret: bool) -> String {
        match self {
            Self::Present => "to be set".into(),
            Self::Absent => "not to be set".into(),
            Self::Matches(pattern) => format!("to match {}", quote_short(pattern.0.as_str())),
            _ if is_secret => "to hold the given secret".into(),
            Self::Whole(text) => format!("to be {}", quote_short(&redact::text(text))),
            Self::Fits(json) => format!("to fit {}", shorten(&redact::body(&json.to_string()), 300)),
        }
    }

    /// What was found instead, redacted. `None` if the claim holds.
    pub fn objection(self, actual: Option<&str>, is_secret: bool) -> Option<String> {
        let Some(actual) = actual else { return (!matches!(self, Self::Absent)).then(|| "nothing".into()) };
        let holds = match self {
            Self::Present => true,
            Self::Absent => false,
            Self::Whole(text) => actual == text,
            Self::Matches(pattern) => pattern.0.is_match(actual),
            Self::Fits(expected) => {
                match serde_json::from_str(actual).map(|json| json_difference(expected, &json)) {
                    Ok(Some(Difference { path, actual, .. })) if !is_secret => {
                        return Some(format!("{actual} at {path}"));
                    }
                    parsed => matches!(parsed, Ok(None)),
                }
            }
        };
        (!holds).then(|| if is_secret { redact::MARK.into() } else { redact::body(actual) })
    }
}
