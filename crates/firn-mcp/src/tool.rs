//! A tool as plain data: its flat schema, and the lenient reading of its arguments.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::text::{nearest, quote_short};
use firn_core::{Error, Result};
use serde_json::{Map, Value, json};

use crate::session::Turn;

/// What most models' interfaces take.
pub(crate) const LARGEST_IMAGE: u64 = 3_500_000;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Text,
    Flag,
    Number,
    Whole,
    Choice(&'static [&'static str]),
    List(&'static Kind),
    Record(&'static [Param]),
    /// An object with any members.
    Open,
}

#[derive(Clone, Copy)]
pub(crate) struct Param {
    name: &'static str,
    kind: Kind,
    help: &'static str,
    is_required: bool,
    /// Its name in an earlier version of the tool.
    former_name: &'static str,
}

pub(crate) const fn optional(name: &'static str, kind: Kind, help: &'static str) -> Param {
    Param { name, kind, help, is_required: false, former_name: "" }
}

pub(crate) const fn required(name: &'static str, kind: Kind, help: &'static str) -> Param {
    Param { is_required: true, ..optional(name, kind, help) }
}

impl Param {
    pub const fn formerly(self, former_name: &'static str) -> Self {
        Self { former_name, ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Reads,
    /// It changes something, and destroys nothing.
    Changes,
    /// It may do whatever a page's button does.
    Acts,
}

pub(crate) struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub params: &'static [Param],
    pub access: Access,
    pub run: fn(&Turn) -> Result<Answer>,
}

#[derive(Default)]
pub(crate) struct Answer {
    pub text: String,
    /// Its media type, and its content in base64.
    pub image: Option<(&'static str, String)>,
    pub is_error: bool,
}

impl<T: Into<String>> From<T> for Answer {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Answer {
    pub fn with_image(self, path: &Path) -> Result<Self> {
        Ok(self.with_image_of(&firn_os::files::read_bounded(path, LARGEST_IMAGE)?))
    }

    pub fn with_image_of(self, bytes: &[u8]) -> Self {
        let media_type = match bytes {
            [0xff, 0xd8, ..] => "image/jpeg",
            [b'R', b'I', b'F', b'F', ..] => "image/webp",
            _ => "image/png",
        };
        Self { image: Some((media_type, BASE64_STANDARD.encode(bytes))), ..self }
    }

    pub fn result(self) -> Value {
        let image = self
            .image
            .map(|(media_type, data)| json!({"type": "image", "mimeType": media_type, "data": data}));
        let content: Vec<_> = [json!({"type": "text", "text": self.text})].into_iter().chain(image).collect();
        json!({"content": content, "isError": self.is_error})
    }
}

impl Kind {
    fn schema(self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Number => json!({"type": "number"}),
            Self::Whole => json!({"type": "integer"}),
            Self::Choice(choices) => json!({"type": "string", "enum": choices}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
            Self::Open => json!({"type": "object"}),
            Self::Record(params) => {
                let described = |param: &Param| {
                    let mut schema = param.kind.schema();
                    if !param.help.is_empty() {
                        schema["description"] = param.help.into();
                    }
                    (param.name.to_owned(), schema)
                };
                let mut schema = json!({"type": "object", "properties": params.iter().map(described).collect::<Map<_, _>>()});
                let needed: Vec<_> =
                    params.iter().filter(|param| param.is_required).map(|param| param.name).collect();
                if !needed.is_empty() {
                    schema["required"] = needed.into();
                }
                schema
            }
        }
    }

    fn in_words(self) -> String {
        match self {
            Self::Text => "text".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a number".into(),
            Self::Whole => "a whole number from 0".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::List(_) => "an array".into(),
            Self::Record(_) | Self::Open => "an object".into(),
        }
    }

    /// Clients send numbers, flags and arrays as text, and text as numbers.
    fn read(self, name: &str, given: Value) -> Result<Value> {
        let wrong =
            || Error::invalid(format!("{name} is of the wrong kind"), format!("give {}", self.in_words()));
        let given = match (self, given) {
            (Self::Text | Self::Choice(_), given) => given,
            (Self::List(_), Value::String(text)) => {
                serde_json::from_str(&text).ok().filter(Value::is_array).unwrap_or_else(|| json!([text]))
            }
            (_, Value::String(text)) => serde_json::from_str(&text).map_err(|_| wrong())?,
            (_, given) => given,
        };
        match (self, given) {
            (Self::Text, given @ (Value::Number(_) | Value::Bool(_))) => Ok(given.to_string().into()),
            (Self::Choice(choices), Value::String(text)) if choices.contains(&text.as_str()) => {
                Ok(text.into())
            }
            (Self::Whole, Value::Number(number)) => {
                let whole = number
                    .as_f64()
                    .filter(|number| number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(number));
                whole.map(|number| (number as u32).into()).ok_or_else(wrong)
            }
            (Self::List(item), Value::Array(items)) => {
                items.into_iter().map(|one| item.read(&format!("an item of {name}"), one)).collect()
            }
            (Self::Record(params), Value::Object(members)) => read_arguments(params, members),
            (Self::Text, given @ Value::String(_))
            | (Self::Flag, given @ Value::Bool(_))
            | (Self::Number, given @ Value::Number(_))
            | (Self::Open, given @ Value::Object(_)) => Ok(given),
            _ => Err(wrong()),
        }
    }
}

pub(crate) fn read_arguments(params: &[Param], given: Map<String, Value>) -> Result<Value> {
    let (mut read, names) = (Map::new(), || params.iter().map(|param| param.name));
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let param =
            params.iter().find(|param| param.name == name || (param.former_name == name && !name.is_empty()));
        let param = param.ok_or_else(|| {
            let all = Some(names().collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty());
            let all = all.map_or("it takes none".into(), |all| format!("use {all}"));
            Error::invalid(
                format!("there is no argument {}", quote_short(&name)),
                nearest(&name, names()).map_or(all, |near| format!("did you mean {near}?")),
            )
        })?;
        read.insert(param.name.into(), param.kind.read(param.name, value)?);
    }
    match params.iter().find(|param| param.is_required && !read.contains_key(param.name)) {
        Some(missing) => Err(Error::invalid(
            format!("{} is missing", missing.name),
            format!("give it, as {}", missing.kind.in_words()),
        )),
        None => Ok(read.into()),
    }
}

impl Tool {
    /// Only the hints that differ from the protocol's defaults, and `readOnlyHint` always.
    pub fn listing(&self, prefix: &str) -> Value {
        let mut hints = json!({"readOnlyHint": self.access == Access::Reads});
        if self.access == Access::Changes {
            hints["destructiveHint"] = false.into();
        }
        json!({
            "name": format!("{prefix}{}", self.name), "description": self.about,
            "inputSchema": Kind::Record(self.params).schema(), "annotations": hints,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PARAMS: &[Param] = &[
        required("text", Kind::Text, ""),
        optional("count", Kind::Whole, ""),
        optional("all", Kind::Flag, ""),
        optional("paths", Kind::List(&Kind::Text), "").formerly("path"),
    ];

    fn read(given: Value) -> Result<Value> {
        Kind::Record(PARAMS).read("it", given)
    }

    #[test]
    fn what_is_plainly_meant_is_taken_and_nothing_is_guessed() {
        let given = json!({"text": 7, "count": 2.0, "all": null, "path": "[a].txt"});
        assert_eq!(read(given), Ok(json!({"text": "7", "count": 2, "paths": ["[a].txt"]})));
        for bad in [
            json!({}),
            json!({"text": []}),
            json!({"text": "", "count": -1}),
            json!({"text": "", "all": "yes"}),
            json!({"text": "", "": 1}),
        ] {
            assert!(read(bad.clone()).is_err(), "{bad}");
        }
        assert_eq!(read(json!({"txt": ""})).unwrap_err().hint, "did you mean text?");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn arguments_read_the_same_as_text(text in ".{0,8}", count: u32, all: bool, paths in prop::collection::vec(".{0,5}", 0..3)) {
            let plain = json!({"text": text, "count": count, "all": all, "paths": paths});
            let as_text = json!({"text": text, "count": count.to_string(), "all": all.to_string(), "paths": json!(paths).to_string()});
            prop_assert_eq!(read(as_text), Ok(plain));
        }
    }
}
