//! Text from pages and users: reading it, and making it safe to print.

use std::borrow::Cow;
use std::fmt::Write;

use icu_normalizer::ComposingNormalizerBorrowed as Normalizer;
use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;

const LONGEST_ESCAPED_SECRET: usize = 32_000;

/// Characters that a terminal obeys, or that break or reorder a line.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn push_inert(out: &mut String, character: char) {
    match character {
        '\n' => out.push_str("\\n"),
        '\t' => out.push_str("\\t"),
        _ if is_active(character) => _ = write!(out, "\\u{:04x}", character as u32),
        _ => out.push(character),
    }
}

/// Appends `text` as a JSON string that stays on one line.
pub fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        if matches!(character, '"' | '\\') {
            out.push('\\');
        }
        push_inert(out, character);
    }
    out.push('"');
}

pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    push_quoted(&mut out, text);
    out
}

/// Quotes the start of `text`, for use inside a message.
pub fn quote_short(text: &str) -> String {
    quote(&shorten(text, 120))
}

/// Escapes what a terminal would obey, line breaks included.
pub fn inert_line(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|character| push_inert(&mut out, character));
    out
}

/// Escapes what a terminal would obey, but keeps line breaks and tabs.
pub fn inert(text: &str) -> Cow<'_, str> {
    let needs_escape = |character| is_active(character) && !matches!(character, '\n' | '\t');
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if needs_escape(character) { push_inert(&mut out, character) } else { out.push(character) }
    }
    out.into()
}

/// Cuts `text` to `bytes`, and marks the cut. Secrets are redacted first, as half of one would not be recognised.
pub fn shorten(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let start = crate::secrets::scrub(
        &text[..text.floor_char_boundary(bytes.saturating_add(LONGEST_ESCAPED_SECRET))],
    );
    format!("{}…", &start[..start.floor_char_boundary(bytes)]).into()
}

/// A file as people save it: UTF-8, or what its byte order mark says, with any line ends.
pub fn decode(bytes: &[u8]) -> Option<String> {
    Some(decode_exactly(bytes)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Like `decode`, but keeps the line ends. `None` for bytes that are not text.
pub fn decode_exactly(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed && !text.contains('\0')).then(|| text.into_owned())
}

/// Decodes program output or an HTTP body, replacing malformed bytes.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Encodes `text` with the encoding and BOM of `former`. encoding_rs cannot write UTF-16.
pub fn encode_like(former: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, length)) = encoding_rs::Encoding::for_bom(former) else { return text.into() };
    let body = match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => Vec::from(text),
    };
    [&former[..length], &body].concat()
}

/// One spelling for texts that a person reads alike: without invisible marks, composed, and with single spaces.
pub fn comparable(text: &str) -> String {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let visible = text.replace(|character: char| !character.is_ascii() && ignorable.contains(character), "");
    Normalizer::new_nfc().normalize(&visible).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Like `comparable`, and makes ligatures and wide or raised letters plain. That can change a meaning, as in `10²`.
pub fn loosely_comparable(text: &str) -> String {
    comparable(&Normalizer::new_nfkc().normalize(text))
}

/// One item a line, or `nothing` if there are none.
pub fn lines_or(items: impl IntoIterator<Item = impl ToString>, nothing: &str) -> String {
    let lines: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if lines.is_empty() { nothing.to_owned() } else { lines.join("\n") }
}

/// The item between two texts, or nothing if there is none.
pub fn around(before: &str, item: Option<impl std::fmt::Display>, after: &str) -> String {
    item.map_or(String::new(), |item| format!("{before}{item}{after}"))
}

/// `name`, or else the first of `name`, `separator` and 2, 3 and so on that is free.
pub fn free_name(name: &str, separator: char, is_free: impl Fn(&String) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{separator}{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
}

/// A value as text. Anything but text is written as JSON.
pub fn as_text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `1 line`, `2 lines`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `12B`, `3.4KB`, `5.6MB`.
pub fn byte_size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes}B"),
        1000..1_000_000 => format!("{:.1}KB", bytes as f64 / 1e3),
        _ => format!("{:.1}MB", bytes as f64 / 1e6),
    }
}

/// The name that a misspelt one was probably meant to be.
pub fn nearest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = shorten(given, 64).to_lowercase();
    let likeness = names.into_iter().map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name));
    likeness
        .filter(|(score, _)| *score > 0.8)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, name)| name)
}

/// The `Content-Type` for a file of this name, if its ending tells. Text is taken to be UTF-8.
pub fn content_type(file_name: &str) -> Option<String> {
    let media_type = mime_guess::from_path(file_name).first()?;
    Some(format!(
        "{media_type}{}",
        if media_type.type_() == mime_guess::mime::TEXT { "; charset=utf-8" } else { "" }
    ))
}

/// Escapes text for HTML or XML, in an element or an attribute.
pub fn markup(text: &str) -> String {
    let text = inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The SHA-256, in hexadecimal.
pub fn hash(bytes: &[u8]) -> String {
    hex(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref())
}

/// A hash that is the same for a source file and for a source map's copy, whatever their line ends and byte order mark.
pub fn source_hash(text: &str) -> String {
    hash(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").as_bytes())
}

/// Like `source_hash`, without the first line and those that import. Vite rewrites those before it makes a plain script's map.
pub fn hash_without_imports(text: &str) -> String {
    let kept = text.lines().skip(1).filter(|line| !line.contains("import") && !line.contains("from"));
    hash(Vec::from_iter(kept).join("\n").trim_end().as_bytes())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn escapes_terminal_sequences() {
        assert_eq!(inert("a\x1b[2J\u{9b}\r\nb\u{202e}"), "a\\u001b[2J\\u009b\nb\\u202e");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn quoted_text_is_one_inert_json_string(characters in prop::collection::vec(any::<char>(), 0..30)) {
            let text = String::from_iter(characters);
            let quoted = quote(&text);
            prop_assert!(!quoted.contains(is_active));
            prop_assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
        }
    }
}
