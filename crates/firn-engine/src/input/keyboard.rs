//! Key events.

use std::rc::Rc;

use firn_chromium::cdp::input::{KeyAction, KeyEvent};
use firn_chromium::{Command, cdp};
use firn_core::system::System;
use firn_core::{Progress, Result};

use super::keys::{ALT, CONTROL, Chord, Key, META, SHIFT};
use super::{dispatch, mac_keys};
use crate::page::Tab;

/// `held` are the modifiers that are down, which the key may change.
fn event_on(system: System, held: &mut u8, key: &Key, down: bool) -> Command {
    let key = &key.on(system);
    *held = if down { *held | key.modifier() } else { *held & !key.modifier() };
    let shifted = key.shifted.filter(|_| *held & SHIFT != 0).map(String::from);
    let types = down && *held & (ALT | CONTROL | META) == 0;
    let text = if types { shifted.as_ref().unwrap_or(&key.text) } else { "" };
    let kind = match (down, text) {
        (false, _) => KeyAction::KeyUp,
        (true, "") => KeyAction::RawKeyDown,
        (true, _) => KeyAction::KeyDown,
    };
    let commands = if system == System::MacOs && down {
        mac_keys::editing_commands(*held, &key.code)
    } else {
        Vec::new()
    };
    cdp::input::key(KeyEvent {
        r#type: kind,
        key: shifted.as_ref().unwrap_or(&key.name),
        code: &key.code,
        text,
        windows_virtual_key_code: key.key_code,
        native_virtual_key_code: None,
        location: u8::from(key.modifier() != 0),
        modifiers: *held | if key.needs_shift { SHIFT } else { 0 },
        commands: commands.iter().map(String::as_str).collect(),
    })
}

fn key_event(tab: &Tab, key: &Key, down: bool) -> Command {
    event_on(tab.browser.system.get(), &mut super::devices(tab).borrow_mut().modifiers, key, down)
}

fn native_key_code(system: System, key: &Key) -> Option<u8> {
    if system == System::MacOs { mac_keys::key_code(key) } else { Some(key.key_code) }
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
            native_virtual_key_code: native_key_code(tab.browser.system.get(), key),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// What the browser is sent when the chord's last key goes down.
    fn sent(system: System, chord: &str) -> String {
        let (Chord(keys), mut held) = (chord.parse().unwrap(), 0);
        let events = Vec::from_iter(keys.iter().map(|key| event_on(system, &mut held, key, true)));
        format!("{:?}", events.last().unwrap())
    }

    #[test]
    fn only_a_mac_is_sent_editing_commands() {
        for (chord, command) in [
            ("ControlOrMeta+A", "selectAll"),
            ("Control+A", "moveToBeginningOfParagraph"),
            ("Shift+Meta+Z", "redo"),
            ("Shift+Alt+ArrowLeft", "moveWordLeftAndModifySelection"),
            ("Shift+Backspace", "deleteBackward"),
            ("End", "scrollToEndOfDocument"),
        ] {
            let has_it = System::ALL.map(|system| sent(system, chord).contains(&format!("\"{command}\"")));
            assert_eq!(has_it, [false, true, false], "{chord}");
        }
        assert_eq!(sent(System::MacOs, "a"), sent(System::Linux, "a"));
        assert_eq!(sent(System::Windows, "ControlOrMeta+A"), sent(System::Windows, "Control+A"));
    }

    #[test]
    fn a_shortcut_has_the_key_codes_of_its_system() {
        let Chord(keys) = mac_keys::spelled_out("⇧⌘Y").parse().unwrap();
        assert_eq!(System::ALL.map(|system| native_key_code(system, &keys[2])), [89, 16, 89].map(Some));
        assert_eq!(
            ["Space", "9", "Left"].map(|key| mac_keys::key_code(&key.parse().unwrap())),
            [49, 25, 123].map(Some)
        );
    }
}
