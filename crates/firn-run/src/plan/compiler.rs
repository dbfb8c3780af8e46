//! From a config and a caller's choices to a plan.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use firn_core::address::Address;
use firn_core::boundary::WritePolicy;
use firn_core::caller::Caller;
use firn_core::duration::LONGEST;
use firn_core::home::{DEFAULT_PROFILE, profile_name};
use firn_core::runtime::Feature;
use firn_core::text::{nearest, quote_short};
use firn_core::{Code, Error, Result};
use firn_protocol::wire::{Call, Typed};
use url::Url;

use super::{Auth, Choices, Plan, Test};
use crate::config::{
    Config, ConfigPath, CopyLogin, ExternalWrites, ProfileMode, Screenshots, Secret, Source, Text,
};
use crate::{Project, RunHost};

const MOST_PAGES: usize = 32;

pub(crate) struct Compiler<'a> {
    pub(super) source: &'a Source,
    pub(super) config: &'a Config,
    pub(super) project: &'a Project,
    pub(super) choices: &'a Choices,
    pub(super) run_host: &'a dyn RunHost,
    /// Whether the part being compiled will run, so that its secrets and files must exist.
    is_live: Cell<bool>,
    secrets: RefCell<Vec<String>>,
    pub(super) bound_secrets: RefCell<Vec<(String, firn_core::secrets::Secret)>>,
    /// The origins of the URLs that have been compiled.
    pub(super) named: RefCell<std::collections::BTreeSet<String>>,
    pub(super) own_origins: super::OwnOrigins,
    /// The caller that the plan's commands are validated against.
    caller: Caller,
    pub(super) write_policy: WritePolicy,
}

impl Compiler<'_> {
    pub(super) fn compile(
        project: &Project,
        choices: &Choices,
        run_host: &dyn RunHost,
        to_run: bool,
    ) -> Result<Plan> {
        let source = project.source()?;
        let config = &source.parse()?;
        let mut compiler = Compiler {
            source: &source,
            config,
            project,
            choices,
            run_host,
            is_live: false.into(),
            secrets: run_host.stored_secrets()?.into(),
            caller: Caller { folder: project.folder().to_owned(), ..Caller::default() },
            write_policy: WritePolicy::default(),
            bound_secrets: RefCell::default(),
            named: RefCell::default(),
            own_origins: Default::default(),
        };
        (compiler.caller.destinations, compiler.write_policy) = compiler.boundaries()?;
        compiler.is_live.set(to_run && !choices.without_services);
        let services = config
            .services
            .iter()
            .enumerate()
            .map(|(index, service)| compiler.service(&ConfigPath::of("services").at(index), service));
        let services = services.collect::<Result<Vec<_>>>()?;
        compiler.is_live.set(false);
        compiler.own_origins = super::OwnOrigins::new(&services, &compiler.write_policy.local_origins);
        compiler.plan(services, to_run)
    }

    fn plan(&self, mut services: Vec<super::Service>, to_run: bool) -> Result<Plan> {
        let (Config { browser, artifacts, policy, .. }, choices) = (self.config, self.choices);
        let (profile, isolated) = self.profile()?;
        let parallel_pages = self.parallel_pages()?;
        self.require_unique("services", self.config.services.iter().map(|service| &service.name))?;
        self.require_unique("tests", self.config.tests.iter().map(|test| test.common().name))?;
        self.config
            .scenarios
            .keys()
            .try_for_each(|name| self.scenario(&ConfigPath::default(), name).map(drop))?;
        let mut tests = self.tests(to_run)?;
        let shard = self.shard(&mut tests)?;
        services.retain(|_| !choices.without_services && (shard.is_none() || !tests.is_empty()));
        self.is_live.set(to_run && (choices.keep_open || tests.iter().any(Test::needs_browser)));
        let (auth, capabilities) = (self.auth()?, self.capabilities(&tests)?);
        let runtime = choices.runtime.or(browser.runtime.prefer).unwrap_or_default();
        let headful = choices.headful.unwrap_or(browser.headful);
        if headful && runtime.runtime().is_some_and(|runtime| !runtime.has(Feature::Headful)) {
            return Err(Error::new(
                Code::Unsupported,
                format!("the runtime {runtime} cannot show a window"),
                "choose chromium or chrome, or run headless",
            ));
        }
        Ok(Plan {
            name: self.config.project.name.clone(),
            project: self.project.clone(),
            runs: choices.runs.clone().unwrap_or_else(|| self.project.runs_of(Some(self.config))),
            prunes_runs: choices.runs.is_none(),
            runtime,
            may_substitute: browser.runtime.allow_equivalent_substitution.unwrap_or(true),
            profile,
            isolated,
            remote_browser: choices.remote_browser.clone(),
            copy_login: self.copy_login(auth.is_some(), isolated)?,
            shard,
            headful,
            test_id_attributes: browser.test_id_attributes.clone(),
            keep_open: choices.keep_open,
            parallel_pages,
            screenshots: artifacts.screenshots.unwrap_or(Screenshots::OnFailure),
            trace: artifacts.trace,
            update_baselines: choices.update_baselines,
            retry_relaxed_web: policy.retry_relaxed_web,
            auth,
            capabilities,
            services,
            writes: self.writes(&tests),
            may_ask_for_writes: policy.external_writes == Some(ExternalWrites::Confirm) && !choices.read_only,
            write_policy: self.write_policy.clone(),
            destinations: self.caller.destinations.clone(),
            tests,
            secrets: self.secrets.take(),
            bound_secrets: self.bound_secrets.take(),
            named_origins: self.named_origins(),
            own_origins: self.own_origins.clone(),
        })
    }

    fn profile(&self) -> Result<(String, bool)> {
        let (written, choices, place) =
            (&self.config.browser.profile, self.choices, ConfigPath::of("browser/profile/name"));
        let named = written
            .name
            .as_deref()
            .map(profile_name)
            .transpose()
            .map_err(|error| self.relay(&place, &error))?;
        let is_written_isolated = written.mode == Some(ProfileMode::Isolated);
        if is_written_isolated && named.as_deref().is_some_and(|name| name != DEFAULT_PROFILE) {
            return Err(self.error(
                &place,
                "an isolated profile has no name",
                "remove the name, or the mode",
            ));
        }
        let isolated = choices.isolated || is_written_isolated;
        if isolated && choices.profile.is_some() {
            return Err(Error::invalid(
                "the config asks for an isolated profile, and --profile for a lasting one",
                "leave one of them out",
            ));
        }
        let chosen = choices
            .profile
            .as_deref()
            .or(choices.default_profile.as_deref())
            .map(profile_name)
            .transpose()?;
        Ok((chosen.or(named).unwrap_or(DEFAULT_PROFILE.into()), isolated))
    }

    fn copy_login(&self, has_auth: bool, isolated: bool) -> Result<CopyLogin> {
        let refuse = |cause, hint| Err(self.error(&ConfigPath::of("browser/grid/copyLogin"), cause, hint));
        match self.config.browser.grid.copy_login.unwrap_or(CopyLogin::Never) {
            CopyLogin::FromGrid if !has_auth => {
                refuse("nothing logs in", "add browser.profile.auth, or use from-profile")
            }
            CopyLogin::FromProfile if isolated && self.choices.remote_browser.is_some() => {
                refuse("an isolated profile has no login", "use from-grid")
            }
            written => Ok(written),
        }
    }

    fn parallel_pages(&self) -> Result<usize> {
        let (written, is_out) =
            (self.config.browser.max_parallel_pages, |number: &usize| !(1..=MOST_PAGES).contains(number));
        if written.iter().any(is_out) {
            return Err(self.error(
                &ConfigPath::of("browser/maxParallelPages"),
                "maxParallelPages is out of range",
                "give 1 to 32",
            ));
        }
        match self.choices.parallel_pages.or(written).unwrap_or(1) {
            number if is_out(&number) => {
                Err(Error::invalid("--parallel-pages is out of range", "give 1 to 32"))
            }
            2.. if self.choices.external_write => Err(Error::invalid(
                "with --external-write any test may write, and writes never run side by side",
                "add --parallel-pages 1, or mark only the tests that write with externalWrite",
            )),
            number => Ok(number),
        }
    }

    /// Every test is compiled, so that a fault in one shows whichever are chosen.
    fn tests(&self, to_run: bool) -> Result<Vec<Test>> {
        let chosen = &self.choices.tests;
        let compile = |(index, test): (usize, &crate::config::Test)| {
            self.is_live.set(
                to_run
                    && !self.choices.debug_only
                    && (chosen.is_empty() || chosen.contains(test.common().name)),
            );
            self.test(&ConfigPath::of("tests").at(index), test)
        };
        let mut tests = self.config.tests.iter().enumerate().map(compile).collect::<Result<Vec<_>>>()?;
        if self.choices.debug_only {
            return Ok(Vec::new());
        }
        // A run that is kept open with an extension is for debugging it.
        if tests.is_empty() && (!self.choices.keep_open || self.config.browser.extensions.is_empty()) {
            return Err(self.error(
                &ConfigPath::of("tests"),
                "the config has no tests, so a run would prove nothing",
                r#"add one to "tests""#,
            ));
        }
        if chosen.is_empty() {
            return Ok(tests);
        }
        let mut seen = HashSet::new();
        let take = |name: &String| match tests.iter().position(|test| test.name == *name) {
            Some(index) => Ok(tests.remove(index)),
            None => Err(Error::invalid(
                format!("there is no test {}", quote_short(name)),
                suggest(name, self.test_names()),
            )),
        };
        chosen.iter().filter(|name| seen.insert(*name)).map(take).collect()
    }

    pub(super) fn test_names(&self) -> impl Iterator<Item = &String> {
        self.config.tests.iter().map(|test| test.common().name)
    }

    fn auth(&self) -> Result<Option<Auth>> {
        let Some(auth) = &self.config.browser.profile.auth else { return Ok(None) };
        let place = ConfigPath::of("browser/profile/auth");
        let steps = |property: &str, name: &String| {
            Ok::<_, Error>((name.clone(), self.page_scenario(&place.at(property), name)?))
        };
        let check = steps("check", &auth.check)?;
        if !check.1.iter().any(|step| matches!(step.role, super::Role::Asserts | super::Role::Audits)) {
            return Err(self.error(
                &place.at("check"),
                "this scenario asserts nothing, so it would pass when logged out",
                "add an assert on what only a logged-in user sees",
            ));
        }
        Ok(Some(Auth {
            check,
            recover: auth.recover.as_ref().map(|name| steps("recover", name)).transpose()?,
        }))
    }

    fn writes(&self, tests: &[Test]) -> Vec<String> {
        if self.choices.external_write {
            return vec![
                "any test of this run may change things beyond this machine (--external-write)".into(),
            ];
        }
        let describe = |test: &Test| match &test.check {
            super::Check::Api(exchange) => format!(
                "test {} sends {} {}",
                quote_short(&test.name),
                exchange.method,
                firn_core::redact::text(exchange.url.as_str())
            ),
            _ => format!("test {} changes things beyond this machine", quote_short(&test.name)),
        };
        tests.iter().filter(|test| test.writes_outside).map(describe).collect()
    }

    pub(super) fn error(&self, place: &ConfigPath, cause: &str, hint: &str) -> Error {
        self.source.error(place, cause, hint)
    }

    pub(super) fn relay(&self, place: &ConfigPath, error: &Error) -> Error {
        self.error(place, &error.message, &error.hint.to_string())
    }

    pub(super) fn is_live(&self) -> bool {
        self.is_live.get()
    }

    pub(super) fn require_unique<'a>(
        &self,
        list: &str,
        names: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        match names.enumerate().find(|(_, name)| name.trim().is_empty() || !seen.insert(*name)) {
            Some((index, name)) => Err(self.error(
                &ConfigPath::of(list).at(index).at("name"),
                &format!("the name {} is empty or taken", quote_short(name)),
                "give each its own",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn unknown<'a>(
        &self,
        place: &ConfigPath,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a String>,
    ) -> Error {
        self.error(place, &format!("there is no {what} {}", quote_short(name)), &suggest(name, known))
    }

    pub(super) fn url(&self, place: &ConfigPath, text: &str) -> Result<Url> {
        let url = text
            .parse::<Address>()
            .and_then(|address| address.permitted_by(&self.caller.destinations, false).cloned());
        self.named.borrow_mut().extend(url.iter().map(|url| url.origin().ascii_serialization()));
        url.map_err(|error| match error.code {
            Code::RequestBlocked => {
                self.error(place, &error.message, "if that very host is meant, name it in policy.allowHosts")
            }
            _ => self.error(place, &error.message, "give a whole http or https URL"),
        })
    }

    pub(super) fn timeout(
        &self,
        place: &ConfigPath,
        millis: Option<u64>,
        default: Duration,
    ) -> Result<Duration> {
        match millis {
            Some(0) => Err(self.error(
                &place.at("timeoutMs"),
                "a timeout of 0 leaves no time",
                "give milliseconds, or leave it out",
            )),
            _ => Ok(millis.map_or(default, Duration::from_millis).min(LONGEST)),
        }
    }

    /// Resolves a path against the config's folder, accepting Windows backslashes on any system.
    pub(super) fn path(&self, written: &Path) -> PathBuf {
        let as_written = self.project.folder().join(written);
        let with_slashes = self.project.folder().join(written.to_string_lossy().replace('\\', "/"));
        if as_written.exists() { as_written } else { with_slashes }.components().collect()
    }

    /// Builds and validates a command's call. An error points to the config line at `place`.
    pub(super) fn call<C: firn_protocol::Command>(
        &self,
        place: &ConfigPath,
        command: &C,
    ) -> Result<Typed<C::Output>> {
        let call = Typed::of(command);
        match self.check(&call.call) {
            Err(error) if matches!(error.code, Code::PackMissing | Code::ExtensionInvalid) => {
                Err(Error { code: error.code, ..self.relay(place, &error) })
            }
            outcome => outcome.map(|()| call).map_err(|error| self.relay(place, &error)),
        }
    }

    pub(super) fn parsed<T: std::str::FromStr<Err = Error>>(
        &self,
        place: &ConfigPath,
        text: &str,
    ) -> Result<T> {
        text.parse().map_err(|error| self.relay(place, &error))
    }

    pub(super) fn check(&self, call: &Call) -> Result<()> {
        self.run_host.check(call, &self.caller, self.is_live())
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let of_process =
            || (!name.is_empty() && !name.contains(['=', '\0'])).then(|| std::env::var(name).ok())?;
        self.choices.variables.get(name).cloned().or_else(of_process).filter(|value| !value.is_empty())
    }

    /// The name of the stored secret that stands in for a variable which is not set.
    pub(super) fn stored_secret<'a>(&self, text: &'a Text) -> Option<&'a str> {
        let Text::Secret(Secret { from_env: name, prefix }) = text else { return None };
        let stands_in = self.is_live() && prefix.is_empty() && self.variable(name).is_none();
        (stands_in && self.run_host.secret_origins(name).is_some()).then_some(name)
    }

    pub(super) fn text(&self, place: &ConfigPath, text: &Text) -> Result<String> {
        match text {
            Text::Plain(text) => Ok(text.clone()),
            Text::Secret(_) if !self.is_live() => Ok(firn_core::redact::MARK.into()),
            Text::Secret(Secret { from_env, prefix }) => {
                let unset = || {
                    self.error(
                        place,
                        &format!("the variable {} is not set, or empty", quote_short(from_env)),
                        "set it in the environment of firn run",
                    )
                };
                let value = self.variable(from_env).ok_or_else(unset)?;
                self.secrets.borrow_mut().push(value.clone());
                Ok(format!("{prefix}{value}"))
            }
        }
    }
}

fn suggest<'a>(given: &str, names: impl Iterator<Item = &'a String>) -> String {
    nearest(given, names.map(String::as_str)).map_or("check the name against the config".to_owned(), |name| {
        format!("did you mean {}?", quote_short(name))
    })
}

/// Follows links, so that one in the project cannot lead to a file outside it.
pub(crate) fn require_inside(root: &Path, path: &Path, must_exist: bool) -> Result<()> {
    let unusable =
        |cause: &str, hint| Err(Error::new(Code::FileUnusable, format!("{} {cause}", path.display()), hint));
    if !firn_os::files::is_inside(root, path) {
        return unusable("is outside the project", "keep the file inside it, or give a wider --root");
    }
    match std::fs::metadata(path) {
        Ok(about) if !about.is_file() => unusable("is not a regular file", "name the file itself"),
        Err(cause) if must_exist => Err(Error::file("read", path, &cause)),
        _ => Ok(()),
    }
}
