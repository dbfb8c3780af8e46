//! `firn automation`: published tasks and monitors.

mod publishing;
mod running;
mod service;
mod showing;

use clap::{Arg, ArgAction};
use firn_automation::Store;
use firn_core::{Error, Result};

use super::{Entry, Local, option, positional, switch};

fn id() -> Arg {
    positional("id", "ID", "The automation.")
}

macro_rules! entries {
    ($($name:literal, $about:literal, $arguments:expr, $execute:expr;)*) => {
        &[$(Entry { name: concat!("automation ", $name), about: $about, arguments: || $arguments, execute: $execute }),*]
    };
}

pub(super) const ENTRIES: &[Entry] = entries! {
    "publish", "Copy a task, or a project's config as a monitor, into a new version. Makes that live, and enables it.", vec![
        positional("folder", "DIR", "The task's or the project's folder."),
        option("every", "DURATION", "Run it this often, such as 15m, whatever the manifest says."),
        option("cron", "PATTERN", "Or at these times, such as \"0 9 * * 1-5\".").conflicts_with("every"),
        option("timezone", "ZONE", "The schedule's, such as Europe/Berlin."),
        option("test", "NAME", "For a monitor: run only these tests.").action(ArgAction::Append),
        option("id", "ID", "Publish it under this id."),
    ], publishing::publish;
    "list", "List the automations.", vec![], showing::list;
    "versions", "List an automation's versions, the newest first.", vec![id()], showing::versions;
    "inspect", "Show an automation's live config and latest run.",
        vec![id(), option("version", "N", "Also show the config that this version was published with.")], showing::inspect;
    "run", "Run an automation now, wait for it and its retries, and print its result.",
        [id(), switch("no-wait", "Only queue it.")].into_iter().chain(super::task::input_arguments()).collect(), running::run;
    "runs", "List an automation's runs, the newest first.", vec![id(), option("limit", "N", "How many; the default is 20.")], showing::runs;
    "logs", "Print the end of a run's log.", vec![
        positional("id", "ID", "A run, or an automation for its latest."),
        switch("all", "Print all of it, not only the last 12 KB."),
    ], showing::logs;
    "enable", "Let an automation's schedule run it.", vec![id()], |local| publishing::set_enabled(local, true);
    "disable", "Keep its schedule from running it.", vec![id()], |local| publishing::set_enabled(local, false);
    "rollback", "Make an earlier version the live one.",
        vec![id(), option("version", "N", "The default is the one before the live one.")], publishing::roll_back;
    "remove", "Delete an automation with its versions and runs.", vec![id()], publishing::remove;
    "import", "Make a manifest live as it is, with no copy of its task.",
        vec![positional("file", "FILE", "An automation.toml."), switch("enable", "Let its schedule run it.")], publishing::import;
    "export", "Write an automation's live config as a manifest.", vec![
        id(), option("output", "FILE", "The file.").required(true), switch("overwrite", "Replace it if it exists."),
    ], publishing::export;
    "status", "Show whether the service runs, and how much it has to do.", vec![], service::status;
    "start", "Start the service. Publishing, enabling and running do too.", vec![], service::start;
    "stop", "End the service, and with it the run that is under way.", vec![], service::stop;
    "install", "Have the system start the service whenever you log in.", vec![
        switch("uninstall", "Undo that."),
        switch("print", "Only print the file that it would write.").conflicts_with("uninstall"),
        option("manager", "NAME", "The default is this system's.").value_parser(firn_automation::user_service::MANAGERS),
    ], service::install;
    "ui", "Have the service serve the console, and open it on the automations. Prints a link that works once.", vec![
        switch("no-open", "Only print the link."),
        option("port", "N", "The loopback port; the default is any."),
    ], service::ui;
    "serve", "", vec![option("home", "DIR", "")], service::serve;
    "work", "", vec![positional("id", "RUN", "")], running::work;
};

impl Local {
    fn automations(&self) -> Result<Store> {
        Store::open(&self.endpoint.home)
    }

    fn id(&self) -> String {
        self.value("id").unwrap_or_default()
    }

    fn version(&self) -> Result<Option<u32>> {
        let number = self.number("version")?.map(u32::try_from).transpose();
        number.map_err(|_| Error::invalid("--version is too large", "see firn automation versions ID"))
    }

    fn ensure_service(&self) -> Result<serde_json::Value> {
        firn_automation::service::ensure(&self.endpoint.home, self.endpoint.build)
    }
}
