//! `firn mcp`: its flags, and the `Host` that connects the MCP server to this binary.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use firn_compat::chrome_devtools;
use firn_core::caller::{BrowserSelection, BrowserSource, Caller};
use firn_core::home::Home;
use firn_core::text::quote_short;
use firn_core::{Error, Result};
use firn_daemon::vault;
use firn_engine::launch::discover;
use firn_mcp::{BROWSE, CATALOG, Host, Options, Projects, Server, ToolSet, Transport, WORKSPACE, is_on};
use firn_protocol::commands::{BatchStep, Emulate};
use firn_protocol::wire::{Ask, Call, Dispatch, Reply};
use firn_run::{Choices, RunHost};

use super::run::{Asking, ProjectArgs, ThisMachine};
use super::{Local, reply};
use crate::arguments;

const MOST_JOBS: usize = 32;
const SHORTEST_TOKEN: usize = 16;
#[derive(clap::Args)]
pub struct Mcp {
    #[command(flatten)]
    project: ProjectArgs,
    /// browse (the default), chrome-devtools, workspace or catalog, with commas between.
    #[arg(long, value_name = "SETS", value_delimiter = ',')]
    tools: Vec<String>,
    /// Offer the projects of firn project list, as --root offers one.
    #[arg(long)]
    registry: bool,
    /// Put this before each tool's name.
    #[arg(long, value_name = "TEXT")]
    tool_prefix: Option<String>,
    /// How many runs at once, from 1 to 32; the default is 4.
    #[arg(long, value_name = "N")]
    max_concurrent_jobs: Option<usize>,
    /// Print the tools and resources as JSON, and start nothing.
    #[arg(long)]
    manifest: bool,
    /// Serve on loopback instead of standard input; 0 is any port. The token is FIRN_MCP_TOKEN, or is printed.
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "0")]
    http: Option<u16>,
    /// Also permit the files in this folder.
    #[arg(long, value_name = "DIR")]
    workspace: Vec<String>,
    /// Show no window, which the chrome-devtools set otherwise does where there is a display.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    headless: Option<bool>,
    /// Give each client a throw-away browser.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    isolated: Option<bool>,
    /// Leave the tabs open for the next server.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    keep_alive: Option<bool>,
    /// stable, beta, dev, canary, chrome, msedge, or a browser's path.
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// The browser, as FIRN_BROWSER.
    #[arg(long, value_name = "FILE")]
    executable_path: Option<String>,
    /// Keep the profile in this folder.
    #[arg(long, value_name = "DIR")]
    user_data_dir: Option<String>,
    /// The size of the pages.
    #[arg(long, value_name = "WIDTHxHEIGHT")]
    viewport: Option<String>,
    /// As --proxy.
    #[arg(long, value_name = "URL")]
    proxy_server: Option<String>,
    /// Accept every certificate, in a browser that others then cannot share. --trust-certificate is the safer way.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    accept_insecure_certs: Option<bool>,
    /// With false, get_network_request shows credentials.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    redact_network_headers: Option<bool>,
    #[arg(long, hide = true)]
    no_headless: bool,
}

fn projects(local: &Local, Mcp { project, registry, .. }: &Mcp) -> Result<Projects> {
    match (&project.root, registry) {
        (Some(_), true) => Err(Error::invalid("--root and --registry exclude each other", "give one")),
        (Some(_), false) => project.registered(local).map(Projects::One),
        (None, _) if project.config.is_some() => {
            Err(Error::invalid("--config is for a project", "add --root"))
        }
        (None, true) => Ok(Projects::Registry),
        (None, false) => Ok(Projects::None),
    }
}

fn sets(named: &[String], has_projects: bool) -> Result<Vec<&'static ToolSet>> {
    let all = [&BROWSE, &chrome_devtools::TOOLS, &CATALOG, &WORKSPACE];
    let is_named = |set: &ToolSet| named.iter().any(|name| name.trim() == set.name);
    if let Some(unknown) = named.iter().find(|name| all.iter().all(|set| name.trim() != set.name)) {
        return Err(Error::invalid(
            format!("there is no tool set {}", quote_short(unknown)),
            "give browse, chrome-devtools, workspace or catalog",
        ));
    }
    if is_named(&WORKSPACE) && !has_projects {
        return Err(Error::invalid("the workspace set has no project", "add --root DIR or --registry"));
    }
    let is_wanted = |set: &&ToolSet| {
        is_named(set)
            || (has_projects && set.name == WORKSPACE.name)
            || (named.is_empty() && set.name == BROWSE.name)
    };
    Ok(all.into_iter().filter(is_wanted).collect())
}

/// The executable for `--executable-path` or `--channel`. A missing channel fails at the first call, with no fallback.
fn browser(local: &Local, args: &Mcp) -> Option<String> {
    let of_channel = |channel: String| {
        discover::of_channel(&local.caller, &channel).map(|path| path.to_string_lossy().into_owned())
    };
    args.executable_path.clone().or_else(|| args.channel.clone().and_then(of_channel))
}

fn caller(local: &Local, args: &Mcp, is_drop_in: bool) -> Result<Caller> {
    let mut caller = local.caller.clone();
    caller.env.extend(browser(local, args).map(|path| ("FIRN_BROWSER".to_owned(), path)));
    caller.proxy = args.proxy_server.clone().or(caller.proxy);
    caller.proxy.as_deref().map(firn_core::proxy::Proxy::chosen).transpose()?;
    caller.browser_options.accepts_any_certificate = is_on(args.accept_insecure_certs);
    let asks_for_window = args.no_headless || args.headless == Some(false);
    let mut caller = crate::runtimes::with_runtime(&local.endpoint.home, caller, local.globals.runtime)?;
    let (globals, folder) = (&local.globals, args.user_data_dir.as_ref().map(|folder| local.path(folder)));
    let is_named = globals.profile.is_some() || globals.endpoint.is_some() || globals.auto_connect;
    let sources = [is_on(args.isolated), folder.is_some() && !globals.auto_connect, is_named];
    match sources {
        [true, false, false] => caller.source = BrowserSource::throw_away(Vec::new()),
        [false, true, false] => {
            caller.source = BrowserSource::At(firn_engine::launch::profiles::foreign(
                &folder.clone().unwrap_or_default(),
            )?)
        }
        [false, false, _] => {}
        _ => {
            return Err(Error::invalid(
                "--isolated, --user-data-dir, --profile and attaching exclude each other",
                "give one",
            ));
        }
    }
    let of_channel = || discover::everyday_profile(args.channel.as_ref()?);
    let mut caller = crate::attaching::interactive(caller, globals, folder.or_else(of_channel))?;
    let is_attached = matches!(caller.source, BrowserSource::Attached(_));
    // These flags describe a browser for firn to start.
    if !is_attached && (browser(local, args).is_some() || is_on(args.headless)) {
        caller.selection = BrowserSelection::Fixed;
    }
    let has_display = !is_attached && firn_os::system::has_display(&caller.env);
    caller.headful |= asks_for_window || (is_drop_in && !is_on(args.headless) && has_display);
    if is_on(args.keep_alive) && local.globals.agent.is_none() {
        caller.agent = "mcp".into();
    }
    Ok(caller)
}

fn options(local: &Local, args: &Mcp) -> Result<Options> {
    let (projects, globals) = (projects(local, args)?, &local.globals);
    let sets = sets(&args.tools, !matches!(projects, Projects::None))?;
    let (prefix, most_jobs) =
        (args.tool_prefix.clone().unwrap_or_default(), args.max_concurrent_jobs.unwrap_or(4));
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
    let (viewport, is_drop_in) =
        (args.viewport.clone(), sets.iter().any(|set| set.name == chrome_devtools::TOOLS.name));
    firn_commands::prepare(
        Call::of(&Emulate { viewport: viewport.clone(), ..Default::default() }),
        &local.caller,
    )?;
    let roots = args.workspace.iter().map(|folder| local.caller.folder.join(folder));
    let confined = local.caller.confinement.iter().flat_map(|confinement| confinement.roots.clone());
    Ok(Options {
        caller: caller(local, args, is_drop_in)?,
        keeps_tabs: (is_on(args.keep_alive) || globals.agent.is_some()) && !is_on(args.isolated),
        timeout_ms: arguments::timeout_ms(globals),
        roots: roots.chain(confined).collect(),
        choices: Choices {
            runtime: globals.runtime,
            default_profile: crate::chosen_profile(globals),
            headful: globals.headful.then_some(true),
            hosts: globals.hosts.clone(),
            browser_options: local.caller.browser_options.clone(),
            read_only: globals.read_only,
            ..Choices::default()
        },
        reveals_requests: args.redact_network_headers == Some(false),
        sets,
        prefix,
        viewport,
        projects,
        most_jobs,
    })
}

pub fn execute(local: &Local, args: Mcp) -> Result<Reply> {
    let server = Server::new(options(local, &args)?, Box::new(local.clone()))?;
    if args.manifest {
        return server.manifest().and_then(|manifest| reply(format!("{manifest:#}"), manifest));
    }
    let token = crate::variable("FIRN_MCP_TOKEN");
    let transport = match args.http {
        None => Transport::Stdio,
        Some(_) if token.as_ref().is_some_and(|token| token.len() < SHORTEST_TOKEN) => {
            return Err(Error::invalid(
                "FIRN_MCP_TOKEN is too short",
                "give 16 characters or more, or unset it",
            ));
        }
        Some(port) => Transport::Http { port, token },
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
        self.endpoint.interruptible(cancelled.clone())?.request(&caller, call.operation(), true)
    }

    fn connect(&self, caller: &Caller) -> Result<Box<dyn Dispatch>> {
        self.endpoint.line(caller.clone(), Arc::default())
    }

    fn step(&self, line: &str) -> Result<BatchStep> {
        crate::batch::line_step(line)
    }

    fn help(&self, command: Option<&str>) -> Result<String> {
        crate::help::for_a_batch(command)
    }

    fn local(&self, words: &[String]) -> Result<Reply> {
        self.execute(words)
    }

    fn with_project(&self, caller: Caller, call: &Call) -> Caller {
        super::flow::with_project(&self.endpoint.home, caller, call)
    }

    fn local_as(&self, caller: Caller, words: &[String], cancelled: &Arc<AtomicBool>) -> Result<Reply> {
        Self { caller, is_caller_decided: true, cancelled: cancelled.clone(), ..self.clone() }.execute(words)
    }

    fn run_host(&self, interrupted: Arc<AtomicBool>, may_ask: bool) -> Box<dyn RunHost + '_> {
        Box::new(ThisMachine { local: self, interrupted, asking: Asking::person_if(may_ask) })
    }
}
