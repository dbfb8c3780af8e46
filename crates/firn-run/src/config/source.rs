//! Reads a config file as people save it, and says on which line a fault is.

use std::io::Read;
use std::path::{Path, PathBuf};

use firn_core::detail::Detail;
use firn_core::text::{decode, nearest, quote_short};
use firn_core::{Code, Error, Result};
use jsonc_parser::common::Ranged;
use jsonc_parser::{ParseOptions, ast, parse_to_ast};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use super::Config;
use crate::report::Location;

/// Where in the config a fault is.
pub const LOCATION: Detail<Location> = Detail::named("location");
pub(crate) const LARGEST_FILE: u64 = 8 << 20;
const DEEPEST: usize = 64;
/// Fragments of property names that suggest an attempt to store a confirmation in the config.
const APPROVAL_WORDS: &[&str] = &[
    "approv",
    "confirm",
    "consent",
    "authorized",
    "allowexternal",
    "allowisolat",
    "assumeyes",
    "acknowledg",
];
/// What people write who come from other tools, and what it is here.
const FOREIGN_WORDS: &[(&[&str], &str)] = &[
    (
        &["wait", "waitFor", "waitForSelector", "waitForTimeout", "sleep", "expect"],
        "use an assert, which waits until it holds",
    ),
    (&["goto", "visit", "open"], "use navigate"),
    (&["skip", "only", "fixme"], "give the test a tag, and run with --skip-tag or --tag"),
    (&["beforeEach", "beforeAll"], "use setup, on the config, its defaults or a test"),
    (&["afterEach", "afterAll"], "use teardown, on the config, its defaults or a test"),
];
const FORMAT_HINT: &str = "firn schema prints the format";
const PLAIN_WORDS: &[(&str, &str)] = &[
    ("`", "\""),
    ("missing field", "missing property"),
    ("a sequence", "an array"),
    ("a map", "an object"),
    ("type: sequence", "type: array"),
    ("type: map", "type: object"),
    ("u16", "a whole number up to 65535"),
    ("u32", "a whole number"),
    ("u64", "a whole number"),
    ("usize", "a whole number"),
];
const NO_APPROVAL: &str = "an approval cannot be stored: a person confirms each run";

pub(crate) struct Source {
    pub path: PathBuf,
    text: String,
}

/// Plain JSON, but for comments and trailing commas. Anything looser could be read in more than one way.
pub(crate) fn syntax() -> ParseOptions {
    ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// A place in the config.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ConfigPath {
    /// 0 is the config's own file, and the included ones follow.
    pub file: usize,
    /// Property names and array indexes.
    pub names: Vec<String>,
}

impl ConfigPath {
    /// Parses a slash-separated path, such as `browser/profile`.
    pub fn of(names: &str) -> Self {
        Self { file: 0, names: names.split('/').filter(|name| !name.is_empty()).map(str::to_owned).collect() }
    }

    pub fn at(&self, name: impl ToString) -> Self {
        Self { file: self.file, names: [&self.names[..], &[name.to_string()]].concat() }
    }
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        read.map_err(|cause| {
            Error::new(
                Code::ConfigInvalid,
                format!("cannot read {}: {cause}", path.display()),
                "create it with firn init, or give --root or --config",
            )
        })?;
        Self::from_bytes(path, &bytes)
    }

    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let refuse =
            |cause, hint| Error::new(Code::ConfigInvalid, format!("{} {cause}", path.display()), hint);
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(refuse("is larger than 8 MB", "split it, and include the parts"));
        }
        let text = decode(bytes).ok_or_else(|| refuse("is neither UTF-8 nor UTF-16", "save it as UTF-8"))?;
        Ok(Self { path: path.to_owned(), text })
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text.as_bytes()[..offset.min(self.text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1
    }

    fn error_at(&self, offset: usize, cause: &str, hint: &str) -> Error {
        let location = Location { file: self.path.clone(), line: self.line_at(offset) };
        Error::new(Code::ConfigInvalid, format!("{}:{}: {cause}", self.path.display(), location.line), hint)
            .with(LOCATION, location)
    }

    fn tree(&self) -> Result<ast::Value<'_>> {
        let parsed = parse_to_ast(&self.text, &Default::default(), &syntax());
        let parsed = parsed.map_err(|error| {
            self.error_at(error.range().start, &error.kind().to_string(), "correct the JSON there")
        })?;
        parsed.value.ok_or_else(|| {
            self.error_at(
                0,
                "the file is empty",
                r#"write an object; a config starts with {"version": 2, "project": {"name": "…"}}"#,
            )
        })
    }

    /// The offset of the value at `place`, or as near to it as the file goes.
    fn offset_of(&self, place: &ConfigPath) -> usize {
        self.tree().map_or(0, |tree| descend(&tree, &place.names).1)
    }

    pub fn is_read_from(&self, bytes: &[u8]) -> bool {
        decode(bytes).is_some_and(|text| text == self.text)
    }

    pub fn line_of(&self, place: &ConfigPath) -> usize {
        self.line_at(self.offset_of(place))
    }

    pub fn error(&self, place: &ConfigPath, cause: &str, hint: &str) -> Error {
        self.error_at(self.offset_of(place), cause, hint)
    }

    /// The file as plain JSON, without comments or formatting.
    pub fn json(&self) -> Result<Value> {
        let tree = self.tree()?;
        self.check_shape(&tree, 1)?;
        let (start, mut value) = (tree.start(), Value::from(tree));
        drop_zero_fractions(&mut value);
        if value.is_object() {
            Ok(value)
        } else {
            Err(self.error_at(start, "the config is not a JSON object", "put it in braces"))
        }
    }

    /// Reads the config's own file, and none that it includes.
    pub fn parse(&self) -> Result<Config> {
        let json = self.json()?;
        super::versions::check(self, &json)?;
        self.read_whole(json)
    }

    pub(super) fn read_whole<T: DeserializeOwned>(&self, mut json: Value) -> Result<T> {
        let members = |pointer: &str| {
            json.pointer(pointer)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
                .map(|(name, _)| name.clone())
        };
        let tests =
            (0..json["tests"].as_array().map_or(0, Vec::len)).map(|index| ConfigPath::of("tests").at(index));
        let named = ["scenarios", "roles"].map(|list| {
            Vec::from_iter(members(&format!("/{list}")).map(|name| ConfigPath::of(list).at(name)))
        });
        let holders = tests.chain(named.concat()).chain(["", "defaults"].map(ConfigPath::of));
        let steps =
            holders.flat_map(|holder| ["steps", "setup", "teardown"].map(|list| (holder.at(list), "action")));
        let lists = Vec::from_iter(
            steps
                .chain(["tests", "browser/capabilities/requests"].map(|list| (ConfigPath::of(list), "type"))),
        );
        for (place, tag) in lists {
            let list = place.names.iter().try_fold(&mut json, |outer, name| match outer {
                Value::Array(items) => items.get_mut(name.parse::<usize>().ok()?),
                other => other.get_mut(name),
            });
            for (index, entry) in list.and_then(Value::as_array_mut).into_iter().flatten().enumerate() {
                self.move_kind_outward(&place.at(index), entry, tag)?;
            }
        }
        self.read_at(&ConfigPath::default(), json)
    }

    /// Reads JSON that stands for the value at `place`.
    pub(super) fn read_at<T: DeserializeOwned>(&self, place: &ConfigPath, json: Value) -> Result<T> {
        serde_path_to_error::deserialize(json).map_err(|error| {
            let place = error.path().iter().fold(place.clone(), |place, segment| match segment {
                Segment::Seq { index } => place.at(index),
                Segment::Map { key } => place.at(key),
                Segment::Enum { .. } | Segment::Unknown => place,
            });
            self.tree()
                .map_or_else(|error| error, |tree| self.explain(&tree, &place, &error.inner().to_string()))
        })
    }

    /// Turns `{"type": "api", …}` into `{"api": {…}}`.
    pub(super) fn move_kind_outward(&self, place: &ConfigPath, entry: &mut Value, tag: &str) -> Result<()> {
        let Some(Value::String(kind)) = entry.as_object_mut().and_then(|entry| entry.shift_remove(tag))
        else {
            let names = entry.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
            return Err(match nearest(tag, names) {
                Some(near) => self.error(
                    &place.at(near),
                    &format!("unknown property {}", quote_short(near)),
                    &format!("did you mean \"{tag}\"?"),
                ),
                None => {
                    let example = match (tag, place.names.first()) {
                        ("action", _) => r#"add one such as "action": "click""#,
                        (_, Some(list)) if list == "tests" => {
                            r#"add "type": "page", or api, command, task or extension"#
                        }
                        _ => FORMAT_HINT,
                    };
                    self.error(place, &format!("it must be an object whose \"{tag}\" is text"), example)
                }
            });
        };
        *entry = json!({kind: entry.take()});
        Ok(())
    }

    /// Turns serde's words into a line, a cause and the nearest valid name.
    fn explain(&self, tree: &ast::Value, place: &ConfigPath, cause: &str) -> Error {
        let (near, mut offset) = descend(tree, &place.names);
        let kind = [("unknown field `", "property"), ("unknown variant `", "value")].into_iter().find_map(
            |(start, kind)| {
                let (unknown, valid) = cause.strip_prefix(start)?.rsplit_once("`, expected ")?;
                Some((kind, unknown, valid.split('`').skip(1).step_by(2).collect::<Vec<_>>()))
            },
        );
        let Some((kind, unknown, valid)) = kind else {
            let cause =
                PLAIN_WORDS.iter().fold(cause.to_owned(), |cause, (from, to)| cause.replace(from, to));
            let cause = cause
                .split_once(", expected struct ")
                .map_or(cause.clone(), |(start, _)| format!("{start}, expected an object"));
            let path =
                if place.names.is_empty() { String::new() } else { format!("{}: ", place.names.join(".")) };
            let is_locator = place.names.last().is_some_and(|name| name == "locator")
                && matches!(near, ast::Value::StringLit(_));
            return self.error_at(
                offset,
                &firn_core::text::shorten(&format!("{path}{cause}"), 400),
                if is_locator {
                    r#"write it like {"text": "Add"}, {"css": "li"} or {"role": "button", "name": "Add"}"#
                } else {
                    FORMAT_HINT
                },
            );
        };
        if let ast::Value::Object(object) = near
            && kind == "value"
        {
            offset = ["type", "action"].iter().find_map(|tag| object.get(tag)).map_or(offset, Ranged::start);
        }
        let hint = nearest(unknown, valid.iter().copied())
            .map_or(format!("use one of: {}", valid.join(", ")), |name| format!("did you mean \"{name}\"?"));
        let foreign = FOREIGN_WORDS.iter().find(|(words, _)| words.contains(&unknown));
        let hint = foreign.map_or(hint, |(_, instead)| instead.to_string());
        let plain = unknown.to_lowercase().replace(['_', '-'], "");
        let is_approval = place.names.last().is_some_and(|last| last == "externalWrites" && kind == "value")
            || (kind == "property" && APPROVAL_WORDS.iter().any(|word| plain.contains(word)));
        let why = if is_approval { format!("; {NO_APPROVAL}") } else { String::new() };
        self.error_at(offset, &format!("unknown {kind} {}{why}", quote_short(unknown)), &hint)
    }

    /// Refuses deep nesting, and a property that is given twice, one of which would silently be lost.
    fn check_shape(&self, value: &ast::Value, depth: usize) -> Result<()> {
        if depth > DEEPEST {
            return Err(self.error_at(
                value.start(),
                &format!("the nesting is deeper than {DEEPEST}"),
                "flatten it",
            ));
        }
        match value {
            ast::Value::Array(array) => {
                array.elements.iter().try_for_each(|element| self.check_shape(element, depth + 1))
            }
            ast::Value::Object(object) => {
                let mut seen = std::collections::HashSet::new();
                object.properties.iter().try_for_each(|property| match property.name.as_str() {
                    name if seen.insert(name) => self.check_shape(&property.value, depth + 1),
                    name => Err(self.error_at(
                        property.start(),
                        &format!("{} is given twice", quote_short(name)),
                        "keep one",
                    )),
                })
            }
            _ => Ok(()),
        }
    }
}

/// Programs that write JSON may spell 2 as 2.0.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(drop_zero_fractions),
        Value::Object(members) => members.values_mut().for_each(drop_zero_fractions),
        _ => {
            if let Some(whole) = value.as_f64().filter(|&number| number as u32 as f64 == number) {
                *value = (whole as u32).into();
            }
        }
    }
}

/// Follows `names` as far as they exist. Returns the value reached, and the byte offset of its property.
fn descend<'a>(tree: &'a ast::Value<'a>, names: &[String]) -> (&'a ast::Value<'a>, usize) {
    let mut found = (tree, tree.start());
    for name in names {
        let inner = match found.0 {
            ast::Value::Object(object) => {
                object.get(name).map(|property| (&property.value, property.start()))
            }
            ast::Value::Array(array) => name
                .parse()
                .ok()
                .and_then(|index: usize| array.elements.get(index))
                .map(|one| (one, one.start())),
            _ => None,
        };
        let Some(inner) = inner else { break };
        found = inner;
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config as Runs, RngSeed};

    use super::*;

    const CLEAN: &str = "{\n\"version\": 2,\n\"project\": {\"name\": \"Café\"},\n\"tests\": [\n{\"name\": \"a\",\n\"type\": \"api\",\n\"url\": \"http://localhost/\"}\n]\n}\n";

    fn parse(bytes: &[u8]) -> Result<Config> {
        Source::from_bytes(Path::new("c.json"), bytes)?.parse()
    }

    #[test]
    fn files_as_people_save_them_read_like_the_clean_one() {
        let utf16 = |bytes: fn(u16) -> [u8; 2], mark: &str| {
            format!("{mark}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
        };
        for saved in [
            format!("\u{feff}{CLEAN}").into_bytes(),
            CLEAN.replace('\n', "\r\n").into_bytes(),
            CLEAN.replace("2,", "2.0,").into_bytes(),
            CLEAN.replace("2,", "2, // now\n/* x */").replace("}\n]", "},\n],").into_bytes(),
            utf16(u16::to_le_bytes, "\u{feff}"),
            utf16(u16::to_be_bytes, "\u{feff}"),
        ] {
            assert_eq!(parse(&saved).unwrap(), parse(CLEAN.as_bytes()).unwrap());
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line_and_the_remedy() {
        for (from, to, expected) in [
            ("\"url\"", "\"ulr\"", "c.json:7: unknown property \"ulr\""),
            ("\"tests\"", "\"test\"", "c.json:4: unknown property \"test\". Next: did you mean \"tests\"?"),
            ("\"api\"", "\"apis\"", "c.json:6: unknown value \"apis\". Next: did you mean \"api\"?"),
            ("\"Café\"", "7", "c.json:3: project.name: invalid type"),
            ("2,", "2", "c.json:2: Expected comma"),
            ("2,", "3,", "c.json:2: the version must be 1 or 2"),
            ("2,", "1,\n\"scenarios\": {},", "c.json:3: version 1 has no property \"scenarios\""),
            (
                "\"url\":",
                "\"expect\": {\n\"text\": 200}, \"url\":",
                "c.json:8: tests.0.expect.text: invalid type",
            ),
            ("\"type\"", "\"typ\"", "c.json:6: unknown property \"typ\". Next: did you mean \"type\"?"),
            (
                "\"url\":",
                "\"approved\": true, \"url\":",
                "c.json:7: unknown property \"approved\"; an approval cannot",
            ),
            (
                "2,",
                "2, \"policy\": {\"externalWrites\": \"allow\"},",
                "c.json:2: unknown value \"allow\"; an approval cannot",
            ),
            (
                "2,",
                "2, \"browser\": {\"capabilities\": {\"permissions\": {\n\"clear\": true}}},",
                "c.json:3: permissions.clear must be false",
            ),
            ("\"type\"", "\"name\": \"b\", \"type\"", "c.json:6: \"name\" is given twice"),
        ] {
            let error = parse(CLEAN.replace(from, to).as_bytes()).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn refuses_beyond_its_limits() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(nested(65).as_bytes()).unwrap_err().message.contains("deeper than 64"));
        assert!(parse(nested(100_000).as_bytes()).unwrap_err().message.contains("nesting"));
        assert!(parse(&vec![b' '; 9 << 20]).unwrap_err().message.contains("larger than 8 MB"));
    }

    proptest! {
        #![proptest_config(Runs { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Runs::default() })]

        #[test]
        fn a_damaged_file_is_read_or_refused_as_a_config(at in 0..CLEAN.len(), cut in 0usize..4, junk: [u8; 2]) {
            let mut bytes = CLEAN.as_bytes().to_vec();
            bytes.splice(at..(at + cut).min(CLEAN.len()), junk);
            if let Err(error) = parse(&bytes) {
                prop_assert_eq!(error.code, Code::ConfigInvalid);
                prop_assert!(error.message.starts_with("c.json"));
            }
        }
    }
}
