//! The handler of each command, and the catalog that lists them. It knows nothing about who calls, or how browsers and
//! tabs are owned.

mod accessibility;
mod acting;
mod asking;
mod batch;
mod command;
mod console;
mod cookies;
mod debugging;
mod dialogs;
mod emulation;
mod extensions;
mod extracting;
mod forms;
mod headers;
mod keyboard;
mod lighthouse;
mod mouse;
mod navigation;
mod network;

mod performance;
mod pictures;
mod recording;
mod routing;
mod row_spool;
mod scripting;
mod seeing;
mod storage;
mod styles;
mod tabs;
mod verifying;

use command::{CatalogEntry, entry};
pub use command::{Context, Host, Output, Prepared};
use firn_core::caller::Caller;
use firn_core::text::{nearest, quote_short};
use firn_core::{Code, Error, Result, redact};
use firn_engine::expect::Expectation;
use firn_engine::navigation::Destination;
use firn_engine::page::Tab;
use firn_engine::{
    actions, audits, checks, conditions, downloads, element_source, page_tools, passkeys, snapshot,
};
use firn_protocol::Notice;
use firn_protocol::changes::Acted;
use firn_protocol::commands::*;
use firn_protocol::geometry::Button;
use firn_protocol::spec::Spec;
use firn_protocol::wire::Call;
use serde_json::json;

use crate::command::Handler;
use crate::verifying::verify;

pub struct Family {
    pub title: &'static str,
    entries: &'static [CatalogEntry],
}

impl Family {
    pub fn specs(&self) -> impl Iterator<Item = &'static Spec> {
        self.entries.iter().map(|entry| &entry.spec)
    }
}

/// Lists each family's commands. A short handler follows its command after `=>`; others are in the family's module.
macro_rules! catalog {
    ($($title:literal { $($command:ty $(=> |$it:pat_param, $context:ident| $handler:expr)?,)* })*) => {
        pub const CATALOG: &[Family] = &[$(Family { title: $title, entries: &[$(entry::<$command>()),*] }),*];

        $($($(impl Handler for $command {
            async fn run(self, $context: &Context<'_>) -> Result<Self::Output> {
                let $it = self;
                $handler
            }
        })?)*)*
    };
}

catalog! {
    "Navigation" {
        Open,
        Back => |it, context| navigation::load(Destination::Back, it.init_script, it.ignore_cache, context).await,
        Forward => |it, context| navigation::load(Destination::Forward, it.init_script, it.ignore_cache, context).await,
        Reload => |it, context| navigation::load(Destination::Reload, it.init_script, it.ignore_cache, context).await,
        Search, Read,
    }
    "Tabs" {
        Tabs, NewTab, SwitchTab, CloseTab,
        Resize => |it, context| context.act(async |action| action.resize(it.width, it.height).await).await,
    }
    "Seeing" {
        Snapshot => |it, context| snapshot::snapshot(context.tab()?, &it, context.progress).await,
        Find => |it, context| snapshot::find(context.tab()?, &it.text, context.progress).await,
        Text, Html, Info, Options, Extract,
    }
    "Elements" {
        Click => |it, context| context.act(async |action| action.click(&it.target, it.button, 1).await).await,
        DoubleClick => |it, context| context.act(async |action| action.click(&it.target, Button::Left, 2).await).await,
        Tap => |it, context| context.act(async |action| action.tap(&it.target).await).await,
        Hover => |it, context| context.act(async |action| action.hover(&it.target).await).await,
        Focus => |it, context| context.act(async |action| action.focus(&it.target).await).await,
        Fill, FillForm,
        Select => |it, context| context.act(async |action| action.select(&it.target, &it.values).await).await,
        Check => |it, context| context.act(async |action| action.set_checked(&it.target, true).await).await,
        Uncheck => |it, context| context.act(async |action| action.set_checked(&it.target, false).await).await,
        ScrollTo => |it, context| context.act(async |action| action.scroll_to(&it.target).await).await,
        Drag, Upload, Download,
        Downloads => |_, context| Ok(DownloadList { downloads: downloads::downloads(context.tabs) }),
        WaitDownload => |_, context| downloads::await_download(context.tabs, context.progress).await,
    }
    "Keyboard and mouse" {
        Type, Press, KeyDown, KeyUp, Scroll, MouseClick,
        MouseMove => |it, context| context.act(async |action| action.mouse_move((it.x, it.y).into(), it.within.as_ref()).await).await,
        MouseDrag,
        MouseDown => |it, context| context.act(async |action| action.mouse_down(it.button).await).await,
        MouseUp => |it, context| context.act(async |action| action.mouse_up(it.button).await).await,
    }
    "Dialogs" { AnswerDialog, VerifyDialog, DialogSetup, DialogRemove, }
    "Waiting and verifying" {
        Wait, WaitNetwork, VerifyText,
        VerifyVisible => |it, context| verify(Expectation::Visible { role: &it.role, name: &it.name }, context).await,
        VerifyUrl => |it, context| verify(Expectation::Url { expected: &it.expected, exact: it.exact }, context).await,
        VerifyTitle => |it, context| verify(Expectation::Title { expected: &it.expected, exact: it.exact }, context).await,
        VerifyState,
        VerifyValue => |it, context| verify(Expectation::Value { target: &it.target, expected: &it.expected }, context).await,
        VerifyCount, VerifyTexts,
        VerifyMatch => |it, context| checks::expect_match(context.tab()?, &it, context.progress).await,
        VerifyAttribute => |it, context| checks::expect_attribute(context.tab()?, &it.target, &it.name, it.claim()?, context.progress).await.map(Verified::of),
        VerifyClass => |it, context| checks::expect_classes(context.tab()?, &it, context.progress).await.map(Verified::of),
        VerifyStorage => |it, context| checks::expect_item(context.tab()?, it.session, &it.name, it.claim()?, context.progress).await.map(Verified::of),
        VerifyCookie => |it, context| checks::expect_cookie(context.tabs, context.tab()?, &it.name, it.claim()?, context.progress).await.map(Verified::of),
        VerifyRequest => |it, context| checks::expect_request(context.tabs, context.tab()?, &it, context.progress).await.map(Verified::of),
        VerifyErrors,
    }
    "Scripting" {
        Eval, EvalOn, InitScript, Batch,
        PageTools => |_, context| Ok(PageToolList { tools: page_tools::list(context.tab()?, context.progress).await? }),
        CallPageTool => |it, context| page_tools::call(context.tab()?, (&it.name, &it.input.unwrap_or_default()), &context.reporting, context.progress).await,
    }
    "Console and network" { Diagnostics, Console, Network, NetworkWait, Har, }
    "Changing requests" { AddRoute, RouteHar, RouteSocket, Routes, Unroute, Headers, HttpAuth, }
    "Cookies and storage" { Cookies, CookieSet, CookiesClear, Storage, StorageSet, StorageClear, StorageSave, StorageLoad, }
    "Signing in" {
        Passkeys => |it, context| passkeys::manage(context.tabs, context.browser()?, it.action, it.id.as_deref()).await,
        AskPerson,
    }
    "Emulation" {
        Emulate, Permissions,
        Clock => |it, context| actions::change_clock(context.tabs, context.tab()?, &it, &context.reporting, context.progress).await,
    }
    "Pictures" { Screenshot, Baseline, Pdf, VideoStart, VideoStop, }
    "Traces" { TraceStart, TraceChunk, TraceStop, }
    "Audits" { Accessibility, Styles, Lighthouse, }
    "Performance" { Perf, PerfStart, PerfStop, PerfReport, PerfInsight, HeapSnapshot, }
    "Extensions" {
        ExtensionLoad, ListExtensions, ExtensionReload, ExtensionUnload, ExtensionOpen, ExtensionAction, ExtensionPanel, ExtensionCommand,
        ExtensionMenu, ExtensionPermissions, ExtensionStorage,
        ExtensionWorker,
    }
    "From the page to its code" {
        Source => |it, context| element_source::source_of(context.tab()?, &it.target, context.caller, context.progress).await,
        Pick,
    }
    "Debugging" { Debug, }
}

fn entries() -> impl Iterator<Item = &'static CatalogEntry> {
    CATALOG.iter().flat_map(|family| family.entries)
}

pub fn spec(name: &str) -> Option<&'static Spec> {
    entries().map(|entry| &entry.spec).find(|spec| spec.name == name)
}

/// Checks a call's arguments without touching a browser.
pub fn prepare(call: Call, caller: &Caller) -> Result<Prepared> {
    let Some(entry) = entries().find(|entry| entry.spec.name == call.command) else {
        return Err(unknown_command(&call.command, &[]));
    };
    entry.prepare(call, caller)
}

/// `others` are the caller's own commands, which may be what was meant.
pub fn unknown_command(name: &str, others: &[&str]) -> Error {
    let names = entries().map(|entry| entry.spec.name).chain(others.iter().copied());
    let hint = nearest(name, names)
        .map_or("run firn help".to_owned(), |near| format!("did you mean {near}? firn help lists them all"));
    Error::invalid(format!("there is no command {}", quote_short(name)), hint)
}
