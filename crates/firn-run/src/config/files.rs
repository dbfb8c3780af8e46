//! A config with the files that it includes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firn_core::Result;
use firn_core::text::quote_short;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Config, ConfigPath, Included, Input, Scenario, Source, Test};
use crate::Project;
use crate::report::Location;

const MOST_FILES: usize = 500;

struct File {
    source: Source,
    json: Value,
    /// Where its relative paths start.
    folder: PathBuf,
}

pub(crate) struct ConfigFiles {
    files: Vec<File>,
    /// The config's own file, whose variables, scenarios and tests have been moved to the fields below.
    pub config: Config,
    pub variables: BTreeMap<String, (ConfigPath, Input)>,
    pub scenarios: BTreeMap<String, (ConfigPath, Scenario)>,
    pub tests: Vec<(ConfigPath, Test)>,
}

/// The files that `include` names, relative to `folder`, in its order and then by name.
fn included_paths(source: &Source, config: &Config, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for (index, written) in config.include.iter().enumerate() {
        let refuse = |cause: &str, hint| {
            source.error(
                &ConfigPath::of("include").at(index),
                &format!("{} {cause}", quote_short(written)),
                hint,
            )
        };
        let pattern = written.replace('\\', "/");
        if Path::new(&pattern).has_root() || pattern.split('/').any(|part| part == "..") {
            return Err(refuse("is outside the config's folder", "keep the file in or below it"));
        }
        let whole = format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let found = glob::glob_with(&whole, options).map_err(|cause| {
            refuse(&format!("is no pattern: {}", cause.msg), "write it like checks/*.json")
        })?;
        let relative = found
            .flatten()
            .filter(|path| path.is_file())
            .filter_map(|path| Some(path.strip_prefix(folder).ok()?.to_owned()));
        let found = Vec::from_iter(
            relative.filter(|path| Some(path.as_os_str()) != source.path.file_name()).take(MOST_FILES + 1),
        );
        if found.is_empty() {
            return Err(refuse("names no file", "check the path, which starts at the config's folder"));
        }
        all.extend(Vec::from_iter(found.into_iter().filter(|path| !all.contains(path))));
        if all.len() > MOST_FILES {
            return Err(refuse("makes it more than 500 files", "narrow the pattern"));
        }
    }
    Ok(all)
}

impl ConfigFiles {
    pub fn read(project: &Project) -> Result<Self> {
        let source = project.source()?;
        let (json, mut config) = (source.json()?, source.parse()?);
        let stored_in = project.copies.as_deref().unwrap_or(project.folder());
        let paths = included_paths(&source, &config, stored_in)?;
        let (variables, scenarios, tests) = (
            std::mem::take(&mut config.variables),
            std::mem::take(&mut config.scenarios),
            std::mem::take(&mut config.tests),
        );
        let file = File { source, json, folder: project.folder().to_owned() };
        let mut all = Self {
            files: vec![file],
            config,
            variables: BTreeMap::new(),
            scenarios: BTreeMap::new(),
            tests: Vec::new(),
        };
        all.add(variables, scenarios, tests)?;
        for path in paths {
            let source = project.source_at(&stored_in.join(&path))?;
            let json = source.json()?;
            let Included { version, variables, scenarios, tests, .. } = source.read_whole(json.clone())?;
            if version.is_some_and(|version| version != all.config.version) {
                return Err(source.error(
                    &ConfigPath::of("version"),
                    "it is not the config's version",
                    "leave it out",
                ));
            }
            let folder = project.folder().join(path.parent().unwrap_or(&path));
            all.files.push(File { source, json, folder });
            all.add(variables, scenarios, tests)?;
        }
        Ok(all)
    }

    /// Takes in what the last file defines.
    fn add(
        &mut self,
        variables: BTreeMap<String, Input>,
        scenarios: BTreeMap<String, Scenario>,
        tests: Vec<Test>,
    ) -> Result<()> {
        fn merge<T>(
            files: &[File],
            list: ConfigPath,
            known: &mut BTreeMap<String, (ConfigPath, T)>,
            more: BTreeMap<String, T>,
        ) -> Result<()> {
            more.into_iter().try_for_each(|(name, one)| {
                match known.insert(name.clone(), (list.at(&name), one)) {
                    None => Ok(()),
                    Some((other, _)) => {
                        let cause = format!(
                            "{} is also defined in {}",
                            quote_short(&name),
                            files[other.file].source.path.display()
                        );
                        Err(files[list.file].source.error(&list.at(&name), &cause, "rename one of them"))
                    }
                }
            })
        }
        let root = ConfigPath { file: self.files.len() - 1, names: Vec::new() };
        self.tests
            .extend(tests.into_iter().enumerate().map(|(index, test)| (root.at("tests").at(index), test)));
        merge(&self.files, root.at("variables"), &mut self.variables, variables)?;
        merge(&self.files, root.at("scenarios"), &mut self.scenarios, scenarios)
    }

    pub fn source(&self, place: &ConfigPath) -> &Source {
        &self.files[place.file].source
    }

    pub fn folder(&self, place: &ConfigPath) -> &Path {
        &self.files[place.file].folder
    }

    pub fn locate(&self, place: &ConfigPath) -> Location {
        Location { file: self.source(place).path.clone(), line: self.source(place).line_of(place) }
    }

    /// The value at `place` as it is written.
    pub fn json(&self, place: &ConfigPath) -> Option<&Value> {
        place.names.iter().try_fold(&self.files[place.file].json, |outer, name| match outer {
            Value::Array(items) => items.get(name.parse::<usize>().ok()?),
            other => other.get(name),
        })
    }

    /// Reads JSON that stands for the value at `place`. `tag` is the property that tells its kinds apart.
    pub fn read_at<T: DeserializeOwned>(
        &self,
        place: &ConfigPath,
        mut json: Value,
        tag: Option<&str>,
    ) -> Result<T> {
        tag.into_iter().try_for_each(|tag| self.source(place).move_kind_outward(place, &mut json, tag))?;
        self.source(place).read_at(place, json)
    }

    pub fn included(&self) -> Vec<PathBuf> {
        self.files[1..].iter().map(|file| file.source.path.clone()).collect()
    }

    /// All the files as compact JSON, without comments or formatting.
    pub fn canonical(&self) -> String {
        self.files.iter().map(|file| file.json.to_string()).collect()
    }
}
