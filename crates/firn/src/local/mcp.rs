//! `firn mcp`: its flags, chrome-devtools-mcp's among them, and the program around the server.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{Arg, ArgAction};
use firn_core::home::Home;
use firn_core::wire::{Call, Caller, Dispatch, Reply, Steering, Store};
use firn_core::{Error, Result};
use firn_daemon::vault;
use firn_engine::browser::discover;
use firn_mcp::{Host, Options, Projects, Server, Set, Transport};
use firn_run::registry::Registered;
use firn_run::{Choices, Surroundings};
use serde_json::Value;

use super::run::{Asking, ThisMachine, project_arguments};
use super::{Local, option, reply, switch};
use crate::arguments::{self, values};

const MOST_JOBS: usize = 32;
const SHORTEST_TOKEN: usize = 16;
/// They ask for what is so anyway.
const IGNORED: &[(&str, &str)] = &[
    ("no-usage-statistics", "no-usageStatistics"),
    ("usage-statistics", "usageStatistics"),
    ("no-performance-crux", "no-performanceCrux"),
    ("performance-crux", "performanceCrux"),
    ("category-extensions", "categoryExtensions"),
    ("no-page-id-routing", "no-pageIdRouting"),
];

/// As chrome-devtools-mcp's switches do, it also takes true or false.
fn toggle(name: &'static str, help: &'static str) -> Arg {
    option(name, "true|false", help)
        .num_args(0..=1)
        .default_missing_value("true")
        .value_parser(["true", "false"])
}

pub fn arguments() -> Vec<Arg> {
    let own = [
        option("tools", "SETS", "browse (the default), chrome-devtools, workspace or catalog, with commas between.").action(ArgAction::Append),
        switch("registry", "Offer the projects of firn project list, as --root offers one."),
        option("tool-prefix", "TEXT", "Put this before each tool's name."),
        option("max-concurrent-jobs", "N", "How many runs at once, from 1 to 32; the default is 4."),
        switch("manifest", "Print the tools and resources as JSON, and start nothing."),
        option("http", "PORT", "Serve on loopback instead of standard input; 0 is any port. The token is FIRN_MCP_TOKEN, or is printed.")
            .num_args(0..=1)
            .default_missing_value("0"),
        option("workspace", "DIR", "Also permit the files in this folder.").action(ArgAction::Append).aliases(["filesystemRoot", "filesystem-root"]),
        toggle("headless", "Show no window, which the chrome-devtools set otherwise does where there is a display."),
        toggle("isolated", "Give each client a throw-away browser."),
        toggle("keep-alive", "Leave the tabs open for the next server.").alias("keepAlive"),
        option("channel", "NAME", "stable, beta, dev, canary, chrome, msedge, or a browser's path."),
        option("executable-path", "FILE", "The browser, as FIRN_BROWSER.").alias("executablePath").short('e'),
        option("user-data-dir", "DIR", "Keep the profile in this folder.").alias("userDataDir"),
        option("viewport", "WIDTHxHEIGHT", "The size of the pages."),
        option("proxy-server", "URL", "As --proxy.").alias("proxyServer"),
        toggle("redact-network-headers", "With false, get_network_request shows credentials.").alias("redactNetworkHeaders"),
        switch("no-headless", "").hide(true),
    ];
    let ignored = IGNORED.iter().map(|(name, alias)| toggle(name, "").alias(alias).hide(true));
    project_arguments().into_iter().chain(own).chain(ignored).collect()
}

fn is_on(local: &Local, name: &str) -> bool {
    local.value(name).is_some_and(|value| value == "true")
}

fn projects(local: &Local) -> Result<Projects> {
    match (local.value("root"), local.matches.get_flag("registry")) {
        (Some(_), true) => Err(Error::invalid("--root and --registry exclude each other", "give one")),
        (Some(_), false) => {
            let project = firn_run::Project { root: local.path("root"), ..local.project() };
            Registered::of(&project).map(Projects::One)
        }
        (None, _) if local.value("config").is_some() => {
            Err(Error::invalid("--config is for a project", "add --root"))
        }
        (None, true) => Ok(Projects::Registry),
        (None, false) => Ok(Projects::None),
    }
}

fn sets(local: &Local, has_projects: bool) -> Result<Vec<Set>> {
    let named = values(&local.matches, "tools");
    let named =
        named.iter().flat_map(|list| list.split(',')).map(str::parse).collect::<Result<Vec<Set>>>()?;
    if named.contains(&Set::Workspace) && !has_projects {
        return Err(Error::invalid("the workspace set has no project", "add --root DIR or --registry"));
    }
    let is_wanted = |set: &Set| match set {
        Set::Workspace => has_projects,
        set => named.contains(set) || (named.is_empty() && *set == Set::Browse),
    };
    Ok([Set::Browse, Set::ChromeDevtools, Set::Catalog, Set::Workspace]
        .into_iter()
        .filter(is_wanted)
        .collect())
}

/// A channel that is not installed fails at the first call, with its name, and is never replaced.
fn browser(local: &Local) -> Option<String> {
    let of_channel = |channel: String| {
        discover::of_channel(&local.caller, &channel).map(|path| path.to_string_lossy().into_owned())
    };
    local.value("executable-path").or_else(|| local.value("channel").and_then(of_channel))
}

fn caller(local: &Local, is_drop_in: bool) -> Result<Caller> {
    let mut caller = local.caller.clone();
    caller.env.extend(browser(local).map(|path| ("FIRN_BROWSER".to_owned(), path)));
    caller.proxy = local.value("proxy-server").or(caller.proxy);
    caller.proxy.as_deref().map(firn_core::proxy::Proxy::chosen).transpose()?;
    let asks_for_window = local.matches.get_flag("no-headless")
        || local.value("headless").is_some_and(|value| value == "false");
    let mut caller = crate::runtimes::with_runtime(&local.endpoint.home, caller, local.globals.runtime)?;
    let (globals, folder) =
        (&local.globals, local.value("user-data-dir").map(|_| local.path("user-data-dir")));
    let is_named = globals.profile.is_some() || globals.endpoint.is_some() || globals.auto_connect;
    let stores = [is_on(local, "isolated"), folder.is_some() && !globals.auto_connect, is_named];
    match stores {
        [true, false, false] => caller.store = Store::throw_away(Vec::new()),
        [false, true, false] => {
            caller.store = Store::At(firn_engine::browser::profiles::foreign(&local.path("user-data-dir"))?)
        }
        [false, false, _] => {}
        _ => {
            return Err(Error::invalid(
                "--isolated, --user-data-dir, --profile and attaching exclude each other",
                "give one",
            ));
        }
    }
    let of_channel = || discover::everyday_profile(&local.value("channel")?);
    let mut caller = crate::attaching::interactive(caller, globals, folder.or_else(of_channel))?;
    let is_attached = matches!(caller.store, Store::Attached(_));
    // These flags describe a browser for firn to start.
    if !is_attached && (browser(local).is_some() || is_on(local, "headless")) {
        caller.steering = Steering::Fixed;
    }
    let has_display = !is_attached && firn_os::system::has_display(&caller.env);
    caller.headful |= asks_for_window || (is_drop_in && !is_on(local, "headless") && has_display);
    if is_on(local, "keep-alive") && local.globals.agent.is_none() {
        caller.agent = "mcp".into();
    }
    Ok(caller)
}

fn options(local: &Local) -> Result<Options> {
    let (projects, globals) = (projects(local)?, &local.globals);
    let sets = sets(local, !matches!(projects, Projects::None))?;
    let (prefix, most_jobs) =
        (local.value("tool-prefix").unwrap_or_default(), local.number("max-concurrent-jobs")?.unwrap_or(4));
    if prefix.len() > 30 || !prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    {
        return Err(Error::invalid(
            "the prefix cannot be part of a tool's name",
            "use up to 30 letters, digits, dashes and underscores",
        ));
    }
    if !(1..=MOST_JOBS).contains(&most_jobs) {
        return Err(Error::invalid("--max-concurrent-jobs is out of range", "give 1 to 32"));
    }
    let (viewport, is_drop_in) = (local.value("viewport"), sets.contains(&Set::ChromeDevtools));
    firn_commands::prepare(Call::new("emulate", serde_json::json!({"viewport": viewport})), &local.caller)?;
    let roots =
        values(&local.matches, "workspace").into_iter().map(|folder| local.caller.folder.join(folder));
    let confined = local.caller.confinement.iter().flat_map(|confinement| confinement.roots.clone());
    Ok(Options {
        caller: caller(local, is_drop_in)?,
        keeps_tabs: (is_on(local, "keep-alive") || globals.agent.is_some()) && !is_on(local, "isolated"),
        timeout_ms: arguments::timeout_ms(globals),
        roots: roots.chain(confined).collect(),
        choices: Choices {
            runtime: globals.runtime,
            default_profile: crate::chosen_profile(globals),
            headful: globals.headful.then_some(true),
            hosts: globals.hosts.clone(),
            read_only: globals.read_only,
            ..Choices::default()
        },
        reveals_requests: local.value("redact-network-headers").is_some_and(|value| value == "false"),
        sets,
        prefix,
        viewport,
        projects,
        most_jobs,
    })
}

pub fn execute(local: &Local) -> Result<Reply> {
    let server = Server::new(options(local)?, Box::new(local.clone()))?;
    if local.matches.get_flag("manifest") {
        return server.manifest().and_then(|manifest| reply(format!("{manifest:#}"), manifest));
    }
    let token = crate::variable("FIRN_MCP_TOKEN");
    let transport = match local.value("http").map(|port| port.parse()) {
        None => Transport::Stdio,
        Some(Err(_)) => return Err(Error::invalid("--http is no port", "give 0 to 65535")),
        Some(Ok(_)) if token.as_ref().is_some_and(|token| token.len() < SHORTEST_TOKEN) => {
            return Err(Error::invalid(
                "FIRN_MCP_TOKEN is too short",
                "give 16 characters or more, or unset it",
            ));
        }
        Some(Ok(port)) => Transport::Http { port, token },
    };
    server.serve(transport, &*firn_os::system::catch_interrupts().map_err(Error::internal)?)?;
    Ok(Reply::default())
}

impl Host for Local {
    fn home(&self) -> &Home {
        &self.endpoint.home
    }

    fn call(&self, caller: &Caller, call: Call, cancelled: &Arc<AtomicBool>) -> Result<Reply> {
        let caller = vault::with_secrets(&self.endpoint.home, caller.clone(), &call)?;
        firn_commands::prepare(call.clone(), &caller)?;
        self.endpoint.interruptible(cancelled.clone())?.request(&caller, call, true)
    }

    fn connect(&self, caller: &Caller) -> Result<Box<dyn Dispatch>> {
        Ok(Box::new(self.endpoint.line(caller.clone(), Arc::default())?))
    }

    fn step(&self, line: &str) -> Result<Value> {
        crate::batch::line_step(line)
    }

    fn help(&self, command: Option<&str>) -> Result<String> {
        crate::help::for_a_batch(command)
    }

    fn local(&self, words: &[String]) -> Result<Reply> {
        self.execute(words)
    }

    fn local_as(&self, caller: Caller, words: &[String]) -> Result<Reply> {
        Self { caller, is_caller_decided: true, ..self.clone() }.execute(words)
    }

    fn surroundings(&self, interrupted: Arc<AtomicBool>, may_ask: bool) -> Box<dyn Surroundings + '_> {
        Box::new(ThisMachine { local: self, interrupted, asking: Asking::person_if(may_ask) })
    }
}
