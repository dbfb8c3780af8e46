//! Messages on the pipe: JSON, each followed by a NUL byte.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use crate::clipping::Clipper;

/// The most that an empty buffer keeps after a large message.
const KEPT_CAPACITY: usize = 256 * 1024;

/// From this size on, a message's start is looked at to see whether its strings are to be cut.
pub(crate) const LARGE_MESSAGE: usize = 64 * 1024;

#[derive(Default)]
pub struct Framer {
    unfinished: Vec<u8>,
    /// Used instead of `unfinished` for a message whose strings are being clipped.
    clipper: Option<Clipper>,
}

impl Framer {
    /// Takes the next bytes, and passes on each complete message. `string_limit` gets the start of a large one.
    pub fn feed(
        &mut self,
        mut bytes: &[u8],
        string_limit: impl Fn(&[u8]) -> Option<usize>,
        mut on_message: impl FnMut(&[u8]),
    ) {
        while let Some(end) = memchr::memchr(0, bytes) {
            if self.unfinished.is_empty() && self.clipper.is_none() {
                on_message(&bytes[..end]);
            } else {
                self.extend(&bytes[..end], &string_limit);
                on_message(self.clipper.take().as_ref().map_or(&self.unfinished, |clipper| &clipper.kept));
                self.unfinished.clear();
                self.unfinished.shrink_to(KEPT_CAPACITY);
            }
            bytes = &bytes[end + 1..];
        }
        self.extend(bytes, &string_limit);
    }

    fn extend(&mut self, bytes: &[u8], string_limit: &impl Fn(&[u8]) -> Option<usize>) {
        if let Some(clipper) = &mut self.clipper {
            return clipper.feed(bytes);
        }
        let was_small = self.unfinished.len() < LARGE_MESSAGE;
        self.unfinished.extend_from_slice(bytes);
        if was_small
            && self.unfinished.len() >= LARGE_MESSAGE
            && let Some(limit) = string_limit(&self.unfinished)
        {
            self.clipper.insert(Clipper::new(limit)).feed(&self.unfinished);
        }
    }
}

/// Parses JSON from a browser, whose strings may hold half a surrogate pair.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|error| match replace_lone_surrogates(json) {
        Cow::Owned(repaired) => serde_json::from_str(&repaired),
        Cow::Borrowed(_) => Err(error),
    })
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut repaired = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match unit_at(at) {
            Some(0xd800..0xdc00) if matches!(unit_at(at + 6), Some(0xdc00..0xe000)) => 12,
            Some(0xd800..0xe000) => {
                repaired.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    repaired
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn an_escaped_backslash_starts_no_escape() {
        assert_eq!(parse_json::<String>(r#""\\ud83d \ud83d""#).unwrap(), "\\ud83d \u{fffd}");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_utf16_reads_like_the_lossy_conversion(
            units in prop::collection::vec(prop_oneof![0xd7feu16..0xe002, 0x20u16..0x80], 0..12),
        ) {
            let json = format!("\"{}\"", units.iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>());
            prop_assert_eq!(parse_json::<String>(&json).unwrap(), String::from_utf16_lossy(&units));
        }

        #[test]
        fn messages_survive_any_split(
            messages in prop::collection::vec(prop::collection::vec(1u8.., 0..20), 0..8),
            size in 1usize..30,
        ) {
            let stream: Vec<u8> = messages.iter().flat_map(|message| message.iter().copied().chain([0])).collect();
            let (mut framer, mut received) = (Framer::default(), Vec::new());
            for chunk in stream.chunks(size) {
                framer.feed(chunk, |_| None, |message| received.push(message.to_vec()));
            }
            prop_assert_eq!(received, messages);
        }
    }
}
