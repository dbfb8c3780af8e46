//! Copies a program's output to a log, redacted and bounded.

use std::collections::VecDeque;
use std::io::{Read, Write};

use crate::redact;
use crate::text::shorten;

pub const LARGEST_LOG: usize = 20 << 20;
const LONGEST_LINE: usize = 64 * 1024;
const LAST_LINES: usize = 15;

/// Strips ANSI escape sequences, which would keep a text from being found and a secret from being redacted.
pub fn without_colours(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut pieces = text.split("\x1b[");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |all, piece| {
        let after = piece.trim_start_matches(|one: char| one.is_ascii_digit() || ";?".contains(one));
        all + after.strip_prefix(|one: char| one.is_ascii_alphabetic()).unwrap_or(after)
    })
}

/// Copies `output` to `log`. Returns its last lines, preceded by the last error line if that is not among them.
pub fn copy_redacted(output: impl Read, log: impl Write, listen: impl Fn(&[u8])) -> String {
    copy_redacted_up_to(LARGEST_LOG, output, log, listen)
}

/// Like `copy_redacted`, with a limit in bytes. Each write to `log` has whole lines.
pub fn copy_redacted_up_to(
    limit: usize,
    mut output: impl Read,
    mut log: impl Write,
    listen: impl Fn(&[u8]),
) -> String {
    let (mut pending, mut buffer) = (Vec::new(), vec![0; LONGEST_LINE]);
    let (mut written, mut last, mut cause) = (0, VecDeque::new(), None);
    loop {
        let length = output.read(&mut buffer).unwrap_or_default();
        pending.extend_from_slice(&buffer[..length]);
        // `listen` also gets an unfinished line, since a prompt ends with no newline.
        listen(&pending);
        let whole = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let end = if length == 0 || pending.len() - whole > LONGEST_LINE { pending.len() } else { whole };
        let (mut text, is_full) = (String::new(), written >= limit);
        let lines: Vec<_> = pending[..end].split_inclusive(|&byte| byte == b'\n').collect();
        for line in &lines[if is_full { lines.len().saturating_sub(LAST_LINES) } else { 0 }..] {
            let line = redact::log(&without_colours(line));
            last.extend((!line.trim().is_empty()).then(|| shorten(line.trim_end(), 200).into_owned()));
            if ["Error:", "error:", "ERROR", "Exception:"].iter().any(|sign| line.contains(sign)) {
                cause = last.back().cloned();
            }
            last.drain(..last.len().saturating_sub(LAST_LINES));
            text += &line;
        }
        if !is_full {
            _ = log.write_all(text.as_bytes());
        }
        written += pending.drain(..end).len();
        if length == 0 {
            break;
        }
    }
    if written > limit {
        let ending = Vec::from(last.clone()).join("\n");
        _ = writeln!(log, "\n… about {} more bytes were dropped, which ended in:\n{ending}", written - limit);
    }
    let above = cause.filter(|cause| !last.contains(cause)).map(|cause| cause + "\n…");
    Vec::from_iter(above.into_iter().chain(last)).join("\n")
}
