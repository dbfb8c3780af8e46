//! Videos, traces of actions, and heap snapshots.

use firn_core::text::byte_size;

use super::pictures::FileSaved;
use super::*;
use crate::command::require_extension;

arguments! {
    /// Begin a video of the tab.
    #[derive(Default)]
    VideoStart {
        /// The most pixels across; the default is the viewport's.
        width: Option<u32>,
        /// The most pixels down; the default is the viewport's.
        height: Option<u32>,
    }
}

impl Command for VideoStart {
    type Output = RecordingStarted;
    const SPEC: Spec =
        Spec::new::<Self>("video-start", Needs::AnyTab, Effect::File).requires(Capability::Video);

    fn check(&self, _: &Caller) -> Result<()> {
        match [self.width, self.height].into_iter().flatten().find(|side| !(100..=4096).contains(side)) {
            Some(side) => {
                Err(Error::invalid(format!("a video cannot be {side} pixels on a side"), "give 100 to 4096"))
            }
            None => Ok(()),
        }
    }
}

to_file!(
    /// End the tab's video, and save it as AV1 in an .mp4 file.
    VideoStop
);

impl Command for VideoStop {
    type Output = VideoSaved;
    const SPEC: Spec =
        Spec::new::<Self>("video-stop", Needs::Tab, Effect::File).positional(&["path"]).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        require_extension(self.path.as_ref(), "a video", &["mp4"])
    }
}

arguments! {
    /// Begin a trace of your commands, with the pages, console and network of all your tabs.
    #[derive(Default)]
    TraceStart {
        /// Leave out the film of the page.
        no_screenshots: bool,
        /// Leave out the copies of the page before and after each command.
        no_snapshots: bool,

    }
}

impl Command for TraceStart {
    type Output = Tracing;
    const SPEC: Spec = Spec::new::<Self>("trace-start", Needs::Nothing, Effect::Trace).within_own_tabs();
}

arguments! {
    /// Group the commands that follow under a title in the trace.
    TraceChunk {
        /// The default is "chunk".
        title: Option<String>,
    }
}

impl Command for TraceChunk {
    type Output = ChunkStarted;
    const SPEC: Spec = Spec::new::<Self>("trace-chunk", Needs::Nothing, Effect::Trace)
        .positional(&["title"])
        .within_own_tabs()
        .example("Checkout");
}

to_file!(
    /// End the trace, and save it as a .zip for Playwright's trace viewer.
    TraceStop
);

impl Command for TraceStop {
    type Output = TraceSaved;
    const SPEC: Spec = Spec::new::<Self>("trace-stop", Needs::Nothing, Effect::Trace)
        .positional(&["path"])
        .within_own_tabs()
        .example("order.zip");
}

to_file!(
    /// Save the page's JavaScript heap as a .heapsnapshot for DevTools. Nothing in it is redacted.
    HeapSnapshot
);

impl Command for HeapSnapshot {
    type Output = FileSaved;
    const SPEC: Spec = Spec::new::<Self>("heap-snapshot", Needs::Tab, Effect::File)
        .positional(&["path"])
        .timeout_seconds(120)
        .requires(Capability::Profiling)
        .example("shop.heapsnapshot");
}

results! {
    RecordingStarted {
        recording: bool,
        #[serde(skip_serializing_if = "Option::is_none")] width: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")] height: Option<u32>,
        #[serde(skip)] tab: String,
    } => "recording {tab}";
    VideoSaved { recording: bool, #[serde(flatten)] file: FileSaved } => "{file}";
    Tracing { tracing: bool, screenshots: bool, snapshots: bool } => "tracing";
    ChunkStarted { chunk_started: bool, title: String } => "began {}", quote_short(title);
    TraceSaved { commands: usize, bytes: u64, path: PathBuf } =>
        "{}", saved(path, format!("{}, {}", count(*commands, "command"), byte_size(*bytes)));
}
