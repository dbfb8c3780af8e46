//! What a command is, and what it gets to work with.

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use firn_core::caller::Caller;
use firn_core::duration::LONGEST;
use firn_core::home::Home;
use firn_core::target::Target;
use firn_core::{Error, Progress, Result};
use firn_engine::actions;
use firn_engine::actions::{Action, Reporting};
use firn_engine::page::{Browser, Tab, TabSet};
use firn_engine::snapshot::Report;
use firn_protocol::Command;
use firn_protocol::changes::Acted;
use firn_protocol::commands::require_text;
use firn_protocol::spec::Spec;
use firn_protocol::wire::Call;
use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde_json::Value;

/// Carries a command out.
pub(crate) trait Handler: Command {
    /// Validates what `Command::check` cannot, before a browser is started or a tab touched.
    fn check(&self, _caller: &Caller) -> Result<()> {
        Ok(())
    }

    async fn run(self, context: &Context) -> Result<Self::Output>;
}

/// Any command's result: short text for a reader, and data for a program.
pub trait Output: Display {
    fn data(&self) -> Value;
}

impl<T: Display + Serialize> Output for T {
    fn data(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

type Running<'a> = LocalBoxFuture<'a, Result<Box<dyn Output>>>;

/// The dispatcher, for a command that runs others.
pub trait Host {
    fn dispatch(&self, command: Prepared) -> Running<'_>;
}

pub struct Context<'a> {
    pub host: &'a dyn Host,
    pub home: &'a Home,
    pub caller: &'a Caller,
    pub tabs: &'a Rc<TabSet>,
    pub progress: &'a Progress,
    pub reporting: Reporting,
    /// `browser` and `tab` are set if the spec needs them. `Needs::SharedBrowser` sets `browser` only if it is shared.
    pub browser: Option<Rc<Browser>>,
    pub tab: OnceCell<Rc<Tab>>,
    /// The files and folders that firn has named for the command, since its caller named none.
    pub unnamed: std::cell::RefCell<Vec<PathBuf>>,
}

impl Context<'_> {
    pub(crate) fn browser(&self) -> Result<&Rc<Browser>> {
        self.browser.as_ref().ok_or_else(|| Error::internal("the command's spec asks for no browser"))
    }

    /// The command's tab. If the dispatcher gave none, the tab that is current when this is first called.
    pub(crate) fn tab(&self) -> Result<&Rc<Tab>> {
        match self.tab.get() {
            Some(tab) => Ok(tab),
            None => self.tabs.get(self.caller.tab.as_deref()).map(|tab| self.tab.get_or_init(|| tab)),
        }
    }

    /// Checks a file to read against the caller's path policy.
    pub(crate) fn input(&self, path: &Path) -> Result<PathBuf> {
        firn_os::path_policy::file(self.caller, path)
    }

    /// Checks a file to write against the caller's path policy.
    pub(crate) fn path(&self, path: &Path) -> Result<PathBuf> {
        firn_os::path_policy::output(self.caller, path)
    }

    /// Marks a path as chosen by firn and not by the caller, so that its file is pruned later.
    pub(crate) fn by_default(&self, path: PathBuf) -> PathBuf {
        self.unnamed.borrow_mut().push(path.clone());
        path
    }

    /// The path that was given, or else a new one in firn's own folder.
    pub(crate) fn artifact(&self, path: Option<&Path>, ending: &str) -> Result<PathBuf> {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        path.map_or_else(
            || Ok(self.by_default(self.home.artifacts().join(format!("{now}-{ending}")))),
            |path| self.path(path),
        )
    }

    pub(crate) async fn act(&self, steps: impl AsyncFnOnce(&Action) -> Result<()>) -> Result<Acted> {
        actions::act(self.tab()?, &self.reporting, self.progress, steps).await
    }
}

trait Runnable {
    fn start<'a>(self: Box<Self>, context: &'a Context<'a>) -> Running<'a>;
}

impl<C: Handler> Runnable for C {
    fn start<'a>(self: Box<Self>, context: &'a Context<'a>) -> Running<'a> {
        Box::pin(async move { Ok(Box::new((*self).run(context).await?) as Box<dyn Output>) })
    }
}

/// A command whose arguments have been checked.
pub struct Prepared {
    pub spec: Spec,
    /// The timeout that the caller chose, if any.
    pub timeout: Option<Duration>,
    pub tab: Option<String>,
    pub targets: Vec<Target>,
    pub claims_absence: bool,
    pub observes_page: bool,
    pub is_output: bool,
    pub asserted_text: Option<String>,
    /// The arguments that are safe to show, such as `url` and `target`. Entered text may be a password.
    pub shown_args: Value,
    /// All arguments, for the history.
    pub args: Value,
    pub reporting: Reporting,
    command: Box<dyn Runnable>,
}

impl Prepared {
    pub fn run<'a>(self, context: &'a Context<'a>) -> Running<'a> {
        self.command.start(context)
    }
}

pub(crate) struct CatalogEntry {
    pub spec: Spec,
    parse: fn(Value, &Caller) -> Result<Prepared>,
}

impl CatalogEntry {
    pub fn prepare(&self, call: Call, caller: &Caller) -> Result<Prepared> {
        let args = if call.args.is_null() { serde_json::json!({}) } else { call.args };
        let prepared = (self.parse)(args, caller)?;
        let chosen = call.timeout_ms.map(|millis| Duration::from_millis(millis).min(LONGEST));
        Ok(Prepared { timeout: prepared.timeout.or(chosen), ..prepared })
    }
}

const SHOWN_ARGUMENTS: &[&str] = &["url", "target", "code", "path", "pattern", "role", "state", "x", "y"];

pub(crate) const fn entry<C: Handler>() -> CatalogEntry {
    fn parse<C: Handler>(mut args: Value, caller: &Caller) -> Result<Prepared> {
        let reporting = take_reporting(C::SPEC, &mut args, caller)?;
        if let Some(path) = args["url"].as_str().filter(|url| C::SPEC.takes_path && url.starts_with('/')) {
            args["url"] = caller.address(path)?.as_str().into();
        }
        let shown = SHOWN_ARGUMENTS
            .iter()
            .filter_map(|name| Some((*name, args.get(name).filter(|value| !value.is_null())?.clone())));
        let shown_args = shown.collect();
        let command: C = C::deserialize(&args).map_err(|cause| bad_arguments(C::SPEC.name, &cause))?;
        Command::check(&command, caller).and_then(|()| Handler::check(&command, caller))?;

        Ok(Prepared {
            spec: C::SPEC,
            timeout: command.timeout(),
            tab: command.tab().map(str::to_owned),
            targets: command.targets(),
            claims_absence: command.claims_absence(),
            observes_page: command.observes_page(),
            is_output: command.is_output(),
            asserted_text: command.asserted_text().map(str::to_owned),
            shown_args,
            args,
            reporting,
            command: Box::new(command),
        })
    }
    CatalogEntry { spec: C::SPEC, parse: parse::<C> }
}

/// Takes the arguments that all actions share out of a command's own.
fn take_reporting(spec: Spec, args: &mut Value, caller: &Caller) -> Result<Reporting> {
    let mut take =
        |name| args.as_object_mut().filter(|_| spec.is_action).and_then(|args| args.shift_remove(name));
    let given = serde_json::json!([take("expect"), take("no_report")]);
    let (expect, no_report): (Option<String>, Option<bool>) =
        serde_json::from_value(given).map_err(|cause| bad_arguments(spec.name, &cause))?;
    expect.as_deref().map_or(Ok(()), require_text)?;
    let report = match (caller.quiet, no_report) {
        (true, _) => Report::Unobserved,
        (_, Some(true)) => Report::Omitted,
        _ => Report::Lines,
    };
    Ok(Reporting { report, expect })
}

fn bad_arguments(command: &str, cause: &serde_json::Error) -> Error {
    Error::carried_by(cause)
        .unwrap_or_else(|| Error::invalid(format!("{command}: {cause}"), format!("see firn help {command}")))
}
