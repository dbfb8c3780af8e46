//! Filling several fields in one call.

use serde::Deserializer;
use serde::de::Error as _;
use serde_json::json;

use super::acting::require_some;
use super::*;
use crate::history::submitting;

arguments! {
    Field {
        #[serde(rename = "ref", alias = "target")]
        target: Target,
        #[serde(alias = "value", deserialize_with = "scalar_as_text")]
        text: String,
    }
}

fn scalar_as_text<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    match Deserialize::deserialize(input)? {
        Value::String(text) => Ok(text),
        scalar @ (Value::Bool(_) | Value::Number(_)) => Ok(scalar.to_string()),
        _ => Err(D::Error::custom("a field's text must be a string, a number, true or false")),
    }
}

fn list_or_object<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Field>, D::Error> {
    let list = match Deserialize::deserialize(input)? {
        Value::Object(fields) => {
            fields.into_iter().map(|(target, text)| json!({"ref": target, "text": text})).collect()
        }
        list => list,
    };
    Vec::deserialize(list).map_err(D::Error::custom)
}

arguments! {
    /// Fill several fields in order. A select takes an option's label, a checkbox true or false.
    #[derive(Default)]
    FillForm {
        /// Each target, followed by its text.
        #[serde(default)]
        pairs: Vec<String>,
        /// The same as JSON, such as {"@e1":"Ada","label=Terms":true} or [{"ref":"@e1","text":"Ada"}].
        #[serde(default, deserialize_with = "list_or_object")]
        fields: Vec<Field>,
        /// Then press Enter.
        submit: bool,
    }
}

/// `@e1=Ada` is a pair in one word.
fn as_pair(word: &str) -> Option<(Target, String)> {
    let (target, text) = word.split_once('=').filter(|_| word.starts_with('@'))?;
    Some((target.parse().ok()?, text.to_owned()))
}

impl FillForm {
    pub fn all(&self) -> Result<Vec<(Target, String)>> {
        let listed = |fields: &[Field]| {
            Vec::from_iter(fields.iter().map(|field| (field.target.clone(), field.text.clone())))
        };
        // No error repeats a word, which may be a password.
        let unpaired =
            |cause: String| Error::invalid(cause, "write firn fill-form @e1 Ada label=Town 'New York'");
        match (&self.pairs[..], &self.fields[..]) {
            ([], fields) => Ok(listed(fields)),
            (_, [_, ..]) => Err(Error::invalid("there are both pairs and --fields", "give one of them")),
            ([json], _) if json.starts_with(['{', '[']) => {
                list_or_object(&mut serde_json::Deserializer::from_str(json))
                    .map(|fields| listed(&fields))
                    .map_err(|cause| unpaired(format!("the fields cannot be read: {cause}")))
            }
            (words, _) => {
                let (mut fields, mut words) = (Vec::new(), words.iter());
                while let Some(word) = words.next() {
                    let pair = as_pair(word).or_else(|| Some((word.parse().ok()?, words.next()?.clone())));
                    fields.push(pair.ok_or_else(|| {
                        unpaired(format!("field {} is not a target and a text", fields.len() + 1))
                    })?);
                }
                Ok(fields)
            }
        }
    }
}

impl Command for FillForm {
    type Output = Acted;
    const SPEC: Spec =
        Spec::action::<Self>("fill-form").positional(&["pairs"]).example("label=Name Ada label=Terms true");

    fn check(&self, _: &Caller) -> Result<()> {
        require_some(&self.all()?, "field")
    }

    fn targets(&self) -> Vec<Target> {
        self.all().into_iter().flatten().map(|(target, _)| target).collect()
    }

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let fill = |(target, text): (Target, String)| {
            let value = recording.entered(Some(&target), &text);
            recording.fill(&target, value)
        };
        self.all().into_iter().flatten().map(fill).chain(submitting(self.submit)).collect()
    }
}
