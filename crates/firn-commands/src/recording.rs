//! Videos, traces of actions, and heap snapshots.

use firn_engine::capture;
use firn_engine::capture::TraceOptions;

use super::*;

impl Handler for VideoStart {
    async fn run(self, context: &Context<'_>) -> Result<RecordingStarted> {
        let tab = context.tab()?;
        let (width, height) = capture::start_video(tab, self.width, self.height, context.progress).await?;
        Ok(RecordingStarted { recording: true, width: Some(width), height: Some(height), tab: tab.id() })
    }
}

impl Handler for VideoStop {
    async fn run(self, context: &Context<'_>) -> Result<VideoSaved> {
        let path = context.artifact(self.path.as_deref(), "video.mp4")?;
        let bytes = capture::stop_video(context.tab()?, &path, self.overwrite).await?;
        Ok(VideoSaved { recording: false, file: FileSaved { bytes, path } })
    }
}

impl Handler for TraceStart {
    async fn run(self, context: &Context<'_>) -> Result<Tracing> {
        let options = TraceOptions { screenshots: !self.no_screenshots, snapshots: !self.no_snapshots };
        capture::start_trace(context.tabs, &context.home.scratch(), options).await?;
        Ok(Tracing { tracing: true, screenshots: options.screenshots, snapshots: options.snapshots })
    }
}

impl Handler for TraceChunk {
    async fn run(self, context: &Context<'_>) -> Result<ChunkStarted> {
        let title = self.title.unwrap_or("chunk".into());
        capture::start_chunk(context.tabs, &title)?;
        Ok(ChunkStarted { chunk_started: true, title })
    }
}

impl Handler for TraceStop {
    async fn run(self, context: &Context<'_>) -> Result<TraceSaved> {
        let mut path = context.artifact(self.path.as_deref(), "trace.zip")?;
        if path.extension().is_none_or(|extension| extension != "zip") && !path.is_dir() {
            path.add_extension("zip");
        }
        let (commands, bytes) = capture::stop_trace(context.tabs, &path, self.overwrite).await?;
        Ok(TraceSaved { commands, bytes, path })
    }
}

impl Handler for HeapSnapshot {
    async fn run(self, context: &Context<'_>) -> Result<FileSaved> {
        let path = context.artifact(self.path.as_deref(), "page.heapsnapshot")?;
        let bytes = capture::heap_snapshot(context.tab()?, &path, self.overwrite, context.progress).await?;
        Ok(FileSaved { bytes, path })
    }
}
