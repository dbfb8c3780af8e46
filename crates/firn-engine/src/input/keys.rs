//! The keys of a US keyboard, and combinations such as `Control+A`.

use std::fmt;
use std::str::FromStr;

use firn_core::Error;
use firn_core::system::System;
use firn_core::text::quote_short;

pub(super) const ALT: u8 = 1;
pub(super) const CONTROL: u8 = 2;
pub(super) const META: u8 = 4;
pub(super) const SHIFT: u8 = 8;

/// The key's name, its other spellings and its Windows key code.
const NAMED: &[(&str, &[&str], u8)] = &[
    ("Enter", &["Return"], 13),
    ("Tab", &[], 9),
    ("Backspace", &[], 8),
    ("Delete", &["Del"], 46),
    ("Escape", &["Esc"], 27),
    ("Insert", &[], 45),
    ("Home", &[], 36),
    ("End", &[], 35),
    ("PageUp", &[], 33),
    ("PageDown", &[], 34),
    ("ArrowLeft", &["Left"], 37),
    ("ArrowUp", &["Up"], 38),
    ("ArrowRight", &["Right"], 39),
    ("ArrowDown", &["Down"], 40),
    ("CapsLock", &[], 20),
    ("ContextMenu", &[], 93),
    ("Shift", &[], 16),
    ("Control", &["Ctrl"], 17),
    ("Alt", &["Option"], 18),
    ("Meta", &["Cmd", "Command"], 91),
    (OF_SHORTCUTS, &[], 17),
];
/// Stands for the modifier of shortcuts until the browser's system is known.
const OF_SHORTCUTS: &str = "ControlOrMeta";

/// The character without and with Shift, the key's code and its Windows key code.
const PUNCTUATION: &[(char, char, &str, u8)] = &[
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Key {
    pub(super) name: String,
    pub(super) code: String,
    pub(super) key_code: u8,
    /// What it types, if anything.
    pub(super) text: String,
    /// What it types with Shift held.
    pub(super) shifted: Option<char>,
    /// Whether a person would hold Shift to type it.
    pub(super) needs_shift: bool,
}

impl Key {
    pub(super) fn for_character(character: char) -> Self {
        let digit =
            character.to_digit(10).map(|digit| digit as usize).or_else(|| SHIFTED_DIGITS.find(character));
        let punctuation =
            PUNCTUATION.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&character));
        let upper = character.to_ascii_uppercase();
        let (code, key_code, shifted) = match (character, digit, punctuation) {
            ('\n', ..) => return Self::named("Enter").unwrap_or_default(),
            ('\t', ..) => return Self::named("Tab").unwrap_or_default(),
            ('a'..='z' | 'A'..='Z', ..) => (format!("Key{upper}"), upper as u8, Some(upper)),
            (_, Some(digit), _) => {
                (format!("Digit{digit}"), b'0' + digit as u8, SHIFTED_DIGITS.chars().nth(digit))
            }
            (_, _, Some((_, shifted, code, key_code))) => ((*code).to_owned(), *key_code, Some(*shifted)),
            _ => (String::new(), 0, None),
        };
        let needs_shift = shifted == Some(character) && character != ' ';
        Self { name: character.into(), code, key_code, text: character.into(), shifted, needs_shift }
    }

    fn named(name: &str) -> Option<Self> {
        let is = |other: &str| other.eq_ignore_ascii_case(name);
        if let Some((name, _, key_code)) =
            NAMED.iter().find(|(name, others, _)| is(name) || others.iter().any(|other| is(other)))
        {
            let key = Self { name: (*name).into(), key_code: *key_code, ..Self::default() };
            let code = if key.modifier() == 0 { key.name.clone() } else { format!("{name}Left") };
            return Some(Self {
                code,
                text: if *name == "Enter" { "\r".into() } else { String::new() },
                ..key
            });
        }
        if let Some(number) = (1..=12).find(|number| is(&format!("F{number}"))) {
            return Some(Self {
                name: format!("F{number}"),
                code: format!("F{number}"),
                key_code: 111 + number,
                ..Self::default()
            });
        }
        (' '..='~').map(Self::for_character).find(|key| !key.needs_shift && is(&key.code))
    }

    pub(super) fn on(&self, system: System) -> Self {
        let meant = if system == System::MacOs { "Meta" } else { "Control" };
        Self::named(meant).filter(|_| self.name == OF_SHORTCUTS).unwrap_or_else(|| self.clone())
    }

    /// Its bit among the modifiers; 0 for any other key.
    pub(super) fn modifier(&self) -> u8 {
        [("Alt", ALT), ("Control", CONTROL), (OF_SHORTCUTS, CONTROL), ("Meta", META), ("Shift", SHIFT)]
            .into_iter()
            .find_map(|(name, bit)| (self.name == name).then_some(bit))
            .unwrap_or_default()
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut characters = name.chars();
        match (characters.next(), characters.next()) {
            (Some(only), None) => Ok(Self::for_character(only)),
            _ => Self::named(name).ok_or_else(|| {
                Error::invalid(
                    format!("{} is not a key", quote_short(name)),
                    "use a character or a name such as Enter, ArrowDown or ControlOrMeta+A; type enters text",
                )
            }),
        }
    }
}

/// Modifiers, then one last key.
#[derive(Clone, Debug, PartialEq)]
pub struct Chord(pub(super) Vec<Key>);

impl Chord {
    pub(crate) fn on(&self, system: System) -> Self {
        Self(self.0.iter().map(|key| key.on(system)).collect())
    }

    /// A warning if the chord selects all, copies, pastes or undoes elsewhere, and does not on this system.
    pub(crate) fn misfit_on(&self, system: System) -> Option<String> {
        let ([modifier, key], own) = (&self.0[..], Key::named(OF_SHORTCUTS)?.on(system)) else { return None };
        let is_foreign = modifier.modifier() & (CONTROL | META) != 0 && modifier.on(system) != own;
        (is_foreign && ["a", "c", "v", "x", "z"].contains(&key.name.as_str())).then(|| {
            format!(
                "this browser's shortcuts take {}; {OF_SHORTCUTS}+{} works on every system",
                own.name, key.name
            )
        })
    }
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // The last key may itself be a plus sign.
        let split = text[..text.floor_char_boundary(text.len().saturating_sub(1))].rfind('+');
        let (held, last) = split.map_or((None, text), |at| (Some(&text[..at]), &text[at + 1..]));
        let mut keys = held
            .into_iter()
            .flat_map(|held| held.split('+'))
            .map(str::parse)
            .collect::<Result<Vec<Key>, _>>()?;
        if let Some(key) = keys.iter().find(|key| key.modifier() == 0) {
            return Err(Error::invalid(
                format!("{} is not a modifier", quote_short(&key.name)),
                "put Control, Shift, Alt or Meta before the plus sign",
            ));
        }
        let last: Key = last.parse()?;
        // `Control+A` means the A key, not Shift with it.
        let is_letter = last.code.starts_with("Key") && !keys.is_empty();
        keys.push(if is_letter { last.name.to_lowercase().parse()? } else { last });
        Ok(Self(keys))
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> =
            self.0.iter().map(|key| if key.name == " " { "Space" } else { &key.name }).collect();
        out.write_str(&firn_core::text::inert_line(&names.join("+")))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn reads_each_spelling() {
        for (text, expected) in [
            ("enter", "Enter"),
            ("ctrl+A", "Control+a"),
            ("Control+Shift+KeyK", "Control+Shift+k"),
            ("Control++", "Control++"),
            ("+", "+"),
            ("Space", "Space"),
            ("f5", "F5"),
            ("é", "é"),
        ] {
            assert_eq!(text.parse::<Chord>().unwrap().to_string(), expected);
        }
        for text in ["", "hello", "a+b", "Control+", "F13", "+a"] {
            assert!(text.parse::<Chord>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn whatever_parses_prints_the_same_chord(text in r"(Ctrl|alt|Shift|Tab|\+|é|[a-zA-Z ?]){0,5}") {
            if let Ok(chord) = text.parse::<Chord>() {
                prop_assert_eq!(chord.to_string().parse(), Ok(chord));
            }
        }
    }
}
