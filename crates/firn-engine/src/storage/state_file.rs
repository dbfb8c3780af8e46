//! A login state, and its file: Playwright's `storageState`, to which firn adds session storage. A file of cookies
//! alone is read as a state too.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use firn_core::address::Origin;
use firn_core::text::{count, decode, quote_short};
use firn_core::{Code, Error, Hint, Result};
use firn_os::files::{self, Staged};
use firn_protocol::commands::{Cookie, StorageCounts};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_path_to_error::Segment;

use super::cookie_files::{WrittenCookie, parse_netscape};
use super::{Item, surrogates};

pub(super) const LARGEST_FILE: u64 = 50_000_000;

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object store")]
struct ObjectStore {
    name: String,
    #[serde(default)]
    indexes: Vec<Map<String, Value>>,
    #[serde(default)]
    records: Vec<Map<String, Value>>,
    /// Its key path and key generator, which only the page script reads.
    #[serde(flatten)]
    keys: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "a database")]
struct Database {
    name: String,
    version: std::num::NonZeroU64,
    stores: Vec<ObjectStore>,
}

/// A database that cannot be copied.
#[derive(Clone, Deserialize)]
pub(super) struct LeftOut {
    pub name: String,
    pub cause: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an origin with its storage")]
pub struct OriginState {
    pub origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) session_storage: Vec<Item>,
    #[serde(rename = "indexedDB", default, skip_serializing_if = "Vec::is_empty")]
    databases: Vec<Database>,
    /// Files of the origin's private file system, which are only counted.
    #[serde(default, skip_serializing)]
    opfs: Vec<IgnoredAny>,
    #[serde(default, skip_serializing)]
    pub(super) left_out: Vec<LeftOut>,
    /// Where its file has it.
    #[serde(skip)]
    pub(super) line: Option<usize>,
}

impl OriginState {
    pub(super) fn is_empty(&self) -> bool {
        self.local_storage.is_empty() && self.session_storage.is_empty() && self.databases.is_empty()
    }

    /// Leaves out the databases for which the file has no `room`, in bytes.
    pub(super) fn fit_databases_into(&mut self, room: &mut usize) {
        let overflows = |database: &mut Database| {
            room.checked_sub(json!(database).to_string().len()).map(|left| *room = left).is_none()
        };
        let left_out =
            |Database { name, .. }| LeftOut { name, cause: "the file already has 30 MB of databases".into() };
        self.left_out.extend(self.databases.extract_if(.., overflows).map(left_out));
    }
}

#[derive(Default, Serialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    pub origins: Vec<OriginState>,
    /// The line of each cookie, if the state is from a file.
    #[serde(skip)]
    pub(super) cookie_lines: Vec<usize>,
    /// How many of Playwright's own passkeys the file has.
    #[serde(skip)]
    pub(super) passkeys: usize,
}

/// A JSON text, which tells the line of each of its parts.
struct Source(Vec<usize>);

impl Source {
    fn line_of(&self, part: &ast::Value) -> usize {
        self.0.partition_point(|newline| *newline < part.start()) + 1
    }

    /// Reads each item of the array that is called `name`, with its line.
    fn items<T: DeserializeOwned>(
        &self,
        name: &str,
        list: Option<&ast::Value>,
    ) -> Result<Vec<(usize, T)>, String> {
        let items = match list {
            Some(ast::Value::Array(array)) => &array.elements[..],
            Some(other) => return Err(format!("line {}: at {name}, expected an array", self.line_of(other))),
            None => &[],
        };
        let read = |(index, item): (usize, &ast::Value)| {
            let read = serde_path_to_error::deserialize(Value::from(item.clone())).map_err(|error| {
                let faulty =
                    error.path().iter().fold(item, |outer, step| inner_part(outer, step).unwrap_or(outer));
                let (path, cause) = (format!("{name}[{index}].{}", error.path()), error.inner().to_string());
                // What comes before that word quotes the value.
                let cause = cause.rfind("expected ").map_or(cause.as_str(), |at| &cause[at..]);
                let cause =
                    cause.replace("f64", "a number").replace("a nonzero u64", "a whole number from 1");
                format!("line {}: at {}, {cause}", self.line_of(faulty), path.trim_end_matches('.'))
            });
            Ok((self.line_of(item), read?))
        };
        items.iter().enumerate().map(read).collect()
    }
}

fn inner_part<'a>(outer: &'a ast::Value<'a>, step: &Segment) -> Option<&'a ast::Value<'a>> {
    match (outer, step) {
        (ast::Value::Array(array), Segment::Seq { index }) => array.elements.get(*index),
        (ast::Value::Object(object), Segment::Map { key }) => object.get(key).map(|member| &member.value),
        _ => None,
    }
}

impl StorageState {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_bounded(path, LARGEST_FILE)?).map_err(|cause| {
            Error::new(Code::FileUnusable, format!("{}: {cause}", path.display()), Hint::SaveStorageFirst)
        })
    }

    /// Errors never quote a value, which may be a credential.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes).ok_or("it is not UTF-8 or UTF-16 text")?;
        if text.trim_start().starts_with(['{', '[', '/']) {
            return Self::parse_json(&surrogates::with_markers(&text));
        }
        let (cookie_lines, cookies): (_, Vec<_>) = parse_netscape(&text)
            .map_err(|cause| format!("it is neither JSON nor a good cookies.txt: {cause}"))?
            .into_iter()
            .unzip();
        if cookies.is_empty() {
            return Err("it has no cookies".into());
        }
        Ok(Self { cookies, cookie_lines, ..Self::default() })
    }

    fn parse_json(text: &str) -> Result<Self, String> {
        let parsed =
            jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).map_err(|cause| {
                format!("its JSON breaks at line {}, column {}", cause.line_display(), cause.column_display())
            })?;
        let (root, source) = (parsed.value, Source(text.match_indices('\n').map(|(at, _)| at).collect()));
        let member = |name: &str| root.as_ref()?.as_object()?.get(name).map(|member| &member.value);
        let cookies = root.as_ref().filter(|root| root.as_array().is_some()).or(member("cookies"));
        if cookies.or(member("origins")).is_none() {
            return Err("it has neither cookies nor origins".into());
        }
        let passkeys = source.items::<IgnoredAny>("credentials", member("credentials"))?.len();
        let mut state = Self { passkeys, ..Self::default() };
        for (line, written) in source.items::<WrittenCookie>("cookies", cookies)? {
            state.cookies.push(written.into_cookie().map_err(|cause| format!("line {line}: {cause}"))?);
            state.cookie_lines.push(line);
        }
        for (line, entry) in source.items::<OriginState>("origins", member("origins"))? {
            let origin = Origin::of(&entry.origin)
                .ok_or(format!("line {line}: {} is no web origin", quote_short(&entry.origin)))?;
            state.origins.push(OriginState { origin: origin.0, line: Some(line), ..entry });
        }
        Ok(state)
    }

    /// The cookies that have not expired. Of two with the same name and scope, the later one counts.
    pub(super) fn live_cookies(&self) -> Vec<Cookie> {
        let mut seen = HashSet::new();
        let latest = self.cookies.iter().rev().filter(|cookie| {
            seen.insert((&cookie.name, &cookie.domain, &cookie.path, &cookie.partition_key))
                && !cookie.has_expired()
        });
        Vec::from_iter(latest).into_iter().rev().cloned().collect()
    }

    pub fn storage_counts(&self) -> StorageCounts {
        let sum = |of: fn(&OriginState) -> usize| self.origins.iter().map(of).sum();
        StorageCounts {
            local_storages: sum(|entry| usize::from(!entry.local_storage.is_empty())),
            session_storages: sum(|entry| usize::from(!entry.session_storage.is_empty())),
            databases: sum(|entry| entry.databases.len()),
        }
    }

    /// What Playwright has saved, and firn does not load.
    pub(super) fn unsupported(&self) -> Vec<String> {
        let files = self.origins.iter().map(|entry| entry.opfs.len()).sum();
        let kinds = [(self.passkeys, "passkey"), (files, "OPFS file")];
        kinds
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun))
            .collect()
    }

    pub fn write(&self, path: &Path, overwrite: bool) -> Result<()> {
        let mut file = Staged::private(path, overwrite)?;
        let mut text = serde_json::to_string_pretty(self).map_err(Error::internal)? + "\n";
        // Indentation can make nested records several times as large.
        if text.len() as u64 > LARGEST_FILE / 5 {
            text = json!(self).to_string();
        }
        file.write_all(surrogates::without_markers(&text).as_bytes())
            .map_err(|cause| Error::file("write", path, &cause))?;
        file.publish()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn deep_nesting_is_refused() {
        assert!(StorageState::parse("[".repeat(100_000).as_bytes()).is_err());
    }

    fn cookies_in(text: &str) -> Vec<String> {
        StorageState::parse(text.as_bytes()).unwrap().live_cookies().iter().map(ToString::to_string).collect()
    }

    #[test]
    fn the_same_cookies_come_from_every_format() {
        let wanted = [
            r#"id="a b" .shop.test/ [expires=2096-10-02T07:06:40Z] [http-only] [secure]"#,
            r#"empty="" www.shop.test/cart"#,
        ];
        let netscape = "# Netscape HTTP Cookie File\n\nwww.shop.test\tFALSE\t/cart\tFALSE\t0\tempty\tformer\n\
            #HttpOnly_shop.test\tTRUE\t/\tTRUE\t4000000000\tid\ta b\nwww.shop.test:8080\tFALSE\t/cart\tFALSE\t\tempty\t\n";
        let exported = r#"[{"domain": "shop.test", "expirationDate": 4000000000.25, "hostOnly": false, "httpOnly": true, "name": "id",
            "path": "/", "sameSite": null, "secure": true, "session": false, "storeId": "0", "value": "a b"},
            {"domain": "www.shop.test", "hostOnly": true, "name": "empty", "path": "/cart", "sameSite": "no_restriction",
            "session": true, "partitionKey": null, "value": ""}]"#;
        let spaced = netscape.replace("\t\tempty\t", "\t0\tempty").replace('\t', "   ");
        let wrapped = format!(r#"{{"url": "https://shop.test", "cookies": {exported}}}"#);
        for text in [netscape, &netscape.replace('\n', "\r\n"), &spaced, exported, &wrapped] {
            assert_eq!(cookies_in(text), wanted, "{text}");
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (text, cause) in [
            ("# c\na.test\tFALSE\t/\n", "line 2: a cookie has 7 fields"),
            ("\r\n\r\na.test\tyes\t/\tTRUE\t0\ta\thunter2", "line 3: field 2"),
            ("a.test\tTRUE\t/\tTRUE\tsoon\ta\thunter2", "line 1: field 5"),
            ("# Netscape HTTP Cookie File\n", "no cookies"),
            (
                "[\n{\"name\": \"a\", \"value\": \"b\",\n\"secure\": \"hunter2\"}]",
                "line 3: at cookies[0].secure, expected a boolean",
            ),
            ("[\n\n{\"name\": \"a\"}]", "line 3: at cookies[0], missing field `value`"),
            (
                "{\"origins\": [{\"origin\": \"http://a\",\n\"indexedDB\": [{\"name\": \"a\", \"version\": 0}]}]}",
                "line 2: at origins[0].indexedDB[0].version",
            ),
        ] {
            let error = StorageState::parse(text.as_bytes()).err().unwrap();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{text}: {error}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_damaged_cookies_txt_is_refused_without_showing_a_value(at in 0..36usize, cut in 1..8usize, put in "[\t\n #é]?") {
            let mut text = "shop.test\tFALSE\t/\tTRUE\t0\tname\thunter2".to_owned();
            text.replace_range(at..(at + cut).min(text.len()), &put);
            prop_assert!(!StorageState::parse(text.as_bytes()).err().unwrap_or_default().contains("hunter2"));
        }

        #[test]
        fn a_damaged_file_is_refused_without_showing_a_value(at in 0..120usize, cut in 1..8usize, put in "[\\[\\]{}\",:1]?") {
            let mut text = r#"{"cookies":[{"name":"a","value":"hunter2","domain":"a","path":"/"}],"origins":[{"origin":"http://a","localStorage":[]}]}"#.to_owned();
            text.replace_range(at..(at + cut).min(text.len()), &put);
            prop_assert!(!StorageState::parse(text.as_bytes()).err().unwrap_or_default().contains("hunter2"));
        }
    }
}
