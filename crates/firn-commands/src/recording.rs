//! Videos, traces of actions, and heap snapshots.

use std::path::PathBuf;

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{byte_size, count, quote_short};
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::recording::TraceOptions;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments, require_extension, saved};

/// Declares the arguments of a command that only writes one file.
macro_rules! to_file {
    ($(#[$meta:meta])* $name:ident) => {
        arguments! {
            $(#[$meta])*
            $name {
                /// The default is a new file in firn's artifacts folder.
                path: Option<PathBuf>,
                /// Replace the file if it exists.
                #[serde(default)]
                overwrite: bool,
            }
        }
    };
}
pub(crate) use to_file;

arguments! {
    /// Begin a video of the tab.
    VideoStart {
        /// The most pixels across; the default is the viewport's.
        width: Option<u32>,
        /// The most pixels down; the default is the viewport's.
        height: Option<u32>,
    }
}

impl Command for VideoStart {
    const SPEC: Spec = Spec::new::<Self>("video-start", Needs::AnyTab, Effect::File);

    fn check(&self, _: &Caller) -> Result<()> {
        match [self.width, self.height].into_iter().flatten().find(|side| !(100..=4096).contains(side)) {
            Some(side) => {
                Err(Error::invalid(format!("a video cannot be {side} pixels on a side"), "give 100 to 4096"))
            }
            None => Ok(()),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let tab = context.tab()?;
        let (width, height) = tab.start_video(self.width, self.height, context.progress).await?;
        Ok(Said {
            text: format!("recording {}", tab.id()),
            data: json!({"recording": true, "width": width, "height": height}),
        })
    }
}

to_file!(
    /// End the tab's video, and save it as AV1 in an .mp4 file.
    VideoStop
);

impl Command for VideoStop {
    const SPEC: Spec =
        Spec::new::<Self>("video-stop", Needs::Tab, Effect::File).positional(&["path"]).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        require_extension(self.path.as_ref(), "a video", &["mp4"])
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let path = context.artifact(self.path.as_deref(), "video.mp4")?;
        let bytes = context.tab()?.stop_video(&path, self.overwrite).await?;
        Ok(saved(&path, &byte_size(bytes), json!({"recording": false, "deferred": false, "bytes": bytes})))
    }
}

arguments! {
    /// Begin a trace of your commands, with the pages, console and network of all your tabs.
    TraceStart {
        /// Leave out the film of the page.
        #[serde(default)]
        no_screenshots: bool,
        /// Leave out the copies of the page before and after each command.
        #[serde(default)]
        no_snapshots: bool,
        /// Has no effect, since commands have no source files.
        #[serde(default)]
        sources: bool,
    }
}

impl Command for TraceStart {
    const SPEC: Spec = Spec::new::<Self>("trace-start", Needs::Nothing, Effect::File);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let options = TraceOptions { screenshots: !self.no_screenshots, snapshots: !self.no_snapshots };
        context.tabs.start_trace(&context.home.scratch(), options).await?;
        let text = if self.sources { "tracing, without sources: commands have none" } else { "tracing" };
        Ok(Said {
            text: text.into(),
            data: json!({"tracing": true, "screenshots": options.screenshots, "snapshots": options.snapshots, "sources": false}),
        })
    }
}

arguments! {
    /// Group the commands that follow under a title in the trace.
    TraceChunk {
        /// The default is "chunk".
        title: Option<String>,
    }
}

impl Command for TraceChunk {
    const SPEC: Spec = Spec::new::<Self>("trace-chunk", Needs::Nothing, Effect::File).positional(&["title"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let title = self.title.unwrap_or("chunk".into());
        context.tabs.start_chunk(&title)?;
        Ok(Said {
            text: format!("began {}", quote_short(&title)),
            data: json!({"chunk_started": true, "title": title}),
        })
    }
}

to_file!(
    /// End the trace, and save it as a .zip for Playwright's trace viewer.
    TraceStop
);

impl Command for TraceStop {
    const SPEC: Spec = Spec::new::<Self>("trace-stop", Needs::Nothing, Effect::File).positional(&["path"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let mut path = context.artifact(self.path.as_deref(), "trace.zip")?;
        if path.extension().is_none_or(|extension| extension != "zip") && !path.is_dir() {
            path.add_extension("zip");
        }
        let (commands, bytes) = context.tabs.stop_trace(&path, self.overwrite).await?;
        Ok(saved(
            &path,
            &format!("{}, {}", count(commands, "command"), byte_size(bytes)),
            json!({"commands": commands, "bytes": bytes}),
        ))
    }
}

to_file!(
    /// Save the page's JavaScript heap as a .heapsnapshot for DevTools. Nothing in it is redacted.
    HeapSnapshot
);

impl Command for HeapSnapshot {
    const SPEC: Spec = Spec::new::<Self>("heap-snapshot", Needs::Tab, Effect::File)
        .positional(&["path"])
        .timeout_seconds(120);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let path = context.artifact(self.path.as_deref(), "page.heapsnapshot")?;
        let bytes = context.tab()?.heap_snapshot(&path, self.overwrite, context.progress).await?;
        Ok(saved(&path, &byte_size(bytes), json!({"bytes": bytes})))
    }
}
