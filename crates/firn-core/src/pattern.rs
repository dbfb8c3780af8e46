//! Patterns that choose URLs.

use std::str::FromStr;

use regex_lite::Regex;

use crate::text::quote_short;
use crate::{Error, Result};

const LONGEST: usize = 2000;

/// A regular expression, found anywhere in a text.
#[derive(Clone, Debug)]
pub struct Expression(pub Regex);

crate::string_form!(Expression, |expression| expression.0.as_str());

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::invalid(
                format!("{} is no regular expression: {cause}", quote_short(text)),
                match ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|sign| text.contains(sign)) {
                    true => "write it without look-ahead or look-behind, perhaps as two assertions",
                    false => "escape ( [ ? and . with a backslash where they stand for themselves",
                },
            )
        };
        if text.len() > LONGEST * 4 {
            return Err(invalid(&"it is too long"));
        }
        Regex::new(text).map(Self).map_err(|cause| invalid(&cause))
    }
}

impl Expression {
    /// Refuses an expression that is found in any text, as `a*` is, since an assertion on it could never fail.
    pub fn require_selective(&self) -> Result<()> {
        if ["", "\u{1}~ 9 \u{2}"].iter().all(|text| self.0.is_match(text)) {
            let message = format!("{} matches any text", quote_short(self.0.as_str()));
            return Err(Error::invalid(message, "write + in place of *, or anchor it with ^ and $"));
        }
        Ok(())
    }

    /// The first group of the first match, or else all of that match.
    pub fn extract<'a>(&self, text: &'a str) -> Option<&'a str> {
        let groups = self.0.captures(text)?;
        groups.get(usize::from(groups.len() > 1)).map(|found| found.as_str())
    }
}

/// A whole URL or its path, in which `*` is any text and `{a,b}` is either. After `re:` it is an `Expression`.
#[derive(Clone, Debug)]
pub struct UrlPattern {
    pub text: String,
    /// Uses only syntax that JavaScript's `RegExp` shares.
    pub regex: Regex,
}

crate::string_form!(UrlPattern, |pattern| pattern.text);

impl FromStr for UrlPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let source =
            text.strip_prefix("re:").map_or_else(|| glob_source(text), |source| Ok(source.to_owned()))?;
        Ok(Self { text: text.to_owned(), regex: source.parse::<Expression>()?.0 })
    }
}

fn glob_source(glob: &str) -> Result<String> {
    let invalid = |cause: &str| {
        Error::invalid(
            format!("{} is no URL pattern: {cause}", quote_short(glob)),
            "write it like /api/users, **/*.{png,jpg}, https://example.com/* or re:EXPRESSION",
        )
    };
    if glob.is_empty() || glob.len() > LONGEST || glob.contains(char::is_whitespace) {
        return Err(invalid(&format!("it must have 1 to {LONGEST} characters and no spaces")));
    }
    let mut source = String::from(match glob {
        _ if glob.starts_with('/') => "^[a-z]+://[^/]*",
        _ if glob.starts_with('*') || glob.contains("://") => "^",
        // The glob starts with a host, or with a part of the path.
        _ => "^[^?]*/",
    });
    let mut in_choice = false;
    // As in Playwright, `/**/` also stands for no folder at all.
    for character in glob.replace("/**/", "/\n").chars() {
        match (character, in_choice) {
            ('\n', _) => source += "(?:.*/)?",
            ('*', _) if source.ends_with(".*") => {}
            ('*', _) => source += ".*",
            ('{', false) | ('}', true) => {
                source += if in_choice { ")" } else { "(?:" };
                in_choice = !in_choice;
            }
            ('{' | '}', _) => return Err(invalid("its braces do not pair up")),
            (',', true) => source.push('|'),
            _ if !character.is_ascii() => {
                source.extend(url::form_urlencoded::byte_serialize(character.to_string().as_bytes()))
            }
            _ if r"\.+?()|[]^$".contains(character) => source.extend(['\\', character]),
            _ => source.push(character),
        }
    }
    if in_choice {
        return Err(invalid("its braces do not pair up"));
    }
    // Pages differ in which characters they escape.
    for plain in "@:+,=$!'()*;".chars() {
        let escaped = format!("%{:02X}", u32::from(plain));
        source = source.replace(&escaped, &format!("(?:{escaped}|[{plain}])"));
    }
    source = source.replace("%20", "(?:%20|[+])");
    // A glob without `?` matches any query.
    Ok(source + if glob.contains('?') { "$" } else { r"/?(?:\?.*)?$" })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn fits(pattern: &str, url: &str) -> bool {
        pattern.parse::<UrlPattern>().unwrap().regex.is_match(url)
    }

    #[test]
    fn chooses_whole_urls_and_paths() {
        for (pattern, fitting, other) in [
            ("/api/users", "http://a/api/users?page=2", "http://a/api/users/7"),
            ("/api/*", "http://a/api/users/7", "http://a/v2/api/users"),
            ("**/*.{png,jpg}", "https://a/b/c.jpg", "https://a/b/cxpng"),
            ("/api/**/me", "http://a/api/me", "http://a/api/home"),
            ("/users/a%40b?q=c%20d", "http://a/users/a@b?q=c+d", "http://a/users/a-b?q=c+d"),
            ("a:3000/x", "http://a:3000/x", "http://ba:3000/x"),
            ("https://a", "https://a/", "https://a.b/"),
            ("/find?q=1", "http://a/find?q=1", "http://a/find?q=12"),
            ("/café", "http://a/caf%C3%A9", "http://a/cafe"),
            (r"re:/\d+$", "http://a/7", "http://a/7/x"),
        ] {
            assert!(fits(pattern, fitting) && !fits(pattern, other), "{pattern}");
        }
        for bad in ["", "a b", "{a", "a}", "{{a}}", "re:("] {
            assert!(bad.parse::<UrlPattern>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_url_without_wildcards_fits_itself(rest in "[!-)+-z|~]{0,30}") {
            let url = format!("http://a/{rest}");
            prop_assert!(fits(&url, &url));
        }
    }
}
