//! Writes a Windows shortcut (.lnk, as specified in [MS-SHLLINK]) and its icon.

use std::path::Path;

use firn_console::ICON;

use super::{Launcher, TITLE};

const HEADER_SIZE: u32 = 0x4c;
const CLASS: [u8; 16] = [0x01, 0x14, 0x02, 0, 0, 0, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0x46];
/// LinkFlags: HasLinkInfo, HasName, HasArguments, HasIconLocation and IsUnicode.
const FLAGS: u32 = 0x02 | 0x04 | 0x20 | 0x40 | 0x80;
const SHOW_MINIMIZED: u32 = 7;
const FIXED_DRIVE: u32 = 3;

fn numbers(all: &[u32]) -> Vec<u8> {
    all.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn counted(text: &str) -> Vec<u8> {
    [(text.encode_utf16().count() as u16).to_le_bytes().to_vec(), wide(text)].concat()
}

/// The LinkInfo structure: the target's path on an unlabelled volume, in ASCII and in UTF-16.
fn link_info(target: &str) -> Vec<u8> {
    const HEADER: u32 = 0x24;
    let ascii: Vec<u8> =
        target.chars().map(|one| if one.is_ascii() { one as u8 } else { b'?' }).chain([0]).collect();
    let parts = [
        [numbers(&[17, FIXED_DRIVE, 0, 16]), vec![0]].concat(),
        ascii,
        vec![0],
        wide(&format!("{target}\0")),
        vec![0, 0],
    ];
    let [volume, path, suffix, wide_path, wide_suffix, end] =
        [0, 1, 2, 3, 4, 5].map(|count| HEADER + parts[..count].concat().len() as u32);
    [numbers(&[end, HEADER, 1, volume, path, 0, suffix, wide_path, wide_suffix]), parts.concat()].concat()
}

pub fn launcher(folder: &Path, words: &[String], home: &Path) -> Launcher {
    let (path, icon_path) = (folder.join(format!("{TITLE}.lnk")), home.join("icon.ico"));
    // A backslash before the closing quote would escape it.
    let quoted = |word: &String| format!("\"{word}{}\"", if word.ends_with('\\') { "\\" } else { "" });
    let link = [
        numbers(&[HEADER_SIZE]),
        CLASS.into(),
        numbers(&[FLAGS, 0, 0, 0, 0, 0, 0, 0, 0, 0, SHOW_MINIMIZED, 0, 0, 0]),
        link_info(&words[0]),
        counted(TITLE),
        counted(&words[1..].iter().map(quoted).collect::<Vec<_>>().join(" ")),
        counted(&icon_path.to_string_lossy()),
        numbers(&[0]),
    ];
    // An ICO file with one 32-bit image of 256 by 256 pixels. The format writes 256 as 0.
    let icon =
        [&[0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 1, 0, 32, 0], &numbers(&[ICON.len() as u32, 22])[..], ICON].concat();
    (path.clone(), vec![(icon_path, icon, false), (path, link.concat(), false)])
}
