//! What keys do on macOS. There the system, not the browser, turns a key into an editing command, so an event that
//! does not come from the system must name that command itself.

use super::keys::{ALT, CONTROL, Key, META, SHIFT};

/// The modifiers, the key's code, and the command that moves the caret. With Shift, each extends the selection.
const MOVES: &[(u8, &str, &str)] = &[
    (0, "ArrowLeft", "moveLeft"),
    (0, "ArrowRight", "moveRight"),
    (0, "ArrowUp", "moveUp"),
    (0, "ArrowDown", "moveDown"),
    (ALT, "ArrowLeft", "moveWordLeft"),
    (ALT, "ArrowRight", "moveWordRight"),
    (META, "ArrowLeft", "moveToLeftEndOfLine"),
    (META, "ArrowRight", "moveToRightEndOfLine"),
    (META, "ArrowUp", "moveToBeginningOfDocument"),
    (META, "ArrowDown", "moveToEndOfDocument"),
    (CONTROL, "ArrowLeft", "moveToLeftEndOfLine"),
    (CONTROL, "ArrowRight", "moveToRightEndOfLine"),
    (CONTROL, "KeyA", "moveToBeginningOfParagraph"),
    (CONTROL, "KeyE", "moveToEndOfParagraph"),
    (CONTROL, "KeyB", "moveBackward"),
    (CONTROL, "KeyF", "moveForward"),
    (CONTROL, "KeyP", "moveUp"),
    (CONTROL, "KeyN", "moveDown"),
    (CONTROL, "KeyV", "pageDown"),
    (CONTROL | ALT, "KeyB", "moveWordBackward"),
    (CONTROL | ALT, "KeyF", "moveWordForward"),
];

/// The keys that do the same with and without Shift.
const EDITS: &[(u8, &str, &str)] = &[
    (0, "Backspace", "deleteBackward"),
    (0, "Delete", "deleteForward"),
    (0, "Escape", "cancelOperation"),
    (ALT, "Backspace", "deleteWordBackward"),
    (ALT, "Delete", "deleteWordForward"),
    (ALT, "PageUp", "pageUp"),
    (ALT, "PageDown", "pageDown"),
    (META, "Backspace", "deleteToBeginningOfLine"),
    (CONTROL, "Backspace", "deleteBackwardByDecomposingPreviousCharacter"),
    (CONTROL, "ArrowUp", "scrollPageUp"),
    (CONTROL, "ArrowDown", "scrollPageDown"),
    (CONTROL | ALT, "Backspace", "deleteWordBackward"),
];

/// The keys for which Shift makes another command, or none.
const OTHERS: &[(u8, &str, &[&str])] = &[
    (META, "KeyA", &["selectAll"]),
    (META, "KeyC", &["copy"]),
    (META, "KeyX", &["cut"]),
    (META, "KeyV", &["paste"]),
    (META, "KeyZ", &["undo"]),
    (META | SHIFT, "KeyZ", &["redo"]),
    (0, "Home", &["scrollToBeginningOfDocument"]),
    (0, "End", &["scrollToEndOfDocument"]),
    (0, "PageUp", &["scrollPageUp"]),
    (0, "PageDown", &["scrollPageDown"]),
    (SHIFT, "Home", &["moveToBeginningOfDocumentAndModifySelection"]),
    (SHIFT, "End", &["moveToEndOfDocumentAndModifySelection"]),
    (SHIFT, "PageUp", &["pageUpAndModifySelection"]),
    (SHIFT, "PageDown", &["pageDownAndModifySelection"]),
    (ALT, "ArrowUp", &["moveBackward", "moveToBeginningOfParagraph"]),
    (ALT, "ArrowDown", &["moveForward", "moveToEndOfParagraph"]),
    (ALT | SHIFT, "ArrowUp", &["moveParagraphBackwardAndModifySelection"]),
    (ALT | SHIFT, "ArrowDown", &["moveParagraphForwardAndModifySelection"]),
    (CONTROL, "KeyD", &["deleteForward"]),
    (CONTROL, "KeyH", &["deleteBackward"]),
    (CONTROL, "KeyK", &["deleteToEndOfParagraph"]),
    (CONTROL, "KeyT", &["transpose"]),
    (CONTROL, "KeyY", &["yank"]),
];

/// The characters of a US keyboard, each at the index that is its virtual key code.
const BY_KEY_CODE: &str = "asdfhgzxcv\0bqweryt123465=97-80]ou[ip\rlj'k;\\,/nm.\t ";
const NAMED_KEY_CODES: &[(&str, u8)] = &[
    ("Home", 115),
    ("PageUp", 116),
    ("Delete", 117),
    ("End", 119),
    ("PageDown", 121),
    ("ArrowLeft", 123),
    ("ArrowRight", 124),
    ("ArrowDown", 125),
    ("ArrowUp", 126),
];
/// The signs with which macOS writes a shortcut, such as ⇧⌘Y.
const SIGNS: &[(char, &str)] = &[
    ('⌃', "Control+"),
    ('⌥', "Alt+"),
    ('⇧', "Shift+"),
    ('⌘', "Meta+"),
    ('←', "ArrowLeft"),
    ('→', "ArrowRight"),
    ('↑', "ArrowUp"),
    ('↓', "ArrowDown"),
];

pub(super) fn editing_commands(modifiers: u8, code: &str) -> Vec<String> {
    let unshifted = |table: &[(u8, &str, &'static str)]| {
        table
            .iter()
            .find(|(held, key, _)| (*held, *key) == (modifiers & !SHIFT, code))
            .map(|(.., command)| *command)
    };
    let selecting = if modifiers & SHIFT == 0 { "" } else { "AndModifySelection" };
    let moves = unshifted(MOVES).map(|command| format!("{command}{selecting}"));
    let others = OTHERS.iter().filter(|(held, key, _)| (*held, *key) == (modifiers, code));
    let others = others.flat_map(|(.., commands)| commands.iter().copied());
    unshifted(EDITS).into_iter().chain(others).map(str::to_owned).chain(moves).collect()
}

/// The code by which macOS knows the key.
pub(super) fn key_code(key: &Key) -> Option<u8> {
    let named = NAMED_KEY_CODES.iter().find(|(name, _)| *name == key.name).map(|(_, code)| *code);
    named.or_else(|| BY_KEY_CODE.find(key.name.to_lowercase().parse::<char>().ok()?)?.try_into().ok())
}

/// A shortcut as the browser shows it, in the spelling of a chord.
pub(crate) fn spelled_out(shortcut: &str) -> String {
    SIGNS.iter().fold(shortcut.to_owned(), |text, (sign, name)| text.replace(*sign, name))
}
