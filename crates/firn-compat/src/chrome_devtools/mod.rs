//! The tool set `chrome-devtools`: the tools of chrome-devtools-mcp, by their names, parameters and reply formats.

mod extensions;
mod input;
mod logs;
mod measuring;
mod navigation;
mod pages;
mod seeing;
mod snapshot;

use clap::Arg;
use firn_core::caller::Caller;
use firn_core::target::Target;
use firn_core::text::{inert_line, quote};
use firn_core::{Code, Error, Hint, Result};
use firn_mcp::{Answer, ToolCall, ToolSet, parameters};
use firn_protocol::Command;
use firn_protocol::changes::Changes;
use firn_protocol::commands::{Info, Snapshot, TabDetail};
use firn_protocol::wire::{Call, Reply};
use pages::pages;

/// Flags of `firn mcp`, each with chrome-devtools-mcp's spellings and its letter.
const FLAGS: &[(&str, &[&str], Option<char>)] = &[
    ("browser-url", &["browserUrl"], Some('u')),
    ("ws-endpoint", &["wsEndpoint"], Some('w')),
    ("ws-headers", &["wsHeaders"], None),
    ("auto-connect", &["autoConnect"], None),
    ("workspace", &["filesystemRoot", "filesystem-root"], None),
    ("keep-alive", &["keepAlive"], None),
    ("executable-path", &["executablePath"], Some('e')),
    ("user-data-dir", &["userDataDir"], None),
    ("accept-insecure-certs", &["acceptInsecureCerts"], None),
    ("browser-arg", &["chromeArg", "chrome-arg"], None),
    ("proxy-server", &["proxyServer"], None),
    ("redact-network-headers", &["redactNetworkHeaders"], None),
];

/// Switches that ask for what firn does anyway, in both of their spellings.
const IGNORED_FLAGS: &[(&str, &str)] = &[
    ("no-usage-statistics", "no-usageStatistics"),
    ("usage-statistics", "usageStatistics"),
    ("no-performance-crux", "no-performanceCrux"),
    ("performance-crux", "performanceCrux"),
    ("category-extensions", "categoryExtensions"),
    ("no-page-id-routing", "no-pageIdRouting"),
];

pub static TOOLS: ToolSet = ToolSet {
    describe_failure: |error, is_about_arguments| {
        let lead = if is_about_arguments { "Input validation error" } else { "Error" };
        format!("{lead}: {} ({}). Next: {}", error.message, error.code, error.hint)
    },
    permits_temporary_files: true,
    ..ToolSet::new(
        "chrome-devtools",
        &[navigation::TOOLS, input::TOOLS, seeing::TOOLS, logs::TOOLS, measuring::TOOLS, extensions::TOOLS],
        "",
    )
};

parameters! {
    /// The default is the selected page.
    PageId(f64);
    /// An element's uid, from a snapshot.
    Uid(String);
    /// In milliseconds; 0 is the default.
    Timeout(u32);
    /// An extension's worker instead of a page, such as sw-1.
    WorkerId(String);
}

/// Adds chrome-devtools-mcp's flag spellings to the `firn mcp` command.
pub fn with_flags(command: clap::Command) -> clap::Command {
    let respelled = |flag: Arg| match FLAGS.iter().find(|(name, ..)| flag.get_long() == Some(name)) {
        Some((_, spellings, letter)) => flag.aliases(*spellings).short(*letter),
        None => flag,
    };
    let ignored = |(name, spelling): &(&'static str, &'static str)| {
        Arg::new(name).long(name).alias(spelling).num_args(0..=1).value_parser(["true", "false"]).hide(true)
    };
    command.mut_args(respelled).args(IGNORED_FLAGS.iter().map(ignored))
}

fn millis(timeout: Option<Timeout>) -> Option<u64> {
    timeout.map(|timeout| timeout.0.into()).filter(|millis| *millis > 0)
}

fn send<C: Command>(
    tool: &ToolCall,
    caller: &Caller,
    command: C,
    timeout_ms: Option<u64>,
) -> Result<Reply<C::Output>> {
    tool.send(caller, Call { timeout_ms, ..Call::of(&command) })?.typed()
}

/// A call of a tool, on the page that it is for.
#[derive(Clone)]
struct OnPage<'a> {
    tool: &'a ToolCall,
    id: u64,
    caller: Caller,
    timeout_ms: Option<u64>,
}

/// Runs `work` on the page. An error is reworded to use uids and this tool set's names.
fn on_page<T: Into<Answer>>(
    tool: &ToolCall,
    id: Option<PageId>,
    work: impl FnOnce(&OnPage) -> Result<T>,
) -> Result<Answer> {
    let page = pages::find(tool, id)?;
    work(&page).map(Into::into).map_err(|error| {
        if matches!(error.code, Code::BrowserLost | Code::TabNotFound) {
            pages(tool).forget(page.id);
        }
        page.in_its_words(error)
    })
}

/// Rewords one of firn's hints in terms of this set's tools.
fn own_hint(hint: &Hint) -> Option<&'static str> {
    Some(match hint {
        Hint::OpenUrl => "call navigate_page",
        Hint::Reload | Hint::ReloadOrWait | Hint::ReloadToClosePrompt | Hint::AnswerInWindow => {
            "call navigate_page with the type reload"
        }
        Hint::GoOnline => "call emulate without networkConditions",
        Hint::RecordTrace | Hint::RecordShorterTrace => "call performance_start_trace",
        Hint::AllowFile => "serve the folder over HTTP",
        Hint::CheckServer | Hint::CheckFrameServer => "check the server, or try again",
        Hint::RaiseTimeout
        | Hint::RaiseTimeoutOrSkip
        | Hint::FewerCategories
        | Hint::WaitForTab
        | Hint::SeeLoadingResources => "try again",
        _ => return None,
    })
}

impl OnPage<'_> {
    fn request<C: Command>(&self, command: C) -> Result<Reply<C::Output>> {
        send(self.tool, &self.caller, command, self.timeout_ms)
    }

    fn run<C: Command>(&self, command: C) -> Result<C::Output> {
        Ok(self.request(command)?.data)
    }

    fn with_uids<T>(&self, work: impl FnOnce(&mut snapshot::Uids) -> T) -> T {
        work(pages(self.tool).uids(self.id))
    }

    fn target(&self, uid: &str) -> Result<Target> {
        let unknown = || {
            Error::new(
                Code::RefNotFound,
                format!("Element uid {} not found on page {}", quote(uid), self.id),
                "call take_snapshot",
            )
        };
        self.with_uids(|uids| uids.target(uid)).ok_or_else(unknown)
    }

    fn translated(&self, text: &str) -> String {
        self.with_uids(|uids| uids.translate(text))
    }

    fn in_its_words(&self, error: Error) -> Error {
        let hint = match error.code {
            Code::DialogOpen => "call handle_dialog".to_owned(),
            Code::BrowserLost | Code::TabNotFound | Code::TabCrashed => {
                "call navigate_page, which starts what is needed".to_owned()
            }
            _ => {
                own_hint(&error.hint).map_or_else(|| self.translated(&error.hint.to_string()), str::to_owned)
            }
        };
        Error { message: self.translated(&error.message), hint: hint.into(), ..error }
    }

    fn snapshot(&self) -> Result<String> {
        let nodes = self.run(Snapshot { every_ref: true, nodes: true, ..Default::default() })?.nodes;
        let TabDetail { info, url, .. } = self.run(Info::default())?.into_tab()?;
        Ok(self.with_uids(|uids| uids.snapshot(&info.title, &url, nodes)))
    }

    /// The reply to an action: the line `first`, then what changed, then any dialog, snapshot or page list.
    fn report(
        &self,
        first: &str,
        mut changes: Changes,
        with_snapshot: bool,
        with_pages: bool,
    ) -> Result<String> {
        let (mut lines, dialog) = (vec![first.to_owned()], changes.dialog.take());
        lines.extend(changes.to_string().lines().skip(1).map(|line| self.translated(line)));
        match dialog {
            Some(dialog) => lines.push(format!(
                "# Open dialog\n{}: {}.\nAnswer it with handle_dialog.",
                dialog.kind,
                inert_line(&dialog.message)
            )),
            None if with_snapshot => lines.push(self.snapshot()?),
            None => {}
        }
        if with_pages || !changes.tabs.is_empty() {
            lines.push(pages::listing(self.tool)?);
        }
        Ok(lines.join("\n"))
    }
}
