//! The plan: a config with every reference resolved and every fault found, before anything starts.

mod steps;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use firn_core::address::{Address, is_local};
use firn_core::duration::LONGEST;
use firn_core::home::profile_name;
use firn_core::text::{nearest, quote_short};
use firn_core::wire::Call;
use firn_core::{Code, Error, Result};
use url::Url;

use crate::config::{self, Config, ProfileMode, Screenshots};
use crate::source::{Place, Source};

const READY_TIMEOUT: Duration = Duration::from_secs(30);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(600);
const API_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_PAGES: usize = 32;

pub struct Plan {
    pub(crate) project: String,
    /// The config's folder, where relative paths start.
    pub(crate) root: PathBuf,
    pub(crate) runs: PathBuf,
    /// The config's choice, if it makes one.
    pub profile: Option<String>,
    pub(crate) parallel_pages: usize,
    pub(crate) screenshots: Screenshots,
    pub(crate) services: Vec<Service>,
    pub(crate) tests: Vec<Test>,
    /// Why the run may not start without a person's yes.
    pub(crate) blocked: Option<Error>,
}

pub(crate) struct Program {
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
}

pub(crate) struct Service {
    pub name: String,
    pub program: Program,
    pub port: Option<u16>,
    pub ready_url: Option<Url>,
    pub timeout: Duration,
}

pub(crate) struct Test {
    pub name: String,
    pub check: Check,
}

pub(crate) enum Check {
    Command { program: Program, timeout: Duration },
    Api { url: Url, status: Option<u16>, timeout: Duration },
    Page { steps: Vec<Step>, fresh_context: bool, external_write: bool },
}

/// A scenario's step is a command of the catalog, so it means the same as on the command line.
pub(crate) struct Step {
    /// Without the values that it enters.
    pub label: String,
    pub call: Call,
}

impl Plan {
    /// `selected` names the tests to run, in order; none means all.
    pub fn load(path: &Path, selected: &[String]) -> Result<Self> {
        let source = Source::read(path)?;
        let config = source.parse()?;
        Compiler { source: &source, config: &config }.compile(selected)
    }
}

struct Compiler<'a> {
    source: &'a Source,
    config: &'a Config,
}

impl Compiler<'_> {
    fn compile(&self, selected: &[String]) -> Result<Plan> {
        let Config { project, browser, artifacts, .. } = self.config;
        self.refuse_unsupported()?;
        let root = self.source.path.parent().unwrap_or(Path::new("/")).to_owned();
        let parallel_pages = browser.max_parallel_pages.unwrap_or(1);
        if !(1..=MOST_PAGES).contains(&parallel_pages) {
            return Err(self.source.error(
                &[&"browser", &"maxParallelPages"],
                "maxParallelPages is out of range",
                "give 1 to 32",
            ));
        }
        let profile = browser.profile.name.as_deref().map(profile_name).transpose();
        let profile = profile.map_err(|error| {
            self.source.error(&[&"browser", &"profile", &"name"], &error.message, &error.hint)
        })?;
        let services =
            self.config.services.iter().enumerate().map(|(index, service)| self.service(index, service));
        let services = services.collect::<Result<Vec<_>>>()?;
        self.config.scenarios.keys().try_for_each(|name| self.steps(name).map(drop))?;
        let tests = self
            .config
            .tests
            .iter()
            .enumerate()
            .map(|(index, test)| self.test(index, test))
            .collect::<Result<Vec<_>>>()?;
        self.require_unique("services", services.iter().map(|service| &service.name))?;
        self.require_unique("tests", tests.iter().map(|test| &test.name))?;
        let tests = select(tests, selected)?;
        Ok(Plan {
            project: project.name.clone(),
            runs: root.join(artifacts.directory.as_deref().unwrap_or(Path::new(".firn/runs"))),
            root,
            profile,
            parallel_pages,
            screenshots: artifacts.screenshots,
            services,
            blocked: self.needed_confirmation(&tests),
            tests,
        })
    }

    /// A setting that this version cannot honour is an error, never ignored.
    fn refuse_unsupported(&self) -> Result<()> {
        let Config { browser, artifacts, policy, .. } = self.config;
        let settings: [(bool, Place); 6] = [
            (
                browser.runtime.prefer.as_deref().is_some_and(|runtime| runtime != "auto"),
                &[&"browser", &"runtime", &"prefer"],
            ),
            (browser.profile.auth.is_some(), &[&"browser", &"profile", &"auth"]),
            (browser.capabilities != config::Capabilities::default(), &[&"browser", &"capabilities"]),
            (!browser.extensions.is_empty(), &[&"browser", &"extensions"]),
            (artifacts.trace, &[&"artifacts", &"trace"]),
            (policy.retry_relaxed_web, &[&"policy", &"retryRelaxedWeb"]),
        ];
        settings.into_iter().filter(|(set, _)| *set).try_for_each(|(_, place)| {
            let name = place.iter().map(ToString::to_string).collect::<Vec<_>>().join(".");
            Err(self.unsupported(place, &format!("{name} other than its default")))
        })
    }

    fn unsupported(&self, place: Place, what: &str) -> Error {
        Error {
            code: Code::Unsupported,
            ..self.source.error(place, &format!("this firn does not support {what}"), "remove it")
        }
    }

    fn needed_confirmation(&self, tests: &[Test]) -> Option<Error> {
        let writer = tests.iter().find(|test| matches!(test.check, Check::Page { external_write: true, .. }));
        let (what, hint) = match writer {
            Some(test) => (
                format!("the external write of test {}", quote_short(&test.name)),
                "leave that test out with --test",
            ),
            None if self.config.browser.profile.mode == ProfileMode::Isolated => {
                ("an isolated profile".into(), "use freshContext in its tests instead")
            }
            None => return None,
        };
        Some(Error::new(
            Code::ConfirmationRequired,
            format!("{what} needs a person's confirmation, which this firn cannot ask for"),
            hint,
        ))
    }

    fn require_unique<'a>(&self, list: &str, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let mut seen = HashSet::new();
        match names.enumerate().find(|(_, name)| name.trim().is_empty() || !seen.insert(*name)) {
            Some((index, name)) => Err(self.source.error(
                &[&list, &index, &"name"],
                &format!("the name {} is empty or taken", quote_short(name)),
                "give each its own",
            )),
            None => Ok(()),
        }
    }

    fn program(&self, place: Place, arguments: &[String], env: &BTreeMap<String, String>) -> Result<Program> {
        if arguments.first().is_none_or(String::is_empty) {
            return Err(self.source.error(
                place,
                "the command is empty",
                r#"give the program and its arguments, such as ["npm", "test"]"#,
            ));
        }
        Ok(Program { arguments: arguments.to_vec(), env: env.clone() })
    }

    fn url(&self, place: Place, text: &str) -> Result<Url> {
        let url = text.parse::<Address>().and_then(|address| address.permitted(false).cloned());
        url.map_err(|error| self.source.error(place, &error.message, "give a whole http or https URL"))
    }

    fn service(&self, index: usize, service: &config::Service) -> Result<Service> {
        let ready_url = service
            .ready
            .url
            .as_ref()
            .map(|url| self.url(&[&"services", &index, &"ready", &"url"], url))
            .transpose()?;
        Ok(Service {
            name: service.name.clone(),
            program: self.program(&[&"services", &index, &"command"], &service.command, &service.env)?,
            port: service
                .port
                .or_else(|| ready_url.as_ref().filter(|url| is_local(url))?.port_or_known_default()),
            ready_url,
            timeout: timeout(service.ready.timeout_ms, READY_TIMEOUT),
        })
    }

    fn test(&self, index: usize, test: &config::Test) -> Result<Test> {
        let (name, check) = match test {
            config::Test::Command { name, command, env, timeout_ms } => {
                let program = self.program(&[&"tests", &index, &"command"], command, env)?;
                (name, Check::Command { program, timeout: timeout(*timeout_ms, COMMAND_TIMEOUT) })
            }
            config::Test::Api { name, url, expect, timeout_ms } => {
                let url = self.url(&[&"tests", &index, &"url"], url)?;
                (name, Check::Api { url, status: expect.status, timeout: timeout(*timeout_ms, API_TIMEOUT) })
            }
            config::Test::Page { name, scenario, external_write, fresh_context } => {
                if !self.config.scenarios.contains_key(scenario) {
                    let hint = suggest(scenario, self.config.scenarios.keys());
                    return Err(self.source.error(
                        &[&"tests", &index, &"scenario"],
                        &format!("there is no scenario {}", quote_short(scenario)),
                        &hint,
                    ));
                }
                (
                    name,
                    Check::Page {
                        steps: self.steps(scenario)?,
                        fresh_context: *fresh_context,
                        external_write: *external_write,
                    },
                )
            }
            config::Test::Extension { .. } => {
                return Err(self.unsupported(&[&"tests", &index, &"type"], "extension tests"));
            }
        };
        Ok(Test { name: name.clone(), check })
    }
}

fn timeout(millis: Option<u64>, default: Duration) -> Duration {
    millis.map_or(default, Duration::from_millis).min(LONGEST)
}

fn suggest<'a>(given: &str, names: impl Iterator<Item = &'a String>) -> String {
    nearest(given, names.map(String::as_str)).map_or("check the name against the config".to_owned(), |name| {
        format!("did you mean {}?", quote_short(name))
    })
}

fn select(mut tests: Vec<Test>, selected: &[String]) -> Result<Vec<Test>> {
    if tests.is_empty() {
        return Err(Error::new(
            Code::ConfigInvalid,
            "the config has no tests, so a run would prove nothing",
            r#"add one to "tests""#,
        ));
    }
    if selected.is_empty() {
        return Ok(tests);
    }
    let mut seen = HashSet::new();
    let take = |name: &String| match tests.iter().position(|test| test.name == *name) {
        Some(index) => Ok(tests.remove(index)),
        None => Err(Error::invalid(
            format!("there is no test {}", quote_short(name)),
            suggest(name, tests.iter().map(|test| &test.name)),
        )),
    };
    selected.iter().filter(|name| seen.insert(*name)).map(take).collect()
}
