//! The command catalog: each command's arguments, effect and handler, defined once.
//! It knows nothing about who calls, or how browsers and tabs are owned.

mod accessibility;
mod acting;
mod batch;
mod command;
mod console;
mod cookies;
mod debugging;
mod dialogs;
mod emulation;
mod extensions;
mod forms;
mod headers;
mod keyboard;
mod lighthouse;
mod mouse;
mod navigation;
mod network;
mod paging;
mod performance;
mod pictures;
mod recording;
mod routing;
mod scripting;
mod seeing;
mod storage;
mod styles;
mod tabs;
mod verifying;

use firn_core::spec::Spec;
use firn_core::text::{nearest, quote_short};
use firn_core::wire::{Call, Caller};
use firn_core::{Error, Result};

pub use command::{Context, Host, Output, Prepared};
use command::{Entry, entry};

pub struct Family {
    pub title: &'static str,
    entries: &'static [Entry],
}

impl Family {
    pub fn specs(&self) -> impl Iterator<Item = &'static Spec> {
        self.entries.iter().map(|entry| &entry.spec)
    }
}

macro_rules! catalog {
    ($($title:literal: $($command:ty),*;)*) => {
        pub const CATALOG: &[Family] = &[$(Family { title: $title, entries: &[$(entry::<$command>()),*] }),*];
    };
}

catalog! {
    "Navigation": navigation::Open, navigation::Back, navigation::Forward, navigation::Reload, navigation::Search,
        navigation::Read;
    "Tabs": tabs::Tabs, tabs::NewTab, tabs::SwitchTab, tabs::CloseTab, tabs::Resize;
    "Seeing": seeing::Snapshot, seeing::Find, seeing::Text, seeing::Html, seeing::Info, seeing::Options;
    "Elements": acting::Click, acting::DoubleClick, acting::Tap, acting::Hover, acting::Focus, acting::Fill, forms::FillForm,
        acting::Select, acting::Check, acting::Uncheck, acting::ScrollTo, acting::Drag, acting::Upload,
        acting::Download, tabs::Downloads, tabs::WaitDownload;
    "Keyboard and mouse": keyboard::Type, keyboard::Press, keyboard::KeyDown, keyboard::KeyUp, mouse::Scroll,
        mouse::MouseClick, mouse::MouseMove, mouse::MouseDrag, mouse::MouseDown, mouse::MouseUp;
    "Dialogs": dialogs::Answer, dialogs::VerifyDialog, dialogs::DialogSetup, dialogs::DialogRemove;
    "Waiting and verifying": verifying::Wait, verifying::WaitNetwork, verifying::VerifyText, verifying::VerifyVisible,
        verifying::VerifyUrl, verifying::VerifyTitle, verifying::VerifyState, verifying::VerifyValue, verifying::VerifyCount,
        verifying::VerifyErrors;
    "Scripting": scripting::Eval, scripting::EvalOn, batch::Batch;
    "Console and network": console::Diagnostics, console::Console, network::Network, network::NetworkWait, network::Har,
        console::Capture;
    "Changing requests": routing::AddRoute, routing::RouteSocket, routing::Routes, routing::Unroute, headers::Headers,
        headers::HttpAuth;
    "Cookies and storage": cookies::Cookies, cookies::CookieSet, cookies::CookiesClear, storage::Storage,
        storage::StorageSet, storage::StorageClear, storage::StorageSave, storage::StorageLoad;
    "Emulation": emulation::Emulate, emulation::Permissions;
    "Pictures": pictures::Screenshot, pictures::Baseline, pictures::Pdf, recording::VideoStart, recording::VideoStop;
    "Traces": recording::TraceStart, recording::TraceChunk, recording::TraceStop;
    "Audits": accessibility::Accessibility, styles::Styles, lighthouse::Lighthouse;
    "Performance": performance::Perf, performance::PerfStart, performance::PerfStop, performance::PerfReport,
        performance::PerfInsight, recording::HeapSnapshot;
    "Extensions": extensions::Load, extensions::List, extensions::Reload, extensions::Unload, extensions::Open,
        extensions::Action, extensions::Storage, extensions::Worker;
    "Debugging": debugging::Debug;
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    CATALOG.iter().flat_map(|family| family.entries)
}

pub fn spec(name: &str) -> Option<&'static Spec> {
    entries().map(|entry| &entry.spec).find(|spec| spec.is_called(name))
}

/// Checks a call's arguments without touching a browser.
pub fn prepare(call: Call, caller: &Caller) -> Result<Prepared> {
    let Some(entry) = entries().find(|entry| entry.spec.is_called(&call.command)) else {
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
