//! Half a surrogate pair, which JSON can hold and a Rust string cannot. In between it is a marker and four hex digits,
//! as `page/inspector/surrogates.js` writes it.

use regex_lite::{Captures, Regex};

const MARKER: &str = "\u{10fffd}";

/// The JSON text with a marker for each escape of a lone surrogate, and for each half of the marker itself.
pub(super) fn with_markers(json: &str) -> String {
    let escapes =
        format!(r"(?i)(\\udbff\\udffd|{MARKER})|\\ud[89ab]..\\ud[c-f]..|\\u(d[89a-f][0-9a-f][0-9a-f])|\\\\");
    let marked = |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(_), _) => format!("{MARKER}dbff{MARKER}dffd"),
        (_, Some(unit)) => format!("{MARKER}{}", unit.as_str()),
        _ => found[0].to_owned(),
    };
    // The search is slow on a large file, and few have any of these.
    if ![r"\ud", r"\uD", MARKER].iter().any(|sign| json.contains(sign)) {
        return json.to_owned();
    }
    Regex::new(&escapes).expect("the pattern is valid").replace_all(json, marked).into_owned()
}

pub(super) fn without_markers(json: &str) -> String {
    json.replace(MARKER, r"\u")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_halves_are_marked_and_they_come_back() {
        let json = r#"["\ud800é\udc00", "\ud83d\ude00", "\\ud800", "\udbff\udffd0041"]"#;
        let read: Vec<String> = serde_json::from_str(&with_markers(json)).unwrap();
        assert_eq!(read[1..3], ["😀", r"\ud800"]);
        assert_eq!(without_markers(&with_markers(json)), json);
    }
}
