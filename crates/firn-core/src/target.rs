//! How a command names an element: a ref from a snapshot, or a locator.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::Error;
use crate::text::{nearest, quote, quote_short};

const FORMS: &str = r#"use a ref such as @e12, or css=…, text=…, label=…, testid=… or role=button[name="Save"]; see firn help locators"#;

const KINDS: [&str; 9] = ["css", "text", "label", "placeholder", "testid", "role", "has", "near", "nth"];
/// The WAI-ARIA roles, their synonyms, and firn's own words for elements that have no role.
const ROLES: &str = "alert alertdialog application article audio banner blockquote button canvas caption cell checkbox \
    clickable code columnheader combobox complementary contentinfo definition deletion dialog directory doc-backlink \
    doc-biblioref doc-glossref doc-noteref document emphasis feed figure form generic graphics-symbol grid gridcell group \
    heading iframe image img insertion link list listbox listitem log main mark marquee math menu menubar menuitem \
    menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio radiogroup \
    region row rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider spinbutton status \
    strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid \
    treeitem video";
const JOINT: &str = " >> ";
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ref(pub u64);

/// A ref that is never given out, so that a command's other arguments can be left at their defaults.
impl Default for Target {
    fn default() -> Self {
        Self::Ref(Ref(0))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Locator {
    Css {
        value: String,
    },
    Text {
        value: String,
    },
    Label {
        value: String,
    },
    Placeholder {
        value: String,
    },
    TestId {
        value: String,
    },
    Role {
        value: String,
        name: Option<String>,
    },
    /// The matches of `locator` that contain an element whose whole text is `text`, such as a row with its title.
    Having {
        locator: Box<Locator>,
        text: String,
    },
    /// The matches of `locator` that belong to the same card, row or label as `text`.
    Near {
        locator: Box<Locator>,
        text: String,
    },
    /// The match at this index, from 0, or from the end if it is negative.
    Nth {
        locator: Box<Locator>,
        index: i32,
    },
    /// `inner`, looked for only in the one element or frame that `outer` finds.
    #[serde(skip)]
    Within {
        outer: Box<Locator>,
        inner: Box<Locator>,
    },
}

impl Locator {
    pub fn inside(self, outer: Self) -> Self {
        match self {
            Self::Within { outer: middle, inner } => {
                Self::Within { outer: middle.inside(outer).into(), inner }
            }
            plain => Self::Within { outer: outer.into(), inner: plain.into() },
        }
    }

    fn narrowed(self, filter: impl FnOnce(Box<Self>) -> Self) -> Self {
        match self {
            Self::Within { outer, inner } => Self::Within { outer, inner: filter(inner).into() },
            plain => filter(plain.into()),
        }
    }

    pub fn having(self, text: String) -> Self {
        self.narrowed(|locator| Self::Having { locator, text })
    }

    pub fn near(self, text: String) -> Self {
        self.narrowed(|locator| Self::Near { locator, text })
    }

    pub fn nth(self, index: i32) -> Self {
        self.narrowed(|locator| Self::Nth { locator, index })
    }

    /// The last locator of a `>>` chain, without its `has`, `near` and `nth` filters.
    pub fn base(&self) -> &Self {
        match self.innermost() {
            Self::Having { locator, .. } | Self::Near { locator, .. } | Self::Nth { locator, .. } => {
                locator.base()
            }
            plain => plain,
        }
    }

    /// Whether the locator depends on an element's position, and so breaks when the order changes.
    pub fn is_positional(&self) -> bool {
        match self {
            Self::Within { outer, inner } => outer.is_positional() || inner.is_positional(),
            Self::Having { locator, .. } | Self::Near { locator, .. } => locator.is_positional(),
            Self::Css { value } => value.contains(":nth-"),
            other => matches!(other, Self::Nth { .. }),
        }
    }

    /// A misspelt role finds nothing, which would satisfy any claim of absence.
    pub fn require_known_roles(&self) -> Result<(), Error> {
        match self {
            Self::Within { outer, inner } => outer.require_known_roles().and(inner.require_known_roles()),
            Self::Having { locator, .. } | Self::Near { locator, .. } | Self::Nth { locator, .. } => {
                locator.require_known_roles()
            }
            Self::Role { value, .. } if !ROLES.split(' ').any(|role| role.eq_ignore_ascii_case(value)) => {
                let hint = nearest(value, ROLES.split(' '))
                    .map_or("use one that snapshot shows".to_owned(), |role| {
                        format!("did you mean {}?", quote(role))
                    });
                Err(Error::invalid(format!("there is no role {}", quote_short(value)), hint))
            }
            _ => Ok(()),
        }
    }

    /// The last locator of a `>>` chain.
    pub fn innermost(&self) -> &Self {
        if let Self::Within { inner, .. } = self { inner } else { self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Ref(Ref),
    Locator(Locator),
}

crate::string_form!(Target);

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let bare = text.strip_prefix('@').or_else(|| text.strip_prefix("ref=")).unwrap_or(text);
        if let Some(digits) = bare.strip_prefix('e').filter(|rest| rest.bytes().all(|b| b.is_ascii_digit()))
            && let Ok(number) = digits.parse()
        {
            return Ok(Self::Ref(Ref(number)));
        }
        parse_chain(text)
            .map(Self::Locator)
            .ok_or_else(|| Error::invalid(format!("{} is not a ref or a locator", quote_short(text)), FORMS))
    }
}

/// Splits at each ` >> ` that is outside quotes and followed by another locator.
fn parse_chain(text: &str) -> Option<Locator> {
    let (mut links, mut start, mut is_quoted, mut is_escaped) = (Vec::new(), 0, false, false);
    for (at, character) in text.char_indices() {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        let next = text[at..].strip_prefix(JOINT).and_then(|rest| rest.split_once('='));
        if !is_quoted
            && next.is_some_and(|(kind, _)| KINDS.iter().any(|known| kind.eq_ignore_ascii_case(known)))
        {
            links.push(&text[start..at]);
            start = at + JOINT.len();
        }
    }
    links.push(&text[start..]);
    let add = |before: Option<Locator>, link: &&str| {
        let (kind, value) = link.split_once('=')?;
        let text = || Some(unquote(value.trim())).filter(|text| !text.trim().is_empty());
        // One match is all that `nth` leaves, so nothing narrows it further.
        let several = || before.clone().filter(|before| !matches!(before.innermost(), Locator::Nth { .. }));
        Some(Some(match kind.to_ascii_lowercase().as_str() {
            "has" => several()?.having(text()?),
            "near" => several()?.near(text()?),
            "nth" => several()?.nth(value.trim().parse().ok()?),
            _ => before.into_iter().fold(parse_locator(kind, value.trim())?, Locator::inside),
        }))
    };
    (links.len() <= LONGEST_CHAIN).then(|| links.iter().try_fold(None, add))??
}

fn parse_locator(kind: &str, value: &str) -> Option<Locator> {
    let text = || Some(unquote(value)).filter(|text| !text.trim().is_empty());
    Some(match kind.to_ascii_lowercase().as_str() {
        "css" if !value.is_empty() => Locator::Css { value: value.to_owned() },
        "text" => Locator::Text { value: text()? },
        "label" => Locator::Label { value: text()? },
        "placeholder" => Locator::Placeholder { value: text()? },
        "testid" => Locator::TestId { value: text()? },
        "role" => parse_role(value)?,
        _ => return None,
    })
}

fn parse_role(value: &str) -> Option<Locator> {
    let (role, name) = match value.split_once('[') {
        None => (value, None),
        Some((role, rest)) => {
            let name =
                rest.strip_suffix(']')?.trim().strip_prefix("name")?.trim_start().strip_prefix('=')?.trim();
            // A second attribute must not be taken for part of the name.
            let malformed = name.starts_with('"') && serde_json::from_str::<String>(name).is_err();
            if malformed || (!name.starts_with('"') && name.contains("][")) {
                return None;
            }
            (role.trim(), Some(unquote(name)))
        }
    };
    let is_word = !role.is_empty() && role.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-');
    is_word.then(|| Locator::Role { value: role.to_ascii_lowercase(), name })
}

/// Quotes are optional, since a shell removes them as often as not.
fn unquote(text: &str) -> String {
    let single = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    serde_json::from_str(text).unwrap_or_else(|_| single.unwrap_or(text).to_owned())
}

impl fmt::Display for Ref {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "@e{}", self.0)
    }
}

crate::serialize_as_displayed!(Ref, Target);
crate::string_form!(Ref);

impl FromStr for Ref {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.parse()? {
            Target::Ref(reference) => Ok(reference),
            Target::Locator(_) => Err(Error::invalid("a locator is no ref", "give one such as @e7")),
        }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Css { value } => write!(out, "css={value}"),
            Self::Within { outer, inner } => write!(out, "{outer}{JOINT}{inner}"),
            Self::Having { locator, text } => write!(out, "{locator}{JOINT}has={}", quote(text)),
            Self::Near { locator, text } => write!(out, "{locator}{JOINT}near={}", quote(text)),
            Self::Nth { locator, index } => write!(out, "{locator}{JOINT}nth={index}"),
            Self::Placeholder { value } => write!(out, "placeholder={}", quote(value)),
            Self::Text { value } => write!(out, "text={}", quote(value)),
            Self::Label { value } => write!(out, "label={}", quote(value)),
            Self::TestId { value } => write!(out, "testid={}", quote(value)),
            Self::Role { value, name: None } => write!(out, "role={value}"),
            Self::Role { value, name: Some(name) } => write!(out, "role={value}[name={}]", quote(name)),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(out),
            Self::Locator(locator) => locator.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_each_spelling() {
        for (text, expected) in [
            ("e12", "@e12"),
            ("ref=e12", "@e12"),
            ("css=a[href='x=y']", "css=a[href='x=y']"),
            ("text=Load more", r#"text="Load more""#),
            ("text=Next >> page", r#"text="Next >> page""#),
            (r#"text="a >> css=b""#, r#"text="a >> css=b""#),
            (
                "css=iframe >> role=row[name=Ada] >> text=Edit",
                r#"css=iframe >> role=row[name="Ada"] >> text="Edit""#,
            ),
            ("text=42", r#"text="42""#),
            ("role=row >> has=Ada >> text=Edit", r#"role=row >> has="Ada" >> text="Edit""#),
            ("css=li >> nth=-1 >> placeholder=Town", r#"css=li >> nth=-1 >> placeholder="Town""#),
            ("text=Edit >> near=Ada >> nth=0", r#"text="Edit" >> near="Ada" >> nth=0"#),
            ("testId=cart", r#"testid="cart""#),
            ("role=button[name=Save all]", r#"role=button[name="Save all"]"#),
            ("role=Button[name='Save']", r#"role=button[name="Save"]"#),
        ] {
            assert_eq!(text.parse::<Target>().unwrap().to_string(), expected);
        }
    }

    #[test]
    fn every_role_that_the_page_scripts_give_is_known() {
        let script = include_str!("../../firn-engine/page/roles.js");
        let lists = script.split("words(").skip(1).filter_map(|rest| rest.split(['`', '"']).nth(1));
        let roles: Vec<_> = lists.flat_map(str::split_whitespace).collect();
        assert!(roles.len() > 80);
        for role in roles {
            Locator::Role { value: role.into(), name: None }.require_known_roles().unwrap();
        }
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        let several = r#"role=button[name="a"][pressed]"#;
        for text in [
            "",
            "@",
            "@e",
            "@e+1",
            "#save",
            "xpath=//a",
            "text=",
            "has=Ada",
            "nth=0",
            "css=a >> nth=first",
            "css=a >> nth=0 >> has=b",
            "role=button[name=",
            several,
        ] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn printing_and_parsing_agree(value in r#"[a-z"'\[\]\\=][a-z"'\[\]\\= \n]{0,12}"#) {
            for locator in [
                Locator::Text { value: value.clone() },
                Locator::Text { value: value.clone() }.having(value.clone()),
                Locator::Placeholder { value: value.clone() }.near(value.clone()).nth(-2),
                Locator::Role { value: "link".into(), name: Some(value.clone()) },
                Locator::Label { value: value.clone() }.inside(Locator::Text { value: value.clone() }),
            ] {
                prop_assert_eq!(locator.to_string().parse(), Ok(Target::Locator(locator)));
            }
        }

        #[test]
        fn whatever_parses_prints_the_same_target(text in r#"(@e|role=|text=|css=)[a-z0-9"\[\]=é ]{0,14}"#) {
            if let Ok(target) = text.parse::<Target>() {
                prop_assert_eq!(target.to_string().parse(), Ok(target));
            }
        }
    }
}
