//! From a config and a caller's choices to a plan.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use firn_core::home::{DEFAULT_PROFILE, profile_name};
use firn_core::runtime::Feature;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use url::Url;

use super::selection::Variant;
use super::{Choices, Compiler, Plan, Procedure, Service, Step, StepOperation, Test};
use crate::config::{Config, ConfigFiles, ConfigPath, CopyLogin, ExternalWrites, ProfileMode, When};
use crate::impact::{Circumstances, Impact};
use crate::up::Up;
use crate::{Project, RunHost};

const MOST_PAGES: usize = 32;
const MOST_REPEATS: u32 = 1000;

/// Whether a step may reach one of the services. What a program reaches is not known.
fn may_reach(step: &Step, services: &[Service]) -> bool {
    let is_served = |url: &Url| {
        services
            .iter()
            .any(|service| url.port_or_known_default().is_some_and(|port| service.ports.contains(&port)))
    };
    step.works.iter().any(|work| matches!(work, StepOperation::Command(_) | StepOperation::Task(_)))
        || step.url.as_ref().is_some_and(|url| firn_core::address::is_local(url) && is_served(url))
}

/// Services inherit these, and may print them. A plain word or a path would also be removed where it is no secret.
fn inherited_credentials() -> impl Iterator<Item = String> {
    let is_distinct = |value: &String| {
        value.len() >= 8
            && !value.chars().all(|sign| sign.is_ascii_lowercase() || sign == '-')
            && !Path::new(value).is_absolute()
    };
    let named_so =
        std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(firn_core::redact::is_secret_name));
    named_so.filter_map(|(_, value)| value.into_string().ok()).filter(is_distinct)
}

impl Compiler<'_> {
    pub(super) fn compile(
        project: &Project,
        choices: &Choices,
        run_host: &dyn RunHost,
        (to_run, up): (bool, Option<&Up>),
    ) -> Result<Plan> {
        let files = Arc::new(ConfigFiles::read(project)?);
        let mut compiler = Compiler::new(&files, project, choices, run_host, to_run);
        compiler.secrets.replace(run_host.stored_secrets()?);
        compiler.secrets.borrow_mut().extend(inherited_credentials());
        compiler.require_unique("services", files.config.services.iter().map(|service| &service.name))?;
        let reservations = compiler.bind_variables(up)?;
        (compiler.caller.destinations, compiler.write_policy) = compiler.boundaries()?;
        compiler.is_live.set(to_run && !choices.without_services);
        let services = reservations
            .into_iter()
            .enumerate()
            .map(|(index, reserved)| compiler.service(&ConfigPath::of("services").at(index), reserved));
        let services = services.collect::<Result<Vec<_>>>()?;
        compiler.own_origins = super::OwnOrigins::new(
            &services,
            compiler.base_url.as_ref(),
            &compiler.write_policy.local_origins,
        );

        compiler.is_live.set(to_run && !choices.without_hooks);
        let mut variables = compiler.variables.clone();
        let setup = compiler.hook("setup", &mut variables)?;
        let teardown = compiler.hook("teardown", &mut variables.clone())?;
        compiler.variables = variables;
        compiler.plan(files.clone(), services, [setup, teardown], (to_run, up))
    }

    fn plan(
        &self,
        files: Arc<ConfigFiles>,
        mut services: Vec<Service>,
        hooks: [Option<Procedure>; 2],
        (to_run, up): (bool, Option<&Up>),
    ) -> Result<Plan> {
        let (Config { browser, artifacts, policy, project, .. }, choices) =
            (&self.files.config, self.choices);
        let (profile, isolated) = self.profile()?;
        let parallel_pages = self.parallel_pages()?;
        let runs = choices.runs.clone().unwrap_or_else(|| self.project.runs_of(Some(&self.files.config)));
        self.is_live.set(false);
        self.check_scenarios()?;
        self.files
            .config
            .roles
            .keys()
            .try_for_each(|name| self.role_values(&ConfigPath::default(), name).map(drop))?;
        let variants = self.variants()?;
        let mut tests = self.tests(&variants, to_run, &runs)?;
        let all_names = Vec::from_iter(variants.iter().flat_map(|variant| variant.names.clone()));
        let shard = self.shard(&mut tests)?;
        let impact = self.impact(&mut tests, &all_names, &runs, up)?;
        let has_work = (shard.is_none() && impact.is_none()) || !tests.is_empty();
        let [setup, teardown] = hooks.map(|hook| hook.filter(|_| has_work && !choices.without_hooks));
        let roles = self
            .roles
            .take()
            .into_iter()
            .filter(|(name, _)| tests.iter().any(|test| test.role.as_ref() == Some(name)));
        let roles = BTreeMap::from_iter(roles.map(|(name, (login, _))| (name, login)));
        let others = || roles.values().chain(&setup).chain(&teardown);
        let has_other_pages = others().any(|procedure| procedure.state.is_some());
        self.is_live.set(to_run && (choices.keep_open || tests.iter().any(Test::needs_profile)));
        let auth = self.auth()?;
        self.is_live
            .set(to_run && (choices.keep_open || has_other_pages || tests.iter().any(Test::needs_browser)));
        let capabilities = self.capabilities(&tests, &all_names, has_other_pages)?;

        let logins = auth
            .iter()
            .flat_map(|auth| [&auth.check].into_iter().chain(&auth.recover))
            .map(|(_, login)| login);
        let mut steps = tests
            .iter()
            .map(|test| &test.procedure)
            .chain(others())
            .chain(logins)
            .flat_map(Procedure::all_steps);
        let is_elsewhere = choices.base_url.is_some()
            && !services.is_empty()
            && !steps.any(|step| may_reach(step, &services));
        self.notes.borrow_mut().extend(
            (is_elsewhere && !choices.without_services)
                .then(|| "no service is started, as no test reaches one".into()),
        );
        services.retain(|_| !choices.without_services && has_work && !is_elsewhere);
        drop(steps);

        let runtime = choices.runtime.or(browser.runtime.prefer).unwrap_or_default();
        let headful = choices.headful.unwrap_or(browser.headful);
        if headful && runtime.runtime().is_some_and(|runtime| !runtime.has(Feature::Headful)) {
            return Err(Error::new(
                Code::Unsupported,
                format!("the runtime {runtime} cannot show a window"),
                "choose chromium or chrome, or run headless",
            ));
        }
        self.is_live.set(to_run);
        Ok(Plan {
            name: project.name.clone(),
            project: self.project.clone(),
            files,
            choices: choices.clone(),
            base_url: self.base_url.clone(),
            runs,
            prunes_runs: choices.runs.is_none(),
            tests_in_config: variants.len(),
            runtime,
            may_substitute: browser.runtime.allow_equivalent_substitution.unwrap_or(true),
            profile,
            isolated,
            remote_browser: choices.remote_browser.clone(),
            copy_login: self.copy_login(auth.is_some(), isolated)?,
            shard,
            headful,
            test_id_attributes: browser.test_id_attributes.clone(),
            browser_options: self.browser_options()?,
            keep_open: choices.keep_open,
            parallel_pages,
            repeats: self.repeats(&tests)?,
            screenshots: artifacts.screenshots.unwrap_or(When::OnFailure),
            video: artifacts.video.unwrap_or(When::Never),
            trace: artifacts.trace,
            update_baselines: choices.update_baselines,
            retry_relaxed_web: policy.retry_relaxed_web,
            auth,
            capabilities,
            services,
            up: None,
            writes: self.writes(&tests, [("setup", &setup), ("teardown", &teardown)]),
            may_ask_for_writes: policy.external_writes == Some(ExternalWrites::Confirm) && !choices.read_only,
            write_policy: self.write_policy.clone(),
            destinations: self.caller.destinations.clone(),
            tests,
            impact,
            roles,
            setup,
            teardown,
            notes: self.notes.take().into_iter().collect(),
            secrets: self.secrets.take(),
            bound_secrets: self.bound_secrets.take(),
            named_origins: self.named_origins(),
            own_origins: self.own_origins.clone(),
        })
    }

    /// Under `--changed`, takes out the tests that no change can affect.
    fn impact(
        &self,
        tests: &mut Vec<Test>,
        all_names: &[String],
        runs: &Path,
        up: Option<&Up>,
    ) -> Result<Option<Impact>> {
        let choices = self.choices;
        let Some(changed) = &choices.selection.changed else { return Ok(None) };
        let secrets = self.secrets.borrow();
        let is_plain = |value: &String| !secrets.contains(value);
        let setting = (
            self.files.canonical(),
            Vec::from_iter(choices.set.iter().filter(|(_, value)| is_plain(value))),
            Vec::from_iter(
                self.variables_read.take().into_iter().filter(|(_, value)| value.iter().all(is_plain)),
            ),
            (
                &choices.base_url,
                &choices.profile,
                &choices.default_profile,
                choices.headful,
                choices.isolated,
            ),
            (
                choices.runtime.map(|runtime| runtime.to_string()),
                choices.browser_options.to_string(),
                &self.caller.destinations,
            ),
            (choices.read_only, choices.update_baselines, choices.remote_browser.is_some()),
        );
        let given = Circumstances {
            setting: firn_core::text::hash(format!("{setting:?}").as_bytes()),
            environment: std::env::vars_os()
                .map(|(name, value)| (name.display().to_string(), value.display().to_string()))
                .filter(|(_, value)| is_plain(value))
                .collect(),
            runs,
            services_started_ms: up.map(|up| up.status.started_ms as u64),
            all_tests: all_names.to_vec(),
        };
        Impact::select(self.project, self.run_host.home().root(), changed, given, tests).map(Some)
    }

    fn repeats(&self, tests: &[Test]) -> Result<u32> {
        match (self.choices.repeat.unwrap_or(1), tests.iter().find(|test| test.writes_outside)) {
            (repeats, _) if !(1..=MOST_REPEATS).contains(&repeats) => {
                Err(Error::invalid("--repeat is out of range", "give 1 to 1000"))
            }
            (2.., Some(test)) => Err(Error::invalid(
                format!("--repeat would repeat the external write of {}", quote_short(&test.name)),
                "choose other tests",
            )),
            _ if self.choices.max_failures == Some(0) => {
                Err(Error::invalid("with --max-failures 0 no test would run", "give 1 or more"))
            }
            (repeats, _) => Ok(repeats),
        }
    }

    fn profile(&self) -> Result<(String, bool)> {
        let (written, choices, place) =
            (&self.files.config.browser.profile, self.choices, ConfigPath::of("browser/profile/name"));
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
        match self.files.config.browser.grid.copy_login.unwrap_or(CopyLogin::Never) {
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
        let (written, is_out) = (self.files.config.browser.max_parallel_pages, |number: &usize| {
            !(1..=MOST_PAGES).contains(number)
        });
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

    /// The chosen tests. Every test is compiled, so that a fault in one shows whichever are chosen.
    fn tests(&self, variants: &[Variant], to_run: bool, runs: &Path) -> Result<Vec<Test>> {
        let chosen = if self.choices.debug_only { Vec::new() } else { self.chosen(variants, runs)? };
        let will_run = HashSet::<_>::from_iter(&chosen);
        let compile = |(index, variant)| {
            self.is_live.set(to_run && will_run.contains(&index));
            self.test(variant).map(Some)
        };
        let mut all = variants.iter().enumerate().map(compile).collect::<Result<Vec<_>>>()?;
        // A run that is kept open with an extension is for debugging it.
        let is_for_debugging = self.choices.debug_only
            || (self.choices.keep_open && !self.files.config.browser.extensions.is_empty());
        if all.is_empty() && !is_for_debugging && !self.choices.may_lack_tests {
            return Err(self.error(
                &ConfigPath::of("tests"),
                "the config has no tests, so a run would prove nothing",
                r#"add one to "tests""#,
            ));
        }
        Ok(chosen.iter().filter_map(|&index| all[index].take()).collect())
    }

    fn writes(&self, tests: &[Test], hooks: [(&str, &Option<Procedure>); 2]) -> Vec<String> {
        if self.choices.external_write {
            return vec!["any test of this run may change things beyond this machine".into()];
        }
        let describe = |test: &Test| match test.procedure.external_write(&self.write_policy) {
            Some(request) => format!("test {} sends {request}", quote_short(&test.name)),
            None => format!("test {} changes things beyond this machine", quote_short(&test.name)),
        };
        let of_hooks = hooks.into_iter().filter_map(|(name, hook)| {
            Some(format!("the run's {name} sends {}", hook.as_ref()?.external_write(&self.write_policy)?))
        });
        tests.iter().filter(|test| test.writes_outside).map(describe).chain(of_hooks).collect()
    }
}
