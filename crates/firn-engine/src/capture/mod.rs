//! What goes to a file while it happens: videos, performance traces, heap snapshots and traces of actions.

pub use action_trace::{begin_step, redact_in_trace, start_chunk, start_trace, stop_trace};
use firn_chromium::cdp::tracing::HeapChunk;
use firn_chromium::{Reason, cdp};
use firn_core::Hint;
pub use profile::{start_profile, stop_profile};

use crate::content;
use crate::page::{CallTimeout, Feature, SideSession, Tab};
use crate::streams::save_stream;

mod action_trace;
mod profile;
mod trace_file;
mod traced_tab;

use std::cell::RefCell;
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

pub use action_trace::{TraceOptions, TraceStep, is_tracing};
use firn_core::{Code, Error, Progress, Result};
use firn_os::files::Staged;
pub use profile::{ProfileOptions, last_profile};

#[derive(Default)]
struct Recordings {
    /// The video's session and stream. A session records only one at a time, and a trace may use the tab's own.
    video: RefCell<Option<(SideSession, String)>>,
    profile: RefCell<Option<SideSession>>,
}

fn recordings(tab: &Tab) -> &Recordings {
    tab.slots.get()
}

pub fn is_under_way(tab: &Tab) -> bool {
    recordings(tab).video.borrow().is_some() || recordings(tab).profile.borrow().is_some()
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_tab_ended(&self, tab: &Tab) {
        recordings(tab).video.take();
        recordings(tab).profile.take();
    }
}

fn already_recording(what: &str, kind: &str) -> Error {
    Error::new(
        Code::RecordingState,
        format!("{what} is already being recorded"),
        Hint::StopRecording { kind: kind.into() },
    )
}

fn not_recording(what: &str, kind: &str) -> Error {
    Error::new(
        Code::RecordingState,
        format!("no {what} is being recorded"),
        Hint::StartRecording { kind: kind.into() },
    )
}

pub fn is_recording_video(tab: &Tab) -> bool {
    recordings(tab).video.borrow().is_some()
}

/// The picture is scaled down to fit the sizes that are given.
pub async fn start_video(
    tab: &Tab,
    width: Option<u32>,
    height: Option<u32>,
    progress: &Progress,
) -> Result<(u32, u32)> {
    if is_recording_video(tab) {
        return Err(already_recording("a video", "video"));
    }
    firn_core::runtime::NewerFeature::VIDEO.require(tab.browser.version())?;
    let info = content::info(tab, progress).await?;
    let size = (width.unwrap_or(info.viewport_width), height.unwrap_or(info.viewport_height));
    let side = tab.browser.side_session(tab).await?;
    let command = cdp::page::start_video(size.0, size.1);
    let method = command.method();
    let reply =
        tab.try_call(CallTimeout::Normal, &side.session, command, progress).await?.map_err(|refusal| {
            if refusal.reason == Reason::Unsupported {
                Error::new(
                    Code::Unsupported,
                    format!("version {} of the browser cannot record video", tab.browser.version()),
                    Hint::TraceInsteadOfVideo,
                )
            } else {
                tab.browser.refusal(method, &refusal)
            }
        })?;
    recordings(tab).video.replace(Some((side, reply.stream)));
    Ok(size)
}

/// Returns the file's size.
pub async fn stop_video(tab: &Tab, path: &Path, overwrite: bool) -> Result<u64> {
    let file = Staged::new(path, overwrite)?;
    let (side, stream) =
        recordings(tab).video.take().ok_or_else(|| not_recording("video of this tab", "video"))?;
    let stopped = side.session.call(cdp::page::stop_video()).await;
    stopped.map_err(|_| {
        Error::new(Code::ProtocolError, "the browser could not finish the video", "record it again")
    })?;
    save_stream(&side.session, &stream, file, path).await
}

/// Returns the file's size.
pub async fn heap_snapshot(tab: &Tab, path: &Path, overwrite: bool, progress: &Progress) -> Result<u64> {
    let writing = Rc::new(RefCell::new(Some(Ok((Staged::private(path, overwrite)?, 0)))));
    tab.main_document(progress).await?;
    let shared = writing.clone();
    let _subscription = tab.session.on(move |HeapChunk { chunk }| {
        let append = |(mut file, bytes): (Staged, u64)| {
            file.write_all(chunk.as_bytes()).map(|()| (file, bytes + chunk.len() as u64))
        };
        shared.replace(shared.take().map(|written| written.and_then(append)));
    });
    let taken = tab
        .call_with(CallTimeout::HeavyWork, &tab.session, cdp::tracing::take_heap_snapshot(), progress)
        .await;
    tab.session.send(cdp::tracing::disable_heap_profiler());
    taken?;
    let written = writing.take().ok_or_else(|| Error::internal("the heap snapshot's file is gone"))?;
    let (file, bytes) = written.map_err(|cause| Error::file("write", path, &cause))?;
    file.publish().map(|()| bytes)
}
