//! Reads a config file as people save it, and says on which line a fault is.

use std::io::Read;
use std::path::{Path, PathBuf};

use firn_core::text::{decode, nearest, quote_short};
use firn_core::{Code, Error, Result};
use jsonc_parser::common::Ranged;
use jsonc_parser::{ParseOptions, ast, parse_to_ast};
use serde_json::Value;

use crate::config::Config;

const LARGEST_FILE: u64 = 8 << 20;
const DEEPEST: usize = 64;

pub(crate) struct Source {
    pub path: PathBuf,
    text: String,
}

/// Plain JSON, but for comments and trailing commas. Anything looser could be read in more than one way.
fn syntax() -> ParseOptions {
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

/// A place in the config, as property names and array indexes.
pub(crate) type Place<'a> = &'a [&'a dyn std::fmt::Display];

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        read.map_err(|cause| {
            Error::new(
                Code::ConfigInvalid,
                format!("cannot read {}: {cause}", path.display()),
                "create it, or give --root or --config",
            )
        })?;
        Self::from_bytes(path, &bytes)
    }

    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let refuse =
            |cause, hint| Error::new(Code::ConfigInvalid, format!("{} {cause}", path.display()), hint);
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(refuse("is larger than 8 MB", "split it into several configs"));
        }
        let text = decode(bytes).ok_or_else(|| refuse("is neither UTF-8 nor UTF-16", "save it as UTF-8"))?;
        Ok(Self { path: path.to_owned(), text })
    }

    fn error_at(&self, offset: usize, cause: &str, hint: &str) -> Error {
        let line =
            self.text.as_bytes()[..offset.min(self.text.len())].iter().filter(|&&byte| byte == b'\n').count()
                + 1;
        Error::new(Code::ConfigInvalid, format!("{}:{line}: {cause}", self.path.display()), hint)
    }

    fn tree(&self) -> Result<ast::Value<'_>> {
        let parsed = parse_to_ast(&self.text, &Default::default(), &syntax());
        let parsed = parsed.map_err(|error| {
            self.error_at(error.range().start, &error.kind().to_string(), "correct the JSON there")
        })?;
        parsed.value.ok_or_else(|| {
            self.error_at(0, "the file is empty", r#"start with {"version": 2, "project": {"name": "…"}}"#)
        })
    }

    /// An error about the value at `place`, or as near to it as the file goes.
    pub fn error(&self, place: Place, cause: &str, hint: &str) -> Error {
        let Ok(tree) = self.tree() else { return self.error_at(0, cause, hint) };
        let names: Vec<String> = place.iter().map(ToString::to_string).collect();
        self.error_at(descend(&tree, &names).start(), cause, hint)
    }

    pub fn parse(&self) -> Result<Config> {
        let tree = self.tree()?;
        self.check_shape(&tree, 1)?;
        let mut value = Value::from(tree.clone());
        drop_zero_fractions(&mut value);
        if !value.is_object() {
            return Err(self.error_at(tree.start(), "the config is not a JSON object", "put it in braces"));
        }
        if value["version"] != 2 {
            return Err(self.error(&[&"version"], "this firn reads only version 2", r#"write "version": 2"#));
        }
        serde_path_to_error::deserialize(value).map_err(|error| {
            let names =
                error.path().iter().map(|segment| segment.to_string().trim_matches(['[', ']']).to_owned());
            self.explain(
                &tree,
                &error.path().to_string(),
                &names.collect::<Vec<_>>(),
                &error.inner().to_string(),
            )
        })
    }

    /// Turns serde's words into a line, a cause and the nearest valid name.
    fn explain(&self, tree: &ast::Value, path: &str, names: &[String], cause: &str) -> Error {
        let near = descend(tree, names);
        let mut quoted = cause.split('`').skip(1).step_by(2);
        let kind = [("unknown field", "property"), ("unknown variant", "value")]
            .into_iter()
            .find(|(start, _)| cause.starts_with(start));
        let (Some((_, kind)), Some(unknown)) = (kind, quoted.next()) else {
            let cause = cause
                .replace('`', "\"")
                .replace("field", "property")
                .replace("a sequence", "an array")
                .replace("a map", "an object")
                .replace("u16", "a whole number up to 65535")
                .replace("u64", "a whole number")
                .replace("usize", "a whole number");
            let place = if path == "." { String::new() } else { format!("{path}: ") };
            return self.error_at(
                near.start(),
                &format!("{place}{cause}"),
                "see docs/checks.md for the format",
            );
        };
        let valid: Vec<&str> = quoted.collect();
        let hint = nearest(unknown, valid.iter().copied())
            .map_or(format!("use one of: {}", valid.join(", ")), |name| format!("did you mean \"{name}\"?"));
        let within = &self.text[near.start()..near.end()];
        let offset = near.start() + within.find(&format!("\"{unknown}\"")).unwrap_or_default();
        self.error_at(offset, &format!("unknown {kind} {}", quote_short(unknown)), &hint)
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

fn descend<'a>(value: &'a ast::Value<'a>, names: &[String]) -> &'a ast::Value<'a> {
    let Some((name, rest)) = names.split_first() else { return value };
    let inner = match value {
        ast::Value::Object(object) => object.get(name).map(|property| &property.value),
        ast::Value::Array(array) => name.parse().ok().and_then(|index: usize| array.elements.get(index)),
        _ => None,
    };
    inner.map_or(value, |inner| descend(inner, rest))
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
            utf16(u16::to_le_bytes, ""),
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
            ("2,", "1,", "c.json:2: this firn reads only version 2"),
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
