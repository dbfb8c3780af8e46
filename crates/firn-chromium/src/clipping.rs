//! Cutting the long strings of a JSON message while it arrives, so that a page cannot fill the daemon's memory.

use std::io::Write;

/// Separates the kept part of a clipped string from the number of bytes that were dropped.
const MARK: char = '\u{ffff}';
/// What is kept of each string once the message is twice the limit.
const LATE_LIMIT: usize = 1000;
const LONGEST_ESCAPE: usize = r"\u0000".len();

/// The kept part of a string that may have been clipped, and how many bytes were dropped.
pub fn split_clipped(text: &str) -> (&str, usize) {
    text.rsplit_once(MARK).and_then(|(kept, number)| Some((kept, number.parse().ok()?))).unwrap_or((text, 0))
}

#[derive(Default)]
pub(crate) struct Clipper {
    limit: usize,
    pub kept: Vec<u8>,
    /// Where in `kept` the present string starts.
    string_start: Option<usize>,
    /// Where in `kept` the current string's latest escape starts.
    escape_start: Option<usize>,
    is_after_backslash: bool,
    dropped: usize,
}

impl Clipper {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let plain = if std::mem::take(&mut self.is_after_backslash) {
                1
            } else {
                memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len())
            };
            match bytes[0] {
                _ if plain > 0 => self.take(&bytes[..plain]),
                b'"' => self.take_quote(),
                _ => {
                    self.escape_start = Some(self.kept.len());
                    self.take(b"\\");
                    self.is_after_backslash = true;
                }
            }
            bytes = &bytes[plain.max(1)..];
        }
    }

    fn take_quote(&mut self) {
        if self.dropped > 0 {
            _ = write!(self.kept, "{MARK}{}", std::mem::take(&mut self.dropped));
        }
        self.kept.push(b'"');
        self.string_start = self.string_start.xor(Some(self.kept.len()));
        self.escape_start = None;
    }

    fn take(&mut self, bytes: &[u8]) {
        let Some(start) = self.string_start else { return self.kept.extend_from_slice(bytes) };
        if self.dropped > 0 {
            self.dropped += bytes.len();
            return;
        }
        let end = start + if start / 2 > self.limit { LATE_LIMIT.min(self.limit) } else { self.limit };
        self.kept.extend_from_slice(bytes);
        if self.kept.len() > end {
            let end = self.escape_start.filter(|escape| escape + LONGEST_ESCAPE > end).unwrap_or(end);
            self.dropped = self.kept.len() - end;
            self.kept.truncate(end);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn what_is_left_is_json_with_the_start_of_each_string(
            texts in prop::collection::vec("[a\"\\\\\u{1}\n]{0,30}", 0..4),
            limit in 1usize..40,
            size in 1usize..20,
        ) {
            let mut clipper = Clipper::new(limit);
            serde_json::to_vec(&texts).unwrap().chunks(size).for_each(|chunk| clipper.feed(chunk));
            let left: Vec<String> = serde_json::from_slice(&clipper.kept).unwrap();
            prop_assert_eq!(left.len(), texts.len());
            for (left, text) in left.iter().zip(&texts) {
                let ((kept, dropped), size) = (split_clipped(left), |text: &str| serde_json::to_string(text).unwrap().len() - 2);
                prop_assert!(text.starts_with(kept) && size(kept) <= limit);
                prop_assert_eq!(size(kept) + dropped, size(text));
                prop_assert_eq!(dropped == 0, size(text) <= limit);
            }
        }
    }
}
