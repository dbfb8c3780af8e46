//! What goes to a file while it happens: videos, performance traces, heap snapshots and traces of actions.

use firn_chromium::cdp::tracing::HeapChunk;
use firn_chromium::{Reason, cdp};

use crate::remote_files::save_stream;
mod action_trace;
mod profile;
mod trace_file;
mod traced_tab;

use std::cell::RefCell;
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

pub(crate) use action_trace::ActionTrace;
pub use action_trace::{Step, TraceOptions};
use firn_core::{Code, Error, Progress, Result};
use firn_os::files::Staged;
pub use profile::ProfileOptions;

use crate::Tab;
use crate::browser::SideSession;
use crate::tab::Patience;

#[derive(Default)]
pub(crate) struct Recordings {
    /// The stream that the video goes to. A session films only once at a time, and a trace may use the tab's own.
    video: RefCell<Option<(SideSession, String)>>,
    profile: RefCell<Option<SideSession>>,
}

impl Recordings {
    pub fn are_under_way(&self) -> bool {
        self.video.borrow().is_some() || self.profile.borrow().is_some()
    }

    pub fn abandon(&self) {
        self.video.take();
        self.profile.take();
    }
}

fn already_recording(what: &str, command: &str) -> Error {
    Error::new(
        Code::RecordingState,
        format!("{what} is already being recorded"),
        format!("run firn {command}-stop first"),
    )
}

fn not_recording(what: &str, command: &str) -> Error {
    Error::new(
        Code::RecordingState,
        format!("no {what} is being recorded"),
        format!("run firn {command}-start first"),
    )
}

impl Tab {
    pub fn is_recording_video(&self) -> bool {
        self.recordings.video.borrow().is_some()
    }

    /// The picture is scaled down to fit the sizes that are given.
    pub async fn start_video(
        &self,
        width: Option<u32>,
        height: Option<u32>,
        progress: &Progress,
    ) -> Result<(u32, u32)> {
        if self.is_recording_video() {
            return Err(already_recording("a video", "video"));
        }
        let info = self.info(progress).await?;
        let size = (width.unwrap_or(info.viewport_width), height.unwrap_or(info.viewport_height));
        let side = self.browser.side_session(self).await?;
        let command = cdp::page::start_video(size.0, size.1);
        let method = command.method();
        let reply =
            self.try_call(Patience::Normal, &side.session, command, progress).await?.map_err(|refusal| {
                if refusal.reason == Reason::Unsupported {
                    Error::new(
                        Code::Unsupported,
                        format!("version {} of the browser cannot record video", self.browser.version()),
                        "update it, or use firn trace-start",
                    )
                } else {
                    self.browser.refusal(method, &refusal)
                }
            })?;
        self.recordings.video.replace(Some((side, reply.stream)));
        Ok(size)
    }

    /// Returns the file's size.
    pub async fn stop_video(&self, path: &Path, overwrite: bool) -> Result<u64> {
        let file = Staged::new(path, overwrite)?;
        let (side, stream) =
            self.recordings.video.take().ok_or_else(|| not_recording("video of this tab", "video"))?;
        let stopped = side.session.call(cdp::page::stop_video()).await;
        stopped.map_err(|_| {
            Error::new(Code::ProtocolError, "the browser could not finish the video", "record it again")
        })?;
        save_stream(&side.session, &stream, file, path).await
    }

    /// Returns the file's size.
    pub async fn heap_snapshot(&self, path: &Path, overwrite: bool, progress: &Progress) -> Result<u64> {
        let writing = Rc::new(RefCell::new(Some(Ok((Staged::private(path, overwrite)?, 0)))));
        self.main_document(progress).await?;
        let shared = writing.clone();
        let _subscription = self.session.on(move |HeapChunk { chunk }| {
            let append = |(mut file, bytes): (Staged, u64)| {
                file.write_all(chunk.as_bytes()).map(|()| (file, bytes + chunk.len() as u64))
            };
            shared.replace(shared.take().map(|written| written.and_then(append)));
        });
        let taken = self
            .call_with(Patience::HeavyWork, &self.session, cdp::tracing::take_heap_snapshot(), progress)
            .await;
        self.session.send(cdp::tracing::disable_heap_profiler());
        taken?;
        let written = writing.take().ok_or_else(|| Error::internal("the heap snapshot's file is gone"))?;
        let (file, bytes) = written.map_err(|cause| Error::file("write", path, &cause))?;
        file.publish().map(|()| bytes)
    }
}
