//! `firn run`: wires a plan to the daemon, and shows its events.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::{Arg, ArgAction};
use firn_core::duration::Span;
use firn_core::text::inert_line;
use firn_core::wire::{Caller, Dispatch, Reply};
use firn_core::{Error, Result};
use firn_daemon::client::Endpoint;
use firn_run::events::Event;
use firn_run::{Browsers, CONFIG_FILE, Plan};
use serde_json::json;

use super::{Local, reply};
use crate::arguments::{value, values};
use crate::output::print;

pub fn arguments() -> Vec<Arg> {
    vec![
        Arg::new("root")
            .long("root")
            .value_name("DIR")
            .help("The project's folder; the default is the current one."),
        Arg::new("config")
            .long("config")
            .value_name("FILE")
            .help("The config, from the root; the default is firn.config.json."),
        Arg::new("test")
            .long("test")
            .value_name("NAME")
            .action(ArgAction::Append)
            .help("Run only these tests, in this order."),
    ]
}

struct ThroughDaemon<'a> {
    endpoint: &'a Endpoint,
    caller: Caller,
    interrupted: Arc<AtomicBool>,
}

impl Browsers for ThroughDaemon<'_> {
    fn lease(&self, fresh: bool) -> Result<Box<dyn Dispatch>> {
        Ok(Box::new(self.endpoint.lease(self.caller.clone(), fresh, self.interrupted.clone())?))
    }
}

fn time(millis: u64) -> Span {
    Span(Duration::from_millis(millis))
}

fn show(event: &Event, folder: &Path) {
    match event {
        Event::ServiceStarted(service) => {
            service.ready_ms.inspect(|&millis| {
                print(&format!("ready  {} ({})", inert_line(&service.name), time(millis)))
            });
        }
        Event::TestFinished(test) => {
            print(&format!("{} {} ({})", test.status, inert_line(&test.name), time(test.duration_ms)));
            if let Some(error) = &test.error {
                print(&format!("  {}: {}", error.code, inert_line(&error.message)));
                test.screenshot
                    .iter()
                    .for_each(|file| print(&format!("  screenshot {}", folder.join(file).display())));
            }
        }
        Event::Aborted(_) => {}
    }
}

pub fn execute(local: &Local) -> Result<Reply> {
    let Local { endpoint, caller, globals, matches } = local;
    if globals.timeout.is_some() || globals.tab.is_some() {
        return Err(Error::invalid("a run takes neither --timeout nor --tab", "set timeoutMs in the config"));
    }
    let root = caller.folder.join(value(matches, "root").unwrap_or_default());
    let config = root.join(value(matches, "config").as_deref().unwrap_or(CONFIG_FILE));
    let plan = Plan::load(&config.components().collect::<std::path::PathBuf>(), &values(matches, "test"))?;
    let profile = plan
        .profile
        .clone()
        .filter(|_| crate::chosen_profile(globals).is_none())
        .unwrap_or(caller.profile.clone());
    let interrupted = firn_os::system::catch_interrupts().map_err(Error::internal)?;
    let browsers = ThroughDaemon {
        endpoint,
        caller: Caller { profile, quiet: true, ..caller.clone() },
        interrupted: interrupted.clone(),
    };
    let quiet = globals.json;
    let report = firn_run::run(&plan, &browsers, &interrupted, &|event, folder| {
        if !quiet {
            show(event, folder)
        }
    })?;

    let text = format!(
        "run {}: {} in {}\nevidence {}",
        report.status,
        report.tally(),
        time(report.duration_ms),
        report.folder.display()
    );
    let mut data = json!(report);
    data["directory"] = report.folder.to_string_lossy().into();
    match report.failure() {
        None => reply(text, data),
        Some(error) => Err(error.with_details(json!({"run": data, "output": firn_core::text::inert(&text)}))),
    }
}
