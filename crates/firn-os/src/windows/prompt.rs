//! A question at the console, or in a message box.

use std::fs::OpenOptions;
use std::io::{IsTerminal, Write};
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Console::{
    FlushConsoleInputBuffer, INPUT_RECORD, KEY_EVENT, ReadConsoleInputW,
};
use windows_sys::Win32::System::Threading::WaitForSingleObject;
use windows_sys::Win32::UI::WindowsAndMessaging::*;

use super::{succeeded, wide};
use crate::ask::{POLL, is_yes};

const BACKSPACE: u8 = 8;

/// `None` if there is no console, and `Some(None)` if nobody answered.
pub fn at_terminal(question: &str, waits: &dyn Fn() -> bool) -> Option<Option<bool>> {
    // With stdin redirected, assume that nobody is watching, even if there is a console.
    std::io::stdin().is_terminal().then_some(())?;
    let [keys, screen] =
        ["CONIN$", "CONOUT$"].map(|name| OpenOptions::new().read(true).write(true).open(name).ok());
    let (keys, mut screen, mut answer) = (keys?, screen?, Vec::new());
    // What was typed before the question is no answer to it.
    // SAFETY: the handle is open.
    succeeded(unsafe { FlushConsoleInputBuffer(keys.as_raw_handle()) }).ok()?;
    write!(screen, "{question}\nGo ahead? [yes/no] ").ok()?;
    while waits() {
        let (mut record, mut count) = (INPUT_RECORD::default(), 0);
        // SAFETY: there is room for one record, and its type says which member is set.
        let typed = unsafe {
            let has_come = WaitForSingleObject(keys.as_raw_handle(), POLL.as_millis() as u32)
                == WAIT_OBJECT_0
                && ReadConsoleInputW(keys.as_raw_handle(), &mut record, 1, &mut count) != 0;
            let is_press =
                has_come && u32::from(record.EventType) == KEY_EVENT && record.Event.KeyEvent.bKeyDown != 0;
            is_press.then(|| u8::try_from(record.Event.KeyEvent.uChar.UnicodeChar).unwrap_or(b'?'))
        };
        match typed {
            Some(b'\r') => return writeln!(screen).ok().map(|()| Some(is_yes(&answer))),
            Some(BACKSPACE) if answer.pop().is_some() => _ = screen.write_all(&[BACKSPACE, b' ', BACKSPACE]),
            Some(letter @ b' '..=b'~') => {
                answer.push(letter);
                _ = screen.write_all(&[letter]);
            }
            _ => {}
        }
    }
    Some(None)
}

/// A box that nobody answers stays until this process ends, and its answer then goes nowhere.
pub fn on_desktop(question: &str, waits: &dyn Fn() -> bool) -> Option<Option<bool>> {
    let (question, style) = (wide(question), MB_YESNO | MB_DEFBUTTON2 | MB_ICONWARNING | MB_TOPMOST);
    // SAFETY: both texts end with a NUL, and outlive the call.
    let showing = std::thread::spawn(move || unsafe {
        MessageBoxW(null_mut(), question.as_ptr(), wide("firn").as_ptr(), style)
    });
    while waits() && !showing.is_finished() {
        std::thread::sleep(POLL);
    }
    match showing.is_finished().then(|| showing.join().unwrap_or_default()) {
        Some(0) => None,
        answer => Some(answer.map(|button| button == IDYES)),
    }
}
