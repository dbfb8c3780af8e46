//! Which tests a run has: one for each row and device of those in the config, less those that were not chosen.

use std::collections::{BTreeMap, HashSet};

use firn_core::pattern::Expression;
use firn_core::text::{as_text, quote_short, shorten};
use firn_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Compiler;
use super::compiler::suggest;
use super::template::Scope;
use crate::config::{self, ConfigPath, Input};
use crate::evidence;
use crate::report::Status;

const MOST_TESTS: usize = 20_000;

/// The choice of tests. All that is given must hold.
#[derive(Clone, Default)]
pub struct Selection {
    /// Their names, in which `*` is any text, and their order. None means all.
    pub names: Vec<String>,
    /// They have one of these.
    pub tags: Vec<String>,
    pub skipped_tags: Vec<String>,
    /// A regular expression that is found in their names.
    pub grep: Option<String>,
    pub last_failed: bool,
    /// A change can affect them.
    pub changed: Option<crate::Changed>,
}

impl Selection {
    pub fn of(names: Vec<String>) -> Self {
        Self { names, ..Self::default() }
    }
}

/// A test of the config, with one row of its table, on one of its devices.
pub(super) struct Variant<'a> {
    pub place: &'a ConfigPath,
    pub test: &'a config::Test,
    pub name: String,
    /// Its own name, and each that it shares with other variants.
    pub names: Vec<String>,
    pub tags: Vec<String>,
    pub row: Option<(ConfigPath, &'a BTreeMap<String, Input>)>,
    pub device: Option<(ConfigPath, String)>,
}

impl<'a> Compiler<'a> {
    /// The places of a test's property, and of its file's and the config's defaults for it, as far as they are given.
    fn layers(&self, test: &ConfigPath, property: &str) -> impl Iterator<Item = ConfigPath> {
        let of_file = ConfigPath { file: test.file, ..ConfigPath::of("defaults") };
        let places = [Some(test.clone()), Some(of_file), (test.file > 0).then(|| ConfigPath::of("defaults"))];
        Vec::from_iter(
            places
                .into_iter()
                .flatten()
                .map(|holder| holder.at(property))
                .filter(|place| self.files.json(place).is_some()),
        )
        .into_iter()
    }

    /// Where a test's property is: in the test, or with `inherits` in the nearest defaults that have it.
    pub(super) fn place_of(&self, test: &ConfigPath, property: &str, inherits: bool) -> ConfigPath {
        self.layers(test, property).next().filter(|_| inherits).unwrap_or(test.at(property))
    }

    pub(super) fn inherited<T: DeserializeOwned>(
        &self,
        test: &ConfigPath,
        property: &str,
        inherits: bool,
        scope: &Scope,
    ) -> Result<(ConfigPath, Option<T>)> {
        let place = self.place_of(test, property, inherits);
        let value =
            self.files.json(&place).map_or(Ok(None), |json| self.filled(&place, json, scope, None))?;
        Ok((place, value))
    }

    pub(super) fn bind_row(
        &self,
        (place, row): &(ConfigPath, &BTreeMap<String, Input>),
        scope: &Scope,
    ) -> Result<Scope> {
        let bind = |(name, input): (&String, &Input)| {
            self.require_name(&place.at(name), name)?;
            Ok((name.clone(), self.bind(&place.at(name), input, scope)?))
        };
        row.iter().map(bind).collect()
    }

    /// A row's values are put into the name. If it names none, they follow it.
    fn name_with(
        &self,
        place: &ConfigPath,
        name: &str,
        row: Option<&(ConfigPath, &BTreeMap<String, Input>)>,
    ) -> Result<String> {
        let Some(row) = row else { return Ok(name.into()) };
        if !self.has_names(name) {
            let written = self.files.json(&row.0).and_then(|row| row.as_object()).into_iter().flatten();
            let shown = written
                .filter(|(column, value)| !value.is_object() && !firn_core::redact::is_secret_name(column));
            return Ok(format!(
                "{name} ({})",
                Vec::from_iter(shown.map(|(_, value)| shorten(&as_text(value), 40).into_owned())).join(", ")
            ));
        }
        let mut scope = self.test_scope();
        scope.extend(self.bind_row(row, &scope)?);
        // Nothing runs under a name that would differ in the next run.
        scope.retain(|name, _| !name.starts_with("services."));
        self.filled(&place.at("name"), &json!(name), &scope, None)
    }

    fn variants_of(&self, (place, test): &'a (ConfigPath, config::Test)) -> Result<Vec<Variant<'a>>> {
        let common = test.common();
        let empty = |place: &ConfigPath| {
            self.error(place, "with an empty list the test would never run", "fill it, or leave it out")
        };
        let rows = match common.each {
            Some(rows) if rows.is_empty() => return Err(empty(&place.at("each"))),
            Some(rows) => Vec::from_iter(
                rows.iter().enumerate().map(|(index, row)| Some((place.at("each").at(index), row))),
            ),
            None => vec![None],
        };
        let has_pages = matches!(test, config::Test::Page { .. } | config::Test::Task { .. });
        let devices = match self.inherited::<Vec<String>>(place, "devices", has_pages, &self.variables)? {
            (list, Some(_)) if !has_pages => {
                return Err(self.error(&list, "devices are for page and task tests", "remove them"));
            }
            (list, Some(names)) if !names.is_empty() => Vec::from_iter(
                names.into_iter().enumerate().map(|(index, name)| Some((list.at(index), name))),
            ),
            _ => vec![None],
        };
        let tags = self
            .layers(place, "tags")
            .map(|list| self.setting::<Vec<String>>(&list))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let mut variants = Vec::new();
        for row in rows {
            let with_row = self.name_with(place, common.name, row.as_ref())?;
            variants.extend(devices.iter().map(|device| {
                let name =
                    device.as_ref().map_or(with_row.clone(), |(_, device)| format!("{with_row} [{device}]"));
                let names = vec![name.clone(), with_row.clone(), common.name.clone()];
                Variant {
                    place,
                    test,
                    name,
                    names,
                    tags: tags.clone(),
                    row: row.clone(),
                    device: device.clone(),
                }
            }));
        }
        Ok(variants)
    }

    pub(super) fn variants(&self) -> Result<Vec<Variant<'a>>> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for written in &self.files.tests {
            for variant in self.variants_of(written)? {
                if variant.test.common().name.trim().is_empty() || !seen.insert(variant.name.clone()) {
                    let place = variant.row.map_or(variant.place.at("name"), |(place, _)| place);
                    return Err(self.error(
                        &place,
                        &format!("the name {} is empty or taken", quote_short(&variant.name)),
                        "give each its own",
                    ));
                }
                all.push(variant);
            }
            if all.len() > MOST_TESTS {
                return Err(self.error(&written.0, "there are more than 20000 tests", "split the config"));
            }
        }
        Ok(all)
    }

    /// The tests that did not pass at their first attempt in the last run of this config that ended.
    fn last_failed(&self, variants: &[Variant], runs: &std::path::Path) -> Result<HashSet<String>> {
        let mut reports = evidence::of_project(runs, self.project)
            .into_iter()
            .filter_map(|folder| evidence::read(&folder).ok());
        let none = || Error::new(Code::RunNotFound, "--last-failed: there is no earlier run", "leave it out");
        let names: HashSet<_> = variants.iter().map(|variant| &variant.name).collect();
        let last = reports
            .find(|report| {
                report.status != Status::Active && report.tests.iter().any(|test| names.contains(&test.name))
            })
            .ok_or_else(none)?;
        let failed = HashSet::from_iter(
            last.tests
                .into_iter()
                .filter(|test| test.status != Status::Passed || test.flaky)
                .map(|test| test.name),
        );
        match failed.is_empty() {
            true => Err(Error::invalid(
                format!("--last-failed: every test of run {} passed", last.id),
                "leave it out",
            )),
            false => Ok(failed),
        }
    }

    /// The indexes of the chosen variants, in the order in which they run.
    pub(super) fn chosen(&self, variants: &[Variant], runs: &std::path::Path) -> Result<Vec<usize>> {
        let Selection { names, tags, skipped_tags, grep, last_failed, .. } = &self.choices.selection;
        let all_tags = || variants.iter().flat_map(|variant| &variant.tags);
        if let Some(unknown) =
            tags.iter().chain(skipped_tags).find(|tag| !all_tags().any(|known| known == *tag))
        {
            return Err(Error::invalid(
                format!("no test has the tag {}", quote_short(unknown)),
                suggest(unknown, all_tags()),
            ));
        }
        let mut chosen = if names.is_empty() { Vec::from_iter(0..variants.len()) } else { Vec::new() };
        for name in names {
            let pattern: Expression =
                format!("(?s)^{}$", Vec::from_iter(name.split('*').map(regex_lite::escape)).join(".*"))
                    .parse()?;
            let fitting = |fits: &dyn Fn(&String) -> bool| {
                Vec::from_iter((0..variants.len()).filter(|&at| variants[at].names.iter().any(fits)))
            };
            let found = Some(fitting(&|own| own == name))
                .filter(|exact| !exact.is_empty())
                .unwrap_or_else(|| fitting(&|own| pattern.0.is_match(own)));
            if found.is_empty() {
                let known = variants.iter().map(|variant| &variant.name);
                return Err(Error::invalid(
                    format!("there is no test {}", quote_short(name)),
                    suggest(name, known),
                ));
            }
            chosen.extend(found);
        }
        let grep = grep
            .as_ref()
            .map(|grep| format!("(?i){grep}").parse::<Expression>().map_err(|error| error.within("--grep")))
            .transpose()?;
        let (failed, mut seen) =
            (last_failed.then(|| self.last_failed(variants, runs)).transpose()?, HashSet::new());
        chosen.retain(|&at| {
            let has_any = |wanted: &[String]| wanted.iter().any(|tag| variants[at].tags.contains(tag));
            seen.insert(at)
                && (tags.is_empty() || has_any(tags))
                && !has_any(skipped_tags)
                && grep.as_ref().is_none_or(|grep| grep.0.is_match(&variants[at].name))
                && failed.as_ref().is_none_or(|failed| failed.contains(&variants[at].name))
        });
        match chosen.is_empty() && !variants.is_empty() {
            true => Err(Error::invalid("no test fits that choice", "see them all with firn run --list")),
            false => Ok(chosen),
        }
    }
}
