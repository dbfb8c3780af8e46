//! Removes credentials that can be told by their shape or by the name beside them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

const SECRET_NAME: &str =
    r"[\w.-]*(?:token|secret|password|passwd|api[_-]?key|access[_-]?key|signature|credential|session[_-]?id)";

struct Rule {
    /// A cheap test that spares most text the pattern.
    applies: fn(&str) -> bool,
    /// Group 1 is kept; the rest of the match is the secret.
    pattern: LazyLock<Regex>,
    replacement: &'static str,
}

macro_rules! rule {
    ($applies:expr, $pattern:literal, $replacement:literal) => {
        Rule {
            applies: $applies,
            pattern: LazyLock::new(|| Regex::new(&format!($pattern)).expect("the pattern is valid")),
            replacement: $replacement,
        }
    };
}

fn names_a_secret(text: &str) -> bool {
    ["oken", "OKEN", "ecret", "ECRET", "assw", "ASSW", "key", "Key", "KEY", "ignature", "redential", "ession"]
        .iter()
        .any(|part| text.contains(part))
}

fn has_parameter(text: &str) -> bool {
    text.match_indices('=').any(|(at, _)| {
        text[..at]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c))
            .ends_with(['?', '&', '#', ';'])
    })
}

static RULES: [Rule; 5] = [
    rule!(
        has_parameter,
        r#"(?i)([?&#;](?:{SECRET_NAME}|key|code|auth|authorization|jwt|otp|pass|pwd|sig|sid|session)=)[^&#\s"'<>)\\]+"#,
        "${1}[redacted]"
    ),
    rule!(|text| text.contains('@') && text.contains("://"), r"(://[^/\s:@]*:)[^/\s@]+@", "${1}[redacted]@"),
    rule!(
        |text| ["earer ", "ion: Basic "].iter().any(|part| text.contains(part)),
        r"([Bb]earer |uthorization: Basic )[\w.~+/=-]{{8,}}",
        "${1}[redacted]"
    ),
    rule!(|text| text.contains("eyJ"), r"()eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]*", "[redacted]"),
    rule!(
        |text| text.contains("\":") && names_a_secret(text),
        r#"(?i)("{SECRET_NAME}"\s*:\s*")(?:[^"\\]|\\.)+"#,
        "${1}[redacted]"
    ),
];

/// Redacts URL parameters and passwords, bearer tokens, JWTs and secret JSON members.
pub fn text(input: &str) -> Cow<'_, str> {
    let mut output = Cow::Borrowed(input);
    for rule in &RULES {
        if (rule.applies)(&output)
            && let Cow::Owned(replaced) = rule.pattern.replace_all(&output, rule.replacement)
        {
            output = Cow::Owned(replaced);
        }
    }
    output
}

/// For log lines, where `token=…` and `password: …` also stand outside URLs.
pub fn log(input: &str) -> String {
    static ASSIGNMENT: Rule =
        rule!(names_a_secret, r#"(?i)(\b{SECRET_NAME}(?:=|: )["']?)[^\s"'&,;]+"#, "${1}[redacted]");
    let output = text(input);
    if (ASSIGNMENT.applies)(&output) {
        ASSIGNMENT.pattern.replace_all(&output, ASSIGNMENT.replacement).into_owned()
    } else {
        output.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    #[test]
    fn removes_credentials_and_keeps_the_rest() {
        for (input, expected) in [
            ("http://a/?q=1&access_token=abc#top", "http://a/?q=1&access_token=[redacted]#top"),
            ("http://a/#id_token=abc&state=1", "http://a/#id_token=[redacted]&state=1"),
            ("https://ada:hunter2@a/", "https://ada:[redacted]@a/"),
            ("Authorization: Bearer abcdefgh123", "Authorization: Bearer [redacted]"),
            (r#"{"user":"ada","password":"a\"b"}"#, r#"{"user":"ada","password":"[redacted]"}"#),
            ("eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.abc", "[redacted]"),
            ("http://a/?monkey=1&zipcode=2", "http://a/?monkey=1&zipcode=2"),
            ("let token = next();", "let token = next();"),
        ] {
            assert_eq!(super::text(input), expected);
        }
        assert_eq!(
            super::log("login failed, API_KEY=abc user=ada"),
            "login failed, API_KEY=[redacted] user=ada"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_token_parameter_never_survives(before in "[a-z=&]{0,12}", secret in "Z[A-Z0-9%._-]{8,20}") {
            let url = format!("http://a/?{before}&token={secret}&x=1");
            prop_assert!(!super::text(&url).contains(&secret));
        }
    }
}
