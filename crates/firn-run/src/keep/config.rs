//! Adds a scenario and its test to a config, and leaves the rest of the file as it is.

use firn_core::address::is_local;
use firn_core::text::{decode_exactly, encode_like, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::files;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use url::Url;

use super::addresses::Addresses;
use super::{Scenario, one_line};
use crate::Project;
use crate::config::{Config, ConfigPath, LARGEST_FILE, Step, Text, syntax};

/// jsonc-parser puts each property on its own line but writes a number verbatim, so this poses as a number.
fn on_one_line(value: &Value) -> CstInputValue {
    CstInputValue::Number(one_line(value))
}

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
    pub(super) fn visited(&self) -> Vec<Url> {
        let loaded = self.steps.iter().filter_map(|step| match step {
            Step::Navigate { url: Text::Plain(url), .. } | Step::NewTab { url: Text::Plain(url), .. } => {
                url.parse::<Url>().ok()
            }
            _ => None,
        });
        loaded.filter(|url| matches!(url.scheme(), "http" | "https")).collect()
    }

    /// A config that has only the project's development server, if that is what the flow has used.
    fn first_config(&self, project: &Project) -> String {
        let title = project.root.file_name().unwrap_or("project".as_ref()).to_string_lossy();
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

    pub fn added_to(&self, project: &Project, name: &str, overwrite: bool) -> Result<Kept> {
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
        notes.extend(stood_in.map(|base| format!("{base} was taken for the config's baseUrl")));
        let mut written = self.written_steps();
        written.iter_mut().for_each(|step| addresses.apply(step));
        let steps =
            top.object_value_or_set("scenarios").object_value_or_set(name).array_value_or_set("steps");
        steps.elements().into_iter().for_each(|step| step.remove());
        steps.ensure_multiline();
        written.iter().for_each(|step| drop(steps.append(on_one_line(step))));

        let mut test = json!({"name": name, "type": "page", "scenario": name});
        if self.logs_in && self.extensions.is_empty() {
            test["freshContext"] = true.into();
        }
        let tests = top.array_value_or_set("tests");
        match place.map(|place| (place, tests.elements().swap_remove(place))) {
            // The test already runs this scenario, so keep the user's other settings on it.
            Some((_, former)) if former.to_serde_value().is_some_and(|former| former["scenario"] == name) => {
            }
            Some((place, former)) => {
                former.remove();
                tests.insert(place, on_one_line(&test));
            }
            None => {
                if config.tests.is_empty() {
                    tests.ensure_multiline();
                }
                tests.append(on_one_line(&test));
            }
        }
        let project = Project { content: Some(encode_like(&former, &root.to_string())), ..project.clone() };
        Ok(Kept { project, steps: written, base_url: addresses.base, notes })
    }
}
