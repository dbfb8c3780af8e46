//! What every part of a config is compiled with: its values, and errors that name their line.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use firn_core::boundary::WritePolicy;
use firn_core::caller::Caller;
use firn_core::duration::LONGEST;
use firn_core::secrets::Totp;
use firn_core::text::{nearest, quote_short};
use firn_core::{Code, Error, Result};
use firn_protocol::wire::{Call, Typed};
use url::Url;

use super::template::{LateValues, Scope, UNIQUE_SLOT};
use super::{Choices, Plan, Procedure, Step};
use crate::config::{ConfigFiles, ConfigPath, Number, Secret, Text};
use crate::{Project, RunHost};

pub(crate) struct Compiler<'a> {
    pub(super) files: &'a ConfigFiles,
    pub(super) project: &'a Project,
    pub(super) choices: &'a Choices,
    pub(super) run_host: &'a dyn RunHost,
    /// Whether the part being compiled will run, so that its secrets and files must exist.
    pub(super) is_live: Cell<bool>,
    /// The values that hold for the whole run.
    pub(super) variables: Scope,
    pub(super) base_url: Option<Url>,
    last_slot: Cell<usize>,
    /// The logins of the roles that will run, each with the values that it gives.
    pub(super) roles: RefCell<BTreeMap<String, (Procedure, Scope)>>,
    pub(super) notes: RefCell<BTreeSet<String>>,
    /// The environment variables that the config has read, but for those named like secrets.
    pub(super) variables_read: RefCell<BTreeMap<String, Option<String>>>,
    pub(super) secrets: RefCell<Vec<String>>,
    pub(super) bound_secrets: RefCell<Vec<(String, firn_core::secrets::Secret)>>,
    /// The origins of the URLs that have been compiled.
    pub(super) named: RefCell<BTreeSet<String>>,
    pub(super) own_origins: super::OwnOrigins,
    /// The caller that the plan's commands are validated against.
    pub(super) caller: Caller,
    pub(super) write_policy: WritePolicy,
}

impl Plan {
    /// The step with the values that have been captured so far. `None` if it needs none of them.
    pub(crate) fn completed(
        &self,
        step: &Step,
        values: &LateValues,
        run_host: &dyn RunHost,
    ) -> Result<Option<Step>> {
        let Some(unfilled) = &step.unfilled else { return Ok(None) };
        let mut compiler = Compiler::new(&self.files, &self.project, &self.choices, run_host, true);
        (compiler.base_url, compiler.caller.destinations) =
            (self.base_url.clone(), self.destinations.clone());
        compiler.completed(step, unfilled, values).map(Some).map_err(|error| match error.code {
            Code::ConfigInvalid => Error { code: Code::TestFailed, ..error },
            _ => error,
        })
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn new(
        files: &'a ConfigFiles,
        project: &'a Project,
        choices: &'a Choices,
        run_host: &'a dyn RunHost,
        is_live: bool,
    ) -> Self {
        Self {
            files,
            project,
            choices,
            run_host,
            is_live: is_live.into(),
            variables: Scope::new(),
            base_url: None,
            last_slot: UNIQUE_SLOT.into(),
            roles: RefCell::default(),
            notes: RefCell::default(),
            variables_read: RefCell::default(),
            secrets: RefCell::default(),
            caller: Caller { folder: project.folder().to_owned(), ..Caller::default() },
            write_policy: WritePolicy::default(),
            bound_secrets: RefCell::default(),
            named: RefCell::default(),
            own_origins: Default::default(),
        }
    }
}

impl Compiler<'_> {
    pub(super) fn new_slot(&self) -> usize {
        self.last_slot.update(|last| last + 1);
        self.last_slot.get()
    }

    pub(super) fn number(&self, place: &ConfigPath, written: &Option<Number>) -> Result<Option<u32>> {
        let read = |text: String| {
            text.trim().parse().map_err(|_| {
                self.error(
                    place,
                    &format!("{} is no whole number", quote_short(&text)),
                    "give one, or the name of one",
                )
            })
        };
        written.as_ref().map(ToString::to_string).map(read).transpose()
    }

    pub(super) fn error(&self, place: &ConfigPath, cause: &str, hint: &str) -> Error {
        self.files.source(place).error(place, cause, hint)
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

    pub(super) fn require_time(&self, place: &ConfigPath, millis: Option<u64>) -> Result<()> {
        match millis {
            Some(0) => {
                Err(self.error(place, "a timeout of 0 leaves no time", "give milliseconds, or leave it out"))
            }
            _ => Ok(()),
        }
    }

    /// The `timeoutMs` of the object at `place`.
    pub(super) fn timeout(
        &self,
        place: &ConfigPath,
        millis: Option<u64>,
        default: Duration,
    ) -> Result<Duration> {
        self.require_time(&place.at("timeoutMs"), millis)
            .map(|()| millis.map_or(default, Duration::from_millis).min(LONGEST))
    }

    /// Resolves a path against the folder of the file with `place`, accepting Windows backslashes on any system.
    pub(super) fn path(&self, place: &ConfigPath, written: &Path) -> PathBuf {
        let as_written = self.files.folder(place).join(written);
        let with_slashes = self.files.folder(place).join(written.to_string_lossy().replace('\\', "/"));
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
        let is_readable = !self.choices.hides_environment && !name.is_empty() && !name.contains(['=', '\0']);
        let of_process = || is_readable.then(|| std::env::var(name).ok())?;
        let value =
            self.choices.variables.get(name).cloned().or_else(of_process).filter(|value| !value.is_empty());
        self.variables_read
            .borrow_mut()
            .extend((!firn_core::redact::is_secret_name(name)).then(|| (name.to_owned(), value.clone())));
        value
    }

    /// The name of the stored secret that stands in for a variable which is not set. A flow names every secret.
    pub(super) fn stored_secret<'a>(&self, text: &'a Text) -> Option<&'a str> {
        let Text::Secret(Secret { from_env: name, prefix }) = text else { return None };
        if self.choices.is_in_agent_tab {
            return prefix.is_empty().then_some(name);
        }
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
                Totp::of(&value).transpose().map_err(|error| self.relay(place, &error.within(from_env)))?;
                self.secrets.borrow_mut().push(value.clone());
                Ok(format!("{prefix}{value}"))
            }
        }
    }
}

pub(super) fn suggest<'a>(given: &str, names: impl Iterator<Item = &'a String>) -> String {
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
