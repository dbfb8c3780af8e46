//! `Input`: trusted events. Points are CSS pixels in the top viewport.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::Command;
use crate::command::commands;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum MouseAction {
    MouseMoved,
    MousePressed,
    MouseReleased,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MouseEvent {
    pub r#type: MouseAction,
    pub x: f64,
    pub y: f64,
    pub click_count: u32,
    /// `left`, `right`, `middle` or `none`.
    pub button: String,
    /// A bit for each button that is held.
    pub buttons: u8,
    pub modifiers: u8,
    pub force: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum KeyAction {
    KeyDown,
    /// For a key that types nothing.
    RawKeyDown,
    #[default]
    KeyUp,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyEvent<'a> {
    pub r#type: KeyAction,
    pub key: &'a str,
    pub code: &'a str,
    pub text: &'a str,
    pub windows_virtual_key_code: u8,
    /// With any value here, a key that the page leaves goes on to the browser's own shortcuts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native_virtual_key_code: Option<u8>,
    pub location: u8,
    pub modifiers: u8,
    /// Editing commands, such as `selectAll`.
    pub commands: Vec<&'a str>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum DragAction {
    DragEnter,
    DragOver,
    Drop,
    DragCancel,
}

/// What an HTML drag carries. Only the browser looks inside.
#[derive(Clone, Debug, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct DragData(Value);

impl DragData {
    pub fn of_files(paths: &[PathBuf]) -> Self {
        let (files, copy_link_or_move) =
            (Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())), 1 | 2 | 16);
        Self(json!({"items": [], "files": files, "dragOperationsMask": copy_link_or_move}))
    }
}

pub fn mouse(event: MouseEvent) -> Command {
    Command::new("Input.dispatchMouseEvent", json!(event))
}

pub fn key(event: KeyEvent) -> Command {
    Command::new("Input.dispatchKeyEvent", json!(event))
}

commands! {
    wheel(at: (f64, f64), by: (f64, f64)) =
        "Input.dispatchMouseEvent" {"type": "mouseWheel", "x": at.0, "y": at.1, "deltaX": by.0, "deltaY": by.1};
    insert_text(text: &str) = "Input.insertText" {"text": text};
    touch_start(at: (f64, f64)) = "Input.dispatchTouchEvent" {"type": "touchStart", "touchPoints": [{"x": at.0, "y": at.1}]};
    touch_end() = "Input.dispatchTouchEvent" {"type": "touchEnd", "touchPoints": []};
    drag(action: DragAction, at: (f64, f64), data: &DragData, modifiers: u8) =
        "Input.dispatchDragEvent" {"type": action, "x": at.0, "y": at.1, "data": data, "modifiers": modifiers};
    intercept_drags(enabled: bool) = "Input.setInterceptDrags" {"enabled": enabled};
}
