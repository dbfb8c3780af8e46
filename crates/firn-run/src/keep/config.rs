//! Adds a scenario and its test to a config, and leaves the rest of the file as it is.

use std::collections::BTreeSet;

use firn_core::address::is_local;
use firn_core::text::{decode_exactly, encode_like, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::files;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use url::Url;

use super::Scenario;
use super::addresses::Addresses;
use crate::Project;
use crate::config::{Config, ConfigPath, LARGEST_FILE, Step, Text, on_one_line, one_line, syntax};

/// A scenario in its config, of which nothing is written yet.
pub struct Kept {
    pub project: Project,
    pub steps: Vec<Value>,
    /// What the flow had in place of the config's base URL.
    pub base_url: Option<String>,
    /// What else was added to the config, or taken for granted.
    pub notes: Vec<String>,
}

impl Scenario {
    /// Whether the flow is on this machine, or on a site that the project's config names.
    pub fn belongs_to(&self, project: &Project) -> bool {
        let written = project
            .source()
            .and_then(|source| source.json())
            .map(|json| json.to_string())
            .unwrap_or_default();
        let is_named = |origin: String| {
            let goes_on =
                |rest: &str| rest.starts_with(|next: char| next.is_alphanumeric() || ".-:".contains(next));
            written.split(&origin).skip(1).any(|rest| !goes_on(rest))
        };
        self.visited().first().is_none_or(|url| is_local(url) || is_named(url.origin().ascii_serialization()))
    }

    /// The origin at which it begins.
    pub fn site(&self) -> Option<String> {
        self.visited().first().map(|url| url.origin().ascii_serialization())
    }

    /// Gives the scenario its parameters and outputs. What the user has written of a parameter that stays is kept.
    fn declare_values(&self, scenario: &CstObject) {
        let former = scenario
            .get("parameters")
            .and_then(|property| property.value()?.to_serde_value())
            .unwrap_or_default();
        let about = |(name, value): &(String, String)| {
            (
                name.clone(),
                former
                    .get(name)
                    .cloned()
                    .unwrap_or_else(|| json!({"description": format!("Such as {value}")})),
            )
        };
        let parameters = Value::Object(self.parameters.iter().map(about).collect());
        for (name, value, is_empty) in [
            ("outputs", json!(self.outputs), self.outputs.is_empty()),
            ("parameters", parameters, self.parameters.is_empty()),
        ] {
            scenario.get(name).into_iter().for_each(|property| property.remove());
            if !is_empty {
                scenario.insert(0, name, on_one_line(&value));
            }
        }
    }

    pub(super) fn visited(&self) -> Vec<Url> {
        let loaded = self.steps.iter().filter_map(|step| match step {
            Step::Navigate { url: Text::Plain(url), .. }
            | Step::NewTab { url: Text::Plain(url), .. }
            | Step::Read { url, .. } => url.parse::<Url>().ok(),
            _ => None,
        });
        loaded.filter(|url| matches!(url.scheme(), "http" | "https")).collect()
    }

    /// A config that has only the project's development server, if that is what the flow has used.
    fn first_config(&self, project: &Project) -> String {
        let title = project
            .root
            .file_name()
            .or(project.config.file_stem())
            .unwrap_or("project".as_ref())
            .to_string_lossy();
        let port =
            self.visited().first().filter(|url| is_local(url) && url.scheme() == "http").and_then(Url::port);
        let served = port.and_then(|port| crate::init::services_at(project.folder(), port)).map(|services| {
            format!(
                ",\n  \"services\": [\n    {}\n  ],\n  \"baseUrl\": \"${{{{ services.web.url }}}}\"",
                Vec::from_iter(services.iter().map(one_line)).join(",\n    ")
            )
        });
        format!(
            "{{\n  \"version\": 2,\n  \"project\": {}{}\n}}\n",
            one_line(&json!({"name": title})),
            served.unwrap_or_default()
        )
    }

    /// Adds the flow's extensions that the config lacks, and learns what it calls each.
    fn add_extensions(
        &self,
        project: &Project,
        config: &Config,
        top: &CstObject,
        addresses: &mut Addresses,
    ) -> Vec<String> {
        let mut notes = Vec::new();
        for used in &self.extensions {
            let listed = config
                .browser
                .extensions
                .iter()
                .find(|one| files::is_same_file(&project.folder().join(&one.path), &used.path));
            if listed.is_none() {
                let folder = files::resolved(project.folder(), 8);
                let path = used
                    .path
                    .strip_prefix(&folder)
                    .unwrap_or(&used.path)
                    .to_string_lossy()
                    .replace(std::path::MAIN_SEPARATOR, "/");
                let browser = top.object_value_or_set("browser");
                // An extension needs a profile to itself.
                if browser.get("profile").is_none() && config.tests.is_empty() {
                    browser.append("profile", on_one_line(&json!({"name": crate::init::EXTENSION_PROFILE})));
                }
                browser.array_value_or_set("extensions").append(on_one_line(
                    &json!({"name": used.name, "path": if path.is_empty() { "." } else { &path }}),
                ));
                notes.push(format!("the config now loads the extension {}", quote_short(&used.name)));
            }
            let folder_name = used.path.file_name().unwrap_or_default().to_string_lossy();
            let spellings = [&used.id, &used.name, &*folder_name].map(str::to_lowercase);
            addresses.extensions.extend(
                spellings.map(|spelling| (spelling, listed.map_or(&used.name, |one| &one.name).clone())),
            );
        }
        notes
    }

    /// `place` is that of the test which has this name already.
    fn add_test(&self, top: &CstObject, name: &str, place: Option<usize>) {
        let mut test = json!({"name": name, "type": "page", "scenario": name});
        let with = Value::from_iter(
            self.parameters.iter().map(|(name, value)| (name, crate::plan::as_literal(value))),
        );
        if !self.parameters.is_empty() {
            test["with"] = with.clone();
        }
        if self.logs_in && self.extensions.is_empty() {
            test["freshContext"] = true.into();
        }
        let tests = top.array_value_or_set("tests");
        let former = place.map(|place| (place, tests.elements().swap_remove(place)));
        let same = former
            .as_ref()
            .and_then(|(_, former)| former.as_object().zip(former.to_serde_value()))
            .filter(|(_, former)| former["scenario"] == name);
        match (same, former) {
            // The test already runs this scenario, so it keeps the user's settings, and its values while they fit.
            (Some((object, written)), _) => {
                let names = |with: &Value| {
                    BTreeSet::from_iter(with.as_object().into_iter().flat_map(|with| with.keys().cloned()))
                };
                if names(&written["with"]) != names(&with) && written["each"].is_null() {
                    object.get("with").into_iter().for_each(|property| property.remove());
                    test.get("with")
                        .into_iter()
                        .for_each(|with| drop(object.append("with", on_one_line(with))));
                }
            }
            (None, Some((place, former))) => {
                former.remove();
                tests.insert(place, on_one_line(&test));
            }
            (None, None) => {
                if tests.elements().is_empty() {
                    tests.ensure_multiline();
                }
                tests.append(on_one_line(&test));
            }
        }
    }

    /// Without `with_test`, the scenario gets no test, though one that it has stays.
    pub fn added_to(&self, project: &Project, name: &str, overwrite: bool, with_test: bool) -> Result<Kept> {
        let former = match project.config.exists() {
            true => files::read_bounded(&project.config, LARGEST_FILE)?,
            false => self.first_config(project).into(),
        };
        let source = Project { content: Some(former.clone()), ..project.clone() }.source()?;
        let config = source.parse()?;
        if config.version == 1 {
            return Err(source.error(
                &ConfigPath::of("version"),
                "version 1 has no scenarios",
                r#"write "version": 2"#,
            ));
        }
        let place = config.tests.iter().position(|test| test.common().name == name);
        if !overwrite && (place.is_some() || config.scenarios.contains_key(name)) {
            let message =
                format!("{} has a test or scenario {}", project.config.display(), quote_short(name));
            return Err(Error::new(Code::FileExists, message, "choose another name, or add --overwrite"));
        }

        if place.is_some_and(|place| !matches!(config.tests[place], crate::config::Test::Page { .. })) {
            return Err(Error::new(
                Code::FileExists,
                format!("the test {} is no page test", quote_short(name)),
                "choose another name",
            ));
        }

        let text = decode_exactly(&former).unwrap_or_default();

        let root = CstRootNode::parse(&text, &syntax()).map_err(Error::internal)?;
        let top = root.object_value_or_set();
        let mut addresses = Addresses::of(&config, &self.visited());
        let mut notes = self.add_extensions(project, &config, &top, &mut addresses);
        if let Some(base) = &addresses.new_base {
            let place = top.get("project").map_or(0, |about| about.property_index() + 1);
            top.insert(place, "baseUrl", CstInputValue::String(base.clone()));
        }
        let service = config.services.first().filter(|_| !project.config.exists());
        notes.extend(service.map(|service| {
            format!("a run starts its server on a free port, with: {}", service.command.all().join(" "))
        }));
        let stood_in = addresses.base.as_ref().filter(|_| {
            service.is_none() && config.base_url.as_ref().is_some_and(|written| written.contains("${{"))
        });
        notes.extend(
            stood_in.map(|base| format!("URLs under {base} are saved relative to the config's baseUrl")),
        );
        let mut written = self.written_steps();
        written.iter_mut().for_each(|step| addresses.apply(step));
        let scenario = top.object_value_or_set("scenarios").object_value_or_set(name);
        let steps = scenario.array_value_or_set("steps");
        steps.elements().into_iter().for_each(|step| step.remove());
        steps.ensure_multiline();
        written.iter().for_each(|step| drop(steps.append(on_one_line(step))));

        self.declare_values(&scenario);
        if with_test || place.is_some() {
            self.add_test(&top, name, place);
        }
        let project = Project { content: Some(encode_like(&former, &root.to_string())), ..project.clone() };
        Ok(Kept { project, steps: written, base_url: addresses.base, notes })
    }
}
