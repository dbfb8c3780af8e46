//! `Page`: loading, dialogs, scripts for new documents, and pictures.

use serde::Serialize;

use crate::command::{commands, payloads};
use crate::events::{FrameInfo, Subscribed};

/// A part of the page in CSS pixels, and the scale at which it is captured.
#[derive(Serialize)]
pub struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scale: f64,
}

/// `jpeg` or `webp`, and its quality.
pub type Lossy = (&'static str, u32);

payloads! {
    Navigated { loader_id: String, error_text: String }
    HistoryEntry { id: i64, url: String, title: String }
    History { current_index: usize, entries: Vec<HistoryEntry> }
    FrameTree { frame: FrameInfo, child_frames: Vec<FrameTree> }
    Frames { frame_tree: FrameTree }
    InitScript { identifier: String }
    /// `data` is base64.
    Picture { data: String }
    Stream { stream: String }
    Viewport { client_width: f64, scale: Option<f64> }
    Metrics { layout_viewport: Viewport, css_layout_viewport: Viewport, css_visual_viewport: Viewport }
    FrameSize { device_width: f64, device_height: f64 }
    ScreencastFrame { data: String, metadata: FrameSize, session_id: i64 }
}

impl Subscribed for ScreencastFrame {
    const METHOD: &str = "Page.screencastFrame";
}

commands! {
    enable() = "Page.enable" {};
    bypass_csp() = "Page.setBypassCSP" {"enabled": true};
    set_content(frame: &str, html: &str) = "Page.setDocumentContent" {"frameId": frame, "html": html};
    bring_to_front() = "Page.bringToFront" {};
    navigate(url: &str) -> Navigated = "Page.navigate" {"url": url};
    reload() = "Page.reload" {};
    stop_loading() = "Page.stopLoading" {};
    history() -> History = "Page.getNavigationHistory" {};
    go_to(entry: &HistoryEntry) = "Page.navigateToHistoryEntry" {"entryId": entry.id};
    reset_history() = "Page.resetNavigationHistory" {};
    frames() -> Frames = "Page.getFrameTree" {};
    create_world(frame: &str, name: &str) = "Page.createIsolatedWorld" {"frameId": frame, "worldName": name};
    /// With `at_once`, it also runs in the documents that are there.
    add_init_script(source: &str, world: Option<&str>, at_once: bool) -> InitScript =
        "Page.addScriptToEvaluateOnNewDocument" {"source": source, "worldName": world, "runImmediately": at_once};
    remove_init_script(script: &InitScript) = "Page.removeScriptToEvaluateOnNewDocument" {"identifier": script.identifier};
    answer_dialog(accept: bool, text: &str) = "Page.handleJavaScriptDialog" {"accept": accept, "promptText": text};
    intercept_file_chooser(enabled: bool) = "Page.setInterceptFileChooserDialog" {"enabled": enabled};
    metrics() -> Metrics = "Page.getLayoutMetrics" {};
    /// A PNG unless it is lossy, and of the viewport unless it has a clip.
    screenshot(lossy: Option<Lossy>, clip: Option<Clip>, beyond_viewport: bool) -> Picture = "Page.captureScreenshot" {
        "format": lossy.map(|(format, _)| format), "quality": lossy.map(|(_, quality)| quality), "clip": clip,
        "captureBeyondViewport": beyond_viewport, "optimizeForSpeed": true,
    };
    print_to_pdf(inches: (f64, f64), landscape: bool, prefer_css_size: bool) -> Stream = "Page.printToPDF" {
        "paperWidth": inches.0, "paperHeight": inches.1, "landscape": landscape, "printBackground": true,
        "preferCSSPageSize": prefer_css_size, "generateTaggedPDF": true, "transferMode": "ReturnAsStream",
    };
    start_video(width: u32, height: u32) -> Stream = "Page.startScreenRecording" {"maxWidth": width, "maxHeight": height};
    stop_video() = "Page.stopScreenRecording" {};
    start_screencast(quality: u32, longest_side: u32) =
        "Page.startScreencast" {"format": "jpeg", "quality": quality, "maxWidth": longest_side, "maxHeight": longest_side};
    acknowledge(frame: &ScreencastFrame) = "Page.screencastFrameAck" {"sessionId": frame.session_id};
    stop_screencast() = "Page.stopScreencast" {};
}
