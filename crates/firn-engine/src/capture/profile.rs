//! Performance traces, in the format that DevTools loads.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use firn_chromium::{Reason, cdp};
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_os::files::Staged;
use firn_protocol::Notice;
use flate2::write::GzEncoder;
use serde_json::Value;
use tokio::sync::mpsc::unbounded_channel;
use url::Url;

use super::{already_recording, not_recording, recordings};
use crate::navigation::Destination;
use crate::page::{CallTimeout, Tab, TabSet, protocol_error};
use crate::{actions, navigation};

const CATEGORIES: &[&str] = &[
    "blink.console",
    "blink.user_timing",
    "devtools.timeline",
    "disabled-by-default-devtools.timeline",
    "disabled-by-default-devtools.timeline.frame",
    "disabled-by-default-devtools.timeline.stack",
    "disabled-by-default-layout_shift.debug",
    "disabled-by-default-v8.cpu_profiler",
    "loading",
    "navigation",
    "rail",
    "v8",
    "v8.execute",
];
/// Trace categories that slow the page down, or include the source of all its scripts.
const DETAILED_CATEGORIES: &[&str] = &[
    "disabled-by-default-blink.debug",
    "disabled-by-default-devtools.target-rundown",
    "disabled-by-default-devtools.timeline.invalidationTracking",
    "disabled-by-default-devtools.v8-source-rundown",
    "disabled-by-default-devtools.v8-source-rundown-sources",
];
const BUFFER_KB: u32 = 400_000;
/// The longest wait for network idle, for a page whose requests never end.
const IDLE_WAIT: Duration = Duration::from_secs(10);
/// How long a loaded page is watched for the layout shifts that its timers cause.
const AFTERMATH: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct ProfileOptions {
    pub reload: bool,
    pub ignore_cache: bool,
    pub detailed: bool,
}

/// The browser writes one event on each line. Only those about a URL can hold credentials.
fn write_redacted(line: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let Some(text) =
        std::str::from_utf8(line).ok().filter(|text| text.contains("://") || text.contains("\"headers\""))
    else {
        return out.write_all(line);
    };
    let event = text.trim_end().trim_end_matches(',');
    let mut parsed =
        text.contains("\"headers\":[").then(|| serde_json::from_str::<Value>(event).ok()).flatten();
    let headers = parsed.as_mut().and_then(|event| event.pointer_mut("/args/data/headers")?.as_array_mut());
    for header in headers.into_iter().flatten() {
        header["value"] = redact::header(
            header["name"].as_str().unwrap_or_default(),
            header["value"].as_str().unwrap_or_default(),
        )
        .into();
    }
    let rewritten = parsed.map(|parsed| format!("{parsed}{}", &text[event.len()..]));
    out.write_all(redact::text(rewritten.as_deref().unwrap_or(text)).as_bytes())
}

/// The performance trace that was last recorded or read.
#[derive(Default)]
struct LastProfile(RefCell<Option<PathBuf>>);

pub fn last_profile(tabs: &TabSet) -> &RefCell<Option<PathBuf>> {
    &tabs.slots.get::<LastProfile>().0
}

pub async fn start_profile(tab: &Tab, options: ProfileOptions, progress: &Progress) -> Result<()> {
    if recordings(tab).profile.borrow().is_some() {
        return Err(already_recording("a performance trace", "perf"));
    }
    tab.main_document(progress).await?;
    // The trace ends with this session, should the command be cancelled.
    let side = tab.browser.side_session(tab).await?;
    let categories = [CATEGORIES, if options.detailed { DETAILED_CATEGORIES } else { &[] }].concat();
    let command = cdp::tracing::start(&categories, BUFFER_KB);
    let method = command.method();
    tab.try_call(CallTimeout::Normal, &side.session, command, progress).await?.map_err(|refusal| {
        match refusal.reason {
            Reason::Busy => Error::new(
                Code::ProfileBusy,
                "the browser is recording a performance trace of another tab",
                Hint::WaitForOtherTrace,
            ),
            _ => tab.browser.refusal(method, &refusal),
        }
    })?;
    if options.ignore_cache {
        side.session.send(cdp::network::enable());
        tab.call(&side.session, cdp::network::disable_cache(true), progress).await?;
    }
    if options.reload {
        load_afresh(tab, progress).await?;
    }
    recordings(tab).profile.replace(Some(side));
    Ok(())
}

async fn load_afresh(tab: &Tab, progress: &Progress) -> Result<()> {
    let url = Url::parse(&tab.state().url).map_err(Error::internal)?;
    // Going to a URL with a fragment would only scroll.
    navigation::navigate(
        tab,
        if url.fragment().is_some() { Destination::Reload } else { Destination::Url(&url) },
        progress,
    )
    .await?;
    _ = actions::wait_for_idle_network(tab, &Progress::new(None, IDLE_WAIT)).await;
    tokio::time::sleep(AFTERMATH).await;
    Ok(())
}

/// Writes the performance trace, compressed if `path` ends in `.gz`.
pub async fn stop_profile(tab: &Tab, path: &Path, overwrite: bool, progress: &Progress) -> Result<()> {
    if recordings(tab).profile.borrow().is_none() {
        return Err(not_recording("performance trace of this tab", "perf"));
    }
    let mut file = Staged::private(path, overwrite)?;
    // An interaction or layout shift enters the trace only once a frame is shown, which a screenshot forces.
    _ = tokio::time::timeout(
        AFTERMATH,
        tab.session.call(cdp::page::screenshot(Some(("jpeg", 0)), None, false)),
    )
    .await;
    tab.await_redrawing(progress).await;
    let side = recordings(tab)
        .profile
        .take()
        .ok_or_else(|| not_recording("performance trace of this tab", "perf"))?;
    let (completed, mut completion) = unbounded_channel();
    let _subscription = side.session.on(move |event: cdp::tracing::Complete| _ = completed.send(event));
    side.session.send(cdp::tracing::end());
    let event = tokio::time::timeout_at(progress.deadline(), completion.recv()).await.ok().flatten();
    let event =
        event.ok_or_else(|| protocol_error(cdp::tracing::end().method(), "it gave no trace in time"))?;
    if event.data_loss_occurred {
        tab.notify(Notice::ProfileOverrun);
    }
    let copy = async |out: &mut dyn Write| {
        let (mut out, mut rest) = (io::BufWriter::new(out), Vec::new());
        let take = |piece: &[u8]| {
            rest.extend_from_slice(piece);
            let whole = rest.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
            rest.drain(..whole)
                .as_slice()
                .split_inclusive(|byte| *byte == b'\n')
                .try_for_each(|line| write_redacted(line, &mut out))
        };
        side.session.read_stream(&event.stream, take).await?;
        write_redacted(&rest, &mut out).and_then(|()| out.flush())
    };
    let written = if path.extension().is_some_and(|extension| extension == "gz") {
        let mut packer = GzEncoder::new(&mut file, flate2::Compression::fast());
        copy(&mut packer).await.and_then(|()| packer.try_finish())
    } else {
        copy(&mut file).await
    };
    written.map_err(|cause| Error::file("write", path, &cause))?;
    file.publish()
}
