//! Key events.

use std::rc::Rc;

use firn_chromium::cdp::input::{KeyAction, KeyEvent};
use firn_chromium::{Command, cdp};
use firn_core::{Progress, Result};

use super::dispatch;
use super::keys::{ALT, CONTROL, Chord, Key, META, SHIFT};
use crate::page::Tab;

/// On macOS the menu bar handles these shortcuts, so a key event must name the editing command.
const MAC_COMMANDS: &[(&str, &str)] =
    &[("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo")];

fn key_event(tab: &Tab, key: &Key, down: bool) -> Command {
    let held = &mut super::devices(tab).borrow_mut().modifiers;
    *held = if down { *held | key.modifier() } else { *held & !key.modifier() };
    let shifted = key.shifted.filter(|_| *held & SHIFT != 0).map(String::from);
    let types = down && *held & (ALT | CONTROL | META) == 0;
    let text = if types { shifted.as_ref().unwrap_or(&key.text) } else { "" };
    let kind = match (down, text) {
        (false, _) => KeyAction::KeyUp,
        (true, "") => KeyAction::RawKeyDown,
        (true, _) => KeyAction::KeyDown,
    };
    let is_command = firn_os::system::IS_MACOS && down && *held == META;
    let commands =
        MAC_COMMANDS.iter().filter(|(name, _)| is_command && *name == key.name).map(|(_, command)| *command);
    cdp::input::key(KeyEvent {
        r#type: kind,
        key: shifted.as_ref().unwrap_or(&key.name),
        code: &key.code,
        text,
        windows_virtual_key_code: key.key_code,
        native_virtual_key_code: None,
        location: u8::from(key.modifier() != 0),
        modifiers: *held | if key.needs_shift { SHIFT } else { 0 },
        commands: commands.collect(),
    })
}

pub(crate) async fn send_key(tab: &Rc<Tab>, key: &Key, down: bool, progress: &Progress) -> Result<()> {
    dispatch(tab, vec![key_event(tab, key, down)], progress).await
}

pub(crate) async fn send_chord(tab: &Rc<Tab>, chord: &Chord, progress: &Progress) -> Result<()> {
    let held = super::devices(tab).borrow().modifiers;
    let mut events: Vec<_> = chord.0.iter().map(|key| key_event(tab, key, true)).collect();
    events.extend(chord.0.iter().rev().map(|key| key_event(tab, key, false)));
    super::devices(tab).borrow_mut().modifiers = held;
    dispatch(tab, events, progress).await
}

/// Presses a shortcut of the browser's, such as an extension's.
pub(crate) async fn send_shortcut(tab: &Rc<Tab>, Chord(keys): &Chord, progress: &Progress) -> Result<()> {
    let modifiers = keys.iter().fold(0, |all, key| all | key.modifier());
    let event = |key: &Key, kind| {
        cdp::input::key(KeyEvent {
            r#type: kind,
            key: &key.name,
            code: &key.code,
            windows_virtual_key_code: key.key_code,
            native_virtual_key_code: Some(key.key_code),
            modifiers,
            ..KeyEvent::default()
        })
    };
    let events = keys
        .last()
        .into_iter()
        .flat_map(|key| [event(key, KeyAction::RawKeyDown), event(key, KeyAction::KeyUp)]);
    dispatch(tab, events.collect(), progress).await
}

/// Types one key after another, each once the page has handled the last.
pub(crate) async fn send_keystrokes(tab: &Rc<Tab>, text: &str, progress: &Progress) -> Result<()> {
    for character in text.replace("\r\n", "\n").chars() {
        // A key event carries only as much text as a key types.
        if character.len_utf16() > 1 {
            insert_text(tab, &character.to_string(), progress).await?;
        } else {
            send_chord(tab, &Chord(vec![Key::for_character(character)]), progress).await?;
        }
    }
    Ok(())
}

/// Replaces the selection in one step, as pasting does.
pub(crate) async fn insert_text(tab: &Rc<Tab>, text: &str, progress: &Progress) -> Result<()> {
    if text.is_empty() {
        return send_chord(tab, &"Backspace".parse()?, progress).await;
    }
    dispatch(tab, vec![cdp::input::insert_text(text)], progress).await
}
