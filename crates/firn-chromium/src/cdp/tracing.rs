//! `Tracing` and `HeapProfiler`.

use crate::command::{commands, payloads};
use crate::events::Subscribed;

payloads! {
    Complete { stream: String, data_loss_occurred: bool }
    HeapChunk { chunk: String }
}

impl Subscribed for Complete {
    const METHOD: &str = "Tracing.tracingComplete";
}

impl Subscribed for HeapChunk {
    const METHOD: &str = "HeapProfiler.addHeapSnapshotChunk";
}

commands! {
    start(categories: &[&str], buffer_kb: u32) = "Tracing.start" {
        "transferMode": "ReturnAsStream",
        "traceConfig": {"includedCategories": categories, "excludedCategories": ["*"], "traceBufferSizeInKb": buffer_kb},
    };
    end() = "Tracing.end" {};
    take_heap_snapshot() = "HeapProfiler.takeHeapSnapshot" {};
    disable_heap_profiler() = "HeapProfiler.disable" {};
}
