//! The arguments of each action. The command line is built from this table, and a task's call is checked against it.

use firn_core::text::quote_short;
use firn_core::{Error, Result};
use serde_json::Value;

/// A word is `name` (positional) or `--name`. `?` makes a positional optional, and `=` gives a default. `#` is a
/// number, `$` text and `@` JSON; any other flag is a switch. `>` precedes the name that tasks use, if it differs.
pub const ACTIONS: &[(&str, &str)] = &[
    ("open", "url"),
    ("new-tab", "url?"),
    ("search", "query --engine$=duckduckgo"),
    ("tabs", ""),
    ("switch-tab", "page_id"),
    ("close-tab", "page_id?"),
    ("close", ""),
    ("info", ""),
    ("reload", ""),
    ("back", ""),
    ("forward", ""),
    ("html", ""),
    ("snapshot", "--interactive --no-full-page"),
    ("click", "ref"),
    ("double-click", "ref"),
    ("hover", "ref"),
    ("focus", "ref"),
    ("fill", "ref text --submit"),
    ("fill-form", "--fields@ --submit"),
    ("select", "ref text"),
    ("options", "ref"),
    ("check", "ref"),
    ("uncheck", "ref"),
    ("scroll-to", "ref"),
    ("drag", "start_ref end_ref"),
    ("upload", "ref path"),
    ("type", "text --submit"),
    ("press", "key"),
    ("key-down", "key"),
    ("key-up", "key"),
    ("scroll", "--dx#=0 --dy#=700"),
    ("mouse-click", "x# y# --button$=left --count#=1"),
    ("mouse-move", "x# y#"),
    ("mouse-drag", "x1# y1# x2# y2#"),
    ("mouse-down", "--button$=left"),
    ("mouse-up", "--button$=left"),
    ("eval", "code"),
    ("eval-on", "ref code"),
    ("wait", "seconds#? --text$ --gone --exact"),
    ("wait-network", "--timeout#=30"),
    ("screenshot", "path --full-page"),
    ("pdf", "path"),
    ("resize", "width# height#"),
    ("console-start", ""),
    ("console-stop", ""),
    ("console", "--type$>message_type --no-clear --reveal"),
    ("network-start", ""),
    ("network-stop", ""),
    ("network", "FILTERS --no-clear --reveal"),
    ("network-wait", "FILTERS --timeout#=30>timeout_seconds --reveal"),
    ("dialog-setup", "--action$=accept --text$"),
    ("dialog", "--dismiss --text$"),
    ("dialog-remove", ""),
    ("cookies", "--name$ --domain$ --path$"),
    ("cookies-clear", "--name$ --domain$ --path$"),
    ("cookie-set", "name value --domain$ --path$=/ --expires# --http-only --secure --same-site$"),
    ("storage-save", "path?"),
    ("storage-load", "path"),
    ("verify-text", "text --exact --timeout#=5"),
    ("verify-visible", "role name --timeout#=5"),
    ("verify-url", "expected --exact"),
    ("verify-title", "expected --exact"),
    ("verify-state", "ref state"),
    ("verify-value", "ref expected"),
    ("trace-start", "--no-screenshots --no-snapshots --sources"),
    ("trace-chunk", "title?"),
    ("trace-stop", "path?"),
    ("video-start", "--width# --height#"),
    ("video-stop", "path?"),
    ("read", "url --snapshot --scroll-bottom"),
];
const FILTERS: &str =
    "--url-contains$ --url-regex$ --method$ --status# --resource-type$ --mime-contains$ --include-static";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    Json,
    Switch,
}

pub struct Argument {
    pub name: String,
    /// `None` for one that is given by position.
    pub flag: Option<&'static str>,
    pub kind: Kind,
    pub is_required: bool,
    pub default: Option<&'static str>,
}

impl Argument {
    fn of(word: &'static str) -> Self {
        let (word, other_name) = word.split_once('>').map_or((word, None), |(word, name)| (word, Some(name)));
        let (word, default) =
            word.split_once('=').map_or((word, None), |(word, default)| (word, Some(default)));
        let bare = word.trim_end_matches(['#', '$', '@', '?']);
        let flag = bare.strip_prefix("--");
        let kind = match word[bare.len()..].chars().next() {
            Some('#') => Kind::Number,
            Some('@') => Kind::Json,
            None if flag.is_some() => Kind::Switch,
            _ => Kind::Text,
        };
        let name = other_name.or(flag).unwrap_or(bare).replace('-', "_");
        Self {
            name,
            flag,
            kind,
            default,
            is_required: kind == Kind::Json || (flag.is_none() && !word.ends_with('?')),
        }
    }

    /// Converts a value to this argument's kind. Tasks pass text for numbers, and numbers for text.
    fn read(&self, given: Value) -> Result<Value> {
        let parsed = || {
            given.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()).unwrap_or(given.clone())
        };
        let whole = |number: f64| {
            if number.fract() == 0.0 && number.abs() < 1e15 {
                Value::from(number as i64)
            } else {
                number.into()
            }
        };
        let (value, wanted) = match self.kind {
            Kind::Text if given.is_number() => (Some(given.to_string().into()), ""),
            Kind::Text => (Some(given.clone()).filter(Value::is_string), "text"),
            Kind::Number => (
                given
                    .as_f64()
                    .or(given.as_str().and_then(|text| text.trim().parse().ok()))
                    .map(whole)
                    .filter(Value::is_number),
                "a number",
            ),
            Kind::Json => (Some(parsed()).filter(Value::is_array), "a JSON array"),
            Kind::Switch => (Some(parsed()).filter(Value::is_boolean), "true or false"),
        };
        value
            .ok_or_else(|| Error::invalid(format!("{} is not {wanted}", self.name), "see browser-cli --help"))
    }
}

pub fn arguments(action: &str) -> Option<Vec<Argument>> {
    let (_, words) = ACTIONS.iter().find(|(name, _)| *name == action)?;
    Some(
        words
            .split_whitespace()
            .flat_map(|word| if word == "FILTERS" { FILTERS } else { word }.split(' '))
            .map(Argument::of)
            .collect(),
    )
}

/// Converts each argument to its type, and fills in defaults. As in browser-cli, unknown arguments are ignored.
pub(crate) fn complete(action: &str, args: Value) -> Result<Value> {
    let unknown =
        || Error::invalid(format!("there is no action {}", quote_short(action)), "see browser-cli --help");
    let mut args = Value::Object(if let Value::Object(args) = args { args } else { Default::default() });
    for argument in arguments(action).ok_or_else(unknown)? {
        args[&argument.name] = match Some(args[&argument.name].take())
            .filter(|given| !given.is_null())
            .or(argument.default.map(Value::from))
        {
            Some(given) => argument.read(given)?,
            None if argument.is_required => {
                return Err(Error::invalid(
                    format!("{action} needs {}", argument.name),
                    "see browser-cli --help",
                ));
            }
            None if argument.kind == Kind::Switch && argument.name != "reveal" => false.into(),
            None => Value::Null,
        };
    }
    Ok(args)
}
