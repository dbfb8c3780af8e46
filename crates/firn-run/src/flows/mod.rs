//! Flows: the scenarios of a project and of the user's home, as tools that an agent calls in its own tab.

mod replay;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use firn_core::address::Origin;
use firn_core::home::Home;
use firn_core::text::{around, as_text, inert_line, nearest, quote_short};
use firn_core::{Code, Error, Result};
pub use replay::{Replayed, replay};
use serde::Serialize;
use serde_json::Value;

use crate::Project;
use crate::config::{ConfigFiles, Input, Step, Text};

/// How many of the scenarios that a flow uses are looked at, which bounds the recursion.
const MOST_USED: usize = 1000;

#[derive(Clone, Serialize)]
pub struct Parameter {
    pub name: String,
    pub description: Option<String>,
    pub default: Option<Input>,
}

#[derive(Clone, Serialize)]
pub struct Flow {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<String>,
    /// The origin at which it begins. `None` for the project's own server, whose port may vary.
    pub site: Option<String>,
    /// The file that has it.
    pub path: PathBuf,
    /// Why it can only be a part of a run, if that is so.
    #[serde(skip)]
    pub obstacle: Option<&'static str>,
    #[serde(skip)]
    pub project: Project,
    #[serde(skip)]
    files: Arc<ConfigFiles>,
}

/// The steps of the list, with those of each scenario that it uses in their place.
fn unfolded<'a>(files: &'a ConfigFiles, steps: &'a [Step], seen: &mut Vec<&'a str>, all: &mut Vec<&'a Step>) {
    for step in steps {
        match step {
            // Each scenario is looked at once, which is enough to know what a flow has and begins with.
            Step::Use { scenario, .. } if seen.contains(&scenario.as_str()) || seen.len() > MOST_USED => {}
            Step::Use { scenario, .. } => {
                seen.push(scenario);
                files
                    .scenarios
                    .get(scenario)
                    .into_iter()
                    .for_each(|(_, used)| unfolded(files, &used.steps, seen, all));
            }
            step => all.push(step),
        }
    }
}

fn obstacle_in(step: &Step) -> Option<&'static str> {
    use Step::*;
    match step {
        Request { .. } => Some("sends a request of its own"),
        Command { .. } | Task { .. } => Some("runs a program"),
        Assert { screenshot: Some(_), .. } | Assert { snapshot: Some(_), .. } => {
            Some("compares with a baseline")
        }
        Navigate { extension: Some(_), .. }
        | NewTab { extension: Some(_), .. }
        | ExtensionPermissions { .. } => Some("needs an extension"),
        _ => crate::keep::is_trigger(step).then_some("needs an extension"),
    }
}

fn site_of(files: &ConfigFiles, url: &str) -> Option<String> {
    let base = files.config.base_url.as_deref().unwrap_or_default();
    let whole = if url.starts_with(['/', '.']) || url.starts_with("${{ baseUrl") { base } else { url };
    let origin = Origin::of(whole).or_else(|| Origin::of(base)).map(|origin| origin.0);
    (!whole.contains("services.")).then(|| origin.unwrap_or_default())
}

/// The project's scenarios, whether or not they can be taken outside a run.
pub fn of_project(project: &Project) -> Result<Vec<Flow>> {
    let files = Arc::new(ConfigFiles::read(project)?);
    let flows = files.scenarios.iter().map(|(name, (place, scenario))| {
        let mut steps = Vec::new();
        unfolded(&files, &scenario.steps, &mut vec![name], &mut steps);
        let url = match steps.iter().find(|step| !matches!(step, Step::Clock { .. } | Step::Passkey { .. })) {
            Some(
                Step::Navigate { url: Text::Plain(url), .. }
                | Step::NewTab { url: Text::Plain(url), .. }
                | Step::Read { url, .. },
            ) => Some(url.as_str()),
            Some(Step::Navigate { .. } | Step::NewTab { .. }) => Some(""),
            _ => None,
        };
        let parameter = |(name, about): (&String, &crate::config::Parameter)| Parameter {
            name: name.clone(),
            description: about.description.clone(),
            default: about.default.clone(),
        };
        Flow {
            name: name.clone(),
            parameters: scenario.parameters.iter().map(parameter).collect(),
            outputs: scenario.outputs.clone(),
            site: site_of(&files, url.unwrap_or_default()),
            path: files.source(place).path.clone(),
            obstacle: steps
                .iter()
                .find_map(|step| obstacle_in(step))
                .or(url.is_none().then_some("does not begin by loading a page")),
            project: project.clone(),
            files: files.clone(),
        }
    });
    Ok(flows.collect())
}

/// The config of a flow in the user's home. Its uploads may be anywhere.
pub fn home_project(config: PathBuf) -> Project {
    Project {
        root: config.ancestors().last().unwrap_or(Path::new("/")).to_owned(),
        config,
        content: None,
        copies: None,
        edits: Default::default(),
    }
}

/// The flows of a project and of the user's home.
pub struct Flows {
    all: Vec<Flow>,
    /// Why some file's flows are missing.
    pub faults: Vec<Error>,
}

impl Flows {
    /// A project's flow comes before one of the same name in the home. So while its config cannot be read, no name is known.
    pub fn read(project: &Project, home: &Home) -> Self {
        match if project.config.is_file() { of_project(project) } else { Ok(Vec::new()) } {
            Ok(flows) => Self::after(flows, home),
            Err(fault) => Self { all: Vec::new(), faults: vec![fault] },
        }
    }

    pub fn of_home(home: &Home) -> Self {
        Self::after(Vec::new(), home)
    }

    /// These flows, and then those of the home that have other names.
    fn after(mut all: Vec<Flow>, home: &Home) -> Self {
        let entries =
            std::fs::read_dir(home.flows()).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut stored =
            Vec::from_iter(entries.filter(|path| path.extension().is_some_and(|ending| ending == "json")));
        stored.sort();
        let mut faults = Vec::new();
        for project in stored.into_iter().map(home_project) {
            match of_project(&project) {
                Ok(flows) => all.extend(Vec::from_iter(
                    flows.into_iter().filter(|flow| all.iter().all(|other| other.name != flow.name)),
                )),
                Err(fault) => faults.push(fault),
            }
        }
        Self { all, faults }
    }

    pub fn runnable(&self) -> impl Iterator<Item = &Flow> {
        self.all.iter().filter(|flow| flow.obstacle.is_none())
    }

    pub fn named(&self, name: &str) -> Option<&Flow> {
        self.all.iter().find(|flow| flow.name == name)
    }

    /// The error for a name that no flow has: a file that cannot be read may be the cause.
    pub fn missing(&self, name: &str) -> Error {
        let near = nearest(name, self.runnable().map(|flow| flow.name.as_str()));
        let hint =
            near.map_or("see firn flow list".into(), |near| format!("did you mean {}?", quote_short(near)));
        self.faults.first().cloned().unwrap_or_else(|| {
            Error::new(Code::FlowNotFound, format!("there is no flow {}", quote_short(name)), hint)
        })
    }
}

impl Flow {
    /// Such as `order(name, size?)`.
    pub fn call_form(&self) -> String {
        let names = self
            .parameters
            .iter()
            .map(|one| format!("{}{}", one.name, if one.default.is_some() { "?" } else { "" }));
        inert_line(&format!("{}({})", self.name, Vec::from_iter(names).join(", ")))
    }

    /// Each of its own steps as its action and what that is done to, without the values that it enters.
    pub fn outline(&self) -> Vec<String> {
        let written = self.files.scenarios.get(&self.name).and_then(|(place, _)| self.files.json(place));
        let line = |step: &Value| {
            let claim = step.get("text").filter(|_| step["action"] == "assert");
            let object = match ["locator", "url", "scenario"].iter().find_map(|name| step.get(name)).or(claim)
            {
                Some(Value::Object(parts)) => {
                    Vec::from_iter(parts.iter().map(|(name, part)| format!(" {name}={part}"))).concat()
                }
                other => around(" ", other.map(as_text), ""),
            };
            firn_core::redact::text(&(as_text(&step["action"]) + &object)).into_owned()
        };
        written.and_then(|scenario| scenario["steps"].as_array()).into_iter().flatten().map(line).collect()
    }

    pub fn takes_list(&self, name: &str) -> bool {
        self.parameters.iter().any(|one| one.name == name && matches!(one.default, Some(Input::List(_))))
    }

    /// Whether its own steps take the secret of this name.
    pub fn needs_secret(&self, name: &str) -> bool {
        let steps = self.files.scenarios.get(&self.name).map(|(_, scenario)| &scenario.steps);
        serde_json::json!(steps)
            .to_string()
            .contains(&format!("\"fromEnv\":{}", firn_core::text::quote(name)))
    }

    /// What follows the origin in the base URL, if that is on a port that only a run chooses.
    pub fn base_on_free_port(&self) -> Option<&str> {
        let config = &self.files.config;
        config.base_url.as_ref()?.rsplit("}}").next().filter(|_| config.has_base_on_free_port())
    }
}

impl std::fmt::Display for Flow {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let outputs = (!self.outputs.is_empty()).then(|| self.outputs.join(", "));
        let site = self.site.as_deref().unwrap_or("the project's server");
        write!(
            out,
            "{}{}{}",
            self.call_form(),
            around(" -> ", outputs, ""),
            around(" on ", (!site.is_empty()).then_some(site), "")
        )?;
        let described = self.parameters.iter().filter_map(|one| Some((&one.name, one.description.as_ref()?)));
        described
            .into_iter()
            .try_for_each(|(name, description)| write!(out, "\n {name}: {}", inert_line(description)))
    }
}
