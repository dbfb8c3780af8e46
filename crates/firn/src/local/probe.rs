//! `firn probe`: does this extension start at all?

use firn_core::caller::{BrowserSource, Caller};
use firn_core::detail::{ERRORS, OUTPUT};
use firn_core::text::{inert_line, quote_short};
use firn_core::{Category, Code, Error, Result};
use firn_protocol::Command;
use firn_protocol::commands::{
    ExtensionLoad, ExtensionOpen, Info, TabDetail, Tabs, VerifyErrors, VerifyTitle,
};
use firn_protocol::lease::LeaseOptions;
use firn_protocol::operations::BeginLease;
use firn_protocol::wire::{Dispatch, Reply, Typed};
use serde_json::json;

use super::{Local, reply};
use crate::arguments::timeout_ms;

#[derive(clap::Args)]
pub struct Probe {
    /// The folder with its manifest.json.
    #[arg(long, value_name = "DIR")]
    extension: String,
    /// The page to open; the default is its popup, options page, side panel or new-tab page.
    #[arg(long, value_name = "PATH")]
    page: Option<String>,
    /// A part of the title that the page must have.
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
}

struct Browser {
    line: Box<dyn Dispatch>,
    timeout_ms: Option<u64>,
}

impl Browser {
    fn run<C: Command>(&mut self, command: C) -> Result<C::Output> {
        self.line.ask(Typed::of(&command).within(self.timeout_ms, None))
    }

    fn current_tab(&mut self) -> Result<TabDetail> {
        self.run(Info::default())?.into_tab()
    }

    /// Opens an extension page and checks its title. `None` if the page closes itself.
    fn open(&mut self, page: &str, title: Option<String>) -> Result<Option<TabDetail>> {
        let opened = self.run(ExtensionOpen { page: page.into(), name: None, here: false })?.page.page_id;
        if self.current_tab().ok().is_none_or(|tab| tab.page_id != opened)
            && self.run(Tabs {})?.tabs.iter().all(|tab| tab.page_id != opened)
        {
            return title.map_or(Ok(None), |_| {
                Err(Error::new(Code::TabNotFound, "it closed itself before its title could be read", ""))
            });
        }
        title.map(|expected| self.run(VerifyTitle { expected, exact: false })).transpose()?;
        self.current_tab().map(Some)
    }
}

pub fn execute(local: &Local, Probe { extension, page, title }: Probe) -> Result<Reply> {
    let path = local.path(&extension);
    firn_engine::extensions::check_folder(&path)?;
    let caller =
        Caller { source: BrowserSource::throw_away(Vec::new()), quiet: true, ..local.browsing_caller()? };
    let interrupted = firn_os::system::catch_interrupts().map_err(Error::internal)?;
    let mut browser =
        Browser { line: local.endpoint.line(caller, interrupted)?, timeout_ms: timeout_ms(&local.globals) };
    browser.line.ask(BeginLease {
        terms: LeaseOptions { is_guarded: local.globals.read_only, ..LeaseOptions::default() },
    })?;
    let loaded = browser.run(ExtensionLoad { path, warnings: true, ..Default::default() })?;
    let (mut data, about, mut warnings) =
        (json!(loaded), loaded.extension, loaded.warnings.unwrap_or_default());
    let mut lines = vec![
        format!("loaded {} {} {}", quote_short(&about.name), about.version, about.id),
        about.worker_url.map_or("it has no service worker".into(), |url| format!("worker started: {url}")),
    ];
    let text = |lines: &[String], warnings: &[String]| {
        let warnings = warnings.iter().map(|warning| format!("warning: {warning}"));
        Vec::from_iter(lines.iter().cloned().chain(warnings).map(|line| inert_line(&line))).join("\n")
    };
    match page.or(loaded.main_page) {
        None if title.is_some() => {
            return Err(Error::new(
                Code::ExtensionFailed,
                "its manifest names no page that could have the title",
                "name one with --page",
            ));
        }
        None => {}
        Some(page) => {
            let opened = browser.open(&page, title).map_err(|error| {
                let error = match error.code.category() {
                    Category::Target | Category::Test => Error::new(
                        Code::ExtensionFailed,
                        error.message,
                        "correct the page, or what is expected of it",
                    ),
                    _ => error,
                };
                error.within(&page).with(OUTPUT, text(&lines, &warnings))
            })?;
            lines.push(opened.as_ref().map_or(format!("page opened: {page} and closed itself"), |tab| {
                format!("page opened: {} {}", tab.url, quote_short(&tab.info.title))
            }));
            data["page"] = opened.map_or(json!({"url": page, "closed": true}), |tab| json!(tab));
        }
    }
    // An error in an event handler is only a warning, since the extension did start.
    if let Err(error) = browser.run(VerifyErrors { extension: Some(about.id), most: None }) {
        let errors = error.detail(ERRORS).unwrap_or(vec![error.message]);
        // The browser's warnings repeat some of these errors, without source locations.
        warnings.retain(|warning| !errors.iter().any(|error| error.contains(warning)));
        warnings.extend(errors);
    }
    data["warnings"] = warnings.iter().map(|warning| inert_line(warning)).collect();
    reply(text(&lines, &warnings), data)
}
