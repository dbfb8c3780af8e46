//! The command line. It holds no browser logic: page commands go to the daemon as they are.

use firn_protocol::commands::Debug;
use firn_protocol::spec::Effect;
use firn_protocol::wire::Ask;
mod arguments;
mod attaching;
mod batch;
mod browser_cli;
mod help;
mod local;
mod output;
mod runtimes;

use std::io::IsTerminal;
use std::process::ExitCode;

use arguments::{Globals, Invocation};
use firn_core::boundary::Destinations;
use firn_core::caller::{Caller, Confinement};
use firn_core::home::{DEFAULT_PROFILE, Home, profile_name};
use firn_core::{Code, Error, Result};
use firn_daemon::client::Endpoint;
use firn_daemon::vault;
use firn_protocol::wire::{Call, Reply};
use output::Printer;

const BUILD: &str = env!("FIRN_BUILD");

fn main() -> ExitCode {
    firn_os::process::keep_handles_private();
    if let Some(status) = firn_os::supervisor::supervise_if_asked() {
        return status;
    }
    let words: Result<Vec<String>, _> =
        std::env::args_os().skip(1).map(std::ffi::OsString::into_string).collect();
    if let Some(words) = firn_compat::browser_cli::invocation(words.as_deref().ok()) {
        return output::unless_output_was_lost(browser_cli::execute(words));
    }
    let wants_json = std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json");
    let mut printer = Printer { json: wants_json, meta: serde_json::json!({}) };
    let words = words.map_err(|word| {
        Error::invalid(
            format!("{} is not valid UTF-8", word.display()),
            "rename it, or check the terminal's encoding",
        )
    });
    let outcome = words.and_then(|words| match execute(&words, &mut printer) {
        // With no tab there are no messages to list, so a person means the web page.
        Err(error) if error.code == Code::NoActiveTab && words == ["console"] && is_at_terminal() => {
            execute(&["ui".into()], &mut printer)
        }
        outcome => outcome,
    });
    output::unless_output_was_lost(printer.finish(outcome))
}

fn is_at_terminal() -> bool {
    firn_os::system::has_own_terminal() && std::io::stdout().is_terminal()
}

fn execute(words: &[String], printer: &mut Printer) -> Result<Reply> {
    let (name, globals, matches) = match arguments::parse(words)? {
        Invocation::Text(text) => {
            return Ok(Reply { data: serde_json::json!({"text": text}), text, ..Reply::default() });
        }
        Invocation::Command { name, globals, matches } => (name, *globals, matches),
    };
    let endpoint =
        Endpoint { home: Home::from_env()?, build: BUILD, time_limit: globals.timeout.map(|span| span.0) };
    let caller = caller(&globals, &endpoint.home)?;
    printer.meta = serde_json::json!({"command": name, "agent": caller.agent, "profile": caller.profile});
    let Some(spec) = firn_commands::spec(name) else {
        attaching::require_taken(name, &globals)?;
        return local::execute(
            name,
            &local::Local {
                endpoint,
                caller,
                is_caller_decided: false,
                globals,
                cancelled: Default::default(),
            },
            &matches,
        );
    };
    let caller = runtimes::with_runtime(&endpoint.home, caller, globals.runtime)?;
    let caller = attaching::interactive(caller, &globals, None)?;
    let call = if spec.effect == Effect::Batch {
        batch::call(&matches, &globals)?
    } else {
        arguments::call(spec, &matches, &globals)?
    };
    let caller = local::flow::with_project(&endpoint.home, caller, &call);
    send(&endpoint, &vault::with_secrets(&endpoint.home, caller, &call)?, call, globals.json)
}

fn send(endpoint: &Endpoint, caller: &Caller, call: Call, json: bool) -> Result<Reply> {
    if let Some(run) = call.arguments::<Debug>().and_then(|debug| debug.run) {
        return firn_run::channel::call(&endpoint.home.channels(), &caller.folder.join(run), call);
    }
    // Bad input should not cost the start of a daemon.
    firn_commands::prepare(call.clone(), caller)?;
    endpoint.connect_or_start(true)?.request(caller, call.operation(), json)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The profile that a flag or the environment asks for.
fn chosen_profile(globals: &Globals) -> Option<String> {
    globals.profile.clone().or_else(|| variable("FIRN_PROFILE"))
}

fn caller(globals: &Globals, home: &Home) -> Result<Caller> {
    let agent = globals.agent.as_deref().map(str::trim).filter(|agent| !agent.is_empty()).map(str::to_owned);
    let env = std::env::vars_os().filter_map(|(name, value)| {
        Some((firn_os::system::variable_name(name.into_string().ok()?), value.into_string().ok()?))
    });
    let proxy = globals.proxy.clone().or_else(|| variable("FIRN_PROXY"));
    proxy.as_deref().map(firn_core::proxy::Proxy::chosen).transpose()?;
    let folder =
        std::env::current_dir().map_err(|cause| Error::file("use", "the current folder".as_ref(), &cause))?;
    Ok(Caller {
        agent: agent
            .or_else(|| variable("FIRN_AGENT"))
            .or_else(|| variable(firn_compat_names::browser_cli::AGENT_VARIABLE))
            .unwrap_or("public".into()),
        profile: profile_name(chosen_profile(globals).as_deref().unwrap_or(DEFAULT_PROFILE))?,
        test_id_attributes: firn_run::Project::find(&folder, None, None).test_id_attributes(),
        folder,
        env: env.filter(|(name, _)| firn_engine::launch::command_line::concerns_browser(name)).collect(),
        headful: globals.headful,
        proxy,
        tab: globals.tab.clone(),
        destinations: Destinations::default().and(globals.hosts.clone()),
        read_only: globals.read_only,
        browser_options: globals.browser_options()?,
        confinement: std::env::var_os("FIRN_ROOTS").map(|list| {
            let roots = std::env::split_paths(&list).filter_map(|root| std::path::absolute(root).ok());
            Confinement { roots: roots.collect(), temporary: None, home: home.clone() }
        }),
        ..Caller::default()
    })
}
