//! Removes credentials that can be told by their shape or by the name beside them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

pub const MARK: &str = "[redacted]";

const SECRET_NAME: &str =
    r"[\w.-]*(?:token|secret|password|passwd|api[_-]?key|access[_-]?key|signature|credential|session[_-]?id)";

struct Rule {
    /// A cheap check, so that most text skips the regex.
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
    let text = text.to_ascii_lowercase();
    ["token", "secret", "passw", "key", "signature", "credential", "session", "pwd"]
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

static RULES: [Rule; 6] = [
    // A URL inside another's parameter.
    rule!(
        |text| (text.contains("%3D") || text.contains("%3d")) && names_a_secret(text),
        r"(?i)(%(?:3F|26|23){SECRET_NAME}%3D)(?:[\w.~+-]|%(?:[013-9A-F].|2[^36]))+",
        "${1}[redacted]"
    ),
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

/// Redacts known secrets, URL parameters and passwords, bearer tokens, JWTs and secret JSON members.
pub fn text(input: &str) -> Cow<'_, str> {
    apply(&RULES, input)
}

fn apply<'a>(rules: &[Rule], input: &'a str) -> Cow<'a, str> {
    let mut output = crate::secrets::scrub(input);
    for rule in rules {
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
    static ASSIGNMENTS: [Rule; 3] = [
        rule!(
            names_a_secret,
            r#"(?i)(\b(?:{SECRET_NAME}\d?|pwd)["']? ?[=:] ?")(?:[^"\\\n]|\\.)+"#,
            "${1}[redacted]"
        ),
        rule!(
            names_a_secret,
            r#"(?i)(\b(?:{SECRET_NAME}\d?|pwd)(?:'? ?[=:] ?'|=))[^\s"'&,;]+"#,
            "${1}[redacted]"
        ),
        rule!(|text| text.contains("ookie"), r#"(?i)(\bcookie"?[: ] ?"?)[^\s"=]+=[^"\n]+"#, "${1}[redacted]"),
    ];
    static LOOSE: Rule = rule!(names_a_secret, r#"(?i)(\b{SECRET_NAME}(:?) )([^\s"'&,;]+)( [a-z])?"#, "");
    let output = apply(&ASSIGNMENTS, &text(input)).into_owned();
    if !(LOOSE.applies)(&output) {
        return output;
    }
    // `password: must be longer` and `token expired` are sentences.
    let judge = |found: &regex_lite::Captures| {
        let (value, next) = (&found[3], found.get(4).map_or("", |next| next.as_str()));
        let is_word = value.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_secret = match &found[2] {
            ":" => value.contains(char::is_alphanumeric) && (!is_word || next.is_empty()),
            _ => value.len() >= 8 && value.contains(|one: char| one.is_ascii_digit()) && !value.contains('/'),
        };
        if is_secret { format!("{}{MARK}{next}", &found[1]) } else { found[0].to_owned() }
    };
    LOOSE.pattern.replace_all(&output, judge).into_owned()
}

/// Whether a field, header or storage key of this name is likely to hold a credential.
pub fn is_secret_name(name: &str) -> bool {
    static NAME: Rule = rule!(
        |_| true,
        r"(?i)(?:{SECRET_NAME}|cookie|authorization|csrf|xsrf|jwt|private[_-]?key|card[_-]?number)s?(?:[_-]?(?:confirm\w*|\d|id|key|value|hash))?\]?$|(?:^|[\W_])(?:auth|pass|pwd|pin|otp|cvv|cvc|sid|session|code_verifier)\]?$",
        ""
    );
    NAME.pattern.is_match(name)
}

/// A header's value. Cookies keep their names and attributes, and `Authorization` its scheme.
pub fn header(name: &str, value: &str) -> String {
    let hide =
        |pair: &str| pair.split_once('=').map_or(MARK.to_owned(), |(name, _)| format!("{name}={MARK}"));
    match name.to_ascii_lowercase().as_str() {
        "cookie" => value.split(';').map(hide).collect::<Vec<_>>().join(";"),
        "set-cookie" => {
            value.split_once(';').map_or_else(|| hide(value), |(pair, rest)| format!("{};{rest}", hide(pair)))
        }
        "authorization" | "proxy-authorization" => {
            let scheme = value.split_once(' ').filter(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
            scheme.map_or(MARK.to_owned(), |(scheme, _)| format!("{scheme} {MARK}"))
        }
        name if name.starts_with("access-control-") => value.to_owned(),
        name if is_secret_name(name) || name.ends_with("-key") => MARK.to_owned(),
        _ => text(value).into_owned(),
    }
}

/// Whether a number under a credential's name counts something, as in `tokens: 512` and `pass: 12`.
fn is_count(name: &str, number: &serde_json::Number) -> bool {
    let name = name.to_ascii_lowercase();
    match ["pass", "session", "token"].iter().any(|word| name.ends_with(word)) {
        true => number.as_u64().is_some_and(|number| number < 1000),
        false => name.ends_with('s'),
    }
}

/// Structured data, such as a task's inputs: members by their names, and all text as a log's.
pub fn data(value: &Value) -> Value {
    match value {
        Value::String(text) => log(text).into(),
        Value::Array(items) => match &items[..] {
            [Value::String(name), Value::String(_)] if is_secret_name(name) && !name.contains(' ') => {
                [log(name), MARK.into()].into()
            }
            _ => items.iter().map(data).collect(),
        },
        Value::Object(members) => {
            let is_secret = |name: &str, member: &Value| match member {
                Value::Number(number) => is_secret_name(name) && !is_count(name, number),
                other => is_secret_name(name) && other.is_string(),
            };
            members
                .iter()
                .map(|(name, member)| {
                    (name, if is_secret(name, member) { MARK.into() } else { data(member) })
                })
                .collect()
        }
        plain => plain.clone(),
    }
}

/// The body of a request or a response, or a stored value: JSON, a form, markup or plain text.
pub fn body(input: &str) -> String {
    static MARKUP: [Rule; 3] = [
        rule!(
            |text| text.contains("</"),
            r"(?i)(<(?:\w+:)?{SECRET_NAME}(?: [^<>]*)?>)[^<]+",
            "${1}[redacted]"
        ),
        rule!(
            |text| text.contains("form-data"),
            r#"(?i)(form-data; name="[^"]*(?:{SECRET_NAME}|pass|pwd|otp|csrf)[^"]*"\r?\n\r?\n)[^\r\n]+"#,
            "${1}[redacted]"
        ),
        rule!(
            |text| text.contains('<'),
            r#"(?i)(<(?:input|meta)\b[^<>]*(?:token|secret|password|csrf)[^<>]*\b(?:value|content)=["']?)[^"'<>]+"#,
            "${1}[redacted]"
        ),
    ];
    if let Ok(mut json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(input) {
        return if hide_members(&mut json, false) { json.to_string() } else { input.to_owned() };
    }
    if input.contains('=') && !input.contains(char::is_whitespace) && !input.starts_with(['<', '{']) {
        let field = |pair: &str| match url::form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if !value.is_empty() && (is_secret_name(&name) || body_is_secret(&value)) => {
                format!("{}={MARK}", pair.split('=').next().unwrap_or_default())
            }
            _ => text(pair).into_owned(),
        };
        return input.split('&').map(field).collect::<Vec<_>>().join("&");
    }
    log(&apply(&MARKUP, input))
}

fn body_is_secret(value: &str) -> bool {
    log(value) != value
}

/// Redacts secret members in place. Returns whether it changed anything.
fn hide_members(json: &mut Value, is_secret: bool) -> bool {
    let hidden = match json {
        Value::Object(members) => {
            let names = ["name", "key", "id"].map(|member| members.get(member).and_then(Value::as_str));
            let is_secret = is_secret || names.into_iter().flatten().any(is_secret_name);
            return members.iter_mut().fold(false, |any, (name, value)| {
                // `max_tokens` is a count.
                let is_count = value.is_number() && name.ends_with("okens");
                hide_members(value, (is_secret_name(name) && !is_count) || (is_secret && name == "value"))
                    | any
            });
        }
        Value::Array(items) => {
            return items.iter_mut().fold(false, |any, item| hide_members(item, is_secret) | any);
        }
        Value::String(_) | Value::Number(_) if is_secret && json != "" => MARK.to_owned(),
        Value::String(value) if value.starts_with(['{', '[']) => body(value),
        Value::String(value) => log(value),
        _ => return false,
    };
    let changed = json.as_str() != Some(&hidden);
    *json = hidden.into();
    changed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    #[test]
    fn a_pair_is_redacted_by_its_name() {
        let pairs = |value| serde_json::json!([["Authorization", value], ["Accept", "text/html"]]);
        assert_eq!(super::data(&pairs("Basic dXNlcg")), pairs(super::MARK));
    }

    #[test]
    fn a_count_is_no_credential() {
        let counts = serde_json::json!({"pass": 12, "tokens": 512, "input_tokens": 120_000, "session": 3});
        assert_eq!(super::data(&counts), counts);
        for (name, number) in
            [("pass", 4821), ("pin", 42), ("cvv", 123), ("password", 1234), ("token", 987_654)]
        {
            assert_eq!(super::data(&serde_json::json!({name: number}))[name], super::MARK);
        }
    }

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
        for name in ["SESSION_ID", "AWS_CREDENTIAL", "SIGNATURE", "PWD", "ToKen"] {
            assert_eq!(super::log(&format!("{name}=abc")), format!("{name}=[redacted]"));
        }
    }

    #[test]
    fn headers_and_bodies_keep_all_but_their_credentials() {
        for (name, value, expected) in [
            ("Cookie", "a=1; b=2", "a=[redacted]; b=[redacted]"),
            ("Set-Cookie", "a=1; Path=/", "a=[redacted]; Path=/"),
            ("Authorization", "Basic YTpi", "Basic [redacted]"),
            ("X-Api-Key", "abc", "[redacted]"),
            ("X-CSRF-Token", "abc", "[redacted]"),
            ("Access-Control-Allow-Credentials", "true", "true"),
            ("Referer", "http://a/?token=abc", "http://a/?token=[redacted]"),
        ] {
            assert_eq!(super::header(name, value), expected);
        }
        for (input, expected) in [
            (r#"{"a":[{"pin":1234,"author":"Ada"}]}"#, r#"{"a":[{"pin":"[redacted]","author":"Ada"}]}"#),
            (r#"{"state":"{\"token\":\"a\"}"}"#, r#"{"state":"{\"token\":\"[redacted]\"}"}"#),
            ("{ \"token_type\": \"bearer\" }", "{ \"token_type\": \"bearer\" }"),
            (r#"[{"name":"password","value":"a"}]"#, r#"[{"name":"password","value":"[redacted]"}]"#),
            (r#"{"max_tokens":100}"#, r#"{"max_tokens":100}"#),
            ("<User>Ada</User><Password>a b</Password>", "<User>Ada</User><Password>[redacted]</Password>"),
            (
                "go to /?next=%2F%3Faccess_token%3Da%2Fb%26x%3D1",
                "go to /?next=%2F%3Faccess_token%3D[redacted]%26x%3D1",
            ),
            (
                "f({'X-Token':'a', pwd:'b', password2: 'c'})",
                "f({'X-Token':'[redacted]', pwd:'[redacted]', password2: '[redacted]'})",
            ),
            ("got token a1b2c3d4e5 and password: hunter", "got token [redacted] and password: [redacted]"),
            (
                "Unexpected token: } and password: must be long",
                "Unexpected token: } and password: must be long",
            ),
            ("user%5Bpassword%5D=a+b&name=Ada", "user%5Bpassword%5D=[redacted]&name=Ada"),
            (
                "form-data; name=\"password\"\r\n\r\na b\r\n--",
                "form-data; name=\"password\"\r\n\r\n[redacted]\r\n--",
            ),
            ("<meta name=csrf-token content=\"abc\">", "<meta name=csrf-token content=\"[redacted]\">"),
            ("{password: \"a b\", n: 1}", "{password: \"[redacted]\", n: 1}"),
        ] {
            assert_eq!(super::body(input), expected);
        }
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
