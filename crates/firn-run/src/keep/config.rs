//! Adds a scenario and its test to a config, and leaves the rest of the file as it is.

use firn_core::text::{decode_exactly, encode_like, quote_short};
use firn_core::{Code, Error, Result};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Value, json};

use super::{Scenario, one_line};
use crate::Project;
use crate::config::{ConfigPath, LARGEST_FILE, syntax};

/// jsonc-parser puts each property on its own line but writes a number verbatim, so this poses as a number.
fn on_one_line(value: &Value) -> CstInputValue {
    CstInputValue::Number(one_line(value))
}

impl Scenario {
    /// The project as it is with this scenario in its config. Nothing is written.
    pub fn added_to(&self, project: &Project, name: &str, overwrite: bool) -> Result<Project> {
        let former = match project.config.exists() {
            true => firn_os::files::read_bounded(&project.config, LARGEST_FILE)?,
            false => {
                let title = project.root.file_name().unwrap_or("project".as_ref()).to_string_lossy();
                format!("{{\n  \"version\": 2,\n  \"project\": {}\n}}\n", one_line(&json!({"name": title})))
                    .into()
            }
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
        let steps =
            top.object_value_or_set("scenarios").object_value_or_set(name).array_value_or_set("steps");
        steps.elements().into_iter().for_each(|step| step.remove());
        steps.ensure_multiline();
        self.written_steps().iter().for_each(|step| drop(steps.append(on_one_line(step))));

        let mut test = json!({"name": name, "type": "page", "scenario": name});
        if self.logs_in {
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
        Ok(Project { content: Some(encode_like(&former, &root.to_string())), ..project.clone() })
    }
}
